//! What a reload reports for each kind of edit. The answers are in the first lines of fixtures/reload.

use spirv_lens::program::{Change, ChangeKind, Heaps, Invalidated};
use spirv_lens::reflect::ScalarType;
use spirv_lens::spirv::{ExecutionModel, StorageClass};
use spirv_lens::{Module, Program, Stages};

use crate::support::assembler::Assembler;
use crate::support::fixture;

fn link(names: &[&str]) -> Program {
    let modules = Vec::from_iter(names.iter().map(|name| fixture(name)));
    let builder = Program::builder(modules.iter().flat_map(Module::entry_points));
    builder.runtime_array_count(8).all_declared().widen_stages(Stages::ALL_GRAPHICS).link().unwrap()
}

fn version(names: &[&str]) -> Program {
    let names = Vec::from_iter(names.iter().map(|name| format!("reload/reload-{name}")));
    link(&Vec::from_iter(names.iter().map(String::as_str)))
}

fn pair(name: &str, extension: &str) -> [Program; 2] {
    ["before", "after"].map(|when| version(&[&format!("{name}-{when}.{extension}")]))
}

/// The changes, which must be the same between the programs after storing.
fn changes(old: &Program, new: &Program) -> Vec<Change> {
    let found = Vec::from_iter(old.changes(new));
    #[cfg(feature = "serde")]
    {
        let [old, new]: [Program; 2] =
            [old, new].map(|it| postcard::from_bytes(&postcard::to_allocvec(it).unwrap()).unwrap());
        assert_eq!(Vec::from_iter(old.changes(&new)), found);
    }
    found
}

#[track_caller]
fn only(old: &Program, new: &Program, kind: ChangeKind) -> Change {
    let mut found = changes(old, new);
    found.retain(|change| change.kind() == kind);
    assert_eq!(found.len(), 1, "{:?}", changes(old, new));
    found.remove(0)
}

#[track_caller]
fn assert_says(change: &Change, parts: &[&str]) {
    assert!(parts.iter().all(|part| change.to_string().contains(part)), "{change}");
}

fn carry(old: &Program, new: &Program, path: &str, values: &[f32]) -> (Vec<f32>, Vec<String>) {
    let [from, to] = [old, new].map(|program| program.parameter(path).unwrap());
    let mut carried = vec![-1.0; to.as_field().bytes().unwrap().end / 4];
    let unset =
        to.carry_over(bytemuck::cast_slice_mut(&mut carried), &from, bytemuck::cast_slice(values));
    (carried, unset.unwrap())
}

#[test]
fn a_block_keeps_its_values_through_a_version_that_does_not_use_it() {
    let versions = [1, 2, 3].map(|number| version(&[&format!("idle-block-{number}.slang")]));
    let mut values = vec![1.0, 2.0];
    for step in versions.windows(2) {
        let found = changes(&step[0], &step[1]);
        assert!(found.iter().all(|it| it.kind() != ChangeKind::ResourceRemoved), "{found:?}");
        if found.iter().any(|it| it.invalidates().contains(Invalidated::CONTENTS)) {
            values = carry(&step[0], &step[1], "haze", &values).0;
        }
    }
    let read = |path| versions[2].parameter(path).unwrap().read(bytemuck::cast_slice(&values));
    assert_eq!([read("haze.density"), read("haze.height")], [Ok(1.0_f32), Ok(2.0)]);
    let used_again = only(&versions[1], &versions[2], ChangeKind::Access);
    assert!(used_again.invalidates().contains(Invalidated::DESCRIPTORS));
}

#[test]
fn nameless_members_are_carried_only_in_an_equal_layout() {
    let [before, after] = pair("stripped", "comp");
    let unset = ["@0.0.0", "@0.0.1", "@0.0.2"].map(String::from).to_vec();
    assert_eq!(carry(&before, &after, "@0.0", &[1.0, 2.0]), (vec![-1.0; 3], unset));
    assert!(
        only(&before, &after, ChangeKind::BlockSize).invalidates().contains(Invalidated::CONTENTS)
    );
    let again = version(&["stripped-before.comp"]);
    assert_eq!(carry(&before, &again, "@0.0", &[1.0, 2.0]), (vec![1.0, 2.0], vec![]));
}

