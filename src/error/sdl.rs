//! The ways to break SDL's convention.

/// How a shader breaks the convention of SDL3 GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SdlFault {
    /// SDL has no such thing: a stage, push constants, an array, or a type of descriptor or image.
    Unsupported,
    /// A resource belongs in another set.
    WrongSet,
    /// A resource comes before one that it must follow, or shares its binding with another kind.
    Order,
    /// Bindings are missing where resources of several kinds could be, so the counts are unknown.
    Gap,
    /// A buffer that SDL binds for reading is written, or is not declared read-only.
    Writable,
    /// There are more slots of one kind than SDL has.
    TooMany,
    /// A uniform buffer is larger than the range that SDL binds.
    TooLarge,
}
