//! The formats of vertex attributes and storage images.

use spirv::ImageFormat;

use super::vulkan_enum;

vulkan_enum! {
    /// A [`VkFormat`](https://docs.vulkan.org/refpages/latest/refpages/source/VkFormat.html): the
    /// uncompressed color formats, which hold vertex data and a shader's storage images.
    #[doc(alias = "VkFormat")]
    Format: i32, "VK_FORMAT_";
    R8Unorm = 9 "R8_UNORM",
    R8Snorm = 10 "R8_SNORM",
    R8Uscaled = 11 "R8_USCALED",
    R8Sscaled = 12 "R8_SSCALED",
    R8Uint = 13 "R8_UINT",
    R8Sint = 14 "R8_SINT",
    R8Srgb = 15 "R8_SRGB",
    R8G8Unorm = 16 "R8G8_UNORM",
    R8G8Snorm = 17 "R8G8_SNORM",
    R8G8Uscaled = 18 "R8G8_USCALED",
    R8G8Sscaled = 19 "R8G8_SSCALED",
    R8G8Uint = 20 "R8G8_UINT",
    R8G8Sint = 21 "R8G8_SINT",
    R8G8Srgb = 22 "R8G8_SRGB",
    R8G8B8Unorm = 23 "R8G8B8_UNORM",
    R8G8B8Snorm = 24 "R8G8B8_SNORM",
    R8G8B8Uscaled = 25 "R8G8B8_USCALED",
    R8G8B8Sscaled = 26 "R8G8B8_SSCALED",
    R8G8B8Uint = 27 "R8G8B8_UINT",
    R8G8B8Sint = 28 "R8G8B8_SINT",
    R8G8B8Srgb = 29 "R8G8B8_SRGB",
    B8G8R8Unorm = 30 "B8G8R8_UNORM",
    B8G8R8Snorm = 31 "B8G8R8_SNORM",
    B8G8R8Uscaled = 32 "B8G8R8_USCALED",
    B8G8R8Sscaled = 33 "B8G8R8_SSCALED",
    B8G8R8Uint = 34 "B8G8R8_UINT",
    B8G8R8Sint = 35 "B8G8R8_SINT",
    B8G8R8Srgb = 36 "B8G8R8_SRGB",
    R8G8B8A8Unorm = 37 "R8G8B8A8_UNORM",
    R8G8B8A8Snorm = 38 "R8G8B8A8_SNORM",
    R8G8B8A8Uscaled = 39 "R8G8B8A8_USCALED",
    R8G8B8A8Sscaled = 40 "R8G8B8A8_SSCALED",
    R8G8B8A8Uint = 41 "R8G8B8A8_UINT",
    R8G8B8A8Sint = 42 "R8G8B8A8_SINT",
    R8G8B8A8Srgb = 43 "R8G8B8A8_SRGB",
    B8G8R8A8Unorm = 44 "B8G8R8A8_UNORM",
    B8G8R8A8Snorm = 45 "B8G8R8A8_SNORM",
    B8G8R8A8Uscaled = 46 "B8G8R8A8_USCALED",
    B8G8R8A8Sscaled = 47 "B8G8R8A8_SSCALED",
    B8G8R8A8Uint = 48 "B8G8R8A8_UINT",
    B8G8R8A8Sint = 49 "B8G8R8A8_SINT",
    B8G8R8A8Srgb = 50 "B8G8R8A8_SRGB",
    A8B8G8R8UnormPack32 = 51 "A8B8G8R8_UNORM_PACK32",
    A8B8G8R8SnormPack32 = 52 "A8B8G8R8_SNORM_PACK32",
    A8B8G8R8UscaledPack32 = 53 "A8B8G8R8_USCALED_PACK32",
    A8B8G8R8SscaledPack32 = 54 "A8B8G8R8_SSCALED_PACK32",
    A8B8G8R8UintPack32 = 55 "A8B8G8R8_UINT_PACK32",
    A8B8G8R8SintPack32 = 56 "A8B8G8R8_SINT_PACK32",
    A8B8G8R8SrgbPack32 = 57 "A8B8G8R8_SRGB_PACK32",
    A2R10G10B10UnormPack32 = 58 "A2R10G10B10_UNORM_PACK32",
    A2R10G10B10SnormPack32 = 59 "A2R10G10B10_SNORM_PACK32",
    A2R10G10B10UscaledPack32 = 60 "A2R10G10B10_USCALED_PACK32",
    A2R10G10B10SscaledPack32 = 61 "A2R10G10B10_SSCALED_PACK32",
    A2R10G10B10UintPack32 = 62 "A2R10G10B10_UINT_PACK32",
    A2R10G10B10SintPack32 = 63 "A2R10G10B10_SINT_PACK32",
    A2B10G10R10UnormPack32 = 64 "A2B10G10R10_UNORM_PACK32",
    A2B10G10R10SnormPack32 = 65 "A2B10G10R10_SNORM_PACK32",
    A2B10G10R10UscaledPack32 = 66 "A2B10G10R10_USCALED_PACK32",
    A2B10G10R10SscaledPack32 = 67 "A2B10G10R10_SSCALED_PACK32",
    A2B10G10R10UintPack32 = 68 "A2B10G10R10_UINT_PACK32",
    A2B10G10R10SintPack32 = 69 "A2B10G10R10_SINT_PACK32",
    R16Unorm = 70 "R16_UNORM",
    R16Snorm = 71 "R16_SNORM",
    R16Uscaled = 72 "R16_USCALED",
    R16Sscaled = 73 "R16_SSCALED",
    R16Uint = 74 "R16_UINT",
    R16Sint = 75 "R16_SINT",
    R16Sfloat = 76 "R16_SFLOAT",
    R16G16Unorm = 77 "R16G16_UNORM",
    R16G16Snorm = 78 "R16G16_SNORM",
    R16G16Uscaled = 79 "R16G16_USCALED",
    R16G16Sscaled = 80 "R16G16_SSCALED",
    R16G16Uint = 81 "R16G16_UINT",
    R16G16Sint = 82 "R16G16_SINT",
    R16G16Sfloat = 83 "R16G16_SFLOAT",
    R16G16B16Unorm = 84 "R16G16B16_UNORM",
    R16G16B16Snorm = 85 "R16G16B16_SNORM",
    R16G16B16Uscaled = 86 "R16G16B16_USCALED",
    R16G16B16Sscaled = 87 "R16G16B16_SSCALED",
    R16G16B16Uint = 88 "R16G16B16_UINT",
    R16G16B16Sint = 89 "R16G16B16_SINT",
    R16G16B16Sfloat = 90 "R16G16B16_SFLOAT",
    R16G16B16A16Unorm = 91 "R16G16B16A16_UNORM",
    R16G16B16A16Snorm = 92 "R16G16B16A16_SNORM",
    R16G16B16A16Uscaled = 93 "R16G16B16A16_USCALED",
    R16G16B16A16Sscaled = 94 "R16G16B16A16_SSCALED",
    R16G16B16A16Uint = 95 "R16G16B16A16_UINT",
    R16G16B16A16Sint = 96 "R16G16B16A16_SINT",
    R16G16B16A16Sfloat = 97 "R16G16B16A16_SFLOAT",
    R32Uint = 98 "R32_UINT",
    R32Sint = 99 "R32_SINT",
    R32Sfloat = 100 "R32_SFLOAT",
    R32G32Uint = 101 "R32G32_UINT",
    R32G32Sint = 102 "R32G32_SINT",
    R32G32Sfloat = 103 "R32G32_SFLOAT",
    R32G32B32Uint = 104 "R32G32B32_UINT",
    R32G32B32Sint = 105 "R32G32B32_SINT",
    R32G32B32Sfloat = 106 "R32G32B32_SFLOAT",
    R32G32B32A32Uint = 107 "R32G32B32A32_UINT",
    R32G32B32A32Sint = 108 "R32G32B32A32_SINT",
    R32G32B32A32Sfloat = 109 "R32G32B32A32_SFLOAT",
    R64Uint = 110 "R64_UINT",
    R64Sint = 111 "R64_SINT",
    R64Sfloat = 112 "R64_SFLOAT",
    R64G64Uint = 113 "R64G64_UINT",
    R64G64Sint = 114 "R64G64_SINT",
    R64G64Sfloat = 115 "R64G64_SFLOAT",
    R64G64B64Uint = 116 "R64G64B64_UINT",
    R64G64B64Sint = 117 "R64G64B64_SINT",
    R64G64B64Sfloat = 118 "R64G64B64_SFLOAT",
    R64G64B64A64Uint = 119 "R64G64B64A64_UINT",
    R64G64B64A64Sint = 120 "R64G64B64A64_SINT",
    R64G64B64A64Sfloat = 121 "R64G64B64A64_SFLOAT",
    B10G11R11UfloatPack32 = 122 "B10G11R11_UFLOAT_PACK32",
    E5B9G9R9UfloatPack32 = 123 "E5B9G9R9_UFLOAT_PACK32",
}

