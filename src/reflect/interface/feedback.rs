//! Transform feedback.

use spirv::Decoration;

use super::{InterfaceMember, InterfaceVariable};
use crate::error::Result;
use crate::limits::{CAPTURED_OUTPUTS, exceeded};
use crate::reflect::{EntryPoint, Type};
use crate::sort::{Sort, merge_by_key};

impl<'m> EntryPoint<'m> {
    /// The transform-feedback buffers that its outputs are captured in, by number.
    ///
    /// # Errors
    ///
    /// If more outputs are captured than the limit allows.
    pub fn feedback_buffers(self) -> Result<Vec<FeedbackBuffer<'m>>> {
        let mut buffers = Vec::new();
        for variable in self.outputs() {
            capture(&mut buffers, variable, None)?;
            for member in variable.members() {
                capture(&mut buffers, variable, Some(member))?;
            }
        }
        let absorb = |kept: &mut FeedbackBuffer<'m>, next: &mut FeedbackBuffer<'m>| {
            kept.stride = kept.stride.or(next.stride);
            kept.outputs.append(&mut next.outputs);
        };
        merge_by_key(&mut buffers, |it| it.buffer, absorb);
        for buffer in &mut buffers {
            buffer.outputs.order_by_key(|output| output.offset);
        }
        Ok(buffers)
    }
}

/// Adds a buffer for an output, or for one member of it, if it is captured. That takes a buffer, which a member
/// may inherit from its block, and an offset of its own.
fn capture<'m>(
    buffers: &mut Vec<FeedbackBuffer<'m>>,
    variable: InterfaceVariable<'m>,
    member: Option<InterfaceMember<'m>>,
) -> Result<()> {
    let own = member.map_or(variable.decorated(), InterfaceMember::decorated);
    let inherited = |kind| own.value(kind).or_else(|| variable.decorated().value(kind));
    let Some(first_buffer) = inherited(Decoration::XfbBuffer) else { return Ok(()) };
    let Some(offset) = own.value(Decoration::Offset) else { return Ok(()) };
    let stride = inherited(Decoration::XfbStride);
    let stream = inherited(Decoration::Stream).unwrap_or(0);
    // Each element of an array of blocks has a buffer of its own.
    let elements = if member.is_some() { element_count(variable.vertex_type()) } else { 1 };
    if buffers.len() + elements as usize > CAPTURED_OUTPUTS {
        return Err(exceeded("the number of captured outputs", CAPTURED_OUTPUTS));
    }
    for buffer in (0..elements).filter_map(|element| first_buffer.checked_add(element)) {
        let outputs = vec![FeedbackOutput { variable, member, offset }];
        buffers.push(FeedbackBuffer { buffer, stride, stream, outputs });
    }
    Ok(())
}

/// The product of a type's dimensions, cut off just above the limit.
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
