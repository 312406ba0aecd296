//! What a pipeline layout needs for its sets, flags and types, and for its numbers of descriptors.

use super::collector::{Collector, UNNUMBERED, Why};
use crate::pipeline::{PipelineLayout, SetLayout, Slot};
use crate::requirements::table::{Extension, Member, named};
use crate::vulkan::{BindingFlags, DescriptorType as Type, Stages};

/// What any device with `mutableDescriptorType` takes in a list of types.
const ALWAYS_MUTABLE: [Type; 6] = [
    Type::SampledImage,
    Type::StorageImage,
    Type::UniformTexelBuffer,
    Type::StorageTexelBuffer,
    Type::UniformBuffer,
    Type::StorageBuffer,
];

/// The flags whose feature is the same for every type, each with its rule and its words in a reason.
#[rustfmt::skip]
const FLAG_FEATURES: [(BindingFlags, Member, u32, &str); 3] = [
    (BindingFlags::UPDATE_UNUSED_WHILE_PENDING, named::descriptorBindingUpdateUnusedWhilePending, 3012, "is updated while pending"),
    (BindingFlags::PARTIALLY_BOUND, named::descriptorBindingPartiallyBound, 3013, "is partially bound"),
    (BindingFlags::VARIABLE_DESCRIPTOR_COUNT, named::descriptorBindingVariableDescriptorCount, 3014, "has a variable count"),
];

const RAY_STAGES: Stages = Stages::RAYGEN
    .union(Stages::ANY_HIT)
    .union(Stages::CLOSEST_HIT)
    .union(Stages::MISS)
    .union(Stages::INTERSECTION)
    .union(Stages::CALLABLE);

/// The bits of stages that Vulkan has only with one of some extensions, and their words in a reason.
#[rustfmt::skip]
const STAGE_EXTENSIONS: [(Stages, &[Extension], &str); 4] = [
    (Stages::TASK.union(Stages::MESH), &[named::VK_EXT_mesh_shader, named::VK_NV_mesh_shader], "a task or mesh stage"),
    (RAY_STAGES, &[named::VK_KHR_ray_tracing_pipeline, named::VK_NV_ray_tracing], "a ray-tracing stage"),
    (Stages::from_bits_retain(1 << 14), &[named::VK_HUAWEI_subpass_shading], "the subpass shading stage"),
    (Stages::from_bits_retain(1 << 19), &[named::VK_HUAWEI_cluster_culling_shader], "the cluster culling stage"),
];

/// `own_stages` are those of the pipeline's entry points, as far as they are known.
pub(super) fn add(needs: &mut Collector, layout: &PipelineLayout, own_stages: Stages) {
    let set_count = layout.sets().len() as u64;
    let reason = || "the layout's sets".to_owned();
    needs.limit(named::maxBoundDescriptorSets, Some(set_count), 286, &reason);

    let ends = layout.push_ranges().iter().map(|it| u64::from(it.offset()) + u64::from(it.size()));
    let push_bytes = ends.max().unwrap_or(0);
    let reason = || "the layout's push constants".to_owned();
    needs.limit(named::maxPushConstantsSize, Some(push_bytes), 298, &reason);
    for range in layout.push_ranges() {
        add_push_stages(needs, range.stages(), own_stages);
    }

    let mut inline_bytes = 0;
    for (number, set) in layout.sets().iter().enumerate() {
        if set.is_push() {
            add_push_set(needs, number, set);
        }
        for &slot in set.bindings() {
            add_slot(needs, number, slot);
            if slot.descriptor_type() == Type::InlineUniformBlock {
                inline_bytes += u64::from(slot.count());
            }
        }
    }
    let reason = || "the layout's inline uniform blocks".to_owned();
    needs.limit(named::maxInlineUniformTotalSize, Some(inline_bytes), 6531, &reason);
}

