//! Reconciles all that the stages want from one set and binding into one slot.

use super::claims::Claim;
use super::{Override, Slot};
use crate::error::{Detail, Error, ErrorKind, Result, StageVariable};
use crate::reflect::DescriptorCount;
use crate::vulkan::{DescriptorType, Stages, TypeList};

/// The builder's choices that hold for every binding.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Policy {
    /// The default count and the flags of runtime arrays.
    pub(super) runtime_arrays: Override,
    pub(super) widening: Stages,
    pub(super) allows_mutable: bool,
}

/// All claims on one set and binding; never none.
#[derive(Clone, Copy)]
pub(super) struct Claims<'c, 'm>(pub(super) &'c [Claim<'m>]);

impl<'c, 'm> Claims<'c, 'm> {
    /// The slot that serves them.
    pub(super) fn merge(self, changes: &Override, policy: &Policy) -> Result<Slot> {
        let mut slot = self.typed_slot(changes, policy)?;
        let (least, is_open) = self.least_count(slot)?;
        slot.count = match (changes.count, policy.runtime_arrays.count) {
            (Some(count), _) if count < least => return Err(self.too_few(count, least)),
            (Some(count), _) => count,
            (None, _) if !is_open => least,
            (None, Some(0)) => return Err(self.too_few(0, least)),
            (None, Some(capacity)) => capacity.max(least),
            (None, None) => return Err(self.missing_count()),
        };
        slot.stages = self.stages() | changes.stages;
        if slot.descriptor_type != DescriptorType::InputAttachment {
            slot.stages |= policy.widening;
        }
        slot.stages = slot.stages.without_future_stages();
        slot.flags = changes.flags;
        if is_open {
            slot.flags |= policy.runtime_arrays.flags;
        }
        slot.immutable_samplers = changes.immutable_samplers;
        Ok(slot)
    }

    /// Checks them against what an engine-owned set has at their number.
    pub(super) fn check_against(self, slot: Option<Slot>) -> Result<()> {
        let refuse = |cause: &str| Err(self.invalid(&format!("the fixed set {cause}")));
        let Some(slot) = slot else { return refuse("has no such binding") };
        if !self.strongest().all(|claim| claim.is_served_by(slot)) {
            let types = String::from_iter(slot.mutable_types().map(|ty| format!(" {ty}")));
            let list = if types.is_empty() { types } else { format!(", with the types{types}") };
            return refuse(&format!("has a {} there{list}", slot.descriptor_type));
        }
        if !slot.stages.contains(self.stages()) {
            return refuse(&format!("gives it only to {}", slot.stages));
        }
        let (least, _) = self.least_count(slot)?;
        if slot.count < least { Err(self.too_few(slot.count, least)) } else { Ok(()) }
    }

    fn strongest(self) -> impl Iterator<Item = &'c Claim<'m>> {
        let need = self.0.iter().map(|claim| claim.need).max();
        self.0.iter().filter(move |claim| Some(claim.need) == need)
    }

    fn types(self) -> impl Iterator<Item = DescriptorType> {
        self.0.iter().filter_map(|claim| claim.descriptor_type)
    }

    fn stages(self) -> Stages {
        self.0.iter().map(|claim| Stages::from(claim.stage)).collect()
    }

    /// The one type that serves the strongest claims; `None` if they conflict.
    fn common_type(self) -> Result<Option<DescriptorType>> {
        if let [Claim { descriptor_type: Some(only), .. }] = self.0 {
            return Ok(Some(*only));
        }
        let (mut common, mut is_conflict) = (None, false);
        for claim in self.strongest() {
            let needed = claim.descriptor_type.ok_or_else(|| {
                let reason = "Vulkan has no descriptor type for it that this version knows";
                self.error(ErrorKind::Indeterminate, reason)
            })?;
            common = serving_both(common.unwrap_or(needed), needed);
            is_conflict |= common.is_none();
        }
        // A weaker claim is served too, wherever that is possible.
        let widen = |so_far, next| serving_both(so_far, next).unwrap_or(so_far);
        Ok(common.filter(|_| !is_conflict).map(|needed| self.types().fold(needed, widen)))
    }

