//! From the types of one module to records. Each type is visited once.

use std::collections::VecDeque;

use super::OmissionCause::{LimitExceeded, Overlap, UnknownLayout, UnsupportedType};
use super::model::{
    Axis, Core, Element, Form, Matrix, Member, Model, Record, RecordId, Tail, size_of_scalar,
};
use super::names::{clipped, type_case};
use super::omission::Refusal;
use crate::grammar::Opcode;
use crate::hash::FastMap;
use crate::limits::{GENERATED_BYTES, GENERATED_DEPTH};
use crate::reflect::compilers::source_names;
use crate::reflect::{Field, FieldKind, Type};
use crate::types::{Length, ScalarType, TypeIndex};

pub(super) struct Lowering<'m, 'a> {
    pub(super) model: &'a mut Model,
    /// The variable or device address that is being followed.
    pub(super) place: String,
    /// The device addresses whose pointees are still to do.
    pub(super) addresses: VecDeque<Address<'m>>,
    done: FastMap<TypeIndex, Result<RecordId, Refusal>>,
}

/// A member that holds device addresses.
pub(super) struct Address<'m> {
    pub(super) ty: Type<'m>,
    pub(super) name: String,
    /// The record and the member's index, unless the record was refused.
    pub(super) holder: Option<(RecordId, u32)>,
}

impl<'m, 'a> Lowering<'m, 'a> {
    pub(super) fn new(model: &'a mut Model) -> Self {
        Self { model, place: String::new(), addresses: VecDeque::new(), done: FastMap::default() }
    }

    pub(super) fn has_seen(&self, ty: Type<'m>) -> bool {
        self.done.contains_key(&ty.index)
    }

    /// The record of a struct, which is called `fallback` if it has no name.
    pub(super) fn structure(&mut self, ty: Type<'m>, fallback: &str) -> Result<RecordId, Refusal> {
        if let Some(done) = self.done.get(&ty.index) {
            return done.clone();
        }
        let name = type_case(source_names::of_struct(ty).unwrap_or(fallback));
        let fields = Field::of_type(ty).source_fields().map(|field| (field.name(), field));
        let record = within_depth(ty).and_then(|()| self.record(name, &Vec::from_iter(fields)));
        self.done.insert(ty.index, record.clone());
        record
    }

    /// A record for a block that holds one value without a name, such as a structured buffer.
    pub(super) fn wrapper(&mut self, name: &str, contents: Field<'m>) -> Result<RecordId, Refusal> {
        within_depth(contents.ty())?;
        self.record(type_case(name), &[(None, contents)])
    }

    /// What lies behind a device address. A runtime array there counts as its element.
    pub(super) fn pointee(
        &mut self,
        root: Field<'m>,
        stride: Option<u32>,
        fallback: &str,
    ) -> Result<Element, Refusal> {
        within_depth(root.ty())?;
        if root.length() == Some(Length::Runtime) {
            return self.element(root, fallback);
        }
        let form = self.form(root, fallback)?;
        let end = self.model.end_of(&form);
        let stride = stride.map(u64::from).filter(|_| self.model.tail_of(&form).is_none());
        if self.model.declared_end_of(&form).max(stride.unwrap_or(0)) > GENERATED_BYTES {
            return Err(LimitExceeded.into());
        }
        if stride.is_some_and(|stride| stride < end) {
            return Err(Overlap.into());
        }
        Ok(Element { form, stride })
    }

    fn record(
        &mut self,
        name: String,
        fields: &[(Option<&'m str>, Field<'m>)],
    ) -> Result<RecordId, Refusal> {
        let (mut members, mut tails, mut refusal) = (Vec::new(), Vec::new(), None);
        // The structs within a refused one are still wanted, so every field is visited.
        for &(own, field) in fields {
            let index = index_of(field);
            let fallback = own.map_or_else(
                || format!("{name} member {index}"),
                |own| format!("{name} {}", clipped(own)),
            );
            let lowered = field.offset().ok_or(UnknownLayout.into()).and_then(|offset| {
                let name = own.map(str::to_owned);
                if field.length() == Some(Length::Runtime) {
                    let element = self.element(field, &fallback)?;
                    tails.push(Tail { name, index, offset, element, is_nested: false });
                } else {
                    members.push(Member {
                        name,
                        index,
                        offset,
                        form: self.form(field, &fallback)?,
                    });
                }
                Ok(())
            });
            refusal = refusal.or(lowered.err().map(|it: Refusal| it.within(own, index)));
        }
        let record = refusal.map_or_else(|| assemble(self.model, name, members, tails), Err);
        let id = record.map(|record| self.model.intern(record, &self.place));
        fields.iter().for_each(|&(own, field)| self.note(id.as_ref().ok().copied(), own, field));
        id
    }

    fn note(&mut self, id: Option<RecordId>, name: Option<&str>, field: Field<'m>) {
        let (index, mut innermost, mut is_specialized) = (index_of(field), field, false);
        while let (FieldKind::Array { .. }, Some(element)) =
            (innermost.kind(), innermost.element(0))
        {
            is_specialized |= has_specialized_length(innermost.ty());
            innermost = element;
        }
        if innermost.kind() == FieldKind::Address {
            let name = name.map_or_else(
                || format!("{} pointee", clipped(&self.place)),
                |it| clipped(it).to_owned(),
            );
            let holder = id.map(|id| (id, index));
            self.addresses.push_back(Address { ty: innermost.ty(), name, holder });
        }
        if let Some(id) = id {
            let notes = self.model.notes[id].members.entry(index).or_default();
            notes.is_bool |= field.member().is_some_and(|member| member.is_bool());
            notes.is_specialized |= is_specialized;
        }
    }