#[test]
fn a_struct_around_all_members_may_come_and_go() {
    let [before, after] = pair("sole-struct", "frag");
    let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    for (old, new) in [(&before, &after), (&after, &before)] {
        assert_eq!(changes(old, new), []);
        assert_eq!(carry(old, new, "view", &values), (values.to_vec(), vec![]));
        assert_eq!(
            new.parameter("view").unwrap().parameter("gaze").unwrap().as_field().offset(),
            Some(16)
        );
    }
}

#[test]
fn a_stage_that_comes_or_goes_is_reported() {
    let with = version(&["stages.vert", "stages.geom", "stages.frag"]);
    let without = version(&["stages.vert", "stages.frag"]);
    assert_says(&only(&with, &without, ChangeKind::StageRemoved), &["geometry"]);
    assert_eq!(only(&without, &with, ChangeKind::StageAdded).invalidates(), Invalidated::STAGES);

    let mesh = "compiler-habits/per-primitive-output.mesh";
    let (with, without) = (link(&["stages/no-payload.task", mesh]), link(&[mesh]));
    let removed = only(&with, &without, ChangeKind::StageRemoved);
    assert_eq!(removed.invalidates(), Invalidated::STAGES | Invalidated::DISPATCH);
}

#[test]
fn resources_that_trade_bindings_are_written_again() {
    let one_name = ["before", "after"].map(|when| {
        version(&[&format!("swap-one-name-{when}.vert"), &format!("swap-one-name-{when}.frag")])
    });
    for [before, after] in [one_name, pair("swap-textures", "frag")] {
        assert_eq!(before.layout(), after.layout());
        let found = changes(&before, &after);
        let found =
            found.iter().map(|it| (it.kind(), it.invalidates(), it.set().zip(it.binding())));
        let moved = |at| (ChangeKind::ResourceMoved, Invalidated::DESCRIPTORS, Some((0, at)));
        assert_eq!(Vec::from_iter(found), [moved(0), moved(1)]);
    }
}

#[test]
fn each_use_of_a_changed_struct_is_reported() {
    let [before, after] = pair("struct-twice", "comp");
    let found = changes(&before, &after);
    assert!(found.iter().all(|it| it.kind() == ChangeKind::ParameterMoved));
    for lamp in ["rig.key", "rig.fill", "spare.lamp"] {
        for member in ["power", "reach"] {
            let path = format!("{lamp}.{member}");
            assert!(
                found.iter().any(|it| path.starts_with(it.path().unwrap())),
                "{path}: {found:?}"
            );
        }
    }
}

#[test]
fn fragment_outputs_are_kept_and_compared() {
    let before = version(&["targets-before.frag"]);
    for (name, stated, parts) in [
        ("moved", &[(1, ScalarType::F32)][..], ["at 0", "at 1"]),
        ("more", &[(0, ScalarType::F32), (1, ScalarType::F32)], ["at 1", "`glow`"]),
        ("integer", &[(0, ScalarType::U32)], ["`f32`", "`u32`"]),
    ] {
        let after = version(&[&format!("targets-{name}.frag")]);
        let outputs = after.color_outputs().unwrap().iter();
        assert_eq!(Vec::from_iter(outputs.map(|it| (it.location(), it.scalar_type()))), stated);
        let change = only(&before, &after, ChangeKind::ColorOutputs);
        assert_eq!(change.invalidates(), Invalidated::ATTACHMENTS);
        assert_says(&change, &parts);
    }
}

