//! Identifiers. Whatever a shader says, they are short, distinct, and only ASCII letters, digits and `_`.

pub(super) mod case;
pub(super) mod scope;
