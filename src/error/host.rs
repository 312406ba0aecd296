//! How a host struct can differ from a block.

use std::fmt;

use crate::scalar_type::ScalarType;

/// How a field of a host struct differs from the shader's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HostFault {
    /// Only the shader has the field.
    MissingOnHost,
    /// Only the host has the field.
    MissingInShader,
    /// The device decides the field's offset or size.
    Unplaced,
    /// The offsets differ.
    #[non_exhaustive]
    Offset {
        /// The offset on the host.
        host: u64,
        /// The offset in the shader.
        shader: u64,
    },
    /// The sizes differ.
    #[non_exhaustive]
    Size {
        /// The bytes on the host.
        host: u64,
        /// The bytes in the shader.
        shader: u64,
    },
    /// The scalar types differ. A device address counts as a `u64`.
    #[non_exhaustive]
    Scalar {
        /// The type on the host.
        host: ScalarType,
        /// The type in the shader.
        shader: ScalarType,
    },
    /// The lengths of an array, a matrix or a vector differ.
    #[non_exhaustive]
    Length {
        /// The length on the host.
        host: u64,
        /// The length in the shader.
        shader: u64,
    },
    /// The bytes from one index to the next differ, as they do between the orders of a matrix.
    #[non_exhaustive]
    Stride {
        /// The stride on the host.
        host: u64,
        /// The stride in the shader.
        shader: u64,
    },
    /// They take different numbers of indices, or only one of them is a struct.
    Kind,
}

/// The rest of a sentence that starts with the field's name.
impl fmt::Display for HostFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingOnHost => f.write_str("is missing on the host"),
            Self::MissingInShader => f.write_str("is not in the shader"),
            Self::Unplaced => f.write_str("has no known offset and size in the shader"),
            Self::Offset { host, shader } => {
                write!(f, "is at offset {host} on the host and {shader} in the shader")
            }
            Self::Size { host, shader } => {
                write!(f, "has {host} bytes on the host and {shader} in the shader")
            }
            Self::Scalar { host, shader } => {
                write!(f, "holds `{host}` on the host and `{shader}` in the shader")
            }
            Self::Length { host, shader } => {
                write!(f, "has the length {host} on the host and {shader} in the shader")
            }
            Self::Stride { host, shader } => {
                write!(f, "has the stride {host} on the host and {shader} in the shader")
            }
            Self::Kind => f.write_str("is a different kind of type on the host and in the shader"),
        }
    }
}
