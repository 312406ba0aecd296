//! No mistake passes in silence. Each is beside the nearest valid case. The answers are in the first
//! lines of fixtures/mistakes.

use spirv_lens::error::{Detail, FindingKind};
use spirv_lens::pipeline::Override;
use spirv_lens::program::{ChangeKind, Descriptor, Invalidated, SharedSet, Warning};
use spirv_lens::{DescriptorType, ErrorKind, Module, Program, Specialization, Stage};

use crate::support::program::link;
use crate::support::{assert_error, fixture};

const INVALID: ErrorKind = ErrorKind::InvalidArgument;

fn load(name: &str) -> Module<'static> {
    fixture(&format!("mistakes/{name}"))
}

fn linked(names: &[&str]) -> Program {
    link(&Vec::from_iter(names.iter().map(|name| load(name)))).unwrap()
}

fn warnings(names: &[&str]) -> Vec<Warning> {
    let program = linked(names);
    #[cfg(feature = "serde")]
    crate::support::program::assert_survives_storing(&program, names[0]);
    program.warnings().cloned().collect()
}

#[test]
fn a_runtime_array_is_carried_whole_or_not_at_all() {
    let [old, new] = ["grown-before.comp", "grown-after.comp"]
        .map(|name| linked(&[name]).parameter("sparks").unwrap());
    // Three sparks of 16 bytes start at byte 16, and then at byte 32.
    let mut short = [7; 64];
    assert_error(new.carry_over(&mut short, &old, &[1; 64]), INVALID, &["3 elements", "80 bytes"]);
    assert_eq!(short, [7; 64]);
    let mut enough = [7; 80];
    assert_eq!(new.carry_over(&mut enough, &old, &[1; 64]).unwrap(), ["sparks.pull"]);
    assert_eq!(enough[32..], [1; 48]);
}

#[cfg(feature = "serde")]
#[test]
fn no_number_of_a_material_file_is_dropped() {
    use serde_json::json;
    let material = linked(&["skipped-key.frag"]).parameter("material").unwrap();
    let write = |file| material.write_serde(&mut [0; 20], &file);
    assert_error(write(json!({"roughness": 0.25})), INVALID, &["`material.roughness`", "0.25"]);
    assert_error(write(json!({"roughness": [1, 1]})), INVALID, &["resource"]);
    assert_error(write(json!({"sun": {"power": 3}})), INVALID, &["`material.sun`", "buffer"]);
    write(json!({"roughness": "a.png", "roughnessFactor": 0.25})).unwrap();
    write(json!({"roughness": {"file": "a.png", "level": 2}})).unwrap();

    let look = linked(&["short-list.frag"]).parameter("look").unwrap();
    let mut bytes = [7; 80];
    let short = look.write_serde(&mut bytes, &json!({"color": [1, 0.5, 0]}));
    assert_error(short, INVALID, &["4 numbers", "null"]);
    let columns = json!({"warp": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]});
    assert_error(look.write_serde(&mut bytes, &columns), INVALID, &["4 lists"]);
    look.write_serde(&mut bytes, &json!({"color": [0, 0, 0, null]})).unwrap();
    assert_eq!(bytes[8..16], [0, 0, 0, 0, 7, 7, 7, 7]);
}

#[test]
fn a_half_takes_only_what_fits() {
    let far = linked(&["half-range.comp"]).parameter("fog.far").unwrap();
    let mut bytes = [0; 2];
    assert_error(far.write(&mut bytes, -70000.0_f32), INVALID, &["70000"]);
    far.write(&mut bytes, 65504.0_f32).unwrap();
    assert_eq!(bytes, [0xff, 0x7b]);
}