/// What a shader reads a format as. Normalized and scaled formats are read as floats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NumericClass {
    Float,
    Signed,
    Unsigned,
}

impl Format {
    /// The bytes of one attribute or texel.
    pub const fn size(self) -> u32 {
        let (count, bytes) = self.units();
        count * bytes
    }

    /// What the address of a vertex attribute must be a multiple of.
    pub(crate) const fn alignment(self) -> u32 {
        self.units().1
    }

    /// The number of components and the bytes of one; a packed format is one unit.
    const fn units(self) -> (u32, u32) {
        // Vulkan numbers each size in groups, by the number of components.
        match self as u32 {
            number @ ..=29 => ((number - 9) / 7 + 1, 1),
            30..=36 => (3, 1),
            37..=50 => (4, 1),
            number @ 70..=97 => ((number - 70) / 7 + 1, 2),
            number @ 98..=109 => ((number - 98) / 3 + 1, 4),
            number @ 110..=121 => ((number - 110) / 3 + 1, 8),
            _ => (1, 4),
        }
    }

    pub(crate) fn class(self) -> NumericClass {
        match self.name().split('_').nth(1) {
            Some("SINT") => NumericClass::Signed,
            Some("UINT") => NumericClass::Unsigned,
            _ => NumericClass::Float,
        }
    }

