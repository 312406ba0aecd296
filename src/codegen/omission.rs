//! What could not be generated, and why.

use std::fmt;

use crate::error::quoted;
use crate::limits::{GENERATED_BYTES, GENERATED_DEPTH};

/// A block, a pointee or a vertex that cannot be a Rust struct. `Display` gives a sentence for a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    pub(super) module: String,
    pub(super) name: String,
    pub(super) refusal: Refusal,
}

/// Why a block cannot be a Rust struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OmissionCause {
    /// The module does not give an offset, a stride or a length. Usually the device decides it.
    UnknownLayout,
    /// Members or elements share bytes.
    Overlap,
    /// A member has a type that plain data cannot hold.
    UnsupportedType,
    /// The block is too large, or nested too deeply.
    LimitExceeded,
}

/// A cause, and the member that it lies in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Refusal {
    cause: OmissionCause,
    /// Escaped and quoted.
    member: Option<String>,
}

impl From<OmissionCause> for Refusal {
    fn from(cause: OmissionCause) -> Self {
        Self { cause, member: None }
    }
}

impl Refusal {
    /// Blames this member, unless a member within it is blamed already.
    pub(super) fn within(mut self, name: Option<&str>, index: u32) -> Self {
        if self.member.is_none() {
            self.member = Some(match name {
                Some(name) => quoted(name),
                None => format!("member {index}"),
            });
        }
        self
    }
}

impl Omission {
    /// The name that the module was given.
    pub fn module(&self) -> &str {
        &self.module
    }

    /// The name of the variable, the type or the entry point, or one made up in a module without
    /// names. A long one is cut, and it may have control characters.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Why it is left out.
    pub fn cause(&self) -> OmissionCause {
        self.refusal.cause
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = quoted(&self.name);
        let module = quoted(&self.module);
        let member = self.refusal.member.as_deref().unwrap_or("it");
        write!(f, "{name} in {module} is left out, because {member} ")?;
        match self.cause() {
            OmissionCause::UnknownLayout => {
                f.write_str("has a place or size that the device decides, or that the module does not give")
            }
            OmissionCause::Overlap => f.write_str(
                "overlaps other data (an array with a specialized length must be last in its block)",
            ),
            OmissionCause::UnsupportedType => f.write_str("has a type that plain data cannot hold"),
            OmissionCause::LimitExceeded => write!(
                f,
                "exceeds a limit (structs have at most {GENERATED_BYTES} bytes and {GENERATED_DEPTH} levels)"
            ),
        }
    }
}
