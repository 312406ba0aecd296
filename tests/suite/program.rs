//! One path for everything, as the source spells it.

use spirv_lens::error::Detail;
use spirv_lens::pipeline::Override;
use spirv_lens::program::Place;
use spirv_lens::spirv::{Op, StorageClass};
use spirv_lens::vulkan::ViewType;
use spirv_lens::{
    Access, DescriptorType, ErrorKind, Module, PipelineLayout, Program, Specialization, Stage,
    Stages,
};

use crate::support::assembler::Assembler;
use crate::support::program::{link, listing};
use crate::support::{assert_error, fixture};

fn program(name: &str) -> Program {
    link(&[fixture(name)]).unwrap()
}

#[track_caller]
fn descriptor(program: &Program, path: &str) -> (u32, u32, u32) {
    let resource = program.resource(path).unwrap();
    (resource.set(), resource.binding(), resource.element())
}

/// The set and binding, or none for push constants, and the offset.
#[track_caller]
fn place(program: &Program, path: &str) -> (Option<(u32, u32)>, u64) {
    let parameter = program.parameter(path).unwrap();
    let binding = parameter.resource().map(|it| (it.set(), it.binding()));
    assert_eq!(
        binding.is_none(),
        matches!(parameter.place(), Place::PushConstants | Place::ShaderRecord)
    );
    (binding, parameter.as_field().offset().unwrap())
}

#[test]
fn a_program_is_owned_and_can_be_shared() {
    fn shareable<T: Send + Sync + Clone + 'static>(_: &T) {}
    let program = program("particles.comp");
    shareable(&(
        program.parameter("swarm.particles[1].mass").unwrap(),
        program.resource("swarm").unwrap(),
        program,
    ));
}

/// The numbers are those of `slangc -reflection-json`.
#[test]
fn a_slang_material_has_the_paths_of_its_source() {
    let program = program("compiler-habits/slang-material.slang");
    let (material, layers) = (Some((3, 0)), program.resource("material.layers.map").unwrap());
    assert_eq!((layers.count(), layers.descriptor_type()), (2, DescriptorType::SampledImage));
    let resources = [
        "material.layers[1].map",
        "material.layers[0].filter",
        "scene.sky.map",
        "scene.lights",
        "result",
    ];
    assert_eq!(
        resources.map(|path| descriptor(&program, path)),
        [(3, 1, 1), (3, 2, 0), (2, 1, 0), (1, 1, 0), (0, 1, 0)]
    );
    let parameters = [
        "material.baseColor",
        "material.layers[1].rough",
        "scene.sky.rough",
        "scene.lights[2]",
        "exposure",
        "gain",
    ];
    let places = [
        (material, 0),
        (material, 396),
        (Some((2, 0)), 12),
        (Some((1, 1)), 32),
        (Some((0, 0)), 0),
        (None, 4),
    ];
    assert_eq!(parameters.map(|path| place(&program, path)), places);
    let segments = Vec::from_iter(
        program.parameter("gain").unwrap().push_segments().map(|it| (it.stages(), it.bytes())),
    );
    assert_eq!(segments, [(Stages::COMPUTE, 0..8)]);

    let listed = Vec::from_iter(program.parameters().unwrap().map(|it| it.path().to_owned()));
    let material = "baseColor twoSided mode warp boneByRows boneByColumns weights cascades layers[0].tint layers[0].rough layers[1].tint layers[1].rough";
    let others = "exposure result scene.time scene.lights scene.sky.tint scene.sky.rough"
        .split(' ')
        .map(str::to_owned);
    let stated = others
        .chain(material.split(' ').map(|name| format!("material.{name}")))
        .chain(["pick".into(), "gain".into()]);
    assert_eq!(listed, Vec::from_iter(stated));
    let listed = Vec::from_iter(
        program.resources().filter(|it| it.set() == 3).map(|it| it.path().to_owned()),
    );
    assert_eq!(
        listed.join(" "),
        "material material.layers[0].map material.layers[1].map material.layers[0].filter material.layers[1].filter"
    );
}

