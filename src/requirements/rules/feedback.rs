//! The limits of transform feedback.

use super::collector::{Collector, UNNUMBERED};
use super::interface::components;
use super::subject::{Subject, part_of};
use crate::EntryPoint;
use crate::hash::FastMap;
use crate::limits::Exhausted;
use crate::requirements::table::named;

pub(super) fn add(
    needs: &mut Collector,
    subject: &mut Subject<'_>,
    entry: EntryPoint<'_>,
) -> Result<(), Exhausted> {
    let reason = || part_of("captured outputs", entry);
    let mut by_stream = FastMap::<u32, Option<u64>>::default();
    for buffer in entry.feedback_buffers().map_err(|_| Exhausted)? {
        let mut size = Some(0);
        for output in buffer.outputs() {
            let ty = output.member().map_or(output.variable().vertex_type(), |member| member.ty());
            let end = components(ty, &mut subject.budget)?
                .map(|count| u64::from(output.offset()) + 4 * count);
            size = size.zip(end).map(|(size, end)| end.max(size));
        }
        let count_to = |last: u32| Some(u64::from(last) + 1);
        needs.limit(
            named::maxTransformFeedbackBuffers,
            count_to(buffer.buffer()),
            UNNUMBERED,
            &reason,
        );
        needs.limit(named::maxTransformFeedbackBufferDataSize, size, 6308, &reason);
        needs.limit(named::maxTransformFeedbackStreams, count_to(buffer.stream()), 6312, &reason);
        let stride = buffer.stride().map_or(0, u64::from);
        needs.limit(named::maxTransformFeedbackBufferDataStride, Some(stride), 6313, &reason);
        let total = by_stream.entry(buffer.stream()).or_insert(Some(0));
        *total = total.zip(size).map(|(total, size)| total + size);
    }
    for total in by_stream.into_values() {
        needs.limit(named::maxTransformFeedbackStreamDataSize, total, 6309, &reason);
    }
    Ok(())
}
