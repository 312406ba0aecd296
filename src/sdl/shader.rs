//! [`SdlShader`], and all its public methods.

use super::breaches::Breaches;
use super::counted::Neighbours;
use super::kind::{SdlKind, Sets};
use super::slots::{self, SdlSlot};
use super::{classify, stage};
use crate::error::{Result, SdlFault, bail, listed, quoted};
use crate::module::names::BindingNames;
use crate::reflect::EntryPoint;
use crate::reflect::compilers::Holders;
use crate::requirements::Requirements;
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
        let slots = slots_of(entry, sets, Neighbours::Ignored)
            .or_else(|error| slots_of(entry, sets, Neighbours::FillGaps).map_err(|_| error))?;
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
        stage::extra_requirements(self.entry)
    }
}

fn slots_of(entry: EntryPoint<'_>, sets: Sets, neighbours: Neighbours) -> Result<Vec<SdlSlot<'_>>> {
    let mut breaches = Breaches::default();
    stage::check(entry, &mut breaches);
    let variables = classify::bindings(entry, sets, neighbours, &mut breaches);
    let mut slots = Vec::new();
    for in_set in variables.chunk_by(|one, other| one.binding.set() == other.binding.set()) {
        slots.extend(slots::of_set(in_set, &mut breaches));
    }
    breaches.into_result(entry)?;
    Ok(slots)
}
