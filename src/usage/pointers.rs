//! How pointers and handles are made, passed on and used.

use spirv::StorageClass;

use super::effects::{Flags, Ledger};
use super::origins::Origin;
use super::places::Step;
use super::trace::{Traced, Tracer};
use crate::binary::{Id, Instruction, TypeId, ValueId};
use crate::op::{self, Ids};
use crate::types::{Holds, TypeRow};

/// A loop that still makes new paths after this many rounds walks a pointer through memory.
const PRECISE_ROUNDS: u32 = 8;

impl Tracer<'_> {
    #[inline]
    pub(super) fn access(&mut self, pointer: ValueId, flags: Flags) -> Traced {
        self.reach(pointer, &[], flags)
    }

    /// Records an effect on what lies `steps` away from `pointer`.
    #[inline]
    pub(super) fn reach(&mut self, pointer: ValueId, steps: &[Step], flags: Flags) -> Traced {
        let origin = self.origins.of(pointer);
        if origin == Origin::None {
            if self.traces_addresses && self.type_of(pointer).is_some_and(TypeRow::is_address) {
                let memory = self.ledger.root(Step::DeviceMemory)?;
                self.ledger.record(memory, flags);
            }
            return Ok(());
        }
        let target = steps.iter().try_fold(origin, |origin, &step| self.step(origin, step))?;
        self.origins.touch(target, flags, &mut self.ledger)
    }

    /// Records an access to a value of type `ty`, which an untyped pointer does not vouch for.
    #[inline(always)]
    pub(super) fn access_as(&mut self, pointer: ValueId, ty: TypeId, flags: Flags) -> Traced {
        if self.is_untyped(pointer) {
            self.reach(pointer, &[Step::Cast(ty)], flags)
        } else {
            self.access(pointer, flags)
        }
    }

    pub(super) fn load(&mut self, load: op::Load<'_>) -> Traced<Origin> {
        let origin = self.origins.of(load.pointer);
        if matches!(origin, Origin::Cell(_)) {
            return Ok(self.origins.contents(origin));
        }
        let is_descriptor = |class| {
            class == StorageClass::UniformConstant || class == StorageClass::TileAttachmentQCOM
        };
        if !(self.holds(load.result_type).contains(Holds::HANDLE)
            && self.class_of(load.pointer).is_some_and(is_descriptor))
        {
            return self
                .access_as(load.pointer, load.result_type, Flags::READ)
                .map(|()| Origin::None);
        }
        if self.is_untyped(load.pointer) {
            self.step(origin, Step::Descriptor(load.result_type))
        } else {
            Ok(origin)
        }
    }

    pub(super) fn store(&mut self, op::Store { pointer, object, .. }: op::Store<'_>) -> Traced {
        // Plain values are not traced, so this takes a pass over the module to find a type.
        let ty =
            self.is_untyped(pointer).then(|| self.declarations.index.type_of(self.words, object));
        match ty.flatten() {
            Some(ty) if self.origins.of(object) == Origin::None => {
                self.access_as(pointer, ty, Flags::WRITE)
            }
            _ => self.write(pointer, self.origins.of(object)),
        }
    }

    pub(super) fn write(&mut self, pointer: ValueId, value: Origin) -> Traced {
        self.access(pointer, Flags::WRITE)?;
        self.origins.store(self.origins.of(pointer), value, &mut self.ledger)
    }

    pub(super) fn copy(&mut self, target: ValueId, source: ValueId) -> Traced {
        let origin = self.origins.of(source);
        if matches!(origin, Origin::Cell(_))
            || self
                .type_of(source)
                .and_then(|ty| self.pointer_type(ty))
                .is_some_and(|(_, holds)| holds.contains(Holds::HANDLE))
        {
            let handles = self.origins.contents(origin);
            return self.write(target, handles);
        }
        if self.is_untyped(target) || self.is_untyped(source) {
            return self.copy_sized(target, source);
        }
        self.access(source, Flags::READ)?;
        self.access(target, Flags::WRITE)
    }

    pub(super) fn copy_sized(&mut self, target: ValueId, source: ValueId) -> Traced {
        let is_cell = matches!(self.origins.of(source), Origin::Cell(_));
        self.reach(source, &[Step::Anywhere], if is_cell { Flags::ESCAPED } else { Flags::READ })?;
        self.reach(target, &[Step::Anywhere], Flags::WRITE)
    }

    pub(super) fn chain(
        &mut self,
        base: Origin,
        first: Option<Step>,
        indexes: Ids<'_, ValueId>,
    ) -> Traced<Origin> {
        if !self.follows_paths() || base == Origin::None {
            return Ok(base);
        }
        let mut origin = first.map_or(Ok(base), |step| self.step(base, step))?;
        for index in indexes.iter() {
            origin = self.step(origin, self.index_step(index))?;
            self.note_non_uniform(index.into(), origin)?;
        }
        Ok(origin)
    }

    /// For whole resources, every part of a variable counts as the variable.
    #[inline]
    pub(super) fn step(&mut self, origin: Origin, step: Step) -> Traced<Origin> {
        if !self.follows_paths() {
            return Ok(origin);
        }
        let is_runaway = self.round >= PRECISE_ROUNDS && !matches!(step, Step::Descriptor(_));
        let step = if is_runaway { Step::Anywhere } else { step };
        self.origins.map(origin, &mut self.ledger, |ledger, place| ledger.step(place, step))
    }

    pub(super) fn image_of(&mut self, joined: Origin) -> Traced<Origin> {
        self.origins
            .map(joined, &mut self.ledger, |ledger, place| ledger.step(place, Step::ImageOf))
    }

    /// Each image joined with each sampler.
    pub(super) fn join(&mut self, images: Origin, samplers: Origin) -> Traced<Origin> {
        let join = |ledger: &mut Ledger, image, sampler| {
            let sampler = ledger.places.sampler_side(sampler);
            let image = ledger.step(image, Step::ImageOf)?;
            ledger.step(image, Step::SampledBy(sampler))
        };
        match (images, samplers) {
            (Origin::One(image), Origin::One(sampler)) => {
                join(&mut self.ledger, image, sampler).map(Origin::One)
            }
            (Origin::None, other) | (other, Origin::None) => Ok(other),
            _ => {
                let (images, samplers) =
                    (self.origins.places(images), self.origins.places(samplers));
                self.ledger.budget.spend(images.len().saturating_mul(samplers.len()))?;
                let pairs = images
                    .iter()
                    .flat_map(|&image| samplers.iter().map(move |&sampler| (image, sampler)));
                let joined = pairs
                    .map(|(image, sampler)| join(&mut self.ledger, image, sampler))
                    .collect::<Traced<_>>()?;
                self.origins.one_of(joined, &mut self.ledger)
            }
        }
    }

    pub(super) fn phi(&mut self, phi: op::Phi<'_>) -> Traced<Origin> {
        if !self.is_traced(phi.result_type) {
            return Ok(Origin::None);
        }
        let before = self.origins.of(phi.result);
        let mut origin = before;
        for value in phi.value_block_pairs.iter().step_by(2) {
            origin = self.origins.union(origin, self.origins.of(value), &mut self.ledger)?;
        }
        // An operand may be defined further on, so the first round cannot be the last.
        self.origins.is_unsettled |= self.round == 0 || origin != before;
        Ok(origin)
    }

    pub(super) fn composite(&mut self, instruction: Instruction<'_>) -> Traced<Origin> {
        let mut all = Origin::None;
        if instruction.result_type().is_some_and(|ty| self.is_traced(ty)) {
            instruction.try_for_each_input(|part| {
                self.origins
                    .mix(all, self.origins.of(part), &mut self.ledger)
                    .map(|mixed| all = mixed)
            })?;
        }
        Ok(all)
    }

    pub(super) fn local_variable(&mut self, variable: Instruction<'_>) -> Traced<Origin> {
        let id = ValueId(variable.word(2));
        let cell = self.cell_for(id, TypeId(variable.word(1)));
        let initializer =
            variable.words_from(4).last().map_or(Origin::None, |&id| self.origins.of(Id(id)));
        self.origins.store(cell, initializer, &mut self.ledger).map(|()| cell)
    }

    /// The cell of a pointer to local pointers or handles, which is the same in every round.
    pub(super) fn cell_for(&mut self, pointer: ValueId, ty: TypeId) -> Origin {
        let row = self.declarations.types.row(&self.declarations.index, ty);
        match (self.origins.of(pointer), row.and_then(|row| self.pointer_type(row))) {
            (cell @ Origin::Cell(_), _) => cell,
            (_, Some((class, holds))) if class == StorageClass::Function && !holds.is_empty() => {
                self.origins.new_cell()
            }
            _ => Origin::None,
        }
    }
}
