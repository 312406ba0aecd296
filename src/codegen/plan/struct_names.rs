//! A distinct name for the struct of each record.
//!
//! Records that share a name are told apart by where they are used, because that stays the same
//! when their members change. Each record has four candidates, from the plainest: its name, and its
//! name with that of its shader, of its variable, and of both. It takes the first that no other
//! record has at the same rank. Records that even the last does not tell apart are *tied*. They are
//! numbered in the order of their contents, so no name depends on the order of declaration.

use std::collections::HashMap;

use crate::codegen::model::form::{Core, Form};
use crate::codegen::model::{Model, RecordId};
use crate::codegen::names::case::type_case;
use crate::codegen::names::scope::Scope;

const RANKS: usize = 4;

type Candidates = [String; RANKS];

/// For each rank, how many records have each name as their candidate.
type Counts<'a> = [HashMap<&'a str, usize>; RANKS];

/// One name for each record.
pub(super) fn choose(model: &Model, scope: &mut Scope) -> Vec<String> {
    let all: Vec<Candidates> = (0..model.records.len()).map(|id| candidates(model, id)).collect();
    let mut counts = Counts::default();
    for candidates in &all {
        for (rank, name) in candidates.iter().enumerate() {
            *counts[rank].entry(name).or_default() += 1;
        }
    }
    let mut names = Vec::new();
    let mut is_tied = Vec::new();
    for candidates in &all {
        let unique = plainest_unique(candidates, &counts);
        let name = unique.unwrap_or(&candidates[RANKS - 1]).to_owned();
        names.push(name);
        is_tied.push(unique.is_none());
    }

    let mut order: Vec<RecordId> = (0..names.len()).collect();
    order.sort_by_cached_key(|&id| (is_tied[id], contents_of(model, id)));
    let distinct = scope.claim_all(order.iter().map(|&id| names[id].clone()));
    for (id, name) in order.into_iter().zip(distinct) {
        names[id] = name;
    }
    names
}

fn candidates(model: &Model, id: RecordId) -> Candidates {
    let name = &model.records[id].name;
    let notes = &model.notes[id];
    let shader = type_case(&model.shaders[notes.shader].name);
    let place = type_case(&notes.place);
    [
        name.clone(),
        format!("{name}{shader}"),
        format!("{name}{place}"),
        format!("{name}{shader}{place}"),
    ]
}

fn plainest_unique<'a>(candidates: &'a Candidates, counts: &Counts<'_>) -> Option<&'a str> {
    for (rank, name) in candidates.iter().enumerate() {
        let is_shared = counts[rank][name.as_str()] > 1;
        // `Light` in the shader `frag` must leave `LightFrag` to a struct that is really called so.
        let is_name_of_another = rank > 0 && counts[0].contains_key(name.as_str());
        if !is_shared && !is_name_of_another {
            return Some(name);
        }
    }
    None
}

/// A member or a runtime array, in terms that do not depend on the ids of records.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Part<'a> {
    offset: u64,
    name: Option<&'a str>,
    /// Only a runtime array has one.
    stride: Option<u64>,
    /// The name and the size of the struct in it.
    inner: Option<(&'a str, u64)>,
    /// With 0 for the id of that struct.
    form: Form,
}

fn contents_of(model: &Model, id: RecordId) -> Vec<Part<'_>> {
    let record = &model.records[id];
    let mut parts = Vec::new();
    for member in &record.members {
        parts.push(part(model, member.offset, member.name.as_deref(), None, &member.form));
    }
    if let Some(tail) = &record.tail {
        let element = &tail.element;
        parts.push(part(model, tail.offset, tail.name.as_deref(), element.stride, &element.form));
    }
    parts
}

fn part<'a>(
    model: &'a Model,
    offset: u64,
    name: Option<&'a str>,
    stride: Option<u64>,
    form: &Form,
) -> Part<'a> {
    let mut part = Part { offset, name, stride, inner: None, form: form.clone() };
    if let Core::Record(id) = form.core {
        let inner = &model.records[id];
        part.inner = Some((&inner.name, inner.declared_size));
        part.form.core = Core::Record(0);
    }
    part
}
