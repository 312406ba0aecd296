//! [`EntryPoint`]: one shader, its interfaces, and what its code does.

use std::cmp::Reverse;
use std::ffi::CStr;

use spirv::{ExecutionModel, StorageClass};

use super::compilers::dxc::has_semantic;
use super::{
    Access, Binding, InterfaceVariable, PushConstants, Usage, Variable, interface, view_traits,
};
use crate::binary::{Id, ValueId};
use crate::error::{Result, bail, error_of, quoted};
use crate::grammar::{Category, Enumerant, OperandKind};
use crate::index::Key;
use crate::module::Module;
use crate::resource::{EntryRow, Role};
use crate::usage::{Findings, Flags, List, NO_RANK, PlaceIndex, Places, Step};
use crate::vulkan::Stage;

/// One shader in a module.
///
/// See [`OpEntryPoint`](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#OpEntryPoint).
///
/// ```
/// use spirv_lens::{Access, Module, Stage};
///
/// let bytes = std::fs::read("fixtures/particles.comp.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let main = module.entry_point("main")?;
/// assert_eq!(main.stage(), Some(Stage::Compute));
/// assert_eq!(main.workgroup_size(), Some([64, 1, 1]));
/// assert_eq!(main.access(module.binding("swarm")?), Access::READ | Access::WRITE);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
#[doc(alias("SpvReflectEntryPoint", "ReflectEntryPoint", "OpEntryPoint"))]
pub struct EntryPoint<'m> {
    pub(crate) module: &'m Module<'m>,
    pub(crate) index: u32,
}

view_traits!(EntryPoint, identity: |entry| (entry.module.address(), entry.index), debug: name execution_model);

