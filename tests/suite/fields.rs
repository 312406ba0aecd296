//! Fields are the source's, and their bytes are safe to write through, whatever the compiler stored.

use spirv_lens::error::{Detail, HostFault};
use spirv_lens::reflect::{FieldKind, ScalarType, TypeKind};
use spirv_lens::spirv::{Op, StorageClass};
use spirv_lens::{Block, ErrorKind, Module, Specialization, host_type};

use crate::support::assembler::Assembler;
use crate::support::{assert_error, fixture};

fn block<'m>(module: &'m Module<'_>, name: &str) -> Block<'m> {
    module.binding(name).unwrap().block().unwrap()
}

fn push<'m>(module: &'m Module<'_>) -> Block<'m> {
    module.push_constants().next().unwrap().block()
}

#[track_caller]
fn bytes(block: Block<'_>, path: &str) -> std::ops::Range<usize> {
    block.field(path).unwrap().bytes().unwrap()
}

#[test]
fn a_slang_matrix_has_the_same_indices_in_all_four_places() {
    let module = fixture("compiler-habits/slang-matrix-behind-pointer.slang");
    let far = push(&module).field("far").unwrap().pointee().unwrap();
    for block in [block(&module, "near"), push(&module), far] {
        assert_eq!(bytes(block, "world[0][3]"), 48..52);
    }
    assert_eq!(bytes(block(&module, "many"), "[0].world[0][3]"), 48..52);
    assert_eq!(bytes(far.ty().block().unwrap(), "world[0][3]"), 48..52);
    assert_error(push(&module).field("far.world"), ErrorKind::NotFound, &["`far`", "`pointee`"]);
}

#[test]
fn matrices_that_are_not_square_keep_their_shape_behind_a_pointer() {
    let module = fixture("driver/slang-matrices.slang");
    let far = push(&module).field("far").unwrap().pointee().unwrap();
    let offset = |path: String| far.field(&path).unwrap().offset().unwrap();
    for (i, j) in (0..3).flat_map(|i| (0..4).map(move |j| (i, j))) {
        assert_eq!(offset(format!("by_rows[{i}][{j}]")), 4 * (4 * i + j));
        assert_eq!(offset(format!("[2].by_columns[{i}][{j}]")), 2 * 144 + 48 + 4 * (3 * j + i));
    }
    assert_eq!(offset("pairs[1][1][2]".into()), 96 + 24 + 4 * (2 * 2 + 1));
    assert_error(far.field("by_columns[3]"), ErrorKind::NotFound, &["mat3x4<f32>"]);
    for block in [far, block(&module, "near")] {
        let kinds = ["by_rows", "by_columns", "by_columns[2]", "pairs[0]"]
            .map(|path| block.field(path).unwrap().kind().to_string());
        assert_eq!(kinds, ["mat3x4<f32>", "mat3x4<f32>", "vec4<f32>", "mat2x3<f32>"]);
    }
}

#[test]
fn a_scattered_vector_has_no_run_of_bytes() {
    let module = fixture("compiler-habits/slang-matrix-storage.slang");
    let rig = block(&module, "rig");
    let paths = ["turn", "bones", "bones[1]", "weights[2]", "tail"];
    assert_eq!(paths.map(|path| bytes(rig, path)), [0..48, 48..176, 112..176, 208..212, 224..240]);
    assert_eq!(["lens", "pair[1]"].map(|path| bytes(push(&module), path)), [0..64, 80..96]);
    assert_eq!([0, 1, 2].map(|at| bytes(rig, &format!("turn[1][{at}]")).start), [4, 20, 36]);
    assert_error(rig.field("turn[1]").unwrap().bytes(), ErrorKind::InvalidArgument, &["scattered"]);
}

#[test]
fn an_array_that_specialization_runs_over_a_member_has_no_bytes() {
    let module = fixture("compiler-habits/specialized-array-overlaps.comp");
    assert_eq!(["taps", "gain"].map(|path| bytes(block(&module, "kernel"), path)), [0..8, 8..12]);
    let module = module.specialize(&Specialization::new().set("TAPS", 4)).unwrap();
    let taps = block(&module, "kernel").field("taps").unwrap();
    assert_error(taps.bytes(), ErrorKind::Conflict, &["`taps`", "later member"]);
    assert_error(taps.write(&mut [0; 64], [0.0_f32; 4]), ErrorKind::Conflict, &["`taps`"]);
}

#[test]
fn a_member_in_the_padding_of_an_array_keeps_its_bytes() {
    // As HLSL packs `float a[2]; float b;`.
    let mut it = Assembler::new();
    let array = it.array(it.float, 2, Some(16));
    let packed = it.structure(&[(array, 0), (it.float, 20)]);
    it.bound(StorageClass::Uniform, packed, 0, 0);
    let module = Module::from_vec(it.compute(|_| {})).unwrap();
    let block = module.binding((0, 0)).unwrap().block().unwrap();
    assert_eq!(["0", "0[1]", "1"].map(|path| bytes(block, path)), [0..20, 16..20, 20..24]);
    assert_error(block.field("a"), ErrorKind::NotFound, &["no names"]);
}

