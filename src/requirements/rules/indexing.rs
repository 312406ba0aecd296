//! Arrays of descriptors that are indexed by more than constants. Compilers often leave out the
//! capabilities for that, but the features are needed all the same.

use super::collector::{Collector, UNNUMBERED, called};
use super::survey::{Contents, Survey};
use crate::binary::{Id, Instruction, ValueId};
use crate::grammar::Opcode;
use crate::module::Module;
use crate::op;
use crate::reflect::{Binding, EntryPoint, Indexing, TypeKind};
use crate::requirements::table::named;
use crate::resource::Role;
use crate::sort::Sort;
use crate::vulkan::DescriptorType;

/// Completes and sorts the survey's ids that are `NonUniform`.
///
/// A compiler may put that mark only on what is made of a descriptor: a loaded image, or that image
/// with its sampler. So this follows each marked value back to the access chains that it comes from,
/// and marks those too.
pub(super) fn mark_access_chains(survey: &mut Survey<'_>) {
    // Valid code needs fewer steps, and the bound ends a walk around a cycle in faulty code.
    const MOST_STEPS: u8 = 8;

    if !survey.has(Contents::DESCRIPTOR_ARRAYS) {
        return;
    }
    let mut pending: Vec<_> = survey.non_uniform.iter().map(|&id| (id, MOST_STEPS)).collect();
    while let Some((id, steps_left)) = pending.pop() {
        let Some(value) = survey.module.definition(id) else { continue };
        if value.decode::<op::AccessChain<'_>>().is_some() {
            survey.non_uniform.push(id);
        }
        if steps_left == 0 {
            continue;
        }
        // The walk forks to the image and the sampler. Valid code does so once, and halving the
        // steps keeps the forks few in any other.
        if let Some(op::SampledImage { image, sampler, .. }) = value.decode() {
            pending.extend([(image, steps_left / 2), (sampler, steps_left / 2)]);
        }
        pending.extend(source_of(survey, value).map(|source| (source, steps_left - 1)));
    }
    survey.non_uniform.order();
}

/// The one pointer or handle that a value is made from.
fn source_of(survey: &Survey<'_>, value: Instruction<'_>) -> Option<ValueId> {
    Some(match value.opcode() {
        // Data that is not uniform says nothing about the descriptor that it was loaded through.
        Opcode::Load if gives_handle(survey, value) => value.decode::<op::Load<'_>>()?.pointer,
        Opcode::Image => value.decode::<op::Image>()?.sampled_image,
        Opcode::CopyObject => value.decode::<op::CopyObject>()?.operand,
        Opcode::ImageTexelPointer => value.decode::<op::ImageTexelPointer>()?.image,
        _ => value.decode::<op::AccessChain<'_>>()?.base,
    })
}

/// Whether an instruction's result is an image, a sampler or both.
fn gives_handle(survey: &Survey<'_>, instruction: Instruction<'_>) -> bool {
    let kind = survey.result_type(instruction).map(|ty| ty.kind());
    matches!(kind, Some(TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_)))
}

/// An instruction does not show how an array of descriptors is indexed, so [`add_traced`] must.
pub(super) struct Indirect;

/// Takes an access chain, a call or a copy, and judges an index that it puts directly on an array of
/// descriptors.
pub(super) fn add(
    needs: &mut Collector,
    survey: &Survey<'_>,
    instruction: Instruction<'_>,
) -> Result<(), Indirect> {
    let chain = instruction.decode::<op::AccessChain<'_>>();
    let first_index = chain.and_then(|chain| chain.indexes.iter().next());
    let (Some(op::AccessChain { result, base, .. }), Some(index)) = (chain, first_index) else {
        // A call, a copy or a chain without an index hands on any array among its operands whole.
        let check = |id| array_binding(survey.module, id).map_or(Ok(()), |_| Err(Indirect));
        return instruction.try_for_each_input(check);
    };
    let Some(binding) = array_binding(survey.module, base.into()) else { return Ok(()) };
    // The inner indices of an array of arrays may be in later chains.
    if binding.ty().dimensions().nth(1).is_some() {
        return Err(Indirect);
    }
    if !survey.is_constant(index) {
        let is_non_uniform = survey.is_non_uniform(index) || survey.is_non_uniform(result);
        add_for(needs, binding, is_non_uniform);
    }
    Ok(())
}

/// The binding with this id, if it is an array.
fn array_binding<'m>(module: &'m Module<'m>, id: Id) -> Option<Binding<'m>> {
    let row = module.declarations().index.variable_row(id)?;
    let variable = module.variable_at(row);
    if variable.row().role != Role::Binding {
        return None;
    }
    matches!(variable.ty().kind(), TypeKind::Array { .. }).then(|| module.binding_at(row))
}

/// Judges all the indices of an entry point by tracing, which also sees through calls.
pub(super) fn add_traced(needs: &mut Collector, entry: EntryPoint<'_>) {
    for binding in entry.bindings() {
        match entry.usage(binding).indexing() {
            None | Some(Indexing::Constant(_)) => {}
            Some(indexing) => add_for(needs, binding, indexing == Indexing::NonUniform),
        }
    }
}

/// For an array with an index that is not constant.
fn add_for(needs: &mut Collector, binding: Binding<'_>, is_non_uniform: bool) {
    use DescriptorType as T;
    #[rustfmt::skip]
    let (dynamic, non_uniform, rule) = match binding.descriptor_type() {
        Some(T::UniformBuffer) => (named::shaderUniformBufferArrayDynamicIndexing, named::shaderUniformBufferArrayNonUniformIndexing, 10134),
        Some(T::Sampler | T::CombinedImageSampler | T::SampledImage) => (named::shaderSampledImageArrayDynamicIndexing, named::shaderSampledImageArrayNonUniformIndexing, 10135),
        Some(T::StorageBuffer) => (named::shaderStorageBufferArrayDynamicIndexing, named::shaderStorageBufferArrayNonUniformIndexing, 10136),
        Some(T::StorageImage) => (named::shaderStorageImageArrayDynamicIndexing, named::shaderStorageImageArrayNonUniformIndexing, 10137),
        Some(T::InputAttachment) => (named::shaderInputAttachmentArrayDynamicIndexing, named::shaderInputAttachmentArrayNonUniformIndexing, 10138),
        Some(T::UniformTexelBuffer) => (named::shaderUniformTexelBufferArrayDynamicIndexing, named::shaderUniformTexelBufferArrayNonUniformIndexing, 10139),
        Some(T::StorageTexelBuffer) => (named::shaderStorageTexelBufferArrayDynamicIndexing, named::shaderStorageTexelBufferArrayNonUniformIndexing, 10140),
        Some(T::Tensor) => (named::shaderStorageTensorArrayDynamicIndexing, named::shaderStorageTensorArrayNonUniformIndexing, UNNUMBERED),
        _ => return,
    };
    let reason = |index| format!("{} has an index that is {index}", called(binding.into()));
    if is_non_uniform {
        needs.add(non_uniform, rule, &|| reason("not uniform"));
    } else {
        needs.add(dynamic, UNNUMBERED, &|| reason("not constant"));
    }
}
