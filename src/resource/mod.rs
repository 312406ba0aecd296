//! Global variables and entry points, and the one pass over a module's declarations.

mod variable;
mod whole;

use std::ffi::CStr;

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel};

pub use self::variable::DescriptorCount;
pub(crate) use self::variable::{Role, VariableRow};
pub(crate) use self::whole::check_whole;
use crate::binary::{
    HEADER_WORDS, Id, Instruction, TypeId, ValueId, read_instruction, read_string,
};
use crate::error::{ErrorKind, Result};
use crate::few::Few;
use crate::grammar::{Enumerant, Opcode};
use crate::index::{IdFilter, Index, Key, Meaning, Span};
use crate::op;
use crate::sort::Sort;
use crate::types::{Constants, Holds, Scope, SpecRow, Types};

/// All that a module declares outside its functions, with the constants at their defaults.
pub(crate) struct Declarations {
    pub(crate) index: Index,
    pub(crate) types: Types,
    pub(crate) constants: Constants,
    /// Sorted by `SpecId` once the module is read, and within one id by declaration.
    pub(crate) specs: Vec<SpecRow>,
    /// The offsets of the constants and types that specialization may change, in their order.
    pub(crate) specialized: Vec<u32>,
    pub(crate) variables: Vec<VariableRow>,
    /// The rows of the variables that have a binding, by set and number.
    pub(crate) bindings: Few<u32>,
    pub(crate) entries: Few<EntryRow>,
    pub(crate) features: Features,
    /// The constant that is the `WorkgroupSize` built-in.
    pub(crate) workgroup_size: Option<ValueId>,

    /// Whether any variable [is tracked](VariableRow::is_tracked).
    pub(crate) has_tracked_variables: bool,
    /// Marks tracked variables, the types that can lead to a resource, and the values of those types.
    pub(crate) leads_to_resource: IdFilter,
    /// Where the declarations end and the functions start.
    pub(crate) end: usize,
}

bitflags::bitflags! {
    /// The facts from the module's opening section that later steps depend on.
    #[derive(Clone, Copy)]
    pub(crate) struct Features: u8 {
        const MEMORY_MODEL = 1;
        const LINKAGE = 2;
        const GRAPH = 4;
        const RAY_TRACING_NV = 8;
        const RAY_TRACING_KHR = 16;
    }
}

impl Features {
    fn is_nv_ray_tracing_only(self) -> bool {
        self.contains(Self::RAY_TRACING_NV) && !self.contains(Self::RAY_TRACING_KHR)
    }

    /// The feature that a declared capability stands for; empty for most.
    fn of(declared: op::Capability) -> Self {
        match declared.capability.known() {
            Some(Capability::Linkage) => Self::LINKAGE,
            Some(Capability::GraphARM) => Self::GRAPH,
            Some(Capability::RayTracingNV) => Self::RAY_TRACING_NV,
            Some(Capability::RayTracingKHR | Capability::RayQueryKHR) => Self::RAY_TRACING_KHR,
            _ => Self::empty(),
        }
    }
}

impl Declarations {
    fn new(words: &[u32]) -> Self {
        Self {
            index: Index::new(words),
            types: Types::new(words.len()),
            constants: Constants::new(words.len(), Vec::new()),
            specs: Vec::new(),
            specialized: Vec::new(),
            variables: Vec::with_capacity(16),
            bindings: Few::default(),
            entries: Few::default(),
            features: Features::empty(),
            workgroup_size: None,
            has_tracked_variables: false,
            leads_to_resource: IdFilter::for_module(words),
            end: HEADER_WORDS,
        }
    }

    /// Reads up to the first function, or to the first instruction that is not whole. The scan of
    /// the code goes on from [`Self::end`], and reports that fault.
    pub(crate) fn read(words: &[u32]) -> Result<Self> {
        let mut declarations = Self::new(words);
        let mut offset = HEADER_WORDS;
        while let Some(instruction) = read_instruction(words, offset) {
            if instruction.opcode() == Opcode::Function {
                break;
            }
            declarations.declare(words, instruction)?;
            offset = instruction.end();
        }
        declarations.end = offset;
        declarations.rank_bindings();
        declarations.specs.order_by_key(|spec| spec.spec_id);
        Ok(declarations)
    }