/// A range may name stages that the pipeline lacks, but only those of enabled extensions
/// (`VUID-VkPushConstantRange-stageFlags-parameter`). `ALL` is a value of its own, and always allowed.
fn add_push_stages(needs: &mut Collector, stages: Stages, own_stages: Stages) {
    if stages == Stages::ALL {
        return;
    }
    for (bits, extensions, what) in STAGE_EXTENSIONS {
        // An entry point in one of these stages needs the extension already.
        if stages.intersects(bits) && !own_stages.intersects(bits) {
            let alternatives: Vec<_> = extensions.iter().map(|it| it.enabled()).collect();
            let advice = "give the range only stages that your pipelines have, or `Stages::ALL`";
            needs.avoidable(&alternatives, UNNUMBERED, advice, &|| {
                format!("a push range names {what}")
            });
        }
    }
}

fn add_push_set(needs: &mut Collector, number: usize, set: &SetLayout) {
    let reason = || format!("set {number} is pushed");
    let alternatives = [named::pushDescriptor.is_true(), named::VK_KHR_push_descriptor.enabled()];
    needs.any_of(&alternatives, 10354, &reason);
    let count = set.bindings().iter().map(|slot| u64::from(slot.count())).sum();
    needs.limit(named::maxPushDescriptors, Some(count), 281, &reason);
}

/// A slot's own type, and for a mutable slot the types that its descriptors may have.
pub(super) fn types_of(slot: Slot) -> impl Iterator<Item = Type> {
    std::iter::once(slot.descriptor_type()).chain(slot.mutable_types())
}

fn add_slot(needs: &mut Collector, set: usize, slot: Slot) {
    let place = || format!("set {set}, binding {}", slot.binding());
    for (flag, feature, rule, what) in FLAG_FEATURES {
        if slot.flags().contains(flag) {
            needs.add(feature, rule, &|| format!("{} {what}", place()));
        }
    }
    for ty in types_of(slot) {
        add_type(needs, slot, ty, &place);
    }
    if slot.flags().contains(BindingFlags::UPDATE_AFTER_BIND) {
        for (feature, rule) in types_of(slot).filter_map(for_update_after_bind) {
            needs.add(feature, rule, &|| format!("{} is updated after binding", place()));
        }
    }
}

/// For one of a slot's [types](types_of). `place` gives the words for the slot.
fn add_type(needs: &mut Collector, slot: Slot, ty: Type, place: Why<'_>) {
    let reason = || format!("{} has the type {}", place(), slot.descriptor_type());
    match ty {
        Type::InlineUniformBlock => {
            needs.add(named::inlineUniformBlock, 4604, &reason);
            let bytes = u64::from(slot.count());
            let reason = || format!("the size of {}", place());
            needs.limit(named::maxInlineUniformBlockSize, Some(bytes), 8004, &reason);
        }
        Type::AccelerationStructure => {
            needs.add(named::VK_KHR_acceleration_structure, UNNUMBERED, &reason);
        }
        Type::AccelerationStructureNv => needs.add(named::VK_NV_ray_tracing, UNNUMBERED, &reason),
        Type::SampleWeightImage | Type::BlockMatchImage => {
            needs.add(named::VK_QCOM_image_processing, UNNUMBERED, &reason);
        }
        Type::Mutable => {
            needs.add(named::mutableDescriptorType, 4595, &reason);
            if slot.mutable_types().any(|it| !ALWAYS_MUTABLE.contains(&it)) {
                let doubt =
                    "has mutable types that only vkGetDescriptorSetLayoutSupport can confirm";
                needs.unchecked(9582, format!("{} {doubt}", place()));
            }
        }
        Type::Tensor => needs.add(named::VK_ARM_tensors, UNNUMBERED, &reason),
        _ => {}
    }
}

