//! Whether two values are alike in every name, type and offset, at any depth.
//!
//! Each struct type is flattened once into its list of leaves, and equal lists get one number,
//! whichever modules they are from. A member that is a struct has that number in its place. So by
//! value, being alike is having one number. Pointers may form cycles, and are followed apart.

use std::collections::HashMap;

use spirv::StorageClass;

use crate::binary::{Id, ValueId};
use crate::hash::{FastMap, FastSet};
use crate::module::Module;
use crate::op;
use crate::reflect::{Element, Field, Leaf, Member, Type, TypeKey, TypeKind};
use crate::types::TypeIndex;

#[derive(Default)]
pub(in crate::program) struct Shapes<'m> {
    by_type: FastMap<TypeKey, Flattened>,
    numbers: HashMap<Vec<Row<'m>>, usize>,
    /// The verdicts on pairs of types that hold or are addresses.
    with_pointees: FastMap<[TypeKey; 2], bool>,
}

/// A struct by value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::program) struct Flattened {
    number: usize,
    has_addresses: bool,
}

/// One member of a flattened struct.
#[derive(PartialEq, Eq, Hash)]
struct Row<'m> {
    position: Option<u32>,
    name: Option<&'m str>,
    is_padding: bool,
    value: Value,
}

/// A field by value.
pub(in crate::program) type Value = (Leaf, Option<Flattened>);

impl<'m> Shapes<'m> {
    pub(in crate::program) fn by_value(&mut self, field: Field<'m>) -> Value {
        (Leaf::of(field), self.shape(field.without_arrays()))
    }

    /// `None` for anything but a struct. Structs nest by value at most 255 deep, which bounds the recursion.
    fn shape(&mut self, whole: Field<'m>) -> Option<Flattened> {
        if !whole.is_struct() {
            return None;
        }
        if let Some(&known) = self.by_type.get(&whole.type_key()) {
            return Some(known);
        }
        let mut rows = Vec::with_capacity(whole.ty().members().len());
        for field in Field::of_type(whole.ty()).source_fields() {
            let position = field.member().map(|member| member.index());
            let value = self.by_value(field);
            rows.push(Row { position, name: field.name(), is_padding: is_padding(field), value });
        }
        let has_addresses = rows.iter().any(|row| holds_addresses(&row.value));
        let next = self.numbers.len();
        let shape = Flattened { number: *self.numbers.entry(rows).or_insert(next), has_addresses };
        self.by_type.insert(whole.type_key(), shape);
        Some(shape)
    }

    /// Whether two structs have members that are alike, or two addresses have such pointees.
    pub(in crate::program) fn are_alike(&mut self, one: Field<'m>, other: Field<'m>) -> bool {
        let start = [one.type_key(), other.type_key()];
        let mut pending = vec![[one, other]];
        // A pair that comes up again is taken to be alike. If it is not, its first visit finds out.
        let mut seen = FastSet::default();
        while let Some(pair) = pending.pop() {
            let key = pair.map(Field::type_key);
            let known = self.with_pointees.get(&key).copied();
            if known == Some(true) || key[0] == key[1] || !seen.insert(key) {
                continue;
            }
            if known == Some(false) || !self.are_alike_by_value(pair, &mut pending) {
                self.with_pointees.insert(start, false);
                return false;
            }
        }
        self.with_pointees.extend(seen.into_iter().map(|key| (key, true)));
        true
    }

