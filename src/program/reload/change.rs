//! One difference between a program and the one that replaces it.

use std::fmt;

bitflags::bitflags! {
    /// What a renderer must make again, or look at again, after a reload.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Invalidated: u32 {
        /// The pipeline layout, and for a change with a [set](Change::set), that set's layout and allocations.
        const LAYOUT = 1;
        /// The descriptors of the change's [set](Change::set) must be written again.
        const DESCRIPTORS = 1 << 1;
        /// The bytes of a buffer, of push constants or of a shader record, the device addresses in
        /// them, and the parameters that were looked up there.
        const CONTENTS = 1 << 2;
        /// Barriers and image layouts.
        const BARRIERS = 1 << 3;
        /// The vertex layout.
        const VERTEX_INPUT = 1 << 4;
        /// The numbers of workgroups to dispatch.
        const DISPATCH = 1 << 5;
        /// The device may lack something that is now needed.
        const REQUIREMENTS = 1 << 6;
        /// What was built from the list of stages: their code and entry points, and for ray tracing
        /// the groups, the shader binding table and the interface's sizes.
        const STAGES = 1 << 7;
        /// The color and input attachments, their formats, and the blend state.
        const ATTACHMENTS = 1 << 8;
        /// The specialization values, and any `VkSpecializationInfo` that was kept.
        const SPECIALIZATION = 1 << 9;
    }
}

/// What a [`Change`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChangeKind {
    /// A set has another layout, or is new or gone.
    SetLayout,
    /// The push ranges differ.
    PushRanges,
    /// A resource or block is new.
    ResourceAdded,
    /// A resource or block is gone.
    ResourceRemoved,
    /// A resource has another set, binding, descriptor type or shape of array.
    ResourceMoved,
    /// An image needs another kind of view or sampler.
    Image,
    /// A block has another size, or needs other bytes for each element of its runtime array.
    BlockSize,
    /// A member of a block is new.
    ParameterAdded,
    /// A member of a block is gone.
    ParameterRemoved,
    /// A member of a block has another offset or stride.
    ParameterMoved,
    /// A member of a block has another type.
    ParameterType,
    /// A resource, or memory behind device addresses, is accessed in other ways or by other stages.
    Access,
    /// The vertex stage has other inputs.
    VertexInputs,
    /// A stage has another workgroup size.
    WorkgroupSize,
    /// A version, extension, feature or property is needed that was not before, or more of a limit
    /// than before and than every device has.
    Requirement,
    /// A stage is new.
    StageAdded,
    /// A stage is gone.
    StageRemoved,
    /// A stage has another entry point's name, another module, or another place among the stages.
    Stage,
    /// A ray stage has another size of payload, hit attributes or shader record.
    RayInterface,
    /// The fragment stage has other outputs.
    ColorOutputs,
    /// An input attachment has another index.
    InputAttachment,
    /// A specialization constant is new or gone, or has another id, type, default or value.
    SpecConstant,
    /// The code indexes other descriptor heaps.
    Heaps,
    /// Device addresses of some type must have another alignment.
    AddressAlignment,
    /// A bundle has a further pipeline.
    PipelineAdded,
    /// A pipeline of a bundle is gone.
    PipelineRemoved,
    /// Something could not be compared, so it must be taken to have changed.
    Unknown,
}

/// One difference that [`Program::changes`](crate::Program::changes) found. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    pub(super) kind: ChangeKind,
    pub(super) invalidates: Invalidated,
    pub(super) set: Option<u32>,
    pub(super) binding: Option<u32>,
    pub(super) path: Option<String>,
    /// With text from shaders escaped.
    pub(super) pointer: Option<String>,
    pub(super) text: String,
}

impl Change {
    /// A change that concerns no binding or path.
    pub(in crate::program) fn general(
        kind: ChangeKind,
        invalidates: Invalidated,
        set: Option<u32>,
        text: String,
    ) -> Self {
        Self { kind, invalidates, set, binding: None, path: None, pointer: None, text }
    }

    /// What has changed.
    pub fn kind(&self) -> ChangeKind {
        self.kind
    }

    /// What must be made again because of it.
    pub fn invalidates(&self) -> Invalidated {
        self.invalidates
    }

    /// The descriptor set that it concerns: the new one, or the old one for what is gone.
    pub fn set(&self) -> Option<u32> {
        self.set
    }

    /// The binding in that [set](Self::set).
    pub fn binding(&self) -> Option<u32> {
        self.binding
    }

    /// The resource or parameter that it concerns. `[]` stands for every element.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// For a change in memory behind a device address, the path of that [pointer](crate::Program::pointer),
    /// with `[]` as in [`path`](Self::path).
    pub fn pointer(&self) -> Option<&str> {
        self.pointer.as_deref()
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
