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
        // The bits of `Access` are the low ones of `Flags`.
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

/// The flags without the access that the variable's declaration rules out. Valid code has no such
/// access, so it can only be among what is assumed of a pointer that tracing lost.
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
    let has_read_only_descriptor = variable.row().descriptor_type.is_some_and(is_read_only);
    if has_read_only_descriptor || variable.qualifiers().contains(Qualifiers::READ_ONLY) {
        return Flags::WRITES;
    }
    match variable.storage_class().known() {
        Some(Input | PushConstant | ShaderRecordBufferKHR) => Flags::WRITES,
        Some(Output | HitAttributeKHR) => Flags::ATOMIC,
        Some(RayPayloadKHR | IncomingRayPayloadKHR) => Flags::ATOMIC,
        Some(CallableDataKHR | IncomingCallableDataKHR) => Flags::ATOMIC,
        _ => Flags::empty(),
    }
}
