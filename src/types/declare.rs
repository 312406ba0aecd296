//! Type declarations become rows. References point backwards, so each size is known at once.

use spirv::{Decoration, StorageClass};

use super::constants::{Constants, Scope};
use super::scalar::ScalarType;
use super::structure::cycle_through;
use super::table::{Holds, Length, Shape, TypeIndex, TypeRow, Types};
use crate::binary::{Instruction, TypeId, ValueId};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Enumerant, Opcode};

use crate::index::{AnnotationList, Index, Meaning};
use crate::{limits, op};

impl TypeRow {
    #[inline]
    pub(super) fn leaf(id: TypeId, shape: Shape, holds: Holds) -> Self {
        let locations = Self::UNKNOWN_LOCATIONS;
        Self { id, shape, size: None, locations, depth: 0, struct_depth: 0, holds }
    }

    #[inline]
    fn handle(id: TypeId, shape: Shape) -> Self {
        Self::leaf(id, shape, Holds::HANDLE | Holds::RESOURCE)
    }

    fn scalar(id: TypeId, scalar: Option<ScalarType>, bits: u32) -> Self {
        let size = (bits % 8 == 0 && bits > 0).then_some(u64::from(bits / 8));
        let shape = scalar.map_or(Shape::Opaque, Shape::Scalar);
        Self { size, locations: 1, ..Self::leaf(id, shape, Holds::empty()) }
    }

    #[inline]
    fn pointer(
        id: TypeId,
        class: Enumerant<StorageClass>,
        pointee: Option<(TypeIndex, Holds)>,
    ) -> Self {
        let holds = if class == StorageClass::PhysicalStorageBuffer {
            Holds::empty()
        } else if is_shader_local(class) {
            Holds::POINTER | pointee.map_or(Holds::RESOURCE, |(_, holds)| holds & Holds::RESOURCE)
        } else {
            Holds::POINTER | Holds::RESOURCE
        };
        let shape = Shape::Pointer { class, pointee: pointee.map(|(ty, _)| ty) };
        Self { size: Some(8), locations: 1, ..Self::leaf(id, shape, holds) }
    }

    /// `count` times this type, as `shape`.
    #[inline]
    fn repeated(&self, id: TypeId, shape: Shape, count: Option<u64>) -> Self {
        let locations =
            count.and_then(|count| self.locations()?.checked_mul(count.try_into().ok()?));
        let locations = locations.unwrap_or(Self::UNKNOWN_LOCATIONS);
        Self { id, shape, size: None, locations, depth: self.depth + 1, ..*self }
    }
}

/// Whether memory of this class is certain not to be a descriptor's or push constants.
#[inline]
fn is_shader_local(class: Enumerant<StorageClass>) -> bool {
    use StorageClass::{Function, Input, Output, Private, Workgroup};
    [Function, Input, Output, Private, Workgroup].iter().any(|&local| class == local)
}