#[test]
fn parameter_blocks_of_the_module_and_of_an_entry_point_look_alike() {
    let program = program("compiler-habits/slang-parameter-blocks.slang");
    let [sky, coat] = ["sky", "coat"].map(|path| descriptor(&program, path).0);
    let resources = ["sky.dome", "coat.both", "coat.alone", "coat.how"];
    assert_eq!(
        resources.map(|path| descriptor(&program, path)),
        [(sky, 1, 0), (coat, 1, 0), (coat, 2, 0), (coat, 3, 0)]
    );
    assert_eq!(
        ["sky.haze", "coat.tint", "fade"].map(|path| place(&program, path)),
        [(Some((sky, 0)), 0), (Some((coat, 0)), 0), (None, 0)]
    );
    assert_eq!(
        program.resource("sky.dome").unwrap().image().unwrap().view_type(),
        Some(ViewType::Cube)
    );
    assert_eq!(program.stages()[0].name(), c"shade");
}

#[test]
fn two_pipelines_get_one_set_layout_for_a_parameter_block() {
    let module = fixture("entry-points/slang-shared-block.slang");
    let builders = ["shade", "displace"]
        .map(|name| PipelineLayout::builder([module.entry_point(name).unwrap()]));
    let [shade, displace] = builders.clone().map(|it| it.build().unwrap());
    assert_ne!(shade.sets(), displace.sets());

    let [shade, displace] = builders
        .clone()
        .map(|it| it.all_declared().widen_stages(Stages::ALL_GRAPHICS).link().unwrap());
    assert_eq!(shade.layout().sets(), displace.layout().sets());
    assert_eq!(descriptor(&shade, "material.height"), (0, 2, 0));

    let owned = &shade.layout().sets()[0];
    for builder in builders {
        assert_eq!(&builder.fixed_set(0, owned.clone()).link().unwrap().layout().sets()[0], owned);
    }
}

#[test]
fn resources_in_structs_arrays_and_cbuffers_keep_their_source_names() {
    let program = program("entry-points/slang-nested-resources.slang");
    let elements = ["decks[1].cards[2]", "decks[1].cards", "plain[1].map", "inside", "kept"]
        .map(|path| program.resource(path).unwrap());
    assert_eq!(
        elements.map(|it| (it.element(), it.count())),
        [(5, 1), (3, 3), (1, 1), (0, 1), (0, 1)]
    );
    assert_eq!(["decks[1].weight", "depth"].map(|path| place(&program, path).1), [16, 0]);
    let listed = Vec::from_iter(program.resources().map(|it| it.path().to_owned()));
    assert!(
        ["decks[0].cards", "decks[1].cards", "inside", "kept", "kept.counter"]
            .iter()
            .all(|path| listed.contains(&path.to_string())),
        "{listed:?}"
    );
    assert_error(
        program.resource("decks[2].cards[0]"),
        ErrorKind::NotFound,
        &["the index is 2", "2 elements"],
    );
}

#[test]
fn glsl_hlsl_and_wgsl_have_their_own_spellings() {
    let glsl = program("compiler-habits/reload-before.comp");
    assert_eq!(
        ["surface.tint", "Surface.tint", "result", "weights.at[3]"]
            .map(|path| place(&glsl, path).1),
        [16, 16, 0, 12]
    );
    assert_eq!(descriptor(&glsl, "Result"), (0, 3, 0));
    let wgsl = program("compiler-habits/naga-wrapped-globals.wgsl");
    assert_eq!(
        ["view.warp[1]", "motes[2].mass", "lens[1][2]"].map(|path| place(&wgsl, path).1),
        [24, 44, 24]
    );
    assert_eq!(descriptor(&wgsl, "pages[2]"), (1, 0, 2));
    let hlsl = PipelineLayout::builder(fixture("entry-points/hlsl-facts.spvasm").entry_points())
        .all_declared()
        .link()
        .unwrap();
    assert_eq!(
        ["dxc.lights[2].color", "list[3].color"].map(|path| place(&hlsl, path).1),
        [96, 112]
    );
    let blob = program("compiler-habits/byte-address-struct-load.slang");
    assert_eq!((descriptor(&blob, "blob"), blob.resources().count()), ((0, 0, 0), 2));
}

