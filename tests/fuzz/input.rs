//! What the fuzz targets share.

#[path = "../support/assembler.rs"]
pub mod assembler;
#[path = "../support/odd_names.rs"]
pub mod odd_names;
#[path = "../support/walk.rs"]
pub mod walk;
#[path = "../support/walk_program.rs"]
pub mod walk_program;

use spirv_lens::Module;

/// The module, and choices for what to do with it. They come from the header's version, generator
/// and schema words, which reflection does not depend on, so a plain `.spv` file is a seed.
pub fn module_and_choices(bytes: &[u8]) -> Option<(Module<'_>, Vec<u32>)> {
    let module = Module::from_bytes(bytes).ok()?;
    let free = [1, 2, 4].map(|at| module.words()[at]);
    let small = free.iter().flat_map(|word| word.to_le_bytes()).map(u32::from);
    let choices = small.chain(free).collect();
    Some((module, choices))
}
