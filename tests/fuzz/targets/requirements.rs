#![no_main]

use spirv_lens::Requirements;
use spirv_lens_fuzz::{module_and_choices, walk};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((module, choices)) = module_and_choices(bytes) {
        walk::requirements(&module, &choices);
        let needs = module.requirements();
        let stored = serde_json::to_vec(&needs).unwrap();
        assert_eq!(serde_json::from_slice::<Requirements>(&stored).unwrap(), needs);
    }
});
