//! What a stage exchanges with its neighbours and with the fixed functions.

pub(crate) mod feedback;
pub(crate) mod leaves;

use std::fmt;
use std::ops::Range;

use spirv::{BuiltIn, Decoration, StorageClass};

pub use self::feedback::{FeedbackBuffer, FeedbackOutput};
use super::decoration::{Decorations, write_names};
use super::usage::coverage;
use super::variable::{Variable, variable_view};
use super::{EntryPoint, Member, Type, TypeKind, view_traits};
use crate::grammar::Enumerant;
use crate::hash::FastSet;
use crate::index::Key;
use crate::sort::Sort;
use crate::types::{Packing, ScalarType, Shape, max_size_in_any_order};
use crate::vulkan::{Format, Stage};

bitflags::bitflags! {
    /// How an input or output is interpolated, and at what rate it varies. Empty means smooth.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Interpolation: u32 {
        /// `Flat`.
        const FLAT = 1;
        /// `NoPerspective`.
        const NO_PERSPECTIVE = 1 << 1;
        /// `Centroid`.
        const CENTROID = 1 << 2;
        /// `Sample`.
        const SAMPLE = 1 << 3;
        /// `Patch`.
        const PATCH = 1 << 4;
        /// `PerPrimitiveEXT`.
        const PER_PRIMITIVE = 1 << 5;
        /// `PerVertexKHR`.
        const PER_VERTEX = 1 << 6;
        /// `Invariant`.
        const INVARIANT = 1 << 7;
    }
}

/// The names in lower case, joined by `+`, as in `flat+per_primitive`.
impl fmt::Display for Interpolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_names(f, self.iter_names().map(|(name, _)| name))
    }
}

/// An input or output of an entry point.
///
/// See [input and output interfaces](https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-iointerfaces).
#[derive(Clone, Copy)]
#[doc(alias("SpvReflectInterfaceVariable", "ReflectInterfaceVariable", "varying"))]
pub struct InterfaceVariable<'m> {
    pub(crate) variable: Variable<'m>,
    pub(crate) entry: EntryPoint<'m>,
}

variable_view!(InterfaceVariable, debug: ty location component built_in);

/// The accessors that a variable and a block's member have in common.
macro_rules! interface_accessors {
    () => {
        /// The first component that it takes in each location; 0 by default.
        pub fn component(self) -> u32 {
            self.decorated().value(Decoration::Component).unwrap_or(0)
        }

        /// Which built-in it is.
        pub fn built_in(self) -> Option<Enumerant<BuiltIn>> {
            self.decorated().value(Decoration::BuiltIn).map(Enumerant::from_raw)
        }

        /// The HLSL semantic, if the compiler recorded it (`-fspv-reflect`).
        pub fn semantic(self) -> Option<&'m str> {
            self.decorated().text(Key::of(Decoration::UserSemantic))
        }

        /// The format of one location's worth of it; `None` for a struct or a boolean.
        pub fn format(self) -> Option<Format> {
            let mut ty = self.ty().without_arrays();
            if let TypeKind::Matrix { column, .. } = ty.kind() {
                ty = column;
            }
            let (scalar, count) = ty.table().components(ty.index)?;
            vector_format(scalar, count)
        }
    };
}

