#![no_main]

use spirv_lens::Program;
use spirv_lens::program::Bundle;
use spirv_lens_fuzz::walk_program;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(bundle) = postcard::from_bytes::<Bundle>(bytes) {
        bundle.programs().take(8).for_each(|(_, program)| walk_program::program(program));
        bundle.warnings().for_each(|warning| _ = warning.to_string());
        let again: Bundle = postcard::from_bytes(&postcard::to_allocvec(&bundle).unwrap()).unwrap();
        bundle.changes(&again).for_each(|change| _ = change.to_string());
    }
    let loaded =
        postcard::from_bytes::<Program>(bytes).ok().or_else(|| serde_json::from_slice(bytes).ok());
    let Some(program) = loaded else { return };
    walk_program::program(&program);
    let again: Program = postcard::from_bytes(&postcard::to_allocvec(&program).unwrap()).unwrap();
    assert!(again == program);
    walk_program::reload(&program, &again);
});
