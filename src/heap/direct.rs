//! The strides with which shaders index a heap themselves.
//!
//! Such a shader takes the heap as an array of descriptors of one type. The array's stride is a
//! number, or a constant that is computed from the device's sizes: compilers write
//! `OpConstantSizeOfEXT`, and Slang can take the larger of two. Reflection leaves those constants
//! unknown, so they are evaluated here, in the order of declaration, with the sizes of one device.

use std::collections::BTreeSet;

use spirv::{Decoration, StorageClass};

use super::properties::HeapProperties;
use crate::binary::{Instruction, TypeId, ValueId};
use crate::error::{Error, ErrorKind, Result, bail, listed};
use crate::grammar::Opcode;
use crate::hash::{FastMap, FastSet};
use crate::index::AnnotationList;
use crate::module::Module;
use crate::op;
use crate::reflect::{Type, TypeKind};
use crate::types::{Scalar, fold};
use crate::vulkan::DescriptorType;

/// The one stride with which these modules index descriptors of a type.
pub(super) fn stride(
    modules: &[&Module<'_>],
    ty: DescriptorType,
    device: HeapProperties,
) -> Result<u64> {
    let mut strides = BTreeSet::new();
    for &module in modules {
        let values = DeviceValues::of(module, device);
        for array in heap_arrays(module, ty) {
            strides.insert(stride_of(array, &values).ok_or_else(|| unknown_stride(ty, device))?);
        }
    }
    if strides.len() > 1 {
        let all = listed(strides.iter().map(u64::to_string));
        bail!(
            Conflict,
            "the shaders index {ty} descriptors with several strides ({all}): compile them with the same options"
        );
    }
    strides.pop_first().ok_or_else(|| {
        let message = format!("no shader indexes a heap as an array of {ty} descriptors");
        Error::new(ErrorKind::NotFound, message)
    })
}

fn unknown_stride(ty: DescriptorType, device: HeapProperties) -> Error {
    let cause = if device.are_of_a_device {
        "cannot be computed from these sizes"
    } else {
        "depends on the device: give its own properties, not `PORTABLE`"
    };
    Error::new(ErrorKind::Indeterminate, format!("the stride of {ty} descriptors {cause}"))
}

/// The array types through which a module takes descriptors of a type from a heap.
fn heap_arrays<'m>(module: &'m Module<'m>, ty: DescriptorType) -> impl Iterator<Item = Type<'m>> {
    // An untyped variable with a set and a binding is indexed by the same instructions.
    let bindings: FastSet<ValueId> = module.bindings().map(|binding| binding.id()).collect();
    let mut indexed = FastSet::<TypeId>::default();
    for chain in module.instructions().filter_map(|it| it.decode::<op::UntypedAccessChainKHR<'_>>())
    {
        if !bindings.contains(&chain.base) {
            indexed.insert(chain.base_type);
        }
    }
    module.types().filter(move |array| match array.kind() {
        TypeKind::Array { element, .. } => {
            indexed.contains(&array.id()) && descriptor_type_of(element) == Some(ty)
        }
        _ => false,
    })
}

/// The type of descriptor that a type stands for in a heap.
fn descriptor_type_of(ty: Type<'_>) -> Option<DescriptorType> {
    let module = ty.module;
    let class = match module.definition(ty.id())?.decode::<op::TypeBufferEXT>() {
        Some(buffer) => buffer.storage_class,
        None => StorageClass::UniformConstant.into(),
    };
    let undecorated = AnnotationList::default();
    module.declarations().descriptor_type(module.words(), class, Some(ty.index), undecorated)
}

fn stride_of(array: Type<'_>, values: &DeviceValues<'_>) -> Option<u64> {
    let decorations = array.module.decorations_of(array.id().into());
    if let Some(bytes) = decorations.value(Decoration::ArrayStride) {
        return Some(bytes.into());
    }
    let constant = ValueId(decorations.value(Decoration::ArrayStrideIdEXT)?);
    values.get(constant)?.as_integer()?.try_into().ok()
}

/// The scalar constants of a module, with those that depend on the sizes of a device.
struct DeviceValues<'m> {
    module: &'m Module<'m>,
    computed: FastMap<ValueId, Scalar>,
}

impl<'m> DeviceValues<'m> {
    fn of(module: &'m Module<'m>, device: HeapProperties) -> Self {
        let mut values = Self { module, computed: FastMap::default() };
        if !device.are_of_a_device {
            return values;
        }
        for instruction in module.preamble() {
            if let Some((id, value)) = values.evaluate(instruction, device) {
                values.computed.insert(id, value);
            }
        }
        values
    }

    fn get(&self, id: ValueId) -> Option<Scalar> {
        let reflected = self.module.constants().scalar(self.module.scope(), id);
        reflected.or(self.computed.get(&id).copied())
    }

    /// The id and value of a constant that is a size, or is computed from earlier constants.
    fn evaluate(
        &self,
        instruction: Instruction<'_>,
        device: HeapProperties,
    ) -> Option<(ValueId, Scalar)> {
        let TypeKind::Scalar(scalar) = self.module.ty(instruction.result_type()?)?.kind() else {
            return None;
        };
        if instruction.opcode() == Opcode::ConstantSizeOfEXT {
            // Its operands are the result's type, the result, and the type that is measured.
            let result = ValueId(instruction.word(2));
            let measured = self.module.ty(TypeId(instruction.word(3)))?;
            let size = device.size_of(descriptor_type_of(measured)?).ok()?.size;
            return Some((result, Scalar::from_bits(scalar, size)));
        }
        let operation = instruction.decode::<op::SpecConstantOp<'_>>()?;
        let operands: Vec<Scalar> =
            operation.operands.iter().map(|&id| self.get(ValueId(id))).collect::<Option<_>>()?;
        Some((operation.result, fold(operation.opcode, scalar, &operands)?))
    }
}
