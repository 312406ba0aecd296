//! Finds the binding that each override means.

use super::Override;
use super::claims::{Claim, Need, Number};
use crate::error::{Result, bail, listed};
use crate::hash::FastSet;
use crate::module::names::BindingNames;
use crate::reflect::compilers::Holders;
use crate::reflect::{BindingKey, EntryPoint};
use crate::sort::{Sort, equal_range};

/// The overrides by set and binding, and then in the order in which they were given.
pub(super) struct Overrides(Vec<(Number, Override)>);

impl Overrides {
    /// `claims` are sorted by set and binding.
    pub(super) fn resolve<'m>(
        given: &[(BindingKey, Override)],
        claims: &[Claim<'m>],
        entry_points: &[EntryPoint<'m>],
    ) -> Result<Self> {
        let mut resolved = Vec::with_capacity(given.len());
        // A layout needs no names, and asking for one makes a module index all of its own.
        if given.is_empty() {
            return Ok(Self(resolved));
        }
        let mut modules = Vec::from_iter(entry_points.iter().map(|entry| entry.module));
        let mut seen = FastSet::default();
        modules.retain(|module| seen.insert(module.address()));
        let mut variables = claims.iter().map(|claim| claim.binding.variable);
        let names = BindingNames::new(&mut variables, &Holders::of(modules));

        for (key, changes) in given {
            let found = if changes.is_optional { Ok(names.find(key)) } else { names.select(key) };
            let heading = "an override matches no binding that the layout has";
            let found = found.map_err(|error| error.headed(heading))?;
            let mut meant = Vec::from_iter(found.into_iter().map(|position| claims[position]));
            // As in a program's paths, what a stage uses comes before what is only declared.
            if meant.iter().any(|claim| claim.need > Need::Declared) {
                meant.retain(|claim| claim.need > Need::Declared);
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
        Ok(Self(resolved))
    }

    /// Those for one binding, in the order in which they were given.
    pub(super) fn at(&self, number: Number) -> impl Iterator<Item = Override> {
        equal_range(&self.0, number, |&(at, _)| at).iter().map(|&(_, changes)| changes)
    }
}
