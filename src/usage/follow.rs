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
use crate::types::Holds;

impl Tracer<'_> {
    /// Records the effects of an instruction, and gives the origin of its result. `None` if the
    /// instruction lacks an operand, so that nothing was done.
    #[inline]
    pub(super) fn follow(&mut self, instruction: Instruction<'_>) -> Option<Traced<Origin>> {
        // In an instruction with a result, the first input is word 3.
        let word = |at| ValueId(instruction.word(at));
        Some(match instruction.opcode() {
            // Memory.
            Opcode::Load => self.load(instruction.decode()?),
            Opcode::Store => no_origin(self.store(instruction.decode()?)),
            Opcode::CopyMemory => no_origin(self.copy(word(1), word(2))),
            Opcode::CopyMemorySized => no_origin(self.copy_sized(word(1), word(2))),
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
                self.step(self.origins.of(word(3)), Step::Anywhere)
            }
            Opcode::BufferPointerEXT => {
                let op::BufferPointerEXT { result_type, buffer, .. } = instruction.decode()?;
                self.step(self.origins.of(buffer), Step::Descriptor(result_type))
            }

            // Images and samplers.
            Opcode::ImageTexelPointer => {
                // The operand points to the image, which may be in a local variable.
                let image_pointer = self.origins.of(word(3));
                Ok(self.origins.contents(image_pointer))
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
            Opcode::CopyObject | Opcode::CopyLogical => Ok(self.origins.of(word(3))),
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
}

/// The outcome of an instruction whose result, if it has one, is neither a pointer nor a handle.
fn no_origin(traced: Traced) -> Traced<Origin> {
    traced.map(|()| Origin::None)
}
