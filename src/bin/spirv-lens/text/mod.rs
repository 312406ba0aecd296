//! The reports for people.

mod entry_point;
mod layout;
mod link;
mod module;

use std::fmt::Display;

use spirv_lens::reflect::{Member, Variable};

pub use self::layout::layout;
pub use self::link::link;
pub use self::module::module;

/// The value between two texts; nothing without a value.
fn maybe(before: &str, value: Option<impl Display>, after: &str) -> String {
    value.map(|value| format!("{before}{value}{after}")).unwrap_or_default()
}

/// The value as text; nothing without a value.
fn or_blank(value: Option<impl Display>) -> String {
    maybe("", value, "")
}

/// The parts that are not empty.
fn joined(parts: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let parts: Vec<String> =
        parts.into_iter().map(|part| part.to_string()).filter(|part| !part.is_empty()).collect();
    parts.join(separator)
}

/// A variable's own name, or its block's, or else its id.
fn name<'m>(variable: impl Into<Variable<'m>>) -> String {
    let variable = variable.into();
    let name = variable.name().or_else(|| variable.block()?.ty().name());
    name.map_or_else(|| variable.id().to_string(), str::to_owned)
}

fn member_name(member: Member<'_>) -> String {
    member.name().map_or_else(|| format!("#{}", member.index()), str::to_owned)
}
