//! A function's effects in terms of its parameters, and their use at a call.
//!
//! While a function is traced, a parameter is a root place of its own, [`Step::Parameter`]. Places
//! under such a root are *symbolic*, and all others *concrete*. At a call, each symbolic place is
//! translated: the root is replaced by the origin of the argument, and the steps are taken again
//! from there. That relies on callees being traced before their callers.

use super::calls::Function;
use super::origins::Origin;
use super::places::{Effect, Flags, PlaceIndex, Step};
use super::trace::{Traced, Tracer};
use crate::binary::Id;
use crate::index::Span;
use crate::op;
use crate::sort::Sort;

/// All that a caller needs to know of a function, so that no function is traced twice.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// Rows of the ledger: the function's own effects on concrete places. Those of its callees are
    /// not in here.
    pub(super) concrete: Span,
    /// Rows of the ledger: the function's effects, and its callees', on symbolic places.
    symbolic: Span,
    /// Rows of [`Tracer::out_parameters`].
    out_parameters: Span,
    returned: Origin,
    /// The number of parameters; while the function is traced, of those seen so far.
    pub(super) parameters: u32,
}

/// A parameter that points to a caller's local variable, in which the function may leave a pointer
/// or handle.
#[derive(Clone, Copy)]
pub(super) struct OutParameter {
    position: u32,
    /// Stands for that variable within the function.
    cell: Origin,
}

impl Tracer<'_> {
    pub(super) fn begin_summary(&mut self) {
        let start = self.out_parameters.len();
        self.current = Summary { out_parameters: Span::new(start, start), ..Summary::default() };
    }

    /// A function without a body is imported, and may do anything with what it is given.
    pub(super) fn escape_parameters_if_imported(&mut self, function: &Function) -> Traced {
        const PARAMETER_WORDS: usize = 3;
        let parameters = self.current.parameters;
        let has_only_parameters =
            function.body.range().len() == parameters as usize * PARAMETER_WORDS;
        if has_only_parameters {
            for position in 0..parameters {
                let parameter = self.ledger.root(Step::Parameter(position))?;
                self.ledger.record(parameter, Flags::ESCAPED);
            }
        }
        Ok(())
    }

    /// Ends the function's list of effects, and splits it into the concrete and the symbolic ones.
    pub(super) fn end_summary(&mut self) -> Summary {
        let list = self.ledger.end_list();
        let places = &self.ledger.places;
        let effects = &mut self.ledger.effects[list.range()];
        // Without parameters, all are concrete.
        let mut concrete_count = effects.len();
        if self.current.parameters > 0 {
            effects.order_by_key(|effect| places[effect.place].is_symbolic);
            concrete_count = effects.partition_point(|effect| !places[effect.place].is_symbolic);
        }
        let split = list.start + concrete_count as u32;
        self.current.concrete = Span { start: list.start, end: split };
        self.current.symbolic = Span { start: split, end: list.end };
        self.current.out_parameters.end = self.out_parameters.len() as u32;
        self.current
    }

    /// The origin of the function's next parameter.
    pub(super) fn parameter(&mut self, parameter: op::FunctionParameter) -> Traced<Origin> {
        let position = self.current.parameters;
        self.current.parameters += 1;
        let from_earlier_round = self.origins.of(parameter.result);
        if from_earlier_round != Origin::None {
            return Ok(from_earlier_round);
        }
        if !self.is_traced(parameter.result_type) {
            return Ok(Origin::None);
        }
        let passed = Origin::One(self.ledger.root(Step::Parameter(position))?);
        let cell = self.cell_for(parameter.result, parameter.result_type);
        if cell == Origin::None {
            return Ok(passed);
        }
        // The cell starts out with whatever the caller's variable holds.
        self.out_parameters.push(OutParameter { position, cell });
        self.origins.store(cell, passed, &mut self.ledger)?;
        Ok(cell)
    }

    pub(super) fn return_value(&mut self, statement: op::ReturnValue) -> Traced {
        let value = self.origins.of(statement.value);
        // A cell stands for a local variable of this function, so a caller cannot follow a pointer
        // to it. Whatever the cell holds therefore escapes.
        if matches!(value, Origin::Cell(_)) {
            return self.origins.touch(value, Flags::ESCAPED, &mut self.ledger);
        }
        self.current.returned =
            self.origins.union(self.current.returned, value, &mut self.ledger)?;
        Ok(())
    }

    /// Applies the callee's summary to the arguments, and gives the origin of what it returns.
    pub(super) fn call(&mut self, call: op::FunctionCall<'_>) -> Traced<Origin> {
        let Some(row) = self.declarations.index.function_row(call.function) else {
            return Ok(Origin::None);
        };
        let callee = self.summaries[row as usize];
        let arguments = call.arguments.as_raw();
        let work = callee.symbolic.range().len() + callee.out_parameters.range().len();
        self.ledger.budget.spend(work)?;
        for at in callee.symbolic.range() {
            let Effect { place, flags, .. } = self.ledger.effects[at];
            let actual = self.substitute_place(place, arguments)?;
            self.origins.touch(actual, flags, &mut self.ledger)?;
        }
        for at in callee.out_parameters.range() {
            let OutParameter { position, cell } = self.out_parameters[at];
            let left_by_callee = self.origins.contents(cell);
            let actual = self.substitute(left_by_callee, arguments)?;
            let variable = self.argument(arguments, position);
            self.origins.store(variable, actual, &mut self.ledger)?;
        }
        self.substitute(callee.returned, arguments)
    }

    /// The origin of an argument. An invalid call may have too few.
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

    /// Translates one place. An image that is joined with a sampler has two paths, and each may
    /// start at a parameter.
    fn substitute_place(&mut self, place: PlaceIndex, arguments: &[u32]) -> Traced<Origin> {
        let Step::SampledBy(sampler) = self.ledger.places[place].step else {
            return self.substitute_path(place, arguments);
        };
        let image = self.ledger.places[place].parent;
        let images = self.substitute_path(image, arguments)?;
        let samplers = self.substitute_path(sampler, arguments)?;
        self.join(images, samplers)
    }

    /// Translates a place that is not joined: takes its steps again, from the argument.
    fn substitute_path(&mut self, place: PlaceIndex, arguments: &[u32]) -> Traced<Origin> {
        let root = self.ledger.places[place].root;
        let Step::Parameter(position) = self.ledger.places[root].step else {
            return Ok(Origin::One(place));
        };
        let mut path = Vec::new();
        self.ledger.places.path(place, &mut path);
        self.ledger.budget.spend(path.len())?;
        // For a pointer to a local variable, the parameter's root stands for what that holds.
        let argument = self.argument(arguments, position);
        let mut origin = self.origins.contents(argument);
        for step in path {
            origin = match step {
                Step::ImageOf => self.image_of(origin)?,
                _ => self.step(origin, step)?,
            };
        }
        Ok(origin)
    }
}
