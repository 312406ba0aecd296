//! The least limits that a conformant device has. They are from
//! <https://docs.vulkan.org/spec/latest/chapters/limits.html#limits-minmax>.

use super::condition::{Condition, Subject};
use super::table::{Member, named};
use crate::vulkan::Stages;

/// For any device that has the limit's struct. An array has a value for each element.
#[rustfmt::skip]
pub(super) const ALWAYS: &[(Member, &[i64])] = &[
    (named::maxUniformBufferRange, &[16384]),
    (named::maxStorageBufferRange, &[1 << 27]),
    (named::maxPushConstantsSize, &[128]),
    (named::maxBoundDescriptorSets, &[4]),
    (named::maxPerStageDescriptorSamplers, &[16]),
    (named::maxPerStageDescriptorUniformBuffers, &[12]),
    (named::maxPerStageDescriptorStorageBuffers, &[4]),
    (named::maxPerStageDescriptorSampledImages, &[16]),
    (named::maxPerStageDescriptorStorageImages, &[4]),
    (named::maxPerStageDescriptorInputAttachments, &[4]),
    // The specification's 128 need not exceed the sum of the five limits above and the color
    // attachments, and that sum can be as low as this.
    (named::maxPerStageResources, &[44]),
    (named::maxDescriptorSetUniformBuffersDynamic, &[8]),
    (named::maxDescriptorSetStorageBuffersDynamic, &[4]),
    (named::maxDescriptorSetInputAttachments, &[4]),
    (named::maxVertexInputAttributes, &[16]),
    // That is for the portability subset. Other devices have 16.
    (named::maxVertexInputBindings, &[8]),
    (named::maxVertexInputAttributeOffset, &[2047]),
    (named::maxVertexInputBindingStride, &[2048]),
    (named::maxVertexOutputComponents, &[64]),
    (named::maxFragmentInputComponents, &[64]),
    (named::maxFragmentOutputAttachments, &[4]),
    (named::maxFragmentCombinedOutputResources, &[4]),
    (named::maxComputeSharedMemorySize, &[16384]),
    (named::maxComputeWorkGroupCount, &[65535, 65535, 65535]),
    (named::maxComputeWorkGroupInvocations, &[128]),
    (named::maxComputeWorkGroupSize, &[128, 128, 64]),
    (named::minTexelOffset, &[-8]),
    (named::maxTexelOffset, &[7]),
    (named::maxSampleMaskWords, &[1]),
    (named::subgroupSupportedStages, &[Stages::COMPUTE.bits() as i64]),
    (named::subgroupSupportedOperations, &[SUBGROUP_BASIC]),
    (named::maxPushDescriptors, &[32]),
    (named::maxInlineUniformBlockSize, &[256]),
    (named::maxInlineUniformTotalSize, &[256]),
    (named::maxPerStageDescriptorInlineUniformBlocks, &[4]),
    (named::maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks, &[4]),
    (named::maxDescriptorSetInlineUniformBlocks, &[4]),
    (named::maxDescriptorSetUpdateAfterBindInlineUniformBlocks, &[4]),
    (named::maxTaskWorkGroupInvocations_NV, &[32]),
    (named::maxTaskWorkGroupSize_NV, &[32, 1, 1]),
    (named::maxTaskTotalMemorySize, &[16384]),
    (named::maxMeshWorkGroupInvocations_NV, &[32]),
    (named::maxMeshWorkGroupSize_NV, &[32, 1, 1]),
    (named::maxMeshTotalMemorySize, &[16384]),
    (named::maxMeshOutputVertices_NV, &[256]),
    (named::maxMeshOutputPrimitives_NV, &[256]),
    (named::maxTaskWorkGroupTotalCount, &[1 << 22]),
    (named::maxTaskWorkGroupCount, &[65535, 65535, 65535]),
    (named::maxTaskWorkGroupInvocations_EXT, &[128]),
    (named::maxTaskWorkGroupSize_EXT, &[128, 128, 128]),
    (named::maxTaskPayloadSize, &[16384]),
    (named::maxTaskSharedMemorySize, &[32768]),
    (named::maxTaskPayloadAndSharedMemorySize, &[32768]),
    (named::maxMeshWorkGroupTotalCount, &[1 << 22]),
    (named::maxMeshWorkGroupCount, &[65535, 65535, 65535]),
    (named::maxMeshWorkGroupInvocations_EXT, &[128]),
    (named::maxMeshWorkGroupSize_EXT, &[128, 128, 128]),
    (named::maxMeshSharedMemorySize, &[28672]),
    (named::maxMeshPayloadAndSharedMemorySize, &[28672]),
    (named::maxMeshOutputMemorySize, &[32768]),
    (named::maxMeshPayloadAndOutputMemorySize, &[48128]),
    (named::maxMeshOutputComponents, &[128]),
    (named::maxMeshOutputVertices_EXT, &[256]),
    (named::maxMeshOutputPrimitives_EXT, &[256]),
    (named::maxTransformFeedbackStreams, &[1]),
    (named::maxTransformFeedbackBuffers, &[1]),
    (named::maxTransformFeedbackStreamDataSize, &[512]),
    (named::maxTransformFeedbackBufferDataSize, &[512]),
    (named::maxTransformFeedbackBufferDataStride, &[512]),
    (named::maxPerStageDescriptorAccelerationStructures, &[16]),
    (named::maxPerStageDescriptorUpdateAfterBindAccelerationStructures, &[500_000]),
    (named::maxDescriptorSetAccelerationStructures_KHR, &[16]),
    (named::maxDescriptorSetAccelerationStructures_NV, &[16]),
    (named::maxDescriptorSetUpdateAfterBindAccelerationStructures, &[500_000]),
    (named::maxRayHitAttributeSize, &[32]),
    (named::maxShaderWaitQueues, &[2]),
    (named::maxTensorShaderAccessArrayLength, &[4]),
    (named::maxTensorShaderAccessSize, &[4]),
];

