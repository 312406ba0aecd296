//! Whole values to and from serde's data. The offsets are those of `spirv-dis`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spirv_lens::error::Detail;
use spirv_lens::program::{Parameter, SharedSet};
use spirv_lens::spirv::StorageClass;
use spirv_lens::{ErrorKind, Module, Program};

use crate::support::assembler::Assembler;
use crate::support::program::link;
use crate::support::{assert_error, fixture, small_fixtures};

const INVALID: ErrorKind = ErrorKind::InvalidArgument;

fn parameter(name: &str, path: &str) -> Parameter {
    link(&[fixture(name)]).unwrap().parameter(path).unwrap()
}

fn material() -> Parameter {
    parameter("compiler-habits/slang-material.slang", "material")
}

#[test]
fn absent_members_and_elements_keep_their_bytes() {
    let (block, mut bytes) = (material(), [7_u8; 400]);
    let data = json!({"baseColor": [1, null, 0.5, null], "twoSided": true, "layers": [{}, {"rough": 0.25}]});
    block.write_serde(&mut bytes, &data).unwrap();
    let mut stated = [7_u8; 400];
    let two_sided = block.parameter("twoSided").unwrap().as_field().offset().unwrap() as usize;
    for (at, bits) in
        [(0, 1.0_f32.to_bits()), (8, 0.5_f32.to_bits()), (two_sided, 1), (396, 0.25_f32.to_bits())]
    {
        stated[at..at + 4].copy_from_slice(&bits.to_le_bytes());
    }
    assert_eq!(bytes, stated);
}

#[test]
fn a_fault_writes_nothing_and_gives_its_path() {
    let block = material();
    for (faulty, kind, parts) in [
        (json!({"mode": 1.5}), INVALID, &["`material.mode`", "`1.5`"][..]),
        (json!({"mode": 1_u64 << 32}), INVALID, &["`4294967296`"]),
        (json!({"layers": [{"rough": 1e39}]}), INVALID, &["`material.layers[0].rough`"]),
        (json!({"layers": [{"rough": true}]}), INVALID, &["`f32`", "`true`"]),
        (json!({"layers": [{"rough": "a\nb"}]}), INVALID, &[r"a\nb"]),
        (json!({"layers": [{}, {}, {}]}), INVALID, &["`material.layers`", "at most 2"]),
        (json!({"layers": {"rough": 1}}), INVALID, &["`material.layers`"]),
        (json!({"layers": [1]}), INVALID, &["`material.layers[0]`"]),
        (json!({"layers": [{"rouhg": 1}]}), ErrorKind::NotFound, &["`material.layers[0].rough`"]),
        (json!({"zebra": 1}), ErrorKind::NotFound, &["`material.zebra`", "`baseColor`"]),
    ] {
        let mut data = faulty.clone();
        data["baseColor"] = json!([1, 1, 1, 1]);
        let mut bytes = [7_u8; 400];
        assert_error(block.write_serde(&mut bytes, &data), kind, parts);
        assert_eq!(bytes, [7; 400], "{faulty}");
    }
    let unsigned = parameter("compiler-habits/slang-material.slang", "pick");
    assert_error(unsigned.write_serde(&mut [0; 8], &json!(-1)), INVALID, &["`pick`", "`-1`"]);
    let mut short = [7_u8; 399];
    let error = block.write_serde(&mut short, &json!({"mode": 2.0, "layers": [{}, {"rough": 1}]}));
    assert!(matches!(error.unwrap_err().detail(), Some(Detail::ShortBuffer { needed: 400, .. })));
    assert_eq!(short, [7; 399]);
    assert_error(block.read_serde::<Value>(&short), INVALID, &["`material.layers[1].rough`"]);
}

