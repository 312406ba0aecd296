//! What a reload changed, and carrying values over.

use spirv_lens::program::{ChangeKind, Invalidated};
use spirv_lens::{ErrorKind, Module, Program, Specialization};

use crate::support::program::link;
use crate::support::{assert_error, fixture};

fn program(name: &str) -> Program {
    link(&[fixture(name)]).unwrap()
}

fn changes(old: &Program, new: &Program) -> Vec<(ChangeKind, String, Invalidated)> {
    old.changes(new)
        .map(|it| (it.kind(), it.path().unwrap_or("").to_owned(), it.invalidates()))
        .collect()
}

#[test]
fn an_equal_layout_does_not_hide_what_changed() {
    let (before, after) = (
        program("compiler-habits/reload-before.comp"),
        program("compiler-habits/reload-after.comp"),
    );
    assert_eq!(
        (before.layout(), before.changes(&program("compiler-habits/reload-before.comp")).len()),
        (after.layout(), 0)
    );
    let stated = [
        (ChangeKind::BlockSize, "surface", Invalidated::CONTENTS),
        (ChangeKind::ParameterMoved, "surface.rough", Invalidated::CONTENTS),
        (ChangeKind::ParameterMoved, "surface.metal", Invalidated::CONTENTS),
        (ChangeKind::ParameterType, "surface.metal", Invalidated::CONTENTS),
        (ChangeKind::ParameterMoved, "surface.tint", Invalidated::CONTENTS),
        (ChangeKind::Image, "sky", Invalidated::DESCRIPTORS),
        (ChangeKind::Access, "weights", Invalidated::BARRIERS),
        (ChangeKind::WorkgroupSize, "", Invalidated::DISPATCH),
    ];
    assert_eq!(
        changes(&before, &after),
        stated.map(|(kind, path, stale)| (kind, path.to_owned(), stale))
    );
    let sky = before.changes(&after).nth(5).unwrap();
    assert_eq!((sky.set(), sky.binding()), (Some(0), Some(1)));
    assert!(sky.to_string().contains("`samplerCube<f32>`"), "{sky}");
    // The other way the block grows, and a descriptor's range may be too short.
    assert_eq!(changes(&after, &before)[0].2, Invalidated::CONTENTS | Invalidated::DESCRIPTORS);
}

#[test]
fn bindings_that_swap_invalidate_their_set_though_the_layout_stays() {
    let module = fixture("compiler-habits/reload-before.comp");
    let swapped =
        module.edit().move_binding("weights", 0, 3).move_binding("Result", 0, 2).apply().unwrap();
    let (old, new) =
        (link(&[module]).unwrap(), link(&[Module::from_vec(swapped).unwrap()]).unwrap());
    let moved = |path: &str| (ChangeKind::ResourceMoved, path.to_owned(), Invalidated::DESCRIPTORS);
    assert_eq!(
        (old.layout(), changes(&old, &new)),
        (new.layout(), vec![moved("Result"), moved("weights")])
    );
}

#[test]
fn another_shader_invalidates_everything() {
    let forward = link(&[fixture("forward.vert"), fixture("forward.frag")]).unwrap();
    let stale =
        |old: &Program, new| old.changes(new).map(|it| it.invalidates()).collect::<Invalidated>();
    assert_eq!(
        stale(&program("particles.comp"), &forward),
        Invalidated::all() - Invalidated::DISPATCH
    );
}

#[test]
fn a_change_behind_a_pointer_is_seen() {
    let renamed = |name, from: &[u8], to: &[u8]| {
        let mut bytes = crate::support::bytes_of(fixture(name).words());
        let at = bytes.windows(from.len()).position(|window| window == from).unwrap();
        bytes[at..at + to.len()].copy_from_slice(to);
        link(&[Module::from_bytes(&bytes).unwrap()]).unwrap()
    };
    let old = program("compiler-habits/slang-pointer-stride.slang");
    let found =
        changes(&old, &renamed("compiler-habits/slang-pointer-stride.slang", b"hue\0", b"dye\0"));
    let kinds = Vec::from_iter(
        found.iter().map(|(kind, path, _)| (*kind, path.rsplit_once("[].").unwrap().1)),
    );
    assert_eq!(kinds, [(ChangeKind::ParameterRemoved, "hue"), (ChangeKind::ParameterAdded, "dye")]);
}

#[test]
fn values_are_carried_over_by_name() {
    let [old, new] = ["before", "after"].map(|it| {
        program(&format!("compiler-habits/reload-{it}.comp")).parameter("surface").unwrap()
    });
    let floats =
        |values: &[f32]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    let (before, mut after) =
        (floats(&[0.5, 0.25, 9.0, 9.0, 1.0, 2.0, 3.0, 4.0]), floats(&[7.0; 6]));
    assert_error(
        new.carry_over(&mut after, &old, &before[..31]),
        ErrorKind::InvalidArgument,
        &["31 bytes"],
    );
    assert_eq!(after, floats(&[7.0; 6]));
    assert_eq!(new.carry_over(&mut after, &old, &before).unwrap(), ["surface.metal"]);
    assert_eq!(after, floats(&[1.0, 2.0, 3.0, 4.0, 7.0, 0.5]));
}

#[test]
fn arrays_keep_the_elements_that_both_have() {
    let lighting = |count: u32| {
        let module = fixture("forward.frag")
            .specialize(&Specialization::new().set("LIGHTS", count))
            .unwrap();
        link(&[module]).unwrap().parameter("lighting").unwrap()
    };
    let (old, new, mut before, mut after) = (lighting(3), lighting(2), [0; 112], [0; 80]);
    old.parameter("lights[1].color").unwrap().write(&mut before, [1.0_f32, 2.0, 3.0]).unwrap();
    assert_eq!(new.carry_over(&mut after, &old, &before), Ok(vec![]));
    assert_eq!(after, before[..80]);

    let weights = program("compiler-habits/reload-before.comp").parameter("weights").unwrap();
    let mut longer = [9; 12];
    weights.carry_over(&mut longer, &weights, &[1, 2, 3, 4, 5, 6, 7, 8]).unwrap();
    assert_eq!(longer, [1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 9]);
}

#[test]
fn every_new_member_and_element_is_reported_by_a_path_that_resolves() {
    let programs = ["before", "after"].map(|it| program(&format!("entry-points/grown-{it}.comp")));
    let [old, new] = programs.each_ref().map(|it| it.parameter("coat").unwrap());
    let before = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
    let mut after = [0.0_f32; 16];
    let unset = new
        .carry_over(bytemuck::cast_slice_mut(&mut after), &old, bytemuck::cast_slice(&before))
        .unwrap();
    let expected = [
        "tint[2]",
        "weights[2]",
        "layers[0].metal",
        "layers[1].metal",
        "layers[2]",
        "extra[0].metal",
    ];
    assert_eq!(unset, expected.map(|path| format!("coat.{path}")));
    assert!(unset.iter().all(|path| programs[1].parameter(path).is_ok()));
    assert_eq!(after, [1., 2., 0., 3., 4., 0., 5., 0., 6., 0., 0., 0., 7., 0., 0., 0.]);

    let rough = programs[1].parameter("coat.layers[1].rough").unwrap();
    assert_error(
        rough.write(&mut [0; 64], 0.5_f64),
        ErrorKind::InvalidArgument,
        &["`coat.layers[1].rough`"],
    );
}
