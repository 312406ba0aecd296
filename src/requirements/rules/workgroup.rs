//! The size of a workgroup, and of the memory that it shares or passes on.

use spirv::ExecutionModel;

use super::collector::{Collector, UNNUMBERED};
use super::subject::{Declared, Subject, part_of};
use crate::requirements::table::named;
use crate::{EntryPoint, Stage};

pub(super) fn add(
    needs: &mut Collector,
    subject: &Subject<'_>,
    entry: EntryPoint<'_>,
    stage: Stage,
) {
    if !matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh) {
        return;
    }
    let shared = match subject.has(Declared::WORKGROUP_MEMORY) {
        true => entry.workgroup_memory_size(),
        false => Some(0),
    };
    let payload = payload_size(subject, entry);
    let both = shared.zip(payload).map(|(shared, payload)| shared.saturating_add(payload));
    let mut memory =
        |limit, bytes, rule, what| needs.limit(limit, bytes, rule, &|| part_of(what, entry));
    let (own, with_payload) = ("workgroup memory", "payload and workgroup memory");
    // The rules for the three axes and for their product have consecutive numbers.
    let (sizes, invocations, first_rule) = match entry.execution_model().known() {
        Some(ExecutionModel::TaskEXT) => {
            memory(named::maxTaskPayloadSize, payload, 8758, "payload");
            memory(named::maxTaskSharedMemorySize, shared, 8759, own);
            memory(named::maxTaskPayloadAndSharedMemorySize, both, 8760, with_payload);
            (named::maxTaskWorkGroupSize_EXT, named::maxTaskWorkGroupInvocations_EXT, Some(7291))
        }
        Some(ExecutionModel::MeshEXT) => {
            memory(named::maxMeshSharedMemorySize, shared, 8754, own);
            memory(named::maxMeshPayloadAndSharedMemorySize, both, 8755, with_payload);
            (named::maxMeshWorkGroupSize_EXT, named::maxMeshWorkGroupInvocations_EXT, Some(7295))
        }
        Some(ExecutionModel::TaskNV) => {
            memory(named::maxTaskTotalMemorySize, shared, UNNUMBERED, own);
            (named::maxTaskWorkGroupSize_NV, named::maxTaskWorkGroupInvocations_NV, None)
        }
        Some(ExecutionModel::MeshNV) => {
            memory(named::maxMeshTotalMemorySize, shared, UNNUMBERED, own);
            (named::maxMeshWorkGroupSize_NV, named::maxMeshWorkGroupInvocations_NV, None)
        }
        _ => {
            memory(named::maxComputeSharedMemorySize, shared, 6530, own);
            (named::maxComputeWorkGroupSize, named::maxComputeWorkGroupInvocations, Some(6429))
        }
    };
    let rule =
        |position: usize| first_rule.map_or(UNNUMBERED, |first: u32| first + position as u32);
    let reason = || part_of("workgroup size", entry);
    let size = entry.workgroup_size().map(|size| size.map(u64::from));
    for (axis, length) in size.into_iter().flatten().enumerate() {
        needs.limit(sizes.element(axis), Some(length), rule(axis), &reason);
    }
    needs.limit(invocations, size.map(|[x, y, z]| (x * y).saturating_mul(z)), rule(3), &reason);
}

pub(super) fn payload_size(subject: &Subject<'_>, entry: EntryPoint<'_>) -> Option<u64> {
    let payload = subject.has(Declared::TASK_PAYLOAD).then(|| entry.task_payload()).flatten();
    payload.map_or(Some(0), |payload| payload.ty().std430_size())
}
