//! What a module needs for its global variables and the types behind its device addresses, and what it
//! takes to write the descriptors that some entry points use.

use spirv::{Capability, Decoration, Dim, ImageFormat, StorageClass};

use super::block_layout;
use super::collector::{Collector, Why, called};
use super::survey::{Contents, Survey};
use crate::pipeline::PipelineLayout;
use crate::reflect::usage::groups::{Group, for_each_group};
use crate::reflect::{Binding, EntryPoint, Qualifiers, Type, TypeKind, Variable};
use crate::requirements::condition::Condition;
use crate::requirements::table::{Member, named};
use crate::types::{Length, Shape};
use crate::usage::Flags;
use crate::vulkan::DescriptorType;

pub(super) fn add(needs: &mut Collector, survey: &mut Survey<'_>) {
    let module = survey.module;
    for variable in module.variables() {
        add_variable(needs, survey, variable);
    }
    for binding in module.bindings() {
        add_binding(needs, survey, binding);
    }
    for row in &module.type_table().rows {
        let Shape::Pointer { class, pointee: Some(pointee) } = row.shape else { continue };
        if class == StorageClass::PhysicalStorageBuffer {
            let name = || format!("the type `{}` behind a pointer", module.type_at(pointee));
            let measure = survey.measures.of(pointee);
            block_layout::add(needs, measure, StorageClass::PhysicalStorageBuffer, &name);
        }
    }
}

fn add_variable(needs: &mut Collector, survey: &mut Survey<'_>, variable: Variable<'_>) {
    let Some(class) = variable.storage_class().known() else { return };
    let ty = variable.ty().without_arrays();
    let measure = survey.measures.of(ty.index);
    let name = || called(variable);
    if class == StorageClass::Input && (measure.has_8_bits || measure.has_16_bits) {
        survey.contents |= Contents::NARROW_INPUT;
    }
    if class == StorageClass::Workgroup {
        survey.contents |= Contents::WORKGROUP_VARIABLE;
        if variable.has_initializer() {
            let reason = || format!("the workgroup variable {} has an initializer", name());
            needs.add(named::shaderZeroInitializeWorkgroupMemory, 6372, &reason);
        }
        // The driver lays out any workgroup variable but a block as it likes.
        if !survey.is_decorated(ty, Decoration::Block) {
            return;
        }
    }
    add_block(needs, survey, ty, class, &name);
}

/// For the type that memory is taken as, whether a variable or an instruction says so.
pub(super) fn add_block(
    needs: &mut Collector,
    survey: &Survey<'_>,
    ty: Type<'_>,
    mut class: StorageClass,
    name: Why<'_>,
) {
    // Before SPIR-V 1.3, this is how a storage buffer is declared.
    if class == StorageClass::Uniform && survey.is_decorated(ty, Decoration::BufferBlock) {
        class = StorageClass::StorageBuffer;
    }
    if class == StorageClass::Uniform && ends_in_runtime_array(ty) {
        let reason = || format!("the uniform buffer {} ends in a runtime array", name());
        needs.add(named::shaderUniformBufferUnsizedArray, 11806, &reason);
    }
    block_layout::add(needs, survey.measures.of(ty.index), class, name);
}

fn ends_in_runtime_array(block: Type<'_>) -> bool {
    let Some(last) = block.last_member() else { return false };
    matches!(last.ty().kind(), TypeKind::Array { length: Length::Runtime, .. })
}

fn add_binding(needs: &mut Collector, survey: &mut Survey<'_>, binding: Binding<'_>) {
    if binding.ty() != binding.ty().without_arrays() {
        survey.contents |= Contents::DESCRIPTOR_ARRAYS;
    }
    match binding.descriptor_type() {
        Some(DescriptorType::InputAttachment) if binding.input_attachment_index().is_none() => {
            let reason = || format!("the input attachment {} has no index", called(binding.into()));
            needs.add(named::dynamicRenderingLocalRead, 9558, &reason);
        }
        Some(DescriptorType::StorageImage | DescriptorType::StorageTexelBuffer) => {
            add_storage_image(needs, binding);
        }
        _ => {}
    }
}

