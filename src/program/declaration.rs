//! One variable of one module, as a program keeps it.

use crate::reflect::Access;
use crate::reflect::names::Site;
use crate::vulkan::Stages;

/// A variable of one of the program's modules, and what the stages do with it.
#[derive(Clone, Copy)]
pub(super) struct Declaration {
    pub(super) site: Site,
    /// Among the program's modules.
    pub(super) module: u32,
    /// The variable's row in that module.
    pub(super) variable: u32,
    pub(super) uses: Uses,
}

impl Declaration {
    pub(super) fn is_used(&self) -> bool {
        !self.uses.stages.is_empty()
    }

    /// The order of a program's declarations: by site, and there the used ones first.
    pub(super) fn key(&self) -> impl Ord + use<> {
        (self.site, !self.is_used(), self.module, self.variable)
    }
}

/// What the stages do with a variable.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Uses {
    /// Those that statically use it.
    pub(super) stages: Stages,
    pub(super) reading: Stages,
    pub(super) writing: Stages,
    pub(super) atomic: Stages,
    pub(super) is_depth_compared: bool,
}

impl Uses {
    pub(super) fn new(stages: Stages, access: Access, is_depth_compared: bool) -> Self {
        let with = |kind| if access.contains(kind) { stages } else { Stages::empty() };
        Self {
            stages,
            reading: with(Access::READ),
            writing: with(Access::WRITE),
            atomic: with(Access::ATOMIC),
            is_depth_compared,
        }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            stages: self.stages | other.stages,
            reading: self.reading | other.reading,
            writing: self.writing | other.writing,
            atomic: self.atomic | other.atomic,
            is_depth_compared: self.is_depth_compared || other.is_depth_compared,
        }
    }

    pub(super) fn access_in(self, stages: Stages) -> Access {
        let mut access = Access::empty();
        access.set(Access::READ, self.reading.intersects(stages));
        access.set(Access::WRITE, self.writing.intersects(stages));
        access.set(Access::ATOMIC, self.atomic.intersects(stages));
        access
    }
}
