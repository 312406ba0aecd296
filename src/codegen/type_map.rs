//! The user's own types for scalars, vectors and matrices.

use std::alloc::Layout;

use super::model::Core;
use crate::error::{Error, ErrorKind, Result, quoted};

#[derive(Clone, Debug, Default)]
pub(super) struct TypeMap(Vec<Mapping>);

#[derive(Clone, Debug)]
pub(super) struct Mapping {
    shader_type: String,
    pub(super) rust_type: String,
    pub(super) size: u64,
    pub(super) align: u64,
}

impl TypeMap {
    pub(super) fn add(&mut self, shader_type: &str, rust_type: &str, layout: Layout) {
        self.0.push(Mapping {
            shader_type: shader_type.to_owned(),
            rust_type: rust_type.to_owned(),
            size: layout.size() as u64,
            align: layout.align() as u64,
        });
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Some(wrong) = self.0.iter().find(|it| !is_shader_type(&it.shader_type)) else {
            return Ok(());
        };
        let message = format!(
            "{} cannot be mapped: write a scalar, vector or matrix, such as `f16`, `vec3<f32>` or `mat4x4<f32>`",
            quoted(&wrong.shader_type)
        );
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }

    /// The types that the user would like for this, from the most wanted.
    pub(super) fn candidates(&self, core: Core) -> impl Iterator<Item = &Mapping> {
        let name = match core {
            _ if self.0.is_empty() => None,
            Core::Scalar(scalar) => Some(scalar.to_string()),
            Core::Vector(scalar, length) => Some(format!("vec{length}<{scalar}>")),
            Core::Matrix(it) if !it.is_row_major => {
                Some(format!("mat{}x{}<{}>", it.outer.length, it.inner.length, it.scalar))
            }
            _ => None,
        };
        self.0.iter().filter(move |mapping| Some(&mapping.shader_type) == name.as_ref())
    }
}

fn is_shader_type(text: &str) -> bool {
    const SCALARS: &str = "i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 bf16 f8e4m3 f8e5m2";
    let (shape, scalar) = text.strip_suffix('>').and_then(|it| it.split_once('<')).unzip();
    let is_shape = |shape: &str| {
        matches!(
            shape.as_bytes(),
            [b'v', b'e', b'c', b'2'..=b'4'] | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4']
        )
    };
    shape.is_none_or(is_shape) && SCALARS.split(' ').any(|known| known == scalar.unwrap_or(text))
}
