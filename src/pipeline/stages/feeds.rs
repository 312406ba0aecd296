//! Whether one stage's outputs match the next stage's inputs.
//!
//! Both sides are flattened to [leaves](Leaf). How components are grouped into variables makes no
//! difference, so one input may be fed by several outputs, and one output may feed several inputs.

use spirv::{BuiltIn, ExecutionModel, StorageClass};

use super::{modes, payload};
use crate::error::{Detail, Error, ErrorKind, Mismatch, Result, StageVariable, bail, listed};
use crate::grammar::Enumerant;
use crate::reflect::interface::leaves::{Leaf, leaves};
use crate::reflect::{
    Access, EntryPoint, InterfaceVariable, Interpolation, Type, interface, used_in,
};
use crate::sort::Sort;
use crate::types::{Length, ScalarType};
use crate::vulkan::Stage;

/// An entry point whose stage is known.
#[derive(Clone, Copy)]
pub(crate) struct Side<'m> {
    pub(crate) entry: EntryPoint<'m>,
    pub(crate) stage: Stage,
}

impl Side<'_> {
    /// One of its inputs or outputs, for a finding.
    fn describe_leaf(self, leaf: &Leaf<'_>) -> StageVariable {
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
    /// for `PrimitiveId`. An output vector may be wider than its input, and the pipeline's requirements
    /// then have `maintenance4`.
    ///
    /// # Errors
    ///
    /// One error with a [detail](Error::details) for each mismatch. Also if `next` cannot directly
    /// follow this stage.
    ///
    /// [match]: https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-iointerfaces-matching
    pub fn check_feeds(self, next: EntryPoint<'_>) -> Result<()> {
        let mut findings = Vec::new();
        find_mismatches(self, next, None, &mut findings)?;
        if findings.is_empty() {
            return Ok(());
        }
        let heading = format!("{} does not feed {}", self.describe(), next.describe());
        Err(Error::with_details(ErrorKind::InterfaceMismatch, heading, findings))
    }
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
) -> Result<()> {
    let (producer, consumer) = sides(entry, next)?;
    compare_locations(producer, consumer, findings)?;
    match consumer.stage {
        // The rasterizer provides a fragment stage's other built-ins.
        Stage::Fragment => findings.extend(compare_primitive_id(producer, consumer)),
        Stage::Mesh => payload::compare(Some(producer), consumer, findings)?,
        _ => compare_built_ins(producer, consumer, findings),
    }
    match (producer.stage, consumer.stage) {
        (Stage::TessellationControl, _) => modes::compare_tessellation([entry, next], findings),
        (Stage::TessellationEvaluation, Stage::Geometry) => {
            findings.extend(modes::compare_geometry_input(control, entry, next));
        }
        _ => {}
    }
    modes::check_pair(producer, consumer, findings);
    Ok(())
}

/// It fails unless `next` may directly follow `entry`.
pub(crate) fn sides<'m>(
    entry: EntryPoint<'m>,
    next: EntryPoint<'m>,
) -> Result<(Side<'m>, Side<'m>)> {
    let stages = entry.stage().zip(next.stage()).filter(|&(own, other)| can_feed(own, other));
    let Some((own, other)) = stages.filter(|_| !mixes_mesh_extensions(entry, next)) else {
        bail!(InvalidArgument, "{} cannot directly follow {}", next.describe(), entry.describe());
    };
    Ok((Side { entry, stage: own }, Side { entry: next, stage: other }))
}

/// Whether `next` may directly follow `stage` in a pipeline.
fn can_feed(stage: Stage, next: Stage) -> bool {
    match stage {
        Stage::Task => next == Stage::Mesh,
        Stage::Vertex => {
            matches!(next, Stage::TessellationControl | Stage::Geometry | Stage::Fragment)
        }
        Stage::TessellationControl => next == Stage::TessellationEvaluation,
        Stage::TessellationEvaluation => matches!(next, Stage::Geometry | Stage::Fragment),
        Stage::Geometry | Stage::Mesh => next == Stage::Fragment,
        _ => false,
    }
}

/// A task and a mesh stage must both be NV or both be EXT (07063).
fn mixes_mesh_extensions(task: EntryPoint<'_>, mesh: EntryPoint<'_>) -> bool {
    let is_nv_task = task.execution_model() == ExecutionModel::TaskNV;
    let is_nv_mesh = mesh.execution_model() == ExecutionModel::MeshNV;
    is_nv_task != is_nv_mesh
}

