//! What a pipeline layout needs for its sets, flags and types. Its descriptors are counted in
//! `descriptor_counts`.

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
