//! Global variables of any kind.

use spirv::{Decoration, StorageClass};

use super::block::{Block, Field, Origin};
use super::decoration::{Decorations, Qualifiers};
use super::ty::Type;
use super::view_traits;
use crate::binary::ValueId;
use crate::error::{StageVariable, quoted};
use crate::grammar::Enumerant;
use crate::module::Module;
use crate::op;
use crate::resource::{Role, VariableRow};
use crate::vulkan::Stage;

/// A global variable. Bindings, push constants, inputs and outputs convert to it.
///
/// See [`OpVariable`](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#OpVariable).
#[derive(Clone, Copy)]
#[doc(alias = "OpVariable")]
pub struct Variable<'m> {
    pub(crate) module: &'m Module<'m>,
    pub(crate) index: u32,
}

view_traits!(Variable, identity: |this| (this.module.address(), this.index), debug: id name storage_class ty);

impl<'m> Variable<'m> {
    pub(crate) fn row(self) -> &'m VariableRow {
        &self.module.declarations().variables[self.index as usize]
    }

    pub(crate) fn decorated(self) -> Decorations<'m> {
        Decorations::new(self.module, self.row().annotations)
    }

    /// The variable's id.
    pub fn id(self) -> ValueId {
        self.row().id
    }

    /// The variable's debug name.
    pub fn name(self) -> Option<&'m str> {
        self.module.name(self.id())
    }

    /// The type of its data. For an untyped variable without one, its pointer type.
    pub fn ty(self) -> Type<'m> {
        self.module.type_at(self.row().ty)
    }

    /// The kind of memory that it is in.
    pub fn storage_class(self) -> Enumerant<StorageClass> {
        self.row().class
    }

    /// The variable's `Location`, by which NV ray tracing finds payloads and callable data.
    pub fn location(self) -> Option<u32> {
        self.decorated().value(Decoration::Location)
    }

    /// The qualifiers of the variable, and those that all members of its struct share.
    pub fn qualifiers(self) -> Qualifiers {
        let members = self.ty().without_arrays().members();
        let mut shared = if members.len() == 0 { Qualifiers::empty() } else { Qualifiers::all() };
        for member in members {
            shared &= member.qualifiers();
            if shared.is_empty() {
                break;
            }
        }
        self.decorated().qualifiers() | shared
    }

    /// The layout of its struct, or of one element of an array of them.
    pub fn block(self) -> Option<Block<'m>> {
        let ty = self.ty().without_arrays();
        ty.is_struct().then(|| self.block_of(ty))
    }

    /// One element of the variable, as its access chains see it.
    pub(crate) fn root_field(self) -> Field<'m> {
        Field::of_type(self.ty().without_arrays()).starting_at(self.base_offset())
    }

    pub(crate) fn block_of(self, ty: Type<'m>) -> Block<'m> {
        let is_push_constants = self.row().role == Role::PushConstants;
        let base = self.base_offset();
        Block::new(ty, Origin::Variable { name: self.name(), is_push_constants, base })
    }

    /// What `MemberOffsetNV` adds to the offset of every member of push constants.
    pub(crate) fn base_offset(self) -> u32 {
        if self.row().role != Role::PushConstants {
            return 0;
        }
        self.placement(Decoration::MemberOffsetNV)
    }

    /// The operand of a decoration that places push constants, which may be on the variable or on
    /// its block; 0 without it.
    pub(crate) fn placement(self, decoration: Decoration) -> u32 {
        let on_block = || self.module.decorations_of(self.ty().id().into()).value(decoration);
        self.decorated().value(decoration).or_else(on_block).unwrap_or(0)
    }

    pub(crate) fn has_initializer(self) -> bool {
        let Some(declaration) = self.module.definition(self.id()) else { return false };
        let typed = declaration.decode().and_then(|it: op::Variable| it.initializer);
        typed.or_else(|| declaration.decode::<op::UntypedVariableKHR>()?.initializer).is_some()
    }

    /// The variable for an error's detail.
    pub(crate) fn in_stage(self, stage: Stage, description: String) -> StageVariable {
        let name = self.name().or_else(|| self.ty().without_arrays().name());
        StageVariable::new(stage, self.id().as_raw(), name, description)
    }

    /// The name and id for a message; the type's name for an anonymous block.
    pub(crate) fn describe(self) -> String {
        match (self.name(), self.ty().without_arrays().name()) {
            (None, Some(block)) => format!("{} ({})", quoted(block), self.id()),
            _ => self.module.describe(self.id()),
        }
    }
}

/// Declares a view that is a [`Variable`] of one kind, with the accessors that all of them share.
macro_rules! variable_view {
    ($view:ident, debug: $($accessor:ident)+) => {
        crate::reflect::view_traits!($view, identity: |this| this.variable, debug: id name $($accessor)+);

        impl<'m> From<$view<'m>> for Variable<'m> {
            fn from(view: $view<'m>) -> Self {
                view.variable
            }
        }

        impl<'m> $view<'m> {
            /// The variable's id.
            pub fn id(self) -> crate::binary::ValueId {
                self.variable.id()
            }

            /// The variable's debug name. An anonymous GLSL block has none; its type does.
            pub fn name(self) -> Option<&'m str> {
                self.variable.name()
            }

            /// The variable's type, with all its array dimensions.
            pub fn ty(self) -> crate::reflect::Type<'m> {
                self.variable.ty()
            }
        }
    };
}

pub(super) use variable_view;
