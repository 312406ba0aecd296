//! The limits on a stage's inputs and outputs. See
//! <https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-iointerfaces-limits>.

use spirv::{BuiltIn, ExecutionMode as Mode, ExecutionModel};

use super::collector::{Collector, UNNUMBERED, Why};
use super::stage::writes_built_in;
use super::stores::is_storage;
use super::survey::Survey;
use super::tally::Side;
use super::wording::part_of;
use super::workgroup::payload_size;
use crate::hash::FastMap;
use crate::limits::Exhausted;
use crate::reflect::{Access, EntryPoint};
use crate::requirements::table::{Member, named};
use crate::vulkan::Stage;

/// The coarsest `meshOutputPerVertexGranularity` and `meshOutputPerPrimitiveGranularity` allowed.
const MESH_GRANULARITY: u64 = 32;

pub(super) fn add(
    needs: &mut Collector,
    survey: &mut Survey<'_>,
    entry: EntryPoint<'_>,
    stage: Stage,
) -> Result<(), Exhausted> {
    let inputs = match stage {
        Stage::Vertex
        | Stage::TessellationControl
        | Stage::TessellationEvaluation
        | Stage::Geometry
        | Stage::Fragment => Side::of(survey, stage, entry.inputs())?,
        // Only the outputs of a mesh stage have limits, and only in the EXT form of that stage.
        Stage::Mesh if entry.execution_model() == ExecutionModel::MeshEXT => Side::default(),
        _ => return Ok(()),
    };
    let outputs = Side::of(survey, stage, entry.outputs())?;

    add_inputs(needs, entry, stage, &inputs);
    if stage == Stage::Mesh {
        add_mesh_outputs(needs, entry, &outputs, payload_size(entry));
    } else {
        add_outputs(needs, entry, stage, &outputs);
    }
    add_built_in_arrays(needs, &inputs, &|| part_of("inputs", entry));
    add_built_in_arrays(needs, &outputs, &|| part_of("outputs", entry));
    if outputs.has_shading_rate {
        add_shading_rate(needs, entry, stage);
    }
    if inputs.has_full_coverage && entry.execution_mode(Mode::PostDepthCoverage).is_some() {
        let reason = || part_of("input FullyCoveredEXT and the mode PostDepthCoverage", entry);
        needs.add(named::conservativeRasterizationPostDepthCoverage, 4235, &reason);
    }
    Ok(())
}

fn add_inputs(needs: &mut Collector, entry: EntryPoint<'_>, stage: Stage, inputs: &Side) {
    let components = inputs.per_vertex.component_span();
    let (limit, amount) = match stage {
        Stage::Vertex => (named::maxVertexInputAttributes, inputs.per_vertex.location_span()),
        Stage::TessellationControl => {
            (named::maxTessellationControlPerVertexInputComponents, components)
        }
        Stage::TessellationEvaluation => {
            // This stage has one limit for both rates.
            let per_patch = inputs.per_group.component_span();
            let larger = components.zip(per_patch).map(|(one, other)| one.max(other));
            (named::maxTessellationEvaluationInputComponents, larger)
        }
        Stage::Geometry => (named::maxGeometryInputComponents, components),
        Stage::Fragment => (named::maxFragmentInputComponents, components),
        _ => return,
    };
    needs.limit(limit, amount, 6272, &|| part_of("inputs", entry));
}

fn add_outputs(needs: &mut Collector, entry: EntryPoint<'_>, stage: Stage, outputs: &Side) {
    let mut limit = |limit: Member, amount: Option<u64>, rule: u32| {
        needs.limit(limit, amount, rule, &|| part_of("outputs", entry));
    };
    let components = outputs.per_vertex.component_span();
    match stage {
        Stage::Vertex => limit(named::maxVertexOutputComponents, components, 6272),
        Stage::TessellationControl => {
            let per_patch = outputs.per_group.component_span();
            let total =
                in_all_vertices(entry, outputs).saturating_add(outputs.per_group.components);
            limit(named::maxTessellationControlPerVertexOutputComponents, components, 6272);
            limit(named::maxTessellationControlPerPatchOutputComponents, per_patch, 6272);
            limit(named::maxTessellationControlTotalOutputComponents, Some(total), UNNUMBERED);
        }
        Stage::TessellationEvaluation => {
            limit(named::maxTessellationEvaluationOutputComponents, components, 6272);
        }
        Stage::Geometry => {
            let total = in_all_vertices(entry, outputs);
            limit(named::maxGeometryOutputComponents, components, 6272);
            limit(named::maxGeometryTotalOutputComponents, Some(total), UNNUMBERED);
        }
        Stage::Fragment => {
            limit(named::maxFragmentOutputAttachments, outputs.per_vertex.location_span(), 6272);
            add_fragment_writes(needs, entry, outputs.per_vertex.locations);
        }
        _ => {}
    }
}

