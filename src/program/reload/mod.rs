//! The differences between a program and the one that replaces it.
//!
//! A renderer does only what it is told here, so each thing that it can take from a program is
//! compared, and whatever cannot be compared is reported too.

mod carry;
mod contents;
mod matching;
mod stages;
mod twins;

use std::collections::HashSet;
use std::fmt;

pub(super) use self::carry::carry_over;
use self::matching::Global;
use self::stages::Fact;
use super::Program;
use super::blocks::{Comparison, Purpose};
use crate::error::{listed, quoted};
use crate::pipeline::{PipelineLayout, SetLayout, Slot};
use crate::requirements::least::is_guaranteed;
use crate::requirements::{Condition, ConditionKind, Requirements};

pub(super) fn changes(old: &Program, new: &Program) -> Vec<Change> {
    if old == new && !old.0.lacks_later_facts {
        return Vec::new();
    }
    let mut report = Changes::default();
    compare_sets(old.layout(), new.layout(), &mut report);
    compare_things(old, new, &mut report);
    report.differences("the program", [old, new].map(stages::of_program));
    stages::compare(old, new, &mut report);
    compare_pointers(old, new, &mut report);
    compare_requirements(old.requirements(), new.requirements(), &mut report);
    report.changes
}

fn compare_things(old: &Program, new: &Program, report: &mut Changes) {
    const EVERYTHING: Invalidated =
        Invalidated::DESCRIPTORS.union(Invalidated::CONTENTS).union(Invalidated::BARRIERS);
    let before = matching::of(old);
    let after = matching::of(new);
    let matched = matching::matched(&before, &after);
    let modules = old.0.modules.iter().chain(&new.0.modules);
    let mut comparison = Comparison::new(Purpose::Changes, modules);
    for (global, earlier) in after.iter().zip(matched.iter().copied()) {
        match earlier {
            Some(earlier) => {
                compare_descriptors(&before[earlier], global, report);
                contents::compare(&before[earlier], global, &mut comparison, report);
            }
            None => report.about(global, ChangeKind::ResourceAdded, EVERYTHING, "is new"),
        }
    }
    for gone in matching::unpaired(before.len(), &matched) {
        report.about(&before[gone], ChangeKind::ResourceRemoved, Invalidated::BARRIERS, "is gone");
    }
    twins::report(old, new, &after, report);
}

fn compare_descriptors<'p>(old: &Global<'p>, new: &Global<'p>, report: &mut Changes) {
    if new.site.binding().is_none() {
        return;
    }
    let has_unclear_owner = old.site == new.site && (old.has_namesakes || new.has_namesakes);
    for (old_root, root) in new.root_pairs(old) {
        let was_used = !old.program.backing(old.declaration(old_root)).uses.stages.is_empty();
        let facts = [stages::of_resource(old, old_root), stages::of_resource(new, root)];
        for (mut fact, from_and_to) in changed(facts) {
            // A renderer need not have written a descriptor that no stage used.
            if fact.kind == ChangeKind::Access && !was_used {
                fact.invalidates |= Invalidated::DESCRIPTORS;
            }
            if fact.topic != stages::OWNERS || has_unclear_owner {
                let what = format!("has changed: {} {from_and_to}", fact.topic);
                report.about(new, fact.kind, fact.invalidates, &what);
            }
        }
    }
}

/// Compares what is done through each pointer that both programs have.
fn compare_pointers(old: &Program, new: &Program, report: &mut Changes) {
    /// Each pointer takes a walk through the code, so beyond this many they are not compared.
    const MOST_COMPARED: usize = 1024;
    let mut pointers = new.pointers();
    for pointer in pointers.by_ref().take(MOST_COMPARED) {
        let Ok(earlier) = old.pointer(pointer.path()) else { continue };
        let (set, binding) = pointer.address().site().binding().unzip();
        for (fact, from_and_to) in changed([&earlier, &pointer].map(stages::of_pointer)) {
            // A stage that has no code has one scope for all pointers, which its own facts cover.
            let is_said = fact.kind == ChangeKind::Access && !(old.has_code() || new.has_code());
            let is_unknown = fact.kind == ChangeKind::AddressAlignment && old.0.lacks_later_facts;
            if !is_said && !is_unknown {
                let text = format!("{} of {} {from_and_to}", fact.topic, quoted(pointer.path()));
                let path = Some(pointer.path().to_owned());
                let change = Change::general(fact.kind, fact.invalidates, set, text);
                report.add(Change { binding, pointer: path.clone(), path, ..change });
            }
        }
    }
    if pointers.next().is_some() {
        let text = format!("the pointers after the first {MOST_COMPARED} are not compared");
        report.general(ChangeKind::Unknown, Invalidated::CONTENTS | Invalidated::BARRIERS, text);
    }
}

/// The facts that differ between an old list and a new one, each with the end of a sentence.
fn changed<const N: usize>([old, new]: [[Fact; N]; 2]) -> impl Iterator<Item = (Fact, String)> {
    old.into_iter().zip(new).filter_map(|(old, mut new)| {
        let (from, to) = old.value.zip(new.value.take()).filter(|(from, to)| from != to)?;
        Some((new, format!("was {from} and is {to}")))
    })
}

/// Several stages may show one change, which is listed once.
#[derive(Default)]
struct Changes {
    changes: Vec<Change>,
    seen: HashSet<Change>,
}

