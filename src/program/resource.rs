//! [`Resource`], and all its public methods.

use std::fmt;
use std::sync::Arc;

use super::declaration::{Site, Uses};
use super::{BarrierScope, Program};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::pipeline::Slot;
use crate::reflect::{Access, Binding, Block, Image, Variable};
use crate::vulkan::{DescriptorType, Stages};

/// One descriptor of a [`Program`], or a run of them in an array. It borrows nothing.
#[derive(Clone)]
pub struct Resource {
    pub(super) program: Program,
    pub(super) path: Arc<str>,
    /// The one that the path names; others may share its binding.
    pub(super) declaration: usize,
    pub(super) set: u32,
    pub(super) slot: Slot,
    pub(super) element: u32,
    pub(super) count: u32,
}

impl Resource {
    /// The path that leads to it.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The number of the descriptor set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The number of the binding within the set.
    pub fn binding(&self) -> u32 {
        self.slot.binding()
    }

    /// The first element of the binding that the path stands for; 0 outside an array.
    #[doc(alias = "dstArrayElement")]
    pub fn element(&self) -> u32 {
        self.element
    }

    /// The number of elements that the path stands for: 1, unless it leaves out an index.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// The type to write descriptors with: the layout's, after overrides. In a mutable binding, it
    /// is the one among the binding's types that this variable needs.
    pub fn descriptor_type(&self) -> DescriptorType {
        let needed = self.named().row().descriptor_type;
        let serves = |ty: &DescriptorType| needed.is_some_and(|needed| ty.serves(needed));
        let exact = self.slot.mutable_types().find(|&ty| Some(ty) == needed);
        exact
            .or_else(|| self.slot.mutable_types().find(serves))
            .unwrap_or(self.slot.descriptor_type())
    }

    /// The same elements of a mutable binding, as descriptors of one of its types. Slang gives all
    /// the variables there one name, so a path does not tell them apart.
    ///
    /// # Errors
    ///
    /// If no stage declares a variable of that type there.
    pub fn with_type(&self, ty: DescriptorType) -> Result<Self> {
        let site = Site::Binding(self.set, self.binding());
        let mut declared =
            self.program.declared_at(site).map(|index| self.through(index)).enumerate();
        let (position, found) =
            declared.find(|(_, it)| it.descriptor_type() == ty).ok_or_else(|| {
                let message =
                    format!("no stage declares {} with the type {ty}", quoted(&self.path));
                Error::new(ErrorKind::NotFound, message)
            })?;
        let indices =
            self.path.split_inclusive(']').filter_map(|part| Some(&part[part.rfind('[')?..]));
        Ok(Self {
            path: format!("{site}#{position}{}", String::from_iter(indices)).into(),
            ..found
        })
    }

    /// The program's side of a barrier for it, from what the code does. Where the path stands for
    /// several types of a mutable binding, it covers them all and has no image layout.
    pub fn barrier_scope(&self) -> BarrierScope {
        let scope = |resource: &Self| {
            let uses = resource.uses();
            let stages = uses.stages.each().map(|stage| (stage, uses.access_in(stage.into())));
            BarrierScope::of(resource.descriptor_type(), stages)
        };
        self.alternatives()
            .iter()
            .map(scope)
            .reduce(BarrierScope::union)
            .unwrap_or_else(|| scope(self))
    }

    /// The binding as the layout has it.
    pub fn slot(&self) -> Slot {
        self.slot
    }

    /// The stages that statically use it. The [slot](Self::slot) may have more.
    pub fn stages(&self) -> Stages {
        self.uses().stages
    }

    /// What the code of all stages does with it, through any variable that shares the descriptor.
    pub fn access(&self) -> Access {
        self.access_in(Stages::ALL)
    }

    /// What the code of these stages does with it.
    pub fn access_in(&self, stages: Stages) -> Access {
        self.uses().access_in(stages)
    }

    /// For an image or a texel buffer, what its view must be like.
    pub fn image(&self) -> Option<Image<'_>> {
        let image = |variable| Binding { variable }.image();
        image(self.named())
            .or_else(|| self.sharing().find_map(|index| image(self.program.variable(index))))
    }

    /// Whether it takes part in sampling with a depth comparison.
    pub fn is_depth_compared(&self) -> bool {
        self.uses().is_depth_compared
    }

    /// For a buffer, its layout. Where stages declare different parts of it, this is the largest.
    pub fn block(&self) -> Option<Block<'_>> {
        self.blocks().max_by_key(|block| (block.size(), block.runtime_array().is_some()))
    }

    /// For a buffer, the bytes that every stage needs of it, without any runtime array; `None` for
    /// anything else, and if the device decides.
    pub fn buffer_size(&self) -> Option<u64> {
        self.blocks().map(Block::size).reduce(|most, size| Some(most?.max(size?)))?
    }

    /// The same descriptors, named through another declaration of the binding.
    fn through(&self, declaration: usize) -> Self {
        Self { declaration, ..self.clone() }
    }

    /// In a mutable binding, one resource for each type that the path may mean; otherwise none.
    pub(super) fn alternatives(&self) -> Vec<Self> {
        let is_numbered = self.path.starts_with('@');
        if self.slot.descriptor_type() != DescriptorType::Mutable
            || is_numbered && self.path.contains('#')
        {
            return Vec::new();
        }
        let name = |index| Binding { variable: self.program.variable(index) }.lookup_name();
        let declared = self.program.declared_at(Site::Binding(self.set, self.binding()));
        let others = declared.filter(|&index| is_numbered || name(index) == name(self.declaration));
        let mut all = vec![self.clone()];
        for other in others.map(|index| self.through(index)) {
            if all.iter().all(|known| known.descriptor_type() != other.descriptor_type()) {
                all.push(other);
            }
        }
        all
    }

    fn named(&self) -> Variable<'_> {
        self.program.variable(self.declaration)
    }

    /// The declarations that its descriptor must serve. The elements of a mutable binding differ.
    fn sharing(&self) -> impl Iterator<Item = usize> {
        let (ty, is_mutable) =
            (self.descriptor_type(), self.slot.descriptor_type() == DescriptorType::Mutable);
        let is_served = move |&index: &usize| {
            !is_mutable
                || self
                    .program
                    .variable(index)
                    .row()
                    .descriptor_type
                    .is_some_and(|needed| ty.serves(needed))
        };
        self.program.declared_at(Site::Binding(self.set, self.binding())).filter(is_served)
    }

    /// The elements of an array of buffers may hold different blocks, so there only the name counts.
    fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        let (named, is_used) = (self.named(), !self.stages().is_empty());
        let counts = move |&index: &usize| {
            let is_same_buffer = named.ty().dimensions().next().is_none()
                || self.program.variable(index).name() == named.name();
            index == self.declaration
                || is_same_buffer
                    && is_used != self.program.declaration(index).uses.stages.is_empty()
        };
        self.sharing().filter(counts).filter_map(|index| self.program.variable(index).block())
    }

    pub(super) fn uses(&self) -> Uses {
        self.sharing()
            .fold(Uses::default(), |all, index| all.union(self.program.declaration(index).uses))
    }
}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resource")
            .field("path", &self.path)
            .field("set", &self.set)
            .field("binding", &self.binding())
            .field("element", &self.element)
            .field("descriptor_type", &self.descriptor_type())
            .finish_non_exhaustive()
    }
}
