//! [`Generated`], and all its public methods.

use super::omission::Omission;

/// The code from a [`StructGenerator`](super::StructGenerator), and what it had to leave out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generated {
    pub(super) code: String,
    pub(super) omissions: Vec<Omission>,
}

impl Generated {
    /// The Rust code, to `include!` or to save as a module.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The blocks that have no struct. A comment in the code names each of them too.
    pub fn omissions(&self) -> &[Omission] {
        &self.omissions
    }
}
