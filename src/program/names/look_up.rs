//! A caller's path, and the error that says what there is if it leads to no one place.

use super::failure::Failure;
use super::path::{Anchor, Path};
use super::search::{Found, Outcome, Wanted, search};
use super::{first_fields, resources};
use crate::error::{Detail, Error, ErrorKind, Result, listed, quoted};
use crate::limits::Budget;
use crate::program::declaration::Site;
use crate::program::{Parameter, Program, Resource};
use crate::reflect::block::follow;
use crate::reflect::block::nearest::nearest;
use crate::sort::Sort;

/// One more than an error shows, so that it can say that there are more.
const MOST_CANDIDATES: usize = 65;

/// The paths that a miss is compared with. A larger program gets suggestions among its first.
const MOST_SUGGESTED: usize = 4096;

/// No longer path is suggested.
const LONGEST_SUGGESTED: usize = 256;

pub(in crate::program) fn resource(program: &Program, text: &str) -> Result<Resource> {
    find_resource(program, &Path::parse(program, text)?, text)
}

pub(in crate::program) fn resource_at(program: &Program, site: Site) -> Result<Resource> {
    let path = Path { anchor: Anchor::Site(site), segments: Vec::new() };
    find_resource(program, &path, &path.to_text(program))
}

fn find_resource(program: &Program, path: &Path<'_>, text: &str) -> Result<Resource> {
    let found = only(program, path, text, Wanted::Descriptors)?;
    Resource::new(program, text, path.anchor, found.declaration, found.elements).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("{} has no descriptor", quoted(text)))
    })
}

pub(in crate::program) fn parameter(program: &Program, text: &str) -> Result<Parameter> {
    let found = only(program, &Path::parse(program, text)?, text, Wanted::Value)?;
    found
        .to_parameter(program, text)
        .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("{} has no block", quoted(text))))
}

impl Found<'_, '_> {
    pub(super) fn to_parameter(&self, program: &Program, path: &str) -> Option<Parameter> {
        let own = Parameter::new(
            program,
            path,
            self.elements.first,
            self.declaration,
            self.field.as_ref()?,
        );
        Some(own.with_namesakes(&self.namesakes))
    }
}

/// The one thing that a path means.
fn only<'m, 'p>(
    program: &'m Program,
    path: &Path<'p>,
    text: &str,
    wanted: Wanted,
) -> Result<Found<'m, 'p>> {
    // Each target is tried at most once, so one look-up needs no limit.
    let mut budget = Budget::UNLIMITED;
    let Outcome { mut found, failure, .. } =
        search(program, path, wanted, MOST_CANDIDATES, &mut budget);
    if found.len() > 1 {
        return Err(ambiguous(program, text, found));
    }
    if let Some(Failure::InBlock(miss)) = &failure {
        if miss.is_ambiguous {
            return Err(follow::in_path(text, miss));
        }
    }
    found.pop().ok_or_else(|| {
        let known = known_paths(program, wanted);
        let reason = failure.map(|it| it.to_string()).or_else(|| stripping_advice(program, known));
        let nearest = nearest(text, known);
        let detail = Detail::UnknownPath { path: text.to_owned(), reason, nearest };
        Error::detailed(ErrorKind::NotFound, detail)
    })
}

fn ambiguous(program: &Program, text: &str, mut found: Vec<Found<'_, '_>>) -> Error {
    found.order_by_key(|it| it.declaration);
    let mut candidates = Vec::new();
    for Found { declaration, tail, .. } in found {
        let anchor = Anchor::of_declaration(program, declaration);
        candidates.push(Path { anchor, segments: tail }.to_text(program));
    }
    Error::detailed(
        ErrorKind::Ambiguous,
        Detail::AmbiguousPath { path: text.to_owned(), candidates },
    )
}

fn stripping_advice(program: &Program, known: &[String]) -> Option<String> {
    if program.0.modules.iter().all(|module| module.has_names()) {
        return None;
    }
    let numbered = known.iter().filter(|path| path.starts_with('@')).take(3);
    let mut examples = Vec::from_iter(numbered.map(|path| quoted(path)));
    if examples.is_empty() {
        examples.push(quoted("@0.1"));
    }
    Some(format!(
        "a module has no names, so compile it without stripping them, or use numbers such as {}",
        listed(examples)
    ))
}

/// They are kept, since a renderer may ask for an optional parameter of every material.
fn known_paths(program: &Program, wanted: Wanted) -> &[String] {
    let names = &program.0.derived.names;
    let own = |path: &str| (path.len() <= LONGEST_SUGGESTED).then(|| path.to_owned());
    match wanted {
        Wanted::Descriptors => names.resource_paths.get_or_init(|| {
            resources(program).take(MOST_SUGGESTED).filter_map(|it| own(it.path())).collect()
        }),
        Wanted::Value => names.parameter_paths.get_or_init(|| {
            let first = first_fields(program, 2 * MOST_SUGGESTED);
            first.take(MOST_SUGGESTED).filter_map(|it| own(it.path())).collect()
        }),
    }
}
