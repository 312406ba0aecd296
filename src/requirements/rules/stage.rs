//! What one entry point needs, beyond what its module does.
//!
//! A *rule* is the number that ends a VUID of the Vulkan specification.

use spirv::{BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel};

use super::collector::{Collector, UNNUMBERED, called, mode_of, part_of};
use super::subgroups::ByFunction;
use super::survey::{Contents, Survey};
use super::{float_controls, indexing, interface, pairs, subgroups, variables, workgroup};
use crate::limits::Exhausted;
use crate::reflect::{Access, Binding, EntryPoint, ExecutionMode, Qualifiers};
use crate::requirements::table::{Member, named};
use crate::vulkan::{DescriptorType, Stage};

/// Fails if the survey's budget runs out, and then the needs are incomplete.
pub(super) fn add<'m>(
    needs: &mut Collector,
    survey: &mut Survey<'m>,
    by_function: Option<&ByFunction>,
    entry: EntryPoint<'m>,
    neighbours: Neighbours,
) -> Result<(), Exhausted> {
    let Some(stage) = entry.stage() else {
        needs.unknown(format!("{} is not in a stage of Vulkan", entry.describe()));
        return Ok(());
    };
    let all_modes: Vec<_> = entry.execution_modes().collect();
    survey.budget.spend(all_modes.len())?;
    // Several rules below go through the entry point's resources. For a compute stage, only those
    // on workgroup memory, on push data and on indexing do.
    let has_heap = survey.has_capability(Capability::DescriptorHeapEXT);
    let has_push_data = has_heap || survey.has_capability(Capability::PushConstantBanksNV);
    let has_workgroup_memory = survey.has(Contents::WORKGROUP_VARIABLE);
    let has_indirect_indexing = survey.has(Contents::INDIRECT_INDEXING);
    let lists_resources = has_workgroup_memory || has_push_data || has_indirect_indexing;
    if stage != Stage::Compute || lists_resources {
        survey.listing_budget.spend(entry.resources().count())?;
    }

    add_stage(needs, survey, entry, stage);
    for &mode in &all_modes {
        add_mode(needs, survey, entry, stage, mode);
    }
    float_controls::add_modes(needs, survey, entry, &all_modes);
    if let Some(by_function) = by_function {
        by_function.add_needs(needs, entry, stage);
    }
    if has_indirect_indexing {
        indexing::add_traced(needs, entry);
    }
    if has_heap {
        variables::add_heap_buffers(needs, survey, entry);
    }
    if has_push_data {
        variables::add_push_constants(needs, survey, entry);
    }
    subgroups::add_types(needs, survey, entry, stage);

    add_stores(needs, survey, entry, stage)?;
    if matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh) {
        workgroup::add(needs, survey, entry)?;
    }
    interface::add(needs, survey, entry, stage)?;

    // What follows walks the inputs and outputs again. It comes after `interface`, which has just
    // shown that one such walk is within the budget.
    add_points(needs, entry, stage, neighbours);
    if stage == Stage::Vertex && survey.has(Contents::NARROW_INPUT) {
        pairs::add_packed(needs, entry);
    }
    if survey.has_capability(Capability::TransformFeedback) {
        interface::add_feedback(needs, entry, &mut survey.budget)?;
    }
    Ok(())
}

/// The feature for the stage as such, and what a device may restrict in some stages.
fn add_stage(needs: &mut Collector, survey: &Survey<'_>, entry: EntryPoint<'_>, stage: Stage) {
    let reason = || part_of("stage", entry);
    match entry.execution_model().known() {
        Some(ExecutionModel::Geometry) => needs.add(named::geometryShader, 704, &reason),
        Some(ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation) => {
            needs.add(named::tessellationShader, 705, &reason);
        }
        Some(ExecutionModel::MeshEXT) => needs.add(named::meshShader_EXT, 2091, &reason),
        Some(ExecutionModel::MeshNV) => needs.add(named::meshShader_NV, 2091, &reason),
        Some(ExecutionModel::TaskEXT) => needs.add(named::taskShader_EXT, 2092, &reason),
        Some(ExecutionModel::TaskNV) => needs.add(named::taskShader_NV, 2092, &reason),
        _ => {}
    }
    // The NV extension for ray tracing has no such limit.
    let is_ray_stage = stage >= Stage::Raygen;
    if is_ray_stage && !survey.has_capability(Capability::RayTracingNV) {
        let reason = || part_of("hit attributes", entry);
        needs.limit(named::maxRayHitAttributeSize, entry.hit_attribute_size(), UNNUMBERED, &reason);
    }
    if survey.has_capability(Capability::TileShadingQCOM) && stage == Stage::Fragment {
        needs.add(named::tileShadingFragmentStage, 10699, &|| part_of("tile shading", entry));
    }
}

pub(super) fn writes_built_in(entry: EntryPoint<'_>, wanted: BuiltIn) -> bool {
    let used = entry.used_built_ins();
    used.iter().any(|&(built_in, access)| built_in == wanted && access.contains(Access::WRITE))
}

