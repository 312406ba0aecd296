//! Which declarations depend on specialization constants, and on which.

use super::places::Step;
use super::trace::{Traced, Tracer};
use crate::binary::{HEADER_WORDS, Id, instruction_at, instructions};
use crate::grammar::Opcode;
use crate::index::{IdMap, Key};
use crate::resource::{Declarations, EntryRow};

/// Marks the specialization constants, and the constants, types and variables built from them.
pub(super) fn specialized_ids(words: &[u32], declarations: &Declarations) -> IdMap<bool> {
    let mut specialized = IdMap::for_module(words);
    for spec in &declarations.specs {
        *specialized.get_mut(spec.id.0) = true;
    }
    for instruction in instructions(&words[..declarations.end], HEADER_WORDS as u32) {
        let Some(result) = instruction.result_id() else { continue };
        let mut depends = instruction.result_type().is_some_and(|ty| specialized.get(ty.0));
        if instruction.opcode() != Opcode::Constant {
            instruction.for_each_input(|id| depends |= specialized.get(id.0));
        }
        *specialized.get_mut(result.0) |= depends;
    }
    specialized
}

impl Tracer<'_> {
    /// Completes the current list, which starts at `start`, with the declarations that shape an
    /// entry point without being in its code, and with all that the listed ones are built from.
    pub(super) fn add_dependencies(&mut self, entry: &EntryRow, start: usize) -> Traced {
        let (words, index) = (self.words, &self.declarations.index);
        entry.interface.of(words).iter().try_for_each(|&id| self.note_specialized(Id(id)))?;
        self.declarations.workgroup_size.map_or(Ok(()), |id| self.note_specialized(id.into()))?;
        for mode in index.walk(index.annotations_of(entry.function)) {
            let instruction = instruction_at(words, mode.offset);
            if let Some(instruction) = instruction.filter(|_| mode.key == Key::EXECUTION_MODE) {
                self.ledger.budget.spend(instruction.words().len())?;
                instruction.try_for_each_input(|id| self.note_specialized(id))?;
            }
        }
        // The list is its own queue: it holds each declaration once.
        let mut at = start;
        while let Some(&effect) = self.ledger.effects.get(at) {
            at += 1;
            let Step::Declaration(id) = self.ledger.places[effect.place].step else { continue };
            let Some(definition) = index.definition(words, id) else { continue };
            self.ledger.budget.spend(definition.words().len())?;
            definition.result_type().map_or(Ok(()), |ty| self.note_specialized(ty.into()))?;
            definition.try_for_each_input(|id| self.note_specialized(id))?;
        }
        Ok(())
    }
}
