//! What must hold of every `Program`.

use spirv_lens::program::Descriptor;
use spirv_lens::{DescriptorType, Module, PipelineLayout, Program};

pub fn link(modules: &[Module<'_>]) -> spirv_lens::Result<Program> {
    PipelineLayout::builder(modules.iter().flat_map(Module::entry_points))
        .runtime_array_count(8)
        .link()
}

/// All that a program lists, as text. Each listed path must lead to what was listed.
pub fn listing(program: &Program) -> Vec<String> {
    assert_can_be_filled(program);
    let mut rows = Vec::new();
    for listed in program.resources() {
        let found = program.resource(listed.path()).unwrap();
        assert_eq!(format!("{found:?}"), format!("{listed:?}"));
        let image = found.image().map(|it| (it.view_type(), it.format(), it.sampled_type()));
        let uses = (found.stages(), found.access(), found.is_depth_compared());
        rows.push(format!(
            "{found:?} x{} {uses:?} {image:?} {:?}",
            found.count(),
            found.buffer_size()
        ));
    }
    for listed in program.parameters().into_iter().flatten() {
        let found = program.parameter(listed.path()).unwrap();
        assert_eq!(format!("{found:?}"), format!("{listed:?}"));
        let (field, buffer) =
            (found.as_field(), found.resource().map(|it| (it.set(), it.binding(), it.element())));
        rows.push(format!(
            "{found:?} {:?} {:?} {buffer:?}",
            field.bytes(),
            field.member().map(|it| it.is_bool())
        ));
    }
    rows
}

/// Stores and loads a program, with and without field names. Returns the number of listed paths.
#[cfg(feature = "serde")]
pub fn assert_survives_storing(program: &Program, context: &str) -> usize {
    let listed = listing(program);
    let by_json = serde_json::from_str::<Program>(&serde_json::to_string(program).unwrap());
    let by_postcard = postcard::from_bytes::<Program>(&postcard::to_allocvec(program).unwrap());
    for loaded in
        [by_json.unwrap_or_else(|error| panic!("{context}: {error}")), by_postcard.unwrap()]
    {
        assert!(loaded == *program, "{context}");
        assert_eq!(listing(&loaded), listed, "{context}");
        assert_eq!(Vec::from_iter(program.changes(&loaded)), [], "{context}");
    }
    listed.len()
}

/// Each unwritten descriptor takes just one kind of thing, and is then no longer unwritten.
fn assert_can_be_filled(program: &Program) {
    let mut writes = program.descriptor_writes();
    // A round fills one element of each binding. Longer arrays are left incomplete.
    for _ in 0..9 {
        let missing =
            writes.unwritten().filter(|it| it.descriptor_type() != DescriptorType::Tensor);
        let mut written = std::collections::BTreeSet::new();
        for resource in missing {
            let resource = resource.with_type(resource.descriptor_type()).unwrap();
            let kinds = [
                Descriptor::Buffer { buffer: 1, offset: 0, range: u64::MAX - 1 },
                Descriptor::Image { view: 1, sampler: None, layout: None },
                Descriptor::Image { view: 1, sampler: Some(1), layout: None },
                Descriptor::Sampler(1),
                Descriptor::TexelView(1),
                Descriptor::AccelerationStructure(1),
            ];
            let taken = kinds
                .into_iter()
                .filter(|kind| writes.write_elements(&resource, 0, [kind.clone()]).is_ok());
            if resource.descriptor_type() != DescriptorType::InlineUniformBlock {
                assert_eq!(taken.count(), 1, "{resource:?}");
                written.insert((resource.set(), resource.binding(), resource.element()));
            }
            let scope = resource.barrier_scope();
            assert_eq!(scope.stage_mask().is_empty(), scope.access_mask().is_empty());
        }
        assert!(writes.unwritten().all(|it| !written.contains(&(
            it.set(),
            it.binding(),
            it.element()
        ))));
    }
}
