//! Shader stages.

use std::fmt;

use spirv::ExecutionModel;

use super::vulkan_enum;

vulkan_enum! {
    /// One shader stage: a [`VkShaderStageFlagBits`](https://docs.vulkan.org/refpages/latest/refpages/source/VkShaderStageFlagBits.html).
    #[doc(alias = "VkShaderStageFlagBits")]
    Stage: u32, "VK_SHADER_STAGE_";
    Vertex = 0x1 "VERTEX" "_BIT",
    TessellationControl = 0x2 "TESSELLATION_CONTROL" "_BIT",
    TessellationEvaluation = 0x4 "TESSELLATION_EVALUATION" "_BIT",
    Geometry = 0x8 "GEOMETRY" "_BIT",
    Fragment = 0x10 "FRAGMENT" "_BIT",
    Compute = 0x20 "COMPUTE" "_BIT",
    Task = 0x40 "TASK" "_BIT_EXT",
    Mesh = 0x80 "MESH" "_BIT_EXT",
    Raygen = 0x100 "RAYGEN" "_BIT_KHR",
    AnyHit = 0x200 "ANY_HIT" "_BIT_KHR",
    ClosestHit = 0x400 "CLOSEST_HIT" "_BIT_KHR",
    Miss = 0x800 "MISS" "_BIT_KHR",
    Intersection = 0x1000 "INTERSECTION" "_BIT_KHR",
    Callable = 0x2000 "CALLABLE" "_BIT_KHR",
}

impl Stage {
    /// For a sentence: "closest-hit".
    fn adjective(self) -> String {
        self.name().to_ascii_lowercase().replace('_', "-")
    }

    /// "a closest-hit stage"
    pub(crate) fn a_stage(self) -> String {
        let article = if matches!(self, Self::AnyHit | Self::Intersection) { "an" } else { "a" };
        format!("{article} {} stage", self.adjective())
    }

    /// "the closest-hit stage"
    pub(crate) fn the_stage(self) -> String {
        format!("the {} stage", self.adjective())
    }

    pub(crate) fn of(model: ExecutionModel) -> Option<Self> {
        Some(match model {
            ExecutionModel::Vertex => Self::Vertex,
            ExecutionModel::TessellationControl => Self::TessellationControl,
            ExecutionModel::TessellationEvaluation => Self::TessellationEvaluation,
            ExecutionModel::Geometry => Self::Geometry,
            ExecutionModel::Fragment => Self::Fragment,
            ExecutionModel::GLCompute => Self::Compute,
            ExecutionModel::TaskNV | ExecutionModel::TaskEXT => Self::Task,
            ExecutionModel::MeshNV | ExecutionModel::MeshEXT => Self::Mesh,
            ExecutionModel::RayGenerationKHR => Self::Raygen,
            ExecutionModel::AnyHitKHR => Self::AnyHit,
            ExecutionModel::ClosestHitKHR => Self::ClosestHit,
            ExecutionModel::MissKHR => Self::Miss,
            ExecutionModel::IntersectionKHR => Self::Intersection,
            ExecutionModel::CallableKHR => Self::Callable,
            ExecutionModel::Kernel => return None,
        })
    }
}

bitflags::bitflags! {
    /// A set of shader stages: a `VkShaderStageFlags`.
    #[doc(alias = "VkShaderStageFlags")]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Stages: u32 {
        /// [`Stage::Vertex`]
        const VERTEX = Stage::Vertex.as_raw();
        /// [`Stage::TessellationControl`]
        const TESSELLATION_CONTROL = Stage::TessellationControl.as_raw();
        /// [`Stage::TessellationEvaluation`]
        const TESSELLATION_EVALUATION = Stage::TessellationEvaluation.as_raw();
        /// [`Stage::Geometry`]
        const GEOMETRY = Stage::Geometry.as_raw();
        /// [`Stage::Fragment`]
        const FRAGMENT = Stage::Fragment.as_raw();
        /// [`Stage::Compute`]
        const COMPUTE = Stage::Compute.as_raw();
        /// [`Stage::Task`]
        const TASK = Stage::Task.as_raw();
        /// [`Stage::Mesh`]
        const MESH = Stage::Mesh.as_raw();
        /// [`Stage::Raygen`]
        const RAYGEN = Stage::Raygen.as_raw();
        /// [`Stage::AnyHit`]
        const ANY_HIT = Stage::AnyHit.as_raw();
        /// [`Stage::ClosestHit`]
        const CLOSEST_HIT = Stage::ClosestHit.as_raw();
        /// [`Stage::Miss`]
        const MISS = Stage::Miss.as_raw();
        /// [`Stage::Intersection`]
        const INTERSECTION = Stage::Intersection.as_raw();
        /// [`Stage::Callable`]
        const CALLABLE = Stage::Callable.as_raw();
        /// `VK_SHADER_STAGE_ALL_GRAPHICS`: vertex to fragment, without task and mesh.
        const ALL_GRAPHICS = 0x1f;
        /// `VK_SHADER_STAGE_ALL`: every stage, those of future extensions included.
        const ALL = 0x7fff_ffff;
    }
}

impl Stages {
    /// The bits of every [`Stage`].
    const KNOWN: Self = Self::from_bits_retain(2 * Stage::Callable.as_raw() - 1);

    /// Vulkan's number for it.
    pub const fn as_raw(self) -> u32 {
        self.bits()
    }

    /// Each stage in the set, in the order of their bits.
    pub fn each(self) -> impl Iterator<Item = Stage> + Clone {
        // Each step clears the lowest bit.
        let next = |bits: &u32| Some(bits & bits.wrapping_sub(1));
        std::iter::successors(Some(self.bits()), next)
            .take_while(|&bits| bits != 0)
            .filter_map(|bits| Stage::from_raw(1 << bits.trailing_zeros()))
    }

    /// Whether a layout may have this mask: `ALL`, or some of the bits that Vulkan defines (09465).
    pub(crate) fn is_valid(self) -> bool {
        // Subpass shading and cluster culling, which Vulkan defines and `Stage` does not have.
        const HUAWEI: Stages = Stages::from_bits_retain(1 << 14 | 1 << 19);
        self == Self::ALL || (!self.is_empty() && Self::KNOWN.union(HUAWEI).contains(self))
    }

    /// `!FRAGMENT` keeps the bits that `ALL` has for future stages, and only `ALL` may have those.
    pub(crate) fn without_future_stages(self) -> Self {
        let is_complement = self != Self::ALL && self.union(Self::KNOWN) == Self::ALL;
        if is_complement { self & Self::KNOWN } else { self }
    }
}

impl From<Stage> for Stages {
    fn from(stage: Stage) -> Self {
        Self::from_bits_retain(stage.as_raw())
    }
}

/// The names joined by `|`, as in `VERTEX|FRAGMENT`.
impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::ALL {
            return f.pad("ALL");
        }
        f.pad(&self.each().map(Stage::name).collect::<Vec<_>>().join("|"))
    }
}
