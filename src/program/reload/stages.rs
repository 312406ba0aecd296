//! What has changed about the stages, and about what their code does beyond descriptors.

use std::collections::VecDeque;

use super::report::Report;
use super::things::queues;
use super::{ChangeKind, Invalidated, addresses, constants};
use crate::error::{listed, quoted};
use crate::hash::FastSet;
use crate::program::{Heaps, LinkedStage, Program};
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
        if has_same_stages {
            compare_places((old_position, before), (position, stage), report);
        }
        compare_stage(before, stage, report);
        if !lacks_facts && compared_modules.insert((before.module_index, stage.module_index)) {
            constants::compare(&before.module, &stage.module, report);
            addresses::compare(old.alignments(before.module_index()), new, stage, report);
        }
    }
    let kept = FastSet::from_iter(earlier.into_iter().flatten());
    for (_, stage) in old.stages().iter().enumerate().filter(|(at, _)| !kept.contains(at)) {
        let text = format!("{} is gone", describe(stage));
        report.general(ChangeKind::StageRemoved, invalidated_by_presence(stage), text);
    }
    match old.indexed_heaps().zip(new.indexed_heaps()) {
        Some((before, after)) if before != after => {
            let [from, to] = [before, after].map(heaps_in_words);
            let text = format!("the heaps that the code indexes were {from} and are {to}");
            report.general(ChangeKind::Heaps, Invalidated::DESCRIPTORS, text);
        }
        _ => {}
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
        addresses::compare(&[], new, stage, report);
    }
}

fn compare_places(
    (old_position, old): (usize, &LinkedStage),
    (position, new): (usize, &LinkedStage),
    report: &mut Report,
) {
    let mut add = |what: String| {
        report.general(ChangeKind::Stage, Invalidated::STAGES, format!("{} {what}", describe(new)));
    };
    if old_position != position {
        add(format!("was stage {old_position} and is stage {position}"));
    } else if old.module_index != new.module_index {
        add(format!("was in module {} and is in module {}", old.module_index, new.module_index));
    }
}

fn compare_stage(old: &LinkedStage, new: &LinkedStage, report: &mut Report) {
    let name = describe(new);
    if old.name() != new.name() {
        let text = format!("{name} was called {}", quoted(&old.name().to_string_lossy()));
        report.general(ChangeKind::Stage, Invalidated::STAGES, text);
    }
    if old.workgroup_size() != new.workgroup_size() {
        let [from, to] = [old, new].map(|stage| match stage.workgroup_size() {
            Some([x, y, z]) => format!("{x} x {y} x {z}"),
            None => "unknown".to_owned(),
        });
        let text = format!("the workgroup size of {name} was {from} and is {to}");
        report.general(ChangeKind::WorkgroupSize, Invalidated::DISPATCH, text);
    }
    if old.device_address_access() != new.device_address_access() {
        let [from, to] = [old, new].map(|stage| match stage.device_address_access() {
            access if access.is_empty() => "none".to_owned(),
            access => access.to_string(),
        });
        let text = format!("{name} had the access {from} behind device addresses and has {to}");
        report.general(ChangeKind::Access, Invalidated::BARRIERS, text);
    }
    for (what, before, after) in [
        ("ray payload", old.ray_payload_size, new.ray_payload_size),
        ("hit attribute", old.hit_attribute_size, new.hit_attribute_size),
        ("shader record", old.shader_record_size, new.shader_record_size),
    ] {
        if before != after {
            let [from, to] =
                [before, after].map(|size| size.map_or("unknown".to_owned(), |it| it.to_string()));
            let text = format!("the {what} size of {name} was {from} and is {to}");
            report.general(ChangeKind::RayInterface, Invalidated::STAGES, text);
        }
    }
}

fn heaps_in_words(heaps: Heaps) -> String {
    listed(heaps.iter_names().map(|(name, _)| name.to_owned()))
}

/// For a program that was stored in format 1. Only what the new program may depend on is invalid.
fn report_unknown(new: &Program, report: &mut Report) {
    let mut invalidates = Invalidated::SPECIALIZATION;
    invalidates.set(Invalidated::DESCRIPTORS, new.indexed_heaps() != Some(Heaps::empty()));
    invalidates.set(Invalidated::CONTENTS, !new.device_address_scope().access_mask().is_empty());
    let text = "one program was stored in format 1, so its specialization constants, heaps and alignments of addresses are unknown";
    report.general(ChangeKind::Unknown, invalidates, text.to_owned());
}
