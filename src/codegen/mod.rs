//! Generates Rust structs from the blocks of shaders, for a build script.
//!
//! ```
//! use spirv_lens::{Module, codegen::StructGenerator};
//!
//! let bytes = std::fs::read("fixtures/forward.frag.spv")?;
//! let module = Module::from_bytes(&bytes)?;
//! let generated = StructGenerator::new().module("forward.frag", &module).generate()?;
//! for omission in generated.omissions() {
//!     println!("cargo::warning={omission}");
//! }
//! assert!(generated.code().contains("pub lights: [Light; 4],"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The code needs `bytemuck`, with its features `derive` and `min_const_generics`.
//! [The guide](crate::guide::structs) shows a whole build script, and what the code looks like.

// In the order of the data: `collect` reads modules into a `model`, `plan` chooses Rust types for
// that, and `write` turns them into text.
mod derives;
mod names;
mod omission;

mod model;

mod collect;

mod plan;

mod write;

mod generated;
mod generator;

pub use self::generated::Generated;
pub use self::generator::StructGenerator;
pub use self::omission::{Omission, OmissionCause};
