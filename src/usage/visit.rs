//! What the tracer does for every instruction, whatever its opcode.

use spirv::Decoration;

use super::effects::Flags;
use super::filter::Selected;
use super::origins::Origin;
use super::places::Step;
use super::rules::names_by_location;
use super::trace::{Resolution, Traced, Tracer};
use crate::binary::{Id, Instruction, TypeId, ValueId, instruction_at};
use crate::grammar::Opcode;
use crate::types::TypeRow;

impl Tracer<'_> {
    /// The parameter is [`Self::follows_paths`]. Without paths, the loop fits in the registers.
    #[inline(never)]
    pub(super) fn visit_selected<const FOLLOWS_PATHS: bool>(&mut self, all: &[Selected]) -> Traced {
        let words = self.words;
        for &Selected { offset, marked_words } in all {
            if !self.visit_simple::<FOLLOWS_PATHS>(&words[offset as usize..], marked_words)? {
                let instruction = instruction_at(words, offset);
                instruction.map_or(Ok(()), |found| self.visit(found, marked_words))?;
            }
        }
        Ok(())
    }

    /// Most selected instructions are an access chain, or a load of plain data, whose only marked
    /// input is a pointer to one place. This does for those what [`Self::visit`] would, and returns
    /// false for all others.
    #[inline(always)]
    fn visit_simple<const FOLLOWS_PATHS: bool>(
        &mut self,
        words: &[u32],
        marked_words: u32,
    ) -> Traced<bool> {
        const RESULT_TYPE: u32 = 1 << 1;
        const POINTER: u32 = 1 << 3;
        let Some(&[first, ty, result, pointer]) = words.first_chunk() else { return Ok(false) };
        let Origin::One(mut place) = self.origins.of(Id(pointer)) else { return Ok(false) };
        if FOLLOWS_PATHS && self.needs_care() {
            return Ok(false);
        }
        match Opcode::from_raw(first as u16) {
            Opcode::Load if marked_words == POINTER => {
                self.ledger.record(place, Flags::NAMED | Flags::READ);
                return Ok(true);
            }
            Opcode::AccessChain if marked_words & !RESULT_TYPE == POINTER => {}
            _ => return Ok(false),
        }
        self.ledger.record(place, Flags::NAMED);
        if FOLLOWS_PATHS {
            for &index in words.get(4..(first >> 16) as usize).unwrap_or_default() {
                place = self.ledger.step(place, self.index_step(ValueId(index)))?;
            }
        }
        self.origins.set(Id(result), Origin::One(place), TypeId(ty));
        Ok(true)
    }

    /// Whether following a path may take more than its indices.
    #[inline]
    fn needs_care(&self) -> bool {
        self.round > 0
            || self.declarations.types.has_untyped_pointers
            || self.declarations.index.has_non_uniform
    }

    /// Words whose bit in `marked_words` is clear are of no concern.
    #[inline(never)]
    pub(super) fn visit(&mut self, instruction: Instruction<'_>, marked_words: u32) -> Traced {
        if !self.note_operands(instruction, marked_words)? {
            return Ok(());
        }
        let origin = self.follow(instruction).unwrap_or(Ok(Origin::None))?;
        let (ty, result) = (TypeId(instruction.word(1)), Id(instruction.word(2)));
        let is_address = || {
            instruction.result_type().and_then(|ty| self.row(ty)).is_some_and(TypeRow::is_address)
        };
        if origin != Origin::None {
            self.origins.set(result, origin, ty);
            self.note_non_uniform(result, origin)?;
        } else if self.traces_addresses && is_address() {
            self.origins.set(result, self.origins.of(result), ty);
        }
        Ok(())
    }

    /// Records static use, from the grammar alone. False for a non-semantic instruction.
    #[inline(always)]
    pub(super) fn note_operands(
        &mut self,
        instruction: Instruction<'_>,
        marked_words: u32,
    ) -> Traced<bool> {
        let is_semantic = !self.declarations.index.is_non_semantic(instruction);
        let flags = if is_semantic { Flags::NAMED } else { Flags::MENTIONED };
        // A variable's origin is set before any tracing, and never changes.
        let variables = self.declarations.variables.len() as u32;
        instruction.try_for_each_input_in(marked_words, |id| {
            match self.origins.of(id) {
                Origin::One(place) if place.0 < variables => self.ledger.record(place, flags),
                _ => {}
            }
            Ok(())
        })?;
        if let Some(is_callable) = names_by_location(instruction.opcode()) {
            let location = instruction.words().last().and_then(|&id| self.constant(ValueId(id)));
            let place = self.ledger.root(Step::Located { is_callable, location })?;
            self.ledger.record(
                place,
                if location.is_some() { Flags::READ | Flags::WRITE } else { Flags::ESCAPED },
            );
        }
        if let (Resolution::Everything(Some(dependence)), true) = (self.resolution, is_semantic) {
            let mut note = |id| {
                let Some(node) = dependence.node(id) else { return Ok(()) };
                self.ledger
                    .root(Step::Declaration(node))
                    .map(|place| self.ledger.record(place, Flags::NAMED))
            };
            instruction.result_type().map_or(Ok(()), |ty| note(ty.into()))?;
            instruction.try_for_each_input(note)?;
        }
        Ok(is_semantic)
    }

    #[inline]
    pub(super) fn note_non_uniform(&mut self, id: Id, origin: Origin) -> Traced {
        let index = &self.declarations.index;
        if !(self.follows_paths()
            && index.has_non_uniform
            && index.has(index.annotations_of(id), Decoration::NonUniform))
        {
            return Ok(());
        }
        self.origins.touch(origin, Flags::NON_UNIFORM, &mut self.ledger)
    }

    #[inline]
    pub(super) fn index_step(&self, index: ValueId) -> Step {
        self.constant(index).map_or(Step::Computed(index), Step::Index)
    }

    /// The value of a plain integer constant that is an index in any type, so not a negative one.
    #[inline]
    pub(super) fn constant(&self, id: ValueId) -> Option<u32> {
        let definition = self.declarations.index.definition(self.words, id)?;
        match (definition.opcode(), definition.words_from(3)) {
            (Opcode::Constant, &[value] | &[value, 0]) => {
                Some(value).filter(|&value| value <= i32::MAX as u32)
            }
            (opcode, _) => (opcode == Opcode::ConstantNull).then_some(0),
        }
    }
}
