//! What it takes to write the descriptors that some entry points use.

use spirv::{Decoration, StorageClass};

use super::collector::{Collector, Why};
use super::survey::{Declared, Survey};
use super::variables;
use super::wording::called;
use crate::pipeline::PipelineLayout;
use crate::reflect::usage::groups::{Group, for_each_group};
use crate::reflect::{Binding, EntryPoint, Type};
use crate::requirements::table::named;
use crate::usage::Flags;
use crate::vulkan::DescriptorType;

/// Without the pipeline's layout, no sampler is known to be immutable.
pub(super) fn add(
    needs: &mut Collector,
    entries: &[EntryPoint<'_>],
    layout: Option<&PipelineLayout>,
) {
    // Thousands of entry points may share thousands of bindings, so they are asked about in groups.
    // The closure never fails, so there is no error to pass on.
    _ = for_each_group(entries, |group| {
        add_group(needs, group, layout);
        Ok(())
    });
}

/// For the buffers that an entry point takes straight from a heap.
pub(super) fn add_heap_buffers(needs: &mut Collector, survey: &Survey<'_>, entry: EntryPoint<'_>) {
    for taken in entry.heap_accesses().into_iter().filter(|it| it.ty().is_struct()) {
        let class = match taken.descriptor_type() {
            Some(DescriptorType::UniformBuffer) => StorageClass::Uniform,
            Some(DescriptorType::StorageBuffer) => StorageClass::StorageBuffer,
            _ => continue,
        };
        let name = || format!("the heap's buffer `{}`", taken.ty());
        add_range(needs, class, taken.ty(), &name);
        variables::add_block(needs, survey, taken.ty(), class, &name);
    }
}

/// Beside a heap, push constants are push data.
pub(super) fn add_push_constants(
    needs: &mut Collector,
    survey: &Survey<'_>,
    entry: EntryPoint<'_>,
) {
    for block in entry.push_constant_blocks() {
        let name = || called(block.into());
        if survey.has(Declared::DESCRIPTOR_HEAP) {
            let end = block.bytes().map(|bytes| bytes.end);
            needs.limit(named::maxPushDataSize, end, 12455, &|| format!("the size of {}", name()));
        }
        let bank = block.variable.placement(Decoration::BankNV);
        if bank != 0 {
            let doubt = "and spirv-lens does not know the limits on banks";
            needs.unchecked(12345, format!("{} is in bank {bank} (BankNV), {doubt}", name()));
        }
    }
}

fn add_group(needs: &mut Collector, group: Group<'_, '_>, layout: Option<&PipelineLayout>) {
    for (variable, flags) in group.uses() {
        let Some(binding) = Binding::of(variable) else { continue };
        let is_depth_compared = flags.contains(Flags::DEPTH_COMPARED);
        let block = binding.ty().without_arrays();
        let name = || called(binding.into());
        match binding.descriptor_type() {
            Some(DescriptorType::UniformBuffer) => {
                add_range(needs, StorageClass::Uniform, block, &name);
            }
            Some(DescriptorType::StorageBuffer) => {
                add_range(needs, StorageClass::StorageBuffer, block, &name);
            }
            Some(DescriptorType::Sampler | DescriptorType::CombinedImageSampler)
                if is_depth_compared && !is_immutable(binding, layout) =>
            {
                let feature = named::mutableComparisonSamplers.is_true();
                let reason = || format!("{} takes a comparison sampler", name());
                needs.avoidable(&[feature], 4450, "make the sampler immutable", &reason);
            }
            _ => {}
        }
    }
}

/// The bound range must cover the block. The elements of a runtime array are the application's to
/// keep within the limit.
fn add_range(needs: &mut Collector, class: StorageClass, block: Type<'_>, name: Why<'_>) {
    let reason = || format!("the size of {}", name());
    if class == StorageClass::Uniform {
        needs.limit(named::maxUniformBufferRange, block.size(), 332, &reason);
    } else {
        needs.limit(named::maxStorageBufferRange, block.size(), 333, &reason);
    }
}

fn is_immutable(binding: Binding<'_>, layout: Option<&PipelineLayout>) -> bool {
    let set = layout.and_then(|layout| layout.sets().get(binding.set() as usize));
    let slot = set.and_then(|set| set.binding(binding.binding()));
    slot.is_some_and(|slot| slot.immutable_samplers().is_some())
}
