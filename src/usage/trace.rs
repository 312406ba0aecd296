//! Follows pointers and handles through one function, and records what is done with them.

use spirv::{Decoration, StorageClass};

use super::calls::{CallGraph, Function};
use super::dependence::specialized_ids;
use super::effects::{Flags, Ledger};
use super::origins::{Origin, Origins};
use super::places::{PlaceIndex, Step};
use super::rules::{effect_of, effect_of_glsl};
use super::scan::Selected;
use super::summary::Summary;
use crate::binary::{Id, Instruction, TypeId, ValueId, instruction_at, instructions};
use crate::grammar::{Opcode, OpcodeClass};
use crate::hash::FastMap;
use crate::index::{ExtSet, IdMap, Meaning};
use crate::limits::{Budget, Exhausted};
use crate::op::{self, Ids};
use crate::resource::{Declarations, Role};
use crate::types::{Holds, Scalar, Shape, TypeRow, fold};

/// How closely the tracer looks.
#[derive(Clone, Copy)]
pub(crate) enum Resolution<'a> {
    /// Whole resources, in the instructions that the scan selected.
    Resources(&'a [Selected]),
    /// Paths into every variable, device memory and specialization constants, in all instructions.
    Paths,
}

/// What only [`Resolution::Paths`] keeps.
struct Detail {
    /// The integers that the code computes from constants alone.
    folded: FastMap<u32, Scalar>,
    specialized: IdMap<bool>,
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
    detail: Option<Box<Detail>>,
    round: u32,
}

/// A loop that still makes new paths after this many rounds walks a pointer through memory.
const PRECISE_ROUNDS: u32 = 8;

