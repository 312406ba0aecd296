//! Makes one profile of what several capabilities promise.

use super::{Profile, guarantees};
use crate::requirements::support::Support;
use crate::requirements::table::Member;
use crate::requirements::version::ApiVersion;

/// One entry in a profile's list of capabilities.
pub(super) struct Promise {
    /// A device has at least one of these. Each has the version of the profile that lists it.
    pub(super) options: Vec<Support>,
}

pub(super) fn profile(name: &str, version: ApiVersion, promises: &[Promise]) -> Profile {
    let mut certain = Support::new(version);
    for promise in promises {
        if let [only] = &promise.options[..] {
            add(&mut certain, only);
        }
    }

    let mut choices = Vec::new();
    for promise in promises.iter().filter(|promise| promise.options.len() > 1) {
        let mut devices = Vec::new();
        for option in &promise.options {
            let mut device = certain.clone();
            add(&mut device, option);
            devices.push(guarantees::filled(device));
        }
        choices.push(devices);
    }
    Profile { name: name.to_owned(), certain: guarantees::filled(certain), choices }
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
    let guaranteed_then = guarantees::filled(Support::new(older.version));
    let guaranteed_now = guarantees::filled(Support::new(device.version));
    for member in Member::all().filter(|&member| older.value(member).is_some()) {
        let Some(guarantee) = guaranteed_now.value(member) else { continue };
        if guaranteed_then.value(member) != Some(guarantee) {
            device.guarantee(member, guarantee);
        }
    }
}