/// `VK_SUBGROUP_FEATURE_BASIC_BIT`.
const SUBGROUP_BASIC: i64 = 1;

/// What Vulkan 1.4 raised.
#[cfg(feature = "profiles")]
pub(super) const SINCE_1_4: &[(Member, &[i64])] = &[
    (named::maxUniformBufferRange, &[65536]),
    (named::maxPushConstantsSize, &[256]),
    (named::maxBoundDescriptorSets, &[7]),
    (named::maxPerStageDescriptorUniformBuffers, &[15]),
    (named::maxPerStageResources, &[200]),
    (named::maxDescriptorSetUniformBuffers, &[90]),
    (named::maxDescriptorSetStorageBuffers, &[96]),
    (named::maxDescriptorSetStorageImages, &[144]),
    (named::maxFragmentCombinedOutputResources, &[16]),
    (named::maxComputeWorkGroupInvocations, &[256]),
    (named::maxComputeWorkGroupSize, &[256, 256, 64]),
    (named::shaderSignedZeroInfNanPreserveFloat16, &[1]),
    (named::shaderSignedZeroInfNanPreserveFloat32, &[1]),
];

/// Each feature with the limits that it guarantees. They are 0 without it.
#[rustfmt::skip]
pub(super) const WITH_FEATURE: &[(Member, &[(Member, i64)])] = &[
    (named::tessellationShader, &[
        (named::maxTessellationPatchSize, 32),
        (named::maxTessellationControlPerVertexInputComponents, 64),
        (named::maxTessellationControlPerVertexOutputComponents, 64),
        (named::maxTessellationControlPerPatchOutputComponents, 120),
        (named::maxTessellationControlTotalOutputComponents, 2048),
        (named::maxTessellationEvaluationInputComponents, 64),
        (named::maxTessellationEvaluationOutputComponents, 64),
    ]),
    (named::geometryShader, &[
        (named::maxGeometryShaderInvocations, 32),
        (named::maxGeometryInputComponents, 64),
        (named::maxGeometryOutputComponents, 64),
        (named::maxGeometryOutputVertices, 256),
        (named::maxGeometryTotalOutputComponents, 1024),
    ]),
    (named::shaderImageGatherExtended, &[(named::minTexelGatherOffset, -8), (named::maxTexelGatherOffset, 7)]),
    (named::shaderClipDistance, &[(named::maxClipDistances, 8), (named::maxCombinedClipAndCullDistances, 8)]),
    (named::descriptorHeap, &[(named::maxPushDataSize, 256)]),
    (named::shaderCullDistance, &[(named::maxCullDistances, 8), (named::maxCombinedClipAndCullDistances, 8)]),
];

