//! A linked pipeline with its names: where each parameter goes, and what a reload changed.
//!
//! It starts at [`Builder::link`](crate::pipeline::Builder::link), which gives a [`Program`].
//! A [`SharedSet`] is one descriptor set of several programs, and a [`Bundle`] has all of an engine's.

mod backing;
mod barrier;
mod blocks;
mod bundle;
mod code;
mod descriptors;
mod link;
mod names;
mod parameter;
mod pointers;
mod reload;
mod resource;
mod roots;
mod shared;
mod stage;
#[cfg(feature = "serde")]
mod stored;
mod warnings;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use self::backing::Backing;
pub use self::barrier::BarrierScope;
pub use self::bundle::{Bundle, BundleBuilder, BundleChange, BundleWarning};
pub use self::descriptors::{
    Descriptor, DescriptorWrite, DescriptorWrites, TemplateEntry, UpdateTemplate,
};
use self::names::Index;
use self::parameter::Declarations;
pub use self::parameter::{Parameter, Place};
pub use self::pointers::Pointer;
use self::pointers::Traced;
pub use self::reload::{Change, ChangeKind, Invalidated};
pub use self::resource::Resource;
use self::roots::{Declaration, Root, Roots};
pub use self::shared::SharedSet;
pub use self::stage::{Heaps, LinkedStage};
pub use self::warnings::Warning;
use crate::error::Result;
use crate::hash::fingerprint;
use crate::limits::Budget;
use crate::module::Module;
pub use crate::pipeline::ShaderOutput;
use crate::pipeline::{Builder, PipelineLayout, ShaderInput, Slot};
use crate::reflect::{Binding, EntryPoint, Merged, Site, SpecConstant, Variable};
use crate::requirements::Requirements;
use crate::sort::Sort;
use crate::vulkan::{DescriptorType, Stage};

/// The stages of a pipeline, checked against each other, with their layout and their names.
///
/// It owns all that it needs, and a clone is cheap. With the feature `serde` it can be stored, so a
/// build script can link it. The stored form has the code too.
///
/// ```
/// use spirv_lens::{Module, Program};
///
/// let bytes = std::fs::read("fixtures/compiler-habits/slang-material.slang.spv")?;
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
pub struct Program(Arc<Linked>);

impl Program {
    /// Starts on a program for these stages, which [`link`](Builder::link) makes. It is the same
    /// builder as that of a [layout alone](PipelineLayout::builder).
    ///
    /// ```
    /// # use spirv_lens::Program;
    #[doc = given!(vert = "forward.vert", frag = "forward.frag")]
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
    #[doc = given!(program)]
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
    #[doc = given!(program)]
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
    #[doc = given!(vert = "stage-pairs/crossed-semantics.vert", frag = "stage-pairs/crossed-semantics.frag")]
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
    #[doc = given!(program)]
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
    #[doc = given!(program)]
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
    #[doc = given!(program)]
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
    #[doc = given!(program of "particles.comp")]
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
    #[doc = given!(program of "sets/scene.vert")]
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
    #[doc = given!(program of "particles.comp")]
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
        let path = self.numbered_path(declaration).into();
        Some(Parameter::new(self, path, 0, Declarations::of(&record)))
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
    /// What it cannot compare, it reports as [`ChangeKind::Unknown`]. That
    /// includes things of one type without names, which may have traded places when the code changed.
    ///
    /// ```
    /// # use spirv_lens::{Program, program::Invalidated};
    #[doc = given!(before = "compiler-habits/reload-before.comp", after = "compiler-habits/reload-after.comp")]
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

debug_by_accessors!(Program: stages layout);

/// A fact that comes from the code is worked out when it is first asked for. A program that was
/// loaded from format 1 or 2 has no code, so there it is set from the start.
#[derive(Default)]
struct Linked {
    /// Shared among the variants of a family.
    layout: Arc<PipelineLayout>,
    /// Those of a program without code have declarations only.
    modules: Vec<Module<'static>>,
    stages: Vec<LinkedStage>,
    /// Sorted by site, and within a site the used ones first.
    declarations: Vec<Declaration>,
    /// Where the builder allowed the stages to disagree; sorted.
    aliased: Vec<Site>,
    /// The shared sets in which it has left out the bindings that only other programs use.
    pruned_sets: Vec<u32>,
    /// What it was loaded from, if that was format 1 or 2.
    #[cfg(feature = "serde")]
    earlier: Option<stored::Earlier>,
    /// Whether it was stored in format 1, which has no color outputs, constants, heaps, alignments
    /// or warnings.
    lacks_later_facts: bool,
    requirements: OnceLock<Requirements>,
    /// In a program of format 2, for each module, the names of pointees with their alignments.
    stored_alignments: Vec<Vec<(String, u32)>>,
    /// For a shared set, which has no stages of its own, those of its programs.
    sharing_stages: Vec<LinkedStage>,
    warnings: OnceLock<Vec<Warning>>,
    // The rest follows from the above, and is never stored.
    names: OnceLock<Index>,
    roots: OnceLock<Roots>,
    backings: OnceLock<Vec<Backing>>,
    traced: OnceLock<Vec<Traced>>,
    weight: OnceLock<usize>,
    fingerprint: OnceLock<[u64; 2]>,
}

impl Program {
    fn new(linked: Linked) -> Self {
        debug_assert!(linked.declarations.is_sorted_by_key(Declaration::key));
        Self(Arc::new(linked))
    }

