//! The ways to start a listed path, from the most natural to the one that always works.

use super::index::{array_depth, data_of_holders, parse_name};
use super::path::{Anchor, Path};
use super::search::Wanted;
use crate::program::{Program, roots};
use crate::reflect::block::path::Segment;
use crate::reflect::compilers::glslang;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// With nothing: the path starts at a member's name.
    Global,
    SourceName,
    /// For an anonymous block.
    TypeName,
    Site,
    Declaration,
}

impl Way {
    pub(super) const ALL: [Self; 5] =
        [Self::Global, Self::SourceName, Self::TypeName, Self::Site, Self::Declaration];
}

/// The start of a path to some of a root's descriptors, or to the values in one of them.
#[derive(Clone)]
pub(super) struct Head<'m> {
    pub(super) way: Way,
    pub(super) path: Path<'m>,
    /// Whether a path that starts so may lead to another root. Only then must the rivals be tried.
    pub(super) is_contested: bool,
}

/// All roots are listed but those that only repeat, unused, what another stage uses.
pub(in crate::program) fn is_listed(program: &Program, root: usize) -> bool {
    let all = program.roots();
    all[root].is_used() || !all[roots::at(all, all[root].site).start].is_used()
}

pub(super) fn listed_roots(program: &Program) -> impl Iterator<Item = usize> + Clone {
    (0..program.roots().len()).filter(|&root| is_listed(program, root))
}

/// Every head of a root with these indices into its descriptors, each made when it is needed.
pub(super) fn heads<'m>(
    program: &'m Program,
    root: usize,
    indices: &[u64],
    wanted: Wanted,
) -> impl Iterator<Item = Head<'m>> {
    Way::ALL.into_iter().filter_map(move |way| Head::new(program, root, way, indices, wanted))
}

impl<'m> Head<'m> {
    /// `None` if the root cannot be reached this way.
    fn new(
        program: &'m Program,
        root: usize,
        way: Way,
        mut indices: &[u64],
        wanted: Wanted,
    ) -> Option<Self> {
        let roots::Root { site, declaration, .. } = program.roots()[root];
        let names = &program.name_index().roots[root];
        let mut path = Path { anchor: Anchor::Name, segments: Vec::new() };
        let is_contested = match way {
            Way::Global if wanted == Wanted::Value && names.has_global_members => {
                names.has_contested_members
            }
            Way::Global => return None,
            Way::SourceName => {
                path.segments = program.source_segments(root)?;
                if !indices.is_empty() {
                    path.segments = with_inner_indices(program, &path.segments, &mut indices);
                }
                match wanted {
                    Wanted::Descriptors => names.has_contested_name,
                    Wanted::Value => names.has_contested_values,
                }
            }
            Way::TypeName => {
                let variable = program.variable(declaration);
                let name = glslang::block_name(variable)?;
                if variable.name().is_some() || !parse_name(name, &mut path.segments) {
                    return None;
                }
                // Every name of the source comes before it.
                true
            }
            Way::Site => {
                path.anchor = Anchor::Site(site);
                roots::at(program.roots(), site).len() > 1
            }
            Way::Declaration => {
                path.anchor = Anchor::of_declaration(program, declaration);
                false
            }
        };
        path.segments.extend(indices.iter().map(|&index| Segment::Index(index)));
        Some(Self { way, path, is_contested })
    }
}

/// For each but the last of the names of a resource in a struct, the number of indices after it.
///
/// Slang calls the resource `layers.map`, and makes it an array over `layers`. Only the plain data
/// that it has left in the structs on the way shows which of them are arrays.
fn inner_depths(program: &Program, name: &[Segment<'_>]) -> Vec<usize> {
    let has_indices = name.iter().any(|segment| matches!(segment, Segment::Index(_)));
    match name.split_last() {
        Some((_, holders)) if !has_indices => {
            let data = data_of_holders(program, holders);
            data.into_iter().map(|data| data.map_or(0, array_depth)).collect()
        }
        _ => Vec::new(),
    }
}

/// The number of a root's indices that stand within its name, as the one in `layers[1].map`.
pub(super) fn inner_depth(program: &Program, root: usize) -> usize {
    let variable = program.variable(program.roots()[root].declaration);
    if variable.ty().dimensions().next().is_none() {
        return 0;
    }
    let name = program.source_segments(root).unwrap_or_default();
    inner_depths(program, &name).iter().sum()
}

/// Puts the first indices where the source has them within a name, and leaves the rest.
fn with_inner_indices<'m>(
    program: &Program,
    name: &[Segment<'m>],
    indices: &mut &[u64],
) -> Vec<Segment<'m>> {
    let mut depths = inner_depths(program, name).into_iter();
    let mut segments = Vec::new();
    for &segment in name {
        segments.push(segment);
        let (own, rest) = indices.split_at(depths.next().unwrap_or(0).min(indices.len()));
        segments.extend(own.iter().map(|&index| Segment::Index(index)));
        *indices = rest;
    }
    segments
}
