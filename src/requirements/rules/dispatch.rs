//! The limits on the number of workgroups in one command.

use super::collector::Collector;
use crate::error::{Result, bail};
use crate::requirements::table::named;
use crate::vulkan::Stage;

/// `stage` is the first of the pipeline.
pub(super) fn add(needs: &mut Collector, stage: Stage, counts: [u32; 3]) -> Result<()> {
    let (axes, axis_rules) = match stage {
        Stage::Compute => (named::maxComputeWorkGroupCount, [386, 387, 388]),
        Stage::Task => (named::maxTaskWorkGroupCount, [7322, 7323, 7324]),
        Stage::Mesh => (named::maxMeshWorkGroupCount, [7326, 7327, 7328]),
        _ => {
            bail!(
                InvalidArgument,
                "{} has no workgroups: give a compute, task or mesh stage",
                stage.a_stage()
            );
        }
    };
    let [x, y, z] = counts.map(u64::from);
    let reason = || format!("{x} by {y} by {z} workgroups of {}", stage.a_stage());
    for (axis, count) in [x, y, z].into_iter().enumerate() {
        needs.limit(axes.element(axis), Some(count), axis_rules[axis], &reason);
    }

    // Only task and mesh stages also have a limit on the total number of workgroups.
    let total = Some((x * y).saturating_mul(z));
    match stage {
        Stage::Task => needs.limit(named::maxTaskWorkGroupTotalCount, total, 7325, &reason),
        Stage::Mesh => needs.limit(named::maxMeshWorkGroupTotalCount, total, 7329, &reason),
        _ => {}
    }
    Ok(())
}