#[test]
fn a_key_that_names_a_resource_is_skipped() {
    let mut bytes = [0; 400];
    let layer = json!({"map": "wood.png", "filter": {"linear": true}, "rough": 1});
    material().write_serde(&mut bytes, &json!({"layers": [layer]})).unwrap();
    material().parameter("layers[1]").unwrap().write_serde(&mut bytes, &layer).unwrap();
    let module = fixture("compiler-habits/slang-material.slang");
    let field = module.binding("material").unwrap().block().unwrap().field("layers[0]").unwrap();
    field.write_serde(&mut bytes, &layer).unwrap();
    // A block is no key of its own.
    assert_error(material().write_serde(&mut bytes, &json!({"material": 1})), INVALID, &["buffer"]);
    // `scene.lights` is a resource, but not of this struct.
    for key in ["lights", "map"] {
        assert_error(
            material().write_serde(&mut bytes, &json!({key: 1})),
            ErrorKind::NotFound,
            &[key],
        );
    }
    let glsl = parameter("sets/plain.frag", "material");
    glsl.write_serde(&mut bytes, &json!({"albedo": "wood.png", "rough": 1})).unwrap();
    let inherited = parameter("paths/slang-inherited-members.slang", "lamp");
    inherited.write_serde(&mut bytes, &json!({"cookie": "star.png", "power": 2})).unwrap();
    assert_eq!(bytes[12..16], 2.0_f32.to_le_bytes());
}

#[test]
fn reading_gives_the_source_s_order_and_follows_no_address() {
    #[derive(Debug, PartialEq)]
    struct Keys(Vec<String>);
    impl<'de> Deserialize<'de> for Keys {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            struct Collect;
            impl<'de> serde::de::Visitor<'de> for Collect {
                type Value = Keys;
                fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.write_str("a map")
                }
                fn visit_map<A: serde::de::MapAccess<'de>>(
                    self,
                    mut map: A,
                ) -> Result<Keys, A::Error> {
                    let mut keys = Vec::new();
                    while let Some((key, serde::de::IgnoredAny)) = map.next_entry()? {
                        keys.push(key);
                    }
                    Ok(Keys(keys))
                }
            }
            from.deserialize_map(Collect)
        }
    }
    let shuffled = parameter("reflection/member-offsets-out-of-order.comp", "shuffled");
    assert_eq!(shuffled.read_serde::<Keys>(&[0; 48]).unwrap().0, ["high", "low", "middle"]);
    let frame = parameter("paths/pointees-disagree.vert", "frame");
    assert_eq!(frame.read_serde::<Value>(&u64::MAX.to_le_bytes()), Ok(json!({"lights": u64::MAX})));
    let weights = parameter("compiler-habits/reload-before.comp", "weights");
    assert_eq!(weights.read_serde::<Value>(&[0; 11]), Ok(json!({"at": [0.0, 0.0]})));
}

#[test]
fn a_rust_struct_goes_in_and_out() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Frame {
        view_projection: [f32; 16],
        time: Option<f64>,
    }
    let frame = Frame { view_projection: std::array::from_fn(|at| at as f32), time: Some(0.5) };
    let (block, mut bytes) = (parameter("sets/plain.frag", "frame"), [0; 84]);
    block.write_serde(&mut bytes, &frame).unwrap();
    assert_eq!(
        (&bytes[..64], &bytes[80..]),
        (bytemuck::bytes_of(&frame.view_projection), &0.5_f32.to_le_bytes()[..])
    );
    assert_eq!(block.read_serde::<Frame>(&bytes).as_ref(), Ok(&frame));
    let twelve = json!({"viewProjection": vec![1; 12]});
    assert_error(block.write_serde(&mut bytes, &twelve), INVALID, &["16 numbers", "`12`"]);
    assert_error(
        block.parameter("tint").unwrap().read_serde::<[f32; 3]>(&bytes),
        INVALID,
        &["4 elements"],
    );

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Camera {
        gaze: [f32; 4],
    }
    let view = parameter("reload/reload-sole-struct-before.frag", "view");
    view.write_serde(&mut bytes, &Camera { gaze: [9.0; 4] }).unwrap();
    assert_eq!(bytes[16..20], 9.0_f32.to_le_bytes());
    assert_eq!(view.read_serde(&bytes), Ok(Camera { gaze: [9.0; 4] }));
    assert_error(block.read_serde::<Camera>(&bytes), INVALID, &["`frame`", "`gaze`"]);
}