impl<'m> InterfaceVariable<'m> {
    pub(crate) fn decorated(self) -> Decorations<'m> {
        self.variable.decorated()
    }

    pub(crate) fn placement(self) -> Placement {
        Placement::of(self.decorated())
    }

    /// The variable's own location. A built-in has none, nor has a block whose members have theirs.
    pub fn location(self) -> Option<u32> {
        self.variable.location()
    }

    interface_accessors!();

    /// For a fragment output, which of the two sources of blending it is; 0 by default.
    pub fn index(self) -> u32 {
        self.decorated().value(Decoration::Index).unwrap_or(0)
    }

    /// The interpolation. A block's members may add their own.
    pub fn interpolation(self) -> Interpolation {
        self.placement().interpolation
    }

    /// The type for one vertex: without the outer array, in the stages where that takes no locations.
    pub fn vertex_type(self) -> Type<'m> {
        if self.is_per_vertex() { element_or_self(self.ty()) } else { self.ty() }
    }

    /// The type that takes its locations: for one vertex, and for one view.
    fn located_type(self, own: Placement) -> Type<'m> {
        without_views(self.vertex_type(), own)
    }

    /// The same for the whole variable, or for one member of its struct.
    pub(crate) fn located_type_of(self, member: Option<Member<'m>>) -> Type<'m> {
        match member {
            Some(member) => without_views(member.ty(), Placement::of(member.decorated())),
            None => self.located_type(self.placement()),
        }
    }

    /// glslang puts a block's `Patch`, `PerVertexKHR` and `PerTaskNV` on its members.
    fn has_on_block(self, kind: Decoration) -> bool {
        let first_member = self.ty().without_arrays().member(0);
        self.decorated().has(kind) || first_member.is_some_and(|it| it.decorated().has(kind))
    }

    pub(crate) fn is_per_task(self) -> bool {
        self.has_on_block(Decoration::PerTaskNV)
    }

    /// Whether its outer array is one over vertices or primitives, which takes no locations.
    fn is_per_vertex(self) -> bool {
        if !matches!(self.ty().row().shape, Shape::Array { .. }) {
            return false;
        }
        let is_input = self.variable.storage_class() == StorageClass::Input;
        let is_arrayed = match self.entry.stage() {
            Some(Stage::TessellationControl) => true,
            Some(Stage::TessellationEvaluation | Stage::Geometry) => is_input,
            Some(Stage::Mesh) => !is_input,
            Some(Stage::Fragment) => is_input && self.has_on_block(Decoration::PerVertexKHR),
            _ => false,
        };
        is_arrayed && !self.has_on_block(Decoration::Patch)
    }

    /// The members of the block or struct, with their locations in the first element of an array.
    pub fn members(self) -> impl Iterator<Item = InterfaceMember<'m>> + Clone + use<'m> {
        self.placed_members(self.location()).map(move |(member, placement)| InterfaceMember {
            parent: self,
            member,
            location: placement.location,
        })
    }

    /// Each member has its own location, or the one that it inherits in turn from `first`.
    fn placed_members(
        self,
        first: Option<u32>,
    ) -> impl Iterator<Item = (Member<'m>, Placement)> + Clone + use<'m> {
        self.ty().without_arrays().members().scan(first, |next, member| {
            let mut own = Placement::of(member.decorated());
            own.location = if own.built_in.is_some() { None } else { own.location.or(*next) };
            *next = member_span(member, own).map(|taken| taken.end);
            Some((member, own))
        })
    }

    /// Whether its members have `Location` decorations of their own.
    pub(crate) fn has_placed_members(self) -> bool {
        self.members().any(|member| member.decorated().has(Decoration::Location))
    }

    /// All the locations that it takes, as sorted runs with gaps between them. A run that has no
    /// known end, or does not fit in 32 bits, is left out.
    pub fn locations(self) -> Vec<Range<u32>> {
        let own = self.placement();
        let ty = self.located_type(own);
        let members = self.placed_members(own.location);
        // A member that is an array over the views takes fewer locations than its type says.
        let has_views = ty.is_struct() && members.clone().any(|(_, it)| it.is_per_view);
        let runs: Vec<_> = if has_views || self.has_placed_members() {
            members.filter_map(|(member, placement)| member_span(member, placement)).collect()
        } else {
            own.location.and_then(|first| span(first, ty)).into_iter().collect()
        };
        coverage::join(runs)
    }
}

fn member_span(member: Member<'_>, own: Placement) -> Option<Range<u32>> {
    span(own.location?, without_views(member.ty(), own))
}

fn span(first: u32, ty: Type<'_>) -> Option<Range<u32>> {
    Some(first..first.checked_add(ty.row().locations()?)?)
}

/// A member of an input or output block.
#[derive(Clone, Copy)]
pub struct InterfaceMember<'m> {
    pub(crate) parent: InterfaceVariable<'m>,
    member: Member<'m>,
    location: Option<u32>,
}

