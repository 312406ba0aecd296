//! What one entry point does with one variable.

pub(crate) mod access;
pub(crate) mod built_ins;
pub(crate) mod constants;
pub(crate) mod coverage;
pub(crate) mod groups;
pub(crate) mod heaps;
pub(crate) mod overlap;
pub(crate) mod samplers;
mod target;

use std::ops::Range;

pub use self::access::Access;
use self::coverage::{Computed, Coverage, Pick, join};
use self::target::Target;
use super::{EntryPoint, Field, Variable, view_traits};
use crate::resource::Role;
use crate::usage::{Findings, Flags};

/// How an entry point chooses among the descriptors of an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Indexing {
    /// Only these elements, sorted. The dimensions of an array of arrays are flattened.
    Constant(Vec<u32>),
    /// By a value that is computed at run time.
    Dynamic,
    /// By a value that is marked `NonUniform`.
    NonUniform,
}

/// What one entry point does with one variable, in detail.
///
/// No answer ever misses something that the code can do. Unless [`is_exact`](Self::is_exact), an
/// answer may include more than it does.
///
/// ```
/// use spirv_lens::{Access, Module};
///
/// let bytes = std::fs::read("fixtures/particles.comp.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let swarm = module.binding("swarm")?;
/// let usage = module.entry_point("main")?.usage(swarm);
/// assert_eq!(usage.field_access(swarm.block()?.field("particles[0].mass")?), Access::READ);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Usage<'m> {
    entry: EntryPoint<'m>,
    target: Target<'m>,
}

view_traits!(Usage, identity: |usage| (usage.entry, usage.target), debug: access is_listed is_named is_exact);

impl<'m> Usage<'m> {
    #[inline]
    pub(super) fn new(entry: EntryPoint<'m>, variable: Variable<'_>) -> Self {
        Self { entry, target: Target::of(entry, variable) }
    }

    /// What is done with any part of the variable.
    #[inline]
    pub fn access(self) -> Access {
        Access::of(self.flags())
    }

    /// Whether the entry point's interface lists the variable. Before SPIR-V 1.4 it lists only inputs and outputs.
    pub fn is_listed(self) -> bool {
        self.static_flags().contains(Flags::LISTED)
    }

    /// Whether an instruction in the entry point's call tree names the variable. Non-semantic ones do not count.
    pub fn is_named(self) -> bool {
        self.static_flags().contains(Flags::NAMED)
    }

    /// False if tracing lost track of a pointer or handle, or gave up on a function.
    pub fn is_exact(self) -> bool {
        let mut flags = self.flags();
        self.visit(Computed::Ignore, |part| flags |= part.flags);
        !flags.contains(Flags::INEXACT)
    }

    /// Whether an image, or a sampler, takes part in sampling with a depth comparison.
    pub fn is_depth_compared(self) -> bool {
        self.flags().contains(Flags::DEPTH_COMPARED)
    }

    /// The sorted indices of the block's top-level members that are accessed, or asked for their length.
    ///
    /// They count in the block as the entry point's own module declares it. To ask about another
    /// module's block, use [`field_access`](Self::field_access).
    pub fn member_indices(self) -> impl ExactSizeIterator<Item = u32> + Clone + use<> {
        let (mut members, mut all_below) = (Vec::new(), 0);
        self.visit(Computed::Ignore, |part| {
            let count = || part.variable.ty().without_arrays().members().len() as u32;
            match part.path().first() {
                _ if !part.is_reached() => {}
                Some(&Pick::Only(member)) => members.extend((member < count()).then_some(member)),
                _ => all_below = count().max(all_below),
            }
        });
        members.extend(0..all_below);
        members.sort_unstable();
        members.dedup();
        members.into_iter()
    }

    /// The same as [`member_indices`](Self::member_indices), as a `Vec`.
    #[deprecated(since = "0.2.0", note = "these are indices: use `member_indices`")]
    pub fn members(self) -> Vec<u32> {
        self.member_indices().collect()
    }

    /// What is done with a field of the variable's block, at any depth.
    ///
    /// A field of another module's block stands for its bytes, however this module declares them.
    /// For a field behind a device address, the answer is all of [`EntryPoint::device_address_access`].
    pub fn field_access(self, field: Field<'_>) -> Access {
        if field.at.is_behind_pointer {
            return self.entry.device_address_access();
        }
        Access::of(self.union(|own| overlap::at_field(self.entry, own, field)))
    }

