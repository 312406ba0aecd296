//! Whether each stage gets what it takes from the others.

use spirv::StorageClass;

use super::chain::Chain;
use crate::error::{Detail, Error, ErrorKind, Mismatch, Result, StageVariable};
use crate::pipeline::layout::LinkOptions;
use crate::pipeline::stages::equivalence::is_equivalent;
use crate::reflect::{EntryPoint, Variable};
use crate::vulkan::Stage;

/// Adds every finding about the stages, but for those about their descriptors.
pub(super) fn check(
    entries: &[EntryPoint<'_>],
    options: &LinkOptions<'_>,
    findings: &mut Vec<Detail>,
) -> Result<()> {
    Chain::of(entries)?.check(findings)?;
    for &(caller, payload, receiver) in &options.receivers {
        check_receiver(caller, payload, receiver, findings)?;
    }
    for group in &options.hit_groups {
        check_hit_group(group, findings)?;
    }
    Ok(())
}

/// A ray payload, callable data or hit attributes, in the stage that has them.
#[derive(Clone, Copy)]
struct Passed<'m> {
    entry: EntryPoint<'m>,
    variable: Variable<'m>,
}

impl Passed<'_> {
    fn describe(self) -> Result<StageVariable> {
        let description = format!("{} of type {}", self.variable.describe(), self.variable.ty());
        Ok(self.variable.in_stage(self.entry.vulkan_stage()?, description))
    }
}

/// Checks that `receiver` takes the payload or callable data that `caller` sends.
fn check_receiver<'m>(
    caller: EntryPoint<'m>,
    payload: Variable<'m>,
    receiver: EntryPoint<'m>,
    findings: &mut Vec<Detail>,
) -> Result<()> {
    use StorageClass::{IncomingCallableDataKHR, IncomingRayPayloadKHR};
    if caller.callable_data().any(|own| own == payload) {
        receiver.require_stage(&[Stage::Callable])?;
    } else if caller.ray_payloads().any(|own| own == payload) {
        receiver.require_stage(&[Stage::AnyHit, Stage::ClosestHit, Stage::Miss])?;
    } else {
        let message = format!(
            "{} is not a payload or callable data of {}",
            payload.describe(),
            caller.describe()
        );
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    let output = Passed { entry: caller, variable: payload };
    for variable in receiver.variables_in(&[IncomingRayPayloadKHR, IncomingCallableDataKHR]) {
        compare(Some(output), Passed { entry: receiver, variable }, findings)?;
    }
    Ok(())
}

/// Checks that the stages of a hit group that use hit attributes have the same ones.
fn check_hit_group(group: &[EntryPoint<'_>], findings: &mut Vec<Detail>) -> Result<()> {
    let mut users = Vec::new();
    for &entry in group {
        entry.require_stage(&[Stage::Intersection, Stage::AnyHit, Stage::ClosestHit])?;
        if let Some(variable) = entry.hit_attributes().find(|&it| entry.usage(it).is_named()) {
            users.push(Passed { entry, variable });
        }
    }
    // Without an intersection stage the attributes are a triangle's, which all must read alike.
    let intersection =
        group.iter().copied().find(|entry| entry.stage() == Some(Stage::Intersection));
    let Some(source) = intersection.or(users.first().map(|user| user.entry)) else { return Ok(()) };
    let output = users.iter().copied().find(|user| user.entry == source);
    for &reader in users.iter().filter(|user| user.entry != source) {
        compare(output, reader, findings)?;
    }
    Ok(())
}

fn compare<'m>(
    output: Option<Passed<'m>>,
    input: Passed<'m>,
    findings: &mut Vec<Detail>,
) -> Result<()> {
    let cause = match output {
        None => Mismatch::Missing,
        Some(output) if is_equivalent(output.variable.ty(), input.variable.ty())? => return Ok(()),
        Some(_) => Mismatch::Type,
    };
    let output = output.map(Passed::describe).transpose()?;
    findings.push(Detail::PayloadMismatch { input: input.describe()?, output, cause });
    Ok(())
}
