//! The work that is measured. Each function says whether the library accepted the module.

use std::hint::black_box;

use spirv_lens::{Module, PipelineLayout, Program, Specialization, Stage};

pub type Contender = (&'static str, fn(&[u32]) -> bool);

pub const ALL: [Contender; 7] = [
    ("bare loop", bare_loop),
    ("spirv-lens", lens),
    ("spirv-lens, load", load_path),
    ("spirv-lens, paths", lens_with_paths),
    ("spirv-lens, names", lens_with_names),
    ("spirq", spirq),
    ("rspirv-reflect", rspirv_reflect),
];

/// Hops from one instruction header to the next, and does nothing else.
fn bare_loop(words: &[u32]) -> bool {
    let (mut offset, mut count) = (5, 0_u32);
    while let Some(&first) = words.get(offset) {
        if first >> 16 == 0 {
            return false;
        }
        offset += (first >> 16) as usize;
        count += 1;
    }
    black_box(count) > 0
}

/// Construction, every entry point's bindings with their access, and the drop.
fn lens(words: &[u32]) -> bool {
    let Ok(module) = Module::from_words(words) else { return false };
    for entry in module.entry_points() {
        for binding in entry.bindings() {
            black_box((
                binding.set(),
                binding.binding(),
                binding.descriptor_type(),
                binding.count(),
                entry.access(binding),
            ));
        }
    }
    true
}

/// What a renderer does with a shader: reflect, specialize, build the layout, get the vertex input.
fn load_path(words: &[u32]) -> bool {
    let Ok(module) = Module::from_words(words) else { return false };
    let first = module.spec_constants().next();
    let values =
        first.into_iter().fold(Specialization::new(), |all, it| all.set(it.spec_id(), it.value()));
    let Ok(module) = module.specialize(&values) else { return false };
    for entry in module.entry_points() {
        black_box(PipelineLayout::builder([entry]).runtime_array_count(1024).build().is_ok());
        black_box(entry.stage() == Some(Stage::Vertex) && entry.vertex_input().is_ok());
    }
    true
}

/// With the analysis that runs on first request: members, sampler pairs and the like.
fn lens_with_paths(words: &[u32]) -> bool {
    let Ok(module) = Module::from_words(words) else { return false };
    for entry in module.entry_points() {
        for binding in entry.bindings() {
            black_box((entry.access(binding), entry.usage(binding).member_indices().count()));
        }
        black_box(entry.sampler_pairs());
    }
    true
}

/// Reflects, links each entry point, and lists the path of every resource and every value.
fn lens_with_names(words: &[u32]) -> bool {
    let Ok(module) = Module::from_words(words) else { return false };
    for entry in module.entry_points() {
        let Ok(program) = Program::builder([entry]).runtime_array_count(1024).link() else {
            continue;
        };
        for resource in program.resources() {
            black_box(resource.path());
        }
        let Ok(parameters) = program.parameters() else { continue };
        for parameter in parameters {
            black_box(parameter.path());
        }
    }
    true
}

fn spirq(words: &[u32]) -> bool {
    black_box(spirq::ReflectConfig::new().spv(words).reflect()).is_ok()
}

fn rspirv_reflect(words: &[u32]) -> bool {
    // SAFETY: any initialized memory can be read as bytes.
    let bytes =
        unsafe { std::slice::from_raw_parts(words.as_ptr().cast::<u8>(), size_of_val(words)) };
    rspirv_reflect::Reflection::new_from_spirv(bytes).is_ok_and(|module| {
        black_box(module.get_descriptor_sets()).is_ok()
            && black_box(module.get_push_constant_range()).is_ok()
    })
}
