//! Fields by path, such as `lights[2].color`, through the wrappers of each compiler.

use super::{Block, Field, FieldKind, Origin};
use crate::error::{Error, ErrorKind, Result, not_found, quoted};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Segment<'p> {
    Name(&'p str),
    Index(u64),
}

pub(crate) fn parse(path: &str) -> Option<Vec<Segment<'_>>> {
    let mut segments = Vec::new();
    for part in path.split('.') {
        let (name, mut indexes) = part.split_at(part.find('[').unwrap_or(part.len()));
        if !name.is_empty() {
            segments.push(Segment::Name(name));
        } else if indexes.is_empty() || !segments.is_empty() {
            return None;
        }
        while !indexes.is_empty() {
            let (index, rest) = indexes.strip_prefix('[')?.split_once(']')?;
            segments.push(Segment::Index(index.trim().parse().ok()?));
            indexes = rest;
        }
    }
    Some(segments)
}

pub(crate) fn segments(path: &str) -> Result<Vec<Segment<'_>>> {
    parse(path).ok_or_else(|| {
        let message =
            format!("{} is not a valid path: write one like `lights[2].color`", quoted(path));
        Error::new(ErrorKind::InvalidArgument, message)
    })
}

/// Where a path leads nowhere.
#[derive(Clone, Copy)]
pub(crate) struct Miss<'m, 'p> {
    /// The last field that exists.
    pub(crate) field: Field<'m>,
    pub(crate) segment: Segment<'p>,
    /// The segments from this one to the end.
    pub(crate) left: usize,
}

pub(crate) type Found<'m, 'p> = Result<Field<'m>, Box<Miss<'m, 'p>>>;

impl Miss<'_, '_> {
    pub(crate) fn explain(&self) -> Error {
        let (field, ty) = (self.field, self.field.type_name());
        let message = match (self.segment, field.kind()) {
            (_, FieldKind::Address) => {
                format!("{} points to other memory: go on from its `pointee`", field.describe())
            }
            (Segment::Index(index), _) => format!("`{ty}` has no element {index}"),
            (Segment::Name(name), FieldKind::Array { .. }) => {
                format!("`{ty}` needs an index before {}", quoted(name))
            }
            (Segment::Name(name), FieldKind::Struct)
                if field.fields().all(|inner| inner.name().is_none()) =>
            {
                format!(
                    "the members of `{ty}` have no names, as in a stripped module: give a position in place of {}",
                    quoted(name)
                )
            }
            (Segment::Name(name), _) => {
                return not_found(
                    &format!("member of `{ty}`"),
                    name,
                    field.source_fields().filter_map(Field::name),
                );
            }
        };
        Error::new(ErrorKind::NotFound, message)
    }

    /// Of two ways to read a path, the one that got further, or else at least had the right kind of step.
    fn progress(&self) -> impl Ord + use<> {
        let is_struct = self.field.kind() == FieldKind::Struct;
        (std::cmp::Reverse(self.left), is_struct == matches!(self.segment, Segment::Name(_)))
    }
}

pub(super) fn find<'m, 'p>(
    path: &'p str,
    search: impl FnOnce(&[Segment<'p>]) -> Found<'m, 'p>,
) -> Result<Field<'m>> {
    search(&segments(path)?).map_err(|miss| {
        let error = miss.explain();
        Error::new(error.kind(), format!("in the path {}, {error}", quoted(path)))
    })
}

pub(crate) fn follow<'m, 'p>(start: Field<'m>, segments: &[Segment<'p>]) -> Found<'m, 'p> {
    segments.iter().enumerate().try_fold(start, |field, (at, &segment)| {
        let part = match segment {
            Segment::Index(index) => field.element(index),
            Segment::Name(name) => field
                .named(name)
                .or_else(|| Some(field.enter(field.ty().member(name.parse().ok()?)?).unwrapped())),
        };
        part.ok_or_else(|| Box::new(Miss { field, segment, left: segments.len() - at }))
    })
}

/// Tries each field that a path into a block may start from.
pub(crate) fn in_block<'m, 'p>(block: Block<'m>, segments: &[Segment<'p>]) -> Found<'m, 'p> {
    let (root, contents) = (block.root(), block.contents());
    let after_first = segments.get(1..).unwrap_or_default();
    let by_origin = match (block.origin, segments.first()) {
        (Origin::Variable { name, .. }, Some(&Segment::Name(first))) if name == Some(first) => {
            let array = contents
                .only_field()
                .filter(|_| matches!(after_first, [Segment::Index(_), ..] | []));
            Some(array.filter(|only| only.length().is_some()).unwrap_or(contents))
        }
        (_, Some(&Segment::Index(index))) => {
            block.stride().and_then(|stride| root.shifted(index, stride))
        }
        _ => None,
    };
    if let (Origin::Pointer { .. }, Some(element)) = (block.origin, by_origin) {
        return follow(element, after_first);
    }
    let others =
        [root.only_field(), Some(contents)].into_iter().flatten().map(|start| (start, segments));
    let mut found = follow(root, segments);
    for (start, segments) in others.chain(by_origin.map(|start| (start, after_first))) {
        let Err(best) = &found else { break };
        match follow(start, segments) {
            Err(miss) if miss.progress() < best.progress() => {}
            better => found = better,
        }
    }
    found
}
