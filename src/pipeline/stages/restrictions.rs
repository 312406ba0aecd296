//! What a stage may not declare, by itself or because of the stage beside it.

use spirv::{BuiltIn, ExecutionMode, StorageClass};

use super::feeds::Side;
use super::{built_ins, modes};
use crate::error::Detail;
use crate::vulkan::Stage;

/// The rules of `VkPipelineShaderStageCreateInfo` and of transform feedback that hold for a stage
/// on every device, whatever is beside it.
pub(crate) fn check_alone(side: Side<'_>, findings: &mut Vec<Detail>) {
    use Stage::{Geometry, Mesh, Task, TessellationControl, TessellationEvaluation};
    let vertices = modes::count(side.entry, ExecutionMode::OutputVertices);
    if matches!(side.stage, TessellationControl | TessellationEvaluation) && vertices == Some(0) {
        findings.push(broken(side, 713, "has a patch size of 0"));
    }
    if side.stage == Geometry && vertices.unwrap_or(0) == 0 {
        findings.push(broken(side, 714, "must be able to emit at least one vertex"));
    }
    // Without this mode there is one invocation, as SPIR-V defines it.
    if side.stage == Geometry && modes::count(side.entry, ExecutionMode::Invocations) == Some(0) {
        findings.push(broken(side, 715, "has 0 invocations"));
    }
    if matches!(side.stage, Task | Mesh) && has_feedback(side) {
        findings.push(broken(side, 2322, "has transform feedback, which mesh pipelines lack"));
    }
}

/// The rules for a stage that has a certain other directly before or after it.
pub(super) fn check_pair(producer: Side<'_>, consumer: Side<'_>, findings: &mut Vec<Detail>) {
    match consumer.stage {
        Stage::Mesh => {
            if built_ins::find(consumer, StorageClass::Input, BuiltIn::DrawIndex).is_some() {
                let fault = "may not declare DrawIndex after a task stage: pass it in the payload";
                findings.push(broken(consumer, 9631, fault));
            }
        }
        Stage::Fragment => {}
        // This also covers 02317, that only one stage may have it.
        _ => {
            if has_feedback(producer) {
                let fault = "has transform feedback, which only the last stage before the rasterizer may have";
                findings.push(broken(producer, 2318, fault));
            }
        }
    }
}

fn has_feedback(side: Side<'_>) -> bool {
    side.entry.execution_mode(ExecutionMode::Xfb).is_some()
}

fn broken(side: Side<'_>, rule: u32, fault: &str) -> Detail {
    let reason = format!("{} {fault}", side.entry.describe());
    Detail::InvalidStage { stage: side.stage, rule, reason }
}
