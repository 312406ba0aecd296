//! Which variant keeps a family from having one layout.

use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::PipelineLayout;

/// Names the first variant with which the layout fails as it does with all `count` of them.
///
/// `build` gives the layout for the first few variants. It is called about log₂ `count` times.
pub(super) fn blame(
    error: Error,
    count: usize,
    build: impl Fn(usize) -> Result<PipelineLayout>,
) -> Error {
    let fails = |variants: usize| build(variants).err().filter(|it| it.kind() == error.kind());
    // An override that fits no binding, or a fault in the builder's own stages, is no variant's.
    if error.kind() == ErrorKind::NotFound || fails(0).is_some() {
        return error;
    }
    let variants = Vec::from_iter(0..count);
    let first = variants.partition_point(|&variant| fails(variant + 1).is_none());
    // That error names fewer variables than the one for all variants.
    match fails(first + 1) {
        Some(own) if first < count => own.in_variant(first),
        _ => error,
    }
}