view_traits!(InterfaceMember, identity: |this| (this.parent, this.member), debug: name ty location built_in);

impl<'m> InterfaceMember<'m> {
    pub(crate) fn decorated(self) -> Decorations<'m> {
        self.member.decorated()
    }

    /// The member as its struct declares it.
    pub fn member(self) -> Member<'m> {
        self.member
    }

    /// The debug name.
    pub fn name(self) -> Option<&'m str> {
        self.member.name()
    }

    /// The type.
    pub fn ty(self) -> Type<'m> {
        self.member.ty()
    }

    /// The first location: its own, or the one that it inherits in turn from the block.
    pub fn location(self) -> Option<u32> {
        self.location
    }

    interface_accessors!();

    /// The interpolation, with its block's.
    pub fn interpolation(self) -> Interpolation {
        Placement::of(self.decorated()).interpolation | self.parent.interpolation()
    }
}

/// The format that holds `count` components of a type as they are.
pub(crate) fn vector_format(scalar: ScalarType, count: u32) -> Option<Format> {
    use Format as F;
    let by_count = match scalar {
        ScalarType::U8 => [F::R8Uint, F::R8G8Uint, F::R8G8B8Uint, F::R8G8B8A8Uint],
        ScalarType::I8 => [F::R8Sint, F::R8G8Sint, F::R8G8B8Sint, F::R8G8B8A8Sint],
        ScalarType::U16 => [F::R16Uint, F::R16G16Uint, F::R16G16B16Uint, F::R16G16B16A16Uint],
        ScalarType::I16 => [F::R16Sint, F::R16G16Sint, F::R16G16B16Sint, F::R16G16B16A16Sint],
        ScalarType::F16 => {
            [F::R16Sfloat, F::R16G16Sfloat, F::R16G16B16Sfloat, F::R16G16B16A16Sfloat]
        }
        ScalarType::U32 => [F::R32Uint, F::R32G32Uint, F::R32G32B32Uint, F::R32G32B32A32Uint],
        ScalarType::I32 => [F::R32Sint, F::R32G32Sint, F::R32G32B32Sint, F::R32G32B32A32Sint],
        ScalarType::F32 => {
            [F::R32Sfloat, F::R32G32Sfloat, F::R32G32B32Sfloat, F::R32G32B32A32Sfloat]
        }
        ScalarType::U64 => [F::R64Uint, F::R64G64Uint, F::R64G64B64Uint, F::R64G64B64A64Uint],
        ScalarType::I64 => [F::R64Sint, F::R64G64Sint, F::R64G64B64Sint, F::R64G64B64A64Sint],
        ScalarType::F64 => {
            [F::R64Sfloat, F::R64G64Sfloat, F::R64G64B64Sfloat, F::R64G64B64A64Sfloat]
        }
        _ => return None,
    };
    by_count.get((count as usize).checked_sub(1)?).copied()
}

/// What the decorations of one variable or member say about its place in an interface.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    pub(crate) location: Option<u32>,
    pub(crate) component: Option<u32>,
    pub(crate) built_in: Option<u32>,
    pub(crate) interpolation: Interpolation,
    /// `PerViewNV`: an array over the views, which takes the locations of one element.
    is_per_view: bool,
    /// `PerTaskNV`: a task's payload, which has offsets and no locations.
    pub(crate) is_per_task: bool,
    /// `PassthroughNV`: an input that is an output too.
    pub(crate) is_passthrough: bool,
}

