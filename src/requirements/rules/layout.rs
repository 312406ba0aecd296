//! What a pipeline layout needs: features for its flags and types, and room for its descriptors.

use super::collector::{Collector, UNNUMBERED};
use crate::pipeline::{SetLayout, Slot};
use crate::requirements::table::{Member, named};
use crate::vulkan::BindingFlags;
use crate::{DescriptorType as T, PipelineLayout, Stages};

/// One kind of descriptors that Vulkan counts.
struct Counted {
    what: &'static str,
    types: &'static [T],
    /// For one stage and for all: the limit and rule for sets that are not updated after binding,
    /// and those for all sets.
    per_stage: [Option<(Member, u32)>; 2],
    in_total: [Option<(Member, u32)>; 2],
}

/// An array of the two limits for a kind, each with its rule.
macro_rules! limits {
    () => {
        [None, None]
    };
    ($plain:expr, $rule:expr, $all:expr, $rule_for_all:expr) => {
        [Some(($plain, $rule)), Some(($all, $rule_for_all))]
    };
}

/// What any device with `mutableDescriptorType` takes in a list of types.
const ALWAYS_MUTABLE: [T; 6] = [
    T::SampledImage,
    T::StorageImage,
    T::UniformTexelBuffer,
    T::StorageTexelBuffer,
    T::UniformBuffer,
    T::StorageBuffer,
];

const RESOURCES: &str = "resources";

#[rustfmt::skip]
const COUNTED: [Counted; 13] = [
    Counted {
        what: "samplers",
        types: &[T::Sampler, T::CombinedImageSampler],
        per_stage: limits!(named::maxPerStageDescriptorSamplers, 3016, named::maxPerStageDescriptorUpdateAfterBindSamplers, 3022),
        in_total: limits!(named::maxDescriptorSetSamplers, 3028, named::maxDescriptorSetUpdateAfterBindSamplers, 3036),
    },
    Counted {
        what: "uniform buffers",
        types: &[T::UniformBuffer, T::UniformBufferDynamic],
        per_stage: limits!(named::maxPerStageDescriptorUniformBuffers, 3017, named::maxPerStageDescriptorUpdateAfterBindUniformBuffers, 3023),
        in_total: limits!(named::maxDescriptorSetUniformBuffers, 3029, named::maxDescriptorSetUpdateAfterBindUniformBuffers, 3037),
    },
    Counted {
        what: "dynamic uniform buffers",
        types: &[T::UniformBufferDynamic],
        per_stage: limits!(),
        in_total: limits!(named::maxDescriptorSetUniformBuffersDynamic, 3030, named::maxDescriptorSetUpdateAfterBindUniformBuffersDynamic, 3038),
    },
    Counted {
        what: "storage buffers",
        types: &[T::StorageBuffer, T::StorageBufferDynamic],
        per_stage: limits!(named::maxPerStageDescriptorStorageBuffers, 3018, named::maxPerStageDescriptorUpdateAfterBindStorageBuffers, 3024),
        in_total: limits!(named::maxDescriptorSetStorageBuffers, 3031, named::maxDescriptorSetUpdateAfterBindStorageBuffers, 3039),
    },
    Counted {
        what: "dynamic storage buffers",
        types: &[T::StorageBufferDynamic],
        per_stage: limits!(),
        in_total: limits!(named::maxDescriptorSetStorageBuffersDynamic, 3032, named::maxDescriptorSetUpdateAfterBindStorageBuffersDynamic, 3040),
    },
    Counted {
        what: "sampled images",
        types: &[T::CombinedImageSampler, T::SampledImage, T::UniformTexelBuffer, T::SampleWeightImage, T::BlockMatchImage],
        per_stage: limits!(named::maxPerStageDescriptorSampledImages, 6939, named::maxPerStageDescriptorUpdateAfterBindSampledImages, 3025),
        in_total: limits!(named::maxDescriptorSetSampledImages, 3033, named::maxDescriptorSetUpdateAfterBindSampledImages, 3041),
    },
    Counted {
        what: "storage images",
        types: &[T::StorageImage, T::StorageTexelBuffer],
        per_stage: limits!(named::maxPerStageDescriptorStorageImages, 3020, named::maxPerStageDescriptorUpdateAfterBindStorageImages, 3026),
        in_total: limits!(named::maxDescriptorSetStorageImages, 3034, named::maxDescriptorSetUpdateAfterBindStorageImages, 3042),
    },
    Counted {
        what: "input attachments",
        types: &[T::InputAttachment],
        per_stage: limits!(named::maxPerStageDescriptorInputAttachments, 3021, named::maxPerStageDescriptorUpdateAfterBindInputAttachments, 3027),
        in_total: limits!(named::maxDescriptorSetInputAttachments, 3035, named::maxDescriptorSetUpdateAfterBindInputAttachments, 3043),
    },
    Counted {
        what: "inline uniform blocks",
        types: &[T::InlineUniformBlock],
        per_stage: limits!(named::maxPerStageDescriptorInlineUniformBlocks, 2214, named::maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks, 2215),
        in_total: limits!(named::maxDescriptorSetInlineUniformBlocks, 2216, named::maxDescriptorSetUpdateAfterBindInlineUniformBlocks, 2217),
    },
    Counted {
        what: "acceleration structures",
        types: &[T::AccelerationStructure],
        per_stage: limits!(named::maxPerStageDescriptorAccelerationStructures, 3571, named::maxPerStageDescriptorUpdateAfterBindAccelerationStructures, 3572),
        in_total: limits!(named::maxDescriptorSetAccelerationStructures_KHR, 3573, named::maxDescriptorSetUpdateAfterBindAccelerationStructures, 3574),
    },
    Counted {
        what: "acceleration structures",
        types: &[T::AccelerationStructureNv],
        per_stage: limits!(),
        in_total: limits!(named::maxDescriptorSetAccelerationStructures_NV, 2381, named::maxDescriptorSetAccelerationStructures_NV, 2381),
    },
    Counted {
        what: "tensors",
        types: &[T::Tensor],
        per_stage: limits!(named::maxPerStageDescriptorSetStorageTensors, 9698, named::maxPerStageDescriptorUpdateAfterBindStorageTensors, 9879),
        in_total: limits!(named::maxDescriptorSetStorageTensors, 9699, named::maxDescriptorSetUpdateAfterBindStorageTensors, 9878),
    },
    Counted {
        what: RESOURCES,
        types: &[
            T::CombinedImageSampler, T::SampledImage, T::StorageImage, T::UniformTexelBuffer, T::StorageTexelBuffer,
            T::UniformBuffer, T::StorageBuffer, T::UniformBufferDynamic, T::StorageBufferDynamic, T::InputAttachment,
        ],
        per_stage: limits!(named::maxPerStageResources, 1688, named::maxPerStageUpdateAfterBindResources, UNNUMBERED),
        in_total: limits!(),
    },
];

