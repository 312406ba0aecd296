//! Identifiers. Whatever a shader says, they are short, distinct, and only ASCII letters, digits and `_`.

pub(super) mod case;
pub(super) mod scope;

/// Which rules name things. The modules are read once by each, so that a name that the earlier
/// rules gave can be kept as a deprecated alias.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Current,
    /// The rules of release 0.2.0, under which more of the compilers' words show.
    Former,
}
