//! What a program gives to Vulkan: its descriptor writes, their templates, and its stages.

use ash::vk::{self, Handle};

use super::{StageInfo, converted};
use crate::error::{Result, bail};
use crate::program::{
    BarrierScope, Descriptor, DescriptorWrite, DescriptorWrites, LinkedStage, Program,
    TemplateEntry, UpdateTemplate,
};
use crate::vulkan::{AccessMask, DescriptorType, PipelineStages, Stage};

impl From<vk::DescriptorBufferInfo> for Descriptor {
    fn from(info: vk::DescriptorBufferInfo) -> Self {
        Self::Buffer { buffer: info.buffer.as_raw(), offset: info.offset, range: info.range }
    }
}

impl From<vk::ImageView> for Descriptor {
    fn from(view: vk::ImageView) -> Self {
        Self::Image { view: view.as_raw(), sampler: None, layout: None }
    }
}

impl From<(vk::ImageView, vk::Sampler)> for Descriptor {
    fn from((view, sampler): (vk::ImageView, vk::Sampler)) -> Self {
        Self::Image { view: view.as_raw(), sampler: Some(sampler.as_raw()), layout: None }
    }
}

/// For descriptors that are one handle.
macro_rules! by_handle {
    ($($theirs:ident => $variant:ident),+) => {$(
        impl From<vk::$theirs> for Descriptor {
            fn from(handle: vk::$theirs) -> Self {
                Self::$variant(handle.as_raw())
            }
        }
    )+};
}

by_handle! {
    Sampler => Sampler, BufferView => TexelView,
    AccelerationStructureKHR => AccelerationStructure, AccelerationStructureNV => AccelerationStructure
}

impl From<TemplateEntry> for vk::DescriptorUpdateTemplateEntry {
    fn from(entry: TemplateEntry) -> Self {
        Self::default()
            .dst_binding(entry.binding())
            .dst_array_element(entry.element())
            .descriptor_count(entry.count())
            .descriptor_type(entry.descriptor_type().into())
            .offset(entry.offset())
    }
}

/// Owns the `VkWriteDescriptorSet`s for one set.
#[doc(alias = "VkWriteDescriptorSet")]
pub struct WriteInfo {
    writes: Vec<vk::WriteDescriptorSet<'static>>,
    /// One for each write, which points to it.
    _sources: Vec<Source>,
}

