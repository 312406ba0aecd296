//! The one rule that leads from a name to a binding.
//!
//! A variable goes by the source's name for it, and by the name that it is declared with. Where no
//! variable has a name, it may be that of a block's type, or another that the source may have.
//! Indices count in their order, wherever they stand in a path, and `@0.2` is a set and a binding.

use std::fmt;

use super::block::{Segment, path};
use super::compilers::{AsWritten, Holders, glslang};
use super::{Binding, Variable};
use crate::error::{Error, ErrorKind, Result, not_found, quoted};
use crate::module::names::{BindingNames, NameEntry, NamedVariable};
use crate::resource::Role;

/// A type's name is not looked up if it is longer, since very many variables may share the type.
const LONGEST_TYPE_NAME: usize = 1024;

/// A name of more segments is not looked for, so that a long path takes linear time.
pub(crate) const MOST_SEGMENTS: usize = 64;

/// Says which binding is meant: a name, or a `(set, binding)` pair.
///
/// A name is the source's, such as `sky` for a texture in a `cbuffer`, or the variable's own. Where no
/// variable has it, it may be the name of a block's type. Every path that a program lists for a
/// resource works too, and stands for its whole binding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingKey {
    /// By name.
    Name(String),
    /// By set and number.
    Number(u32, u32),
}

impl From<&str> for BindingKey {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<String> for BindingKey {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

impl From<(u32, u32)> for BindingKey {
    fn from((set, binding): (u32, u32)) -> Self {
        Self::Number(set, binding)
    }
}

impl From<Binding<'_>> for BindingKey {
    fn from(binding: Binding<'_>) -> Self {
        Self::Number(binding.set(), binding.binding())
    }
}

impl fmt::Display for BindingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(&quoted(name)),
            Self::Number(set, binding) => write!(f, "set {set}, binding {binding}"),
        }
    }
}

/// Where the host supplies a variable's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Site {
    /// A set and a binding.
    Binding(u32, u32),
    Push,
    Record,
}

impl Site {
    pub(crate) fn of(variable: Variable<'_>) -> Option<Self> {
        let row = variable.row();
        match row.role {
            Role::Binding => Some(Self::Binding(row.set, row.binding)),
            Role::PushConstants => Some(Self::Push),
            _ => (row.class == spirv::StorageClass::ShaderRecordBufferKHR).then_some(Self::Record),
        }
    }

    pub(crate) fn binding(self) -> Option<(u32, u32)> {
        if let Self::Binding(set, binding) = self { Some((set, binding)) } else { None }
    }
}

/// As a path starts with it.
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binding(set, binding) => write!(f, "@{set}.{binding}"),
            Self::Push => f.write_str("@push"),
            Self::Record => f.write_str("@record"),
        }
    }
}

/// A path such as `@0.2#1.tint`, taken apart.
pub(crate) struct Numbered<'s, 'p> {
    pub(crate) site: Site,
    /// Among the variables that a program's stages declare there.
    pub(crate) position: Option<usize>,
    pub(crate) rest: &'s [Segment<'p>],
}

impl<'s, 'p> Numbered<'s, 'p> {
    pub(crate) fn of(segments: &'s [Segment<'p>]) -> Option<Self> {
        let [Segment::Name(first), rest @ ..] = segments else { return None };
        let (word, position) = split_position(first.strip_prefix('@')?)?;
        match (word, position, rest) {
            ("push", ..) => Some(Self { site: Site::Push, position, rest }),
            ("record", ..) => Some(Self { site: Site::Record, position, rest }),
            (set, None, [Segment::Number(binding), rest @ ..]) => {
                Some(Self { site: Site::Binding(set.parse().ok()?, *binding), position, rest })
            }
            (set, None, [Segment::Name(second), rest @ ..]) => {
                let (binding, position) = split_position(second)?;
                let site = Site::Binding(set.parse().ok()?, binding.parse().ok()?);
                Some(Self { site, position, rest })
            }
            _ => None,
        }
    }
}

/// Takes `2#1` apart; `None` if what follows the `#` is no number.
fn split_position(word: &str) -> Option<(&str, Option<usize>)> {
    match word.split_once('#') {
        Some((word, position)) => Some((word, Some(position.parse().ok()?))),
        None => Some((word, None)),
    }
}

/// The variables whose name a path starts with.
pub(crate) struct Start<'n, 's, 'p> {
    pub(crate) entries: &'n [NameEntry],
    /// Those that stood within the name, as the 1 in `layers[1].map`.
    pub(crate) indices: Vec<u64>,
    pub(crate) rest: &'s [Segment<'p>],
}