#[test]
fn a_resource_has_its_final_type_stages_and_access() {
    let modules = Specialization::new()
        .set("LIGHTS", 8)
        .apply(&[fixture("forward.vert"), fixture("forward.frag")])
        .unwrap();
    let builder = PipelineLayout::builder(modules.iter().rev().flat_map(Module::entry_points));
    let program = builder
        .binding("camera", Override::new().dynamic())
        .runtime_array_count(16)
        .link()
        .unwrap();
    let camera = program.resource("camera").unwrap();
    assert_eq!(
        (camera.descriptor_type(), camera.stages(), camera.access()),
        (DescriptorType::UniformBufferDynamic, Stages::VERTEX | Stages::FRAGMENT, Access::READ)
    );
    assert_eq!(program.resource("lighting").unwrap().buffer_size(), Some(16 + 8 * 32));
    assert_eq!(program.resource_at(2, 0).unwrap().count(), 16);
    assert_error(program.resource("@2.0[16]"), ErrorKind::NotFound, &["16 elements"]);
    assert_eq!(
        Vec::from_iter(program.vertex_inputs().iter().map(|it| it.name().unwrap())),
        ["position", "normal", "coords"]
    );
    assert_eq!(program.stage(Stage::Fragment).unwrap().specialization_info().data(), [8, 0, 0, 0]);
}

#[test]
fn a_miss_names_the_nearest_paths() {
    let program = program("compiler-habits/slang-material.slang");
    let nearest = |result: spirv_lens::Result<()>| match result.unwrap_err().detail() {
        Some(Detail::UnknownPath { nearest, .. }) => nearest[0].clone(),
        other => panic!("{other:?}"),
    };
    for (typed, meant) in [
        ("material.basecolour", "material.baseColor"),
        ("time", "scene.time"),
        ("exposur", "exposure"),
    ] {
        assert_eq!(nearest(program.parameter(typed).map(drop)), meant);
    }
    assert_eq!(
        nearest(program.resource("material.layer[1].map").map(drop)),
        "material.layers[1].map"
    );
    assert_error(program.parameter("scene.sky.map"), ErrorKind::NotFound, &["`resource`"]);
    assert_error(program.resource("material.mode"), ErrorKind::NotFound, &["`parameter`"]);
    assert_error(program.parameter("material..mode"), ErrorKind::InvalidArgument, &["valid path"]);
}

#[test]
fn an_ambiguous_name_lists_paths_that_are_not() {
    let program = program("compiler-habits/slang-global-uniform-name-clash.slang");
    let error = program.resource("globalParams").unwrap_err();
    let Some(Detail::AmbiguousPath { candidates, .. }) = error.detail() else { panic!("{error}") };
    assert_eq!(
        Vec::from_iter(candidates.iter().map(|path| descriptor(&program, path))),
        [(0, 0, 0), (0, 1, 0)]
    );
    assert_eq!(
        ["wash", "globalParams.level"].map(|path| place(&program, path).0),
        [Some((0, 0)), Some((0, 1))]
    );
}

#[test]
fn a_stripped_module_says_so_and_takes_numbers() {
    let mut it = Assembler::new();
    let array = it.array(it.float, 4, Some(16));
    let block = it.structure(&[(it.uint, 0), (array, 16)]);
    let buffer = it.bound(StorageClass::Uniform, block, 1, 2);
    let program = link(&[Module::from_vec(it.compute(|it| it.mention(buffer))).unwrap()]).unwrap();
    assert_error(program.parameter("weights"), ErrorKind::NotFound, &["no names", "`@1.2.1`"]);
    assert_eq!(place(&program, "@1.2.1[3]"), (Some((1, 2)), 64));
    assert_eq!(
        (program.resource_at(1, 2).unwrap().buffer_size(), listing(&program).len()),
        (Some(80), 3)
    );
}