/// `colors` is the number of color attachments, which count among the fragment stage's resources.
pub(super) fn add(needs: &mut Collector, layout: &PipelineLayout, colors: u64) {
    let sets = layout.sets();
    needs.limit(named::maxBoundDescriptorSets, Some(sets.len() as u64), 286, &|| {
        "the layout's sets".to_owned()
    });
    let ends = layout.push_ranges().iter().map(|it| u64::from(it.offset()) + u64::from(it.size()));
    needs.limit(named::maxPushConstantsSize, ends.max().or(Some(0)), 298, &|| {
        "the layout's push constants".to_owned()
    });
    let mut inline_bytes = 0;
    for (number, set) in sets.iter().enumerate() {
        if set.is_push() {
            let reason = || format!("set {number} is pushed");
            needs.any_of(
                &[named::pushDescriptor.into(), named::VK_KHR_push_descriptor.into()],
                10354,
                None,
                &reason,
            );
            let count = set.bindings().iter().map(|slot| u64::from(slot.count())).sum();
            needs.limit(named::maxPushDescriptors, Some(count), 281, &reason);
        }
        for &slot in set.bindings() {
            add_slot(needs, number, slot);
            if slot.descriptor_type() == T::InlineUniformBlock {
                inline_bytes += u64::from(slot.count());
            }
        }
    }
    let reason = || "the layout's inline uniform blocks".to_owned();
    needs.limit(named::maxInlineUniformTotalSize, Some(inline_bytes), 6531, &reason);
    for counted in &COUNTED {
        add_counts(needs, sets, counted, if counted.what == RESOURCES { colors } else { 0 });
    }
}

/// The types that a slot's descriptors may have.
fn types_of(slot: Slot) -> impl Iterator<Item = T> {
    std::iter::once(slot.descriptor_type()).chain(slot.mutable_types())
}

