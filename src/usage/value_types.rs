//! What the tracer asks about types, and about the types of values.

use spirv::StorageClass;

use super::origins::Origin;
use super::trace::{Resolution, Tracer};
use crate::binary::{TypeId, ValueId};
use crate::grammar::Enumerant;
use crate::types::{Holds, Shape, TypeRow};

/// The memory that a pointer type points to.
pub(super) struct Pointee {
    pub(super) class: Enumerant<StorageClass>,
    /// Empty for an untyped pointer.
    pub(super) holds: Holds,
}

impl<'a> Tracer<'a> {
    #[inline]
    pub(super) fn row(&self, ty: TypeId) -> Option<&'a TypeRow> {
        self.declarations.types.row(&self.declarations.index, ty)
    }

    #[inline]
    pub(super) fn holds(&self, ty: TypeId) -> Holds {
        self.row(ty).map_or(Holds::empty(), |row| row.holds)
    }

    /// `None` for a type that is not a pointer.
    pub(super) fn pointee(&self, ty: &TypeRow) -> Option<Pointee> {
        let Shape::Pointer { class, pointee } = ty.shape else { return None };
        let holds = pointee.map_or(Holds::empty(), |data| self.declarations.types[data].holds);
        Some(Pointee { class, holds })
    }

    /// Whether values of this type matter at the tracer's resolution.
    #[inline]
    pub(super) fn is_traced(&self, ty: TypeId) -> bool {
        let Some(row) = self.row(ty) else { return false };
        if !matches!(self.resolution, Resolution::Everything(_)) {
            return row.holds.contains(Holds::RESOURCE);
        }
        // Any pointer or handle may lead to a global variable, but for one to plain local data.
        match self.pointee(row) {
            Some(pointee) if pointee.class == StorageClass::Function => !pointee.holds.is_empty(),
            _ => !row.holds.is_empty(),
        }
    }

    /// The type of a value. It is known for declarations, parameters, values with an origin, and
    /// device addresses if those are traced. For other values in code it may be `None`.
    #[inline]
    pub(super) fn type_of(&self, value: ValueId) -> Option<&'a TypeRow> {
        let ty = match self.origins.noted_type(value) {
            Some(noted) => noted,
            None => self.declarations.index.definition(self.words, value)?.result_type()?,
        };
        self.row(ty)
    }

    /// Whether it points into a storage class whose handles are descriptors.
    pub(super) fn points_to_descriptors(&self, pointer: ValueId) -> bool {
        let Some(pointee) = self.pointee_of(pointer) else { return false };
        pointee.class == StorageClass::UniformConstant
            || pointee.class == StorageClass::TileAttachmentQCOM
    }

    pub(super) fn points_to_handles(&self, pointer: ValueId) -> bool {
        self.pointee_of(pointer).is_some_and(|pointee| pointee.holds.contains(Holds::HANDLE))
    }

    fn pointee_of(&self, pointer: ValueId) -> Option<Pointee> {
        self.pointee(self.type_of(pointer)?)
    }

    /// Whether it is an untyped pointer with an origin. That changes only the path, so the answer
    /// is always false when whole resources are traced.
    #[inline]
    pub(super) fn is_untyped(&self, pointer: ValueId) -> bool {
        if !self.follows_paths() || !self.declarations.types.has_untyped_pointers {
            return false;
        }
        if self.origins.of(pointer) == Origin::None {
            return false;
        }
        self.type_of(pointer)
            .is_some_and(|ty| matches!(ty.shape, Shape::Pointer { pointee: None, .. }))
    }

    /// Whether a value is an acceleration structure, or points to one.
    pub(super) fn is_acceleration_structure(&self, value: ValueId) -> bool {
        let Some(ty) = self.type_of(value) else { return false };
        let shape = match ty.shape {
            Shape::Pointer { pointee: Some(pointee), .. } => self.declarations.types[pointee].shape,
            shape => shape,
        };
        matches!(shape, Shape::AccelerationStructure)
    }
}
