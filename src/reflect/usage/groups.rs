//! Entry points that are asked about together, so that the code they share is walked once.

use super::allowed;
use crate::error::Result;
use crate::hash::grouped;
use crate::reflect::{EntryPoint, Variable};
use crate::usage::{Flags, List};

/// Entry points of one module and one execution model.
#[derive(Clone, Copy)]
pub(crate) struct Group<'g, 'm> {
    pub(crate) first: EntryPoint<'m>,
    indices: &'g [u32],
}

impl<'m> Group<'_, 'm> {
    /// What [`EntryPoint::resources`] gives for any of them, and whether code names it.
    pub(crate) fn resources(self) -> impl Iterator<Item = (Variable<'m>, bool)> + use<'m> {
        let used = self.first.module.variables_of(self.effects());
        used.map(|(variable, flags)| (variable, flags.contains(Flags::NAMED)))
    }

    /// Each of those resources, with all that they do to it.
    pub(crate) fn uses(self) -> impl Iterator<Item = (Variable<'m>, Flags)> + use<'m> {
        let list = self.effects();
        self.first.module.variables_of(list.clone()).map(move |(variable, _)| {
            let effects = list.of_rank(variable.row().rank);
            (variable, allowed(variable, effects.iter().map(|effect| effect.flags).collect()))
        })
    }

    /// What they do with whole resources.
    pub(crate) fn effects(self) -> List<'m> {
        let module = self.first.module;
        module.parsed.resource_usage.of_entries(module.subject(), self.indices)
    }

    /// For a message.
    pub(crate) fn describe(self) -> String {
        let others =
            if self.indices.len() > 1 { " or another entry point of its module" } else { "" };
        format!("{}{others}", self.first.describe())
    }
}

/// Gives each group in the order of its first entry point.
pub(crate) fn for_each_group<'m>(
    entries: &[EntryPoint<'m>],
    mut each: impl FnMut(Group<'_, 'm>) -> Result<()>,
) -> Result<()> {
    /// Up to this many entry points stay apart, so that an error can say which one is at fault.
    /// Walking shared code so few times costs little.
    const MOST_APART: usize = 8;
    if entries.len() <= MOST_APART {
        for &first in entries {
            each(Group { first, indices: &[first.index] })?;
        }
        return Ok(());
    }
    let key = |it: &EntryPoint<'_>| (it.module.address(), it.execution_model().as_raw());
    for group in grouped(entries.iter().copied(), key) {
        let indices = Vec::from_iter(group.iter().map(|entry| entry.index));
        each(Group { first: group[0], indices: &indices })?;
    }
    Ok(())
}
