//! What entry points do with their variables.

use spirv_lens::reflect::Indexing;
use spirv_lens::spirv::{BuiltIn, ExecutionModel, Op, StorageClass};
use spirv_lens::{Access, DescriptorType, ErrorKind, Module, Specialization};

use crate::support::assembler::{Assembler, instruction};
use crate::support::{assert_error, binaries_in, fixture, fixture_path, read_words, static_use};

const READ: Access = Access::READ;
const WRITE: Access = Access::WRITE;
const NONE: Access = Access::empty();

#[test]
fn members_that_share_a_struct_are_told_apart() {
    let module = fixture("entry-points/deep-usage.frag");
    let pairs = module.binding("pairs").unwrap();
    let usage = module.entry_point("main").unwrap().usage(pairs);
    for (path, access) in [
        ("near.low", READ),
        ("near.high", NONE),
        ("far.low", NONE),
        ("far.high[3]", WRITE),
        ("far", WRITE),
        ("lanes[2][1]", READ),
        ("lanes[2][0]", NONE),
        ("lanes[1]", NONE),
        ("rest[77][2]", WRITE),
        ("rest[77][3]", NONE),
    ] {
        assert_eq!(
            usage.field_access(pairs.block().unwrap().field(path).unwrap()),
            access,
            "{path}"
        );
    }
    assert_eq!(usage.byte_ranges(READ), [0..16, 100..104]);
    assert_eq!(usage.byte_ranges(WRITE), [48..64, 136..u64::MAX]);
    assert!(usage.is_exact());
}

#[test]
fn samplers_pair_with_images_through_calls() {
    let module = fixture("entry-points/deep-usage.frag");
    let main = module.entry_point("main").unwrap();
    let mut pairs = Vec::from_iter(
        main.sampler_pairs()
            .iter()
            .map(|it| (it.image().name(), it.sampler().name(), it.is_depth_compared())),
    );
    pairs.sort();
    assert_eq!(pairs, [(Some("depths"), Some("hard"), true), (Some("wall"), Some("soft"), false)]);
    assert!(main.usage(module.binding("depths").unwrap()).is_depth_compared());
    assert_eq!(main.access(module.binding("sized").unwrap()), NONE);
}

#[test]
fn descriptor_indexing_is_classified() {
    let module = fixture("entry-points/deep-usage.frag");
    let indexing =
        |name| module.entry_point("main").unwrap().usage(module.binding(name).unwrap()).indexing();
    assert_eq!(indexing("fixed_maps"), Some(Indexing::Constant(vec![1, 3])));
    assert_eq!(indexing("grid"), Some(Indexing::Constant(vec![5])));
    assert_eq!(indexing("picked"), Some(Indexing::Dynamic));
    assert_eq!(indexing("scattered"), Some(Indexing::NonUniform));
    assert_eq!(indexing("wall"), None);
}

#[test]
fn addresses_built_ins_and_constants_are_tracked() {
    let module = fixture("entry-points/deep-usage.frag");
    let main = module.entry_point("main").unwrap();
    assert_eq!(
        main.used_built_ins(),
        [(BuiltIn::FragCoord.into(), READ), (BuiltIn::FragDepth.into(), WRITE)]
    );
    assert_eq!(
        Vec::from_iter(main.used_spec_constants().iter().map(|it| it.name().unwrap())),
        ["USED", "LENGTH"]
    );
    assert_eq!(
        fixture("entry-points/feedback.vert").entry_point("main").unwrap().used_built_ins(),
        [(BuiltIn::Position.into(), WRITE)]
    );
    assert_eq!(
        fixture("reflection/workgroup-size-by-spec-id.comp")
            .entry_point("main")
            .unwrap()
            .used_spec_constants()
            .len(),
        1
    );
    for (name, access) in [
        ("entry-points/deep-usage.frag", READ),
        ("reflection/device-address-from-integers.comp", WRITE),
        ("reflection/push-constant-device-addresses.comp", READ | WRITE),
        ("particles.comp", NONE),
    ] {
        assert_eq!(
            fixture(name).entry_point("main").unwrap().device_address_access(),
            access,
            "{name}"
        );
    }
}

