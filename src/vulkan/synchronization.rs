//! The masks and layouts of a synchronization2 barrier.

use super::{Stage, vulkan_enum};

bitflags::bitflags! {
    /// A [`VkPipelineStageFlags2`](https://docs.vulkan.org/refpages/latest/refpages/source/VkPipelineStageFlagBits2.html).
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
        /// Reading the arguments of an indirect draw or dispatch.
        const DRAW_INDIRECT = 0x2;
        /// Fetching indices and vertices.
        const VERTEX_INPUT = 0x4;
        /// Depth and stencil tests before the fragment stage.
        const EARLY_FRAGMENT_TESTS = 0x100;
        /// Those after it.
        const LATE_FRAGMENT_TESTS = 0x200;
        /// Blending into color attachments.
        const COLOR_ATTACHMENT_OUTPUT = 0x400;
        /// Copies, blits, resolves and clears.
        const ALL_TRANSFER = 0x1000;
        /// The host.
        const HOST = 0x4000;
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
    /// A [`VkAccessFlags2`](https://docs.vulkan.org/refpages/latest/refpages/source/VkAccessFlagBits2.html).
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
        /// The arguments of an indirect command are read.
        const INDIRECT_COMMAND_READ = 0x1;
        /// An index buffer is read.
        const INDEX_READ = 0x2;
        /// A vertex buffer is read.
        const VERTEX_ATTRIBUTE_READ = 0x4;
        /// A color attachment is read.
        const COLOR_ATTACHMENT_READ = 0x80;
        /// A color attachment is written.
        const COLOR_ATTACHMENT_WRITE = 0x100;
        /// A depth or stencil attachment is read.
        const DEPTH_STENCIL_ATTACHMENT_READ = 0x200;
        /// A depth or stencil attachment is written.
        const DEPTH_STENCIL_ATTACHMENT_WRITE = 0x400;
        /// A transfer reads.
        const TRANSFER_READ = 0x800;
        /// A transfer writes.
        const TRANSFER_WRITE = 0x1000;
        /// The host reads.
        const HOST_READ = 0x2000;
        /// The host writes.
        const HOST_WRITE = 0x4000;
    }
}

impl AccessMask {
    /// Whether it has any bit that is not known to be a read.
    pub(crate) fn writes(self) -> bool {
        // `SHADER_READ` and `MEMORY_READ` are reads too, though no scope here has them.
        let reads = self.iter_names().filter(|(name, _)| name.ends_with("_READ"));
        let reads =
            reads.map(|(_, bit)| bit).collect::<Self>() | Self::from_bits_retain(0x20 | 0x8000);
        !reads.contains(self)
    }

    /// Vulkan's number for it.
    pub const fn as_raw(self) -> u64 {
        self.bits()
    }
}

vulkan_enum! {
    /// The values of [`VkImageLayout`](https://docs.vulkan.org/refpages/latest/refpages/source/VkImageLayout.html)
    /// for shaders, attachments, transfers and presenting.
    #[doc(alias = "VkImageLayout")]
    ImageLayout: i32, "VK_IMAGE_LAYOUT_";
    General = 1 "GENERAL",
    ColorAttachmentOptimal = 2 "COLOR_ATTACHMENT_OPTIMAL",
    DepthStencilAttachmentOptimal = 3 "DEPTH_STENCIL_ATTACHMENT_OPTIMAL",
    DepthStencilReadOnlyOptimal = 4 "DEPTH_STENCIL_READ_ONLY_OPTIMAL",
    ShaderReadOnlyOptimal = 5 "SHADER_READ_ONLY_OPTIMAL",
    TransferSrcOptimal = 6 "TRANSFER_SRC_OPTIMAL",
    TransferDstOptimal = 7 "TRANSFER_DST_OPTIMAL",
    PresentSrc = 1_000_001_002 "PRESENT_SRC" "_KHR",
    SharedPresent = 1_000_111_000 "SHARED_PRESENT" "_KHR",
    DepthReadOnlyStencilAttachmentOptimal = 1_000_117_000 "DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL",
    DepthAttachmentStencilReadOnlyOptimal = 1_000_117_001 "DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL",
    RenderingLocalRead = 1_000_232_000 "RENDERING_LOCAL_READ",
    DepthAttachmentOptimal = 1_000_241_000 "DEPTH_ATTACHMENT_OPTIMAL",
    DepthReadOnlyOptimal = 1_000_241_001 "DEPTH_READ_ONLY_OPTIMAL",
    StencilAttachmentOptimal = 1_000_241_002 "STENCIL_ATTACHMENT_OPTIMAL",
    StencilReadOnlyOptimal = 1_000_241_003 "STENCIL_READ_ONLY_OPTIMAL",
    ReadOnlyOptimal = 1_000_314_000 "READ_ONLY_OPTIMAL",
    AttachmentOptimal = 1_000_314_001 "ATTACHMENT_OPTIMAL",
    AttachmentFeedbackLoopOptimal = 1_000_339_000 "ATTACHMENT_FEEDBACK_LOOP_OPTIMAL" "_EXT",
}
