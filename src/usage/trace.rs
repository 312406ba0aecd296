//! The tracer, and its way through the functions.

use spirv::StorageClass;

use super::calls::Function;
use super::dependence::Dependence;
use super::effects::{Flags, Ledger};
use super::origins::{Origin, Origins};
use super::places::{PlaceIndex, Step};
use super::scan::Code;
use super::summary::Summary;
use crate::binary::{Instruction, TypeId, ValueId, instructions};
use crate::few::Few;
use crate::grammar::Enumerant;
use crate::limits::{Budget, Exhausted};
use crate::resource::Declarations;
use crate::types::{Holds, Shape, TypeRow};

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
    Everything(Option<&'a Dependence>),
}

pub(super) type Traced<T = ()> = Result<T, Exhausted>;

pub(super) struct Tracer<'a> {
    pub(super) words: &'a [u32],
    pub(super) declarations: &'a Declarations,
    code: &'a Code,
    pub(super) resolution: Resolution<'a>,
    pub(super) traces_addresses: bool,
    pub(super) ledger: Ledger,
    pub(super) origins: Origins,
    /// By function row. A callee's is complete before its callers are traced.
    pub(super) summaries: Few<Summary>,
    /// The parameters that point to cells, with their positions, for all summaries.
    pub(super) out_parameters: Vec<(u32, Origin)>,
    pub(super) current: Summary,
    /// How often the current function has been gone through.
    pub(super) round: u32,
}

impl<'a> Tracer<'a> {
    #[inline(always)]
    pub(super) fn new(
        Subject { words, declarations, code }: Subject<'a>,
        resolution: Resolution<'a>,
    ) -> Self {
        let is_everything = matches!(resolution, Resolution::Everything(_));
        let mut origins = Origins::new(words);
        for (variable, row) in declarations.variables.iter().zip(0..) {
            if is_everything || variable.is_tracked {
                origins.set(variable.id, Origin::One(PlaceIndex(row)), TypeId(0));
            }
        }
        let expected = if matches!(resolution, Resolution::Resources) {
            0
        } else {
            code.selected.len().min(112)
        };
        Self {
            words,
            declarations,
            code,
            resolution,
            traces_addresses: is_everything && declarations.types.has_addresses,
            ledger: Ledger::new(declarations.variables.len(), expected),
            origins,
            summaries: Few::repeat(Summary::default(), code.graph.functions.len()),
            out_parameters: Vec::new(),
            current: Summary::default(),
            round: 0,
        }
    }

    pub(super) fn trace_all(&mut self) {
        let (graph, mut reserve) = (&self.code.graph, Budget::reserve(self.words.len()));
        for &row in graph.order.iter() {
            let function = &graph.functions[row as usize];
            self.begin_summary();
            self.ledger.budget = reserve.for_function(function.body.range().len());
            let traced =
                if graph.is_doubtful { Err(Exhausted) } else { self.trace_function(function) };
            reserve.settle(&self.ledger.budget);
            if traced.is_err() {
                self.ledger.budget = Budget::UNLIMITED;
                // Nothing in there can exhaust that budget.
                _ = self.give_up_on(function);
            }
            self.summaries[row as usize] = self.end_summary();
        }
    }

    /// Once, unless a loop or a local variable carries a pointer backwards.
    fn trace_function(&mut self, function: &Function) -> Traced {
        self.round = 0;
        loop {
            (self.current.parameters, self.origins.is_unsettled) = (0, false);
            let selected = function.selected.of(&self.code.selected);
            match self.resolution {
                Resolution::Resources => self.visit_selected::<false>(selected)?,
                Resolution::Paths => self.visit_selected::<true>(selected)?,
                Resolution::Everything(_) => {
                    self.body(function).try_for_each(|next| self.visit(next, u32::MAX))?;
                }
            }
            if !self.origins.is_unsettled {
                return self.note_import(function);
            }
            self.ledger.budget.spend(function.body.range().len())?;
            self.round += 1;
        }
    }

    /// Keeps the function's static use exact. The entry points that reach it, and no others, then
    /// count all that they name as escaped.
    #[cold]
    fn give_up_on(&mut self, function: &Function) -> Traced {
        self.body(function).try_for_each(|next| self.note_operands(next, u32::MAX).map(drop))?;
        for root in
            [Step::Lost].into_iter().chain(self.traces_addresses.then_some(Step::DeviceMemory))
        {
            let place = self.ledger.root(root)?;
            self.ledger.record(place, Flags::ESCAPED);
        }
        Ok(())
    }

    fn body(&self, function: &Function) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        instructions(&self.words[..function.body.end as usize], function.body.start)
    }

    #[inline]
    pub(super) fn follows_paths(&self) -> bool {
        !matches!(self.resolution, Resolution::Resources)
    }

    /// Whether values of this type matter at the tracer's resolution.
    #[inline]
    pub(super) fn is_traced(&self, ty: TypeId) -> bool {
        let may_reach_variable = |row: &TypeRow| match row.shape {
            Shape::Pointer { class, .. } if class == StorageClass::Function => {
                self.pointer_type(row).is_some_and(|(_, holds)| !holds.is_empty())
            }
            _ => !row.holds.is_empty(),
        };
        match self.resolution {
            Resolution::Everything(_) => self.row(ty).is_some_and(may_reach_variable),
            _ => self.holds(ty).contains(Holds::RESOURCE),
        }
    }

    #[inline]
    pub(super) fn row(&self, ty: TypeId) -> Option<&'a TypeRow> {
        self.declarations.types.row(&self.declarations.index, ty)
    }

    #[inline]
    pub(super) fn holds(&self, ty: TypeId) -> Holds {
        self.row(ty).map_or(Holds::empty(), |row| row.holds)
    }

    /// Known for declarations, parameters, values with an origin, and device addresses that are traced.
    #[inline]
    pub(super) fn type_of(&self, value: ValueId) -> Option<&'a TypeRow> {
        let declared = || self.declarations.index.definition(self.words, value)?.result_type();
        self.row(self.origins.noted_type(value).or_else(declared)?)
    }

    /// The storage class of a pointer type, and what its pointee holds.
    pub(super) fn pointer_type(&self, ty: &TypeRow) -> Option<(Enumerant<StorageClass>, Holds)> {
        let Shape::Pointer { class, pointee } = ty.shape else { return None };
        Some((
            class,
            pointee.map_or(Holds::empty(), |pointee| self.declarations.types[pointee].holds),
        ))
    }

    pub(super) fn class_of(&self, pointer: ValueId) -> Option<Enumerant<StorageClass>> {
        Some(self.pointer_type(self.type_of(pointer)?)?.0)
    }

    /// Always false for whole resources, where it makes no difference.
    #[inline]
    pub(super) fn is_untyped(&self, pointer: ValueId) -> bool {
        self.follows_paths()
            && self.declarations.types.has_untyped_pointers
            && self.origins.of(pointer) != Origin::None
            && matches!(
                self.type_of(pointer),
                Some(TypeRow { shape: Shape::Pointer { pointee: None, .. }, .. })
            )
    }
}
