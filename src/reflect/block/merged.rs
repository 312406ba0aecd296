//! One value as all stages declare it. Each may have only some of its members or elements.

use std::collections::HashSet;

use super::{Differences, Field, FieldKind, Leaf, MatrixForms, Miss, path};
use crate::error::{Error, Result, error_of};
use crate::reflect::compilers::MatrixIndexing;
use crate::sort::Sort;

/// A field as one stage declares it. `owner` is the caller's number for that declaration.
#[derive(Clone, Copy)]
pub(crate) struct DeclaredField<'m> {
    pub(crate) owner: usize,
    pub(crate) field: Field<'m>,
}

#[derive(Clone)]
pub(crate) struct Merged<'m> {
    /// The declaration that reaches furthest.
    pub(crate) largest: DeclaredField<'m>,
    /// The other declarations of a struct or an address, which may have further members.
    pub(crate) others: Vec<DeclaredField<'m>>,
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
            Self::Apart => error_of!(
                Ambiguous,
                "the stages have it in different places: ask `Program::parameter` for it, to learn each one's path"
            ),
            Self::Transposed => error_of!(Ambiguous, "the matrix {}", MatrixForms::ONLY_FLAT),
        }
    }
}

impl<'m> Merged<'m> {
    pub(crate) fn new(owner: usize, field: Field<'m>) -> Self {
        Self { largest: DeclaredField { owner, field }, others: Vec::new() }
    }

    pub(crate) fn field(&self) -> Field<'m> {
        self.largest.field
    }

    pub(crate) fn declared(&self) -> impl Iterator<Item = DeclaredField<'m>> + Clone {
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
    pub(crate) fn add(
        &mut self,
        mut new: DeclaredField<'m>,
    ) -> Result<(), Unresolved<'m, 'static>> {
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
        if let Some(needed) = form_for_both(&own_leaf, &new_leaf, [own, new.field]) {
            // With a third declaration, neither form may mean the same to all.
            if forms != MatrixForms::Both && forms != needed {
                return Err(Unresolved::Apart);
            }
            forms = needed;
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
        step: impl Fn(DeclaredField<'m>) -> path::Followed<'m, 'p>,
    ) -> Result<Self, Unresolved<'m, 'p>> {
        let mut outcome = None;
        for declared in self.declared() {
            match (step(declared), &mut outcome) {
                (Err(miss), _) if miss.is_ambiguous => return Err(Unresolved::Miss(miss)),
                (Err(miss), None) => outcome = Some(Err(Unresolved::Miss(miss))),
                (Err(_), Some(_)) => {}
                (Ok(field), Some(Ok(merged))) => {
                    Self::add(merged, DeclaredField { field, ..declared })?
                }
                (Ok(field), _) => outcome = Some(Ok(Self::new(declared.owner, field))),
            }
        }
        outcome.unwrap_or(Err(Unresolved::Apart))
    }
}

/// The one form of list that means the same to two declarations of a matrix; `None` if both do.
fn form_for_both(own: &Leaf, new: &Leaf, fields: [Field<'_>; 2]) -> Option<MatrixForms> {
    if !own.is_matrix() {
        return None;
    }
    if own.axes_like(new) != own.axes {
        return Some(MatrixForms::Flat);
    }
    let [own_order, new_order] = fields.map(|it| it.without_arrays().has_columns_first());
    if own_order == new_order { None } else { Some(MatrixForms::Nested) }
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
