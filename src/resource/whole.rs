//! The checks that need the whole module.

use super::variable::Role;
use super::{Declarations, EntryRow, Features};
use crate::binary::{HEADER_WORDS, Id, instruction_at, instructions, truncated};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::Opcode;
use crate::index::{Index, Meaning};
use crate::limits::{Budget, too_much_work};
use crate::op;

/// Checks the references that point forwards. A file that was cut between two instructions has
/// only whole ones, so these are what shows the cut.
pub(crate) fn check_whole(words: &[u32], declarations: &Declarations) -> Result<()> {
    let Declarations { index, types, entries, features, .. } = declarations;
    if !features.contains(Features::MEMORY_MODEL) {
        return Err(truncated("it has no OpMemoryModel", words.len()));
    }
    if entries.is_empty() {
        check_without_entry_points(words, declarations)?;
    }
    for entry in entries.iter() {
        check_interface(words, index, entry)?;
    }
    if index.has_guesses {
        check_guesses(words, declarations)?;
    }
    check_shared_members(words, declarations)?;
    if let Some(pointer) = types.unresolved_pointer(index, words) {
        let message = format!("pointer type {pointer} is declared forward but is not defined");
        return Err(Error::new(ErrorKind::InvalidId, message).at(declarations.end as u32));
    }
    Ok(())
}

/// An entry point lists only global variables. An unknown opcode may define one.
fn check_interface(words: &[u32], index: &Index, entry: &EntryRow) -> Result<()> {
    for &id in entry.interface.of(words) {
        if matches!(index.meaning(Id(id)), Meaning::Variable(_) | Meaning::Guessed) {
            continue;
        }
        if let Some(user) = instruction_at(words, entry.offset) {
            return Err(index.not_a("a global variable", Id(id), user));
        }
    }
    Ok(())
}

/// Only a library or a data graph may lack entry points. No entry point then shows that functions
/// are missing, so every target of a name or decoration must exist instead.
#[cold]
fn check_without_entry_points(words: &[u32], declarations: &Declarations) -> Result<()> {
    let Declarations { index, features, .. } = declarations;
    let all = instructions(words, HEADER_WORDS as u32);
    let count = |opcode| all.clone().filter(|instruction| instruction.opcode() == opcode).count();
    let is_whole_graph = features.contains(Features::GRAPH)
        && count(Opcode::GraphEndARM) >= count(Opcode::GraphARM).max(1);
    if !features.contains(Features::LINKAGE) && !is_whole_graph {
        let evidence = "it has no entry point, and is not a `Linkage` library";
        return Err(truncated(evidence, words.len()));
    }
    for instruction in all {
        let opcode = instruction.opcode();
        if !opcode.is_decoration() && opcode != Opcode::Name {
            continue;
        }
        let target = Id(instruction.word(1));
        if !index.may_be_defined(target) && index.any_definition(words, target).is_none() {
            let evidence = format!("{} is not defined", index.describe(words, target));
            return Err(truncated(evidence, words.len()));
        }
    }
    Ok(())
}

/// An id that was taken for an unknown opcode's result, and used as a type or as an array's length,
/// must not turn out to be defined later.
#[cold]
fn check_guesses(words: &[u32], Declarations { index, types, .. }: &Declarations) -> Result<()> {
    const CAUSE: &str = "this id is used before its definition";
    for row in &types.rows {
        let Some(definition) = index.definition(words, row.id) else { continue };
        if let Some(op::TypeArray { length, .. }) = definition.decode() {
            let Some(length) = index.definition(words, length) else { continue };
            if length.offset() > definition.offset() {
                return Err(length.error(ErrorKind::InvalidId, CAUSE));
            }
        } else if index.type_row(row.id).is_none() {
            // The row was made for a guess, and the real definition is not that of a type.
            return Err(definition.error(ErrorKind::InvalidId, CAUSE));
        }
    }
    Ok(())
}

/// Refuses a module in which many variables share one wide struct. Accessors go through a
/// variable's members, so asking about all such variables would take quadratic time.
fn check_shared_members(words: &[u32], declarations: &Declarations) -> Result<()> {
    let Declarations { types, variables, entries, .. } = declarations;
    let mut budget = Budget::for_analysis(words.len());
    // Nearly every module would pass even if each variable had all members of all structs.
    let listings: usize = entries.iter().map(|entry| entry.interface.range().len()).sum();
    let upper_bound = types.members.len().saturating_mul(variables.len() + listings);
    if budget.clone().spend(upper_bound).is_ok() {
        return Ok(());
    }
    // An input, an output or the like is gone through again for each entry point that lists it.
    let listed = entries
        .iter()
        .flat_map(|entry| declarations.listed(words, entry))
        .map(|row| &variables[row as usize])
        .filter(|variable| variable.role != Role::Binding);
    for variable in variables.iter().chain(listed) {
        let members = types.members_of(types.without_arrays(variable.ty));
        // Few accessors go through the members of a buffer, and those take one cheap step for each.
        let members_per_step = if variable.role == Role::Binding { 16 } else { 1 };
        if budget.spend(members.len() / members_per_step).is_err() {
            let error = too_much_work("counting the members in all variables");
            return Err(error.at(declarations.end as u32));
        }
    }
    Ok(())
}
