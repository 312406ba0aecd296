//! Type declarations become rows. References point backwards, so each size is known at once.

use spirv::{Decoration, StorageClass};

use super::constants::{Constants, Scope};
use super::{Holds, Length, MemberRow, Shape, TypeIndex, TypeRow, Types, too_large};
use crate::binary::{Id, Instruction, TypeId, ValueId, instructions};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Enumerant, Opcode};
use crate::hash::FastMap;
use crate::index::{Annotation, AnnotationList, Index, Key, Meaning, Span};
use crate::scalar_type::ScalarType;
use crate::sort::Sort;
use crate::{limits, op};

impl TypeRow {
    /// A type without parts, whose size and locations are unknown so far.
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

    pub(super) fn handle(id: TypeId, shape: Shape) -> Self {
        Self::leaf(id, shape, Holds::HANDLE | Holds::RESOURCE)
    }

    /// `scalar` is `None` for a number that this crate does not know. A boolean has 0 bits.
    fn scalar(id: TypeId, scalar: Option<ScalarType>, bits: u32) -> Self {
        let size = if bits > 0 && bits % 8 == 0 { Some(u64::from(bits / 8)) } else { None };
        let shape = scalar.map_or(Shape::Opaque, Shape::Scalar);
        Self { size, locations: 1, ..Self::leaf(id, shape, Holds::empty()) }
    }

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

    /// `count` times this type, as `shape`. The caller gives it a size, if it has one.
    fn repeated(&self, id: TypeId, shape: Shape, count: Option<u64>) -> Self {
        let locations =
            count.and_then(|count| self.locations()?.checked_mul(count.try_into().ok()?));
        let locations = locations.unwrap_or(Self::UNKNOWN_LOCATIONS);
        Self { id, shape, size: None, locations, depth: self.depth + 1, ..*self }
    }
}

/// Whether memory of this class is certain not to be a descriptor's or push constants.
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
    pub(crate) fn unresolved_pointer(&self, index: &Index, words: &[u32]) -> Option<TypeId> {
        if self.unresolved_pointers == 0 {
            return None;
        }
        let mut pointers = self.rows.iter().filter(|row| row.is_pointer()).map(|row| row.id);
        pointers.find(|&id| !index.definition(words, id).is_some_and(|it| it.opcode().is_type()))
    }

    /// The row of a type that `user` refers to.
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
            let cycle = cycle_through(words, id, user);
            return Err(cycle.unwrap_or_else(|| index.not_a("a type", id, user)));
        }
        let row = self.rows.len() as u32;
        index.set_meaning(id, Meaning::Type(row));
        self.rows.push(TypeRow::handle(id, Shape::Opaque));
        Ok(TypeIndex(row))
    }

    /// Adds the rows of a struct's members.
    fn add_members(
        &mut self,
        words: &[u32],
        index: &mut Index,
        instruction: Instruction<'_>,
    ) -> Result<Span> {
        let declared: op::TypeStruct<'_> = instruction.require()?;
        let start = self.members.len();
        if self.members.capacity() == 0 {
            self.members = Vec::with_capacity(declared.members.len().max(24));
        }
        for id in declared.members.iter() {
            let ty = self.resolve(words, index, id, instruction)?;
            self.members.push(MemberRow { ty, ..MemberRow::default() });
        }
        let members = Span::new(start, self.members.len());
        let rows = &mut self.members[start..];
        index.split_by_member(declared.result.into(), rows, MemberRow::note_layout);
        link_offsets(rows);

        for member in members.of(&self.members) {
            index.check_length(member.annotations, instruction)?;
        }
        Ok(members)
    }

    /// The row of the struct that has these members.
    #[inline(always)] // See `Declarations::declare_type`.
    pub(super) fn add_up(&self, members: Span, instruction: Instruction<'_>) -> Result<TypeRow> {
        let empty =
            TypeRow::leaf(TypeId(instruction.word(1)), Shape::Struct(members), Holds::empty());
        let mut row = TypeRow { size: Some(0), locations: 0, depth: 1, struct_depth: 1, ..empty };
        for member in members.of(&self.members) {
            row.size = match (row.size, member.offset, self.member_size(member)) {
                (Some(so_far), Some(offset), Some(size)) => {
                    let end =
                        size.checked_add(offset.into()).ok_or_else(|| too_large(instruction))?;
                    Some(so_far.max(end))
                }
                _ => None,
            };
            let part = &self[member.ty];
            // The unknown count is the largest number, so the sum is unknown if any part's is.
            row.locations = row.locations.saturating_add(part.locations);
            row.depth = row.depth.max(part.depth + 1);
            row.struct_depth = row.struct_depth.max(part.struct_depth + 1);
            row.holds |= part.holds;
            row.is_specialized |= part.is_specialized;
        }
        Ok(row)
    }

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

