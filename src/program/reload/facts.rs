//! What a renderer can take from a resource, a stage, a constant or a whole program, in words.
//!
//! A reload is the difference of two such lists, so a fact that is listed here cannot be forgotten.

use super::things::Thing;
use super::{ChangeKind as Kind, Invalidated};
use crate::error::{listed, quoted};
use crate::pipeline::{PushRange, ShaderInput};
use crate::program::roots::View;
use crate::program::{LinkedStage, Pointer, Program, ShaderOutput};
use crate::reflect::{Binding, SpecConstant};
use crate::sort::merge_by_key;
use crate::types::Scalar;
use crate::vulkan::{DescriptorType, Stages};

pub(super) struct Fact {
    pub(super) kind: Kind,
    pub(super) invalidates: Invalidated,
    /// What it is about, such as "the workgroup size".
    pub(super) topic: &'static str,
    /// `None` where it does not apply, or where another fact says the same.
    pub(super) value: Option<String>,
}

fn fact(kind: Kind, invalidates: Invalidated, topic: &'static str, value: impl ToString) -> Fact {
    Fact { kind, invalidates, topic, value: Some(value.to_string()) }
}

impl Fact {
    fn only_if(self, applies: bool) -> Self {
        Self { value: self.value.filter(|_| applies), ..self }
    }
}

fn or_else(value: Option<impl ToString>, otherwise: &str) -> String {
    value.map_or(otherwise.to_owned(), |value| value.to_string())
}

/// Of the descriptors of one root.
pub(super) fn of_resource(thing: &Thing<'_>, root: usize) -> [Fact; 7] {
    const DESCRIPTORS: Invalidated = Invalidated::DESCRIPTORS;
    let variable = thing.variable(root);
    let descriptor_type = variable.row().descriptor_type.map_or("unknown", DescriptorType::name);
    let lengths = String::from_iter(variable.ty().dimensions().map(|length| length.brackets()));
    let view = View::of(variable).map(|view| format!("`{}`", view.in_words(variable)));
    let is_image = view.is_some();
    let attachment = or_else(Binding { variable }.input_attachment_index(), "none");
    // These are of all variables that share the descriptor.
    let uses = thing.program.backing(thing.declaration(root)).uses;
    let comparison = if uses.is_depth_compared { "on" } else { "off" };
    let kinds = [("read", uses.reading), ("write", uses.writing), ("atomic", uses.atomic)];
    let idle = uses.stages - uses.reading - uses.writing;
    let access = kinds.into_iter().chain([("none", idle)]).filter(|(_, it)| !it.is_empty());
    let access = listed(access.map(|(kind, stages)| format!("{kind} in {stages}")));
    let moved = DESCRIPTORS | Invalidated::BARRIERS;
    let attachments = DESCRIPTORS | Invalidated::ATTACHMENTS;
    [
        fact(Kind::ResourceMoved, DESCRIPTORS, "the place", thing.site),
        fact(
            Kind::ResourceMoved,
            moved,
            "the descriptor type",
            format!("{descriptor_type}{lengths}"),
        ),
        // Where several bindings have one name, only the stages say whose resource this one holds.
        fact(Kind::ResourceMoved, DESCRIPTORS, OWNERS, stages_in_words(thing.stages)),
        fact(Kind::Image, DESCRIPTORS, "the view", or_else(view, "none")).only_if(is_image),
        fact(Kind::InputAttachment, attachments, "the input attachment index", attachment)
            .only_if(is_image),
        fact(Kind::Image, DESCRIPTORS, "the depth comparison", comparison),
        fact(Kind::Access, Invalidated::BARRIERS, "the access", access),
    ]
}

/// The topic that matters only for a resource with namesakes.
pub(super) const OWNERS: &str = "the owner";

fn stages_in_words(stages: Stages) -> String {
    or_else(Some(stages).filter(|it| !it.is_empty()), "no stage")
}

