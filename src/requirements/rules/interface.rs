//! The limits on a stage's inputs and outputs. See
//! <https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-iointerfaces-limits>.
//!
//! A location has four 32-bit components. Built-ins have no location, but take components too.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode as Mode, ExecutionModel};

use super::collector::{Collector, UNNUMBERED, Why, part_of, placed};
use super::stage::{is_storage, writes_built_in};
use super::survey::Survey;
use super::workgroup::payload_size;
use crate::binary::Instruction;
use crate::grammar::Enumerant;
use crate::hash::FastMap;
use crate::limits::{Budget, Exhausted};
use crate::reflect::{
    Access, Decorations, EntryPoint, FeedbackBuffer, InterfaceMember, InterfaceVariable, Type,
    TypeKind,
};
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
        | Stage::Fragment => Interface::of(survey, stage, entry.inputs())?,
        // Only the outputs of a mesh stage have limits, and only in the EXT form of that stage.
        Stage::Mesh if entry.execution_model() == ExecutionModel::MeshEXT => Interface::default(),
        _ => return Ok(()),
    };
    let outputs = Interface::of(survey, stage, entry.outputs())?;

    add_inputs(needs, entry, stage, &inputs);
    if stage == Stage::Mesh {
        add_mesh_outputs(needs, entry, &outputs);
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

fn add_inputs(needs: &mut Collector, entry: EntryPoint<'_>, stage: Stage, inputs: &Interface) {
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

fn add_outputs(needs: &mut Collector, entry: EntryPoint<'_>, stage: Stage, outputs: &Interface) {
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
fn in_all_vertices(entry: EntryPoint<'_>, outputs: &Interface) -> u64 {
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

fn add_mesh_outputs(needs: &mut Collector, entry: EntryPoint<'_>, outputs: &Interface) {
    let reason = || part_of("outputs", entry);
    for tally in [outputs.per_vertex, outputs.per_group] {
        let components = tally.location_span().map(|locations| 4 * locations);
        needs.limit(named::maxMeshOutputComponents, components, 6272, &reason);
    }
    let bytes = mesh_output_bytes(entry, outputs);
    needs.limit(named::maxMeshOutputMemorySize, bytes, 8756, &reason);

    let with_payload =
        bytes.zip(payload_size(entry)).map(|(bytes, payload)| bytes.saturating_add(payload));
    let reason = || part_of("payload and outputs", entry);
    needs.limit(named::maxMeshPayloadAndOutputMemorySize, with_payload, 8757, &reason);
}

/// The formula of <https://docs.vulkan.org/spec/latest/chapters/VK_NV_mesh_shader/mesh.html#mesh-output>,
/// for one view.
fn mesh_output_bytes(entry: EntryPoint<'_>, outputs: &Interface) -> Option<u64> {
    let vertices = count_in_mode(entry, Mode::OutputVertices).next_multiple_of(MESH_GRANULARITY);
    let primitives =
        count_in_mode(entry, Mode::OutputPrimitivesEXT).next_multiple_of(MESH_GRANULARITY);
    let vertex_bytes = outputs.per_vertex.mesh_bytes()?.saturating_mul(vertices);
    let primitive_bytes = outputs.per_group.mesh_bytes()?.saturating_mul(primitives);
    Some(vertex_bytes.saturating_add(primitive_bytes))
}

fn add_built_in_arrays(needs: &mut Collector, side: &Interface, why: Why<'_>) {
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

/// What the variables of one direction and one rate take.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// One past the last component that is taken, counted from component 0 of location 0.
    end: u64,
    /// The locations that are taken, without the gaps between them.
    locations: u64,
    /// The components that hold data, without built-ins.
    components: u64,
    built_in_components: u64,
    built_in_locations: u64,
    /// Whether the size of some variable is not known, so that the counts are too low.
    is_incomplete: bool,
}

impl Tally {
    fn if_complete(self, amount: u64) -> Option<u64> {
        if self.is_incomplete { None } else { Some(amount) }
    }

    /// The locations up to the last one that is taken, with the gaps.
    fn location_span(self) -> Option<u64> {
        self.if_complete(self.end.div_ceil(4))
    }

    /// What a limit on components must reach. It must cover whole locations, and it must also leave
    /// room for the built-ins.
    fn component_span(self) -> Option<u64> {
        let whole_locations = self.end.next_multiple_of(4);
        self.if_complete(whole_locations.max(self.end + self.built_in_components))
    }

    /// The bytes of one vertex or primitive in a mesh stage's memory, where a location takes 16.
    fn mesh_bytes(self) -> Option<u64> {
        self.if_complete((self.locations + self.built_in_locations).saturating_mul(16))
    }

    /// `count` is the number of the part's components, if that is known.
    fn add_located(&mut self, part: &Located<'_>, location: u32, count: Option<u64>) {
        let (Some(count), Some(locations)) = (count, part.ty.row().locations()) else {
            self.is_incomplete = true;
            return;
        };
        let locations = u64::from(locations);
        let first_component = part.own.value(Decoration::Component).map_or(0, u64::from);
        let may_end_early = locations == 1 && !part.ty.is_struct();
        let free_at_end =
            if may_end_early { 4_u64.saturating_sub(first_component + count) } else { 0 };
        self.end = self.end.max((u64::from(location) + locations) * 4 - free_at_end);
        // A part that starts at a later component shares its locations with one that starts at 0.
        if first_component == 0 {
            self.locations += locations;
        }
        self.components += count;
    }
}

/// All the inputs of a stage, or all its outputs.
#[derive(Default)]
struct Interface {
    per_vertex: Tally,
    /// Per patch in a tessellation stage, and per primitive in a mesh stage.
    per_group: Tally,
    clip_distances: u64,
    cull_distances: u64,
    sample_mask_words: u64,
    has_shading_rate: bool,
    has_full_coverage: bool,
    /// Each built-in of a vertex with its components. Only the stages that have a limit on the total of
    /// all their vertices keep this list.
    vertex_built_ins: Vec<(Enumerant<BuiltIn>, u64)>,
}

/// What has one location or one built-in: a whole variable, or one member of its block.
struct Located<'m> {
    ty: Type<'m>,
    location: Option<u32>,
    own: Decorations<'m>,
    /// Where else its rate may be given: on a member's variable, or on a variable's first member.
    related: Decorations<'m>,
}

impl<'m> Located<'m> {
    fn all_of(variable: InterfaceVariable<'m>) -> Vec<Self> {
        let ty = variable.vertex_type();
        let block = ty.without_arrays();
        let whole = variable.decorated();
        if block.is_struct() && (variable.location().is_none() || variable.has_placed_members()) {
            let part = |it: InterfaceMember<'m>| Self {
                ty: it.ty(),
                location: it.location(),
                own: it.decorated(),
                related: whole,
            };
            return variable.members().map(part).collect();
        }
        // glslang puts a block's rate on its members.
        let related = block.member(0).map_or(whole, |first| first.decorated());
        vec![Self { ty, location: variable.location(), own: whole, related }]
    }
}

impl Interface {
    fn of<'m>(
        survey: &mut Survey<'_>,
        stage: Stage,
        variables: impl Iterator<Item = InterfaceVariable<'m>>,
    ) -> Result<Self, Exhausted> {
        let mut side = Self::default();
        for variable in variables {
            survey.budget.spend(variable.vertex_type().without_arrays().members().len())?;
            for part in Located::all_of(variable) {
                side.add_part(survey, stage, &part)?;
            }
        }
        Ok(side)
    }

    fn add_part(
        &mut self,
        survey: &mut Survey<'_>,
        stage: Stage,
        part: &Located<'_>,
    ) -> Result<(), Exhausted> {
        let count = components(part.ty, &mut survey.budget)?;
        if let Some(location) = part.location {
            self.tally_for(stage, part).add_located(part, location, count);
            return Ok(());
        }
        let Some(number) = part.own.value(Decoration::BuiltIn) else { return Ok(()) };
        let built_in = BuiltIn::from_u32(number);
        self.note_built_in(survey, built_in, count.unwrap_or(0));

        let tally = self.tally_for(stage, part);
        match count {
            None => tally.is_incomplete = true,
            Some(count) if takes_components(built_in, stage) => {
                tally.built_in_components += count;
                tally.built_in_locations += count.div_ceil(4);
                if matches!(stage, Stage::TessellationControl | Stage::Geometry) {
                    self.vertex_built_ins.push((Enumerant::from_raw(number), count));
                }
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn tally_for(&mut self, stage: Stage, part: &Located<'_>) -> &mut Tally {
        let rate = match stage {
            Stage::TessellationControl | Stage::TessellationEvaluation => Decoration::Patch,
            Stage::Mesh => Decoration::PerPrimitiveEXT,
            _ => return &mut self.per_vertex,
        };
        if part.own.has(rate) || part.related.has(rate) {
            &mut self.per_group
        } else {
            &mut self.per_vertex
        }
    }

    /// Notes the built-ins that have a limit or a feature of their own.
    fn note_built_in(&mut self, survey: &Survey<'_>, built_in: Option<BuiltIn>, count: u64) {
        match built_in {
            // glslang declares the distances in every block of built-ins, but their capabilities only
            // if they are used.
            Some(BuiltIn::ClipDistance) if survey.has_capability(Capability::ClipDistance) => {
                self.clip_distances += count;
            }
            Some(BuiltIn::CullDistance) if survey.has_capability(Capability::CullDistance) => {
                self.cull_distances += count;
            }
            Some(BuiltIn::SampleMask) => self.sample_mask_words += count,
            Some(BuiltIn::PrimitiveShadingRateKHR) => self.has_shading_rate = true,
            Some(BuiltIn::FullyCoveredEXT) => self.has_full_coverage = true,
            _ => {}
        }
    }
}

/// Whether a built-in counts against the stage's limits on components. A mesh's indices do not, and
/// in the tessellation stages only those of a vertex do.
fn takes_components(built_in: Option<BuiltIn>, stage: Stage) -> bool {
    use BuiltIn as B;
    match built_in {
        Some(B::Position | B::PointSize | B::ClipDistance | B::CullDistance) => true,
        Some(
            B::PrimitivePointIndicesEXT
            | B::PrimitiveLineIndicesEXT
            | B::PrimitiveTriangleIndicesEXT,
        ) => false,
        _ => !matches!(stage, Stage::TessellationControl | Stage::TessellationEvaluation),
    }
}

/// The 32-bit components of a type, where a narrower scalar takes a whole one. `None` if that is not
/// known.
fn components(ty: Type<'_>, budget: &mut Budget) -> Result<Option<u64>, Exhausted> {
    let mut total = 0_u64;
    // Members of structs that are still to be counted, each with how often it occurs.
    let mut pending = Vec::new();
    let mut next = Some((ty, 1_u64));
    while let Some((ty, times)) = next.take().or_else(|| pending.pop()) {
        budget.spend(1 + ty.members().len())?;
        match ty.kind() {
            TypeKind::Scalar(scalar) => {
                let each = u64::from(scalar.bits().div_ceil(32));
                total = total.saturating_add(times.saturating_mul(each));
            }
            TypeKind::Pointer { .. } => total = total.saturating_add(times.saturating_mul(2)),
            TypeKind::Vector { element, length }
            | TypeKind::Matrix { column: element, columns: length } => {
                next = Some((element, times.saturating_mul(length.into())));
            }
            TypeKind::Array { element, length, .. } => {
                let Some(length) = length.fixed() else { return Ok(None) };
                next = Some((element, times.saturating_mul(length)));
            }
            TypeKind::Struct => pending.extend(ty.members().map(|member| (member.ty(), times))),
            _ => return Ok(None),
        }
    }
    // Far above every limit, and low enough for the callers' sums not to overflow.
    Ok(Some(total.min(u32::MAX.into())))
}

/// A stream or a stride counts wherever it is declared, even if nothing is captured there.
pub(super) fn add_feedback_decoration(
    needs: &mut Collector,
    instruction: Instruction<'_>,
    decoration: Enumerant<Decoration>,
    parameters: &[u32],
) {
    let value = parameters.first().copied().map_or(0, u64::from);
    if decoration == Decoration::Stream {
        let reason = || format!("the stream in {}", placed(instruction));
        needs.limit(named::maxTransformFeedbackStreams, Some(value + 1), 6312, &reason);
    } else if decoration == Decoration::XfbStride {
        let reason = || format!("the stride in {}", placed(instruction));
        needs.limit(named::maxTransformFeedbackBufferDataStride, Some(value), 6313, &reason);
    }
}

/// For the outputs that an entry point captures.
pub(super) fn add_feedback(
    needs: &mut Collector,
    entry: EntryPoint<'_>,
    budget: &mut Budget,
) -> Result<(), Exhausted> {
    let reason = || part_of("captured outputs", entry);
    // A stream's sum is `None` once the size of one of its buffers is not known.
    let mut bytes_by_stream = FastMap::<u32, Option<u64>>::default();
    for buffer in entry.feedback_buffers().map_err(|_| Exhausted)? {
        let bytes = data_size(&buffer, budget)?;
        let buffer_count = u64::from(buffer.buffer()) + 1;
        needs.limit(named::maxTransformFeedbackBuffers, Some(buffer_count), UNNUMBERED, &reason);
        needs.limit(named::maxTransformFeedbackBufferDataSize, bytes, 6308, &reason);

        let sum = bytes_by_stream.entry(buffer.stream()).or_insert(Some(0));
        *sum = sum.zip(bytes).map(|(sum, bytes)| sum + bytes);
    }
    for bytes in bytes_by_stream.into_values() {
        needs.limit(named::maxTransformFeedbackStreamDataSize, bytes, 6309, &reason);
    }
    Ok(())
}

/// Where the last captured output of a vertex ends; `None` if an output's size is not known.
fn data_size(buffer: &FeedbackBuffer<'_>, budget: &mut Budget) -> Result<Option<u64>, Exhausted> {
    let mut size = 0;
    for output in buffer.outputs() {
        let ty = match output.member() {
            Some(member) => member.ty(),
            None => output.variable().vertex_type(),
        };
        let Some(count) = components(ty, budget)? else { return Ok(None) };
        size = size.max(u64::from(output.offset()) + 4 * count);
    }
    Ok(Some(size))
}
