//! Links all pipelines of an engine, with the sets that they share.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Bundle, Share, positions_by_name};
use crate::error::{Result, bail, not_found};
use crate::pipeline::{Builder, PipelineLayout, PushRange, SetLayout};
use crate::program::link::{Plan, link_all};
use crate::program::shared::{self, Sharer, Who, unite_slots};
use crate::sort::Sort;

/// Collects pipelines, and says which sets they share. [`Bundle::builder`] makes one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BundleBuilder<'m> {
    pipelines: Vec<(Box<str>, Builder<'m>)>,
    /// Each set with its pipelines; `None` for all.
    shares: Vec<(u32, Option<Vec<String>>)>,
    allowed_structs: Vec<String>,
}

impl<'m> BundleBuilder<'m> {
    /// Adds a pipeline under a name of its own, with all the options of its builder.
    pub fn pipeline(mut self, name: impl AsRef<str>, builder: Builder<'m>) -> Self {
        self.pipelines.push((name.as_ref().into(), builder));
        self
    }

    /// Gives all pipelines one layout for a set, also those that do not use it.
    pub fn share(mut self, set: u32) -> Self {
        self.shares.push((set, None));
        self
    }

    /// The same for some pipelines. Others may share another set under that number.
    pub fn share_among(
        mut self,
        set: u32,
        pipelines: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        self.shares
            .push((set, Some(pipelines.into_iter().map(|it| it.as_ref().to_owned()).collect())));
        self
    }

    /// Says that the structs of this name are different things, so that their layouts get no warning.
    pub fn allow_struct_layouts(mut self, name: impl Into<String>) -> Self {
        self.allowed_structs.push(name.into());
        self
    }

    /// Links each pipeline as [`Builder::link`] does, and compares each shared set as
    /// [`SharedSet::new`](crate::program::SharedSet::new) does. Pipelines that share a set get one push
    /// range that covers them all, so that the set stays bound from one to the next.
    ///
    /// # Errors
    ///
    /// As those two, with the names of the pipelines. Also for a name that is unknown or given twice,
    /// and if sharing would change a pipeline's fixed set or push range.
    pub fn link(&self) -> Result<Bundle> {
        let shares = self.resolved_shares()?;
        let mut alone = Vec::with_capacity(self.pipelines.len());
        for (at, (_, builder)) in self.pipelines.iter().enumerate() {
            alone.push(builder.unchecked_layout().map_err(|it| self.who(at).blame(it.error))?);
        }
        let programs = link_all(&self.plans(&alone, &shares)?)?;
        for Share { set, members } in &shares {
            let sharers = members.iter().map(|&at| Sharer::new(self.who(at), &programs[at], *set));
            shared::check(*set, &Vec::from_iter(sharers))?;
        }
        let names = self.pipelines.iter().map(|(name, _)| name.clone());
        Bundle::of_linked(names.zip(programs).collect(), shares, self.allowed_structs.clone())
    }

