//! A distinct name for the struct of each record.
//!
//! Records that share a name are told apart by where they are used, because that stays the same
//! when their members change. Each record has four candidates, from the plainest: its name, and its
//! name with that of its shader, of its variable, and of both. It takes the first that no other
//! record has at the same rank.

use std::collections::HashMap;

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
    scope.claim_all(all.iter().map(|candidates| plainest_unique(candidates, &counts).to_owned()))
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

/// If no candidate is unique this is the last, to which the scope then adds a number.
fn plainest_unique<'a>(candidates: &'a Candidates, counts: &Counts<'_>) -> &'a str {
    for (rank, name) in candidates.iter().enumerate() {
        let is_shared = counts[rank][name.as_str()] > 1;
        // `Light` in the shader `frag` must leave `LightFrag` to a struct that is really called so.
        let is_name_of_another = rank > 0 && counts[0].contains_key(name.as_str());
        if !is_shared && !is_name_of_another {
            return name;
        }
    }
    &candidates[RANKS - 1]
}