    /// Compares two structs, or the pointees of two addresses. Adds the pairs in them that lead further.
    fn are_alike_by_value(
        &mut self,
        pair: [Field<'m>; 2],
        pending: &mut Vec<[Field<'m>; 2]>,
    ) -> bool {
        if let [Some(one), Some(other)] = pair.map(Field::pointee) {
            let pointees = [one.root(), other.root()];
            pending.push(pointees.map(Field::without_arrays));
            return self.by_value(pointees[0]) == self.by_value(pointees[1]);
        }
        let [shape, other_shape] = pair.map(|field| self.shape(field));
        if shape == other_shape && shape.is_some_and(|it| it.has_addresses) {
            let members = pair[0].source_fields().zip(pair[1].source_fields());
            pending.extend(members.map(|(one, other)| [one, other].map(Field::without_arrays)));
        }
        shape == other_shape && pair[0].pointee().is_some() == pair[1].pointee().is_some()
    }
}

fn holds_addresses((leaf, shape): &Value) -> bool {
    matches!(leaf.element, Element::Address(_)) || shape.is_some_and(|it| it.has_addresses)
}

/// A member is padding by its name, unless code loads it through an access chain of its own. Copying
/// its struct, or storing to it, does not count.
pub(in crate::program) fn is_padding(field: Field<'_>) -> bool {
    let Some(member) = field.member().filter(|&it| is_named_as_padding(it)) else { return false };
    let loaded = &field.module.parsed.on_request().loaded_padding;
    let loaded = loaded.get_or_init(|| loaded_members(field.module));
    !loaded.contains(&(member.parent.index, member.index()))
}

/// True of names such as `_pad`, `pad0` and `padding_1`, but not of `paddle`.
fn is_named_as_padding(member: Member<'_>) -> bool {
    let name = member.name().unwrap_or_default();
    match name.strip_prefix("pad") {
        Some(rest) => !rest.trim_start_matches("ding").contains(char::is_alphabetic),
        None => name.starts_with("_pad"),
    }
}

/// A pointer into a block.
#[derive(Clone, Copy)]
struct BlockPointer<'m> {
    pointee: Type<'m>,
    /// The first member on its way that is named as padding.
    padding: Option<Member<'m>>,
}

/// The members that are named as padding, and that code loads whole or in part.
fn loaded_members(module: &Module<'_>) -> FastSet<(TypeIndex, u32)> {
    let mut pointers = FastMap::<Id, BlockPointer<'_>>::default();
    let mut loaded = FastSet::default();
    for instruction in module.instructions() {
        if let Some(op::Load { pointer, .. }) = instruction.decode() {
            let padding = pointers.get(&pointer.into()).and_then(|it| it.padding);
            loaded.extend(padding.map(|member| (member.parent.index, member.index())));
        }
        let ty = instruction.result_type().and_then(|ty| module.ty(ty));
        let (Some(pointee), Some(result)) = (ty.and_then(block_pointee), instruction.result_id())
        else {
            continue;
        };
        let plain = instruction.decode().map(|it: op::AccessChain<'_>| (it.base, it.indexes));
        let offset = instruction.decode().map(|it: op::PtrAccessChain<'_>| (it.base, it.indexes));
        let padding = plain.or(offset).and_then(|(base, indices)| {
            let base = pointers.get(&base.into())?;
            base.padding.or_else(|| first_padding(base.pointee, indices))
        });
        pointers.insert(result, BlockPointer { pointee, padding });
    }
    loaded
}

/// What a pointer points to, unless that is a function's or a stage's own copy.
fn block_pointee(ty: Type<'_>) -> Option<Type<'_>> {
    let TypeKind::Pointer { storage_class, pointee, .. } = ty.kind() else { return None };
    let is_copy = storage_class == StorageClass::Function || storage_class == StorageClass::Private;
    pointee.filter(|_| !is_copy)
}

fn first_padding<'m>(mut ty: Type<'m>, indices: op::Ids<'_, ValueId>) -> Option<Member<'m>> {
    let module = ty.module;
    for index in indices.iter() {
        let position = module.constants().unsigned(module.scope(), index).unwrap_or(0);
        if let Some(member) = ty.member(position).filter(|&it| is_named_as_padding(it)) {
            return Some(member);
        }
        ty = module.type_at(module.type_table().part(ty.index, position)?);
    }
    None
}
