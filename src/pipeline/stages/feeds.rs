//! Whether one stage's outputs match the next stage's inputs.

use spirv::ExecutionModel;

use super::{built_ins, locations, payload};
use crate::error::{Detail, Error, ErrorKind, Result, StageVariable};
use crate::reflect::EntryPoint;
use crate::reflect::interface::leaves::Leaf;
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

/// An entry point whose stage is known.
#[derive(Clone, Copy)]
pub(super) struct Side<'m> {
    pub(super) entry: EntryPoint<'m>,
    pub(super) stage: Stage,
}

impl Side<'_> {
    /// One of its inputs or outputs, for a finding.
    pub(super) fn describe_leaf(self, leaf: &Leaf<'_>) -> StageVariable {
        leaf.variable.variable.in_stage(self.stage, leaf.describe())
    }
}

pub(crate) fn check_feeds(entry: EntryPoint<'_>, next: EntryPoint<'_>) -> Result<StageLink> {
    let mut findings = Vec::new();
    let link = find_mismatches(entry, next, &mut findings)?;
    if findings.is_empty() {
        return Ok(link);
    }
    let heading = format!("{} does not feed {}", entry.describe(), next.describe());
    Err(Error::with_details(ErrorKind::InterfaceMismatch, heading, findings))
}

/// Adds each mismatch to `findings`. It fails only if the stages cannot be compared.
pub(crate) fn find_mismatches(
    entry: EntryPoint<'_>,
    next: EntryPoint<'_>,
    findings: &mut Vec<Detail>,
) -> Result<StageLink> {
    let (producer, consumer) = match (entry.stage(), next.stage()) {
        (Some(own), Some(stage)) if can_feed(own, stage) && !mixes_mesh_extensions(entry, next) => {
            (Side { entry, stage: own }, Side { entry: next, stage })
        }
        _ => {
            let message =
                format!("{} cannot directly follow {}", next.describe(), entry.describe());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
    };
    let needs_maintenance4 = locations::compare(producer, consumer, findings)?;
    match consumer.stage {
        // The rasterizer provides a fragment stage's built-ins.
        Stage::Fragment => {}
        Stage::Mesh => payload::compare(producer, consumer, findings)?,
        _ => built_ins::compare(producer, consumer, findings),
    }
    Ok(StageLink { needs_maintenance4 })
}

/// Whether `next` may directly follow `stage` in a pipeline.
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

/// A task and a mesh stage must both be NV or both be EXT (07064).
fn mixes_mesh_extensions(task: EntryPoint<'_>, mesh: EntryPoint<'_>) -> bool {
    (task.execution_model() == ExecutionModel::TaskNV)
        != (mesh.execution_model() == ExecutionModel::MeshNV)
}
