//! The further traits that the user asks for.

use crate::error::{Error, ErrorKind, Result, quoted};

/// A derived trait would see the padding, so those that look at values are written without it.
#[derive(Default)]
pub(super) struct Derives {
    pub(super) partial_eq: bool,
    /// Only for the structs without floats, as is `hash`.
    pub(super) eq: bool,
    pub(super) hash: bool,
    pub(super) serialize: bool,
    pub(super) deserialize: bool,
    /// Paths that go into `#[derive]` as they are. Sorted, and without repeats.
    pub(super) others: Vec<String>,
}

impl Derives {
    pub(super) fn parse(paths: &[String]) -> Result<Self> {
        let mut derives = Self::default();
        for path in paths {
            if !is_path(path) {
                return Err(refuse(
                    path,
                    "write the path of one trait, such as `PartialEq` or `serde::Serialize`",
                ));
            }
            match well_known_name(path) {
                // Every struct has these anyway.
                Some("Clone" | "Copy" | "Debug" | "Default" | "Pod" | "Zeroable") => {}
                Some("PartialEq") => derives.partial_eq = true,
                Some("Eq") => derives.eq = true,
                Some("Hash") => derives.hash = true,
                Some("Serialize") => derives.serialize = true,
                Some("Deserialize") => derives.deserialize = true,
                Some("PartialOrd" | "Ord") => {
                    return Err(refuse(path, "it would compare the padding too"));
                }
                _ => derives.others.push(path.clone()),
            }
        }
        derives.partial_eq |= derives.eq;
        derives.others.sort();
        derives.others.dedup();
        Ok(derives)
    }

    pub(super) fn has_serde(&self) -> bool {
        self.serialize || self.deserialize
    }
}

/// The last part of a path, if it is a bare name or leads into a crate whose traits are known here.
fn well_known_name(path: &str) -> Option<&str> {
    let path = path.trim_start_matches("::");
    let Some((first, _)) = path.split_once("::") else { return Some(path) };
    let is_known_crate = ["bytemuck", "core", "serde", "std"].contains(&first);
    if is_known_crate { path.rsplit("::").next() } else { None }
}

fn is_path(text: &str) -> bool {
    text.strip_prefix("::").unwrap_or(text).split("::").all(is_identifier)
}

fn is_identifier(text: &str) -> bool {
    let starts_well = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    starts_well && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

fn refuse(path: &str, reason: &str) -> Error {
    Error::new(ErrorKind::InvalidArgument, format!("{} cannot be derived: {reason}", quoted(path)))
}
