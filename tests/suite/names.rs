//! No path leads to a wrong place. The answers are in the first lines of fixtures/paths.

use spirv_lens::error::Detail;
use spirv_lens::pipeline::{VertexElement, VertexLayout, VertexStream};
use spirv_lens::program::Place;
use spirv_lens::spirv::StorageClass;
use spirv_lens::vulkan::Format;
use spirv_lens::{ErrorKind, Module, Program};

use crate::support::assembler::Assembler;
use crate::support::program::{link, listing};
use crate::support::{assert_error, fixture, odd_names};

fn slang(name: &str) -> Module<'static> {
    fixture(&format!("paths/slang-{name}.slang"))
}

/// The program, and the same after storing, which must answer alike.
fn both(program: Program) -> Vec<Program> {
    #[cfg(feature = "serde")]
    let loaded = postcard::from_bytes(&postcard::to_allocvec(&program).unwrap()).unwrap();
    #[cfg(not(feature = "serde"))]
    let loaded = program.clone();
    vec![program, loaded]
}

fn programs(name: &str) -> Vec<Program> {
    both(link(&[slang(name)]).unwrap())
}

#[track_caller]
fn descriptor(program: &Program, path: &str) -> (u32, u32, u32) {
    let resource = program.resource(path).unwrap();
    (resource.set(), resource.binding(), resource.element())
}

#[track_caller]
fn offset(program: &Program, path: &str) -> u64 {
    program.parameter(path).unwrap().as_field().offset().unwrap()
}

fn resources(program: &Program) -> Vec<String> {
    program.resources().map(|it| it.path().to_owned()).collect()
}

fn parameters(program: &Program) -> Vec<(String, u64)> {
    listing(program);
    let all = program.parameters().unwrap();
    all.map(|it| (it.path().to_owned(), it.as_field().offset().unwrap())).collect()
}

