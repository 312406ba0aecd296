//! [`Program`], and all its public methods.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::declaration::{Declaration, Site};
use super::stored::Stored;
use super::{
    BarrierScope, Change, DescriptorWrites, LinkedStage, Parameter, Resource, names, reload,
};
use crate::error::Result;
use crate::module::Module;
use crate::pipeline::{PipelineLayout, ShaderInput};
use crate::reflect::Variable;
use crate::requirements::Requirements;
use crate::vulkan::{DescriptorType, Stage};

/// The stages of a pipeline, checked against each other, with their layout and their names.
///
/// It owns all that it needs, and a clone is cheap. With the feature `serde` it can be stored, so a
/// build script can link it and the game need not reflect. The stored form has no shader code.
///
/// ```
/// use spirv_lens::{Module, PipelineLayout};
///
/// let bytes = std::fs::read("fixtures/faults/slang-material.slang.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let program = PipelineLayout::builder(module.entry_points()).link()?;
///
/// let map = program.resource("material.layers[1].map")?;
/// assert_eq!((map.binding(), map.element()), (1, 1));
///
/// let mut buffer = vec![0; program.resource("material")?.buffer_size().unwrap_or(0) as usize];
/// program.parameter("material.layers[1].rough")?.write(&mut buffer, 0.5_f32)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Paths
///
/// A path is what the source would write to read the thing, in GLSL, HLSL, Slang or WGSL. So the
/// members of an anonymous block or a `cbuffer`, and Slang's loose uniforms, go by their own names.
/// A block's type name works too, where no variable has that name.
///
/// Where names are missing or ambiguous, a path can start with numbers:
///
/// | Path | Meaning |
/// |---|---|
/// | `@0.2` | set 0, binding 2 |
/// | `@push`, `@record` | the push constants, a shader record |
/// | `@0.2.tint`, `@0.2.1[3]` | a member there, by name or by position |
/// | `@push#1.tint` | in the second of the variables that the stages declare there |
#[derive(Clone)]
#[doc(alias = "ProgramLayout")]
pub struct Program(pub(super) Arc<Linked>);

pub(super) struct Linked {
    pub(super) layout: PipelineLayout,
    /// Those of a program that was loaded have declarations only.
    pub(super) modules: Vec<Module<'static>>,
    pub(super) stages: Vec<LinkedStage>,
    /// Sorted by site, and within a site the used ones first.
    pub(super) declarations: Vec<Declaration>,
    /// Set from the start in a program that was loaded.
    pub(super) requirements: OnceLock<Requirements>,
    pub(super) names: names::Cache,
}

impl Program {
    /// The layout to create the pipeline with.
    pub fn layout(&self) -> &PipelineLayout {
        &self.0.layout
    }

    /// The entry points, in the order in which they were given.
    pub fn stages(&self) -> &[LinkedStage] {
        &self.0.stages
    }

    /// The first entry point of a stage.
    pub fn stage(&self, stage: Stage) -> Option<&LinkedStage> {
        self.stages().iter().find(|linked| linked.stage() == stage)
    }

    /// What the vertex stage reads, for a [`VertexLayout`](crate::pipeline::VertexLayout); empty without one.
    pub fn vertex_inputs(&self) -> &[ShaderInput] {
        self.stage(Stage::Vertex).map_or(&[], |vertex| &vertex.inputs)
    }

    /// What a device must have for the stages and the layout together.
    pub fn requirements(&self) -> &Requirements {
        let entries = || self.stages().iter().filter_map(LinkedStage::entry);
        self.0
            .requirements
            .get_or_init(|| Requirements::of_pipeline(entries(), Some(self.layout())))
    }

    /// The descriptor at a [path](Self#paths), such as `material.layers[1].map`. Without its last
    /// indices, an array stands for all those elements.
    ///
    /// # Errors
    ///
    /// If nothing has that path, with the nearest ones, or if several bindings have it, with those.
    pub fn resource(&self, path: &str) -> Result<Resource> {
        names::resource(self, path)
    }

    /// The descriptors at a set and binding.
    ///
    /// # Errors
    ///
    /// If no stage declares that binding, or the layout does not have it.
    pub fn resource_at(&self, set: u32, binding: u32) -> Result<Resource> {
        self.resource(&Site::Binding(set, binding).to_string())
    }

