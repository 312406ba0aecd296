//! Push-constant blocks.

use std::ops::Range;

use super::block::Block;
use super::variable::{Variable, variable_view};
use crate::resource::Role;

/// A block of push constants.
///
/// See [the push constant interface](https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-resources-pushconst).
#[derive(Clone, Copy)]
#[doc(alias("push_constant", "PushConstantInfo"))]
pub struct PushConstants<'m> {
    pub(crate) variable: Variable<'m>,
}

variable_view!(PushConstants, debug: offset size);

impl<'m> PushConstants<'m> {
    pub(crate) fn of(variable: Variable<'m>) -> Option<Self> {
        (variable.row().role == Role::PushConstants).then_some(Self { variable })
    }

    /// The block's layout. Its offsets count from the start of all push constants.
    pub fn block(self) -> Block<'m> {
        self.variable.block_of(self.ty())
    }

    /// The lowest offset of a member, with any `MemberOffsetNV`; `None` if the device decides.
    pub fn offset(self) -> Option<u64> {
        Some(u64::from(self.variable.base_offset()) + self.lowest_member_offset()?)
    }

    /// The bytes from [`offset`](Self::offset) to the block's end, not rounded.
    pub fn size(self) -> Option<u64> {
        self.ty().size()?.checked_sub(self.lowest_member_offset()?)
    }

    /// From [`Self::offset`] to the block's end.
    pub(crate) fn bytes(self) -> Option<Range<u64>> {
        let offset = self.offset()?;
        Some(offset..offset.checked_add(self.size()?)?)
    }

    fn lowest_member_offset(self) -> Option<u64> {
        // `None` is less than any offset, so one unknown offset makes the result unknown.
        self.ty().members().map(|member| member.offset()).min().unwrap_or(Some(0))
    }
}
