//! The size of the points that a tessellation, geometry or mesh stage emits.

use spirv::{BuiltIn, ExecutionMode as Mode};

use super::collector::Collector;
use super::stage::writes_built_in;
use super::wording::part_of;
use crate::reflect::EntryPoint;
use crate::requirements::table::named;
use crate::vulkan::Stage;

/// What the other stages of a pipeline mean for its tessellation evaluation stage.
#[derive(Clone, Copy, Default)]
pub(super) struct Neighbours {
    /// The control stage may declare `PointMode` for both.
    control_has_point_mode: bool,
    /// Whether a geometry stage is certain to follow, so that the points are not rasterized.
    geometry_follows: bool,
}

impl Neighbours {
    pub(super) fn among<'m>(entries: impl Iterator<Item = EntryPoint<'m>>) -> Self {
        let mut control_has_point_mode = false;
        let mut has_geometry = false;
        let mut evaluation_stages = 0;
        for entry in entries {
            match entry.stage() {
                Some(Stage::TessellationControl) => {
                    control_has_point_mode |= entry.execution_mode(Mode::PointMode).is_some();
                }
                Some(Stage::TessellationEvaluation) => evaluation_stages += 1,
                Some(Stage::Geometry) => has_geometry = true,
                _ => {}
            }
        }
        // With two evaluation stages these are several pipelines, and one may lack the geometry stage.
        Self { control_has_point_mode, geometry_follows: has_geometry && evaluation_stages == 1 }
    }
}

/// Writing the size takes a feature in a tessellation or geometry stage. Once that feature is enabled,
/// and in a mesh stage always, leaving the size unwritten takes `maintenance5`, which makes it 1.
pub(super) fn add(
    needs: &mut Collector,
    entry: EntryPoint<'_>,
    stage: Stage,
    neighbours: Neighbours,
) {
    let has_mode = |kind: Mode| entry.execution_mode(kind).is_some();
    let emits_points = match stage {
        Stage::TessellationEvaluation => {
            has_mode(Mode::PointMode) || neighbours.control_has_point_mode
        }
        Stage::Geometry | Stage::Mesh => has_mode(Mode::OutputPoints),
        _ => false,
    };
    if !emits_points {
        return;
    }

    let feature = named::shaderTessellationAndGeometryPointSize;
    if writes_built_in(entry, BuiltIn::PointSize) {
        let reason = || part_of("point size", entry);
        match stage {
            Stage::TessellationEvaluation => needs.add(feature, 7724, &reason),
            Stage::Geometry => needs.add(feature, 7726, &reason),
            _ => {}
        }
        return;
    }
    let without_size = || format!("{} emits points and never writes PointSize", entry.describe());
    let once_enabled = || format!("{}, and {} is enabled", without_size(), feature.is_true());
    match stage {
        Stage::TessellationEvaluation if neighbours.geometry_follows => {}
        Stage::TessellationEvaluation => needs.dormant(named::maintenance5, 7723, &once_enabled),
        Stage::Geometry => needs.dormant(named::maintenance5, 8776, &once_enabled),
        _ => {
            let advice = "write PointSize for every point";
            needs.avoidable(&[named::maintenance5.is_true()], 9218, advice, &without_size);
        }
    }
}
