//! What a stage may declare: the execution modes that it shares with its neighbours, what it may not have
//! beside them, and when it needs full subgroups.
//!
//! The tessellator is set up by both of its stages together. GLSL names the patch size in the
//! control stage and the rest in the evaluation stage, and HLSL nearly all in the control stage.

use spirv::{BuiltIn, Capability, ExecutionMode as Mode, StorageClass};

use super::feeds::{self, Side};
use crate::error::{Detail, ModeSetting};
use crate::grammar::Opcode;
use crate::module::Module;
use crate::reflect::EntryPoint;
use crate::reflect::compilers::has_forced_spacing;
use crate::vulkan::Stage;

const TESSELLATION: [Stage; 2] = [Stage::TessellationControl, Stage::TessellationEvaluation];
const DOMAINS: &[Mode] = &[Mode::Triangles, Mode::Quads, Mode::Isolines];
const SPACINGS: &[Mode] =
    &[Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd];
const VERTEX_ORDERS: &[Mode] = &[Mode::VertexOrderCw, Mode::VertexOrderCcw];
const GEOMETRY_INPUTS: &[Mode] = &[
    Mode::InputPoints,
    Mode::InputLines,
    Mode::InputLinesAdjacency,
    Mode::Triangles,
    Mode::InputTrianglesAdjacency,
];

