//! Gathers what the entry points ask of a layout, and reconciles the claims on each binding into a slot.
//!
//! The type comes first. Only the claims with the strongest [`Strength`] must be
//! served, because a compiler may list a variable that no code touches beside one that is used. The
//! count is then the largest among the claims that this type serves.

use super::push::{PushRange, absorb};
use super::{Override, Slot};
use crate::error::{Detail, Error, ErrorKind, Result, StageVariable, bail};
use crate::reflect::usage::groups::{Group, for_each_group};
use crate::reflect::{Binding, EntryPoint, PushConstants};
use crate::resource::{DescriptorCount, Role};
use crate::sort::Sort;
use crate::vulkan::{DescriptorType, Stage, Stages, TypeList};

/// Where a binding is. It sorts by set first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Number {
    pub(super) set: u32,
    pub(super) binding: u32,
}

/// How much a stage needs a variable. Where types conflict, the strongest need decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// Its module has it, and the builder takes all that is declared.
    Declared,
    /// It is statically used, but no code that has an effect names it.
    Listed,
    /// Its code names it.
    Named,
}

/// One stage's use of one variable.
#[derive(Clone, Copy)]
pub(super) struct Claim<'m> {
    pub(super) at: Number,
    pub(super) binding: Binding<'m>,
    pub(super) descriptor_type: Option<DescriptorType>,
    pub(super) stage: Stage,
    pub(super) need: Strength,
    /// The entry point that has the claim, or the first of its [`Group`].
    pub(super) user: EntryPoint<'m>,
}

impl<'m> Claim<'m> {
    fn new(binding: Binding<'m>, user: EntryPoint<'m>, stage: Stage, need: Strength) -> Self {
        let at = Number { set: binding.set(), binding: binding.binding() };
        Self { at, binding, descriptor_type: binding.descriptor_type(), stage, need, user }
    }

    fn is_served_by(&self, slot: Slot) -> bool {
        self.descriptor_type.is_some_and(|needed| slot.serves(needed))
    }
}

/// All that the entry points ask of a layout.
pub(super) struct Demands<'m> {
    /// By set and binding.
    pub(super) claims: Vec<Claim<'m>>,
    /// One for each stage that has push constants.
    pub(super) push_ranges: Vec<PushRange>,
}

/// An error, and the entry point that has caused it, if one has.
pub(crate) struct Blamed<'m> {
    pub(crate) error: Error,
    pub(crate) user: Option<EntryPoint<'m>>,
}

impl From<Error> for Blamed<'_> {
    fn from(error: Error) -> Self {
        Self { error, user: None }
    }
}

impl From<Blamed<'_>> for Error {
    fn from(blamed: Blamed<'_>) -> Self {
        blamed.error
    }
}

