//! One pass over everything before the first function.

use spirv::{BuiltIn, Capability, Decoration};

use super::entry::EntryRow;
use super::variable::VariableRow;
use crate::binary::{HEADER_WORDS, Instruction, TypeId, ValueId, read_instruction};
use crate::error::{ErrorKind, Result};
use crate::few::Few;
use crate::grammar::Opcode;
use crate::index::{IdFilter, Index, Meaning};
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
    pub(super) fn is_nv_ray_tracing_only(self) -> bool {
        self.contains(Self::RAY_TRACING_NV) && !self.contains(Self::RAY_TRACING_KHR)
    }

    pub(crate) fn has_memory_model(self) -> bool {
        self.contains(Self::MEMORY_MODEL)
    }

    pub(crate) fn is_library(self) -> bool {
        self.contains(Self::LINKAGE)
    }

    pub(crate) fn is_graph(self) -> bool {
        self.contains(Self::GRAPH)
    }

    fn of(declared: op::Capability) -> Self {
        let is = |capability| declared.capability == capability;
        let mut features = Self::empty();
        features.set(Self::LINKAGE, is(Capability::Linkage));
        features.set(Self::GRAPH, is(Capability::GraphARM));
        features.set(Self::RAY_TRACING_NV, is(Capability::RayTracingNV));
        features.set(
            Self::RAY_TRACING_KHR,
            is(Capability::RayTracingKHR) || is(Capability::RayQueryKHR),
        );
        features
    }
}

