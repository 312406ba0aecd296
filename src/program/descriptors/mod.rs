//! Filling descriptor sets by name.
//!
//! An allocated set has its immutable samplers from the start, and they must not be written. A pushed
//! set has nothing until it is pushed, so each needs a write, though Vulkan ignores the handle in it.

mod descriptor;
mod template;

use std::collections::{BTreeMap, HashSet};

pub use self::descriptor::Descriptor;
pub(super) use self::descriptor::Kind;
use self::descriptor::refuse;
pub use self::template::{TemplateEntry, UpdateTemplate};
use super::{ChangeKind, Invalidated, Program, Resource, names};
use crate::error::{ErrorKind, Result, bail, quoted};
use crate::pipeline::{PipelineLayout, SetLayout, Slot};
use crate::reflect::Site;
use crate::vulkan::{BindingFlags, DescriptorType};

/// Descriptors for a [`Program`]'s sets, given by name and checked against the shaders.
/// [`Program::descriptor_writes`] makes one.
///
/// ```
/// use spirv_lens::program::Descriptor;
/// use spirv_lens::{Module, Program};
///
#[doc = given!(module = "particles.comp")]
/// # let buffer = 1;
/// let program = Program::builder(module.entry_points()).link()?;
/// let mut writes = program.descriptor_writes();
/// assert!(writes.write("swarm", Descriptor::Buffer { buffer, offset: 0, range: 8 }).is_err());
///
/// writes.write("swarm", Descriptor::Buffer { buffer, offset: 0, range: 4096 })?;
/// assert_eq!((writes.in_set(0).count(), writes.unwritten().count()), (1, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct DescriptorWrites {
    program: Program,
    /// By set, binding and element.
    writes: BTreeMap<(u32, u32, u32), Written>,
}

#[derive(Clone, Debug)]
struct Written {
    write: DescriptorWrite,
    /// The root under whose name it was first written; `None` if that was by numbers, or not by the user.
    root: Option<usize>,
}

impl DescriptorWrites {
    /// It starts with the writes that push the layout's immutable samplers.
    pub(super) fn new(program: Program) -> Self {
        let mut writes = BTreeMap::new();
        for (set, layout) in (0..).zip(program.layout().sets()).filter(|(_, it)| it.is_push()) {
            for slot in layout.bindings().iter().filter(|&&slot| is_immutable_sampler(slot)) {
                let binding = slot.binding();
                let descriptor_type = slot.descriptor_type();
                for element in (0..slot.count()).take(MOST_WRITES - writes.len()) {
                    let descriptor = Descriptor::Sampler(0);
                    let write = DescriptorWrite { binding, element, descriptor_type, descriptor };
                    writes.insert((set, binding, element), Written { write, root: None });
                }
            }
        }
        Self { program, writes }
    }

    /// Gives the one descriptor at a [path](Program#paths) its value, in place of any earlier one.
    ///
    /// Stages and variants may have two names for one binding. Outside arrays, only the name that
    /// wrote it first may replace its value, and another may repeat it. `@0.1` always replaces.
    ///
    /// It cannot see behind a handle: an image's view type, or a buffer's size.
    ///
    /// # Errors
    ///
    /// If the path does not lead to one descriptor, the descriptor takes another kind of thing or has
    /// another name's value, a range is too small for its block, or a dynamic buffer is given
    /// `VK_WHOLE_SIZE`. Nothing changes then.
    pub fn write(&mut self, path: &str, descriptor: impl Into<Descriptor>) -> Result<&mut Self> {
        let resource = self.program.resource(path)?;
        if resource.count() > 1 {
            let reason =
                format!("has {} elements: add an index, or use `write_elements`", resource.count());
            return Err(refuse(&resource, ErrorKind::InvalidArgument, reason));
        }
        self.write_elements(&resource, 0, [descriptor])
    }

