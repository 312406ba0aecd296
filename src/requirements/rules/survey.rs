//! The module that the rules are about, with what earlier rules have noted for later ones.
//!
//! The rules read operands as plain words, so the methods here take ids as `u32`.

use spirv::{Capability, Decoration, Scope, StorageClass};

use super::block_layout::Measures;
use crate::binary::{Id, Instruction, TypeId, ValueId};
use crate::grammar::Enumerant;
use crate::limits::Budget;
use crate::module::Module;
use crate::reflect::{Type, TypeKind, Variable};
use crate::types::ScalarType;

bitflags::bitflags! {
    /// What a module declares. From `CLIP_DISTANCE` on, these are capabilities.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Declared: u32 {
        /// A binding that is an array.
        const DESCRIPTOR_ARRAYS = 1;
        /// An input with 8-bit or 16-bit values.
        const NARROW_INPUT = 1 << 1;
        const COOPERATIVE_MATRIX_TYPE = 1 << 2;
        const COOPERATIVE_MATRIX_NV_TYPE = 1 << 3;
        const COOPERATIVE_VECTOR_TYPE = 1 << 4;
        const TENSOR_TYPE = 1 << 5;
        const WORKGROUP_VARIABLE = 1 << 6;
        const CLIP_DISTANCE = 1 << 7;
        const CULL_DISTANCE = 1 << 8;
        const DESCRIPTOR_HEAP = 1 << 9;
        const TILE_SHADING = 1 << 10;
        const COOPERATIVE_VECTOR = 1 << 11;
        const LONG_VECTOR = 1 << 12;
        const FLOAT_CONTROLS_2 = 1 << 13;
        const RAY_TRACING_NV = 1 << 14;
        const TRANSFORM_FEEDBACK = 1 << 15;
        const PUSH_CONSTANT_BANKS = 1 << 16;
    }
}

impl Declared {
    pub(super) fn by_capability(capability: Enumerant<Capability>) -> Self {
        match capability.known() {
            Some(Capability::ClipDistance) => Self::CLIP_DISTANCE,
            Some(Capability::CullDistance) => Self::CULL_DISTANCE,
            Some(Capability::DescriptorHeapEXT) => Self::DESCRIPTOR_HEAP,
            Some(Capability::TileShadingQCOM) => Self::TILE_SHADING,
            Some(Capability::CooperativeVectorNV) => Self::COOPERATIVE_VECTOR,
            Some(Capability::LongVectorEXT) => Self::LONG_VECTOR,
            Some(Capability::RayTracingNV) => Self::RAY_TRACING_NV,
            Some(Capability::FloatControls2) => Self::FLOAT_CONTROLS_2,
            Some(Capability::TransformFeedback) => Self::TRANSFORM_FEEDBACK,
            Some(Capability::PushConstantBanksNV) => Self::PUSH_CONSTANT_BANKS,
            _ => Self::empty(),
        }
    }
}

pub(super) struct Survey<'m> {
    pub(super) module: &'m Module<'m>,
    pub(super) declared: Declared,
    pub(super) measures: Measures<'m>,
    /// The ids marked `NonUniform`. `indexing::mark_access_chains` adds to them and sorts them.
    pub(super) non_uniform: Vec<u32>,
    /// The workgroup variables that no entry point uses, once `workgroup` has looked for them.
    pub(super) idle_workgroup_variables: Option<Vec<Variable<'m>>>,
    /// Bounds the work for all entry points together. They may share large types, and each one walks
    /// those again.
    pub(super) budget: Budget,
    /// The same for the resources that they share.
    pub(super) listing_budget: Budget,
}

impl<'m> Survey<'m> {
    pub(super) fn new(module: &'m Module<'m>) -> Self {
        let budget = Budget::for_analysis(module.words().len());
        Self {
            module,
            declared: Declared::empty(),
            measures: Measures::new(module.type_table()),
            non_uniform: Vec::new(),
            idle_workgroup_variables: None,
            budget,
            listing_budget: Budget::for_resource_lists(module.words().len()),
        }
    }

    pub(super) fn has(&self, flag: Declared) -> bool {
        self.declared.contains(flag)
    }

    pub(super) fn is_non_uniform(&self, id: u32) -> bool {
        self.non_uniform.binary_search(&id).is_ok()
    }

    pub(super) fn is_decorated(&self, ty: Type<'_>, decoration: Decoration) -> bool {
        self.module.decorations_of(ty.id().into()).has(decoration)
    }

    /// The type that has this id.
    pub(super) fn ty(&self, id: u32) -> Option<Type<'m>> {
        self.module.ty(TypeId::from_raw(id))
    }

    /// The type of the value that has this id. The first call for a value in a function makes the module
    /// index all its code.
    pub(super) fn type_of(&self, value: u32) -> Option<Type<'m>> {
        self.module.ty(self.module.definition(Id::from_raw(value))?.result_type()?)
    }

    /// The storage class that the pointer with this id points into.
    pub(super) fn class_of(&self, pointer: u32) -> Option<StorageClass> {
        match self.type_of(pointer)?.kind() {
            TypeKind::Pointer { storage_class, .. } => storage_class.known(),
            _ => None,
        }
    }

    /// The definition of what is declared before the functions.
    pub(super) fn declaration(&self, id: u32) -> Option<Instruction<'m>> {
        self.module.declarations().index.definition(self.module.words(), Id::from_raw(id))
    }

    pub(super) fn is_constant(&self, id: u32) -> bool {
        self.declaration(id).is_some_and(|it| it.opcode().is_constant())
    }

    /// The value of an integer constant, as it is specialized.
    pub(super) fn unsigned(&self, id: u32) -> Option<u32> {
        self.module.constants().unsigned(self.module.scope(), ValueId::from_raw(id))
    }

    /// The scope that a constant stands for.
    pub(super) fn scope(&self, id: u32) -> Option<Scope> {
        Scope::from_u32(self.unsigned(id)?)
    }

    /// A scalar constant, or one component of a vector. It is read as signed, whatever its type says.
    pub(super) fn signed(&self, id: u32, component: Option<u32>) -> Option<i64> {
        let scope = self.module.scope();
        let id = ValueId::from_raw(id);
        let value = match component {
            Some(at) => self.module.constants().component(scope, id, at),
            None => self.module.constants().scalar(scope, id),
        }?;
        // Shifting up and back down extends the sign.
        let unused = 64 - value.ty().bits();
        Some((value.to_bits() << unused) as i64 >> unused)
    }
}

/// The scalar type of a scalar, a vector or a matrix.
pub(super) fn scalar_of(mut ty: Type<'_>) -> Option<ScalarType> {
    loop {
        ty = match ty.kind() {
            TypeKind::Scalar(scalar) => return Some(scalar),
            TypeKind::Vector { element, .. } | TypeKind::Matrix { column: element, .. } => element,
            _ => return None,
        };
    }
}