    fn element(&mut self, array: Field<'m>, fallback: &str) -> Result<Element, Refusal> {
        let form = self.form(array.element(0).ok_or(UnknownLayout)?, fallback)?;
        let stride = self.stride_over(&form, array.array_stride())?;
        Ok(Element { form, stride: Some(stride) })
    }

    /// The stride of an array, if it can hold such elements.
    fn stride_over(&self, element: &Form, stride: Option<u32>) -> Result<u64, Refusal> {
        let stride = u64::from(stride.ok_or(UnknownLayout)?);
        if self.model.tail_of(element).is_some() {
            Err(UnsupportedType.into())
        } else if stride < self.model.end_of(element) {
            Err(Overlap.into())
        } else if stride > GENERATED_BYTES {
            Err(LimitExceeded.into())
        } else {
            Ok(stride)
        }
    }

    fn form(&mut self, field: Field<'m>, fallback: &str) -> Result<Form, Refusal> {
        let core = match field.kind() {
            FieldKind::Array { length, stride } => {
                let mut form = self.form(field.element(0).ok_or(UnknownLayout)?, fallback)?;
                let length = match length {
                    Length::Fixed(length @ ..=GENERATED_BYTES) => length,
                    Length::Fixed(_) => return Err(LimitExceeded.into()),
                    Length::Runtime => return Err(UnsupportedType.into()),
                    Length::Unknown => return Err(UnknownLayout.into()),
                };
                form.axes.insert(0, Axis { length, stride: self.stride_over(&form, stride)? });
                return Ok(form);
            }
            FieldKind::Scalar(scalar) => Core::Scalar(sized(scalar)?),
            FieldKind::Vector { scalar, length: length @ 1.. } => {
                Core::Vector(sized(scalar)?, length.into())
            }
            FieldKind::Matrix { scalar, .. } => Core::Matrix(matrix(field, sized(scalar)?)?),
            FieldKind::Address => Core::Address,
            FieldKind::Struct => Core::Record(self.structure(field.ty(), fallback)?),
            _ if field.size().is_none() => return Err(UnknownLayout.into()),
            _ => return Err(UnsupportedType.into()),
        };
        Ok(core.into())
    }
}

/// A record of these parts, if they lie apart and a runtime array comes last.
pub(super) fn assemble(
    model: &Model,
    name: String,
    mut members: Vec<Member>,
    mut tails: Vec<Tail>,
) -> Result<Record, Refusal> {
    members.sort_by_key(|member| (member.offset, model.end_of(&member.form)));
    let (mut end, mut declared_end) = (0, 0);
    let mut last = None::<&Member>;
    let overlap = |member: Option<&Member>| match member {
        Some(member) => Refusal::from(Overlap).within(member.name.as_deref(), member.index),
        None => Overlap.into(),
    };
    for member in &members {
        if member.offset < end || last.is_some_and(|last| model.tail_of(&last.form).is_some()) {
            return Err(overlap(last));
        }
        end = member.offset.saturating_add(model.end_of(&member.form));
        declared_end =
            declared_end.max(member.offset.saturating_add(model.declared_end_of(&member.form)));
        last = Some(member);
    }
    if let Some((member, nested)) = last.and_then(|last| Some((last, model.tail_of(&last.form)?))) {
        let (offset, element) = (member.offset + nested.offset, nested.element.clone());
        tails.push(Tail { name: None, index: member.index, offset, element, is_nested: true });
    }
    let tail = tails.pop();
    if let Some(tail) = &tail {
        if tail.offset < end || !tails.is_empty() {
            return Err(overlap(last.filter(|_| tails.is_empty())));
        }
        (end, declared_end) = (tail.offset, tail.offset);
    }
    if declared_end.max(end) > GENERATED_BYTES {
        return Err(LimitExceeded.into());
    }
    Ok(Record { name, members, tail, vertex_stride: None, end, declared_end })
}

/// This also bounds the recursion here.
fn within_depth(ty: Type<'_>) -> Result<(), Refusal> {
    if ty.row().depth > GENERATED_DEPTH { Err(LimitExceeded.into()) } else { Ok(()) }
}

fn index_of(field: Field<'_>) -> u32 {
    field.member().map_or(0, |member| member.index())
}

fn sized(scalar: ScalarType) -> Result<ScalarType, Refusal> {
    if scalar == ScalarType::Bool { Err(UnsupportedType.into()) } else { Ok(scalar) }
}

fn matrix(field: Field<'_>, scalar: ScalarType) -> Result<Matrix, Refusal> {
    let axis = |field: Field<'_>| {
        let (length, stride) = field.axis()?;
        Some(Axis { length: length.fixed().filter(|&length| length > 0)?, stride: stride?.into() })
    };
    let (outer, inner) = axis(field).zip(field.element(0).and_then(axis)).ok_or(UnknownLayout)?;
    let matrix = Matrix { scalar, outer, inner, is_row_major: field.is_row_major() };
    let (stride, vector) =
        (matrix.stored().stride, if matrix.is_row_major { outer } else { inner });
    if stride < vector.span() {
        Err(Overlap.into())
    } else if stride % size_of_scalar(scalar) != 0 {
        Err(UnsupportedType.into())
    } else {
        Ok(matrix)
    }
}

fn has_specialized_length(array: Type<'_>) -> bool {
    let module = array.module;
    let length = module.definition(array.id()).and_then(|it| it.decode::<crate::op::TypeArray>());
    let constant = length.and_then(|array| module.definition(array.length));
    constant.is_some_and(|constant| constant.opcode() != Opcode::Constant)
}
