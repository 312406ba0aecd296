//! The counts and slots of a shader for [SDL3 GPU](https://wiki.libsdl.org/SDL3/CategoryGPU).
//!
//! SDL never reads a shader. It makes a layout from the counts that it is given, by a convention of
//! sets and order, and a mistake still yields a pipeline. This computes the counts, and checks the
//! convention.
//!
//! ```
//! use spirv_lens::Module;
//! use spirv_lens::sdl::{SdlKind, SdlShader};
//!
//! let bytes = std::fs::read("fixtures/heaps/sdl-valid-with-unused.frag.spv")?;
//! let module = Module::from_bytes(&bytes)?;
//! let shader = SdlShader::new(module.entry_point("main")?)?;
//! assert_eq!(shader.count(SdlKind::Sampler), 2);
//!
//! let palette = shader.slot("Palette")?;
//! assert_eq!((palette.kind(), palette.index()), (SdlKind::StorageBuffer, 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [The guide](crate::guide::sdl) has the convention.

// In the order of the data: each variable gets a kind, and then each set its slots.
mod breaches;
mod kind;

mod classify;
mod counted;
mod slots;

mod shader;
mod stage;

pub use self::kind::SdlKind;
pub use self::shader::SdlShader;
pub use self::slots::SdlSlot;
