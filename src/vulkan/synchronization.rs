//! The masks and layouts of a synchronization2 barrier, as far as shaders concern them.

use super::{Stage, vulkan_enum};

bitflags::bitflags! {
    /// The shader stages of a [`VkPipelineStageFlags2`](https://docs.vulkan.org/refpages/latest/refpages/source/VkPipelineStageFlagBits2.html).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[doc(alias = "VkPipelineStageFlags2")]
    pub struct PipelineStages: u64 {
        /// The vertex stage.
        const VERTEX_SHADER = 0x8;
        /// The tessellation-control stage.
        const TESSELLATION_CONTROL_SHADER = 0x10;
        /// The tessellation-evaluation stage.
        const TESSELLATION_EVALUATION_SHADER = 0x20;
        /// The geometry stage.
        const GEOMETRY_SHADER = 0x40;
        /// The fragment stage.
        const FRAGMENT_SHADER = 0x80;
        /// The compute stage.
        const COMPUTE_SHADER = 0x800;
        /// The task stage.
        const TASK_SHADER = 0x8_0000;
        /// The mesh stage.
        const MESH_SHADER = 0x10_0000;
        /// Every ray-tracing stage.
        const RAY_TRACING_SHADER = 0x20_0000;
    }
}

impl PipelineStages {
    /// Vulkan's number for it.
    pub const fn as_raw(self) -> u64 {
        self.bits()
    }
}

impl From<Stage> for PipelineStages {
    fn from(stage: Stage) -> Self {
        use Stage::{AnyHit, Callable, ClosestHit, Intersection, Miss, Raygen};
        match stage {
            Stage::Vertex => Self::VERTEX_SHADER,
            Stage::TessellationControl => Self::TESSELLATION_CONTROL_SHADER,
            Stage::TessellationEvaluation => Self::TESSELLATION_EVALUATION_SHADER,
            Stage::Geometry => Self::GEOMETRY_SHADER,
            Stage::Fragment => Self::FRAGMENT_SHADER,
            Stage::Compute => Self::COMPUTE_SHADER,
            Stage::Task => Self::TASK_SHADER,
            Stage::Mesh => Self::MESH_SHADER,
            Raygen | AnyHit | ClosestHit | Miss | Intersection | Callable => {
                Self::RAY_TRACING_SHADER
            }
        }
    }
}

bitflags::bitflags! {
    /// The bits of a [`VkAccessFlags2`](https://docs.vulkan.org/refpages/latest/refpages/source/VkAccessFlagBits2.html)
    /// that a shader's resources need.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[doc(alias = "VkAccessFlags2")]
    pub struct AccessMask: u64 {
        /// A uniform buffer is read.
        const UNIFORM_READ = 0x8;
        /// An input attachment is read.
        const INPUT_ATTACHMENT_READ = 0x10;
        /// Rays are traced through an acceleration structure.
        const ACCELERATION_STRUCTURE_READ = 0x20_0000;
        /// A sampled image or a uniform texel buffer is read.
        const SHADER_SAMPLED_READ = 1 << 32;
        /// A storage resource, or memory behind a device address, is read.
        const SHADER_STORAGE_READ = 1 << 33;
        /// A storage resource, or memory behind a device address, is written.
        const SHADER_STORAGE_WRITE = 1 << 34;
    }
}

impl AccessMask {
    /// Vulkan's number for it.
    pub const fn as_raw(self) -> u64 {
        self.bits()
    }
}

vulkan_enum! {
    /// The values of [`VkImageLayout`](https://docs.vulkan.org/refpages/latest/refpages/source/VkImageLayout.html)
    /// in which a shader can access an image.
    #[doc(alias = "VkImageLayout")]
    ImageLayout: i32, "VK_IMAGE_LAYOUT_";
    General = 1 "GENERAL",
    DepthStencilReadOnlyOptimal = 4 "DEPTH_STENCIL_READ_ONLY_OPTIMAL",
    ShaderReadOnlyOptimal = 5 "SHADER_READ_ONLY_OPTIMAL",
    SharedPresent = 1_000_111_000 "SHARED_PRESENT" "_KHR",
    DepthReadOnlyStencilAttachmentOptimal = 1_000_117_000 "DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL",
    DepthAttachmentStencilReadOnlyOptimal = 1_000_117_001 "DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL",
    RenderingLocalRead = 1_000_232_000 "RENDERING_LOCAL_READ",
    DepthReadOnlyOptimal = 1_000_241_001 "DEPTH_READ_ONLY_OPTIMAL",
    StencilReadOnlyOptimal = 1_000_241_003 "STENCIL_READ_ONLY_OPTIMAL",
    ReadOnlyOptimal = 1_000_314_000 "READ_ONLY_OPTIMAL",
    AttachmentFeedbackLoopOptimal = 1_000_339_000 "ATTACHMENT_FEEDBACK_LOOP_OPTIMAL" "_EXT",
}
