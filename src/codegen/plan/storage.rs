//! Chooses the Rust type that stores each value, and makes helpers where no plain type can.

use std::alloc::Layout;
use std::collections::HashMap;

use super::{Space, alignment_of};
use crate::codegen::model::{Axis, Core, Element, Form, Matrix, size_of_scalar};
use crate::codegen::names::{Namespace, clipped, type_case};
use crate::error::{Result, bail, quoted};
use crate::types::ScalarType;

pub(super) struct Storage<'a> {
    map: &'a TypeMap,
    /// The names of all types in the file.
    pub(super) scope: Namespace,
    /// The types of the records that are laid out so far, by id.
    pub(super) record_types: Vec<RustType>,
    pub(super) helpers: Vec<Helper>,
    /// The type of each of the `helpers` by its kind, size and alignment, so that it is declared once.
    helper_types: HashMap<(HelperKind, u64, u64), RustType>,
}

impl<'a> Storage<'a> {
    pub(super) fn new(map: &'a TypeMap, scope: Namespace) -> Self {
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
        let key = (kind.clone(), size, align);
        if let Some(known) = self.helper_types.get(&key) {
            return known.clone();
        }
        let ty = RustType::named(self.scope.claim(clipped(label)), size, align, kind.has_floats());
        self.helpers.push(Helper { ty: ty.clone(), kind });
        self.helper_types.insert(key, ty.clone());
        ty
    }
}

/// The longest array that serde has its traits for.
const LONGEST_IN_SERDE: u64 = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct RustType {
    /// As the code spells it: `[f32; 3]`.
    pub(crate) text: String,
    /// What stands for it in the name of a helper around it: `Vec3F32`.
    pub(super) label: String,
    /// The type with the same bytes that serde is given: `text`, with `_LongArray` for each long array.
    pub(crate) serialized: String,
    pub(crate) size: u64,
    pub(crate) align: u64,
    /// Whether the shader has a float anywhere in it.
    pub(crate) has_floats: bool,
}

/// A generated struct that the source does not have. It holds what a plain Rust array cannot.
pub(crate) struct Helper {
    pub(crate) ty: RustType,
    pub(crate) kind: HelperKind,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum HelperKind {
    /// An element with the padding up to its array's stride. `form` is the element's.
    Padded { value: RustType, form: Form },
    /// An array whose last element lacks its padding, because the next member lies there. The last
    /// element is a `value`, the others are `padded`, and `form` is the whole array's.
    ShortArray { padded: RustType, value: RustType, length: u64, form: Form },
    /// A matrix that is row-major or has padded vectors.
    Matrix(Matrix),
}

impl HelperKind {
    pub(super) fn has_floats(&self) -> bool {
        match self {
            Self::Padded { value, .. } | Self::ShortArray { value, .. } => value.has_floats,
            Self::Matrix(matrix) => matrix.scalar.is_float(),
        }
    }
}

impl RustType {
    /// A type that is no array.
    pub(super) fn named(name: String, size: u64, align: u64, has_floats: bool) -> Self {
        Self { label: name.clone(), serialized: name.clone(), text: name, size, align, has_floats }
    }

    pub(crate) fn primitive(scalar: ScalarType) -> Self {
        let size = size_of_scalar(scalar);
        let name = if is_held_as_bits(scalar) {
            format!("u{}", scalar.bits())
        } else {
            scalar.to_string()
        };
        Self::named(name, size, size, scalar.is_float()).with_label(format!("{scalar:?}"))
    }

    /// An array of this type.
    pub(crate) fn array(&self, length: u64) -> Self {
        let serialized = if length > LONGEST_IN_SERDE {
            format!("_LongArray<{}, {length}>", self.serialized)
        } else {
            format!("[{}; {length}]", self.serialized)
        };
        Self {
            text: format!("[{}; {length}]", self.text),
            label: format!("{}Array{length}", self.label),
            serialized,
            size: self.size * length,
            align: self.align,
            has_floats: self.has_floats,
        }
    }

