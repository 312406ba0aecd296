//! Execution modes.

use super::view_traits;
use crate::binary::ValueId;
use crate::grammar::{Category, Enumerant, OperandKind};
use crate::module::Module;

/// An execution mode of an entry point, such as `OutputVertices 3`.
///
/// See [the list of execution modes](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#Execution_Mode).
#[derive(Clone, Copy)]
#[doc(alias = "OpExecutionMode")]
pub struct ExecutionMode<'m> {
    pub(super) module: &'m Module<'m>,
    pub(super) kind: Enumerant<spirv::ExecutionMode>,
    pub(super) parameters: &'m [u32],
}

view_traits!(ExecutionMode, identity: |mode| (mode.module.address(), mode.kind, mode.parameters), debug: kind parameters);

impl<'m> ExecutionMode<'m> {
    /// Which mode it is.
    pub fn kind(self) -> Enumerant<spirv::ExecutionMode> {
        self.kind
    }

    /// The words of its parameters: literals or ids, as its kind has them.
    pub fn parameters(self) -> &'m [u32] {
        self.parameters
    }

    /// The value of a parameter: the literal, or the integer constant that the id stands for.
    pub fn value(self, position: usize) -> Option<u32> {
        let word = *self.parameters.get(position)?;
        let spec =
            OperandKind::ExecutionMode.enumerant_parameters(self.kind.as_raw())?.get(position)?;
        if spec.kind().category() != Category::Id {
            return Some(word);
        }
        self.module.constants().unsigned(self.module.scope(), ValueId(word))
    }
}
