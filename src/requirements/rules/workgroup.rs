//! The size and the number of workgroups, and the memory that one shares or passes on.

use spirv::{ExecutionModel, StorageClass};

use crate::requirements::Requirements;

use super::collector::{Collector, UNNUMBERED, part_of};
use super::survey::{Contents, Survey};
use crate::error::{Result, bail};
use crate::hash::FastMap;
use crate::limits::Exhausted;
use crate::reflect::{EntryPoint, Variable, interface};
use crate::requirements::table::named;
use crate::vulkan::Stage;

/// The most that Vulkan allows `splitBarrierReservedSharedMemory` to be.
const SPLIT_BARRIER_BYTES: u64 = 8;

pub(super) fn add<'m>(
    needs: &mut Collector,
    survey: &mut Survey<'m>,
    entry: EntryPoint<'m>,
) -> Result<(), Exhausted> {
    let shared = shared_size(survey, entry)?;
    add_memory(needs, survey, entry, shared);
    add_size(needs, entry);
    Ok(())
}

/// The bytes of the entry point's workgroup variables, together with those that no entry point uses,
/// which the validation layer counts as well. `None` if a size is not known.
fn shared_size<'m>(
    survey: &mut Survey<'m>,
    entry: EntryPoint<'m>,
) -> Result<Option<u64>, Exhausted> {
    if !survey.has(Contents::WORKGROUP_VARIABLE) {
        return Ok(Some(0));
    }
    if survey.idle_workgroup_variables.is_none() {
        survey.idle_workgroup_variables = Some(find_idle_variables(survey)?);
    }
    let idle = survey.idle_workgroup_variables.as_deref().unwrap_or_default();
    survey.budget.spend(idle.len())?;
    let own = entry.variables_in(&[StorageClass::Workgroup]);
    Ok(interface::workgroup_memory_size(own.chain(idle.iter().copied())))
}

/// The workgroup variables that no entry point of the module uses, in no particular order.
fn find_idle_variables<'m>(survey: &mut Survey<'m>) -> Result<Vec<Variable<'m>>, Exhausted> {
    let shared =
        survey.module.variables().filter(|it| it.storage_class() == StorageClass::Workgroup);
    let mut idle: FastMap<_, _> = shared.map(|variable| (variable.id(), variable)).collect();
    for entry in survey.module.entry_points() {
        if idle.is_empty() {
            break;
        }
        for (used, _) in entry.resources() {
            survey.budget.spend(1)?;
            idle.remove(&used.id());
        }
    }
    Ok(idle.into_values().collect())
}

fn add_memory(
    needs: &mut Collector,
    survey: &Survey<'_>,
    entry: EntryPoint<'_>,
    shared: Option<u64>,
) {
    let is_compute = entry.stage() == Some(Stage::Compute);
    let payload = if is_compute { Some(0) } else { payload_size(entry) };
    let both = shared.zip(payload).map(|(shared, payload)| shared.saturating_add(payload));

    let of_shared = || part_of("workgroup memory", entry);
    let of_both = || part_of("payload and workgroup memory", entry);
    match entry.execution_model().known() {
        Some(ExecutionModel::TaskEXT) => {
            needs.limit(named::maxTaskPayloadSize, payload, 8758, &|| part_of("payload", entry));
            needs.limit(named::maxTaskSharedMemorySize, shared, 8759, &of_shared);
            needs.limit(named::maxTaskPayloadAndSharedMemorySize, both, 8760, &of_both);
        }
        Some(ExecutionModel::MeshEXT) => {
            needs.limit(named::maxMeshSharedMemorySize, shared, 8754, &of_shared);
            needs.limit(named::maxMeshPayloadAndSharedMemorySize, both, 8755, &of_both);
        }
        Some(ExecutionModel::TaskNV) => {
            needs.limit(named::maxTaskTotalMemorySize, shared, UNNUMBERED, &of_shared);
        }
        Some(ExecutionModel::MeshNV) => {
            needs.limit(named::maxMeshTotalMemorySize, shared, UNNUMBERED, &of_shared);
        }
        _ if survey.has(Contents::SPLIT_BARRIER) => {
            let with_barrier = shared.map(|bytes| bytes.saturating_add(SPLIT_BARRIER_BYTES));
            let reason = || part_of("workgroup memory and split barrier", entry);
            needs.limit(named::maxComputeSharedMemorySize, with_barrier, 13562, &reason);
        }
        _ => needs.limit(named::maxComputeSharedMemorySize, shared, 6530, &of_shared),
    }
}

