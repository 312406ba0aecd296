//! Global variables, the part that each plays, and the type and count of their descriptors.

use spirv::{BuiltIn, Decoration, Dim, StorageClass};

use super::Declarations;
use crate::binary::{Instruction, ValueId};
use crate::error::{ErrorKind, Result};
use crate::grammar::{Enumerant, Opcode};
use crate::index::{AnnotationList, Meaning};
use crate::op;
use crate::sort::Sort;
use crate::types::{Holds, Length, Shape, TypeIndex, Types};
use crate::vulkan::DescriptorType;

/// The [rank](VariableRow::rank) of the first variable if it has no binding. No module has so many
/// bindings that their ranks get here.
const RANKS_AFTER_BINDINGS: u32 = u32::MAX / 2;

/// What a variable means to a pipeline layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Binding,
    PushConstants,
    /// A descriptor heap.
    Heap,
    /// Needs a descriptor but has no `Binding`, so no layout can serve it.
    Unbound,
    /// Is in a storage class that the pipelines which this crate knows do not have.
    Foreign,
    /// Nothing: an input, an output, a payload, or memory of the shader's own.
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
    /// This and the next two fields mean something only for a [`Role::Binding`].
    pub(crate) set: u32,
    pub(crate) binding: u32,
    pub(crate) descriptor_type: Option<DescriptorType>,
}

impl VariableRow {
    /// Refuses a binding with more descriptors than Vulkan can count.
    pub(crate) fn check_count(&self, types: &Types, definition: Instruction<'_>) -> Result<()> {
        if DescriptorCount::of(types, self.ty).is_none() {
            let cause = "the descriptor count overflows 32 bits";
            return Err(definition.error(ErrorKind::Overflow, cause));
        }
        Ok(())
    }
}

impl Declarations {
    /// Takes `OpVariable` or `OpUntypedVariableKHR`.
    #[inline(always)] // See `Declarations::declare_type`.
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
        let is_untyped = instruction.opcode() == Opcode::UntypedVariableKHR;
        if !is_untyped && pointee.is_none() {
            let wanted = "a pointer type with a pointee";
            return Err(self.index.not_a(wanted, result_type, instruction));
        }
        let data = match data_type {
            Some(data) if is_untyped => {
                Some(self.types.resolve(words, &mut self.index, data, instruction)?)
            }
            _ => pointee,
        };
        let row = self.variables.len() as u32;
        let annotations = self.index.define(id, instruction, Meaning::Variable(row))?;
        self.index.check_length(annotations, instruction)?;

        let mut variable = VariableRow {
            id,
            class,
            ty: data.unwrap_or(pointer),
            annotations,
            role: Role::Other,
            is_tracked: false,
            rank: RANKS_AFTER_BINDINGS + row,
            set: 0,
            binding: 0,
            descriptor_type: None,
        };
        let is_interface = class == StorageClass::Input || class == StorageClass::Output;
        if !is_interface {
            self.classify(words, &mut variable, data);
        }
        if variable.role == Role::Binding {
            variable.check_count(&self.types, instruction)?;
            self.bindings.push(row);
        }
        let is_plain = (is_interface || class == StorageClass::Private)
            && variable.role == Role::Other
            && !self.types[pointer].holds.contains(Holds::RESOURCE);
        variable.is_tracked = !is_plain;
        self.has_tracked_variables |= variable.is_tracked;
        self.leads_to_resource.insert_if(id.0, variable.is_tracked);
        self.variables.push(variable);
        Ok(())
    }

    /// Gives a variable its role, and a binding its numbers and descriptor type. `data` is the
    /// type of its data, which an untyped variable may lack.
    fn classify(&self, words: &[u32], variable: &mut VariableRow, data: Option<TypeIndex>) {
        let VariableRow { class, annotations, .. } = *variable;
        let value = |decoration| self.index.value(annotations, decoration);
        if class == StorageClass::PushConstant {
            variable.role = Role::PushConstants;
        } else if let Some(binding) = value(Decoration::Binding) {
            let element = data.map(|ty| self.types.without_arrays(ty));
            variable.role = Role::Binding;
            variable.set = value(Decoration::DescriptorSet).unwrap_or(0);
            variable.binding = binding;
            variable.descriptor_type = self.descriptor_type(words, class, element, annotations);
        } else if let Some(built_in) = value(Decoration::BuiltIn) {
            let heaps = [BuiltIn::ResourceHeapEXT as u32, BuiltIn::SamplerHeapEXT as u32];
            variable.role = if heaps.contains(&built_in) { Role::Heap } else { Role::Other };
        } else {
            variable.role = role_without_binding(class);
        }
    }

    /// Sorts the bindings, and gives each its position as its rank.
    pub(super) fn rank_bindings(&mut self) {
        let variables = &mut self.variables;
        self.bindings.order_by_key(|&row| {
            (variables[row as usize].set, variables[row as usize].binding, row)
        });
        for (rank, &row) in self.bindings.iter().enumerate() {
            variables[row as usize].rank = rank as u32;
        }
    }

    /// `annotations` are the variable's; `ty` is what one descriptor holds.
    pub(crate) fn descriptor_type(
        &self,
        words: &[u32],
        class: Enumerant<StorageClass>,
        ty: Option<TypeIndex>,
        annotations: AnnotationList,
    ) -> Option<DescriptorType> {
        let row = ty.map(|ty| &self.types[ty]);
        if class == StorageClass::StorageBuffer {
            return Some(DescriptorType::StorageBuffer);
        }
        if class == StorageClass::Uniform {
            let block = row.map(|row| self.index.annotations_of(row.id)).unwrap_or_default();
            if self.index.has(block, Decoration::BufferBlock) {
                return Some(DescriptorType::StorageBuffer);
            }
            return Some(DescriptorType::UniformBuffer);
        }
        let image = |ty: TypeIndex| self.index.definition(words, self.types[ty].id)?.decode();
        match row?.shape {
            Shape::Sampler => Some(DescriptorType::Sampler),
            Shape::Image => self.image_descriptor(image(ty?)?, annotations),
            Shape::SampledImage(inner) => {
                // These three keep their descriptor types, even if they are declared with a sampler.
                Some(match self.image_descriptor(image(inner)?, annotations) {
                    Some(texels @ DescriptorType::UniformTexelBuffer) => texels,
                    Some(weights @ DescriptorType::SampleWeightImage) => weights,
                    Some(blocks @ DescriptorType::BlockMatchImage) => blocks,
                    _ => DescriptorType::CombinedImageSampler,
                })
            }
            Shape::AccelerationStructure if self.features.is_nv_ray_tracing_only() => {
                Some(DescriptorType::AccelerationStructureNv)
            }
            Shape::AccelerationStructure => Some(DescriptorType::AccelerationStructure),
            Shape::Tensor { .. } => Some(DescriptorType::Tensor),
            _ => None,
        }
    }

    fn image_descriptor(
        &self,
        image: op::TypeImage,
        annotations: AnnotationList,
    ) -> Option<DescriptorType> {
        // The values of the operand `Sampled`.
        const SAMPLED: u32 = 1;
        const STORAGE: u32 = 2;
        let has = |decoration| self.index.has(annotations, decoration);
        Some(match image.sampled {
            _ if image.dim == Dim::DimSubpassData => DescriptorType::InputAttachment,
            _ if image.dim == Dim::DimTileImageDataEXT => return None,
            SAMPLED if image.dim == Dim::DimBuffer => DescriptorType::UniformTexelBuffer,
            STORAGE if image.dim == Dim::DimBuffer => DescriptorType::StorageTexelBuffer,
            SAMPLED if has(Decoration::WeightTextureQCOM) => DescriptorType::SampleWeightImage,
            SAMPLED if has(Decoration::BlockMatchTextureQCOM) => DescriptorType::BlockMatchImage,
            SAMPLED => DescriptorType::SampledImage,
            STORAGE => DescriptorType::StorageImage,
            _ => return None,
        })
    }
}