/// Limits on all stages together, each with what it must allow for every stage that the device has.
pub(super) const BY_STAGES: [(Member, i64); 5] = [
    (named::maxDescriptorSetSamplers, 16),
    (named::maxDescriptorSetUniformBuffers, 12),
    (named::maxDescriptorSetStorageBuffers, 4),
    (named::maxDescriptorSetSampledImages, 16),
    (named::maxDescriptorSetStorageImages, 4),
];

/// Each limit for update-after-bind sets, with the plain limit that it is never below, and with what
/// a device with descriptor indexing must allow.
#[rustfmt::skip]
pub(super) const AFTER_BIND: [(Member, Member, i64); 15] = [
    (named::maxPerStageDescriptorUpdateAfterBindSamplers, named::maxPerStageDescriptorSamplers, 500_000),
    (named::maxPerStageDescriptorUpdateAfterBindUniformBuffers, named::maxPerStageDescriptorUniformBuffers, 0),
    (named::maxPerStageDescriptorUpdateAfterBindStorageBuffers, named::maxPerStageDescriptorStorageBuffers, 500_000),
    (named::maxPerStageDescriptorUpdateAfterBindSampledImages, named::maxPerStageDescriptorSampledImages, 500_000),
    (named::maxPerStageDescriptorUpdateAfterBindStorageImages, named::maxPerStageDescriptorStorageImages, 500_000),
    (named::maxPerStageDescriptorUpdateAfterBindInputAttachments, named::maxPerStageDescriptorInputAttachments, 0),
    (named::maxPerStageUpdateAfterBindResources, named::maxPerStageResources, 500_000),
    (named::maxDescriptorSetUpdateAfterBindSamplers, named::maxDescriptorSetSamplers, 500_000),
    (named::maxDescriptorSetUpdateAfterBindUniformBuffers, named::maxDescriptorSetUniformBuffers, 0),
    (named::maxDescriptorSetUpdateAfterBindUniformBuffersDynamic, named::maxDescriptorSetUniformBuffersDynamic, 0),
    (named::maxDescriptorSetUpdateAfterBindStorageBuffers, named::maxDescriptorSetStorageBuffers, 500_000),
    (named::maxDescriptorSetUpdateAfterBindStorageBuffersDynamic, named::maxDescriptorSetStorageBuffersDynamic, 0),
    (named::maxDescriptorSetUpdateAfterBindSampledImages, named::maxDescriptorSetSampledImages, 500_000),
    (named::maxDescriptorSetUpdateAfterBindStorageImages, named::maxDescriptorSetStorageImages, 500_000),
    (named::maxDescriptorSetUpdateAfterBindInputAttachments, named::maxDescriptorSetInputAttachments, 0),
];

/// The vertex, fragment and compute stages, which every device has.
pub(super) const LEAST_STAGES: i64 = 3;

/// Whether a limit is met by every device that has the feature or extension which it belongs to.
pub(crate) fn is_guaranteed(condition: Condition) -> bool {
    let Subject::Member(limit) = condition.subject else { return false };
    let after_bind = AFTER_BIND.iter().find(|row| row.0 == limit);
    let least = match after_bind {
        Some(&(_, plain, with_indexing)) => least_value(plain).max(Some(with_indexing)),
        None => least_value(limit),
    };
    least.is_some_and(|least| limit.row().kind.serves(least, condition.value))
}

fn least_value(limit: Member) -> Option<i64> {
    for &(first, values) in ALWAYS {
        if let Some(at) = (0..values.len()).find(|&at| first.element(at) == limit) {
            return Some(values[at]);
        }
    }
    if let Some((_, for_each_stage)) = BY_STAGES.iter().find(|row| row.0 == limit) {
        return Some(LEAST_STAGES * for_each_stage);
    }
    let mut with_features = WITH_FEATURE.iter().flat_map(|(_, limits)| *limits);
    with_features.find(|row| row.0 == limit).map(|row| row.1)
}