    /// A slot with its final type, and nothing else yet.
    fn typed_slot(self, changes: &Override, policy: &Policy) -> Result<Slot> {
        use DescriptorType::{
            InlineUniformBlock, Mutable, StorageBuffer, StorageBufferDynamic, UniformBuffer,
            UniformBufferDynamic,
        };
        let plain = match self.common_type()? {
            _ if changes.mutable_types.is_some() => Mutable,
            Some(common) => common,
            None if policy.allows_mutable => Mutable,
            None => return Err(self.conflict()),
        };
        let refuse = |reason| Err(self.invalid(reason));
        let descriptor_type = match (plain, changes.is_dynamic, changes.is_inline) {
            (plain, false, false) => plain,
            (UniformBuffer, true, false) => UniformBufferDynamic,
            (StorageBuffer, true, false) => StorageBufferDynamic,
            (UniformBuffer, false, true) => InlineUniformBlock,
            (_, true, false) => return refuse("only a uniform or storage buffer can be dynamic"),
            (_, false, true) => {
                return refuse("only a uniform buffer can be an inline uniform block");
            }
            (_, true, true) => return refuse("a buffer cannot be both dynamic and inline"),
        };
        let mut slot = Slot::new(self.0[0].at.1, descriptor_type, 1, Stages::empty());
        if descriptor_type == Mutable {
            let further = changes.mutable_types.unwrap_or_default();
            slot.mutable_types = TypeList::from_iter(self.types()).union(further);
        }
        Ok(slot)
    }

    /// The least count that the shaders need in the slot, and whether a runtime array wants more.
    fn least_count(self, slot: Slot) -> Result<(u32, bool)> {
        let is_inline = slot.descriptor_type == DescriptorType::InlineUniformBlock;
        let (mut least, mut is_open) = (1, false);
        for claim in self.0.iter().filter(|claim| claim.is_served_by(slot)) {
            match claim.binding.count() {
                DescriptorCount::Single if is_inline => least = least.max(self.inline_size(claim)?),
                _ if is_inline => {
                    return Err(self.invalid("an inline uniform block cannot be an array"));
                }
                DescriptorCount::Single => {}
                DescriptorCount::Array(count) => least = least.max(count),
                DescriptorCount::Runtime => is_open = true,
                DescriptorCount::Unknown => {
                    let reason = "the array's length cannot be evaluated: specialize the constants that it depends on";
                    return Err(self.error(ErrorKind::Indeterminate, reason));
                }
            }
        }
        Ok((least, is_open))
    }

    fn inline_size(self, claim: &Claim<'_>) -> Result<u32> {
        let size = claim.binding.ty().size();
        size.and_then(|size| u32::try_from(size).ok()?.checked_next_multiple_of(4))
            .ok_or_else(|| self.error(ErrorKind::Indeterminate, "the block has no known size"))
    }
}

/// The errors about one binding.
impl Claims<'_, '_> {
    fn variables(self) -> Vec<StageVariable> {
        let describe = |claim: &Claim<'_>| {
            let kind = claim.descriptor_type.map_or("of an unknown type", DescriptorType::name);
            let variable = claim.binding.variable;
            variable.in_stage(claim.stage, format!("{}, {kind}", variable.describe()))
        };
        self.0.iter().map(describe).collect()
    }

    #[cold]
    pub(super) fn error(self, kind: ErrorKind, reason: &str) -> Error {
        let ((set, binding), variables) = (self.0[0].at, self.variables());
        let reason = reason.to_owned();
        Error::detailed(kind, Detail::InvalidBinding { set, binding, variables, reason })
    }

    pub(super) fn invalid(self, reason: &str) -> Error {
        self.error(ErrorKind::InvalidLayout, reason)
    }

    fn too_few(self, count: u32, least: u32) -> Error {
        self.invalid(&format!("the count is {count}, and the shaders need at least {least}"))
    }

    #[cold]
    fn missing_count(self) -> Error {
        let ((set, binding), variables) = (self.0[0].at, self.variables());
        Error::detailed(ErrorKind::MissingCount, Detail::MissingCount { set, binding, variables })
    }

    #[cold]
    fn conflict(self) -> Error {
        let ((set, binding), variables) = (self.0[0].at, self.variables());
        let types = TypeList::from_iter(self.types()).iter().collect();
        let detail = Detail::TypeConflict { set, binding, types, variables };
        Error::detailed(ErrorKind::Conflict, detail)
    }
}

fn serving_both(a: DescriptorType, b: DescriptorType) -> Option<DescriptorType> {
    [a, b, DescriptorType::CombinedImageSampler]
        .into_iter()
        .find(|common| common.serves(a) && common.serves(b))
}
