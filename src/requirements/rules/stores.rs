//! Storage resources that a graphics stage may write to.

use super::collector::Collector;
use super::survey::{Declared, Survey};
use super::wording::called;
use crate::limits::Exhausted;
use crate::reflect::{Access, Binding, EntryPoint, Qualifiers};
use crate::requirements::table::named;
use crate::vulkan::{DescriptorType, Stage};

const MARK_IT: &str = "declare it `readonly` in GLSL, or without `RW` in HLSL and Slang";

/// A storage resource needs the feature unless it is marked `NonWritable`, even if the code never
/// writes to it. What the code does only decides whether there is advice.
pub(super) fn add(
    needs: &mut Collector,
    survey: &mut Survey<'_>,
    entry: EntryPoint<'_>,
    stage: Stage,
) -> Result<(), Exhausted> {
    let (feature, rule) = match stage {
        Stage::Fragment => (named::fragmentStoresAndAtomics, 6340),
        Stage::Vertex
        | Stage::TessellationControl
        | Stage::TessellationEvaluation
        | Stage::Geometry => (named::vertexPipelineStoresAndAtomics, 6341),
        _ => return Ok(()),
    };
    for binding in entry.bindings().filter(|&binding| is_storage(binding)) {
        // A block's qualifiers are gathered from all its members.
        survey.budget.spend(binding.ty().without_arrays().members().len())?;
        if binding.qualifiers().contains(Qualifiers::READ_ONLY) {
            continue;
        }
        if entry.access(binding).contains(Access::WRITE) {
            let reason = || format!("{} writes to {}", entry.describe(), called(binding.into()));
            needs.add(feature, rule, &reason);
        } else {
            let reason = || {
                format!(
                    "{} is not marked NonWritable, though {} never writes to it",
                    called(binding.into()),
                    entry.describe()
                )
            };
            needs.avoidable(&[feature.is_true()], rule, MARK_IT, &reason);
        }
    }
    if survey.has(Declared::DESCRIPTOR_HEAP) && writes_through_heap(entry) {
        let reason = || format!("{} writes through a descriptor heap", entry.describe());
        needs.add(feature, rule, &reason);
    }
    Ok(())
}

fn writes_through_heap(entry: EntryPoint<'_>) -> bool {
    entry.heap_accesses().iter().any(|it| it.access().contains(Access::WRITE))
}

/// Whether it is a storage buffer, a storage image or a storage texel buffer.
pub(super) fn is_storage(binding: Binding<'_>) -> bool {
    use DescriptorType::{StorageBuffer, StorageImage, StorageTexelBuffer};
    matches!(binding.descriptor_type(), Some(StorageBuffer | StorageImage | StorageTexelBuffer))
}
