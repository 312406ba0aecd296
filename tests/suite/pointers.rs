//! Memory behind device addresses. The answers are in the first lines of fixtures/pointers.

use spirv_lens::program::{BarrierScope, ChangeKind, Invalidated, Place, SharedSet};
use spirv_lens::vulkan::{AccessMask, PipelineStages};
use spirv_lens::{Access, ErrorKind, Program, Stages};

use crate::support::program::link;
use crate::support::{assert_error, fixture};

const INVALID: ErrorKind = ErrorKind::InvalidArgument;
const BOTH: Access = Access::READ.union(Access::WRITE);

fn linked(names: &[&str]) -> Program {
    link(&Vec::from_iter(names.iter().map(|name| fixture(&format!("pointers/{name}"))))).unwrap()
}

fn assert_accesses(program: &Program, stated: &[(&str, Access)]) {
    let found =
        Vec::from_iter(program.pointers().map(|it| (it.path().to_owned(), it.access() & BOTH)));
    assert_eq!(
        found,
        Vec::from_iter(stated.iter().map(|&(path, access)| (path.to_owned(), access)))
    );
    for (path, access) in stated {
        assert_eq!(program.pointer(path).unwrap().access() & BOTH, *access, "{path}");
    }
}

fn offset(program: &Program, path: &str) -> u64 {
    let value = program.parameter(path).unwrap();
    assert_eq!((value.place(), value.path()), (Place::Pointee, path));
    value.as_field().offset().unwrap()
}

#[test]
fn each_pointer_has_its_own_access() {
    for suffix in ["", ".optimized"] {
        let cull = linked(&[&format!("cull.slang{suffix}")]);
        let stated = [
            ("pc.instances", Access::READ),
            ("pc.draws", Access::WRITE),
            ("pc.counts", BOTH),
            ("pc.spare", Access::empty()),
        ];
        assert_accesses(&cull, &stated);
        let reading =
            BarrierScope::new(PipelineStages::COMPUTE_SHADER, AccessMask::SHADER_STORAGE_READ);
        assert_eq!(cull.pointer("pc.instances").unwrap().barrier_scope(), reading);
        let all = cull.pointers().map(|it| it.barrier_scope()).reduce(BarrierScope::union);
        assert_eq!(all, Some(cull.device_address_scope()));

        let chain = linked(&[&format!("chain.comp{suffix}")]);
        assert_accesses(
            &chain,
            &[
                ("pc.scene", Access::READ),
                ("pc.scene.lamps", Access::READ),
                ("pc.scene.sums", Access::WRITE),
            ],
        );
    }
}

#[test]
fn a_recursive_type_ends_and_counts_what_lies_beyond() {
    let read = Access::READ;
    let stated = [
        ("pc.head", read),
        ("pc.head.next", read),
        ("pc.head.data", Access::WRITE),
        ("pc.other", read),
        ("pc.other.next", Access::empty()),
        ("pc.other.data", read),
        ("pc.from", read),
        ("pc.from.data", read),
        ("pc.to", read),
        ("pc.to.data", Access::WRITE),
    ];
    let list = linked(&["list.comp"]);
    assert_accesses(&list, &stated);
    let far = format!("pc.head{}.data.all[3]", ".next".repeat(5000));
    assert_eq!(offset(&list, &far), 12);
}

#[test]
fn a_pointer_that_escapes_counts_as_every_unknown_access() {
    let stored = linked(&["stored-pointer.slang"]);
    for path in ["pc.a", "pc.table", "pc.table.slot"] {
        assert!(stored.pointer(path).unwrap().barrier_scope().writes(), "{path}");
    }
    let stages = linked(&["as-number.vert", "as-number.frag"]);
    assert_accesses(&stages, &[("pc.counts", BOTH), ("pc.spare", Access::READ)]);
    assert_eq!(stages.pointer("pc.counts").unwrap().stages(), Stages::VERTEX | Stages::FRAGMENT);
}

#[test]
fn paths_and_sizes_go_through_pointers() {
    let cull = linked(&["cull.slang"]);
    let instances = cull.pointer("pc.instances").unwrap();
    assert_eq!(
        (instances.stride(), instances.size_with(10), instances.alignment()),
        (Some(24), Ok(240), 4)
    );
    assert_eq!(
        ["pc.instances[3].radius", "pc.instances.mesh", "pc.counts[2]"].map(|it| offset(&cull, it)),
        [84, 16, 8]
    );
    let members = ["center", "radius", "mesh", "bucket"].map(|it| format!("pc.instances[0].{it}"));
    assert_eq!(Vec::from_iter(instances.parameters().map(|it| it.path().to_owned())), members);
    assert_error(cull.parameter("pc.instances[3].raduis"), ErrorKind::NotFound, &["`radius`"]);
    assert_error(cull.pointer("pc.plane"), INVALID, &["not a device address"]);

    let chain = linked(&["chain.comp"]);
    let lamps = chain.pointer("pc.scene.lamps").unwrap();
    assert_eq!(
        (lamps.stride(), lamps.size_with(3), lamps.alignment()),
        (Some(32), Ok(16 + 3 * 32), 16)
    );
    assert_eq!(
        ["pc.scene.lamps.all[2].color", "pc.scene.lamps[2].color"].map(|it| offset(&chain, it)),
        [96; 2]
    );
    assert_error(chain.pointer("pc.scene").unwrap().size_with(2), INVALID, &["one value"]);
    assert_error(chain.parameter("pc.scene[1].lamps"), ErrorKind::NotFound, &["no further rows"]);
}

