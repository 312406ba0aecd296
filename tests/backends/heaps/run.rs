//! Runs shaders once, through descriptor sets or through heaps, and gives what they output.

use spirv_lens::heap::{Heap, HeapLayout};
use spirv_lens::{DescriptorType, EntryPoint, Program, Stage};
use vulkanalia::prelude::v1_2::*;
use vulkanalia::vk::ExtDescriptorHeapExtensionDeviceCommands;

use super::gpu::Gpu;
use super::mapping::properties_of;
use super::objects::{AccelerationStructure, Buffer, Image, sampler_info};
use super::pipelines::{Binder, COLOR_FORMAT, TEXTURE_FORMAT, stage_flags};

/// What no shader outputs, so that an output that is never written shows.
const UNWRITTEN: f32 = -1.0;

/// Tables lie from here on. What shaders index themselves lies before.
const FIRST_TABLE: u64 = 1024;

const HEAP_BYTES: u64 = 16384;

/// What a descriptor shall lead to.
#[derive(Clone, Copy)]
pub enum Content {
    /// The texels `value` and `value + 2`. In the middle, `NEAREST` gives the second and `LINEAR` the mean.
    Texture(f32),
    Sampler(vk::Filter),
    Combined(f32, vk::Filter),
    /// A buffer or a texel buffer that is full of this value.
    Floats(f32),
    /// The buffer that a compute shader writes its output to.
    Results,
    /// An acceleration structure with a triangle above this x.
    Roof(f32),
}

/// Shaders, and all that they read.
pub struct Scene<'a> {
    pub entries: &'a [EntryPoint<'a>],
    pub program: &'a Program,
    /// By path.
    pub bound: &'a [(&'a str, Content)],
    /// What the shaders take from a heap themselves, by type and index.
    pub direct: &'a [(DescriptorType, u64, Content)],
    /// Push constants by path.
    pub pushed: &'a [(&'a str, f32)],
}

/// The objects for a [`Content`].
#[derive(Clone, Copy, Default)]
struct Objects {
    image: Option<Image>,
    sampler: Option<vk::SamplerCreateInfo>,
    buffer: Option<Buffer>,
    scene: Option<AccelerationStructure>,
}

pub struct Run<'a> {
    gpu: &'a Gpu,
    scene: &'a Scene<'a>,
    results: Buffer,
    input_attachments: Vec<vk::ImageView>,
}

fn vulkan_type(ty: DescriptorType) -> vk::DescriptorType {
    vk::DescriptorType::from_raw(ty.as_raw())
}

impl<'a> Run<'a> {
    pub fn new(gpu: &'a Gpu, scene: &'a Scene<'a>) -> Self {
        Self { gpu, scene, results: gpu.buffer_of(UNWRITTEN), input_attachments: Vec::new() }
    }

    pub fn through_sets(mut self) -> Vec<f32> {
        let device = &self.gpu.device;
        let layout = self.scene.program.layout();
        let (set_layouts, pipeline_layout) = self.gpu.layouts(layout).unwrap();
        let sizes = Vec::from_iter(layout.pool_sizes(1).unwrap().iter().map(|size| {
            vk::DescriptorPoolSize {
                type_: vulkan_type(size.descriptor_type()),
                descriptor_count: size.count(),
            }
        }));
        let info = vk::DescriptorPoolCreateInfo::builder()
            .max_sets(set_layouts.len() as u32)
            .pool_sizes(&sizes);
        let pool = unsafe { device.create_descriptor_pool(&info, None) }.unwrap();
        let info = vk::DescriptorSetAllocateInfo::builder()
            .descriptor_pool(pool)
            .set_layouts(&set_layouts);
        let sets = unsafe { device.allocate_descriptor_sets(&info) }.unwrap();

        for &(path, content) in self.scene.bound {
            let resource = self.scene.program.resource(path).unwrap();
            let objects = self.create(content, resource.descriptor_type());
            let write = vk::WriteDescriptorSet::builder()
                .dst_set(sets[resource.set() as usize])
                .dst_binding(resource.binding())
                .dst_array_element(resource.element())
                .descriptor_type(vulkan_type(resource.descriptor_type()));
            self.write_to_set(write.build(), objects);
        }
        let push = self.push_constants(256);
        self.execute(&Binder::Layout(pipeline_layout), |commands, bind_point| unsafe {
            device.cmd_bind_descriptor_sets(commands, bind_point, pipeline_layout, 0, &sets, &[]);
            for segment in layout.push_segments() {
                let stages = stage_flags(segment.stages().as_raw());
                device.cmd_push_constants(
                    commands,
                    pipeline_layout,
                    stages,
                    segment.offset(),
                    &push[segment.bytes()],
                );
            }
        })
    }

