//! The row of one entry point.

use serde::Serialize;
use serde_json::Value;
use spirv_lens::reflect::{FeedbackBuffer, Indexing, InterfaceVariable, Variable};
use spirv_lens::spirv::StorageClass;
use spirv_lens::{Access, EntryPoint};

use super::values::{Identity, Rows, Run, descriptor_name, enumerant, flag_names, id, rows, runs};

#[derive(Serialize)]
pub struct EntryPointRow<'m> {
    name: Option<&'m str>,
    stage: Option<&'static str>,
    execution_model: Value,
    execution_modes: Rows<'m, ModeRow>,
    workgroup_size: Option<[u32; 3]>,
    workgroup_memory_size: Option<u64>,
    inputs: Rows<'m, InterfaceRow<'m>>,
    outputs: Rows<'m, InterfaceRow<'m>>,
    bindings: Vec<u32>,
    uses: Rows<'m, UseRow>,
    exact: bool,
    sampler_pairs: Vec<[u32; 2]>,
    heap_accesses: Rows<'m, HeapAccessRow>,
    device_address_access: Vec<String>,
    used_built_ins: Vec<Value>,
    used_spec_constants: Vec<u32>,
    ray_payloads: Vec<u32>,
    callable_data: Vec<u32>,
    hit_attributes: Vec<u32>,
    ray_payload_size: Option<u64>,
    hit_attribute_size: Option<u64>,
    shader_record: Option<u32>,
    task_payload: Option<u32>,
    feedback_buffers: Option<Vec<FeedbackBufferRow>>,
}

impl<'m> EntryPointRow<'m> {
    pub fn new(entry: EntryPoint<'m>) -> Self {
        let push_constants =
            entry.variables().filter(|it| it.storage_class() == StorageClass::PushConstant);
        let resources = entry.bindings().map(Variable::from).chain(push_constants);
        let named = resources.filter(move |&it| entry.usage(it).is_named());
        let pairs = entry.sampler_pairs().into_iter();
        let built_ins = entry.used_built_ins().into_iter();
        let feedback_buffers = entry.feedback_buffers().ok();
        Self {
            name: Some(entry.name()).filter(|name| !name.is_empty()),
            stage: entry.stage().map(|stage| stage.name()),
            execution_model: enumerant(entry.execution_model()),
            execution_modes: rows(entry.execution_modes().map(|mode| ModeRow {
                mode: enumerant(mode.kind()),
                values: (0..mode.parameters().len()).map(|at| mode.value(at)).collect(),
            })),
            workgroup_size: entry.workgroup_size(),
            workgroup_memory_size: entry.workgroup_memory_size(),
            inputs: rows(entry.inputs().map(InterfaceRow::new)),
            outputs: rows(entry.outputs().map(InterfaceRow::new)),
            bindings: entry.bindings().map(id).collect(),
            uses: rows(named.map(move |variable| UseRow::new(entry, variable))),
            exact: entry.is_usage_exact(),
            sampler_pairs: pairs.map(|pair| [id(pair.image()), id(pair.sampler())]).collect(),
            heap_accesses: rows(entry.heap_accesses().into_iter().map(|access| HeapAccessRow {
                heap: id(access.heap()),
                r#type: access.ty().id().as_raw(),
                descriptor_type: access.descriptor_type().map(descriptor_name),
                access: flag_names(access.access()),
            })),
            device_address_access: flag_names(entry.device_address_access()),
            used_built_ins: built_ins.map(|(built_in, _)| enumerant(built_in)).collect(),
            used_spec_constants: entry
                .used_spec_constants()
                .iter()
                .map(|it| it.spec_id())
                .collect(),
            ray_payloads: entry.ray_payloads().map(id).collect(),
            callable_data: entry.callable_data().map(id).collect(),
            hit_attributes: entry.hit_attributes().map(id).collect(),
            ray_payload_size: entry.ray_payload_size(),
            hit_attribute_size: entry.hit_attribute_size(),
            shader_record: entry.shader_record().map(id),
            task_payload: entry.task_payload().map(id),
            feedback_buffers: feedback_buffers
                .map(|buffers| buffers.iter().map(FeedbackBufferRow::new).collect()),
        }
    }
}

