//! What it takes to keep a type in a storage class: features for narrow scalars, and for offsets and
//! strides that Vulkan 1.0 does not allow.

use spirv::StorageClass;

use super::alignment::Measure;
use super::collector::{Collector, UNNUMBERED, Why};
use crate::requirements::condition::Condition;
use crate::requirements::table::{Member, named};

/// `name` gives the words for the variable or the type that is measured.
pub(super) fn add(needs: &mut Collector, measure: Measure, class: StorageClass, name: Why<'_>) {
    if measure.has_8_bits {
        if let Some((feature, rule)) = feature_for_8_bits(class) {
            needs.add(feature, rule, &|| format!("{} holds 8-bit values", name()));
        } else if matches!(class, StorageClass::Input | StorageClass::Output) {
            let reason = "holds 8-bit values, which no device takes in an input or an output";
            needs.unchecked(10980, format!("{} {reason}", name()));
        }
    }
    if measure.has_16_bits {
        if let Some((feature, rule)) = feature_for_16_bits(class) {
            needs.add(feature, rule, &|| format!("{} holds 16-bit values", name()));
        }
    }
    if has_offsets(class) {
        add_layout(needs, measure, class, name);
    }
}

fn is_storage_buffer(class: StorageClass) -> bool {
    use StorageClass::{PhysicalStorageBuffer, ShaderRecordBufferKHR, StorageBuffer};
    matches!(class, StorageBuffer | ShaderRecordBufferKHR | PhysicalStorageBuffer)
}

/// Whether the blocks of a storage class are laid out by their decorations.
fn has_offsets(class: StorageClass) -> bool {
    use StorageClass::{PushConstant, Uniform, Workgroup};
    is_storage_buffer(class) || matches!(class, Uniform | PushConstant | Workgroup)
}

fn feature_for_8_bits(class: StorageClass) -> Option<(Member, u32)> {
    match class {
        _ if is_storage_buffer(class) => Some((named::storageBuffer8BitAccess, 6328)),
        StorageClass::Uniform => Some((named::uniformAndStorageBuffer8BitAccess, 6329)),
        StorageClass::PushConstant => Some((named::storagePushConstant8, 6330)),
        StorageClass::Workgroup => Some((named::workgroupMemoryExplicitLayout8BitAccess, 10756)),
        _ => None,
    }
}

fn feature_for_16_bits(class: StorageClass) -> Option<(Member, u32)> {
    match class {
        _ if is_storage_buffer(class) => Some((named::storageBuffer16BitAccess, 11161)),
        StorageClass::Uniform => Some((named::uniformAndStorageBuffer16BitAccess, 6332)),
        StorageClass::PushConstant => Some((named::storagePushConstant16, 6333)),
        StorageClass::Workgroup => Some((named::workgroupMemoryExplicitLayout16BitAccess, 10757)),
        StorageClass::Input | StorageClass::Output => Some((named::storageInputOutput16, 11162)),
        _ => None,
    }
}

/// Vulkan 1.0 wants the strict rules, with the extended alignment in a uniform buffer and the base
/// alignment elsewhere. One feature lets a uniform buffer use the base alignment, another allows the
/// relaxed rules, and the scalar layout allows all that those two do and more.
fn add_layout(needs: &mut Collector, block: Measure, class: StorageClass, name: Why<'_>) {
    let is_uniform = class == StorageClass::Uniform;
    let by_default = if is_uniform { block.extended } else { block.base };
    if by_default.is_strict {
        return;
    }
    let scalar_layout = match class {
        StorageClass::Workgroup => named::workgroupMemoryExplicitLayoutScalarBlockLayout.is_true(),
        _ => named::scalarBlockLayout.is_true(),
    };
    let relaxed_layout =
        [Condition::version(1), named::VK_KHR_relaxed_block_layout.enabled(), scalar_layout];
    let advice = if is_uniform { "lay it out as std140" } else { "lay it out as std430" };
    let mut add = |alternatives: &[Condition], what: &str| {
        needs.avoidable(alternatives, UNNUMBERED, advice, &|| format!("{} has {what}", name()));
    };

    let loose_vector = "a vector at an offset that only the relaxed layout allows";
    if by_default.is_relaxed() {
        add(&relaxed_layout, loose_vector);
    } else if block.base.is_relaxed() {
        debug_assert!(is_uniform);
        let standard_layout = [named::uniformBufferStandardLayout.is_true(), scalar_layout];
        add(&standard_layout, "offsets or strides that a uniform buffer does not allow by default");
        if !block.base.is_strict {
            add(&relaxed_layout, loose_vector);
        }
    } else {
        add(&[scalar_layout], "offsets or strides that only the scalar layout allows");
    }
}
