//! The decorations that place an input or output, read in one pass.

use spirv::Decoration;

use super::Interpolation;
use crate::reflect::decoration::Decorations;
use crate::reflect::{Type, TypeKind};

/// What the decorations of one variable or member say about its place in an interface.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    pub(crate) location: Option<u32>,
    pub(crate) component: Option<u32>,
    pub(crate) built_in: Option<u32>,
    pub(crate) interpolation: Interpolation,
    /// `PerViewNV`: an array over the views, which takes the locations of one element.
    pub(crate) is_per_view: bool,
    /// `PerTaskNV`: a task's payload, which has offsets and no locations.
    pub(crate) is_per_task: bool,
    /// `PassthroughNV`: an input that is an output too.
    pub(crate) is_passthrough: bool,
}

impl Placement {
    #[inline]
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
pub(super) fn without_views(ty: Type<'_>, placement: Placement) -> Type<'_> {
    if placement.is_per_view { element_or_self(ty) } else { ty }
}

pub(super) fn element_or_self(ty: Type<'_>) -> Type<'_> {
    match ty.kind() {
        TypeKind::Array { element, .. } => element,
        _ => ty,
    }
}
