//! How pointers and handles are made, passed on and used. A method that is named after an
//! instruction records its effects, and returns the origin of its result if it has one.

use spirv::StorageClass;

use super::origins::Origin;
use super::places::{Flags, Ledger, PlaceIndex, Step};
use super::trace::{Traced, Tracer};
use crate::binary::{Id, Instruction, TypeId, ValueId};
use crate::op::{self, Ids};
use crate::types::{Holds, TypeRow};

/// A loop that still makes new paths after this many rounds walks a pointer through memory, and
/// would do so for ever. From then on, every step leads to [`Step::Anywhere`], which ends that.
const PRECISE_ROUNDS: u32 = 8;

impl Tracer<'_> {
    /// Records an effect on what a pointer or handle refers to.
    pub(super) fn access(&mut self, pointer: ValueId, flags: Flags) -> Traced {
        self.reach(pointer, &[], flags)
    }

    /// Records an effect on what lies `steps` away from `pointer`.
    pub(super) fn reach(&mut self, pointer: ValueId, steps: &[Step], flags: Flags) -> Traced {
        let mut target = self.origins.of(pointer);
        if target == Origin::None {
            // A device address has no origin: all memory behind addresses is one place.
            if self.traces_addresses && self.type_of(pointer).is_some_and(TypeRow::is_address) {
                let memory = self.ledger.root(Step::DeviceMemory)?;
                self.ledger.record(memory, flags);
            }
            return Ok(());
        }
        for &step in steps {
            target = self.step(target, step)?;
        }
        self.origins.touch(target, flags, &mut self.ledger)
    }

    /// Records an access to a value of type `ty`. Through an untyped pointer, that need not be the
    /// type that is declared there, so the path notes the cast.
    fn access_as(&mut self, pointer: ValueId, ty: TypeId, flags: Flags) -> Traced {
        if self.is_untyped(pointer) {
            self.reach(pointer, &[Step::Cast(ty)], flags)
        } else {
            self.access(pointer, flags)
        }
    }

    pub(super) fn load(&mut self, load: op::Load<'_>) -> Traced<Origin> {
        let source = self.origins.of(load.pointer);
        if matches!(source, Origin::Cell(_)) {
            return Ok(self.origins.contents(source));
        }
        let loads_descriptor = self.holds(load.result_type).contains(Holds::HANDLE)
            && self.points_to_descriptors(load.pointer);
        if !loads_descriptor {
            self.access_as(load.pointer, load.result_type, Flags::READ)?;
            return Ok(Origin::None);
        }
        // Loading a handle reads nothing yet. The handle stands for the resource from here on.
        if self.is_untyped(load.pointer) {
            self.step(source, Step::Descriptor(load.result_type))
        } else {
            Ok(source)
        }
    }

    pub(super) fn store(&mut self, store: op::Store<'_>) -> Traced {
        let value = self.origins.of(store.object);
        if value == Origin::None && self.is_untyped(store.pointer) {
            // The tracer notes no types of plain values. Asking the index may take a pass over the
            // module, so that is done only here, where the pointer does not tell the type.
            if let Some(ty) = self.declarations.index.type_of(self.words, store.object) {
                return self.access_as(store.pointer, ty, Flags::WRITE);
            }
        }
        self.write(store.pointer, value)
    }

    /// Records a write through `pointer` of a value with this origin.
    fn write(&mut self, pointer: ValueId, value: Origin) -> Traced {
        self.access(pointer, Flags::WRITE)?;
        let target = self.origins.of(pointer);
        self.origins.store(target, value, &mut self.ledger)
    }

    /// `OpCopyMemory`, which is a load and a store in one.
    pub(super) fn copy(&mut self, copy: op::CopyMemory<'_>) -> Traced {
        let op::CopyMemory { target, source, .. } = copy;
        let origin = self.origins.of(source);
        if matches!(origin, Origin::Cell(_)) || self.points_to_handles(source) {
            let handles = self.origins.contents(origin);
            return self.write(target, handles);
        }
        if self.is_untyped(target) || self.is_untyped(source) {
            return self.copy_sized(target, source);
        }
        self.access(source, Flags::READ)?;
        self.access(target, Flags::WRITE)
    }

    /// A copy whose extent is not known, so that it may run past what the pointers point to.
    pub(super) fn copy_sized(&mut self, target: ValueId, source: ValueId) -> Traced {
        // Pointers and handles that are copied as bytes cannot be followed.
        let is_cell = matches!(self.origins.of(source), Origin::Cell(_));
        let on_source = if is_cell { Flags::ESCAPED } else { Flags::READ };
        self.reach(source, &[Step::Anywhere], on_source)?;
        self.reach(target, &[Step::Anywhere], Flags::WRITE)
    }

    /// An access chain of any kind. Some kinds take a `first_step` before their indices.
    pub(super) fn chain(
        &mut self,
        base: ValueId,
        first_step: Option<Step>,
        indexes: Ids<'_, ValueId>,
    ) -> Traced<Origin> {
        let mut origin = self.origins.of(base);
        if !self.follows_paths() || origin == Origin::None {
            return Ok(origin);
        }
        if let Some(step) = first_step {
            origin = self.step(origin, step)?;
        }
        for index in indexes.iter() {
            origin = self.step(origin, self.index_step(index))?;
            self.note_non_uniform(index.into(), origin)?;
        }
        Ok(origin)
    }

    /// Takes a step from each place of an origin. When whole resources are traced, every part of a
    /// variable counts as the variable, so the origin stays as it is.
    pub(super) fn step(&mut self, origin: Origin, step: Step) -> Traced<Origin> {
        if !self.follows_paths() {
            return Ok(origin);
        }
        let is_runaway = self.round >= PRECISE_ROUNDS && !matches!(step, Step::Descriptor(_));
        let step = if is_runaway { Step::Anywhere } else { step };
        self.origins.map(origin, &mut self.ledger, |ledger, place| ledger.step(place, step))
    }

    /// The images of sampled images, without their samplers. Unlike [`Self::step`], this holds at
    /// every resolution.
    pub(super) fn image_of(&mut self, joined: Origin) -> Traced<Origin> {
        self.origins
            .map(joined, &mut self.ledger, |ledger, place| ledger.step(place, Step::ImageOf))
    }

    /// `OpSampledImage`: each of the images joined with each of the samplers.
    pub(super) fn join(&mut self, images: Origin, samplers: Origin) -> Traced<Origin> {
        match (images, samplers) {
            (Origin::One(image), Origin::One(sampler)) => {
                join_places(&mut self.ledger, image, sampler).map(Origin::One)
            }
            (Origin::None, other) | (other, Origin::None) => Ok(other),
            _ => {
                let images = self.origins.places(images);
                let samplers = self.origins.places(samplers);
                self.ledger.budget.spend(images.len().saturating_mul(samplers.len()))?;
                let mut joined = Vec::new();
                for &image in &images {
                    for &sampler in &samplers {
                        joined.push(join_places(&mut self.ledger, image, sampler)?);
                    }
                }
                self.origins.one_of(joined, &mut self.ledger)
            }
        }
    }

    pub(super) fn phi(&mut self, phi: op::Phi<'_>) -> Traced<Origin> {
        if !self.is_traced(phi.result_type) {
            return Ok(Origin::None);
        }
        let in_last_round = self.origins.of(phi.result);
        let mut origin = in_last_round;
        for value in phi.value_block_pairs.iter().step_by(2) {
            origin = self.origins.union(origin, self.origins.of(value), &mut self.ledger)?;
        }
        // An operand may be defined further on, so the first round cannot be the last.
        if self.round == 0 || origin != in_last_round {
            self.origins.is_unsettled = true;
        }
        Ok(origin)
    }

    /// Builds a composite, changes one, or takes one apart. Its parts are not told apart, so the
    /// result has the origins of all operands.
    pub(super) fn composite(&mut self, instruction: Instruction<'_>) -> Traced<Origin> {
        let mut all = Origin::None;
        if instruction.result_type().is_some_and(|ty| self.is_traced(ty)) {
            instruction.try_for_each_input(|part| -> Traced {
                all = self.origins.mix(all, self.origins.of(part), &mut self.ledger)?;
                Ok(())
            })?;
        }
        Ok(all)
    }

    /// `OpVariable` or `OpUntypedVariableKHR` in a function.
    pub(super) fn local_variable(&mut self, variable: Instruction<'_>) -> Traced<Origin> {
        let ty = TypeId(variable.word(1));
        let id = ValueId(variable.word(2));
        let cell = self.cell_for(id, ty);
        // In both forms, an initializer is the last word after the storage class.
        if let Some(&initializer) = variable.words_from(4).last() {
            let value = self.origins.of(Id(initializer));
            self.origins.store(cell, value, &mut self.ledger)?;
        }
        Ok(cell)
    }

    /// The cell for a variable or parameter of type `ty`; `Origin::None` unless it points to local
    /// memory that holds pointers or handles.
    pub(super) fn cell_for(&mut self, pointer: ValueId, ty: TypeId) -> Origin {
        // A later round must find what the earlier ones stored.
        let known = self.origins.of(pointer);
        if matches!(known, Origin::Cell(_)) {
            return known;
        }
        let pointee = self.row(ty).and_then(|row| self.pointee(row));
        let is_cell =
            pointee.is_some_and(|it| it.class == StorageClass::Function && !it.holds.is_empty());
        if is_cell { self.origins.new_cell() } else { Origin::None }
    }
}

/// Either operand may have been taken from a joined place, and then only its own half counts.
fn join_places(ledger: &mut Ledger, image: PlaceIndex, sampler: PlaceIndex) -> Traced<PlaceIndex> {
    let sampler = ledger.places.sampler_side(sampler);
    let image = ledger.step(image, Step::ImageOf)?;
    ledger.step(image, Step::SampledBy(sampler))
}