impl<'m> EntryPoint<'m> {
    pub(crate) fn row(self) -> &'m EntryRow {
        &self.module.declarations().entries[self.index as usize]
    }

    /// The module that the entry point is in.
    pub fn module(self) -> &'m Module<'m> {
        self.module
    }

    /// The entry point's name. One that is not UTF-8 gives `""`, and [`c_name`](Self::c_name) has its bytes.
    pub fn name(self) -> &'m str {
        self.c_name().to_str().unwrap_or_default()
    }

    /// The entry point's exact name, for `VkPipelineShaderStageCreateInfo::pName`.
    pub fn c_name(self) -> &'m CStr {
        self.row().name(self.module.words())
    }

    /// The id of the entry point's function.
    pub fn function(self) -> Id {
        self.row().function
    }

    /// The entry point's stage; `None` for an execution model that Vulkan lacks.
    pub fn stage(self) -> Option<Stage> {
        Stage::of(self.execution_model().known()?)
    }

    pub(crate) fn vulkan_stage(self) -> Result<Stage> {
        self.stage().ok_or_else(|| {
            error_of!(InvalidArgument, "{} is not a stage that Vulkan has", self.describe())
        })
    }

    /// The entry point's execution model, which also tells NV mesh and task shaders from EXT ones.
    pub fn execution_model(self) -> Enumerant<ExecutionModel> {
        self.row().model
    }

    /// The entry point's execution modes, in the module's order.
    pub fn execution_modes(self) -> impl Iterator<Item = ExecutionMode<'m>> + Clone + use<'m> {
        let module = self.module;
        let annotations = module.decorations_of(self.function()).annotations();
        let modes = annotations.filter(|found| found.key == Key::EXECUTION_MODE);
        modes.map(move |found| ExecutionMode {
            module,
            kind: Enumerant::from_raw(found.value),
            parameters: found.parameters(module.words()),
        })
    }

    /// One execution mode, if the entry point has it.
    pub fn execution_mode(self, kind: spirv::ExecutionMode) -> Option<ExecutionMode<'m>> {
        self.execution_modes().find(|mode| mode.kind == kind)
    }

    /// The workgroup size of a compute, task or mesh stage, in whichever way it is encoded.
    #[doc(alias("local_size", "numthreads", "get_compute_group_size"))]
    pub fn workgroup_size(self) -> Option<[u32; 3]> {
        if !matches!(self.stage(), Some(Stage::Compute | Stage::Task | Stage::Mesh)) {
            return None;
        }
        let module = self.module;
        module.declarations().workgroup_size(module.scope(), module.constants(), self.row())
    }

    /// The bindings that the entry point statically uses, by set and number: those that its code names, and
    /// those that its interface lists. A pipeline layout must have them all.
    ///
    /// See [static use](https://docs.vulkan.org/spec/latest/chapters/shaders.html#shaders-staticuse).
    ///
    /// ```
    #[doc = given!(vert = "forward.vert")]
    /// let used: Vec<_> = vert.entry_point("main")?.bindings().map(|it| it.name()).collect();
    /// assert_eq!(used, [Some("camera")]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "spvReflectEnumerateEntryPointDescriptorBindings")]
    pub fn bindings(self) -> impl Iterator<Item = Binding<'m>> + Clone + use<'m> {
        // The bindings come first, so this can stop at the first other variable.
        self.resources().map_while(|(variable, _)| Binding::of(variable))
    }

    /// The push constants that the entry point statically uses. Where its interface lists several blocks, this
    /// is the one that its code names; where its code names several, the largest.
    ///
    /// ```
    #[doc = given!(frag = "forward.frag")]
    /// // uniform Material { layout(offset = 64) vec4 tint; uint decal; } material;
    /// let material = frag.entry_point("main")?.push_constants().ok_or("no push constants")?;
    /// assert_eq!((material.offset(), material.size()), (Some(64), Some(20)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn push_constants(self) -> Option<PushConstants<'m>> {
        // `min_by_key` takes the first of equal blocks, where `max_by_key` would take the last.
        self.push_constant_blocks()
            .min_by_key(|&block| Reverse((self.usage(block).is_named(), block.size())))
    }

    /// Every block of push constants that the entry point statically uses. Vulkan lets code name only one, but
    /// Slang makes two of a block and entry-point uniforms. A layout's range covers them all.
    pub fn push_constant_blocks(self) -> impl Iterator<Item = PushConstants<'m>> + Clone + use<'m> {
        self.resources().filter_map(|(variable, _)| PushConstants::of(variable))
    }

    /// Every global variable that the entry point statically uses: bindings first, then in order of declaration.
    pub fn variables(self) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.module
            .variables_of(self.effects(self.module.all_usage()))
            .map(|(variable, _)| variable)
    }

    /// The variables of these classes that it statically uses. The classes must be tracked ones.
    pub(crate) fn variables_in(
        self,
        classes: &'static [StorageClass],
    ) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.resources()
            .map(|(variable, _)| variable)
            .filter(|variable| classes.iter().any(|&class| variable.storage_class() == class))
    }

    /// The tracked variables that it statically uses, bindings first, with how each is used.
    pub(crate) fn resources(self) -> impl Iterator<Item = (Variable<'m>, Flags)> + Clone + use<'m> {
        self.module.variables_of(self.effects(&self.module.parsed.resource_usage))
    }

    /// The stage and name, for a message.
    pub(crate) fn describe(self) -> String {
        let stage = match self.stage() {
            Some(stage) => stage.the_stage(),
            None => format!("the {} entry point", self.execution_model()),
        };
        format!("{stage} {}", quoted(self.name()))
    }
}

/// # Inputs, outputs and other interfaces
impl<'m> EntryPoint<'m> {
    /// The stage's inputs, read or not: by location, and then the built-ins.
    #[doc(alias("spvReflectEnumerateInputVariables", "enumerate_input_variables"))]
    pub fn inputs(self) -> impl ExactSizeIterator<Item = InterfaceVariable<'m>> + Clone + use<'m> {
        interface::by_location(self, StorageClass::Input).into_iter()
    }