#[track_caller]
fn candidates(program: &Program, path: &str) -> Vec<String> {
    match program.parameter(path).unwrap_err().detail() {
        Some(Detail::AmbiguousPath { candidates, .. }) => candidates.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_dropped_global_is_not_a_member_of_that_name() {
    for program in programs("dropped-global-same-name") {
        assert_error(program.resource("albedo"), ErrorKind::NotFound, &["`material.albedo`"]);
        assert_eq!(descriptor(&program, "material.albedo"), (1, 1, 0));
    }
    let appended = link(&[fixture("compiler-habits/slang-append-counter.slang")]).unwrap();
    for part in ["counter", "elements"] {
        assert_error(appended.resource(part), ErrorKind::NotFound, &[]);
    }
}

#[test]
fn two_uniforms_of_one_name_are_ambiguous_and_both_listed() {
    for program in programs("uniforms-in-namespaces") {
        for path in ["strength", "globalParams.strength", "@0.0.strength"] {
            let offsets = candidates(&program, path).into_iter().map(|it| offset(&program, &it));
            assert_eq!(Vec::from_iter(offsets), [0, 4]);
        }
        assert_eq!(Vec::from_iter(parameters(&program).iter().map(|it| it.1)), [0, 4]);
        let whole = program.parameter("@0.0").unwrap();
        assert_error(whole.parameter("strength"), ErrorKind::Ambiguous, &["0, 1"]);
    }
    let module = slang("uniforms-in-namespaces");
    let block = module.binding((0, 0)).unwrap().block().unwrap();
    assert_error(block.field("strength"), ErrorKind::Ambiguous, &["`strength`"]);

    for program in programs("record-name-twice") {
        let sizes = candidates(&program, "data").into_iter();
        let sizes = sizes.map(|it| program.parameter(&it).unwrap().as_field().size().unwrap());
        assert_eq!(Vec::from_iter(sizes), [16, 32]);
        assert_eq!(program.parameter("data.color").unwrap().place(), Place::ShaderRecord);
        let stated = [("data.top", 0), ("data.rough", 0), ("data.color", 16)];
        assert_eq!(parameters(&program), stated.map(|(path, at)| (path.to_owned(), at)));
    }
}

#[test]
fn a_member_comes_before_the_cbuffer_that_is_named_like_it() {
    let module = slang("cbuffer-named-as-member");
    for program in programs("cbuffer-named-as-member") {
        for (path, binding, stated) in [("light.color", 0, 16), ("fog", 1, 4), ("color", 0, 0)] {
            let block = module.binding((0, binding)).unwrap().block().unwrap();
            assert_eq!(block.field(path).unwrap().offset(), Some(stated), "{path}");
            assert_eq!(offset(&program, path), stated, "{path}");
            assert_eq!(program.parameter(path).unwrap().resource().unwrap().binding(), binding);
        }
        let listed = Vec::from_iter(parameters(&program).into_iter().map(|it| it.0));
        assert_eq!(listed, ["color", "light.color", "start", "fog"]);
        assert_eq!((descriptor(&program, "fog"), offset(&program, "fog.start")), ((0, 1, 0), 0));
    }
}

#[test]
fn a_texture_in_a_cbuffer_has_its_own_name_without_the_buffer_too() {
    let module = slang("cbuffer-texture-alone");
    for (entry, listed) in [("copy", &["depth"][..]), ("scale", &["Inputs", "depth"])] {
        for program in both(Program::builder([module.entry_point(entry).unwrap()]).link().unwrap())
        {
            assert_eq!(resources(&program), listed);
            assert_eq!(
                ["depth", "Inputs.depth"].map(|it| descriptor(&program, it)),
                [(0, 1, 0); 2]
            );
        }
    }
}

#[test]
fn without_a_block_both_spellings_of_a_resource_work() {
    for program in programs("cbuffer-without-data") {
        let paths = ["noise", "nearest", "Only.noise", "sky.map", "sky.how"];
        let stated = [(0, 0, 0), (0, 1, 0), (0, 0, 0), (1, 0, 0), (1, 1, 0)];
        assert_eq!(paths.map(|path| descriptor(&program, path)), stated);
    }
}

#[test]
fn no_path_shows_the_struct_around_a_block_that_is_an_array() {
    for program in programs("parameter-block-of-array") {
        let stated = [("decals[0].fade".to_owned(), 0), ("decals[1].fade".to_owned(), 16)];
        assert_eq!(parameters(&program), stated);
        assert_eq!(resources(&program), ["decals", "decals[0].map", "decals[1].map"]);
        assert_eq!(descriptor(&program, "decals[1].map"), (0, 1, 1));
        assert_error(program.parameter("decals.data[1].fade"), ErrorKind::NotFound, &[]);
    }
}

#[test]
fn inherited_members_are_a_struct_s_own() {
    for program in programs("inherited-members") {
        let paths = ["lamp.color", "lamp.power", "lamp.cone", "lamp.base.power"];
        assert_eq!(paths.map(|path| offset(&program, path)), [0, 12, 16, 12]);
        let paths = ["lamp.cookie", "lamp.base.cookie"];
        assert_eq!(paths.map(|path| descriptor(&program, path)), [(0, 1, 0); 2]);
    }
    let module = slang("inherited-members");
    let block = module.binding("lamp").unwrap().block().unwrap();
    assert_eq!(block.field("power").unwrap().offset(), Some(12));

    for program in programs("own-member-called-base") {
        assert_eq!(offset(&program, "paint.base.color"), 0);
        assert_error(program.parameter("paint.color"), ErrorKind::NotFound, &[]);
        assert_error(program.resource("paint.map"), ErrorKind::NotFound, &[]);
    }
}

#[test]
fn vertex_inputs_go_by_the_source_s_names() {
    let locations = |program: &Program, elements: Vec<VertexElement>| {
        let layout =
            VertexLayout::new(program.vertex_inputs(), &[VertexStream::per_vertex(elements)]);
        layout
            .map(|it| Vec::from_iter(it.attributes().iter().map(|it| (it.location(), it.offset()))))
    };
    let named = |names: &[&str]| names.iter().map(|&name| VertexElement::named(name)).collect();
    for program in programs("matrix-vertex-input") {
        assert_eq!(program.vertex_inputs()[1].name(), Some("instance.model"));
        for name in ["instance.model", "model"] {
            let stated = [(0, 0), (1, 12), (2, 24), (3, 36), (4, 48)];
            assert_eq!(locations(&program, named(&["position", name])).unwrap(), stated);
        }
    }
    for program in programs("vertex-field-names") {
        for names in [["uv", "position"], ["input.uv", "input.position"]] {
            assert_eq!(locations(&program, named(&names)).unwrap(), [(0, 8), (1, 0)]);
        }
        assert_error(locations(&program, named(&["v", "position"])), ErrorKind::NotFound, &["`v`"]);
        // A short name never takes an input from the element that has its whole name.
        let mut elements: Vec<_> = named(&["input.position", "input.uv"]);
        elements.push(VertexElement::named("uv").format(Format::R32G32Sfloat).optional());
        assert_eq!(locations(&program, elements).unwrap(), [(0, 0), (1, 12)]);
    }
}

#[test]
fn a_bool_of_one_byte_changes_that_byte_alone() {
    for program in programs("c-layout-bools") {
        let mut bytes = [9_u8; 48];
        program.parameter("probe.lit").unwrap().write(&mut bytes, true).unwrap();
        program.parameter("probe.flags").unwrap().write(&mut bytes, [false, true]).unwrap();
        assert_eq!((&bytes[..4], &bytes[43..]), (&[1, 9, 9, 9][..], &[9, 0, 1, 9, 9][..]));
        assert_eq!(program.parameter("probe.flags[0]").unwrap().read(&bytes), Ok(false));
        let paths = ["probe.shadowed", "probe.basis[1][2]", "probe.taps[2]"];
        assert_eq!(paths.map(|path| offset(&program, path)), [1, 28, 40]);
    }
}

#[test]
fn an_index_is_out_of_the_longest_array_that_a_stage_declares() {
    let modules =
        ["first-only.vert", "any-index.frag"].map(|it| fixture(&format!("paths/bindless-{it}")));
    let builder = Program::builder(modules.iter().flat_map(Module::entry_points));
    for program in both(builder.runtime_array_count(16).link().unwrap()) {
        assert_eq!(descriptor(&program, "atlas[15]"), (0, 0, 15));
        assert_error(program.resource("atlas[16]"), ErrorKind::NotFound, &["has 16 elements"]);
    }
}

#[test]
fn only_paths_that_are_really_near_are_suggested() {
    let program = link(&[fixture("compiler-habits/slang-material.slang")]).unwrap();
    let nearest = |path| match program.parameter(path).unwrap_err().detail() {
        Some(Detail::UnknownPath { nearest, .. }) => nearest.clone(),
        other => panic!("{other:?}"),
    };
    assert_eq!(nearest("material.mdoe"), ["material.mode"]);
    assert_eq!(nearest("uniforms.exposure"), ["exposure"]);
    assert!(nearest("material.thickness").is_empty());
    assert!(!program.parameter("zebra").unwrap_err().to_string().contains("nearest"));
}

#[test]
fn a_path_that_fits_only_the_later_of_several_namesakes_is_not_listed_for_another_block() {
    let mut it = Assembler::new();
    let pair = it.array(it.float, 2, Some(4));
    let anonymous = it.structure(&[(it.float, 0), (it.float, 4), (pair, 8), (pair, 16)]);
    (0..4).for_each(|member| it.name_member(anonymous, member, "a"));
    let anonymous = it.bound(StorageClass::StorageBuffer, anonymous, 0, 0);
    // Its one member has no name, so `a[0]` is a value here too.
    let bare = it.structure(&[(it.float, 0)]);
    let bare = it.array(bare, 2, None);
    let named = it.bound(StorageClass::StorageBuffer, bare, 0, 1);
    it.name(named, b"a");
    let words = it.compute(|it| [anonymous, named].into_iter().for_each(|used| it.mention(used)));
    let module = Module::from_vec(words).unwrap();
    let program = Program::builder(module.entry_points()).link().unwrap();

    assert_error(program.parameter("a[0]"), ErrorKind::Ambiguous, &["@0.0.2[0]", "@0.1[0]"]);
    let listed = Vec::from_iter(program.parameters().unwrap());
    assert_eq!(listed.len(), 6);
    for parameter in listed {
        assert_eq!(program.parameter(parameter.path()).unwrap().place(), parameter.place());
    }
}

#[test]
fn a_path_that_is_ambiguous_at_two_depths_of_one_block_does_not_lead_into_another() {
    let mut it = Assembler::new();
    let twins = it.structure(&[(it.float, 0), (it.float, 4)]);
    (0..2).for_each(|member| it.name_member(twins, member, "b"));
    let anonymous = it.structure(&[(twins, 0), (twins, 8)]);
    (0..2).for_each(|member| it.name_member(anonymous, member, "a"));
    let anonymous = it.bound(StorageClass::StorageBuffer, anonymous, 0, 0);
    let plain = it.structure(&[(it.float, 0), (it.float, 4)]);
    it.name_member(plain, 0, "b");
    it.name_member(plain, 1, "c");
    let named = it.bound(StorageClass::StorageBuffer, plain, 0, 1);
    it.name(named, b"a");
    let words = it.compute(|it| [anonymous, named].into_iter().for_each(|used| it.mention(used)));
    let module = Module::from_vec(words).unwrap();
    let program = Program::builder(module.entry_points()).link().unwrap();

    assert_error(program.parameter("a.b"), ErrorKind::Ambiguous, &["`a`", "positions"]);
    assert_eq!(
        program.parameter("a.c").unwrap().place(),
        program.parameter("@0.1.1").unwrap().place()
    );
    let listed = Vec::from_iter(program.parameters().unwrap());
    assert_eq!(listed.len(), 6);
    for parameter in listed {
        assert_eq!(program.parameter(parameter.path()).unwrap().place(), parameter.place());
    }
}

#[test]
fn every_value_is_listed_under_a_path_that_leads_back_to_it() {
    for seed in 0..600 {
        let mut random = fastrand::Rng::with_seed(seed);
        let program = std::panic::catch_unwind(move || {
            odd_names::assert_listed_rightly(&mut |count| random.usize(..count))
        });
        let _program = program.unwrap_or_else(|_| panic!("seed {seed}"));
        #[cfg(feature = "serde")]
        if seed % 10 == 0 {
            crate::support::program::assert_survives_storing(&_program, &format!("seed {seed}"));
        }
    }
}
