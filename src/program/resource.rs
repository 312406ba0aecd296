//! [`Resource`]: a descriptor, or an array of them, that a path leads to.

use std::sync::Arc;

use super::backing::{self, Backing};
use super::names::{Anchor, Elements, indices_of};
use super::{BarrierScope, Program};
use crate::error::{Result, bail, quoted};
use crate::pipeline::Slot;
use crate::reflect::{Access, Block, Image, Segment, Site, path};
use crate::vulkan::{DescriptorType, Stages};

/// One descriptor of a [`Program`], or a run of them in an array. It borrows nothing.
///
/// ```
/// # use spirv_lens::{Access, DescriptorType, Stages};
#[doc = given!(program)]
/// // layout(set = 1, binding = 0) uniform sampler2D albedo;
/// let albedo = program.resource("albedo")?;
/// assert_eq!((albedo.set(), albedo.binding()), (1, 0));
/// assert_eq!(albedo.descriptor_type(), DescriptorType::CombinedImageSampler);
/// assert_eq!((albedo.stages(), albedo.access()), (Stages::FRAGMENT, Access::READ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Resource {
    pub(super) program: Program,
    /// For people. It decides nothing.
    path: Arc<str>,
    /// How the path starts, which says whether it means one variable, a name or the whole binding.
    anchor: Anchor,
    /// The one that the path names; others may share its binding.
    declaration: usize,
    set: u32,
    slot: Slot,
    elements: Elements,
}

impl Resource {
    /// `None` for push constants and shader records, which have no descriptor.
    pub(super) fn new(
        program: &Program,
        path: &str,
        anchor: Anchor,
        declaration: usize,
        elements: Elements,
    ) -> Option<Self> {
        let (set, slot) = program.slot_of(declaration)?;
        let program = program.clone();
        Some(Self { program, path: path.into(), anchor, declaration, set, slot, elements })
    }

    /// The path that leads to it.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The number of the descriptor set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The number of the binding within the set.
    pub fn binding(&self) -> u32 {
        self.slot.binding()
    }

    /// The first element of the binding that the path stands for; 0 outside an array.
    #[doc(alias = "dstArrayElement")]
    pub fn element(&self) -> u32 {
        self.elements.first
    }

    /// The number of elements that the path stands for: 1, unless it leaves out an index.
    pub fn count(&self) -> u32 {
        self.elements.count
    }

    /// The type to write descriptors with: the layout's, after overrides. In a mutable binding, it
    /// is the one among the binding's types that this variable needs.
    pub fn descriptor_type(&self) -> DescriptorType {
        backing::written_type(self.slot, self.program.variable(self.declaration))
    }

    /// The same elements of a mutable binding, as descriptors of one of its types. Slang gives all
    /// the variables there one name, so a path does not tell them apart.
    ///
    /// # Errors
    ///
    /// If no stage declares a variable of that type there.
    pub fn with_type(&self, ty: DescriptorType) -> Result<Self> {
        let site = Site::Binding(self.set, self.binding());
        let mut declared = self.program.declared_at(site).map(|index| self.through(index));
        let Some(found) = declared.find(|it| it.descriptor_type() == ty) else {
            bail!(NotFound, "no stage declares {} with the type {ty}", quoted(&self.path));
        };
        let indices = indices_of(&self.program, found.declaration, self.element());
        let indices = indices.into_iter().take(self.elements.depth).map(Segment::Index);
        let path = path::joined(&self.program.numbered_path(found.declaration), indices);
        Ok(Self { path: path.into(), anchor: Anchor::Declaration, ..found })
    }

    /// The program's side of a barrier for it, from what the code does. Where the path stands for
    /// several types of a mutable binding, it covers them all and has no image layout.
    ///
    /// ```
    /// # use spirv_lens::vulkan::{AccessMask, PipelineStages};
    #[doc = given!(program of "particles.comp")]
    /// // A compute shader reads and writes this storage buffer.
    /// let scope = program.resource("swarm")?.barrier_scope();
    /// assert_eq!(scope.stage_mask(), PipelineStages::COMPUTE_SHADER);
    /// assert_eq!(scope.access_mask(), AccessMask::SHADER_STORAGE_READ | AccessMask::SHADER_STORAGE_WRITE);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn barrier_scope(&self) -> BarrierScope {
        let alternatives = self.alternatives();
        alternatives.iter().map(Self::own_scope).fold(self.own_scope(), BarrierScope::union)
    }

    /// The binding as the layout has it.
    pub fn slot(&self) -> Slot {
        self.slot
    }

    /// The stages that statically use it. The [slot](Self::slot) may have more.
    pub fn stages(&self) -> Stages {
        self.backing().uses.stages
    }

    /// What the code of all stages does with it, through any variable that shares the descriptor.
    pub fn access(&self) -> Access {
        self.access_in(Stages::ALL)
    }

    /// What the code of these stages does with it.
    pub fn access_in(&self, stages: Stages) -> Access {
        self.backing().uses.access_in(stages)
    }

    /// For an image or a texel buffer, what its view must be like.
    pub fn image(&self) -> Option<Image<'_>> {
        let own = self.program.binding(self.declaration).image();
        own.or_else(|| self.program.binding(self.backing().image?).image())
    }

    /// For an input attachment, its index in the subpass.
    pub fn input_attachment_index(&self) -> Option<u32> {
        self.program.binding(self.declaration).input_attachment_index()
    }

    /// Whether it takes part in sampling with a depth comparison.
    pub fn is_depth_compared(&self) -> bool {
        self.backing().uses.is_depth_compared
    }

    /// For a buffer, its layout. Where stages declare different parts of it, this is the largest.
    pub fn block(&self) -> Option<Block<'_>> {
        self.program.variable(self.backing().blocks?.largest).block()
    }

    /// For a buffer, the bytes that every stage needs of it, without any runtime array; `None` for
    /// anything else, and if the device decides.
    ///
    /// ```
    #[doc = given!(program)]
    /// // uniform Camera { mat4 view_projection; vec3 eye; } camera;
    /// assert_eq!(program.resource("camera")?.buffer_size(), Some(64 + 12));
    /// assert_eq!(program.resource("albedo")?.buffer_size(), None);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn buffer_size(&self) -> Option<u64> {
        self.backing().blocks?.size
    }

    /// The root that its path names; `None` if that stands for all at a binding.
    pub(super) fn named_root(&self) -> Option<usize> {
        (self.anchor != Anchor::Site).then(|| self.program.root_of(self.declaration))
    }

    pub(super) fn is_in_array(&self) -> bool {
        self.program.variable(self.declaration).ty().dimensions().next().is_some()
    }

    /// The same descriptors, named through another declaration of the binding.
    fn through(&self, declaration: usize) -> Self {
        Self { declaration, ..self.clone() }
    }

    /// In a mutable binding, one resource for each type that the path may mean; otherwise none.
    pub(super) fn alternatives(&self) -> Vec<Self> {
        let firsts = match self.anchor {
            Anchor::Name => &self.backing().types_of_name[..],
            Anchor::Site => &self.backing().types_of_binding,
            Anchor::Declaration => &[],
        };
        firsts.iter().map(|&index| self.through(index)).collect()
    }

    /// For descriptors of its own type alone.
    fn own_scope(&self) -> BarrierScope {
        let uses = self.backing().uses;
        let stages = uses.stages.each().map(|stage| (stage, uses.access_in(stage.into())));
        BarrierScope::of(self.descriptor_type(), stages)
    }

    fn backing(&self) -> &Backing {
        self.program.backing(self.declaration)
    }
}

debug_by_accessors!(Resource: path set binding element descriptor_type);
