//! The result of one trace, and what it says about an entry point.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use spirv::{Decoration, StorageClass};

use super::effects::{Effect, Flags, merge};
use super::places::{PlaceIndex, Places, Step};
use super::recent::Recent;
use super::regions::Regions;
use super::trace::{Resolution, Subject, Tracer};
use crate::binary::Id;
use crate::index::Span;
use crate::resource::{Role, VariableRow};
use crate::sort::Sort;
use crate::types::Holds;

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) places: Places,
    /// The list of the only entry point, or else each function's own effects.
    effects: Vec<Effect>,
    several: Option<Box<Several>>,
    /// Whether it is about every variable, and not just the [tracked](VariableRow::is_tracked) ones.
    has_all_variables: bool,
    /// The payloads and callable data with a location: whether each is callable data, the location
    /// and the variable's row, sorted.
    located: OnceLock<Vec<(bool, u32, u32)>>,
}

/// What a module with several entry points needs to work for one of them on request.
struct Several {
    by_function: Vec<Span>,
    regions: OnceLock<Regions>,
    lists: Recent<u32, Effect>,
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

    #[inline]
    fn deref(&self) -> &[Effect] {
        match self {
            Self::Kept(effects) => effects,
            Self::Cached(effects) => effects,
        }
    }
}

impl<'m> List<'m> {
    /// The effects within one variable.
    #[inline]
    pub(crate) fn of_rank(&self, rank: u32) -> &[Effect] {
        let effects = &self[self.partition_point(|effect| effect.rank < rank)..];
        &effects[..effects.iter().take_while(|effect| effect.rank == rank).count()]
    }

    #[inline]
    pub(crate) fn into_effects(self) -> impl Iterator<Item = Effect> + Clone + use<'m> {
        (0..self.len()).map(move |at| self[at])
    }
}

impl Findings {
    pub(crate) fn new(subject: Subject<'_>, resolution: Resolution<'_>) -> Self {
        let has_all_variables = matches!(resolution, Resolution::Everything(_));
        if !(has_all_variables || subject.declarations.has_tracked_variables) {
            return Self::default();
        }
        let mut tracer = Tracer::new(subject, resolution);
        tracer.trace_all();
        let Tracer { mut ledger, summaries, .. } = tracer;
        let several = match subject.code.graph.order[..] {
            _ if subject.declarations.entries.len() != 1 => {
                let by_function = summaries.iter().map(|summary| summary.concrete).collect();
                Some(Box::new(Several {
                    by_function,
                    regions: OnceLock::new(),
                    lists: Recent::default(),
                }))
            }
            [only] if summaries[only as usize].parameters == 0 => None,
            ref all => {
                ledger.keep_only_sum(all.iter().map(|&row| summaries[row as usize].concrete));
                None
            }
        };
        let mut findings =
            Self { places: ledger.places, several, has_all_variables, ..Self::default() };
        findings.effects = match findings.several {
            None => findings.complete(subject, &[0], ledger.effects),
            Some(_) => ledger.effects,
        };
        findings
    }

