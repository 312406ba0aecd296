//! What has changed about the stages, and about what their code does beyond descriptors.

use std::collections::{BTreeMap, VecDeque};

use super::things::queues;
use super::{ChangeKind, Invalidated, Report, facts};
use crate::error::quoted;
use crate::hash::FastSet;
use crate::module::Module;
use crate::program::{Heaps, LinkedStage, Program};
use crate::reflect::SpecConstant;
use crate::vulkan::Stage;

pub(super) fn compare(old: &Program, new: &Program, report: &mut Report) {
    let lacks_facts = old.0.lacks_later_facts || new.0.lacks_later_facts;
    let earlier = matched(old.stages(), new.stages());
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
        let facts = [facts::of_stage(before, places[0]), facts::of_stage(stage, places[1])];
        report.differences(&describe(stage), facts);
        if !lacks_facts && compared_modules.insert((before.module_index, stage.module_index)) {
            compare_constants(&before.module, &stage.module, report);
            compare_alignments(&old.assumed_alignments(before.module_index()), new, stage, report);
        }
    }
    let kept = FastSet::from_iter(earlier.into_iter().flatten());
    for (_, stage) in old.stages().iter().enumerate().filter(|(at, _)| !kept.contains(at)) {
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

/// For each new stage, the position of the old one that it was: by its kind and name, or else by its kind.
fn matched(old: &[LinkedStage], new: &[LinkedStage]) -> Vec<Option<usize>> {
    let mut by_name = queues(old.iter().map(|it| (it.stage(), it.name())).zip(0..));
    let mut earlier = Vec::new();
    for stage in new {
        earlier.push(by_name.get_mut(&(stage.stage(), stage.name())).and_then(VecDeque::pop_front));
    }
    let taken = FastSet::from_iter(earlier.iter().flatten().copied());
    let free = (0..old.len()).filter(|at| !taken.contains(at));
    let mut by_kind = queues(free.map(|at| (old[at].stage(), at)));
    for (stage, earlier) in new.iter().zip(&mut earlier).filter(|(_, it)| it.is_none()) {
        *earlier = by_kind.get_mut(&stage.stage()).and_then(VecDeque::pop_front);
    }
    earlier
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

fn report_added(new: &Program, stage: &LinkedStage, report: &mut Report) {
    let mut invalidates = invalidated_by_presence(stage);
    if stage.workgroup_size().is_some() {
        invalidates |= Invalidated::DISPATCH;
    }
    report.general(ChangeKind::StageAdded, invalidates, format!("{} is new", describe(stage)));
    if !new.0.lacks_later_facts {
        compare_alignments(&BTreeMap::new(), new, stage, report);
    }
}

fn compare_constants(old: &Module<'_>, new: &Module<'_>, report: &mut Report) {
    let [before, after] = [old, new].map(constants_by_subject);
    for (subject, &constant) in before.iter().chain(&after) {
        let what = match (before.get(subject), after.get(subject)) {
            (Some(&earlier), Some(_)) => {
                report.differences(subject, [earlier, constant].map(facts::of_constant));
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
fn report_unknown(new: &Program, report: &mut Report) {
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
    report: &mut Report,
) {
    for (pointee, bytes) in new.assumed_alignments(stage.module_index()) {
        if old.get(&pointee).is_none_or(|&before| before < bytes) && bytes > 1 {
            let text =
                format!("an address of a {} must be a multiple of {bytes}", quoted(&pointee));
            report.general(ChangeKind::AddressAlignment, Invalidated::CONTENTS, text);
        }
    }
}
