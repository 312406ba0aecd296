//! One instruction, as a view of its words.

use std::ffi::CStr;

use super::operands::{Operand, Operands};
use super::{Id, TypeId, ValueId};
use crate::error::{Error, ErrorKind, excerpt};
use crate::grammar::Opcode;

/// One instruction of a module. It prints as a line of `spirv-dis --raw-id`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction<'a> {
    /// Never empty.
    pub(super) words: &'a [u32],
    /// In words from the start of the module.
    offset: u32,
    context: Context,
}

/// What only the rest of the module can say about an instruction's literals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Context {
    /// Nothing, or that its numbers are unsigned and take one word.
    None,
    /// Signed integers of one word.
    Signed,
    /// Signed integers of two words.
    WideSigned,
    /// Unsigned integers of two words.
    WideUnsigned,
    Half,
    /// Floats of one or two words.
    Float,
    /// Its literal is the number of an instruction of `GLSL.std.450`.
    GlslStd450,
}

impl<'a> Instruction<'a> {
    pub(crate) fn new(words: &'a [u32], offset: u32) -> Self {
        Self { words, offset, context: Context::None }
    }

    /// The instruction's opcode.
    pub fn opcode(self) -> Opcode {
        Opcode::from_raw(self.word(0) as u16)
    }

    /// All its words, starting with the one that holds the word count and opcode.
    pub fn words(self) -> &'a [u32] {
        self.words
    }

    /// Where it starts, in words from the start of the module.
    pub fn word_offset(self) -> usize {
        self.offset() as usize
    }

    /// The id that it defines.
    pub fn result_id(self) -> Option<Id> {
        match self.opcode().shape().result_at {
            0 => None,
            at => self.words.get(usize::from(at)).copied().map(Id),
        }
    }

    /// The type of the id that it defines.
    pub fn result_type(self) -> Option<TypeId> {
        if self.opcode().has_result_type() { self.words.get(1).copied().map(TypeId) } else { None }
    }

    /// The instruction's operands by the grammar, which together cover every word after the first.
    pub fn operands(self) -> Operands<'a> {
        Operands::new(self)
    }

    pub(crate) fn offset(self) -> u32 {
        self.offset
    }

    pub(crate) fn end(self) -> usize {
        self.offset() as usize + self.words.len()
    }

    /// A word by position; 0, which is never an id, past the end.
    ///
    /// Prefer [`decode`](Self::decode). This is for the scan, and for a word that a whole family of
    /// opcodes has in one place, such as the result of any type or constant.
    pub(crate) fn word(self, at: usize) -> u32 {
        self.words.get(at).copied().unwrap_or(0)
    }

    pub(crate) fn words_from(self, at: usize) -> &'a [u32] {
        self.words.get(at..).unwrap_or_default()
    }

    pub(crate) fn with_context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    pub(super) fn context(self) -> Context {
        self.context
    }

    /// Visits every id after the result, and every word that the grammar cannot explain.
    pub(crate) fn try_for_each_input<E>(
        self,
        visit: impl FnMut(Id) -> Result<(), E>,
    ) -> Result<(), E> {
        self.try_for_each_input_in(u32::MAX, visit)
    }

    /// The same, but free to skip word `n` if bit `n` of `wanted` is clear.
    pub(crate) fn try_for_each_input_in<E>(
        self,
        wanted: u32,
        mut visit: impl FnMut(Id) -> Result<(), E>,
    ) -> Result<(), E> {
        let shape = self.opcode().shape();
        if self.words.len() > usize::from(shape.fixed_words) {
            return self.inputs_by_operand().into_iter().try_for_each(visit);
        }
        // Each turn visits the word of the lowest bit, and clears that bit. Without bits, the
        // position is 32, which is past the end: `fixed_words` is 32 at most.
        let mut positions = shape.input_bits & wanted;
        while let Some(&word) = self.words.get(positions.trailing_zeros() as usize) {
            visit(Id(word))?;
            positions &= positions - 1;
        }
        Ok(())
    }

    /// The slow way, for an instruction in which a word's position does not tell what it is.
    #[cold]
    fn inputs_by_operand(self) -> Vec<Id> {
        let mut inputs = Vec::new();
        for operand in self.operands() {
            match operand {
                Operand::Id(id) => inputs.push(id),
                Operand::Unknown(words) => inputs.extend(words.iter().copied().map(Id)),
                _ => {}
            }
        }
        inputs
    }

    /// The ids that it takes, for a rule that holds for many opcodes alike.
    pub(crate) fn inputs(self) -> impl Iterator<Item = ValueId> {
        self.operands().filter_map(|operand| match operand {
            Operand::Id(id) => Some(ValueId(id.0)),
            _ => None,
        })
    }

    pub(crate) fn for_each_input(self, mut visit: impl FnMut(Id)) {
        let Ok(()) = self.try_for_each_input(|id| {
            visit(id);
            Ok::<(), std::convert::Infallible>(())
        });
    }

    /// An error that shows this instruction and has its offset.
    #[cold]
    pub(crate) fn error(self, kind: ErrorKind, cause: impl std::fmt::Display) -> Error {
        let text = super::operands::Untyped(self).to_string();
        Error::new(kind, format!("{cause}, in `{}`", excerpt(&text))).at(self.offset())
    }

    /// The error for an instruction that is too short.
    #[cold]
    pub(crate) fn lacks_operand(self) -> Error {
        self.error(ErrorKind::Malformed, "the file is damaged: an operand is missing")
    }
}

/// Splits a literal string from the words that follow it; `None` without a terminator.
pub(crate) fn read_string(words: &[u32]) -> Option<(&CStr, &[u32])> {
    let string = CStr::from_bytes_until_nul(bytemuck::cast_slice(words)).ok()?;
    Some((string, words.get(string.count_bytes() / 4 + 1..)?))
}

/// A name, unless it is empty or not UTF-8.
pub(crate) fn text(string: &CStr) -> Option<&str> {
    string.to_str().ok().filter(|text| !text.is_empty())
}