/// The feature for updating descriptors of a type after binding, and its rule.
fn for_update_after_bind(ty: Type) -> Option<(Member, u32)> {
    Some(match ty {
        Type::UniformBuffer => (named::descriptorBindingUniformBufferUpdateAfterBind, 3005),
        Type::Sampler
        | Type::CombinedImageSampler
        | Type::SampledImage
        | Type::SampleWeightImage
        | Type::BlockMatchImage => (named::descriptorBindingSampledImageUpdateAfterBind, 3006),
        Type::StorageImage => (named::descriptorBindingStorageImageUpdateAfterBind, 3007),
        Type::StorageBuffer => (named::descriptorBindingStorageBufferUpdateAfterBind, 3008),
        Type::UniformTexelBuffer => {
            (named::descriptorBindingUniformTexelBufferUpdateAfterBind, 3009)
        }
        Type::StorageTexelBuffer => {
            (named::descriptorBindingStorageTexelBufferUpdateAfterBind, 3010)
        }
        Type::InlineUniformBlock => {
            (named::descriptorBindingInlineUniformBlockUpdateAfterBind, 2211)
        }
        Type::AccelerationStructure | Type::AccelerationStructureNv => {
            (named::descriptorBindingAccelerationStructureUpdateAfterBind, 3570)
        }
        Type::Tensor => (named::descriptorBindingStorageTensorUpdateAfterBind, 9697),
        _ => return None,
    })
}

/// One kind of descriptors that Vulkan counts.
struct Counted {
    /// Its name in a reason.
    what: &'static str,
    types: &'static [Type],
    /// On the descriptors that any one stage can access.
    per_stage: Option<Limits>,
    /// On the descriptors of the whole layout.
    in_total: Option<Limits>,
}

/// Vulkan counts twice. Each limit comes with its rule.
#[derive(Clone, Copy)]
struct Limits {
    /// On the sets that are not updated after binding.
    plain_sets: (Member, u32),
    /// On all sets, unless the plain limit is the higher one.
    all_sets: (Member, u32),
}

/// Which sets have been counted.
#[derive(Clone, Copy, PartialEq)]
enum Sets {
    Plain,
    All,
}

impl Limits {
    fn add_need(self, needs: &mut Collector, counted: Sets, count: u64, why: Why<'_>) {
        let (plain_limit, plain_rule) = self.plain_sets;
        let (limit, rule) = self.all_sets;
        if counted == Sets::Plain || limit == plain_limit {
            needs.limit(plain_limit, Some(count), plain_rule, why);
        } else if count > 0 {
            // The larger of the two limits counts, so it is enough that either reaches the count.
            let count = i64::try_from(count).unwrap_or(i64::MAX);
            needs.any_of(&[limit.at(count), plain_limit.at(count)], rule, why);
        }
    }
}

const fn limits(plain_sets: (Member, u32), all_sets: (Member, u32)) -> Option<Limits> {
    Some(Limits { plain_sets, all_sets })
}

