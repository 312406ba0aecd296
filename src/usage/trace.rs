//! The tracer, and its way through the functions.
//!
//! It takes the functions callees first, and each one's instructions in the order of the module.
//! One such pass over a function is a *round*. A second is needed only if a loop or a local variable
//! carries a pointer back to an earlier instruction. Each function has a budget, and the tracer
//! gives up on one that spends it.
//!
//! The tracer's other methods are in [`visit`](super::visit), which every instruction goes through,
//! and in [`follow`](super::follow), [`pointers`](super::pointers) and [`summary`](super::summary).

use super::calls::Function;
use super::dependence::Dependence;
use super::effects::{Flags, Ledger};
use super::filter::ANY_WORD;
use super::origins::{Origin, Origins};
use super::places::{PlaceIndex, Step};
use super::scan::Code;
use super::summary::{OutParameter, Summary};
use crate::binary::{Instruction, TypeId, instructions};
use crate::few::Few;
use crate::limits::{Budget, Exhausted};
use crate::resource::Declarations;

/// The module that is traced.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) words: &'a [u32],
    pub(crate) declarations: &'a Declarations,
    pub(crate) code: &'a Code,
}

/// How closely the tracer looks.
#[derive(Clone, Copy)]
pub(crate) enum Resolution<'a> {
    /// Whole resources, in the instructions that the scan selected.
    Resources,
    /// Paths into resources, in the same instructions.
    Paths,
    /// Paths into every variable, device memory and specialization constants, in all instructions.
    /// A module without specialization constants has no [`Dependence`].
    Everything(Option<&'a Dependence>),
}

/// Tracing fails in one way only: the function's budget runs out.
pub(super) type Traced<T = ()> = Result<T, Exhausted>;

pub(super) struct Tracer<'a> {
    pub(super) words: &'a [u32],
    pub(super) declarations: &'a Declarations,
    code: &'a Code,
    pub(super) resolution: Resolution<'a>,
    /// Whether accesses through device addresses are recorded.
    pub(super) traces_addresses: bool,
    pub(super) ledger: Ledger,
    pub(super) origins: Origins,
    /// By function row. A callee's is complete before its callers are traced.
    pub(super) summaries: Few<Summary>,
    /// Those of all summaries, one function after the other.
    pub(super) out_parameters: Vec<OutParameter>,
    /// The summary of the function that is being traced.
    pub(super) current: Summary,
    /// The round within that function, from 0.
    pub(super) round: u32,
}

impl<'a> Tracer<'a> {
    #[inline]
    pub(super) fn new(subject: Subject<'a>, resolution: Resolution<'a>) -> Self {
        /// The most entries that a hash map of 128 buckets takes.
        const MOST_EXPECTED_PLACES: usize = 112;
        let Subject { words, declarations, code } = subject;
        let is_everything = matches!(resolution, Resolution::Everything(_));
        let mut origins = Origins::new(words);
        for (variable, row) in declarations.variables.iter().zip(0..) {
            if is_everything || variable.is_tracked {
                // No type is noted, because the index has those of global variables.
                origins.set(variable.id, Origin::One(PlaceIndex(row)), TypeId(0));
            }
        }
        let expected_places = match resolution {
            Resolution::Resources => 0,
            _ => code.selected.len().min(MOST_EXPECTED_PLACES),
        };
        Self {
            words,
            declarations,
            code,
            resolution,
            traces_addresses: is_everything && declarations.types.has_addresses,
            ledger: Ledger::new(declarations.variables.len(), expected_places),
            origins,
            summaries: Few::repeat(Summary::default(), code.graph.functions.len()),
            out_parameters: Vec::new(),
            current: Summary::default(),
            round: 0,
        }
    }

    /// Makes the summary of every function that an entry point reaches.
    pub(super) fn trace_all(&mut self) {
        let graph = &self.code.graph;
        let mut reserve = Budget::reserve(self.words.len());
        for &row in graph.order.iter() {
            let function = &graph.functions[row as usize];
            self.begin_summary();
            self.ledger.budget = reserve.for_function(function.body.range().len());
            // In a doubtful graph, the summary of a callee may not be there yet.
            let is_traced = !graph.is_doubtful && self.trace_function(function).is_ok();
            reserve.settle(&self.ledger.budget);
            if !is_traced {
                self.ledger.budget = Budget::UNLIMITED;
                let outcome = self.give_up_on(function);
                debug_assert!(outcome.is_ok(), "an unlimited budget ran out");
            }
            self.summaries[row as usize] = self.end_summary();
        }
    }

    /// Goes through a function until no origin grows any more.
    fn trace_function(&mut self, function: &Function) -> Traced {
        self.round = 0;
        loop {
            self.current.parameters = 0;
            self.origins.is_unsettled = false;
            self.trace_round(function)?;
            if !self.origins.is_unsettled {
                return self.escape_parameters_if_imported(function);
            }
            self.ledger.budget.spend(function.body.range().len())?;
            self.round += 1;
        }
    }

    fn trace_round(&mut self, function: &Function) -> Traced {
        match self.resolution {
            Resolution::Resources | Resolution::Paths => {
                self.visit_selected(function.selected.of(&self.code.selected))
            }
            Resolution::Everything(_) => {
                self.body(function).try_for_each(|instruction| self.visit(instruction, ANY_WORD))
            }
        }
    }

    /// Keeps the function's static use exact, and records [`Step::Lost`]. The entry points that
    /// reach the function, and no others, then count all that they name as escaped.
    #[cold]
    fn give_up_on(&mut self, function: &Function) -> Traced {
        for instruction in self.body(function) {
            self.note_static_use(instruction, ANY_WORD)?;
        }
        let lost = self.ledger.root(Step::Lost)?;
        self.ledger.record(lost, Flags::ESCAPED);
        if self.traces_addresses {
            let memory = self.ledger.root(Step::DeviceMemory)?;
            self.ledger.record(memory, Flags::ESCAPED);
        }
        Ok(())
    }

    fn body(&self, function: &Function) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        instructions(&self.words[..function.body.end as usize], function.body.start)
    }

    /// Whether the parts of a variable are told apart.
    #[inline]
    pub(super) fn follows_paths(&self) -> bool {
        !matches!(self.resolution, Resolution::Resources)
    }
}
