//! The Rust type for each value, and the extra types for those that plain arrays cannot hold.

use std::collections::HashMap;

use super::model::{Axis, Core, Element, Form, Matrix, size_of_scalar};
use super::names::{Scope, clipped, type_case};
use super::space::{Space, alignment_of};
use super::type_map::TypeMap;
use crate::types::ScalarType;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct RustType {
    /// As the code spells it.
    pub(super) text: String,
    /// What stands for it in the name of a type around it.
    label: String,
    pub(super) size: u64,
    pub(super) align: u64,
}

/// A generated type that the source does not have.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Helper {
    /// An element with the padding up to its array's stride.
    Padded { value: RustType, form: Form },
    /// An array whose last element lacks its padding, because the next member lies there.
    ShortArray { padded: RustType, value: RustType, length: u64, form: Form },
    /// A matrix that is row-major or has padded vectors.
    Matrix(Matrix),
}

pub(super) struct Storage<'a> {
    map: &'a TypeMap,
    pub(super) scope: Scope,
    /// The records that are laid out so far.
    pub(super) records: Vec<RustType>,
    pub(super) helpers: Vec<(RustType, Helper)>,
    known: HashMap<(Helper, u64, u64), usize>,
}

impl RustType {
    pub(super) fn named(name: String, size: u64, align: u64) -> Self {
        Self { label: name.clone(), text: name, size, align }
    }

    /// Floats that Rust lacks are held as their bits.
    pub(super) fn primitive(scalar: ScalarType) -> Self {
        let size = size_of_scalar(scalar);
        let text = if scalar.is_float() && size < 4 {
            format!("u{}", scalar.bits())
        } else {
            scalar.to_string()
        };
        Self { text, label: format!("{scalar:?}"), size, align: size }
    }

    pub(super) fn array(&self, length: u64, label: String) -> Self {
        Self {
            text: format!("[{}; {length}]", self.text),
            label,
            size: self.size * length,
            align: self.align,
        }
    }
}

impl<'a> Storage<'a> {
    pub(super) fn new(map: &'a TypeMap, scope: Scope) -> Self {
        Self { map, scope, records: Vec::new(), helpers: Vec::new(), known: HashMap::new() }
    }

    /// A type that is no larger than the space. Only a plain number may want more alignment than it has.
    pub(super) fn of(&mut self, form: &Form, space: Space) -> RustType {
        let Some((&axis, inner)) = form.axes.split_first() else {
            return self.core(form.core, space);
        };
        let (inner, within) =
            (Form { core: form.core, axes: inner.to_vec() }, space.of_element(axis));
        let value = self.of(&inner, within);
        let padded = self.padded(value.clone(), inner, axis.stride);
        let label = format!("{}Array{}", padded.label, axis.length);
        if axis.span() <= space.room {
            return padded.array(axis.length, label);
        }
        let (size, align) = (axis.last() + value.size, padded.align);
        let helper = Helper::ShortArray { padded, value, length: axis.length, form: form.clone() };
        self.helper(helper, &format!("{label}Short"), size, align)
    }

    /// The type whose size is an element's stride.
    pub(super) fn of_element(&mut self, Element { form, stride }: &Element) -> RustType {
        let value = self.of(form, Space::of_stride(*stride));
        let stride = stride.unwrap_or(value.size);
        self.padded(value, form.clone(), stride)
    }

    fn core(&mut self, core: Core, space: Space) -> RustType {
        match (self.mapped(core, space), core) {
            (Some(mapped), _) => mapped,
            (_, Core::Scalar(scalar)) => RustType::primitive(scalar),
            (_, Core::Address) => RustType::primitive(ScalarType::U64),
            (_, Core::Record(id)) => self.records[id].clone(),
            (_, Core::Vector(scalar, length)) => {
                let within = space.of_element(Axis { length, stride: size_of_scalar(scalar) });
                let component = self.core(Core::Scalar(scalar), within);
                component.array(length, format!("Vec{length}{}", component.label))
            }
            (_, Core::Matrix(matrix)) => self.matrix(matrix, space),
        }
    }

    fn mapped(&self, core: Core, space: Space) -> Option<RustType> {
        let has_size = |size| match core {
            Core::Scalar(scalar) => size == size_of_scalar(scalar),
            // A vector of three may take its padding along.
            Core::Vector(scalar, 3) if size == 4 * size_of_scalar(scalar) => true,
            Core::Vector(scalar, length) => size == length * size_of_scalar(scalar),
            Core::Matrix(matrix) => size == matrix.outer.span(),
            _ => false,
        };
        let mapping = (self.map.candidates(core))
            .find(|it| has_size(it.size) && it.size <= space.room && it.align <= space.align)?;
        let label = type_case(mapping.rust_type.rsplit("::").next().unwrap_or_default());
        Some(RustType {
            text: mapping.rust_type.clone(),
            label,
            size: mapping.size,
            align: mapping.align,
        })
    }

    fn matrix(&mut self, matrix: Matrix, space: Space) -> RustType {
        let Matrix { scalar, outer, inner, is_row_major } = matrix;
        let (number, stored) = (RustType::primitive(scalar), matrix.stored());
        let mut label = format!("Mat{}x{}{}", outer.length, inner.length, number.label);
        let is_padded = stored.span() > outer.length * inner.length * number.size;
        if !is_row_major && !is_padded {
            return number.array(inner.length, String::new()).array(outer.length, label);
        }
        if is_row_major {
            label += "RowMajor";
        }
        if is_padded {
            label += &format!("Stride{}", stored.stride);
        }
        if stored.span() > space.room {
            return self.helper(
                Helper::Matrix(matrix),
                &(label + "Short"),
                matrix.end(),
                number.align,
            );
        }
        self.helper(Helper::Matrix(matrix), &label, stored.span(), number.align)
    }

    fn padded(&mut self, value: RustType, form: Form, stride: u64) -> RustType {
        if value.size == stride {
            return value;
        }
        let (label, align) = (format!("{}Stride{stride}", value.label), value.align);
        self.helper(Helper::Padded { value, form }, &label, stride, align)
    }

    /// The type is packed where its size is not a multiple of the alignment of its contents.
    fn helper(&mut self, helper: Helper, label: &str, size: u64, align: u64) -> RustType {
        let align = align.min(alignment_of(size));
        let at = *self.known.entry((helper, size, align)).or_insert_with_key(|(helper, ..)| {
            let name = self.scope.claim(clipped(label));
            self.helpers.push((RustType::named(name, size, align), helper.clone()));
            self.helpers.len() - 1
        });
        self.helpers[at].0.clone()
    }
}
