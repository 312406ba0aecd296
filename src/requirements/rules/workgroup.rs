//! The size of a workgroup, and of the memory that it shares or passes on.

use spirv::ExecutionModel;

use super::collector::{Collector, UNNUMBERED};
use super::wording::part_of;
use crate::reflect::EntryPoint;
use crate::requirements::table::{Member, named};
use crate::vulkan::Stage;

/// The limits on the size of a workgroup in one execution model.
struct SizeLimits {
    /// The first of three elements.
    axes: Member,
    axis_rules: [u32; 3],
    /// On the product of the axes.
    invocations: Member,
    invocations_rule: u32,
}

const COMPUTE: SizeLimits = SizeLimits {
    axes: named::maxComputeWorkGroupSize,
    axis_rules: [6429, 6430, 6431],
    invocations: named::maxComputeWorkGroupInvocations,
    invocations_rule: 6432,
};

const TASK: SizeLimits = SizeLimits {
    axes: named::maxTaskWorkGroupSize_EXT,
    axis_rules: [7291, 7292, 7293],
    invocations: named::maxTaskWorkGroupInvocations_EXT,
    invocations_rule: 7294,
};

const MESH: SizeLimits = SizeLimits {
    axes: named::maxMeshWorkGroupSize_EXT,
    axis_rules: [7295, 7296, 7297],
    invocations: named::maxMeshWorkGroupInvocations_EXT,
    invocations_rule: 7298,
};

const TASK_NV: SizeLimits = SizeLimits {
    axes: named::maxTaskWorkGroupSize_NV,
    axis_rules: [UNNUMBERED; 3],
    invocations: named::maxTaskWorkGroupInvocations_NV,
    invocations_rule: UNNUMBERED,
};

const MESH_NV: SizeLimits = SizeLimits {
    axes: named::maxMeshWorkGroupSize_NV,
    axis_rules: [UNNUMBERED; 3],
    invocations: named::maxMeshWorkGroupInvocations_NV,
    invocations_rule: UNNUMBERED,
};

pub(super) fn add(needs: &mut Collector, entry: EntryPoint<'_>, stage: Stage) {
    if matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh) {
        add_memory(needs, entry);
        add_size(needs, entry);
    }
}

fn add_memory(needs: &mut Collector, entry: EntryPoint<'_>) {
    let shared = entry.workgroup_memory_size();
    let payload = payload_size(entry);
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
        _ => needs.limit(named::maxComputeSharedMemorySize, shared, 6530, &of_shared),
    }
}

fn add_size(needs: &mut Collector, entry: EntryPoint<'_>) {
    let limits = match entry.execution_model().known() {
        Some(ExecutionModel::TaskEXT) => TASK,
        Some(ExecutionModel::MeshEXT) => MESH,
        Some(ExecutionModel::TaskNV) => TASK_NV,
        Some(ExecutionModel::MeshNV) => MESH_NV,
        _ => COMPUTE,
    };
    let reason = || part_of("workgroup size", entry);
    let Some(size) = entry.workgroup_size() else {
        // One unknown need is enough to say that the size is not known.
        needs.limit(limits.invocations, None, limits.invocations_rule, &reason);
        return;
    };
    let mut invocations = 1_u64;
    for (axis, length) in size.map(u64::from).into_iter().enumerate() {
        needs.limit(limits.axes.element(axis), Some(length), limits.axis_rules[axis], &reason);
        invocations = invocations.saturating_mul(length);
    }
    needs.limit(limits.invocations, Some(invocations), limits.invocations_rule, &reason);
}

/// The bytes that a task stage passes to its mesh stage; 0 without a payload, and `None` if not known.
pub(super) fn payload_size(entry: EntryPoint<'_>) -> Option<u64> {
    entry.task_payload().map_or(Some(0), |payload| payload.ty().std430_size())
}
