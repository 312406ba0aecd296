//! The sizes of memory that has no explicit layout.

use spirv::Decoration;

use crate::reflect::Variable;
use crate::types::{Packing, worst_order};

/// The bytes that some workgroup variables take together.
pub(crate) fn workgroup_size<'m>(variables: impl Iterator<Item = Variable<'m>>) -> Option<u64> {
    // Blocks alias one another, and other variables do not.
    let mut largest_block = 0;
    let mut others = Vec::new();
    for variable in variables {
        let ty = variable.ty();
        if variable.module.decorations_of(ty.id().into()).has(Decoration::Block) {
            largest_block = ty.size()?.max(largest_block);
        } else {
            others.push(ty.footprint(Packing::Std430)?);
        }
    }
    largest_block.checked_add(worst_order(&others)?)
}

/// The size of the largest of some ray payloads or hit attributes.
pub(crate) fn largest<'m>(mut variables: impl Iterator<Item = Variable<'m>>) -> Option<u64> {
    variables
        .try_fold(0, |largest, variable| Some(variable.ty().scalar_layout_size()?.max(largest)))
}