#[test]
fn what_lies_behind_a_pointer_is_written_from_its_address() {
    let tight =
        program("compiler-habits/slang-pointer-stride.slang").parameter("lists.tight").unwrap();
    let (hue, mut buffer) = (tight.pointee(2).unwrap().parameter("hue").unwrap(), [0; 60]);
    hue.write(&mut buffer, [1.0_f32, 2.0, 3.0]).unwrap();
    assert_eq!(
        (hue.place(), &buffer[2 * 20 + 12..][..4]),
        (Place::Pointee, &2.0_f32.to_le_bytes()[..])
    );
    assert_error(hue.pointee(0), ErrorKind::InvalidArgument, &["not a device address"]);
}

#[test]
fn a_shader_record_is_no_push_constant() {
    let program = program("compiler-habits/slang-ray-library.slang");
    assert_eq!(program.parameter("jitter").unwrap().place(), Place::ShaderRecord);
    let sizes = program.stages().iter().map(|it| it.shader_record_size().unwrap());
    assert_eq!(Vec::from_iter(sizes), [8, 0, 0]);
}

#[test]
#[cfg(feature = "serde")]
fn a_decoration_with_spare_operands_is_stored_as_it_was_read() {
    use spirv_lens::spirv::Decoration;
    let mut code = Assembler::new();
    let block = code.ty(Op::TypeStruct, &[code.uint]);
    code.decorate_member(block, 0, Decoration::Offset, &[16, 0]);
    let buffer = code.variable(StorageClass::StorageBuffer, block);
    code.decorate(buffer, Decoration::Binding, &[3, 0]);
    let module = Module::from_vec(code.compute(|code| code.mention(buffer))).unwrap();
    let stored = postcard::to_allocvec(&link(&[module]).unwrap()).unwrap();
    let loaded: Program = postcard::from_bytes(&stored).unwrap();
    assert_eq!(place(&loaded, "@0.3.0"), (Some((0, 3)), 16));
}

#[test]
fn structs_that_multiply_are_looked_up_but_not_listed() {
    let mut it = Assembler::new();
    let doubled =
        (0..28).fold(it.uint, |inner, level| it.structure(&[(inner, 0), (inner, 4 << level)]));
    let buffer = it.bound(StorageClass::StorageBuffer, doubled, 0, 0);
    let program =
        link(&[
            Module::from_vec(it.compute(|it| it.statement(Op::Store, &[buffer, buffer]))).unwrap()
        ])
        .unwrap();
    assert_eq!(place(&program, &format!("@0.0{}", ".1".repeat(28))).1, (4 << 28) - 4);
    assert_error(
        program.parameters().map(drop),
        ErrorKind::LimitExceeded,
        &["listing the parameters"],
    );
    #[cfg(feature = "serde")]
    assert!(postcard::to_allocvec(&program).unwrap().len() < 4000);
}

#[cfg(feature = "serde")]
mod stored {
    use super::*;
    use crate::support::program::assert_survives_storing;
    use crate::support::{fixture_path, small_fixtures};

    #[test]
    fn every_fixture_s_program_survives_storing() {
        let mut paths = 0;
        for (name, words) in small_fixtures() {
            let module = Module::from_vec(words).unwrap();
            for entry in module.entry_points() {
                let builder = PipelineLayout::builder([entry])
                    .runtime_array_count(8)
                    .all_declared()
                    .mutable_descriptors();
                paths +=
                    builder.link().map_or(0, |program| assert_survives_storing(&program, &name));
            }
        }
        assert!(paths > 500, "{paths}");
    }

    #[test]
    fn specialization_survives_storing() {
        let modules = Specialization::new()
            .set("LIGHTS", 2)
            .set("FOG", true)
            .apply(&[fixture("forward.vert"), fixture("forward.frag")])
            .unwrap();
        let program = link(&modules).unwrap();
        assert_survives_storing(&program, "forward");
        assert!(program != link(&[fixture("forward.vert"), fixture("forward.frag")]).unwrap());
    }

    fn format_1(extension: &str) -> Vec<u8> {
        std::fs::read(fixture_path(&format!("stored/program-format-1.{extension}"))).unwrap()
    }

