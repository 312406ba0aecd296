//! Descriptor update templates, and their data.

use super::{Descriptor, DescriptorWrite, DescriptorWrites, is_pushed};
use crate::error::{Result, bail};
use crate::vulkan::DescriptorType;

/// The entries of a [`VkDescriptorUpdateTemplate`] for one set. [`DescriptorWrites::template`] makes one.
///
/// [`VkDescriptorUpdateTemplate`]: https://docs.vulkan.org/refpages/latest/refpages/source/VkDescriptorUpdateTemplateCreateInfo.html
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkDescriptorUpdateTemplate")]
pub struct UpdateTemplate {
    set: u32,
    is_push: bool,
    entries: Vec<TemplateEntry>,
}

impl UpdateTemplate {
    pub(super) fn new(writes: &DescriptorWrites, set: u32) -> Result<Self> {
        let (entries, _) = lay_out(writes, set);
        if entries.is_empty() {
            bail!(InvalidArgument, "set {set} has no writes to make a template of");
        }
        let slots =
            writes.program.layout().sets().get(set as usize).map_or(&[][..], |it| it.bindings());
        if let Some(slot) = slots.iter().find(|it| it.descriptor_type() == DescriptorType::Mutable)
        {
            bail!(
                InvalidLayout,
                "binding {} of set {set} is mutable, so the set can have no template (04615): use `WriteInfo`",
                slot.binding()
            );
        }
        let is_push = is_pushed(writes.program.layout(), set);
        Ok(Self { set, is_push, entries })
    }

    /// The number of the set.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// Whether the template's type is `PUSH_DESCRIPTORS`.
    pub fn is_push(&self) -> bool {
        self.is_push
    }

    /// One entry for each descriptor, by binding and element.
    pub fn entries(&self) -> &[TemplateEntry] {
        &self.entries
    }

    /// The `pData` that applies these writes through the template. It comes as `u64`s so that it is
    /// aligned.
    ///
    /// # Errors
    ///
    /// If the writes to the template's set are not for just its descriptors, with their types.
    pub fn data(&self, writes: &DescriptorWrites) -> Result<Vec<u64>> {
        let (entries, data) = lay_out(writes, self.set);
        let same =
            self.entries.iter().zip(&entries).take_while(|(own, given)| own == given).count();
        let differing = [&self.entries, &entries].into_iter().filter_map(|list| list.get(same));
        let Some((binding, element)) = differing.map(|it| (it.binding, it.element)).min() else {
            return Ok(data);
        };
        let set = self.set;
        bail!(
            InvalidArgument,
            "the writes differ from the template at set {set}, binding {binding}, element {element}"
        )
    }
}

/// A `VkDescriptorUpdateTemplateEntry`. It is for one descriptor, so its stride does not matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "VkDescriptorUpdateTemplateEntry")]
pub struct TemplateEntry {
    binding: u32,
    element: u32,
    count: u32,
    descriptor_type: DescriptorType,
    offset: usize,
}

impl TemplateEntry {
    /// The number of the binding within the set.
    pub const fn binding(self) -> u32 {
        self.binding
    }

    /// The element of the binding's array.
    pub const fn element(self) -> u32 {
        self.element
    }

    /// The `descriptorCount`: 1, or the bytes of inline data.
    pub const fn count(self) -> u32 {
        self.count
    }

    /// The type that is written.
    pub const fn descriptor_type(self) -> DescriptorType {
        self.descriptor_type
    }

    /// The bytes from the start of the [data](UpdateTemplate::data).
    pub const fn offset(self) -> usize {
        self.offset
    }
}

/// The entries for the writes to one set, and the data that they point into.
fn lay_out(writes: &DescriptorWrites, set: u32) -> (Vec<TemplateEntry>, Vec<u64>) {
    let mut entries = Vec::new();
    let mut data = Vec::new();
    for write in writes.in_set(set) {
        let DescriptorWrite { binding, element, descriptor_type, .. } = *write;
        let offset = size_of_val(&data[..]);
        let count = write.count();
        entries.push(TemplateEntry { binding, element, count, descriptor_type, offset });
        append(&mut data, &write.descriptor);
    }
    (entries, data)
}

/// Appends a `VkDescriptorBufferInfo`, a `VkDescriptorImageInfo`, a handle or bytes. The crate
/// builds only for little-endian targets, where a layout is the low half of its `u64`.
fn append(data: &mut Vec<u64>, descriptor: &Descriptor) {
    match *descriptor {
        Descriptor::Buffer { buffer, offset, range } => data.extend([buffer, offset, range]),
        Descriptor::Image { view, sampler, layout } => {
            data.extend([sampler.unwrap_or(0), view, layout.map_or(0, |it| it.as_raw() as u64)]);
        }
        Descriptor::Sampler(sampler) => data.extend([sampler, 0, 0]),
        Descriptor::TexelView(handle) | Descriptor::AccelerationStructure(handle) => {
            data.push(handle)
        }
        Descriptor::InlineData(ref bytes) => {
            let start = data.len();
            data.resize(start + bytes.len().div_ceil(8), 0);
            bytemuck::cast_slice_mut(&mut data[start..])[..bytes.len()].copy_from_slice(bytes);
        }
    }
}
