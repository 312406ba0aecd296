//! What the tracer does for every instruction, whatever its opcode.

use spirv::Decoration;

use super::dependence::Dependence;
use super::effects::Flags;
use super::filter::Selected;
use super::located::RayData;
use super::origins::Origin;
use super::places::Step;
use super::trace::{Resolution, Traced, Tracer};
use crate::binary::{Id, Instruction, TypeId, ValueId, instruction_at};
use crate::grammar::Opcode;
use crate::types::TypeRow;

impl Tracer<'_> {
    pub(super) fn visit_selected(&mut self, selected: &[Selected]) -> Traced {
        let words = self.words;
        let takes_shortcut = !self.follows_paths() || self.paths_are_only_indices();
        for &Selected { offset, marked_words } in selected {
            if takes_shortcut && self.visit_simple(&words[offset as usize..], marked_words)? {
                continue;
            }
            if let Some(instruction) = instruction_at(words, offset) {
                self.visit(instruction, marked_words)?;
            }
        }
        Ok(())
    }

    /// False if a path may also have a cast or a `NonUniform` mark, or may be running away in a loop.
    fn paths_are_only_indices(&self) -> bool {
        self.round == 0
            && !self.declarations.types.has_untyped_pointers
            && !self.declarations.index.has_non_uniform
    }

    /// A shortcut for the instruction that `words` starts with. Most selected instructions are an
    /// access chain, or a load of plain data, whose only marked input is a pointer to one place.
    /// This does for those what [`Self::visit`] would, and returns false for all others.
    ///
    /// It saves 5% of the instructions of reflecting typical shaders, and 16% on a large one.
    #[inline]
    fn visit_simple(&mut self, words: &[u32], marked_words: u32) -> Traced<bool> {
        // Bits of `marked_words`. Both instructions have their pointer in word 3.
        const RESULT_TYPE: u32 = 1 << 1;
        const POINTER: u32 = 1 << 3;
        let Some(&[first, ty, result, pointer]) = words.first_chunk() else { return Ok(false) };
        let Origin::One(mut place) = self.origins.of(Id(pointer)) else { return Ok(false) };
        match Opcode::from_raw(first as u16) {
            // The result type is not marked, so what is loaded is plain data.
            Opcode::Load if marked_words == POINTER => {
                self.ledger.record(place, Flags::NAMED | Flags::READ);
                Ok(true)
            }
            Opcode::AccessChain if marked_words & !RESULT_TYPE == POINTER => {
                self.ledger.record(place, Flags::NAMED);
                if self.follows_paths() {
                    let word_count = (first >> 16) as usize;
                    for &index in words.get(4..word_count).unwrap_or_default() {
                        place = self.ledger.step(place, self.index_step(ValueId(index)))?;
                    }
                }
                self.origins.set(Id(result), Origin::One(place), TypeId(ty));
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// Records an instruction's static use and its effects, and the origin of its result. Words
    /// whose bit in `marked_words` is clear are of no concern.
    #[inline(never)]
    pub(super) fn visit(&mut self, instruction: Instruction<'_>, marked_words: u32) -> Traced {
        self.note_static_use(instruction, marked_words)?;
        if self.declarations.index.is_non_semantic(instruction) {
            return Ok(());
        }
        let origin = match self.follow(instruction) {
            Some(traced) => traced?,
            None => Origin::None,
        };
        // These two words are used only where the instruction is known to have a typed result.
        let ty = TypeId(instruction.word(1));
        let result = Id(instruction.word(2));
        if origin != Origin::None {
            self.origins.set(result, origin, ty);
            self.note_non_uniform(result, origin)?;
        } else if self.traces_addresses && self.yields_address(instruction) {
            // An address has no origin. Its type is noted, so that its uses are recognized.
            self.origins.set(result, self.origins.of(result), ty);
        }
        Ok(())
    }

    fn yields_address(&self, instruction: Instruction<'_>) -> bool {
        instruction.result_type().and_then(|ty| self.row(ty)).is_some_and(TypeRow::is_address)
    }

    /// Records the variables and specialization constants that an instruction names. This rests on
    /// the grammar alone, so it is right even where tracing fails.
    #[inline]
    pub(super) fn note_static_use(
        &mut self,
        instruction: Instruction<'_>,
        marked_words: u32,
    ) -> Traced {
        let is_semantic = !self.declarations.index.is_non_semantic(instruction);
        let flags = if is_semantic { Flags::NAMED } else { Flags::MENTIONED };
        // The first places are the variables. Their origins are set before any tracing.
        let variable_count = self.declarations.variables.len() as u32;
        instruction.try_for_each_input_in(marked_words, |id| {
            match self.origins.of(id) {
                Origin::One(place) if place.0 < variable_count => self.ledger.record(place, flags),
                _ => {}
            }
            Ok(())
        })?;
        if let Some(kind) = RayData::located_by(instruction.opcode()) {
            self.note_located(kind, instruction)?;
        }
        match self.resolution {
            Resolution::Everything(Some(dependence)) if is_semantic => {
                self.note_spec_constants(dependence, instruction)
            }
            _ => Ok(()),
        }
    }

    /// Records that an NV instruction reads and writes the data at the location in its last operand.
    fn note_located(&mut self, kind: RayData, instruction: Instruction<'_>) -> Traced {
        let location = instruction.words().last().and_then(|&id| self.constant(ValueId(id)));
        let place = self.ledger.root(Step::Located { kind, location })?;
        let flags = if location.is_some() { Flags::READ | Flags::WRITE } else { Flags::ESCAPED };
        self.ledger.record(place, flags);
        Ok(())
    }

    /// Records the operands, and the result type, that depend on a specialization constant.
    fn note_spec_constants(
        &mut self,
        dependence: &Dependence,
        instruction: Instruction<'_>,
    ) -> Traced {
        let mut note = |id: Id| -> Traced {
            if let Some(node) = dependence.node(id) {
                let place = self.ledger.root(Step::Declaration(node))?;
                self.ledger.record(place, Flags::NAMED);
            }
            Ok(())
        };
        if let Some(ty) = instruction.result_type() {
            note(ty.into())?;
        }
        instruction.try_for_each_input(note)
    }

    /// Marks `origin` if `id`, which is the pointer or handle or an index on the way to it, is
    /// decorated `NonUniform`.
    #[inline]
    pub(super) fn note_non_uniform(&mut self, id: Id, origin: Origin) -> Traced {
        let index = &self.declarations.index;
        let is_wanted = self.follows_paths() && index.has_non_uniform;
        if is_wanted && index.has(index.annotations_of(id), Decoration::NonUniform) {
            self.origins.touch(origin, Flags::NON_UNIFORM, &mut self.ledger)?;
        }
        Ok(())
    }

    /// The step for one index of an access chain.
    #[inline]
    pub(super) fn index_step(&self, index: ValueId) -> Step {
        self.constant(index).map_or(Step::Computed(index), Step::Index)
    }

    /// The value of an integer constant that cannot be specialized. Its type is not looked up, so
    /// only values below 2³¹ are given, which mean the same in a signed and an unsigned type.
    #[inline]
    pub(super) fn constant(&self, id: ValueId) -> Option<u32> {
        let definition = self.declarations.index.definition(self.words, id)?;
        match (definition.opcode(), definition.words_from(3)) {
            // A 64-bit value has its low word first.
            (Opcode::Constant, &[value] | &[value, 0]) if value <= i32::MAX as u32 => Some(value),
            (Opcode::ConstantNull, _) => Some(0),
            _ => None,
        }
    }
}