impl<'a> Tracer<'a> {
    pub(super) fn new(
        words: &'a [u32],
        declarations: &'a Declarations,
        resolution: Resolution<'a>,
    ) -> Self {
        let detail = matches!(resolution, Resolution::Paths).then(|| {
            Box::new(Detail {
                folded: FastMap::default(),
                specialized: specialized_ids(words, declarations),
            })
        });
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
    fn visit(&mut self, instruction: Instruction<'_>, marked_words: u32) -> Traced<Origin> {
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

    /// Records the effects of any instruction but the two most common, and gives its result's origin.
    #[inline(never)]
    fn follow(&mut self, instruction: Instruction<'_>) -> Option<Traced<Origin>> {
        let no_result = |traced: Traced| traced.map(|()| Origin::None);
        let word = |at| ValueId(instruction.word(at));
        Some(match instruction.opcode() {
            Opcode::Store => {
                let op::Store { pointer, object, .. } = instruction.decode()?;
                no_result(self.write(pointer, self.origins.of(object)))
            }
            Opcode::CopyMemory => no_result(self.copy(word(1), word(2))),
            Opcode::CopyMemorySized => no_result(self.copy_sized(word(1), word(2))),
            Opcode::PtrAccessChain | Opcode::InBoundsPtrAccessChain => {
                let op::PtrAccessChain { base, element, indexes, .. } = instruction.decode()?;
                let step = (self.constant(element) != Some(0)).then_some(Step::Sibling);
                self.chain(self.origins.of(base), step, indexes)
            }
            Opcode::UntypedAccessChainKHR | Opcode::UntypedInBoundsAccessChainKHR => {
                let op::UntypedAccessChainKHR { base_type, base, indexes, .. } =
                    instruction.decode()?;
                self.chain(self.origins.of(base), Some(Step::Cast(base_type)), indexes)
            }
            Opcode::UntypedPtrAccessChainKHR | Opcode::UntypedInBoundsPtrAccessChainKHR => {
                let op::UntypedPtrAccessChainKHR { base_type, base, element, indexes, .. } =
                    instruction.decode()?;
                let step = if self.constant(element) == Some(0) {
                    Step::Cast(base_type)
                } else {
                    Step::Anywhere
                };
                self.chain(self.origins.of(base), Some(step), indexes)
            }
            Opcode::RawAccessChainNV => self.step(self.origins.of(word(3)), Step::Anywhere),
            Opcode::Bitcast if self.holds(instruction.result_type()?).contains(Holds::POINTER) => {
                self.step(self.origins.of(word(3)), Step::Anywhere)
            }
            Opcode::ArrayLength => {
                let op::ArrayLength { structure, member, .. } = instruction.decode()?;
                no_result(self.reach(structure, &[Step::Index(member)], Flags::QUERY))
            }
            Opcode::UntypedArrayLengthKHR => {
                let op::UntypedArrayLengthKHR { structure_type, structure, member, .. } =
                    instruction.decode()?;
                no_result(self.reach(
                    structure,
                    &[Step::Cast(structure_type), Step::Index(member)],
                    Flags::QUERY,
                ))
            }
            // These get a pointer to the first of many elements.
            Opcode::CooperativeMatrixLoadKHR
            | Opcode::CooperativeMatrixLoadNV
            | Opcode::CooperativeMatrixLoadTensorNV => {
                no_result(self.reach(word(3), &[Step::Sibling], Flags::READ))
            }
            Opcode::CooperativeMatrixStoreKHR
            | Opcode::CooperativeMatrixStoreNV
            | Opcode::CooperativeMatrixStoreTensorNV => {
                no_result(self.reach(word(1), &[Step::Sibling], Flags::WRITE))
            }
            Opcode::BufferPointerEXT => {
                let op::BufferPointerEXT { result_type, buffer, .. } = instruction.decode()?;
                self.step(self.origins.of(buffer), Step::Descriptor(result_type))
            }
            Opcode::CopyObject | Opcode::CopyLogical => Ok(self.origins.of(word(3))),
            Opcode::ImageTexelPointer => Ok(self.origins.contents(self.origins.of(word(3)))),
            Opcode::UntypedImageTexelPointerEXT => {
                let op::UntypedImageTexelPointerEXT { image_type, image, .. } =
                    instruction.decode()?;
                self.step(self.origins.of(image), Step::Descriptor(image_type))
            }
            Opcode::SampledImage => {
                let op::SampledImage { image, sampler, .. } = instruction.decode()?;
                self.join(self.origins.of(image), self.origins.of(sampler))
            }
            Opcode::Image => {
                self.image_of(self.origins.of(instruction.decode::<op::Image>()?.sampled_image))
            }
            Opcode::Select => {
                let op::Select { if_true, if_false, .. } = instruction.decode()?;
                self.origins.union(
                    self.origins.of(if_true),
                    self.origins.of(if_false),
                    &mut self.ledger,
                )
            }
            Opcode::Phi => self.phi(instruction.decode()?),
            Opcode::CompositeExtract | Opcode::CompositeInsert | Opcode::CompositeConstruct => {
                self.composite(instruction)
            }
            Opcode::Variable | Opcode::UntypedVariableKHR => self.local_variable(instruction),
            Opcode::FunctionParameter => self.parameter(instruction.decode()?),
            Opcode::FunctionCall => self.call(instruction.decode()?),
            Opcode::ReturnValue => no_result(self.return_value(instruction.decode()?)),
            Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR => {
                let call: op::ExtInst<'_> = instruction.decode()?;
                let is_glsl = self.declarations.index.meaning(call.set)
                    == Meaning::ExtSet(ExtSet::GlslStd450);
                let flags = if is_glsl { effect_of_glsl(call.instruction) } else { Flags::ESCAPED };
                no_result(
                    call.arguments.iter().try_for_each(|id| self.access(ValueId(id.0), flags)),
                )
            }
            _ => no_result(self.consume(instruction)),
        })
    }

    fn consume(&mut self, instruction: Instruction<'_>) -> Traced {
        let opcode = instruction.opcode();
        let flags = effect_of(opcode);
        let is_known = opcode.shape().is_known();
        // Turning an address into a number, or back, does not touch the memory behind it.
        let is_arithmetic = opcode.class() == Some(OpcodeClass::Conversion);
        instruction.try_for_each_input(|id| {
            let id = ValueId(id.0);
            if self.origins.of(id) == Origin::None && (is_arithmetic || self.detail.is_none()) {
                return Ok(());
            }
            let is_traced_through = is_known
                && flags.contains(Flags::WRITE)
                && self
                    .type_of(id)
                    .is_some_and(|ty| matches!(ty.shape, Shape::AccelerationStructure));
            self.access(id, if is_traced_through { Flags::READ } else { flags })
        })
    }

    #[inline(always)]
    fn access(&mut self, pointer: ValueId, flags: Flags) -> Traced {
        let Origin::One(place) = self.origins.of(pointer) else {
            return self.reach(pointer, &[], flags);
        };
        self.ledger.touch(place, flags);
        Ok(())
    }

    /// Records an effect on what lies `steps` away from `pointer`.
    fn reach(&mut self, pointer: ValueId, steps: &[Step], flags: Flags) -> Traced {
        let origin = self.origins.of(pointer);
        if origin == Origin::None {
            if self.detail.is_some()
                && self.points_into(pointer, StorageClass::PhysicalStorageBuffer)
            {
                let memory = self.ledger.root(Step::DeviceMemory)?;
                self.ledger.record(memory, flags);
            }
            return Ok(());
        }
        let target = steps.iter().try_fold(origin, |origin, &step| self.step(origin, step))?;
        self.origins.touch(target, flags, &mut self.ledger)
    }

    /// Records an access to a value of type `ty`, which an untyped pointer does not vouch for.
    #[inline(always)]
    fn access_as(&mut self, pointer: ValueId, ty: TypeId, flags: Flags) -> Traced {
        if self.is_untyped(pointer) {
            self.reach(pointer, &[Step::Cast(ty)], flags)
        } else {
            self.access(pointer, flags)
        }
    }

    #[inline(always)]
    fn load(&mut self, load: op::Load<'_>) -> Traced<Origin> {
        let origin = self.origins.of(load.pointer);
        if matches!(origin, Origin::Cell(_)) {
            return Ok(self.origins.contents(origin));
        }
        if !self.holds(load.result_type).contains(Holds::HANDLE)
            || !self.points_into(load.pointer, StorageClass::UniformConstant)
                && !self.points_into(load.pointer, StorageClass::TileAttachmentQCOM)
        {
            return self
                .access_as(load.pointer, load.result_type, Flags::READ)
                .map(|()| Origin::None);
        }
        if self.is_untyped(load.pointer) {
            self.step(origin, Step::Descriptor(load.result_type))
        } else {
            Ok(origin)
        }
    }

    fn write(&mut self, pointer: ValueId, value: Origin) -> Traced {
        self.access(pointer, Flags::WRITE)?;
        self.origins.store(self.origins.of(pointer), value, &mut self.ledger)
    }

    fn copy(&mut self, target: ValueId, source: ValueId) -> Traced {
        let origin = self.origins.of(source);
        if matches!(origin, Origin::Cell(_)) || self.points_to(source, Holds::HANDLE) {
            let handles = self.origins.contents(origin);
            return self.write(target, handles);
        }
        if self.is_untyped(target) || self.is_untyped(source) {
            return self.copy_sized(target, source);
        }
        self.access(source, Flags::READ)?;
        self.access(target, Flags::WRITE)
    }

    fn copy_sized(&mut self, target: ValueId, source: ValueId) -> Traced {
        let is_cell = matches!(self.origins.of(source), Origin::Cell(_));
        self.reach(source, &[Step::Anywhere], if is_cell { Flags::ESCAPED } else { Flags::READ })?;
        self.reach(target, &[Step::Anywhere], Flags::WRITE)
    }

    fn chain(
        &mut self,
        base: Origin,
        first: Option<Step>,
        indexes: Ids<'_, ValueId>,
    ) -> Traced<Origin> {
        if self.detail.is_none() || base == Origin::None {
            return Ok(base);
        }
        let mut origin = first.map_or(Ok(base), |step| self.step(base, step))?;
        for index in indexes.iter() {
            origin = self.step(origin, self.constant(index).map_or(Step::Dynamic, Step::Index))?;
            self.note_non_uniform(index.into(), origin)?;
        }
        Ok(origin)
    }

    /// Without detail, every part of a variable counts as the variable.
    #[inline]
    pub(super) fn step(&mut self, origin: Origin, step: Step) -> Traced<Origin> {
        if self.detail.is_none() {
            return Ok(origin);
        }
        let is_runaway = self.round >= PRECISE_ROUNDS && !matches!(step, Step::Descriptor(_));
        let step = if is_runaway { Step::Anywhere } else { step };
        self.origins.map(origin, &mut self.ledger, |ledger, place| ledger.step(place, step))
    }

    pub(super) fn image_of(&mut self, joined: Origin) -> Traced<Origin> {
        self.origins
            .map(joined, &mut self.ledger, |ledger, place| ledger.step(place, Step::ImageOf))
    }

    /// Each image joined with each sampler.
    pub(super) fn join(&mut self, images: Origin, samplers: Origin) -> Traced<Origin> {
        let join = |ledger: &mut Ledger, image, sampler| {
            let sampler = ledger.places.sampler_side(sampler);
            let image = ledger.step(image, Step::ImageOf)?;
            ledger.step(image, Step::SampledBy(sampler))
        };
        match (images, samplers) {
            (Origin::One(image), Origin::One(sampler)) => {
                join(&mut self.ledger, image, sampler).map(Origin::One)
            }
            (Origin::None, other) | (other, Origin::None) => Ok(other),
            _ => {
                let (images, samplers) =
                    (self.origins.places(images), self.origins.places(samplers));
                self.ledger.budget.spend(images.len().saturating_mul(samplers.len()))?;
                let pairs = images
                    .iter()
                    .flat_map(|&image| samplers.iter().map(move |&sampler| (image, sampler)));
                let joined = pairs
                    .map(|(image, sampler)| join(&mut self.ledger, image, sampler))
                    .collect::<Traced<_>>()?;
                self.origins.one_of(joined, &mut self.ledger)
            }
        }
    }

    fn phi(&mut self, phi: op::Phi<'_>) -> Traced<Origin> {
        if !self.is_traced(phi.result_type) {
            return Ok(Origin::None);
        }
        let before = self.origins.of(phi.result);
        let mut origin = before;
        for value in phi.value_block_pairs.iter().step_by(2) {
            origin = self.origins.union(origin, self.origins.of(value), &mut self.ledger)?;
        }
        // An operand may be defined further on, so the first round cannot be the last.
        self.origins.is_unsettled |= self.round == 0 || origin != before;
        Ok(origin)
    }

    fn composite(&mut self, instruction: Instruction<'_>) -> Traced<Origin> {
        let mut all = Origin::None;
        if instruction.result_type().is_some_and(|ty| self.is_traced(ty)) {
            instruction.try_for_each_input(|part| {
                self.origins
                    .mix(all, self.origins.of(part), &mut self.ledger)
                    .map(|mixed| all = mixed)
            })?;
        }
        Ok(all)
    }

    fn local_variable(&mut self, variable: Instruction<'_>) -> Traced<Origin> {
        let id = ValueId(variable.word(2));
        let cell = self.cell_for(id);
        let initializer =
            variable.words_from(4).last().map_or(Origin::None, |&id| self.origins.of(Id(id)));
        self.origins.store(cell, initializer, &mut self.ledger).map(|()| cell)
    }

    /// The cell of a pointer to local pointers or handles, which is the same in every round.
    pub(super) fn cell_for(&mut self, pointer: ValueId) -> Origin {
        match self.origins.of(pointer) {
            cell @ Origin::Cell(_) => cell,
            _ if self.points_into(pointer, StorageClass::Function)
                && self.points_to(pointer, Holds::all()) =>
            {
                self.origins.new_cell()
            }
            _ => Origin::None,
        }
    }

    #[inline(never)]
    fn visit_in_detail(&mut self, instruction: Instruction<'_>) -> Traced {
        if self.declarations.index.is_non_semantic(instruction) {
            return Ok(());
        }
        let origin = self.visit(instruction, u32::MAX)?;
        if let (Some(result), Some(ty)) = (instruction.result_id(), instruction.result_type()) {
            self.note_non_uniform(result, origin)?;
            self.note_specialized(ty.into())?;
            if let (Some(value), Some(detail)) = (self.fold(instruction, ty), &mut self.detail) {
                detail.folded.insert(result.0, value);
            }
        }
        if let Some(op::Store { pointer, object, .. }) = instruction.decode() {
            if let Some(ty) = self.type_of(object).filter(|_| self.is_untyped(pointer)) {
                self.access_as(pointer, ty.id, Flags::WRITE)?;
            }
        }
        instruction.try_for_each_input(|id| self.note_specialized(id))
    }

    pub(super) fn note_specialized(&mut self, id: Id) -> Traced {
        if self.detail.as_ref().is_some_and(|detail| detail.specialized.get(id.0)) {
            let declaration = self.ledger.root(Step::Declaration(id))?;
            self.ledger.record(declaration, Flags::NAMED);
        }
        Ok(())
    }

    fn note_non_uniform(&mut self, id: Id, origin: Origin) -> Traced {
        let index = &self.declarations.index;
        if origin == Origin::None || !index.has(index.annotations_of(id), Decoration::NonUniform) {
            return Ok(());
        }
        self.origins.touch(origin, Flags::NON_UNIFORM, &mut self.ledger)
    }

    /// Unoptimized HLSL computes even constant offsets in code.
    fn fold(&self, instruction: Instruction<'_>, ty: TypeId) -> Option<Scalar> {
        let Shape::Scalar(ty) = self.declarations.types.row(&self.declarations.index, ty)?.shape
        else {
            return None;
        };
        let value = |id| self.scalar(ValueId(id));
        match *instruction.words_from(3) {
            [a] if ty.is_integer() => fold(instruction.opcode(), ty, &[value(a)?]),
            [a, b] if ty.is_integer() => fold(instruction.opcode(), ty, &[value(a)?, value(b)?]),
            _ => None,
        }
    }

    fn scalar(&self, id: ValueId) -> Option<Scalar> {
        let declared = self.declarations.constants.scalar(self.declarations.scope(self.words), id);
        declared.or_else(|| self.detail.as_ref()?.folded.get(&id.0).copied())
    }

    fn constant(&self, id: ValueId) -> Option<u32> {
        self.scalar(id)?.as_integer()?.try_into().ok()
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
    fn holds(&self, ty: TypeId) -> Holds {
        self.declarations
            .types
            .row(&self.declarations.index, ty)
            .map_or(Holds::empty(), |row| row.holds)
    }

    #[inline]
    fn type_of(&self, value: ValueId) -> Option<&'a TypeRow> {
        let Declarations { index, types, .. } = self.declarations;
        types.row(index, index.type_of(self.words, value)?)
    }

    fn points_into(&self, pointer: ValueId, wanted: StorageClass) -> bool {
        matches!(self.type_of(pointer), Some(&TypeRow { shape: Shape::Pointer { class, .. }, .. }) if class == wanted)
    }

    fn points_to(&self, pointer: ValueId, wanted: Holds) -> bool {
        matches!(self.type_of(pointer), Some(&TypeRow { shape: Shape::Pointer { pointee: Some(ty), .. }, .. })
            if self.declarations.types[ty].holds.intersects(wanted))
    }

    /// Always false without detail, where it makes no difference.
    #[inline]
    fn is_untyped(&self, pointer: ValueId) -> bool {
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
