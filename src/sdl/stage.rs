//! What SDL lacks beyond bindings: push constants, heaps, specialization, and features of the device.

use super::breaches::Breaches;
use crate::error::SdlFault;
use crate::reflect::EntryPoint;
use crate::requirements::{Condition, ConditionKind, Need, Requirements};
use crate::resource::Role;
use crate::vulkan::Stage;

/// What SDL enables on every device, as far as a shader can need it.
const ENABLED: [&str; 4] =
    ["VK_VERSION_1_0", "imageCubeArray", "sampleRateShading", "shaderClipDistance"];

pub(super) fn check(entry: EntryPoint<'_>, breaches: &mut Breaches) {
    for block in entry.push_constant_blocks() {
        let predicate = "is a block of push constants, which SDL does not have (07987): make it a uniform buffer";
        breaches.add_variable(SdlFault::Unsupported, block.into(), predicate);
    }
    for heap in entry.variables().filter(|variable| variable.row().role == Role::Heap) {
        let predicate = "is a descriptor heap, which SDL does not have: use bindings";
        breaches.add_variable(SdlFault::Unsupported, heap, predicate);
    }
    for constant in entry.module().spec_constants() {
        if constant.value() != constant.default_value() {
            let reason = format!(
                "specialization constant {} was given a value, but under SDL it keeps its default: compile the value in",
                constant.spec_id()
            );
            breaches.add(SdlFault::Unsupported, reason);
        }
    }
    if entry.stage() == Some(Stage::Compute) && entry.workgroup_size().is_none() {
        let reason = "its workgroup size is unknown, but SDL needs the thread counts: declare them as constants";
        breaches.add(SdlFault::Unsupported, reason.to_owned());
    }
}

/// The needs of an entry point that SDL's default device does not see to.
pub(super) fn extra_requirements(entry: EntryPoint<'_>) -> Requirements {
    let mut requirements = entry.requirements();
    requirements.retain(|need| !is_seen_to(need));
    requirements
}

/// SDL has no immutable samplers, and offers comparison samplers as they are (04450).
fn is_seen_to(need: &Need) -> bool {
    need.rule() == Some(4450)
        || need.alternatives().iter().any(|&condition| needs_no_asking(condition))
}

/// A device has its limits and properties whatever it is created with.
fn needs_no_asking(condition: Condition) -> bool {
    matches!(condition.kind(), ConditionKind::Limit | ConditionKind::Property)
        || ENABLED.contains(&condition.name())
}
