//! One value as all stages declare it. Each may have only some of its members or elements.

use std::collections::HashSet;

use super::leaf::{Differences, Leaf};
use super::path::{self, Miss};
use super::position::MatrixForms;
use super::{Field, FieldKind};
use crate::error::{Error, ErrorKind, Result};
use crate::reflect::compilers::MatrixIndexing;
use crate::sort::Sort;

/// A field, and the number of whatever declares it.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'m> {
    pub(crate) owner: usize,
    pub(crate) field: Field<'m>,
}

#[derive(Clone)]
pub(crate) struct Merged<'m> {
    /// The declaration that reaches furthest.
    pub(crate) largest: Declared<'m>,
    /// The other declarations of a struct or an address, which may have further members.
    pub(crate) others: Vec<Declared<'m>>,
}

/// Why a path leads to no one value.
pub(crate) enum Unresolved<'m, 'p> {
    Miss(Box<Miss<'m, 'p>>),
    /// The declarations have it in different places.
    Apart,
    /// It has an index into a matrix whose declarations index it differently.
    Transposed,
}

impl Unresolved<'_, '_> {
    /// Whether nothing has the path, as opposed to several things.
    pub(crate) fn is_absent(&self) -> bool {
        matches!(self, Self::Miss(miss) if !miss.is_ambiguous)
    }

    pub(crate) fn explain(&self) -> Error {
        match self {
            Self::Miss(miss) => miss.explain(),
            Self::Apart => Error::new(
                ErrorKind::Ambiguous,
                "the stages have it in different places: ask the program for it, to learn each one's path",
            ),
            Self::Transposed => {
                Error::new(ErrorKind::Ambiguous, format!("the matrix {}", MatrixForms::ONLY_FLAT))
            }
        }
    }
}

impl<'m> Merged<'m> {
    pub(crate) fn new(owner: usize, field: Field<'m>) -> Self {
        Self { largest: Declared { owner, field }, others: Vec::new() }
    }

    pub(crate) fn field(&self) -> Field<'m> {
        self.largest.field
    }

    pub(crate) fn declared(&self) -> impl Iterator<Item = Declared<'m>> + Clone {
        std::iter::once(self.largest).chain(self.others.iter().copied())
    }

    /// The keys of a struct's members, in the source's order. The parts that several stages declare
    /// have no one order, and come by their offsets.
    pub(crate) fn keys(&self) -> Vec<String> {
        let mut fields = Vec::from_iter(self.declared().flat_map(|it| it.field.spelled_fields()));
        if !self.others.is_empty() {
            let mut seen = HashSet::new();
            fields.retain(|&(segment, _)| seen.insert(segment));
            fields.order_by_key(|(_, field)| field.offset());
        }
        fields.into_iter().map(|(segment, _)| segment.to_text()).collect()
    }

    /// Adds another declaration. It fails if that is not the same value.
    pub(crate) fn add(&mut self, mut new: Declared<'m>) -> Result<(), Unresolved<'m, 'static>> {
        let own = self.field();
        if is_indexed_across(own, new.field) {
            return Err(Unresolved::Transposed);
        }
        let own_leaf = Leaf::of(own);
        let new_leaf = Leaf::of(new.field);
        if own_leaf.differences(&new_leaf).intersects(Differences::FOR_LOOK_UP) {
            return Err(Unresolved::Apart);
        }

        let mut forms = own.at.forms;
        if own_leaf.is_matrix() && forms == MatrixForms::Both {
            let [own_order, new_order] =
                [own, new.field].map(|it| it.without_arrays().has_columns_first());
            if own_leaf.axes_like(&new_leaf) != own_leaf.axes {
                forms = MatrixForms::Flat;
            } else if own_order != new_order {
                forms = MatrixForms::Nested;
            }
        }
        let behind = |field: Field<'_>| field.without_arrays().pointee().and_then(|it| it.size());
        let end = |field: Field<'_>| (field.extent().map(|extent| extent.end), behind(field));
        if end(new.field) > end(own) {
            std::mem::swap(&mut self.largest, &mut new);
        }
        self.largest.field.at.forms = forms;
        if matches!(new.field.without_arrays().kind(), FieldKind::Struct | FieldKind::Address) {
            self.others.push(new);
        }
        Ok(())
    }

    /// What `step` makes of each declaration, as one value. It is enough that one has a result.
    pub(crate) fn map<'p>(
        &self,
        step: impl Fn(Declared<'m>) -> path::Followed<'m, 'p>,
    ) -> Result<Self, Unresolved<'m, 'p>> {
        let mut outcome = None;
        for declared in self.declared() {
            match (step(declared), &mut outcome) {
                (Err(miss), _) if miss.is_ambiguous => return Err(Unresolved::Miss(miss)),
                (Err(miss), None) => outcome = Some(Err(Unresolved::Miss(miss))),
                (Err(_), Some(_)) => {}
                (Ok(field), Some(Ok(merged))) => Self::add(merged, Declared { field, ..declared })?,
                (Ok(field), _) => outcome = Some(Ok(Self::new(declared.owner, field))),
            }
        }
        outcome.unwrap_or(Err(Unresolved::Apart))
    }
}

/// Whether both are parts of a matrix that one language indexes by rows and the other by columns,
/// though both store it alike.
fn is_indexed_across(one: Field<'_>, other: Field<'_>) -> bool {
    let Some((own_order, other_order)) = one.at.in_row_major.zip(other.at.in_row_major) else {
        return false;
    };
    let languages = MatrixIndexing::of(one.module).zip(MatrixIndexing::of(other.module));
    own_order != other_order && languages.is_some_and(|(a, b)| a != b)
}
