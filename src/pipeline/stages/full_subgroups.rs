//! Which stages must be created with the flag `REQUIRE_FULL_SUBGROUPS`.

use spirv::Capability;

use crate::grammar::Opcode;
use crate::module::Module;
use crate::vulkan::Stage;

/// From SPIR-V 1.6 subgroups are full without the flag, and only these stages may have it (08988).
pub(crate) fn takes_flag(module: &Module<'_>, stage: Stage) -> bool {
    let version = module.version();
    (version.major(), version.minor()) < (1, 6)
        && matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh)
}

/// Whether a stage must be created with the flag. The module of a program of format 1 or 2 is not whole:
/// it has lost the types that only its code used, so there the capability must stand for them.
pub(crate) fn needs_flag(module: &Module<'_>, stage: Stage, is_whole: bool) -> bool {
    if !takes_flag(module, stage)
        || !module.capabilities().any(|it| it == Capability::CooperativeMatrixKHR)
    {
        return false;
    }
    !is_whole || module.instructions().any(|it| it.opcode() == Opcode::TypeCooperativeMatrixKHR)
}