#[test]
fn an_element_that_outgrows_its_stride_has_no_bytes() {
    let mut it = Assembler::new();
    let inner = it.array(it.float, 3, Some(4));
    let outer = it.array(inner, 2, Some(8));
    let crowded = it.structure(&[(outer, 0)]);
    it.bound(StorageClass::StorageBuffer, crowded, 0, 0);
    let module = Module::from_vec(it.compute(|it| it.statement(Op::Nop, &[]))).unwrap();
    let field = |path| module.binding((0, 0)).unwrap().block().unwrap().field(path).unwrap();
    assert_error(field("0[0]").bytes(), ErrorKind::Conflict, &[]);
    assert_error(field("0").write(&mut [0; 64], [[0.0_f32; 3]; 2]), ErrorKind::Conflict, &[]);
}

#[test]
fn naga_matrices_and_globals_go_by_their_own_names() {
    let module = fixture("compiler-habits/naga-wrapped-globals.wgsl");
    let view = block(&module, "view");
    let warp = view.field("view.warp").unwrap();
    assert_eq!((warp.name(), warp.kind().to_string()), (Some("warp"), "mat3x2<f32>".into()));
    let paths = ["warp", "warp[2]", "warp[1][1]", "warp_col1", "zoom"];
    assert_eq!(paths.map(|path| bytes(view, path)), [16..40, 32..40, 28..32, 24..32, 40..44]);
    assert_eq!(bytes(block(&module, "motes"), "motes[2].mass"), 44..48);
    assert_eq!(["lens", "[1][2]"].map(|path| bytes(block(&module, "lens"), path)), [0..64, 24..28]);
    assert_eq!(module.binding("pages").unwrap().count().fixed(), Some(4));

    #[repr(C)]
    struct View {
        eye: [f32; 4],
        warp: [[f32; 2]; 3],
        zoom: f32,
    }
    host_type!(View { eye, warp, zoom });
    view.check_type::<View>().unwrap();
}

#[test]
fn a_pointer_has_a_stride_that_a_host_struct_must_match() {
    #[repr(C)]
    struct Tight {
        place: [f32; 2],
        hue: [f32; 3],
    }
    #[repr(C)]
    struct Padded {
        place: [f32; 2],
        hue: [f32; 3],
        _padding: [f32; 3],
    }
    let module = fixture("compiler-habits/slang-pointer-stride.slang");
    let [wide, tight] = ["wide", "tight"].map(|name| push(&module).field(name).unwrap());
    let facts = [wide, tight].map(|it| it.pointee().map(|it| (it.stride(), it.size())).unwrap());
    assert_eq!(facts, [(Some(32), Some(28)), (Some(20), Some(20))]);
    assert_eq!((push(&module).size(), tight.kind()), (Some(16), FieldKind::Address));
    host_type!(Tight { place, hue });
    host_type!(Padded { place, hue, _padding });
    tight.pointee().unwrap().check_type::<Tight>().unwrap();

    let TypeKind::Pointer { pointee: Some(dot), stride: Some(20), .. } = tight.ty().kind() else {
        panic!()
    };
    for block in [tight.pointee().unwrap(), dot.block().unwrap()] {
        let error = block.check_type::<Padded>().unwrap_err();
        assert!(
            matches!(error.details(), [Detail::HostStride { size: 32, stride: 20, .. }]),
            "{error}"
        );
    }
    let error = wide.pointee().unwrap().check_type::<Padded>().unwrap_err();
    let [Detail::HostField { name, fault: HostFault::Offset { host: 8, shader: 16, .. }, .. }] =
        error.details()
    else {
        panic!("{error}")
    };
    assert_eq!(name.as_deref(), Some("hue"));
}

#[test]
fn blocks_that_behave_differently_are_not_equal() {
    #[repr(C)]
    struct Material {
        tint: [f32; 4],
        decal: u32,
    }
    let module = fixture("forward.frag");
    let variable = spirv_lens::reflect::Variable::from(module.push_constants().next().unwrap());
    host_type!(Material { tint, decal });
    let check = |block: Block<'_>| block.check_type::<Material>().is_ok();
    let blocks = [push(&module), variable.block().unwrap(), variable.ty().block().unwrap()];
    assert_eq!(
        blocks.map(|block| (block == blocks[0], check(block))),
        [(true, true), (true, true), (false, false)]
    );
}

#[test]
fn debug_information_tells_a_bool_from_an_integer() {
    let module = fixture("compiler-habits/bool-member-debug-info.frag");
    let facts =
        block(&module, "look").fields().map(|it| (it.kind(), it.member().unwrap().is_bool()));
    let uint = FieldKind::Scalar(ScalarType::U32);
    assert_eq!(Vec::from_iter(facts), [(uint, true), (uint, false)]);
}

#[test]
fn counters_are_linked_by_the_names_of_each_compiler() {
    for (name, buffer, counter) in [
        ("compiler-habits/slang-append-counter.slang", "kept.elements", "kept.counter"),
        ("compiler-habits/slang-append-counter.slang", "dropped.elements", "dropped.counter"),
        ("compiler-habits/counter-array-by-name.spvasm", "bins", "counter.var.bins"),
    ] {
        let module = fixture(name);
        let found = module.binding(buffer).unwrap().counter().unwrap();
        assert_eq!((found.name(), found.counter()), (Some(counter), None));
    }
}
