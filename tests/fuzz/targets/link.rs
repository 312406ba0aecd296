#![no_main]

use std::sync::LazyLock;

use spirv_lens::{Module, Program};
use spirv_lens_fuzz::{module_and_choices, walk_program};

static VERTEX: LazyLock<Module<'static>> = LazyLock::new(|| {
    Module::from_bytes(include_bytes!("../../../fixtures/forward.vert.spv")).unwrap()
});

static BEFORE: LazyLock<Program> = LazyLock::new(|| {
    let bytes = include_bytes!("../../../fixtures/compiler-habits/reload-before.comp.spv");
    walk_program::link(&[&Module::from_bytes(bytes).unwrap()], &[]).unwrap()
});

fn move_values(program: &Program) {
    let blocks = program.resources().take(3).filter_map(|it| program.parameter(it.path()).ok());
    for block in blocks {
        let mut buffer = [1; 1024];
        if let Ok(data) = block.read_serde::<serde_json::Value>(&buffer) {
            _ = block.write_serde(&mut buffer, &data);
            assert_eq!(buffer, [1; 1024], "writing what was read changes nothing");
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((module, choices)) = module_and_choices(bytes) else { return };
    walk_program::link(&[&VERTEX, &module], &choices);
    let Some(program) = walk_program::link(&[&module], &choices) else { return };
    walk_program::program(&program);
    walk_program::reload(&BEFORE, &program);
    walk_program::reload(&program, &BEFORE);
    move_values(&program);

    let stored = postcard::to_allocvec(&program).unwrap();
    let loaded: Program = postcard::from_bytes(&stored).expect("a stored program loads");
    assert!(loaded == program);
    assert_eq!(program.changes(&loaded).len(), 0);
    walk_program::reload(&program, &loaded);
});
