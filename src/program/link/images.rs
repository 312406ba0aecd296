//! Whether the stages that use one descriptor take it as the same kind of image.
//!
//! Variables that one stage has at a binding are taken as deliberate aliases, of which it uses the
//! right one. So two stages clash only if none of the kinds that one uses is among those of the other.
//!
//! The elements of an array may be of different kinds, so only constant indices are compared.

use std::collections::BTreeMap;

use super::stages::by_pipeline;
use crate::error::{Detail, Result, StageVariable};
use crate::hash::FastMap;
use crate::limits::{Budget, Exhausted, too_much_work};
use crate::program::roots::View;
use crate::reflect::{Binding, EntryPoint, Indexing, Site};
use crate::vulkan::Stage;

/// An image variable that an entry point uses statically.
#[derive(Clone, Copy)]
struct User<'m> {
    entry: EntryPoint<'m>,
    binding: Binding<'m>,
    view: View,
}

/// Adds one finding for each binding with a descriptor that no view can serve. The sorted sites in
/// `aliased` are left out.
pub(crate) fn check(
    entries: &[EntryPoint<'_>],
    aliased: &[Site],
    findings: &mut Vec<Detail>,
) -> Result<()> {
    // It takes two stages to clash.
    if entries.len() < 2 {
        return Ok(());
    }
    for pipeline in by_pipeline(entries).iter().filter(|stages| stages.len() > 1) {
        let words = pipeline.iter().map(|entry| entry.module.words().len()).max().unwrap_or(0);
        let mut budget = Budget::for_pairs(pipeline.len().saturating_add(words));
        let too_much = |_| too_much_work("comparing the stages' images");
        let by_binding = users_by_binding(pipeline, &mut budget).map_err(too_much)?;
        for (&(set, binding), users) in &by_binding {
            if aliased.binary_search(&Site::Binding(set, binding)).is_err() {
                findings.extend(first_clash(users, &mut budget).map_err(too_much)?);
            }
        }
    }
    Ok(())
}

/// By set and binding, for the bindings that are declared as more than one kind. The users of one
/// entry point are together.
fn users_by_binding<'m>(
    pipeline: &[EntryPoint<'m>],
    budget: &mut Budget,
) -> Result<BTreeMap<(u32, u32), Vec<User<'m>>>, Exhausted> {
    let mut all = BTreeMap::<_, Vec<User<'m>>>::new();
    for &entry in pipeline {
        for binding in entry.bindings() {
            let Some(view) = View::of(binding.variable) else { continue };
            budget.spend(1)?;
            let user = User { entry, binding, view };
            all.entry((binding.set(), binding.binding())).or_default().push(user);
        }
    }
    all.retain(|_, users| users.iter().any(|user| !user.view.has_kind_of(users[0].view)));
    Ok(all)
}

/// The first descriptor of a binding for which the stages leave no kind of view.
fn first_clash(users: &[User<'_>], budget: &mut Budget) -> Result<Option<Detail>, Exhausted> {
    // By element, the users whose kinds all stages so far can take. No list is empty.
    let mut possible = FastMap::<u32, Vec<User<'_>>>::default();
    for of_one_stage in users.chunk_by(|a, b| a.entry == b.entry) {
        for (element, own) in by_element(of_one_stage, budget)? {
            let earlier = possible.entry(element).or_insert_with(|| own.clone());
            budget.spend(earlier.len().saturating_mul(own.len()))?;
            let first = earlier[0];
            earlier.retain(|user| own.iter().any(|other| other.view.has_kind_of(user.view)));
            if earlier.is_empty() {
                return Ok(Some(Detail::ImageMismatch {
                    set: first.binding.set(),
                    binding: first.binding.binding(),
                    element,
                    variables: [first, own[0]].map(User::describe),
                }));
            }
        }
    }
    Ok(None)
}

/// The elements that one stage is known to access, each with the variables that it may do so through.
fn by_element<'m>(
    users: &[User<'m>],
    budget: &mut Budget,
) -> Result<BTreeMap<u32, Vec<User<'m>>>, Exhausted> {
    let mut found = BTreeMap::<u32, Vec<User<'m>>>::new();
    for &user in users {
        let usage = user.entry.usage(user.binding);
        if usage.access().is_empty() {
            continue;
        }
        let elements = match usage.indexing() {
            None => vec![0],
            Some(Indexing::Constant(elements)) => elements,
            Some(Indexing::Dynamic | Indexing::NonUniform) => continue,
        };
        budget.spend(elements.len())?;
        for element in elements {
            found.entry(element).or_default().push(user);
        }
    }
    Ok(found)
}

impl User<'_> {
    fn describe(self) -> StageVariable {
        let variable = self.binding.variable;
        let description =
            format!("{} of type {}", variable.describe(), self.view.in_words(variable));
        // Linking has refused any entry point without a stage.
        variable.in_stage(self.entry.stage().unwrap_or(Stage::Compute), description)
    }
}
