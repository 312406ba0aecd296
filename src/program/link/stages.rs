//! Whether each stage gets what it takes from the others.

use spirv::StorageClass;

use super::Options;
use crate::error::{Detail, Error, ErrorKind, Mismatch, Result};
use crate::pipeline::stages::{find_mismatches, is_equivalent, unfed_payload};
use crate::reflect::{EntryPoint, Variable};
use crate::vulkan::Stage;

const GRAPHICS: [Stage; 7] = [
    Stage::Task,
    Stage::Mesh,
    Stage::Vertex,
    Stage::TessellationControl,
    Stage::TessellationEvaluation,
    Stage::Geometry,
    Stage::Fragment,
];

/// Checks each graphics stage against the one before it.
pub(super) fn check_order(entries: &[EntryPoint<'_>], findings: &mut Vec<Detail>) -> Result<()> {
    let mut chain = [None; GRAPHICS.len()];
    for &entry in entries {
        let Some(at) = GRAPHICS.iter().position(|&stage| Some(stage) == entry.stage()) else {
            continue;
        };
        if let Some(other) = chain[at].replace(entry).filter(|&other| other != entry) {
            let message = format!(
                "{} and {} are for the same stage: link each pipeline on its own",
                other.describe(),
                entry.describe()
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
    }
    // A stage on its own is not yet a pipeline, so it may lack its source like any other.
    if let [None, Some(mesh), .., Some(_fragment)] = chain {
        findings.extend(unfed_payload(mesh));
    }
    let present = chain.into_iter().flatten();
    present
        .clone()
        .zip(present.skip(1))
        .try_for_each(|(entry, next)| find_mismatches(entry, next, findings).map(drop))
}

/// Checks the payloads and hit attributes that the caller has said belong together.
pub(super) fn check_rays(options: &Options<'_>, findings: &mut Vec<Detail>) -> Result<()> {
    use StorageClass::{IncomingCallableDataKHR, IncomingRayPayloadKHR};
    for &(caller, payload, receiver) in &options.receivers {
        let is_callable = caller.callable_data().any(|own| own == payload);
        if !is_callable && !caller.ray_payloads().any(|own| own == payload) {
            let message = format!(
                "{} is not a payload or callable data of {}",
                payload.describe(),
                caller.describe()
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        receiver.require_stage(if is_callable {
            &[Stage::Callable]
        } else {
            &[Stage::AnyHit, Stage::ClosestHit, Stage::Miss]
        })?;
        for input in receiver.variables_in(&[IncomingRayPayloadKHR, IncomingCallableDataKHR]) {
            compare((caller, Some(payload)), (receiver, input), findings)?;
        }
    }
    for group in &options.hit_groups {
        group.iter().try_for_each(|&entry| {
            entry.require_stage(&[Stage::Intersection, Stage::AnyHit, Stage::ClosestHit])
        })?;
        let users = group.iter().filter_map(|&entry| {
            Some((entry, entry.hit_attributes().find(|&it| entry.usage(it).is_named())?))
        });
        // Without an intersection stage the attributes are a triangle's, which all must read alike.
        let intersection =
            group.iter().copied().find(|entry| entry.stage() == Some(Stage::Intersection));
        let Some(source) = intersection.or_else(|| Some(users.clone().next()?.0)) else { continue };
        let output =
            users.clone().find(|&(entry, _)| entry == source).map(|(_, attribute)| attribute);
        users
            .filter(|&(entry, _)| entry != source)
            .try_for_each(|reader| compare((source, output), reader, findings))?;
    }
    Ok(())
}

fn compare<'m>(
    (sender, output): (EntryPoint<'m>, Option<Variable<'m>>),
    (receiver, input): (EntryPoint<'m>, Variable<'m>),
    findings: &mut Vec<Detail>,
) -> Result<()> {
    let cause = match output {
        None => Mismatch::Missing,
        Some(output) if is_equivalent(output.ty(), input.ty())? => return Ok(()),
        Some(_) => Mismatch::Type,
    };
    let describe = |entry: EntryPoint<'_>, variable: Variable<'_>| {
        let description = format!("{} of type {}", variable.describe(), variable.ty());
        Ok::<_, Error>(variable.in_stage(entry.vulkan_stage()?, description))
    };
    let output = output.map(|output| describe(sender, output)).transpose()?;
    findings.push(Detail::PayloadMismatch { input: describe(receiver, input)?, output, cause });
    Ok(())
}
