//! From bytes to a stream of instructions and their operands.

mod display;
mod foreign;
mod half;
mod id;
mod instruction;
mod operands;
mod stream;
mod words;

pub(crate) use half::{SmallFloat, f16_to_f64};
pub use id::{Id, TypeId, ValueId};
pub use instruction::Instruction;
pub(crate) use instruction::{Context, read_string, text};
pub use operands::{Operand, Operands};
pub(crate) use stream::{
    check_end, check_not_header, instruction_at, instructions, read_instruction, truncated,
};
pub(crate) use words::{HEADER_WORDS, from_bytes, id_bound, normalize};
