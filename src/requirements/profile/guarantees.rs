//! What every conformant device has, for filling in what a profile leaves out. The limits are from
//! <https://docs.vulkan.org/spec/latest/chapters/limits.html#limits-minmax>.

use crate::Stages;
use crate::requirements::generated::MANDATORY;
use crate::requirements::support::Support;
use crate::requirements::table::{Member, named};

/// For any device that has the limit's struct. An array has a value for each element.
#[rustfmt::skip]
const ALWAYS: &[(Member, &[i64])] = &[
    (named::maxPushConstantsSize, &[128]),
    (named::maxBoundDescriptorSets, &[4]),
    (named::maxPerStageDescriptorSamplers, &[16]),
    (named::maxPerStageDescriptorUniformBuffers, &[12]),
    (named::maxPerStageDescriptorStorageBuffers, &[4]),
    (named::maxPerStageDescriptorSampledImages, &[16]),
    (named::maxPerStageDescriptorStorageImages, &[4]),
    (named::maxPerStageDescriptorInputAttachments, &[4]),
    // The table's 128 gives way to the sum of the limits above and the color attachments.
    (named::maxPerStageResources, &[44]),
    (named::maxDescriptorSetUniformBuffersDynamic, &[8]),
    (named::maxDescriptorSetStorageBuffersDynamic, &[4]),
    (named::maxDescriptorSetInputAttachments, &[4]),
    (named::maxVertexInputAttributes, &[16]),
    (named::maxVertexOutputComponents, &[64]),
    (named::maxFragmentInputComponents, &[64]),
    (named::maxFragmentOutputAttachments, &[4]),
    (named::maxFragmentCombinedOutputResources, &[4]),
    (named::maxComputeSharedMemorySize, &[16384]),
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
];

const SUBGROUP_BASIC: i64 = 1;

const SINCE_1_4: &[(Member, &[i64])] = &[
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

/// Limits that are 0 without a feature.
#[rustfmt::skip]
const WITH_FEATURE: &[(Member, &[(Member, i64)])] = &[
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
    (named::shaderCullDistance, &[(named::maxCullDistances, 8), (named::maxCombinedClipAndCullDistances, 8)]),
];

/// A limit for all stages, with what it must allow for each stage that the device has.
const BY_STAGES: [(Member, i64); 5] = [
    (named::maxDescriptorSetSamplers, 16),
    (named::maxDescriptorSetUniformBuffers, 12),
    (named::maxDescriptorSetStorageBuffers, 4),
    (named::maxDescriptorSetSampledImages, 16),
    (named::maxDescriptorSetStorageImages, 4),
];

/// A limit for update-after-bind sets is at least its plain one, and with descriptor indexing it is
/// at least the number.
#[rustfmt::skip]
const AFTER_BIND: [(Member, Member, i64); 15] = [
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

/// What a profile states always stands, even below a guarantee: some devices are not conformant.
pub(super) fn filled(mut support: Support) -> Support {
    while let Some(&(feature, _)) = MANDATORY.iter().find(|(feature, conditions)| {
        support.value(*feature).is_none() && conditions.iter().all(|&it| support.meets(it))
    }) {
        support.set(feature, Some(1));
    }
    let stated = support.clone();
    let has = |feature: Member| stated.meets(feature.into());
    let mut fill = |member: Member, value: i64| {
        if stated.value(member).is_none() {
            super::stated::raise(&mut support, member, value);
        }
    };
    let newer = if stated.version.known_minor() >= 4 { SINCE_1_4 } else { &[] };
    for &(first, values) in ALWAYS.iter().chain(newer) {
        values.iter().enumerate().for_each(|(at, &value)| fill(first.element(at), value));
    }
    for &(_, limits) in WITH_FEATURE.iter().filter(|it| has(it.0)) {
        limits.iter().for_each(|&(limit, value)| fill(limit, value));
    }
    let stages =
        3 + 2 * i64::from(has(named::tessellationShader)) + i64::from(has(named::geometryShader));
    BY_STAGES.into_iter().for_each(|(limit, each)| fill(limit, stages * each));

    let is_bindless =
        has(named::descriptorIndexing) || stated.meets(named::VK_EXT_descriptor_indexing.into());
    for (limit, plain, bindless) in AFTER_BIND.into_iter().filter(|it| stated.value(it.0).is_none())
    {
        let least = support.value(plain).unwrap_or(0).max(if is_bindless { bindless } else { 0 });
        support.set(limit, Some(least));
    }
    support
}
