//! The checks that need the whole module.

use super::declarations::Declarations;
use super::variable::{Role, VariableRow};
use crate::binary::{HEADER_WORDS, Id, instruction_at, instructions, truncated};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::Opcode;
use crate::index::Meaning;
use crate::limits::{Budget, too_much_work};

/// Checks the references that point forwards, which is how a cut between instructions shows.
pub(crate) fn check_whole(words: &[u32], declarations: &Declarations) -> Result<()> {
    let Declarations { index, types, entries, features, .. } = declarations;
    if !features.has_memory_model() {
        return Err(truncated("it has no OpMemoryModel", words.len()));
    }
    if entries.is_empty() {
        check_without_entry_points(words, declarations)?;
    }
    for entry in entries.iter() {
        let is_variable =
            |id| index.variable_row(Id(id)).is_some() || index.meaning(Id(id)) == Meaning::Guessed;
        let stray = entry.interface.of(words).iter().find(|&&id| !is_variable(id));
        if let Some((&id, user)) =
            stray.and_then(|id| Some((id, instruction_at(words, entry.offset)?)))
        {
            return Err(index.not_a("a global variable", Id(id), user));
        }
    }
    if index.has_guesses {
        check_guesses(words, declarations)?;
    }
    check_shared_members(words, declarations)?;
    match types.unresolved_pointer(index, words) {
        Some(pointer) => {
            let message = format!("pointer type {pointer} is declared forward but is not defined");
            Err(Error::new(ErrorKind::InvalidId, message).at(declarations.end as u32))
        }
        None => Ok(()),
    }
}

/// Only a library or a data graph may lack entry points, and then all its targets must exist.
#[cold]
fn check_without_entry_points(words: &[u32], declarations: &Declarations) -> Result<()> {
    let all = || instructions(words, HEADER_WORDS as u32);
    let count = |opcode| all().filter(|instruction| instruction.opcode() == opcode).count();
    let is_whole_graph = declarations.features.is_graph()
        && count(Opcode::GraphEndARM) >= count(Opcode::GraphARM).max(1);
    if !declarations.features.is_library() && !is_whole_graph {
        return Err(truncated(
            "it has no entry point, and is not a `Linkage` library",
            words.len(),
        ));
    }
    let has_target = |opcode: Opcode| {
        opcode.is_decoration() || matches!(opcode, Opcode::Name | Opcode::GraphEntryPointARM)
    };
    let targets = all().filter(|instruction| has_target(instruction.opcode()));
    match targets.map(|instruction| Id(instruction.word(1))).find(|&id| {
        !declarations.index.may_be_defined(id)
            && declarations.index.any_definition(words, id).is_none()
    }) {
        Some(id) => Err(truncated(
            format!("{} is not defined", declarations.index.describe(words, id)),
            words.len(),
        )),
        None => Ok(()),
    }
}

/// An id that passed for an unknown opcode's result, as a type or a length, must not be defined later.
#[cold]
fn check_guesses(words: &[u32], Declarations { index, types, .. }: &Declarations) -> Result<()> {
    for row in &types.rows {
        let Some(own) = index.definition(words, row.id) else { continue };
        let late = match own.opcode() {
            Opcode::TypeArray => index
                .definition(words, Id(own.word(3)))
                .filter(|length| length.offset() > own.offset()),
            _ => Some(own).filter(|_| index.type_row(row.id).is_none()),
        };
        if let Some(late) = late {
            return Err(late.error(ErrorKind::InvalidId, "this id is used before its definition"));
        }
    }
    Ok(())
}

/// Accessors go through a variable's members, so many variables of one wide struct cost their product.
#[inline]
fn check_shared_members(words: &[u32], declarations: &Declarations) -> Result<()> {
    let Declarations { types, variables, entries, .. } = declarations;
    let mut budget = Budget::for_analysis(words.len());
    let listings: usize = entries.iter().map(|entry| entry.interface.range().len()).sum();
    if budget.clone().spend(types.members.len().saturating_mul(variables.len() + listings)).is_ok()
    {
        return Ok(());
    }
    let listed = entries
        .iter()
        .flat_map(|entry| declarations.listed(words, entry))
        .map(|row| &variables[row as usize]);
    let is_per_entry = |variable: &&VariableRow| variable.role != Role::Binding;
    (variables.iter().chain(listed.filter(is_per_entry)))
        .try_for_each(|variable| {
            budget.spend(types.members_of(types.without_arrays(variable.ty)).len())
        })
        .map_err(|_| {
            too_much_work("counting the members in all variables").at(declarations.end as u32)
        })
}
