//! The module that the rules are about, with what earlier rules have noted for later ones.

use spirv::{Capability, Decoration, Scope, StorageClass};

use super::block_layout::Measures;
use crate::binary::{Instruction, ValueId};
use crate::grammar::Enumerant;
use crate::hash::FastSet;
use crate::limits::Budget;
use crate::module::Module;
use crate::reflect::{Type, TypeKind, Variable};
use crate::types::ScalarType;

bitflags::bitflags! {
    /// The kinds of variables, types and instructions that a module has.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Contents: u32 {
        /// A binding that is an array.
        const DESCRIPTOR_ARRAYS = 1;
        /// An input with 8-bit or 16-bit values.
        const NARROW_INPUT = 1 << 1;
        const COOPERATIVE_MATRIX_TYPE = 1 << 2;
        const COOPERATIVE_MATRIX_NV_TYPE = 1 << 3;
        const COOPERATIVE_VECTOR_TYPE = 1 << 4;
        const TENSOR_TYPE = 1 << 5;
        const WORKGROUP_VARIABLE = 1 << 6;
        /// An instruction that a device may support in some stages only.
        const SUBGROUP_OPERATIONS = 1 << 7;
        /// An array of descriptors is indexed in a way that only tracing can follow.
        const INDIRECT_INDEXING = 1 << 8;
        /// Vertices go to a stream other than the first.
        const LATER_STREAMS = 1 << 9;
        const SPLIT_BARRIER = 1 << 10;
    }
}

pub(super) struct Survey<'m> {
    pub(super) module: &'m Module<'m>,
    pub(super) contents: Contents,
    capabilities: FastSet<Enumerant<Capability>>,
    pub(super) measures: Measures<'m>,
    /// The ids marked `NonUniform`. `indexing::mark_access_chains` adds to them and sorts them.
    pub(super) non_uniform: Vec<ValueId>,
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
        Self {
            module,
            contents: Contents::empty(),
            capabilities: module.capabilities().collect(),
            measures: Measures::new(module.type_table()),
            non_uniform: Vec::new(),
            idle_workgroup_variables: None,
            budget: Budget::for_analysis(module.words().len()),
            listing_budget: Budget::for_resource_lists(module.words().len()),
        }
    }

    pub(super) fn has(&self, flag: Contents) -> bool {
        self.contents.contains(flag)
    }

    pub(super) fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability.into())
    }

    pub(super) fn is_non_uniform(&self, id: ValueId) -> bool {
        self.non_uniform.binary_search(&id).is_ok()
    }

    pub(super) fn is_decorated(&self, ty: Type<'_>, decoration: Decoration) -> bool {
        self.module.decorations_of(ty.id().into()).has(decoration)
    }

    pub(super) fn result_type(&self, instruction: Instruction<'_>) -> Option<Type<'m>> {
        self.module.ty(instruction.result_type()?)
    }

    /// The type of the value that has this id. The first call for a value in a function makes the module
    /// index all its code.
    pub(super) fn type_of(&self, value: ValueId) -> Option<Type<'m>> {
        self.result_type(self.module.definition(value)?)
    }

    /// The storage class that the pointer with this id points into.
    pub(super) fn class_of(&self, pointer: ValueId) -> Option<StorageClass> {
        match self.type_of(pointer)?.kind() {
            TypeKind::Pointer { storage_class, .. } => storage_class.known(),
            _ => None,
        }
    }

    /// The definition of what is declared before the functions.
    pub(super) fn declaration(&self, id: ValueId) -> Option<Instruction<'m>> {
        self.module.declarations().index.definition(self.module.words(), id)
    }

    pub(super) fn is_constant(&self, id: ValueId) -> bool {
        self.declaration(id).is_some_and(|it| it.opcode().is_constant())
    }

    /// The value of an integer constant, as it is specialized.
    pub(super) fn unsigned(&self, id: ValueId) -> Option<u32> {
        self.module.constants().unsigned(self.module.scope(), id)
    }

    /// The scope that a constant stands for.
    pub(super) fn scope(&self, id: ValueId) -> Option<Scope> {
        Scope::from_u32(self.unsigned(id)?)
    }

    /// A scalar constant, or one component of a vector. It is read as signed, whatever its type says.
    pub(super) fn signed(&self, id: ValueId, component: Option<u32>) -> Option<i64> {
        let scope = self.module.scope();
        let value = match component {
            Some(at) => self.module.constants().component(scope, id, at),
            None => self.module.constants().scalar(scope, id),
        }?;
        Some(value.signed())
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