    /// The stage's outputs, written or not: by location, and then the built-ins.
    #[doc(alias("spvReflectEnumerateOutputVariables", "enumerate_output_variables"))]
    pub fn outputs(self) -> impl ExactSizeIterator<Item = InterfaceVariable<'m>> + Clone + use<'m> {
        interface::by_location(self, StorageClass::Output).into_iter()
    }

    /// The input with an HLSL semantic. Case does not matter, and `TEXCOORD` is `TEXCOORD0`.
    pub fn input_by_semantic(self, semantic: &str) -> Option<InterfaceVariable<'m>> {
        self.inputs().find(|input| has_semantic(*input, semantic))
    }

    /// The output with an HLSL semantic, matched as in [`input_by_semantic`](Self::input_by_semantic).
    pub fn output_by_semantic(self, semantic: &str) -> Option<InterfaceVariable<'m>> {
        self.outputs().find(|output| has_semantic(*output, semantic))
    }

    /// The payloads of the rays that it traces, and of the one that invoked it. The
    /// [storage class](Variable::storage_class) tells them apart.
    pub fn ray_payloads(self) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.variables_in(&[StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR])
    }

    /// The data of the callable shaders that it runs, and its own if it is one.
    pub fn callable_data(self) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.variables_in(&[StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR])
    }

    /// The entry point's hit attributes.
    pub fn hit_attributes(self) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.variables_in(&[StorageClass::HitAttributeKHR])
    }

    /// The bytes of the largest [ray payload](Self::ray_payloads), with scalar alignment as Vulkan
    /// measures it; 0 without one, and `None` if a size is unknown.
    #[doc(alias = "maxPipelineRayPayloadSize")]
    pub fn ray_payload_size(self) -> Option<u64> {
        interface::largest(self.ray_payloads())
    }

    /// The bytes of the largest [hit attribute](Self::hit_attributes) or attribute of a hit object,
    /// as for [`ray_payload_size`](Self::ray_payload_size).
    #[doc(alias("maxPipelineRayHitAttributeSize", "maxRayHitAttributeSize"))]
    pub fn hit_attribute_size(self) -> Option<u64> {
        use StorageClass::{HitAttributeKHR, HitObjectAttributeEXT, HitObjectAttributeNV};
        let classes = &[HitAttributeKHR, HitObjectAttributeEXT, HitObjectAttributeNV];
        interface::largest(self.variables_in(classes))
    }

    /// The entry point's record in the shader binding table, whose layout is the [`block`](Variable::block).
    pub fn shader_record(self) -> Option<Variable<'m>> {
        self.variables_in(&[StorageClass::ShaderRecordBufferKHR]).next()
    }

    /// What a task stage passes to its mesh stage.
    pub fn task_payload(self) -> Option<Variable<'m>> {
        self.variables_in(&[StorageClass::TaskPayloadWorkgroupEXT]).next()
    }

    /// The bytes of workgroup memory that it uses, to compare with `maxComputeSharedMemorySize`.
    ///
    /// Explicitly laid out blocks alias one another, so the largest counts. Other variables follow one
    /// another in std430, in the worst order, which is the most that Vulkan lets a driver take. With
    /// more than ten of those, the result is an upper bound. `None` if a size is unknown.
    #[doc(alias("shared", "groupshared"))]
    pub fn workgroup_memory_size(self) -> Option<u64> {
        interface::workgroup_memory_size(self.variables_in(&[StorageClass::Workgroup]))
    }

    /// Refuses an entry point that is not in one of these stages.
    pub(crate) fn require_stage(self, wanted: &[Stage]) -> Result<()> {
        let own = self.vulkan_stage()?;
        if wanted.contains(&own) {
            return Ok(());
        }
        let wanted = Vec::from_iter(wanted.iter().map(|stage| stage.a_stage())).join(" or ");
        let name = quoted(self.name());
        bail!(InvalidArgument, "{name} is {}, but {wanted} is needed", own.a_stage())
    }
}

