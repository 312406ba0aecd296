//! Finds the binding that each override means.

use super::Override;
use super::claims::{Claim, Number};
use crate::error::{Error, ErrorKind, Result, listed};
use crate::reflect::BindingKey;
use crate::sort::{Sort, equal_range};

/// The overrides by set and binding, and then in the order in which they were given.
pub(super) struct Overrides(Vec<(Number, Override)>);

impl Overrides {
    /// `claims` are sorted by set and binding.
    pub(super) fn resolve(given: &[(BindingKey, Override)], claims: &[Claim<'_>]) -> Result<Self> {
        debug_assert!(claims.is_sorted_by_key(|claim| claim.at));
        // Asking a binding for its name makes its module index all its names. So the table of names is
        // only built when the first override by name comes, and overrides by number never pay for it.
        let mut names = None;
        let mut resolved = Vec::with_capacity(given.len());
        for (key, changes) in given {
            let found = match *key {
                BindingKey::Number(set, binding) => {
                    let at = Number { set, binding };
                    let is_claimed = claims.binary_search_by_key(&at, |claim| claim.at).is_ok();
                    is_claimed.then_some(at)
                }
                BindingKey::Name(ref name) => {
                    names.get_or_insert_with(|| Names::of(claims)).only(name, key)?
                }
            };
            match found {
                Some(at) => resolved.push((at, *changes)),
                None if changes.is_optional => {}
                None => return Err(matches_nothing(key, claims)),
            }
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

/// What has a name. A variable's own name comes before the name of a block's type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Variable,
    Block,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Named<'m> {
    name: &'m str,
    owner: Owner,
    at: Number,
}

/// Sorted, and without repeats: the variables that alias one resource under one name are one row.
struct Names<'m>(Vec<Named<'m>>);

impl<'m> Names<'m> {
    fn of(claims: &[Claim<'m>]) -> Self {
        let mut rows = Vec::with_capacity(2 * claims.len());
        for &Claim { binding, at, .. } in claims {
            rows.extend(binding.name().map(|name| Named { name, owner: Owner::Variable, at }));
            rows.extend(binding.block_name().map(|name| Named { name, owner: Owner::Block, at }));
        }
        rows.order();
        rows.dedup();
        Self(rows)
    }

    /// The one binding with this name; `None` if there is none. `key` is for the error.
    fn only(&self, name: &str, key: &BindingKey) -> Result<Option<Number>> {
        let named = equal_range(&self.0, name, |row| row.name);
        let Some(first) = named.first() else { return Ok(None) };
        // Rows of one name are sorted by owner, variables first. So the first row's owner is `Block`
        // only if no variable has the name, and only then do the names of blocks' types count.
        let meant = equal_range(named, first.owner, |row| row.owner);
        if meant.len() == 1 {
            return Ok(Some(first.at));
        }
        let places = listed(meant.iter().map(|row| format!("{}.{}", row.at.set, row.at.binding)));
        let message = format!(
            "the override for {key} could mean several bindings ({places}): give its set and number"
        );
        Err(Error::new(ErrorKind::Ambiguous, message))
    }
}

fn matches_nothing(key: &BindingKey, claims: &[Claim<'_>]) -> Error {
    let cause = key.missing(claims.iter().map(|claim| claim.binding));
    let message = format!("an override matches no binding that the layout has: {cause}");
    Error::new(ErrorKind::NotFound, message)
}
