//! From an opcode to what the tracer does for it.

use super::effects::Flags;
use super::origins::Origin;
use super::places::Step;
use super::rules::{effect_of, effect_of_glsl};
use super::trace::{Traced, Tracer};
use crate::binary::{Instruction, ValueId};
use crate::grammar::{Opcode, OpcodeClass};
use crate::index::{ExtSet, Meaning};
use crate::op;
use crate::types::{Holds, Shape};

impl Tracer<'_> {
    /// Records the effects of an instruction, and gives its result's origin.
    #[inline(always)]
    pub(super) fn follow(&mut self, instruction: Instruction<'_>) -> Option<Traced<Origin>> {
        let no_result = |traced: Traced| traced.map(|()| Origin::None);
        let word = |at| ValueId(instruction.word(at));
        Some(match instruction.opcode() {
            Opcode::Load => self.load(instruction.decode()?),
            Opcode::AccessChain | Opcode::InBoundsAccessChain => {
                let op::AccessChain { base, indexes, .. } = instruction.decode()?;
                self.chain(self.origins.of(base), None, indexes)
            }
            Opcode::Store => no_result(self.store(instruction.decode()?)),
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
                no_result(self.reach(word(3), &[Step::Onward], Flags::READ))
            }
            Opcode::CooperativeMatrixStoreKHR
            | Opcode::CooperativeMatrixStoreNV
            | Opcode::CooperativeMatrixStoreTensorNV => {
                no_result(self.reach(word(1), &[Step::Onward], Flags::WRITE))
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
        // Turning an address into a number, or back, does not touch the memory behind it.
        let follows_addresses =
            self.traces_addresses && opcode.class() != Some(OpcodeClass::Conversion);
        instruction.try_for_each_input(|id| {
            let id = ValueId(id.0);
            if self.origins.of(id) == Origin::None && !follows_addresses {
                return Ok(());
            }
            let is_traced_through = flags.contains(Flags::WRITE)
                && opcode.shape().is_known()
                && self.is_acceleration_structure(id);
            self.access(id, if is_traced_through { Flags::READ } else { flags })
        })
    }

    /// Whether a value is one, or points to one.
    fn is_acceleration_structure(&self, value: ValueId) -> bool {
        let shape = self.type_of(value).map(|ty| match ty.shape {
            Shape::Pointer { pointee: Some(pointee), .. } => self.declarations.types[pointee].shape,
            shape => shape,
        });
        matches!(shape, Some(Shape::AccelerationStructure))
    }
}
