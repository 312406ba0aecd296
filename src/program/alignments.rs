//! The alignment that a module's code demands of device addresses.
//!
//! No type says it. GLSL's `buffer_reference_align` shows only in the `Aligned` operand of each load
//! and store (06315), and there it is lowered to what the member's offset allows. So each access is
//! traced to the address that its chain starts from, and the highest alignment counts.

use spirv::{AddressingModel, MemoryAccess};

use crate::binary::{Id, Instruction};
use crate::grammar::Opcode;
use crate::hash::FastMap;
use crate::module::Module;
use crate::reflect::{Type, TypeKind};
use crate::sort::Sort;
use crate::types::TypeIndex;

/// What the addresses of one type must be a multiple of.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub(super) struct Alignment {
    /// What they point to, as [`pointee_name`] gives it.
    pub(super) pointee: String,
    pub(super) bytes: u32,
}

/// Sorted by the pointee's name, and then by the bytes.
pub(super) fn of(module: &Module<'_>) -> Vec<Alignment> {
    if module.addressing_model() != AddressingModel::PhysicalStorageBuffer64 {
        return Vec::new();
    }
    // For each pointer into device memory, the type of the address that it was derived from.
    let mut origins = FastMap::<Id, TypeIndex>::default();
    let mut demands = FastMap::<TypeIndex, u32>::default();
    for instruction in module.instructions() {
        if let Some((pointer, bytes)) = aligned_access(instruction) {
            if let Some(&origin) = origins.get(&pointer) {
                let demand = demands.entry(origin).or_default();
                *demand = bytes.max(*demand);
            }
        }
        let ty = instruction.result_type().and_then(|ty| module.ty(ty));
        let (Some(ty), Some(result)) = (ty, instruction.result_id()) else { continue };
        if ty.is_address() {
            let base = base_of(instruction).and_then(|base| origins.get(&base));
            origins.insert(result, base.copied().unwrap_or(ty.index));
        }
    }

    let mut all = Vec::new();
    for (ty, bytes) in demands {
        all.push(Alignment { pointee: pointee_name(module.type_at(ty)), bytes });
    }
    all.order();
    all.dedup();
    all
}

/// The type that an address points to, in words that two versions of a shader share. A struct
/// without a name has none.
pub(super) fn pointee_name(address: Type<'_>) -> String {
    let TypeKind::Pointer { pointee: Some(pointee), .. } = address.kind() else {
        return String::new();
    };
    let core = pointee.without_arrays();
    let is_plain = matches!(core.kind(), TypeKind::Scalar(_) | TypeKind::Vector { .. });
    if is_plain || core.name().is_some() { core.to_string() } else { String::new() }
}

/// The pointer that an access chain or a copy starts from.
fn base_of(instruction: Instruction<'_>) -> Option<Id> {
    match instruction.opcode() {
        Opcode::AccessChain
        | Opcode::InBoundsAccessChain
        | Opcode::PtrAccessChain
        | Opcode::InBoundsPtrAccessChain
        | Opcode::CopyObject => Some(Id(instruction.word(3))),
        _ => None,
    }
}

/// The pointer and the alignment of a load or store that states one.
fn aligned_access(instruction: Instruction<'_>) -> Option<(Id, u32)> {
    let (pointer, memory_operands) = match instruction.opcode() {
        Opcode::Load => (instruction.word(3), instruction.words_from(4)),
        Opcode::Store => (instruction.word(1), instruction.words_from(3)),
        _ => return None,
    };
    // `Aligned` is the lowest bit that takes an operand, so its operand comes first.
    let &[mask, bytes, ..] = memory_operands else { return None };
    (mask & MemoryAccess::ALIGNED.bits() != 0).then_some((Id(pointer), bytes))
}