    /// The opcodes that make up most declarations.
    fn declare(&mut self, words: &[u32], instruction: Instruction<'_>) -> Result<()> {
        match instruction.opcode() {
            Opcode::Name => self.index.note_name(instruction, 2),
            Opcode::MemberName => self.index.note_name(instruction, 3),
            Opcode::Decorate => self.index.decorate(instruction),
            Opcode::MemberDecorate => self.index.decorate_member(instruction),
            Opcode::Variable => self.declare_variable(words, instruction),
            Opcode::Constant | Opcode::ExtInst => self.index.define_result(instruction),
            // Each common type gets a copy of `declare_type` in which the compiler knows the opcode,
            // so that nothing branches on it again. That saves 3% of reflecting typical shaders.
            Opcode::TypeVoid => self.declare_type(words, Opcode::TypeVoid, instruction),
            Opcode::TypeInt => self.declare_type(words, Opcode::TypeInt, instruction),
            Opcode::TypeFloat => self.declare_type(words, Opcode::TypeFloat, instruction),
            Opcode::TypeVector => self.declare_type(words, Opcode::TypeVector, instruction),
            Opcode::TypeMatrix => self.declare_type(words, Opcode::TypeMatrix, instruction),
            Opcode::TypeStruct => self.declare_type(words, Opcode::TypeStruct, instruction),
            Opcode::TypePointer => self.declare_type(words, Opcode::TypePointer, instruction),
            Opcode::TypeFunction => self.declare_type(words, Opcode::TypeFunction, instruction),
            _ => self.declare_other(words, instruction),
        }
    }

    /// The rarer opcodes. They are kept out of line, so that the loop over the others stays small.
    #[inline(never)]
    fn declare_other(&mut self, words: &[u32], instruction: Instruction<'_>) -> Result<()> {
        match instruction.opcode() {
            Opcode::Capability => {
                self.features |= Features::of(instruction.require()?);
                Ok(())
            }
            Opcode::DecorateId | Opcode::DecorateString => self.index.decorate(instruction),
            Opcode::MemberDecorateIdEXT | Opcode::MemberDecorateString => {
                self.index.decorate_member(instruction)
            }
            Opcode::GroupDecorate | Opcode::GroupMemberDecorate => {
                self.index.apply_group(words, instruction)
            }
            Opcode::UntypedVariableKHR => self.declare_variable(words, instruction),
            Opcode::SpecConstant
            | Opcode::SpecConstantTrue
            | Opcode::SpecConstantFalse
            | Opcode::SpecConstantOp => self.declare_computed(words, instruction),
            Opcode::ConstantComposite
            | Opcode::SpecConstantComposite
            | Opcode::ConstantCompositeReplicateEXT
            | Opcode::SpecConstantCompositeReplicateEXT => {
                self.index.define_result(instruction)?;
                self.note_workgroup_size(instruction)
            }
            Opcode::MemoryModel if self.features.contains(Features::MEMORY_MODEL) => {
                let cause = "a second module seems to start here: keep one module in each file";
                Err(instruction.error(ErrorKind::Malformed, cause))
            }
            Opcode::MemoryModel => {
                self.features |= Features::MEMORY_MODEL;
                Ok(())
            }
            Opcode::EntryPoint => {
                self.entries.push(EntryRow::read(instruction)?);
                Ok(())
            }
            // A layout that is built from the other entry points would lack the graph's tensors.
            Opcode::GraphEntryPointARM => {
                let cause =
                    "this is the entry point of a data graph, which spirv-lens does not reflect";
                Err(instruction.error(ErrorKind::Unsupported, cause))
            }
            Opcode::ExecutionMode | Opcode::ExecutionModeId => {
                self.index.add_execution_mode(instruction)
            }
            Opcode::ExtInstImport => self.index.import(instruction),
            Opcode::Extension
            | Opcode::SourceExtension
            | Opcode::SourceContinued
            | Opcode::ModuleProcessed => instruction.check_string(1),
            // The source's text is optional.
            Opcode::Source if instruction.words().len() > 4 => instruction.check_string(4),
            Opcode::Source => Ok(()),
            Opcode::String => {
                instruction.check_string(2)?;
                self.index.define_result(instruction)
            }
            Opcode::TypeForwardPointer => self.types.declare_forward(&mut self.index, instruction),
            opcode if opcode.is_type() => self.declare_type(words, opcode, instruction),
            _ if self.has_spec_id(instruction) => self.declare_computed(words, instruction),
            _ => self.index.define_result(instruction),
        }
    }