impl Changes {
    /// The changes of something that has no set or path.
    fn differences<const N: usize>(&mut self, subject: &str, facts: [[Fact; N]; 2]) {
        for (Fact { kind, invalidates, topic, .. }, from_and_to) in changed(facts) {
            self.general(kind, invalidates, format!("{topic} of {subject} {from_and_to}"));
        }
    }

    fn add(&mut self, change: Change) {
        if self.seen.insert(change.clone()) {
            self.changes.push(change);
        }
    }

    /// A change that concerns no set or path.
    fn general(&mut self, kind: ChangeKind, invalidates: Invalidated, text: String) {
        self.add(Change::general(kind, invalidates, None, text));
    }

    /// A change of a whole resource or block. `what` is the rest of a sentence that starts with its name.
    fn about(
        &mut self,
        global: &Global<'_>,
        kind: ChangeKind,
        invalidates: Invalidated,
        what: &str,
    ) {
        self.add(Change::at(global, global.label(), kind, invalidates, what));
    }
}

fn compare_sets(old: &PipelineLayout, new: &PipelineLayout, report: &mut Changes) {
    for set in 0..old.sets().len().max(new.sets().len()) {
        let what = match (old.sets().get(set), new.sets().get(set)) {
            (before, after) if before == after => continue,
            (Some(before), Some(after)) => {
                format!("has another layout: {}", first_difference(before, after))
            }
            (Some(_), None) => "is gone".to_owned(),
            (None, _) => "is new".to_owned(),
        };
        let invalidates = Invalidated::LAYOUT | Invalidated::DESCRIPTORS;
        let text = format!("set {set} {what}");
        report.add(Change::general(ChangeKind::SetLayout, invalidates, Some(set as u32), text));
    }
}

fn first_difference(old: &SetLayout, new: &SetLayout) -> String {
    let bindings = old.bindings().iter().chain(new.bindings()).map(|slot| slot.binding());
    let Some(binding) = bindings.filter(|&it| old.binding(it) != new.binding(it)).min() else {
        let when = if new.is_push() { "now" } else { "no longer" };
        return format!("its descriptors are {when} pushed");
    };
    match (old.binding(binding), new.binding(binding)) {
        (Some(before), Some(after)) => {
            let [before, after] = [before, after].map(slot_in_words);
            format!("binding {binding} was {before} and is {after}")
        }
        (Some(_), None) => format!("binding {binding} is gone"),
        (None, _) => format!("binding {binding} is new"),
    }
}

/// All that a slot has, for a message.
pub(super) fn slot_in_words(slot: Slot) -> String {
    let mut text = format!("{} x{} for {}", slot.descriptor_type(), slot.count(), slot.stages());
    if !slot.flags().is_empty() {
        let names = Vec::from_iter(slot.flags().iter_names().map(|(name, _)| name));
        text += &format!(" with {}", names.join("|"));
    }
    if slot.mutable_types().next().is_some() {
        text += &format!(" of {}", listed(slot.mutable_types().map(|ty| ty.to_string())));
    }
    if let Some(key) = slot.immutable_samplers() {
        text += &format!(" with the immutable samplers {key}");
    }
    text
}

fn compare_requirements(old: &Requirements, new: &Requirements, report: &mut Changes) {
    let known: HashSet<_> = old.needs().map(|need| need.alternatives()).collect();
    for need in new.needs().filter(|need| !known.contains(need.alternatives())) {
        if !need.alternatives().iter().any(|&condition| is_safe_limit(condition, old)) {
            let text = format!("the device now needs {need}");
            report.general(ChangeKind::Requirement, Invalidated::REQUIREMENTS, text);
        }
    }
}

/// Whether it is a limit that every device meets, or that any does which met the `old` needs.
fn is_safe_limit(condition: Condition, old: &Requirements) -> bool {
    if condition.kind() != ConditionKind::Limit {
        return false;
    }
    // A need is for a limit to reach further from 0, downwards for a `min…`.
    let covers = |earlier: &Condition| {
        earlier.subject == condition.subject
            && earlier.value().unsigned_abs() >= condition.value().unsigned_abs()
    };
    let known = old.needs().map(|need| need.alternatives());
    is_guaranteed(condition) || known.filter(|it| !it.is_empty()).any(|it| it.iter().all(covers))
}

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
    kind: ChangeKind,
    invalidates: Invalidated,
    set: Option<u32>,
    binding: Option<u32>,
    path: Option<String>,
    pointer: Option<String>,
    /// With text from shaders escaped.
    text: String,
}

impl Change {
    /// A change that concerns no binding or path.
    pub(super) fn general(
        kind: ChangeKind,
        invalidates: Invalidated,
        set: Option<u32>,
        text: String,
    ) -> Self {
        Self { kind, invalidates, set, binding: None, path: None, pointer: None, text }
    }

    /// A change at a path into a thing. Of `invalidates`, it keeps what such a thing has.
    fn at(
        global: &Global<'_>,
        path: String,
        kind: ChangeKind,
        mut invalidates: Invalidated,
        what: &str,
    ) -> Self {
        let (set, binding) = global.site.binding().unzip();
        if set.is_none() {
            invalidates -= Invalidated::DESCRIPTORS | Invalidated::BARRIERS;
        }
        if !global.has_block {
            invalidates -= Invalidated::CONTENTS;
        }
        let text = format!("{} {what}", quoted(&path));
        Self { kind, invalidates, set, binding, path: Some(path), pointer: None, text }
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
