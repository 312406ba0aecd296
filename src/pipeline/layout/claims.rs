//! Gathers what the entry points ask of a layout.

use std::collections::BTreeSet;

use super::push::{PushRange, absorb};
use crate::error::{Error, ErrorKind, Result};
use crate::reflect::{Binding, EntryPoint, PushConstants};
use crate::resource::Role;
use crate::usage::Flags;
use crate::vulkan::Stages;

/// How much a stage needs a variable. Where types conflict, the strongest need decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Declared,
    Listed,
    Named,
}

/// One stage's use of one variable.
#[derive(Clone, Copy)]
pub(super) struct Claim<'m> {
    /// The set and binding.
    pub(super) at: (u32, u32),
    pub(super) binding: Binding<'m>,
    pub(super) stage: Stages,
    pub(super) need: Need,
}

impl<'m> Claim<'m> {
    fn new(binding: Binding<'m>, stage: Stages, need: Need) -> Self {
        Self { at: (binding.set(), binding.binding()), binding, stage, need }
    }
}

/// All that the entry points ask of a layout.
pub(super) struct Demands<'m> {
    /// By set and binding.
    pub(super) claims: Vec<Claim<'m>>,
    /// One for each stage that has push constants.
    pub(super) push_ranges: Vec<PushRange>,
}

impl<'m> Demands<'m> {
    pub(super) fn of(entry_points: &[EntryPoint<'m>], takes_all_declared: bool) -> Result<Self> {
        let mut demands = Self { claims: Vec::with_capacity(16), push_ranges: Vec::new() };
        // Claims on a whole module are the same for all its entry points of one stage.
        let mut seen = BTreeSet::new();
        for &entry in entry_points {
            let stage = Stages::from(entry.vulkan_stage()?);
            let is_conservative = entry.module.parsed.resource_usage.is_conservative;
            let is_first = (is_conservative || takes_all_declared)
                && seen.insert((entry.module.address(), stage));
            if is_first || !is_conservative {
                demands.add_used(entry, stage)?;
            }
            if is_first && takes_all_declared {
                demands.add_declared(entry, stage);
            }
        }
        demands.claims.sort_by_key(|claim| claim.at);
        Ok(demands)
    }

    fn add_declared(&mut self, entry: EntryPoint<'m>, stage: Stages) {
        // An attachment that another stage of the module declares is not this stage's to have.
        let is_legal = |binding: &Binding<'m>| {
            stage == Stages::FRAGMENT || binding.input_attachment_index().is_none()
        };
        let declared = entry.module.bindings().filter(is_legal);
        self.claims.extend(declared.map(|binding| Claim::new(binding, stage, Need::Declared)));
    }

    fn add_used(&mut self, entry: EntryPoint<'m>, stage: Stages) -> Result<()> {
        for (variable, flags) in entry.resources() {
            let need = if flags.contains(Flags::NAMED) { Need::Named } else { Need::Listed };
            match variable.row().role {
                Role::Binding => self.claims.push(Claim::new(Binding { variable }, stage, need)),
                Role::PushConstants => {
                    if let Some(range) = PushRange::of(PushConstants { variable }, stage)? {
                        absorb(&mut self.push_ranges, range, |known| known.stages() == stage);
                    }
                }
                Role::Unbound if need == Need::Named => {
                    let (name, user) = (variable.describe(), entry.describe());
                    let message = format!(
                        "{name} in {user} has no Binding decoration: give it one in the shader"
                    );
                    return Err(Error::new(ErrorKind::Indeterminate, message));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
