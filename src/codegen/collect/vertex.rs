//! The record of a vertex, with the offsets of [`EntryPoint::vertex_input`].
//!
//! A stage's inputs come flattened to *leaves*: the scalars and vectors in its locations. Each leaf
//! gets its offset from the attribute that feeds it. The leaves of one input, such as the columns of
//! a matrix, are then joined into one member again.

use spirv::StorageClass;

use super::assemble::{Parts, assemble};
use crate::codegen::model::Model;
use crate::codegen::model::form::{Axis, Core, Form, size_of_scalar};
use crate::codegen::model::record::{Member, Record};
use crate::codegen::names::case::{clipped, type_case};
use crate::codegen::omission::{OmissionCause, Refusal};
use crate::error::{Error, ErrorKind};
use crate::limits::Budget;
use crate::pipeline::VertexAttribute;
use crate::reflect::EntryPoint;
use crate::reflect::compilers::{slang, source_names};
use crate::reflect::interface::leaves::{Leaf, leaves_within};

/// A leaf with its offset in the vertex.
struct PlacedLeaf<'m> {
    leaf: Leaf<'m>,
    offset: u64,
}

/// `None` for a stage without attributes.
pub(super) fn record(
    model: &Model,
    shader: &str,
    entry: EntryPoint<'_>,
    budget: &mut Budget,
) -> Result<Option<Record>, Refusal> {
    let leaves = leaves_within(entry, StorageClass::Input, budget).map_err(cause_of)?;
    if leaves.is_empty() {
        return Ok(None);
    }
    let input = entry.vertex_input().map_err(cause_of)?;
    let mut placed = Vec::new();
    for leaf in leaves {
        let offset = offset_of(&leaf, input.attributes()).ok_or(OmissionCause::UnknownLayout)?;
        placed.push(PlacedLeaf { leaf, offset });
    }
    let mut members: Vec<Member> = placed.chunk_by(is_continued_by).map(member_of).collect();
    drop_shared_parameter(&mut members);

    let parts = Parts { members, tails: Vec::new() };
    let record = assemble(model, record_name(shader, entry), parts)?;
    Ok(Some(Record { vertex_stride: Some(input.stride().into()), ..record }))
}

fn record_name(shader: &str, entry: EntryPoint<'_>) -> String {
    let entry_name = if entry.name() == "main" { "" } else { clipped(entry.name()) };
    type_case(&format!("{} {entry_name} input", clipped(shader)))
}

/// Where a leaf lies in the vertex. Several leaves may share the components of one attribute.
fn offset_of(leaf: &Leaf<'_>, attributes: &[VertexAttribute<'_>]) -> Option<u64> {
    debug_assert!(attributes.is_sorted_by_key(|attribute| attribute.location()));
    // A wide attribute reaches into the next location, so it may start before the leaf's.
    let started = attributes.partition_point(|attribute| attribute.location() <= leaf.location);
    let attribute = attributes[..started].last()?;
    // A location has four cells, and a component takes one or two.
    let cells_before = leaf.cells().start - 4 * u64::from(attribute.location());
    let components_before = cells_before / u64::from(leaf.width());
    Some(u64::from(attribute.offset()) + components_before * size_of_scalar(leaf.scalar))
}

/// Whether `next` is a further column or element of the same input, and lies right after `one`.
fn is_continued_by(one: &PlacedLeaf<'_>, next: &PlacedLeaf<'_>) -> bool {
    let is_same_input =
        one.leaf.variable == next.leaf.variable && one.leaf.member == next.leaf.member;
    let is_same_type = one.leaf.scalar == next.leaf.scalar && one.leaf.length == next.leaf.length;
    is_same_input && is_same_type && one.offset + size_of_leaf(&one.leaf) == next.offset
}

/// One member for a run of leaves that continue one another. A run of several is an array.
fn member_of(run: &[PlacedLeaf<'_>]) -> Member {
    let PlacedLeaf { leaf, offset } = &run[0];
    let mut form = Form::from(match leaf.length {
        1 => Core::Scalar(leaf.scalar),
        length => Core::Vector(leaf.scalar, length.into()),
    });
    if run.len() > 1 {
        form.axes.push(Axis { length: run.len() as u64, stride: size_of_leaf(leaf) });
    }
    Member { name: name_of(leaf), index: leaf.location, offset: *offset, form }
}

/// The name of the block member that a leaf is in, or else of its variable.
fn name_of(leaf: &Leaf<'_>) -> Option<String> {
    let member_name = leaf.declared_member().and_then(|member| member.name());
    let name = member_name.or(leaf.variable.name())?;
    Some(clipped(source_names::of_input(name)).to_owned())
}

fn size_of_leaf(leaf: &Leaf<'_>) -> u64 {
    u64::from(leaf.length) * size_of_scalar(leaf.scalar)
}

/// Turns `input.position` into `position`, if all inputs are fields of that one parameter.
fn drop_shared_parameter(members: &mut [Member]) {
    let mut shared = None;
    let mut fields = Vec::new();
    for member in members.iter() {
        let Some((parameter, field)) = member.name.as_deref().and_then(slang::split_input) else {
            return;
        };
        if *shared.get_or_insert(parameter) != parameter {
            return;
        }
        fields.push(field.to_owned());
    }
    for (member, field) in members.iter_mut().zip(fields) {
        member.name = Some(field);
    }
}

fn cause_of(error: Error) -> OmissionCause {
    match error.kind() {
        ErrorKind::Conflict => OmissionCause::Overlap,
        ErrorKind::LimitExceeded => OmissionCause::LimitExceeded,
        _ => OmissionCause::UnknownLayout,
    }
}
