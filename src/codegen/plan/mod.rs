//! The Rust struct for each record: its name, its fields, its size and its alignment.

pub(super) mod literal;
pub(super) mod modules;
pub(super) mod rust_type;
mod space;
mod storage;
mod struct_names;
pub(super) mod type_map;

use self::modules::ShaderModule;
use self::rust_type::{Helper, RustType};
use self::space::Space;
use self::storage::Storage;
use self::type_map::TypeMap;
use super::model::form::{Core, Element};
use super::model::record::{Member, Notes, Record};
use super::model::{Model, RecordId};
use super::names::case::field_case;
use super::names::scope::Scope;

/// Every item that the generated file declares.
pub(super) struct Plan {
    /// One for each record.
    pub(super) structs: Vec<Struct>,
    pub(super) helpers: Vec<Helper>,
    /// One for each shader.
    pub(super) modules: Vec<ShaderModule>,
}

pub(super) struct Struct {
    pub(super) ty: RustType,
    /// One for each member of the record.
    pub(super) fields: Vec<Field>,
    /// The element of its runtime array. The name is that of the element's type alias.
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
        let mut scope = Scope::for_types();
        let names = struct_names::choose(model, &mut scope);
        let modules = modules::of_shaders(model, &names);
        let spaces = space::of_records(model);
        let mut storage = Storage::new(map, scope);

        // A record comes after those that it holds by value, so their types are known by then.
        let mut structs = Vec::new();
        for (id, name) in names.into_iter().enumerate() {
            let planned = lay_out(&model.records[id], name, spaces[id], &mut storage);
            storage.record_types.push(planned.ty.clone());
            structs.push(planned);
        }
        // An address may point to any record, so pointees wait until all records have their types.
        for (id, planned) in structs.iter_mut().enumerate() {
            add_elements_and_pointees(model, id, planned, &mut storage);
        }
        Self { structs, helpers: storage.helpers, modules }
    }
}

/// Chooses the types of a record's fields, and from those its size and alignment.
fn lay_out(record: &Record, name: String, space: Space, storage: &mut Storage<'_>) -> Struct {
    let wanted_names = record.members.iter().map(|member| field_name(record, member));
    let field_names = Scope::for_snake_case().claim_all(wanted_names);

    let mut fields = Vec::new();
    let mut end = 0;
    // The alignment that Rust would give the struct, and the most that it may have.
    let mut natural_align = 1;
    let mut allowed_align = space.align;
    for (position, field_name) in field_names.into_iter().enumerate() {
        let member = &record.members[position];
        let member_space = space.of_member(record, position);
        let ty = storage.type_of(&member.form, member_space);
        end = member.offset + ty.size;
        natural_align = natural_align.max(ty.align);
        // Rust would move a field that is not aligned for its type, unless the struct is packed.
        if ty.align > member_space.align {
            allowed_align = allowed_align.min(member_space.align);
        }
        fields.push(Field { name: field_name, ty, pointees: Vec::new() });
    }

    let align = natural_align.min(allowed_align);
    let size = match space.stride {
        // With the padding up to its stride in the struct, an array of it is a plain Rust array.
        Some(stride) if stride <= space.room => stride,
        _ => end.next_multiple_of(align),
    };
    let has_floats = fields.iter().any(|field| field.ty.has_floats);
    let ty = RustType::named(name, size, align, has_floats);
    Struct { ty, fields, element: None, padded: Vec::new() }
}

fn field_name(record: &Record, member: &Member) -> String {
    match &member.name {
        Some(name) => field_case(name),
        None if record.is_vertex() => format!("location_{}", member.index),
        None if record.members.len() == 1 && record.tail.is_none() => "value".to_owned(),
        None => format!("member_{}", member.index),
    }
}

/// Adds the types that are not part of the struct itself, but belong to it.
fn add_elements_and_pointees(
    model: &Model,
    id: RecordId,
    planned: &mut Struct,
    storage: &mut Storage<'_>,
) {
    let record = &model.records[id];
    let notes = &model.notes[id];
    if let Some(tail) = &record.tail {
        planned.element = Some(Field {
            name: storage.scope.claim(&format!("{}Element", planned.ty.text)),
            ty: storage.type_of_element(&tail.element),
            pointees: pointee_types(notes, tail.index, storage),
        });
    }
    for &stride in &notes.pointer_strides {
        if stride != planned.ty.size {
            let element = Element { form: Core::Record(id).into(), stride: Some(stride) };
            planned.padded.push(storage.type_of_element(&element));
        }
    }
    for (member, field) in record.members.iter().zip(&mut planned.fields) {
        field.pointees = pointee_types(notes, member.index, storage);
    }
}

/// The types that the member with this index points to.
fn pointee_types(notes: &Notes, index: u32, storage: &mut Storage<'_>) -> Vec<RustType> {
    let Some(member) = notes.members.get(&index) else { return Vec::new() };
    let mut types: Vec<RustType> =
        member.pointees.iter().map(|pointee| storage.type_of_element(pointee)).collect();
    // A pointee with a stride and the same without one may have one type.
    types.dedup();
    types
}
