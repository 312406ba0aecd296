//! Every limit on input, each far above what real shaders reach.

use crate::error::{Error, ErrorKind, error_of};

/// The largest module. It also lets every word offset and table index fit in 28 bits.
pub(crate) const MODULE_BYTES: usize = 256 << 20;

/// Structs within structs, by value: the specification's universal limit.
pub(crate) const STRUCT_DEPTH: u16 = 255;

/// Composites of any kind within one another, by value.
pub(crate) const TYPE_DEPTH: u16 = 1024;

/// Decorations and execution modes on one id or member, so that a look-up takes bounded time.
pub(crate) const ANNOTATIONS_PER_TARGET: usize = 1024;

/// Descriptor sets in a pipeline layout, where every gap costs an empty set.
pub(crate) const DESCRIPTOR_SETS: u32 = 4096;

/// Locations in one stage interface, where they are listed one by one.
pub(crate) const INTERFACE_LOCATIONS: u64 = 4096;

/// Outputs that one entry point's transform feedback captures.
pub(crate) const CAPTURED_OUTPUTS: usize = 4096;

/// Words that an edit may copy out of decoration groups, for each word of the module.
pub(crate) const UNGROUPED_GROWTH: usize = 16;

/// Indices from a field down to a scalar, for a value that is written or read in one call.
pub(crate) const VALUE_AXES: usize = 6;

/// Structs and lists within one another, in data that is written or read with serde.
#[cfg(feature = "serde")]
pub(crate) const DATA_DEPTH: usize = 64;

/// One file of device profiles. A dump of a real device has about 250 KiB.
#[cfg(feature = "profiles")]
pub(crate) const PROFILE_BYTES: usize = 8 << 20;

/// The profiles that one profile inherits from, directly or not.
#[cfg(feature = "profiles")]
pub(crate) const INHERITED_PROFILES: usize = 32;

/// The capabilities that a profile and those that it inherits from list.
#[cfg(feature = "profiles")]
pub(crate) const PROFILE_CAPABILITIES: usize = 1024;

/// Leaves that one comparison of blocks may expand, beyond the members that its modules declare.
pub(crate) const EXPANDED_LEAVES: usize = 1 << 22;

/// Variables that all stages of a stored program or bundle declare together.
#[cfg(all(feature = "program", feature = "serde"))]
pub(crate) const LOADED_DECLARATIONS: usize = 1 << 23;

/// Items in a cache of answers about entry points, beyond which it starts afresh.
pub(crate) const CACHED_ITEMS: usize = 1 << 18;

/// Composites within one another in a generated struct. The Rust compiler gives up on much more.
#[cfg(feature = "codegen")]
pub(crate) const GENERATED_DEPTH: u16 = 32;

/// The bytes of a generated struct, so that it compiles for 32-bit targets too.
#[cfg(feature = "codegen")]
pub(crate) const GENERATED_BYTES: u64 = 1 << 30;

/// The steps allowed to one analysis that is not linear by nature.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    left: usize,
}

/// A [`Budget`] ran out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exhausted;

impl Budget {
    pub(crate) fn of(steps: usize) -> Self {
        Self { left: steps }
    }

    /// For analyses whose steps are cheap. A small module gets a small budget, so that it is never slow.
    pub(crate) fn for_analysis(module_words: usize) -> Self {
        let for_size = module_words.saturating_mul(16);
        Self { left: for_size.saturating_add(Self::reserve(module_words).left) }
    }

    /// What the functions of a module share for tracing, beyond what each has for its size.
    pub(crate) fn reserve(module_words: usize) -> Self {
        Self { left: module_words.saturating_mul(64).clamp(1 << 14, 1 << 22) }
    }

    /// For tracing one function. It may use half of this reserve, so some is left for the next.
    pub(crate) fn for_function(&self, function_words: usize) -> Self {
        Self { left: 16 * function_words + 64 + self.left / 2 }
    }

    /// Takes from this reserve what a function has spent of its half.
    pub(crate) fn settle(&mut self, function: &Self) {
        self.left -= (self.left / 2).saturating_sub(function.left);
    }

    /// For work that is linear by nature.
    pub(crate) const UNLIMITED: Self = Self { left: usize::MAX };

    /// For expansions where each step takes memory: decoration groups, composite constants.
    pub(crate) fn for_expansion(module_words: usize) -> Self {
        Self { left: (1 << 18) + 2 * module_words }
    }

    /// For listing the resources of each entry point of a module, which may all share thousands.
    pub(crate) fn for_resource_lists(module_words: usize) -> Self {
        Self { left: module_words.saturating_add(1 << 23) }
    }

    /// For comparing the interfaces of any two of these entry points, a location at a time.
    pub(crate) fn for_pairs(entry_points: usize) -> Self {
        Self { left: entry_points.saturating_mul(64).saturating_add(1 << 20) }
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        self.left = self.left.checked_sub(steps).ok_or(Exhausted)?;
        Ok(())
    }
}

/// A sum of sizes for a budget. Modules can share their words, so on 32 bits a plain sum can overflow.
pub(crate) fn total(sizes: impl Iterator<Item = usize>) -> usize {
    sizes.fold(0, usize::saturating_add)
}

#[cold]
pub(crate) fn exceeded(what: &str, limit: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::LimitExceeded, format!("{what} exceeds its limit ({limit})"))
}

/// The error for a [`Budget`] that ran out.
#[cold]
pub(crate) fn too_much_work(what: &str) -> Error {
    error_of!(LimitExceeded, "{what} takes more work than input of this size is allowed")
}
