//! What one entry point needs for its stage, its execution modes and its resources.

use spirv::{BuiltIn, ExecutionMode as Mode, ExecutionModel};

use super::code::Found;
use super::collector::{Collector, UNNUMBERED};
use super::subject::{Declared, Subject, called, mode_of, part_of};
use super::{feedback, float_controls, indexing, interface, workgroup};
use crate::limits::Exhausted;
use crate::reflect::{ExecutionMode, Qualifiers};
use crate::requirements::table::named;
use crate::{Access, DescriptorType, EntryPoint, Stage};

pub(super) fn add<'m>(
    needs: &mut Collector,
    subject: &mut Subject<'m>,
    found: &Found,
    entry: EntryPoint<'m>,
) -> Result<(), Exhausted> {
    let Some(stage) = entry.stage() else {
        needs.unknown(format!("{} is not in a stage of Vulkan", entry.describe()));
        return Ok(());
    };
    let modes: Vec<_> = entry.execution_modes().collect();
    subject.budget.spend(modes.len())?;
    add_stage(needs, subject, entry, stage);
    for &mode in &modes {
        add_mode(needs, found, entry, stage, mode);
    }
    float_controls::add_modes(needs, subject, entry, &modes);
    found.stage_bound.add_needs(needs, entry, stage);
    if found.has_passed_arrays {
        indexing::add_traced(needs, entry);
    }
    add_stores(needs, subject, entry, stage)?;
    workgroup::add(needs, subject, entry, stage);
    interface::add(needs, subject, entry, stage, &modes)?;
    // These walk the interface again, which the budget has just paid for.
    let has = |kind: Mode| modes.iter().any(|mode| mode.kind() == kind);
    if has(Mode::PointMode) {
        add_point_size(needs, entry, 7724);
    } else if stage == Stage::Geometry && has(Mode::OutputPoints) {
        add_point_size(needs, entry, 7726);
    }
    if has(Mode::Xfb) {
        feedback::add(needs, subject, entry)?;
    }
    Ok(())
}

fn add_stage(needs: &mut Collector, subject: &Subject<'_>, entry: EntryPoint<'_>, stage: Stage) {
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
    if subject.has(Declared::HIT_ATTRIBUTES) && !subject.has(Declared::RAY_TRACING_NV) {
        let reason = || part_of("hit attributes", entry);
        needs.limit(named::maxRayHitAttributeSize, entry.hit_attribute_size(), UNNUMBERED, &reason);
    }
    if subject.has(Declared::TILE_SHADING) && stage == Stage::Fragment {
        needs.add(named::tileShadingFragmentStage, 10699, &|| part_of("tile shading", entry));
    }
}

