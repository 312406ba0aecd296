//! Descriptor writes by name, templates, barriers and sizes.

use ash::vk;
use spirv_lens::error::Detail;
use spirv_lens::pipeline::{Builder, Override};
use spirv_lens::program::{BarrierScope, Descriptor, DescriptorWrites};
use spirv_lens::vulkan::DescriptorType::{self, *};
use spirv_lens::vulkan::{BindingFlags, ImageLayout};
use spirv_lens::{ErrorKind, Module, PipelineLayout, Program, Stage};

use crate::support::{assert_error, fixture};

const PLAIN: Override = Override::new();
const WRONG: ErrorKind = ErrorKind::InvalidArgument;
const DIGITS: &[&str] = &["driver/digits.comp"];
const FORWARD: &[&str] = &["forward.vert", "forward.frag"];
const IMAGE: Descriptor = Descriptor::Image { view: 7, sampler: None, layout: None };
const COMBINED: Descriptor = Descriptor::Image { view: 7, sampler: Some(8), layout: None };

fn link(names: &[&str], configure: impl for<'m> Fn(Builder<'m>) -> Builder<'m>) -> Program {
    let modules = Vec::from_iter(names.iter().map(|name| fixture(name)));
    let builder = PipelineLayout::builder(modules.iter().flat_map(Module::entry_points));
    configure(builder.runtime_array_count(4)).link().unwrap()
}

fn buffer(range: u64) -> Descriptor {
    Descriptor::Buffer { buffer: 5, offset: 64, range }
}

fn places(writes: &DescriptorWrites, set: u32) -> Vec<(u32, u32, DescriptorType)> {
    writes.in_set(set).map(|it| (it.binding(), it.element(), it.descriptor_type())).collect()
}

fn unwritten(writes: &DescriptorWrites) -> Vec<String> {
    writes.unwritten().map(|it| it.path().to_owned()).collect()
}

#[test]
fn a_write_has_the_final_type() {
    let program = link(FORWARD, |it| {
        it.binding("camera", PLAIN.dynamic()).binding("lighting", PLAIN.inline_uniform_block())
    });
    let mut writes = program.descriptor_writes();
    writes.write("decals[3]", COMBINED).unwrap().write("camera", buffer(256)).unwrap();
    writes.write("lighting", Descriptor::InlineData(vec![1; 144])).unwrap();
    assert_eq!(places(&writes, 0), [(0, 0, UniformBufferDynamic), (1, 0, InlineUniformBlock)]);
    assert_eq!(places(&writes, 2), [(0, 3, CombinedImageSampler)]);
    assert_eq!(Vec::from_iter(writes.in_set(0).map(|it| it.count())), [1, 144]);
    let read_only = COMBINED.in_layout(ImageLayout::ShaderReadOnlyOptimal);
    assert_eq!(writes.in_set(2).next().unwrap().descriptor(), &read_only);

    for (size, cause) in [(140, "at least 144 bytes"), (148, "room for 144 bytes")] {
        assert_error(
            writes.write("lighting", Descriptor::InlineData(vec![0; size])),
            WRONG,
            &["`lighting`", cause],
        );
    }
    assert_error(
        writes.write("lighting", buffer(144)),
        WRONG,
        &["takes inline data, but a buffer"],
    );
}

#[test]
fn a_wrong_write_names_the_resource_and_changes_nothing() {
    let program = link(FORWARD, |it| it);
    let mut writes = program.descriptor_writes();
    let error =
        assert_error(writes.write("lighting", buffer(143)), WRONG, &["`lighting`", "144", "143"]);
    assert!(
        matches!(error.detail(), Some(Detail::InvalidDescriptor { set: 0, binding: 1, path, .. }) if path == "lighting")
    );
    assert_error(
        writes.write("camera", IMAGE),
        WRONG,
        &["`camera`", "takes a buffer, but an image"],
    );
    assert_error(writes.write("albedo", IMAGE), WRONG, &["`albedo`", "an image with a sampler"]);
    assert_error(writes.write("decals", COMBINED), WRONG, &["`decals`", "add an index"]);
    assert_error(
        writes.write("decals[4]", COMBINED),
        ErrorKind::NotFound,
        &["`decals[4]`", "4 elements"],
    );

    let decals = program.resource("decals").unwrap();
    assert_error(writes.write_elements(&decals, 3, [COMBINED; 2]), WRONG, &["`decals`", "index 4"]);
    assert_error(writes.write_elements(&decals, u32::MAX, [COMBINED; 2]), WRONG, &["out of range"]);
    let foreign = link(DIGITS, |it| it).resource("picture").unwrap();
    assert_error(writes.write_elements(&foreign, 0, [COMBINED]), WRONG, &["another program"]);
    assert!((0..3).all(|set| writes.in_set(set).next().is_none()));
}

