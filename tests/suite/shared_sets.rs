//! Sets that several programs share, and families of variants. The shaders are in fixtures/sets.

use fastrand::Rng;
use spirv_lens::error::Detail;
use spirv_lens::pipeline::{Builder, Override};
use spirv_lens::program::{ChangeKind, Descriptor, SharedSet};
use spirv_lens::spirv::{ExecutionModel, Op, StorageClass};
use spirv_lens::vulkan::BindingFlags;
use spirv_lens::{EntryPoint, ErrorKind, Module, Program, Stages};

use crate::support::assembler::Assembler;
use crate::support::program::link;
use crate::support::{assert_error, fixture, pick};

const MISMATCH: ErrorKind = ErrorKind::InterfaceMismatch;

fn load(name: &str) -> Module<'static> {
    fixture(&format!("sets/{name}"))
}

fn main<'m>(module: &'m Module<'_>) -> EntryPoint<'m> {
    module.entry_points().next().unwrap()
}

fn forward(fragment: &str) -> Program {
    link(&[load("scene.vert"), load(fragment)]).unwrap()
}

fn alone(name: &str) -> Program {
    link(&[fixture(name)]).unwrap()
}

fn builder<'m>(modules: &'m [Module<'_>]) -> Builder<'m> {
    Program::builder(modules.iter().flat_map(Module::entry_points)).runtime_array_count(8)
}

fn paths(set: &SharedSet) -> Vec<String> {
    let values = set.parameters().unwrap().map(|it| it.path().to_owned());
    set.resources().map(|it| it.path().to_owned()).chain(values).collect()
}

#[test]
fn a_set_has_the_slots_and_names_of_all_its_programs() {
    let programs = [alone("sets/scene.vert"), forward("plain.frag"), forward("bumpy.frag")];
    let frame = SharedSet::new(0, &programs).unwrap();
    assert_eq!(frame.layout().bindings()[0].stages(), Stages::VERTEX | Stages::FRAGMENT);
    assert_eq!(paths(&frame), ["frame", "frame.viewProjection", "frame.tint", "frame.time"]);
    assert_eq!(frame.resource("frame").unwrap().buffer_size(), Some(84));
    assert_error(frame.parameter("material.color"), ErrorKind::NotFound, &[]);

    let material = SharedSet::new(1, &programs).unwrap();
    let stated =
        ["material", "albedo", "normals", "material.color", "material.rough", "material.bump"];
    assert_eq!(paths(&material), stated);
    let mut writes = material.descriptor_writes();
    let short = Descriptor::Buffer { buffer: 1, offset: 0, range: 16 };
    assert_error(writes.write("material", short), ErrorKind::InvalidArgument, &["20 bytes"]);
    writes.write("albedo", Descriptor::Image { view: 1, sampler: Some(1), layout: None }).unwrap();
    assert_eq!(Vec::from_iter(writes.unwritten().map(|it| it.binding())), [0, 2]);
    assert_eq!(writes.template(1).unwrap().entries()[0].binding(), 1);
    assert!(SharedSet::new(2, &programs).unwrap().layout().bindings().is_empty());
    assert_error(SharedSet::new(u32::MAX, &programs), ErrorKind::LimitExceeded, &[]);
}

#[test]
fn a_stale_header_may_share_neither_a_set_nor_a_family() {
    let [scene, plain, stale] = ["scene.vert", "plain.frag", "stale.frag"].map(load);
    let programs = [forward("plain.frag"), forward("stale.frag")];
    assert_eq!(programs[0].layout().sets()[0], programs[1].layout().sets()[0]);
    let frame = SharedSet::new(0, &programs[..1]).unwrap();
    let family = Program::builder([main(&scene)]).link_variants([[main(&plain)], [main(&stale)]]);
    let joined = Program::builder([main(&scene), main(&stale)]).shared_set(&frame).link();
    for (error, stated, variant, words) in [
        (SharedSet::new(0, &programs).unwrap_err(), [Some(0), Some(1)], None, "program 1"),
        (family.unwrap_err(), [Some(0), Some(1)], Some(1), "variant 1"),
        (joined.unwrap_err(), [None, Some(0)], None, "the shared set"),
    ] {
        let Some(Detail::SetMismatch { path, offsets, programs, binding, .. }) = error.detail()
        else {
            panic!("{error}")
        };
        assert_eq!((path.as_deref(), *offsets, *binding), (Some("frame.tint"), Some([64, 80]), 0));
        assert_eq!((*programs, error.variant()), (stated, variant));
        assert_error::<()>(Err(error), MISMATCH, &["`frame.tint`", "byte 64", "byte 80", words]);
    }
}

#[test]
fn a_program_may_use_less_than_its_set_but_not_more() {
    let plain = forward("plain.frag");
    let [frame, material] = [0, 1].map(|set| SharedSet::new(set, [&plain]).unwrap());
    let shadow = builder(&[load("scene.vert")]).shared_set(&frame).link().unwrap();
    assert_eq!(&shadow.layout().sets()[0], frame.layout());

    let bumpy = [load("scene.vert"), load("bumpy.frag")];
    let further_binding = builder(&bumpy).shared_set(&material).link();
    assert_error(further_binding, ErrorKind::InvalidLayout, &["`normals`", "make the set again"]);
    let narrow = SharedSet::new(0, [&shadow, &alone("sets/scene.vert")]).unwrap();
    let further_member = builder(&bumpy).shared_set(&narrow).link();
    assert_error(further_member, MISMATCH, &["`frame.tint`", "`frame.time`", "make the set again"]);
    let vertex_only = SharedSet::new(0, [&alone("sets/scene.vert")]).unwrap();
    let further_stage = builder(&bumpy).shared_set(&vertex_only).link();
    assert_error(further_stage, ErrorKind::InvalidLayout, &["VERTEX", "make the set again"]);

    let lights = |count: u32| {
        let values = spirv_lens::Specialization::new().set("LIGHTS", count);
        [fixture("forward.frag").specialize(&values).unwrap()]
    };
    let four = SharedSet::new(0, [&link(&lights(4)).unwrap()]).unwrap();
    builder(&lights(2)).shared_set(&four).link().unwrap();
    assert_error(
        builder(&lights(8)).shared_set(&four).link(),
        MISMATCH,
        &["`lighting.lights`", "again"],
    );
}

#[test]
fn a_family_has_one_layout() {
    let [scene, plain, bumpy] = ["scene.vert", "plain.frag", "bumpy.frag"].map(load);
    let family = Program::builder([main(&scene)]).binding("normals", Override::new().count(2));
    let variants = family.link_variants([[main(&plain)], [main(&bumpy)]]).unwrap();
    assert_eq!(variants[0].layout(), variants[1].layout());
    let ranges = variants[0].layout().push_ranges().iter().map(|it| (it.stages(), it.bytes()));
    assert_eq!(Vec::from_iter(ranges), [(Stages::VERTEX, 0..64), (Stages::FRAGMENT, 64..68)]);
    assert!(variants[0].resource("normals").is_err() && variants[1].resource("normals").is_ok());
    let material = SharedSet::new(1, &variants).unwrap();
    assert_eq!(material.layout(), &variants[0].layout().sets()[1]);
    assert_eq!(paths(&material)[..3], ["material", "albedo", "normals"]);
    assert!(family.link_variants::<[EntryPoint<'_>; 0]>([]).unwrap().is_empty());
}

#[test]
fn a_shared_set_takes_the_overrides_that_it_already_follows() {
    let modules = [load("scene.vert"), load("plain.frag")];
    let dynamic = builder(&modules).binding("frame", Override::new().dynamic());
    let alone = dynamic.link().unwrap();
    let frame = SharedSet::new(0, [&alone]).unwrap();
    assert_eq!(dynamic.clone().shared_set(&frame).link().unwrap().layout(), alone.layout());

    let plain = SharedSet::new(0, [&link(&modules).unwrap()]).unwrap();
    let parts = ["an override or a rule that the set lacks", "make the set again"];
    assert_error(dynamic.shared_set(&plain).link(), ErrorKind::InvalidLayout, &parts);
}

#[test]
fn a_shared_set_must_follow_the_rules_too() {
    let modules = [load("scene.vert"), load("plain.frag")];
    let ruled = builder(&modules)
        .rule(|it| (it.name() == Some("frame")).then(|| Override::new().dynamic()));
    let dynamic = SharedSet::new(0, [&ruled.link().unwrap()]).unwrap();
    let joined = ruled.clone().shared_set(&dynamic).link().unwrap();
    assert_eq!(joined.layout().dynamic_offsets().count(), 1);

    let plain = SharedSet::new(0, [&link(&modules).unwrap()]).unwrap();
    assert_error(
        ruled.shared_set(&plain).link(),
        ErrorKind::InvalidLayout,
        &["a rule that the set lacks"],
    );
}

#[test]
fn an_error_names_the_variant() {
    let [scene, plain] = ["scene.vert", "plain.frag"].map(load);
    // The first needs an input that the vertex stage lacks, and the second has a texture at 0.0.
    for name in ["stages/tint-input.frag", "reload/reload-swap-textures-before.frag"] {
        let odd = fixture(name);
        let variants = [&plain, &plain, &odd, &plain].map(|it| [main(it)]);
        let error = Program::builder([main(&scene)]).link_variants(variants).unwrap_err();
        assert_eq!(error.variant(), Some(2), "{error}");
        assert!(error.to_string().starts_with("in variant 2"), "{error}");
    }
    let misspelled = Program::builder([main(&scene)]).binding("albido", Override::new());
    assert_eq!(misspelled.link_variants([[main(&plain)]]).unwrap_err().variant(), None);
}

#[test]
fn programs_must_have_the_same_thing_at_a_binding() {
    let refused = |programs: [Program; 2], parts: &[&str]| {
        assert_error(SharedSet::new(0, &programs), MISMATCH, parts);
    };
    let pair = |name: &str, extension: &str| {
        ["before", "after"].map(|when| alone(&format!("reload/reload-{name}-{when}.{extension}")))
    };
    refused(pair("buffer-class", "comp"), &["UNIFORM_BUFFER", "STORAGE_BUFFER"]);
    refused(pair("swap-textures", "frag"), &["`albedo`", "`glow`", "binding 0", "binding 1"]);
    refused(pair("image-format", "comp"), &["Rgba8", "Rgba16f"]);
    refused(pair("struct-twice", "comp"), &["`rig.key.power`"]);
    let pointers = ["vert", "frag"].map(|it| alone(&format!("paths/pointees-disagree.{it}")));
    refused(pointers, &["`frame.lights[].all`", "strides"]);
    let by_type =
        ["pointees-disagree.vert", "pointee-type.frag"].map(|it| alone(&format!("paths/{it}")));
    refused(by_type, &["`frame.lights[].all[].color`", "`vec4<u32>`"]);
    let other_names =
        ["long-array.vert", "long-array.frag"].map(|it| alone(&format!("paths/{it}")));
    refused(other_names, &["byte 400", "`values`", "`counts`"]);

    let modules = [load("plain.frag")];
    let flagged = Override::new().flags(BindingFlags::PARTIALLY_BOUND);
    refused(
        [link(&modules).unwrap(), builder(&modules).binding("frame", flagged).link().unwrap()],
        &["PARTIALLY_BOUND"],
    );
    let pushed =
        [link(&modules).unwrap(), builder(&modules).push_descriptor_set(0).link().unwrap()];
    assert_error(
        SharedSet::new(0, &pushed),
        ErrorKind::Conflict,
        &["push descriptors in program 1"],
    );
    SharedSet::new(0, &pair("sole-struct", "frag")).unwrap();
}

#[test]
fn deliberate_aliasing_stays_allowed() {
    let stale = [load("stale.frag")];
    let allowed = builder(&stale).allow_aliasing("frame").link().unwrap();
    let programs = [alone("sets/plain.frag"), allowed];
    SharedSet::new(0, &programs).unwrap();
    #[cfg(feature = "serde")]
    {
        let loaded: [Program; 2] =
            postcard::from_bytes(&postcard::to_allocvec(&programs).unwrap()).unwrap();
        SharedSet::new(0, &loaded).unwrap();
    }
    for name in ["slang-handles-in-two-stages", "slang-byte-buffer-in-two-stages"] {
        let module = fixture(&format!("paths/{name}.slang"));
        let stages = module
            .entry_points()
            .map(|it| Program::builder([it]).runtime_array_count(8).link().unwrap());
        SharedSet::new(0, &Vec::from_iter(stages)).unwrap();
    }
    let views = alone("reflection/aliased-bindings.frag");
    SharedSet::new(0, [&views, &alone("reflection/aliased-bindings.frag")]).unwrap();
    // Each stage of this program has a `params` at a binding of its own.
    let own = || {
        link(
            &["vert", "frag"]
                .map(|it| fixture(&format!("reload/reload-swap-one-name-before.{it}"))),
        )
        .unwrap()
    };
    SharedSet::new(0, [&own(), &own()]).unwrap();
}

#[test]
fn a_set_reports_its_own_changes() {
    let set = |number, names: &[&str]| {
        SharedSet::new(number, &Vec::from_iter(names.iter().map(|name| forward(name)))).unwrap()
    };
    let changes = |old: &SharedSet, new: &SharedSet| {
        Vec::from_iter(old.changes(new).map(|it| (it.kind(), it.path().unwrap_or("").to_owned())))
    };
    let both = ["plain.frag", "bumpy.frag"];
    assert_eq!(changes(&set(0, &both[..1]), &set(0, &both)), []);
    assert_eq!(changes(&set(1, &both), &set(1, &["bumpy.frag", "plain.frag"])), []);
    let grown = [
        (ChangeKind::SetLayout, ""),
        (ChangeKind::BlockSize, "material"),
        (ChangeKind::ParameterAdded, "material.bump"),
        (ChangeKind::ResourceAdded, "normals"),
    ];
    assert_eq!(
        changes(&set(1, &both[..1]), &set(1, &both)),
        grown.map(|(kind, path)| (kind, path.to_owned()))
    );
}

/// A stage that declares some members of three buffers, and an array of samplers. Member `m<i>` is
/// at byte `8 * i`, but for one that is stale.
fn random_stage(random: &mut Rng, is_stale: bool) -> (Module<'static>, Vec<(u32, u32)>) {
    let mut code = Assembler::new();
    let (mut variables, mut declared) = (Vec::new(), Vec::new());
    for binding in 0..3 {
        let mut members = Vec::from_iter((0..6).filter(|_| random.bool()));
        if is_stale && binding == 0 {
            members = vec![0];
        } else if members.is_empty() {
            continue;
        }
        let shift = if is_stale && binding == 0 { 4 } else { 0 };
        let block =
            code.structure(&Vec::from_iter(members.iter().map(|at| (code.float, 8 * at + shift))));
        (0..)
            .zip(&members)
            .for_each(|(index, at)| code.name_member(block, index, &format!("m{at}")));
        declared.extend(members.iter().map(|&at| (binding, at)));
        variables.push(code.bound(StorageClass::StorageBuffer, block, 0, binding));
        code.name(*variables.last().unwrap(), format!("b{binding}").as_bytes());
    }
    let sampler = code.ty(Op::TypeSampler, &[]);
    let samplers = code.array(sampler, random.u32(1..9), None);
    variables.push(code.bound(StorageClass::UniformConstant, samplers, 0, 3));
    let function = code.function(|code| variables.iter().for_each(|&it| code.mention(it)));
    let model = pick(
        random,
        &[ExecutionModel::Vertex, ExecutionModel::Fragment, ExecutionModel::GLCompute],
    );
    code.entry(model, "main", function, &[]);
    (Module::from_vec(code.words()).unwrap(), declared)
}

#[test]
fn a_set_s_layout_is_valid_for_each_of_its_programs() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let stages =
            Vec::from_iter((0..random.usize(1..6)).map(|_| random_stage(&mut random, false)));
        let programs =
            Vec::from_iter(stages.iter().map(|it| link(std::slice::from_ref(&it.0)).unwrap()));
        let set = SharedSet::new(0, &programs).unwrap();
        for ((module, members), program) in stages.iter().zip(&programs) {
            for own in program.layout().sets()[0].bindings() {
                let shared = set.layout().binding(own.binding()).unwrap();
                assert!(shared.count() >= own.count() && shared.stages().contains(own.stages()));
                assert_eq!(shared.descriptor_type(), own.descriptor_type());
            }
            let joined = Program::builder([main(module)]).shared_set(&set).link().unwrap();
            assert_eq!(&joined.layout().sets()[0], set.layout());
            for &(binding, at) in members {
                let whole = set.parameter(&format!("b{binding}")).unwrap();
                let member = whole.parameter(&format!("m{at}")).unwrap();
                assert_eq!(member.as_field().offset(), Some(8 * u64::from(at)), "seed {seed}");
            }
        }
        let stale = link(&[random_stage(&mut random, true).0]).unwrap();
        let has_rival = stages.iter().any(|(_, members)| members.contains(&(0, 0)));
        let with_stale = SharedSet::new(0, programs.iter().chain([&stale]));
        assert_eq!(with_stale.is_err(), has_rival, "seed {seed}");
    }
}
