//! Matches the user-defined inputs of a stage with the outputs before it, component by component.

use spirv::StorageClass;

use super::feeds::Side;
use crate::error::{Detail, Mismatch, Result};
use crate::reflect::Interpolation;
use crate::reflect::interface::leaves::{Leaf, leaves};
use crate::sort::Sort;
use crate::types::ScalarType;
use crate::vulkan::Stage;

/// Adds one finding for each input that does not match. Returns whether an output vector is wider
/// than its input.
pub(super) fn compare(
    producer: Side<'_>,
    consumer: Side<'_>,
    findings: &mut Vec<Detail>,
) -> Result<bool> {
    let outputs = Outputs::of(producer)?;
    let mut has_wider_output = false;
    for input in &leaves(consumer.entry, StorageClass::Input)? {
        let (mut cells, mut previous) = (input.cells(), None);
        while !cells.is_empty() {
            let found = outputs.at(input.is_patch(), cells.start);
            let cause = match (found, previous) {
                (Some(output), _) => difference(output, input),
                (None, Some(_)) => Some(Mismatch::TooShort),
                (None, None) => Some(Mismatch::Missing),
            };
            let (None, Some(output)) = (cause, found) else {
                let describe = |leaf: &Leaf<'_>, stage| {
                    leaf.variable.variable.in_stage(stage, leaf.describe())
                };
                findings.extend(cause.map(|cause| Detail::LocationMismatch {
                    location: (cells.start / 4) as u32,
                    component: (cells.start % 4) as u32,
                    input: describe(input, consumer.stage),
                    output: found.or(previous).map(|output| describe(output, producer.stage)),
                    cause,
                }));
                break;
            };
            has_wider_output |= output.length > input.length;
            (cells.start, previous) = (output.cells().end, found);
        }
    }
    Ok(has_wider_output)
}

fn difference(output: &Leaf<'_>, input: &Leaf<'_>) -> Option<Mismatch> {
    let differing = output.interpolation ^ input.interpolation;
    if !is_same_kind(output.scalar, input.scalar) {
        Some(Mismatch::Type)
    } else if differing.contains(Interpolation::PATCH) {
        Some(Mismatch::PerPatch)
    } else {
        differing.contains(Interpolation::PER_PRIMITIVE).then_some(Mismatch::PerPrimitive)
    }
}

/// As for the validation layer, an integer's sign makes no difference.
pub(crate) fn is_same_kind(a: ScalarType, b: ScalarType) -> bool {
    a == b || a.is_integer() && b.is_integer() && a.bits() == b.bits()
}

/// Sorted by [`key`]. Per-patch outputs may have the same locations as per-vertex ones.
struct Outputs<'m>(Vec<Leaf<'m>>);

fn key(leaf: &Leaf<'_>) -> (bool, u64) {
    (leaf.is_patch(), leaf.cells().start)
}

impl<'m> Outputs<'m> {
    fn of(producer: Side<'m>) -> Result<Self> {
        let mut outputs = leaves(producer.entry, StorageClass::Output)?;
        if producer.stage == Stage::Geometry {
            // An input without a place is the fault of the stage's other side.
            let inputs = leaves(producer.entry, StorageClass::Input).unwrap_or_default();
            outputs.extend(inputs.into_iter().filter(|input| input.is_passthrough));
        }
        outputs.order_by_key(key);
        Ok(Self(outputs))
    }

    /// The output that has a cell; of the input's own rate, if there is one.
    fn at(&self, is_patch: bool, cell: u64) -> Option<&Leaf<'m>> {
        [is_patch, !is_patch].into_iter().find_map(|is_patch| {
            let up_to = &self.0[..self.0.partition_point(|leaf| key(leaf) <= (is_patch, cell))];
            up_to.last().filter(|leaf| leaf.is_patch() == is_patch && leaf.cells().contains(&cell))
        })
    }
}
