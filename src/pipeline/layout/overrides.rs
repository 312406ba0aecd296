//! What SPIR-V cannot say about a binding.

use super::claims::{Claim, Number, Strength};
use crate::error::{Result, bail, listed};
use crate::hash::FastSet;
use crate::module::names::BindingNames;
use crate::reflect::compilers::Holders;
use crate::reflect::{BindingKey, EntryPoint};
use crate::sort::{Sort, equal_range};
use crate::vulkan::{BindingFlags, DescriptorType, Stages, TypeList};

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
    pub(super) mutable_types: Option<TypeList>,
    pub(super) immutable_samplers: Option<u64>,
    pub(super) is_optional: bool,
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
            mutable_types: None,
            immutable_samplers: None,
            is_optional: false,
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

    /// Makes it a [mutable](DescriptorType::Mutable) binding, with the types that the shaders need
    /// and these further ones. Pipelines that give the same full list can share the set.
    pub const fn mutable(self, types: &[DescriptorType]) -> Self {
        let earlier = match self.mutable_types {
            Some(earlier) => earlier,
            None => TypeList::EMPTY,
        };
        Self { mutable_types: Some(earlier.union(TypeList::of(types))), ..self }
    }

    /// Gives it immutable samplers, known by a [key](super::Slot::with_immutable_samplers) of yours.
    pub const fn immutable_samplers(self, key: u64) -> Self {
        Self { immutable_samplers: Some(key), ..self }
    }

    /// Lets the override match nothing, for a binding that the compiler may have removed. A name that
    /// matches nothing is still an error beside a binding without a name, which it may mean.
    pub const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// Both together; the later count and samplers win.
    pub(super) fn then(self, later: Self) -> Self {
        let type_lists = self.mutable_types.into_iter().chain(later.mutable_types);
        Self {
            is_dynamic: self.is_dynamic || later.is_dynamic,
            is_inline: self.is_inline || later.is_inline,
            count: later.count.or(self.count),
            flags: self.flags | later.flags,
            stages: self.stages | later.stages,
            mutable_types: type_lists.reduce(TypeList::union),
            immutable_samplers: later.immutable_samplers.or(self.immutable_samplers),
            is_optional: self.is_optional && later.is_optional,
        }
    }
}

#[derive(Default)]
pub(super) struct Overrides {
    /// By set and binding, and then in the order in which they were given.
    resolved: Vec<(Number, Override)>,
    /// The name of an optional one that matched nothing.
    pub(super) missed: Option<BindingKey>,
}

impl Overrides {
    /// `claims` are sorted by set and binding.
    pub(super) fn resolve<'m>(
        given: &[(BindingKey, Override)],
        claims: &[Claim<'m>],
        entry_points: &[EntryPoint<'m>],
    ) -> Result<Self> {
        let mut modules = Vec::from_iter(entry_points.iter().map(|entry| entry.module));
        let mut seen = FastSet::default();
        modules.retain(|module| seen.insert(module.address()));
        let mut variables = claims.iter().map(|claim| claim.binding.variable);
        let names = BindingNames::new(&mut variables, &Holders::of(modules));

        let mut resolved = Vec::with_capacity(given.len());
        let mut missed = None;
        for (key, changes) in given {
            let found = if changes.is_optional { Ok(names.find(key)) } else { names.select(key) };
            let heading = "an override matches no binding that the layout has";
            let found = found.map_err(|error| error.headed(heading))?;
            if found.is_empty() && matches!(key, BindingKey::Name(name) if !name.starts_with('@')) {
                missed = Some(key.clone());
            }
            let mut meant = Vec::from_iter(found.into_iter().map(|position| claims[position]));
            // As in a program's paths, what a stage uses comes before what is only declared.
            if meant.iter().any(|claim| claim.need > Strength::Declared) {
                meant.retain(|claim| claim.need > Strength::Declared);
            }
            meant.dedup_by_key(|claim| claim.at);
            if meant.len() > 1 {
                let places =
                    listed(meant.iter().map(|it| format!("{}.{}", it.at.set, it.at.binding)));
                bail!(
                    Ambiguous,
                    "the override for {key} could mean several bindings ({places}): give its set and number"
                );
            }
            resolved.extend(meant.first().map(|claim| (claim.at, *changes)));
        }
        // The sort is stable, so the overrides of one binding keep the order in which they were given.
        resolved.order_by_key(|&(at, _)| at);
        Ok(Self { resolved, missed })
    }

    /// Those for one binding, in the order in which they were given.
    pub(super) fn at(&self, number: Number) -> impl Iterator<Item = Override> {
        equal_range(&self.resolved, number, |&(at, _)| at).iter().map(|&(_, changes)| changes)
    }
}
