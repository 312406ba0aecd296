//! The Rust struct for each record: its name, its fields, its size and its alignment.
//!
//! Rust rounds a struct's size up to its alignment, but a shader may put the next member right
//! after its last byte. So each record starts with all the space there is, and each of its uses
//! narrows that. Records are settled from the outermost inwards, since the space of a member
//! follows from the space of the struct around it.
//!
//! Records that share a name are told apart by where they are used, because that stays the same
//! when their members change. Each record has four candidates, from the plainest: its name, and its
//! name with that of its shader, of its variable, and of both. It takes the first that no other
//! record has at the same rank. Records that even the last does not tell apart are *tied*. They are
//! numbered in the order of their contents, so no name depends on the order of declaration.

pub(super) mod modules;
pub(super) mod storage;

use std::collections::HashMap;

use self::modules::ShaderModule;
use self::storage::{Helper, RustType, Storage, TypeMap};
use super::model::{Axis, Core, Element, Form, Member, Model, Notes, Record, RecordId};
use super::names::{Namespace, field_case, type_case};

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
        let mut scope = Namespace::for_types();
        let names = choose(model, &mut scope);
        let modules = modules::of_shaders(model, &names);
        let spaces = of_records(model);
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
    let field_names = Namespace::for_snake_case().claim_all(wanted_names);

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

/// The place that a value has.
#[derive(Clone, Copy)]
struct Space {
    /// The bytes up to whatever comes next. Never fewer than the value's data.
    room: u64,
    /// The power of two that the value's address is a multiple of.
    align: u64,
    /// The stride of the array that the value is an element of; the least, if there are several.
    stride: Option<u64>,
}

/// The largest power of two that divides a number. For 0 it is larger than any struct.
fn alignment_of(bytes: u64) -> u64 {
    1 << bytes.trailing_zeros().min(32)
}

impl Space {
    /// At the start of a buffer: more room and alignment than any generated type needs.
    const FREE: Self = Self { room: 1 << 40, align: 256, stride: None };

    /// The space that every element has in an array that lies here.
    fn of_element(self, axis: Axis) -> Self {
        // Whatever follows the array may lie within the stride of its last element.
        let room_of_last = self.room.saturating_sub(axis.last_offset());
        Self {
            room: axis.stride.min(room_of_last),
            align: self.align.min(alignment_of(axis.stride)),
            stride: Some(axis.stride),
        }
    }

    /// The space of a value that only a stride confines: a pointee, or an element of a runtime array.
    fn of_stride(stride: Option<u64>) -> Self {
        match stride {
            Some(stride) => Self::FREE.of_element(Axis { length: 1, stride }),
            None => Self::FREE,
        }
    }

    /// The space of `record.members[position]`, if the record lies here.
    fn of_member(self, record: &Record, position: usize) -> Self {
        let offset = record.members[position].offset;
        let end = record.members.get(position + 1).map_or(self.room, |next| next.offset);
        Self {
            room: end.saturating_sub(offset),
            align: self.align.min(alignment_of(offset)),
            stride: None,
        }
    }

    /// What both allow.
    fn intersection(self, other: Self) -> Self {
        Self {
            room: self.room.min(other.room),
            align: self.align.min(other.align),
            stride: least(self.stride, other.stride),
        }
    }

    /// Lowers the alignment until the record has room when Rust rounds its size up to that.
    fn settled(self, record: &Record) -> Self {
        let keeps_padding = record.declared_size <= self.room;
        let size = if keeps_padding { record.declared_size } else { record.data_size };
        let mut align = self.align;
        while align > 1 && size.next_multiple_of(align) > self.room {
            align /= 2;
        }
        // The struct's size is a multiple of its alignment, so it cannot use the rest.
        let room = self.room / align * align;
        Self { room, align, stride: self.stride }
    }
}

/// For each record, the space that all its uses leave it.
fn of_records(model: &Model) -> Vec<Space> {
    let records = model.records.iter().zip(&model.notes);
    let mut spaces: Vec<Space> = records.map(|(record, notes)| own_space(record, notes)).collect();
    let tails = model.records.iter().filter_map(|record| record.tail.as_ref());
    let members = model.notes.iter().flat_map(|notes| notes.members.values());
    let pointees = members.flat_map(|member| &member.pointees);
    for element in tails.map(|tail| &tail.element).chain(pointees) {
        narrow(&mut spaces, &element.form, Space::of_stride(element.stride));
    }
    // Only later records hold an earlier one, so going backwards each has had all its uses.
    for (id, record) in model.records.iter().enumerate().rev() {
        let space = spaces[id].settled(record);
        spaces[id] = space;
        for (position, member) in record.members.iter().enumerate() {
            debug_assert!(!matches!(member.form.core, Core::Record(inner) if inner >= id));
            narrow(&mut spaces, &member.form, space.of_member(record, position));
        }
    }
    spaces
}

