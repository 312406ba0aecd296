//! Counts the locations and components that a stage's inputs or outputs take.
//!
//! A location has four 32-bit components. Built-ins have no location, but take components too.

use spirv::{BuiltIn, Decoration};

use super::survey::{Declared, Survey};
use crate::grammar::Enumerant;
use crate::limits::{Budget, Exhausted};
use crate::reflect::decoration::Decorations;
use crate::reflect::{InterfaceVariable, Type, TypeKind};
use crate::vulkan::Stage;

/// What the variables of one direction and one rate take.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// One past the last component that is taken, counted from component 0 of location 0.
    end: u64,
    /// The locations that are taken, without the gaps between them.
    pub(super) locations: u64,
    /// The components that hold data, without built-ins.
    pub(super) components: u64,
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
    pub(super) fn location_span(self) -> Option<u64> {
        self.if_complete(self.end.div_ceil(4))
    }

    /// What a limit on components must reach. It must cover whole locations, and it must also leave
    /// room for the built-ins.
    pub(super) fn component_span(self) -> Option<u64> {
        let whole_locations = self.end.next_multiple_of(4);
        self.if_complete(whole_locations.max(self.end + self.built_in_components))
    }

    /// The bytes of one vertex or primitive in a mesh stage's memory, where a location takes 16.
    pub(super) fn mesh_bytes(self) -> Option<u64> {
        self.if_complete((self.locations + self.built_in_locations).saturating_mul(16))
    }

    /// `count` is the number of the part's components, if that is known.
    fn add_located(&mut self, part: &Part<'_>, location: u32, count: Option<u64>) {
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
pub(super) struct Side {
    pub(super) per_vertex: Tally,
    /// Per patch in a tessellation stage, and per primitive in a mesh stage.
    pub(super) per_group: Tally,
    pub(super) clip_distances: u64,
    pub(super) cull_distances: u64,
    pub(super) sample_mask_words: u64,
    pub(super) has_shading_rate: bool,
    pub(super) has_full_coverage: bool,
    /// Each built-in of a vertex with its components. Only the stages that have a limit on the total of
    /// all their vertices keep this list.
    pub(super) vertex_built_ins: Vec<(Enumerant<BuiltIn>, u64)>,
}

/// What has one location or one built-in: a whole variable, or one member of its block.
struct Part<'m> {
    ty: Type<'m>,
    location: Option<u32>,
    own: Decorations<'m>,
    /// Where else its rate may be given: on a member's variable, or on a variable's first member.
    related: Decorations<'m>,
}

impl Side {
    pub(super) fn of<'m>(
        survey: &mut Survey<'_>,
        stage: Stage,
        variables: impl Iterator<Item = InterfaceVariable<'m>>,
    ) -> Result<Self, Exhausted> {
        let mut side = Self::default();
        for variable in variables {
            side.add_variable(survey, stage, variable)?;
        }
        Ok(side)
    }

    fn add_variable(
        &mut self,
        survey: &mut Survey<'_>,
        stage: Stage,
        variable: InterfaceVariable<'_>,
    ) -> Result<(), Exhausted> {
        let ty = variable.vertex_type();
        let block = ty.without_arrays();
        let whole = variable.decorated();
        survey.budget.spend(block.members().len())?;

        if block.is_struct() && (variable.location().is_none() || variable.has_placed_members()) {
            for member in variable.members() {
                let own = member.decorated();
                let part =
                    Part { ty: member.ty(), location: member.location(), own, related: whole };
                self.add_part(survey, stage, &part)?;
            }
            return Ok(());
        }
        // glslang puts a block's rate on its members.
        let related = block.member(0).map_or(whole, |first| first.decorated());
        self.add_part(
            survey,
            stage,
            &Part { ty, location: variable.location(), own: whole, related },
        )
    }

    fn add_part(
        &mut self,
        survey: &mut Survey<'_>,
        stage: Stage,
        part: &Part<'_>,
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

    fn tally_for(&mut self, stage: Stage, part: &Part<'_>) -> &mut Tally {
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
            Some(BuiltIn::ClipDistance) if survey.has(Declared::CLIP_DISTANCE) => {
                self.clip_distances += count;
            }
            Some(BuiltIn::CullDistance) if survey.has(Declared::CULL_DISTANCE) => {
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
pub(super) fn components(ty: Type<'_>, budget: &mut Budget) -> Result<Option<u64>, Exhausted> {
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
