//! The paths of a program's descriptors.

use std::collections::HashSet;

use super::Elements;
use super::elements::{Choices, indices_of};
use super::heads::{heads, inner_depth, listed_roots};
use super::search::{Outcome, Wanted, search};
use crate::limits::Budget;
use crate::program::{Program, Resource, roots};

/// Every resource, by set and binding.
pub(in crate::program) fn resources(program: &Program) -> std::vec::IntoIter<Resource> {
    let roots = program.roots();
    let mut all = Vec::with_capacity(roots.len());
    let mut rivals = program.budget();
    let mut listed_names = HashSet::new();
    for root in listed_roots(program) {
        let roots::Root { site, declaration, .. } = roots[root];
        if site.binding().is_none() {
            break;
        }
        // Stages may declare one variable differently, but it is still one resource.
        let has_neighbors = roots::at(roots, site).len() > 1;
        if has_neighbors && !listed_names.insert((site, program.variable(declaration).name())) {
            continue;
        }
        for indices in Choices::of(program, declaration, inner_depth(program, root)) {
            all.extend(under_best_path(program, root, &indices, &mut rivals));
        }
    }
    all.into_iter()
}

/// One element of a declaration's descriptors, under the path that would be listed for it.
pub(in crate::program) fn descriptor(
    program: &Program,
    declaration: usize,
    element: u32,
) -> Option<Resource> {
    let indices = indices_of(program, declaration, element);
    let mut rivals = Budget::UNLIMITED;
    under_best_path(program, program.root_of(declaration), &indices, &mut rivals)
}

/// `None` if the layout lacks those elements.
fn under_best_path(
    program: &Program,
    root: usize,
    indices: &[u64],
    rivals: &mut Budget,
) -> Option<Resource> {
    let roots::Root { site, mut declaration, .. } = program.roots()[root];
    let mut elements = Elements::of(program, declaration, indices).ok()?;
    for head in heads(program, root, indices, Wanted::Descriptors) {
        if head.is_contested {
            let Outcome { found, is_cut_short, .. } =
                search(program, &head.path, Wanted::Descriptors, 2, rivals);
            let ([only], false) = (&found[..], is_cut_short) else { continue };
            if program.declaration(only.declaration).site != site
                || only.elements.first != elements.first
            {
                continue;
            }
            // Another stage may declare more of the same array.
            declaration = only.declaration;
            elements = only.elements;
        }
        let text = head.path.to_text(program);
        return Resource::new(program, &text, head.path.anchor, declaration, elements);
    }
    None
}