#[test]
fn an_attachment_s_index_a_constant_s_id_and_an_alignment_are_compared() {
    let [before, after] = pair("attachment-index", "frag");
    assert_eq!(only(&before, &after, ChangeKind::InputAttachment).path(), Some("lit"));
    assert_eq!(after.resource("lit").unwrap().input_attachment_index(), Some(1));

    let [before, after] = pair("constant-id", "comp");
    let change = only(&before, &after, ChangeKind::SpecConstant);
    assert_eq!(change.invalidates(), Invalidated::SPECIALIZATION);
    assert_says(&change, &["`ROUNDS`", "the id", "was 0 and is 3"]);

    let [before, after] = pair("reference-alignment", "comp");
    let change = only(&before, &after, ChangeKind::AddressAlignment);
    assert_eq!((change.path(), change.invalidates()), (Some("push.tally"), Invalidated::CONTENTS));
    assert_says(&change, &["was 4 and is 64"]);
}

#[test]
fn a_sentence_names_what_differs() {
    let [before, after] = pair("image-format", "comp");
    assert_says(&only(&before, &after, ChangeKind::Image), &["format", "Rgba8", "Rgba16f"]);
    let [before, after] = pair("buffer-class", "comp");
    for kind in [ChangeKind::ResourceMoved, ChangeKind::SetLayout] {
        assert_says(&only(&before, &after, kind), &["UNIFORM_BUFFER", "STORAGE_BUFFER"]);
    }
}

#[test]
fn the_heaps_that_code_indexes_are_kept_and_compared() {
    let programs =
        ["particles.comp", "compiler-habits/heap-is-exact.comp", "reflection/descriptor-heap.frag"];
    let programs = programs.map(|name| link(&[name]));
    let heaps = programs.each_ref().map(|it| it.indexed_heaps().unwrap());
    assert_eq!(heaps, [Heaps::empty(), Heaps::RESOURCE, Heaps::all()]);
    assert_says(&only(&programs[1], &programs[2], ChangeKind::Heaps), &["SAMPLER"]);
}

#[test]
fn a_limit_is_reported_when_it_grows_beyond_what_every_device_has() {
    // Vulkan guarantees uniform buffers of 16,384 bytes. The block has 16, and 32 for each light.
    let with_lights = |count: u32| {
        let values = spirv_lens::Specialization::new().set("LIGHTS", count);
        crate::support::program::link(&[fixture("forward.frag").specialize(&values).unwrap()])
            .unwrap()
    };
    let [few, most, more] = [4, 511, 512].map(with_lights);
    let has_need =
        |old, new| changes(old, new).iter().any(|it| it.kind() == ChangeKind::Requirement);
    assert!(!has_need(&few, &most) && !has_need(&more, &few));
    assert_says(&only(&most, &more, ChangeKind::Requirement), &["maxUniformBufferRange", "16400"]);
}

#[test]
fn a_stage_knows_its_module() {
    let [several, one] =
        ["compiler-habits/slang-ray-library.slang", "entry-points/hit.rchit"].map(fixture);
    let mut entries = Vec::from_iter(several.entry_points());
    entries.insert(1, one.entry_points().next().unwrap());
    let program = Program::builder(entries).mutable_descriptors().link().unwrap();
    assert_eq!(Vec::from_iter(program.stages().iter().map(|it| it.module_index())), [0, 1, 0, 0]);
}

#[test]
fn the_parts_of_a_block_that_different_stages_declare_are_all_carried() {
    let program = || link(&["sets/scene.vert", "sets/bumpy.frag"]);
    let values = Vec::from_iter((0..17).map(|at| at as f32));
    assert_eq!(carry(&program(), &program(), "draw", &values), (values.clone(), vec![]));
    let draw = program().parameter("draw").unwrap();
    let offsets = ["model", "fade"].map(|it| draw.parameter(it).unwrap().as_field().offset());
    assert_eq!(offsets, [Some(0), Some(64)]);
}

