//! Kinds of access to memory.

use std::fmt;

use spirv::StorageClass;

use crate::reflect::decoration::write_names;
use crate::reflect::{Qualifiers, Variable};
use crate::usage::Flags;
use crate::vulkan::DescriptorType;

bitflags::bitflags! {
    /// What code does with memory. Empty for a resource that is only named, or asked for its size.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[doc(alias("accessed", "AccessType"))]
    pub struct Access: u32 {
        /// It is loaded, sampled, fetched or traced through.
        const READ = 1;
        /// It is stored to.
        const WRITE = 1 << 1;
        /// Some of the reads or writes are atomic.
        const ATOMIC = 1 << 2;
    }
}

impl Access {
    #[inline]
    pub(crate) fn of(flags: Flags) -> Self {
        const _: () = assert!(
            Flags::READ.bits() == 1 && Flags::WRITE.bits() == 2 && Flags::ATOMIC.bits() == 4
        );
        Self::from_bits_truncate(flags.bits().into())
    }
}

/// The names in lower case, joined by `+`, as in `read+write`.
impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_names(f, self.iter_names().map(|(name, _)| name))
    }
}

/// The flags without what the variable rules out. Only a guess can include such access.
#[inline]
pub(crate) fn allowed(variable: Variable<'_>, flags: Flags) -> Flags {
    if flags.contains(Flags::LOST) { flags - ruled_out(variable) } else { flags }
}

pub(super) fn is_read_only(ty: DescriptorType) -> bool {
    use DescriptorType::{StorageBuffer, StorageImage, StorageTexelBuffer, Tensor};
    !matches!(ty, StorageBuffer | StorageImage | StorageTexelBuffer | Tensor)
}

#[cold]
fn ruled_out(variable: Variable<'_>) -> Flags {
    use StorageClass::{
        CallableDataKHR, HitAttributeKHR, IncomingCallableDataKHR, IncomingRayPayloadKHR, Input,
        Output, PushConstant, RayPayloadKHR, ShaderRecordBufferKHR,
    };
    let qualifiers = variable.qualifiers();
    match variable.storage_class().known() {
        _ if variable.row().descriptor_type.is_some_and(is_read_only)
            || qualifiers.contains(Qualifiers::READ_ONLY) =>
        {
            Flags::WRITES
        }
        Some(Input | PushConstant | ShaderRecordBufferKHR) => Flags::WRITES,
        Some(
            Output
            | RayPayloadKHR
            | IncomingRayPayloadKHR
            | CallableDataKHR
            | IncomingCallableDataKHR
            | HitAttributeKHR,
        ) => Flags::ATOMIC,
        _ => Flags::empty(),
    }
}
