//! The record of a vertex, with the offsets of [`EntryPoint::vertex_input`].

use spirv::StorageClass;

use super::OmissionCause;
use super::lower::assemble;
use super::model::{Axis, Core, Form, Member, Model, Record, size_of_scalar};
use super::names::{clipped, type_case};
use super::omission::Refusal;
use crate::error::{Error, ErrorKind};
use crate::limits::Budget;
use crate::reflect::EntryPoint;
use crate::reflect::compilers::{slang, source_names};
use crate::reflect::interface::leaves::{Leaf, leaves_within};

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
    let attributes = input.attributes();
    let mut placed = Vec::new();
    for leaf in leaves {
        let at = attributes.partition_point(|attribute| attribute.location() <= leaf.location);
        let attribute = attributes[..at].last().ok_or(OmissionCause::UnknownLayout)?;
        let component =
            (leaf.cells().start - 4 * u64::from(attribute.location())) / u64::from(leaf.width());
        placed
            .push((leaf, u64::from(attribute.offset()) + component * size_of_scalar(leaf.scalar)));
    }
    let mut members = Vec::new();
    // The columns of a matrix and the elements of an array are one field, where they lie side by side.
    for run in placed.chunk_by(|(a, start), (b, next)| {
        (a.variable, a.member, a.scalar, a.length) == (b.variable, b.member, b.scalar, b.length)
            && start + size(a) == *next
    }) {
        let (leaf, offset) = run[0];
        let mut form = Form::from(match leaf.length {
            1 => Core::Scalar(leaf.scalar),
            length => Core::Vector(leaf.scalar, length.into()),
        });
        form.axes.extend(
            (run.len() > 1).then(|| Axis { length: run.len() as u64, stride: size(&leaf) }),
        );
        let name = leaf.declared_member().and_then(|member| member.name()).or(leaf.variable.name());
        let name = name.map(|name| clipped(source_names::of_input(name)).to_owned());
        members.push(Member { name, index: leaf.location, offset, form });
    }
    drop_shared_parameter(&mut members);
    let own = if entry.name() == "main" { "" } else { clipped(entry.name()) };
    let record = assemble(
        model,
        type_case(&format!("{} {own} input", clipped(shader))),
        members,
        Vec::new(),
    )?;
    Ok(Some(Record { vertex_stride: Some(input.stride().into()), ..record }))
}

fn size(leaf: &Leaf<'_>) -> u64 {
    u64::from(leaf.length) * size_of_scalar(leaf.scalar)
}

/// Turns `input.position` into `position`, if all inputs come from that parameter.
fn drop_shared_parameter(members: &mut [Member]) {
    fn split(member: &Member) -> Option<(&str, &str)> {
        slang::split_input(member.name.as_deref()?)
    }
    let parameter = |member| split(member).map(|(parameter, _)| parameter);
    let first = members.first().and_then(parameter);
    if first.is_some() && members.iter().all(|member| parameter(member) == first) {
        for member in members {
            member.name = split(member).map(|(_, field)| field.to_owned());
        }
    }
}

fn cause_of(error: Error) -> OmissionCause {
    match error.kind() {
        ErrorKind::Conflict => OmissionCause::Overlap,
        ErrorKind::LimitExceeded => OmissionCause::LimitExceeded,
        _ => OmissionCause::UnknownLayout,
    }
}
