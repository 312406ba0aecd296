//! The names, constants and further traits of generated code. `tests/structs/generated.rs` has that code.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::mem::offset_of;

use bytemuck::{Pod, bytes_of, bytes_of_mut, cast_slice};
use serde_json::json;
use spirv_lens::codegen::StructGenerator;
use spirv_lens::spirv::{ExecutionMode, ExecutionModel, Op, StorageClass};
use spirv_lens::{ErrorKind, Module};

use crate::structs;
use crate::support::assembler::{Assembler, instruction};
use crate::support::{assert_error, fixture};

fn code_of(module: &Module<'_>) -> String {
    StructGenerator::new().module("shader", module).generate().unwrap().code().to_owned()
}

#[test]
fn a_matrix_has_the_sources_indices_in_a_vertex_and_as_a_block() {
    let rows = [[1., 2., 3., 4.], [5., 6., 7., 8.], [9., 10., 11., 12.]];
    let vertex = structs::instanced::MainVertex { position: [0.; 3], instance_model: rows.into() };
    let columns = [1., 5., 9., 2., 6., 10., 3., 7., 11., 4., 8., 12.];
    assert_eq!(cast_slice::<u8, f32>(&bytes_of(&vertex)[12..]), columns);

    let turn = structs::TurnBuffer { value: [[1., 2., 3.], [4., 5., 6.]].into() };
    assert_eq!(
        cast_slice::<u8, f32>(bytes_of(&turn)),
        [1., 4., 0., 0., 2., 5., 0., 0., 3., 6., 0., 0.]
    );
}

#[test]
fn parameters_are_named_after_their_entry_point() {
    use structs::{kernels, parameters};
    assert_eq!(
        (offset_of!(kernels::BlurParams, radius), offset_of!(structs::FillParams, value)),
        (0, 4)
    );
    let block = structs::BlurEntryParams { how: Default::default() };
    assert_eq!((block.how.radius, parameters::BLUR_ENTRY_PARAMS_TARGET_BINDING), (0., 2));

    let lines = |name| BTreeSet::from_iter(code_of(&fixture(name)).lines().map(str::to_owned));
    let [blur_first, fill_first] =
        ["paths/slang-kernels-blur-first.slang", "paths/slang-kernels-fill-first.slang"];
    assert_eq!(lines(blur_first), lines(fill_first));
    let [one, other] = [blur_first, fill_first].map(|name| code_of(&fixture(name)));
    assert_eq!(one.split("pub mod").next(), other.split("pub mod").next());
    assert!(!one.contains("EntryPointParams"), "{one}");
}

#[test]
fn the_order_of_declarations_decides_no_name() {
    // Two layouts of `Item` under one variable name, a third that two variables share, and two stages called `main`.
    let code = |is_reversed: bool| {
        let mut it = Assembler::new();
        let mut buffers = [("data", 4), ("data", 8), ("left", 12), ("right", 12)];
        let mut stages = [(ExecutionModel::TaskEXT, 2), (ExecutionModel::MeshEXT, 3)];
        if is_reversed {
            buffers.reverse();
            stages.reverse();
        }
        for (name, offset) in buffers {
            let ty = it.structure(&[(it.uint, 0), (it.uint, offset)]);
            it.name(ty, b"Item");
            let variable = it.bound(StorageClass::StorageBuffer, ty, 0, 0);
            it.name(variable, name.as_bytes());
        }
        let mut modes = Vec::new();
        for (model, width) in stages {
            let main = it.function(|_| ());
            it.entry(model, "main", main, &[]);
            modes.extend(instruction(
                Op::ExecutionMode as u32,
                &[main, ExecutionMode::LocalSize as u32, width, 1, 1],
            ));
        }
        it.entries.extend(modes);
        code_of(&Module::from_vec(it.words()).unwrap())
    };
    let [one, other] = [false, true].map(code);
    // Three structs, each with its `Default` and its assertions, follow the file's first line.
    let structs = |code: &str| Vec::from_iter(code.split("\n\n").take(10).map(str::to_owned));
    assert_eq!(structs(&one), structs(&other));
    for part in [
        "type Data = super::ItemShaderData;",
        "type Data2 = super::ItemShaderData2;",
        "type Right = super::ItemLeft;",
        "MAIN_TASK_WORKGROUP_SIZE: [u32; 3] = [2, 1, 1]",
    ] {
        assert!(one.contains(part) && other.contains(part), "{part}: {other}");
    }
}

#[test]
fn no_word_of_a_compiler_shows() {
    assert_eq!((offset_of!(structs::Probe, shadowed), offset_of!(structs::Probe, flags)), (1, 44));
    assert_eq!((offset_of!(structs::ProbeC, range), size_of::<structs::DecalsBuffer>()), (0, 32));
    assert_eq!(
        (structs::decals::Decals::default().value[1].fade, structs::rustfmt_::TALLY_BINDING),
        (0., 0)
    );
}

#[test]
fn a_resource_has_the_sources_name_unless_another_has_that() {
    let mut it = Assembler::new();
    let sampler = it.ty(Op::TypeSampler, &[]);
    for (binding, name) in (0..).zip(["globalParams.sky", "globalParams.sun", "Sun"]) {
        let variable = it.bound(StorageClass::UniformConstant, sampler, 0, binding);
        it.name(variable, name.as_bytes());
    }
    let code = code_of(&Module::from_vec(it.compute(|_| ())).unwrap());
    let parts = [
        " SKY_BINDING: u32 = 0;",
        "`.\n    pub const GLOBAL_PARAMS_SUN_BINDING: u32 = 1;",
        " SUN_BINDING: u32 = 2;",
    ];
    assert!(parts.iter().all(|part| code.contains(part)), "{code}");
}

