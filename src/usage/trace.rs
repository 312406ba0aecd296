//! Follows pointers and handles through one function, and records what is done with them.

use spirv::StorageClass;

use super::calls::{CallGraph, Function};
use super::detail::Detail;
use super::effects::{Flags, Ledger};
use super::origins::{Origin, Origins};
use super::places::PlaceIndex;
use super::scan::Selected;
use super::summary::Summary;
use crate::binary::{Id, Instruction, TypeId, ValueId, instruction_at, instructions};
use crate::limits::{Budget, Exhausted};
use crate::op;
use crate::resource::{Declarations, Role};
use crate::types::{Holds, Shape, TypeRow};

/// How closely the tracer looks.
#[derive(Clone, Copy)]
pub(crate) enum Resolution<'a> {
    /// Whole resources, in the instructions that the scan selected.
    Resources(&'a [Selected]),
    /// Paths into every variable, device memory and specialization constants, in all instructions.
    Paths,
}

pub(super) type Traced<T = ()> = Result<T, Exhausted>;

pub(super) struct Tracer<'a> {
    pub(super) words: &'a [u32],
    pub(super) declarations: &'a Declarations,
    pub(super) ledger: Ledger,
    pub(super) origins: Origins,
    /// By function row. A callee's is complete before its callers are traced.
    pub(super) summaries: Vec<Summary>,
    /// The parameters that point to cells, with their positions, for all summaries.
    pub(super) out_parameters: Vec<(u32, Origin)>,
    pub(super) current: Summary,
    resolution: Resolution<'a>,
    pub(super) detail: Option<Box<Detail>>,
    pub(super) round: u32,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(
        words: &'a [u32],
        declarations: &'a Declarations,
        resolution: Resolution<'a>,
    ) -> Self {
        let detail = matches!(resolution, Resolution::Paths)
            .then(|| Box::new(Detail::new(words, declarations)));
        let mut origins = Origins::new(words);
        for (row, variable) in declarations.variables.iter().enumerate() {
            if detail.is_some()
                || variable.role != Role::Other
                || declarations.types[variable.ty].holds.contains(Holds::RESOURCE)
            {
                origins.set(variable.id, Origin::One(PlaceIndex(row as u32)));
            }
        }
        Self {
            words,
            declarations,
            ledger: Ledger::new(declarations.variables.len(), Budget::for_analysis(words.len())),
            origins,
            summaries: Vec::new(),
            out_parameters: Vec::new(),
            current: Summary::default(),
            resolution,
            detail,
            round: 0,
        }
    }

    pub(super) fn trace_all(&mut self, graph: &CallGraph) -> Traced {
        self.summaries.resize(graph.functions.len(), Summary::default());
        for &row in &graph.order {
            self.begin_summary();
            self.trace_function(&graph.functions[row as usize])?;
            self.summaries[row as usize] = self.end_summary(&graph.functions[row as usize])?;
        }
        Ok(())
    }

    /// Once, unless a loop or a local variable carries a pointer backwards.
    fn trace_function(&mut self, function: &Function) -> Traced {
        self.round = 0;
        loop {
            self.current.parameters = 0;
            if let Resolution::Resources(selected) = self.resolution {
                for &Selected { offset, marked_words } in function.selected.of(selected) {
                    if let Some(instruction) = instruction_at(self.words, offset) {
                        self.visit(instruction, marked_words)?;
                    }
                }
            } else {
                let body = instructions(self.words, function.body.start);
                body.take_while(|next| next.offset() < function.body.end)
                    .try_for_each(|next| self.visit_in_detail(next))?;
            }
            if !std::mem::take(&mut self.origins.is_unsettled) {
                return Ok(());
            }
            self.ledger.budget.spend(function.body.range().len())?;
            self.round += 1;
        }
    }

    /// Returns the origin of the result. Words whose bit in `marked_words` is clear are of no concern.
    #[inline(always)]
    pub(super) fn visit(
        &mut self,
        instruction: Instruction<'_>,
        marked_words: u32,
    ) -> Traced<Origin> {
        let index = &self.declarations.index;
        if index.is_non_semantic(instruction) {
            return Ok(Origin::None);
        }
        // Static use rests on the grammar alone. All that follows only refines it.
        instruction.try_for_each_input_in(marked_words, |id| {
            if let Some(row) = index.variable_row(id) {
                self.ledger.record(PlaceIndex(row), Flags::NAMED);
            }
            Ok(())
        })?;
        let origin = if let Some(load) = instruction.decode() {
            self.load(load)?
        } else if let Some(op::AccessChain { base, indexes, .. }) = instruction.decode() {
            if self.detail.is_none() {
                self.origins.of(base)
            } else {
                self.chain(self.origins.of(base), None, indexes)?
            }
        } else {
            self.follow(instruction).unwrap_or(Ok(Origin::None))?
        };
        if origin != Origin::None {
            self.origins.set(Id(instruction.word(2)), origin);
        }
        Ok(origin)
    }

    /// Whether values of this type matter at the tracer's resolution.
    #[inline]
    pub(super) fn is_traced(&self, ty: TypeId) -> bool {
        self.holds(ty).intersects(if self.detail.is_some() {
            Holds::all()
        } else {
            Holds::RESOURCE
        })
    }

    #[inline]
    pub(super) fn holds(&self, ty: TypeId) -> Holds {
        self.declarations
            .types
            .row(&self.declarations.index, ty)
            .map_or(Holds::empty(), |row| row.holds)
    }

    #[inline]
    pub(super) fn type_of(&self, value: ValueId) -> Option<&'a TypeRow> {
        let Declarations { index, types, .. } = self.declarations;
        types.row(index, index.type_of(self.words, value)?)
    }

    pub(super) fn points_into(&self, pointer: ValueId, wanted: StorageClass) -> bool {
        matches!(self.type_of(pointer), Some(&TypeRow { shape: Shape::Pointer { class, .. }, .. }) if class == wanted)
    }

    pub(super) fn points_to(&self, pointer: ValueId, wanted: Holds) -> bool {
        matches!(self.type_of(pointer), Some(&TypeRow { shape: Shape::Pointer { pointee: Some(ty), .. }, .. })
            if self.declarations.types[ty].holds.intersects(wanted))
    }

    /// Always false without detail, where it makes no difference.
    #[inline]
    pub(super) fn is_untyped(&self, pointer: ValueId) -> bool {
        self.detail.is_some()
            && matches!(
                self.type_of(pointer),
                Some(TypeRow { shape: Shape::Pointer { pointee: None, .. }, .. })
            )
    }

    /// A private variable may start out as a pointer to a resource, which tracing does not follow.
    pub(super) fn initial_target(&self, variable: PlaceIndex) -> Option<PlaceIndex> {
        let row = self.declarations.variables.get(variable.0 as usize)?;
        if row.role != Role::Other
            || !self.declarations.types[row.ty].holds.contains(Holds::POINTER)
        {
            return None;
        }
        let initializer =
            *self.declarations.index.definition(self.words, row.id)?.words_from(4).last()?;
        self.declarations.index.variable_row(Id(initializer)).map(PlaceIndex)
    }
}