/// Every storage class of Vulkan's graphics, compute and ray-tracing pipelines is named here, so that
/// no layout is silently built without what a newer one needs.
fn role_without_binding(class: Enumerant<StorageClass>) -> Role {
    use StorageClass as Class;
    match class.known() {
        Some(Class::UniformConstant | Class::Uniform | Class::StorageBuffer) => Role::Unbound,
        Some(Class::TileAttachmentQCOM) => Role::Unbound,
        Some(Class::Private | Class::Function | Class::Workgroup) => Role::Other,
        Some(Class::Image | Class::PhysicalStorageBuffer | Class::TileImageEXT) => Role::Other,
        Some(Class::TaskPayloadWorkgroupEXT | Class::ShaderRecordBufferKHR) => Role::Other,
        Some(Class::RayPayloadKHR | Class::IncomingRayPayloadKHR) => Role::Other,
        Some(Class::CallableDataKHR | Class::IncomingCallableDataKHR) => Role::Other,
        Some(Class::HitAttributeKHR | Class::HitObjectAttributeNV) => Role::Other,
        Some(Class::HitObjectAttributeEXT) => Role::Other,
        _ => Role::Foreign,
    }
}

/// How many descriptors a binding declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias("descriptorCount", "BindingCount", "nbind"))]
pub enum DescriptorCount {
    /// One descriptor, not in an array.
    Single,
    /// An array of this many: the product of its dimensions. Never 0.
    Array(u32),
    /// A runtime array, whose capacity the pipeline layout chooses.
    Runtime,
    /// An array whose length is [unknown](Length::Unknown).
    Unknown,
}

impl DescriptorCount {
    /// The number of descriptors, if the shader fixes it.
    pub const fn fixed(self) -> Option<u32> {
        match self {
            Self::Single => Some(1),
            Self::Array(count) => Some(count),
            Self::Runtime | Self::Unknown => None,
        }
    }

    /// The count of a binding of type `ty`; `None` if the product of its dimensions overflows.
    pub(crate) fn of(types: &Types, ty: TypeIndex) -> Option<Self> {
        let mut count = Self::Single;
        for length in types.dimensions(ty) {
            count = match (count.fixed(), length) {
                (_, Length::Runtime) => Self::Runtime,
                // Once it is not a number, only a runtime array changes it.
                (None, _) => count,
                (Some(_), Length::Unknown) => Self::Unknown,
                (Some(so_far), Length::Fixed(length)) => {
                    Self::Array(so_far.checked_mul(length.try_into().ok()?)?)
                }
            };
        }
        Some(count)
    }
}