#[test]
fn pointers_are_followed_wherever_they_go() {
    let module = fixture("entry-points/pointer-flow.spvasm");
    let main = module.entry_point("main").unwrap();
    let found = main.bindings().map(|it| {
        (
            it.name().unwrap(),
            main.access(it),
            main.usage(it).member_indices().collect::<Vec<_>>(),
            main.usage(it).is_exact(),
        )
    });
    let stated = [
        ("left", WRITE, vec![0], true),
        ("right", WRITE, vec![0], true),
        ("first", READ, vec![1], true),
        ("later", READ, vec![1], true),
        ("given", WRITE, vec![1], true),
        ("held", READ, vec![0], true),
        ("hidden", Access::all(), vec![0, 1], false),
        ("parts", WRITE, vec![1], true),
        ("original", READ, vec![0, 1], true),
        ("copy", WRITE, vec![0, 1], true),
    ];
    assert_eq!(Vec::from_iter(found), stated);
    assert!(!main.is_usage_exact());
}

#[test]
fn a_handle_comes_back_through_an_out_parameter() {
    let mut it = Assembler::new();
    let image = it.ty(Op::TypeImage, &[it.float, 1, 0, 0, 0, 2, 1]);
    let (variable, local) = (
        it.bound(StorageClass::UniformConstant, image, 0, 0),
        it.pointer(StorageClass::Function, image),
    );
    let (zero, fetch) = (it.constant(0), it.id());
    it.define(fetch, &[local], |it, out| {
        let handle = it.value(Op::Load, image, &[variable]);
        it.statement(Op::Store, &[out[0], handle]);
    });
    let words = it.compute(|it| {
        let held = it.value(Op::Variable, local, &[StorageClass::Function as u32]);
        it.call(fetch, &[held]);
        let handle = it.value(Op::Load, image, &[held]);
        it.statement(Op::ImageWrite, &[handle, zero, zero]);
    });
    let module = Module::from_words(&words).unwrap();
    let usage = module.entry_point("main").unwrap().usage(module.binding((0, 0)).unwrap());
    assert_eq!(usage.access(), WRITE);
}

#[test]
fn any_word_of_an_unknown_instruction_may_name_a_binding() {
    // A new opcode, and a new memory operand of a known one.
    for (opcode, before) in [(0xfff0, vec![7; 40]), (Op::Load as u32, vec![2, 900, 901, 1 << 30])] {
        let mut it = Assembler::new();
        let (named, idle) = (it.buffer(0), it.buffer(1));
        let words =
            it.compute(|it| it.code.extend(instruction(opcode, &[&before[..], &[named]].concat())));
        let module = Module::from_words(&words).unwrap();
        let main = module.entry_point("main").unwrap();
        assert_eq!(
            Vec::from_iter(main.bindings().map(|it| it.id().as_raw())),
            [named],
            "and not {idle}"
        );
    }
}

#[test]
fn a_literal_that_equals_an_id_is_no_use() {
    let mut it = Assembler::new();
    let (buffer, zero) = (it.buffer(0), it.constant(0));
    let words = it.compute(|it| _ = it.value(Op::CompositeExtract, it.uint, &[zero, buffer]));
    assert_eq!(
        Module::from_words(&words).unwrap().entry_point("main").unwrap().bindings().count(),
        0
    );
}

#[test]
fn a_function_that_is_an_operand_counts_as_called() {
    let mut it = Assembler::new();
    let (buffer, zero, each) = (it.buffer(0), it.constant(0), it.id());
    let main =
        it.function(|it| _ = it.value(Op::CooperativeMatrixPerElementOpNV, it.uint, &[zero, each]));
    it.define(each, &[], |it, _| it.mention(buffer));
    it.entry(ExecutionModel::GLCompute, "main", main, &[]);
    assert_eq!(
        Module::from_vec(it.words()).unwrap().entry_point("main").unwrap().bindings().count(),
        1
    );
}

#[test]
fn a_pointer_from_another_entry_point_still_counts_as_a_use() {
    let mut it = Assembler::new();
    let (buffer, zero, mut stray) = (it.buffer(0), it.constant(0), 0);
    let to_uint = it.pointer(StorageClass::StorageBuffer, it.uint);
    let other = it.function(|it| stray = it.value(Op::AccessChain, to_uint, &[buffer, zero]));
    it.entry(ExecutionModel::GLCompute, "other", other, &[]);
    let module =
        Module::from_vec(it.compute(|it| it.statement(Op::Store, &[stray, zero]))).unwrap();
    let usage = module.entry_point("main").unwrap().usage(module.binding((0, 0)).unwrap());
    assert_eq!((usage.access(), usage.is_named()), (WRITE, true));
}

