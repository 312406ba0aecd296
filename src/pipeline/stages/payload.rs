//! Matches the payload that a mesh stage takes with the one that its task stage passes.

use spirv::{ExecutionModel, StorageClass};

use super::feeds::Side;
use super::locations::is_same_kind;
use crate::error::{Detail, Error, ErrorKind, Mismatch, Result, StageVariable};
use crate::grammar::Opcode;
use crate::hash::FastMap;
use crate::limits::{self, Budget};
use crate::reflect::interface::listing;
use crate::reflect::{EntryPoint, Type, TypeKind, Variable};
use crate::types::Length;
use crate::vulkan::Stage;

pub(super) fn compare(task: Side<'_>, mesh: Side<'_>, findings: &mut Vec<Detail>) -> Result<()> {
    // A mesh stage may ignore the payload.
    let Some(input) = payload(mesh, StorageClass::Input) else { return Ok(()) };
    let output = payload(task, StorageClass::Output).filter(|&output| is_passed(task, output));
    let cause = match output {
        None => Mismatch::Missing,
        Some(output) if is_equivalent(output.ty(), input.ty())? => return Ok(()),
        Some(_) => Mismatch::Type,
    };
    let (input, output) = (describe(mesh, input), output.map(|output| describe(task, output)));
    findings.push(Detail::PayloadMismatch { input, output, cause });
    Ok(())
}

/// Finds the payload of a mesh stage that has no task stage before it (10883).
pub(crate) fn unfed_payload(mesh: EntryPoint<'_>) -> Option<Detail> {
    let side = Side { entry: mesh, stage: Stage::Mesh };
    let input = describe(side, payload(side, StorageClass::Input)?);
    Some(Detail::PayloadMismatch { input, output: None, cause: Mismatch::Missing })
}

fn describe(side: Side<'_>, payload: Variable<'_>) -> StageVariable {
    payload.in_stage(side.stage, format!("{} of type {}", payload.describe(), payload.ty()))
}

/// An NV payload is a `PerTaskNV` block of the class `nv_class`.
fn payload(side: Side<'_>, nv_class: StorageClass) -> Option<Variable<'_>> {
    let mut ext = listing::listed(side.entry, StorageClass::TaskPayloadWorkgroupEXT);
    let found =
        ext.next().or_else(|| listing::listed(side.entry, nv_class).find(|it| it.is_per_task()));
    found.map(Variable::from)
}

/// An EXT payload reaches the mesh stage only as an operand of `OpEmitMeshTasksEXT`.
fn is_passed(task: Side<'_>, payload: Variable<'_>) -> bool {
    task.entry.execution_model() == ExecutionModel::TaskNV
        || task.entry.module.instructions().any(|instruction| {
            instruction.opcode() == Opcode::EmitMeshTasksEXT
                && instruction.words().get(4) == Some(&payload.id().as_raw())
        })
}

/// Whether types of two modules hold the same values in the same places.
pub(crate) fn is_equivalent<'m>(output: Type<'m>, input: Type<'m>) -> Result<bool> {
    let mut budget =
        Budget::for_expansion(output.module.words().len() + input.module.words().len());
    let mut spend =
        |steps| budget.spend(steps).map_err(|_| limits::too_much_work("comparing the payloads"));
    let (mut pending, mut seen) = (vec![(output, input)], FastMap::default());
    while let Some((output, input)) = pending.pop() {
        spend(1)?;
        if seen.insert((output.index, input.index), ()).is_some() {
            continue;
        }
        match (wrapped(output), wrapped(input)) {
            (None, None) if !has_same_shape(output, input)? => return Ok(false),
            (None, None) => {
                spend(output.members().len())?;
                pending.extend(parts(output).zip(parts(input)));
            }
            (one, other) => pending.push((one.unwrap_or(output), other.unwrap_or(input))),
        }
    }
    Ok(true)
}

/// The only member of a struct. Compilers differ in such wrappers, which change no byte.
fn wrapped(ty: Type<'_>) -> Option<Type<'_>> {
    let only = ty.member(0).filter(|_| ty.members().len() == 1)?;
    (only.offset().unwrap_or(0) == 0).then(|| only.ty())
}

fn has_same_shape(one: Type<'_>, other: Type<'_>) -> Result<bool> {
    use TypeKind::{Array, Matrix, Pointer, Scalar, Struct, Vector};
    let agree = |a: Option<u64>, b: Option<u64>| a.zip(b).is_none_or(|(a, b)| a == b);
    Ok(match (one.kind(), other.kind()) {
        (Scalar(a), Scalar(b)) => is_same_kind(a, b),
        (Vector { length: a, .. }, Vector { length: b, .. })
        | (Matrix { columns: a, .. }, Matrix { columns: b, .. }) => a == b,
        (Array { length: Length::Unknown, .. }, _) | (_, Array { length: Length::Unknown, .. }) => {
            let message = "the length of an array in the payload cannot be evaluated";
            return Err(Error::new(ErrorKind::Indeterminate, message));
        }
        (Array { length: a, .. }, Array { length: b, .. }) => a == b,
        (Struct, Struct) => {
            one.members().len() == other.members().len()
                && one.members().zip(other.members()).all(|(a, b)| agree(a.offset(), b.offset()))
        }
        (Pointer { .. }, Pointer { .. }) => true,
        _ => false,
    })
}

fn parts(ty: Type<'_>) -> impl Iterator<Item = Type<'_>> {
    let element = match ty.kind() {
        TypeKind::Vector { element, .. }
        | TypeKind::Array { element, .. }
        | TypeKind::Matrix { column: element, .. } => Some(element),
        _ => None,
    };
    ty.members().map(|member| member.ty()).chain(element)
}