#[test]
fn no_number_is_written_twice() {
    use structs::values::*;
    use structs::{bands, wells};
    assert_eq!(
        (bands::BAND_COUNT, bands::FLOOR_DB, structs::Meter::BANDS_LEN),
        (24_u32, -72.5_f32, 24)
    );
    assert_eq!((wells::STEPS_DEFAULT, wells::DAMPING_DEFAULT), (1375_u32, 0.375_f32));
    assert_eq!((wells::Field::WELLS_LEN, wells::Field::GAINS_LEN), (48, 3));
    assert_eq!(
        (WIDTH, HEIGHT, OUT_SET, OUT_SET_2, PI, IS_ON),
        (640, 640, 3, i32::MIN, std::f32::consts::PI, true)
    );
    assert_eq!(
        (UP, ORIGIN, TURN, TAPS[4]),
        ([0., 1., 0.], [0, 0], [[1., 2., 3.], [4., 5., 6.]], [1e-30, 1e30])
    );
}

#[test]
fn constants_without_a_literal_or_beyond_the_limit() {
    let mut it = Assembler::new();
    let endless = it.global(Op::Constant, it.float, &[f32::INFINITY.to_bits()]);
    it.name(endless, b"endless");
    let huge = it.array(it.uint, 1 << 30, None);
    let zeros = it.global(Op::ConstantNull, huge, &[]);
    it.name(zeros, b"zeros");
    let code = code_of(&Module::from_vec(it.compute(|_| ())).unwrap());
    assert!(
        code.contains("ENDLESS: f32 = f32::from_bits(0x7f800000);") && !code.contains("ZEROS"),
        "{code}"
    );
}

/// A value with 1 in every byte, also in those of the padding.
fn all_ones<T: Pod>() -> T {
    let mut value = T::zeroed();
    bytes_of_mut(&mut value).fill(1);
    value
}

/// The same value after a way through serde, in a format with names and in one without.
fn without_padding<T: Pod + serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    let from_json: T = serde_json::from_value(serde_json::to_value(value).unwrap()).unwrap();
    let from_bytes: T = postcard::from_bytes(&postcard::to_allocvec(value).unwrap()).unwrap();
    assert_eq!(bytes_of(&from_json), bytes_of(&from_bytes));
    from_json
}

#[test]
fn further_traits_ignore_the_padding() {
    let field: structs::Field = all_ones();
    let mut clean = without_padding(&field);
    assert!(field == clean && bytes_of(&clean)[..8] == [1, 1, 1, 1, 0, 0, 0, 0]);
    clean.wells[47].reach = 2.;
    assert!(field != clean);

    let packed: structs::packed::Packed = all_ones();
    let mut clean = without_padding(&packed);
    assert!(packed == clean && bytes_of(&packed) != bytes_of(&clean));
    clean.steps.last = 2.;
    assert!(packed != clean);

    fn hash_of(value: impl Eq + std::hash::Hash, state: &RandomState) -> u64 {
        state.hash_one(value)
    }
    let (long, state) = (all_ones::<structs::Long>(), RandomState::new());
    assert_eq!(hash_of(long, &state), hash_of(without_padding(&long), &state));
    assert_ne!(hash_of(long, &state), hash_of(structs::Long { count: 2, ..long }, &state));
}

#[test]
fn serde_sees_plain_values() {
    let field =
        structs::Field { used: 2, gains: [1., 2., 3.].map(Into::into), ..Default::default() };
    let well = json!({"center": [0., 0., 0.], "pull": 0., "reach": 0.});
    let mut expected = json!({"used": 2, "wells": vec![well; 48], "gains": [1., 2., 3.]});
    assert_eq!(serde_json::to_value(field).unwrap(), expected);
    expected["wells"].as_array_mut().unwrap().pop();
    let error = serde_json::from_value::<structs::Field>(expected).unwrap_err();
    assert!(error.to_string().contains("an array of length 48"), "{error}");

    let turn = structs::TurnBuffer { value: [[1., 2., 3.], [4., 5., 6.]].into() };
    assert_eq!(serde_json::to_value(turn).unwrap(), json!({"value": [[1., 2., 3.], [4., 5., 6.]]}));
}

#[test]
fn other_derives_go_into_the_code_as_they_are() {
    let module = fixture("particles.comp");
    let with = |path| StructGenerator::new().module("shader", &module).derive(path).generate();
    assert!(with("rkyv::Serialize").unwrap().code().contains("#[derive(rkyv::Serialize)]"));
    assert_error(
        with("Eq)] struct X; #[derive(Eq"),
        ErrorKind::InvalidArgument,
        &["path of one trait"],
    );
    assert_error(with("PartialOrd"), ErrorKind::InvalidArgument, &["padding"]);
    #[cfg(feature = "cli")]
    {
        let call = |derives| {
            crate::cli::run(&format!("structs --derive {derives} particles.comp.spv"), b"")
        };
        let (code, out, _) = call("PartialEq,serde::Serialize");
        assert!(
            code == 0
                && out.contains("PartialEq for Particle")
                && out.contains("::serde::Serialize")
        );
        assert_eq!(call("Ord").0, 2);
    }
}
