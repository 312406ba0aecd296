//! From a path to what it means in a program, and back.

mod find;
pub(super) mod list;
mod nearest;
mod spelling;

use std::sync::OnceLock;

use self::find::{Found, Outcome};
use super::{Parameter, Program, Resource};
use crate::error::{Detail, Error, ErrorKind, Result};

/// What is worked out on the first look-up, and on the first miss.
#[derive(Default)]
pub(super) struct Cache {
    index: OnceLock<spelling::Index>,
    resource_paths: OnceLock<Vec<String>>,
    parameter_paths: OnceLock<Vec<String>>,
}

pub(super) fn resource(program: &Program, path: &str) -> Result<Resource> {
    let outcome = find::resource(program, path)?;
    let listed = || list::resources(program).iter().map(|it| it.path().to_owned()).collect();
    let found =
        only(program, path, outcome, || program.0.names.resource_paths.get_or_init(listed))?;
    found.resource(program, path).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("{} has no descriptor", crate::error::quoted(path)))
    })
}

pub(super) fn parameter(program: &Program, path: &str) -> Result<Parameter> {
    let outcome = find::parameter(program, path)?;
    let listed = || {
        list::parameters(program)
            .unwrap_or_default()
            .iter()
            .map(|it| it.path().to_owned())
            .collect()
    };
    let found =
        only(program, path, outcome, || program.0.names.parameter_paths.get_or_init(listed))?;
    let field = found.field.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("{} has no block", crate::error::quoted(path)))
    })?;
    Ok(Parameter::new(program, path, found.declaration, found.element, field))
}

/// The one thing that was found, or the error that says what there is.
fn only<'p>(
    program: &Program,
    path: &str,
    outcome: Outcome<'p>,
    known: impl FnOnce() -> &'p Vec<String>,
) -> Result<Found<'p>> {
    let Outcome { mut found, reason } = outcome;
    if found.len() > 1 {
        let candidates = found.iter().take(65).map(|it| it.numbered_path(program)).collect();
        return Err(Error::detailed(
            ErrorKind::Ambiguous,
            Detail::AmbiguousPath { path: path.to_owned(), candidates },
        ));
    }
    found.pop().ok_or_else(|| {
        let is_stripped = program.0.modules.iter().any(|module| !module.has_names());
        let stripped = "a module has no names, so compile it without stripping them, or use numbers such as `@0.1`";
        let reason = reason.or_else(|| is_stripped.then(|| stripped.to_owned()));
        let nearest = nearest::nearest(path, known());
        Error::detailed(ErrorKind::NotFound, Detail::UnknownPath { path: path.to_owned(), reason, nearest })
    })
}
