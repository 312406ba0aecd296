#![no_main]

use spirv_lens::Program;
use spirv_lens_fuzz::walk_program;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let loaded =
        postcard::from_bytes::<Program>(bytes).ok().or_else(|| serde_json::from_slice(bytes).ok());
    let Some(program) = loaded else { return };
    walk_program::program(&program);
    let again: Program = postcard::from_bytes(&postcard::to_allocvec(&program).unwrap()).unwrap();
    assert!(again == program);
    walk_program::reload(&program, &again);
});