/// Adds one finding for each input that does not match. Returns whether an output vector is wider
/// than its input.
pub(crate) fn compare_locations(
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

/// The built-ins that come from the stage before, and not from a fixed function.
const PER_VERTEX: [BuiltIn; 4] =
    [BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

/// Adds a finding if the two blocks of built-ins differ, and otherwise one for each built-in that
/// is read without a source.
fn compare_built_ins(producer: Side<'_>, consumer: Side<'_>, findings: &mut Vec<Detail>) {
    if let Some(finding) = compare_blocks(producer, consumer) {
        return findings.push(finding);
    }
    findings.extend(PER_VERTEX.iter().filter_map(|&it| compare_one(producer, consumer, it)));
}

/// A geometry stage (00740) or a mesh stage (06264) must write the `PrimitiveId` that a fragment
/// stage reads. After any other stage, the rasterizer counts the primitives itself.
fn compare_primitive_id(producer: Side<'_>, fragment: Side<'_>) -> Option<Detail> {
    if !matches!(producer.stage, Stage::Geometry | Stage::Mesh) {
        return None;
    }
    let input =
        find(fragment, StorageClass::Input, BuiltIn::PrimitiveId).filter(|it| it.is_read())?;
    let output = find(producer, StorageClass::Output, BuiltIn::PrimitiveId);
    let cause = match output {
        None => Mismatch::Missing,
        Some(output) if output.access().contains(Access::WRITE) => return None,
        Some(_) => Mismatch::Unwritten,
    };
    Some(input.finding(output, cause))
}

/// If both stages have a block of built-ins, those must have the same members in the same order.
fn compare_blocks(producer: Side<'_>, consumer: Side<'_>) -> Option<Detail> {
    let output = block(producer, StorageClass::Output)?;
    let input = block(consumer, StorageClass::Input)?;
    if members(output).eq(members(input)) {
        return None;
    }
    Some(Detail::BuiltInMismatch {
        input: describe_block(consumer, input),
        output: Some(describe_block(producer, output)),
        cause: Mismatch::Type,
    })
}

fn compare_one(producer: Side<'_>, consumer: Side<'_>, built_in: BuiltIn) -> Option<Detail> {
    let input = find(consumer, StorageClass::Input, built_in)?;
    let output = find(producer, StorageClass::Output, built_in);
    let cause = match output {
        None => Mismatch::Missing,
        Some(output) if length(output.ty) < length(input.ty) => Mismatch::TooShort,
        Some(_) => return None,
    };
    // Compilers declare built-ins that nothing reads, so only one that is read needs a source.
    input.is_read().then(|| input.finding(output, cause))
}

/// The built-ins that a block's members are. A block has only built-ins, or none.
fn members(block: InterfaceVariable<'_>) -> impl Iterator<Item = Enumerant<BuiltIn>> {
    block.members().map_while(|member| member.built_in())
}

/// The stage's block of built-in inputs or outputs, such as `gl_PerVertex`.
fn block(side: Side<'_>, class: StorageClass) -> Option<InterfaceVariable<'_>> {
    interface::listed(side.entry, class).find(|&variable| members(variable).next().is_some())
}

fn describe_block(side: Side<'_>, block: InterfaceVariable<'_>) -> StageVariable {
    let names = listed(members(block).map(|built_in| built_in.to_string()));
    block.variable.in_stage(side.stage, format!("the block {{{names}}}"))
}

/// A built-in, as a variable of its own or as a member of a block.
#[derive(Clone, Copy)]
pub(super) struct DeclaredBuiltIn<'m> {
    stage: Stage,
    built_in: BuiltIn,
    variable: InterfaceVariable<'m>,
    /// For one vertex.
    ty: Type<'m>,
}

impl DeclaredBuiltIn<'_> {
    /// What the stage's code does with it.
    fn access(self) -> Access {
        let used =
            used_in(self.variable).into_iter().find(|&(built_in, _)| built_in == self.built_in);
        used.map_or(Access::empty(), |(_, access)| access)
    }

    fn finding(self, output: Option<Self>, cause: Mismatch) -> Detail {
        let output = output.map(Self::describe);
        Detail::BuiltInMismatch { input: self.describe(), output, cause }
    }

    fn is_read(self) -> bool {
        self.access().contains(Access::READ)
    }

    fn describe(self) -> StageVariable {
        let description = format!("{:?} of type {}", self.built_in, self.ty);
        self.variable.variable.in_stage(self.stage, description)
    }
}

/// A built-in among a stage's inputs or outputs. A mesh stage has two blocks of them.
pub(super) fn find(
    side: Side<'_>,
    class: StorageClass,
    built_in: BuiltIn,
) -> Option<DeclaredBuiltIn<'_>> {
    let wanted = Some(Enumerant::from(built_in));
    interface::listed(side.entry, class).find_map(|variable| {
        let ty = if variable.built_in() == wanted {
            variable.vertex_type()
        } else {
            variable.members().find(|member| member.built_in() == wanted)?.ty()
        };
        Some(DeclaredBuiltIn { stage: side.stage, built_in, variable, ty })
    })
}

/// The length of an array of clip or cull distances; `None` for the other built-ins.
fn length(ty: Type<'_>) -> Option<u64> {
    ty.dimensions().next().and_then(Length::fixed)
}
