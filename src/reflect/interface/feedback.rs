//! Transform feedback.

use std::collections::BTreeMap;

use spirv::Decoration;

use super::{InterfaceMember, InterfaceVariable};
use crate::error::Result;
use crate::limits::{CAPTURED_OUTPUTS, exceeded};
use crate::reflect::{EntryPoint, Type};
use crate::sort::Sort;

pub(crate) fn buffers(entry: EntryPoint<'_>) -> Result<Vec<FeedbackBuffer<'_>>> {
    let (mut buffers, mut captured) = (BTreeMap::new(), 0);
    for variable in entry.outputs() {
        for member in std::iter::once(None).chain(variable.members().map(Some)) {
            let own = member.map_or(variable.decorated(), InterfaceMember::decorated);
            let inherited = |kind| own.value(kind).or_else(|| variable.decorated().value(kind));
            let (Some(first), Some(offset)) =
                (inherited(Decoration::XfbBuffer), own.value(Decoration::Offset))
            else {
                continue;
            };
            let (stride, stream) =
                (inherited(Decoration::XfbStride), inherited(Decoration::Stream).unwrap_or(0));
            // Each element of an array of blocks has a buffer of its own.
            let elements = if member.is_some() { element_count(variable.vertex_type()) } else { 1 };
            captured += elements as usize;
            if captured > CAPTURED_OUTPUTS {
                return Err(exceeded("the number of captured outputs", CAPTURED_OUTPUTS));
            }
            for buffer in (0..elements).filter_map(|element| first.checked_add(element)) {
                let empty = FeedbackBuffer { buffer, stride, stream, outputs: Vec::new() };
                let found = buffers.entry(buffer).or_insert(empty);
                found.stride = found.stride.or(stride);
                found.outputs.push(FeedbackOutput { variable, member, offset });
            }
        }
    }
    buffers.values_mut().for_each(|buffer| buffer.outputs.order_by_key(|output| output.offset));
    Ok(buffers.into_values().collect())
}

fn element_count(ty: Type<'_>) -> u32 {
    let count = ty
        .dimensions()
        .fold(1_u64, |count, length| count.saturating_mul(length.fixed().unwrap_or(1)));
    count.min(CAPTURED_OUTPUTS as u64 + 1) as u32
}

/// A transform-feedback buffer, and what is captured in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FeedbackBuffer<'m> {
    buffer: u32,
    stride: Option<u32>,
    stream: u32,
    outputs: Vec<FeedbackOutput<'m>>,
}

impl<'m> FeedbackBuffer<'m> {
    /// The buffer's binding number.
    pub fn buffer(&self) -> u32 {
        self.buffer
    }

    /// The bytes from one vertex to the next.
    pub fn stride(&self) -> Option<u32> {
        self.stride
    }

    /// The vertex stream that feeds it.
    pub fn stream(&self) -> u32 {
        self.stream
    }

    /// What is captured, by offset.
    pub fn outputs(&self) -> &[FeedbackOutput<'m>] {
        &self.outputs
    }
}

/// An output, or a member of one, that transform feedback captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FeedbackOutput<'m> {
    variable: InterfaceVariable<'m>,
    member: Option<InterfaceMember<'m>>,
    offset: u32,
}

impl<'m> FeedbackOutput<'m> {
    /// The output.
    pub fn variable(self) -> InterfaceVariable<'m> {
        self.variable
    }

    /// The member, if only that is captured here.
    pub fn member(self) -> Option<InterfaceMember<'m>> {
        self.member
    }

    /// The bytes from the start of a vertex.
    pub fn offset(self) -> u32 {
        self.offset
    }
}
