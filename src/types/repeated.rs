//! Types that repeat one element: vectors, matrices, arrays and tensors.

use spirv::Decoration;

use super::constants::{Constants, Scope};
use super::table::{Holds, Length, Shape, TypeIndex, TypeRow, Types, too_large};
use crate::binary::{Instruction, TypeId, ValueId};
use crate::error::Result;
use crate::grammar::Opcode;
use crate::index::{Index, Meaning};

/// The row of such a type. In all their instructions, the count follows the element.
#[inline(always)] // See `Declarations::declare_type`.
pub(super) fn of_elements(
    scope: Scope<'_>,
    constants: &Constants,
    opcode: Opcode,
    element: TypeIndex,
    instruction: Instruction<'_>,
) -> Result<TypeRow> {
    let Scope { index, types, .. } = scope;
    let id = TypeId(instruction.word(1));
    let count = instruction.word(3);
    let row = match opcode {
        // In these three the count is a literal, or absent.
        Opcode::TypeVector => return Ok(types.vector(id, element, count)),
        Opcode::TypeMatrix => {
            let shape = Shape::Matrix { column: element, columns: count };
            return Ok(types[element].repeated(id, shape, Some(count.into())));
        }
        Opcode::TypeRuntimeArray => {
            return types.array(index, element, Length::Runtime, instruction);
        }
        // In the others it is the id of a constant, which specialization may change.
        Opcode::TypeArray => {
            let length = array_length(scope, constants, ValueId(count), instruction)?;
            types.array(index, element, length, instruction)?
        }
        Opcode::TypeTensorARM => {
            let rank = constants.unsigned(scope, ValueId(count));
            TypeRow::handle(id, Shape::Tensor { element, rank })
        }
        // `OpTypeVectorIdEXT`
        _ => match constants.unsigned(scope, ValueId(count)) {
            Some(length) => types.vector(id, element, length),
            None => TypeRow::leaf(id, Shape::Opaque, Holds::empty()),
        },
    };
    let is_computed = matches!(index.meaning(ValueId(count)), Meaning::Computed(_));
    Ok(TypeRow { is_specialized: row.is_specialized || is_computed, ..row })
}

impl TypeRow {
    /// `count` times this type, as `shape`. The caller gives it a size, if it has one.
    #[inline]
    fn repeated(&self, id: TypeId, shape: Shape, count: Option<u64>) -> Self {
        let locations =
            count.and_then(|count| self.locations()?.checked_mul(count.try_into().ok()?));
        let locations = locations.unwrap_or(Self::UNKNOWN_LOCATIONS);
        Self { id, shape, size: None, locations, depth: self.depth + 1, ..*self }
    }
}

impl Types {
    #[inline]
    fn vector(&self, id: TypeId, element: TypeIndex, length: u32) -> TypeRow {
        let row = self[element].repeated(id, Shape::Vector { element, length }, None);
        // An invalid module may have a vector of anything, whose size could overflow below.
        let Some(scalar) = self[element].size.filter(|&size| size <= 8) else {
            return TypeRow { locations: 1, ..row };
        };
        let locations = if scalar == 8 && length > 2 { 2 } else { 1 };
        TypeRow { size: Some(scalar * u64::from(length)), locations, ..row }
    }

    fn array(
        &self,
        index: &Index,
        element: TypeIndex,
        length: Length,
        instruction: Instruction<'_>,
    ) -> Result<TypeRow> {
        let id = TypeId(instruction.word(1));
        let stride = index.value(index.annotations_of(id), Decoration::ArrayStride);
        let size = match (length, stride) {
            (Length::Runtime, _) => Some(0),
            (Length::Fixed(length), Some(stride)) => {
                Some(length.checked_mul(stride.into()).ok_or_else(|| too_large(instruction))?)
            }
            _ => None,
        };
        let shape = Shape::Array { element, length, stride };
        Ok(TypeRow { size, ..self[element].repeated(id, shape, length.fixed()) })
    }
}

/// The length that the constant `length` gives to `array`.
fn array_length(
    scope: Scope<'_>,
    constants: &Constants,
    length: ValueId,
    array: Instruction<'_>,
) -> Result<Length> {
    let not_an_integer = || scope.index.not_a("an integer constant", length, array);
    let Some(value) = constants.scalar(scope, length) else {
        // A constant that cannot be evaluated is no fault, nor is the result of an unknown opcode.
        let may_be_constant = match scope.index.definition(scope.words, length) {
            Some(definition) => definition.opcode().is_constant(),
            None => scope.index.may_be_defined(length),
        };
        return if may_be_constant { Ok(Length::Unknown) } else { Err(not_an_integer()) };
    };
    match value.as_integer().ok_or_else(not_an_integer)? {
        positive @ 1.. => Ok(Length::Fixed(positive as u64)),
        _ => Ok(Length::Unknown),
    }
}
