//! Whether one stage's outputs match the next stage's inputs.

use std::collections::BTreeMap;

use crate::error::{Error, ErrorKind, Result, listed};
use crate::reflect::entry_point::EntryPoint;
use crate::reflect::interface::leaves::{Leaf, leaves};
use crate::types::ScalarType;
use crate::vulkan::Stage;

/// What [`EntryPoint::check_feeds`] learned of two stages that match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StageLink {
    needs_maintenance4: bool,
}

impl StageLink {
    /// Whether an output vector is wider than its input, which is legal only with the device
    /// feature `maintenance4`.
    pub fn needs_maintenance4(self) -> bool {
        self.needs_maintenance4
    }
}

pub(crate) fn check_feeds(entry: EntryPoint<'_>, next: EntryPoint<'_>) -> Result<StageLink> {
    if !entry.stage().zip(next.stage()).is_some_and(|(own, next)| can_feed(own, next)) {
        let message = format!("{} cannot directly follow {}", next.describe(), entry.describe());
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    let outputs = leaves(entry.outputs())?;
    // Per-patch outputs may have the same locations as per-vertex ones.
    let by_cell: BTreeMap<(bool, (u32, u32)), &Leaf<'_>> = outputs
        .iter()
        .flat_map(|output| output.cells().map(move |cell| ((output.is_patch(), cell), output)))
        .collect();
    let (mut faults, mut needs_maintenance4) = (Vec::new(), false);
    for input in leaves(next.inputs())? {
        let output_at = |cell| {
            [input.is_patch(), !input.is_patch()]
                .iter()
                .find_map(|&patch| by_cell.get(&(patch, cell)))
        };
        for cell @ (location, component) in input.cells() {
            let found = match output_at(cell) {
                Some(output) if !is_same_kind(output.scalar, input.scalar) => output.describe(),
                Some(output) if output.is_patch() != input.is_patch() => {
                    format!("{}, and only one of them is per patch", output.describe())
                }
                Some(output) => {
                    needs_maintenance4 |= output.length > input.length;
                    continue;
                }
                None => output_at((input.location, input.component))
                    .map_or("missing".to_owned(), |output| {
                        format!("{}, which is too short", output.describe())
                    }),
            };
            let input = input.describe();
            faults.push(format!("at location {location}, component {component} [the input is {input}; the output is {found}]"));
            break;
        }
    }
    if faults.is_empty() {
        return Ok(StageLink { needs_maintenance4 });
    }
    let message =
        format!("{} does not feed {}: {}", entry.describe(), next.describe(), listed(faults));
    Err(Error::new(ErrorKind::InterfaceMismatch, message))
}

/// As for the validation layer, an integer's sign makes no difference.
fn is_same_kind(a: ScalarType, b: ScalarType) -> bool {
    a == b || a.is_integer() && b.is_integer() && a.bits() == b.bits()
}

fn can_feed(stage: Stage, next: Stage) -> bool {
    use Stage::{
        Fragment, Geometry, Mesh, Task, TessellationControl, TessellationEvaluation, Vertex,
    };
    matches!(
        (stage, next),
        (Vertex, TessellationControl)
            | (TessellationControl, TessellationEvaluation)
            | (Vertex | TessellationEvaluation, Geometry)
            | (Vertex | TessellationEvaluation | Geometry | Mesh, Fragment)
            | (Task, Mesh)
    )
}
