//! What one module has for its Rust module of aliases and constants.

use super::RecordId;

#[derive(Default)]
pub(crate) struct Shader {
    /// The name that the user gave the module.
    pub(crate) name: String,
    /// Where each descriptor variable is bound.
    pub(crate) resources: Vec<Named<Site>>,
    /// The struct of each block.
    pub(crate) blocks: Vec<Named<RecordId>>,
    /// The vertex of each entry point that takes one.
    pub(crate) vertices: Vec<Named<RecordId>>,
    /// The workgroup size of each entry point that has one.
    pub(crate) workgroup_sizes: Vec<Named<[u32; 3]>>,
    /// The id of each specialization constant.
    pub(crate) spec_ids: Vec<Named<u32>>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Named<T> {
    /// The source's name, or one that is made up where the module has none.
    pub(crate) name: String,
    pub(crate) value: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub(crate) set: u32,
    pub(crate) binding: u32,
}
