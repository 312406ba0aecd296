//! The limits of transform feedback.

use spirv::Decoration;

use super::collector::{Collector, UNNUMBERED};
use super::tally::components;
use super::wording::{part_of, placed};
use crate::binary::Instruction;
use crate::hash::FastMap;
use crate::limits::{Budget, Exhausted};
use crate::reflect::{EntryPoint, FeedbackBuffer};
use crate::requirements::table::named;

/// A stream or a stride counts wherever it is declared, even if nothing is captured there. Takes any
/// instruction that decorates, with the index of the word that says which decoration it is.
pub(super) fn add_decoration(needs: &mut Collector, instruction: Instruction<'_>, word: usize) {
    let decoration = instruction.word(word);
    let value = u64::from(instruction.word(word + 1));
    if decoration == Decoration::Stream as u32 {
        let reason = || format!("the stream in {}", placed(instruction));
        needs.limit(named::maxTransformFeedbackStreams, Some(value + 1), 6312, &reason);
    } else if decoration == Decoration::XfbStride as u32 {
        let reason = || format!("the stride in {}", placed(instruction));
        needs.limit(named::maxTransformFeedbackBufferDataStride, Some(value), 6313, &reason);
    }
}

/// For the outputs that an entry point captures.
pub(super) fn add(
    needs: &mut Collector,
    entry: EntryPoint<'_>,
    budget: &mut Budget,
) -> Result<(), Exhausted> {
    let reason = || part_of("captured outputs", entry);
    // A stream's sum is `None` once the size of one of its buffers is not known.
    let mut bytes_by_stream = FastMap::<u32, Option<u64>>::default();
    for buffer in entry.feedback_buffers().map_err(|_| Exhausted)? {
        let bytes = data_size(&buffer, budget)?;
        let buffer_count = u64::from(buffer.buffer()) + 1;
        needs.limit(named::maxTransformFeedbackBuffers, Some(buffer_count), UNNUMBERED, &reason);
        needs.limit(named::maxTransformFeedbackBufferDataSize, bytes, 6308, &reason);

        let sum = bytes_by_stream.entry(buffer.stream()).or_insert(Some(0));
        *sum = sum.zip(bytes).map(|(sum, bytes)| sum + bytes);
    }
    for bytes in bytes_by_stream.into_values() {
        needs.limit(named::maxTransformFeedbackStreamDataSize, bytes, 6309, &reason);
    }
    Ok(())
}

/// Where the last captured output of a vertex ends; `None` if an output's size is not known.
fn data_size(buffer: &FeedbackBuffer<'_>, budget: &mut Budget) -> Result<Option<u64>, Exhausted> {
    let mut size = 0;
    for output in buffer.outputs() {
        let ty = match output.member() {
            Some(member) => member.ty(),
            None => output.variable().vertex_type(),
        };
        let Some(count) = components(ty, budget)? else { return Ok(None) };
        size = size.max(u64::from(output.offset()) + 4 * count);
    }
    Ok(Some(size))
}
