//! What linking checks beyond a layout.

use spirv_lens::error::Detail;
use spirv_lens::spirv::{ExecutionModel, Op, StorageClass};
use spirv_lens::{ErrorKind, Module, PipelineLayout};

use crate::support::assembler::Assembler;
use crate::support::program::{link, listing};
use crate::support::{assert_error, fixture};

const MISMATCH: ErrorKind = ErrorKind::InterfaceMismatch;

#[test]
fn one_name_at_two_offsets_is_refused_unless_it_is_meant() {
    let modules =
        ["vert", "frag"].map(|stage| fixture(&format!("compiler-habits/stages-disagree.{stage}")));
    let builder = PipelineLayout::builder(modules.iter().flat_map(Module::entry_points));
    builder.build().unwrap();
    let error = assert_error(builder.link(), MISMATCH, &["`jitter` is at byte 64", "byte 0"]);
    let offsets = error.details().iter().filter_map(|detail| match detail {
        Detail::OffsetMismatch { binding: Some((0, 0)), name, offsets, .. } => {
            Some((name.as_str(), *offsets))
        }
        _ => None,
    });
    assert_eq!(Vec::from_iter(offsets), [("projection", [0, 16]), ("jitter", [64, 0])]);

    assert_error(
        builder.clone().allow_aliasing("Camra").link(),
        ErrorKind::NotFound,
        &["`Camera`"],
    );
    let program = builder.allow_aliasing("Camera").link().unwrap();
    assert_error(
        program.parameter("jitter"),
        ErrorKind::Ambiguous,
        &["`@0.0#0.jitter`", "`@0.0#1.jitter`"],
    );
    assert_eq!(program.parameter("@0.0#1.jitter").unwrap().as_field().offset(), Some(0));
    assert_eq!(listing(&program).len(), 1 + 4);
}

#[test]
fn all_findings_come_at_once() {
    let modules = [fixture("compiler-habits/stages-disagree.vert"), fixture("forward.frag")];
    let error = link(&modules).unwrap_err();
    let has = |wanted: fn(&Detail) -> bool| error.details().iter().any(wanted);
    assert!(
        has(|it| matches!(it, Detail::LocationMismatch { .. }))
            && has(|it| matches!(it, Detail::BytesMismatch { .. })),
        "{error}"
    );
}

#[test]
fn a_stage_may_be_given_once() {
    let modules = ["forward.vert", "compiler-habits/stages-disagree.vert"].map(fixture);
    assert_error(link(&modules), ErrorKind::InvalidArgument, &["same stage"]);
}

#[test]
fn slang_entry_point_uniforms_collide_even_with_one_type() {
    let module = fixture("entry-points/slang-entry-uniforms.slang");
    let builder = PipelineLayout::builder(module.entry_points());
    assert_error(builder.link(), MISMATCH, &["push constants", "`zoom`", "`fade`"]);
    builder.allow_push_aliasing().link().unwrap();
}

/// A type, made in a module.
type Make = fn(&mut Assembler) -> u32;
const FLOAT: Make = |it| it.float;
const UINT: Make = |it| it.uint;
const VEC4: Make = |it| it.ty(Op::TypeVector, &[it.float, 4]);
const FLOATS: Make = |it| it.array(it.float, 1000, Some(4));

/// A stage with one block, whose members are a name, a type, an offset and whether it is loaded.
fn stage(
    model: ExecutionModel,
    class: StorageClass,
    members: &[(&str, Make, u32, bool)],
) -> Module<'static> {
    let mut it = Assembler::new();
    let types = Vec::from_iter(members.iter().map(|member| (member.1(&mut it), member.2)));
    let block = it.structure(&types);
    (0..).zip(members).for_each(|(index, member)| it.name_member(block, index, member.0));
    let variable = if class == StorageClass::PushConstant {
        it.variable(class, block)
    } else {
        it.bound(class, block, 0, 0)
    };
    it.name(variable, b"shared");
    let loaded = (0..).zip(&types).filter(|(index, _)| members[*index as usize].3);
    let loads = Vec::from_iter(
        loaded.map(|(index, &(ty, _))| (ty, it.pointer(class, ty), it.constant(index))),
    );
    let main = it.function(|it| {
        for (ty, pointer, index) in loads {
            let member = it.value(Op::AccessChain, pointer, &[variable, index]);
            it.value(Op::Load, ty, &[member]);
        }
    });
    it.entry(model, "main", main, &[]);
    Module::from_vec(it.words()).unwrap()
}