/// `position` is its place among the program's stages, if that says anything.
pub(super) fn of_stage(stage: &LinkedStage, position: Option<usize>) -> [Fact; 7] {
    const STAGES: Invalidated = Invalidated::STAGES;
    let place = format!("stage {}, in module {}", position.unwrap_or(0), stage.module_index);
    let workgroup = stage.workgroup_size().map(|[x, y, z]| format!("{x} x {y} x {z}"));
    let access = or_else(Some(stage.device_address_access()).filter(|it| !it.is_empty()), "none");
    let size = |topic, bytes| fact(Kind::RayInterface, STAGES, topic, or_else(bytes, "unknown"));
    [
        fact(Kind::Stage, STAGES, "the place", place).only_if(position.is_some()),
        fact(Kind::Stage, STAGES, "the name", quoted(&stage.name().to_string_lossy())),
        fact(
            Kind::WorkgroupSize,
            Invalidated::DISPATCH,
            "the workgroup size",
            or_else(workgroup, "unknown"),
        ),
        fact(Kind::Access, Invalidated::BARRIERS, "the access behind device addresses", access),
        size("the ray payload size", stage.ray_payload_size),
        size("the hit attribute size", stage.hit_attribute_size),
        size("the shader record size", stage.shader_record_size),
    ]
}

pub(super) fn of_pointer(pointer: &Pointer) -> [Fact; 2] {
    pointer.address().with_reach(|mut reach, alignment| {
        reach.accesses.retain(|(_, access)| !access.is_empty());
        merge_by_key(&mut reach.accesses, |&(stage, _)| stage, |kept, next| kept.1 |= next.1);
        let access =
            all_of(reach.accesses.iter().map(|(stage, access)| format!("{access} in {stage}")));
        [
            fact(Kind::Access, Invalidated::BARRIERS, "the access", access),
            fact(Kind::AddressAlignment, Invalidated::CONTENTS, "the alignment", alignment),
        ]
    })
}

pub(super) fn of_constant(constant: SpecConstant<'_>) -> [Fact; 2] {
    // A value may have been given in another type of the same size, so only its bits count.
    let bits = constant.value().to_bits();
    let given = constant.scalar_type().map(|ty| Scalar::from_le_bytes(ty, &bits.to_le_bytes()));
    let mut value = format!("the `{}` {}", constant.ty(), given.unwrap_or(constant.value()));
    if constant.default_bits() != Some(bits) {
        value += &format!(" in place of {}", constant.default_value());
    }
    let own = |topic, value| fact(Kind::SpecConstant, Invalidated::SPECIALIZATION, topic, value);
    [own("the id", constant.spec_id().to_string()), own("the value", value)]
}

pub(super) fn of_program(program: &Program) -> [Fact; 4] {
    let range = |it: &PushRange| format!("{:?} for {}", it.bytes(), it.stages());
    let ranges = all_of(program.layout().push_ranges().iter().map(range));
    let inputs = all_of(program.vertex_inputs().iter().map(input));
    let outputs = program.color_outputs().map(|all| all_of(all.iter().map(output)));
    let heaps = program.indexed_heaps().map(|it| all_of(it.iter_names().map(|it| it.0.to_owned())));
    let known = |kind, invalidates, topic, value| Fact { kind, invalidates, topic, value };
    [
        fact(Kind::PushRanges, Invalidated::LAYOUT, "the push constants' range", ranges),
        fact(Kind::VertexInputs, Invalidated::VERTEX_INPUT, "the vertex input", inputs),
        known(Kind::ColorOutputs, Invalidated::ATTACHMENTS, "the color output", outputs),
        known(Kind::Heaps, Invalidated::DESCRIPTORS, "the indexed heap", heaps),
    ]
}

/// Unlike a list in a message, this leaves nothing out, since it is compared.
fn all_of(parts: impl Iterator<Item = String>) -> String {
    or_else(Some(Vec::from_iter(parts).join(", ")).filter(|it| !it.is_empty()), "none")
}

fn input(input: &ShaderInput) -> String {
    let name = input.name().unwrap_or_default().escape_debug();
    let semantic = input.semantic().map(|it| format!(" as `{}`", it.escape_debug()));
    let place = if input.continues { "continued at" } else { "at" };
    format!("`{name}`{} of {} {place} {}", or_else(semantic, ""), input.format(), input.location())
}

fn output(output: &ShaderOutput) -> String {
    let name = output.name().unwrap_or_default().escape_debug();
    let ty = format!("{} x `{}`", output.components(), output.scalar_type());
    format!("`{name}` of {ty} at {}, index {}", output.location(), output.index())
}