    /// Gives values to consecutive elements of a resource that was looked up, from its element `first`.
    ///
    /// ```
    /// # use spirv_lens::program::Descriptor;
    #[doc = given!(program)]
    /// # let (views, sampler) = ([1, 2], 3);
    /// let images = views.map(|view| Descriptor::Image { view, sampler: Some(sampler), layout: None });
    /// let mut writes = program.descriptor_writes();
    /// writes.write_elements(&program.resource("decals")?, 4, images)?;
    ///
    /// let elements: Vec<_> = writes.in_set(2).map(|it| it.element()).collect();
    /// assert_eq!(elements, [4, 5]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write). Also if an element is out of range, or the resource is
    /// another program's. Nothing changes then.
    pub fn write_elements(
        &mut self,
        resource: &Resource,
        first: u32,
        descriptors: impl IntoIterator<Item = impl Into<Descriptor>>,
    ) -> Result<&mut Self> {
        if resource.program != self.program {
            let reason = "was looked up in another program".to_owned();
            return Err(refuse(resource, ErrorKind::InvalidArgument, reason));
        }
        let checked = (first.into()..)
            .zip(descriptors)
            .map(|(index, it)| descriptor::write(resource, index, it.into()));
        let checked = checked.collect::<Result<Vec<_>>>()?;
        let mut root = resource.named_root();
        if let ([write], false) = (&checked[..], resource.is_in_array()) {
            root = self.first_writer(resource, write)?.or(root);
        }
        for write in checked {
            self.writes
                .insert((resource.set(), write.binding, write.element), Written { write, root });
        }
        Ok(self)
    }

    /// After a reload, takes over the descriptors of the `old` writes, each to where its name is now.
    /// What has been written here already stays.
    ///
    /// Returns the paths of those that it could not move: their resource is gone, or needs another type,
    /// view or range. [`unwritten`](Self::unwritten) has the resources that are new.
    pub fn carry_over(&mut self, old: &Self) -> Vec<String> {
        // By new binding, what makes an old descriptor wrong though a write of it would pass.
        let mut needs_other_view = HashSet::new();
        let mut has_other_contents = HashSet::new();
        for change in old.program.changes(&self.program) {
            let flags = change.invalidates();
            let is_unsure =
                change.kind() == ChangeKind::Unknown && flags.contains(Invalidated::DESCRIPTORS);
            if is_unsure || change.kind() == ChangeKind::Image {
                needs_other_view.insert(change.set().zip(change.binding()));
            }
            if flags.contains(Invalidated::CONTENTS) {
                has_other_contents.insert(change.set().zip(change.binding()));
            }
        }
        let mut unmoved = Vec::new();
        for (&(set, binding, element), Written { write, root }) in &old.writes {
            let root = root.or_else(|| old.program.roots_at(Site::Binding(set, binding)).next());
            let declaration = root.map(|root| old.program.roots()[root].declaration);
            let earlier = declaration.and_then(|it| names::descriptor(&old.program, it, element));
            let Some(earlier) = earlier else { continue };
            let Ok(mut resource) = self.program.resource(earlier.path()) else {
                unmoved.push(earlier.path().to_owned());
                continue;
            };
            if self.writes.contains_key(&(resource.set(), resource.binding(), resource.element())) {
                continue;
            }
            let place = Some((resource.set(), resource.binding()));
            let is_inline = write.descriptor_type == DescriptorType::InlineUniformBlock;
            let is_stale = needs_other_view.contains(&place)
                || is_inline && has_other_contents.contains(&place);
            if resource.descriptor_type() != write.descriptor_type {
                resource = resource.with_type(write.descriptor_type).unwrap_or(resource);
            }
            let suits = !is_stale && resource.descriptor_type() == write.descriptor_type;
            if !suits || self.write_elements(&resource, 0, [write.descriptor.clone()]).is_err() {
                unmoved.push(earlier.path().to_owned());
            }
        }
        unmoved
    }

    /// The root under whose name a descriptor was written before. It fails if that is not the
    /// resource's name, and the value would be lost.
    fn first_writer(&self, resource: &Resource, write: &DescriptorWrite) -> Result<Option<usize>> {
        let earlier = self.writes.get(&(resource.set(), write.binding, write.element));
        let Some(&Written { write: ref kept, root: Some(first) }) = earlier else {
            return Ok(None);
        };
        let Some(own) = resource.named_root() else { return Ok(None) };
        let name = self.program.name_of(first);
        let is_same_name = own == first || (name.is_some() && name == self.program.name_of(own));
        if is_same_name || kept == write {
            return Ok(Some(first));
        }
        let reason = format!(
            "is the same descriptor as {}, which has another value: give the two different bindings in the shaders, or fill a set of its own for each",
            quoted(&self.program.path_in(first, ""))
        );
        Err(refuse(resource, ErrorKind::Conflict, reason))
    }

    /// Fails for a set that these writes are not for, so that a wrong number does not pass as a set
    /// without writes.
    pub(crate) fn check_set(&self, set: u32) -> Result<()> {
        let count = self.program.layout().sets().len();
        let shared = count.checked_sub(1).filter(|_| self.program.stages().is_empty());
        if let Some(last) = shared.filter(|&last| last != set as usize) {
            bail!(
                InvalidArgument,
                "these writes are for the shared set {last}, and not for set {set}"
            );
        }
        if set as usize >= count {
            bail!(InvalidArgument, "the layout has no set {set}: give a number below {count}");
        }
        Ok(())
    }