impl BindingNames {
    /// The bindings among the variables must come first, sorted by set and binding.
    pub(crate) fn new<'m>(
        variables: &mut dyn Iterator<Item = Variable<'m>>,
        holders: &Holders<'m>,
    ) -> Self {
        let mut names = Self::default();
        for (target, variable) in variables.enumerate() {
            let written = AsWritten::of(variable, holders);
            let table = &mut names.table;
            let source_name = written.name.map(|name| table.add(name, target, false));
            if let Some(declared) = variable.name().filter(|&it| Some(it) != written.name) {
                table.add(declared, target, false);
            }
            let type_name =
                glslang::block_name(variable).filter(|it| it.len() <= LONGEST_TYPE_NAME);
            let type_name = type_name.map(|name| table.add(name, target, true));
            for name in &written.possible_names {
                table.add(name, target, true);
            }
            names.variables.push(NamedVariable {
                number: Site::of(variable).and_then(Site::binding),
                dimensions: variable.ty().dimensions().count(),
                is_block: variable.ty().without_arrays().is_struct(),
                name: source_name.or(type_name),
                inner_indices: written.inner_indices,
            });
        }
        names.table.sort();
        names
    }

    /// The source's name for a variable, or that of an anonymous block's type.
    pub(crate) fn name_of(&self, target: usize) -> Option<&str> {
        Some(self.table.text(self.variables[target].name.clone()?))
    }

    /// Each way in which a path starts with a name, from the longest.
    pub(crate) fn starts<'s, 'p>(&self, segments: &'s [Segment<'p>]) -> Vec<Start<'_, 's, 'p>> {
        let mut starts = Vec::new();
        let mut without_indices = String::new();
        let mut as_written = String::new();
        let mut indices = Vec::new();
        for (at, &segment) in segments.iter().enumerate().take(MOST_SEGMENTS) {
            let rest = &segments[at + 1..];
            let mut add = |name: &str, indices: &[u64]| {
                let entries = self.table.get(name);
                if !entries.is_empty() {
                    starts.push(Start { entries, indices: indices.to_vec(), rest });
                }
            };
            segment.print(&mut as_written);
            if let Segment::Index(index) = segment {
                indices.push(index);
            } else {
                segment.print(&mut without_indices);
                add(&without_indices, &indices);
            }
            // An index may also be a part of a name, as where DXC flattens an array.
            if !indices.is_empty() {
                add(&as_written, &[]);
            }
        }
        starts.reverse();
        starts
    }

    /// The positions of the bindings that a key stands for, in their order.
    ///
    /// It fails if there is none, with the names that exist.
    pub(crate) fn select(&self, key: &BindingKey) -> Result<Vec<usize>> {
        let found = self.find(key);
        if !found.is_empty() {
            return Ok(found);
        }
        let bound = (0..self.variables.len()).filter(|&it| self.variables[it].number.is_some());
        Err(match key {
            BindingKey::Name(name) => {
                not_found("binding", name, bound.filter_map(|it| self.name_of(it)))
            }
            _ => Error::new(ErrorKind::NotFound, format!("there is nothing at {key}")),
        })
    }

    /// As [`select`](Self::select), but there may be none.
    pub(crate) fn find(&self, key: &BindingKey) -> Vec<usize> {
        let name = match key {
            BindingKey::Number(set, binding) => return self.at(*set, *binding),
            BindingKey::Name(name) => name,
        };
        // A variable may have a name that is no path.
        let mut starts =
            vec![Start { entries: self.table.get(name), indices: Vec::new(), rest: &[] }];
        let segments = path::parse(name).unwrap_or_default();
        let are_indices = |rest: &[_]| rest.iter().all(|it| matches!(it, Segment::Index(_)));
        if let Some(Numbered { site: Site::Binding(set, binding), rest, .. }) =
            Numbered::of(&segments)
        {
            return if are_indices(rest) { self.at(set, binding) } else { Vec::new() };
        }
        starts.extend(self.starts(&segments).into_iter().filter(|start| are_indices(start.rest)));

        let mut found = Vec::new();
        for is_fallback in [false, true] {
            for Start { entries, indices, rest } in &starts {
                for entry in entries.iter().filter(|entry| entry.is_fallback == is_fallback) {
                    let variable = &self.variables[entry.target];
                    if variable.number.is_some()
                        && indices.len() + rest.len() <= variable.dimensions
                    {
                        found.push(entry.target);
                    }
                }
                if !found.is_empty() {
                    found.dedup();
                    return found;
                }
            }
        }
        found
    }

    fn at(&self, set: u32, binding: u32) -> Vec<usize> {
        let wanted = Some((set, binding));
        let first = self.variables.partition_point(|it| it.number.is_some() && it.number < wanted);
        let rest = first..self.variables.len();
        rest.take_while(|&target| self.variables[target].number == wanted).collect()
    }
}
