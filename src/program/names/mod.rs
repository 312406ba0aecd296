//! From a path to what it means in a program, and back.
//!
//! Below a block, a [`Field`](crate::reflect::Field) is the tree of names. Above the blocks stands a
//! small [`Tree`] of the variables' names. A caller's path is parsed once, and goes down both. A
//! listed path is put together from a [head](heads) and a walk, and is printed once.

mod buffers;
mod elements;
mod failure;
mod heads;
mod index;
mod look_up;
mod parameters;
mod path;
mod resources;
mod search;
mod size;
mod tree;

use std::sync::OnceLock;

pub(super) use self::elements::{Elements, indices_of};
pub(super) use self::heads::is_listed;
use self::index::Index;
pub(super) use self::look_up::{parameter, resource, resource_at};
pub(super) use self::parameters::{first_fields, parameters};
pub(super) use self::path::{Anchor, Path};
pub(super) use self::resources::{descriptor, resources};
use self::tree::Tree;

/// Each part is worked out when it is first needed. None is stored.
#[derive(Default)]
pub(super) struct Names {
    /// The names that the source has.
    index: OnceLock<Index>,
    /// The names that count only for a path that those do not resolve, such as a block's type.
    further: OnceLock<Tree>,
    /// What a miss is compared with.
    resource_paths: OnceLock<Vec<String>>,
    parameter_paths: OnceLock<Vec<String>>,
}
