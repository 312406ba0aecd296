//! What a subgroup operation needs for its types and its operands.

use super::collector::Collector;
use super::survey::{Survey, scalar_of};
use super::wording::placed;
use crate::binary::Instruction;
use crate::grammar::Opcode;
use crate::requirements::table::named;
use crate::types::ScalarType;

/// Takes any `OpGroupNonUniform…`.
pub(super) fn add(needs: &mut Collector, survey: &Survey<'_>, instruction: Instruction<'_>) {
    if let Some(scalar) = operand_scalar(survey, instruction).filter(|&it| is_extended(it)) {
        let reason = || format!("{} works on {scalar}", placed(instruction));
        needs.add(named::shaderSubgroupExtendedTypes, 6275, &reason);
    }

    // In these three, the result type, the result, the scope and the value come before word 5, which
    // says what invocation to take the value from. Only a rotation may have a word 6.
    let (feature, rule, what) = match instruction.opcode() {
        Opcode::GroupNonUniformQuadBroadcast if !survey.is_constant(instruction.word(5)) => {
            (named::subgroupBroadcastDynamicId, 6276, "an index that is not constant")
        }
        Opcode::GroupNonUniformBroadcast if !survey.is_constant(instruction.word(5)) => {
            (named::subgroupBroadcastDynamicId, 6277, "an id that is not constant")
        }
        Opcode::GroupNonUniformRotateKHR if instruction.words().len() > 6 => {
            (named::shaderSubgroupRotateClustered, 9566, "a cluster size")
        }
        _ => return,
    };
    needs.add(feature, rule, &|| format!("{} has {what}", placed(instruction)));
}

/// The scalar type of the value that is shared. Most operations return a value of the same type.
fn operand_scalar(survey: &Survey<'_>, instruction: Instruction<'_>) -> Option<ScalarType> {
    let ty = match instruction.opcode() {
        Opcode::GroupNonUniformAllEqual => survey.type_of(instruction.word(4)),
        Opcode::GroupNonUniformPartitionEXT => survey.type_of(instruction.word(3)),
        _ => survey.ty(instruction.word(1)),
    };
    scalar_of(ty?)
}

/// Whether subgroup operations take this type only with `shaderSubgroupExtendedTypes`.
fn is_extended(scalar: ScalarType) -> bool {
    scalar == ScalarType::F16 || (scalar.is_integer() && scalar.bits() != 32)
}