impl Types {
    /// Adds the type that `instruction` defines, and returns what it holds.
    #[inline(always)]
    pub(crate) fn declare(
        &mut self,
        words: &[u32],
        index: &mut Index,
        constants: &Constants,
        opcode: Opcode,
        instruction: Instruction<'_>,
    ) -> Result<Holds> {
        let id = TypeId(instruction.word(1));
        let mut resolve = |id| self.resolve(words, index, id, instruction);
        let row = match opcode {
            Opcode::TypeVoid => TypeRow::leaf(id, Shape::Void, Holds::empty()),
            Opcode::TypeBool => TypeRow::scalar(id, Some(ScalarType::Bool), 0),
            Opcode::TypeInt => {
                let int: op::TypeInt = instruction.require()?;
                TypeRow::scalar(id, ScalarType::of_int(int), int.width)
            }
            Opcode::TypeFloat => {
                let float: op::TypeFloat = instruction.require()?;
                TypeRow::scalar(id, ScalarType::of_float(float), float.width)
            }
            Opcode::TypeVector => {
                let vector: op::TypeVector = instruction.require()?;
                let element = resolve(vector.component)?;
                self.vector(id, element, vector.count)
            }
            Opcode::TypeVectorIdEXT => {
                let vector: op::TypeVectorIdEXT = instruction.require()?;
                let element = resolve(vector.component)?;
                match constants.unsigned(Scope { words, index, types: self }, vector.count) {
                    Some(length) => self.vector(id, element, length),
                    None => TypeRow::leaf(id, Shape::Opaque, Holds::empty()),
                }
            }
            Opcode::TypeMatrix => {
                let op::TypeMatrix { column, count: columns, .. } = instruction.require()?;
                let column = resolve(column)?;
                self[column].repeated(id, Shape::Matrix { column, columns }, Some(columns.into()))
            }
            Opcode::TypeArray => {
                let array: op::TypeArray = instruction.require()?;
                let element = resolve(array.element)?;
                let scope = Scope { words, index, types: self };
                let length = array_length(scope, constants, array.length, instruction)?;
                self.array(index, element, length, instruction)?
            }
            Opcode::TypeRuntimeArray => {
                let element = resolve(instruction.require::<op::TypeRuntimeArray>()?.element)?;
                self.array(index, element, Length::Runtime, instruction)?
            }
            Opcode::TypeStruct => self.structure(words, index, instruction)?,
            Opcode::TypePointer => {
                let pointer: op::TypePointer = instruction.require()?;
                let pointee = resolve(pointer.pointee)?;
                TypeRow::pointer(id, pointer.storage_class, Some((pointee, self[pointee].holds)))
            }
            Opcode::TypeUntypedPointerKHR => {
                let pointer: op::TypeUntypedPointerKHR = instruction.require()?;
                TypeRow::pointer(id, pointer.storage_class, None)
            }
            Opcode::TypeImage => {
                resolve(instruction.require::<op::TypeImage>()?.sampled_type)?;
                TypeRow::handle(id, Shape::Image)
            }
            Opcode::TypeSampledImage => {
                let image = resolve(instruction.require::<op::TypeSampledImage>()?.image)?;
                if !matches!(self[image].shape, Shape::Image) {
                    return Err(index.not_a("an image type", self[image].id, instruction));
                }
                TypeRow::handle(id, Shape::SampledImage(image))
            }
            Opcode::TypeSampler => TypeRow::handle(id, Shape::Sampler),
            Opcode::TypeAccelerationStructureKHR => {
                TypeRow::handle(id, Shape::AccelerationStructure)
            }
            Opcode::TypeBufferEXT => TypeRow::handle(id, Shape::Opaque),
            Opcode::TypeTensorARM => {
                let tensor: op::TypeTensorARM = instruction.require()?;
                let element = resolve(tensor.element)?;
                let scope = Scope { words, index, types: self };
                let rank = tensor.rank.and_then(|rank| constants.unsigned(scope, rank));
                TypeRow::handle(id, Shape::Tensor { element, rank })
            }
            _ => TypeRow::leaf(id, Shape::Opaque, Holds::empty()),
        };
        self.add(index, row, instruction)
    }

    #[inline(always)]
    fn add(
        &mut self,
        index: &mut Index,
        row: TypeRow,
        instruction: Instruction<'_>,
    ) -> Result<Holds> {
        if row.struct_depth > limits::STRUCT_DEPTH || row.depth > limits::TYPE_DEPTH {
            return Err(nested_too_deeply(&row).at(instruction.offset()));
        }
        let annotations = match Self::find(index, row.id) {
            Some(forward) => self.complete_pointer(index, forward, row, instruction)?,
            None => {
                self.rows.push(row);
                index.define(row.id, instruction, Meaning::Type(self.rows.len() as u32 - 1))?
            }
        };
        index.check_length(annotations, instruction)?;
        Ok(row.holds)
    }

    /// Takes `OpTypeForwardPointer`: the pointer gets its row now, and its pointee later.
    pub(crate) fn declare_forward(
        &mut self,
        index: &mut Index,
        instruction: Instruction<'_>,
    ) -> Result<()> {
        let op::TypeForwardPointer { pointer, storage_class } = instruction.require()?;
        if !index.is_defined(pointer) && Self::find(index, pointer).is_none() {
            index.set_meaning(pointer, Meaning::Type(self.rows.len() as u32));
            self.rows.push(TypeRow::pointer(pointer, storage_class, None));
            self.unresolved_pointers += 1;
        }
        Ok(())
    }

