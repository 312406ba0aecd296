//! SDL's kinds of resources, and the sets that it keeps them in.

use std::fmt;

use crate::vulkan::Stage;

/// What SDL counts and binds together. Within a set, the kinds follow one another in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum SdlKind {
    /// A texture with its sampler: `num_samplers`.
    Sampler,
    /// A texture that is read without a sampler: `num_storage_textures`, or for compute
    /// `num_readonly_storage_textures`.
    StorageTexture,
    /// A storage buffer that is only read: `num_storage_buffers`, or for compute
    /// `num_readonly_storage_buffers`.
    StorageBuffer,
    /// A storage image of a compute shader: `num_readwrite_storage_textures`.
    ReadWriteTexture,
    /// A storage buffer that a compute shader may write: `num_readwrite_storage_buffers`.
    ReadWriteBuffer,
    /// A uniform buffer: `num_uniform_buffers`.
    UniformBuffer,
}

impl SdlKind {
    /// The most slots of this kind that a stage may have.
    pub(super) fn limit(self) -> u32 {
        match self {
            Self::Sampler => 16,
            Self::UniformBuffer => 4,
            Self::StorageTexture
            | Self::StorageBuffer
            | Self::ReadWriteTexture
            | Self::ReadWriteBuffer => 8,
        }
    }

    /// The kind that comes first in the same set.
    pub(super) fn first_of_its_set(self) -> Self {
        match self {
            Self::Sampler | Self::StorageTexture | Self::StorageBuffer => Self::Sampler,
            Self::ReadWriteTexture | Self::ReadWriteBuffer => Self::ReadWriteTexture,
            Self::UniformBuffer => Self::UniformBuffer,
        }
    }
}

/// In words, such as `storage texture`.
impl fmt::Display for SdlKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sampler => "sampler",
            Self::StorageTexture => "storage texture",
            Self::StorageBuffer => "storage buffer",
            Self::ReadWriteTexture => "read-write storage texture",
            Self::ReadWriteBuffer => "read-write storage buffer",
            Self::UniformBuffer => "uniform buffer",
        })
    }
}

/// The numbers of the sets that SDL gives a stage.
#[derive(Clone, Copy)]
pub(super) struct Sets {
    /// Samplers, storage textures and storage buffers.
    pub(super) read_only: u32,
    /// Read-write textures and buffers, which only compute has.
    pub(super) read_write: Option<u32>,
    pub(super) uniforms: u32,
}

impl Sets {
    /// `None` for a stage that SDL does not have.
    pub(super) fn of(stage: Stage) -> Option<Self> {
        match stage {
            Stage::Vertex => Some(Self { read_only: 0, read_write: None, uniforms: 1 }),
            Stage::Fragment => Some(Self { read_only: 2, read_write: None, uniforms: 3 }),
            Stage::Compute => Some(Self { read_only: 0, read_write: Some(1), uniforms: 2 }),
            _ => None,
        }
    }

    /// In order.
    pub(super) fn all(self) -> impl Iterator<Item = u32> {
        [Some(self.read_only), self.read_write, Some(self.uniforms)].into_iter().flatten()
    }
}