    #[inline]
    pub(crate) fn of_entry(&self, subject: Subject<'_>, entry: u32) -> List<'_> {
        match &self.several {
            None => List::Kept(&self.effects),
            Some(several) => List::Cached(self.of_one_among(several, subject, entry)),
        }
    }

    #[inline(never)]
    fn of_one_among(&self, several: &Several, subject: Subject<'_>, entry: u32) -> Arc<[Effect]> {
        several.lists.get(entry, || self.add_up(several, subject, &[entry]))
    }

    /// What several entry points do together, in one walk.
    pub(crate) fn of_entries(&self, subject: Subject<'_>, entries: &[u32]) -> List<'_> {
        match (&self.several, entries) {
            (Some(several), [_, _, ..]) => {
                List::Cached(self.add_up(several, subject, entries).into())
            }
            _ => self.of_entry(subject, entries.first().copied().unwrap_or(0)),
        }
    }

    fn add_up(&self, several: &Several, subject: Subject<'_>, entries: &[u32]) -> Vec<Effect> {
        let own = |row: u32| several.by_function[row as usize].of(&self.effects);
        let regions = several.regions.get_or_init(|| Regions::new(subject, own));
        let declarations = subject.declarations;
        let head = |&entry: &u32| {
            declarations.index.function_row(declarations.entries[entry as usize].function)
        };
        self.complete(subject, entries, regions.walk(entries.iter().filter_map(head).collect()))
    }

    /// Makes a [`List`] of the effects of some entry points' code, with what their declarations add.
    fn complete(
        &self,
        subject: Subject<'_>,
        entries: &[u32],
        mut effects: Vec<Effect>,
    ) -> Vec<Effect> {
        let (declarations, mut is_lost) = (subject.declarations, false);
        let on = |row, flags| Effect { place: PlaceIndex(row), flags, rank: 0 };
        for at in 0..effects.len() {
            let Effect { place, flags, .. } = effects[at];
            match self.places[place].step {
                Step::Variable => {
                    let target = initial_target(subject, &declarations.variables[place.0 as usize]);
                    effects.extend(target.map(|row| on(row, Flags::NAMED | Flags::ESCAPED)));
                }
                Step::Located { is_callable, location } => {
                    effects.extend(
                        self.located(subject, is_callable, location).map(|row| on(row, flags)),
                    );
                }
                Step::Lost => is_lost = true,
                _ => {}
            }
        }
        for &entry in entries {
            for row in declarations.listed(subject.words, &declarations.entries[entry as usize]) {
                if self.has_all_variables || declarations.variables[row as usize].is_tracked {
                    effects.push(on(row, Flags::LISTED));
                }
            }
        }
        for effect in &mut effects {
            let variable = declarations.variables.get(self.places[effect.place].root.0 as usize);
            effect.rank = variable.map_or(u32::MAX, |variable| variable.rank);
            // Broken code may use a pointer that another function made.
            if effect.flags.intersects(Flags::REACHED) {
                effect.flags |= Flags::NAMED;
            }
            if is_lost && effect.flags.contains(Flags::NAMED) {
                effect.flags |= Flags::ESCAPED;
            }
        }
        merge(&mut effects);
        effects
    }

    /// The rows of the variables that an NV instruction may mean by a location.
    fn located(
        &self,
        subject: Subject<'_>,
        is_callable: bool,
        location: Option<u32>,
    ) -> impl Iterator<Item = u32> {
        let all = self.located.get_or_init(|| {
            let key = |(variable, row): (&VariableRow, u32)| {
                let is_callable = match variable.class.known()? {
                    StorageClass::RayPayloadKHR | StorageClass::IncomingRayPayloadKHR => false,
                    StorageClass::CallableDataKHR | StorageClass::IncomingCallableDataKHR => true,
                    _ => return None,
                };
                Some((
                    is_callable,
                    subject.declarations.index.value(variable.annotations, Decoration::Location)?,
                    row,
                ))
            };
            let mut all: Vec<_> =
                subject.declarations.variables.iter().zip(0..).filter_map(key).collect();
            all.order_by(Ord::cmp);
            all
        });
        let from = all.partition_point(|&it| it < (is_callable, location.unwrap_or(0), 0));
        let is_meant = move |it: &&(bool, u32, u32)| {
            it.0 == is_callable && location.is_none_or(|wanted| it.1 == wanted)
        };
        all[from..].iter().take_while(is_meant).map(|it| it.2)
    }
}

/// A private variable may start out as a pointer to a resource, which tracing does not follow.
#[inline]
fn initial_target(subject: Subject<'_>, variable: &VariableRow) -> Option<u32> {
    let declarations = subject.declarations;
    if variable.role != Role::Other
        || !declarations.types[variable.ty].holds.contains(Holds::POINTER)
    {
        return None;
    }
    let initializer =
        *declarations.index.definition(subject.words, variable.id)?.words_from(4).last()?;
    declarations.index.variable_row(Id(initializer))
}
