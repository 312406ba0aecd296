//! The inputs and outputs of a stage, and the locations that they take.

use std::fmt;
use std::ops::Range;

use spirv::{BuiltIn, Decoration, StorageClass};

use crate::grammar::Enumerant;
use crate::index::Key;
use crate::reflect::decoration::{Decorations, write_names};
use crate::reflect::variable::{Variable, variable_view};
use crate::reflect::view_traits;
use crate::reflect::{EntryPoint, Member, Type, TypeKind};
use crate::types::ScalarType;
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

impl Interpolation {
    fn of(decorated: Decorations<'_>) -> Self {
        use Decoration::{
            Centroid, Flat, Invariant, NoPerspective, Patch, PerPrimitiveEXT, PerVertexKHR, Sample,
        };
        decorated.flags(&[
            Flat,
            NoPerspective,
            Centroid,
            Sample,
            Patch,
            PerPrimitiveEXT,
            PerVertexKHR,
            Invariant,
        ])
    }
}

/// The names in lower case, joined by `+`, as in `flat+per_primitive`.
impl fmt::Display for Interpolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_names(f, self.iter_names().map(|(name, _)| name))
    }
}

/// An input or output of an entry point.
#[derive(Clone, Copy)]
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

        /// Its HLSL semantic, if the compiler recorded it (`-fspv-reflect`).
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

    /// Its own location. A built-in has none, nor has a block whose members have theirs.
    pub fn location(self) -> Option<u32> {
        self.variable.location()
    }

    interface_accessors!();

    /// For a fragment output, which of the two sources of blending it is; 0 by default.
    pub fn index(self) -> u32 {
        self.decorated().value(Decoration::Index).unwrap_or(0)
    }

    /// Its interpolation. A block's members may add their own.
    pub fn interpolation(self) -> Interpolation {
        Interpolation::of(self.decorated())
    }

    /// Its type for one vertex: without the outer array, in the stages where that takes no locations.
    pub fn vertex_type(self) -> Type<'m> {
        match self.ty().kind() {
            TypeKind::Array { element, .. } if self.is_per_vertex() => element,
            _ => self.ty(),
        }
    }

    fn is_per_vertex(self) -> bool {
        // glslang puts a block's `Patch` and `PerVertexKHR` on its members.
        let first_member = self.ty().without_arrays().member(0);
        let has = |kind| {
            self.decorated().has(kind)
                || first_member.is_some_and(|member| member.decorated().has(kind))
        };
        let is_input = self.variable.storage_class() == StorageClass::Input;
        !has(Decoration::Patch)
            && match self.entry.stage() {
                Some(Stage::TessellationControl) => true,
                Some(Stage::TessellationEvaluation | Stage::Geometry) => is_input,
                Some(Stage::Mesh) => !is_input,
                Some(Stage::Fragment) => is_input && has(Decoration::PerVertexKHR),
                _ => false,
            }
    }

    /// The members of its block or struct, with their locations in the first element of an array.
    pub fn members(self) -> impl Iterator<Item = InterfaceMember<'m>> + Clone + use<'m> {
        self.ty().without_arrays().members().scan(self.location(), move |next, member| {
            let decorated = member.decorated();
            let location = decorated
                .value(Decoration::Location)
                .or(*next)
                .filter(|_| !decorated.has(Decoration::BuiltIn));
            *next = location.and_then(|first| span(first, member.ty())).map(|taken| taken.end);
            Some(InterfaceMember { parent: self, member, location })
        })
    }

    /// Whether its members have `Location` decorations of their own.
    pub(crate) fn has_placed_members(self) -> bool {
        self.members().any(|member| member.decorated().has(Decoration::Location))
    }

    /// All the locations that it takes, as sorted runs with gaps between them. A run that has no
    /// known end, or does not fit in 32 bits, is left out.
    pub fn locations(self) -> Vec<Range<u32>> {
        if !self.has_placed_members() {
            return self
                .location()
                .and_then(|first| span(first, self.vertex_type()))
                .into_iter()
                .collect();
        }
        crate::reflect::usage::coverage::join(
            self.members().filter_map(|member| span(member.location?, member.ty())).collect(),
        )
    }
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

    /// Its debug name.
    pub fn name(self) -> Option<&'m str> {
        self.member.name()
    }

    /// Its type.
    pub fn ty(self) -> Type<'m> {
        self.member.ty()
    }

    /// Its first location: its own, or the one that it inherits in turn from the block.
    pub fn location(self) -> Option<u32> {
        self.location
    }

    interface_accessors!();

    /// Its interpolation, with its block's.
    pub fn interpolation(self) -> Interpolation {
        Interpolation::of(self.decorated()) | self.parent.interpolation()
    }
}

/// The format that holds `count` components of a type as they are.
pub(crate) fn vector_format(scalar: ScalarType, count: u32) -> Option<Format> {
    // Within one type, Vulkan numbers the formats of one to four components evenly.
    let (single, step) = match scalar {
        ScalarType::U8 | ScalarType::I8 => {
            let unsigned =
                [Format::R8Uint, Format::R8G8Uint, Format::R8G8B8Uint, Format::R8G8B8A8Uint];
            let unsigned = unsigned.get((count as usize).checked_sub(1)?)?;
            return Format::from_raw(unsigned.as_raw() + i32::from(scalar.is_signed_integer()));
        }
        ScalarType::U16 => (Format::R16Uint, 7),
        ScalarType::I16 => (Format::R16Sint, 7),
        ScalarType::F16 => (Format::R16Sfloat, 7),
        ScalarType::U32 => (Format::R32Uint, 3),
        ScalarType::I32 => (Format::R32Sint, 3),
        ScalarType::F32 => (Format::R32Sfloat, 3),
        ScalarType::U64 => (Format::R64Uint, 3),
        ScalarType::I64 => (Format::R64Sint, 3),
        ScalarType::F64 => (Format::R64Sfloat, 3),
        _ => return None,
    };
    (1..=4)
        .contains(&count)
        .then(|| Format::from_raw(single.as_raw() + step * (count as i32 - 1)))?
}
