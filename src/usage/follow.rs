//! What the tracer does for each instruction.

use spirv::{Decoration, GlslStd450Op as Glsl};

use super::dependence::Dependence;
use super::origins::Origin;
use super::places::{Flags, Step};
use super::scan::Selected;
use super::trace::{RayData, Resolution, Traced, Tracer};
use crate::binary::{Id, Instruction, TypeId, ValueId, instruction_at};
use crate::grammar::{Opcode, OpcodeClass};
use crate::index::{ExtSet, Meaning};
use crate::op;
use crate::types::{Holds, TypeRow};

impl Tracer<'_> {
    /// Records the effects of an instruction, and gives the origin of its result. `None` if the
    /// instruction lacks an operand, so that nothing was done.
    pub(super) fn follow(&mut self, instruction: Instruction<'_>) -> Option<Traced<Origin>> {
        // For the families without an op struct. After a result, the first input is word 3.
        let word = |at| ValueId(instruction.word(at));
        Some(match instruction.opcode() {
            // Memory.
            Opcode::Load => self.load(instruction.decode()?),
            Opcode::Store => no_origin(self.store(instruction.decode()?)),
            Opcode::CopyMemory => no_origin(self.copy(instruction.decode()?)),
            Opcode::CopyMemorySized => {
                let op::CopyMemorySized { target, source, .. } = instruction.decode()?;
                no_origin(self.copy_sized(target, source))
            }
            Opcode::Variable | Opcode::UntypedVariableKHR => self.local_variable(instruction),
            Opcode::ArrayLength => {
                let op::ArrayLength { structure, member, .. } = instruction.decode()?;
                no_origin(self.reach(structure, &[Step::Index(member)], Flags::QUERY))
            }
            Opcode::UntypedArrayLengthKHR => {
                let op::UntypedArrayLengthKHR { structure_type, structure, member, .. } =
                    instruction.decode()?;
                let steps = [Step::Cast(structure_type), Step::Index(member)];
                no_origin(self.reach(structure, &steps, Flags::QUERY))
            }
            // These get a pointer to the first of many elements.
            Opcode::CooperativeMatrixLoadKHR
            | Opcode::CooperativeMatrixLoadNV
            | Opcode::CooperativeMatrixLoadTensorNV => {
                no_origin(self.reach(word(3), &[Step::Onward], Flags::READ))
            }
            Opcode::CooperativeMatrixStoreKHR
            | Opcode::CooperativeMatrixStoreNV
            | Opcode::CooperativeMatrixStoreTensorNV => {
                no_origin(self.reach(word(1), &[Step::Onward], Flags::WRITE))
            }

            // Pointers from pointers.
            Opcode::AccessChain | Opcode::InBoundsAccessChain => {
                let op::AccessChain { base, indexes, .. } = instruction.decode()?;
                self.chain(base, None, indexes)
            }
            Opcode::PtrAccessChain | Opcode::InBoundsPtrAccessChain => {
                let op::PtrAccessChain { base, element, indexes, .. } = instruction.decode()?;
                // `element` moves the base along the array that holds it.
                let stays = self.constant(element) == Some(0);
                let first_step = if stays { None } else { Some(Step::Sibling) };
                self.chain(base, first_step, indexes)
            }
            Opcode::UntypedAccessChainKHR | Opcode::UntypedInBoundsAccessChainKHR => {
                let op::UntypedAccessChainKHR { base_type, base, indexes, .. } =
                    instruction.decode()?;
                self.chain(base, Some(Step::Cast(base_type)), indexes)
            }
            Opcode::UntypedPtrAccessChainKHR | Opcode::UntypedInBoundsPtrAccessChainKHR => {
                let op::UntypedPtrAccessChainKHR { base_type, base, element, indexes, .. } =
                    instruction.decode()?;
                // `element` moves the base by a stride that need not be that of any array there.
                let stays = self.constant(element) == Some(0);
                let first_step = if stays { Step::Cast(base_type) } else { Step::Anywhere };
                self.chain(base, Some(first_step), indexes)
            }
            Opcode::RawAccessChainNV => self.step(self.origins.of(word(3)), Step::Anywhere),
            Opcode::Bitcast if self.holds(instruction.result_type()?).contains(Holds::POINTER) => {
                let op::Bitcast { operand, .. } = instruction.decode()?;
                self.step(self.origins.of(operand), Step::Anywhere)
            }
            Opcode::BufferPointerEXT => {
                let op::BufferPointerEXT { result_type, buffer, .. } = instruction.decode()?;
                self.step(self.origins.of(buffer), Step::Descriptor(result_type))
            }

            // Images and samplers.
            Opcode::ImageTexelPointer => {
                // The operand points to the image, which may be in a local variable.
                let op::ImageTexelPointer { image, .. } = instruction.decode()?;
                Ok(self.origins.contents(self.origins.of(image)))
            }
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
                let op::Image { sampled_image, .. } = instruction.decode()?;
                self.image_of(self.origins.of(sampled_image))
            }

            // Values that are passed on.
            Opcode::CopyObject | Opcode::CopyLogical => {
                Ok(self.origins.of(instruction.decode::<op::CopyObject>()?.operand))
            }
            Opcode::Select => {
                let op::Select { if_true, if_false, .. } = instruction.decode()?;
                let one = self.origins.of(if_true);
                let other = self.origins.of(if_false);
                self.origins.union(one, other, &mut self.ledger)
            }
            Opcode::Phi => self.phi(instruction.decode()?),
            Opcode::CompositeExtract | Opcode::CompositeInsert | Opcode::CompositeConstruct => {
                self.composite(instruction)
            }

            // Calls.
            Opcode::FunctionParameter => self.parameter(instruction.decode()?),
            Opcode::FunctionCall => self.call(instruction.decode()?),
            Opcode::ReturnValue => no_origin(self.return_value(instruction.decode()?)),
            Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR => {
                no_origin(self.call_extended(instruction.decode()?))
            }

            _ => no_origin(self.consume(instruction)),
        })
    }

    /// Only the instructions of `GLSL.std.450` are known. The arguments of all others escape.
    fn call_extended(&mut self, call: op::ExtInst<'_>) -> Traced {
        let flags = match self.declarations.index.meaning(call.set) {
            Meaning::ExtSet(ExtSet::GlslStd450) => effect_of_glsl(call.instruction),
            _ => Flags::ESCAPED,
        };
        for argument in call.arguments.iter() {
            self.access(ValueId(argument.0), flags)?;
        }
        Ok(())
    }

    /// For an instruction that makes no new pointer or handle: applies its opcode's
    /// [rule](effect_of) to each one among its operands.
    fn consume(&mut self, instruction: Instruction<'_>) -> Traced {
        let opcode = instruction.opcode();
        let flags = effect_of(opcode);
        // Turning an address into a number, or back, does not touch the memory behind it.
        let follows_addresses =
            self.traces_addresses && opcode.class() != Some(OpcodeClass::Conversion);
        instruction.try_for_each_input(|id| {
            let operand = ValueId(id.0);
            if self.origins.of(operand) == Origin::None && !follows_addresses {
                return Ok(());
            }
            // An instruction that traces a ray writes its payload, but no known instruction writes
            // an acceleration structure.
            let is_only_read = flags.contains(Flags::WRITE)
                && opcode.shape().is_known()
                && self.is_acceleration_structure(operand);
            self.access(operand, if is_only_read { Flags::READ } else { flags })
        })
    }

    pub(super) fn visit_selected(&mut self, selected: &[Selected]) -> Traced {
        let words = self.words;
        let takes_shortcut = !self.follows_paths() || self.paths_are_only_indices();
        for &Selected { offset, marked_words } in selected {
            if takes_shortcut && self.visit_simple(&words[offset as usize..], marked_words)? {
                continue;
            }
            if let Some(instruction) = instruction_at(words, offset) {
                self.visit(instruction, marked_words)?;
            }
        }
        Ok(())
    }

    /// False if a path may also have a cast or a `NonUniform` mark, or may be running away in a loop.
    fn paths_are_only_indices(&self) -> bool {
        self.round == 0
            && !self.declarations.types.has_untyped_pointers
            && !self.declarations.index.has_non_uniform
    }

    /// A shortcut for the instruction that `words` starts with. Most selected instructions are an
    /// access chain, or a load of plain data, whose only marked input is a pointer to one place.
    /// This does for those what [`Self::visit`] would, and returns false for all others.
    ///
    /// It saves 5% of the instructions of reflecting typical shaders, and 16% on a large one.
    fn visit_simple(&mut self, words: &[u32], marked_words: u32) -> Traced<bool> {
        // Bits of `marked_words`. Both instructions have their pointer in word 3.
        const RESULT_TYPE: u32 = 1 << 1;
        const POINTER: u32 = 1 << 3;
        let Some(&[first, ty, result, pointer]) = words.first_chunk() else { return Ok(false) };
        let Origin::One(mut place) = self.origins.of(Id(pointer)) else { return Ok(false) };
        match Opcode::from_raw(first as u16) {
            // The result type is not marked, so what is loaded is plain data.
            Opcode::Load if marked_words == POINTER => {
                self.ledger.record(place, Flags::NAMED | Flags::READ);
                Ok(true)
            }
            Opcode::AccessChain if marked_words & !RESULT_TYPE == POINTER => {
                self.ledger.record(place, Flags::NAMED);
                if self.follows_paths() {
                    let word_count = (first >> 16) as usize;
                    for &index in words.get(4..word_count).unwrap_or_default() {
                        place = self.ledger.step(place, self.index_step(ValueId(index)))?;
                    }
                }
                self.origins.set(Id(result), Origin::One(place), TypeId(ty));
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// Records an instruction's static use and its effects, and the origin of its result. Words
    /// whose bit in `marked_words` is clear are of no concern.
    #[inline(never)]
    pub(super) fn visit(&mut self, instruction: Instruction<'_>, marked_words: u32) -> Traced {
        self.note_static_use(instruction, marked_words)?;
        if self.declarations.index.is_non_semantic(instruction) {
            return Ok(());
        }
        let origin = self.follow(instruction).unwrap_or(Ok(Origin::None))?;
        // These two words are used only where the instruction is known to have a typed result.
        let ty = TypeId(instruction.word(1));
        let result = Id(instruction.word(2));
        if origin != Origin::None {
            self.origins.set(result, origin, ty);
            self.note_non_uniform(result, origin)?;
        } else if self.traces_addresses && self.yields_address(instruction) {
            // An address has no origin. Its type is noted, so that its uses are recognized.
            self.origins.set(result, self.origins.of(result), ty);
        }
        Ok(())
    }

    fn yields_address(&self, instruction: Instruction<'_>) -> bool {
        instruction.result_type().and_then(|ty| self.row(ty)).is_some_and(TypeRow::is_address)
    }

    /// Records the variables and specialization constants that an instruction names. This rests on
    /// the grammar alone, so it is right even where tracing fails.
    pub(super) fn note_static_use(
        &mut self,
        instruction: Instruction<'_>,
        marked_words: u32,
    ) -> Traced {
        let is_semantic = !self.declarations.index.is_non_semantic(instruction);
        let flags = if is_semantic { Flags::NAMED } else { Flags::MENTIONED };
        // The first places are the variables. Their origins are set before any tracing.
        let variable_count = self.declarations.variables.len() as u32;
        instruction.try_for_each_input_in(marked_words, |id| {
            match self.origins.of(id) {
                Origin::One(place) if place.0 < variable_count => self.ledger.record(place, flags),
                _ => {}
            }
            Ok(())
        })?;
        if let Some(kind) = RayData::located_by(instruction.opcode()) {
            self.note_located(kind, instruction)?;
        }
        match self.resolution {
            Resolution::Everything(Some(dependence)) if is_semantic => {
                self.note_spec_constants(dependence, instruction)
            }
            _ => Ok(()),
        }
    }

    /// Records that an NV instruction reads and writes the data at the location in its last operand.
    fn note_located(&mut self, kind: RayData, instruction: Instruction<'_>) -> Traced {
        let location = instruction.words().last().and_then(|&id| self.constant(ValueId(id)));
        let place = self.ledger.root(Step::Located { kind, location })?;
        let flags = if location.is_some() { Flags::READ | Flags::WRITE } else { Flags::ESCAPED };
        self.ledger.record(place, flags);
        Ok(())
    }

    /// Records the operands, and the result type, that depend on a specialization constant.
    fn note_spec_constants(
        &mut self,
        dependence: &Dependence,
        instruction: Instruction<'_>,
    ) -> Traced {
        let mut note = |id: Id| -> Traced {
            if let Some(node) = dependence.node(id) {
                let place = self.ledger.root(Step::Declaration(node))?;
                self.ledger.record(place, Flags::NAMED);
            }
            Ok(())
        };
        if let Some(ty) = instruction.result_type() {
            note(ty.into())?;
        }
        instruction.try_for_each_input(note)
    }

    /// Marks `origin` if `id`, which is the pointer or handle or an index on the way to it, is
    /// decorated `NonUniform`.
    pub(super) fn note_non_uniform(&mut self, id: Id, origin: Origin) -> Traced {
        let index = &self.declarations.index;
        let is_wanted = self.follows_paths() && index.has_non_uniform;
        if is_wanted && index.has(index.annotations_of(id), Decoration::NonUniform) {
            self.origins.touch(origin, Flags::NON_UNIFORM, &mut self.ledger)?;
        }
        Ok(())
    }

    /// The step for one index of an access chain.
    pub(super) fn index_step(&self, index: ValueId) -> Step {
        self.constant(index).map_or(Step::Computed(index), Step::Index)
    }

    /// The value of an integer constant that cannot be specialized. Its type is not looked up, so
    /// only values below 2³¹ are given, which mean the same in a signed and an unsigned type.
    pub(super) fn constant(&self, id: ValueId) -> Option<u32> {
        let definition = self.declarations.index.definition(self.words, id)?;
        match (definition.opcode(), definition.words_from(3)) {
            // A 64-bit value has its low word first.
            (Opcode::Constant, &[value] | &[value, 0]) if value <= i32::MAX as u32 => Some(value),
            (Opcode::ConstantNull, _) => Some(0),
            _ => None,
        }
    }
}

/// The outcome of an instruction whose result, if it has one, is neither a pointer nor a handle.
fn no_origin(traced: Traced) -> Traced<Origin> {
    traced.map(|()| Origin::None)
}

const READ_WRITE: Flags = Flags::READ.union(Flags::WRITE);

/// The effect of `opcode` on each of its traced operands.
pub(crate) fn effect_of(opcode: Opcode) -> Flags {
    match opcode {
        Opcode::ImageSampleDrefImplicitLod
        | Opcode::ImageSampleDrefExplicitLod
        | Opcode::ImageSampleProjDrefImplicitLod
        | Opcode::ImageSampleProjDrefExplicitLod
        | Opcode::ImageDrefGather
        | Opcode::ImageSparseSampleDrefImplicitLod
        | Opcode::ImageSparseSampleDrefExplicitLod
        | Opcode::ImageSparseSampleProjDrefImplicitLod
        | Opcode::ImageSparseSampleProjDrefExplicitLod
        | Opcode::ImageSparseDrefGather => Flags::READ | Flags::SAMPLED | Flags::DEPTH_COMPARED,

        Opcode::ImageFetch
        | Opcode::ImageRead
        | Opcode::ImageSparseFetch
        | Opcode::ImageSparseRead
        | Opcode::FragmentFetchAMD
        | Opcode::FragmentMaskFetchAMD
        | Opcode::ColorAttachmentReadEXT
        | Opcode::TensorReadARM
        | Opcode::CooperativeMatrixLoadKHR
        | Opcode::CooperativeMatrixLoadNV
        | Opcode::CooperativeVectorLoadNV
        | Opcode::CooperativeVectorMatrixMulNV
        | Opcode::CooperativeVectorMatrixMulAddNV
        | Opcode::PredicatedLoadINTEL => Flags::READ,

        // Its only pointer is the task payload, which it reads to hand it to the mesh stage.
        Opcode::EmitMeshTasksEXT => Flags::READ,

        Opcode::ImageWrite
        | Opcode::TensorWriteARM
        | Opcode::CooperativeMatrixStoreKHR
        | Opcode::CooperativeMatrixStoreNV
        | Opcode::CooperativeVectorStoreNV
        | Opcode::PredicatedStoreINTEL => Flags::WRITE,

        Opcode::ImageQueryFormat
        | Opcode::ImageQueryOrder
        | Opcode::ImageQuerySizeLod
        | Opcode::ImageQuerySize
        | Opcode::ImageQueryLevels
        | Opcode::ImageQuerySamples
        | Opcode::TensorQuerySizeARM => Flags::QUERY,
        Opcode::ImageQueryLod | Opcode::ImageSampleFootprintNV => Flags::QUERY | Flags::SAMPLED,

        Opcode::AtomicLoad => Flags::READ | Flags::ATOMIC,
        Opcode::AtomicStore | Opcode::AtomicFlagClear => Flags::WRITE | Flags::ATOMIC,
        Opcode::CooperativeVectorOuterProductAccumulateNV
        | Opcode::CooperativeVectorReduceSumAccumulateNV => READ_WRITE | Flags::ATOMIC,

        // These run other shaders, which may read and write the payload or callable data. An
        // acceleration structure among the operands is only read: the caller makes that exception.
        Opcode::TraceRayKHR
        | Opcode::TraceRayMotionNV
        | Opcode::ExecuteCallableKHR
        | Opcode::HitObjectTraceRayNV
        | Opcode::HitObjectTraceRayEXT => READ_WRITE,

        Opcode::PtrEqual
        | Opcode::PtrNotEqual
        | Opcode::PtrDiff
        | Opcode::SizeOf
        | Opcode::LifetimeStart
        | Opcode::LifetimeStop
        | Opcode::UntypedPrefetchKHR => Flags::empty(),

        // The grammar has these in the class `Image`, so the last arm would take them for sampling.
        Opcode::ConvertHandleToImageINTEL
        | Opcode::ConvertHandleToSamplerINTEL
        | Opcode::ConvertHandleToSampledImageINTEL => Flags::ESCAPED,

        _ => match opcode.class() {
            // All that remain of this class sample, gather or filter.
            Some(OpcodeClass::Image) => Flags::READ | Flags::SAMPLED | Flags::PLAINLY_SAMPLED,
            Some(OpcodeClass::Atomic) => READ_WRITE | Flags::ATOMIC,
            _ => Flags::ESCAPED,
        },
    }
}

/// The effect of a `GLSL.std.450` instruction on its pointer argument.
fn effect_of_glsl(instruction: u32) -> Flags {
    match Glsl::from_u32(instruction) {
        Some(Glsl::Modf | Glsl::Frexp) => Flags::WRITE,
        Some(
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset,
        ) => Flags::READ,
        _ => Flags::ESCAPED,
    }
}
