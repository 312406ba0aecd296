//! A path into a program as data: where it starts, and its segments from there.

use crate::error::Result;
use crate::program::Program;
use crate::program::declaration::Site;
use crate::reflect::block::path::{self, Segment};

/// Where a path starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::program) enum Anchor {
    /// At a name, which is its first segment.
    Name,
    /// At all that is declared at a site, as in `@0.2`.
    Site(Site),
    /// At one declaration, as in `@0.2#1`.
    Declaration(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::program) struct Path<'p> {
    pub(in crate::program) anchor: Anchor,
    pub(in crate::program) segments: Vec<Segment<'p>>,
}

impl<'p> Path<'p> {
    /// A caller's path. A start by numbers that the program does not have is left as a name, which
    /// nothing has.
    pub(super) fn parse(program: &Program, text: &'p str) -> Result<Self> {
        let mut segments = path::parse(text)?;
        let Some((anchor, length)) = numbered_start(program, &segments) else {
            return Ok(Self { anchor: Anchor::Name, segments });
        };
        segments.drain(..length);
        Ok(Self { anchor, segments })
    }

    pub(in crate::program) fn to_text(&self, program: &Program) -> String {
        let mut text = String::with_capacity(32);
        self.print(program, &mut text);
        text
    }

    /// Replaces the text with the path.
    pub(super) fn print(&self, program: &Program, text: &mut String) {
        text.clear();
        match self.anchor {
            Anchor::Name => {}
            Anchor::Site(site) => *text += &site.to_string(),
            Anchor::Declaration(index) => {
                let site = program.declaration(index).site;
                let position = index - program.declared_at(site).start;
                *text += &format!("{site}#{position}");
            }
        }
        for segment in &self.segments {
            segment.print(text);
        }
    }
}

impl Anchor {
    /// The shortest start that means just one declaration.
    pub(super) fn of_declaration(program: &Program, index: usize) -> Self {
        let site = program.declaration(index).site;
        if program.declared_at(site).len() == 1 {
            Self::Site(site)
        } else {
            Self::Declaration(index)
        }
    }
}

/// The anchor of a path such as `@0.2#1.tint`, and the number of segments that it takes.
fn numbered_start(program: &Program, segments: &[Segment<'_>]) -> Option<(Anchor, usize)> {
    let [Segment::Name(first), rest @ ..] = segments else { return None };
    let (word, position) = split_position(first.strip_prefix('@')?)?;
    let (site, position, length) = match (word, position, rest.first()) {
        ("push", ..) => (Site::Push, position, 1),
        ("record", ..) => (Site::Record, position, 1),
        (set, None, Some(&Segment::Number(binding))) => {
            (Site::Binding(set.parse().ok()?, binding), None, 2)
        }
        (set, None, Some(Segment::Name(second))) => {
            let (binding, position) = split_position(second)?;
            (Site::Binding(set.parse().ok()?, binding.parse().ok()?), position, 2)
        }
        _ => return None,
    };
    let anchor = match position {
        Some(position) => Anchor::Declaration(program.declared_at(site).nth(position)?),
        None => Anchor::Site(site),
    };
    Some((anchor, length))
}

/// Takes `2#1` apart; `None` if what follows the `#` is no number.
fn split_position(word: &str) -> Option<(&str, Option<usize>)> {
    match word.split_once('#') {
        Some((word, position)) => Some((word, Some(position.parse().ok()?))),
        None => Some((word, None)),
    }
}
