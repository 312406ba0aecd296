//! Gathers what the entry points ask of a layout.

use super::Slot;
use super::push::{PushRange, absorb};
use crate::error::{Error, Result, bail};
use crate::reflect::usage::groups::{Group, for_each_group};
use crate::reflect::{Binding, EntryPoint, PushConstants};
use crate::resource::Role;
use crate::sort::Sort;
use crate::vulkan::{DescriptorType, Stage};

/// Where a binding is. It sorts by set first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Number {
    pub(super) set: u32,
    pub(super) binding: u32,
}

/// How much a stage needs a variable. Where types conflict, the strongest need decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// Its module has it, and the builder takes all that is declared.
    Declared,
    /// It is statically used, but no code that has an effect names it.
    Listed,
    /// Its code names it.
    Named,
}

/// One stage's use of one variable.
#[derive(Clone, Copy)]
pub(super) struct Claim<'m> {
    pub(super) at: Number,
    pub(super) binding: Binding<'m>,
    pub(super) descriptor_type: Option<DescriptorType>,
    pub(super) stage: Stage,
    pub(super) need: Need,
    /// The entry point that has the claim, or the first of its [`Group`].
    pub(super) user: EntryPoint<'m>,
}

impl<'m> Claim<'m> {
    fn new(binding: Binding<'m>, user: EntryPoint<'m>, stage: Stage, need: Need) -> Self {
        let at = Number { set: binding.set(), binding: binding.binding() };
        Self { at, binding, descriptor_type: binding.descriptor_type(), stage, need, user }
    }

    pub(super) fn is_served_by(&self, slot: Slot) -> bool {
        self.descriptor_type.is_some_and(|needed| slot.serves(needed))
    }
}

/// All that the entry points ask of a layout.
pub(super) struct Demands<'m> {
    /// By set and binding.
    pub(super) claims: Vec<Claim<'m>>,
    /// One for each stage that has push constants.
    pub(super) push_ranges: Vec<PushRange>,
}

/// An error, and the entry point that has caused it, if one has.
pub(crate) struct Blamed<'m> {
    pub(crate) error: Error,
    pub(crate) user: Option<EntryPoint<'m>>,
}

impl From<Error> for Blamed<'_> {
    fn from(error: Error) -> Self {
        Self { error, user: None }
    }
}

impl From<Blamed<'_>> for Error {
    fn from(blamed: Blamed<'_>) -> Self {
        blamed.error
    }
}

impl<'m> Demands<'m> {
    pub(super) fn of(entry_points: &[EntryPoint<'m>], takes_all_declared: bool) -> Result<Self> {
        let mut demands = Self { claims: Vec::with_capacity(16), push_ranges: Vec::new() };
        for_each_group(entry_points, |group| {
            let stage = group.first.vulkan_stage()?;
            demands.add_used(group, stage)?;
            if takes_all_declared {
                demands.add_declared(group.first, stage);
            }
            Ok(())
        })?;
        demands.claims.order_by_key(|claim| claim.at);
        Ok(demands)
    }

    fn add_declared(&mut self, entry: EntryPoint<'m>, stage: Stage) {
        for binding in entry.module.bindings() {
            // Only a fragment stage may have an input attachment, whatever else its module holds.
            let is_attachment = binding.descriptor_type() == Some(DescriptorType::InputAttachment);
            if stage == Stage::Fragment || !is_attachment {
                self.claims.push(Claim::new(binding, entry, stage, Need::Declared));
            }
        }
    }

    /// Adds all that the entry points of a group statically use.
    fn add_used(&mut self, group: Group<'_, 'm>, stage: Stage) -> Result<()> {
        for (variable, is_named) in group.resources() {
            let need = if is_named { Need::Named } else { Need::Listed };
            match variable.row().role {
                Role::Binding => {
                    self.claims.push(Claim::new(Binding { variable }, group.first, stage, need))
                }
                Role::PushConstants => {
                    if let Some(range) = PushRange::of(PushConstants { variable }, stage.into())? {
                        absorb(&mut self.push_ranges, range, |known| {
                            known.stages() == range.stages()
                        });
                    }
                }
                Role::Unbound if need == Need::Named => {
                    let name = variable.describe();
                    let user = group.describe();
                    bail!(
                        Indeterminate,
                        "{name} in {user} has no Binding decoration: give it one in the shader"
                    );
                }
                Role::Foreign if need == Need::Named => bail!(
                    Unsupported,
                    "{} in {} has the storage class {}, for which spirv-lens knows no layout",
                    variable.describe(),
                    group.describe(),
                    variable.storage_class()
                ),
                _ => {}
            }
        }
        Ok(())
    }
}
