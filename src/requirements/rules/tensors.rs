//! How much of a tensor one instruction may read or write.

use super::collector::Collector;
use super::survey::{Survey, scalar_of};
use super::wording::placed;
use crate::binary::Instruction;
use crate::grammar::Opcode;
use crate::reflect::TypeKind;
use crate::requirements::table::named;

/// Takes any instruction. What a read or a write moves is one scalar or an array of them.
pub(super) fn add(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    let moved = match instruction.opcode() {
        Opcode::TensorReadARM => survey.ty(instruction.word(1)),
        Opcode::TensorWriteARM => survey.type_of(instruction.word(3)),
        _ => None,
    };
    let Some(moved) = moved else { return };
    let reason = || placed(instruction);
    let mut count = Some(1);
    if let TypeKind::Array { length, .. } = moved.kind() {
        count = length.fixed();
        needs.limit(named::maxTensorShaderAccessArrayLength, count, 9903, &reason);
    }
    let scalar_bytes = scalar_of(moved.without_arrays()).map(|it| u64::from(it.bits() / 8));
    let bytes = count.zip(scalar_bytes).map(|(count, each)| count.saturating_mul(each));
    needs.limit(named::maxTensorShaderAccessSize, bytes, 9904, &reason);
}