impl Placement {
    pub(crate) fn of(decorated: Decorations<'_>) -> Self {
        let mut found = Self::default();
        for (kind, value) in decorated.values() {
            match kind {
                Decoration::Location => found.location = found.location.or(Some(value)),
                Decoration::Component => found.component = found.component.or(Some(value)),
                Decoration::BuiltIn => found.built_in = found.built_in.or(Some(value)),
                Decoration::Flat => found.interpolation |= Interpolation::FLAT,
                Decoration::NoPerspective => found.interpolation |= Interpolation::NO_PERSPECTIVE,
                Decoration::Centroid => found.interpolation |= Interpolation::CENTROID,
                Decoration::Sample => found.interpolation |= Interpolation::SAMPLE,
                Decoration::Patch => found.interpolation |= Interpolation::PATCH,
                Decoration::PerPrimitiveEXT => found.interpolation |= Interpolation::PER_PRIMITIVE,
                Decoration::PerVertexKHR => found.interpolation |= Interpolation::PER_VERTEX,
                Decoration::Invariant => found.interpolation |= Interpolation::INVARIANT,
                Decoration::PerViewNV => found.is_per_view = true,
                Decoration::PerTaskNV => found.is_per_task = true,
                Decoration::PassthroughNV => found.is_passthrough = true,
                _ => {}
            }
        }
        found
    }
}

/// The type for one view.
fn without_views(ty: Type<'_>, placement: Placement) -> Type<'_> {
    if placement.is_per_view { element_or_self(ty) } else { ty }
}

fn element_or_self(ty: Type<'_>) -> Type<'_> {
    match ty.kind() {
        TypeKind::Array { element, .. } => element,
        _ => ty,
    }
}

/// The listed variables of one class, in the order of the list. Old modules may list one twice;
/// it comes once.
pub(crate) fn listed(
    entry: EntryPoint<'_>,
    class: StorageClass,
) -> impl Iterator<Item = InterfaceVariable<'_>> {
    let module = entry.module;
    let mut seen = FastSet::default();
    let rows = module.declarations().listed(module.words(), entry.row());
    rows.map(|row| module.variable_at(row))
        .filter(move |variable| variable.storage_class() == class && seen.insert(variable.index))
        .map(move |variable| InterfaceVariable { variable, entry })
}

/// The same by location, and then the built-ins.
pub(crate) fn by_location(
    entry: EntryPoint<'_>,
    class: StorageClass,
) -> Vec<InterfaceVariable<'_>> {
    let key = |it: &InterfaceVariable<'_>| {
        let placement = it.placement();
        let first = placement.location.or_else(|| it.members().next()?.location());
        (first.unwrap_or(u32::MAX), placement.component.unwrap_or(0), it.variable.index)
    };
    let mut found: Vec<_> = listed(entry, class).map(|it| (key(&it), it)).collect();
    found.order_by_key(|&(key, _)| key);
    found.into_iter().map(|(_, variable)| variable).collect()
}

/// The bytes that some workgroup variables take together.
pub(crate) fn workgroup_memory_size<'m>(
    variables: impl Iterator<Item = Variable<'m>>,
) -> Option<u64> {
    // Blocks alias one another, and other variables do not.
    let mut largest_block = 0;
    let mut others = Vec::new();
    for variable in variables {
        let ty = variable.ty();
        if variable.module.decorations_of(ty.id().into()).has(Decoration::Block) {
            largest_block = ty.size()?.max(largest_block);
        } else {
            others.push(ty.footprint(Packing::Std430)?);
        }
    }
    largest_block.checked_add(max_size_in_any_order(&others)?)
}

/// The size of the largest of some ray payloads or hit attributes.
pub(crate) fn largest<'m>(mut variables: impl Iterator<Item = Variable<'m>>) -> Option<u64> {
    variables
        .try_fold(0, |largest, variable| Some(variable.ty().scalar_layout_size()?.max(largest)))
}
