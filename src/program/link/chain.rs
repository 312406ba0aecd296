//! The graphics stages of one pipeline, in their order.

use std::collections::BTreeMap;

use crate::error::{Detail, Result, bail};
use crate::pipeline::stages::feeds::{Side, find_mismatches};
use crate::pipeline::stages::{modes, payload, restrictions};
use crate::reflect::EntryPoint;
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
                bail!(
                    InvalidArgument,
                    "{} and {} are for the same stage: link each pipeline on its own",
                    first.describe(),
                    entry.describe()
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
            restrictions::check_alone(side, findings);
        }
        // A mesh stage on its own may still be given a task stage. With a fragment stage, it is a
        // whole pipeline.
        if let [first, .., last] = self.0[..] {
            if first.stage == Stage::Mesh && last.stage == Stage::Fragment {
                findings.extend(payload::unfed(first));
            }
        }
        let control = self.0.iter().find(|side| side.stage == Stage::TessellationControl);
        let control = control.map(|side| side.entry);
        for (producer, consumer) in self.pairs() {
            find_mismatches(producer.entry, consumer.entry, control, findings)?;
            if producer.stage == Stage::TessellationControl {
                modes::check_complete(producer.entry, consumer.entry, findings);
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
