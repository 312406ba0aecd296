//! What an entry point needs for one execution mode. Those for floats are in `float_controls`.
//!
//! A *rule* is the number that ends a VUID of the Vulkan specification.

use spirv::{ExecutionMode as Mode, ExecutionModel};

use super::code::InCode;
use super::collector::{Collector, UNNUMBERED};
use super::wording::mode_of;
use crate::reflect::{EntryPoint, ExecutionMode};
use crate::requirements::table::{Member, named};
use crate::vulkan::Stage;

pub(super) fn add(
    needs: &mut Collector,
    in_code: &InCode,
    entry: EntryPoint<'_>,
    stage: Stage,
    mode: ExecutionMode<'_>,
) {
    let Some(kind) = mode.kind().known() else { return };
    let reason = || mode_of(mode, entry);
    if let Some((limit, rule)) = limit_for(kind, entry.execution_model().known()) {
        needs.limit(limit, mode.value(0).map(u64::from), rule, &reason);
    }
    if let Some((feature, rule)) = feature_for(kind, stage, in_code) {
        needs.add(feature, rule, &reason);
    }
    if kind == Mode::SubgroupUniformControlFlowKHR {
        // Besides the feature, the rule demands that the device supports subgroups in this stage.
        let stage_bit = i64::from(stage.as_raw());
        needs.add(named::subgroupSupportedStages.at(stage_bit), 6379, &reason);
    }
}

/// The limit on a mode's operand, and its rule.
fn limit_for(kind: Mode, model: Option<ExecutionModel>) -> Option<(Member, u32)> {
    use ExecutionModel::{Geometry, MeshEXT, MeshNV};
    Some(match (kind, model) {
        (Mode::OutputVertices, Some(MeshNV)) => (named::maxMeshOutputVertices_NV, 7113),
        (Mode::OutputVertices, Some(MeshEXT)) => (named::maxMeshOutputVertices_EXT, 7115),
        (Mode::OutputVertices, Some(Geometry)) => (named::maxGeometryOutputVertices, 714),
        // Only the tessellation stages remain, where this mode gives the size of the output patch.
        (Mode::OutputVertices, _) => (named::maxTessellationPatchSize, 713),
        (Mode::OutputPrimitivesEXT, Some(MeshNV)) => (named::maxMeshOutputPrimitives_NV, 7114),
        (Mode::OutputPrimitivesEXT, _) => (named::maxMeshOutputPrimitives_EXT, 7116),
        (Mode::Invocations, _) => (named::maxGeometryShaderInvocations, 715),
        _ => return None,
    })
}

/// The feature or property that must be true for a mode, and its rule.
fn feature_for(kind: Mode, stage: Stage, in_code: &InCode) -> Option<(Member, u32)> {
    Some(match kind {
        Mode::LocalSizeId => (named::maintenance4, 6434),
        Mode::Isolines => (named::tessellationIsolines, 6326),
        Mode::PointMode => (named::tessellationPointMode, 6327),
        // Without this property, a shader that emits to several streams may only emit points. Any
        // use of a stream other than 0 is taken as a sign of several.
        Mode::OutputLineStrip | Mode::OutputTriangleStrip if in_code.has_later_streams => {
            (named::transformFeedbackStreamsLinesTriangles, 6311)
        }
        Mode::SubgroupUniformControlFlowKHR => (named::shaderSubgroupUniformControlFlow, 6379),
        Mode::MaximallyReconvergesKHR => (named::shaderMaximalReconvergence, UNNUMBERED),
        Mode::DerivativeGroupQuadsKHR | Mode::DerivativeGroupLinearKHR
            if matches!(stage, Stage::Mesh | Stage::Task) =>
        {
            (named::meshAndTaskShaderDerivatives, 10153)
        }
        Mode::EarlyAndLateFragmentTestsAMD => (named::shaderEarlyAndLateFragmentTests, 6767),
        Mode::StencilRefUnchangedFrontAMD => (named::shaderEarlyAndLateFragmentTests, 6768),
        Mode::StencilRefUnchangedBackAMD => (named::shaderEarlyAndLateFragmentTests, 6769),
        Mode::StencilRefGreaterFrontAMD => (named::shaderEarlyAndLateFragmentTests, 6770),
        Mode::StencilRefGreaterBackAMD => (named::shaderEarlyAndLateFragmentTests, 6771),
        Mode::StencilRefLessFrontAMD => (named::shaderEarlyAndLateFragmentTests, 6772),
        Mode::StencilRefLessBackAMD => (named::shaderEarlyAndLateFragmentTests, 6773),
        _ => return None,
    })
}
