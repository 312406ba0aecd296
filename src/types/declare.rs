//! Type declarations become rows. References point backwards, so each size is known at once.

use spirv::StorageClass;

use super::constants::{Constants, Scope};
use super::repeated::of_elements;
use super::structure::cycle_through;
use super::table::{Holds, Shape, TypeIndex, TypeRow, Types};
use crate::binary::{Instruction, TypeId};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Enumerant, Opcode};
use crate::index::{AnnotationList, Index, Meaning};
use crate::limits;
use crate::op;
use crate::scalar_type::ScalarType;

impl TypeRow {
    /// A type without parts, whose size and locations are unknown so far.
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

    /// `scalar` is `None` for a number that this crate does not know. A boolean has 0 bits.
    fn scalar(id: TypeId, scalar: Option<ScalarType>, bits: u32) -> Self {
        let size = if bits > 0 && bits % 8 == 0 { Some(u64::from(bits / 8)) } else { None };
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
            // It leads to a resource only through what is stored there, which without a type may be anything.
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
    /// Adds the type that `instruction` defines, and returns its row.
    #[inline(always)] // See `Declarations::declare_type`.
    pub(crate) fn declare(
        &mut self,
        words: &[u32],
        index: &mut Index,
        constants: &Constants,
        opcode: Opcode,
        instruction: Instruction<'_>,
    ) -> Result<TypeRow> {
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
        self.add(index, row, instruction)?;
        Ok(row)
    }

    /// Works out a declared type again, after the values of the constants have changed.
    pub(crate) fn update(
        &mut self,
        words: &[u32],
        index: &Index,
        constants: &Constants,
        instruction: Instruction<'_>,
    ) -> Result<()> {
        let Some(ty) = Self::find(index, TypeId(instruction.word(1))) else { return Ok(()) };
        // Only structs, and types that repeat an element, can depend on a constant.
        if let Shape::Struct(members) = self[ty].shape {
            self.rows[ty.0 as usize] = self.add_up(members, instruction)?;
        } else if let Some(element) = Self::find(index, TypeId(instruction.word(2))) {
            let scope = Scope { words, index, types: self };
            self.rows[ty.0 as usize] =
                of_elements(scope, constants, instruction.opcode(), element, instruction)?;
        }
        Ok(())
    }

    /// Stores a row: at the end, or in the place of the pointer that was declared forward.
    #[inline(always)] // See `Declarations::declare_type`.
    fn add(&mut self, index: &mut Index, row: TypeRow, instruction: Instruction<'_>) -> Result<()> {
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
        index.check_length(annotations, instruction)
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
        // The earlier row may also be one that was made for an unknown opcode's result.
        if !self[forward].is_pointer() || !row.is_pointer() {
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
        if self.unresolved_pointers == 0 {
            return None;
        }
        let mut pointers = self.rows.iter().filter(|row| row.is_pointer()).map(|row| row.id);
        pointers.find(|&id| !index.definition(words, id).is_some_and(|it| it.opcode().is_type()))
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

    /// For an id that has no row. If an unknown opcode may have defined it, this use shows that it is
    /// a type, so it gets a row. It counts as a handle, because it may be a new kind of resource.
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
