//! Chooses the Rust type that stores each value, and makes helpers where no plain type can.

use std::collections::HashMap;

use super::rust_type::{Helper, HelperKind, RustType};
use super::space::{Space, alignment_of};
use super::type_map::TypeMap;
use crate::codegen::model::form::{Axis, Core, Element, Form, Matrix};
use crate::codegen::names::case::clipped;
use crate::codegen::names::scope::Scope;
use crate::types::ScalarType;

pub(super) struct Storage<'a> {
    map: &'a TypeMap,
    /// The names of all types in the file.
    pub(super) scope: Scope,
    /// The types of the records that are laid out so far, by id.
    pub(super) record_types: Vec<RustType>,
    pub(super) helpers: Vec<Helper>,
    /// The type of each of the `helpers`, so that it is declared once.
    helper_types: HashMap<HelperKey, RustType>,
}

/// All that decides what a helper looks like.
#[derive(PartialEq, Eq, Hash)]
struct HelperKey {
    kind: HelperKind,
    size: u64,
    align: u64,
}

impl<'a> Storage<'a> {
    pub(super) fn new(map: &'a TypeMap, scope: Scope) -> Self {
        Self {
            map,
            scope,
            record_types: Vec::new(),
            helpers: Vec::new(),
            helper_types: HashMap::new(),
        }
    }

    /// A type for a value that is no larger than its space. It may want more alignment than the
    /// space has, if it is made of plain numbers: the struct that holds it is then packed.
    pub(super) fn type_of(&mut self, form: &Form, space: Space) -> RustType {
        let Some((axis, element_form)) = form.split_array() else {
            return self.type_of_core(form.core, space);
        };
        let value = self.type_of(&element_form, space.of_element(axis));
        let padded = self.padded_to(axis.stride, value.clone(), element_form);
        let plain_array = padded.array(axis.length);
        if axis.span() <= space.room {
            return plain_array;
        }
        let label = format!("{}Short", plain_array.label);
        let size = axis.last_offset() + value.size;
        let align = padded.align;
        let kind =
            HelperKind::ShortArray { padded, value, length: axis.length, form: form.clone() };
        self.helper(kind, &label, size, align)
    }

    /// A type whose size is the element's stride, if it has one.
    pub(super) fn type_of_element(&mut self, element: &Element) -> RustType {
        let value = self.type_of(&element.form, Space::of_stride(element.stride));
        match element.stride {
            Some(stride) => self.padded_to(stride, value, element.form.clone()),
            None => value,
        }
    }

    fn type_of_core(&mut self, core: Core, space: Space) -> RustType {
        if let Some(users_type) = self.map.find(core, space) {
            return users_type;
        }
        match core {
            Core::Scalar(scalar) => RustType::primitive(scalar),
            Core::Vector(scalar, length) => self.type_of_vector(scalar, length, space),
            Core::Matrix(matrix) => self.type_of_matrix(matrix, space),
            Core::Address => RustType::primitive(ScalarType::U64),
            Core::Record(id) => self.record_types[id].clone(),
        }
    }

    /// An array of the components, for which the user may have a type too.
    fn type_of_vector(&mut self, scalar: ScalarType, length: u64, space: Space) -> RustType {
        let component_space = space.of_element(Axis::of_vector(scalar, length));
        let component = self.type_of_core(Core::Scalar(scalar), component_space);
        component.array(length).with_label(format!("Vec{length}{}", component.label))
    }

    fn type_of_matrix(&mut self, matrix: Matrix, space: Space) -> RustType {
        // No type of the user's has fitted, and a helper is the same for every language.
        let matrix = Matrix { is_mapped_transposed: false, ..matrix };
        let Matrix { scalar, outer, inner, is_row_major, .. } = matrix;
        let number = RustType::primitive(scalar);
        let mut label = format!("Mat{}x{}{}", outer.length, inner.length, number.label);
        if !is_row_major && !matrix.is_padded() {
            return number.array(inner.length).array(outer.length).with_label(label);
        }

        let stored = matrix.stored_axis();
        if is_row_major {
            label += "RowMajor";
        }
        if matrix.is_padded() {
            label += &format!("Stride{}", stored.stride);
        }
        let mut size = stored.span();
        // The next member may lie in the padding of the last vector.
        if size > space.room {
            label += "Short";
            size = matrix.data_size();
        }
        self.helper(HelperKind::Matrix(matrix), &label, size, number.align)
    }

    /// A type of `stride` bytes that starts with `value`, which stores a value of this form.
    fn padded_to(&mut self, stride: u64, value: RustType, form: Form) -> RustType {
        if value.size == stride {
            return value;
        }
        let label = format!("{}Stride{stride}", value.label);
        let align = value.align;
        self.helper(HelperKind::Padded { value, form }, &label, stride, align)
    }

    /// The type of a helper, which is added and named after `label` if it is new.
    fn helper(&mut self, kind: HelperKind, label: &str, size: u64, align: u64) -> RustType {
        // A Rust type's size is a multiple of its alignment. If this one's is not, it is packed.
        let align = align.min(alignment_of(size));
        let key = HelperKey { kind, size, align };
        if let Some(known) = self.helper_types.get(&key) {
            return known.clone();
        }
        let ty =
            RustType::named(self.scope.claim(clipped(label)), size, align, key.kind.has_floats());
        self.helpers.push(Helper { ty: ty.clone(), kind: key.kind.clone() });
        self.helper_types.insert(key, ty.clone());
        ty
    }
}
