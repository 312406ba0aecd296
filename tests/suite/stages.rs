//! Whether one stage feeds the next, and the locations that unusual interfaces take.

use spirv_lens::error::{Detail, Mismatch};
use spirv_lens::spirv::Op;
use spirv_lens::vulkan::Format;
use spirv_lens::{EntryPoint, ErrorKind, Module, Stage};

use crate::support::assembler::instruction;
use crate::support::stage_pairs::{PAIRS, mismatch};
use crate::support::{assert_error, fixture};

fn main<'m>(module: &'m Module<'_>) -> EntryPoint<'m> {
    module.entry_point("main").unwrap()
}

#[test]
fn pairs_match_as_their_sources_say() {
    for pair in PAIRS {
        let [first, next] = pair.stages.map(fixture);
        assert_eq!(mismatch(main(&first), main(&next)), pair.mismatch, "{:?}", pair.stages);
    }
}

#[test]
fn a_mismatch_is_data() {
    let module = fixture("compiler-habits/slang-mesh-per-primitive.slang");
    let [mesh, fragment] = ["grow", "paint"].map(|name| module.entry_point(name).unwrap());
    let error =
        assert_error(mesh.check_feeds(fragment), ErrorKind::InterfaceMismatch, &["per primitive"]);
    let [Detail::LocationMismatch { location, component, input, output, cause, .. }] =
        error.details()
    else {
        panic!("{error}")
    };
    assert_eq!((*location, *component, *cause), (1, 0, Mismatch::PerPrimitive));
    assert_eq!((input.stage(), input.name()), (Stage::Fragment, Some("f.facet")));
    assert_eq!(output.as_ref().unwrap().stage(), Stage::Mesh);
}

#[test]
fn a_payload_that_is_declared_but_not_passed_is_missing() {
    let (task, mesh) =
        (fixture("stages/four-tints.task"), fixture("compiler-habits/task-payload-reader.mesh"));
    let mut words = task.words()[..5].to_vec();
    for found in task.instructions() {
        match found.opcode().as_raw() as u32 {
            emit if emit == Op::EmitMeshTasksEXT as u32 => {
                words.extend(instruction(emit, &found.words()[1..4]))
            }
            _ => words.extend(found.words()),
        }
    }
    assert_eq!(
        mismatch(main(&Module::from_vec(words).unwrap()), main(&mesh)),
        Some(Mismatch::Missing)
    );
}

#[test]
fn nv_and_ext_mesh_stages_do_not_mix() {
    let (task, mesh) = (
        fixture("compiler-habits/nv-task-block.task"),
        fixture("compiler-habits/per-primitive-output.mesh"),
    );
    assert_error(
        main(&task).check_feeds(main(&mesh)),
        ErrorKind::InvalidArgument,
        &["cannot directly follow"],
    );
}

#[test]
fn views_and_empty_structs_take_no_locations() {
    let runs = |name| {
        let module = fixture(name);
        let runs = main(&module).outputs().flat_map(|it| it.locations());
        Vec::from_iter(runs.map(|run| (run.start, run.end)))
    };
    assert_eq!(runs("compiler-habits/per-view-output.mesh"), [(0, 1), (1, 2)]);
    assert_eq!(runs("stages/per-view-block.mesh"), [(0, 3)]);
    assert_eq!(runs("compiler-habits/empty-struct-output.spvasm"), []);
}

#[test]
fn one_attribute_feeds_a_double_in_a_second_location() {
    let module = fixture("compiler-habits/double-in-second-location.vert");
    let input = main(&module).vertex_input().unwrap();
    let attributes =
        Vec::from_iter(input.attributes().iter().map(|it| (it.location(), it.format())));
    assert_eq!((attributes, input.stride()), (vec![(0, Format::R64G64B64A64Sfloat)], 32));
}
