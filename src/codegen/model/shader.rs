//! What one module has for its Rust module of aliases and constants.

use super::RecordId;
use super::constant::ConstantValue;
use crate::types::Scalar;

#[derive(Default)]
pub(crate) struct Shader {
    /// The name that the user gave the module.
    pub(crate) name: String,
    /// Where each descriptor variable is bound.
    pub(crate) resources: Vec<Named<Site>>,
    /// The struct of each block; `None` for one that is left out.
    pub(crate) blocks: Vec<Named<Option<RecordId>>>,
    /// The vertex of each entry point that takes one.
    pub(crate) vertices: Vec<Named<RecordId>>,
    /// The workgroup size of each entry point that has one.
    pub(crate) workgroup_sizes: Vec<Named<[u32; 3]>>,
    pub(crate) spec_constants: Vec<Named<SpecConstant>>,
    /// The other constants that have names.
    pub(crate) constants: Vec<Named<NamedConstant>>,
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SpecConstant {
    pub(crate) id: u32,
    /// `None` if it is not a number of a known type.
    pub(crate) default: Option<Scalar>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct NamedConstant {
    pub(crate) value: ConstantValue,
    /// Whether it is computed from specialization constants.
    pub(crate) is_specialized: bool,
}
