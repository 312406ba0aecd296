//! [`Program`], and all its public methods.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::linked::Linked;
use super::parameter::Declarations;
use super::roots::Declaration;
use super::warnings::{self, Warning};
use super::{
    BarrierScope, Change, DescriptorWrites, Heaps, LinkedStage, Parameter, Pointer, Resource,
    ShaderOutput, names, pointers, reload,
};
use crate::error::Result;
use crate::pipeline::{Builder, PipelineLayout, ShaderInput};
use crate::reflect::block::merged::Merged;
use crate::reflect::names::Site;
use crate::reflect::{EntryPoint, SpecConstant};
use crate::requirements::Requirements;
use crate::vulkan::{DescriptorType, Stage};

/// The stages of a pipeline, checked against each other, with their layout and their names.
///
/// It owns all that it needs, and a clone is cheap. With the feature `serde` it can be stored, so a
/// build script can link it. The stored form has the code too.
///
/// ```
/// use spirv_lens::{Module, Program};
///
/// let bytes = std::fs::read("fixtures/faults/slang-material.slang.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let program = Program::builder(module.entry_points()).link()?;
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

impl Program {
    /// Starts on a program for these stages, which [`link`](Builder::link) makes. It is the same
    /// builder as that of a [layout alone](PipelineLayout::builder).
    ///
    /// ```
    /// # use spirv_lens::Program;
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// let stages = [vert.entry_point("main")?, frag.entry_point("main")?];
    /// let program = Program::builder(stages).runtime_array_count(1024).link()?;
    /// assert_eq!((program.stages().len(), program.layout().sets().len()), (2, 3));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn builder<'m>(entry_points: impl IntoIterator<Item = EntryPoint<'m>>) -> Builder<'m> {
        PipelineLayout::builder(entry_points)
    }

    /// The layout to create the pipeline with.
    pub fn layout(&self) -> &PipelineLayout {
        &self.0.layout
    }

    /// The entry points, in the order in which they were given.
    pub fn stages(&self) -> &[LinkedStage] {
        &self.0.stages
    }

    /// The entry point of a stage. `None` if it has none, or several, as a module of many kernels
    /// does: pick one of those from [`stages`](Self::stages) by its name.
    pub fn stage(&self, stage: Stage) -> Option<&LinkedStage> {
        let mut all = self.stages().iter().filter(|linked| linked.stage() == stage);
        let first = all.next()?;
        let is_repeat =
            |it: &LinkedStage| it.module_index == first.module_index && it.name == first.name;
        all.all(is_repeat).then_some(first)
    }

    /// What the vertex stage reads, for a [`VertexLayout`](crate::pipeline::VertexLayout); empty without one.
    ///
    /// ```
    /// # use spirv_lens::pipeline::{VertexLayout, VertexStream};
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let stages = [vert.entry_point("main")?, frag.entry_point("main")?];
    /// # let program = spirv_lens::Program::builder(stages).runtime_array_count(16).link()?;
    /// // A vec3, a vec3 and a vec2, in one buffer.
    /// let streams = [VertexStream::per_vertex(["position", "normal", "coords"])];
    /// let layout = VertexLayout::new(program.vertex_inputs(), &streams)?;
    /// assert_eq!(layout.buffers()[0].stride(), 32);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn vertex_inputs(&self) -> &[ShaderInput] {
        self.stage(Stage::Vertex).map_or(&[], |vertex| &vertex.inputs)
    }

    /// What the fragment stage writes to color attachments, by location; empty without that stage.
    ///
    /// `None` if that is unknown: the program was stored in format 1, or its outputs conflict.
    ///
    /// ```
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let stages = [vert.entry_point("main")?, frag.entry_point("main")?];
    /// # let program = spirv_lens::Program::builder(stages).runtime_array_count(16).link()?;
    /// // layout(location = 0) out vec4 shade;
    /// let shade = &program.color_outputs().ok_or("unknown")?[0];
    /// assert_eq!((shade.name(), shade.location(), shade.components()), (Some("shade"), 0, 4));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn color_outputs(&self) -> Option<&[ShaderOutput]> {
        self.stage(Stage::Fragment).map_or(Some(&[]), LinkedStage::color_outputs)
    }

    /// The specialization constants that the modules declare. One that several have under one id,
    /// name and type is given once. `None` if the program was stored in format 1.
    pub fn spec_constants(&self) -> Option<impl Iterator<Item = SpecConstant<'_>> + Clone> {
        if self.0.lacks_later_facts {
            return None;
        }
        let mut seen = HashSet::new();
        let all = self.0.modules.iter().flat_map(|module| module.spec_constants());
        Some(all.filter(move |it| seen.insert((it.spec_id(), it.name(), it.scalar_type()))))
    }

    /// The descriptor heaps that the code indexes itself, without a set and binding. `None` if the
    /// program was stored in format 1.
    pub fn indexed_heaps(&self) -> Option<Heaps> {
        self.stages().iter().map(LinkedStage::indexed_heaps).collect()
    }

    /// What Vulkan lets pass in this program, and is almost surely a mistake. The first call works it out.
    ///
    /// A program that was stored in format 1 has none.
    ///
    /// ```
    /// # use spirv_lens::{Program, program::Warning};
    /// # let bytes = std::fs::read("fixtures/reports/crossed-semantics.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/reports/crossed-semantics.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// // The vertex stage writes TINT and then GLOW. The fragment stage reads GLOW and then TINT.
    /// let program = Program::builder([vert.entry_point("main")?, frag.entry_point("main")?]).link()?;
    /// assert_eq!(program.warnings().len(), 2);
    /// assert!(program.warnings().all(|it| matches!(it, Warning::CrossedVarying { .. })));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn warnings(&self) -> impl ExactSizeIterator<Item = &Warning> + Clone {
        self.0.warnings.get_or_init(|| warnings::find(self)).iter()
    }

    /// What a device must have for the stages and the layout together.
    ///
    /// ```
    /// # use spirv_lens::requirements::ApiVersion;
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let stages = [vert.entry_point("main")?, frag.entry_point("main")?];
    /// # let program = spirv_lens::Program::builder(stages).runtime_array_count(16).link()?;
    /// // uniform sampler2D decals[];
    /// let enabled = program.requirements().enable(ApiVersion::V1_3)?;
    /// assert!(enabled.features().any(|(_, name)| name == "runtimeDescriptorArray"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn requirements(&self) -> &Requirements {
        self.0.requirements.get_or_init(|| {
            let entries = self.stages().iter().filter_map(LinkedStage::entry);
            Requirements::of_pipeline(entries, Some(self.layout()))
        })
    }

    /// The descriptor at a [path](Self#paths), such as `material.layers[1].map`. Without its last
    /// indices, an array stands for all those elements.
    ///
    /// ```
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let stages = [vert.entry_point("main")?, frag.entry_point("main")?];
    /// # let program = spirv_lens::Program::builder(stages).runtime_array_count(16).link()?;
    /// // layout(set = 2, binding = 0) uniform sampler2D decals[]; with a count of 16
    /// let one = program.resource("decals[5]")?;
    /// assert_eq!((one.set(), one.binding(), one.element(), one.count()), (2, 0, 5, 1));
    /// assert_eq!(program.resource("decals")?.count(), 16);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
        names::resource(self, &Site::Binding(set, binding).to_string())
    }

    /// Every resource in the layout that a stage declares, by set and binding. An array is one
    /// item, but a resource in an array of structs has one for each struct, if they hold a value too.
    ///
    /// ```
    /// # let bytes = std::fs::read("fixtures/forward.vert.spv")?;
    /// # let vert = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/forward.frag.spv")?;
    /// # let frag = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let stages = [vert.entry_point("main")?, frag.entry_point("main")?];
    /// # let program = spirv_lens::Program::builder(stages).runtime_array_count(16).link()?;
    /// let paths: Vec<_> = program.resources().map(|it| it.path().to_owned()).collect();
    /// assert_eq!(paths, ["camera", "lighting", "albedo", "decals"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn resources(&self) -> impl Iterator<Item = Resource> + Clone {
        names::resources(self)
    }

    /// The value at a [path](Self#paths) in a buffer, in push constants or behind a pointer, such as
    /// `material.layers[1].rough`. Look it up once and keep it.
    ///
    /// ```
    /// # let bytes = std::fs::read("fixtures/particles.comp.spv")?;
    /// # let module = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let program = spirv_lens::Program::builder(module.entry_points()).link()?;
    /// // layout(push_constant) uniform Step { vec3 force; float seconds; } tick;
    /// let seconds = program.parameter("tick.seconds")?;
    /// let mut push = [0; 16];
    /// seconds.write(&mut push, 0.25_f32)?;
    /// assert_eq!(push[12..], 0.25_f32.to_le_bytes());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
    /// ```
    /// # let bytes = std::fs::read("fixtures/sets/scene.vert.spv")?;
    /// # let module = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let program = spirv_lens::Program::builder(module.entry_points()).link()?;
    /// let paths: Vec<_> = program.parameters()?.map(|it| it.path().to_owned()).collect();
    /// assert_eq!(paths, ["frame.viewProjection", "draw.model"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If structs are nested so that the list would exceed its limit.
    pub fn parameters(&self) -> Result<impl Iterator<Item = Parameter> + Clone> {
        names::parameters(self)
    }

    /// The device address at a [path](Self#paths), such as `pc.materials` or `pc.scene.lamps`, with
    /// what lies behind it.
    ///
    /// # Errors
    ///
    /// As [`parameter`](Self::parameter), and if that is not one device address.
    pub fn pointer(&self, path: &str) -> Result<Pointer> {
        Pointer::new(&self.parameter(path)?)
    }

    /// Every pointer, each before those behind it. They are made as they are read, and there may be
    /// very many. A pointer to a type that is already on its way is listed, and not entered.
    pub fn pointers(&self) -> impl Iterator<Item = Pointer> + Clone {
        pointers::all(self)
    }

    /// Starts a list of descriptors for the sets, which are given by name.
    ///
    /// ```
    /// # use spirv_lens::{DescriptorType, program::Descriptor};
    /// # let bytes = std::fs::read("fixtures/particles.comp.spv")?;
    /// # let module = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let program = spirv_lens::Program::builder(module.entry_points()).link()?;
    /// # let buffer = 1;
    /// let mut writes = program.descriptor_writes();
    /// writes.write("swarm", Descriptor::Buffer { buffer, offset: 0, range: 4096 })?;
    ///
    /// let write = writes.in_set(0).next().ok_or("no write")?;
    /// assert_eq!((write.binding(), write.descriptor_type()), (0, DescriptorType::StorageBuffer));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "vkUpdateDescriptorSets")]
    pub fn descriptor_writes(&self) -> DescriptorWrites {
        DescriptorWrites::new(self.clone())
    }

    /// The program's side of a barrier for all memory behind device addresses. It is the union of
    /// [each pointer's](Pointer::barrier_scope), and of addresses that the code makes from numbers.
    pub fn device_address_scope(&self) -> BarrierScope {
        let stages = self.stages().iter().map(|it| (it.stage(), it.device_address_access()));
        BarrierScope::of(DescriptorType::StorageBuffer, stages)
    }

    /// The shader record of one of the [`stages`](Self::stages), by its position. Each stage's record
    /// is its own, whatever the others call theirs. `None` if it has none.
    pub fn record(&self, stage: usize) -> Option<Parameter> {
        let stage = self.stages().get(stage)?;
        let mut own = self.declared_at(Site::Record).filter(|&index| {
            let Declaration { module, variable, uses, .. } = *self.declaration(index);
            // Without code, only the kind of stage says whose record it is.
            let is_used = match stage.entry() {
                Some(entry) => entry.shader_record().is_some_and(|it| it.index == variable),
                None => uses.stages.contains(stage.stage.into()),
            };
            module == stage.module_index && is_used
        });
        let declaration = own.next().filter(|_| own.next().is_none())?;
        let record = Merged::new(declaration, self.variable(declaration).block()?.contents());
        Some(Parameter::new(
            self,
            self.numbered_path(declaration).into(),
            0,
            Declarations::of(&record),
        ))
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
    /// What it cannot compare, it reports as [`ChangeKind::Unknown`](super::ChangeKind::Unknown). That
    /// includes things of one type without names, which may have traded places when the code changed.
    ///
    /// ```
    /// # use spirv_lens::{Program, program::Invalidated};
    /// # let bytes = std::fs::read("fixtures/faults/reload-before.comp.spv")?;
    /// # let before = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let bytes = std::fs::read("fixtures/faults/reload-after.comp.spv")?;
    /// # let after = spirv_lens::Module::from_bytes(&bytes)?;
    /// # let old = Program::builder(before.entry_points()).link()?;
    /// # let new = Program::builder(after.entry_points()).link()?;
    /// // Among other edits, `sky` was a sampler2D and is a samplerCube.
    /// let sky = old.changes(&new).find(|it| it.path() == Some("sky")).ok_or("no change")?;
    /// assert!(sky.invalidates().contains(Invalidated::DESCRIPTORS));
    ///
    /// let stale: Invalidated = old.changes(&new).map(|change| change.invalidates()).collect();
    /// assert!(!stale.contains(Invalidated::LAYOUT));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("hot_reload", "diff"))]
    pub fn changes(
        &self,
        reloaded: &Self,
    ) -> impl ExactSizeIterator<Item = Change> + Clone + use<> {
        reload::changes(self, reloaded).into_iter()
    }
}

/// Two programs are equal if their stored forms are: their layouts, stages and code, apart from source
/// text and debug information.
impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.fingerprint() == other.fingerprint()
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
