//! The counts and slots of a shader for [SDL3 GPU](https://wiki.libsdl.org/SDL3/CategoryGPU).
//!
//! SDL never reads a shader. It makes a layout from the counts that it is given, by a convention of
//! sets and order, and a mistake still yields a pipeline. This computes the counts, and checks the
//! convention.
//!
//! ```
//! use spirv_lens::Module;
//! use spirv_lens::sdl::{SdlKind, SdlShader};
//!
//! let bytes = std::fs::read("fixtures/heaps/sdl-valid-with-unused.frag.spv")?;
//! let module = Module::from_bytes(&bytes)?;
//! let shader = SdlShader::new(module.entry_point("main")?)?;
//! assert_eq!(shader.count(SdlKind::Sampler), 2);
//!
//! let palette = shader.slot("Palette")?;
//! assert_eq!((palette.kind(), palette.index()), (SdlKind::StorageBuffer, 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [The guide](crate::guide::sdl) has the convention.

mod classify;
mod slots;

pub use self::classify::SdlKind;
use self::classify::{Sets, Siblings};
pub use self::slots::SdlSlot;
use crate::error::{Detail, Error, ErrorKind, Result, SdlFault, bail, listed, quoted};
use crate::module::names::BindingNames;
use crate::reflect::compilers::Holders;
use crate::reflect::{Binding, EntryPoint, Variable};
use crate::requirements::{Condition, ConditionKind, Need, Requirements};
use crate::resource::Role;
use crate::vulkan::Stage;

/// An entry point whose resources follow SDL's convention, with the numbers for its
/// `SDL_GPUShaderCreateInfo` or `SDL_GPUComputePipelineCreateInfo`.
///
/// The [module's page](super) has an example.
#[derive(Clone, Debug)]
#[doc(alias("SDL_GPUShaderCreateInfo", "SDL_GPUComputePipelineCreateInfo"))]
pub struct SdlShader<'m> {
    entry: EntryPoint<'m>,
    stage: Stage,
    /// By set and binding.
    slots: Vec<SdlSlot<'m>>,
}

impl<'m> SdlShader<'m> {
    /// Checks the stage and the resources of an entry point, but not what a device must have for its
    /// code: see [`extra_requirements`](Self::extra_requirements) for that.
    ///
    /// # Errors
    ///
    /// One error, with a [detail](Error::details) for every breach that says how to mend it.
    pub fn new(entry: EntryPoint<'m>) -> Result<Self> {
        let Some((stage, sets)) = entry.stage().and_then(|it| Some((it, Sets::of(it)?))) else {
            let mut breaches = Breaches::default();
            let reason = "SDL has only vertex, fragment and compute shaders".to_owned();
            breaches.add(SdlFault::Unsupported, reason);
            return Err(breaches.into_error(entry));
        };
        // Another entry point's bindings may be of any kind, so they are asked only about a gap that
        // has no answer without them.
        let slots = slots_of(entry, sets, Siblings::Ignored)
            .or_else(|error| slots_of(entry, sets, Siblings::FillGaps).map_err(|_| error))?;
        Ok(Self { entry, stage, slots })
    }

    /// The vertex, fragment or compute stage.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The number of slots of a kind. Each of them must be bound, whether the code uses it or not.
    pub fn count(&self, kind: SdlKind) -> u32 {
        let last = self.slots.iter().rfind(|slot| slot.kind() == kind);
        last.map_or(0, |slot| slot.index() + 1)
    }

    /// The workgroup size of a compute shader; `None` for the other stages.
    #[doc(alias = "threadcount_x")]
    pub fn thread_counts(&self) -> Option<[u32; 3]> {
        if self.stage == Stage::Compute { self.entry.workgroup_size() } else { None }
    }

    /// The slot of each variable, by set and binding. A texture and its sampler have the same one,
    /// and a slot whose variable the compiler has dropped is not listed.
    pub fn slots(&self) -> &[SdlSlot<'m>] {
        &self.slots
    }