/// The space of a record before any other record holds it.
fn own_space(record: &Record, notes: &Notes) -> Space {
    // A struct must end just where its runtime array starts, and a vertex where the next starts.
    let exact_size = record.tail.as_ref().map(|tail| tail.offset).or(record.vertex_stride);
    let least_pointer_stride = notes.pointer_strides.first().copied();
    Space::of_stride(least(exact_size, least_pointer_stride))
}

/// Narrows the space of the record in a form, if it has one, for a value that lies in `space`.
fn narrow(spaces: &mut [Space], form: &Form, mut space: Space) {
    let Core::Record(id) = form.core else { return };
    for &axis in &form.axes {
        space = space.of_element(axis);
    }
    spaces[id] = spaces[id].intersection(space);
}

/// The least of the numbers that are there.
fn least(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    one.into_iter().chain(other).min()
}

const RANKS: usize = 4;

type Candidates = [String; RANKS];

/// For each rank, how many records have each name as their candidate.
type Counts<'a> = [HashMap<&'a str, usize>; RANKS];

/// One name for each record.
fn choose(model: &Model, scope: &mut Namespace) -> Vec<String> {
    let all: Vec<Candidates> = (0..model.records.len()).map(|id| candidates(model, id)).collect();
    let mut counts = Counts::default();
    for candidates in &all {
        for (rank, name) in candidates.iter().enumerate() {
            *counts[rank].entry(name).or_default() += 1;
        }
    }
    let mut names = Vec::new();
    let mut is_tied = Vec::new();
    for candidates in &all {
        let unique = plainest_unique(candidates, &counts);
        names.push(unique.unwrap_or(&candidates[RANKS - 1]).to_owned());
        is_tied.push(unique.is_none());
    }

    let mut order: Vec<RecordId> = (0..names.len()).collect();
    order.sort_by_cached_key(|&id| (is_tied[id], contents_of(model, id)));
    let distinct = scope.claim_all(order.iter().map(|&id| names[id].clone()));
    for (id, name) in order.into_iter().zip(distinct) {
        names[id] = name;
    }
    names
}

fn candidates(model: &Model, id: RecordId) -> Candidates {
    let name = &model.records[id].name;
    let notes = &model.notes[id];
    let shader = type_case(&model.shaders[notes.shader].name);
    let place = type_case(&notes.place);
    [
        name.clone(),
        format!("{name}{shader}"),
        format!("{name}{place}"),
        format!("{name}{shader}{place}"),
    ]
}

fn plainest_unique<'a>(candidates: &'a Candidates, counts: &Counts<'_>) -> Option<&'a str> {
    for (rank, name) in candidates.iter().enumerate() {
        let is_shared = counts[rank][name.as_str()] > 1;
        // `Light` in the shader `frag` must leave `LightFrag` to a struct that is really called so.
        let is_name_of_another = rank > 0 && counts[0].contains_key(name.as_str());
        if !is_shared && !is_name_of_another {
            return Some(name);
        }
    }
    None
}

/// A member or a runtime array, in terms that do not depend on the ids of records.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortKey<'a> {
    offset: u64,
    name: &'a Option<String>,
    /// Only a runtime array has one.
    stride: Option<u64>,
    /// The name and the size of the struct in it.
    inner: Option<(&'a str, u64)>,
    /// With 0 for the id of that struct.
    form: Form,
}

fn contents_of<'a>(model: &'a Model, id: RecordId) -> Vec<SortKey<'a>> {
    let content = |offset, name: &'a Option<String>, stride, form: &Form| {
        let mut content = SortKey { offset, name, stride, inner: None, form: form.clone() };
        if let Core::Record(id) = form.core {
            content.inner = Some((&model.records[id].name, model.records[id].declared_size));
            content.form.core = Core::Record(0);
        }
        content
    };
    let Record { members, tail, .. } = &model.records[id];
    let members = members.iter().map(|it| content(it.offset, &it.name, None, &it.form));
    let tail =
        tail.iter().map(|it| content(it.offset, &it.name, it.element.stride, &it.element.form));
    members.chain(tail).collect()
}
