//! The constants that a module names, and its specialization constants.

use spirv::Decoration;

use super::{Collector, name_or};
use crate::binary::{ValueId, text};
use crate::codegen::model::constant::ConstantValue;
use crate::codegen::model::shader::{Named, NamedConstant, SpecConstant};
use crate::codegen::names::case::clipped;
use crate::grammar::Opcode;
use crate::limits::{Budget, GENERATED_DEPTH};
use crate::module::Module;
use crate::op;
use crate::reflect::{Type, TypeKind};
use crate::types::{Scalar, ScalarType};

impl Collector<'_, '_> {
    pub(super) fn add_spec_constants(&mut self) {
        for constant in self.module.spec_constants() {
            let id = constant.spec_id();
            let name = name_or(constant.name(), &format!("constant {id}"));
            // A constant that is data, or a number of an unknown type, has no value to write.
            let is_number = constant.scalar_type().is_some();
            let default = is_number.then_some(constant.default_value());
            self.shader.spec_constants.push(Named { name, value: SpecConstant { id, default } });
        }
    }

    /// Adds the other constants that have a name, and are made of numbers alone.
    pub(super) fn add_named_constants(&mut self) {
        let module = self.module;
        // A few words can declare a constant of any size, so the numbers of all are bounded together.
        let mut budget = Budget::for_expansion(module.words().len());
        // A compiler declares equal constants once, so one id may have several names.
        for op::Name { target, name } in module.declared::<op::Name<'_>>() {
            let Some(name) = text(name) else { continue };
            let Some(definition) = module.definition(target) else { continue };
            if !is_constant(definition.opcode())
                || module.decorations_of(target).has(Decoration::SpecId)
            {
                continue;
            }
            let Some(ty) = definition.result_type().and_then(|id| module.ty(id)) else { continue };
            let Some(value) = value_of(ValueId(target.0), ty, &mut budget) else { continue };
            let is_specialized = is_spec_constant(definition.opcode());
            let name = clipped(name).to_owned();
            self.shader
                .constants
                .push(Named { name, value: NamedConstant { value, is_specialized } });
        }
    }
}

fn is_constant(opcode: Opcode) -> bool {
    let is_plain = matches!(
        opcode,
        Opcode::Constant
            | Opcode::ConstantTrue
            | Opcode::ConstantFalse
            | Opcode::ConstantNull
            | Opcode::ConstantComposite
            | Opcode::ConstantCompositeReplicateEXT
    );
    is_plain || is_spec_constant(opcode)
}

fn is_spec_constant(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::SpecConstant
            | Opcode::SpecConstantTrue
            | Opcode::SpecConstantFalse
            | Opcode::SpecConstantOp
            | Opcode::SpecConstantComposite
            | Opcode::SpecConstantCompositeReplicateEXT
    )
}

/// `None` if it holds a struct, a number is unknown, or it is too large.
fn value_of(constant: ValueId, ty: Type<'_>, budget: &mut Budget) -> Option<ConstantValue> {
    let (lengths, scalar) = shape_of(ty)?;
    let count = lengths.iter().try_fold(1_u64, |count, &length| count.checked_mul(length))?;
    // Each number costs a step for each of its indices.
    let steps = count.checked_mul(1 + lengths.len() as u64)?;
    budget.spend(usize::try_from(steps).ok()?).ok()?;
    let mut numbers = Vec::new();
    for position in 0..count {
        let number = number_at(ty.module, constant, &indices_of(position, &lengths))?;
        // In a damaged module, a part may have another type than the whole says.
        if number.ty() != scalar {
            return None;
        }
        numbers.push(number);
    }
    Some(ConstantValue { lengths, numbers })
}

/// The lengths of the arrays, matrices and vectors around a type's numbers, and the type of those.
fn shape_of(mut ty: Type<'_>) -> Option<(Vec<u64>, ScalarType)> {
    let mut lengths = Vec::new();
    while lengths.len() <= GENERATED_DEPTH.into() {
        let (part, length) = match ty.kind() {
            TypeKind::Scalar(scalar) => return Some((lengths, scalar)),
            TypeKind::Vector { element, length } => (element, length.into()),
            TypeKind::Matrix { column, columns } => (column, columns.into()),
            TypeKind::Array { element, length, .. } => (element, length.fixed()?),
            _ => return None,
        };
        if length == 0 {
            return None;
        }
        lengths.push(length);
        ty = part;
    }
    None
}

/// The indices of the number at a position, where the last index changes fastest.
fn indices_of(mut position: u64, lengths: &[u64]) -> Vec<u32> {
    let mut indices = vec![0; lengths.len()];
    for (index, &length) in indices.iter_mut().zip(lengths).rev() {
        *index = (position % length) as u32;
        position /= length;
    }
    indices
}

fn number_at(module: &Module<'_>, constant: ValueId, indices: &[u32]) -> Option<Scalar> {
    module.constants().scalar_at(module.scope(), constant, indices)
}
