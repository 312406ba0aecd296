//! One model of a block, and one rule for names. The answers are in the first lines of fixtures/blocks.

use spirv_lens::error::Detail;
use spirv_lens::pipeline::Override;
use spirv_lens::program::{SharedSet, Warning};
use spirv_lens::{ErrorKind, Module, Program, Stage};

use crate::support::program::{link, listing};
use crate::support::{assert_error, fixture};

const MISMATCH: ErrorKind = ErrorKind::InterfaceMismatch;

fn load(name: &str) -> Module<'static> {
    fixture(&format!("blocks/{name}"))
}

fn alone(name: &str) -> Program {
    link(&[load(name)]).unwrap()
}

fn shared(names: &[&str]) -> spirv_lens::Result<SharedSet> {
    SharedSet::new(0, &Vec::from_iter(names.iter().map(|name| alone(name))))
}

fn counting<const N: usize>() -> [f32; N] {
    std::array::from_fn(|at| 1.0 + at as f32)
}

#[test]
fn an_array_may_not_grow_over_another_variant_s_member() {
    for names in [
        ["grows-over-few.frag", "grows-over-many.frag"],
        ["grows-over-many.frag", "grows-over-few.frag"],
    ] {
        assert_error(shared(&names), MISMATCH, &["byte 32", "`scene.lamps`", "`scene.fog`"]);
        let modules = names.map(load);
        let family = Program::builder([]).link_variants(modules.iter().map(Module::entry_points));
        assert_error(family, MISMATCH, &["`scene.fog`"]);
    }
}

#[test]
fn two_names_for_the_bytes_of_a_buffer_are_warned_of() {
    let modules = ["same-bytes.frag", "same-bytes.vert"].map(load);
    let builder = Program::builder(modules.iter().flat_map(Module::entry_points));
    let program = builder.link().unwrap();
    let [Warning::SharedBufferBytes { set: 0, binding: 0, stages, names, offset: 64, .. }] =
        Vec::from_iter(program.warnings())[..]
    else {
        panic!("{:?}", Vec::from_iter(program.warnings()))
    };
    assert_eq!(
        (*stages, names),
        ([Stage::Vertex, Stage::Fragment], &["wind", "fog"].map(String::from))
    );
    assert_eq!(builder.allow_aliasing("scene").link().unwrap().warnings().len(), 0);
    // What linking has accepted within one program does not keep it from sharing its set.
    SharedSet::new(0, [&program]).unwrap();
    assert_error(shared(&["same-bytes.vert", "same-bytes.frag"]), MISMATCH, &["byte 64"]);
}

#[test]
fn a_member_that_code_loads_is_no_padding() {
    for fragment in ["real-padding.frag", "padding-component.frag"] {
        let names = ["real-padding.vert", fragment];
        assert_error(link(&names.map(load)), MISMATCH, &["`padding` is at byte 16", "byte 32"]);
        assert_error(shared(&names), MISMATCH, &["`box.padding`"]);
    }
    let copied = ["copied-padding.vert", "copied-padding.frag"];
    assert_eq!(link(&copied.map(load)).unwrap().warnings().len(), 0);
    shared(&copied).unwrap();
}

#[test]
fn a_flat_list_is_column_by_column_in_every_language() {
    for name in ["matrix-frame.comp", "matrix-frame.slang"] {
        let view = alone(name).parameter("frame.view").unwrap();
        let mut stored = [0.0_f32; 16];
        view.write(bytemuck::cast_slice_mut(&mut stored), counting::<16>()).unwrap();
        assert_eq!(stored, counting::<16>(), "{name}");
        assert_eq!(view.read(bytemuck::cast_slice(&stored)), Ok(counting::<16>()));
    }

    let program = alone("matrix-shapes.slang");
    let parameter = |path| program.parameter(path).unwrap();
    let mut stored = [0.0_f32; 40];
    let bytes = bytemuck::cast_slice_mut(&mut stored);
    parameter("shapes.wide").write(bytes, counting::<12>()).unwrap();
    parameter("shapes.rows").write(bytes, counting::<6>()).unwrap();
    parameter("shapes.many").write(bytes, [[0.0; 4], counting::<4>()]).unwrap();
    assert_eq!(parameter("shapes.wide[0][1]").read(bytes), Ok(4.0_f32));
    assert_eq!(parameter("shapes.rows").read(bytes), Ok(counting::<6>()));
    assert_eq!(stored[..16], [1., 2., 3., 0., 4., 5., 6., 0., 7., 8., 9., 0., 10., 11., 12., 0.]);
    assert_eq!(stored[16..24], [1., 3., 5., 0., 2., 4., 6., 0.]);
    assert_eq!(stored[32..38], [1., 2., 0., 0., 3., 4.]);

    #[cfg(feature = "serde")]
    {
        let mut again = [0.0_f32; 40];
        let data = serde_json::json!({"wide": counting::<12>(), "rows": counting::<6>(), "many": [null, counting::<4>()]});
        parameter("shapes").write_serde(bytemuck::cast_slice_mut(&mut again), &data).unwrap();
        assert_eq!(again, stored);
        assert_eq!(
            parameter("shapes.wide").read_serde(bytemuck::cast_slice(&stored)),
            Ok(counting::<12>())
        );
    }
}

