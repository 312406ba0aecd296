//! The descriptor heaps that code indexes itself.

use spirv::{BuiltIn, Decoration};

use crate::reflect::EntryPoint;
use crate::resource::Role;

bitflags::bitflags! {
    /// A set of the heaps of `VK_EXT_descriptor_heap`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Heaps: u32 {
        /// The heap of buffers, images and all else but samplers.
        const RESOURCE = 1;
        /// The heap of samplers.
        const SAMPLER = 1 << 1;
    }
}

impl Heaps {
    /// Those that an entry point statically uses.
    pub(super) fn indexed_by(entry: EntryPoint<'_>) -> Self {
        let mut heaps = Self::empty();
        for heap in entry.variables().filter(|variable| variable.row().role == Role::Heap) {
            let built_in = heap.decorated().value(Decoration::BuiltIn);
            let has_samplers = built_in == Some(BuiltIn::SamplerHeapEXT as u32);
            heaps |= if has_samplers { Self::SAMPLER } else { Self::RESOURCE };
        }
        heaps
    }
}
