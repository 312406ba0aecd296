//! Puts the parts of a struct in order, and checks that a Rust struct can hold them.

use crate::codegen::model::Model;
use crate::codegen::model::record::{Member, Record, Tail};
use crate::codegen::omission::OmissionCause::{LimitExceeded, Overlap};
use crate::codegen::omission::Refusal;
use crate::limits::GENERATED_BYTES;

/// The parts of a struct, in any order.
#[derive(Default)]
pub(super) struct Parts {
    pub(super) members: Vec<Member>,
    /// Its runtime arrays. A valid struct has one at most.
    pub(super) tails: Vec<Tail>,
}

/// A record of these parts, if they lie apart and a runtime array comes last.
pub(super) fn assemble(model: &Model, name: String, parts: Parts) -> Result<Record, Refusal> {
    let Parts { mut members, mut tails } = parts;
    // An empty struct comes before the member with which it shares an offset.
    members.sort_by_key(|member| (member.offset, model.data_size_of(&member.form)));
    for pair in members.windows(2) {
        check_ends_by(model, &pair[0], pair[1].offset)?;
        if model.tail_of(&pair[0].form).is_some() {
            return Err(overlap_of(&pair[0]));
        }
    }

    let last = members.last();
    tails.extend(last.and_then(|last| nested_tail(model, last)));
    if tails.len() > 1 {
        return Err(Overlap.into());
    }
    let tail = tails.pop();

    let mut data_size = last.map_or(0, |last| data_end(model, last));
    let mut declared_size = members.iter().map(|it| declared_end(model, it)).max().unwrap_or(0);
    if let Some(tail) = &tail {
        if let Some(last) = last {
            check_ends_by(model, last, tail.offset)?;
        }
        data_size = tail.offset;
        declared_size = tail.offset;
    }
    if data_size.max(declared_size) > GENERATED_BYTES {
        return Err(LimitExceeded.into());
    }
    Ok(Record { name, members, tail, vertex_stride: None, data_size, declared_size })
}

/// The runtime array that a member ends in, as a tail of the struct that holds the member.
fn nested_tail(model: &Model, member: &Member) -> Option<Tail> {
    let inner = model.tail_of(&member.form)?;
    Some(Tail {
        name: None,
        index: member.index,
        offset: member.offset + inner.offset,
        element: inner.element.clone(),
        is_nested: true,
    })
}

fn check_ends_by(model: &Model, member: &Member, offset: u64) -> Result<(), Refusal> {
    if data_end(model, member) > offset { Err(overlap_of(member)) } else { Ok(()) }
}

fn overlap_of(member: &Member) -> Refusal {
    Refusal::from(Overlap).within(member.name.as_deref(), member.index)
}

fn data_end(model: &Model, member: &Member) -> u64 {
    member.offset.saturating_add(model.data_size_of(&member.form))
}

fn declared_end(model: &Model, member: &Member) -> u64 {
    member.offset.saturating_add(model.declared_size_of(&member.form))
}