#[test]
fn immutable_samplers_are_not_written() {
    let program = link(DIGITS, |it| {
        let fixed = PLAIN.immutable_samplers(1);
        it.all_declared().binding("picture", fixed).binding("unused", fixed)
    });
    let mut writes = program.descriptor_writes();
    assert_error(writes.write("unused", Descriptor::Sampler(1)), WRONG, &["02752"]);
    assert_error(
        writes.write("picture", COMBINED),
        WRONG,
        &["immutable samplers and takes an image"],
    );
    assert_eq!(places(writes.write("picture", IMAGE).unwrap(), 0), [(4, 0, CombinedImageSampler)]);
}

#[test]
fn an_element_of_a_mutable_binding_takes_one_type() {
    let program =
        link(&["compiler-habits/slang-bindless-handles.slang"], |it| it.mutable_descriptors());
    let (mut writes, heap) = (program.descriptor_writes(), program.resource_at(0, 2).unwrap());
    let [sampled, storage] = [SampledImage, StorageImage].map(|ty| heap.with_type(ty).unwrap());
    writes.write("@0.2[0]", buffer(4)).unwrap();
    writes.write_elements(&sampled, 1, [IMAGE]).unwrap();
    let last = program.resource("@0.2[3]").unwrap().with_type(StorageImage).unwrap();
    writes.write_elements(&last, 0, [IMAGE]).unwrap();
    assert_eq!(
        places(&writes, 0),
        [(2, 0, StorageBuffer), (2, 1, SampledImage), (2, 3, StorageImage)]
    );

    assert_error(writes.write("@0.2[2]", IMAGE), ErrorKind::Ambiguous, &["with_type"]);
    assert_error(writes.write("@0.2[2]", Descriptor::TexelView(1)), WRONG, &["a texel view"]);
    assert_error(heap.with_type(UniformBuffer), ErrorKind::NotFound, &["UNIFORM_BUFFER"]);
    let read_only = IMAGE.in_layout(ImageLayout::ShaderReadOnlyOptimal);
    assert_error(writes.write_elements(&storage, 2, [read_only]), WRONG, &["04152"]);
    use vk::ImageLayout as L;
    for attachment in
        [L::DEPTH_ATTACHMENT_OPTIMAL, L::STENCIL_ATTACHMENT_OPTIMAL, L::ATTACHMENT_OPTIMAL]
    {
        let image = IMAGE.in_layout(ImageLayout::from_raw(attachment.as_raw()).unwrap());
        assert_error(writes.write_elements(&sampled, 1, [image]), WRONG, &["ATTACHMENT_OPTIMAL"]);
    }

    use vk::AccessFlags2 as A;
    assert_eq!(masks(sampled.barrier_scope()).1, A::SHADER_SAMPLED_READ);
    assert_eq!(masks(storage.barrier_scope()).1, A::SHADER_STORAGE_WRITE);
    let all = A::SHADER_SAMPLED_READ | A::SHADER_STORAGE_WRITE | A::SHADER_STORAGE_READ;
    assert_eq!(masks(heap.barrier_scope()), (vk::PipelineStageFlags2::COMPUTE_SHADER, all, None));
}

#[test]
fn unwritten_resources_are_those_that_a_stage_uses() {
    let mut writes = link(DIGITS, |it| it.all_declared()).descriptor_writes();
    assert_eq!(unwritten(&writes), ["ones", "pair[0]", "texels", "picture", "result"]);
    for path in ["ones", "pair[0]", "result"] {
        writes.write(path, buffer(4)).unwrap();
    }
    writes.write("texels", Descriptor::TexelView(1)).unwrap().write("picture", COMBINED).unwrap();
    assert_eq!(unwritten(&writes), ["pair[1]"]);

    let missing = |flags, written: &[u32]| {
        let program = link(&["driver/bindless.comp"], |it| it.runtime_array_flags(flags));
        let mut writes = program.descriptor_writes();
        for element in written {
            writes.write(&format!("cells[{element}]"), buffer(4)).unwrap();
        }
        writes.unwritten().next().map(|it| it.element())
    };
    let (partial, variable) =
        (BindingFlags::PARTIALLY_BOUND, BindingFlags::VARIABLE_DESCRIPTOR_COUNT);
    assert_eq!(
        [&[0, 1][..], &[0, 1, 2, 3]].map(|it| missing(BindingFlags::empty(), it)),
        [Some(2), None]
    );
    assert_eq!([&[][..], &[2]].map(|it| missing(partial, it)), [Some(0), None]);
    assert_eq!([&[0, 2][..], &[0, 1]].map(|it| missing(variable, it)), [Some(1), None]);
}

#[test]
fn a_template_takes_only_writes_of_its_own_shape() {
    let mut writes = link(DIGITS, |it| it).descriptor_writes();
    assert_error(writes.template(0), WRONG, &["no writes"]);
    writes.write("picture", COMBINED).unwrap().write("pair[1]", buffer(4)).unwrap();
    let template = writes.template(0).unwrap();
    let entries = template.entries().iter().map(|it| (it.binding(), it.element(), it.offset()));
    assert_eq!(Vec::from_iter(entries), [(1, 1, 0), (4, 0, size_of::<vk::DescriptorBufferInfo>())]);
    assert_eq!(
        template.data(writes.write("pair[1]", buffer(8)).unwrap()).unwrap(),
        [5, 64, 8, 8, 7, 5]
    );
    assert_error(
        template.data(writes.write("texels", Descriptor::TexelView(1)).unwrap()),
        WRONG,
        &["binding 3"],
    );
}