fn add_counts(needs: &mut Collector, sets: &[SetLayout], counted: &Counted, colors: u64) {
    // For the sets that are not updated after binding, and for all: by stage bit, and in total.
    let (mut per_stage, mut in_total) = ([[0_u64; 32]; 2], [0_u64; 2]);
    for counts in &mut per_stage {
        counts[Stages::FRAGMENT.bits().trailing_zeros() as usize] = colors;
    }
    let mut any_updates_after_bind = false;
    for set in sets {
        let first = usize::from(set.updates_after_bind());
        any_updates_after_bind |= first == 1;
        for &slot in set.bindings() {
            if !types_of(slot).any(|it| counted.types.contains(&it)) {
                continue;
            }
            let is_inline = slot.descriptor_type() == T::InlineUniformBlock;
            let count = if is_inline { 1 } else { u64::from(slot.count()) };
            for which in first..2 {
                in_total[which] += count;
                for stage in slot.stages().each() {
                    per_stage[which][stage.as_raw().trailing_zeros() as usize] += count;
                }
            }
        }
    }
    let what = counted.what;
    for which in 0..1 + usize::from(any_updates_after_bind) {
        let busiest = per_stage[which].into_iter().enumerate().rev().max_by_key(|it| it.1);
        if let Some(((limit, rule), (bit, count))) = counted.per_stage[which].zip(busiest) {
            let stage = Stages::from_bits_retain(1 << bit);
            needs.limit(limit, Some(count), rule, &|| format!("the layout's {what} for {stage}"));
        }
        if let Some((limit, rule)) = counted.in_total[which] {
            needs.limit(limit, Some(in_total[which]), rule, &|| format!("the layout's {what}"));
        }
    }
}

fn add_slot(needs: &mut Collector, number: usize, slot: Slot) {
    let reason = |what: &str| format!("set {number}, binding {} {what}", slot.binding());
    let of_type = || reason(&format!("has the type {}", slot.descriptor_type()));
    let flags = [
        (
            BindingFlags::UPDATE_UNUSED_WHILE_PENDING,
            named::descriptorBindingUpdateUnusedWhilePending,
            3012,
            "is updated while pending",
        ),
        (
            BindingFlags::PARTIALLY_BOUND,
            named::descriptorBindingPartiallyBound,
            3013,
            "is partially bound",
        ),
        (
            BindingFlags::VARIABLE_DESCRIPTOR_COUNT,
            named::descriptorBindingVariableDescriptorCount,
            3014,
            "has a variable count",
        ),
    ];
    for (_, feature, rule, what) in flags.into_iter().filter(|it| slot.flags().contains(it.0)) {
        needs.add(feature, rule, &|| reason(what));
    }
    for ty in types_of(slot) {
        match ty {
            T::InlineUniformBlock => {
                needs.add(named::inlineUniformBlock, 4604, &of_type);
                let size = || format!("the size of set {number}, binding {}", slot.binding());
                needs.limit(
                    named::maxInlineUniformBlockSize,
                    Some(slot.count().into()),
                    8004,
                    &size,
                );
            }
            T::AccelerationStructure => {
                needs.add(named::VK_KHR_acceleration_structure, UNNUMBERED, &of_type)
            }
            T::AccelerationStructureNv => needs.add(named::VK_NV_ray_tracing, UNNUMBERED, &of_type),
            T::SampleWeightImage | T::BlockMatchImage => {
                needs.add(named::VK_QCOM_image_processing, UNNUMBERED, &of_type)
            }
            T::Mutable => {
                needs.add(named::mutableDescriptorType, 4595, &of_type);
                if slot.mutable_types().any(|it| !ALWAYS_MUTABLE.contains(&it)) {
                    needs.unchecked(9582, reason("has mutable types that only vkGetDescriptorSetLayoutSupport can confirm"));
                }
            }
            T::Tensor => needs.add(named::VK_ARM_tensors, UNNUMBERED, &of_type),
            _ => {}
        }
        if let Some((feature, rule)) =
            update_after_bind(ty).filter(|_| slot.flags().contains(BindingFlags::UPDATE_AFTER_BIND))
        {
            needs.add(feature, rule, &|| reason("is updated after binding"));
        }
    }
}

fn update_after_bind(ty: T) -> Option<(Member, u32)> {
    Some(match ty {
        T::UniformBuffer => (named::descriptorBindingUniformBufferUpdateAfterBind, 3005),
        T::Sampler
        | T::CombinedImageSampler
        | T::SampledImage
        | T::SampleWeightImage
        | T::BlockMatchImage => (named::descriptorBindingSampledImageUpdateAfterBind, 3006),
        T::StorageImage => (named::descriptorBindingStorageImageUpdateAfterBind, 3007),
        T::StorageBuffer => (named::descriptorBindingStorageBufferUpdateAfterBind, 3008),
        T::UniformTexelBuffer => (named::descriptorBindingUniformTexelBufferUpdateAfterBind, 3009),
        T::StorageTexelBuffer => (named::descriptorBindingStorageTexelBufferUpdateAfterBind, 3010),
        T::InlineUniformBlock => (named::descriptorBindingInlineUniformBlockUpdateAfterBind, 2211),
        T::AccelerationStructure | T::AccelerationStructureNv => {
            (named::descriptorBindingAccelerationStructureUpdateAfterBind, 3570)
        }
        T::Tensor => (named::descriptorBindingStorageTensorUpdateAfterBind, 9697),
        _ => return None,
    })
}