#[derive(Serialize)]
struct ModeRow {
    mode: Value,
    values: Vec<Option<u32>>,
}

#[derive(Serialize)]
struct HeapAccessRow {
    heap: u32,
    r#type: u32,
    descriptor_type: Option<&'static str>,
    access: Vec<String>,
}

#[derive(Serialize)]
struct UseRow {
    id: u32,
    access: Vec<String>,
    exact: bool,
    #[serde(flatten)]
    parts: UsedParts,
    indexing: Option<Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum UsedParts {
    Block { members: Vec<u32>, bytes_read: Vec<Run>, bytes_written: Vec<Run> },
    Handle { depth_compared: bool },
}

impl UseRow {
    fn new(entry: EntryPoint<'_>, variable: Variable<'_>) -> Self {
        let usage = entry.usage(variable);
        let parts = match variable.block() {
            Some(_) => UsedParts::Block {
                members: usage.member_indices().collect(),
                bytes_read: runs(&usage.byte_ranges(Access::READ)),
                bytes_written: runs(&usage.byte_ranges(Access::WRITE)),
            },
            None => UsedParts::Handle { depth_compared: usage.is_depth_compared() },
        };
        Self {
            id: id(variable),
            access: flag_names(usage.access()),
            exact: usage.is_exact(),
            parts,
            indexing: usage.indexing().map(|indexing| match indexing {
                Indexing::Constant(elements) => elements.into(),
                Indexing::NonUniform => "non_uniform".into(),
                _ => "dynamic".into(),
            }),
        }
    }
}

/// The keys that an input or output shares with a member of one.
#[derive(Serialize)]
struct Placement<'m> {
    location: Option<u32>,
    component: u32,
    built_in: Option<Value>,
    semantic: Option<&'m str>,
    interpolation: Vec<String>,
    format: Option<&'static str>,
}

macro_rules! placement {
    ($placed:ident) => {
        Placement {
            location: $placed.location(),
            component: $placed.component(),
            built_in: $placed.built_in().map(enumerant),
            semantic: $placed.semantic(),
            interpolation: flag_names($placed.interpolation()),
            format: $placed.format().map(|format| format.name()),
        }
    };
}

#[derive(Serialize)]
struct InterfaceRow<'m> {
    #[serde(flatten)]
    identity: Identity<'m>,
    #[serde(flatten)]
    placement: Placement<'m>,
    index: u32,
    locations: Vec<Run>,
    members: Rows<'m, InterfaceMemberRow<'m>>,
}

#[derive(Serialize)]
struct InterfaceMemberRow<'m> {
    #[serde(flatten)]
    placement: Placement<'m>,
    name: Option<&'m str>,
}

impl<'m> InterfaceRow<'m> {
    fn new(variable: InterfaceVariable<'m>) -> Self {
        Self {
            identity: Identity::new(variable),
            placement: placement!(variable),
            index: variable.index(),
            locations: runs(&variable.locations()),
            members: rows(variable.members().map(|member| InterfaceMemberRow {
                placement: placement!(member),
                name: member.name(),
            })),
        }
    }
}

#[derive(Serialize)]
struct FeedbackBufferRow {
    buffer: u32,
    stride: Option<u32>,
    stream: u32,
    outputs: Vec<FeedbackOutputRow>,
}

#[derive(Serialize)]
struct FeedbackOutputRow {
    id: u32,
    member: Option<u32>,
    offset: u32,
}

impl FeedbackBufferRow {
    fn new(buffer: &FeedbackBuffer<'_>) -> Self {
        let outputs = buffer.outputs().iter().map(|output| FeedbackOutputRow {
            id: id(output.variable()),
            member: output.member().map(|it| it.member().index()),
            offset: output.offset(),
        });
        Self {
            buffer: buffer.buffer(),
            stride: buffer.stride(),
            stream: buffer.stream(),
            outputs: outputs.collect(),
        }
    }
}
