//! Arrays of descriptors that are indexed by more than constants. Compilers often leave out the
//! capabilities for that, but the features are needed all the same.

use super::collector::{Collector, UNNUMBERED};
use super::subject::{Declared, Subject, called};
use crate::binary::{Id, Instruction};
use crate::grammar::Opcode;
use crate::reflect::{Indexing, TypeKind};
use crate::requirements::table::named;
use crate::resource::Role;
use crate::{Binding, DescriptorType, EntryPoint};

/// `NonUniform` may be only on what is made of a descriptor: a loaded image, or that image with its
/// sampler. This marks the access chains that those come from.
pub(super) fn follow_marks(subject: &mut Subject<'_>) {
    const LONGEST_WAY: u8 = 8;
    if !subject.has(Declared::DESCRIPTOR_ARRAYS) {
        return;
    }
    let mut pending: Vec<_> = subject.non_uniform.iter().map(|&id| (id, LONGEST_WAY)).collect();
    while let Some((id, steps)) = pending.pop() {
        let Some(value) = subject.module.definition(Id::from_raw(id)) else { continue };
        let is_handle = || {
            let kind = subject.ty(value.word(1)).map(|ty| ty.kind());
            matches!(kind, Some(TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_)))
        };
        let sources = match value.opcode() {
            Opcode::SampledImage => 3..5,
            Opcode::Load if !is_handle() => continue,
            Opcode::Load | Opcode::Image | Opcode::CopyObject | Opcode::ImageTexelPointer => 3..4,
            Opcode::AccessChain | Opcode::InBoundsAccessChain => {
                subject.non_uniform.push(id);
                3..4
            }
            _ => continue,
        };
        // Valid code combines an image with a sampler once on a way, which keeps the ways few.
        let left = if sources.len() > 1 { steps / 2 } else { steps.saturating_sub(1) };
        pending.extend(sources.filter(|_| steps > 0).map(|at| (value.word(at), left)));
    }
    subject.non_uniform.sort_unstable();
}

/// Takes an access chain, a call or a copy. Returns whether it hands on a whole array.
pub(super) fn add(
    needs: &mut Collector,
    subject: &Subject<'_>,
    instruction: Instruction<'_>,
) -> bool {
    let module = subject.module;
    let array = |id| {
        let row = module.declarations().index.variable_row(Id::from_raw(id))?;
        let variable = module.variable_at(row);
        let is_array = || matches!(variable.ty().kind(), TypeKind::Array { .. });
        (variable.row().role == Role::Binding && is_array()).then(|| module.binding_at(row))
    };
    let indices = instruction.words_from(4);
    if matches!(instruction.opcode(), Opcode::FunctionCall | Opcode::CopyObject)
        || indices.is_empty()
    {
        return instruction.words_from(3).iter().any(|&id| array(id).is_some());
    }
    let Some(binding) = array(instruction.word(3)) else { return false };
    if matches!(binding.ty().kind(), TypeKind::Array { element, .. } if element != element.without_arrays())
    {
        return true;
    }
    if !subject.is_constant(indices[0]) {
        let is_marked = |id| subject.non_uniform.binary_search(&id).is_ok();
        add_for(needs, binding, is_marked(indices[0]) || is_marked(instruction.word(2)));
    }
    false
}

/// The same by tracing, which also sees through calls.
pub(super) fn add_traced(needs: &mut Collector, entry: EntryPoint<'_>) {
    for binding in entry.bindings() {
        match entry.usage(binding).indexing() {
            None | Some(Indexing::Constant(_)) => {}
            Some(indexing) => add_for(needs, binding, indexing == Indexing::NonUniform),
        }
    }
}

fn add_for(needs: &mut Collector, binding: Binding<'_>, is_non_uniform: bool) {
    use DescriptorType as T;
    let (dynamic, non_uniform, rule) = match binding.descriptor_type() {
        Some(T::UniformBuffer) => (
            named::shaderUniformBufferArrayDynamicIndexing,
            named::shaderUniformBufferArrayNonUniformIndexing,
            10134,
        ),
        Some(T::Sampler | T::CombinedImageSampler | T::SampledImage) => (
            named::shaderSampledImageArrayDynamicIndexing,
            named::shaderSampledImageArrayNonUniformIndexing,
            10135,
        ),
        Some(T::StorageBuffer) => (
            named::shaderStorageBufferArrayDynamicIndexing,
            named::shaderStorageBufferArrayNonUniformIndexing,
            10136,
        ),
        Some(T::StorageImage) => (
            named::shaderStorageImageArrayDynamicIndexing,
            named::shaderStorageImageArrayNonUniformIndexing,
            10137,
        ),
        Some(T::InputAttachment) => (
            named::shaderInputAttachmentArrayDynamicIndexing,
            named::shaderInputAttachmentArrayNonUniformIndexing,
            10138,
        ),
        Some(T::UniformTexelBuffer) => (
            named::shaderUniformTexelBufferArrayDynamicIndexing,
            named::shaderUniformTexelBufferArrayNonUniformIndexing,
            10139,
        ),
        Some(T::StorageTexelBuffer) => (
            named::shaderStorageTexelBufferArrayDynamicIndexing,
            named::shaderStorageTexelBufferArrayNonUniformIndexing,
            10140,
        ),
        Some(T::Tensor) => (
            named::shaderStorageTensorArrayDynamicIndexing,
            named::shaderStorageTensorArrayNonUniformIndexing,
            UNNUMBERED,
        ),
        _ => return,
    };
    let reason = |index| format!("{} has an index that is {index}", called(binding.into()));
    if is_non_uniform {
        needs.add(non_uniform, rule, &|| reason("not uniform"));
    } else {
        needs.add(dynamic, UNNUMBERED, &|| reason("not constant"));
    }
}