fn add_size(needs: &mut Collector, entry: EntryPoint<'_>) {
    use ExecutionModel::{MeshEXT, MeshNV, TaskEXT, TaskNV};
    // The limits on each axis and on their product, and the four rules.
    #[rustfmt::skip]
    let (axes, product, rules) = match entry.execution_model().known() {
        Some(TaskEXT) => (named::maxTaskWorkGroupSize_EXT, named::maxTaskWorkGroupInvocations_EXT, [7291, 7292, 7293, 7294]),
        Some(MeshEXT) => (named::maxMeshWorkGroupSize_EXT, named::maxMeshWorkGroupInvocations_EXT, [7295, 7296, 7297, 7298]),
        Some(TaskNV) => (named::maxTaskWorkGroupSize_NV, named::maxTaskWorkGroupInvocations_NV, [UNNUMBERED; 4]),
        Some(MeshNV) => (named::maxMeshWorkGroupSize_NV, named::maxMeshWorkGroupInvocations_NV, [UNNUMBERED; 4]),
        _ => (named::maxComputeWorkGroupSize, named::maxComputeWorkGroupInvocations, [6429, 6430, 6431, 6432]),
    };
    let reason = || part_of("workgroup size", entry);
    let Some(size) = entry.workgroup_size() else {
        // One unknown need is enough to say that the size is not known.
        needs.limit(product, None, rules[3], &reason);
        return;
    };
    let mut invocations = 1_u64;
    for (axis, length) in size.map(u64::from).into_iter().enumerate() {
        needs.limit(axes.element(axis), Some(length), rules[axis], &reason);
        invocations = invocations.saturating_mul(length);
    }
    needs.limit(product, Some(invocations), rules[3], &reason);
}

/// The bytes that a task stage passes to its mesh stage; 0 without a payload, and `None` if not known.
pub(super) fn payload_size(entry: EntryPoint<'_>) -> Option<u64> {
    entry.task_payload().map_or(Some(0), |payload| payload.ty().std430_size())
}

impl Requirements {
    /// The needs of one command that starts this many workgroups: `vkCmdDispatch` for a compute stage,
    /// and `vkCmdDrawMeshTasksEXT` for a task stage, or for a mesh stage that has none before it.
    ///
    /// They are only the limits on the counts, so [`join`](Self::join) them with the pipeline's needs or
    /// check them alone.
    ///
    /// ```
    /// use spirv_lens::{Requirements, Stage};
    ///
    /// let needs = Requirements::of_dispatch(Stage::Compute, [262_144, 1, 1])?;
    /// assert!(needs.needs().any(|it| it.to_string().starts_with("maxComputeWorkGroupCount[0] >= 262144")));
    /// # Ok::<(), spirv_lens::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// For any other stage.
    #[doc(alias("vkCmdDispatch", "vkCmdDrawMeshTasksEXT", "maxComputeWorkGroupCount"))]
    pub fn of_dispatch(stage: Stage, workgroup_counts: [u32; 3]) -> Result<Self> {
        let (axes, axis_rules) = match stage {
            Stage::Compute => (named::maxComputeWorkGroupCount, [386, 387, 388]),
            Stage::Task => (named::maxTaskWorkGroupCount, [7322, 7323, 7324]),
            Stage::Mesh => (named::maxMeshWorkGroupCount, [7326, 7327, 7328]),
            _ => bail!(
                InvalidArgument,
                "{} has no workgroups: give a compute, task or mesh stage",
                stage.a_stage()
            ),
        };
        let mut needs = Collector::default();
        let [x, y, z] = workgroup_counts.map(u64::from);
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
        Ok(needs.finish())
    }
}
