//! Calls all that a `Program` offers, and asserts what must hold for any input.

use spirv_lens::pipeline::{VertexElement, VertexLayout, VertexStream};
use spirv_lens::program::{Descriptor, Parameter, Resource, SharedSet};
use spirv_lens::{Module, PipelineLayout, Program};

use super::walk::{SOME, all, debug, display, layout};

/// No larger buffer is filled, whatever size a shader claims.
const BUFFER: usize = 1024;

/// Links the first entry points of the modules.
pub fn link(modules: &[&Module<'_>], choices: &[u32]) -> Option<Program> {
    let entries = modules.iter().flat_map(|module| module.entry_points().take(SOME));
    let choice = |at: usize| choices.get(at).copied().unwrap_or(0);
    let mut builder =
        PipelineLayout::builder(entries.clone()).runtime_array_count(choice(0).max(1));
    let payload = entries.clone().find_map(|entry| Some((entry, entry.ray_payloads().next()?)));
    builder = match (choice(1) % 8, payload) {
        (0, _) => builder.all_declared().mutable_descriptors(),
        (1, _) => builder.allow_push_aliasing(),
        (2, _) => builder.allow_aliasing((0, 0)),
        (4, _) => builder.push_descriptor_set(0),
        (5, _) => builder.hit_group(entries),
        (6, Some((caller, payload))) => builder.traced_with(caller, payload, entries.skip(1)),
        _ => builder,
    };
    let family = builder.link_variants([[], []]).map_err(display);
    let program = builder.link().map_err(display).ok()?;
    assert!(family.iter().flatten().all(|variant| variant.layout() == program.layout()));
    if let Ok(shared) = SharedSet::new(0, [&program]).map_err(display) {
        debug(builder.shared_set(&shared).link().map(drop));
    }
    Some(program)
}

pub fn program(program: &Program) {
    layout(program.layout());
    debug((program, program.device_address_scope()));
    debug((program.ray_payload_size(), program.hit_attribute_size()));
    program.requirements().needs().take(SOME).for_each(display);
    program.warnings().take(SOME).for_each(display);
    all(program
        .stages()
        .iter()
        .map(|it| (it.workgroup_counts([u32::MAX, 1, 0]), it.specialization_info())));
    let locations =
        program.vertex_inputs().iter().map(|input| VertexElement::at_location(input.location()));
    debug(VertexLayout::new(program.vertex_inputs(), &[VertexStream::per_vertex(locations)]));

    for listed in program.resources().take(SOME) {
        let found = program.resource(listed.path()).expect("a listed path resolves");
        assert_eq!(format!("{found:?}"), format!("{listed:?}"));
        resource(program, &found);
    }
    for listed in program.parameters().into_iter().flatten().take(4 * SOME) {
        let found = program.parameter(listed.path()).expect("a listed path resolves");
        assert_eq!(format!("{found:?}"), format!("{listed:?}"));
        parameter(&found);
        found.pointee(1).iter().for_each(parameter);
    }
    for listed in program.pointers().take(SOME) {
        debug((listed.access(), listed.barrier_scope(), &listed));
    }
    all(program.descriptor_writes().unwritten().take(SOME));
    // What format 1 did not store is unknown, even beside itself.
    if program.spec_constants().is_some() {
        assert_eq!(Vec::from_iter(program.changes(program)), []);
    }
}

/// Looks up any text as a path, and uses what it leads to.
pub fn path(program: &Program, path: &str) {
    let plain = |error: spirv_lens::Error| assert!(!error.to_string().contains(char::is_control));
    program.resource(path).map_or_else(plain, |found| resource(program, &found));
    program.parameter(path).map_or_else(plain, |found| parameter(&found));
}

/// Compares two programs, and carries each buffer over.
pub fn reload(old: &Program, new: &Program) {
    old.changes(new).for_each(display);
    if let Ok(shared) = SharedSet::new(0, [old, new]).map_err(display) {
        for listed in shared.parameters().into_iter().flatten().take(SOME) {
            shared.parameter(listed.path()).expect("a listed path resolves");
        }
        assert_eq!(Vec::from_iter(shared.changes(&shared)), []);
    }
    let blocks = |program: &Program| {
        Vec::from_iter(
            program.resources().take(3).filter_map(|it| program.parameter(it.path()).ok()),
        )
    };
    for (from, to) in blocks(old).iter().zip(blocks(new)) {
        let mut buffer = [0; BUFFER];
        if to.carry_over(&mut buffer, from, &[1; BUFFER]).is_err() {
            assert_eq!(buffer, [0; BUFFER], "a failed call writes nothing");
        }
    }
}

fn resource(program: &Program, resource: &Resource) {
    debug((resource.barrier_scope(), resource.image(), resource.buffer_size()));
    let mut writes = program.descriptor_writes();
    for descriptor in [
        Descriptor::Buffer { buffer: 1, offset: 0, range: 64 },
        Descriptor::Image { view: 1, sampler: None, layout: None },
        Descriptor::Image { view: 1, sampler: Some(1), layout: None },
        Descriptor::Sampler(1),
    ] {
        debug(writes.write_elements(resource, 1, [descriptor.clone()]).map(drop));
        debug(writes.write(resource.path(), descriptor).map(drop));
    }
    debug(writes.template(resource.set()).and_then(|template| template.data(&writes)));
}

fn parameter(parameter: &Parameter) {
    debug((parameter, parameter.resource(), parameter.parameter("[1]")));
    all(parameter.push_segments());
    macro_rules! round_trip {
        ($($ty:ty = $value:expr),+) => {$(
            let (mut buffer, value): (_, $ty) = ([0; BUFFER], $value);
            match parameter.write(&mut buffer, &value) {
                Ok(()) => assert_eq!(parameter.read::<$ty>(&buffer).as_ref(), Ok(&value), "{parameter:?}"),
                Err(_) => assert_eq!(buffer, [0; BUFFER], "a failed write changes nothing"),
            }
        )+};
    }
    round_trip!(
        bool = true,
        u32 = 7,
        i32 = -7,
        u64 = 1 << 40,
        f32 = 0.5,
        [f32; 3] = [1.0, 2.0, 3.0]
    );
    round_trip!(
        [[f32; 4]; 4] =
            std::array::from_fn(|at| [1.0, 2.0, 3.0, 4.0].map(|it| it + 4.0 * at as f32))
    );
    debug((
        parameter.read::<Vec<u32>>(&[0; BUFFER]).map(drop),
        parameter.read::<Vec<[f32; 4]>>(&[0; BUFFER]).map(drop),
    ));
}
