//! The causes of errors.

/// The cause of an [`Error`](super::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is empty, or is something else: source text, DXIL, an archive.
    NotSpirv,
    /// The module ends too early.
    Truncated,
    /// The words do not form one module of well-formed instructions in SPIR-V's order.
    Malformed,
    /// An id is undefined, defined twice, or of the wrong kind.
    InvalidId,
    /// A type contains itself by value.
    RecursiveType,
    /// A function calls itself, directly or through others.
    RecursiveCall,
    /// A size, count or location does not fit in its integer.
    Overflow,
    /// The input exceeds one of the [limits](crate::guide::limits_and_testing#limits).
    LimitExceeded,
    /// Nothing has the name, path or number that was asked for.
    NotFound,
    /// Several things have the name that was asked for.
    Ambiguous,
    /// An argument cannot be right: a value of the wrong type, a bad path, the wrong stage.
    InvalidArgument,
    /// The answer needs a fact that the module does not give, such as a device-dependent size.
    Indeterminate,
    /// Two things claim one binding or location, and cannot share it.
    Conflict,
    /// A runtime array of descriptors was given no capacity.
    MissingCount,
    /// A layout or an override breaks a rule of Vulkan, or does not serve the shaders.
    InvalidLayout,
    /// A stage's outputs do not match the next stage's inputs.
    InterfaceMismatch,
    /// A host struct does not match a block.
    HostMismatch,
    /// A device, a version of Vulkan, a binding of it or this crate lacks something that is needed.
    Unsupported,
    /// A text is not a Vulkan profile, or its profiles do not fit together.
    InvalidProfile,
}
