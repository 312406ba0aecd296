//! Generated structs. `tests/structs/generated.rs` is compiled into these tests, and kept up to date
//! by the first; `.ci/structs` compiles the code for every other shader.

use std::alloc::Layout;
use std::mem::offset_of;

use bytemuck::{bytes_of, cast_slice};
use spirv_lens::codegen::{Generated, OmissionCause, StructGenerator};
use spirv_lens::spirv::{Op, StorageClass};
use spirv_lens::{ErrorKind, Module, Specialization};

use crate::structs::{self, glsl, names, packed, slang};
use crate::support::assembler::{Assembler, instruction, string};
use crate::support::{assert_error, fixture, small_fixtures};

#[path = "../support/codegen.rs"]
mod properties;

fn generate(module: &Module<'_>) -> Generated {
    StructGenerator::new().module("shader", module).generate().unwrap()
}

#[track_caller]
fn assert_has(generated: &Generated, parts: &[&str]) {
    for part in parts {
        assert!(generated.code().contains(part), "{part:?} is not in:\n{}", generated.code());
    }
}

fn struct_names(generated: &Generated) -> Vec<&str> {
    let declared = generated.code().lines().filter_map(|line| line.strip_prefix("pub struct "));
    declared.map(|rest| rest.split(' ').next().unwrap()).collect()
}

/// A module with a storage buffer for each of the types that `blocks` declares.
fn with_buffers(blocks: impl FnOnce(&mut Assembler) -> Vec<u32>) -> Module<'static> {
    let mut it = Assembler::new();
    for (binding, ty) in (0..).zip(blocks(&mut it)) {
        it.bound(StorageClass::StorageBuffer, ty, 0, binding);
    }
    Module::from_vec(it.compute(|_| ())).unwrap()
}

#[test]
fn the_compiled_code_is_up_to_date() {
    let three = Specialization::new().set("TERMS", 3u32);
    let modules = [
        ("glsl", fixture("structs/layouts.comp").specialize(&three).unwrap()),
        ("slang", fixture("structs/layouts.slang")),
        ("packed", fixture("structs/packed.slang")),
        ("names", fixture("structs/names.spvasm")),
        ("bands", fixture("stage-pairs/named-constants.wgsl")),
        ("decals", fixture("paths/slang-parameter-block-of-array.slang")),
        ("instanced", fixture("paths/slang-matrix-vertex-input.slang")),
        ("kernels", fixture("paths/slang-kernels-fill-first.slang")),
        ("parameters", fixture("structs/parameters.slang")),
        ("probes", fixture("paths/slang-c-layout-bools.slang")),
        ("rustfmt", fixture("paths/module-named-as-tool.comp")),
        ("values", fixture("structs/constants.wgsl")),
        ("wells", fixture("stage-pairs/constants-for-rust.comp")),
    ];
    let mut generator = StructGenerator::new().run_time_checks(true);
    for path in
        ["PartialEq", "Eq", "std::hash::Hash", "serde::Serialize", "serde::Deserialize", "Debug"]
    {
        generator = generator.derive(path);
    }
    for (name, module) in &modules {
        generator = generator.module(*name, module);
    }
    let generated = generator.generate().unwrap();
    assert_eq!(generated.omissions(), []);
    assert!(!generated.code().contains("unsafe"));
    expect_test::expect_file!["../structs/generated.rs"].assert_eq(generated.code());
}

#[test]
fn a_push_block_gives_exactly_its_range() {
    let push = glsl::Push { first: 1, large: 2, small: 3, ..Default::default() };
    assert_eq!((size_of_val(&push), glsl::Push::PUSH_OFFSET), (24, 0));
    assert_eq!(push.push_bytes(), bytes_of(&[1_u32, 0, 2, 0, 3]));
    assert_has(
        &generate(&fixture("forward.frag")),
        &["PUSH_OFFSET: u32 = 64;", "-> [u8; 20]", "[64..]"],
    );
}

#[test]
fn matrices_have_the_sources_indices() {
    let value = [[1., 2., 3.], [4., 5., 6.]];
    let mut wide = glsl::Wide { turn: value.into(), ..Default::default() };
    let stored = [1., 4., 0., 0., 2., 5., 0., 0., 3., 6., 0., 0.];
    assert_eq!(cast_slice::<u8, f32>(&bytes_of(&wide)[64..112]), stored);
    assert_eq!((wide.turn[(1, 0)], wide.turn.into()), (4., value));
    wide.turn[(0, 2)] = 9.;
    assert_eq!(format!("{:?}", wide.turn), "[[1.0, 2.0, 9.0], [4.0, 5.0, 6.0]]");
    assert!(std::panic::catch_unwind(|| wide.turn[(2, 0)]).is_err());
}

