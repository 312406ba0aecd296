//! What a renderer can take from a resource, a stage, a constant or a whole program, and what of it has
//! changed.
//!
//! Each is a list of facts. A reload is the difference of two such lists, so a fact that is listed here cannot be forgotten.

use std::collections::BTreeMap;

use super::matching::{Global, paired, unpaired};
use super::{ChangeKind, ChangeKind as Kind, Changes, Invalidated};
use crate::error::{listed, quoted};
use crate::hash::FastSet;
use crate::module::Module;
use crate::pipeline::{PushRange, ShaderInput};
use crate::program::roots::View;
use crate::program::{Heaps, LinkedStage, Pointer, Program, ShaderOutput};
use crate::reflect::{Binding, SpecConstant};
use crate::sort::merge_by_key;
use crate::types::Scalar;
use crate::vulkan::{DescriptorType, Stage};

pub(super) fn compare(old: &Program, new: &Program, report: &mut Changes) {
    let lacks_facts = old.0.lacks_later_facts || new.0.lacks_later_facts;
    // A stage is known again by its kind and name, or else by its kind.
    let earlier = paired(old.stages(), new.stages(), &[true, false], |it, needs_name| {
        (it.stage(), needs_name.then(|| it.name()))
    });
    let has_same_stages = old.stages().len() == earlier.len() && !earlier.contains(&None);
    let mut compared_modules = FastSet::default();
    for (position, (stage, &earlier)) in new.stages().iter().zip(&earlier).enumerate() {
        let Some(old_position) = earlier else {
            report_added(new, stage, report);
            continue;
        };
        let before = &old.stages()[old_position];
        // Beside a stage that is new or gone, the others' places say nothing more.
        let places = [old_position, position].map(|it| has_same_stages.then_some(it));
        let facts = [of_stage(before, places[0]), of_stage(stage, places[1])];
        report.differences(&describe(stage), facts);
        if !lacks_facts && compared_modules.insert((before.module_index, stage.module_index)) {
            compare_constants(&before.module, &stage.module, report);
            compare_alignments(&old.assumed_alignments(before.module_index()), new, stage, report);
        }
    }
    for stage in unpaired(old.stages().len(), &earlier).into_iter().map(|at| &old.stages()[at]) {
        let text = format!("{} is gone", describe(stage));
        report.general(ChangeKind::StageRemoved, invalidated_by_presence(stage), text);
    }
    if old.color_outputs().is_none() || new.color_outputs().is_none() {
        let text = "the color outputs of one program are unknown".to_owned();
        report.general(ChangeKind::Unknown, Invalidated::ATTACHMENTS, text);
    }
    if lacks_facts {
        report_unknown(new, report);
    }
}

fn describe(stage: &LinkedStage) -> String {
    format!("{} {}", stage.stage().the_stage(), quoted(&stage.name().to_string_lossy()))
}

/// What a stage invalidates by coming or going.
fn invalidated_by_presence(stage: &LinkedStage) -> Invalidated {
    let mut invalidates = Invalidated::STAGES;
    // A draw counts the workgroups of the task stage if there is one, and otherwise those of the mesh stage.
    invalidates.set(Invalidated::DISPATCH, matches!(stage.stage(), Stage::Task | Stage::Mesh));
    invalidates.set(Invalidated::BARRIERS, !stage.device_address_access().is_empty());
    let has_constants = stage.module.spec_constants().next().is_some();
    invalidates.set(Invalidated::SPECIALIZATION, has_constants);
    invalidates
}

fn report_added(new: &Program, stage: &LinkedStage, report: &mut Changes) {
    let mut invalidates = invalidated_by_presence(stage);
    if stage.workgroup_size().is_some() {
        invalidates |= Invalidated::DISPATCH;
    }
    report.general(ChangeKind::StageAdded, invalidates, format!("{} is new", describe(stage)));
    if !new.0.lacks_later_facts {
        compare_alignments(&BTreeMap::new(), new, stage, report);
    }
}

fn compare_constants(old: &Module<'_>, new: &Module<'_>, report: &mut Changes) {
    let [before, after] = [old, new].map(constants_by_subject);
    for (subject, &constant) in before.iter().chain(&after) {
        let what = match (before.get(subject), after.get(subject)) {
            (Some(&earlier), Some(_)) => {
                report.differences(subject, [earlier, constant].map(of_constant));
                continue;
            }
            (Some(_), None) => "gone",
            (None, _) => "new",
        };
        let text = format!("{subject} is {what}");
        report.general(ChangeKind::SpecConstant, Invalidated::SPECIALIZATION, text);
    }
}

/// A constant is known again by its name, or by its id if no name is its alone.
fn constants_by_subject<'m>(module: &'m Module<'_>) -> BTreeMap<String, SpecConstant<'m>> {
    let subject = |constant: SpecConstant<'_>| {
        let own_name = constant.name().filter(|&name| module.spec_constant(name).is_ok());
        let key = own_name.map(|name| format!("`{}`", name.escape_debug()));
        format!("the specialization constant {}", key.unwrap_or(constant.spec_id().to_string()))
    };
    module.spec_constants().map(|constant| (subject(constant), constant)).collect()
}

