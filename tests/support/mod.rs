//! What the test programs share. Each uses only a part of it.
#![allow(dead_code)]

pub mod assembler;
pub mod facts;
pub mod odd_names;
pub mod program;
pub mod stage_pairs;
pub mod static_use;
pub mod walk;
pub mod walk_program;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use spirv_lens::{Error, ErrorKind, Module, Stage};
use walkdir::WalkDir;

pub fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

pub fn read_words(path: &Path) -> Vec<u32> {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    bytes.chunks_exact(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A fixture by the name of its source.
pub fn fixture(name: &str) -> Module<'static> {
    Module::from_vec(read_words(&fixture_path(&format!("{name}.spv")))).unwrap()
}

/// All files below a folder, sorted.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| !entry.path().is_dir()).map(|entry| entry.into_path()).collect()
}

/// All `.spv` files below a folder, sorted.
pub fn binaries_in(folder: &Path) -> Vec<PathBuf> {
    let is_binary = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "spv");
    files_in(folder).into_iter().filter(is_binary).collect()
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

/// Files that share a folder and a name are one graphics pipeline, a compute shader is its own,
/// and the ray-tracing stages of a folder belong together.
pub fn sets_in(folder: &Path) -> BTreeMap<PathBuf, Vec<Module<'static>>> {
    let mut sets = BTreeMap::<PathBuf, Vec<Module<'static>>>::new();
    for path in binaries_in(folder) {
        let module = Module::from_vec(read_words(&path)).unwrap();
        let file = path.file_name().unwrap().to_str().unwrap();
        let name = match module.entry_points().next().unwrap().stage().unwrap() {
            _ if module.entry_points().len() > 1
                || path.to_str().unwrap().ends_with(".debug.spv") =>
            {
                continue;
            }
            Stage::Compute => file.to_owned(),
            stage if stage >= Stage::Raygen => "(ray tracing)".to_owned(),
            _ => file.split('.').next().unwrap().to_owned(),
        };
        sets.entry(path.strip_prefix(folder).unwrap().with_file_name(name))
            .or_default()
            .push(module);
    }
    sets
}
