//! What the tracer adds when it follows paths: constant indices, non-uniformity, specialization.

use spirv::{Decoration, StorageClass};

use super::dependence::specialized_ids;
use super::effects::Flags;
use super::origins::Origin;
use super::places::Step;
use super::trace::{Traced, Tracer};
use crate::binary::{Id, Instruction, TypeId, ValueId};
use crate::hash::FastMap;
use crate::index::IdMap;
use crate::op;
use crate::resource::Declarations;
use crate::types::{Scalar, Shape, TypeRow, fold};

pub(super) struct Detail {
    /// The integers that the code computes from constants alone.
    folded: FastMap<u32, Scalar>,
    /// `None` in a module without specialization constants.
    specialized: Option<IdMap<bool>>,
    pub(super) has_device_addresses: bool,
}

impl Detail {
    pub(super) fn new(words: &[u32], declarations: &Declarations) -> Self {
        let is_address = |row: &TypeRow| matches!(row.shape, Shape::Pointer { class, .. } if class == StorageClass::PhysicalStorageBuffer);
        Self {
            folded: FastMap::default(),
            specialized: (!declarations.specs.is_empty())
                .then(|| specialized_ids(words, declarations)),
            has_device_addresses: declarations.types.rows.iter().any(is_address),
        }
    }
}

impl Tracer<'_> {
    #[inline(never)]
    pub(super) fn visit_in_detail(&mut self, instruction: Instruction<'_>) -> Traced {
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
            if let Some(ty) = self.is_untyped(pointer).then(|| self.type_of(object)).flatten() {
                self.access_as(pointer, ty.id, Flags::WRITE)?;
            }
        }
        instruction.try_for_each_input(|id| self.note_specialized(id))
    }

    #[inline]
    pub(super) fn note_specialized(&mut self, id: Id) -> Traced {
        if self
            .detail
            .as_ref()
            .and_then(|detail| detail.specialized.as_ref())
            .is_some_and(|ids| ids.get(id.0))
        {
            let declaration = self.ledger.root(Step::Declaration(id))?;
            self.ledger.record(declaration, Flags::NAMED);
        }
        Ok(())
    }

    pub(super) fn note_non_uniform(&mut self, id: Id, origin: Origin) -> Traced {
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
        let super::Resolution::Paths(scope, constants) = self.resolution else { return None };
        let declared = constants.scalar(scope, id);
        declared.or_else(|| self.detail.as_ref()?.folded.get(&id.0).copied())
    }

    pub(super) fn constant(&self, id: ValueId) -> Option<u32> {
        self.scalar(id)?.as_integer()?.try_into().ok()
    }
}
