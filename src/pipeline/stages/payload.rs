//! Matches the payload that a mesh stage takes with the one that its task stage passes.

use spirv::{ExecutionModel, StorageClass};

use super::equivalence::is_equivalent;
use super::feeds::Side;
use crate::error::{Detail, Mismatch, Result, StageVariable};
use crate::grammar::Opcode;
use crate::hash::FastSet;
use crate::reflect::Variable;
use crate::reflect::interface::listing;

pub(super) fn compare(task: Side<'_>, mesh: Side<'_>, findings: &mut Vec<Detail>) -> Result<()> {
    let Some(input) = taken(mesh) else { return Ok(()) };
    let output = passed(task);
    let cause = match output {
        None => Mismatch::Missing,
        Some(output) if is_equivalent(output.ty(), input.ty())? => return Ok(()),
        Some(_) => Mismatch::Type,
    };
    let input = describe(mesh, input);
    let output = output.map(|output| describe(task, output));
    findings.push(Detail::PayloadMismatch { input, output, cause });
    Ok(())
}

/// The finding for a mesh stage that takes a payload, and has no task stage before it.
pub(crate) fn unfed(mesh: Side<'_>) -> Option<Detail> {
    let input = describe(mesh, taken(mesh)?);
    Some(Detail::PayloadMismatch { input, output: None, cause: Mismatch::Missing })
}

fn describe(side: Side<'_>, payload: Variable<'_>) -> StageVariable {
    payload.in_stage(side.stage, format!("{} of type {}", payload.describe(), payload.ty()))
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
    let operands: FastSet<u32> = (task.entry.module.instructions())
        .filter(|instruction| instruction.opcode() == Opcode::EmitMeshTasksEXT)
        .map(|emit| emit.word(4))
        .collect();
    ext_payloads(task).find(|payload| operands.contains(&payload.id().as_raw()))
}

fn ext_payloads(side: Side<'_>) -> impl Iterator<Item = Variable<'_>> {
    listing::listed(side.entry, StorageClass::TaskPayloadWorkgroupEXT).map(Variable::from)
}

/// In the NV extension, a payload is an input or output block with `PerTaskNV`.
fn nv_payload(side: Side<'_>, class: StorageClass) -> Option<Variable<'_>> {
    listing::listed(side.entry, class).find(|it| it.is_per_task()).map(Variable::from)
}
