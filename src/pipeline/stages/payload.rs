//! Whether a stage takes the payload that it is passed: the same values in the same places.

use spirv::{ExecutionModel, StorageClass};

use super::feeds::Side;
use crate::error::{Detail, Mismatch, Result, StageVariable, bail};
use crate::hash::FastSet;
use crate::limits::{EXPANDED_LEAVES, exceeded};
use crate::op;
use crate::reflect::{Differences, Element, EntryPoint, Field, Leaf, Type, Variable, interface};
use crate::types::Length;

/// A payload, callable data or hit attributes, in the stage that has them.
#[derive(Clone, Copy)]
pub(crate) struct Passed<'m> {
    pub(crate) entry: EntryPoint<'m>,
    pub(crate) variable: Variable<'m>,
}

impl<'m> Passed<'m> {
    /// Adds a finding unless the `output` is what it takes.
    pub(crate) fn check(self, output: Option<Self>, findings: &mut Vec<Detail>) -> Result<()> {
        let cause = match output {
            None => Mismatch::Missing,
            Some(output) if is_equivalent(output.variable.ty(), self.variable.ty())? => {
                return Ok(());
            }
            Some(_) => Mismatch::Type,
        };
        let output = output.map(Self::describe).transpose()?;
        findings.push(Detail::PayloadMismatch { input: self.describe()?, output, cause });
        Ok(())
    }

    fn describe(self) -> Result<StageVariable> {
        let description = format!("{} of type {}", self.variable.describe(), self.variable.ty());
        Ok(self.variable.in_stage(self.entry.vulkan_stage()?, description))
    }
}

/// Checks a mesh stage against the task stage before it, if it has one.
pub(crate) fn compare<'m>(
    task: Option<Side<'m>>,
    mesh: Side<'m>,
    findings: &mut Vec<Detail>,
) -> Result<()> {
    let Some(variable) = taken(mesh) else { return Ok(()) };
    let output = task.and_then(|task| Some(Passed { entry: task.entry, variable: passed(task)? }));
    Passed { entry: mesh.entry, variable }.check(output, findings)
}

/// The payload that a mesh stage needs. Shaders with a shared header declare one that they never
/// touch, and only an access needs a source (12380). An NV payload is an input like any other.
fn taken(mesh: Side<'_>) -> Option<Variable<'_>> {
    let accessed = ext_payloads(mesh).find(|&payload| !mesh.entry.access(payload).is_empty());
    accessed.or_else(|| nv_payload(mesh, StorageClass::Input))
}

/// The payload that a task stage hands on. An EXT payload reaches the mesh stage only as the last
/// operand of `OpEmitMeshTasksEXT`.
fn passed(task: Side<'_>) -> Option<Variable<'_>> {
    if task.entry.execution_model() == ExecutionModel::TaskNV {
        return nv_payload(task, StorageClass::Output);
    }
    let emits =
        task.entry.module.instructions().filter_map(|it| it.decode::<op::EmitMeshTasksEXT>());
    let passed: FastSet<_> = emits.filter_map(|emit| emit.payload).collect();
    ext_payloads(task).find(|payload| passed.contains(&payload.id()))
}

fn ext_payloads(side: Side<'_>) -> impl Iterator<Item = Variable<'_>> {
    interface::listed(side.entry, StorageClass::TaskPayloadWorkgroupEXT).map(Variable::from)
}

/// In the NV extension, a payload is an input or output block with `PerTaskNV`.
fn nv_payload(side: Side<'_>, class: StorageClass) -> Option<Variable<'_>> {
    interface::listed(side.entry, class).find(|it| it.is_per_task()).map(Variable::from)
}

/// Whether they are the same but for wrappers: structs of one member, in which compilers differ and
/// which change no byte. It fails if an array's length is unknown, or if it takes too much work.
pub(crate) fn is_equivalent<'m>(output: Type<'m>, input: Type<'m>) -> Result<bool> {
    compare_types(output, input, Leaf::through_wrappers)
}

/// As [`is_equivalent`], but a wrapper is a difference too.
pub(crate) fn is_declared_alike<'m>(output: Type<'m>, input: Type<'m>) -> Result<bool> {
    compare_types(output, input, |field| (Leaf::of(field), field.without_arrays()))
}

/// A payload has no names that count, so members pair up by their positions. `flatten` gives a
/// field's leaf, and the struct that is left of it.
fn compare_types<'m>(
    output: Type<'m>,
    input: Type<'m>,
    flatten: fn(Field<'m>) -> (Leaf, Field<'m>),
) -> Result<bool> {
    let mut pending = vec![(Field::of_type(output), Field::of_type(input))];
    let mut seen = FastSet::default();
    for _ in 0..EXPANDED_LEAVES {
        let Some((output, input)) = pending.pop() else { return Ok(true) };
        let (sent, output) = flatten(output);
        let (taken, input) = flatten(input);
        if sent.axes.iter().chain(&taken.axes).any(|axis| axis.length == Length::Unknown) {
            bail!(Indeterminate, "the length of an array in the payload cannot be evaluated");
        }
        let mut minded = Differences::TYPE - Differences::SIGN;
        // A payload need not have offsets, so they count only where both sides have one.
        minded.set(Differences::OFFSET, sent.offset.is_some() && taken.offset.is_some());
        let has_same_members = output.ty().members().len() == input.ty().members().len();
        if sent.differences(&taken).intersects(minded) || !has_same_members {
            return Ok(false);
        }
        if sent.element == Element::Struct && seen.insert((output.ty().index, input.ty().index)) {
            let members = |whole: Field<'m>| Field::of_type(whole.ty()).source_fields();
            pending.extend(members(output).zip(members(input)));
        }
    }
    Err(exceeded("the number of members in the payloads", EXPANDED_LEAVES))
}
