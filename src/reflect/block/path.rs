//! Fields by path, such as `lights[2].color`, through the wrappers of each compiler.

use super::{Block, Field};
use crate::error::{Error, ErrorKind, Result, not_found, quoted};

#[derive(Clone, Copy)]
enum Segment<'p> {
    Name(&'p str),
    Index(u64),
}

fn parse(path: &str) -> Option<Vec<Segment<'_>>> {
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

fn segments(path: &str) -> Result<Vec<Segment<'_>>> {
    parse(path).ok_or_else(|| {
        let message = format!("{} is no path: write one like `lights[2].color`", quoted(path));
        Error::new(ErrorKind::InvalidArgument, message)
    })
}

fn in_path(path: &str, error: &Error) -> Error {
    Error::new(error.kind(), format!("in the path {}, {error}", quoted(path)))
}

impl<'m> Field<'m> {
    /// The field at a path that starts here, such as `color`, `[2].color` or `matrix[1][0]`.
    ///
    /// # Errors
    ///
    /// If the path is malformed, a name is unknown, or an index is out of range.
    pub fn field(self, path: &str) -> Result<Self> {
        self.follow(&segments(path)?).map_err(|error| in_path(path, &error))
    }

    fn follow(self, segments: &[Segment<'_>]) -> Result<Self> {
        segments.iter().try_fold(self, |field, segment| match *segment {
            Segment::Name(name) if field.length().is_some() => Err(Error::new(
                ErrorKind::NotFound,
                format!("`{}` needs an index before {}", field.ty(), quoted(name)),
            )),
            Segment::Name(name) => field
                .ty
                .member_named(name)
                .map(|member| field.enter(member).unwrapped())
                .ok_or_else(|| {
                    not_found(
                        &format!("member of `{}`", field.ty()),
                        name,
                        field.fields().filter_map(Field::name),
                    )
                }),
            Segment::Index(index) => field.element(index).ok_or_else(|| {
                Error::new(ErrorKind::NotFound, format!("`{}` has no element {index}", field.ty()))
            }),
        })
    }

    /// The only field of a struct that has just one.
    pub(crate) fn only_field(self) -> Option<Self> {
        self.fields().next().filter(|_| self.ty().members().len() == 1)
    }
}

impl<'m> Block<'m> {
    /// The field at a path such as `lights[2].color`.
    ///
    /// The same path works for GLSL, HLSL and Slang. A block that holds only a struct, as a
    /// `cbuffer` often does, can be addressed as that struct. A block that holds only an array, as
    /// a structured buffer does, can be addressed as `[3].position`, or with the variable's name
    /// in front.
    ///
    /// # Errors
    ///
    /// If the path is malformed, a name is unknown, or an index is out of range.
    pub fn field(self, path: &str) -> Result<Field<'m>> {
        self.follow(&segments(path)?).map_err(|error| in_path(path, &error))
    }

    fn follow(self, segments: &[Segment<'_>]) -> Result<Field<'m>> {
        let direct = self.root.follow(segments);
        let Some(only) = self.root.only_field().filter(|_| direct.is_err()) else { return direct };
        match segments[..] {
            [Segment::Name(name), ..] if only.name() == Some(name) => {
                only.follow(segments).or(direct)
            }
            [Segment::Name(name), ref rest @ ..]
                if only.length().is_some() && self.variable_name == Some(name) =>
            {
                only.follow(rest)
            }
            [Segment::Name(_), ..] if !only.ty().is_struct() => direct,
            _ => only.follow(segments),
        }
    }
}