#[test]
fn a_second_name_may_only_repeat_a_descriptor() {
    let variants = ["one-binding-albedo.slang", "one-binding-glow.slang"].map(|it| linked(&[it]));
    let mut writes = SharedSet::new(0, &variants).unwrap().descriptor_writes();
    let image = |view| Descriptor::Image { view, sampler: Some(9), layout: None };
    writes.write("surface.albedo", image(1)).unwrap().write("surface.albedo", image(2)).unwrap();
    writes.write("surface.glow", image(2)).unwrap();
    let lost = writes.write("surface.glow", image(3)).map(drop);
    assert_error(lost, ErrorKind::Conflict, &["`surface.glow`", "`surface.albedo`"]);
    writes.write("surface.albedo", image(4)).unwrap().write("@0.1", image(5)).unwrap();
    let written = writes.in_set(0).last().unwrap().descriptor();
    assert!(matches!(written, Descriptor::Image { view: 5, .. }));
}

#[test]
fn a_dynamic_buffer_needs_a_range() {
    let module = load("whole-dynamic.comp");
    let plain = Program::builder(module.entry_points());
    let whole = |buffer| Descriptor::Buffer { buffer, offset: 0, range: u64::MAX };
    plain.link().unwrap().descriptor_writes().write("slice", whole(1)).unwrap();
    let dynamic = plain.binding("slice", Override::new().dynamic()).link().unwrap();
    let mut writes = dynamic.descriptor_writes();
    assert_error(writes.write("slice", whole(1)).map(drop), INVALID, &["06715"]);
    writes.write("slice", whole(0)).unwrap();
    writes.write("slice", Descriptor::Buffer { buffer: 1, offset: 0, range: 4 }).unwrap();
}

#[cfg(feature = "ash-0-38")]
#[test]
fn writes_are_only_for_sets_that_exist() {
    let info =
        |writes: &_, set| spirv_lens::ash_0_38::WriteInfo::new(writes, set, Default::default());
    let program = linked(&["skipped-key.frag"]);
    assert!(info(&program.descriptor_writes(), 1).unwrap().writes().is_empty());
    assert_error(info(&program.descriptor_writes(), 2), INVALID, &["no set 2"]);
    let material = SharedSet::new(1, [&program]).unwrap().descriptor_writes();
    info(&material, 1).unwrap();
    assert_error(info(&material, 0), INVALID, &["shared set 1"]);
}

#[test]
fn what_goes_by_names_refuses_a_stripped_module() {
    let module = load("rule-stripped.vert");
    let builder = || Program::builder(module.entry_points());
    let dynamic = Override::new().dynamic();
    let by_name = builder().rule(|it| it.lookup_name()?.ends_with("_dyn").then_some(dynamic));
    assert_error(by_name.build(), ErrorKind::Indeterminate, &["`rule_without_names`"]);
    let optional = builder().binding("object_dyn", dynamic.optional());
    assert_error(optional.build(), ErrorKind::Indeterminate, &["`object_dyn`"]);

    let by_number = builder().rule_without_names(|it| (it.set() == 0).then_some(dynamic));
    let layout = by_number.binding((3, 0), dynamic.optional()).build().unwrap();
    let slot = layout.sets()[0].bindings()[0];
    assert_eq!(slot.descriptor_type(), DescriptorType::UniformBufferDynamic);
    let named = load("whole-dynamic.comp");
    Program::builder(named.entry_points()).binding("absent", dynamic.optional()).build().unwrap();
}

#[test]
fn a_specialized_array_must_keep_to_its_place() {
    let with = |name, constant: &str, length: u32| {
        link(&[load(name).specialize(&Specialization::new().set(constant, length)).unwrap()])
    };
    for (name, constant, most, byte) in [
        ("overrun.comp", "TAPS", 4, 16),
        ("overrun-nested.comp", "TAPS", 4, 24),
        ("overrun-nested.comp", "BANDS", 2, 8),
    ] {
        with(name, constant, most).unwrap();
        with(name, constant, 1).unwrap();
        let error = with(name, constant, most + 1).unwrap_err();
        assert!(
            matches!(error.details(), [Detail::Overrun { offset, .. }] if *offset == byte),
            "{error}"
        );
        assert_eq!(error.details()[0].finding_kind(), Some(FindingKind::Contents));
    }
    with("overrun-nested.comp", "TAIL", 100).unwrap();
}