fn add_mode(
    needs: &mut Collector,
    found: &Found,
    entry: EntryPoint<'_>,
    stage: Stage,
    mode: ExecutionMode<'_>,
) {
    let Some(kind) = mode.kind().known() else { return };
    let reason = || mode_of(mode, entry);
    let is_nv = entry.execution_model() == ExecutionModel::MeshNV;
    let mut limit = |limit, rule| needs.limit(limit, mode.value(0).map(u64::from), rule, &reason);
    let (feature, rule) = match (kind, stage) {
        (Mode::OutputVertices, Stage::Mesh) if is_nv => {
            return limit(named::maxMeshOutputVertices_NV, 7113);
        }
        (Mode::OutputVertices, Stage::Mesh) => {
            return limit(named::maxMeshOutputVertices_EXT, 7115);
        }
        (Mode::OutputVertices, Stage::Geometry) => {
            return limit(named::maxGeometryOutputVertices, 714);
        }
        (Mode::OutputVertices, _) => return limit(named::maxTessellationPatchSize, 713),
        (Mode::OutputPrimitivesEXT, _) if is_nv => {
            return limit(named::maxMeshOutputPrimitives_NV, 7114);
        }
        (Mode::OutputPrimitivesEXT, _) => return limit(named::maxMeshOutputPrimitives_EXT, 7116),
        (Mode::Invocations, _) => return limit(named::maxGeometryShaderInvocations, 715),
        (Mode::LocalSizeId, _) => (named::maintenance4, 6434),
        (Mode::Isolines, _) => (named::tessellationIsolines, 6326),
        (Mode::PointMode, _) => (named::tessellationPointMode, 6327),
        (Mode::OutputLineStrip | Mode::OutputTriangleStrip, _) if found.has_later_streams => {
            (named::transformFeedbackStreamsLinesTriangles, 6311)
        }
        (Mode::SubgroupUniformControlFlowKHR, _) => {
            needs.add(named::subgroupSupportedStages.at(stage.as_raw().into()), 6379, &reason);
            (named::shaderSubgroupUniformControlFlow, 6379)
        }
        (Mode::MaximallyReconvergesKHR, _) => (named::shaderMaximalReconvergence, UNNUMBERED),
        (
            Mode::DerivativeGroupQuadsKHR | Mode::DerivativeGroupLinearKHR,
            Stage::Mesh | Stage::Task,
        ) => (named::meshAndTaskShaderDerivatives, 10153),
        (Mode::EarlyAndLateFragmentTestsAMD, _) => (named::shaderEarlyAndLateFragmentTests, 6767),
        (Mode::StencilRefUnchangedFrontAMD, _) => (named::shaderEarlyAndLateFragmentTests, 6768),
        (Mode::StencilRefUnchangedBackAMD, _) => (named::shaderEarlyAndLateFragmentTests, 6769),
        (Mode::StencilRefGreaterFrontAMD, _) => (named::shaderEarlyAndLateFragmentTests, 6770),
        (Mode::StencilRefGreaterBackAMD, _) => (named::shaderEarlyAndLateFragmentTests, 6771),
        (Mode::StencilRefLessFrontAMD, _) => (named::shaderEarlyAndLateFragmentTests, 6772),
        (Mode::StencilRefLessBackAMD, _) => (named::shaderEarlyAndLateFragmentTests, 6773),
        _ => return,
    };
    needs.add(feature, rule, &reason);
}

fn add_point_size(needs: &mut Collector, entry: EntryPoint<'_>, rule: u32) {
    let mut used = entry.used_built_ins().into_iter();
    if used
        .any(|(built_in, access)| built_in == BuiltIn::PointSize && access.contains(Access::WRITE))
    {
        needs.add(named::shaderTessellationAndGeometryPointSize, rule, &|| {
            part_of("point size", entry)
        });
    }
}

/// The declaration decides, whatever the code does.
fn add_stores(
    needs: &mut Collector,
    subject: &mut Subject<'_>,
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
    for binding in entry.bindings().filter(|binding| is_storage(binding.descriptor_type())) {
        subject.budget.spend(binding.ty().without_arrays().members().len())?;
        if binding.qualifiers().contains(Qualifiers::READ_ONLY) {
            continue;
        }
        let name = || called(binding.into());
        if entry.access(binding).contains(Access::WRITE) {
            needs.add(feature, rule, &|| format!("{} writes to {}", entry.describe(), name()));
        } else {
            let reason = || {
                format!(
                    "{} is not marked NonWritable, though {} never writes to it",
                    name(),
                    entry.describe()
                )
            };
            let advice = Some("declare it `readonly` in GLSL, or without `RW` in HLSL and Slang");
            needs.any_of(&[feature.into()], rule, advice, &reason);
        }
    }
    if subject.has(Declared::DESCRIPTOR_HEAP)
        && entry.heap_accesses().iter().any(|it| it.access().contains(Access::WRITE))
    {
        needs.add(feature, rule, &|| {
            format!("{} writes through a descriptor heap", entry.describe())
        });
    }
    Ok(())
}

pub(super) fn is_storage(descriptor_type: Option<DescriptorType>) -> bool {
    use DescriptorType::{StorageBuffer, StorageImage, StorageTexelBuffer};
    matches!(descriptor_type, Some(StorageBuffer | StorageImage | StorageTexelBuffer))
}
