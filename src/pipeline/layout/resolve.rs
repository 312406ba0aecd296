//! Finds the binding that each override means.

use super::Override;
use super::claims::{Claim, Number};
use crate::error::{Error, ErrorKind, Result, listed, not_found};
use crate::reflect::BindingKey;
use crate::sort::Sort;

/// The overrides by set and binding, and then in the order in which they were given.
pub(super) fn overrides(
    given: &[(BindingKey, Override)],
    claims: &[Claim<'_>],
) -> Result<Vec<(Number, Override)>> {
    let mut names = None;
    let mut resolved = Vec::with_capacity(given.len());
    for (key, changes) in given {
        let found = match key {
            BindingKey::Number(set, binding) => Some((*set, *binding))
                .filter(|at| claims.binary_search_by_key(at, |claim| claim.at).is_ok()),
            BindingKey::Name(name) => {
                names.get_or_insert_with(|| Names::of(claims)).only(name, key)?
            }
        };
        match found {
            Some(at) => resolved.push((at, *changes)),
            None if changes.is_optional => {}
            None => return Err(matches_nothing(key, claims)),
        }
    }
    resolved.order_by_key(|&(at, _)| at);
    Ok(resolved)
}

/// A variable's own name comes before the name of a block's type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Variable,
    Block,
}

/// Sorted, and without repeats: the variables that alias one resource are one row.
struct Names<'m>(Vec<(&'m str, Owner, Number)>);

impl<'m> Names<'m> {
    fn of(claims: &[Claim<'m>]) -> Self {
        let mut rows = Vec::with_capacity(2 * claims.len());
        for &Claim { binding, at, .. } in claims {
            rows.extend(binding.name().map(|name| (name, Owner::Variable, at)));
            rows.extend(binding.block_name().map(|name| (name, Owner::Block, at)));
        }
        rows.order_by(Ord::cmp);
        rows.dedup();
        Self(rows)
    }

    fn only(&self, name: &str, key: &BindingKey) -> Result<Option<Number>> {
        let rest = &self.0[self.0.partition_point(|row| row.0 < name)..];
        let mut meant = rest.iter().take_while(|row| (row.0, row.1) == (name, rest[0].1));
        if meant.clone().nth(1).is_none() {
            return Ok(meant.next().map(|row| row.2));
        }
        let places = listed(meant.map(|row| format!("{}.{}", row.2.0, row.2.1)));
        let message = format!(
            "the override for {key} could mean several bindings ({places}): give its set and number"
        );
        Err(Error::new(ErrorKind::Ambiguous, message))
    }
}

fn matches_nothing(key: &BindingKey, claims: &[Claim<'_>]) -> Error {
    let known = claims.iter().filter_map(|claim| claim.binding.lookup_name());
    let cause = match key {
        BindingKey::Name(name) => not_found("binding", name, known).to_string(),
        BindingKey::Number(..) => format!("there is nothing at {key}"),
    };
    let message = format!("an override matches no binding that the layout has: {cause}");
    Error::new(ErrorKind::NotFound, message)
}