/// An image without a format needs a feature for each access that its qualifiers do not rule out.
fn add_storage_image(needs: &mut Collector, binding: Binding<'_>) {
    let Some(image) = binding.image() else { return };
    if image.image_format() != ImageFormat::Unknown || image.dim() == Dim::DimSubpassData {
        return;
    }
    let mut add = |feature: Member, rule: u32, decoration: &str| {
        // With the last two, the format of the bound view decides instead of a feature.
        let alternatives = [
            feature.is_true(),
            Condition::version(3),
            named::VK_KHR_format_feature_flags2.enabled(),
        ];
        let reason =
            || format!("{} has no format and is not marked {decoration}", called(binding.into()));
        needs.avoidable(&alternatives, rule, "declare the image's format", &reason);
    };
    if !binding.qualifiers().contains(Qualifiers::READ_ONLY) {
        add(named::shaderStorageImageWriteWithoutFormat, 7954, "NonWritable");
    }
    if !binding.qualifiers().contains(Qualifiers::WRITE_ONLY) {
        add(named::shaderStorageImageReadWithoutFormat, 7955, "NonReadable");
    }
}

/// Without the pipeline's layout, no sampler is known to be immutable.
pub(super) fn add_descriptors(
    needs: &mut Collector,
    entries: &[EntryPoint<'_>],
    layout: Option<&PipelineLayout>,
) {
    // Thousands of entry points may share thousands of bindings, so they are asked about in groups.
    // The closure never fails, so there is no error to pass on.
    _ = for_each_group(entries, |group| {
        add_group(needs, group, layout);
        Ok(())
    });
}

/// For the buffers that an entry point takes straight from a heap.
pub(super) fn add_heap_buffers(needs: &mut Collector, survey: &Survey<'_>, entry: EntryPoint<'_>) {
    for taken in entry.heap_accesses().into_iter().filter(|it| it.ty().is_struct()) {
        let class = match taken.descriptor_type() {
            Some(DescriptorType::UniformBuffer) => StorageClass::Uniform,
            Some(DescriptorType::StorageBuffer) => StorageClass::StorageBuffer,
            _ => continue,
        };
        let name = || format!("the heap's buffer `{}`", taken.ty());
        add_range(needs, class, taken.ty(), &name);
        add_block(needs, survey, taken.ty(), class, &name);
    }
}

/// Beside a heap, push constants are push data.
pub(super) fn add_push_constants(
    needs: &mut Collector,
    survey: &Survey<'_>,
    entry: EntryPoint<'_>,
) {
    for block in entry.push_constant_blocks() {
        let name = || called(block.into());
        if survey.has_capability(Capability::DescriptorHeapEXT) {
            let end = block.bytes().map(|bytes| bytes.end);
            needs.limit(named::maxPushDataSize, end, 12455, &|| format!("the size of {}", name()));
        }
        let bank = block.variable.placement(Decoration::BankNV);
        if bank != 0 {
            let doubt = "and spirv-lens does not know the limits on banks";
            needs.unchecked(12345, format!("{} is in bank {bank} (BankNV), {doubt}", name()));
        }
    }
}

fn add_group(needs: &mut Collector, group: Group<'_, '_>, layout: Option<&PipelineLayout>) {
    for (variable, flags) in group.uses() {
        let Some(binding) = Binding::of(variable) else { continue };
        let is_depth_compared = flags.contains(Flags::DEPTH_COMPARED);
        let block = binding.ty().without_arrays();
        let name = || called(binding.into());
        match binding.descriptor_type() {
            Some(DescriptorType::UniformBuffer) => {
                add_range(needs, StorageClass::Uniform, block, &name);
            }
            Some(DescriptorType::StorageBuffer) => {
                add_range(needs, StorageClass::StorageBuffer, block, &name);
            }
            Some(DescriptorType::Sampler | DescriptorType::CombinedImageSampler)
                if is_depth_compared && !is_immutable(binding, layout) =>
            {
                let feature = named::mutableComparisonSamplers.is_true();
                let reason = || format!("{} takes a comparison sampler", name());
                needs.avoidable(&[feature], 4450, "make the sampler immutable", &reason);
            }
            _ => {}
        }
    }
}

/// The bound range must cover the block. The elements of a runtime array are the application's to
/// keep within the limit.
fn add_range(needs: &mut Collector, class: StorageClass, block: Type<'_>, name: Why<'_>) {
    let reason = || format!("the size of {}", name());
    if class == StorageClass::Uniform {
        needs.limit(named::maxUniformBufferRange, block.size(), 332, &reason);
    } else {
        needs.limit(named::maxStorageBufferRange, block.size(), 333, &reason);
    }
}

fn is_immutable(binding: Binding<'_>, layout: Option<&PipelineLayout>) -> bool {
    let set = layout.and_then(|layout| layout.sets().get(binding.set() as usize));
    let slot = set.and_then(|set| set.binding(binding.binding()));
    slot.is_some_and(|slot| slot.immutable_samplers().is_some())
}
