//! What a heap layout is made from.

use super::kind::Heap;
use crate::error::{Result, bail};
use crate::hash::FastSet;
use crate::module::Module;
use crate::pipeline::SetLayout;
use crate::program::{Heaps, Program, SharedSet};
use crate::reflect::DescriptorCount;
use crate::requirements::Requirements;
use crate::requirements::rules::heaps;

/// What a [`HeapLayout`](super::HeapLayout) is made from. A `&Program` or a `&SharedSet` converts to it.
#[derive(Clone, Debug)]
pub struct HeapSource {
    program: Program,
}

impl From<&Program> for HeapSource {
    fn from(program: &Program) -> Self {
        Self { program: program.clone() }
    }
}

/// The layout then has the tables of that set alone. They are the same in every program that shares it.
impl From<&SharedSet> for HeapSource {
    fn from(shared: &SharedSet) -> Self {
        shared.as_program().into()
    }
}

impl HeapSource {
    /// Each set with its number, in order.
    pub(super) fn sets(&self) -> impl Iterator<Item = (u32, &SetLayout)> {
        (0..).zip(self.program.layout().sets())
    }

    pub(super) fn set(&self, number: u32) -> Option<&SetLayout> {
        self.program.layout().sets().get(number as usize)
    }

    /// Where the last push range ends. Push constants keep their offsets in the push data.
    pub(super) fn push_constants_end(&self) -> u64 {
        let ranges = self.program.layout().push_ranges().iter();
        ranges.map(|range| u64::from(range.offset()) + u64::from(range.size())).max().unwrap_or(0)
    }

    /// The set and number of each binding that a shader declares as an array, even of one element.
    pub(super) fn arrays(&self) -> FastSet<(u32, u32)> {
        let bindings = self.modules().into_iter().flat_map(Module::bindings);
        let arrays = bindings.filter(|binding| binding.count() != DescriptorCount::Single);
        arrays.map(|binding| (binding.set(), binding.binding())).collect()
    }

    /// Whether a shader indexes a heap itself, or it is unknown whether one does.
    pub(super) fn may_index(&self, heap: Heap) -> bool {
        let wanted = match heap {
            Heap::Resource => Heaps::RESOURCE,
            Heap::Sampler => Heaps::SAMPLER,
        };
        self.program.indexed_heaps().is_none_or(|heaps| heaps.contains(wanted))
    }

    pub(super) fn modules_with_code(&self) -> Result<Vec<&Module<'static>>> {
        if self.modules().iter().any(|module| module.entry_points().len() == 0) {
            bail!(
                Indeterminate,
                "a program that was stored in format 1 or 2 has no code to take a stride from: link it from its modules"
            );
        }
        Ok(self.modules())
    }

    pub(super) fn requirements_on_heaps(&self, push_size: u32) -> Requirements {
        let layout = self.program.layout();
        let mut requirements = self.program.requirements().clone();
        heaps::remove_layout(&mut requirements, layout);
        requirements.join(&heaps::of_heaps(layout.sets(), push_size));
        requirements
    }

    /// Those of a program without code have only declarations.
    fn modules(&self) -> Vec<&Module<'static>> {
        self.program.modules().iter().collect()
    }
}
