//! A function's effects in terms of its parameters, and their use at a call.

use super::calls::Function;
use super::effects::{Effect, Flags};
use super::origins::Origin;
use super::places::{PlaceIndex, Step};
use super::trace::{Traced, Tracer};
use crate::binary::Id;
use crate::index::Span;
use crate::op;

/// All that a caller needs to know of a function, so that no function is traced twice.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// The function's own effects on global places. Those of its callees are not in here.
    pub(super) concrete: Span,
    /// The function's effects, and its callees', on what its parameters refer to.
    symbolic: Span,
    out_parameters: Span,
    returned: Origin,
    pub(super) parameters: u32,
}

impl Tracer<'_> {
    pub(super) fn begin_summary(&mut self) {
        let out_parameters = Span::new(self.out_parameters.len(), self.out_parameters.len());
        self.current = Summary { out_parameters, ..Summary::default() };
    }

    /// A function without a body may do anything with what it is given.
    pub(super) fn note_import(&mut self, function: &Function) -> Traced {
        const PARAMETER_WORDS: usize = 3;
        let parameters = self.current.parameters;
        if function.body.range().len() == parameters as usize * PARAMETER_WORDS {
            for position in 0..parameters {
                let parameter = self.ledger.root(Step::Parameter(position))?;
                self.ledger.record(parameter, Flags::ESCAPED);
            }
        }
        Ok(())
    }

    pub(super) fn end_summary(&mut self) -> Summary {
        let parameters = self.current.parameters;
        let all = self.ledger.end_list();
        let (places, effects) = (&self.ledger.places, &mut self.ledger.effects[all.range()]);
        let mut concrete = effects.len();
        if parameters > 0 {
            effects.sort_unstable_by_key(|effect| places[effect.place].is_symbolic);
            concrete = effects.partition_point(|effect| !places[effect.place].is_symbolic);
        }
        let split = all.start + concrete as u32;
        self.current.concrete = Span { end: split, ..all };
        self.current.symbolic = Span { start: split, ..all };
        self.current.out_parameters.end = self.out_parameters.len() as u32;
        self.current
    }

    pub(super) fn parameter(&mut self, parameter: op::FunctionParameter) -> Traced<Origin> {
        let position = self.current.parameters;
        self.current.parameters += 1;
        let known = self.origins.of(parameter.result);
        if known != Origin::None || !self.is_traced(parameter.result_type) {
            return Ok(known);
        }
        let passed = Origin::One(self.ledger.root(Step::Parameter(position))?);
        let cell @ Origin::Cell(_) = self.cell_for(parameter.result, parameter.result_type) else {
            return Ok(passed);
        };
        self.out_parameters.push((position, cell));
        self.origins.store(cell, passed, &mut self.ledger).map(|()| cell)
    }

    pub(super) fn return_value(&mut self, statement: op::ReturnValue) -> Traced {
        match self.origins.of(statement.value) {
            cell @ Origin::Cell(_) => self.origins.touch(cell, Flags::ESCAPED, &mut self.ledger),
            origin => {
                self.current.returned =
                    self.origins.union(self.current.returned, origin, &mut self.ledger)?;
                Ok(())
            }
        }
    }

    pub(super) fn call(&mut self, call: op::FunctionCall<'_>) -> Traced<Origin> {
        let Some(row) = self.declarations.index.function_row(call.function) else {
            return Ok(Origin::None);
        };
        let (callee, arguments) = (self.summaries[row as usize], call.arguments.as_raw());
        self.ledger
            .budget
            .spend(callee.symbolic.range().len() + callee.out_parameters.range().len())?;
        for at in callee.symbolic.range() {
            let Effect { place, flags, .. } = self.ledger.effects[at];
            let actual = self.substitute_place(place, arguments)?;
            self.origins.touch(actual, flags, &mut self.ledger)?;
        }
        for at in callee.out_parameters.range() {
            let (position, cell) = self.out_parameters[at];
            let stored = self.origins.contents(cell);
            let stored = self.substitute(stored, arguments)?;
            self.origins.store(self.argument(arguments, position), stored, &mut self.ledger)?;
        }
        self.substitute(callee.returned, arguments)
    }

    fn argument(&self, arguments: &[u32], position: u32) -> Origin {
        arguments.get(position as usize).map_or(Origin::None, |&id| self.origins.of(Id(id)))
    }

    /// Translates an origin from the callee's terms to the caller's.
    fn substitute(&mut self, origin: Origin, arguments: &[u32]) -> Traced<Origin> {
        if origin == Origin::None {
            return Ok(origin);
        }
        let mut actual = Vec::new();
        for place in self.origins.places(origin) {
            let replaced = self.substitute_place(place, arguments)?;
            let places = self.origins.places(replaced);
            self.ledger.budget.spend(places.len() + 1)?;
            actual.extend(places);
        }
        self.origins.one_of(actual, &mut self.ledger)
    }

    fn substitute_place(&mut self, place: PlaceIndex, arguments: &[u32]) -> Traced<Origin> {
        let Step::SampledBy(sampler) = self.ledger.places[place].step else {
            return self.substitute_path(place, arguments);
        };
        let images = self.substitute_path(self.ledger.places[place].parent, arguments)?;
        let samplers = self.substitute_path(sampler, arguments)?;
        self.join(images, samplers)
    }

    fn substitute_path(&mut self, place: PlaceIndex, arguments: &[u32]) -> Traced<Origin> {
        let places = &self.ledger.places;
        let Step::Parameter(position) = places[places[place].root].step else {
            return Ok(Origin::One(place));
        };
        if places[place].root == place {
            return Ok(self.origins.contents(self.argument(arguments, position)));
        }
        let mut path = Vec::new();
        places.path(place, &mut path);
        self.ledger.budget.spend(path.len())?;
        let passed = self.origins.contents(self.argument(arguments, position));
        path.into_iter().try_fold(passed, |origin, step| match step {
            Step::ImageOf => self.image_of(origin),
            _ => self.step(origin, step),
        })
    }
}
