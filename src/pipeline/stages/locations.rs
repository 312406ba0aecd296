//! Matches the user-defined inputs of a stage with the outputs before it, component by component.
//!
//! Both sides are flattened to [leaves](Leaf). How components are grouped into variables makes no
//! difference, so one input may be fed by several outputs, and one output may feed several inputs.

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
        match outputs.feed(input) {
            // The rule is about vectors only (06817).
            Ok(longest) => has_wider_output |= input.length > 1 && longest > input.length,
            Err(Unfed { cell, output, cause }) => findings.push(Detail::LocationMismatch {
                location: (cell / 4) as u32,
                component: (cell % 4) as u32,
                input: consumer.describe_leaf(input),
                output: output.map(|output| producer.describe_leaf(output)),
                cause,
            }),
        }
    }
    Ok(has_wider_output)
}

/// The first place where an input is not fed as it must be.
pub(crate) struct Unfed<'o, 'm> {
    cell: u64,
    /// The output that is there, or else the one that ends just before.
    output: Option<&'o Leaf<'m>>,
    cause: Mismatch,
}

fn difference(output: &Leaf<'_>, input: &Leaf<'_>) -> Option<Mismatch> {
    let differing = output.interpolation ^ input.interpolation;
    if !is_same_kind(output.scalar, input.scalar) {
        Some(Mismatch::Type)
    } else if differing.contains(Interpolation::PATCH) {
        Some(Mismatch::PerPatch)
    } else if differing.contains(Interpolation::PER_PRIMITIVE) {
        Some(Mismatch::PerPrimitive)
    } else {
        None
    }
}

/// As for the validation layer, an integer's sign makes no difference.
fn is_same_kind(a: ScalarType, b: ScalarType) -> bool {
    a == b || (a.is_integer() && b.is_integer() && a.bits() == b.bits())
}

/// Sorted by [`key`]. Per-patch outputs may have the same locations as per-vertex ones.
pub(crate) struct Outputs<'m>(Vec<Leaf<'m>>);

fn key(leaf: &Leaf<'_>) -> (bool, u64) {
    (leaf.is_patch(), leaf.cells().start)
}

impl<'m> Outputs<'m> {
    pub(crate) fn of(producer: Side<'m>) -> Result<Self> {
        let mut outputs = leaves(producer.entry, StorageClass::Output)?;
        if producer.stage == Stage::Geometry {
            // A pass-through input is an output too. If the inputs cannot be flattened, that is
            // reported where they are matched with the stage before.
            let inputs = leaves(producer.entry, StorageClass::Input).unwrap_or_default();
            outputs.extend(inputs.into_iter().filter(|input| input.is_passthrough));
        }
        outputs.order_by_key(key);
        Ok(Self(outputs))
    }

    pub(crate) fn leaves(&self) -> &[Leaf<'m>] {
        &self.0
    }

    /// Goes through the outputs that cover an input's cells. Returns the most components that one
    /// of them has.
    pub(crate) fn feed(&self, input: &Leaf<'_>) -> Result<u32, Unfed<'_, 'm>> {
        let mut longest = 0;
        let mut previous = None;
        let mut cell = input.cells().start;
        while cell < input.cells().end {
            let Some(output) = self.at(input.is_patch(), cell) else {
                let cause = if previous.is_some() { Mismatch::TooShort } else { Mismatch::Missing };
                return Err(Unfed { cell, output: previous, cause });
            };
            if let Some(cause) = difference(output, input) {
                return Err(Unfed { cell, output: Some(output), cause });
            }
            longest = longest.max(output.length);
            previous = Some(output);
            cell = output.cells().end;
        }
        Ok(longest)
    }

    /// The output that has a cell: of the input's own rate if there is one, and else of the other,
    /// so that the finding can name that difference.
    pub(crate) fn at(&self, is_patch: bool, cell: u64) -> Option<&Leaf<'m>> {
        self.of_rate_at(is_patch, cell).or_else(|| self.of_rate_at(!is_patch, cell))
    }

    fn of_rate_at(&self, is_patch: bool, cell: u64) -> Option<&Leaf<'m>> {
        // Only the last output that starts at or before the cell can have it.
        let end = self.0.partition_point(|leaf| key(leaf) <= (is_patch, cell));
        let last = self.0[..end].last()?;
        (last.is_patch() == is_patch && last.cells().contains(&cell)).then_some(last)
    }
}
