//! Type declarations become rows. References point backwards, so each size is known at once.

use spirv::StorageClass;

use super::constants::{Constants, Scope};
use super::repeated::of_elements;
use super::scalar::ScalarType;
use super::structure::cycle_through;
use super::table::{Holds, Shape, TypeIndex, TypeRow, Types};
use crate::binary::{Instruction, TypeId};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Enumerant, Opcode};

use crate::index::{AnnotationList, Index, Meaning};
use crate::{limits, op};

impl TypeRow {
    #[inline]
    pub(super) fn leaf(id: TypeId, shape: Shape, holds: Holds) -> Self {
        let locations = Self::UNKNOWN_LOCATIONS;
        Self {
            id,
            shape,
            size: None,
            locations,
            depth: 0,
            struct_depth: 0,
            holds,
            is_specialized: false,
        }
    }

    #[inline]
    pub(super) fn handle(id: TypeId, shape: Shape) -> Self {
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
}

/// Whether memory of this class is certain not to be a descriptor's or push constants.
#[inline]
fn is_shader_local(class: Enumerant<StorageClass>) -> bool {
    use StorageClass::{Function, Input, Output, Private, Workgroup};
    [Function, Input, Output, Private, Workgroup].iter().any(|&local| class == local)
}

impl Types {
    /// Adds the type that `instruction` defines. Returns what it holds, and whether specialization
    /// may change it.
    #[inline(always)]
    pub(crate) fn declare(
        &mut self,
        words: &[u32],
        index: &mut Index,
        constants: &Constants,
        opcode: Opcode,
        instruction: Instruction<'_>,
    ) -> Result<(Holds, bool)> {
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
            Opcode::TypeVector
            | Opcode::TypeVectorIdEXT
            | Opcode::TypeMatrix
            | Opcode::TypeArray
            | Opcode::TypeRuntimeArray
            | Opcode::TypeTensorARM => {
                let element = resolve(TypeId(instruction.word(2)))?;
                let scope = Scope { words, index, types: self };
                of_elements(scope, constants, opcode, element, instruction)?
            }
            Opcode::TypeStruct => {
                let members = self.add_members(words, index, instruction)?;
                self.add_up(members, instruction)?
            }
            Opcode::TypePointer => {
                let pointer: op::TypePointer = instruction.require()?;
                let pointee = resolve(pointer.pointee)?;
                self.has_addresses |= pointer.storage_class == StorageClass::PhysicalStorageBuffer;
                TypeRow::pointer(id, pointer.storage_class, Some((pointee, self[pointee].holds)))
            }
            Opcode::TypeUntypedPointerKHR => {
                let pointer: op::TypeUntypedPointerKHR = instruction.require()?;
                self.has_untyped_pointers = true;
                self.has_addresses |= pointer.storage_class == StorageClass::PhysicalStorageBuffer;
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
            _ => TypeRow::leaf(id, Shape::Opaque, Holds::empty()),
        };
        self.add(index, row, instruction)
    }

    /// Works out a declared type again, after the values of the constants have changed.
    pub(crate) fn update(
        &mut self,
        words: &[u32],
        index: &Index,
        constants: &Constants,
        instruction: Instruction<'_>,
    ) -> Result<()> {
        let operand = |at| Self::find(index, TypeId(instruction.word(at)));
        let Some(ty) = operand(1) else { return Ok(()) };
        self.rows[ty.0 as usize] = match (self[ty].shape, operand(2)) {
            (Shape::Struct(members), _) => self.add_up(members, instruction)?,
            (_, Some(element)) => {
                let scope = Scope { words, index, types: self };
                of_elements(scope, constants, instruction.opcode(), element, instruction)?
            }
            (_, None) => self[ty],
        };
        Ok(())
    }

    #[inline(always)]
    fn add(
        &mut self,
        index: &mut Index,
        row: TypeRow,
        instruction: Instruction<'_>,
    ) -> Result<(Holds, bool)> {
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
        Ok((row.holds, row.is_specialized))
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
            let cause =
                format!("{} is used before this definition, which is not a pointer", row.id);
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
}

#[cold]
fn nested_too_deeply(row: &TypeRow) -> Error {
    if row.struct_depth > limits::STRUCT_DEPTH {
        limits::exceeded(&format!("the nesting of structs in {}", row.id), limits::STRUCT_DEPTH)
    } else {
        limits::exceeded(&format!("the nesting of types in {}", row.id), limits::TYPE_DEPTH)
    }
}
