//! The distinct things that a program's stages declare.
//!
//! Hundreds of hit shaders may declare one scene buffer, each in its own module. Declarations that
//! are alike in every name, type and offset make one root, so that later work is done once for all.
//! No answer depends on which declarations were joined, only the time that it takes.

use std::collections::HashMap;
use std::ops::Range;

use super::Program;
use super::declaration::{Site, Uses};
use super::view::View;
use crate::reflect::Variable;
use crate::reflect::block::comparison::Comparison;

/// One thing that is declared at a site, by any number of stages.
#[derive(Clone, Copy)]
pub(super) struct Root {
    pub(super) site: Site,
    /// The first of its declarations, which stands for all.
    pub(super) declaration: usize,
    /// Those of all its declarations.
    pub(super) uses: Uses,
}

impl Root {
    pub(super) fn is_used(&self) -> bool {
        !self.uses.stages.is_empty()
    }
}

/// A declaration is compared with this many roots of the same outline, so the work stays linear.
const MOST_TRIED: usize = 8;

pub(super) struct Roots {
    /// In the order of their first declarations: by site, and there the used ones first.
    pub(super) list: Vec<Root>,
    /// The index of each declaration's root.
    pub(super) of_declaration: Vec<usize>,
}

pub(super) fn of(program: &Program) -> Roots {
    let declarations = &program.0.declarations;
    let mut roots: Vec<Root> = Vec::with_capacity(declarations.len());
    let mut of_declaration = Vec::with_capacity(declarations.len());
    let mut comparison = Comparison::new(program.budget());
    let mut by_outline = HashMap::new();
    for (index, declaration) in declarations.iter().enumerate() {
        let new = Root { site: declaration.site, declaration: index, uses: declaration.uses };
        if program.declared_at(new.site).len() == 1 {
            of_declaration.push(roots.len());
            roots.push(new);
            continue;
        }
        let variable = program.variable(index);
        let similar: &mut Vec<usize> = by_outline.entry((new.site, outline(variable))).or_default();
        let same = similar.iter().rev().take(MOST_TRIED).find(|&&root| {
            is_same(program.variable(roots[root].declaration), variable, &mut comparison)
        });
        of_declaration.push(same.copied().unwrap_or(roots.len()));
        match same {
            Some(&root) => roots[root].uses = roots[root].uses.union(new.uses),
            None => {
                similar.push(roots.len());
                roots.push(new);
            }
        }
    }
    Roots { list: roots, of_declaration }
}

/// The indices of the roots at a site.
pub(super) fn at(roots: &[Root], site: Site) -> Range<usize> {
    roots.partition_point(|it| it.site < site)..roots.partition_point(|it| it.site <= site)
}

/// What tells most different variables apart at a glance.
fn outline(variable: Variable<'_>) -> impl Eq + std::hash::Hash {
    let ty = variable.ty().without_arrays();
    (variable.name(), ty.name(), ty.size(), ty.members().len(), variable.row().descriptor_type)
}

/// For variables with one outline. If the budget is spent, they count as different.
fn is_same<'p>(one: Variable<'p>, other: Variable<'p>, comparison: &mut Comparison) -> bool {
    if !one.ty().dimensions().eq(other.ty().dimensions()) {
        return false;
    }
    match (one.block(), other.block()) {
        (Some(one), Some(other)) => {
            let are_alike = comparison.verdict(one.contents(), other.contents());
            are_alike.is_ok_and(|differs| differs.is_empty())
        }
        (None, None) => View::of(one) == View::of(other),
        _ => false,
    }
}
