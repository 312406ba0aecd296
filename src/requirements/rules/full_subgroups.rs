//! Before SPIR-V 1.6, a stage with cooperative matrices must be created with the flag
//! `REQUIRE_FULL_SUBGROUPS`, and that flag takes a feature.

use spirv::Capability;

use super::collector::Collector;
use super::survey::{Declared, Survey};
use crate::grammar::Opcode;
use crate::module::Module;
use crate::reflect::EntryPoint;
use crate::requirements::table::named;
use crate::vulkan::Stage;

pub(super) fn add(needs: &mut Collector, survey: &Survey<'_>, entry: EntryPoint<'_>, stage: Stage) {
    if survey.has(Declared::COOPERATIVE_MATRIX_TYPE) && takes_flag(survey.module, stage) {
        let reason = || {
            format!(
                "{} has cooperative matrices, so it must be created with REQUIRE_FULL_SUBGROUPS",
                entry.describe()
            )
        };
        let feature = named::computeFullSubgroups.is_true();
        needs.avoidable(&[feature], 10770, "compile it to SPIR-V 1.6", &reason);
    }
}

/// From SPIR-V 1.6 subgroups are full without the flag, and only these stages may have it (08988).
fn takes_flag(module: &Module<'_>, stage: Stage) -> bool {
    let version = module.version();
    (version.major(), version.minor()) < (1, 6)
        && matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh)
}

/// Whether a stage must be created with the flag. The module of a program that was loaded is not whole:
/// it has lost the types that only its code used, so there the capability must stand for them.
#[cfg_attr(not(feature = "ash-0-38"), allow(dead_code))]
pub(crate) fn needs_flag(module: &Module<'_>, stage: Stage, is_whole: bool) -> bool {
    if !takes_flag(module, stage)
        || !module.capabilities().any(|it| it == Capability::CooperativeMatrixKHR)
    {
        return false;
    }
    !is_whole || module.instructions().any(|it| it.opcode() == Opcode::TypeCooperativeMatrixKHR)
}