fn add_mode(
    needs: &mut Collector,
    survey: &Survey<'_>,
    entry: EntryPoint<'_>,
    stage: Stage,
    mode: ExecutionMode<'_>,
) {
    let Some(kind) = mode.kind().known() else { return };
    let reason = || mode_of(mode, entry);
    if let Some((limit, rule)) = limit_for(kind, entry.execution_model().known()) {
        needs.limit(limit, mode.value(0).map(u64::from), rule, &reason);
    }
    if let Some((feature, rule)) = feature_for(kind, stage, survey) {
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
fn feature_for(kind: Mode, stage: Stage, survey: &Survey<'_>) -> Option<(Member, u32)> {
    Some(match kind {
        Mode::LocalSizeId => (named::maintenance4, 6434),
        Mode::Isolines => (named::tessellationIsolines, 6326),
        Mode::PointMode => (named::tessellationPointMode, 6327),
        // Without this property, a shader that emits to several streams may only emit points. Any
        // use of a stream other than 0 is taken as a sign of several.
        Mode::OutputLineStrip | Mode::OutputTriangleStrip
            if survey.has(Contents::LATER_STREAMS) =>
        {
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

/// What the other stages of a pipeline mean for its tessellation evaluation stage.
#[derive(Clone, Copy, Default)]
pub(super) struct Neighbours {
    /// The control stage may declare `PointMode` for both.
    control_has_point_mode: bool,
    /// Whether a geometry stage is certain to follow, so that the points are not rasterized.
    geometry_follows: bool,
}

impl Neighbours {
    pub(super) fn among<'m>(entries: impl Iterator<Item = EntryPoint<'m>>) -> Self {
        let mut control_has_point_mode = false;
        let mut has_geometry = false;
        let mut evaluation_stages = 0;
        for entry in entries {
            match entry.stage() {
                Some(Stage::TessellationControl) => {
                    control_has_point_mode |= entry.execution_mode(Mode::PointMode).is_some();
                }
                Some(Stage::TessellationEvaluation) => evaluation_stages += 1,
                Some(Stage::Geometry) => has_geometry = true,
                _ => {}
            }
        }
        // With two evaluation stages these are several pipelines, and one may lack the geometry stage.
        Self { control_has_point_mode, geometry_follows: has_geometry && evaluation_stages == 1 }
    }
}

/// Writing the size takes a feature in a tessellation or geometry stage. Once that feature is enabled,
/// and in a mesh stage always, leaving the size unwritten takes `maintenance5`, which makes it 1.
fn add_points(needs: &mut Collector, entry: EntryPoint<'_>, stage: Stage, neighbours: Neighbours) {
    let has_mode = |kind: Mode| entry.execution_mode(kind).is_some();
    let emits_points = match stage {
        Stage::TessellationEvaluation => {
            has_mode(Mode::PointMode) || neighbours.control_has_point_mode
        }
        Stage::Geometry | Stage::Mesh => has_mode(Mode::OutputPoints),
        _ => false,
    };
    if !emits_points {
        return;
    }

    let feature = named::shaderTessellationAndGeometryPointSize;
    if writes_built_in(entry, BuiltIn::PointSize) {
        let reason = || part_of("point size", entry);
        match stage {
            Stage::TessellationEvaluation => needs.add(feature, 7724, &reason),
            Stage::Geometry => needs.add(feature, 7726, &reason),
            _ => {}
        }
        return;
    }
    let without_size = || format!("{} emits points and never writes PointSize", entry.describe());
    let once_enabled = || format!("{}, and {} is enabled", without_size(), feature.is_true());
    match stage {
        Stage::TessellationEvaluation if neighbours.geometry_follows => {}
        Stage::TessellationEvaluation => needs.dormant(named::maintenance5, 7723, &once_enabled),
        Stage::Geometry => needs.dormant(named::maintenance5, 8776, &once_enabled),
        _ => {
            let advice = "write PointSize for every point";
            needs.avoidable(&[named::maintenance5.is_true()], 9218, advice, &without_size);
        }
    }
}

const MARK_IT: &str = "declare it `readonly` in GLSL, or without `RW` in HLSL and Slang";

/// A storage resource needs the feature unless it is marked `NonWritable`, even if the code never
/// writes to it. What the code does only decides whether there is advice.
fn add_stores(
    needs: &mut Collector,
    survey: &mut Survey<'_>,
    entry: EntryPoint<'_>,
    stage: Stage,
) -> Result<(), Exhausted> {
    let (feature, rule) = match stage {
        Stage::Fragment => (named::fragmentStoresAndAtomics, 6340),
        Stage::Vertex
        | Stage::TessellationControl
        | Stage::TessellationEvaluation
        | Stage::Geometry => (named::vertexPipelineStoresAndAtomics, 6341),
        _ => return Ok(()),
    };
    for binding in entry.bindings().filter(|&binding| is_storage(binding)) {
        // A block's qualifiers are gathered from all its members.
        survey.budget.spend(binding.ty().without_arrays().members().len())?;
        if binding.qualifiers().contains(Qualifiers::READ_ONLY) {
            continue;
        }
        let name = || called(binding.into());
        if entry.access(binding).contains(Access::WRITE) {
            needs.add(feature, rule, &|| format!("{} writes to {}", entry.describe(), name()));
        } else {
            let though = || format!("though {} never writes to it", entry.describe());
            let reason = || format!("{} is not marked NonWritable, {}", name(), though());
            needs.avoidable(&[feature.is_true()], rule, MARK_IT, &reason);
        }
    }
    if survey.has_capability(Capability::DescriptorHeapEXT) && writes_through_heap(entry) {
        let reason = || format!("{} writes through a descriptor heap", entry.describe());
        needs.add(feature, rule, &reason);
    }
    Ok(())
}

fn writes_through_heap(entry: EntryPoint<'_>) -> bool {
    entry.heap_accesses().iter().any(|it| it.access().contains(Access::WRITE))
}

/// Whether it is a storage buffer, a storage image or a storage texel buffer.
pub(super) fn is_storage(binding: Binding<'_>) -> bool {
    use DescriptorType::{StorageBuffer, StorageImage, StorageTexelBuffer};
    matches!(binding.descriptor_type(), Some(StorageBuffer | StorageImage | StorageTexelBuffer))
}