    /// Every resource in the layout that a stage declares, by set and binding. An array is one
    /// item, but a resource in an array of structs has one for each struct, if they hold a value too.
    pub fn resources(&self) -> impl Iterator<Item = Resource> + Clone {
        names::list::resources(self).into_iter()
    }

    /// The value at a [path](Self#paths) in a buffer or in push constants, such as
    /// `material.layers[1].rough`. Look it up once and keep it.
    ///
    /// # Errors
    ///
    /// If nothing has that path, with the nearest ones, or if several places have it, with those.
    pub fn parameter(&self, path: &str) -> Result<Parameter> {
        names::parameter(self, path)
    }

    /// Every value that can be [written](Parameter::write) in one call: each scalar, vector,
    /// matrix and device address, and each array of those.
    ///
    /// An array of up to 64 structs or buffers is listed element by element. Of a longer one, and
    /// of a runtime array, only element 0 is listed.
    ///
    /// # Errors
    ///
    /// If structs are nested so that the list would exceed its limit.
    pub fn parameters(&self) -> Result<impl Iterator<Item = Parameter> + Clone> {
        Ok(names::list::parameters(self)?.into_iter())
    }

    /// Starts a list of descriptors for the sets, which are given by name.
    #[doc(alias = "vkUpdateDescriptorSets")]
    pub fn descriptor_writes(&self) -> DescriptorWrites {
        DescriptorWrites::new(self.clone())
    }

    /// The program's side of a barrier for all memory behind device addresses. A descriptor has
    /// [its own](Resource::barrier_scope).
    pub fn device_address_scope(&self) -> BarrierScope {
        let stages = self.stages().iter().map(|it| (it.stage(), it.device_address_access()));
        BarrierScope::of(DescriptorType::StorageBuffer, stages)
    }

    /// The bytes of the largest ray payload of any stage; `None` if a size is unknown.
    #[doc(alias = "maxPipelineRayPayloadSize")]
    pub fn ray_payload_size(&self) -> Option<u64> {
        self.stages().iter().try_fold(0, |most, it| Some(it.ray_payload_size?.max(most)))
    }

    /// The bytes of the largest hit attribute of any stage; `None` if a size is unknown.
    #[doc(alias = "maxPipelineRayHitAttributeSize")]
    pub fn hit_attribute_size(&self) -> Option<u64> {
        self.stages().iter().try_fold(0, |most, it| Some(it.hit_attribute_size?.max(most)))
    }

    /// What differs in a program that replaces this one, each with what it
    /// [invalidates](Change::invalidates). The pipeline itself must always be created again.
    ///
    /// ```
    /// # use spirv_lens::{Module, PipelineLayout, program::Invalidated};
    /// # let bytes = std::fs::read("fixtures/particles.comp.spv")?;
    /// # let module = Module::from_bytes(&bytes)?;
    /// # let program = PipelineLayout::builder(module.entry_points()).link()?;
    /// # let reloaded = program.clone();
    /// let stale: Invalidated = program.changes(&reloaded).map(|change| change.invalidates()).collect();
    /// assert!(!stale.contains(Invalidated::DESCRIPTORS));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("hot_reload", "diff"))]
    pub fn changes(
        &self,
        reloaded: &Self,
    ) -> impl ExactSizeIterator<Item = Change> + Clone + use<> {
        reload::changes(self, reloaded).into_iter()
    }

    pub(super) fn declaration(&self, index: usize) -> &Declaration {
        &self.0.declarations[index]
    }

    pub(super) fn variable(&self, index: usize) -> Variable<'_> {
        let declaration = self.declaration(index);
        self.0.modules[declaration.module as usize].variable_at(declaration.variable)
    }

    /// The indices of the declarations at a site.
    pub(super) fn declared_at(&self, site: Site) -> std::ops::Range<usize> {
        let all = &self.0.declarations;
        all.partition_point(|it| it.site < site)..all.partition_point(|it| it.site <= site)
    }

    /// The size of what it was made from, for budgets. It is the same after storing and loading.
    pub(super) fn weight(&self) -> usize {
        let members = |index| self.variable(index).ty().without_arrays().members().len();
        (0..self.0.declarations.len()).map(|index| 1 + members(index)).sum()
    }
}

/// Two programs are equal if their stored forms are. So the shaders' code does not count, except
/// through what a program says of it.
impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || Stored::of(self) == Stored::of(other)
    }
}

impl Eq for Program {}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("stages", &self.stages())
            .field("layout", self.layout())
            .finish_non_exhaustive()
    }
}
