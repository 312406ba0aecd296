//! Edits of the binary. tests/corpus also validates the results.

use spirv_lens::reflect::{InterfaceVariable, Scalar};
use spirv_lens::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use spirv_lens::{ErrorKind, Module, Result};

use crate::support::assembler::Assembler;
use crate::support::facts::{ALL, Facts};
use crate::support::{assert_error, fixture};

/// The edited module, which differs from the original in its numbers alone.
fn edited(original: &Module<'_>, words: Result<Vec<u32>>) -> Module<'static> {
    let module = Module::from_vec(words.unwrap()).unwrap();
    Facts { numbers: false, ..ALL }.assert_same(original, &module, "edit");
    module
}

fn numbers<'m>(module: &'m Module<'_>) -> Vec<(&'m str, u32, u32)> {
    module.bindings().map(|it| (it.name().unwrap(), it.set(), it.binding())).collect()
}

fn output<'m>(module: &'m Module<'_>, name: &str) -> InterfaceVariable<'m> {
    module.entry_point("main").unwrap().outputs().find(|it| it.name() == Some(name)).unwrap()
}

#[test]
fn bindings_and_sets_swap() {
    let module = fixture("forward.frag");
    let words = module
        .edit()
        .move_set(1, 2)
        .move_set(2, 1)
        .move_binding("camera", 0, 1)
        .move_binding((0, 1), 0, 0)
        .apply();
    assert_eq!(
        numbers(&edited(&module, words)),
        [("lighting", 0, 0), ("camera", 0, 1), ("decals", 1, 0), ("albedo", 2, 0)]
    );
    assert_eq!(module.edit().apply().unwrap(), module.words());
}

#[test]
fn bad_edits_are_refused() {
    let module = fixture("forward.frag");
    assert_error(
        module.edit().move_set(1, 2).apply(),
        ErrorKind::Conflict,
        &["`albedo`", "`decals`", "set 2, binding 0"],
    );
    assert_error(
        module.edit().move_binding("albedo", 5, 0).move_binding((1, 0), 6, 0).apply(),
        ErrorKind::Conflict,
        &["different places"],
    );
    assert_error(module.edit().move_set(9, 1).apply(), ErrorKind::NotFound, &["set 9"]);
    assert_error(
        module.edit().move_binding("nothing", 0, 9).apply(),
        ErrorKind::NotFound,
        &["`nothing`"],
    );
    assert_error(
        module.edit().set_default("FOG", 1.0f32).apply(),
        ErrorKind::InvalidArgument,
        &["`FOG`"],
    );
    assert_error(
        module.edit().set_default("LIGHTS", 0).apply(),
        ErrorKind::InvalidArgument,
        &["positive length"],
    );
    let other = fixture("forward.vert");
    assert_error(
        module.edit().move_location(output(&other, "world_normal"), 9).apply(),
        ErrorKind::InvalidArgument,
        &["another module"],
    );
}

#[test]
fn aliases_move_together_and_groups_stay_apart() {
    let module = fixture("reflection/aliased-bindings.frag");
    let moved = edited(&module, module.edit().move_binding("how", 1, 4).apply());
    assert_eq!(
        numbers(&moved),
        [("narrow", 0, 1), ("broad", 0, 1), ("picture", 1, 4), ("how", 1, 4)]
    );

    let module = fixture("reflection/decoration-groups.spvasm");
    assert_eq!(
        numbers(&edited(&module, module.edit().move_binding("left", 1, 0).apply())),
        [("left", 1, 0), ("right", 3, 1)]
    );
}

#[test]
fn a_target_that_leaves_its_group_keeps_the_other_decorations() {
    let mut it = Assembler::new();
    let (group, sampler) = (it.id(), it.ty(Op::TypeSampler, &[]));
    it.decorate(group, Decoration::Binding, &[4]);
    it.decorate(group, Decoration::Coherent, &[]);
    let variable = it.variable(StorageClass::UniformConstant, sampler);
    it.annotations.extend([
        2 << 16 | Op::DecorationGroup as u32,
        group,
        3 << 16 | Op::GroupDecorate as u32,
        group,
        variable,
    ]);
    it.name(variable, b"how");
    // It has no DescriptorSet either, so one must be added.
    let module = Module::from_vec(it.compute(|_| {})).unwrap();
    assert_eq!(
        numbers(&edited(&module, module.edit().move_binding("how", 2, 3).apply())),
        [("how", 2, 3)]
    );
}

