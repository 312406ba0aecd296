//! What one entry point needs, beyond what its module does.

use spirv::{BuiltIn, ExecutionModel};

use super::code::InCode;
use super::collector::{Collector, UNNUMBERED};
use super::points::{self, Neighbours};
use super::survey::{Declared, Survey};
use super::wording::part_of;
use super::{
    bindings, feedback, float_controls, full_subgroups, indexing, interface, modes, stage_bound,
    stores, vertex_buffers, workgroup,
};
use crate::limits::Exhausted;
use crate::reflect::{Access, EntryPoint};
use crate::requirements::table::named;
use crate::vulkan::Stage;

/// Fails if the survey's budget runs out, and then the needs are incomplete.
pub(super) fn add<'m>(
    needs: &mut Collector,
    survey: &mut Survey<'m>,
    in_code: &InCode,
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
    let has_push_data =
        survey.declared.intersects(Declared::DESCRIPTOR_HEAP | Declared::PUSH_CONSTANT_BANKS);
    let has_workgroup_memory = survey.has(Declared::WORKGROUP_VARIABLE);
    if stage != Stage::Compute
        || has_workgroup_memory
        || has_push_data
        || in_code.has_indirect_indexing
    {
        survey.listing_budget.spend(entry.resources().count())?;
    }

    add_stage(needs, survey, entry, stage);
    for &mode in &all_modes {
        modes::add(needs, in_code, entry, stage, mode);
    }
    float_controls::add_modes(needs, survey, entry, &all_modes);
    if let Some(by_function) = &in_code.stage_bound {
        by_function.add_needs(needs, entry, stage);
    }
    if in_code.has_indirect_indexing {
        indexing::add_traced(needs, entry);
    }
    if survey.has(Declared::DESCRIPTOR_HEAP) {
        bindings::add_heap_buffers(needs, survey, entry);
    }
    if has_push_data {
        bindings::add_push_constants(needs, survey, entry);
    }
    stage_bound::add_types(needs, survey, entry, stage);
    full_subgroups::add(needs, survey, entry, stage);
    stores::add(needs, survey, entry, stage)?;
    workgroup::add(needs, survey, in_code, entry, stage)?;
    interface::add(needs, survey, entry, stage)?;

    // What follows walks the inputs and outputs again. It comes after `interface`, which has just
    // shown that one such walk is within the budget.
    points::add(needs, entry, stage, neighbours);
    if stage == Stage::Vertex && survey.has(Declared::NARROW_INPUT) {
        vertex_buffers::add_packed(needs, entry);
    }
    if survey.has(Declared::TRANSFORM_FEEDBACK) {
        feedback::add(needs, entry, &mut survey.budget)?;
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
    if is_ray_stage && !survey.has(Declared::RAY_TRACING_NV) {
        let reason = || part_of("hit attributes", entry);
        needs.limit(named::maxRayHitAttributeSize, entry.hit_attribute_size(), UNNUMBERED, &reason);
    }
    if survey.has(Declared::TILE_SHADING) && stage == Stage::Fragment {
        needs.add(named::tileShadingFragmentStage, 10699, &|| part_of("tile shading", entry));
    }
}

pub(super) fn writes_built_in(entry: EntryPoint<'_>, wanted: BuiltIn) -> bool {
    let used = entry.used_built_ins();
    used.iter().any(|&(built_in, access)| built_in == wanted && access.contains(Access::WRITE))
}
