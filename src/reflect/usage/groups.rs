//! Entry points that are asked about together, so that the code they share is walked once.

use crate::error::Result;
use crate::hash::FastMap;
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

/// Gives each group in the order of its first entry point. A few entry points stay apart.
pub(crate) fn for_each_group<'m>(
    entries: &[EntryPoint<'m>],
    mut each: impl FnMut(Group<'_, 'm>) -> Result<()>,
) -> Result<()> {
    const FEW: usize = 8;
    if entries.len() <= FEW {
        return entries
            .iter()
            .try_for_each(|&first| each(Group { first, indices: &[first.index] }));
    }
    let (mut groups, mut known) = (Vec::new(), FastMap::default());
    for &entry in entries {
        let at = *known
            .entry((entry.module.address(), entry.execution_model().as_raw()))
            .or_insert_with(|| {
                groups.push((entry, Vec::new()));
                groups.len() - 1
            });
        groups[at].1.push(entry.index);
    }
    groups.iter().try_for_each(|(first, indices)| each(Group { first: *first, indices }))
}
