//! Entry points as they are declared.

use std::ffi::CStr;

use spirv::{ExecutionMode, ExecutionModel};

use super::declarations::Declarations;
use crate::binary::{Id, Instruction, ValueId, read_string};
use crate::error::Result;
use crate::grammar::Enumerant;
use crate::index::{Key, Span};
use crate::op;
use crate::types::{Constants, Scope};

#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryRow {
    pub(crate) offset: u32,
    pub(crate) model: Enumerant<ExecutionModel>,
    pub(crate) function: Id,
    /// The words of the module that list its variables.
    pub(crate) interface: Span,
}

impl EntryRow {
    pub(super) fn read(instruction: Instruction<'_>) -> Result<Self> {
        let op::EntryPoint { model, function, interface, .. } = instruction.require()?;
        // The list is the last operand.
        let interface = Span::new(instruction.end() - interface.len(), instruction.end());
        Ok(Self { offset: instruction.offset(), model, function, interface })
    }

    pub(crate) fn name<'w>(&self, words: &'w [u32]) -> &'w CStr {
        read_string(self.words_from_name(words)).map_or(c"", |(name, _)| name)
    }

    /// The module, from where the name starts.
    fn words_from_name<'w>(&self, words: &'w [u32]) -> &'w [u32] {
        words.get(self.offset as usize + 3..).unwrap_or_default()
    }
}

impl Declarations {
    /// The rows of the variables that an entry point lists. Old modules may list one twice.
    #[inline]
    pub(crate) fn listed<'a>(
        &'a self,
        words: &'a [u32],
        entry: &EntryRow,
    ) -> impl Iterator<Item = u32> + use<'a> {
        entry.interface.of(words).iter().filter_map(|&id| self.index.variable_row(Id(id)))
    }

    /// The `WorkgroupSize` built-in, or else `LocalSizeId` or `LocalSize`.
    pub(crate) fn workgroup_size(
        &self,
        scope: Scope<'_>,
        constants: &Constants,
        entry: &EntryRow,
    ) -> Option<[u32; 3]> {
        if let Some(built_in) = self.workgroup_size {
            let axis = |at| constants.component(scope, built_in, at)?.as_integer()?.try_into().ok();
            return Some([axis(0)?, axis(1)?, axis(2)?]);
        }
        if let Some(ids) = self.three_parameters(scope.words, entry, ExecutionMode::LocalSizeId) {
            let [x, y, z] = ids.map(|id| constants.unsigned(scope, ValueId(id)));
            return Some([x?, y?, z?]);
        }
        self.three_parameters(scope.words, entry, ExecutionMode::LocalSize)
    }

    /// The parameters of an execution mode that has three, if the entry point has that mode.
    fn three_parameters(
        &self,
        words: &[u32],
        entry: &EntryRow,
        mode: ExecutionMode,
    ) -> Option<[u32; 3]> {
        let mut annotations = self.index.walk(self.index.annotations_of(entry.function));
        let found =
            annotations.find(|it| it.key == Key::EXECUTION_MODE && it.value == mode as u32)?;
        found.parameters(words).first_chunk().copied()
    }
}