#[cold]
fn nested_too_deeply(row: &TypeRow) -> Error {
    if row.struct_depth > limits::STRUCT_DEPTH {
        limits::exceeded(&format!("the nesting of structs in {}", row.id), limits::STRUCT_DEPTH)
    } else {
        limits::exceeded(&format!("the nesting of types in {}", row.id), limits::TYPE_DEPTH)
    }
}

impl MemberRow {
    /// Keeps a decoration that says where the member's bytes are, and returns the list that it belongs in.
    fn note_layout(&mut self, annotation: &Annotation) -> &mut AnnotationList {
        if annotation.key == Key::of(Decoration::Offset) {
            self.offset = Some(annotation.value);
        } else if annotation.key == Key::of(Decoration::MatrixStride) {
            self.matrix_stride = Some(annotation.value);
        } else if annotation.key == Key::of(Decoration::RowMajor) {
            self.row_major = true;
        }
        &mut self.annotations
    }
}

/// Gives each member its [`next_offset`](MemberRow::next_offset).
fn link_offsets(members: &mut [MemberRow]) {
    // In nearly every struct the offsets rise, or there are none. Making no list for those saves
    // just under 3% of the instructions of reflecting typical shaders.
    let is_in_order = members
        .is_sorted_by(|a, b| a.offset < b.offset || (a.offset.is_none() && b.offset.is_none()));
    if is_in_order {
        for at in 1..members.len() {
            members[at - 1].next_offset = members[at].offset;
        }
        return;
    }
    let mut offsets: Vec<Option<u32>> = members.iter().map(|member| member.offset).collect();
    offsets.order();
    for member in members {
        let higher = offsets.partition_point(|&offset| offset <= member.offset);
        member.next_offset = offsets.get(higher).copied().flatten();
    }
}

/// `user` refers to the type `id` before that is defined. If `id` contains `user`'s own type by
/// value, this is the error that says so, which is more telling than "not defined".
fn cycle_through(words: &[u32], id: TypeId, user: Instruction<'_>) -> Option<Error> {
    if !user.opcode().is_composite_type() {
        return None;
    }
    let own = user.result_id()?;
    // A search through the composites that follow. Each is taken out when it is visited.
    let mut unvisited: FastMap<u32, Instruction<'_>> = instructions(words, user.offset())
        .filter(|instruction| instruction.opcode().is_composite_type())
        .map(|ty| (ty.word(1), ty))
        .collect();
    let mut pending = vec![Id::from(id)];
    while let Some(next) = pending.pop() {
        if next == own {
            let cause = format!(
                "type {own} contains itself by value: only a device address may form a cycle"
            );
            return Some(user.error(ErrorKind::RecursiveType, cause));
        }
        if let Some(ty) = unvisited.remove(&next.0) {
            ty.for_each_input(|part| pending.push(part));
        }
    }
    None
}

/// The row of such a type. In all their instructions, the count follows the element.
#[inline(always)] // See `Declarations::declare_type`.
fn of_elements(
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
