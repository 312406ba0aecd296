//! Texel offsets of samples, fetches and gathers.

use spirv::ImageOperands;

use super::collector::Collector;
use super::subject::{Subject, placed};
use crate::binary::Instruction;
use crate::grammar::{Opcode, OperandKind};
use crate::reflect::TypeKind;
use crate::requirements::table::named;

/// Takes any instruction.
pub(super) fn add(needs: &mut Collector, subject: &Subject<'_>, instruction: Instruction<'_>) {
    // With an offset, even the shortest has its mask in word 5 and an operand after it.
    if instruction.words().len() < 7 {
        return;
    }
    let opcode = instruction.opcode();
    let specs = opcode.operands();
    if specs.last().is_none_or(|last| last.kind() != OperandKind::ImageOperands) {
        return;
    }
    let mask = ImageOperands::from_bits_retain(instruction.word(specs.len()));
    let offsets =
        ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS;
    if !mask.intersects(offsets) {
        return;
    }
    // At most one kind of offset is given. It follows the bias, the level and the two gradients.
    let before = (mask.bits() & 7).count_ones() + u32::from(mask.contains(ImageOperands::GRAD));
    let offset = instruction.word(specs.len() + 1 + before as usize);
    let is_gather = opcode.name().is_some_and(|name| name.contains("Gather"));
    if mask.contains(ImageOperands::OFFSET) && !is_gather {
        let reason = || format!("{} has the operand Offset", placed(instruction));
        let advice = Some("make the offset a constant, or add it to the coordinate");
        needs.any_of(&[named::maintenance8.into()], 10213, advice, &reason);
    }
    // An offset that is computed at run time is the application's to keep within the limits.
    let Some(constant) = subject.declaration(offset).filter(|it| it.opcode().is_constant()) else {
        return;
    };
    let vectors = match constant.opcode() {
        Opcode::ConstantNull => return,
        _ if mask.contains(ImageOperands::CONST_OFFSETS) => constant.words_from(3),
        _ => &[offset],
    };
    let ((least, least_rule), (most, most_rule)) = match is_gather {
        true => ((named::minTexelGatherOffset, 6376), (named::maxTexelGatherOffset, 6377)),
        false => ((named::minTexelOffset, 6435), (named::maxTexelOffset, 6436)),
    };
    let reason = || format!("the offset of {}", placed(instruction));
    for &vector in vectors.iter().take(4) {
        let length = match subject.type_of(vector).map(|ty| ty.kind()) {
            Some(TypeKind::Vector { length, .. }) => Some(length.min(4)),
            _ => None,
        };
        for at in 0..length.unwrap_or(1) {
            match subject.signed(vector, length.map(|_| at)) {
                Some(value) if value < 0 => needs.add(least.at(value), least_rule, &reason),
                value => needs.limit(most, value.map(i64::unsigned_abs), most_rule, &reason),
            }
        }
    }
}