#[test]
fn a_pointer_has_what_all_stages_that_follow_it_declare() {
    for (stages, path) in [
        (["pointee-part.vert", "pointee-part.frag"], "pc.object"),
        (["opaque-pointer.vert.slang", "opaque-pointer.frag.slang"], "pc.materials"),
    ] {
        for order in [stages, [stages[1], stages[0]]] {
            let program = linked(&order);
            assert_eq!(program.pointer(path).unwrap().size_with(1), Ok(32));
            assert_eq!(
                program.parameter(path).unwrap().as_field().pointee().unwrap().size(),
                Some(32)
            );
            assert_eq!(program.pointer(path).unwrap().parameters().count(), 2);
        }
    }
}

#[test]
fn an_address_must_be_aligned() {
    let scene = linked(&["chain.comp"]).pointer("pc.scene").unwrap();
    let lamps = scene.parameter("lamps").unwrap();
    let mut bytes = [7; 16];
    assert_error(
        lamps.write(&mut bytes, 0x1008_u64),
        INVALID,
        &["`pc.scene.lamps`", "16", "0x1008"],
    );
    #[cfg(feature = "serde")]
    assert_error(
        scene.write_rows(&mut bytes, [serde_json::json!({"lamps": 8})]),
        INVALID,
        &["multiple of 16"],
    );
    assert_eq!(bytes, [7; 16]);
    lamps.write(&mut bytes, 0x1010_u64).unwrap();
    lamps.write(&mut bytes, 0_u64).unwrap();
}

#[test]
fn a_reload_leaves_a_stale_address_and_moves_every_row() {
    let [old, new] =
        ["stale-address-before.slang", "stale-address-after.slang"].map(|it| linked(&[it]));
    let changes =
        Vec::from_iter(old.changes(&new).filter(|it| it.kind() == ChangeKind::ParameterMoved));
    assert!(!changes.is_empty());
    for change in changes {
        assert_eq!(
            (change.pointer(), change.invalidates()),
            (Some("pc.materials"), Invalidated::CONTENTS)
        );
        new.parameter(&change.path().unwrap().replace("[]", "[1]")).unwrap();
    }
    let mut push = [0; 16];
    let unset =
        new.parameter("pc").unwrap().carry_over(&mut push, &old.parameter("pc").unwrap(), &[1; 16]);
    assert_eq!((unset.unwrap(), &push[7..9]), (vec!["pc.materials".to_owned()], &[0, 1][..]));

    // A row was a tint and then an albedo. It is an albedo, a tint and a roughness.
    let [from, to] = [old, new].map(|it| it.pointer("pc.materials").unwrap());
    let rows = [1_u32, 2, 3, 4, 5, 6, 7, 8];
    let mut moved = [0_u32; 10];
    let short = to.carry_over(&mut [0; 39], &from, bytemuck::cast_slice(&rows));
    assert_error(short, INVALID, &["2 rows", "40 bytes"]);
    let unset =
        to.carry_over(bytemuck::cast_slice_mut(&mut moved), &from, bytemuck::cast_slice(&rows));
    assert_eq!(unset.unwrap(), ["pc.materials[0].rough", "pc.materials[1].rough"]);
    assert_eq!(moved, [4, 1, 2, 3, 0, 8, 5, 6, 7, 0]);
}

#[test]
fn a_shared_set_has_the_pointers_of_its_programs() {
    let program = link(&[fixture("mistakes/overrun-nested.comp")]).unwrap();
    let set = SharedSet::new(0, [&program]).unwrap();
    let paths = Vec::from_iter(set.pointers().map(|it| it.path().to_owned()));
    assert_eq!(
        (paths, set.pointer("blur.far").unwrap().access()),
        (vec!["blur.far".to_owned()], Access::WRITE)
    );
}

#[cfg(feature = "cli")]
#[test]
fn the_tool_lists_pointers() {
    let (_, text, _) = crate::cli::run("link pointers/chain.comp.spv", &[]);
    assert!(text.lines().any(|it| it.contains("pc.scene.sums") && it.contains("write")), "{text}");
    let (_, json, _) = crate::cli::run("link --json pointers/chain.comp.spv", &[]);
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        (&report["pointers"][1]["stride"], &report["pointers"][1]["alignment"]),
        (&32.into(), &16.into())
    );
}
