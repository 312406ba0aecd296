//! What each entry point does with each variable, over its call graph.
//!
//! 1. [`scan`] hops over the code once, and *selects* the instructions that may concern
//!    a resource. [`calls`] orders the functions, callees first.
//! 2. [`trace`] visits each function once. It follows each pointer and handle (an image, a sampler
//!    or the like) to its [origin](origins), which is a [place](places): a variable, or a path into
//!    one. What the code does there is an *effect*. Effects on a function's parameters
//!    wait in its [summary] until a call says what was passed.
//! 3. The functions of an entry point are added up when it is asked about.
//!
//! The one tracer runs at three [`Resolution`]s. Only the coarsest runs when a module is read, and
//! none depends on the values of specialization constants.
//!
//! A pointer or handle *escapes* when it goes where tracing cannot follow, such as into an unknown
//! instruction. Its place then counts as read and written, and is marked as inexact.
//!
//! Static use never rests on tracing. It is recorded from an instruction's operands before the
//! instruction is followed, and also in a function where tracing gives up.
//!
//! The tracer leaves one list of effects for each function. With one entry point, those are added
//! up at once. With several, the sums of all could take quadratic memory, so each is made when it
//! is asked for, with the help of [`Regions`].

mod cache;
mod calls;
mod dependence;
mod follow;
mod origins;
mod places;
mod pointers;
mod reach;
mod scan;
mod summary;
mod trace;

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

pub(crate) use self::cache::ListCache;
use self::calls::Regions;
pub(crate) use self::dependence::{Dependence, fold_code};
pub(crate) use self::follow::effect_of;
use self::places::{Effect, merge};
pub(crate) use self::places::{Flags, NO_RANK, PlaceIndex, Places, Step};
pub(crate) use self::reach::{Pick, Reach, Region};
pub(crate) use self::scan::{Code, scan};
use self::trace::{LocatedVariables, Tracer};
pub(crate) use self::trace::{Resolution, Subject};
use crate::binary::Id;
use crate::index::Span;
use crate::resource::{Role, VariableRow};
use crate::types::Holds;

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) places: Places,
    /// The [`List`] of the only entry point. With `several`, each function's own effects instead.
    effects: Vec<Effect>,
    several: Option<Box<Several>>,
    /// Whether it is about every variable, and not just the [tracked](VariableRow::is_tracked) ones.
    has_all_variables: bool,
    located: OnceLock<LocatedVariables>,
}

/// What a module with several entry points needs to work for one of them on request.
#[derive(Default)]
struct Several {
    /// By function row, the function's own rows in [`Findings::effects`].
    by_function: Vec<Span>,
    regions: OnceLock<Regions>,
    /// By entry point.
    lists: ListCache<u32, Effect>,
}

/// All effects of an entry point, each place once, sorted by rank and then by place. So a
/// variable's effects are together, and the one on the variable itself comes first.
#[derive(Clone)]
pub(crate) enum List<'m> {
    Kept(&'m [Effect]),
    Cached(Arc<[Effect]>),
}

impl Deref for List<'_> {
    type Target = [Effect];

    fn deref(&self) -> &[Effect] {
        match self {
            Self::Kept(effects) => effects,
            Self::Cached(effects) => effects,
        }
    }
}

impl<'m> List<'m> {
    /// The effects within the variable that has this rank.
    pub(crate) fn of_rank(&self, rank: u32) -> &[Effect] {
        let start = self.partition_point(|effect| effect.rank < rank);
        let rest = &self[start..];
        let count = rest.iter().take_while(|effect| effect.rank == rank).count();
        &rest[..count]
    }

    /// An iterator that owns the list, and so can outlive the caller's variable.
    pub(crate) fn into_effects(self) -> impl Iterator<Item = Effect> + Clone + use<'m> {
        (0..self.len()).map(move |at| self[at])
    }
}

impl Findings {
    /// Traces all code that an entry point reaches.
    pub(crate) fn new(subject: Subject<'_>, resolution: Resolution<'_>) -> Self {
        let has_all_variables = matches!(resolution, Resolution::Everything(_));
        if !has_all_variables && !subject.declarations.has_tracked_variables {
            return Self::default();
        }
        let mut tracer = Tracer::new(subject, resolution);
        tracer.trace_all();
        let Tracer { mut ledger, summaries, .. } = tracer;
        let empty = Self { has_all_variables, ..Self::default() };

        if subject.declarations.entries.len() != 1 {
            let by_function = summaries.iter().map(|summary| summary.concrete).collect();
            let several = Some(Box::new(Several { by_function, ..Several::default() }));
            return Self { places: ledger.places, effects: ledger.effects, several, ..empty };
        }

        // The only entry point reaches exactly the functions that are in the order.
        let reached = subject.code.graph.order.iter();
        ledger.keep_only_sum(reached.map(|&row| summaries[row as usize].concrete));
        let mut findings = Self { places: ledger.places, ..empty };
        findings.effects = findings.complete(subject, &[0], ledger.effects);
        findings
    }

