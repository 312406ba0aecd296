//! What a device must have to run a shader: a version, extensions, features, properties and limits.
//!
//! Start at `requirements()` of a [`Module`](crate::Module::requirements), an
//! [`EntryPoint`](crate::EntryPoint::requirements) or a
//! [`PipelineLayout`](crate::PipelineLayout::requirements), or at [`Requirements::of_pipeline`].
//!
//! The rules are those of the specification's
//! [Vulkan Environment for SPIR-V](https://docs.vulkan.org/spec/latest/appendices/spirvenv.html).
//! [The guide](crate::guide::requirements) lists the ones that a shader and a layout cannot decide.

// `rules` finds the needs of shaders and layouts, and a `list` keeps them. `choose` turns a list into
// what is `enabled`. A `support` is what a driver or a `profile` has, and what it lacks is `unmet`.
// All of them name Vulkan's extensions, features and limits by their rows in `table`.
pub(crate) mod choose;
pub(crate) mod condition;
pub(crate) mod dormant;
mod enabled;
#[rustfmt::skip]
mod generated;
pub(crate) mod least;
mod list;
pub(crate) mod need;
#[cfg(feature = "profiles")]
mod profile;
pub(crate) mod rules;
mod shorthand;
#[cfg(feature = "serde")]
mod stored;
#[cfg(any(feature = "ash-0-38", feature = "profiles"))]
pub(crate) mod support;
pub(crate) mod table;
#[cfg(any(feature = "ash-0-38", feature = "profiles"))]
mod unmet;
pub(crate) mod version;

pub use condition::{Condition, ConditionKind};
pub use enabled::Enabled;
pub use list::Requirements;
pub use need::Need;
#[cfg(feature = "profiles")]
pub use profile::Profile;
#[cfg(any(feature = "ash-0-38", feature = "profiles"))]
pub use unmet::Unmet;
pub use version::ApiVersion;
