//! Pairs of stages, and whether the first feeds the second, as the fixtures' sources say.

use spirv_lens::error::{Detail, Mismatch};
use spirv_lens::{EntryPoint, ErrorKind};

pub struct Pair {
    pub stages: [&'static str; 2],
    pub mismatch: Option<Mismatch>,
    /// Whether the validation layer gives the same verdict on lavapipe. That lacks the NV stages,
    /// and the layer checks less than the specification demands.
    pub is_confirmable: bool,
}

const fn confirmable(first: &'static str, next: &'static str, mismatch: Option<Mismatch>) -> Pair {
    Pair { stages: [first, next], mismatch, is_confirmable: true }
}

const fn by_specification(
    first: &'static str,
    next: &'static str,
    mismatch: Option<Mismatch>,
) -> Pair {
    Pair { stages: [first, next], mismatch, is_confirmable: false }
}

const PLAIN_INPUT: &str = "compiler-habits/per-primitive-unmarked-input.frag";
const PRIMITIVE_INPUT: &str = "stages/per-primitive-input.frag";
const PRIMITIVE_OUTPUT: &str = "compiler-habits/per-primitive-output.mesh";
const PRIMITIVE_BLOCK: &str = "stages/per-primitive-block.frag";
const READER: &str = "compiler-habits/task-payload-reader.mesh";
const GEOMETRY: &str = "compiler-habits/built-in-block-mismatch.geom";

pub const PAIRS: [Pair; 21] = [
    confirmable(PRIMITIVE_OUTPUT, PLAIN_INPUT, Some(Mismatch::PerPrimitive)),
    confirmable(PRIMITIVE_OUTPUT, PRIMITIVE_INPUT, None),
    // The layer does not see `PerPrimitiveEXT` on a block's members.
    by_specification(PRIMITIVE_OUTPUT, PRIMITIVE_BLOCK, None),
    by_specification(READER, PRIMITIVE_BLOCK, Some(Mismatch::PerPrimitive)),
    confirmable(READER, PLAIN_INPUT, None),
    confirmable(READER, PRIMITIVE_INPUT, Some(Mismatch::PerPrimitive)),
    by_specification("stages/whole-block.vert", PRIMITIVE_INPUT, Some(Mismatch::PerPrimitive)),
    confirmable("compiler-habits/task-payload-too-small.task", READER, Some(Mismatch::Type)),
    confirmable("stages/no-payload.task", READER, Some(Mismatch::Missing)),
    confirmable("stages/four-tints.task", READER, None),
    confirmable("stages/four-tints.task", PRIMITIVE_OUTPUT, None),
    confirmable("stages/no-payload.task", PRIMITIVE_OUTPUT, None),
    by_specification("stages/four-counts.task", READER, Some(Mismatch::Type)),
    confirmable("compiler-habits/built-in-block-mismatch.vert", GEOMETRY, Some(Mismatch::Type)),
    confirmable("stages/whole-block.vert", GEOMETRY, None),
    by_specification("stages/no-position.vert", GEOMETRY, Some(Mismatch::Missing)),
    by_specification("compiler-habits/passthrough-geometry.geom", PLAIN_INPUT, None),
    confirmable(GEOMETRY, PLAIN_INPUT, Some(Mismatch::Missing)),
    by_specification(
        "compiler-habits/nv-task-block.task",
        "compiler-habits/nv-task-block.mesh",
        None,
    ),
    by_specification("compiler-habits/per-view-output.mesh", PLAIN_INPUT, None),
    by_specification("stages/per-view-block.mesh", PLAIN_INPUT, None),
];

/// The one mismatch that `check_feeds` finds.
pub fn mismatch(first: EntryPoint<'_>, next: EntryPoint<'_>) -> Option<Mismatch> {
    let error = first.check_feeds(next).err()?;
    assert_eq!(error.kind(), ErrorKind::InterfaceMismatch, "{error}");
    match error.details() {
        [
            Detail::LocationMismatch { cause, .. }
            | Detail::BuiltInMismatch { cause, .. }
            | Detail::PayloadMismatch { cause, .. },
        ] => Some(*cause),
        _ => panic!("{error}"),
    }
}
