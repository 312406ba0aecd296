#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![deny(missing_docs, missing_debug_implementations)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::unreachable)]
#![warn(clippy::missing_errors_doc)]
#![cfg_attr(docsrs, feature(doc_cfg))]

// Names are borrowed from the words as bytes, which SPIR-V packs from the low end.
#[cfg(target_endian = "big")]
compile_error!("spirv-lens needs a little-endian target");

// In the order of the data: each uses only those above it.
mod error;
mod hash;
mod limits;

pub mod vulkan;

mod grammar;

mod binary;

mod op;

mod index;

mod types;

mod resource;

mod usage;

mod module;

pub mod reflect;

pub mod edit;

pub mod pipeline;

mod interop;

pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "ash-0-38")]
pub use interop::ash_0_38;
pub use module::Module;
pub use pipeline::layout::PipelineLayout;
pub use reflect::binding::Binding;
pub use reflect::block::{Block, Field};
pub use reflect::entry_point::EntryPoint;
pub use reflect::specialization::Specialization;
pub use reflect::usage::Access;
pub use spirv;
pub use vulkan::descriptor::DescriptorType;
pub use vulkan::stage::{Stage, Stages};

/// Instructions, operands and opcodes, for writing passes of your own.
///
/// ```
/// use spirv_lens::{Module, instruction::op};
///
/// let bytes = std::fs::read("fixtures/particles.comp.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// for store in module.instructions().filter_map(|found| found.decode::<op::Store>()) {
///     if let Some(pointer) = module.definition(store.pointer) {
///         println!("{pointer}"); // %52 = OpAccessChain %51 %20 %22 %50 %23
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub mod instruction {
    pub use crate::binary::{Id, Instruction, Operand, Operands, TypeId, ValueId};
    pub use crate::grammar::{Opcode, OpcodeClass, OperandKind, OperandSpec, Quantifier};

    /// Typed op structs for [`Instruction::decode`]. Their fields are the specification's operands.
    pub mod op {
        pub use crate::op::*;
    }
}
