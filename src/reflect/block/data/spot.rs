//! The value at hand, as all stages declare it.

use std::collections::HashSet;

use crate::error::{Error, ErrorKind, Result, quoted};
use crate::reflect::block::differs::{Differs, differs};
use crate::reflect::block::follow;
use crate::reflect::block::path::Segment;
use crate::reflect::block::spelling::Spellings;
use crate::reflect::{Field, FieldKind};
use crate::sort::Sort;

#[derive(Clone)]
pub(super) struct Spot<'m> {
    /// The declaration that reaches furthest.
    pub(super) field: Field<'m>,
    /// Other stages' declarations of the same struct or array, which may have further members.
    others: Vec<Field<'m>>,
    /// Whether debug information says that its numbers are booleans.
    pub(super) is_bool: bool,
    /// Whether the caller named it. Then a key may also be one of a struct that is all it holds.
    is_start: bool,
}

impl<'m> Spot<'m> {
    pub(super) fn start(field: Field<'m>, others: Vec<Field<'m>>) -> Self {
        let is_bool = field.member().is_some_and(|member| member.is_bool());
        Self { field, others, is_bool, is_start: true }
    }

    pub(super) fn declarations(&self) -> impl Iterator<Item = Field<'m>> + Clone {
        std::iter::once(self.field).chain(self.others.iter().copied())
    }

    pub(super) fn element(&self, index: u64) -> Option<Self> {
        let others = self.others.iter().filter_map(|it| it.element(index)).collect();
        Some(Self { field: self.field.element(index)?, others, is_start: false, ..*self })
    }

    /// `None` if no declaration has the member.
    pub(super) fn member(&self, key: &str) -> Result<Option<Self>> {
        let segments = [Segment::of_word(key)];
        let mut found = Vec::new();
        for whole in self.declarations() {
            let followed = if self.is_start {
                follow::in_contents(whole, &segments)
            } else {
                follow::follow(whole, &segments)
            };
            match followed {
                Ok(field) => found.push(field),
                Err(miss) if miss.is_ambiguous => return Err(miss.explain()),
                Err(_) => {}
            }
        }
        found.order_by_key(|it| std::cmp::Reverse(it.extent().map(|extent| extent.end)));
        let Some((&field, others)) = found.split_first() else { return Ok(None) };
        if others.iter().any(|&it| differs(field, it).intersects(Differs::FOR_LOOK_UP)) {
            let message = format!("the stages have {} in different places", quoted(key));
            return Err(Error::new(ErrorKind::Ambiguous, message));
        }
        let is_bool = found.iter().any(|it| it.member().is_some_and(|member| member.is_bool()));
        let others = if field.holds_structs() { others.to_vec() } else { Vec::new() };
        Ok(Some(Self { field, others, is_bool, is_start: false }))
    }

    /// The keys of a struct's members, in the source's order. The parts that several stages declare
    /// have no one order, and come by their offsets.
    pub(super) fn keys(&self, spellings: &mut Spellings<'m>) -> Vec<String> {
        let mut keys = Vec::new();
        let mut seen = HashSet::new();
        for whole in self.declarations() {
            for field in whole.source_fields() {
                let segment = spellings.of(whole, field.member().map_or(0, |it| it.index()));
                if self.others.is_empty() || seen.insert(segment) {
                    let mut key = String::new();
                    segment.print(&mut key);
                    keys.push((field.offset(), key));
                }
            }
        }
        if !self.others.is_empty() {
            keys.order_by_key(|&(offset, _)| offset);
        }
        keys.into_iter().map(|(_, key)| key).collect()
    }

    /// Where a list is wanted, a struct of one array stands for that array, as it does in a path.
    pub(super) fn as_list(&self) -> Option<Self> {
        if self.field.axis().is_some() {
            return Some(self.clone());
        }
        let array = self.field.innermost_struct().only_field()?;
        (array.is_array() && self.is_start).then(|| Self::start(array, Vec::new()))
    }

    /// For a square matrix, the length of its side. Its numbers can be given as one flat list.
    pub(super) fn square_side(&self) -> Option<u64> {
        match self.field.kind() {
            FieldKind::Matrix { vectors, length, .. } if vectors == length => Some(length.into()),
            _ => None,
        }
    }

    /// A number of such a flat list.
    pub(super) fn flat_element(&self, index: u64) -> Option<Self> {
        let side = self.square_side()?;
        // An invalid module may have a matrix without vectors.
        self.element(index.checked_div(side)?)?.element(index % side)
    }
}
