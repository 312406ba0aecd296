//! Whether two values are alike in every name, type and offset, at any depth.
//!
//! Each struct type is flattened once into its list of leaves, and equal lists get one number,
//! whichever modules they are from. A member that is a struct has that number in its place. So by
//! value, being alike is having one number. Pointers may form cycles, and are followed apart.

use std::collections::HashMap;

use super::padding::is_padding;
use crate::hash::{FastMap, FastSet};
use crate::reflect::Field;
use crate::reflect::block::leaf::{Element, Leaf};
use crate::reflect::block::position::TypeKey;

#[derive(Default)]
pub(in crate::program) struct Shapes<'m> {
    by_type: FastMap<TypeKey, Shape>,
    numbers: HashMap<Vec<Row<'m>>, usize>,
    /// The verdicts on pairs of types that hold or are addresses.
    with_pointees: FastMap<[TypeKey; 2], bool>,
}

/// A struct by value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::program) struct Shape {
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
pub(in crate::program) type Value = (Leaf, Option<Shape>);

impl<'m> Shapes<'m> {
    pub(in crate::program) fn by_value(&mut self, field: Field<'m>) -> Value {
        (Leaf::of(field), self.shape(field.without_arrays()))
    }

    /// `None` for anything but a struct. Structs nest by value at most 255 deep, which bounds the recursion.
    fn shape(&mut self, whole: Field<'m>) -> Option<Shape> {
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
        let shape = Shape { number: *self.numbers.entry(rows).or_insert(next), has_addresses };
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
