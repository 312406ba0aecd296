//! What SPIR-V cannot say about a binding.

use crate::vulkan::{BindingFlags, Stages};

/// Changes to one binding, for [`Builder::binding`](super::Builder::binding) and
/// [`Builder::rule`](super::Builder::rule).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Override {
    pub(super) is_dynamic: bool,
    pub(super) is_inline: bool,
    pub(super) count: Option<u32>,
    pub(super) flags: BindingFlags,
    pub(super) stages: Stages,
}

impl Override {
    /// No changes so far.
    pub const fn new() -> Self {
        Self {
            is_dynamic: false,
            is_inline: false,
            count: None,
            flags: BindingFlags::empty(),
            stages: Stages::empty(),
        }
    }

    /// Makes a uniform or storage buffer dynamic.
    pub const fn dynamic(self) -> Self {
        Self { is_dynamic: true, ..self }
    }

    /// Makes a single uniform buffer an inline uniform block, whose count is its size in bytes.
    pub const fn inline_uniform_block(self) -> Self {
        Self { is_inline: true, ..self }
    }

    /// Gives a runtime array its capacity. A count that the shader fixes may be raised, not lowered.
    pub const fn count(self, count: u32) -> Self {
        Self { count: Some(count), ..self }
    }

    /// Adds binding flags.
    pub const fn flags(self, flags: BindingFlags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    /// Adds stages to those that use it.
    pub const fn stages(self, stages: Stages) -> Self {
        Self { stages: self.stages.union(stages), ..self }
    }

    /// Both together; the later count wins.
    pub(super) fn then(self, later: Self) -> Self {
        Self {
            is_dynamic: self.is_dynamic || later.is_dynamic,
            is_inline: self.is_inline || later.is_inline,
            count: later.count.or(self.count),
            flags: self.flags | later.flags,
            stages: self.stages | later.stages,
        }
    }
}
