//! Matches the payload that a mesh stage takes with the one that its task stage passes.

use spirv::{ExecutionModel, StorageClass};

use super::equivalence::is_equivalent;
use super::feeds::Side;
use crate::error::{Detail, Mismatch, Result, StageVariable};
use crate::grammar::Opcode;
use crate::reflect::interface::listing;
use crate::reflect::{EntryPoint, Variable};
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
    let input = describe(mesh, input);
    let output = output.map(|output| describe(task, output));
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

/// The payload that a task or mesh stage lists. In the EXT extension it has a storage class of its
/// own. In the NV extension it is a `PerTaskNV` block of the class `nv_class`.
fn payload(side: Side<'_>, nv_class: StorageClass) -> Option<Variable<'_>> {
    if let Some(ext) = listing::listed(side.entry, StorageClass::TaskPayloadWorkgroupEXT).next() {
        return Some(ext.into());
    }
    listing::listed(side.entry, nv_class).find(|it| it.is_per_task()).map(Variable::from)
}

/// An EXT payload reaches the mesh stage only as an operand of `OpEmitMeshTasksEXT`.
fn is_passed(task: Side<'_>, payload: Variable<'_>) -> bool {
    task.entry.execution_model() == ExecutionModel::TaskNV
        || task.entry.module.instructions().any(|instruction| {
            instruction.opcode() == Opcode::EmitMeshTasksEXT
                && instruction.words().get(4) == Some(&payload.id().as_raw())
        })
}
