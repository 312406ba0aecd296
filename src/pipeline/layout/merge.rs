//! Reconciles all that the stages want from one set and binding into one slot.

use super::Slot;
use super::claims::Claim;
use super::invalid;
use super::overrides::Override;
use crate::error::{Error, ErrorKind, Result, listed};
use crate::resource::DescriptorCount;
use crate::vulkan::{DescriptorType, Stages};

/// All claims on one set and binding; never none.
#[derive(Clone, Copy)]
pub(super) struct Claims<'c, 'm>(pub(super) &'c [Claim<'m>]);

impl<'c, 'm> Claims<'c, 'm> {
    /// The set, the binding, the variables and their stages, for a message.
    pub(super) fn describe(self) -> String {
        let (set, binding) = self.0[0].at;
        let users = listed(self.0.iter().map(|claim| {
            let kind =
                claim.binding.descriptor_type().map_or("of an unknown type", DescriptorType::name);
            format!("{}, {kind} in {}", claim.binding.variable.describe(), claim.stage)
        }));
        format!("set {set}, binding {binding} [{users}]")
    }

    fn error(self, kind: ErrorKind, cause: impl std::fmt::Display) -> Error {
        Error::new(kind, format!("{}: {cause}", self.describe()))
    }

    fn strongest(self) -> impl Iterator<Item = &'c Claim<'m>> {
        let need = self.0.iter().map(|claim| claim.need).max();
        self.0.iter().filter(move |claim| Some(claim.need) == need)
    }

    fn served_by(self, provided: DescriptorType) -> impl Iterator<Item = &'c Claim<'m>> {
        self.0.iter().filter(move |claim| {
            claim.binding.descriptor_type().is_some_and(|needed| provided.serves(needed))
        })
    }

    fn descriptor_type(self) -> Result<DescriptorType> {
        let unknown = || {
            self.error(
                ErrorKind::Indeterminate,
                "Vulkan has no descriptor type for it that this version knows",
            )
        };
        let mut types =
            self.strongest().map(|claim| claim.binding.descriptor_type().ok_or_else(unknown));
        let first = types.next().ok_or_else(unknown)??;
        let needed = types.try_fold(first, |so_far, next| {
            common_type(so_far, next?).ok_or_else(|| {
                self.error(
                    ErrorKind::Conflict,
                    "no descriptor type serves them all: give them different bindings",
                )
            })
        })?;
        // A weaker claim is served too, wherever that is possible.
        let others = self.0.iter().filter_map(|claim| claim.binding.descriptor_type());
        Ok(others.fold(needed, |so_far, next| common_type(so_far, next).unwrap_or(so_far)))
    }

    /// The least count that the shaders need of this type, and whether a runtime array wants more.
    fn least_count(self, provided: DescriptorType) -> Result<(u32, bool)> {
        self.served_by(provided).try_fold((1, false), |(least, is_open), claim| match claim.binding.count() {
            DescriptorCount::Single if provided == DescriptorType::InlineUniformBlock => {
                let size = claim.binding.ty().size().and_then(|size| u32::try_from(size).ok()?.checked_next_multiple_of(4));
                let size = size.ok_or_else(|| self.error(ErrorKind::Indeterminate, "the block has no known size"))?;
                Ok((least.max(size), is_open))
            }
            _ if provided == DescriptorType::InlineUniformBlock => {
                Err(self.error(ErrorKind::InvalidLayout, "an inline uniform block cannot be an array"))
            }
            DescriptorCount::Unknown => Err(self.error(
                ErrorKind::Indeterminate,
                "the array's length cannot be evaluated: specialize the constants that it depends on",
            )),
            count => Ok((least.max(count.fixed().unwrap_or(1)), is_open || count.fixed().is_none())),
        })
    }

    fn stages(self) -> Stages {
        self.0.iter().map(|claim| claim.stage).collect()
    }

    /// The slot that serves them. `runtime_arrays` has the defaults for one of those.
    pub(super) fn merge(
        self,
        changes: Override,
        runtime_arrays: Override,
        widening: Stages,
    ) -> Result<Slot> {
        use DescriptorType::{
            InlineUniformBlock, StorageBuffer, StorageBufferDynamic, UniformBuffer,
            UniformBufferDynamic,
        };
        let refuse = |cause| Err(self.error(ErrorKind::InvalidLayout, cause));
        let descriptor_type = match (self.descriptor_type()?, changes.is_dynamic, changes.is_inline)
        {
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
        let (least, is_open) = self.least_count(descriptor_type)?;
        let count = match (changes.count, runtime_arrays.count) {
            (Some(count), _) if count < least => return Err(self.too_few(count, least)),
            (Some(count), _) => count,
            (None, _) if !is_open => least,
            (None, Some(0)) => return Err(self.too_few(0, least)),
            (None, Some(capacity)) => capacity.max(least),
            (None, None) => {
                let cause = "a runtime array needs a count: give one with `runtime_array_count`, or with an override";
                return Err(self.error(ErrorKind::MissingCount, cause));
            }
        };
        let widening = if descriptor_type == DescriptorType::InputAttachment {
            Stages::empty()
        } else {
            widening
        };
        let stages = self.stages() | changes.stages | widening;
        let flags = if is_open { changes.flags | runtime_arrays.flags } else { changes.flags };
        Ok(Slot { binding: self.0[0].at.1, descriptor_type, count, stages, flags })
    }

    /// Checks them against what an engine-owned set has at their number.
    pub(super) fn check_against(self, slot: Option<Slot>) -> Result<()> {
        let refuse =
            |cause: String| Err(invalid(format!("{}: the fixed set {cause}", self.describe())));
        let Some(slot) = slot else { return refuse("has no such binding".to_owned()) };
        let is_served = |claim: &Claim<'_>| {
            claim
                .binding
                .descriptor_type()
                .is_some_and(|needed| slot.descriptor_type.serves(needed))
        };
        if !self.strongest().all(is_served) {
            return refuse(format!("has a {} there", slot.descriptor_type));
        }
        if !slot.stages.contains(self.stages()) {
            return refuse(format!("gives it only to {}", slot.stages));
        }
        let (least, _) = self.least_count(slot.descriptor_type)?;
        if slot.count < least { Err(self.too_few(slot.count, least)) } else { Ok(()) }
    }

    fn too_few(self, count: u32, least: u32) -> Error {
        self.error(
            ErrorKind::InvalidLayout,
            format!("the count is {count}, and the shaders need at least {least}"),
        )
    }
}

fn common_type(a: DescriptorType, b: DescriptorType) -> Option<DescriptorType> {
    [a, DescriptorType::CombinedImageSampler]
        .into_iter()
        .find(|common| common.serves(a) && common.serves(b))
}
