#![no_main]

#[path = "../../support/heaps.rs"]
mod properties;

use spirv_lens_fuzz::{module_and_choices, walk_program};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((module, choices)) = module_and_choices(bytes) else { return };
    properties::exercise_sdl(&module);
    if let Some(program) = walk_program::link(&[&module], &choices) {
        properties::exercise(&program, &choices);
    }
});
