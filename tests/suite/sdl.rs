//! SDL3 GPU's counts and slots. `tests/backends` gives the same counts to SDL itself.

use spirv_lens::error::{Detail, SdlFault};
use spirv_lens::sdl::SdlKind::{self, *};
use spirv_lens::sdl::SdlShader;
use spirv_lens::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use spirv_lens::{EntryPoint, ErrorKind, Module, Specialization};

use crate::support::assembler::Assembler;
use crate::support::{assert_error, fixture};

const KINDS: [SdlKind; 6] =
    [Sampler, StorageTexture, StorageBuffer, ReadWriteTexture, ReadWriteBuffer, UniformBuffer];

fn main_of<'m>(module: &'m Module<'m>) -> EntryPoint<'m> {
    module.entry_point("main").unwrap()
}

fn counts(entry: EntryPoint<'_>) -> [u32; 6] {
    let shader = SdlShader::new(entry).unwrap();
    KINDS.map(|kind| shader.count(kind))
}

fn slot(entry: EntryPoint<'_>, name: &str) -> (SdlKind, u32) {
    let slot = SdlShader::new(entry).unwrap().slot(name).unwrap();
    (slot.kind(), slot.index())
}

fn breaches(entry: EntryPoint<'_>) -> Vec<(SdlFault, Option<(u32, u32)>)> {
    let error = SdlShader::new(entry).unwrap_err();
    let breach = |detail: &Detail| match detail {
        Detail::SdlBreach { fault, binding, .. } => (*fault, *binding),
        other => panic!("{other:?}"),
    };
    error.details().iter().map(breach).collect()
}

/// What a test shader has at a binding. All are used.
#[derive(Clone, Copy)]
enum Has {
    Sampler,
    Texture,
    Buffer,
    ReadOnlyBuffer,
}

fn shader_with(model: ExecutionModel, set: u32, bindings: &[(u32, Has)]) -> Module<'static> {
    let mut it = Assembler::new();
    let sampler = it.ty(Op::TypeSampler, &[]);
    let texture = it.ty(Op::TypeImage, &[it.float, 1, 0, 0, 0, 1, 0]);
    let block = it.structure(&[(it.uint, 0)]);
    let mut variables = Vec::new();
    for &(binding, has) in bindings {
        let (class, ty) = match has {
            Has::Sampler => (StorageClass::UniformConstant, sampler),
            Has::Texture => (StorageClass::UniformConstant, texture),
            Has::Buffer | Has::ReadOnlyBuffer => (StorageClass::StorageBuffer, block),
        };
        let variable = it.bound(class, ty, set, binding);
        if let Has::ReadOnlyBuffer = has {
            it.decorate(variable, Decoration::NonWritable, &[]);
        }
        variables.push(variable);
    }
    let main = it.function(|_| ());
    it.entry(model, "main", main, &variables);
    Module::from_vec(it.words()).unwrap()
}

fn fragment_with(bindings: &[(u32, Has)]) -> Module<'static> {
    shader_with(ExecutionModel::Fragment, 2, bindings)
}

#[test]
fn the_set_decides_what_is_read_write() {
    let module = fixture("heaps/sdl-valid-by-set.comp");
    let main = main_of(&module);
    assert_eq!(
        (counts(main), SdlShader::new(main).unwrap().thread_counts()),
        ([1, 1, 1, 1, 2, 1], Some([8, 4, 1]))
    );
    let slots = ["Weights", "Rain", "Totals"].map(|name| slot(main, name));
    assert_eq!(slots, [(StorageBuffer, 0), (ReadWriteBuffer, 0), (ReadWriteBuffer, 1)]);
}

#[test]
fn unused_bindings_keep_their_slots() {
    let module = fixture("heaps/sdl-valid-with-unused.frag");
    let main = main_of(&module);
    assert_eq!(counts(main), [2, 1, 1, 0, 0, 2]);
    let slots = ["paint", "paintSampler", "lookup", "Palette", "Look"].map(|name| slot(main, name));
    assert_eq!(
        slots,
        [(Sampler, 1), (Sampler, 1), (StorageTexture, 0), (StorageBuffer, 0), (UniformBuffer, 1)]
    );
    let shader = SdlShader::new(main).unwrap();
    assert_error(shader.slot("palette"), ErrorKind::NotFound, &["`Palette`"]);
    assert_eq!(shader.thread_counts(), None);

    // Set 2 as an optimizer leaves it.
    let optimized = fragment_with(&[
        (1, Has::Texture),
        (1, Has::Sampler),
        (2, Has::Texture),
        (3, Has::ReadOnlyBuffer),
    ]);
    assert_eq!(counts(main_of(&optimized))[..3], [2, 1, 1]);
}

#[test]
fn a_count_is_a_span_of_bindings() {
    let aliased = fixture("heaps/sdl-every-kind.vert");
    assert_eq!(counts(main_of(&aliased)), [1, 1, 2, 0, 0, 1]);
    assert_eq!(["Corners", "Words", "View"].map(|name| slot(main_of(&aliased), name).1), [0, 0, 0]);
    let gaps = fixture("heaps/sdl-gaps.frag");
    assert_eq!(counts(main_of(&gaps)), [4, 0, 3, 0, 0, 2]);
    assert_eq!(
        ["lonely", "Far"].map(|name| slot(main_of(&gaps), name)),
        [(Sampler, 1), (StorageBuffer, 2)]
    );
}

