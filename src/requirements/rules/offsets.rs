//! Texel offsets of samples, fetches and gathers.

use spirv::ImageOperands;

use super::collector::Collector;
use super::survey::Survey;
use super::wording::placed;
use crate::binary::Instruction;
use crate::grammar::{Opcode, OperandKind};
use crate::reflect::TypeKind;
use crate::requirements::table::named;

/// A gather has at most this many offsets, and an offset at most this many components. The bound keeps
/// the work for one instruction small in a faulty module.
const MOST: u32 = 4;

/// Takes any instruction.
pub(super) fn add(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    let Some((mask, offset)) = find_offset(instruction) else { return };
    let is_gather = instruction.opcode().name().is_some_and(|name| name.contains("Gather"));
    if mask.contains(ImageOperands::OFFSET) && !is_gather {
        let reason = || format!("{} has the operand Offset", placed(instruction));
        let advice = "make the offset a constant, or add it to the coordinate";
        needs.avoidable(&[named::maintenance8.is_true()], 10213, advice, &reason);
    }

    // An offset that is computed at run time is the application's to keep within the limits.
    let Some(constant) = survey.declaration(offset).filter(|it| it.opcode().is_constant()) else {
        return;
    };
    if constant.opcode() == Opcode::ConstantNull {
        return;
    }
    if mask.contains(ImageOperands::CONST_OFFSETS) {
        // An array, whose elements follow the constant's type and id.
        for &element in constant.words_from(3).iter().take(MOST as usize) {
            add_constant(needs, survey, instruction, element, is_gather);
        }
    } else {
        add_constant(needs, survey, instruction, offset, is_gather);
    }
}

/// The mask of image operands and the id of the offset, if the instruction has one.
fn find_offset(instruction: Instruction<'_>) -> Option<(ImageOperands, u32)> {
    // With an offset, even the shortest has its mask in word 5 and an operand after it.
    if instruction.words().len() < 7 {
        return None;
    }
    // The mask is the last operand in the grammar, and each one before it takes a word.
    let operands = instruction.opcode().operands();
    if operands.last()?.kind() != OperandKind::ImageOperands {
        return None;
    }
    let mask_word = operands.len();
    let mask = ImageOperands::from_bits_retain(instruction.word(mask_word));
    let any_offset =
        ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS;
    if !mask.intersects(any_offset) {
        return None;
    }
    // At most one kind of offset is given. It follows the bias, the level and the two gradients.
    let words_between = usize::from(mask.contains(ImageOperands::BIAS))
        + usize::from(mask.contains(ImageOperands::LOD))
        + 2 * usize::from(mask.contains(ImageOperands::GRAD));
    Some((mask, instruction.word(mask_word + 1 + words_between)))
}

/// For one constant offset, which is a scalar or a vector.
fn add_constant(
    needs: &mut Collector,
    survey: &Survey<'_>,
    instruction: Instruction<'_>,
    offset: u32,
    is_gather: bool,
) {
    let (lower_limit, lower_rule) =
        if is_gather { (named::minTexelGatherOffset, 6376) } else { (named::minTexelOffset, 6435) };
    let (upper_limit, upper_rule) =
        if is_gather { (named::maxTexelGatherOffset, 6377) } else { (named::maxTexelOffset, 6436) };
    let reason = || format!("the offset of {}", placed(instruction));
    let mut add_value = |value: Option<i64>| match value {
        Some(value) if value < 0 => needs.add(lower_limit.at(value), lower_rule, &reason),
        _ => needs.limit(upper_limit, value.map(i64::unsigned_abs), upper_rule, &reason),
    };
    match survey.type_of(offset).map(|ty| ty.kind()) {
        Some(TypeKind::Vector { length, .. }) => {
            for component in 0..length.min(MOST) {
                add_value(survey.signed(offset, Some(component)));
            }
        }
        _ => add_value(survey.signed(offset, None)),
    }
}