impl<'m> Demands<'m> {
    pub(super) fn of(entry_points: &[EntryPoint<'m>], takes_all_declared: bool) -> Result<Self> {
        let mut demands = Self { claims: Vec::with_capacity(16), push_ranges: Vec::new() };
        for_each_group(entry_points, |group| {
            let stage = group.first.vulkan_stage()?;
            demands.add_used(group, stage)?;
            if takes_all_declared {
                demands.add_declared(group.first, stage);
            }
            Ok(())
        })?;
        demands.claims.order_by_key(|claim| claim.at);
        Ok(demands)
    }

    fn add_declared(&mut self, entry: EntryPoint<'m>, stage: Stage) {
        for binding in entry.module.bindings() {
            // Only a fragment stage may have an input attachment, whatever else its module holds.
            let is_attachment = binding.descriptor_type() == Some(DescriptorType::InputAttachment);
            if stage == Stage::Fragment || !is_attachment {
                self.claims.push(Claim::new(binding, entry, stage, Strength::Declared));
            }
        }
    }

    /// Adds all that the entry points of a group statically use.
    fn add_used(&mut self, group: Group<'_, 'm>, stage: Stage) -> Result<()> {
        for (variable, is_named) in group.resources() {
            let need = if is_named { Strength::Named } else { Strength::Listed };
            let name = || format!("{} in {}", variable.describe(), group.describe());
            match variable.row().role {
                Role::Binding => {
                    self.claims.push(Claim::new(Binding { variable }, group.first, stage, need))
                }
                Role::PushConstants => {
                    if let Some(range) = PushRange::of(PushConstants { variable }, stage.into())? {
                        let is_of_stage = |known: &PushRange| known.stages() == range.stages();
                        absorb(&mut self.push_ranges, range, is_of_stage);
                    }
                }
                Role::Unbound if is_named => bail!(
                    Indeterminate,
                    "{} has no Binding decoration: give it one in the shader",
                    name()
                ),
                Role::Foreign if is_named => {
                    let class = variable.storage_class();
                    let lack = "for which spirv-lens knows no layout";
                    bail!(Unsupported, "{} has the storage class {class}, {lack}", name());
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The builder's choices that hold for every binding.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Policy {
    /// The default count and the flags of runtime arrays.
    pub(super) runtime_arrays: Override,
    /// The stages that every binding gets.
    pub(super) widening: Stages,
    pub(super) allows_mutable: bool,
}

/// All claims on one set and binding; never none.
#[derive(Clone, Copy)]
pub(super) struct Claims<'c, 'm>(&'c [Claim<'m>]);

/// How many descriptors the shaders need in a slot.
#[derive(Clone, Copy)]
struct NeededCount {
    /// For an inline uniform block, in bytes.
    least: u32,
    /// Whether a runtime array takes as many more as it is given.
    has_runtime_array: bool,
}

impl<'c, 'm> Claims<'c, 'm> {
    /// Splits claims that are sorted by set and binding.
    pub(super) fn by_binding(claims: &'c [Claim<'m>]) -> impl Iterator<Item = Self> {
        claims.chunk_by(|a, b| a.at == b.at).map(Self)
    }

    /// Gives a failure of `judge` to the first entry point with whose claims it fails.
    pub(super) fn judged<T>(self, judge: impl Fn(Self) -> Result<T>) -> Result<T, Blamed<'m>> {
        judge(self).map_err(|error| {
            let fails = |last: &usize| {
                judge(Self(&self.0[..=*last])).is_err_and(|it| it.kind() == error.kind())
            };
            let first = Vec::from_iter(0..self.0.len()).partition_point(|last| !fails(last));
            Blamed { user: self.0.get(first).map(|claim| claim.user), error }
        })
    }

    pub(super) fn number(self) -> Number {
        self.0[0].at
    }

    pub(super) fn bindings(self) -> impl Iterator<Item = Binding<'m>> {
        self.0.iter().map(|claim| claim.binding)
    }

    /// The slot that serves them.
    pub(super) fn merge(self, changes: &Override, policy: &Policy) -> Result<Slot> {
        let mut slot = self.typed_slot(changes, policy)?;
        let needed = self.needed_count(slot)?;
        slot.count = self.count(needed, changes, policy)?;
        slot.stages = self.stages() | changes.stages;
        // Only the fragment stage may have an input attachment.
        if slot.descriptor_type != DescriptorType::InputAttachment {
            slot.stages |= policy.widening;
        }
        slot.stages = slot.stages.without_future_stages();
        slot.flags = changes.flags;
        if needed.has_runtime_array {
            slot.flags |= policy.runtime_arrays.flags;
        }
        slot.immutable_samplers = changes.immutable_samplers;
        Ok(slot)
    }

    /// Checks them against what an engine-owned set has at their number.
    pub(super) fn check_against(self, slot: Option<Slot>) -> Result<()> {
        let Some(slot) = slot else {
            return Err(self.invalid("the fixed set has no such binding"));
        };
        if !self.strongest().all(|claim| claim.is_served_by(slot)) {
            let mut reason = format!("the fixed set has a {} there", slot.descriptor_type);
            let types: Vec<&str> = slot.mutable_types().map(DescriptorType::name).collect();
            if !types.is_empty() {
                reason += &format!(", with the types {}", types.join(" "));
            }
            return Err(self.invalid(&reason));
        }
        if !slot.stages.contains(self.stages()) {
            return Err(self.invalid(&format!("the fixed set gives it only to {}", slot.stages)));
        }
        let least = self.needed_count(slot)?.least;
        if slot.count < least {
            return Err(self.too_few(slot.count, least));
        }
        Ok(())
    }

    /// The claims that have the strongest need among them.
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
        if self.strongest().any(|claim| claim.descriptor_type.is_none()) {
            let reason = "Vulkan has no descriptor type for it that this version knows";
            return Err(self.error(ErrorKind::Indeterminate, reason));
        }
        let needed = self.strongest().filter_map(|claim| claim.descriptor_type);
        let Some(mut common) = serving_all(needed) else { return Ok(None) };
        // A weaker claim is served too, wherever that is possible.
        for other in self.types() {
            common = serving_both(common, other).unwrap_or(common);
        }
        Ok(Some(common))
    }

    /// A slot with its final type, and nothing else yet.
    fn typed_slot(self, changes: &Override, policy: &Policy) -> Result<Slot> {
        let common = self.common_type()?;
        let is_mutable =
            changes.mutable_types.is_some() || (common.is_none() && policy.allows_mutable);
        let plain = if is_mutable { Some(DescriptorType::Mutable) } else { common };
        let plain = plain.ok_or_else(|| self.conflict())?;
        let descriptor_type =
            overridden_type(plain, changes).map_err(|reason| self.invalid(reason))?;
        let mut slot = Slot::new(self.number().binding, descriptor_type, 1, Stages::empty());
        if is_mutable {
            let further = changes.mutable_types.unwrap_or_default();
            slot.mutable_types = TypeList::from_iter(self.types()).union(further);
        }
        Ok(slot)
    }

