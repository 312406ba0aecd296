//! The user's own types for scalars, vectors and matrices.

use std::alloc::Layout;

use super::rust_type::RustType;
use super::space::Space;
use crate::codegen::model::form::{Core, size_of_scalar};
use crate::codegen::names::case::type_case;
use crate::error::{Result, bail, quoted};
use crate::types::ScalarType;

#[derive(Clone, Debug, Default)]
pub(crate) struct TypeMap {
    /// From the most wanted.
    mappings: Vec<Mapping>,
}

#[derive(Clone, Debug)]
struct Mapping {
    shader_type: String,
    rust_type: String,
    size: u64,
    align: u64,
}

impl TypeMap {
    pub(crate) fn add(&mut self, shader_type: &str, rust_type: &str, layout: Layout) {
        self.mappings.push(Mapping {
            shader_type: shader_type.to_owned(),
            rust_type: rust_type.to_owned(),
            size: layout.size() as u64,
            align: layout.align() as u64,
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
        let mapping = self.mappings.iter().find(|mapping| {
            let fits = mapping.size <= space.room && mapping.align <= space.align;
            mapping.shader_type == shader_type && can_hold(mapping.size, core) && fits
        })?;
        let without_path = mapping.rust_type.rsplit("::").next().unwrap_or_default();
        let has_floats = core.scalar().is_some_and(ScalarType::is_float);
        let ty =
            RustType::named(mapping.rust_type.clone(), mapping.size, mapping.align, has_floats);
        Some(ty.with_label(type_case(without_path)))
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