#[test]
fn build_makes_the_checks_that_were_asked_for() {
    let clock = SharedSet::new(0, [&linked(&["build-old.comp"])]).unwrap();
    let build = |name| Program::builder(load(name).entry_points()).shared_set(&clock).build();
    assert_error(build("build-new.comp"), ErrorKind::InterfaceMismatch, &["`clock.time`"]);
    build("build-old.comp").unwrap();

    let caller = load("lone-payload.rgen");
    let caller = caller.entry_point("main").unwrap();
    let build = |name| {
        let miss = load(name);
        let payload = caller.ray_payloads().next().unwrap();
        Program::builder([caller]).traced_with(caller, payload, miss.entry_points()).build()
    };
    assert_error(build("lone-payload.rmiss"), ErrorKind::InterfaceMismatch, &["`hit`"]);
    build("sent-payload.rmiss").unwrap();
}

#[test]
fn a_stage_with_two_entry_points_is_no_one_stage() {
    assert!(linked(&["two-kernels.slang"]).stage(Stage::Compute).is_none());
    let module = load("two-kernels.slang");
    let sum = module.entry_point("sum").unwrap();
    let program = Program::builder([sum, sum]).link().unwrap();
    assert_eq!(
        program.stage(Stage::Compute).unwrap().workgroup_counts([1024, 1, 1]),
        Some([128, 1, 1])
    );
}

#[test]
fn an_input_whose_output_has_no_store_gets_a_warning() {
    for (name, input, place) in [("never-written", "normal", 0), ("partly-written", "glow", 1)] {
        let found = warnings(&[&format!("{name}.vert"), &format!("{name}.frag")]);
        let [Warning::UnwrittenVarying { name: Some(name), location, .. }] = &found[..] else {
            panic!("{found:?}")
        };
        assert_eq!((name.as_str(), *location), (input, place));
    }
}

#[test]
fn a_payload_that_no_caller_sends_gets_a_warning() {
    let found = warnings(&["lone-payload.rgen", "sent-payload.rmiss", "lone-payload.rmiss"]);
    assert!(
        matches!(&found[..], [Warning::UnsentPayload { stage: Stage::Miss, ty, .. }] if ty == "Hit")
    );
    assert_eq!(warnings(&["lone-payload.rgen", "sent-payload.rmiss"]), []);
    assert_eq!(warnings(&["lone-payload.rmiss"]), []);
    // It traces a ray of its own, with another payload than the one that it takes.
    assert_eq!(warnings(&["../entry-points/hit.rchit"]), []);
}

#[test]
fn a_sampler_with_and_without_comparison_gets_a_warning() {
    let place = |warning: &Warning| match *warning {
        Warning::MixedSampler { binding, element, .. } => (binding, element),
        _ => panic!("{warning}"),
    };
    assert_eq!(
        Vec::from_iter(warnings(&["mixed-sampler.frag"]).iter().map(place)),
        [(1, 0), (3, 1)]
    );
}

#[test]
fn nameless_twins_may_have_traded_places() {
    let swapped =
        Invalidated::DESCRIPTORS | Invalidated::VERTEX_INPUT | Invalidated::SPECIALIZATION;
    for (before, after, flags) in [
        ("nameless-before.frag", "nameless-after.frag", Invalidated::CONTENTS),
        ("twins-before.vert", "twins-after.vert", swapped),
    ] {
        let changes = linked(&[before]).changes(&linked(&[after]));
        assert!(changes.clone().all(|it| it.kind() == ChangeKind::Unknown));
        assert_eq!(changes.map(|it| it.invalidates()).collect::<Invalidated>(), flags);
        assert_eq!(linked(&[before]).changes(&linked(&[before])).len(), 0);
    }
}
