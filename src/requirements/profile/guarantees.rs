//! Makes one profile of what its capabilities promise, and of what every conformant device has.

use super::Profile;
use crate::requirements::condition::{ApiVersion, Condition, Subject};
use crate::requirements::generated::MANDATORY;
use crate::requirements::least::{
    AFTER_BIND, ALWAYS, BY_STAGES, LEAST_STAGES, SINCE_1_4, WITH_FEATURE,
};
use crate::requirements::support::Support;
use crate::requirements::table::{Extension, Member, named};

/// Gives each member that the profile leaves out its guaranteed value. What a profile states always
/// stands, even below a guarantee, because some devices are not conformant.
fn filled(mut support: Support) -> Support {
    add_mandatory_features(&mut support);
    let guaranteed = guaranteed_limits(&support);
    for member in Member::all() {
        if let (None, Some(value)) = (support.value(member), guaranteed.value(member)) {
            support.guarantee(member, value);
        }
    }
    // Last, because these depend on the plain limits.
    add_after_bind_limits(&mut support);
    support
}

/// One mandatory feature may make another mandatory, so this goes on until nothing is added.
fn add_mandatory_features(support: &mut Support) {
    let stated = support.clone();
    let mut has_added = true;
    while has_added {
        has_added = false;
        for &(feature, conditions) in MANDATORY {
            if support.value(feature).is_none()
                && conditions.iter().all(|&it| support.meets(it))
                && !is_left_out(&stated, feature, conditions)
            {
                support.guarantee(feature, 1);
                has_added = true;
            }
        }
    }
}

/// Whether a feature would be mandatory for the sake of its own extension, but the profile lists other
/// features of that extension. Such a profile says what several devices have in common, and real devices
/// lack features that their extensions demand. So what it leaves out, it does not promise.
fn is_left_out(stated: &Support, feature: Member, conditions: &[Condition]) -> bool {
    let structure = feature.row().structure;
    let mut extensions = conditions.iter().filter_map(|&condition| extension_in(condition));
    let is_for_own_extension = extensions.any(|it| structure.row().extensions.contains(&it));
    is_for_own_extension && structure.members().any(|(other, _)| stated.value(other).is_some())
}

/// The extension that a condition is about. Vulkan 1.2 has a feature that stands for one.
fn extension_in(condition: Condition) -> Option<Extension> {
    match condition.subject {
        Subject::Extension(extension) => Some(extension),
        Subject::Member(named::descriptorIndexing) => Some(named::VK_EXT_descriptor_indexing),
        _ => None,
    }
}

/// The limits and properties of the poorest device that has this version and these features.
fn guaranteed_limits(device: &Support) -> Support {
    let mut least = Support::new(device.version);
    let raised = if device.version >= ApiVersion::V1_4 { SINCE_1_4 } else { &[] };
    for &(first, values) in ALWAYS.iter().chain(raised) {
        for (index, &value) in values.iter().enumerate() {
            least.improve(first.element(index), value);
        }
    }
    for &(feature, limits) in WITH_FEATURE {
        if device.meets(feature.is_true()) {
            for &(limit, value) in limits {
                least.improve(limit, value);
            }
        }
    }
    if !device.lists(named::VK_KHR_portability_subset) {
        least.improve(named::maxVertexInputBindings, 16);
    }
    let stages = stage_count(device);
    for (limit, for_each_stage) in BY_STAGES {
        least.improve(limit, stages * for_each_stage);
    }
    least
}

/// How many of the six stages of Vulkan 1.0 the device has.
fn stage_count(device: &Support) -> i64 {
    let has = |feature: Member| i64::from(device.meets(feature.is_true()));
    LEAST_STAGES + 2 * has(named::tessellationShader) + has(named::geometryShader)
}

fn add_after_bind_limits(support: &mut Support) {
    let has_indexing = support.meets(named::descriptorIndexing.is_true())
        || support.can_enable(named::VK_EXT_descriptor_indexing);
    for (limit, plain_limit, with_indexing) in AFTER_BIND {
        if support.value(limit).is_some() {
            continue;
        }
        let plain = support.value(plain_limit).unwrap_or(0);
        let own = if has_indexing { with_indexing } else { 0 };
        support.guarantee(limit, plain.max(own));
    }
}

/// One entry in a profile's list of capabilities. A device has at least one of these options, each with
/// the version of the profile that lists it.
pub(super) type Promise = Vec<Support>;

pub(super) fn profile(name: &str, version: ApiVersion, promises: &[Promise]) -> Profile {
    let mut certain = Support::new(version);
    for promise in promises {
        if let [only] = &promise[..] {
            add(&mut certain, only);
        }
    }

    let mut choices = Vec::new();
    for promise in promises.iter().filter(|promise| promise.len() > 1) {
        let mut devices = Vec::new();
        for option in promise {
            let mut device = certain.clone();
            add(&mut device, option);
            devices.push(filled(device));
        }
        choices.push(devices);
    }
    Profile { name: name.to_owned(), certain: filled(certain), choices }
}

/// A device that has two capabilities has the extensions of both, and the better of their values.
fn add(device: &mut Support, capability: &Support) {
    for &extension in capability.extensions() {
        device.add_extension(extension);
    }
    for member in Member::all() {
        if let Some(value) = capability.value(member) {
            device.improve(member, value);
        }
    }
    if capability.version < device.version {
        lift_outdated_values(device, capability);
    }
}

/// A stated value stands even below a guarantee. But an ancestor that was written for an older
/// version only knew that version's guarantees, so its values are lifted to those that have risen since.
fn lift_outdated_values(device: &mut Support, older: &Support) {
    let guaranteed_then = filled(Support::new(older.version));
    let guaranteed_now = filled(Support::new(device.version));
    for member in Member::all().filter(|&member| older.value(member).is_some()) {
        let Some(guarantee) = guaranteed_now.value(member) else { continue };
        if guaranteed_then.value(member) != Some(guarantee) {
            device.guarantee(member, guarantee);
        }
    }
}
