//! Whether stages agree on a buffer's contents. The answers are in the first lines of fixtures/paths.

use spirv_lens::error::Detail;
use spirv_lens::{DescriptorType, ErrorKind, Module, Program, Stages};

use crate::support::program::link;
use crate::support::{assert_error, fixture};

const MISMATCH: ErrorKind = ErrorKind::InterfaceMismatch;

fn modules<const N: usize>(names: [&str; N]) -> [Module<'static>; N] {
    names.map(|name| fixture(&format!("paths/{name}")))
}

#[test]
fn slang_s_untyped_buffers_may_be_read_as_different_types() {
    let both = Stages::VERTEX | Stages::FRAGMENT;
    let handles = link(&modules(["slang-handles-in-two-stages.slang"])).unwrap();
    assert_eq!(handles.resource_at(0, 2).unwrap().stages(), both);

    let [raw] = modules(["slang-byte-buffer-in-two-stages.slang"]);
    // Each stage may also come from a module of its own.
    let copy = Module::from_vec(raw.words().to_vec()).unwrap();
    for fragment in [&raw, &copy] {
        let stages = [raw.entry_point("vs").unwrap(), fragment.entry_point("fs").unwrap()];
        let arena = Program::builder(stages).link().unwrap().resource("arena").unwrap();
        assert_eq!(
            (arena.set(), arena.binding(), arena.descriptor_type(), arena.stages()),
            (0, 0, DescriptorType::StorageBuffer, both)
        );
    }
    let typed = link(&modules(["slang-typed-buffers-clash.slang"]));
    assert_error(typed, MISMATCH, &["`heights`", "`labels`", "allow_aliasing"]);
}

#[test]
fn stages_must_agree_on_what_lies_behind_a_pointer() {
    let pair = modules(["pointees-disagree.vert", "pointees-disagree.frag"]);
    let builder = Program::builder(pair.iter().flat_map(Module::entry_points));
    let error = assert_error(builder.link(), MISMATCH, &[]);
    let offsets = error.details().iter().filter_map(|detail| match detail {
        Detail::OffsetMismatch { name, offsets, .. } => Some((name.as_str(), *offsets)),
        _ => None,
    });
    let stated = [("lights[].all[1]", [16, 32]), ("lights[].all[].color", [0, 16])];
    assert_eq!(Vec::from_iter(offsets), stated);
    builder.allow_aliasing("frame").link().unwrap();

    let typed = link(&modules(["pointees-disagree.vert", "pointee-type.frag"]));
    assert_error(typed, MISMATCH, &["`color` (`vec4<u32>`) behind `lights`"]);
}

#[test]
fn whole_arrays_are_compared() {
    assert_error(link(&modules(["long-array.vert", "long-array.frag"])), MISMATCH, &["byte 400"]);
    let late = link(&modules(["late-element.vert", "late-element.frag"]));
    assert_error(late, MISMATCH, &["byte 8012", "`kind`"]);
    link(&modules(["late-element.vert", "late-element-apart.frag"])).unwrap();
}