/// For a program that was stored in format 1. Only what the new program may depend on is invalid.
fn report_unknown(new: &Program, report: &mut Changes) {
    let mut invalidates = Invalidated::SPECIALIZATION;
    invalidates.set(Invalidated::DESCRIPTORS, new.indexed_heaps() != Some(Heaps::empty()));
    invalidates.set(Invalidated::CONTENTS, !new.device_address_scope().access_mask().is_empty());
    let text = "one program was stored in format 1, so its specialization constants, heaps and alignments of addresses are unknown";
    report.general(ChangeKind::Unknown, invalidates, text.to_owned());
}

/// For the addresses that a stage makes from numbers. `old` has those of the module that it had before.
fn compare_alignments(
    old: &BTreeMap<String, u32>,
    new: &Program,
    stage: &LinkedStage,
    report: &mut Changes,
) {
    for (pointee, bytes) in new.assumed_alignments(stage.module_index()) {
        if old.get(&pointee).is_none_or(|&before| before < bytes) && bytes > 1 {
            let text =
                format!("an address of a {} must be a multiple of {bytes}", quoted(&pointee));
            report.general(ChangeKind::AddressAlignment, Invalidated::CONTENTS, text);
        }
    }
}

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
pub(super) fn of_resource(global: &Global<'_>, root: usize) -> [Fact; 7] {
    const DESCRIPTORS: Invalidated = Invalidated::DESCRIPTORS;
    let variable = global.variable(root);
    let descriptor_type = variable.row().descriptor_type.map_or("unknown", DescriptorType::name);
    let lengths = String::from_iter(variable.ty().dimensions().map(|length| length.brackets()));
    let ty = format!("{descriptor_type}{lengths}");
    let view = View::of(variable).map(|view| format!("`{}`", view.in_words(variable)));
    let is_image = view.is_some();
    let attachment = or_else(Binding { variable }.input_attachment_index(), "none");
    // These are of all variables that share the descriptor.
    let uses = global.program.backing(global.declaration(root)).uses;
    let comparison = if uses.is_depth_compared { "on" } else { "off" };
    let kinds = [("read", uses.reading), ("write", uses.writing), ("atomic", uses.atomic)];
    let idle = uses.stages - uses.reading - uses.writing;
    let access = kinds.into_iter().chain([("none", idle)]).filter(|(_, it)| !it.is_empty());
    let access = listed(access.map(|(kind, stages)| format!("{kind} in {stages}")));
    let owners = or_else(Some(global.stages).filter(|it| !it.is_empty()), "no stage");
    let moved = DESCRIPTORS | Invalidated::BARRIERS;
    let attachments = DESCRIPTORS | Invalidated::ATTACHMENTS;
    [
        fact(Kind::ResourceMoved, DESCRIPTORS, "the place", global.site),
        fact(Kind::ResourceMoved, moved, "the descriptor type", ty),
        // Where several bindings have one name, only the stages say whose resource this one holds.
        fact(Kind::ResourceMoved, DESCRIPTORS, OWNERS, owners),
        fact(Kind::Image, DESCRIPTORS, "the view", or_else(view, "none")).only_if(is_image),
        fact(Kind::InputAttachment, attachments, "the input attachment index", attachment)
            .only_if(is_image),
        fact(Kind::Image, DESCRIPTORS, "the depth comparison", comparison),
        fact(Kind::Access, Invalidated::BARRIERS, "the access", access),
    ]
}

/// The topic that matters only for a resource with namesakes.
pub(super) const OWNERS: &str = "the owner";

/// `position` is its place among the program's stages, if that says anything.
fn of_stage(stage: &LinkedStage, position: Option<usize>) -> [Fact; 7] {
    const STAGES: Invalidated = Invalidated::STAGES;
    let place = format!("stage {}, in module {}", position.unwrap_or(0), stage.module_index);
    let workgroup = stage.workgroup_size().map(|[x, y, z]| format!("{x} x {y} x {z}"));
    let workgroup = or_else(workgroup, "unknown");
    let access = or_else(Some(stage.device_address_access()).filter(|it| !it.is_empty()), "none");
    let size = |topic, bytes| fact(Kind::RayInterface, STAGES, topic, or_else(bytes, "unknown"));
    [
        fact(Kind::Stage, STAGES, "the place", place).only_if(position.is_some()),
        fact(Kind::Stage, STAGES, "the name", quoted(&stage.name().to_string_lossy())),
        fact(Kind::WorkgroupSize, Invalidated::DISPATCH, "the workgroup size", workgroup),
        fact(Kind::Access, Invalidated::BARRIERS, "the access behind device addresses", access),
        size("the ray payload size", stage.ray_payload_size),
        size("the hit attribute size", stage.hit_attribute_size),
        size("the shader record size", stage.shader_record_size),
    ]
}

pub(super) fn of_pointer(pointer: &Pointer) -> [Fact; 2] {
    let mut reach = pointer.address().reach();
    reach.accesses.retain(|(_, access)| !access.is_empty());
    merge_by_key(&mut reach.accesses, |&(stage, _)| stage, |kept, next| kept.1 |= next.1);
    let access =
        all_of(reach.accesses.iter().map(|(stage, access)| format!("{access} in {stage}")));
    [
        fact(Kind::Access, Invalidated::BARRIERS, "the access", access),
        fact(Kind::AddressAlignment, Invalidated::CONTENTS, "the alignment", reach.alignment),
    ]
}

fn of_constant(constant: SpecConstant<'_>) -> [Fact; 2] {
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
