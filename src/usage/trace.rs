//! The tracer, and its way through the functions.
//!
//! It takes the functions callees first, and each one's instructions in the order of the module.
//! One such pass over a function is a *round*. A second is needed only if a loop or a local variable
//! carries a pointer back to an earlier instruction. Each function has a budget, and the tracer
//! gives up on one that spends it.
//!
//! The tracer's other methods are in [`follow`](super::follow), [`pointers`](super::pointers) and
//! [`summary`](super::summary).

use spirv::{Decoration, StorageClass};

use super::calls::Function;
use super::dependence::Dependence;
use super::origins::{Origin, Origins};
use super::places::{Flags, Ledger, PlaceIndex, Step};
use super::scan::{ANY_WORD, Code};
use super::summary::{OutParameter, Summary};
use crate::binary::{Instruction, TypeId, ValueId, instructions};
use crate::few::Few;
use crate::grammar::{Enumerant, Opcode};
use crate::limits::{Budget, Exhausted};
use crate::resource::Declarations;
use crate::sort::Sort;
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
            if matches!(self.resolution, Resolution::Everything(_)) {
                self.body(function)
                    .try_for_each(|instruction| self.visit(instruction, ANY_WORD))?;
            } else {
                self.visit_selected(function.selected.of(&self.code.selected))?;
            }
            if !self.origins.is_unsettled {
                return self.escape_parameters_if_imported(function);
            }
            self.ledger.budget.spend(function.body.range().len())?;
            self.round += 1;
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
    pub(super) fn follows_paths(&self) -> bool {
        !matches!(self.resolution, Resolution::Resources)
    }

    pub(super) fn row(&self, ty: TypeId) -> Option<&'a TypeRow> {
        self.declarations.types.row(&self.declarations.index, ty)
    }

    pub(super) fn holds(&self, ty: TypeId) -> Holds {
        self.row(ty).map_or(Holds::empty(), |row| row.holds)
    }

    /// `None` for a type that is not a pointer.
    pub(super) fn pointee(&self, ty: &TypeRow) -> Option<Pointee> {
        let Shape::Pointer { class, pointee } = ty.shape else { return None };
        let holds = pointee.map_or(Holds::empty(), |data| self.declarations.types[data].holds);
        Some(Pointee { class, holds })
    }

    /// Whether values of this type matter at the tracer's resolution.
    pub(super) fn is_traced(&self, ty: TypeId) -> bool {
        let Some(row) = self.row(ty) else { return false };
        if !matches!(self.resolution, Resolution::Everything(_)) {
            return row.holds.contains(Holds::RESOURCE);
        }
        // Any pointer or handle may lead to a global variable, but for one to plain local data.
        match self.pointee(row) {
            Some(pointee) if pointee.class == StorageClass::Function => !pointee.holds.is_empty(),
            _ => !row.holds.is_empty(),
        }
    }

    /// The type of a value. It is known for declarations, parameters, values with an origin, and
    /// device addresses if those are traced. For other values in code it may be `None`.
    pub(super) fn type_of(&self, value: ValueId) -> Option<&'a TypeRow> {
        let ty = match self.origins.noted_type(value) {
            Some(noted) => noted,
            None => self.declarations.index.definition(self.words, value)?.result_type()?,
        };
        self.row(ty)
    }

    /// Whether it points into a storage class whose handles are descriptors.
    pub(super) fn points_to_descriptors(&self, pointer: ValueId) -> bool {
        let Some(pointee) = self.pointee_of(pointer) else { return false };
        pointee.class == StorageClass::UniformConstant
            || pointee.class == StorageClass::TileAttachmentQCOM
    }

    pub(super) fn points_to_handles(&self, pointer: ValueId) -> bool {
        self.pointee_of(pointer).is_some_and(|pointee| pointee.holds.contains(Holds::HANDLE))
    }

    fn pointee_of(&self, pointer: ValueId) -> Option<Pointee> {
        self.pointee(self.type_of(pointer)?)
    }

    /// Whether it is an untyped pointer with an origin. That changes only the path, so the answer
    /// is always false when whole resources are traced.
    pub(super) fn is_untyped(&self, pointer: ValueId) -> bool {
        if !self.follows_paths() || !self.declarations.types.has_untyped_pointers {
            return false;
        }
        if self.origins.of(pointer) == Origin::None {
            return false;
        }
        self.type_of(pointer)
            .is_some_and(|ty| matches!(ty.shape, Shape::Pointer { pointee: None, .. }))
    }

    /// Whether a value is an acceleration structure, or points to one.
    pub(super) fn is_acceleration_structure(&self, value: ValueId) -> bool {
        let Some(ty) = self.type_of(value) else { return false };
        let shape = match ty.shape {
            Shape::Pointer { pointee: Some(pointee), .. } => self.declarations.types[pointee].shape,
            shape => shape,
        };
        matches!(shape, Shape::AccelerationStructure)
    }
}

/// The memory that a pointer type points to.
pub(super) struct Pointee {
    pub(super) class: Enumerant<StorageClass>,
    /// Empty for an untyped pointer.
    pub(super) holds: Holds,
}

/// Each of these has locations of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum RayData {
    Payload,
    Callable,
}

impl RayData {
    /// What the last operand of an NV instruction is the location of; `None` for other opcodes.
    pub(super) fn located_by(opcode: Opcode) -> Option<Self> {
        match opcode {
            Opcode::TraceNV | Opcode::TraceMotionNV => Some(Self::Payload),
            Opcode::ExecuteCallableNV => Some(Self::Callable),
            _ => None,
        }
    }
}

/// The kind, location and row of each variable of ray data, sorted.
pub(super) struct LocatedVariables(Vec<(RayData, u32, u32)>);

impl LocatedVariables {
    pub(super) fn new(declarations: &Declarations) -> Self {
        use StorageClass as Class;
        let mut all = Vec::new();
        for (variable, variable_row) in declarations.variables.iter().zip(0..) {
            let kind = match variable.class.known() {
                Some(Class::RayPayloadKHR | Class::IncomingRayPayloadKHR) => RayData::Payload,
                Some(Class::CallableDataKHR | Class::IncomingCallableDataKHR) => RayData::Callable,
                _ => continue,
            };
            let location = declarations.index.value(variable.annotations, Decoration::Location);
            all.extend(location.map(|location| (kind, location, variable_row)));
        }
        all.order();
        Self(all)
    }

    /// The rows of the variables at a location; if that is not known, of all of their kind.
    pub(super) fn rows(&self, kind: RayData, location: Option<u32>) -> impl Iterator<Item = u32> {
        let lowest = (kind, location.unwrap_or(0), 0);
        let highest = (kind, location.unwrap_or(u32::MAX), u32::MAX);
        let start = self.0.partition_point(|&it| it < lowest);
        let end = self.0.partition_point(|&it| it <= highest);
        self.0[start..end].iter().map(|&(.., row)| row)
    }
}
