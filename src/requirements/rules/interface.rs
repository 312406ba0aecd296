//! The limits on a stage's inputs and outputs. See
//! <https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-iointerfaces-limits>.

use spirv::{BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel};

use super::collector::{Collector, UNNUMBERED, Why};
use super::stage::is_storage;
use super::subject::{Declared, Subject, part_of};
use super::workgroup::payload_size;
use crate::limits::{Budget, Exhausted};
use crate::reflect::decoration::Decorations;
use crate::reflect::{ExecutionMode, InterfaceVariable, Type, TypeKind};
use crate::requirements::table::{Member, named};
use crate::{Access, EntryPoint, Stage};

/// The coarsest `meshOutputPerVertexGranularity` and `meshOutputPerPrimitiveGranularity` allowed.
const MESH_GRANULARITY: u64 = 32;

/// What the variables of one direction and one rate take.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// Past the last component that is taken, counting four to a location.
    end: u64,
    /// The locations that are taken, without gaps.
    locations: u64,
    /// The components that hold data, without built-ins.
    components: u64,
    built_in_components: u64,
    built_in_locations: u64,
    is_unknown: bool,
}

impl Tally {
    fn known(self, amount: u64) -> Option<u64> {
        (!self.is_unknown).then_some(amount)
    }

    /// Built-ins count against the limits too, and whole locations are what a device has.
    fn against_limit(self) -> Option<u64> {
        self.known(self.end.next_multiple_of(4).max(self.end + self.built_in_components))
    }
}

#[derive(Default)]
struct Side {
    per_vertex: Tally,
    /// Per patch, or per primitive in a mesh stage.
    other: Tally,
    clip_distances: u64,
    cull_distances: u64,
    sample_mask_words: u64,
    has_shading_rate: bool,
}

/// The 32-bit components of a type, where narrower ones take a whole one. `None` if not known.
pub(super) fn components(ty: Type<'_>, budget: &mut Budget) -> Result<Option<u64>, Exhausted> {
    let (mut total, mut next, mut pending) = (0_u64, Some((ty, 1_u64)), Vec::new());
    while let Some((ty, times)) = next.take().or_else(|| pending.pop()) {
        budget.spend(1 + ty.members().len())?;
        let (part, count) = match ty.kind() {
            TypeKind::Scalar(scalar) => {
                total =
                    total.saturating_add(times.saturating_mul(scalar.bits().div_ceil(32).into()));
                continue;
            }
            TypeKind::Pointer { .. } => {
                total = total.saturating_add(times.saturating_mul(2));
                continue;
            }
            TypeKind::Struct => {
                pending.extend(ty.members().map(|member| (member.ty(), times)));
                continue;
            }
            TypeKind::Vector { element, length } => (element, Some(length.into())),
            TypeKind::Matrix { column, columns } => (column, Some(columns.into())),
            TypeKind::Array { element, length, .. } => (element, length.fixed()),
            _ => return Ok(None),
        };
        let Some(count) = count else { return Ok(None) };
        next = Some((part, times.saturating_mul(count)));
    }
    // Far above every limit, and low enough for sums and products not to overflow.
    Ok(Some(total.min(u32::MAX.into())))
}

impl Side {
    fn add_variable(
        &mut self,
        subject: &mut Subject<'_>,
        variable: InterfaceVariable<'_>,
    ) -> Result<(), Exhausted> {
        let (whole, ty) = (variable.decorated(), variable.vertex_type());
        subject.budget.spend(ty.without_arrays().members().len())?;
        let is_in_parts = ty.without_arrays().is_struct()
            && (variable.location().is_none() || variable.has_placed_members());
        if !is_in_parts {
            // glslang puts a block's rate on its members.
            let first = ty.without_arrays().member(0).map_or(whole, |it| it.decorated());
            return self.add_part(subject, variable.entry, [whole, first], variable.location(), ty);
        }
        variable.members().try_for_each(|member| {
            self.add_part(
                subject,
                variable.entry,
                [member.decorated(), whole],
                member.location(),
                member.ty(),
            )
        })
    }