    #[cold]
    fn complete_pointer(
        &mut self,
        index: &mut Index,
        forward: TypeIndex,
        row: TypeRow,
        instruction: Instruction<'_>,
    ) -> Result<AnnotationList> {
        let annotations = index.define(row.id, instruction, Meaning::Type(forward.0))?;
        if !matches!(
            (self[forward].shape, row.shape),
            (Shape::Pointer { .. }, Shape::Pointer { .. })
        ) {
            let cause = format!("{} is used before this definition, which is no pointer", row.id);
            return Err(instruction.error(ErrorKind::InvalidId, cause));
        }
        self.rows[forward.0 as usize] = row;
        self.unresolved_pointers -= 1;
        Ok(annotations)
    }

    /// A pointer that was declared forward and never defined.
    #[inline]
    pub(crate) fn unresolved_pointer(&self, index: &Index, words: &[u32]) -> Option<TypeId> {
        let is_unresolved = |row: &&TypeRow| {
            let defined_by = index.definition(words, row.id).map(Instruction::opcode);
            matches!(row.shape, Shape::Pointer { .. }) && !defined_by.is_some_and(Opcode::is_type)
        };
        (self.unresolved_pointers > 0).then(|| Some(self.rows.iter().find(is_unresolved)?.id))?
    }

    /// The row of a type that `user` refers to.
    #[inline]
    pub(crate) fn resolve(
        &mut self,
        words: &[u32],
        index: &mut Index,
        id: TypeId,
        user: Instruction<'_>,
    ) -> Result<TypeIndex> {
        match Self::find(index, id) {
            Some(ty) => Ok(ty),
            None => self.resolve_unknown(words, index, id, user),
        }
    }

    /// Only its use shows that an unknown opcode defined a type. It may be a new kind of handle.
    #[cold]
    fn resolve_unknown(
        &mut self,
        words: &[u32],
        index: &mut Index,
        id: TypeId,
        user: Instruction<'_>,
    ) -> Result<TypeIndex> {
        if index.is_defined(id) || !index.may_be_defined(id) {
            return Err(
                cycle_through(words, id, user).unwrap_or_else(|| index.not_a("a type", id, user))
            );
        }
        let row = self.rows.len() as u32;
        index.set_meaning(id, Meaning::Type(row));
        self.rows.push(TypeRow::handle(id, Shape::Opaque));
        Ok(TypeIndex(row))
    }

    fn vector(&self, id: TypeId, element: TypeIndex, length: u32) -> TypeRow {
        let row = self[element].repeated(id, Shape::Vector { element, length }, None);
        // Only a scalar's size is small enough for this product to be safe.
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

fn array_length(
    scope: Scope<'_>,
    constants: &Constants,
    length: ValueId,
    array: Instruction<'_>,
) -> Result<Length> {
    let definition = scope.index.definition(scope.words, length).map(Instruction::opcode);
    let Some(value) = constants.scalar(scope, length) else {
        if definition.map_or(scope.index.may_be_defined(length), Opcode::is_constant) {
            return Ok(Length::Unknown);
        }
        return Err(scope.index.not_a("an integer constant", length, array));
    };
    match value.as_integer() {
        None => Err(scope.index.not_a("an integer constant", length, array)),
        Some(positive @ 1..) => Ok(Length::Fixed(positive as u64)),
        Some(_) => Ok(Length::Unknown),
    }
}

#[cold]
pub(super) fn too_large(instruction: Instruction<'_>) -> Error {
    instruction.error(ErrorKind::Overflow, "the size of this type overflows 64 bits")
}

#[cold]
fn nested_too_deeply(row: &TypeRow) -> Error {
    if row.struct_depth > limits::STRUCT_DEPTH {
        limits::exceeded(&format!("the nesting of structs in {}", row.id), limits::STRUCT_DEPTH)
    } else {
        limits::exceeded(&format!("the nesting of types in {}", row.id), limits::TYPE_DEPTH)
    }
}