    /// Only the heaps that the layout asks for are bound.
    pub fn through_heaps(
        mut self,
        heaps: &HeapLayout,
        mappings: Vec<vk::DescriptorSetAndBindingMappingEXT>,
    ) -> Vec<f32> {
        let gpu = self.gpu;
        let resources = gpu.buffer(HEAP_BYTES, vk::BufferUsageFlags::DESCRIPTOR_HEAP_EXT);
        let samplers = gpu.buffer(HEAP_BYTES, vk::BufferUsageFlags::DESCRIPTOR_HEAP_EXT);
        let memory_of = |heap| if heap == Heap::Sampler { samplers } else { resources };

        let mut push = self.push_constants(heaps.push_size() as usize);
        let mut free = FIRST_TABLE;
        let mut starts = std::collections::HashMap::new();
        for table in heaps.tables() {
            let start = table.fixed_offset().unwrap_or(free.next_multiple_of(table.alignment()));
            if table.fixed_offset().is_none() {
                free = start + table.size();
            }
            table.write_index(&mut push, start).unwrap();
            starts.insert((table.set(), table.heap()), start);
        }
        for &(path, content) in self.scene.bound {
            let resource = self.scene.program.resource(path).unwrap();
            let objects = self.create(content, resource.descriptor_type());
            for heap in [Heap::Resource, Heap::Sampler] {
                let Ok(place) = heaps.place(&resource, heap) else { continue };
                let address =
                    memory_of(heap).memory.at(starts[&(resource.set(), heap)] + place.offset());
                self.write_to_heap(address, place.stride(), place.descriptor_type(), objects);
            }
        }
        for &(ty, index, content) in self.scene.direct {
            let stride = heaps.direct_stride(ty, properties_of(&gpu.limits).unwrap()).unwrap();
            let heap = if ty == DescriptorType::Sampler { Heap::Sampler } else { Heap::Resource };
            let objects = self.create(content, ty);
            self.write_to_heap(memory_of(heap).memory.at(index * stride), stride, ty, objects);
        }

        // lavapipe reserves nothing in a heap.
        self.execute(&Binder::Mappings(mappings), |commands, _| unsafe {
            if heaps.must_bind(Heap::Resource) {
                gpu.device.cmd_bind_resource_heap_ext(
                    commands,
                    &vk::BindHeapInfoEXT::builder().heap_range(resources.range),
                );
            }
            if heaps.must_bind(Heap::Sampler) {
                gpu.device.cmd_bind_sampler_heap_ext(
                    commands,
                    &vk::BindHeapInfoEXT::builder().heap_range(samplers.range),
                );
            }
            if !push.is_empty() {
                let data = vk::HostAddressRangeConstEXT::builder().address(&push);
                gpu.device.cmd_push_data_ext(commands, &vk::PushDataInfoEXT::builder().data(data));
            }
        })
    }

    fn create(&mut self, content: Content, ty: DescriptorType) -> Objects {
        let mut objects = Objects::default();
        if let Content::Texture(value) | Content::Combined(value, _) = content {
            let image = self.gpu.image(TEXTURE_FORMAT, &[value, value + 2.0]);
            if ty == DescriptorType::InputAttachment {
                self.input_attachments.push(image.view);
            }
            objects.image = Some(image);
        }
        match content {
            Content::Texture(_) => {}
            Content::Sampler(filter) | Content::Combined(_, filter) => {
                objects.sampler = Some(sampler_info(filter))
            }
            Content::Floats(value) => objects.buffer = Some(self.gpu.buffer_of(value)),
            Content::Results => objects.buffer = Some(self.results),
            Content::Roof(x) => objects.scene = Some(self.gpu.roof_over(x)),
        }
        objects
    }

    fn push_constants(&self, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        for &(path, value) in self.scene.pushed {
            self.scene.program.parameter(path).unwrap().write(&mut bytes, value).unwrap();
        }
        bytes
    }