    /// What the claims that the slot serves need in it.
    fn needed_count(self, slot: Slot) -> Result<NeededCount> {
        let is_inline = slot.descriptor_type == DescriptorType::InlineUniformBlock;
        let mut needed = NeededCount { least: 1, has_runtime_array: false };
        for claim in self.0.iter().filter(|claim| claim.is_served_by(slot)) {
            if is_inline {
                needed.least = needed.least.max(self.inline_size(claim.binding)?);
                continue;
            }
            match claim.binding.count() {
                DescriptorCount::Single => {}
                DescriptorCount::Array(count) => needed.least = needed.least.max(count),
                DescriptorCount::Runtime => needed.has_runtime_array = true,
                DescriptorCount::Unknown => {
                    let reason = "the array's length cannot be evaluated: specialize the constants that it depends on";
                    return Err(self.error(ErrorKind::Indeterminate, reason));
                }
            }
        }
        Ok(needed)
    }

    /// The slot's count: an override's, or what the shaders need, or the capacity of runtime arrays.
    fn count(self, needed: NeededCount, changes: &Override, policy: &Policy) -> Result<u32> {
        let least = needed.least;
        if let Some(count) = changes.count {
            return if count < least { Err(self.too_few(count, least)) } else { Ok(count) };
        }
        if !needed.has_runtime_array {
            return Ok(least);
        }
        match policy.runtime_arrays.count {
            None => Err(self.missing_count()),
            Some(0) => Err(self.too_few(0, least)),
            // Another stage may declare a longer array of a fixed length there.
            Some(capacity) => Ok(capacity.max(least)),
        }
    }

    /// The bytes of a binding as an inline uniform block, which are a multiple of 4.
    fn inline_size(self, binding: Binding<'_>) -> Result<u32> {
        if binding.count() != DescriptorCount::Single {
            return Err(self.invalid("an inline uniform block cannot be an array"));
        }
        let size = binding.ty().size().and_then(|size| u32::try_from(size).ok());
        let rounded = size.and_then(|size| size.checked_next_multiple_of(4));
        rounded.ok_or_else(|| self.error(ErrorKind::Indeterminate, "the block has no known size"))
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
        let Number { set, binding } = self.number();
        let variables = self.variables();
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
        let Number { set, binding } = self.number();
        let variables = self.variables();
        Error::detailed(ErrorKind::MissingCount, Detail::MissingCount { set, binding, variables })
    }

    #[cold]
    fn conflict(self) -> Error {
        let Number { set, binding } = self.number();
        let variables = self.variables();
        let types = TypeList::from_iter(self.types()).iter().collect();
        let mutable_would_help = !self.has_descriptor_of_two_types();
        let detail = Detail::TypeConflict { set, binding, types, mutable_would_help, variables };
        Error::detailed(ErrorKind::Conflict, detail)
    }

    /// Whether one entry point needs types that conflict, and not only in arrays. A mutable
    /// descriptor has one type at a time, so it helps only where each type can have its own element.
    fn has_descriptor_of_two_types(self) -> bool {
        let named: Vec<_> = self.0.iter().filter(|claim| claim.need == Strength::Named).collect();
        // The claims were gathered entry point by entry point, and their sort is stable.
        named.chunk_by(|a, b| a.user == b.user).any(|own| {
            let conflict =
                serving_all(own.iter().filter_map(|claim| claim.descriptor_type)).is_none();
            conflict && own.iter().any(|claim| claim.binding.count() == DescriptorCount::Single)
        })
    }
}

/// The type after an override has made it dynamic or inline, or the reason why it cannot be.
fn overridden_type(
    plain: DescriptorType,
    changes: &Override,
) -> Result<DescriptorType, &'static str> {
    use DescriptorType as Type;
    match (changes.is_dynamic, changes.is_inline, plain) {
        (false, false, _) => Ok(plain),
        (true, true, _) => Err("a buffer cannot be both dynamic and inline"),
        (true, _, Type::UniformBuffer) => Ok(Type::UniformBufferDynamic),
        (true, _, Type::StorageBuffer) => Ok(Type::StorageBufferDynamic),
        (true, ..) => Err("only a uniform or storage buffer can be dynamic"),
        (_, true, Type::UniformBuffer) => Ok(Type::InlineUniformBlock),
        (_, true, _) => Err("only a uniform buffer can be an inline uniform block"),
    }
}

/// The one type that can back variables of all these types; `None` if there is none.
fn serving_all(mut types: impl Iterator<Item = DescriptorType>) -> Option<DescriptorType> {
    let first = types.next()?;
    types.try_fold(first, serving_both)
}

/// One of the two if it serves the other. An image and a sampler need a third type.
fn serving_both(a: DescriptorType, b: DescriptorType) -> Option<DescriptorType> {
    [a, b, DescriptorType::CombinedImageSampler]
        .into_iter()
        .find(|common| common.serves(a) && common.serves(b))
}
