#![no_main]

use spirv_lens_fuzz::walk;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match spirv_lens::Module::from_bytes(bytes) {
        Ok(module) => walk::facts(&module),
        Err(error) => assert!(error.word_offset().is_some(), "{error}"),
    }
});