    /// Vulkan reads only the array that suits the type, so all are given.
    fn write_to_set(&self, mut write: vk::WriteDescriptorSet, objects: Objects) {
        let device = &self.gpu.device;
        let sampler =
            objects.sampler.map(|info| unsafe { device.create_sampler(&info, None) }.unwrap());
        let image = vk::DescriptorImageInfo {
            sampler: sampler.unwrap_or_default(),
            image_view: objects.image.map(|image| image.view).unwrap_or_default(),
            image_layout: vk::ImageLayout::GENERAL,
        };
        let buffer = objects.buffer.map(|buffer| buffer.handle).unwrap_or_default();
        let whole_buffer = vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE };
        let mut texels = vk::BufferView::null();
        if objects.buffer.is_some() {
            let info = vk::BufferViewCreateInfo::builder()
                .buffer(buffer)
                .format(TEXTURE_FORMAT)
                .range(vk::WHOLE_SIZE);
            texels = unsafe { device.create_buffer_view(&info, None) }.unwrap();
        }
        let scenes = Vec::from_iter(objects.scene.map(|scene| scene.handle));
        let scene_write = vk::WriteDescriptorSetAccelerationStructureKHR::builder()
            .acceleration_structures(&scenes)
            .build();
        if objects.scene.is_some() {
            write.next = (&raw const scene_write).cast();
        }
        write.descriptor_count = 1;
        write.image_info = &image;
        write.buffer_info = &whole_buffer;
        write.texel_buffer_view = &texels;
        unsafe { device.update_descriptor_sets(&[write], &[] as &[vk::CopyDescriptorSet]) };
    }

    fn write_to_heap(&self, address: *mut u8, size: u64, ty: DescriptorType, objects: Objects) {
        let device = &self.gpu.device;
        let target = [vk::HostAddressRangeEXT { address: address.cast(), size: size as usize }];
        let write_resource = |data| {
            let info = vk::ResourceDescriptorInfoEXT::builder().type_(vulkan_type(ty)).data(data);
            unsafe { device.write_resource_descriptors_ext(&[info], &target) }.unwrap();
        };
        match ty {
            DescriptorType::Sampler => {
                unsafe {
                    device.write_sampler_descriptors_ext(&[objects.sampler.unwrap()], &target)
                }
                .unwrap();
            }
            DescriptorType::UniformBuffer | DescriptorType::StorageBuffer => {
                let range = objects.buffer.unwrap().range;
                write_resource(vk::ResourceDescriptorDataEXT { address_range: &range });
            }
            DescriptorType::AccelerationStructure => {
                let range =
                    vk::DeviceAddressRangeEXT { address: objects.scene.unwrap().address, size: 0 };
                write_resource(vk::ResourceDescriptorDataEXT { address_range: &range });
            }
            DescriptorType::UniformTexelBuffer | DescriptorType::StorageTexelBuffer => {
                let range = objects.buffer.unwrap().range;
                let info = vk::TexelBufferDescriptorInfoEXT::builder()
                    .format(TEXTURE_FORMAT)
                    .address_range(range)
                    .build();
                write_resource(vk::ResourceDescriptorDataEXT { texel_buffer: &info });
            }
            _ => {
                let view = objects.image.unwrap().view_info;
                let info = vk::ImageDescriptorInfoEXT::builder()
                    .view(&view)
                    .layout(vk::ImageLayout::GENERAL)
                    .build();
                write_resource(vk::ResourceDescriptorDataEXT { image: &info });
            }
        }
    }

    /// Dispatches one workgroup and gives the results that it wrote, or draws a pixel and gives its color.
    fn execute(
        &self,
        binder: &Binder,
        bind: impl FnOnce(vk::CommandBuffer, vk::PipelineBindPoint),
    ) -> Vec<f32> {
        let device = &self.gpu.device;
        let pipeline = self.gpu.pipeline(self.scene.entries, binder);
        self.gpu.assert_silent();
        let bind_all = |commands, bind_point| {
            unsafe { device.cmd_bind_pipeline(commands, bind_point, pipeline.unwrap()) };
            bind(commands, bind_point);
        };
        let fragment =
            self.scene.entries.iter().copied().find(|it| it.stage() == Some(Stage::Fragment));
        let output = if fragment.is_some() {
            self.draw(fragment, |commands| bind_all(commands, vk::PipelineBindPoint::GRAPHICS))
        } else {
            self.gpu.submit(|commands| {
                bind_all(commands, vk::PipelineBindPoint::COMPUTE);
                unsafe { device.cmd_dispatch(commands, 1, 1, 1) };
            });
            self.results.memory.floats(64).into_iter().take_while(|&it| it != UNWRITTEN).collect()
        };
        self.gpu.assert_silent();
        output
    }

    fn draw(
        &self,
        fragment: Option<EntryPoint<'_>>,
        bind: impl FnOnce(vk::CommandBuffer),
    ) -> Vec<f32> {
        let device = &self.gpu.device;
        let target = self.gpu.image(COLOR_FORMAT, &[UNWRITTEN; 8]);
        let views = [&[target.view][..], &self.input_attachments].concat();
        let pass = self.gpu.render_pass(fragment).unwrap();
        let info = vk::FramebufferCreateInfo::builder()
            .render_pass(pass)
            .attachments(&views)
            .width(1)
            .height(1)
            .layers(1);
        let framebuffer = unsafe { device.create_framebuffer(&info, None) }.unwrap();
        let pixel = vk::Rect2D::builder().extent(vk::Extent2D { width: 1, height: 1 });
        let begin = vk::RenderPassBeginInfo::builder()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(pixel);
        self.gpu.submit(|commands| unsafe {
            bind(commands);
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            device.cmd_draw(commands, 3, 1, 0, 0);
            device.cmd_end_render_pass(commands);
        });
        target.memory.floats(4)
    }
}
