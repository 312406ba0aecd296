#![no_main]

use spirv_lens::Module;

#[path = "../../support/codegen.rs"]
mod codegen;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(module) = Module::from_bytes(bytes) {
        codegen::exercise(&module);
    }
});