    /// `decorated` is the part's own, and then what it may take its rate from.
    fn add_part(
        &mut self,
        subject: &mut Subject<'_>,
        entry: EntryPoint<'_>,
        decorated: [Decorations<'_>; 2],
        location: Option<u32>,
        ty: Type<'_>,
    ) -> Result<(), Exhausted> {
        let rate = match entry.stage() {
            Some(Stage::TessellationControl | Stage::TessellationEvaluation) => {
                Some(Decoration::Patch)
            }
            Some(Stage::Mesh) => Some(Decoration::PerPrimitiveEXT),
            _ => None,
        };
        let is_other = rate.is_some_and(|rate| decorated.iter().any(|it| it.has(rate)));
        let tally = if is_other { &mut self.other } else { &mut self.per_vertex };
        let count = components(ty, &mut subject.budget)?;
        let Some(location) = location else {
            let Some(raw) = decorated[0].value(Decoration::BuiltIn) else { return Ok(()) };
            let count = count.unwrap_or_else(|| {
                tally.is_unknown = true;
                0
            });
            // glslang declares the distances in every block of built-ins, but not their capabilities.
            match BuiltIn::from_u32(raw) {
                Some(BuiltIn::ClipDistance) if subject.has(Declared::CLIP_DISTANCE) => {
                    self.clip_distances += count
                }
                Some(BuiltIn::CullDistance) if subject.has(Declared::CULL_DISTANCE) => {
                    self.cull_distances += count
                }
                Some(BuiltIn::SampleMask) => self.sample_mask_words += count,
                Some(BuiltIn::PrimitiveShadingRateKHR) => self.has_shading_rate = true,
                Some(
                    BuiltIn::PrimitivePointIndicesEXT
                    | BuiltIn::PrimitiveLineIndicesEXT
                    | BuiltIn::PrimitiveTriangleIndicesEXT,
                ) => return Ok(()),
                _ => {}
            }
            if rate != Some(Decoration::Patch) || is_per_vertex_built_in(raw) {
                tally.built_in_components += count;
                tally.built_in_locations += count.div_ceil(4);
            }
            return Ok(());
        };
        let Some((count, locations)) = count.zip(ty.row().locations().map(u64::from)) else {
            tally.is_unknown = true;
            return Ok(());
        };
        let first = decorated[0].value(Decoration::Component).map_or(0, u64::from);
        let in_last = if locations == 1 && !ty.is_struct() { (first + count).min(4) } else { 4 };
        tally.end =
            tally.end.max(((u64::from(location) + locations) * 4 + in_last).saturating_sub(4));
        // A later component shares its location with one that is counted already.
        tally.locations += if first == 0 { locations } else { 0 };
        tally.components += count;
        Ok(())
    }
}

fn is_per_vertex_built_in(raw: u32) -> bool {
    [BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance]
        .iter()
        .any(|&built_in| built_in as u32 == raw)
}

pub(super) fn add<'m>(
    needs: &mut Collector,
    subject: &mut Subject<'m>,
    entry: EntryPoint<'m>,
    stage: Stage,
    modes: &[ExecutionMode<'_>],
) -> Result<(), Exhausted> {
    if stage > Stage::Fragment && entry.execution_model() != ExecutionModel::MeshEXT {
        return Ok(());
    }
    let (mut inputs, mut outputs) = (Side::default(), Side::default());
    if stage != Stage::Mesh {
        for variable in entry.inputs() {
            inputs.add_variable(subject, variable)?;
        }
    }
    for variable in entry.outputs() {
        outputs.add_variable(subject, variable)?;
    }
    let mode = |kind: Mode| {
        modes
            .iter()
            .find(|mode| mode.kind() == kind)
            .and_then(|mode| mode.value(0))
            .map_or(0, u64::from)
    };
    let (of_inputs, of_outputs) = (|| part_of("inputs", entry), || part_of("outputs", entry));
    let (read, written) = (inputs.per_vertex, outputs.per_vertex);
    let in_locations = |tally: Tally| tally.known(tally.end.div_ceil(4));
    let all_vertices = (written.components + written.built_in_components)
        .saturating_mul(mode(Mode::OutputVertices));
    let mut both = |input: (Member, Option<u64>), output: (Member, Option<u64>)| {
        needs.limit(input.0, input.1, 6272, &of_inputs);
        needs.limit(output.0, output.1, 6272, &of_outputs);
    };
    match stage {
        Stage::Vertex => both(
            (named::maxVertexInputAttributes, in_locations(read)),
            (named::maxVertexOutputComponents, written.against_limit()),
        ),
        Stage::TessellationControl => {
            both(
                (named::maxTessellationControlPerVertexInputComponents, read.against_limit()),
                (named::maxTessellationControlPerVertexOutputComponents, written.against_limit()),
            );
            let per_patch = outputs.other.against_limit();
            needs.limit(
                named::maxTessellationControlPerPatchOutputComponents,
                per_patch,
                6272,
                &of_outputs,
            );
            let total = all_vertices.saturating_add(outputs.other.components);
            needs.limit(
                named::maxTessellationControlTotalOutputComponents,
                Some(total),
                UNNUMBERED,
                &of_outputs,
            );
        }
        Stage::TessellationEvaluation => both(
            (
                named::maxTessellationEvaluationInputComponents,
                read.against_limit().zip(inputs.other.against_limit()).map(|(a, b)| a.max(b)),
            ),
            (named::maxTessellationEvaluationOutputComponents, written.against_limit()),
        ),
        Stage::Geometry => {
            both(
                (named::maxGeometryInputComponents, read.against_limit()),
                (named::maxGeometryOutputComponents, written.against_limit()),
            );
            needs.limit(
                named::maxGeometryTotalOutputComponents,
                Some(all_vertices),
                UNNUMBERED,
                &of_outputs,
            );
        }
        Stage::Fragment => {
            both(
                (named::maxFragmentInputComponents, read.against_limit()),
                (named::maxFragmentOutputAttachments, in_locations(written)),
            );
            add_fragment_writes(needs, entry, written.locations);
        }
        _ => {
            let sizes = [mode(Mode::OutputVertices), mode(Mode::OutputPrimitivesEXT)];
            add_mesh(needs, entry, &outputs, sizes, payload_size(subject, entry));
        }
    }
    for (side, reason) in [(&inputs, &of_inputs as &dyn Why), (&outputs, &of_outputs)] {
        let (clip, cull) = (side.clip_distances, side.cull_distances);
        needs.limit(named::maxClipDistances, Some(clip), 708, reason);
        needs.limit(named::maxCullDistances, Some(cull), 709, reason);
        needs.limit(named::maxCombinedClipAndCullDistances, Some(clip + cull), 710, reason);
        needs.limit(named::maxSampleMaskWords, Some(side.sample_mask_words), 711, reason);
    }
    if outputs.has_shading_rate {
        let reason = || part_of("output PrimitiveShadingRateKHR", entry);
        match stage {
            Stage::Mesh => needs.add(named::primitiveFragmentShadingRateMeshShader, 12275, &reason),
            _ => needs.add(named::primitiveFragmentShadingRate, UNNUMBERED, &reason),
        }
    }
    Ok(())
}

fn add_fragment_writes(needs: &mut Collector, entry: EntryPoint<'_>, colors: u64) {
    let storage = entry.bindings().filter(|binding| is_storage(binding.descriptor_type()));
    let written = storage.filter(|&binding| entry.access(binding).contains(Access::WRITE));
    let total =
        written.fold(colors, |total, it| total + u64::from(it.count().fixed().unwrap_or(1)));
    if total > colors {
        let reason = || part_of("outputs and written resources", entry);
        needs.limit(named::maxFragmentCombinedOutputResources, Some(total), 6428, &reason);
    }
}

/// See <https://docs.vulkan.org/spec/latest/chapters/VK_NV_mesh_shader/mesh.html#mesh-output>.
fn add_mesh(
    needs: &mut Collector,
    entry: EntryPoint<'_>,
    outputs: &Side,
    counts: [u64; 2],
    payload: Option<u64>,
) {
    let reason = || part_of("outputs", entry);
    let tallies = [outputs.per_vertex, outputs.other];
    for tally in tallies {
        needs.limit(
            named::maxMeshOutputComponents,
            tally.known(tally.end.next_multiple_of(4)),
            6272,
            &reason,
        );
    }
    let bytes = tallies.into_iter().zip(counts).try_fold(0_u64, |total, (tally, count)| {
        let each = tally.known((tally.locations + tally.built_in_locations).saturating_mul(16))?;
        Some(total.saturating_add(each.saturating_mul(count.next_multiple_of(MESH_GRANULARITY))))
    });
    needs.limit(named::maxMeshOutputMemorySize, bytes, 8756, &reason);
    let with_payload = bytes.zip(payload).map(|(bytes, payload)| bytes.saturating_add(payload));
    let reason = || part_of("payload and outputs", entry);
    needs.limit(named::maxMeshPayloadAndOutputMemorySize, with_payload, 8757, &reason);
}