    /// What the entry point in row `entry` does.
    pub(crate) fn of_entry(&self, subject: Subject<'_>, entry: u32) -> List<'_> {
        match &self.several {
            None => List::Kept(&self.effects),
            Some(several) => {
                List::Cached(several.lists.get(entry, || self.add_up(several, subject, &[entry])))
            }
        }
    }

    /// What several entry points do together, in one walk.
    pub(crate) fn of_entries(&self, subject: Subject<'_>, entries: &[u32]) -> List<'_> {
        match (&self.several, entries) {
            (None, _) => List::Kept(&self.effects),
            (_, &[only]) => self.of_entry(subject, only),
            (Some(several), _) => List::Cached(self.add_up(several, subject, entries).into()),
        }
    }

    /// The [`List`] of all that these entry points do.
    fn add_up(&self, several: &Several, subject: Subject<'_>, entries: &[u32]) -> Vec<Effect> {
        let regions = several.regions.get_or_init(|| {
            Regions::new(subject, |row| several.by_function[row as usize].of(&self.effects))
        });
        let declarations = subject.declarations;
        let functions = entries
            .iter()
            .map(|&entry| declarations.entries[entry as usize].function)
            .filter_map(|function| declarations.index.function_row(function));
        let in_code = regions.walk(functions.collect());
        self.complete(subject, entries, in_code)
    }

    /// Makes a [`List`] of the effects of some entry points' code, with what their declarations add.
    fn complete(
        &self,
        subject: Subject<'_>,
        entries: &[u32],
        mut effects: Vec<Effect>,
    ) -> Vec<Effect> {
        let declarations = subject.declarations;
        // Whether tracing gave up on one of the functions.
        let mut has_lost_function = false;
        // This appends to `effects`, and does not visit what it appends.
        for at in 0..effects.len() {
            let Effect { place, flags, .. } = effects[at];
            match self.places[place].step {
                Step::Variable => {
                    let variable = &declarations.variables[place.0 as usize];
                    if let Some(row) = initial_target(subject, variable) {
                        effects.push(on_variable(row, Flags::NAMED | Flags::ESCAPED));
                    }
                }
                Step::Located { kind, location } => {
                    let located = self.located.get_or_init(|| LocatedVariables::new(declarations));
                    effects.extend(located.rows(kind, location).map(|row| on_variable(row, flags)));
                }
                Step::Lost => has_lost_function = true,
                _ => {}
            }
        }

        for &entry in entries {
            for row in declarations.listed(subject.words, &declarations.entries[entry as usize]) {
                if self.has_all_variables || declarations.variables[row as usize].is_tracked {
                    effects.push(on_variable(row, Flags::LISTED));
                }
            }
        }

        for effect in &mut effects {
            let root = self.places[effect.place].root;
            let variable = declarations.variables.get(root.0 as usize);
            effect.rank = variable.map_or(NO_RANK, |variable| variable.rank);
            // Invalid code may use a pointer that another function made, and so reach a variable
            // that it never names. The variable must be in the layout all the same.
            if effect.flags.intersects(Flags::REACHED) {
                effect.flags |= Flags::NAMED;
            }
            // The lost function may have been handed anything that its callers name.
            if has_lost_function && effect.flags.contains(Flags::NAMED) {
                effect.flags |= Flags::ESCAPED;
            }
        }
        merge(&mut effects);
        effects
    }
}

/// An effect on a whole variable, whose place has the number of its row.
fn on_variable(row: u32, flags: Flags) -> Effect {
    Effect::unranked(PlaceIndex(row), flags)
}

/// The row of the variable that a private pointer variable is initialized with. Tracing does not
/// follow such a pointer, so the caller lets that variable escape.
fn initial_target(subject: Subject<'_>, variable: &VariableRow) -> Option<u32> {
    let declarations = subject.declarations;
    let holds_pointer = declarations.types[variable.ty].holds.contains(Holds::POINTER);
    if variable.role != Role::Other || !holds_pointer {
        return None;
    }
    let definition = declarations.index.definition(subject.words, variable.id)?;
    // In both forms of variable, an initializer is the last word after the storage class.
    let initializer = *definition.words_from(4).last()?;
    declarations.index.variable_row(Id(initializer))
}
