//! Push-constant blocks.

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

    fn lowest_member_offset(self) -> Option<u64> {
        self.ty().members().map(|member| member.offset()).min().unwrap_or(Some(0))
    }
}
