//! What is valid, and almost surely a mistake.

use spirv_lens::program::Warning;
use spirv_lens::{Module, PipelineLayout, Program, Stage};

use crate::support::fixture;
use crate::support::program::link;

fn pair(name: &str) -> [Module<'static>; 2] {
    ["vert", "frag"].map(|stage| fixture(&format!("{name}.{stage}")))
}

/// The name, the locations where it is written and read, and what is received instead.
fn crossings(program: &Program) -> Vec<(&str, [u32; 2], &str)> {
    Vec::from_iter(program.warnings().map(|warning| match warning {
        Warning::CrossedVarying {
            stages: [Stage::Vertex, Stage::Fragment],
            name,
            locations,
            received,
            ..
        } => (name.as_str(), *locations, received.as_str()),
        other => panic!("{other}"),
    }))
}

#[test]
fn crossed_semantics_are_named() {
    let program = link(&pair("stage-pairs/crossed-semantics")).unwrap();
    assert_eq!(crossings(&program), [("GLOW", [1, 0], "TINT"), ("TINT", [0, 1], "GLOW")]);
    let text = program.warnings().next().unwrap().to_string();
    assert!(text.contains("`GLOW` at location 0") && text.contains("`TINT`"), "{text}");
}

#[test]
fn crossed_glsl_names_count_if_they_are_read() {
    let program = link(&pair("linking/crossed-names")).unwrap();
    assert_eq!(
        crossings(&program),
        [("inColor", [1, 0], "normal"), ("normal", [0, 1], "outColor")]
    );
}

#[test]
fn slang_goes_by_the_names_of_fields() {
    let module = fixture("linking/slang-crossed-fields.slang");
    let before = |fragment| {
        PipelineLayout::builder(["place", fragment].map(|it| module.entry_point(it).unwrap()))
            .link()
            .unwrap()
    };
    assert_eq!(crossings(&before("crossed")), [("glow", [1, 0], "tint"), ("tint", [0, 1], "glow")]);
    assert_eq!(crossings(&before("straight")), []);
}

#[test]
fn varyings_whose_types_differ_are_warned_of() {
    let differing = |name| {
        Vec::from_iter(link(&pair(name)).unwrap().warnings().map(|warning| match warning {
            Warning::VaryingType { location, name: Some(name), types: [output, input], .. } => {
                format!("{location} {name}: {output} to {input}")
            }
            other => panic!("{other}"),
        }))
    };
    assert_eq!(differing("stage-pairs/one-element-varying"), ["3 tile: vec2<f32>[1] to vec2<f32>"]);
    assert_eq!(
        differing("linking/regrouped-varyings"),
        [
            "0 turn: mat2x2<f32> to vec2<f32>[2]",
            "2 uv: f32 to vec2<f32>",
            "3 wrapped: Wrapped to vec2<f32>"
        ]
    );
}

#[test]
fn push_constants_of_two_names_on_the_same_bytes_are_warned_of() {
    let modules = pair("linking/shared-push-bytes");
    let builder = PipelineLayout::builder(modules.iter().flat_map(Module::entry_points));
    let program = builder.link().unwrap();
    let [Warning::SharedPushBytes { stages, names, offset: 0, .. }] =
        Vec::from_iter(program.warnings())[..]
    else {
        panic!("{:?}", Vec::from_iter(program.warnings()))
    };
    assert_eq!(*stages, [Stage::Vertex, Stage::Fragment]);
    assert_eq!(*names, ["shift", "tint"]);
    assert_eq!(builder.allow_push_aliasing().link().unwrap().warnings().len(), 0);
}

#[test]
fn the_spacing_that_slang_forces_is_warned_of() {
    let program = link(&[fixture("linking/slang-fractional-spacing.slang")]).unwrap();
    let warnings = Vec::from_iter(program.warnings());
    assert!(matches!(warnings[..], [Warning::OverruledSpacing { .. }]), "{warnings:?}");
    assert!(warnings[0].to_string().contains("SpacingFractionalOdd"));
}

#[test]
fn a_sound_pipeline_has_none() {
    assert_eq!(link(&pair("forward")).unwrap().warnings().len(), 0);
}

#[test]
#[cfg(feature = "serde")]
fn a_loaded_program_has_the_same_warnings() {
    let pairs = [
        "stage-pairs/crossed-semantics",
        "linking/regrouped-varyings",
        "linking/shared-push-bytes",
    ];
    let slang = vec![fixture("linking/slang-fractional-spacing.slang")];
    for modules in pairs.map(|name| pair(name).to_vec()).into_iter().chain([slang]) {
        let program = link(&modules).unwrap();
        let by_json: Program =
            serde_json::from_str(&serde_json::to_string(&program).unwrap()).unwrap();
        let by_postcard: Program =
            postcard::from_bytes(&postcard::to_allocvec(&program).unwrap()).unwrap();
        assert_ne!(program.warnings().len(), 0);
        assert!(by_json.warnings().eq(program.warnings()));
        assert!(by_postcard.warnings().eq(program.warnings()));
    }
}
