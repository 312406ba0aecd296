//! What one entry point does with one variable.

mod access;
pub(crate) mod built_ins;
pub(crate) mod constants;
pub(crate) mod coverage;
pub(crate) mod heaps;
pub(crate) mod samplers;

use std::ops::Range;

pub use self::access::Access;
use self::coverage::{Coverage, join};
use super::{EntryPoint, Field, TypeKind, Variable, view_traits};
use crate::resource::Role;
use crate::usage::{Effect, Findings, Flags};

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
    pub(super) entry: EntryPoint<'m>,
    /// `None` for a variable of another module that has no counterpart.
    pub(super) variable: Option<Variable<'m>>,
}

view_traits!(Usage, identity: |usage| (usage.entry, usage.variable), debug: access is_listed is_named is_exact);

impl<'m> Usage<'m> {
    #[inline]
    fn effects_in(self, findings: &'m Findings) -> &'m [Effect] {
        self.variable
            .map_or(&[], |variable| findings.of_rank(self.entry.index, variable.row().rank))
    }

    fn all_flags(self, findings: &'m Findings) -> Flags {
        self.effects_in(findings).iter().map(|effect| effect.flags).collect()
    }

    /// All flags together, which for a resource need no paths.
    #[inline]
    fn flags(self) -> Flags {
        let module = self.entry.module;
        let is_resource = self.variable.is_none_or(|variable| variable.row().role != Role::Other);
        self.all_flags(if is_resource {
            &module.parsed.resource_usage
        } else {
            module.path_usage()
        })
    }

    fn all_coverage(self) -> impl Iterator<Item = Coverage<'m>> {
        let findings = self.entry.module.path_usage();
        self.effects_in(findings).iter().filter_map(move |effect| {
            Some(Coverage::new(self.variable?, &findings.places.path(effect.place), effect.flags))
        })
    }

    /// What is read, written or asked for its length.
    pub(super) fn coverage(self) -> impl Iterator<Item = Coverage<'m>> {
        self.all_coverage().filter(|part| part.flags.intersects(Flags::REACHED))
    }

    /// What is done with any part of it.
    #[inline]
    pub fn access(self) -> Access {
        Access::of(self.flags())
    }

    /// Whether the entry point's interface lists it. Before SPIR-V 1.4 only inputs and outputs are.
    pub fn is_listed(self) -> bool {
        let (module, wanted) = (self.entry.module, self.variable.map(|variable| variable.index));
        let flags = self.flags();
        // A conservative result is shared by all entry points, so it cannot say.
        let listed = || {
            module
                .declarations()
                .listed(module.words(), self.entry.row())
                .any(|row| Some(row) == wanted)
        };
        flags.contains(Flags::LISTED) || flags.contains(Flags::LOST) && listed()
    }

    /// Whether an instruction in the entry point's call tree names it.
    pub fn is_named(self) -> bool {
        self.flags().contains(Flags::NAMED)
    }

    /// False if tracing lost track of a pointer or handle, or ran out of its work budget.
    pub fn is_exact(self) -> bool {
        !self.flags().contains(Flags::INEXACT)
            && !self.all_coverage().any(|part| part.flags.contains(Flags::INEXACT))
    }

    /// Whether an image, or a sampler, takes part in sampling with a depth comparison.
    pub fn is_depth_compared(self) -> bool {
        self.flags().contains(Flags::DEPTH_COMPARED)
    }

    /// The sorted indices of the block's top-level members that are accessed, or asked for their length.
    pub fn members(self) -> Vec<u32> {
        let count = self
            .variable
            .map_or(0, |variable| variable.ty().without_arrays().members().len() as u32);
        let first_steps: Option<Vec<u32>> =
            self.coverage().map(|part| *part.path.first()?).collect();
        let mut members = first_steps.unwrap_or_else(|| (0..count).collect());
        members.retain(|&member| member < count);
        members.sort_unstable();
        members.dedup();
        members
    }

    /// What is done with a field of the variable's block, at any depth.
    pub fn field_access(self, field: Field<'_>) -> Access {
        let indices = field.chain();
        self.access_at(&indices.unwrap_or_default())
    }

    /// What is done with the part that these member and element indices lead to, as in an access
    /// chain into one element of the variable. This serves types without offsets too.
    pub fn access_at(self, indices: &[u32]) -> Access {
        Access::of(
            self.coverage().filter(|part| part.overlaps(indices)).map(|part| part.flags).collect(),
        )
    }

    /// The bytes of the block that get any of the given kinds of access, sorted and joined.
    ///
    /// An index that is not constant gives one range from the array's first element to its last.
    /// An end of `u64::MAX` stands for the end of the buffer.
    pub fn byte_ranges(self, access: Access) -> Vec<Range<u64>> {
        let parts = self.coverage().filter(|part| Access::of(part.flags).intersects(access));
        let is_block = self.variable.and_then(Variable::block).is_some();
        join(parts.filter(|_| is_block).map(|part| part.bytes()).collect())
    }

    /// How an array of descriptors is indexed; `None` if the variable is no array.
    pub fn indexing(self) -> Option<Indexing> {
        let mut lengths = Vec::new();
        let mut ty = self.variable?.ty();
        while let TypeKind::Array { element, length, .. } = ty.kind() {
            lengths.push(length.fixed().and_then(|length| u32::try_from(length).ok()));
            ty = element;
        }
        lengths.first()?;
        let flatten = |part: &Coverage<'_>| {
            part.descriptor.iter().zip(&lengths).try_fold(0_u32, |outer, (index, length)| {
                let skipped = if outer == 0 { 0 } else { outer.checked_mul((*length)?)? };
                skipped.checked_add((*index)?)
            })
        };
        if self
            .all_coverage()
            .any(|part| part.flags.contains(Flags::NON_UNIFORM) && part.descriptor.contains(&None))
        {
            return Some(Indexing::NonUniform);
        }
        let constants: Option<Vec<u32>> = self.coverage().map(|part| flatten(&part)).collect();
        Some(constants.map_or(Indexing::Dynamic, |mut elements| {
            elements.sort_unstable();
            elements.dedup();
            Indexing::Constant(elements)
        }))
    }

    /// The sorted byte offsets of the words that are read at constant addresses from a
    /// byte-address buffer, which is a block of nothing but a runtime array of 32-bit words.
    pub fn byte_address_offsets(self) -> Vec<u64> {
        let words = self.variable.and_then(|variable| variable.block()?.root().only_field());
        if words.is_none_or(|words| words.array_stride() != Some(4)) {
            return Vec::new();
        }
        let reads = self.coverage().filter(|part| part.flags.contains(Flags::READ));
        let mut offsets: Vec<u64> = reads
            .filter(|part| matches!(part.path[..], [_, Some(_), ..]))
            .map(|part| part.bytes().start)
            .collect();
        offsets.sort_unstable();
        offsets.dedup();
        offsets
    }
}
