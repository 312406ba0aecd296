//! Ray payloads, task payloads, workgroup memory and transform feedback.

use std::collections::BTreeMap;

use spirv::{Decoration, StorageClass};

use super::entry_point::EntryPoint;
use super::interface::{InterfaceMember, InterfaceVariable};
use super::ty::{Type, TypeKind};
use super::variable::Variable;
use crate::error::Result;
use crate::limits::{CAPTURED_OUTPUTS, exceeded};
use crate::types::Footprint;

impl<'m> EntryPoint<'m> {
    /// The payloads of the rays that it traces, and of the one that invoked it. The
    /// [storage class](Variable::storage_class) tells them apart.
    pub fn ray_payloads(self) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.variables_in(&[StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR])
    }

    /// The data of the callable shaders that it runs, and its own if it is one.
    pub fn callable_data(self) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.variables_in(&[StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR])
    }

    /// Its hit attributes.
    pub fn hit_attributes(self) -> impl Iterator<Item = Variable<'m>> + Clone + use<'m> {
        self.variables_in(&[StorageClass::HitAttributeKHR])
    }

    /// Its record in the shader binding table, whose layout is the [`block`](Variable::block).
    pub fn shader_record(self) -> Option<Variable<'m>> {
        self.variables_in(&[StorageClass::ShaderRecordBufferKHR]).next()
    }

    /// What a task stage passes to its mesh stage.
    pub fn task_payload(self) -> Option<Variable<'m>> {
        self.variables_in(&[StorageClass::TaskPayloadWorkgroupEXT]).next()
    }

    /// The bytes of workgroup memory that it uses, to compare with `maxComputeSharedMemorySize`.
    ///
    /// Explicitly laid out blocks alias one another, so the largest counts. Other variables follow
    /// one another in std430, which is the most that Vulkan lets a driver take. `None` if a size is
    /// unknown.
    pub fn workgroup_memory_size(self) -> Option<u64> {
        let (mut largest_block, mut others) = (0, Footprint::EMPTY);
        for variable in self.variables_in(&[StorageClass::Workgroup]) {
            let ty = variable.ty();
            if self.module.decorations_of(ty.id().into()).has(Decoration::Block) {
                largest_block = ty.size()?.max(largest_block);
            } else {
                others = others.followed_by(ty.footprint()?)?;
            }
        }
        largest_block.checked_add(others.size)
    }

    /// The transform-feedback buffers that its outputs are captured in, by number.
    ///
    /// # Errors
    ///
    /// If more outputs are captured than the limit allows.
    pub fn feedback_buffers(self) -> Result<Vec<FeedbackBuffer<'m>>> {
        let (mut buffers, mut captured) = (BTreeMap::new(), 0);
        for variable in self.outputs() {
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
                let elements =
                    if member.is_some() { element_count(variable.vertex_type()) } else { 1 };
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
        buffers.values_mut().for_each(|buffer| buffer.outputs.sort_by_key(|output| output.offset));
        Ok(buffers.into_values().collect())
    }
}

fn element_count(mut ty: Type<'_>) -> u32 {
    let mut count = 1_u64;
    while let TypeKind::Array { element, length, .. } = ty.kind() {
        (count, ty) = (count.saturating_mul(length.fixed().unwrap_or(1)), element);
    }
    count.min(CAPTURED_OUTPUTS as u64 + 1) as u32
}

impl Type<'_> {
    /// Its size under std430 with 32-bit booleans, whatever its decorations say. This is how Vulkan
    /// measures what has no explicit layout: payloads, hit attributes and workgroup memory.
    pub fn std430_size(self) -> Option<u64> {
        Some(self.footprint()?.size)
    }

    fn footprint(self) -> Option<Footprint> {
        self.module.footprints()[self.index.0 as usize]
    }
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
    /// Its binding number.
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

    /// Its bytes from the start of a vertex.
    pub fn offset(self) -> u32 {
        self.offset
    }
}