    /// The slot of the variable with a [name](crate::reflect::BindingKey).
    ///
    /// # Errors
    ///
    /// If there is none, with the names that exist, or if variables in several slots have the name.
    pub fn slot(&self, name: &str) -> Result<SdlSlot<'m>> {
        let mut variables = self.slots.iter().map(|slot| slot.binding().variable);
        let names = BindingNames::new(&mut variables, &Holders::of([self.entry.module()]));
        let mut found =
            Vec::from_iter(names.select(&name.into())?.into_iter().map(|at| self.slots[at]));
        found.dedup_by_key(|slot| (slot.kind(), slot.index()));
        if let [only] = found[..] {
            return Ok(only);
        }
        let all = listed(found.iter().map(|it| format!("{} {}", it.kind(), it.index())));
        bail!(Ambiguous, "{} stands for several slots: {all}", quoted(name))
    }

    /// What the shader needs beyond SDL's default device, which has Vulkan 1.0 and few features.
    /// Ask for it through `SDL_GPUVulkanOptions`. SPIR-V above 1.0 shows here, and so does a uniform
    /// buffer that is not std140. Limits and properties are left out, as nobody can ask for those.
    #[doc(alias = "SDL_GPUVulkanOptions")]
    pub fn extra_requirements(&self) -> Requirements {
        let mut requirements = self.entry.requirements();
        requirements.retain(|need| !is_seen_to(need));
        requirements
    }
}

fn slots_of(entry: EntryPoint<'_>, sets: Sets, neighbours: Siblings) -> Result<Vec<SdlSlot<'_>>> {
    let mut breaches = Breaches::default();
    check(entry, &mut breaches);
    let variables = classify::bindings(entry, sets, neighbours, &mut breaches);
    let mut slots = Vec::new();
    for in_set in variables.chunk_by(|one, other| one.binding.set() == other.binding.set()) {
        slots.extend(slots::of_set(in_set, &mut breaches));
    }
    if breaches.details.is_empty() { Ok(slots) } else { Err(breaches.into_error(entry)) }
}

/// What SDL enables on every device, as far as a shader can need it.
const ENABLED: [&str; 4] =
    ["VK_VERSION_1_0", "imageCubeArray", "sampleRateShading", "shaderClipDistance"];

fn check(entry: EntryPoint<'_>, breaches: &mut Breaches) {
    for block in entry.push_constant_blocks() {
        let predicate = "is a block of push constants, which SDL does not have (07987): make it a uniform buffer";
        breaches.add_variable(SdlFault::Unsupported, block.into(), predicate);
    }
    for heap in entry.variables().filter(|variable| variable.row().role == Role::Heap) {
        let predicate = "is a descriptor heap, which SDL does not have: use bindings";
        breaches.add_variable(SdlFault::Unsupported, heap, predicate);
    }
    for constant in entry.module().spec_constants() {
        if constant.value() != constant.default_value() {
            let reason = format!(
                "specialization constant {} was given a value, but under SDL it keeps its default: compile the value in",
                constant.spec_id()
            );
            breaches.add(SdlFault::Unsupported, reason);
        }
    }
    if entry.stage() == Some(Stage::Compute) && entry.workgroup_size().is_none() {
        let reason = "its workgroup size is unknown, but SDL needs the thread counts: declare them as constants";
        breaches.add(SdlFault::Unsupported, reason.to_owned());
    }
}

/// SDL has no immutable samplers, and offers comparison samplers as they are (04450).
fn is_seen_to(need: &Need) -> bool {
    need.rule() == Some(4450)
        || need.alternatives().iter().any(|&condition| needs_no_asking(condition))
}

/// A device has its limits and properties whatever it is created with.
fn needs_no_asking(condition: Condition) -> bool {
    matches!(condition.kind(), ConditionKind::Limit | ConditionKind::Property)
        || ENABLED.contains(&condition.name())
}

#[derive(Default)]
struct Breaches {
    details: Vec<Detail>,
}

impl Breaches {
    /// A breach of the whole stage. `reason` is a sentence with its remedy.
    fn add(&mut self, fault: SdlFault, reason: String) {
        self.details.push(Detail::SdlBreach { fault, binding: None, reason });
    }

    /// A breach of a variable without a binding. `predicate` follows its name in the text.
    fn add_variable(&mut self, fault: SdlFault, variable: Variable<'_>, predicate: &str) {
        self.add(fault, format!("{} {predicate}", variable.describe()));
    }

    /// A breach of a binding. `predicate` follows its name and numbers in the text.
    fn add_binding(&mut self, fault: SdlFault, binding: Binding<'_>, predicate: &str) {
        let name = binding.variable.describe();
        let set = binding.set();
        let number = binding.binding();
        let reason = format!("{name} at set {set}, binding {number} {predicate}");
        self.details.push(Detail::SdlBreach { fault, binding: Some((set, number)), reason });
    }

    /// The error with all the breaches of an entry point.
    fn into_error(self, entry: EntryPoint<'_>) -> Error {
        let heading = format!("{} breaks SDL's convention", entry.describe());
        Error::with_details(ErrorKind::InvalidLayout, heading, self.details)
    }
}
