//! The integers that code computes from constants alone. Unoptimized HLSL does so for offsets.

use crate::binary::{Instruction, ValueId, instructions};
use crate::hash::FastMap;
use crate::types::{Constants, Scalar, Scope, Shape, fold};

/// The values by id, for the code from the offset `start`. One pass is enough, because the
/// operands of arithmetic are defined before it.
pub(crate) fn fold_code(
    scope: Scope<'_>,
    constants: &Constants,
    start: usize,
) -> FastMap<u32, Scalar> {
    let mut folded = FastMap::default();
    for instruction in instructions(scope.words, start as u32) {
        let value_of =
            |id: u32| constants.scalar(scope, ValueId(id)).or_else(|| folded.get(&id).copied());
        if let Some(value) = fold_integer(scope, instruction, value_of) {
            let result = instruction.word(2);
            folded.insert(result, value);
        }
    }
    folded
}

/// The result of an instruction that makes an integer from one or two known values.
fn fold_integer(
    scope: Scope<'_>,
    instruction: Instruction<'_>,
    value_of: impl Fn(u32) -> Option<Scalar>,
) -> Option<Scalar> {
    let result_type = scope.types.row(scope.index, instruction.result_type()?)?;
    let Shape::Scalar(ty) = result_type.shape else { return None };
    if !ty.is_integer() {
        return None;
    }
    match *instruction.words_from(3) {
        [a] => fold(instruction.opcode(), ty, &[value_of(a)?]),
        [a, b] => fold(instruction.opcode(), ty, &[value_of(a)?, value_of(b)?]),
        _ => None,
    }
}
