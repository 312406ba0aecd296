//! How a host struct can differ from a block.

use std::fmt;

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
        }
    }
}