fn masks(
    scope: BarrierScope,
) -> (vk::PipelineStageFlags2, vk::AccessFlags2, Option<vk::ImageLayout>) {
    (scope.stage_mask().into(), scope.access_mask().into(), scope.image_layout().map(Into::into))
}

#[test]
fn barriers_follow_what_the_code_does() {
    use vk::{AccessFlags2 as A, ImageLayout as L, PipelineStageFlags2 as S};
    const RAYS: &[&str] = &["compiler-habits/slang-ray-library.slang"];
    let read_only = Some(L::SHADER_READ_ONLY_OPTIMAL);
    for (shaders, path, expected) in [
        (FORWARD, "camera", (S::VERTEX_SHADER | S::FRAGMENT_SHADER, A::UNIFORM_READ, None)),
        (FORWARD, "albedo", (S::FRAGMENT_SHADER, A::SHADER_SAMPLED_READ, read_only)),
        (
            &["particles.comp"],
            "swarm",
            (S::COMPUTE_SHADER, A::SHADER_STORAGE_READ | A::SHADER_STORAGE_WRITE, None),
        ),
        (DIGITS, "pair", (S::COMPUTE_SHADER, A::SHADER_STORAGE_READ, None)),
        (DIGITS, "texels", (S::COMPUTE_SHADER, A::SHADER_SAMPLED_READ, None)),
        (DIGITS, "result", (S::COMPUTE_SHADER, A::SHADER_STORAGE_WRITE, None)),
        (DIGITS, "unused", (S::NONE, A::NONE, None)),
        (
            &["reflection/texel-buffers-and-attachments.frag"],
            "below",
            (S::FRAGMENT_SHADER, A::INPUT_ATTACHMENT_READ, read_only),
        ),
        (RAYS, "world", (S::RAY_TRACING_SHADER_KHR, A::ACCELERATION_STRUCTURE_READ_KHR, None)),
        (RAYS, "film", (S::RAY_TRACING_SHADER_KHR, A::SHADER_STORAGE_WRITE, Some(L::GENERAL))),
    ] {
        let resource = link(shaders, |it| it.all_declared().widen_stages(spirv_lens::Stages::ALL))
            .resource(path);
        assert_eq!(masks(resource.unwrap().barrier_scope()), expected, "{path}");
    }
    assert_eq!(masks(link(DIGITS, |it| it).device_address_scope()), (S::NONE, A::NONE, None));
    let addressed = masks(
        link(&["reflection/push-constant-device-addresses.comp"], |it| it).device_address_scope(),
    );
    assert_eq!(
        addressed,
        (S::COMPUTE_SHADER, A::SHADER_STORAGE_READ | A::SHADER_STORAGE_WRITE, None)
    );
}

#[test]
fn barrier_numbers_are_those_of_ash() {
    use spirv_lens::vulkan::PipelineStages;
    for (name, ours) in PipelineStages::all().iter_names() {
        assert!(format!("{:?}", vk::PipelineStageFlags2::from(ours)).starts_with(name));
    }
    for (name, ours) in spirv_lens::vulkan::AccessMask::all().iter_names() {
        assert!(format!("{:?}", vk::AccessFlags2::from(ours)).starts_with(name));
    }
    let numbers =
        (0..400).flat_map(|extension| (0..4).map(move |at| 1_000_000_000 + 1000 * extension + at));
    let layouts = Vec::from_iter((0..8).chain(numbers).filter_map(ImageLayout::from_raw));
    assert!(
        layouts.iter().all(|&it| format!("{:?}", vk::ImageLayout::from(it)).starts_with(it.name()))
    );
    assert_eq!(layouts.len(), 19);
}

#[test]
fn ray_sizes_and_dispatch_counts() {
    let rays = link(&["compiler-habits/slang-ray-library.slang"], |it| it);
    assert_eq!((rays.ray_payload_size(), rays.hit_attribute_size()), (Some(32), Some(8)));
    assert_eq!(
        Vec::from_iter(rays.stages().iter().map(|it| it.shader_record_size())),
        [8, 0, 0].map(Some)
    );
    assert_eq!(rays.stages()[0].workgroup_counts([1; 3]), None);

    let particles = link(&["particles.comp"], |it| it);
    let counts = |size| particles.stage(Stage::Compute).unwrap().workgroup_counts(size).unwrap();
    assert_eq!(
        [[64, 1, 1], [65, 2, 3], [0, 1, 1], [u32::MAX, 1, 1]].map(counts),
        [[1, 1, 1], [2, 2, 3], [0, 1, 1], [1 << 26, 1, 1]]
    );
}
