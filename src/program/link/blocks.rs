//! Whether the stages that share a buffer or push bytes agree on what is in there.
//!
//! This file decides which blocks are meant to be the same memory. Two things are checked of those:
//! that each [name](super::names) is at one offset, and that the [bytes](super::bytes) which both
//! use have one type.

use std::ops::Range;

use super::variant::Variant;
use super::{bytes, names};
use crate::error::{Detail, Result};
use crate::limits::{Budget, Exhausted, too_much_work, total};
use crate::program::Program;
use crate::program::declaration::{Declaration, Site};
use crate::reflect::block::comparison::Comparison;
use crate::reflect::compilers::{dxc, slang};
use crate::reflect::{Binding, Field, Variable};
use crate::sort::Sort;
use crate::vulkan::Stages;

pub(super) fn check(program: &Program, findings: &mut Vec<Detail>) -> Result<()> {
    let words = total(program.0.modules.iter().map(|module| module.words().len()));
    let mut comparison = Comparison::new(Budget::for_analysis(words));
    let mut start = 0;
    for sharing in program.0.declarations.chunk_by(|a, b| a.site == b.site) {
        let site = sharing[0].site;
        // A site's used declarations come before its unused ones.
        let used = sharing.partition_point(Declaration::is_used);
        // Each group in the binding table has a record of its own.
        let must_agree = site != Site::Record && program.0.aliased.binary_search(&site).is_err();
        if used > 1 && must_agree {
            let has_aliases = site != Site::Push && has_aliases(&sharing[..used]);
            let mut check = Check { program, has_aliases, comparison: &mut comparison, findings };
            check
                .site(site, start..start + used)
                .map_err(|_| too_much_work(&format!("comparing the blocks at {site}")))?;
        }
        start += sharing.len();
    }
    Ok(())
}

/// Whether one stage has several of these variables, which it then means as views of one buffer.
/// They are the used declarations of one site.
pub(in crate::program) fn has_aliases(used: &[Declaration]) -> bool {
    for in_module in used.chunk_by(|a, b| a.module == b.module) {
        let mut seen = Stages::empty();
        for declaration in in_module {
            if seen.intersects(declaration.uses.stages) {
                return true;
            }
            seen |= declaration.uses.stages;
        }
    }
    false
}

/// Whether a variable is one view of a bindless heap, whose elements are whatever each stage takes
/// them for.
pub(in crate::program) fn is_heap(variable: Variable<'_>) -> bool {
    slang::is_heap(variable) || dxc::is_heap(variable)
}

pub(in crate::program) fn is_array(variable: Variable<'_>) -> bool {
    variable.ty().dimensions().next().is_some()
}

/// The check of one site.
struct Check<'c, 'p> {
    program: &'p Program,
    has_aliases: bool,
    comparison: &'c mut Comparison,
    findings: &'c mut Vec<Detail>,
}

impl<'p> Check<'_, 'p> {
    /// Single buffers are all the same memory. The elements of an array may hold different blocks,
    /// and aliases differ on purpose, so those are compared only with the variables of their name.
    fn site(&mut self, site: Site, used: Range<usize>) -> Result<(), Exhausted> {
        let program = self.program;
        let mut blocks = Vec::from_iter(used.filter(|&index| !is_heap(program.variable(index))));
        let has_aliases = self.has_aliases;
        let is_single = |index| !has_aliases && !is_array(program.variable(index));

        let singles = self.variants(blocks.iter().copied().filter(|&index| is_single(index)))?;
        self.each_pair(&singles, |one, other| site != Site::Push || overlap(one, other))?;
        if blocks.iter().all(|&index| is_single(index)) {
            return Ok(());
        }
        let name = |index| Binding { variable: program.variable(index) }.lookup_name();
        blocks.order_by_key(|&index| name(index));
        for namesakes in blocks.chunk_by(|&a, &b| name(a) == name(b)) {
            let variants = self.variants(namesakes.iter().copied())?;
            let is_done = |variant: &Variant<'_>| is_single(variant.declarations[0]);
            self.each_pair(&variants, |one, other| !(is_done(one) && is_done(other)))?;
        }
        Ok(())
    }

    fn variants(
        &mut self,
        declarations: impl Iterator<Item = usize>,
    ) -> Result<Vec<Variant<'p>>, Exhausted> {
        let mut variants: Vec<Variant<'p>> = Vec::new();
        'declarations: for index in declarations {
            let variable = self.program.variable(index);
            let Some(block) = variable.block() else { continue };
            let contents = block.contents();
            for variant in &mut variants {
                self.comparison.budget.spend(1)?;
                if is_array(variant.variable()) == is_array(variable)
                    && self.comparison.verdict(variant.contents, contents)?.is_empty()
                {
                    variant.declarations.push(index);
                    continue 'declarations;
                }
            }
            variants.push(Variant::new(self.program, index, contents));
        }
        Ok(variants)
    }

    fn each_pair(
        &mut self,
        variants: &[Variant<'p>],
        is_wanted: impl Fn(&Variant<'p>, &Variant<'p>) -> bool,
    ) -> Result<(), Exhausted> {
        for (at, one) in variants.iter().enumerate() {
            for other in &variants[at + 1..] {
                self.comparison.budget.spend(1)?;
                if is_wanted(one, other) {
                    self.pair(one, other)?;
                }
            }
        }
        Ok(())
    }

    fn pair(&mut self, one: &Variant<'p>, other: &Variant<'p>) -> Result<(), Exhausted> {
        let variables = [one.variable(), other.variable()];
        let is_one_raw_buffer = variables[0].name() == variables[1].name()
            && variables.into_iter().all(slang::may_be_byte_address_buffer);
        let are_own_aliases =
            self.has_aliases && variables[0].module.has_same_words(variables[1].module);
        if is_one_raw_buffer || are_own_aliases {
            return Ok(());
        }
        names::check(one, other, self.has_aliases, self.comparison, self.findings)?;
        if self.has_aliases {
            return Ok(());
        }
        // Slang puts the uniforms of every entry point at offset 0, where any two collide.
        let by_name = variables.into_iter().any(slang::holds_entry_point_uniforms);
        bytes::check(one, other, by_name, self.comparison, self.findings)
    }
}

/// Whether two blocks of push constants may have a byte in common.
fn overlap(one: &Variant<'_>, other: &Variant<'_>) -> bool {
    match (pushed_bytes(one), pushed_bytes(other)) {
        (Some(one), Some(other)) => one.start < other.end && other.start < one.end,
        _ => true,
    }
}

fn pushed_bytes(variant: &Variant<'_>) -> Option<Range<u64>> {
    let block = variant.variable().block()?;
    Some(block.fields().filter_map(Field::offset).min()?..block.size()?)
}
