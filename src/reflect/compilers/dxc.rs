//! The habits of DXC.

use crate::reflect::InterfaceVariable;

pub(crate) fn has_semantic(variable: InterfaceVariable<'_>, wanted: &str) -> bool {
    fn split(semantic: &str) -> (String, &str) {
        let name = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
        (name.to_ascii_uppercase(), semantic[name.len()..].trim_start_matches('0'))
    }
    // Without `-fspv-reflect`, DXC leaves the semantic only in the name.
    let in_name = || {
        variable
            .name()
            .and_then(|name| name.strip_prefix("in.var.").or(name.strip_prefix("out.var.")))
    };
    variable.semantic().or_else(in_name).is_some_and(|own| split(own) == split(wanted))
}

/// The buffer that a counter of this name belongs to.
pub(super) fn counted_buffer(counter: &str) -> Option<&str> {
    counter.strip_prefix("counter.var.")
}
