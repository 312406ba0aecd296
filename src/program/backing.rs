//! What a descriptor must be to serve all the variables that share it.
//!
//! It is worked out once for every declaration, so that a write takes the same time however many
//! stages declare the binding.

use std::collections::HashMap;
use std::ops::Range;

use super::Program;
use super::roots::Uses;
use crate::pipeline::Slot;
use crate::reflect::{Block, Variable};
use crate::vulkan::DescriptorType;

/// The descriptors that one declaration names. Its indices are those of declarations.
#[derive(Clone, Default)]
pub(super) struct Backing {
    /// Through any variable that shares them.
    pub(super) uses: Uses,
    /// The first variable among those that is an image.
    pub(super) image: Option<usize>,
    /// The blocks that the buffer must hold.
    pub(super) blocks: Option<Blocks>,
    /// In the first declaration of a binding, the used one with the most elements, and their number.
    pub(super) longest: Option<(usize, u32)>,
    /// In a mutable binding, the first variable of each type that has this one's name.
    pub(super) types_of_name: Vec<usize>,
    /// In a mutable binding, the first variable of each type.
    pub(super) types_of_binding: Vec<usize>,
}

/// Several declarations of one buffer.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub(super) largest: usize,
    /// Its size, and whether it ends in a runtime array.
    rank: (Option<u64>, bool),
    /// The bytes that all of them need; `None` if the device decides for one.
    pub(super) size: Option<u64>,
}

impl Blocks {
    fn of(declaration: usize, block: Block<'_>) -> Self {
        let size = block.size();
        Self { largest: declaration, rank: (size, block.runtime_array().is_some()), size }
    }

    fn join(self, other: Option<Self>) -> Self {
        let Some(other) = other else { return self };
        let size = self.size.zip(other.size).map(|(own, other)| own.max(other));
        if self.rank >= other.rank { Self { size, ..self } } else { Self { size, ..other } }
    }
}

/// The type that a variable's descriptors are written with. In a mutable binding, that is the one
/// among the binding's types that the variable needs.
pub(super) fn written_type(slot: Slot, variable: Variable<'_>) -> DescriptorType {
    let Some(needed) = variable.row().descriptor_type else { return slot.descriptor_type() };
    let exact = slot.mutable_types().find(|&ty| ty == needed);
    let serving = || slot.mutable_types().find(|ty| ty.serves(needed));
    exact.or_else(serving).unwrap_or(slot.descriptor_type())
}

/// One for each declaration.
pub(super) fn of(program: &Program) -> Vec<Backing> {
    let mut all = vec![Backing::default(); program.0.declarations.len()];
    let mut next = 0;
    while next < all.len() {
        let declared = program.declared_at(program.declaration(next).site);
        if let Some((_, slot)) = program.slot_of(next) {
            AtBinding { program, slot, declared: declared.clone() }.fill(&mut all);
        }
        next = declared.end;
    }
    all
}

/// The declarations of one binding.
struct AtBinding<'p> {
    program: &'p Program,
    slot: Slot,
    declared: Range<usize>,
}

impl AtBinding<'_> {
    fn fill(&self, all: &mut [Backing]) {
        let mut types_of_binding = Vec::new();
        for index in self.declared.clone() {
            self.add_if_new_type(&mut types_of_binding, index);
        }
        for &first in &types_of_binding {
            self.fill_type(self.written_type(first), all);
        }
        let count = |index| self.program.binding(index).count().fixed();
        let used = self.declared.clone().filter(|&index| self.program.declaration(index).is_used());
        let counted = used.map(|index| (index, count(index).unwrap_or(self.slot.count())));
        // In reverse, so that the first of the longest is taken: that one has the best name.
        all[self.declared.start].longest = counted.rev().max_by_key(|&(_, count)| count);
        if self.slot.descriptor_type() != DescriptorType::Mutable {
            return;
        }
        let name = |index| self.program.binding(index).lookup_name();
        let mut by_name = HashMap::new();
        for index in self.declared.clone() {
            self.add_if_new_type(by_name.entry(name(index)).or_default(), index);
        }
        for index in self.declared.clone() {
            all[index].types_of_name.clone_from(&by_name[&name(index)]);
            all[index].types_of_binding.clone_from(&types_of_binding);
        }
    }

    /// For the declarations that are written with one type. Outside a mutable binding, that is all.
    fn fill_type(&self, ty: DescriptorType, all: &mut [Backing]) {
        let program = self.program;
        let served = self.declared.clone().filter(|&index| self.is_served(index, ty));
        let uses = served.clone().map(|index| program.declaration(index).uses);
        let uses = uses.fold(Uses::default(), Uses::union);
        let image = served.clone().find(|&index| program.binding(index).image().is_some());

        let mut any_name = None;
        let mut by_name = HashMap::new();
        for index in served {
            // Where a stage uses the buffer, a block that is only declared asks nothing of it.
            let is_idle = program.declaration(index).uses.stages.is_empty();
            if is_idle && !uses.stages.is_empty() {
                continue;
            }
            let variable = program.variable(index);
            let Some(block) = variable.block() else { continue };
            let own = Blocks::of(index, block);
            any_name = Some(own.join(any_name));
            let same_name = by_name.get(&variable.name()).copied();
            by_name.insert(variable.name(), own.join(same_name));
        }

        for index in self.declared.clone().filter(|&index| self.written_type(index) == ty) {
            let variable = program.variable(index);
            // The elements of an array of buffers may hold different blocks, so there only the name counts.
            let is_array = variable.ty().dimensions().next().is_some();
            let shared = if is_array { by_name.get(&variable.name()).copied() } else { any_name };
            let with_own = variable.block().map(|block| Blocks::of(index, block).join(shared));
            all[index] = Backing { uses, image, blocks: with_own.or(shared), ..Backing::default() };
        }
    }

    fn written_type(&self, index: usize) -> DescriptorType {
        written_type(self.slot, self.program.variable(index))
    }

    /// Whether a descriptor of this type is one that the variable may read.
    fn is_served(&self, index: usize, ty: DescriptorType) -> bool {
        let needed = self.program.variable(index).row().descriptor_type;
        self.slot.descriptor_type() != DescriptorType::Mutable
            || needed.is_some_and(|needed| ty.serves(needed))
    }

    fn add_if_new_type(&self, firsts: &mut Vec<usize>, index: usize) {
        let ty = self.written_type(index);
        if firsts.iter().all(|&first| self.written_type(first) != ty) {
            firsts.push(index);
        }
    }
}