    /// `opcode` is the instruction's. This function is always inlined, so that each call in
    /// [`Self::declare`] is a copy. So are the others that make the row of a type or a variable.
    /// Together that saves 5% of the instructions of reflecting typical shaders.
    #[inline(always)]
    fn declare_type(
        &mut self,
        words: &[u32],
        opcode: Opcode,
        instruction: Instruction<'_>,
    ) -> Result<()> {
        let row =
            self.types.declare(words, &mut self.index, &self.constants, opcode, instruction)?;
        self.leads_to_resource.insert_if(row.id.0, row.holds.contains(Holds::RESOURCE));
        if row.is_specialized {
            self.specialized.push(instruction.offset());
        }
        Ok(())
    }

    /// Whether it is a specialization constant, of whichever extension, that has a `SpecId`.
    fn has_spec_id(&self, instruction: Instruction<'_>) -> bool {
        let Some(id) = instruction.result_id() else { return false };
        let is_constant =
            instruction.opcode().is_spec_constant() && instruction.result_type().is_some();
        is_constant && self.index.has(self.index.annotations_of(id), Decoration::SpecId)
    }

    /// Takes a constant whose value specialization may change.
    fn declare_computed(&mut self, words: &[u32], constant: Instruction<'_>) -> Result<()> {
        let ty = self.types.resolve(words, &mut self.index, TypeId(constant.word(1)), constant)?;
        let scope = Scope { words, index: &self.index, types: &self.types };
        let row = self.constants.add(scope, ty, constant);
        self.specs.extend(SpecRow::read(scope, ty, constant));
        self.specialized.push(constant.offset());
        self.index.define(ValueId(constant.word(2)), constant, Meaning::Computed(row))?;
        self.note_workgroup_size(constant)
    }

    /// Remembers a constant if it is the `WorkgroupSize` built-in.
    fn note_workgroup_size(&mut self, constant: Instruction<'_>) -> Result<()> {
        let id = ValueId(constant.word(2));
        let annotations = self.index.annotations_of(id);
        let built_in = self.index.value(annotations, Decoration::BuiltIn);
        if built_in == Some(BuiltIn::WorkgroupSize as u32) {
            self.workgroup_size = Some(id);
        }
        self.index.check_length(annotations, constant)
    }

    /// The rows of the variables that an entry point lists. Old modules may list one twice.
    pub(crate) fn listed<'a>(
        &'a self,
        words: &'a [u32],
        entry: &EntryRow,
    ) -> impl Iterator<Item = u32> + use<'a> {
        entry.interface.of(words).iter().filter_map(|&id| self.index.variable_row(Id(id)))
    }

    /// The `WorkgroupSize` built-in, or else `LocalSizeId` or `LocalSize`.
    pub(crate) fn workgroup_size(
        &self,
        scope: Scope<'_>,
        constants: &Constants,
        entry: &EntryRow,
    ) -> Option<[u32; 3]> {
        if let Some(built_in) = self.workgroup_size {
            let axis = |at| constants.component(scope, built_in, at)?.as_integer()?.try_into().ok();
            return Some([axis(0)?, axis(1)?, axis(2)?]);
        }
        let parameters_of = |mode: ExecutionMode| -> Option<[u32; 3]> {
            let mut all = self.index.walk(self.index.annotations_of(entry.function));
            let found = all.find(|it| it.key == Key::EXECUTION_MODE && it.value == mode as u32)?;
            found.parameters(scope.words).first_chunk().copied()
        };
        if let Some(ids) = parameters_of(ExecutionMode::LocalSizeId) {
            let [x, y, z] = ids.map(|id| constants.unsigned(scope, ValueId(id)));
            return Some([x?, y?, z?]);
        }
        parameters_of(ExecutionMode::LocalSize)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryRow {
    pub(crate) offset: u32,
    pub(crate) model: Enumerant<ExecutionModel>,
    pub(crate) function: Id,
    /// The words of the module that list its variables.
    pub(crate) interface: Span,
}

impl EntryRow {
    fn read(instruction: Instruction<'_>) -> Result<Self> {
        let op::EntryPoint { model, function, interface, .. } = instruction.require()?;
        // The list is the last operand.
        let interface = Span::new(instruction.end() - interface.len(), instruction.end());
        Ok(Self { offset: instruction.offset(), model, function, interface })
    }

    pub(crate) fn name<'w>(&self, words: &'w [u32]) -> &'w CStr {
        let from_name = words.get(self.offset as usize + 3..).unwrap_or_default();
        read_string(from_name).map_or(c"", |(name, _)| name)
    }
}