    fn with_label(self, label: String) -> Self {
        Self { label, ..self }
    }
}

/// Whether it is a float that Rust lacks, for which an unsigned integer holds the bits.
pub(crate) fn is_held_as_bits(scalar: ScalarType) -> bool {
    scalar.is_float() && scalar.bits() < 32
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TypeMap {
    /// From the most wanted.
    mappings: Vec<MappedType>,
}

#[derive(Clone, Debug)]
struct MappedType {
    shader_type: String,
    rust_type: String,
    layout: Layout,
}

impl TypeMap {
    pub(crate) fn add(&mut self, shader_type: &str, rust_type: &str, layout: Layout) {
        self.mappings.push(MappedType {
            shader_type: shader_type.into(),
            rust_type: rust_type.into(),
            layout,
        });
    }

    pub(crate) fn has_matrices(&self) -> bool {
        self.mappings.iter().any(|mapping| mapping.shader_type.starts_with("mat"))
    }

    /// Checks that each mapping names a shader type. A misspelled one would silently never apply.
    pub(crate) fn validate(&self) -> Result<()> {
        for mapping in &self.mappings {
            if !is_shader_type(&mapping.shader_type) {
                bail!(
                    InvalidArgument,
                    "{} cannot be mapped: write a scalar, vector or matrix, such as `f16`, `vec3<f32>` or `mat4x4<f32>`",
                    quoted(&mapping.shader_type)
                );
            }
        }
        Ok(())
    }

    /// The first of the user's types that stands for this value, and fits in its space.
    pub(super) fn find(&self, core: Core, space: Space) -> Option<RustType> {
        let shader_type = shader_type_of(core)?;
        let has_floats = core.scalar().is_some_and(ScalarType::is_float);
        for MappedType { rust_type, layout, .. } in
            self.mappings.iter().filter(|it| it.shader_type == shader_type)
        {
            let [size, align] = [layout.size() as u64, layout.align() as u64];
            if can_hold(size, core) && size <= space.room && align <= space.align {
                let label = type_case(rust_type.rsplit("::").next().unwrap_or_default());
                return Some(
                    RustType::named(rust_type.clone(), size, align, has_floats).with_label(label),
                );
            }
        }
        None
    }
}

/// How a mapping spells this type; `None` if it is never mapped.
fn shader_type_of(core: Core) -> Option<String> {
    match core {
        Core::Scalar(scalar) => Some(scalar.to_string()),
        Core::Vector(scalar, length) => Some(format!("vec{length}<{scalar}>")),
        // The user's type would hold a row-major matrix transposed.
        Core::Matrix(matrix) if matrix.is_row_major && !matrix.is_mapped_transposed => None,
        Core::Matrix(matrix) => {
            let [vectors, components] = [matrix.stored_axis(), matrix.component_axis()];
            Some(format!("mat{}x{}<{}>", vectors.length, components.length, matrix.scalar))
        }
        Core::Address | Core::Record(_) => None,
    }
}

/// Whether a type of this size can have its numbers where the shader has those of `core`.
fn can_hold(size: u64, core: Core) -> bool {
    match core {
        Core::Scalar(scalar) => size == size_of_scalar(scalar),
        Core::Vector(scalar, length) => {
            let component = size_of_scalar(scalar);
            // A vector of three may be padded to four, as SIMD types are.
            size == length * component || (length == 3 && size == 4 * component)
        }
        Core::Matrix(matrix) => size == matrix.stored_axis().span(),
        Core::Address | Core::Record(_) => false,
    }
}

/// Whether the text is like `f32`, `vec3<f32>` or `mat4x3<f32>`.
fn is_shader_type(text: &str) -> bool {
    let generic = text.strip_suffix('>').and_then(|rest| rest.split_once('<'));
    match generic {
        Some((shape, scalar)) => is_shape(shape) && is_scalar(scalar),
        None => is_scalar(text),
    }
}

fn is_shape(text: &str) -> bool {
    const SHAPES: &str =
        "vec2 vec3 vec4 mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4";
    SHAPES.split(' ').any(|shape| shape == text)
}

fn is_scalar(text: &str) -> bool {
    const SCALARS: &str = "i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 bf16 f8e4m3 f8e5m2";
    SCALARS.split(' ').any(|scalar| scalar == text)
}