    /// The specification's table "Compatibility Between SPIR-V Image Formats and Vulkan Formats".
    pub(crate) fn of_image(format: ImageFormat) -> Option<Self> {
        Some(match format {
            ImageFormat::Unknown => return None,
            ImageFormat::Rgba32f => Self::R32G32B32A32Sfloat,
            ImageFormat::Rgba16f => Self::R16G16B16A16Sfloat,
            ImageFormat::R32f => Self::R32Sfloat,
            ImageFormat::Rgba8 => Self::R8G8B8A8Unorm,
            ImageFormat::Rgba8Snorm => Self::R8G8B8A8Snorm,
            ImageFormat::Rg32f => Self::R32G32Sfloat,
            ImageFormat::Rg16f => Self::R16G16Sfloat,
            ImageFormat::R11fG11fB10f => Self::B10G11R11UfloatPack32,
            ImageFormat::R16f => Self::R16Sfloat,
            ImageFormat::Rgba16 => Self::R16G16B16A16Unorm,
            ImageFormat::Rgb10A2 => Self::A2B10G10R10UnormPack32,
            ImageFormat::Rg16 => Self::R16G16Unorm,
            ImageFormat::Rg8 => Self::R8G8Unorm,
            ImageFormat::R16 => Self::R16Unorm,
            ImageFormat::R8 => Self::R8Unorm,
            ImageFormat::Rgba16Snorm => Self::R16G16B16A16Snorm,
            ImageFormat::Rg16Snorm => Self::R16G16Snorm,
            ImageFormat::Rg8Snorm => Self::R8G8Snorm,
            ImageFormat::R16Snorm => Self::R16Snorm,
            ImageFormat::R8Snorm => Self::R8Snorm,
            ImageFormat::Rgba32i => Self::R32G32B32A32Sint,
            ImageFormat::Rgba16i => Self::R16G16B16A16Sint,
            ImageFormat::Rgba8i => Self::R8G8B8A8Sint,
            ImageFormat::R32i => Self::R32Sint,
            ImageFormat::Rg32i => Self::R32G32Sint,
            ImageFormat::Rg16i => Self::R16G16Sint,
            ImageFormat::Rg8i => Self::R8G8Sint,
            ImageFormat::R16i => Self::R16Sint,
            ImageFormat::R8i => Self::R8Sint,
            ImageFormat::Rgba32ui => Self::R32G32B32A32Uint,
            ImageFormat::Rgba16ui => Self::R16G16B16A16Uint,
            ImageFormat::Rgba8ui => Self::R8G8B8A8Uint,
            ImageFormat::R32ui => Self::R32Uint,
            ImageFormat::Rgb10a2ui => Self::A2B10G10R10UintPack32,
            ImageFormat::Rg32ui => Self::R32G32Uint,
            ImageFormat::Rg16ui => Self::R16G16Uint,
            ImageFormat::Rg8ui => Self::R8G8Uint,
            ImageFormat::R16ui => Self::R16Uint,
            ImageFormat::R8ui => Self::R8Uint,
            ImageFormat::R64ui => Self::R64Uint,
            ImageFormat::R64i => Self::R64Sint,
        })
    }
}
