//! The words for instructions, variables and parts of an entry point in the reasons of needs.

use crate::binary::Instruction;
use crate::error::quoted;
use crate::reflect::{EntryPoint, ExecutionMode, Variable};

/// An instruction and its place, such as "OpAtomicIAdd at word 212".
pub(super) fn placed(instruction: Instruction<'_>) -> String {
    format!("{} at word {}", instruction.opcode(), instruction.word_offset())
}

/// A variable by its name, or else its block's name, or else its id.
pub(super) fn called(variable: Variable<'_>) -> String {
    match variable.name().or_else(|| variable.ty().without_arrays().name()) {
        Some(name) => quoted(name),
        None => variable.id().to_string(),
    }
}

/// Such as "the inputs of the vertex stage `main`".
pub(super) fn part_of(part: &str, entry: EntryPoint<'_>) -> String {
    format!("the {part} of {}", entry.describe())
}

/// Such as "the execution mode Invocations of the geometry stage `main`".
pub(super) fn mode_of(mode: ExecutionMode<'_>, entry: EntryPoint<'_>) -> String {
    format!("the execution mode {} of {}", mode.kind(), entry.describe())
}
