//! Before SPIR-V 1.6, a stage with cooperative matrices must be created with the flag
//! `REQUIRE_FULL_SUBGROUPS`, and that flag takes a feature.

use super::collector::Collector;
use super::survey::{Declared, Survey};
use crate::pipeline::stages::full_subgroups::takes_flag;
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
