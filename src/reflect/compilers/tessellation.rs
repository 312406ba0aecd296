//! The compilers' habits in tessellation stages.

use spirv::ExecutionMode;

use crate::reflect::EntryPoint;

/// Whether an evaluation stage has a `SpacingEqual` that its source did not ask for. Slang gives
/// that to every domain shader, whatever the hull shader's `partitioning` is.
pub(crate) fn has_forced_spacing(evaluation: EntryPoint<'_>) -> bool {
    const SLANG: u16 = 40;
    evaluation.module.generator().tool() == SLANG
        && evaluation.execution_mode(ExecutionMode::SpacingEqual).is_some()
}