/// The components of all the vertices that one invocation or one patch may output. glslang declares
/// four built-ins in every block, and those that the code never writes are not output.
fn in_all_vertices(entry: EntryPoint<'_>, outputs: &Side) -> u64 {
    let used: FastMap<_, _> = entry.used_built_ins().into_iter().collect();
    let mut each = outputs.per_vertex.components;
    for (built_in, components) in &outputs.vertex_built_ins {
        if used.get(built_in).is_some_and(|access| access.contains(Access::WRITE)) {
            each += components;
        }
    }
    each.saturating_mul(count_in_mode(entry, Mode::OutputVertices))
}

/// The operand of an execution mode; 0 if the entry point lacks the mode.
fn count_in_mode(entry: EntryPoint<'_>, kind: Mode) -> u64 {
    entry.execution_mode(kind).and_then(|mode| mode.value(0)).map_or(0, u64::from)
}

/// One limit holds the color outputs and the written storage descriptors together.
fn add_fragment_writes(needs: &mut Collector, entry: EntryPoint<'_>, colors: u64) {
    // Variables that share a binding are views of the same descriptors, so the longest one counts.
    let mut count_by_binding = FastMap::<(u32, u32), u64>::default();
    for binding in entry.bindings() {
        if is_storage(binding) && entry.access(binding).contains(Access::WRITE) {
            let count = count_by_binding.entry((binding.set(), binding.binding())).or_default();
            *count = u64::from(binding.count().fixed().unwrap_or(1)).max(*count);
        }
    }
    let total = colors + count_by_binding.values().sum::<u64>();
    let reason = || part_of("outputs and written resources", entry);
    needs.limit(named::maxFragmentCombinedOutputResources, Some(total), 6428, &reason);
}

fn add_mesh_outputs(
    needs: &mut Collector,
    entry: EntryPoint<'_>,
    outputs: &Side,
    payload: Option<u64>,
) {
    let reason = || part_of("outputs", entry);
    for tally in [outputs.per_vertex, outputs.per_group] {
        let components = tally.location_span().map(|locations| 4 * locations);
        needs.limit(named::maxMeshOutputComponents, components, 6272, &reason);
    }
    let bytes = mesh_output_bytes(entry, outputs);
    needs.limit(named::maxMeshOutputMemorySize, bytes, 8756, &reason);

    let with_payload = bytes.zip(payload).map(|(bytes, payload)| bytes.saturating_add(payload));
    let reason = || part_of("payload and outputs", entry);
    needs.limit(named::maxMeshPayloadAndOutputMemorySize, with_payload, 8757, &reason);
}

/// The formula of <https://docs.vulkan.org/spec/latest/chapters/VK_NV_mesh_shader/mesh.html#mesh-output>,
/// for one view.
fn mesh_output_bytes(entry: EntryPoint<'_>, outputs: &Side) -> Option<u64> {
    let vertices = count_in_mode(entry, Mode::OutputVertices).next_multiple_of(MESH_GRANULARITY);
    let primitives =
        count_in_mode(entry, Mode::OutputPrimitivesEXT).next_multiple_of(MESH_GRANULARITY);
    let vertex_bytes = outputs.per_vertex.mesh_bytes()?.saturating_mul(vertices);
    let primitive_bytes = outputs.per_group.mesh_bytes()?.saturating_mul(primitives);
    Some(vertex_bytes.saturating_add(primitive_bytes))
}

fn add_built_in_arrays(needs: &mut Collector, side: &Side, why: Why<'_>) {
    let all_distances = side.clip_distances + side.cull_distances;
    needs.limit(named::maxClipDistances, Some(side.clip_distances), 708, why);
    needs.limit(named::maxCullDistances, Some(side.cull_distances), 709, why);
    needs.limit(named::maxCombinedClipAndCullDistances, Some(all_distances), 710, why);
    needs.limit(named::maxSampleMaskWords, Some(side.sample_mask_words), 711, why);
}

fn add_shading_rate(needs: &mut Collector, entry: EntryPoint<'_>, stage: Stage) {
    let reason = || part_of("output PrimitiveShadingRateKHR", entry);
    if stage == Stage::Mesh {
        needs.add(named::primitiveFragmentShadingRateMeshShader, 12275, &reason);
    } else {
        needs.add(named::primitiveFragmentShadingRate, UNNUMBERED, &reason);
    }

    if !writes_built_in(entry, BuiltIn::PrimitiveShadingRateKHR) {
        return;
    }
    let reason = || format!("{} writes both a viewport and a shading rate", entry.describe());
    for (viewport, rule) in [(BuiltIn::ViewportIndex, 4504), (BuiltIn::ViewportMaskNV, 4505)] {
        if writes_built_in(entry, viewport) {
            needs.add(named::primitiveFragmentShadingRateWithMultipleViewports, rule, &reason);
        }
    }
}