#[test]
fn entry_points_of_one_module_have_their_own_counts() {
    let module = fixture("heaps/sdl-one-module.slang");
    let entry = |name| module.entry_point(name).unwrap();
    let expected = [[0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0], [0, 0, 0, 1, 1, 0]];
    assert_eq!(["corner", "shade", "blur", "count"].map(|name| counts(entry(name))), expected);
    assert_eq!(slot(entry("count"), "totals"), (ReadWriteBuffer, 0));
}

#[test]
fn one_error_has_every_breach() {
    use SdlFault::*;
    let module = fixture("heaps/sdl-breaks-convention.frag");
    let expected = [
        (Unsupported, None),
        (WrongSet, Some((0, 0))),
        (Unsupported, Some((2, 2))),
        (Order, Some((2, 0))),
    ];
    assert_eq!(breaches(main_of(&module)), expected);
    let parts = [
        "`Fade`",
        "push constants",
        "`Look`",
        "in set 3",
        "`Palette`",
        "before `paint`",
        "`stamp`",
        "`texture2D`",
    ];
    assert_error(SdlShader::new(main_of(&module)), ErrorKind::InvalidLayout, &parts);

    let module = fixture("heaps/sdl-more-breaches.comp");
    let expected = [
        (Unsupported, (0, 0)),
        (Unsupported, (0, 1)),
        (Writable, (0, 2)),
        (TooLarge, (2, 4)),
        (WrongSet, (3, 0)),
        (Gap, (1, 1)),
        (TooMany, (2, 4)),
    ];
    assert_eq!(breaches(main_of(&module)), expected.map(|(fault, site)| (fault, Some(site))));
}

#[test]
fn each_rule_holds_at_its_edge() {
    use Has::{Buffer, ReadOnlyBuffer, Sampler, Texture};
    use SdlFault::*;
    assert_eq!(
        counts(main_of(&fragment_with(&[(15, Sampler), (16, Texture), (23, Texture)])))[..2],
        [16, 8]
    );
    for (bindings, fault, at) in [
        (&[(16, Sampler)][..], TooMany, 16),
        (&[(u32::MAX, Sampler)], TooMany, u32::MAX),
        (&[(0, Texture), (8, Texture)], TooMany, 8),
        (&[(1, Texture)], Gap, 1),
        (&[(0, Sampler), (2, ReadOnlyBuffer)], Gap, 2),
        (&[(0, ReadOnlyBuffer), (1, Texture)], Order, 0),
        (&[(0, Texture), (0, ReadOnlyBuffer)], Order, 0),
        (&[(0, Buffer)], Writable, 0),
    ] {
        assert_eq!(breaches(main_of(&fragment_with(bindings))), [(fault, Some((2, at)))]);
    }
    let geometry = shader_with(ExecutionModel::Geometry, 0, &[]);
    assert_eq!(breaches(main_of(&geometry)), [(Unsupported, None)]);
    let heap = fixture("heaps/heap-direct-beside-bindings.comp");
    assert_error(SdlShader::new(main_of(&heap)), ErrorKind::InvalidLayout, &["descriptor heap"]);
}

#[test]
fn the_device_and_the_constants_keep_their_defaults() {
    let module = fixture("heaps/sdl-newer-spirv.comp");
    let extra = SdlShader::new(main_of(&module)).unwrap().extra_requirements();
    assert_eq!((extra.needs().len(), extra.least_version().to_string().as_str()), (1, "1.1"));
    let specialized = module.specialize(&Specialization::new().set(0, 8_u32)).unwrap();
    assert_error(
        SdlShader::new(main_of(&specialized)),
        ErrorKind::InvalidLayout,
        &["keeps its default"],
    );
}

#[cfg(feature = "cli")]
#[test]
fn the_tool_prints_counts_and_fails_on_a_breach() {
    use serde_json::{Value, json};

    use crate::cli::run;
    let (code, out, errors) = run("sdl heaps/sdl-valid-by-set.comp.spv", b"");
    assert_eq!((code, errors.as_str()), (0, ""));
    let words = Vec::from_iter(out.split_whitespace()).join(" ");
    for part in [
        "num_readwrite_storage_buffers 2",
        "threadcount_y 4",
        "read-write storage buffer 1 Totals 1.2",
    ] {
        assert!(words.contains(part), "{out}");
    }

    let (code, out, errors) = run(
        "sdl --json heaps/sdl-breaks-convention.frag.spv heaps/sdl-valid-with-unused.frag.spv",
        b"",
    );
    assert_eq!((code, errors.lines().count()), (1, 4), "{errors}");
    let reports =
        Vec::from_iter(out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!(
        (&reports[0]["create_info"], &reports[0]["breaches"][1]["fault"]),
        (&Value::Null, &json!("WrongSet"))
    );
    let counts = json!({"num_samplers": 2, "num_storage_textures": 1, "num_storage_buffers": 1, "num_uniform_buffers": 2});
    assert_eq!((&reports[1]["create_info"], &reports[1]["breaches"]), (&counts, &json!([])));
    assert_eq!(
        reports[1]["slots"][4],
        json!({"name": "Palette", "set": 2, "binding": 3, "kind": "StorageBuffer", "slot": 0})
    );

    let (code, _, errors) = run("sdl heaps/sdl-newer-spirv.comp.spv", b"");
    assert!(code == 0 && errors.contains("warning") && errors.contains("Vulkan 1.1"), "{errors}");
    assert_eq!(run("sdl absent.spv", b"").0, 1);
}
