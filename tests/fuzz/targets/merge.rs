#![no_main]

use std::sync::LazyLock;

use spirv_lens::Module;
use spirv_lens_fuzz::{module_and_choices, walk};

static VERTEX: LazyLock<Module<'static>> = LazyLock::new(|| {
    Module::from_bytes(include_bytes!("../../../fixtures/forward.vert.spv")).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((module, choices)) = module_and_choices(bytes) {
        walk::merge(&[&module], &choices);
        walk::merge(&[&VERTEX, &module], &choices);
    }
});
