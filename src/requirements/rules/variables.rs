//! What a module needs for its global variables, and for the types behind its device addresses.

use spirv::{Decoration, Dim, ImageFormat, StorageClass};

use super::block_layout;
use super::collector::{Collector, Why};
use super::survey::{Declared, Survey};
use super::wording::called;
use crate::reflect::{Binding, Qualifiers, Type, TypeKind, Variable};
use crate::requirements::condition::Condition;
use crate::requirements::table::{Member, named};
use crate::types::{Length, Shape};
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
        survey.declared |= Declared::NARROW_INPUT;
    }
    if class == StorageClass::Workgroup {
        survey.declared |= Declared::WORKGROUP_VARIABLE;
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
    let Some(last_index) = block.members().len().checked_sub(1) else { return false };
    let Some(last) = block.member(last_index as u32) else { return false };
    matches!(last.ty().kind(), TypeKind::Array { length: Length::Runtime, .. })
}

fn add_binding(needs: &mut Collector, survey: &mut Survey<'_>, binding: Binding<'_>) {
    if binding.ty() != binding.ty().without_arrays() {
        survey.declared |= Declared::DESCRIPTOR_ARRAYS;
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
