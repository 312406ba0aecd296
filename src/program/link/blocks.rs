//! Whether the stages that share a buffer or push bytes agree on what is in there.

use super::{Options, bytes};
use crate::error::{Detail, Result, StageVariable};
use crate::limits::{Budget, Exhausted, too_much_work};
use crate::program::Program;
use crate::program::compare::{Cause, differences, partner};
use crate::program::declaration::Site;
use crate::reflect::block::host::is_padding;
use crate::reflect::compilers::slang;
use crate::reflect::{Binding, EntryPoint, Field, FieldKind, Variable};
use crate::vulkan::Stage;

/// The declarations at one site that are alike in every name, type and offset.
pub(super) struct Variant<'p> {
    pub(super) program: &'p Program,
    /// Never empty.
    declarations: Vec<usize>,
    pub(super) contents: Field<'p>,
}

impl<'p> Variant<'p> {
    pub(super) fn variable(&self) -> Variable<'p> {
        self.program.variable(self.declarations[0])
    }

    /// Each entry point that may use it, with its own variable.
    pub(super) fn users(
        &self,
        budget: &mut Budget,
    ) -> Result<Vec<(EntryPoint<'p>, Variable<'p>)>, Exhausted> {
        let entries = self.program.stages().iter().filter_map(|stage| stage.entry());
        budget.spend(self.declarations.len() * self.program.stages().len() / 8)?;
        let users = |&index: &usize| {
            let variable = self.program.variable(index);
            let is_user = move |entry: &EntryPoint<'_>| {
                entry.module.address() == variable.module.address()
                    && entry.usage(variable).is_named()
            };
            entries.clone().filter(is_user).map(move |entry| (entry, variable))
        };
        Ok(self.declarations.iter().flat_map(users).collect())
    }

    pub(super) fn in_stage(&self) -> StageVariable {
        let stage = self.program.declaration(self.declarations[0]).uses.stages.each().next();
        self.variable().in_stage(stage.unwrap_or(Stage::Vertex), self.variable().describe())
    }
}

pub(super) fn check(
    program: &Program,
    options: &Options<'_>,
    findings: &mut Vec<Detail>,
) -> Result<()> {
    let mut aliased = Vec::new();
    for key in &options.aliased {
        let bound = (0..program.0.declarations.len())
            .filter(|&index| program.declaration(index).site.binding().is_some());
        let meant = key.select(bound.map(|index| Binding { variable: program.variable(index) }))?;
        aliased.extend(meant.iter().map(|it| Site::Binding(it.set(), it.binding())));
    }
    aliased.extend(options.aliases_push_constants.then_some(Site::Push));

    let words: usize = program.0.modules.iter().map(|module| module.words().len()).sum();
    let (mut budget, mut start) = (Budget::for_analysis(words), 0);
    for sharing in program.0.declarations.chunk_by(|a, b| a.site == b.site) {
        let (site, used) =
            (sharing[0].site, sharing.partition_point(|it| !it.uses.stages.is_empty()));
        // Each group in the binding table has a record of its own.
        if used > 1 && site != Site::Record && !aliased.contains(&site) {
            check_site(program, start..start + used, &mut budget, findings)
                .map_err(|_| too_much_work(&format!("comparing the blocks at {site}")))?;
        }
        start += sharing.len();
    }
    Ok(())
}

fn check_site(
    program: &Program,
    indices: std::ops::Range<usize>,
    budget: &mut Budget,
    findings: &mut Vec<Detail>,
) -> Result<(), Exhausted> {
    let site = program.declaration(indices.start).site;
    let mut variants: Vec<Variant<'_>> = Vec::new();
    'next: for index in indices.clone() {
        let Some(block) = program.variable(index).block() else { continue };
        let contents = block.contents();
        for variant in &mut variants {
            if differences(variant.contents, contents, false, budget)?.is_empty() {
                variant.declarations.push(index);
                continue 'next;
            }
        }
        variants.push(Variant { program, declarations: vec![index], contents });
    }
    // One stage that has several variables at a binding means them as aliases.
    let is_aliased = site != Site::Push
        && program.0.declarations[indices].windows(2).any(|pair| {
            pair[0].module == pair[1].module && pair[0].uses.stages.intersects(pair[1].uses.stages)
        });
    for (at, one) in variants.iter().enumerate() {
        for other in &variants[at + 1..] {
            budget.spend(1)?;
            let [first, second] =
                [one, other].map(|variant| Binding { variable: variant.variable() });
            let is_array =
                [first, second].iter().any(|binding| binding.ty().dimensions().next().is_some());
            // The elements of an array of buffers may hold different blocks.
            let is_shared = if site == Site::Push {
                overlap(one, other)
            } else {
                !(is_array || is_aliased) || first.lookup_name() == second.lookup_name()
            };
            if is_shared
                && !(is_aliased && first.variable.module.has_same_words(second.variable.module))
            {
                check_names(one, other, site, is_aliased, budget, findings)?;
            }
            if is_shared && !is_aliased {
                let by_name = [one, other]
                    .iter()
                    .any(|variant| slang::holds_entry_point_uniforms(variant.variable()));
                bytes::check(one, other, site, by_name, budget, findings)?;
            }
        }
    }
    Ok(())
}

fn overlap(one: &Variant<'_>, other: &Variant<'_>) -> bool {
    let bytes = |variant: &Variant<'_>| {
        let block = variant.variable().block()?;
        Some(block.fields().filter_map(Field::offset).min()?..block.size()?)
    };
    bytes(one).zip(bytes(other)).is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
}

fn check_names(
    one: &Variant<'_>,
    other: &Variant<'_>,
    site: Site,
    is_aliased: bool,
    budget: &mut Budget,
    findings: &mut Vec<Detail>,
) -> Result<(), Exhausted> {
    let (a, b) = (unwrapped(one.contents, other.contents), unwrapped(other.contents, one.contents));
    let (a, b) = (unwrapped(a, b), unwrapped(b, a));
    // Members that are known only by position may be different parts of a block.
    let is_named = |path: &str| {
        path.split('.').skip(1).all(|step| !step.starts_with(|c: char| c.is_ascii_digit()))
    };
    for difference in differences(a, b, false, budget)?.into_iter().filter(|it| is_named(&it.path))
    {
        let (Some(first), Some(second)) = (difference.one, difference.other) else { continue };
        let path = difference.path.trim_start_matches('.');
        let (name, offsets) = match difference.cause {
            Cause::Offset if !first.name().is_some_and(is_padding) => {
                (path.to_owned(), [first, second].map(Field::offset))
            }
            // The aliases of a byte-address buffer are arrays of one name.
            Cause::Stride if !is_aliased => {
                let second_part = |field: Field<'_>| field.element(1)?.offset();
                (format!("{path}[1]"), [first, second].map(second_part))
            }
            _ => continue,
        };
        if let ([Some(a), Some(b)], false) = (offsets, name.is_empty()) {
            let variables = [one.in_stage(), other.in_stage()];
            findings.extend((a != b).then(|| Detail::OffsetMismatch {
                binding: site.binding(),
                name,
                offsets: [a, b],
                variables,
            }));
        }
    }
    Ok(())
}

/// A block that holds only a struct, as a `cbuffer` often does, stands for that struct.
fn unwrapped<'m>(field: Field<'m>, other: Field<'_>) -> Field<'m> {
    let is_wrapper =
        |&only: &Field<'_>| only.kind() == FieldKind::Struct && partner(only, other).is_none();
    field.only_field().filter(is_wrapper).unwrap_or(field)
}
