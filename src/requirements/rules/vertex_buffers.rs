//! The limits on vertex buffers.

use super::collector::Collector;
use crate::pipeline::VertexLayout;
use crate::reflect::EntryPoint;
use crate::requirements::condition::Condition;
use crate::requirements::table::named;

/// The stride alignment that Metal demands, and so the portability subset on Apple's devices.
const USUAL_ALIGNMENT: u32 = 4;

pub(super) fn add_layout(needs: &mut Collector, layout: &VertexLayout) {
    let buffer_count = layout.buffers().len() as u64;
    let reason = || "the vertex buffers".to_owned();
    needs.limit(named::maxVertexInputBindings, Some(buffer_count), 613, &reason);
    for buffer in layout.buffers() {
        let stride = buffer.stride();
        let reason = || format!("vertex buffer {} has a stride of {stride}", buffer.binding());
        needs.limit(named::maxVertexInputBindingStride, Some(stride.into()), 619, &reason);
        needs.add(allows_stride(stride), 4456, &reason);
    }
    for attribute in layout.attributes() {
        let location_count = u64::from(attribute.location()) + 1;
        let offset = u64::from(attribute.offset());
        let reason = || format!("the vertex attribute at location {}", attribute.location());
        needs.limit(named::maxVertexInputAttributes, Some(location_count), 620, &reason);
        needs.limit(named::maxVertexInputAttributeOffset, Some(offset), 622, &reason);
        let stride = layout.buffers()[attribute.binding() as usize].stride();
        if offset + u64::from(attribute.format().size()) > stride.into() {
            let reason = || format!("{} ends beyond the stride of {stride}", reason());
            needs.add(named::vertexAttributeAccessBeyondStride, 4457, &reason);
        }
    }
}

/// For a vertex stage with narrow inputs. The shader does not fix the stride, but
/// `EntryPoint::vertex_input` packs the vertex tightly, and a check must not pass where that fails.
pub(super) fn add_packed(needs: &mut Collector, entry: EntryPoint<'_>) {
    let Ok(input) = entry.vertex_input() else { return };
    let stride = input.stride();
    if stride % USUAL_ALIGNMENT != 0 {
        let reason = || format!("a packed vertex of {} has {stride} bytes", entry.describe());
        let advice = "widen an input, or pad the stride yourself and drop this need";
        needs.avoidable(&[allows_stride(stride)], 4456, advice, &reason);
    }
}

/// A stride must be a multiple of the device's alignment, which is a power of two. So that alignment
/// may be at most the largest power of two in the stride. No such device takes a stride of 0.
fn allows_stride(stride: u32) -> Condition {
    let largest_alignment = if stride == 0 { 0 } else { 1 << stride.trailing_zeros() };
    named::minVertexInputBindingStrideAlignment.at(largest_alignment)
}
