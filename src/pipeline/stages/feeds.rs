//! Whether one stage's outputs match the next stage's inputs.

use spirv::ExecutionModel;

use super::{built_ins, locations, modes, payload, restrictions};
use crate::error::{Detail, Error, ErrorKind, Result, StageVariable, bail};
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
pub(crate) struct Side<'m> {
    pub(crate) entry: EntryPoint<'m>,
    pub(crate) stage: Stage,
}

impl Side<'_> {
    /// One of its inputs or outputs, for a finding.
    pub(super) fn describe_leaf(self, leaf: &Leaf<'_>) -> StageVariable {
        leaf.variable.variable.in_stage(self.stage, leaf.describe())
    }
}

impl EntryPoint<'_> {
    /// Checks that this stage's outputs [match] the inputs of `next`: locations, built-ins, a task's
    /// payload, and the tessellation modes that both have. Outputs that nothing reads are fine.
    ///
    /// Like the validation layer, it compares locations component by component: type, width,
    /// `Patch` and `PerPrimitiveEXT`, but not an integer's sign, interpolation, or how components
    /// are grouped into variables. It does not check that an output is written, except
    /// for `PrimitiveId`.
    ///
    /// # Errors
    ///
    /// One error with a [detail](Error::details) for each mismatch. Also if `next` cannot directly
    /// follow this stage.
    ///
    /// [match]: https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-iointerfaces-matching
    pub fn check_feeds(self, next: EntryPoint<'_>) -> Result<StageLink> {
        let mut findings = Vec::new();
        let link = find_mismatches(self, next, None, &mut findings)?;
        if findings.is_empty() {
            return Ok(link);
        }
        let heading = format!("{} does not feed {}", self.describe(), next.describe());
        Err(Error::with_details(ErrorKind::InterfaceMismatch, heading, findings))
    }
}

/// What the locations of two stages alone say.
pub(crate) struct LocationMatch {
    pub(crate) are_all_fed: bool,
    /// Whether an output vector is wider than an input that it feeds.
    pub(crate) has_wider_output: bool,
}

/// It fails only if the stages cannot be compared.
pub(crate) fn match_locations(
    entry: EntryPoint<'_>,
    next: EntryPoint<'_>,
) -> Result<LocationMatch> {
    let (producer, consumer) = sides(entry, next)?;
    let mut findings = Vec::new();
    let has_wider_output = locations::compare(producer, consumer, &mut findings)?;
    Ok(LocationMatch { are_all_fed: findings.is_empty(), has_wider_output })
}

/// Adds each mismatch to `findings`. It fails only if the stages cannot be compared.
///
/// `control` is the pipeline's tessellation-control stage, if that is known. Its modes count
/// between the evaluation and the geometry stage.
pub(crate) fn find_mismatches(
    entry: EntryPoint<'_>,
    next: EntryPoint<'_>,
    control: Option<EntryPoint<'_>>,
    findings: &mut Vec<Detail>,
) -> Result<StageLink> {
    let (producer, consumer) = sides(entry, next)?;
    let needs_maintenance4 = locations::compare(producer, consumer, findings)?;
    match consumer.stage {
        // The rasterizer provides a fragment stage's other built-ins.
        Stage::Fragment => findings.extend(built_ins::compare_primitive_id(producer, consumer)),
        Stage::Mesh => payload::compare(producer, consumer, findings)?,
        _ => built_ins::compare(producer, consumer, findings),
    }
    match (producer.stage, consumer.stage) {
        (Stage::TessellationControl, _) => modes::compare_tessellation(entry, next, findings),
        (Stage::TessellationEvaluation, Stage::Geometry) => {
            findings.extend(modes::compare_geometry_input(control, entry, next));
        }
        _ => {}
    }
    restrictions::check_pair(producer, consumer, findings);
    Ok(StageLink { needs_maintenance4 })
}

/// It fails unless `next` may directly follow `entry`.
fn sides<'m>(entry: EntryPoint<'m>, next: EntryPoint<'m>) -> Result<(Side<'m>, Side<'m>)> {
    match (entry.stage(), next.stage()) {
        (Some(own), Some(stage)) if can_feed(own, stage) && !mixes_mesh_extensions(entry, next) => {
            Ok((Side { entry, stage: own }, Side { entry: next, stage }))
        }
        _ => {
            bail!(
                InvalidArgument,
                "{} cannot directly follow {}",
                next.describe(),
                entry.describe()
            )
        }
    }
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

/// A task and a mesh stage must both be NV or both be EXT (07063).
fn mixes_mesh_extensions(task: EntryPoint<'_>, mesh: EntryPoint<'_>) -> bool {
    let is_nv_task = task.execution_model() == ExecutionModel::TaskNV;
    let is_nv_mesh = mesh.execution_model() == ExecutionModel::MeshNV;
    is_nv_task != is_nv_mesh
}
