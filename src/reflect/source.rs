//! What a module says of its source.

use std::borrow::Cow;

use spirv::SourceLanguage;

use super::view_traits;
use crate::binary::{Instruction, instructions, text};
use crate::grammar::{Enumerant, Opcode};
use crate::module::Module;
use crate::op;

/// One source file of a module, from an `OpSource`.
///
/// See [`OpSource`](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#OpSource).
#[derive(Clone, Copy)]
#[doc(alias = "OpSource")]
pub struct Source<'m> {
    module: &'m Module<'m>,
    declared: op::Source<'m>,
    end: u32,
}

view_traits!(Source, identity: |source| (source.module.address(), source.end), debug: language version file);

impl<'m> Source<'m> {
    pub(crate) fn of(module: &'m Module<'m>, instruction: Instruction<'m>) -> Option<Self> {
        Some(Self { module, declared: instruction.decode()?, end: instruction.end() as u32 })
    }

    /// The language.
    pub fn language(self) -> Enumerant<SourceLanguage> {
        self.declared.language
    }

    /// The language's version, such as 460 for GLSL or 600 for HLSL.
    pub fn version(self) -> u32 {
        self.declared.version
    }

    /// The file's name.
    pub fn file(self) -> Option<&'m str> {
        text(self.module.definition(self.declared.file?)?.decode::<op::String<'_>>()?.string)
    }

    /// The embedded text, joined with its continuations. Bytes that are not UTF-8 are replaced.
    pub fn text(self) -> Option<Cow<'m, str>> {
        let first = self.declared.text?;
        let following = instructions(self.module.words(), self.end);
        let mut continued =
            following.take_while(|next| next.opcode() == Opcode::SourceContinued).peekable();
        if continued.peek().is_none() {
            return Some(first.to_string_lossy());
        }
        // A compiler may split the text inside a character, so the bytes are joined first.
        let mut bytes = first.to_bytes().to_vec();
        for part in continued.filter_map(|next| next.decode::<op::SourceContinued<'_>>()) {
            bytes.extend(part.text.to_bytes());
        }
        Some(String::from_utf8_lossy(&bytes).into_owned().into())
    }
}
