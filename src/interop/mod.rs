//! Other crates' types, each behind its feature.

#[cfg(feature = "ash-0-38")]
pub mod ash_0_38;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "serde")]
mod serde_requirements;
