//! What one entry point does with one variable.

use std::fmt;
use std::ops::Range;

use super::block::Field;
use super::coverage::{Coverage, join};
use super::decoration::write_names;
use super::entry_point::EntryPoint;
use super::ty::TypeKind;
use super::variable::Variable;
use super::view_traits;
use crate::resource::Role;
use crate::usage::{Effect, Findings, Flags};

bitflags::bitflags! {
    /// What code does with memory. Empty for a resource that is only named, or asked for its size.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u32 {
        /// It is loaded, sampled, fetched or traced through.
        const READ = 1;
        /// It is stored to.
        const WRITE = 1 << 1;
        /// Some of the reads or writes are atomic.
        const ATOMIC = 1 << 2;
    }
}

impl Access {
    #[inline]
    pub(super) fn of(flags: Flags) -> Self {
        const _: () = assert!(
            Flags::READ.bits() == 1 && Flags::WRITE.bits() == 2 && Flags::ATOMIC.bits() == 4
        );
        Self::from_bits_truncate(flags.bits().into())
    }
}

/// The names in lower case, joined by `+`, as in `read+write`.
impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_names(f, self.iter_names().map(|(name, _)| name))
    }
}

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
    /// `None` for a variable of another module that has no counterpart.
    pub(super) variable: Option<Variable<'m>>,
}

view_traits!(Usage, identity: |usage| (usage.entry, usage.variable), debug: access is_listed is_named is_exact);

impl<'m> EntryPoint<'m> {
    /// What its code does with a binding, push constants, or any other global variable.
    ///
    /// A binding of another stage's module stands for all that this module has at the same set and
    /// number, and its push constants stand for this entry point's.
    #[inline]
    pub fn access<'v>(self, variable: impl Into<Variable<'v>>) -> Access {
        let variable = variable.into();
        if self.module.has_same_words(variable.module) {
            return self.usage(variable).access();
        }
        self.counterparts(variable).map(|own| self.usage(own).access()).collect()
    }

    /// The details of what it does with a variable. One of another module stands for the first
    /// of those that [`access`](Self::access) takes it for.
    #[inline]
    pub fn usage<'v>(self, variable: impl Into<Variable<'v>>) -> Usage<'m> {
        let variable = variable.into();
        let own = self
            .module
            .has_same_words(variable.module)
            .then(|| self.module.variable_at(variable.index));
        Usage { entry: self, variable: own.or_else(|| self.counterparts(variable).next()) }
    }

    fn counterparts(self, foreign: Variable<'_>) -> impl Iterator<Item = Variable<'m>> + use<'m> {
        let place = |variable: Variable<'_>| {
            (variable.row().role, variable.row().set, variable.row().binding)
        };
        let wanted = Some(place(foreign))
            .filter(|(role, ..)| matches!(role, Role::Binding | Role::PushConstants));
        self.resources().map(|(own, _)| own).filter(move |&own| Some(place(own)) == wanted)
    }
}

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
            &module.tables.resource_usage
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
        let indices = self.variable.and_then(|variable| variable.block()?.indices_of(field));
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
}