#[rustfmt::skip]
const COUNTED: [Counted; 12] = [
    Counted {
        what: "samplers",
        types: &[Type::Sampler, Type::CombinedImageSampler],
        per_stage: limits((named::maxPerStageDescriptorSamplers, 3016), (named::maxPerStageDescriptorUpdateAfterBindSamplers, 3022)),
        in_total: limits((named::maxDescriptorSetSamplers, 3028), (named::maxDescriptorSetUpdateAfterBindSamplers, 3036)),
    },
    Counted {
        what: "uniform buffers",
        types: &[Type::UniformBuffer, Type::UniformBufferDynamic],
        per_stage: limits((named::maxPerStageDescriptorUniformBuffers, 3017), (named::maxPerStageDescriptorUpdateAfterBindUniformBuffers, 3023)),
        in_total: limits((named::maxDescriptorSetUniformBuffers, 3029), (named::maxDescriptorSetUpdateAfterBindUniformBuffers, 3037)),
    },
    Counted {
        what: "dynamic uniform buffers",
        types: &[Type::UniformBufferDynamic],
        per_stage: None,
        in_total: limits((named::maxDescriptorSetUniformBuffersDynamic, 3030), (named::maxDescriptorSetUpdateAfterBindUniformBuffersDynamic, 3038)),
    },
    Counted {
        what: "storage buffers",
        types: &[Type::StorageBuffer, Type::StorageBufferDynamic],
        per_stage: limits((named::maxPerStageDescriptorStorageBuffers, 3018), (named::maxPerStageDescriptorUpdateAfterBindStorageBuffers, 3024)),
        in_total: limits((named::maxDescriptorSetStorageBuffers, 3031), (named::maxDescriptorSetUpdateAfterBindStorageBuffers, 3039)),
    },
    Counted {
        what: "dynamic storage buffers",
        types: &[Type::StorageBufferDynamic],
        per_stage: None,
        in_total: limits((named::maxDescriptorSetStorageBuffersDynamic, 3032), (named::maxDescriptorSetUpdateAfterBindStorageBuffersDynamic, 3040)),
    },
    Counted {
        what: "sampled images",
        types: &[Type::CombinedImageSampler, Type::SampledImage, Type::UniformTexelBuffer, Type::SampleWeightImage, Type::BlockMatchImage],
        per_stage: limits((named::maxPerStageDescriptorSampledImages, 6939), (named::maxPerStageDescriptorUpdateAfterBindSampledImages, 3025)),
        in_total: limits((named::maxDescriptorSetSampledImages, 3033), (named::maxDescriptorSetUpdateAfterBindSampledImages, 3041)),
    },
    Counted {
        what: "storage images",
        types: &[Type::StorageImage, Type::StorageTexelBuffer],
        per_stage: limits((named::maxPerStageDescriptorStorageImages, 3020), (named::maxPerStageDescriptorUpdateAfterBindStorageImages, 3026)),
        in_total: limits((named::maxDescriptorSetStorageImages, 3034), (named::maxDescriptorSetUpdateAfterBindStorageImages, 3042)),
    },
    Counted {
        what: "input attachments",
        types: &[Type::InputAttachment],
        per_stage: limits((named::maxPerStageDescriptorInputAttachments, 3021), (named::maxPerStageDescriptorUpdateAfterBindInputAttachments, 3027)),
        in_total: limits((named::maxDescriptorSetInputAttachments, 3035), (named::maxDescriptorSetUpdateAfterBindInputAttachments, 3043)),
    },
    Counted {
        what: "inline uniform blocks",
        types: &[Type::InlineUniformBlock],
        per_stage: limits((named::maxPerStageDescriptorInlineUniformBlocks, 2214), (named::maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks, 2215)),
        in_total: limits((named::maxDescriptorSetInlineUniformBlocks, 2216), (named::maxDescriptorSetUpdateAfterBindInlineUniformBlocks, 2217)),
    },
    Counted {
        what: "acceleration structures",
        types: &[Type::AccelerationStructure],
        per_stage: limits((named::maxPerStageDescriptorAccelerationStructures, 3571), (named::maxPerStageDescriptorUpdateAfterBindAccelerationStructures, 3572)),
        in_total: limits((named::maxDescriptorSetAccelerationStructures_KHR, 3573), (named::maxDescriptorSetUpdateAfterBindAccelerationStructures, 3574)),
    },
    Counted {
        what: "acceleration structures",
        types: &[Type::AccelerationStructureNv],
        per_stage: None,
        in_total: limits((named::maxDescriptorSetAccelerationStructures_NV, 2381), (named::maxDescriptorSetAccelerationStructures_NV, 2381)),
    },
    Counted {
        what: "tensors",
        types: &[Type::Tensor],
        per_stage: limits((named::maxPerStageDescriptorSetStorageTensors, 9698), (named::maxPerStageDescriptorUpdateAfterBindStorageTensors, 9879)),
        in_total: limits((named::maxDescriptorSetStorageTensors, 9699), (named::maxDescriptorSetUpdateAfterBindStorageTensors, 9878)),
    },
];