    fn who(&self, position: usize) -> Who<'_> {
        Who::Pipeline(position, &self.pipelines[position].0)
    }

    fn resolved_shares(&self) -> Result<Vec<Share>> {
        let all_names = || self.pipelines.iter().map(|(name, _)| &**name);
        let positions = positions_by_name(all_names())?;
        let mut shares = Vec::new();
        for (set, names) in &self.shares {
            let position = |name: &String| {
                let found = positions.get(name.as_str()).copied();
                found.ok_or_else(|| not_found("pipeline", name, all_names()))
            };
            let mut members = match names {
                Some(names) => names.iter().map(position).collect::<Result<_>>()?,
                None => Vec::from_iter(0..self.pipelines.len()),
            };
            members.order();
            members.dedup();
            if !members.is_empty() {
                shares.push(Share { set: *set, members });
            }
        }
        Ok(shares)
    }

    /// Gives each pipeline the shared sets and the push range of its group, in the layout that it has alone.
    fn plans(&self, alone: &[PipelineLayout], shares: &[Share]) -> Result<Vec<Plan<'_, 'm>>> {
        let mut united = Vec::new();
        let mut shares_of = vec![Vec::new(); alone.len()];
        for (number, Share { set, members }) in shares.iter().enumerate() {
            let layout = unite_slots(*set, members.iter().map(|&at| (self.who(at), &alone[at])))?;
            for &at in members {
                let mut fixed_sets = self.pipelines[at].1.fixed_sets.iter();
                if fixed_sets.any(|fixed| fixed.number == *set && fixed.layout != layout) {
                    let cause = "the others that share it need more";
                    bail!(Conflict, "{} has a fixed set {set}, and {cause}", self.who(at));
                }
                shares_of[at].push(number);
            }
            united.push(layout);
        }

        // Thousands of pipelines may share a large set, so equal layouts are made once.
        let mut layouts = HashMap::new();
        let mut plans = Vec::with_capacity(alone.len());
        for (at, (own, push_ranges)) in shares_of.iter().zip(push_ranges(alone, shares)).enumerate()
        {
            let who = self.who(at);
            let builder = &self.pipelines[at].1;
            if builder.fixed_range().is_some_and(|fixed| push_ranges != [fixed]) {
                let cause = "those that share a set with it need more";
                bail!(Conflict, "{who} has a fixed push range, and {cause}");
            }
            let shared_sets = Vec::from_iter(own.iter().map(|&number| shares[number].set));
            let unshared =
                (0..).zip(alone[at].sets()).filter(|(set, _)| !shared_sets.contains(set));
            let key = (own, Vec::from_iter(unshared), push_ranges);
            if !layouts.contains_key(&key) {
                let shared = own.iter().map(|&number| (shares[number].set, &united[number]));
                let layout = layout_of(key.1.iter().copied().chain(shared), key.2.clone());
                layouts.insert(key.clone(), Arc::new(layout.map_err(|error| who.blame(error))?));
            }
            let entries = builder.entry_points.clone();
            plans.push(Plan { who, builder, entries, layout: layouts[&key].clone(), shared_sets });
        }
        Ok(plans)
    }
}

fn layout_of<'s>(
    sets: impl Iterator<Item = (u32, &'s SetLayout)>,
    push_ranges: Vec<PushRange>,
) -> Result<PipelineLayout> {
    let builder = sets.fold(PipelineLayout::builder([]), |builder, (set, layout)| {
        builder.fixed_set(set, layout.clone())
    });
    PipelineLayout::from_parts(builder.build()?.sets().to_vec(), push_ranges)
}

/// The ranges of each pipeline. Those that shared sets connect, also through others, get one for all.
fn push_ranges(alone: &[PipelineLayout], shares: &[Share]) -> Vec<Vec<PushRange>> {
    // Each pipeline leads to an earlier one of its group, and the first to itself.
    let mut earlier = Vec::from_iter(0..alone.len());
    let mut is_sharing = vec![false; alone.len()];
    for pair in shares.iter().flat_map(|share| share.members.windows(2)) {
        let [one, other] = [pair[0], pair[1]].map(|at| first_of_group(&mut earlier, at));
        earlier[one.max(other)] = one.min(other);
        pair.iter().for_each(|&at| is_sharing[at] = true);
    }
    let mut hulls = vec![None; alone.len()];
    for (at, layout) in alone.iter().enumerate() {
        let hull = &mut hulls[first_of_group(&mut earlier, at)];
        *hull = layout.push_ranges().iter().copied().chain(*hull).reduce(PushRange::hull);
    }
    let ranges = |at: usize| match is_sharing[at] {
        true => Vec::from_iter(hulls[first_of_group(&mut earlier, at)]),
        false => alone[at].push_ranges().to_vec(),
    };
    (0..alone.len()).map(ranges).collect()
}

/// It shortens the way as it goes, so that later calls are quick.
fn first_of_group(earlier: &mut [usize], mut at: usize) -> usize {
    while earlier[at] != at {
        earlier[at] = earlier[earlier[at]];
        at = earlier[at];
    }
    at
}
