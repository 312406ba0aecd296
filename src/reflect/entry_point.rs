//! Entry points, and the resources that each needs.

use std::ffi::CStr;

use spirv::{ExecutionModel, StorageClass};

use super::binding::Binding;
use super::push_constants::PushConstants;
use super::variable::Variable;
use super::view_traits;
use crate::binary::{Id, ValueId};
use crate::error::{Error, ErrorKind, Result, listed, not_found, quoted};
use crate::grammar::{Category, Enumerant, OperandKind};
use crate::index::Key;
use crate::module::Module;
use crate::resource::{EntryRow, Role};
use crate::usage::{Findings, Flags};
use crate::vulkan::Stage;

/// One shader in a module.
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
pub struct EntryPoint<'m> {
    pub(crate) module: &'m Module<'m>,
    pub(super) index: u32,
}

view_traits!(EntryPoint, identity: |entry| (entry.module.address(), entry.index), debug: name execution_model);

/// # Entry points
impl Module<'_> {
    /// The entry points, in the module's order.
    pub fn entry_points(&self) -> impl ExactSizeIterator<Item = EntryPoint<'_>> + Clone {
        (0..self.declarations().entries.len() as u32)
            .map(|index| EntryPoint { module: self, index })
    }

    /// The entry point with this name.
    ///
    /// # Errors
    ///
    /// If there is none, with the names that exist. Also if entry points of several stages share
    /// the name; pick one from [`entry_points`](Self::entry_points) then.
    pub fn entry_point(&self, name: &str) -> Result<EntryPoint<'_>> {
        let named =
            self.entry_points().filter(|entry| entry.c_name().to_bytes() == name.as_bytes());
        let mut found = named.clone();
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => {
                Err(not_found("entry point", name, self.entry_points().map(EntryPoint::name)))
            }
            _ => {
                let all = listed(named.map(EntryPoint::describe));
                let message =
                    format!("several entry points share a name, so pick one by its stage: {all}");
                Err(Error::new(ErrorKind::Ambiguous, message))
            }
        }
    }
}

impl<'m> EntryPoint<'m> {
    #[inline]
    pub(super) fn row(self) -> &'m EntryRow {
        &self.module.declarations().entries[self.index as usize]
    }

    /// The module that it is in.
    pub fn module(self) -> &'m Module<'m> {
        self.module
    }

    /// Its name; empty if that is not UTF-8.
    pub fn name(self) -> &'m str {
        self.c_name().to_str().unwrap_or_default()
    }

    /// Its exact name, for `VkPipelineShaderStageCreateInfo::pName`.
    pub fn c_name(self) -> &'m CStr {
        self.row().name(self.module.words())
    }

    /// The id of its function.
    pub fn function(self) -> Id {
        self.row().function
    }

    /// Its stage; `None` for an execution model that Vulkan lacks.
    pub fn stage(self) -> Option<Stage> {
        Stage::of(self.execution_model().known()?)
    }

    pub(crate) fn vulkan_stage(self) -> Result<Stage> {
        self.stage().ok_or_else(|| {
            Error::new(
                ErrorKind::InvalidArgument,
                format!("{} is no Vulkan stage", self.describe()),
            )
        })
    }

    /// Its execution model, which also tells NV mesh and task shaders from EXT ones.
    pub fn execution_model(self) -> Enumerant<ExecutionModel> {
        self.row().model
    }

    /// Its execution modes, in the module's order.
    pub fn execution_modes(self) -> impl Iterator<Item = ExecutionMode<'m>> + Clone + use<'m> {
        let module = self.module;
        let annotations = module.decorations_of(self.function()).annotations();
        annotations.filter(|found| found.key == Key::EXECUTION_MODE).map(move |found| {
            ExecutionMode {
                module,
                kind: Enumerant::from_raw(found.value),
                parameters: found.parameters(module.words()),
            }
        })
    }

    /// One of its execution modes, if it has that one.
    pub fn execution_mode(self, kind: spirv::ExecutionMode) -> Option<ExecutionMode<'m>> {
        self.execution_modes().find(|mode| mode.kind == kind)
    }

    /// The workgroup size of a compute, task or mesh stage, in whichever way it is encoded.
    pub fn workgroup_size(self) -> Option<[u32; 3]> {
        self.stage().filter(|stage| matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh))?;
        self.module.declarations().workgroup_size(self.module.words(), self.row())
    }

    /// The bindings that it statically uses, by set and number: those that its code names, and
    /// those that its interface lists. A pipeline layout must have them all.
    #[inline]
    pub fn bindings(self) -> impl Iterator<Item = Binding<'m>> + Clone + use<'m> {
        let resources =
            self.resources().take_while(|(variable, _)| variable.row().role == Role::Binding);
        resources.map(|(variable, _)| Binding { variable })
    }

    /// The push constants that it statically uses. Where its interface lists several blocks, this
    /// is the one that its code names.
    pub fn push_constants(self) -> Option<PushConstants<'m>> {
        let blocks = self
            .resources()
            .filter_map(|(variable, flags)| Some((PushConstants::of(variable)?, flags)));
        blocks.min_by_key(|(_, flags)| !flags.contains(Flags::NAMED)).map(|(block, _)| block)
    }

    /// Every global variable that it statically uses: bindings first, then in order of declaration.
    pub fn variables(self) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.used_in(self.module.path_usage()).map(|(variable, _)| variable)
    }

    pub(super) fn variables_in(
        self,
        classes: &'static [StorageClass],
    ) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.variables()
            .filter(|variable| classes.iter().any(|&class| variable.storage_class() == class))
    }

    /// At least the variables that matter to a pipeline layout, with what is done to each.
    #[inline]
    pub(crate) fn resources(self) -> impl Iterator<Item = (Variable<'m>, Flags)> + Clone + use<'m> {
        self.used_in(&self.module.tables.resource_usage)
    }

    #[inline]
    fn used_in(
        self,
        findings: &'m Findings,
    ) -> impl Iterator<Item = (Variable<'m>, Flags)> + Clone + use<'m> {
        let variables = self.module.declarations().variables.len() as u32;
        let on_variables =
            findings.of_entry(self.index).iter().filter(move |effect| effect.place.0 < variables);
        on_variables.map(move |effect| (self.module.variable_at(effect.place.0), effect.flags))
    }

    /// The stage and name, for a message.
    pub(crate) fn describe(self) -> String {
        let stage = self
            .stage()
            .map_or_else(|| self.execution_model().to_string(), |stage| stage.to_string());
        format!("{stage} {}", quoted(self.name()))
    }
}

/// An execution mode of an entry point, such as `OutputVertices 3`.
#[derive(Clone, Copy)]
pub struct ExecutionMode<'m> {
    module: &'m Module<'m>,
    kind: Enumerant<spirv::ExecutionMode>,
    parameters: &'m [u32],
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
        let declarations = self.module.declarations();
        declarations.constants.unsigned(declarations.scope(self.module.words()), ValueId(word))
    }
}
