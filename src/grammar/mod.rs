//! What Khronos's grammar says about opcodes, operands and enumerants.

mod enumerant;
#[rustfmt::skip]
mod generated;
mod generator;
mod opcode;
mod predicates;
mod rows;

pub use enumerant::{Enumerant, SpirvEnum};
pub use generated::{OpcodeClass, OperandKind};
pub use generator::Generator;
pub use opcode::Opcode;
pub(crate) use rows::Category;
pub use rows::{OperandSpec, Quantifier};
