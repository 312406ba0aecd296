//! Links a family of variants, and checks programs against the sets that they share.

use std::sync::Arc;

use super::declarations::Modules;
use super::{aliased_sites, check, unchecked};
use crate::error::Result;
use crate::pipeline::layout::LinkOptions;
use crate::pipeline::{Builder, PipelineLayout};
use crate::program::Program;
use crate::program::linked::Linked;
use crate::program::shared::{self, Party, Who};
use crate::reflect::EntryPoint;
use crate::reflect::names::Site;

/// Each variant has all its stages, and `layout` serves them all.
pub(super) fn link_family(
    variants: &[Vec<EntryPoint<'_>>],
    layout: PipelineLayout,
    builder: &Builder<'_>,
) -> Result<Vec<Program>> {
    let options = &builder.linking;
    // A module that every variant has is copied once, and they all share that copy.
    let mut modules = Modules::default();
    let numbers = Vec::from_iter(variants.iter().flatten().map(|it| modules.index_of(it.module)));
    let mut owned_modules = numbers.iter().map(|&number| &modules.owned[number as usize]);

    let layout = Arc::new(layout);
    let mut all = Vec::with_capacity(variants.len());
    for (variant, entries) in variants.iter().enumerate() {
        let owned = entries.iter().zip(&mut owned_modules);
        let owned =
            Vec::from_iter(owned.map(|(it, module)| EntryPoint { module, index: it.index }));
        let mut linked = unchecked(&owned, layout.clone()).map_err(|it| it.in_variant(variant))?;
        drop_others_bindings(&mut linked, options, |_| true);
        all.push(linked);
    }
    let aliased = aliased_sites(&all, options)?;
    let mut programs = Vec::with_capacity(all.len());
    for (variant, (linked, entries)) in all.into_iter().zip(variants).enumerate() {
        let program = Program::new(Linked { aliased: aliased.clone(), ..linked });
        check(&program, entries, options).map_err(|error| error.in_variant(variant))?;
        programs.push(program);
    }

    for (set, _) in (0..).zip(layout.sets()).filter(|(_, it)| !it.bindings().is_empty()) {
        let shared = builder.shared_sets().find(|shared| shared.set() == set);
        let mut parties = Vec::from_iter(shared.map(|it| it.as_party()));
        let numbered = programs.iter().enumerate();
        parties.extend(numbered.map(|(at, program)| Party::new(Who::Variant(at), program, set)));
        shared::check(set, &parties)?;
    }
    Ok(programs)
}

/// Compares one program with each set that it shares.
pub(super) fn check_shared_sets(program: &Program, builder: &Builder<'_>) -> Result<()> {
    for shared in builder.shared_sets() {
        let set = shared.set();
        shared::check(set, &[shared.as_party(), Party::new(Who::Joining, program, set)])?;
    }
    Ok(())
}

/// In the sets that `is_shared` picks, forgets what no stage uses at a binding that none uses.
///
/// The layout has such a binding only for another program, whose variable there may be anything.
/// So a program has the same names as if it were linked alone.
pub(super) fn drop_others_bindings(
    linked: &mut Linked,
    options: &LinkOptions<'_>,
    is_shared: impl Fn(u32) -> bool,
) {
    if options.takes_all_declared {
        return;
    }
    // A site's used declarations come before its unused ones.
    let mut used_site = None;
    linked.declarations.retain(|declaration| {
        if declaration.is_used() {
            used_site = Some(declaration.site);
        }
        match declaration.site {
            Site::Binding(set, _) if is_shared(set) => used_site == Some(declaration.site),
            _ => true,
        }
    });
}
