//! The one error type, and the details that let a program act on an error.

mod detail;
mod finding;
mod host;
mod kind;
mod report;
#[cfg(feature = "sdl")]
mod sdl;
mod text;
mod variable;

pub use detail::{Detail, Mismatch};
pub use finding::{FindingKind, ModeSetting};
pub use host::HostFault;
pub use kind::ErrorKind;
pub(crate) use report::bail;
pub use report::{Error, Result};
#[cfg(feature = "sdl")]
pub use sdl::SdlFault;
pub use text::escaped;
pub(crate) use text::{excerpt, listed, nearest, not_found, quoted};
pub use variable::StageVariable;
