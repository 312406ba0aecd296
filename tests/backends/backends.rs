//! Tests on lavapipe, under the validation layer. `.ci/backends` installs those and runs this.

#[path = "../support/files.rs"]
mod files;
mod heaps;
mod sdl;

use std::path::{Path, PathBuf};

use spirv_lens::Module;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

/// A fixture by the name of its source.
fn fixture(name: &str) -> Module<'static> {
    Module::from_vec(files::read_words(&fixtures().join(format!("{name}.spv")))).unwrap()
}
