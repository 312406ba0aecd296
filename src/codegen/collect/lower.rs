//! From the types of one module to forms and records.
//!
//! This recurses through arrays and structs. Each way in first checks the depth of the type, which
//! bounds the recursion. Each struct type is visited once, and device addresses are only queued.

use std::collections::VecDeque;

use crate::codegen::model::{
    Axis, Core, Element, Form, Matrix, Member, Model, Record, RecordId, Tail, size_of_scalar,
};
use crate::codegen::names::{clipped, type_case};
use crate::codegen::omission::OmissionCause::{
    LimitExceeded, Overlap, UnknownLayout, UnsupportedType,
};
use crate::codegen::omission::Refusal;
use crate::grammar::Opcode;
use crate::hash::FastMap;
use crate::limits::{GENERATED_BYTES, GENERATED_DEPTH};
use crate::op;
use crate::reflect::compilers::source_names;
use crate::reflect::{Block, Field, FieldKind, Type};
use crate::types::{Length, ScalarType, TypeIndex};

/// What a type becomes, or why it cannot be Rust.
pub(super) type Lowered<T> = Result<T, Refusal>;

/// Wherever a method here takes a `fallback`, that names a struct which has no name of its own.
pub(super) struct Lowering<'m, 'a> {
    pub(super) model: &'a mut Model,
    /// The name of the variable or device address that is being followed.
    pub(super) place: String,
    /// The device addresses whose pointees are still to do.
    pub(super) addresses: VecDeque<PendingAddress<'m>>,
    /// The outcome for each struct type that was visited.
    structs: FastMap<TypeIndex, Lowered<RecordId>>,
}

/// A member that is a device address, or an array of them.
pub(super) struct PendingAddress<'m> {
    pub(super) ty: Type<'m>,
    pub(super) name: String,
    /// The record that has the member, and the member's index; `None` if that struct was refused.
    pub(super) holder: Option<(RecordId, u32)>,
}

/// A field with the name that it shall have in its record.
#[derive(Clone, Copy)]
struct NamedField<'m> {
    name: Option<&'m str>,
    field: Field<'m>,
}

impl NamedField<'_> {
    fn index(self) -> u32 {
        self.field.member().map_or(0, |member| member.index())
    }
}

impl<'m, 'a> Lowering<'m, 'a> {
    pub(super) fn new(model: &'a mut Model) -> Self {
        Self {
            model,
            place: String::new(),
            addresses: VecDeque::new(),
            structs: FastMap::default(),
        }
    }

    pub(super) fn has_seen(&self, ty: Type<'m>) -> bool {
        self.structs.contains_key(&ty.index)
    }

    pub(super) fn record_of_struct(&mut self, ty: Type<'m>, fallback: &str) -> Lowered<RecordId> {
        self.record_called(source_names::of_struct(ty).unwrap_or(fallback), ty)
    }

    /// The record of a struct, which gets this name unless it was visited before.
    pub(super) fn record_called(&mut self, name: &str, ty: Type<'m>) -> Lowered<RecordId> {
        if let Some(known) = self.structs.get(&ty.index) {
            return known.clone();
        }
        check_depth(ty)?;
        let fields = Field::of_type(ty).source_fields();
        let fields = Vec::from_iter(fields.map(|field| NamedField { name: field.name(), field }));
        let outcome = self.record_of_fields(type_case(name), &fields);
        self.structs.insert(ty.index, outcome.clone());
        outcome
    }

    /// A record for a block that holds one value without a name, such as a structured buffer.
    pub(super) fn record_around(&mut self, value: Field<'m>, name: &str) -> Lowered<RecordId> {
        check_depth(value.ty())?;
        self.record_of_fields(type_case(name), &[NamedField { name: None, field: value }])
    }

    /// What lies behind a device address. A runtime array there counts as its element.
    pub(super) fn pointee(&mut self, block: Block<'m>, fallback: &str) -> Lowered<Element> {
        let root = block.root();
        check_depth(root.ty())?;
        if root.length() == Some(Length::Runtime) {
            return self.element_of_runtime_array(root, fallback);
        }
        let form = self.form_of(root, fallback)?;
        if self.model.declared_size_of(&form) > GENERATED_BYTES {
            return Err(LimitExceeded.into());
        }
        // A struct that ends in a runtime array has no next element, so a stride says nothing.
        let has_tail = self.model.tail_of(&form).is_some();
        if has_tail || block.stride().is_none() {
            return Ok(Element { form, stride: None });
        }
        let stride = self.checked_stride(&form, block.stride())?;
        Ok(Element { form, stride: Some(stride) })
    }