/// What the control and the evaluation stage set, as text.
fn settings(both: [EntryPoint<'_>; 2]) -> [(ModeSetting, [Option<String>; 2]); 4] {
    let names = |choices| both.map(|it| chosen(it, choices).map(|mode| format!("{mode:?}")));
    let patch_sizes = both.map(|it| count(it, Mode::OutputVertices).map(|size| size.to_string()));
    [
        (ModeSetting::Domain, names(DOMAINS)),
        (ModeSetting::PatchSize, patch_sizes),
        (ModeSetting::Spacing, names(SPACINGS)),
        (ModeSetting::VertexOrder, names(VERTEX_ORDERS)),
    ]
}

/// What both stages name must be the same (00733, 00735).
pub(super) fn compare_tessellation(both: [EntryPoint<'_>; 2], findings: &mut Vec<Detail>) {
    for (setting, named) in settings(both) {
        let [Some(one), Some(other)] = named else { continue };
        // No source can avoid this difference, and drivers take it. It is a warning instead.
        let is_forced = setting == ModeSetting::Spacing && has_forced_spacing(both[1]);
        if one != other && !is_forced {
            let values = Some([one, other]);
            findings.push(Detail::ModeMismatch { setting, stages: TESSELLATION, values });
        }
    }
}

/// One of the stages must name the domain (00732) and the patch size (00734). The other settings
/// may be missing: HLSL has no vertex order for lines and points.
pub(crate) fn check_complete(both: [EntryPoint<'_>; 2], findings: &mut Vec<Detail>) {
    for (setting, named) in settings(both) {
        let is_needed = matches!(setting, ModeSetting::Domain | ModeSetting::PatchSize);
        if is_needed && named == [None, None] {
            findings.push(Detail::ModeMismatch { setting, stages: TESSELLATION, values: None });
        }
    }
}

/// The fractional spacing of a control stage, if the evaluation stage's compiler has contradicted it.
pub(crate) fn overruled_spacing(
    control: EntryPoint<'_>,
    evaluation: EntryPoint<'_>,
) -> Option<Mode> {
    let wanted = chosen(control, SPACINGS)?;
    (wanted != Mode::SpacingEqual && has_forced_spacing(evaluation)).then_some(wanted)
}

/// A geometry stage must take the primitive that tessellation emits (00739). Without the `control`
/// stage, only what is wrong whatever that says is a finding.
pub(super) fn compare_geometry_input(
    control: Option<EntryPoint<'_>>,
    evaluation: EntryPoint<'_>,
    geometry: EntryPoint<'_>,
) -> Option<Detail> {
    let taken = chosen(geometry, GEOMETRY_INPUTS)?;
    let named = |choices| chosen(evaluation, choices).or_else(|| chosen(control?, choices));
    let emitted = if named(&[Mode::PointMode]).is_some() {
        Mode::InputPoints
    } else if named(DOMAINS)? == Mode::Isolines {
        Mode::InputLines
    } else {
        // Quads are cut into triangles.
        Mode::Triangles
    };
    let may_be_point_mode = control.is_none() && taken == Mode::InputPoints;
    if taken == emitted || may_be_point_mode {
        return None;
    }
    Some(Detail::ModeMismatch {
        setting: ModeSetting::Primitive,
        stages: [Stage::TessellationEvaluation, Stage::Geometry],
        values: Some([emitted, taken].map(|input| primitive_name(input).to_owned())),
    })
}

/// Which of some alternative modes an entry point has.
fn chosen(entry: EntryPoint<'_>, choices: &[Mode]) -> Option<Mode> {
    let mut modes = entry.execution_modes().filter_map(|mode| mode.kind().known());
    modes.find(|mode| choices.contains(mode))
}

/// The number that an entry point gives with a mode such as `OutputVertices`.
pub(super) fn count(entry: EntryPoint<'_>, mode: Mode) -> Option<u32> {
    entry.execution_mode(mode)?.value(0)
}

/// What a geometry stage with one of the [`GEOMETRY_INPUTS`] takes.
fn primitive_name(input: Mode) -> &'static str {
    match input {
        Mode::InputPoints => "points",
        Mode::InputLines => "lines",
        Mode::InputLinesAdjacency => "lines with adjacency",
        Mode::InputTrianglesAdjacency => "triangles with adjacency",
        _ => "triangles",
    }
}

/// The rules of `VkPipelineShaderStageCreateInfo` and of transform feedback that hold for a stage
/// on every device, whatever is beside it.
pub(crate) fn check_alone(side: Side<'_>, findings: &mut Vec<Detail>) {
    use Stage::{Geometry, Mesh, Task, TessellationControl, TessellationEvaluation};
    let vertices = count(side.entry, Mode::OutputVertices);
    if matches!(side.stage, TessellationControl | TessellationEvaluation) && vertices == Some(0) {
        findings.push(broken(side, 713, "has a patch size of 0"));
    }
    if side.stage == Geometry && vertices.unwrap_or(0) == 0 {
        findings.push(broken(side, 714, "must be able to emit at least one vertex"));
    }
    // Without this mode there is one invocation, as SPIR-V defines it.
    if side.stage == Geometry && count(side.entry, Mode::Invocations) == Some(0) {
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
            if feeds::find(consumer, StorageClass::Input, BuiltIn::DrawIndex).is_some() {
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
    side.entry.execution_mode(Mode::Xfb).is_some()
}

fn broken(side: Side<'_>, rule: u32, fault: &str) -> Detail {
    let reason = format!("{} {fault}", side.entry.describe());
    Detail::InvalidStage { stage: side.stage, rule, reason }
}

/// From SPIR-V 1.6 subgroups are full without the flag, and only these stages may have it (08988).
pub(crate) fn takes_flag(module: &Module<'_>, stage: Stage) -> bool {
    let version = module.version();
    (version.major(), version.minor()) < (1, 6)
        && matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh)
}

/// Whether a stage must be created with the flag. The module of a program of format 1 or 2 is not whole:
/// it has lost the types that only its code used, so there the capability must stand for them.
pub(crate) fn needs_flag(module: &Module<'_>, stage: Stage, is_whole: bool) -> bool {
    if !takes_flag(module, stage)
        || !module.capabilities().any(|it| it == Capability::CooperativeMatrixKHR)
    {
        return false;
    }
    !is_whole || module.instructions().any(|it| it.opcode() == Opcode::TypeCooperativeMatrixKHR)
}