    /// The writes to one set, by binding and element: for `vkUpdateDescriptorSets` or
    /// `vkCmdPushDescriptorSet`. A pushed set's immutable samplers are among them from the start, with
    /// null handles, because Vulkan wants those pushed too.
    pub fn in_set(&self, set: u32) -> impl Iterator<Item = &DescriptorWrite> + Clone {
        self.writes.range((set, 0, 0)..=(set, u32::MAX, u32::MAX)).map(|(_, it)| &it.write)
    }

    /// For each binding that a stage uses and that is not complete, its first unwritten element.
    ///
    /// It cannot know which elements a shader will index. So one element completes a partially
    /// bound binding, and any run from element 0 completes one with a variable count.
    ///
    /// ```
    /// # use spirv_lens::program::Descriptor;
    #[doc = given!(program of "sets/plain.frag")]
    /// # let buffer = 1;
    /// let mut writes = program.descriptor_writes();
    /// writes.write("frame", Descriptor::Buffer { buffer, offset: 0, range: 256 })?;
    ///
    /// let missing: Vec<_> = writes.unwritten().map(|it| it.path().to_owned()).collect();
    /// assert_eq!(missing, ["material", "albedo"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn unwritten(&self) -> impl Iterator<Item = Resource> + Clone + use<> {
        let mut missing = Vec::new();
        for (set, layout) in (0..).zip(self.program.layout().sets()) {
            missing.extend(layout.bindings().iter().filter_map(|&it| first_missing(self, set, it)));
        }
        missing.into_iter()
    }

    /// An update template for just the descriptors that one set has been given here.
    ///
    /// # Errors
    ///
    /// If the set has been given none, or has a mutable binding.
    pub fn template(&self, set: u32) -> Result<UpdateTemplate> {
        UpdateTemplate::new(self, set)
    }
}

/// A [`VkWriteDescriptorSet`](https://docs.vulkan.org/refpages/latest/refpages/source/VkWriteDescriptorSet.html)
/// for one descriptor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkWriteDescriptorSet")]
pub struct DescriptorWrite {
    binding: u32,
    element: u32,
    descriptor_type: DescriptorType,
    descriptor: Descriptor,
}

impl DescriptorWrite {
    /// The number of the binding within the set.
    pub fn binding(&self) -> u32 {
        self.binding
    }

    /// The element of the binding's array; 0 without an array.
    pub fn element(&self) -> u32 {
        self.element
    }

    /// The `descriptorCount`: 1, or the bytes of inline data.
    pub fn count(&self) -> u32 {
        match &self.descriptor {
            Descriptor::InlineData(bytes) => bytes.len() as u32,
            _ => 1,
        }
    }

    /// The final type: after overrides, and in a mutable binding the one that the element takes.
    pub fn descriptor_type(&self) -> DescriptorType {
        self.descriptor_type
    }

    /// What is written. An image has its layout, and inline data is padded to a multiple of 4.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }
}

/// The first element of a binding that a stage may read and that has no value.
fn first_missing(writes: &DescriptorWrites, set: u32, slot: Slot) -> Option<Resource> {
    if is_immutable_sampler(slot) && !is_pushed(writes.program.layout(), set) {
        return None;
    }
    let program = &writes.program;
    let binding = slot.binding();
    let declared = program.declared_at(Site::Binding(set, binding));
    let (longest, count) = program.backing(declared.into_iter().next()?).longest?;

    let written = writes.writes.range((set, binding, 0)..=(set, binding, u32::MAX));
    let written = written.map(|(_, it)| it.write.element);
    let needed = match written.clone().next_back() {
        None => 1,
        Some(_) if slot.flags().contains(BindingFlags::PARTIALLY_BOUND) => 0,
        Some(highest) if slot.has_variable_count() => highest.min(count),
        Some(_) => count,
    };
    let first_gap = written.zip(0..).take_while(|(element, next)| element == next).count() as u32;
    if first_gap < needed { names::descriptor(program, longest, first_gap) } else { None }
}

/// Far more than a device lets one push. A layout may claim billions, and those beyond stay unwritten.
const MOST_WRITES: usize = 1 << 12;

fn is_immutable_sampler(slot: Slot) -> bool {
    slot.descriptor_type() == DescriptorType::Sampler && slot.immutable_samplers().is_some()
}

fn is_pushed(layout: &PipelineLayout, set: u32) -> bool {
    layout.sets().get(set as usize).is_some_and(SetLayout::is_push)
}
