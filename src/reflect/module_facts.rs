//! A module's header, its opening section, and its instructions.

use std::fmt;

use spirv::{AddressingModel, Capability, MemoryModel};

use crate::binary::{HEADER_WORDS, Id, Instruction, instructions, text};
use crate::grammar::{Enumerant, Generator};
use crate::module::Module;
use crate::op::{self, TypedOp};

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: u8,
    minor: u8,
}

impl Version {
    /// The version `major.minor`, to compare with.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// The 1 of 1.6.
    pub const fn major(self) -> u8 {
        self.major
    }

    /// The 6 of 1.6.
    pub const fn minor(self) -> u8 {
        self.minor
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// # The header and the opening section
impl Module<'_> {
    /// The version of SPIR-V.
    pub fn version(&self) -> Version {
        let [_, major, minor, _] = self.words()[1].to_be_bytes();
        Version { major, minor }
    }

    /// The tool that wrote the module.
    pub fn generator(&self) -> Generator {
        Generator::from_raw(self.words()[2])
    }

    /// The capabilities that it declares, in its order.
    pub fn capabilities(&self) -> impl Iterator<Item = Enumerant<Capability>> + Clone {
        self.declared::<op::Capability>().map(|declared| declared.capability)
    }

    /// The extensions that it declares, in its order.
    pub fn extensions(&self) -> impl Iterator<Item = &str> + Clone {
        self.declared::<op::Extension<'_>>().filter_map(|declared| text(declared.name))
    }

    /// Its addressing model.
    pub fn addressing_model(&self) -> Enumerant<AddressingModel> {
        let declared = self.declared::<op::MemoryModel>().next();
        declared.map_or(AddressingModel::Logical.into(), |declared| declared.addressing)
    }

    /// Its memory model.
    pub fn memory_model(&self) -> Enumerant<MemoryModel> {
        let declared = self.declared::<op::MemoryModel>().next();
        declared.map_or(MemoryModel::Simple.into(), |declared| declared.memory)
    }

    /// The instructions before the first function.
    pub(super) fn preamble(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        instructions(&self.words()[..self.declarations().end], HEADER_WORDS as u32)
    }

    fn declared<'m, T: TypedOp<'m>>(&'m self) -> impl Iterator<Item = T> + Clone {
        self.preamble().filter_map(Instruction::decode)
    }
}

/// # Instructions and ids
impl Module<'_> {
    /// Every instruction, in order.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        instructions(self.words(), HEADER_WORDS as u32).map(|found| self.with_context(found))
    }

    /// The instruction that defines an id.
    pub fn definition(&self, id: impl Into<Id>) -> Option<Instruction<'_>> {
        Some(self.with_context(self.declarations().index.any_definition(self.words(), id.into())?))
    }

    /// The debug name of an id, unless it is empty or not UTF-8.
    pub fn name(&self, id: impl Into<Id>) -> Option<&str> {
        self.declarations().index.name(self.words(), id)
    }

    /// The name and id, for a message.
    pub(crate) fn describe(&self, id: impl Into<Id>) -> String {
        self.declarations().index.describe(self.words(), id)
    }

    /// What tells this module's views from another's.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self.declarations()).addr()
    }

    /// Whether rows of one are rows of the other, as for a clone or a specialization.
    #[inline]
    pub(crate) fn has_same_words(&self, other: &Module<'_>) -> bool {
        std::ptr::eq(self.words(), other.words()) || self.words() == other.words()
    }

    fn with_context<'m>(&'m self, instruction: Instruction<'m>) -> Instruction<'m> {
        self.declarations().index.with_context(self.words(), instruction)
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("version", &format_args!("{}", self.version()))
            .field("words", &self.words().len())
            .field("entry_points", &self.entry_points().collect::<Vec<_>>())
            .field("bindings", &self.bindings().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}
