//! What it takes to write the descriptors that some entry points use.

use super::collector::Collector;
use super::wording::called;
use crate::pipeline::PipelineLayout;
use crate::reflect::usage::groups::{Group, for_each_group};
use crate::reflect::{Binding, EntryPoint};
use crate::requirements::table::{Member, named};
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

fn add_group(needs: &mut Collector, group: Group<'_, '_>, layout: Option<&PipelineLayout>) {
    for (variable, flags) in group.uses() {
        let Some(binding) = Binding::of(variable) else { continue };
        let is_depth_compared = flags.contains(Flags::DEPTH_COMPARED);
        match binding.descriptor_type() {
            Some(DescriptorType::UniformBuffer) => {
                add_range(needs, binding, named::maxUniformBufferRange, 332);
            }
            Some(DescriptorType::StorageBuffer) => {
                add_range(needs, binding, named::maxStorageBufferRange, 333);
            }
            Some(DescriptorType::Sampler | DescriptorType::CombinedImageSampler)
                if is_depth_compared && !is_immutable(binding, layout) =>
            {
                let feature = named::mutableComparisonSamplers.is_true();
                let reason = || format!("{} takes a comparison sampler", called(binding.into()));
                needs.avoidable(&[feature], 4450, "make the sampler immutable", &reason);
            }
            _ => {}
        }
    }
}

/// The bound range must cover the block. The elements of a runtime array are the application's to
/// keep within the limit.
fn add_range(needs: &mut Collector, binding: Binding<'_>, limit: Member, rule: u32) {
    let bytes = binding.ty().without_arrays().size();
    needs.limit(limit, bytes, rule, &|| format!("the size of {}", called(binding.into())));
}

fn is_immutable(binding: Binding<'_>, layout: Option<&PipelineLayout>) -> bool {
    let set = layout.and_then(|layout| layout.sets().get(binding.set() as usize));
    let slot = set.and_then(|set| set.binding(binding.binding()));
    slot.is_some_and(|slot| slot.immutable_samplers().is_some())
}
