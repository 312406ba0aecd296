//! The stages of a pipeline: the graphics stages in their order, and whether ray stages get the payloads,
//! callable data and hit attributes that they take.

use std::collections::BTreeMap;

use spirv::StorageClass;

use crate::error::{Detail, Result, bail};
use crate::pipeline::layout::LinkOptions;
use crate::pipeline::stages::feeds::{Side, find_mismatches};
use crate::pipeline::stages::modes;
use crate::pipeline::stages::payload::{self, Passed, is_equivalent};
use crate::program::warnings::{Warning, kept};
use crate::reflect::{EntryPoint, Variable};
use crate::vulkan::Stage;

/// Adds the findings about the stages that the builder was told belong together.
pub(super) fn check_ray_stages(
    options: &LinkOptions<'_>,
    findings: &mut Vec<Detail>,
) -> Result<()> {
    for &(caller, payload, receiver) in &options.receivers {
        check_receiver(caller, payload, receiver, findings)?;
    }
    for group in &options.hit_groups {
        check_hit_group(group, findings)?;
    }
    Ok(())
}

/// Warns of each payload or callable data that a stage takes and no caller sends. No binding table
/// can make that fit. Without callers the stages may be a library, which gets no warning.
pub(in crate::program) fn warn_of_unsent(entries: &[EntryPoint<'_>], warnings: &mut Vec<Warning>) {
    use StorageClass as Class;
    /// With more kinds of payload than this, nothing is compared, so that the work stays linear.
    const MOST_KINDS: usize = 64;
    let classes: [[&'static [StorageClass]; 2]; 2] = [
        [&[Class::RayPayloadKHR], &[Class::IncomingRayPayloadKHR]],
        [&[Class::CallableDataKHR], &[Class::IncomingCallableDataKHR]],
    ];
    for [outgoing, incoming] in classes {
        let mut sent = Vec::new();
        // Types that cannot be compared are not worth a warning.
        let is_among =
            |sent: &[_], ty| sent.iter().any(|&it| is_equivalent(it, ty).unwrap_or(true));
        let callers = accessed(entries, outgoing);
        for Passed { variable, .. } in &callers {
            if sent.len() <= MOST_KINDS && !is_among(&sent, variable.ty()) {
                sent.push(variable.ty());
            }
        }
        if sent.is_empty() || sent.len() > MOST_KINDS {
            continue;
        }
        for Passed { entry, variable } in accessed(entries, incoming) {
            let Some(stage) = entry.stage() else { continue };
            // A hit shader that traces a shadow ray is not its own caller.
            let has_caller = callers.iter().any(|caller| caller.entry != entry);
            if has_caller && !is_among(&sent, variable.ty()) {
                warnings.push(Warning::UnsentPayload {
                    stage,
                    entry_point: kept(entry.name()),
                    name: variable.name().map(kept),
                    ty: kept(&variable.ty().to_string()),
                });
            }
        }
    }
}

/// The variables of some classes that the stages read, write or send.
fn accessed<'m>(entries: &[EntryPoint<'m>], classes: &'static [StorageClass]) -> Vec<Passed<'m>> {
    let mut all = Vec::new();
    for &entry in entries {
        let own = entry.variables_in(classes).filter(|&it| !entry.access(it).is_empty());
        all.extend(own.map(|variable| Passed { entry, variable }));
    }
    all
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
        let [payload, caller] = [payload.describe(), caller.describe()];
        bail!(InvalidArgument, "{payload} is not a payload or callable data of {caller}");
    }
    let output = Passed { entry: caller, variable: payload };
    for variable in receiver.variables_in(&[IncomingRayPayloadKHR, IncomingCallableDataKHR]) {
        Passed { entry: receiver, variable }.check(Some(output), findings)?;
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
        reader.check(output, findings)?;
    }
    Ok(())
}

const GRAPHICS: [Stage; 7] = [
    Stage::Task,
    Stage::Mesh,
    Stage::Vertex,
    Stage::TessellationControl,
    Stage::TessellationEvaluation,
    Stage::Geometry,
    Stage::Fragment,
];

/// Each stage at most once. Stages may be missing at either end, as in a pipeline library.
pub(crate) struct Chain<'m>(Vec<Side<'m>>);

impl<'m> Chain<'m> {
    /// The graphics stages among some entry points. It fails if two are for the same stage.
    pub(crate) fn of(entries: &[EntryPoint<'m>]) -> Result<Self> {
        let mut by_stage: [Option<Side<'m>>; GRAPHICS.len()] = Default::default();
        for &entry in entries {
            let Some(stage) = entry.stage() else { continue };
            let Some(position) = GRAPHICS.iter().position(|&it| it == stage) else { continue };
            let first = by_stage[position].get_or_insert(Side { entry, stage }).entry;
            if first != entry {
                let both = format!("{} and {}", first.describe(), entry.describe());
                bail!(
                    InvalidArgument,
                    "{both} are for the same stage: link each pipeline on its own"
                );
            }
        }
        Ok(Self(by_stage.into_iter().flatten().collect()))
    }

    /// Each stage with the next.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (Side<'m>, Side<'m>)> {
        self.0.windows(2).map(|pair| (pair[0], pair[1]))
    }

    /// Adds each finding about the stages. It fails if one cannot follow the stage before it.
    pub(crate) fn check(&self, findings: &mut Vec<Detail>) -> Result<()> {
        for &side in &self.0 {
            modes::check_alone(side, findings);
        }
        // A mesh stage on its own may still be given a task stage. With a fragment stage, it is a
        // whole pipeline.
        if let [first, .., last] = self.0[..] {
            if first.stage == Stage::Mesh && last.stage == Stage::Fragment {
                payload::compare(None, first, findings)?;
            }
        }
        let control = self.0.iter().find(|side| side.stage == Stage::TessellationControl);
        let control = control.map(|side| side.entry);
        for (producer, consumer) in self.pairs() {
            find_mismatches(producer.entry, consumer.entry, control, findings)?;
            if producer.stage == Stage::TessellationControl {
                modes::check_complete([producer.entry, consumer.entry], findings);
            }
        }
        Ok(())
    }
}

/// A number that is equal for stages that can run in one draw, dispatch or trace: the graphics
/// stages, the ray-tracing stages, and each compute stage alone. `position` is among all stages.
pub(crate) fn pipeline_of(stage: Stage, position: usize) -> usize {
    match stage {
        Stage::Compute => 2 + position,
        _ => usize::from(!GRAPHICS.contains(&stage)),
    }
}

/// Splits entry points into those that can run together.
pub(crate) fn by_pipeline<'m>(entries: &[EntryPoint<'m>]) -> Vec<Vec<EntryPoint<'m>>> {
    let mut pipelines = BTreeMap::<usize, Vec<EntryPoint<'m>>>::new();
    for (position, &entry) in entries.iter().enumerate() {
        let stage = entry.stage().unwrap_or(Stage::Compute);
        pipelines.entry(pipeline_of(stage, position)).or_default().push(entry);
    }
    pipelines.into_values().collect()
}