/// The one kind among which the fragment stage's color attachments count too.
#[rustfmt::skip]
const RESOURCES: Counted = Counted {
    what: "resources",
    types: &[
        Type::CombinedImageSampler, Type::SampledImage, Type::StorageImage, Type::UniformTexelBuffer, Type::StorageTexelBuffer,
        Type::UniformBuffer, Type::StorageBuffer, Type::UniformBufferDynamic, Type::StorageBufferDynamic, Type::InputAttachment,
    ],
    per_stage: limits((named::maxPerStageResources, 1688), (named::maxPerStageUpdateAfterBindResources, UNNUMBERED)),
    in_total: None,
};

pub(super) fn add_counts(needs: &mut Collector, layout: &PipelineLayout, color_attachments: u64) {
    for counted in &COUNTED {
        add_kind(needs, layout.sets(), counted, Counts::default());
    }
    let mut attachments = Counts::default();
    attachments.add(Stages::FRAGMENT, color_attachments);
    add_kind(needs, layout.sets(), &RESOURCES, attachments);
}

/// Heaps have no limit on all stages together, and for one stage either of its two limits will do.
#[cfg(feature = "heaps")]
pub(super) fn add_for_heaps(needs: &mut Collector, sets: &[SetLayout]) {
    for counted in &COUNTED {
        let Some(limits) = counted.per_stage else { continue };
        let mut counts = Counts::default();
        for set in sets {
            counts.add_set(set, counted.types);
        }
        let (stage, count) = counts.busiest_stage();
        // The numbered rules are about pipeline layouts.
        let limits = Limits { all_sets: (limits.all_sets.0, UNNUMBERED), ..limits };
        let reason = || format!("the mapped {} for {stage}", counted.what);
        limits.add_need(needs, Sets::All, count, &reason);
    }
}

/// `counts` has what is counted beside the sets' descriptors.
fn add_kind(needs: &mut Collector, sets: &[SetLayout], counted: &Counted, mut counts: Counts) {
    for set in sets.iter().filter(|set| !set.updates_after_bind()) {
        counts.add_set(set, counted.types);
    }
    counts.add_needs(needs, counted, Sets::Plain);

    // Without such a set the second count is the same, and the limits on it are never lower.
    if sets.iter().any(SetLayout::updates_after_bind) {
        for set in sets.iter().filter(|set| set.updates_after_bind()) {
            counts.add_set(set, counted.types);
        }
        counts.add_needs(needs, counted, Sets::All);
    }
}

/// The descriptors of one kind.
#[derive(Default)]
struct Counts {
    /// By the number of the stage's bit.
    per_stage: [u64; 32],
    in_total: u64,
}

impl Counts {
    fn add_set(&mut self, set: &SetLayout, types: &[Type]) {
        for &slot in set.bindings() {
            if types_of(slot).any(|ty| types.contains(&ty)) {
                // The count of an inline uniform block is its size in bytes.
                let is_inline = slot.descriptor_type() == Type::InlineUniformBlock;
                self.add(slot.stages(), if is_inline { 1 } else { slot.count().into() });
            }
        }
    }

    fn add(&mut self, stages: Stages, count: u64) {
        self.in_total += count;
        for stage in stages.each() {
            self.per_stage[stage.as_raw().trailing_zeros() as usize] += count;
        }
    }

    /// The first of the stages with the most descriptors, and its count.
    fn busiest_stage(&self) -> (Stages, u64) {
        let most = self.per_stage.into_iter().max().unwrap_or(0);
        let bit = self.per_stage.iter().position(|&count| count == most).unwrap_or(0);
        (Stages::from_bits_retain(1 << bit), most)
    }

    fn add_needs(&self, needs: &mut Collector, counted: &Counted, sets: Sets) {
        let what = counted.what;
        if let Some(limits) = counted.per_stage {
            let (stage, count) = self.busiest_stage();
            limits.add_need(needs, sets, count, &|| format!("the layout's {what} for {stage}"));
        }
        if let Some(limits) = counted.in_total {
            limits.add_need(needs, sets, self.in_total, &|| format!("the layout's {what}"));
        }
    }
}