#[test]
fn without_a_language_a_row_major_matrix_takes_no_flat_list() {
    let program = alone("matrix-stripped.comp");
    let [plain, turned] = ["@0.0.0", "@0.0.1"].map(|path| program.parameter(path).unwrap());
    plain.write(&mut [0; 32], counting::<4>()).unwrap();
    assert_error(
        turned.write(&mut [0; 32], counting::<4>()),
        ErrorKind::InvalidArgument,
        &["nested"],
    );
    turned.write(&mut [0; 32], [[1.0_f32, 2.0], [3.0, 4.0]]).unwrap();
}

#[test]
fn matrices_of_two_languages_agree_on_their_bytes_and_take_one_form() {
    let nested = [[1.0_f32; 4]; 4];
    for names in
        [["matrix-frame.comp", "matrix-frame.slang"], ["matrix-frame.slang", "matrix-frame.comp"]]
    {
        let set = shared(&names).unwrap();
        let both = link(&names.map(load)).unwrap();
        assert_eq!(
            Vec::from_iter(set.parameters().unwrap().map(|it| it.path().to_owned())),
            ["frame.view"]
        );
        let by_member = set.parameter("frame").unwrap().parameter("view");
        for view in [set.parameter("frame.view"), both.parameter("frame.view"), by_member]
            .map(Result::unwrap)
        {
            let mut stored = [0.0_f32; 16];
            view.write(bytemuck::cast_slice_mut(&mut stored), counting::<16>()).unwrap();
            assert_eq!(stored, counting::<16>());
            assert_error(
                view.write(&mut [0; 64], nested),
                ErrorKind::InvalidArgument,
                &["flat list"],
            );
            assert!(view.parameter("[1]").unwrap_err().to_string().contains("flat list"));
            #[cfg(feature = "serde")]
            {
                assert_eq!(view.read_serde(bytemuck::cast_slice(&stored)), Ok(stored.to_vec()));
                assert_error(
                    view.write_serde(&mut [0; 64], &nested),
                    ErrorKind::InvalidArgument,
                    &["flat list"],
                );
            }
        }
        assert_error(set.parameter("frame.view[1][1]"), ErrorKind::Ambiguous, &["flat list"]);
    }

    let set = shared(&["matrix-frame-rows.comp", "matrix-frame.slang"]).unwrap();
    let view = set.parameter("frame.view").unwrap();
    view.write(&mut [0; 64], nested).unwrap();
    assert_eq!(set.parameter("frame.view[1][2]").unwrap().as_field().offset(), Some(36));
    assert_error(
        view.write(&mut [0; 64], counting::<16>()),
        ErrorKind::InvalidArgument,
        &["nested list"],
    );

    // Slang's matrix shares only flat lists with one of the others, and only nested ones with the other.
    let three = ["matrix-frame.slang", "matrix-frame.comp", "matrix-frame-rows.comp"].map(load);
    let builder = Program::builder(three.iter().flat_map(Module::entry_points));
    let program = builder.allow_aliasing("frame").link().unwrap();
    assert_error(program.parameter("frame.view"), ErrorKind::Ambiguous, &["frame.view"]);

    assert_error(shared(&["matrix-frame.comp", "matrix-frame-rows.comp"]), MISMATCH, &["strides"]);
    shared(&["matrix-shapes.slang", "matrix-columns.comp"]).unwrap();
    assert_error(
        shared(&["matrix-shapes.slang", "matrix-across.comp"]),
        MISMATCH,
        &["`shapes.wide`"],
    );
}

