//! What the test programs share. Each uses only a part of it.
#![allow(dead_code)]

pub mod assembler;
pub mod facts;
mod files;
#[cfg(feature = "program")]
pub mod odd_names;
#[cfg(feature = "program")]
pub mod pipeline_cases;
#[cfg(feature = "program")]
pub mod program;
pub mod stage_pairs;
pub mod static_use;
pub mod walk;
#[cfg(feature = "program")]
pub mod walk_program;

use std::path::{Path, PathBuf};

use spirv_lens::{Error, ErrorKind, Module};

#[allow(unused_imports)]
pub use self::files::{binaries_in, files_in, read_words, sets_in};

pub fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A fixture by the name of its source.
pub fn fixture(name: &str) -> Module<'static> {
    Module::from_vec(read_words(&fixture_path(&format!("{name}.spv")))).unwrap()
}

/// Every fixture but the large ones, with its path.
pub fn small_fixtures() -> Vec<(String, Vec<u32>)> {
    let all = binaries_in(&fixture_path(""))
        .into_iter()
        .map(|path| (path.display().to_string(), read_words(&path)));
    all.filter(|(_, words)| words.len() < 10_000).collect()
}

#[track_caller]
pub fn assert_error<T: std::fmt::Debug>(
    result: Result<T, Error>,
    kind: ErrorKind,
    parts: &[&str],
) -> Error {
    let error = result.expect_err("an error");
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
    }
    error
}

pub fn pick<T: Copy>(random: &mut fastrand::Rng, items: &[T]) -> T {
    *random.choice(items).unwrap()
}