#[test]
fn a_member_may_lie_in_the_tail_of_the_one_before() {
    assert_eq!((size_of::<structs::Pair>(), offset_of!(glsl::Tight, after)), (12, 12));
    assert_eq!(
        (offset_of!(packed::Packed, behind_steps), offset_of!(packed::Packed, behind_twist)),
        (36, 72)
    );
    let block = packed::Packed { steps: [1., 2., 3.].into(), ..Default::default() };
    assert_eq!(<[f32; 3]>::from(block.steps), [1., 2., 3.]);
}

#[test]
fn runtime_arrays_and_constants() {
    assert_eq!((size_of::<glsl::Narrow>(), size_of::<structs::NarrowElement>()), (16, 32));
    assert_eq!(
        (glsl::Tight::size_with(2), slang::Points::size_with(u64::MAX)),
        (52 + 40, u64::MAX)
    );
    assert_eq!((glsl::RESULTS_SET, glsl::TIGHT_BINDING, glsl::TERMS_ID), (1, 2, 3));
    assert_eq!((names::MOD_SET, names::MOD_BINDING, names::FN_WORKGROUP_SIZE), (1, 2, [2, 3, 4]));
}

#[test]
fn awkward_names_become_distinct_fields() {
    use names::Mod;
    let clashing =
        [offset_of!(Mod, foo_bar), offset_of!(Mod, foo_bar_3), offset_of!(Mod, foo_bar_2)];
    assert_eq!(clashing, [4, 8, 12]);
    let others = [
        offset_of!(Mod, type_),
        offset_of!(Mod, n3d),
        offset_of!(Mod, u5149.self_),
        offset_of!(Mod, member_8),
    ];
    assert_eq!(others, [0, 16, 32, 64]);
}

#[test]
fn text_from_a_shader_stays_text() {
    let name = "a\u{202e}\r\n}`\"; fn evil() {} /*";
    let module = with_buffers(|it| {
        let [good, bad] = [4, 2].map(|second| it.structure(&[(it.uint, 0), (it.uint, second)]));
        for ty in [good, bad] {
            let operands = [vec![ty, 0], string(name.as_bytes())].concat();
            it.annotations.splice(0..0, instruction(Op::MemberName as u32, &operands));
            it.name(ty, name.as_bytes());
        }
        vec![good, bad]
    });
    properties::exercise(&module);
    let generated =
        StructGenerator::new().module(name, &module).run_time_checks(true).generate().unwrap();
    let field = r#".field("a\u{202e}\r\n}`\"; fn evil() {} /*", 0,"#;
    let lines =
        generated.code().lines().map(str::trim_start).filter(|line| line.contains("evil()"));
    let (comments, code): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("//"));
    assert!(comments.len() >= 4 && code.len() == 1 && code[0].starts_with(field), "{code:?}");
    assert!(!generated.code().contains(['\u{202e}', '\r']));
}

#[test]
fn the_affixes_and_wrappers_of_compilers_are_dropped() {
    let naga = generate(&fixture("compiler-habits/naga-wrapped-globals.wgsl"));
    assert_eq!(struct_names(&naga), ["LensBuffer", "Mote", "MotesBuffer", "TallyBuffer", "View"]);
    assert_has(&naga, &["pub warp: [[f32; 2]; 3],", "pub value: [[f32; 4]; 4],"]);
    let module = with_buffers(|it| {
        let names: [&[u8]; 4] = [
            b"type.Rig",
            b"Rig_std140",
            b"type.PushConstant.Rig",
            b"SLANG_ParameterGroup_Rig_natural",
        ];
        let mut blocks = Vec::from(names.map(|_| it.structure(&[(it.uint, 0), (it.uint, 4)])));
        blocks.iter().zip(names).for_each(|(&ty, name)| it.name(ty, name));
        blocks.push(it.structure(&[(blocks[1], 0)]));
        it.name(blocks[4], b"type.rig");
        blocks
    });
    assert_eq!(struct_names(&generate(&module)), ["Rig"]);
}