    fn record_of_fields(&mut self, name: String, fields: &[NamedField<'m>]) -> Lowered<RecordId> {
        let parts = self.parts_of(&name, fields);
        let record = parts.and_then(|parts| assemble(self.model, name, parts));
        let outcome = record.map(|record| self.model.intern(record, &self.place));

        // The pointees of a refused struct are still wanted, so its addresses are queued too.
        let id = outcome.as_ref().ok().copied();
        for &field in fields {
            self.queue_address(id, field);
            if let Some(id) = id {
                self.take_notes(id, field);
            }
        }
        outcome
    }

    /// The structs within a refused one are still wanted, so this goes on after the first refusal.
    fn parts_of(&mut self, record: &str, fields: &[NamedField<'m>]) -> Lowered<Parts> {
        let mut parts = Parts::default();
        let mut first_refusal = None;
        for &field in fields {
            if let Err(refusal) = self.add_part(&mut parts, record, field) {
                first_refusal.get_or_insert(refusal.within(field.name, field.index()));
            }
        }
        first_refusal.map_or(Ok(parts), Err)
    }

    fn add_part(&mut self, parts: &mut Parts, record: &str, named: NamedField<'m>) -> Lowered<()> {
        let index = named.index();
        let name = named.name.map(str::to_owned);
        let offset = named.field.offset().ok_or(UnknownLayout)?;
        let fallback = match named.name {
            Some(name) => format!("{record} {}", clipped(name)),
            None => format!("{record} member {index}"),
        };
        if named.field.length() == Some(Length::Runtime) {
            let element = self.element_of_runtime_array(named.field, &fallback)?;
            parts.tails.push(Tail { name, index, offset, element, is_nested: false });
        } else {
            let form = self.form_of(named.field, &fallback)?;
            parts.members.push(Member { name, index, offset, form });
        }
        Ok(())
    }

    /// Queues a field if it holds device addresses.
    fn queue_address(&mut self, record: Option<RecordId>, named: NamedField<'m>) {
        let innermost = array_levels(named.field).last().unwrap_or(named.field);
        if innermost.kind() != FieldKind::Address {
            return;
        }
        let name = match named.name {
            Some(name) => clipped(name).to_owned(),
            None => format!("{} pointee", clipped(&self.place)),
        };
        let holder = record.map(|record| (record, named.index()));
        self.addresses.push_back(PendingAddress { ty: innermost.ty(), name, holder });
    }

    /// Notes what a field's doc should say, and its form does not.
    fn take_notes(&mut self, record: RecordId, named: NamedField<'m>) {
        let notes = self.model.notes[record].member_mut(named.index());
        notes.is_bool |= named.field.member().is_some_and(|member| member.is_bool());
        notes.is_specialized |= array_levels(named.field).any(has_specialized_length);
    }

    fn element_of_runtime_array(&mut self, array: Field<'m>, fallback: &str) -> Lowered<Element> {
        let first = array.element(0).ok_or(UnknownLayout)?;
        let form = self.form_of(first, fallback)?;
        let stride = self.checked_stride(&form, array.array_stride())?;
        Ok(Element { form, stride: Some(stride) })
    }

    /// The stride of an array, if a Rust array can hold such elements at that distance.
    fn checked_stride(&self, element: &Form, stride: Option<u32>) -> Lowered<u64> {
        let stride = u64::from(stride.ok_or(UnknownLayout)?);
        if self.model.tail_of(element).is_some() {
            Err(UnsupportedType.into())
        } else if stride < self.model.data_size_of(element) {
            Err(Overlap.into())
        } else if stride > GENERATED_BYTES {
            Err(LimitExceeded.into())
        } else {
            Ok(stride)
        }
    }

    fn form_of(&mut self, field: Field<'m>, fallback: &str) -> Lowered<Form> {
        let core = match field.kind() {
            FieldKind::Array { length, .. } => return self.form_of_array(field, length, fallback),
            FieldKind::Scalar(scalar) => Core::Scalar(storable(scalar)?),
            FieldKind::Vector { scalar, length } if length > 0 => {
                Core::Vector(storable(scalar)?, length.into())
            }
            FieldKind::Matrix { scalar, .. } => {
                Core::Matrix(matrix_of(field, storable(scalar)?, self.model.maps_matrices)?)
            }
            FieldKind::Address => Core::Address,
            FieldKind::Struct => Core::Record(self.record_of_struct(field.ty(), fallback)?),
            _ if field.size().is_none() => return Err(UnknownLayout.into()),
            _ => return Err(UnsupportedType.into()),
        };
        Ok(core.into())
    }

    fn form_of_array(&mut self, array: Field<'m>, length: Length, fallback: &str) -> Lowered<Form> {
        let first = array.element(0).ok_or(UnknownLayout)?;
        let mut form = self.form_of(first, fallback)?;
        let length = match length {
            Length::Fixed(length) if length <= GENERATED_BYTES => length,
            Length::Fixed(_) => return Err(LimitExceeded.into()),
            // A runtime array that is a struct's own member is a tail, and does not get here.
            Length::Runtime => return Err(UnsupportedType.into()),
            Length::Unknown => return Err(UnknownLayout.into()),
        };
        let stride = self.checked_stride(&form, array.array_stride())?;
        form.axes.insert(0, Axis { length, stride });
        Ok(form)
    }
}

fn check_depth(ty: Type<'_>) -> Lowered<()> {
    if ty.row().depth > GENERATED_DEPTH { Err(LimitExceeded.into()) } else { Ok(()) }
}

/// SPIR-V's `bool` has no size, so no block can store it.
fn storable(scalar: ScalarType) -> Lowered<ScalarType> {
    if scalar == ScalarType::Bool { Err(UnsupportedType.into()) } else { Ok(scalar) }
}

fn matrix_of(field: Field<'_>, scalar: ScalarType, maps_matrices: bool) -> Lowered<Matrix> {
    let outer = axis_of(field).ok_or(UnknownLayout)?;
    let inner = field.element(0).and_then(axis_of).ok_or(UnknownLayout)?;
    let is_row_major = field.is_row_major();
    let is_mapped_transposed =
        maps_matrices && is_row_major && field.has_columns_first() == Ok(false);
    let matrix = Matrix { scalar, outer, inner, is_row_major, is_mapped_transposed };
    let stride = matrix.stored_axis().stride;
    if stride < matrix.component_axis().span() {
        return Err(Overlap.into());
    }
    // The Rust type is one array of numbers, so its padding must be whole numbers too.
    if stride % size_of_scalar(scalar) != 0 {
        return Err(UnsupportedType.into());
    }
    Ok(matrix)
}

/// What the next index of a matrix or a vector steps through.
fn axis_of(field: Field<'_>) -> Option<Axis> {
    let axis = field.axis()?;
    let length = axis.length.fixed().filter(|&length| length > 0)?;
    Some(Axis { length, stride: axis.stride?.into() })
}

/// A field, and for as long as that is an array, its first element.
pub(super) fn array_levels(field: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    std::iter::successors(Some(field), |level| match level.kind() {
        FieldKind::Array { .. } => level.element(0),
        _ => None,
    })
}

/// Whether a field is an array whose length is anything but a plain constant.
fn has_specialized_length(field: Field<'_>) -> bool {
    if !matches!(field.kind(), FieldKind::Array { .. }) {
        return false;
    }
    let declaration = field.module.definition(field.ty().id());
    let Some(array) = declaration.and_then(|it| it.decode::<op::TypeArray>()) else { return false };
    let length = field.module.definition(array.length);
    length.is_some_and(|length| length.opcode() != Opcode::Constant)
}

/// The parts of a struct, in any order.
#[derive(Default)]
pub(super) struct Parts {
    pub(super) members: Vec<Member>,
    /// Its runtime arrays. A valid struct has one at most.
    pub(super) tails: Vec<Tail>,
}

/// A record of these parts, if they lie apart and a runtime array comes last.
pub(super) fn assemble(model: &Model, name: String, parts: Parts) -> Lowered<Record> {
    let Parts { mut members, mut tails } = parts;
    // An empty struct comes before the member with which it shares an offset.
    members.sort_by_key(|member| (member.offset, model.data_size_of(&member.form)));
    for pair in members.windows(2) {
        check_ends_by(model, &pair[0], pair[1].offset)?;
        if model.tail_of(&pair[0].form).is_some() {
            return Err(overlap_of(&pair[0]));
        }
    }

    let last = members.last();
    tails.extend(last.and_then(|last| nested_tail(model, last)));
    if tails.len() > 1 {
        return Err(Overlap.into());
    }
    let tail = tails.pop();

    let mut data_size = last.map_or(0, |last| data_end(model, last));
    let mut declared_size = members.iter().map(|it| declared_end(model, it)).max().unwrap_or(0);
    if let Some(tail) = &tail {
        if let Some(last) = last {
            check_ends_by(model, last, tail.offset)?;
        }
        data_size = tail.offset;
        declared_size = tail.offset;
    }
    if data_size.max(declared_size) > GENERATED_BYTES {
        return Err(LimitExceeded.into());
    }
    Ok(Record { name, members, tail, vertex_stride: None, data_size, declared_size })
}

/// The runtime array that a member ends in, as a tail of the struct that holds the member.
fn nested_tail(model: &Model, member: &Member) -> Option<Tail> {
    let inner = model.tail_of(&member.form)?;
    Some(Tail {
        name: None,
        index: member.index,
        offset: member.offset + inner.offset,
        element: inner.element.clone(),
        is_nested: true,
    })
}

fn check_ends_by(model: &Model, member: &Member, offset: u64) -> Lowered<()> {
    if data_end(model, member) > offset { Err(overlap_of(member)) } else { Ok(()) }
}

fn overlap_of(member: &Member) -> Refusal {
    Refusal::from(Overlap).within(member.name.as_deref(), member.index)
}

fn data_end(model: &Model, member: &Member) -> u64 {
    member.offset.saturating_add(model.data_size_of(&member.form))
}

fn declared_end(model: &Model, member: &Member) -> u64 {
    member.offset.saturating_add(model.declared_size_of(&member.form))
}