    #[test]
    fn format_1_opens_whole() {
        let programs: [Program; 2] = [
            serde_json::from_slice(&format_1("json")).unwrap(),
            postcard::from_bytes(&format_1("postcard")).unwrap(),
        ];
        for program in programs {
            assert_eq!(
                place(&program, "lighting.lights[7].color"),
                (Some((0, 1)), 16 + 7 * 32 + 16)
            );
            assert_eq!(
                program.resource("camera").unwrap().descriptor_type(),
                DescriptorType::UniformBufferDynamic
            );
            assert_eq!(
                program.resource("albedo").unwrap().access_in(Stages::FRAGMENT),
                Access::READ
            );
            assert_eq!((program.vertex_inputs().len(), program.stages()[1].name()), (3, c"main"));
            assert_eq!(program.stages()[1].specialization_info().data(), [8, 0, 0, 0]);
            assert!(
                program
                    .requirements()
                    .needs()
                    .any(|need| need.to_string().contains("runtimeDescriptorArray"))
            );
        }
    }

    #[test]
    fn a_damaged_program_is_refused() {
        let stored: serde_json::Value = serde_json::from_slice(&format_1("json")).unwrap();
        for (pointer, value, cause) in [
            ("/format", 2, "format 2"),
            ("/variables/0/id", 1, "not declared"),
            ("/variables/0/module", 9, "not declared"),
            ("/variables/0/used", 0x21, "does not fit"),
            ("/variables/0/written", 0x10, "does not use"),
            ("/layout/sets/0/0/descriptor_type", 0, "does not fit"),
            ("/stages/0/stage", 3, "stage is unknown"),
            ("/stages/0/name/1", 0, "zero byte"),
            ("/stages/0/inputs/1/location", 0, "out of order"),
            ("/modules/0/declarations/0", 7, "SPIR-V"),
            ("/stages/0/inputs/2/location", 7, "checksum"),
            ("/modules/1/specialization/0/1/0", 9, "checksum"),
        ] {
            let mut damaged = stored.clone();
            *damaged.pointer_mut(pointer).unwrap() = value.into();
            let error = serde_json::from_value::<Program>(damaged).unwrap_err().to_string();
            assert!(error.contains(cause), "{pointer}: {error}");
        }
    }

    #[test]
    fn no_flipped_bit_moves_a_parameter() {
        let offsets = |bytes: &[u8]| {
            let program = postcard::from_bytes::<Program>(bytes).ok()?;
            Some(Vec::from_iter(program.parameters().unwrap().map(|it| it.as_field().offset())))
        };
        let whole = format_1("postcard");
        let expected = offsets(&whole).unwrap();
        for bit in 0..8 * whole.len() {
            let mut damaged = whole.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(offsets(&damaged).is_none_or(|found| found == expected), "bit {bit}");
        }
    }

    #[test]
    fn no_damage_makes_a_program_panic() {
        let (whole, mut random, mut refused) =
            (format_1("postcard"), fastrand::Rng::with_seed(1), 0);
        assert!(
            (0..whole.len())
                .all(|length| postcard::from_bytes::<Program>(&whole[..length]).is_err())
        );
        for _ in 0..3000 {
            let mut damaged = whole.clone();
            damaged[random.usize(..whole.len())] = random.u8(..);
            match postcard::from_bytes::<Program>(&damaged) {
                Ok(program) => _ = listing(&program),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 2000, "{refused}");
    }
}

#[test]
fn a_field_with_the_name_of_a_split_matrixs_column_is_listed_by_its_position() {
    let mut bytes = bytemuck::cast_slice::<u32, u8>(
        fixture("compiler-habits/naga-wrapped-globals.wgsl").words(),
    )
    .to_vec();
    let at = bytes.windows(9).position(|it| it == b"warp_col2").unwrap();
    bytes[at..at + 9].copy_from_slice(b"warp_col0");
    let program = link(&[Module::from_bytes(&bytes).unwrap()]).unwrap();
    listing(&program);
    // `spirv-dis` shows the members 1 to 3 at the offsets 16, 24 and 32.
    let offset = |path| program.parameter(path).unwrap().as_field().offset();
    assert_eq!(["view.warp", "view.3"].map(offset), [Some(16), Some(32)]);
    assert!(program.parameters().unwrap().any(|it| it.path() == "view.3"));
}
