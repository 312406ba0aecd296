//! Gives a module's constants their values.

use super::values::Given;
use super::{SpecKey, Specialization};
use crate::error::{Result, bail, listed};
use crate::module::Module;
use crate::reflect::Type;
use crate::sort::Sort;
use crate::types::{Length, Shape};

pub(crate) fn specialize<'a>(module: &Module<'a>, given: &Specialization) -> Result<Module<'a>> {
    check_names(&[module], given)?;
    known_values(module, given)
}

/// Refuses a name that none of the modules has.
pub(super) fn check_names(modules: &[&Module<'_>], given: &Specialization) -> Result<()> {
    for (key, _) in &given.values {
        let is_unknown = matches!(key, SpecKey::Name(_))
            && modules.iter().all(|module| matches!(module.find_spec_constant(key), Ok(None)));
        if is_unknown {
            return Err(key.missing(modules.iter().flat_map(|module| module.spec_constants())));
        }
    }
    Ok(())
}

/// The module with the values that it has constants for.
pub(super) fn known_values<'a>(module: &Module<'a>, given: &Specialization) -> Result<Module<'a>> {
    let mut overrides = module.constants().overrides.clone();
    for (key, value) in &given.values {
        if let Some(constant) = module.find_spec_constant(key)? {
            let value = match value {
                Given::Value(value) => constant.accept(*value),
                Given::Bytes(bytes) => constant.accept_bytes(bytes),
            };
            overrides.push((constant.spec_id(), value?));
        }
    }
    // The last value for an id wins. The sort is stable, and `dedup` keeps the first of a run.
    overrides.reverse();
    overrides.order_by_key(|&(spec_id, _)| spec_id);
    overrides.dedup_by_key(|&mut (spec_id, _)| spec_id);
    let specialized = module.with_values(overrides)?;
    module.check_lengths_survive(&specialized)?;
    Ok(specialized)
}

impl Module<'_> {
    /// Refuses new values that take an array's length away.
    pub(crate) fn check_lengths_survive(&self, changed: &Module<'_>) -> Result<()> {
        let is_unknown =
            |ty: &Type<'_>| matches!(ty.row().shape, Shape::Array { length: Length::Unknown, .. });
        let mut pairs = self.types().zip(changed.types());
        let Some((array, _)) = pairs.find(|(old, new)| is_unknown(new) && !is_unknown(old)) else {
            return Ok(());
        };
        let changes = self
            .spec_constants()
            .zip(changed.spec_constants())
            .filter(|(old, new)| old.value() != new.value());
        let values = listed(
            changes.map(|(_, new)| format!("{} = {}", changed.describe(new.id()), new.value())),
        );
        bail!(InvalidArgument, "the array `{array}` has no positive length with {values}")
    }
}