    /// What is done with the part that these member and element indices lead to, as in an access
    /// chain into one element of the entry point's own variable. This serves types without offsets too.
    pub fn access_at(self, indices: &[u32]) -> Access {
        Access::of(self.union(|own| overlap::at_chain(self.entry, own, indices)))
    }

    /// The bytes of the block that get any of the given kinds of access, sorted and joined.
    ///
    /// An index that is not constant gives one range from the array's first element to its last.
    /// An end of `u64::MAX` stands for the end of the buffer.
    pub fn byte_ranges(self, access: Access) -> Vec<Range<u64>> {
        let mut ranges = Vec::new();
        self.visit(Computed::Evaluate, |part| {
            let is_wanted = Access::of(part.flags).intersects(access)
                && part.variable.ty().without_arrays().is_struct();
            ranges.extend(is_wanted.then(|| part.bytes()));
        });
        join(ranges)
    }

    /// How an array of descriptors is indexed; `None` if the variable is not an array.
    pub fn indexing(self) -> Option<Indexing> {
        let (mut is_array, mut is_non_uniform, mut constants) = (false, false, Some(Vec::new()));
        self.target.for_each(self.entry, |own| is_array |= own.ty().dimensions().next().is_some());
        is_array.then_some(())?;
        self.visit(Computed::Evaluate, |part| {
            let element = part.descriptor().zip(part.variable.ty().dimensions()).try_fold(
                0_u32,
                |outer, (index, length)| {
                    let skipped = if outer == 0 {
                        0
                    } else {
                        outer.checked_mul(length.fixed()?.try_into().ok()?)?
                    };
                    skipped.checked_add(index?)
                },
            );
            is_non_uniform |= part.flags.contains(Flags::NON_UNIFORM)
                && part.descriptor().any(|index| index.is_none());
            match (&mut constants, element) {
                _ if !part.is_reached() => {}
                (Some(constants), Some(element)) => constants.push(element),
                _ => constants = None,
            }
        });
        Some(match constants {
            _ if is_non_uniform => Indexing::NonUniform,
            None => Indexing::Dynamic,
            Some(mut elements) => {
                elements.sort_unstable();
                elements.dedup();
                Indexing::Constant(elements)
            }
        })
    }

    /// The sorted byte offsets of the words that are read at constant addresses from a
    /// byte-address buffer, which is a block of nothing but a runtime array of 32-bit words.
    pub fn byte_address_offsets(self) -> Vec<u64> {
        let mut offsets = Vec::new();
        self.visit(Computed::Evaluate, |part| {
            let stride = || part.variable.block()?.root().only_field()?.array_stride();
            if part.flags.contains(Flags::READ)
                && matches!(part.path(), [_, Pick::Only(_), ..])
                && stride() == Some(4)
            {
                offsets.push(part.bytes().start);
            }
        });
        offsets.sort_unstable();
        offsets.dedup();
        offsets
    }

    fn visit(self, computed: Computed, mut each: impl FnMut(&Coverage<'m>)) {
        self.target
            .for_each(self.entry, |own| coverage::for_each(self.entry, own, computed, &mut each));
    }

    #[inline]
    fn union(self, flags_of: impl Fn(Variable<'m>) -> Flags) -> Flags {
        if let Target::Own(row) = self.target {
            return flags_of(self.entry.module.variable_at(row));
        }
        let mut flags = Flags::empty();
        self.target.for_each(self.entry, |own| flags |= flags_of(own));
        flags
    }

    /// All flags of a variable together, from the coarsest trace that `is_enough` for it.
    #[inline]
    fn flags_from(self, is_enough: impl Fn(Variable<'m>) -> bool) -> Flags {
        self.union(|own| self.flags_of(own, is_enough(own)))
    }

    #[inline(always)]
    fn flags_of(self, own: Variable<'m>, is_coarse_enough: bool) -> Flags {
        let module = self.entry.module;
        let findings: &Findings =
            if is_coarse_enough { &module.parsed.resource_usage } else { module.all_usage() };
        let effects = self.entry.effects(findings);
        access::allowed(own, effects.of_rank(own.row().rank).iter().map(|it| it.flags).collect())
    }

    #[inline]
    fn flags(self) -> Flags {
        self.flags_from(|own| own.row().role != Role::Other)
    }

    fn static_flags(self) -> Flags {
        self.flags_from(|own| own.row().is_tracked)
    }
}