impl Declarations {
    #[inline]
    pub(crate) fn new(words: &[u32]) -> Self {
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

    pub(crate) fn read(&mut self, words: &[u32]) -> Result<()> {
        let mut offset = HEADER_WORDS;
        while let Some(next) = read_instruction(words, offset) {
            match next.opcode() {
                Opcode::Function => break,
                Opcode::Name | Opcode::MemberName => {
                    offset = self.index.skip_names(words, offset)?;
                    continue;
                }
                Opcode::Decorate | Opcode::MemberDecorate => {
                    offset = read_decorations(&mut self.index, words, offset)?;
                    continue;
                }
                Opcode::Variable => self.declare_variable(words, next)?,
                Opcode::Constant => {
                    _ = self.index.define(ValueId(next.word(2)), next, Meaning::None)?
                }
                Opcode::ExtInst => self.index.define_result(next)?,
                Opcode::TypePointer => self.declare_type(words, Opcode::TypePointer, next)?,
                Opcode::TypeVector => self.declare_type(words, Opcode::TypeVector, next)?,
                Opcode::TypeStruct => self.declare_type(words, Opcode::TypeStruct, next)?,
                Opcode::TypeFunction => self.declare_type(words, Opcode::TypeFunction, next)?,
                Opcode::TypeInt => self.declare_type(words, Opcode::TypeInt, next)?,
                Opcode::TypeVoid => self.declare_type(words, Opcode::TypeVoid, next)?,
                Opcode::TypeFloat => self.declare_type(words, Opcode::TypeFloat, next)?,
                Opcode::TypeMatrix => self.declare_type(words, Opcode::TypeMatrix, next)?,

                Opcode::Capability => self.features |= Features::of(next.require()?),
                _ => self.declare_other(words, next)?,
            }
            offset = next.end();
        }
        self.end = offset;
        self.rank_bindings();
        if self.specs.len() > 1 {
            self.specs.order_by_key(|spec| spec.spec_id);
        }
        Ok(())
    }

    /// The rarer opcodes. Kept out of line, they leave the registers to the loop above.
    #[inline(never)]
    fn declare_other(&mut self, words: &[u32], instruction: Instruction<'_>) -> Result<()> {
        match instruction.opcode() {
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
            Opcode::MemoryModel if self.features.has_memory_model() => {
                let cause = "a second module seems to start here: keep one module in each file";
                Err(instruction.error(ErrorKind::Malformed, cause))
            }
            Opcode::MemoryModel => {
                self.features |= Features::MEMORY_MODEL;
                Ok(())
            }
            Opcode::EntryPoint => EntryRow::read(instruction).map(|entry| self.entries.push(entry)),
            Opcode::ExecutionMode | Opcode::ExecutionModeId => {
                self.index.add_execution_mode(instruction)
            }
            Opcode::ExtInstImport => self.index.import(instruction),
            Opcode::Extension
            | Opcode::SourceExtension
            | Opcode::SourceContinued
            | Opcode::ModuleProcessed => instruction.check_string(1),
            Opcode::Source if instruction.words().len() > 4 => instruction.check_string(4),
            Opcode::Source => Ok(()),
            Opcode::String => {
                instruction.check_string(2)?;
                self.index.define_result(instruction)
            }
            Opcode::TypeForwardPointer => self.types.declare_forward(&mut self.index, instruction),
            opcode if is_core_type(opcode) || opcode.is_type() => {
                self.declare_type(words, opcode, instruction)
            }
            opcode
                if opcode.is_spec_constant()
                    && opcode.has_result_type()
                    && self.has_spec_id(instruction) =>
            {
                self.declare_computed(words, instruction)
            }
            _ => self.index.define_result(instruction),
        }
    }

    /// `opcode` is the instruction's. Where it is a constant, the second dispatch on it folds away.
    #[inline(always)]
    fn declare_type(
        &mut self,
        words: &[u32],
        opcode: Opcode,
        instruction: Instruction<'_>,
    ) -> Result<()> {
        let (holds, is_specialized) =
            self.types.declare(words, &mut self.index, &self.constants, opcode, instruction)?;
        self.leads_to_resource.insert_if(instruction.word(1), holds.contains(Holds::RESOURCE));
        if is_specialized {
            self.specialized.push(instruction.offset());
        }
        Ok(())
    }

    fn has_spec_id(&self, constant: Instruction<'_>) -> bool {
        self.index.has(self.index.annotations_of(ValueId(constant.word(2))), Decoration::SpecId)
    }

    #[inline(never)]
    fn declare_computed(&mut self, words: &[u32], constant: Instruction<'_>) -> Result<()> {
        let ty = self.types.resolve(words, &mut self.index, TypeId(constant.word(1)), constant)?;
        let scope = Scope { words, index: &self.index, types: &self.types };
        let row = self.constants.add(scope, ty, constant);
        self.specs.extend(SpecRow::read(scope, ty, constant));
        self.specialized.push(constant.offset());
        self.index.define(ValueId(constant.word(2)), constant, Meaning::Computed(row))?;
        self.note_workgroup_size(constant)
    }

    #[inline]
    fn note_workgroup_size(&mut self, constant: Instruction<'_>) -> Result<()> {
        let id = ValueId(constant.word(2));
        let annotations = self.index.annotations_of(id);
        if self.index.value(annotations, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
        {
            self.workgroup_size = Some(id);
        }
        self.index.check_length(annotations, constant)
    }
}

/// Reads a run of plain decorations, and returns its end. They are a large part of all
/// declarations, and a small loop of their own is quicker than the general one.
#[inline(never)]
fn read_decorations(index: &mut Index, words: &[u32], mut offset: usize) -> Result<usize> {
    loop {
        if let Some(decoration) = read_if(words, offset, Opcode::Decorate) {
            index.decorate(decoration)?;
            offset = decoration.end();
        } else if let Some(decoration) = read_if(words, offset, Opcode::MemberDecorate) {
            index.decorate_member(decoration)?;
            offset = decoration.end();
        } else {
            return Ok(offset);
        }
    }
}

#[inline(always)]
fn read_if(words: &[u32], offset: usize, opcode: Opcode) -> Option<Instruction<'_>> {
    (*words.get(offset)? as u16 == opcode.as_raw()).then(|| read_instruction(words, offset))?
}

/// A quicker test than the grammar's, for the types that nearly every module has.
#[inline]
fn is_core_type(opcode: Opcode) -> bool {
    (Opcode::TypeVoid..=Opcode::TypeFunction).contains(&opcode)
}
