#![no_main]

use std::sync::LazyLock;

use spirv_lens::{Module, Program};
use spirv_lens_fuzz::walk_program;

/// From each compiler, with wrappers, pointers, runtime arrays and no names.
static PROGRAMS: LazyLock<[Program; 6]> = LazyLock::new(|| {
    let shaders: [&[u8]; 6] = [
        include_bytes!("../../../fixtures/compiler-habits/slang-material.slang.spv"),
        include_bytes!("../../../fixtures/compiler-habits/slang-matrix-behind-pointer.slang.spv"),
        include_bytes!("../../../fixtures/compiler-habits/naga-wrapped-globals.wgsl.spv"),
        include_bytes!("../../../fixtures/reflection/stripped-names.frag.spv"),
        include_bytes!("../../../fixtures/forward.frag.spv"),
        include_bytes!("../../../fixtures/particles.comp.spv"),
    ];
    shaders.map(|bytes| walk_program::link(&[&Module::from_bytes(bytes).unwrap()], &[64]).unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = String::from_utf8_lossy(bytes);
    PROGRAMS.iter().for_each(|program| walk_program::path(program, &path));
});
