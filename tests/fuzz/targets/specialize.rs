#![no_main]

use spirv_lens_fuzz::{module_and_choices, walk};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((module, choices)) = module_and_choices(bytes) {
        walk::specialize(&module, &choices);
    }
});