    pub(crate) fn modules(&self) -> &[Module<'static>] {
        &self.0.modules
    }

    /// For each module, what tells its code from any other; `None` if the program was stored without code.
    fn code_digests(&self) -> impl Iterator<Item = Option<[u64; 2]>> {
        let has_code = self.has_code();
        self.0.modules.iter().map(move |module| has_code.then(|| code::digest(module)))
    }

    fn declaration(&self, index: usize) -> &Declaration {
        &self.0.declarations[index]
    }

    fn variable(&self, declaration: usize) -> Variable<'_> {
        let declaration = self.declaration(declaration);
        self.0.modules[declaration.module as usize].variable_at(declaration.variable)
    }

    fn binding(&self, declaration: usize) -> Binding<'_> {
        Binding { variable: self.variable(declaration) }
    }

    /// The indices of the declarations at a site.
    fn declared_at(&self, site: Site) -> Range<usize> {
        let all = &self.0.declarations;
        all.partition_point(|it| it.site < site)..all.partition_point(|it| it.site <= site)
    }

    /// The set and the slot of a declaration that is bound through a descriptor.
    fn slot_of(&self, declaration: usize) -> Option<(u32, Slot)> {
        let (set, binding) = self.declaration(declaration).site.binding()?;
        Some((set, self.layout().sets().get(set as usize)?.binding(binding)?))
    }

    fn roots(&self) -> &[Root] {
        &self.0.roots.get_or_init(|| roots::of(self)).list
    }

    fn root_of(&self, declaration: usize) -> usize {
        self.0.roots.get_or_init(|| roots::of(self)).of_declaration[declaration]
    }

    fn backing(&self, declaration: usize) -> &Backing {
        &self.0.backings.get_or_init(|| backing::of(self))[declaration]
    }

    /// False if it was loaded from format 1 or 2.
    pub(crate) fn has_code(&self) -> bool {
        self.users().iter().all(|stage| stage.entry.is_some())
    }

    fn traced(&self) -> &[Traced] {
        self.0.traced.get_or_init(|| pointers::trace(self))
    }

    /// The stages whose code uses its declarations.
    fn users(&self) -> &[LinkedStage] {
        if self.0.stages.is_empty() { &self.0.sharing_stages } else { &self.0.stages }
    }

    /// The number of its declarations and their members. It is the same after storing and loading.
    fn weight(&self) -> usize {
        let members = |index| self.variable(index).ty().without_arrays().members().len();
        *self.0.weight.get_or_init(|| {
            let count = self.0.declarations.len();
            let sum: u64 = (0..count).map(|index| 1 + members(index) as u64).sum();
            // Many declarations may share one wide struct, and no budget may grow with their product.
            let linear = (1 << 21) + 128 * count as u64;
            // The last limit leaves room for the multiples of the weight, also on 32 bits.
            sum.min(linear).min(1 << 26) as usize
        })
    }

    /// The steps for one pass over the program that is not linear by nature.
    fn budget(&self) -> Budget {
        Budget::for_analysis(self.weight() + (1 << 18))
    }

    /// Equal for programs whose stored forms are.
    fn fingerprint(&self) -> [u64; 2] {
        *self.0.fingerprint.get_or_init(|| {
            #[cfg(feature = "serde")]
            if let Some(earlier) = &self.0.earlier {
                return fingerprint(earlier);
            }
            let code_of = |module| (code::digest(module), code::specialization(module));
            let modules = Vec::from_iter(self.0.modules.iter().map(code_of));
            let stages = Vec::from_iter(self.users().iter().map(|it| (it.module_index, it.entry)));
            let mut variables =
                Vec::from_iter(self.0.declarations.iter().map(|it| (it.module, it.variable)));
            variables.order();
            fingerprint(&(self.layout(), modules, stages, variables, &self.0.aliased))
        })
    }
}