#[test]
fn shared_types_are_generated_once_and_differing_ones_apart() {
    let (vert, frag) = (fixture("forward.vert"), fixture("forward.frag"));
    let more = frag.specialize(&Specialization::new().set("LIGHTS", 8u32)).unwrap();
    let one =
        StructGenerator::new().module("vert", &vert).module("few", &frag).module("many", &more);
    let other =
        StructGenerator::new().module("many", &more).module("few", &frag).module("vert", &vert);
    let generated = one.generate().unwrap();
    assert_eq!(generated, other.generate().unwrap());
    let names =
        ["Camera", "Light", "LightingFew", "LightingMany", "Material", "Placement", "VertInput"];
    assert_eq!(struct_names(&generated), names);
    assert_has(
        &generated,
        &["A specialization constant decides the length", "pub lights: [Light; 8],"],
    );
    assert_error(one.module("few", &vert).generate(), ErrorKind::InvalidArgument, &["`few`"]);
}

#[test]
fn a_vertex_has_the_offsets_of_the_vertex_input() {
    let generated = generate(&fixture("forward.vert"));
    assert_has(
        &generated,
        &["(_Struct, normal) == 12", "(_Struct, coords) == 24", "pub type MainVertex"],
    );
    for (name, words) in small_fixtures() {
        let module = Module::from_vec(words).unwrap();
        for input in module.entry_points().filter_map(|entry| entry.vertex_input().ok()) {
            let Some(first) = input.attributes().first() else { continue };
            let generated = generate(&module);
            let size = format!("size_of::<_Struct>() == {}", input.stride());
            let place = format!("location {} and offset 0", first.location());
            assert!([size, place].iter().all(|part| generated.code().contains(part)), "{name}");
        }
    }
}

#[test]
fn a_mapped_type_is_used_only_where_it_fits() {
    let layout = |size, align| Layout::from_size_align(size, align).unwrap();
    let generator = StructGenerator::new()
        .map_type("vec3<f32>", "Vec3A", layout(16, 16))
        .map_type("mat3x3<f32>", "Mat3A", layout(48, 16))
        .map_type("mat2x3<f32>", "Turn", layout(48, 4));
    let mapped = |name| generator.clone().module("shader", &fixture(name)).generate().unwrap();
    // The light's radius lies in the fourth component of its position.
    assert_has(&mapped("forward.frag"), &["pub eye: Vec3A,", "pub position: [f32; 3],"]);
    let fields =
        ["pub basis: Mat3A,", "pub basis: [[f32; 3]; 3],", "pub turn: Mat2x3F32RowMajorStride16,"];
    assert_has(&mapped("structs/layouts.comp"), &fields);
    // Alignment must hold for every element of an array.
    let module = with_buffers(|it| {
        let vector = it.ty(Op::TypeVector, &[it.float, 3]);
        let element = it.structure(&[(vector, 0)]);
        let array = it.array(element, 2, Some(20));
        vec![it.structure(&[(array, 0)])]
    });
    assert_has(
        &generator.clone().module("shader", &module).generate().unwrap(),
        &["pub value: [f32; 3],"],
    );
    let wrong = generator.map_type("vec4", "Vec4", layout(16, 16)).generate();
    assert_error(wrong, ErrorKind::InvalidArgument, &["`vec4` cannot be mapped"]);
}

#[test]
fn a_mapped_matrix_serves_a_language_of_rows_that_stores_columns() {
    let generator =
        StructGenerator::new().map_type("mat4x4<f32>", "Mat4", Layout::new::<[f32; 16]>());
    for (name, ty) in
        [("frame.comp", "Mat4"), ("frame.slang", "Mat4"), ("frame-rows.comp", "Mat4x4F32RowMajor")]
    {
        let module = fixture(&format!("blocks/matrix-{name}"));
        assert_has(
            &generator.clone().module("shader", &module).generate().unwrap(),
            &[&format!("pub view: {ty},")],
        );
    }
    let module = fixture("blocks/matrix-shapes.slang");
    let generator = generator.map_type("mat4x3<f32>", "FourColumns", Layout::new::<[f32; 16]>());
    assert_has(
        &generator.module("shader", &module).generate().unwrap(),
        &["pub wide: FourColumns,"],
    );
}