#[test]
fn recursion_is_an_error_that_names_the_function() {
    let mut it = Assembler::new();
    let (ping, pong) = (it.id(), it.id());
    it.name(ping, b"ping");
    it.define(ping, &[], |it, _| it.call(pong, &[]));
    it.define(pong, &[], |it, _| it.call(ping, &[]));
    assert_error(
        Module::from_vec(it.compute(|it| it.call(ping, &[]))),
        ErrorKind::RecursiveCall,
        &["`ping`", "calls itself"],
    );
}

#[test]
fn heap_accesses_have_descriptor_types() {
    let accesses = |name| {
        let module = fixture(name);
        let mut found = Vec::from_iter(
            module
                .entry_point("main")
                .unwrap()
                .heap_accesses()
                .iter()
                .map(|it| (it.descriptor_type().unwrap(), it.access())),
        );
        found.sort_by_key(|it| it.0);
        found
    };
    use DescriptorType::*;
    assert_eq!(
        accesses("reflection/descriptor-heap.frag"),
        [(Sampler, READ), (SampledImage, READ)]
    );
    assert_eq!(
        accesses("entry-points/heap-buffer.comp"),
        [(StorageImage, WRITE), (UniformBuffer, READ), (StorageBuffer, WRITE)]
    );
}

#[test]
fn naga_output_reflects() {
    let module = fixture("entry-points/naga-scene.wgsl");
    assert_eq!(module.generator().as_raw(), 28);
    let uses = |name| {
        let entry = module.entry_point(name).unwrap();
        Vec::from_iter(entry.bindings().map(|it| (it.set(), it.binding(), entry.access(it))))
    };
    assert_eq!(uses("place"), [(0, 0, READ)]);
    assert_eq!(uses("paint"), [(1, 0, READ), (1, 1, READ)]);
    assert_eq!(uses("count"), [(0, 0, READ), (0, 1, Access::all())]);
    assert_eq!(module.entry_point("count").unwrap().workgroup_size(), Some([8, 4, 1]));
    assert_eq!(
        module.binding("scene").unwrap().block().unwrap().field("gain").unwrap().offset(),
        Some(64)
    );
    module.entry_point("place").unwrap().check_feeds(module.entry_point("paint").unwrap()).unwrap();
}

#[test]
fn views_serve_a_specialization_and_another_stage() {
    let module = fixture("forward.frag");
    let (specialized, other) = (
        module.specialize(&Specialization::new().set("FOG", true)).unwrap(),
        fixture("forward.vert"),
    );
    let main = specialized.entry_point("main").unwrap();
    assert_eq!(main.access(module.binding("albedo").unwrap()), READ);
    assert_eq!(main.access(other.binding("camera").unwrap()), READ);
    assert_eq!(
        other.entry_point("main").unwrap().access(module.binding("lighting").unwrap()),
        NONE
    );
}

#[test]
fn debug_information_changes_no_use_in_the_large_fixture() {
    let uses = |name| {
        let module = fixture(name);
        let main = module.entry_point("main").unwrap();
        Vec::from_iter(main.bindings().map(|it| {
            (
                it.name().unwrap().to_owned(),
                main.access(it),
                main.usage(it).member_indices().collect::<Vec<_>>(),
            )
        }))
    };
    assert_eq!(uses("large/uber.frag"), uses("large/uber.frag.debug"));
    assert_eq!(
        Vec::from_iter(uses("large/uber.frag").iter().map(|it| it.1)),
        [READ, READ, READ, READ, Access::all(), READ, READ, READ]
    );
}

#[test]
fn static_use_agrees_with_a_naive_scan() {
    let compare = |path: &std::path::PathBuf| {
        let module = Module::from_vec(read_words(path)).unwrap();
        static_use::assert_agrees(&module, &path.display().to_string())
    };
    assert!(binaries_in(&fixture_path("")).iter().map(compare).sum::<usize>() > 100);
}