#[test]
fn a_matrix_keeps_its_columns_when_its_shader_changes_language() {
    let [old, new] = ["matrix-frame.comp", "matrix-frame.slang"].map(alone);
    assert!(old.changes(&new).all(|change| change.path() != Some("frame.view")));
    let [from, to] = [&old, &new].map(|it| it.parameter("frame").unwrap());
    let mut carried = [0.0_f32; 16];
    let unset = to.carry_over(
        bytemuck::cast_slice_mut(&mut carried),
        &from,
        bytemuck::cast_slice(&counting::<16>()),
    );
    assert_eq!((unset, carried), (Ok(vec![]), counting()));
}

#[test]
fn every_call_takes_the_paths_that_a_program_lists() {
    let names = [
        "blocks/cbuffer-texture.slang",
        "blocks/list-block.slang",
        "blocks/own-globals.slang",
        "blocks/matrix-stripped.comp",
        "compiler-habits/slang-material.slang",
    ];
    for module in names.map(fixture) {
        let builder = Program::builder(module.entry_points());
        for resource in builder.link().unwrap().resources() {
            let (path, place) = (resource.path(), (resource.set(), resource.binding()));
            let binding = module.binding(path).unwrap();
            assert_eq!((binding.set(), binding.binding()), place, "{path}");
            let raised = builder.clone().binding(path, Override::new().count(77).optional());
            let program = raised.allow_aliasing(path).link().unwrap();
            assert_eq!(program.resource(path).unwrap().slot().count(), 77, "{path}");
            #[cfg(feature = "edit")]
            {
                let moved =
                    Module::from_vec(module.edit().move_binding(path, 9, 0).apply().unwrap());
                assert_eq!(moved.unwrap().binding((9, 0)).unwrap().id(), binding.id());
            }
        }
    }
    let module = load("cbuffer-texture.slang");
    assert_eq!(module.binding("sky"), module.binding("Frame.sky"));
    assert_error(module.binding("sky[0]"), ErrorKind::NotFound, &["`sky`"]);
}

#[test]
fn an_author_s_names_are_not_taken_for_slang_s_own() {
    let paths = |program: &Program| {
        listing(program);
        Vec::from_iter(program.resources().map(|it| it.path().to_owned()))
    };
    let program = alone("own-globals.slang");
    assert_eq!(paths(&program), ["globalParams", "frame", "frame.noise", "result"]);
    let binding = |path| program.parameter(path).unwrap().resource().unwrap().binding();
    assert_eq!(["time", "frame.time"].map(binding), [0, 1]);
    assert_error(program.parameter("wind"), ErrorKind::NotFound, &["`frame.wind`"]);

    assert_eq!(paths(&alone("list-block.slang")), ["list", "list.elements", "list.counter"]);
    assert_eq!(load("list-block.slang").binding("list.elements").unwrap().counter(), None);
    assert!(load("cbuffer-texture.slang").binding("hits").unwrap().counter().is_some());
}

#[test]
fn a_tuple_s_members_have_the_source_s_names() {
    let program = alone("slang-tuple.slang");
    assert_eq!(program.parameter("paint.span._1").unwrap().as_field().offset(), Some(20));
    assert!(program.parameters().unwrap().any(|it| it.path() == "paint.span._0"));
}

#[test]
fn fields_are_what_the_source_declares() {
    let names = |module: &Module<'_>, name| {
        let block = module.binding(name).unwrap().block().unwrap();
        Vec::from_iter(block.fields().map(|it| it.name().map(str::to_owned)))
    };
    assert_eq!(names(&load("slang-tuple.slang"), "sink"), [None]);
    let view = names(&fixture("compiler-habits/naga-wrapped-globals.wgsl"), "view");
    assert_eq!(view, ["eye", "warp", "zoom"].map(|it| Some(it.to_owned())));
}

#[test]
fn a_miss_that_is_explained_later_is_like_any_other_error() {
    let missed = || alone("slang-tuple.slang").parameter("paint.gian").unwrap_err();
    let error = std::thread::spawn(missed).join().unwrap();
    assert_eq!(error, error.clone());
    let Some(Detail::UnknownPath { nearest, .. }) = error.detail() else { panic!("{error}") };
    assert_eq!(nearest, &["paint.gain"]);
}