/// What one write points to. In the last three, `next` goes into the write's `pNext` and points into
/// the other field.
enum Source {
    Buffer(vk::DescriptorBufferInfo),
    Image(vk::DescriptorImageInfo),
    TexelView(vk::BufferView),
    Structure { next: vk::WriteDescriptorSetAccelerationStructureKHR<'static>, _handles: Vec<u64> },
    StructureNv { next: vk::WriteDescriptorSetAccelerationStructureNV<'static>, _handles: Vec<u64> },
    Inline { next: vk::WriteDescriptorSetInlineUniformBlock<'static>, _bytes: Vec<u8> },
}

impl WriteInfo {
    /// The writes to the set with the number `set`, whose Vulkan object is `target`. Push
    /// descriptors have none, so pass a null handle for them.
    ///
    /// # Errors
    ///
    /// If the layout has no such set, or the writes are those of another shared set.
    pub fn new(writes: &DescriptorWrites, set: u32, target: vk::DescriptorSet) -> Result<Self> {
        writes.check_set(set)?;
        let sources: Vec<Source> = writes.in_set(set).map(Source::new).collect();
        let writes = writes.in_set(set).zip(&sources).map(|(write, source)| {
            let mut raw = vk::WriteDescriptorSet::default()
                .dst_set(target)
                .dst_binding(write.binding())
                .dst_array_element(write.element())
                .descriptor_count(write.count())
                .descriptor_type(write.descriptor_type().into());
            match source {
                Source::Buffer(info) => raw.p_buffer_info = info,
                Source::Image(info) => raw.p_image_info = info,
                Source::TexelView(view) => raw.p_texel_buffer_view = view,
                Source::Structure { next, .. } => raw.p_next = std::ptr::from_ref(next).cast(),
                Source::StructureNv { next, .. } => raw.p_next = std::ptr::from_ref(next).cast(),
                Source::Inline { next, .. } => raw.p_next = std::ptr::from_ref(next).cast(),
            }
            raw
        });
        Ok(Self { writes: writes.collect(), _sources: sources })
    }

    /// For `update_descriptor_sets` or `cmd_push_descriptor_set`.
    pub fn writes(&self) -> &[vk::WriteDescriptorSet<'_>] {
        &self.writes
    }
}

impl Source {
    fn new(write: &DescriptorWrite) -> Self {
        match *write.descriptor() {
            Descriptor::Buffer { buffer, offset, range } => {
                let buffer = Handle::from_raw(buffer);
                Self::Buffer(vk::DescriptorBufferInfo { buffer, offset, range })
            }
            Descriptor::Image { view, sampler, layout } => Self::Image(vk::DescriptorImageInfo {
                sampler: Handle::from_raw(sampler.unwrap_or(0)),
                image_view: Handle::from_raw(view),
                image_layout: layout.map(Into::into).unwrap_or_default(),
            }),
            Descriptor::Sampler(sampler) => {
                Self::Image(vk::DescriptorImageInfo::default().sampler(Handle::from_raw(sampler)))
            }
            Descriptor::TexelView(view) => Self::TexelView(Handle::from_raw(view)),
            Descriptor::AccelerationStructure(handle) => {
                // ash's handles are transparent wrappers of their numbers.
                let handles = vec![handle];
                if write.descriptor_type() == DescriptorType::AccelerationStructureNv {
                    let next = vk::WriteDescriptorSetAccelerationStructureNV {
                        acceleration_structure_count: 1,
                        p_acceleration_structures: handles.as_ptr().cast(),
                        ..Default::default()
                    };
                    return Self::StructureNv { next, _handles: handles };
                }
                let next = vk::WriteDescriptorSetAccelerationStructureKHR {
                    acceleration_structure_count: 1,
                    p_acceleration_structures: handles.as_ptr().cast(),
                    ..Default::default()
                };
                Self::Structure { next, _handles: handles }
            }
            Descriptor::InlineData(ref bytes) => {
                let bytes = bytes.clone();
                let next = vk::WriteDescriptorSetInlineUniformBlock {
                    data_size: write.count(),
                    p_data: bytes.as_ptr().cast(),
                    ..Default::default()
                };
                Self::Inline { next, _bytes: bytes }
            }
        }
    }
}

/// Owns a `VkDescriptorUpdateTemplateCreateInfo`.
#[derive(Clone)]
#[doc(alias = "VkDescriptorUpdateTemplateCreateInfo")]
pub struct TemplateInfo {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    info: vk::DescriptorUpdateTemplateCreateInfo<'static>,
}

impl TemplateInfo {
    /// `set_layout` is that of the template's set. The other two matter only for push descriptors.
    pub fn new(
        template: &UpdateTemplate,
        set_layout: vk::DescriptorSetLayout,
        bind_point: vk::PipelineBindPoint,
        pipeline_layout: vk::PipelineLayout,
    ) -> Self {
        let template_type = if template.is_push() {
            vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR
        } else {
            vk::DescriptorUpdateTemplateType::DESCRIPTOR_SET
        };
        let info = vk::DescriptorUpdateTemplateCreateInfo::default()
            .template_type(template_type)
            .descriptor_set_layout(set_layout)
            .pipeline_bind_point(bind_point)
            .pipeline_layout(pipeline_layout)
            .set(template.set());
        Self { entries: converted(template.entries()), info }
    }

    /// For `create_descriptor_update_template`.
    pub fn create_info(&self) -> vk::DescriptorUpdateTemplateCreateInfo<'_> {
        self.info.descriptor_update_entries(&self.entries)
    }
}

impl From<vk::PipelineStageFlags2> for PipelineStages {
    fn from(flags: vk::PipelineStageFlags2) -> Self {
        Self::from_bits_retain(flags.as_raw())
    }
}

impl From<vk::AccessFlags2> for AccessMask {
    fn from(flags: vk::AccessFlags2) -> Self {
        Self::from_bits_retain(flags.as_raw())
    }
}

/// # With ash
impl BarrierScope {
    /// The barrier between this scope and the `next`, for all memory.
    pub fn memory_barrier(self, next: Self) -> vk::MemoryBarrier2<'static> {
        vk::MemoryBarrier2::default()
            .src_stage_mask(self.stage_mask().into())
            .src_access_mask(self.access_mask().into())
            .dst_stage_mask(next.stage_mask().into())
            .dst_access_mask(next.access_mask().into())
    }

    /// The same for a part of an image, with the change of its layout. After the default scope,
    /// the image's contents are discarded.
    ///
    /// # Errors
    ///
    /// If any other scope has no layout.
    pub fn image_barrier(
        self,
        next: Self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
    ) -> Result<vk::ImageMemoryBarrier2<'static>> {
        let Some(layout) = next.image_layout() else {
            bail!(
                InvalidArgument,
                "the next scope has no image layout: give it one with `in_layout`"
            );
        };
        if self.image_layout().is_none() && self != Self::default() {
            bail!(
                InvalidArgument,
                "the first scope has no image layout: give it one with `in_layout`, or take the default scope to discard the image"
            );
        }
        Ok(vk::ImageMemoryBarrier2::default()
            .src_stage_mask(self.stage_mask().into())
            .src_access_mask(self.access_mask().into())
            .dst_stage_mask(next.stage_mask().into())
            .dst_access_mask(next.access_mask().into())
            .old_layout(self.image_layout().map(Into::into).unwrap_or_default())
            .new_layout(layout.into())
            .image(image)
            .subresource_range(range))
    }
}

/// # With ash
impl Program {
    /// Where its pipeline is bound.
    ///
    /// # Errors
    ///
    /// If it has no stages, or those of several kinds of pipeline.
    pub fn bind_point(&self) -> Result<vk::PipelineBindPoint> {
        let mut points = self.stages().iter().map(|it| match it.stage() {
            Stage::Compute => vk::PipelineBindPoint::COMPUTE,
            stage if stage >= Stage::Raygen => vk::PipelineBindPoint::RAY_TRACING_KHR,
            _ => vk::PipelineBindPoint::GRAPHICS,
        });
        match points.next() {
            Some(first) if points.all(|other| other == first) => Ok(first),
            _ => bail!(Ambiguous, "the stages are not those of one kind of pipeline"),
        }
    }
}

/// # With ash
impl LinkedStage {
    /// For `create_shader_module`, with its [code](Self::code).
    ///
    /// # Errors
    ///
    /// If the program was stored in format 1 or 2, which have no code.
    pub fn module_info(&self) -> Result<vk::ShaderModuleCreateInfo<'_>> {
        let Some(code) = self.code() else {
            bail!(
                Indeterminate,
                "the program was stored without its code: link it again, or load the shader's own file"
            );
        };
        Ok(vk::ShaderModuleCreateInfo::default().code(code))
    }
}

impl StageInfo {
    /// For a stage of a [`Program`](crate::Program). `module` is created from that stage's code.
    pub fn from_linked(stage: &LinkedStage, module: vk::ShaderModule) -> Self {
        let values = stage.specialization_info();
        Self::of(stage.stage(), stage.name(), &values, module, stage.needs_full_subgroups())
    }
}