#[test]
fn a_member_that_is_new_in_very_many_elements_has_one_path() {
    let [before, after] =
        ["before", "after"].map(|it| link(&[&format!("entry-points/grown-{it}.comp")]));
    // Seven floats end with the first element of `extra`, which has one float before and two after.
    let old_values = vec![1.0_f32; 6 + 100_000];
    let mut values = vec![0.0_f32; 12 + 200_000];
    let [old, new] = [before, after].map(|it| it.parameter("coat").unwrap());
    let unset = new.carry_over(
        bytemuck::cast_slice_mut(&mut values),
        &old,
        bytemuck::cast_slice(&old_values),
    );
    assert_eq!(unset.unwrap().last().unwrap(), "coat.extra[].metal");
    assert!(values[12..].chunks(2).all(|element| element == [1.0, 0.0]));
}

#[cfg(feature = "serde")]
mod stored {
    use super::*;
    use crate::support::fixture_path;

    fn stored(format: u32) -> [Program; 2] {
        let [json, postcard] = ["json", "postcard"].map(|extension| {
            std::fs::read(fixture_path(&format!("stored/program-format-{format}.{extension}")))
                .unwrap()
        });
        // What follows a program in a larger value must stay unread.
        let (program, next): (Program, u8) =
            postcard::from_bytes(&[&postcard[..], &[1]].concat()).unwrap();
        assert_eq!(next, 1);
        [serde_json::from_slice(&json).unwrap(), program]
    }

    #[test]
    fn format_1_says_what_it_lacks() {
        for program in stored(1) {
            assert_eq!((program.color_outputs(), program.indexed_heaps()), (None, None));
            assert!(program.spec_constants().is_none());
            assert_eq!(program.stages()[1].module_index(), 1);
            let unknown = changes(&program, &stored(2)[0]).into_iter();
            let unknown = unknown.filter(|it| it.kind() == ChangeKind::Unknown);
            let stale: Invalidated = unknown.map(|it| it.invalidates()).collect();
            assert_eq!(stale, Invalidated::ATTACHMENTS | Invalidated::SPECIALIZATION);
            let again = serde_json::to_value(&program).unwrap();
            assert_eq!(again["format"], 1);
            assert!(serde_json::from_value::<Program>(again).unwrap() == program);
        }
    }

    /// The files hold forward.vert and forward.frag, with `LIGHTS` set to 8.
    #[test]
    fn format_2_opens_whole() {
        for program in stored(2) {
            let outputs = program.color_outputs().unwrap().iter();
            let outputs = outputs.map(|it| (it.location(), it.scalar_type(), it.components()));
            assert_eq!(Vec::from_iter(outputs), [(0, ScalarType::F32, 4)]);
            let lights =
                program.spec_constants().unwrap().find(|it| it.name() == Some("LIGHTS")).unwrap();
            let values = [lights.default_value(), lights.value()].map(|it| it.to_bits());
            assert_eq!((values, program.indexed_heaps()), ([4, 8], Some(Heaps::empty())));
            let color = program.parameter("lighting.lights[7].color").unwrap();
            assert_eq!(color.as_field().offset(), Some(16 + 7 * 32 + 16));

            let mut damaged = serde_json::to_value(&program).unwrap();
            damaged["additions"]["stages"][1]["color_outputs"][0]["location"] = 1.into();
            let error = serde_json::from_value::<Program>(damaged).unwrap_err();
            assert!(error.to_string().contains("checksum"), "{error}");
        }
    }
}

#[test]
fn color_outputs_without_a_location_are_reported_as_not_compared() {
    let mut it = Assembler::new();
    let output = it.variable(StorageClass::Output, it.float);
    let main = it.function(|it| it.mention(output));
    it.entry(ExecutionModel::Fragment, "main", main, &[output]);
    let before = Module::from_vec(it.words()).unwrap();
    it.constant(7);
    let after = Module::from_vec(it.words()).unwrap();
    let [old, new] = [before, after].map(|it| Program::builder(it.entry_points()).link().unwrap());
    let changes = Vec::from_iter(old.changes(&new).map(|it| (it.kind(), it.invalidates())));
    assert_eq!(changes, [(ChangeKind::Unknown, Invalidated::ATTACHMENTS)]);
}
