//! Follows pointers and handles through one function, and records what is done with them.

use spirv::StorageClass;

use super::calls::{CallGraph, Function};
use super::detail::Detail;
use super::effects::{Flags, Ledger};
use super::filter::Selected;
use super::origins::{Origin, Origins};
use super::places::PlaceIndex;
use super::summary::Summary;
use crate::binary::{Id, Instruction, TypeId, ValueId, instruction_at, instructions};
use crate::grammar::{Enumerant, Opcode};
use crate::limits::{Budget, Exhausted};

use crate::resource::{Declarations, Role, VariableRow};
use crate::types::{Holds, Shape, TypeRow};

/// How closely the tracer looks.
#[derive(Clone, Copy)]
pub(crate) enum Resolution<'a> {
    /// Whole resources, in the instructions that the scan selected.
    Resources(&'a [Selected]),
    /// Paths into every variable, device memory and specialization constants, in all instructions.
    Paths(crate::types::Scope<'a>, &'a crate::types::Constants),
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
    pub(super) resolution: Resolution<'a>,
    pub(super) detail: Option<Box<Detail>>,
    pub(super) round: u32,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(
        words: &'a [u32],
        declarations: &'a Declarations,
        resolution: Resolution<'a>,
    ) -> Self {
        let detail = matches!(resolution, Resolution::Paths(..))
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
        self.summaries = vec![Summary::default(); graph.functions.len()];
        for &row in &graph.order {
            self.begin_summary();
            self.trace_function(&graph.functions[row as usize])?;
            self.summaries[row as usize] = self.end_summary(&graph.functions[row as usize])?;
        }
        Ok(())
    }

    /// Once, unless a loop or a local variable carries a pointer backwards.
    fn trace_function(&mut self, function: &Function) -> Traced {
        let words = self.words;
        self.round = 0;
        loop {
            self.current.parameters = 0;
            if let Resolution::Resources(selected) = self.resolution {
                for &selected in function.selected.of(selected) {
                    if !self.visit_simple(words, selected) {
                        let instruction = instruction_at(words, selected.offset);
                        instruction.map_or(Ok(Origin::None), |found| {
                            self.visit(found, selected.marked_words)
                        })?;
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

    /// Most selected instructions are an access chain, or a load of plain data, whose only marked
    /// input is a pointer to one place. This does for those what [`Self::visit`] would, without
    /// detail, and returns false for all others.
    #[inline(always)]
    fn visit_simple(&mut self, words: &[u32], selected: Selected) -> bool {
        const RESULT_TYPE: u32 = 1 << 1;
        const POINTER: u32 = 1 << 3;
        let Some(&[first, _, result, pointer]) = words[selected.offset as usize..].first_chunk()
        else {
            return false;
        };
        let form = (Opcode::from_raw(first as u16), selected.marked_words);
        let is_load = form == (Opcode::Load, POINTER);
        let is_chain = form == (Opcode::AccessChain, RESULT_TYPE | POINTER);
        let Origin::One(place) = self.origins.of(Id(pointer)) else { return false };
        if !(is_load | is_chain) {
            return false;
        }
        self.ledger.record(place, if is_load { Flags::NAMED | Flags::READ } else { Flags::NAMED });
        self.origins.set(Id(result), if is_load { Origin::None } else { Origin::One(place) });
        true
    }

    /// Returns the origin of the result. Words whose bit in `marked_words` is clear are of no concern.
    #[inline(never)]
    pub(super) fn visit(
        &mut self,
        instruction: Instruction<'_>,
        marked_words: u32,
    ) -> Traced<Origin> {
        if self.declarations.index.is_non_semantic(instruction) {
            return Ok(Origin::None);
        }
        // Static use rests on the grammar alone: a variable's origin is set before any tracing.
        let variables = self.declarations.variables.len() as u32;
        instruction.try_for_each_input_in(marked_words, |id| {
            if let Origin::One(place) = self.origins.of(id) {
                if place.0 < variables {
                    self.ledger.record(place, Flags::NAMED);
                }
            }
            Ok(())
        })?;
        let origin = self.follow(instruction).unwrap_or(Ok(Origin::None))?;
        if origin != Origin::None {
            self.origins.set(Id(instruction.word(2)), origin);
        }
        Ok(origin)
    }

    #[inline]
    pub(super) fn traces_addresses(&self) -> bool {
        self.detail.as_ref().is_some_and(|detail| detail.has_device_addresses)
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

    /// The storage class of a pointer type, and what its pointee holds.
    pub(super) fn pointer_type(&self, ty: &TypeRow) -> Option<(Enumerant<StorageClass>, Holds)> {
        let Shape::Pointer { class, pointee } = ty.shape else { return None };
        Some((
            class,
            pointee.map_or(Holds::empty(), |pointee| self.declarations.types[pointee].holds),
        ))
    }

    /// The variable that is an origin's only root. It spares a look at the types of values, which
    /// the first time takes a pass over the module.
    pub(super) fn root_variable(&self, origin: Origin) -> Option<&'a VariableRow> {
        let Origin::One(place) = origin else { return None };
        self.declarations.variables.get(self.ledger.places[place].root.0 as usize)
    }

    pub(super) fn class_of(&self, pointer: ValueId) -> Option<Enumerant<StorageClass>> {
        let of_root = self.root_variable(self.origins.of(pointer)).map(|variable| variable.class);
        of_root.or_else(|| Some(self.pointer_type(self.type_of(pointer)?)?.0))
    }

    /// Always false without detail, where it makes no difference.
    #[inline]
    pub(super) fn is_untyped(&self, pointer: ValueId) -> bool {
        self.detail.is_some()
            && self.origins.of(pointer) != Origin::None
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