/// # What its code does
impl<'m> EntryPoint<'m> {
    /// What the code does with a binding, push constants, or any other global variable.
    ///
    /// The variable may come from another module, as for [`usage`](Self::usage).
    pub fn access<'v>(self, variable: impl Into<Variable<'v>>) -> Access {
        self.usage(variable).access()
    }

    /// Which fields, bytes and array elements of a variable this entry point reads and writes.
    ///
    /// You can pass a variable of another module, for example to ask whether the fragment stage reads
    /// a buffer that you looked up in the vertex stage. The answer is then about its counterpart here:
    ///
    /// | You pass | The answer is about |
    /// |---|---|
    /// | A binding | whatever this module has at the same set and number |
    /// | Push constants, a heap, a task payload, hit attributes, a shader record | this entry point's own |
    /// | Anything else | nothing: it counts as unused |
    pub fn usage<'v>(self, variable: impl Into<Variable<'v>>) -> Usage<'m> {
        Usage::new(self, variable.into())
    }

    /// False if an answer about this entry point may include more than its code does. Lists that
    /// come from tracing, such as [`sampler_pairs`](Self::sampler_pairs), may then be incomplete.
    pub fn is_usage_exact(self) -> bool {
        let has_lost_function = !self.flags_on(self.module.path_usage(), Step::Lost).is_empty();
        if has_lost_function {
            return false;
        }
        self.resources()
            .filter(|(variable, _)| variable.row().role != Role::Other)
            .all(|(variable, _)| self.usage(variable).is_exact())
    }

    pub(crate) fn effects(self, findings: &'m Findings) -> List<'m> {
        findings.of_entry(self.module.subject(), self.index)
    }

    /// What is recorded on a root that is not a variable.
    fn flags_on(self, findings: &'m Findings, root: Step) -> Flags {
        let effects = self.effects(findings);
        let on_roots = effects.of_rank(NO_RANK).iter();
        on_roots.filter(|it| findings.places[it.place].step == root).map(|it| it.flags).collect()
    }

    /// The variable that a place is in; `None` for a place under another kind of root.
    pub(super) fn variable_of(self, places: &Places, place: PlaceIndex) -> Option<Variable<'m>> {
        let root = places[place].root.0;
        ((root as usize) < self.module.variables().len()).then(|| self.module.variable_at(root))
    }

    /// What the code does with memory behind device addresses.
    pub fn device_address_access(self) -> Access {
        if !self.module.type_table().has_addresses {
            return Access::empty();
        }
        Access::of(self.flags_on(self.module.all_usage(), Step::DeviceMemory))
    }
}

/// An execution mode of an entry point, such as `OutputVertices 3`.
///
/// See [the list of execution modes](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#Execution_Mode).
#[derive(Clone, Copy)]
#[doc(alias = "OpExecutionMode")]
pub struct ExecutionMode<'m> {
    pub(super) module: &'m Module<'m>,
    pub(super) kind: Enumerant<spirv::ExecutionMode>,
    pub(super) parameters: &'m [u32],
}

view_traits!(ExecutionMode, identity: |mode| (mode.module.address(), mode.kind, mode.parameters), debug: kind parameters);

impl<'m> ExecutionMode<'m> {
    /// Which mode it is.
    pub fn kind(self) -> Enumerant<spirv::ExecutionMode> {
        self.kind
    }

    /// The words of its parameters: literals or ids, as its kind has them.
    pub fn parameters(self) -> &'m [u32] {
        self.parameters
    }

    /// The value of a parameter: the literal, or the integer constant that the id stands for.
    pub fn value(self, position: usize) -> Option<u32> {
        let word = *self.parameters.get(position)?;
        let spec =
            OperandKind::ExecutionMode.enumerant_parameters(self.kind.as_raw())?.get(position)?;
        if spec.kind().category() != Category::Id {
            return Some(word);
        }
        self.module.constants().unsigned(self.module.scope(), ValueId(word))
    }
}
