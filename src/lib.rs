//! Reflects SPIR-V shaders, builds their Vulkan pipeline layout, and sets their parameters by name.
//!
//! ```
//! # #[cfg(feature = "program")] {
//! use spirv_lens::{Module, Program};
//!
//! let vert = std::fs::read("fixtures/forward.vert.spv")?;
//! let frag = std::fs::read("fixtures/forward.frag.spv")?;
//! let (vert, frag) = (Module::from_bytes(&vert)?, Module::from_bytes(&frag)?);
//! let stages = [vert.entry_point("main")?, frag.entry_point("main")?];
//!
//! let program = Program::builder(stages).runtime_array_count(1024).link()?;
//! assert_eq!(program.layout().sets().len(), 3);
//!
//! let mut buffer = [0_u8; 144];
//! program.parameter("lighting.lights[2].color")?.write(&mut buffer, [1.0_f32, 0.9, 0.8])?;
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **The [`guide`] is the manual**, with a page for each job. Begin with [the tutorial](guide::tutorial), or
//! with [Migrating](guide::migrating) if you know another reflection library. In the API:
//!
//! | To | Start at |
//! |---|---|
//! | Read a shader | [`Module`], and its [`EntryPoint`]s and [`Binding`]s |
//! | Create a pipeline | [`Program::builder`], [`Specialization::apply`], [`pipeline::VertexLayout`] |
//! | Fill buffers and descriptors by name | [`Program::parameter`], [`Program::descriptor_writes`] |
//! | Place barriers | [`program::Resource::barrier_scope`] |
//! | Serve many pipelines | [`program::Bundle`], [`program::SharedSet`] |
//! | Keep tables behind device addresses | [`Program::pointer`] |
//! | Reload a shader | [`Program::changes`] |
//! | Create a device, or check one | [`requirements`] |
//! | Keep Rust structs in step | `codegen::StructGenerator`, [`Block::check_type`] |
//! | Renumber bindings | [`Module::edit`] |
//! | Write a pass of your own | [`instruction`] |
//!
//! Without its default features, the crate reflects modules and builds layouts and vertex inputs.
//!
//! | Feature | Adds |
//! |---|---|
//! | `program`, a default | [`Program`]: linking, parameters by name, shared sets and reloads. It implies `requirements` |
//! | `requirements`, a default | The module [`requirements`]: what a device must have |
//! | `edit`, a default | [`Module::edit`] |
//! | `ash-0-38` | The module `ash_0_38`: conversions, and create-infos that own their arrays |
//! | `serde` | Stored forms of [`Program`], [`PipelineLayout`] and [`Requirements`]; `write_serde` and `read_serde` |
//! | `profiles` | `requirements::Profile`, which reads Vulkan Profiles JSON |
//! | `codegen` | The module `codegen`: Rust structs from shader blocks |
//! | `heaps` | The module `heap`: tables and mappings for `VK_EXT_descriptor_heap` |
//! | `sdl` | The module `sdl`: counts and slots for SDL3 GPU |
//! | `cli` | The [`spirv-lens` tool](guide::cli) |
//!
//! # The promise
//!
//! No input makes this crate panic, hang or run away with memory, and it has no `unsafe` code. Bad
//! input gets an [`Error`] that names the cause. Opcodes and enumerants newer than the crate are
//! not bad input. It does not validate, though: a module that reflects may still be unfit for a driver.

#![forbid(unsafe_code)]
#![deny(missing_docs, missing_debug_implementations)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::unreachable)]
#![warn(clippy::missing_errors_doc)]
// The core has helpers that only the layers above it call. A build with all of those finds the unused ones.
#![cfg_attr(
    not(all(feature = "program", feature = "edit", feature = "heaps", feature = "ash-0-38")),
    allow(dead_code, unused_imports)
)]
#![cfg_attr(docsrs, feature(doc_cfg))]

// Names are borrowed from the words as bytes, which SPIR-V packs from the low end.
#[cfg(target_endian = "big")]
compile_error!("spirv-lens needs a little-endian target");

/// The hidden lines with which an example loads its fixtures, or gets the forward pair further along.
macro_rules! given {
    ($($name:ident = $file:literal),+) => { concat!($(
        "# let bytes = std::fs::read(\"fixtures/", $file, ".spv\")?; ",
        "let ", stringify!($name), " = spirv_lens::Module::from_bytes(&bytes)?;\n",
    )+ "#") };
    (program of $file:literal) => { concat!(
        given!(module = $file),
        " let program = spirv_lens::Program::builder(module.entry_points()).link()?;",
    ) };
    (stages) => { concat!(
        given!(vert = "forward.vert", frag = "forward.frag"),
        " let stages = [vert.entry_point(\"main\")?, frag.entry_point(\"main\")?];",
        " let builder = spirv_lens::PipelineLayout::builder(stages).runtime_array_count(16);",
    ) };
    (layout) => { concat!(given!(stages), " let layout = builder.build()?;") };
    (program) => { concat!(given!(stages), " let program = builder.link()?;") };
}

// In the order of the data: each uses only those above it.
#[macro_use]
mod debug;
mod few;
mod hash;
mod scalar_type;
mod sort;
pub mod vulkan;

pub mod error;
mod limits;

mod grammar;

mod binary;

mod op;

mod index;

mod types;

mod resource;

mod usage;

mod module;

pub mod reflect;

#[cfg(feature = "edit")]
pub mod edit;

pub mod pipeline;

#[cfg(feature = "requirements")]
pub mod requirements;

#[cfg(feature = "program")]
pub mod program;

#[cfg(feature = "codegen")]
pub mod codegen;
#[cfg(feature = "heaps")]
pub mod heap;
#[cfg(feature = "sdl")]
pub mod sdl;

#[cfg(feature = "ash-0-38")]
pub mod ash_0_38;

pub mod guide;

pub use error::{Error, ErrorKind, Result};
pub use module::Module;
pub use pipeline::PipelineLayout;
#[cfg(feature = "program")]
pub use program::Program;
pub use reflect::{Access, Binding, Block, EntryPoint, Field, Specialization};
#[cfg(feature = "requirements")]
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

/// Runs the snippets of the pages that are not in the [`guide`].
#[cfg(all(doctest, feature = "program"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/architecture.md")]
struct OtherPages;
