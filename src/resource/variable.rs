//! Global variables, and the part that each plays.

use spirv::{BuiltIn, Decoration, StorageClass};

use super::declarations::Declarations;
use super::descriptor::DescriptorCount;
use crate::binary::{Instruction, ValueId};
use crate::error::{ErrorKind, Result};
use crate::grammar::Enumerant;
use crate::index::{AnnotationList, Meaning};
use crate::op;
use crate::types::{Holds, Shape, TypeIndex, Types};
use crate::vulkan::DescriptorType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Binding,
    PushConstants,
    /// A descriptor heap.
    Heap,
    /// Needs a descriptor but has no `Binding`, so no layout can serve it.
    Unbound,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct VariableRow {
    pub(crate) id: ValueId,
    pub(crate) class: Enumerant<StorageClass>,
    /// The data's type. An untyped variable without one has its pointer type here.
    pub(crate) ty: TypeIndex,
    pub(crate) annotations: AnnotationList,
    pub(crate) role: Role,
    /// Whether its static use is found when the module is read: all but plain inputs, outputs and private variables.
    pub(crate) is_tracked: bool,
    /// A key that sorts all variables: bindings by set and number, then the others as declared.
    pub(crate) rank: u32,
    pub(crate) set: u32,
    pub(crate) binding: u32,

    pub(crate) descriptor_type: Option<DescriptorType>,
}

impl VariableRow {
    /// Refuses a binding with more descriptors than Vulkan can count.
    #[inline]
    pub(crate) fn check_count(&self, types: &Types, definition: Instruction<'_>) -> Result<()> {
        let overflow =
            || definition.error(ErrorKind::Overflow, "the descriptor count overflows 32 bits");
        DescriptorCount::of(types, self.ty).map(drop).ok_or_else(overflow)
    }
}

impl Declarations {
    /// Takes `OpVariable` or `OpUntypedVariableKHR`.
    #[inline(always)]
    pub(super) fn declare_variable(
        &mut self,
        words: &[u32],
        instruction: Instruction<'_>,
    ) -> Result<()> {
        // The typed form has the same operands, with an initializer in the data type's place.
        let op::UntypedVariableKHR {
            result_type, result: id, storage_class: class, data_type, ..
        } = instruction.require()?;
        let pointer = self.types.resolve(words, &mut self.index, result_type, instruction)?;
        let Shape::Pointer { pointee, .. } = self.types[pointer].shape else {
            return Err(self.index.not_a("a pointer type", result_type, instruction));
        };
        let is_untyped = instruction.opcode() == crate::grammar::Opcode::UntypedVariableKHR;
        let data = match data_type.filter(|_| is_untyped) {
            Some(data) => Some(self.types.resolve(words, &mut self.index, data, instruction)?),
            None if pointee.is_none() && !is_untyped => {
                return Err(self.index.not_a(
                    "a pointer type with a pointee",
                    result_type,
                    instruction,
                ));
            }
            None => pointee,
        };
        let row = self.variables.len() as u32;
        let annotations = self.index.define(id, instruction, Meaning::Variable(row))?;
        self.index.check_length(annotations, instruction)?;

        let is_interface = class == StorageClass::Input || class == StorageClass::Output;
        let is_tracked = self.types[pointer].holds.contains(Holds::RESOURCE)
            || !is_interface && class != StorageClass::Private;
        self.variables.push(VariableRow {
            id,
            class,
            ty: data.unwrap_or(pointer),
            annotations,
            role: Role::Other,
            is_tracked,
            rank: u32::MAX / 2 + row,
            set: 0,
            binding: 0,
            descriptor_type: None,
        });
        if !is_interface {
            self.classify(words, row, data, instruction)?;
        }
        let is_tracked = self.variables[row as usize].is_tracked;
        self.has_tracked_variables |= is_tracked;
        self.leads_to_resource.insert_if(id.0, is_tracked);
        Ok(())
    }

    fn classify(
        &mut self,
        words: &[u32],
        row: u32,
        data: Option<TypeIndex>,
        instruction: Instruction<'_>,
    ) -> Result<()> {
        let mut variable = self.variables[row as usize];
        let (class, annotations) = (variable.class, variable.annotations);
        let value = |decoration| self.index.value(annotations, decoration);
        if class == StorageClass::PushConstant {
            variable.role = Role::PushConstants;
        } else if let Some(binding) = value(Decoration::Binding) {
            let element = data.map(|ty| self.types.without_arrays(ty));
            variable.role = Role::Binding;
            variable.set = value(Decoration::DescriptorSet).unwrap_or(0);
            variable.binding = binding;
            variable.descriptor_type = self.descriptor_type(words, class, element, annotations);
            variable.check_count(&self.types, instruction)?;
            self.bindings.push(row);
        } else if let Some(built_in) = value(Decoration::BuiltIn) {
            let heaps = [BuiltIn::ResourceHeapEXT as u32, BuiltIn::SamplerHeapEXT as u32];
            variable.role = if heaps.contains(&built_in) { Role::Heap } else { Role::Other };
        } else if class == StorageClass::UniformConstant
            || super::buffer_descriptor(class).is_some()
        {
            variable.role = Role::Unbound;
        }
        variable.is_tracked |= variable.role != Role::Other;
        self.variables[row as usize] = variable;
        Ok(())
    }

    pub(super) fn rank_bindings(&mut self) {
        let variables = &mut self.variables;
        self.bindings.sort_unstable_by_key(|&row| {
            (variables[row as usize].set, variables[row as usize].binding, row)
        });
        for (rank, &row) in self.bindings.iter().enumerate() {
            variables[row as usize].rank = rank as u32;
        }
    }
}
