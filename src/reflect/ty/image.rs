//! Image types.

use std::fmt;

use spirv::{Dim, ImageFormat};

use super::Type;
use crate::grammar::Enumerant;
use crate::op;
use crate::reflect::view_traits;
use crate::types::ScalarType;
use crate::vulkan::{Format, ViewType};

/// An image type. It prints as its dimensions: `2D`, `CubeArray`, `2DMS`.
///
/// See [`OpTypeImage`](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#OpTypeImage).
#[derive(Clone, Copy)]
#[doc(alias("OpTypeImage", "SpvReflectImageTraits"))]
pub struct Image<'m> {
    ty: Type<'m>,
    declared: op::TypeImage,
}

view_traits!(Image, identity: |image| image.ty, debug: dim is_arrayed is_multisampled image_format);

impl<'m> Image<'m> {
    pub(super) fn of(ty: Type<'m>) -> Option<Self> {
        Some(Self { ty, declared: ty.module.definition(ty.id())?.decode()? })
    }

    /// The image as a type.
    pub fn ty(self) -> Type<'m> {
        self.ty
    }

    /// The image's dimensionality.
    pub fn dim(self) -> Enumerant<Dim> {
        self.declared.dim
    }

    /// Whether it has layers.
    pub fn is_arrayed(self) -> bool {
        self.declared.arrayed
    }

    /// Whether it has several samples for each texel.
    pub fn is_multisampled(self) -> bool {
        self.declared.multisampled
    }

    /// Whether it is declared to hold depths; `None` if the compiler leaves that open, as DXC does.
    /// [`Usage::is_depth_compared`](crate::reflect::Usage::is_depth_compared) says what the code does.
    pub fn is_depth(self) -> Option<bool> {
        (self.declared.depth < 2).then_some(self.declared.depth == 1)
    }

    /// The type of a texel's components as the shader sees them.
    pub fn sampled_type(self) -> Option<ScalarType> {
        let sampled = self.ty.module.ty(self.declared.sampled_type)?;
        let (scalar, _) = sampled.table().components(sampled.index)?;
        Some(scalar)
    }

    /// The format that the shader declares, in SPIR-V's terms.
    pub fn image_format(self) -> Enumerant<ImageFormat> {
        self.declared.format
    }

    /// The format that the view must have; `None` if the shader declares none.
    pub fn format(self) -> Option<Format> {
        Format::of_image(self.declared.format.known()?)
    }

    /// The type that the view must have; `None` for a texel buffer.
    pub fn view_type(self) -> Option<ViewType> {
        let (single, layered) = match self.dim().known()? {
            Dim::Dim1D => (ViewType::D1, ViewType::D1Array),
            Dim::Dim2D | Dim::DimRect | Dim::DimSubpassData => (ViewType::D2, ViewType::D2Array),
            Dim::Dim3D => (ViewType::D3, ViewType::D3),
            Dim::DimCube => (ViewType::Cube, ViewType::CubeArray),
            Dim::DimBuffer | Dim::DimTileImageDataEXT => return None,
        };
        Some(if self.is_arrayed() { layered } else { single })
    }
}

impl fmt::Display for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let samples = if self.is_multisampled() { "MS" } else { "" };
        write!(f, "{}{samples}{}", self.dim(), if self.is_arrayed() { "Array" } else { "" })
    }
}
