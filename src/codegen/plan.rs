//! The Rust struct for each record: its name, its fields, its size and its alignment.

use super::model::{Core, Element, Member, Model, Record, RecordId};
use super::names::{self, Scope, field_case};
use super::space::{self, Space};
use super::storage::{Helper, RustType, Storage};
use super::type_map::TypeMap;

pub(super) struct Plan {
    /// One for each record.
    pub(super) structs: Vec<Struct>,
    pub(super) helpers: Vec<(RustType, Helper)>,
}

pub(super) struct Struct {
    pub(super) ty: RustType,
    /// One for each member.
    pub(super) fields: Vec<Field>,
    /// The runtime array's element, with the name of its alias.
    pub(super) element: Option<Field>,
    /// The struct with padding, for each device address whose stride is not the struct's size.
    pub(super) padded: Vec<RustType>,
}

pub(super) struct Field {
    pub(super) name: String,
    pub(super) ty: RustType,
    /// What it points to, if it holds device addresses.
    pub(super) pointees: Vec<RustType>,
}

impl Plan {
    pub(super) fn new(model: &Model, map: &TypeMap) -> Self {
        let mut scope = Scope::new("");
        let names = names::of_records(model, &mut scope);
        let mut storage = Storage::new(map, scope);
        let laid_out = model.records.iter().zip(names).zip(space::of_records(model));
        let mut structs = Vec::from_iter(
            laid_out.map(|((record, name), space)| lay_out(record, name, space, &mut storage)),
        );
        // An address may point to any record, so these wait until all have their types.
        for (id, planned) in structs.iter_mut().enumerate() {
            add_elements(model, id, planned, &mut storage);
        }
        Self { structs, helpers: storage.helpers }
    }
}

fn lay_out(record: &Record, name: String, space: Space, storage: &mut Storage<'_>) -> Struct {
    let names = Scope::new("_").claim_all(record.members.iter().map(|it| field_name(record, it)));
    let (mut fields, mut end, mut align, mut packing) = (Vec::new(), 0, 1, space.align);
    for ((member, name), within) in record.members.iter().zip(names).zip(space.of_members(record)) {
        let ty = storage.of(&member.form, within);
        (end, align) = (member.offset + ty.size, align.max(ty.align));
        if ty.align > within.align {
            packing = packing.min(within.align);
        }
        fields.push(Field { name, ty, pointees: Vec::new() });
    }
    let align = align.min(packing);
    // With its tail padding in it, an array of the struct is a plain one.
    let size = space.stride.filter(|&stride| stride <= space.room);
    let ty = RustType::named(name, size.unwrap_or(end.next_multiple_of(align)), align);
    storage.records.push(ty.clone());
    Struct { ty, fields, element: None, padded: Vec::new() }
}

fn field_name(record: &Record, member: &Member) -> String {
    match &member.name {
        Some(name) => field_case(name),
        None if record.vertex_stride.is_some() => format!("location_{}", member.index),
        None if record.members.len() == 1 && record.tail.is_none() => "value".to_owned(),
        None => format!("member_{}", member.index),
    }
}

fn add_elements(model: &Model, id: RecordId, planned: &mut Struct, storage: &mut Storage<'_>) {
    let record = &model.records[id];
    let pointees = |index, storage: &mut Storage<'_>| {
        let elements = model.notes[id].members.get(&index).into_iter().flat_map(|it| &it.pointees);
        let mut types = Vec::from_iter(elements.map(|element| storage.of_element(element)));
        types.dedup();
        types
    };
    planned.element = record.tail.as_ref().map(|tail| Field {
        name: storage.scope.claim(&format!("{}Element", planned.ty.text)),
        ty: storage.of_element(&tail.element),
        pointees: pointees(tail.index, storage),
    });
    for &stride in model.notes[id].pointer_strides.iter().filter(|&&it| it != planned.ty.size) {
        let element = Element { form: Core::Record(id).into(), stride: Some(stride) };
        planned.padded.push(storage.of_element(&element));
    }
    for (member, field) in record.members.iter().zip(&mut planned.fields) {
        field.pointees = pointees(member.index, storage);
    }
}