#[test]
fn an_impossible_block_is_left_out_and_the_rest_stays() {
    let module = with_buffers(|it| {
        let inner = it.structure(&[(it.uint, 0), (it.uint, 4)]);
        it.name(inner, b"Inner");
        let (unplaced, huge) = (it.array(it.uint, 2, None), it.array(it.uint, 1 << 29, Some(4)));
        let boolean = it.ty(Op::TypeBool, &[]);
        let deep = (0..200).fold(it.uint, |ty, _| it.structure(&[(it.uint, 0), (ty, 4)]));
        let mut blocks = vec![it.structure(&[(inner, 0), (it.uint, 4)])];
        blocks.extend([unplaced, boolean, huge, deep, it.float].map(|ty| it.structure(&[(ty, 0)])));
        blocks
    });
    let generated = generate(&module);
    use OmissionCause::{LimitExceeded, Overlap, UnknownLayout, UnsupportedType};
    let causes = Vec::from_iter(generated.omissions().iter().map(|it| it.cause()));
    assert_eq!(causes, [Overlap, UnknownLayout, UnsupportedType, LimitExceeded, LimitExceeded]);
    assert_eq!(
        (generated.omissions()[1].module(), generated.omissions()[1].name()),
        ("shader", "set0 binding1")
    );
    assert_eq!(struct_names(&generated), ["Inner", "Set0Binding5Buffer"]);
    assert_has(
        &generated,
        &[
            "// `set0 binding0` in `shader` is left out, because member 0 overlaps",
            "SET0_BINDING0_SET",
        ],
    );
}

#[test]
fn the_code_grows_with_the_types_and_not_with_the_paths() {
    let length = |levels: u32| {
        let module = with_buffers(|it| {
            let innermost = it.structure(&[(it.uint, 0)]);
            vec![(0..levels).fold(innermost, |ty, _| {
                let address = it.pointer(StorageClass::PhysicalStorageBuffer, ty);
                it.structure(&[(address, 0), (address, 8)])
            })]
        });
        let generated = generate(&module);
        assert!(generated.omissions().is_empty() && !struct_names(&generated).is_empty());
        generated.code().len()
    };
    assert!(length(2000) <= 11 * length(200));
}

#[test]
fn damaged_modules_generate_harmless_code() {
    let mut random = fastrand::Rng::with_seed(15);
    let mut count = 0;
    for (_, words) in small_fixtures() {
        for round in 0..40 {
            let mut words = words.clone();
            for _ in 0..round % 4 {
                let at = random.usize(5..words.len());
                let near = words[at].wrapping_add(random.u32(..9)).wrapping_sub(4);
                words[at] = *random.choice(&[0, 1, near, near, u32::MAX]).unwrap();
            }
            count +=
                Module::from_vec(words).map(|module| properties::exercise(&module)).iter().count();
        }
    }
    assert!(count > 1000, "{count}");
}

#[cfg(feature = "cli")]
#[test]
fn the_tool_prints_the_same_code() {
    use crate::cli::run;
    let vert = fixture("forward.vert");
    let frag =
        fixture("forward.frag").specialize(&Specialization::new().set("LIGHTS", 2u32)).unwrap();
    let generator =
        StructGenerator::new().module("forward.vert", &vert).module("forward.frag", &frag);
    let generator = generator.map_type("vec4<f32>", "my::Vec4", Layout::new::<[f32; 4]>());
    let expected = generator.run_time_checks(true).generate().unwrap().code().to_owned();
    let call = "structs --spec LIGHTS=2 --map vec4<f32>=my::Vec4,16,4 --run-time-checks forward.vert.spv forward.frag.spv";
    assert_eq!(run(call, b""), (0, expected.clone(), String::new()));
    let (code, out, errors) = run(&format!("{call} absent.spv"), b"");
    assert!(code == 1 && out == expected && errors.contains("absent.spv"), "{errors}");

    let (code, out, errors) = run("structs entry-points/heap-buffer.comp.spv", b"");
    assert!(
        code == 0 && out.contains("is left out") && errors.contains("warning: `films_heap`"),
        "{errors}"
    );
    let (_, out, _) = run("structs driver/layouts.comp.spv structs/layouts.comp.spv", b"");
    assert!(
        out.contains("pub mod driver_layouts_comp {")
            && out.contains("pub mod structs_layouts_comp {")
    );
    assert_eq!(run("structs --map float4=Vec4,16,16 forward.vert.spv", b"").0, 2);
}