#[test]
fn only_bytes_that_both_use_must_have_one_type() {
    let links = |class, vertex: &[_], fragment: &[_]| {
        link(&[
            stage(ExecutionModel::Vertex, class, vertex),
            stage(ExecutionModel::Fragment, class, fragment),
        ])
        .map(drop)
    };
    for class in [StorageClass::StorageBuffer, StorageClass::PushConstant] {
        let whole =
            [("tint", VEC4, 0, true), ("gain", FLOAT, 16, true), ("spare", FLOAT, 20, false)];
        links(class, &whole, &[("gain", FLOAT, 16, true)]).unwrap();
        links(class, &whole, &[("color", VEC4, 0, true), ("other", UINT, 20, true)]).unwrap();
        assert_error(
            links(class, &whole, &[("gain", UINT, 16, true)]),
            MISMATCH,
            &["byte 16", "`f32`", "`u32`"],
        );
        assert_error(
            links(class, &whole, &[("time", FLOAT, 8, true)]),
            MISMATCH,
            &["`tint`", "`time`"],
        );
        assert_error(
            links(class, &whole, &[("spare", FLOAT, 16, true)]),
            MISMATCH,
            &["`spare` is at byte 20"],
        );
        assert_error(
            links(class, &[("all", FLOATS, 0, true)], &[("late", UINT, 3000, true)]),
            MISMATCH,
            &["byte 3000"],
        );
    }
    // Push ranges that are apart share no bytes, whatever their names.
    links(StorageClass::PushConstant, &[("tint", VEC4, 0, true)], &[("tint", VEC4, 16, true)])
        .unwrap();
}

#[test]
fn ray_stages_are_checked_as_they_are_grouped() {
    let module = fixture("entry-points/slang-hit-group.slang");
    let [start, lost, dark, ball, struck, flat] =
        ["start", "lost", "dark", "ball", "struck", "flat"]
            .map(|name| module.entry_point(name).unwrap());
    let [trip, shade] = [16, 4].map(|size| {
        start.ray_payloads().find(|it| it.ty().scalar_layout_size() == Some(size)).unwrap()
    });
    let builder = || PipelineLayout::builder(module.entry_points());
    builder()
        .traced_with(start, trip, [lost, struck, flat])
        .traced_with(start, shade, [dark])
        .hit_group([ball, struck])
        .link()
        .unwrap();

    let error = builder()
        .traced_with(start, trip, [dark])
        .hit_group([struck, flat, ball])
        .link()
        .unwrap_err();
    let stages = error.details().iter().map(|detail| match detail {
        Detail::PayloadMismatch { input, output: Some(output), .. } => {
            format!("{} to {}", output.stage(), input.stage())
        }
        other => panic!("{other}"),
    });
    assert_eq!(Vec::from_iter(stages), ["RAYGEN to MISS", "INTERSECTION to ANY_HIT"]);
    assert_error(builder().hit_group([lost]).link(), ErrorKind::InvalidArgument, &["`lost`"]);
    assert_error(
        builder().traced_with(dark, trip, [lost]).link(),
        ErrorKind::InvalidArgument,
        &["not a payload"],
    );
}

#[test]
fn a_mesh_payload_needs_a_task_stage() {
    let (mesh, fragment) =
        (fixture("compiler-habits/task-payload-reader.mesh"), fixture("stages/tint-input.frag"));
    assert_error(link(&[mesh.clone(), fragment.clone()]), MISMATCH, &["`payload`"]);
    link(&[fixture("stages/four-tints.task"), mesh, fragment]).unwrap();
}
