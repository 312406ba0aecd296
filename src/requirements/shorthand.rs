//! The short constructors that the rows of `generated.rs` are written with. Their numbers are rows
//! of that table, so no other code uses them.

use super::condition::Condition;
use super::table::{
    Dependency, Extension, ExtensionRow, Kind, Member, MemberRow, Structure, StructureRow, Summary,
};

/// The condition that Vulkan is at least 1.`minor`.
pub(super) const fn v(minor: u8) -> Condition {
    Condition::version(minor)
}

/// The condition that an extension is enabled.
pub(super) const fn e(row: u16) -> Condition {
    Extension(row).enabled()
}

/// The condition that a member serves a value.
pub(super) const fn m(row: u16, value: i64) -> Condition {
    Member(row).at(value)
}

pub(super) const fn extension(
    name: &'static str,
    is_instance: bool,
    least_minor: u8,
    dependencies: &'static [Dependency],
) -> ExtensionRow {
    ExtensionRow { name, is_instance, least_minor, dependencies }
}

pub(super) const fn way(least_minor: u8, extensions: &'static [Extension]) -> Dependency {
    Dependency { least_minor, extensions }
}

pub(super) const fn structure(
    names: &'static [&'static str],
    core_since: Option<u8>,
    extensions: &'static [Extension],
) -> StructureRow {
    StructureRow { names, core_since, extensions }
}

pub(super) const fn member(
    kind: Kind,
    structure: u16,
    name: &'static str,
    element: Option<u8>,
    summary: Option<Summary>,
) -> MemberRow {
    MemberRow { kind, structure: Structure(structure), name, element, summary }
}

pub(super) const fn summary(structure: u16, name: &'static str) -> Summary {
    Summary { structure: Structure(structure), name }
}
