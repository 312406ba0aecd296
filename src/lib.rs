//! Reflects SPIR-V shaders, and merges them into a Vulkan pipeline layout.
//!
//! ```
//! use spirv_lens::{Module, PipelineLayout};
//!
//! let vert = std::fs::read("fixtures/forward.vert.spv")?;
//! let frag = std::fs::read("fixtures/forward.frag.spv")?;
//! let (vert, frag) = (Module::from_bytes(&vert)?, Module::from_bytes(&frag)?);
//! let (vs, fs) = (vert.entry_point("main")?, frag.entry_point("main")?);
//! vs.check_feeds(fs)?;
//!
//! let layout = PipelineLayout::builder([vs, fs]).runtime_array_count(1024).build()?;
//! assert_eq!(layout.sets().len(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Read a shader | [`Module`], and its [`EntryPoint`]s and [`Binding`]s |
//! | Create a pipeline | [`PipelineLayout::builder`], [`Module::specialize`], [`EntryPoint::vertex_input`] |
//! | Create a device, or check one | [`Module::requirements`], [`Requirements::of_pipeline`] |
//! | Fill a buffer | [`Block::field`], [`Block::check_type`] |
//! | Generate Rust structs | `codegen::StructGenerator`, with the feature `codegen` |
//! | Place barriers | [`EntryPoint::access`], [`EntryPoint::usage`] |
//! | Renumber bindings | [`Module::edit`] |
//! | Write a pass of your own | [`instruction`] |
//!
//! The feature `ash-0-38` adds the module `ash_0_38`, with conversions and create-infos. The
//! feature `serde` lets a [`PipelineLayout`] be stored, and `profiles` reads device profiles.
//!
//! # The promise
//!
//! No input makes this crate panic, hang or run away with memory, and it has no `unsafe` code. Bad
//! input gets an [`Error`] that names the cause. Opcodes and enumerants newer than the crate are
//! not bad input. It is no validator, though: a module that reflects may still be unfit for a driver.

#![forbid(unsafe_code)]
#![deny(missing_docs, missing_debug_implementations)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::unreachable)]
#![warn(clippy::missing_errors_doc)]
#![cfg_attr(docsrs, feature(doc_cfg))]

// Names are borrowed from the words as bytes, which SPIR-V packs from the low end.
#[cfg(target_endian = "big")]
compile_error!("spirv-lens needs a little-endian target");

// In the order of the data: each uses only those above it.
pub mod error;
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

pub mod requirements;

pub mod program;

#[cfg(feature = "codegen")]
pub mod codegen;

mod interop;

pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "ash-0-38")]
pub use interop::ash_0_38;
pub use module::Module;
pub use pipeline::PipelineLayout;
pub use program::Program;
pub use reflect::{Access, Binding, Block, EntryPoint, Field, Specialization};
pub use requirements::Requirements;
pub use spirv;
pub use vulkan::{DescriptorType, Stage, Stages};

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

/// Compiles and runs the snippets in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/architecture.md")]
#[doc = include_str!("../docs/cli.md")]
#[doc = include_str!("../docs/drawing.md")]
#[doc = include_str!("../docs/facts.md")]
#[doc = include_str!("../docs/json.md")]
#[doc = include_str!("../docs/limits-and-testing.md")]
#[doc = include_str!("../docs/migrating.md")]
#[doc = include_str!("../docs/performance.md")]
#[doc = include_str!("../docs/pipeline-layouts.md")]
#[cfg_attr(all(feature = "ash-0-38", feature = "profiles"), doc = include_str!("../docs/requirements.md"))]
#[cfg_attr(feature = "codegen", doc = include_str!("../docs/structs.md"))]
struct Manual;
