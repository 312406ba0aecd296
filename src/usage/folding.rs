//! The integers that code computes from constants alone. Unoptimized HLSL does so for offsets.

use crate::binary::{TypeId, ValueId, instructions};
use crate::hash::FastMap;
use crate::types::{Constants, Scalar, Scope, Shape, fold};

/// By id, for the code from the offset `start`.
pub(crate) fn fold_code(
    scope: Scope<'_>,
    constants: &Constants,
    start: usize,
) -> FastMap<u32, Scalar> {
    let mut folded = FastMap::default();
    for instruction in instructions(scope.words, start as u32) {
        let value = |id| constants.scalar(scope, ValueId(id)).or_else(|| folded.get(&id).copied());
        let result =
            |ty: TypeId| match (scope.types.row(scope.index, ty)?.shape, instruction.words_from(3))
            {
                (Shape::Scalar(ty), &[a]) if ty.is_integer() => {
                    fold(instruction.opcode(), ty, &[value(a)?])
                }
                (Shape::Scalar(ty), &[a, b]) if ty.is_integer() => {
                    fold(instruction.opcode(), ty, &[value(a)?, value(b)?])
                }
                _ => None,
            };
        let result = instruction.result_type().and_then(result);
        folded.extend(result.map(|value| (instruction.word(2), value)));
    }
    folded
}