#[test]
fn locations_move_with_their_members() {
    let module = fixture("reflection/interface-block-locations.vert");
    let (surface, extras) = (output(&module, "surface"), output(&module, "extras"));
    let locations = |words, name| {
        Vec::from_iter(
            output(&edited(&module, words), name).members().map(|it| it.location().unwrap()),
        )
    };
    assert_eq!(
        locations(module.edit().move_location(surface, 20).apply(), "surface"),
        [20, 21, 24, 26]
    );
    assert_eq!(locations(module.edit().move_location(extras, 30).apply(), "extras"), [32, 30]);
    let basis = surface.members().nth(1).unwrap();
    assert_eq!(
        locations(module.edit().move_member_location(basis, 13).apply(), "surface"),
        [2, 13, 6, 8]
    );
    assert_error(
        module.edit().move_member_location(basis, 11).apply(),
        ErrorKind::Conflict,
        &["`basis`", "`heat`", "location 12"],
    );
    assert_error(
        module.edit().move_location(surface, 4).apply(),
        ErrorKind::Conflict,
        &["location 10"],
    );

    let module = fixture("reflection/mesh-stage.mesh");
    let built_in = output(&module, "gl_PrimitiveTriangleIndicesEXT");
    assert_error(
        module.edit().move_location(built_in, 4).apply(),
        ErrorKind::InvalidArgument,
        &["no location"],
    );
}

#[test]
fn a_struct_that_two_variables_share_does_not_move_for_one() {
    let mut it = Assembler::new();
    let block = it.ty(Op::TypeStruct, &[it.float]);
    it.decorate(block, Decoration::Block, &[]);
    it.decorate_member(block, 0, Decoration::Location, &[1]);
    let both = [StorageClass::Input, StorageClass::Output].map(|class| it.variable(class, block));
    let main = it.function(|_| {});
    it.entry(ExecutionModel::Vertex, "main", main, &both);
    let module = Module::from_vec(it.words()).unwrap();
    let main = module.entry_point("main").unwrap();
    let one = module.edit().move_location(main.inputs().next().unwrap(), 5);
    assert_error(one.apply(), ErrorKind::Conflict, &["same struct type"]);
    let moved = edited(&module, one.move_location(main.outputs().next().unwrap(), 5).apply());
    assert_eq!(
        moved
            .entry_point("main")
            .unwrap()
            .outputs()
            .next()
            .unwrap()
            .members()
            .next()
            .unwrap()
            .location(),
        Some(5)
    );
}

#[test]
fn defaults_change_at_every_width() {
    let module = fixture("reflection/spec-constant-widths.comp");
    let values: [(u32, Scalar); 4] =
        [(0, (-128i8).into()), (3, i64::MIN.into()), (4, 2.5f64.into()), (5, false.into())];
    let changed = Module::from_vec(
        values
            .iter()
            .fold(module.edit(), |it, &(id, value)| it.set_default(id, value))
            .apply()
            .unwrap(),
    )
    .unwrap();
    assert_eq!(
        values.map(|(id, _)| (id, changed.spec_constant(id).unwrap().default_value())),
        values
    );
    let tiny = changed.definition(changed.spec_constant(0).unwrap().id()).unwrap();
    assert_eq!(tiny.words()[3], 0xffff_ff80, "a narrow signed literal is sign-extended");

    let words = fixture("reflection/workgroup-size-by-spec-id.comp")
        .edit()
        .set_default(4, 2)
        .apply()
        .unwrap();
    assert_eq!(
        Module::from_vec(words).unwrap().entry_point("main").unwrap().workgroup_size(),
        Some([16, 2, 1])
    );
}

#[test]
fn flat_and_smooth_inputs_do_not_share_a_location() {
    let module = fixture("stages/shared-location.frag");
    let to_zero = |name| {
        let mut inputs = module.entry_point("main").unwrap().inputs();
        module.edit().move_location(inputs.find(|it| it.name() == Some(name)).unwrap(), 0).apply()
    };
    edited(&module, to_zero("weight"));
    assert_error(to_zero("cell"), ErrorKind::Conflict, &["`spot`", "`cell`", "interpolation"]);
}

#[test]
fn compact_bindings_are_dense_across_stages() {
    let module = fixture("stages/dynamic-suffix.comp");
    let places = |words| {
        Vec::from_iter(edited(&module, words).bindings().map(|it| (it.set(), it.binding())))
    };
    assert_eq!(places(module.edit().compact_bindings([]).apply()), [(0, 0), (0, 1), (1, 0)]);
    // The other stage has 1.0, which must stay apart from `sums`.
    let other = fixture("forward.frag");
    assert_eq!(places(module.edit().compact_bindings([&other]).apply()), [(0, 0), (0, 1), (1, 1)]);
    let moved = module.edit().compact_bindings([]).move_binding("frame_dyn", 1, 9).apply();
    assert_eq!(edited(&module, moved).binding("frame_dyn").map(|it| it.binding()), Ok(1));

    let aliases = fixture("reflection/aliased-bindings.frag");
    let compact = aliases.edit().move_binding("how", 0, 7).compact_bindings([]).apply();
    assert_eq!(
        numbers(&edited(&aliases, compact)),
        [("narrow", 0, 0), ("broad", 0, 0), ("picture", 0, 1), ("how", 0, 1)]
    );
}
