//! The sizes of memory that has no explicit layout.

use spirv::{Decoration, StorageClass};

use crate::reflect::EntryPoint;
use crate::types::Footprint;

pub(crate) fn workgroup_size(entry: EntryPoint<'_>) -> Option<u64> {
    let (mut largest_block, mut others) = (0, Footprint::EMPTY);
    for variable in entry.variables_in(&[StorageClass::Workgroup]) {
        let ty = variable.ty();
        if entry.module.decorations_of(ty.id().into()).has(Decoration::Block) {
            largest_block = ty.size()?.max(largest_block);
        } else {
            others = others.followed_by(ty.footprint()?)?;
        }
    }
    largest_block.checked_add(others.size)
}
