//! Whole pipelines, and the rule that each breaks, as the fixtures' sources and the specification say.

use spirv_lens::error::{Detail, Mismatch, ModeSetting};
use spirv_lens::{EntryPoint, ErrorKind, Module, PipelineLayout, Stage};

use super::fixture;

pub struct Case {
    /// Each is `FILE` or `FILE:ENTRY`, in the order of the pipeline.
    pub stages: Vec<String>,
    /// The number of the rule that it breaks. Rules that have none are [`UNNUMBERED`].
    pub rule: Option<u32>,
}

pub const UNNUMBERED: u32 = 0;

pub fn cases() -> Vec<Case> {
    let [vert, tesc, task, frag] =
        ["vert", "tesc", "task", "frag"].map(|it| format!("rules/link-bare.{it}"));
    let (vert, tesc, task, frag) = (&*vert, &*tesc, &*task, &*frag);
    let reader = "rules/primitive-id-reader.frag";
    let geometry = "rules/primitive-id-unwritten.geom";
    let case = |stages: &[&str], rule| Case {
        stages: stages.iter().map(|it| it.to_string()).collect(),
        rule,
    };
    let within = |file: &str, entries: &[&str], rule| Case {
        stages: entries
            .iter()
            .map(|it| if it.contains('/') { it.to_string() } else { format!("{file}:{it}") })
            .collect(),
        rule,
    };
    let disagree = |evaluation, rule| {
        within(
            "rules/tessellation-modes-disagree.spvasm",
            &[vert, "control", evaluation, frag],
            rule,
        )
    };
    let modes = |entries: &[&str], rule| within("linking/execution-modes.spvasm", entries, rule);
    let isolines = ["vert", "tesc", "tese", "geom"]
        .map(|it| format!("stage-pairs/isolines-into-triangles.{it}"));
    vec![
        case(&[task, "rules/payload-never-read.mesh", frag], None),
        case(&["rules/payload-never-read.mesh", frag], None),
        case(&[task, "compiler-habits/task-payload-reader.mesh", frag], Some(12380)),
        case(&[task, "rules/draw-index-after-task.mesh", frag], Some(9631)),
        case(&["rules/draw-index-after-task.mesh", frag], None),
        case(&[vert, geometry, reader], Some(740)),
        case(&[vert, geometry, frag], None),
        case(&[vert, "rules/primitive-id-written.geom", reader], None),
        case(&[vert, reader], None),
        case(&[vert, tesc, "rules/emits-quads.tese", reader], None),
        case(&["rules/primitive-id-unwritten.mesh", reader], Some(6264)),
        case(&["linking/primitive-id-only-declared.mesh", reader], Some(6264)),
        case(&["linking/primitive-id-written.mesh", reader], None),
        case(&[vert, tesc, "rules/emits-isolines.tese", geometry, frag], Some(739)),
        case(&[vert, tesc, "rules/emits-quads.tese", geometry, frag], None),
        Case { stages: isolines.to_vec(), rule: Some(739) },
        within("stage-pairs/point-mode-in-control-stage.spvasm", &["vs", "hs", "ds", "gs"], None),
        disagree("agrees", None),
        disagree("quads", Some(733)),
        disagree("four", Some(735)),
        modes(&["vertex", "control", "triangles", "takes_triangles"], None),
        modes(&["vertex", "control", "no_domain"], Some(732)),
        modes(&["vertex", "sizeless_control", "triangles"], Some(734)),
        modes(&["vertex", "empty_control", "triangles"], Some(713)),
        modes(&["vertex", "control", "odd_spacing"], Some(UNNUMBERED)),
        modes(&["vertex", "control", "other_order"], Some(UNNUMBERED)),
        modes(&["vertex", "control", "triangles", "takes_points"], Some(739)),
        modes(&["vertex", "control", "triangles", "takes_adjacency"], Some(739)),
        modes(&["vertex", "point_control", "triangles", "takes_triangles"], Some(739)),
        modes(&["vertex", "emits_nothing"], Some(714)),
        modes(&["vertex", "never_invoked"], Some(715)),
        modes(&["capturing_vertex", "takes_triangles"], Some(2318)),
        modes(&["capturing_vertex", frag], None),
        within(
            "linking/slang-fractional-spacing.slang",
            &["place", "control", "evaluate", frag],
            None,
        ),
    ]
}

impl Case {
    pub fn modules(&self) -> Vec<Module<'static>> {
        self.stages.iter().map(|stage| fixture(stage.split(':').next().unwrap())).collect()
    }

    pub fn entry_points<'m>(&self, modules: &'m [Module<'static>]) -> Vec<EntryPoint<'m>> {
        let names = self.stages.iter().map(|stage| stage.split(':').nth(1).unwrap_or("main"));
        modules.iter().zip(names).map(|(module, name)| module.entry_point(name).unwrap()).collect()
    }
}

/// The rule of the one finding that linking has.
pub fn broken_rule(stages: &[EntryPoint<'_>]) -> Option<u32> {
    let error = PipelineLayout::builder(stages.iter().copied()).link().err()?;
    assert_eq!(error.kind(), ErrorKind::InterfaceMismatch, "{error}");
    let [finding] = error.details() else { panic!("{error}") };
    let has_mesh = stages.iter().any(|it| it.stage() == Some(Stage::Mesh));
    Some(match finding {
        Detail::InvalidStage { rule, .. } => *rule,
        Detail::PayloadMismatch { .. } => 12380,
        Detail::BuiltInMismatch { cause: Mismatch::Missing | Mismatch::Unwritten, .. } => {
            if has_mesh {
                6264
            } else {
                740
            }
        }
        Detail::ModeMismatch { setting, values, .. } => match (setting, values.is_some()) {
            (ModeSetting::Domain, false) => 732,
            (ModeSetting::Domain, true) => 733,
            (ModeSetting::PatchSize, false) => 734,
            (ModeSetting::PatchSize, true) => 735,
            (ModeSetting::Primitive, _) => 739,
            _ => UNNUMBERED,
        },
        _ => panic!("{error}"),
    })
}