#[test]
fn a_struct_has_the_members_that_any_stage_or_program_declares() {
    let program = link(&[fixture("sets/scene.vert"), fixture("sets/bumpy.frag")]).unwrap();
    let (draw, mut bytes) = (program.parameter("draw").unwrap(), [0; 68]);
    draw.write_serde(
        &mut bytes,
        &json!({"model": [[2, null, null, null], null, null, null], "fade": 3}),
    )
    .unwrap();
    assert_eq!([&bytes[..4], &bytes[64..]], [2.0_f32.to_le_bytes(), 3.0_f32.to_le_bytes()]);
    assert_eq!(draw.read_serde::<Value>(&bytes).unwrap().as_object().unwrap().len(), 2);

    let plain = link(&[fixture("sets/plain.frag")]).unwrap();
    let material = SharedSet::new(1, [&plain, &program]).unwrap().parameter("material").unwrap();
    material
        .write_serde(&mut bytes, &json!({"bump": 1, "albedo": "a.png", "normals": "n.png"}))
        .unwrap();
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for (depth, is_allowed) in [(64, true), (65, false)] {
        let mut code = Assembler::new();
        let nested = (0..depth).fold(code.float, |inner, _| code.structure(&[(inner, 0)]));
        let buffer = code.bound(StorageClass::StorageBuffer, nested, 0, 0);
        let program = link(&[Module::from_vec(code.compute(|code| code.mention(buffer))).unwrap()]);
        let block = program.unwrap().parameter("@0.0").unwrap();
        let data = (0..depth).fold(json!(1.0), |inner, _| json!({"0": inner}));
        let mut bytes = [0; 4];
        let (written, read) =
            (block.write_serde(&mut bytes, &data), block.read_serde::<Value>(&bytes));
        if is_allowed {
            assert_eq!((written, read), (Ok(()), Ok(data)));
        } else {
            assert_error(written, ErrorKind::LimitExceeded, &["(64)"]);
            assert_error(read, ErrorKind::LimitExceeded, &["(64)"]);
        }
    }
}

#[test]
fn writing_what_was_read_changes_nothing_and_gives_the_same_values_elsewhere() {
    let (mut random, mut blocks) = (fastrand::Rng::with_seed(1), 0);
    for (name, words) in small_fixtures() {
        let module = Module::from_vec(words).unwrap();
        let builder = Program::builder(module.entry_points().take(1)).runtime_array_count(2);
        let Ok(program) = builder.link() else { continue };
        let paths = program.resources().map(|it| it.path().to_owned()).chain(["@push".to_owned()]);
        for block in paths.filter_map(|path| program.parameter(&path).ok()) {
            let Some(size) =
                block.as_field().bytes().ok().map(|it| it.end + 100).filter(|&it| it < 4096)
            else {
                continue;
            };
            let bytes =
                Vec::from_iter((0..size).map(|_| if random.bool() { 0xff } else { random.u8(..) }));
            let data: Value = match block.read_serde(&bytes) {
                Ok(data) => data,
                Err(error) if error.to_string().contains("on top of") => continue,
                Err(error) => panic!("{name}: {error}"),
            };
            let mut again = bytes.clone();
            block.write_serde(&mut again, &data).unwrap();
            assert_eq!(again, bytes, "{name}: {data}");

            // JSON has `null` for a float that is not finite. These bytes are such a float.
            let mut elsewhere = vec![0xff; size];
            match block.write_serde(&mut elsewhere, &data) {
                // Random bytes are seldom an aligned address.
                Err(error) if error.to_string().contains("06315") => continue,
                written => written.unwrap(),
            }
            assert_eq!(block.read_serde::<Value>(&elsewhere).unwrap(), data, "{name}");
            blocks += 1;
        }
    }
    assert!(blocks > 200, "{blocks}");
}
