//! What the test programs share. Each uses only a part of it.
#![allow(dead_code)]

pub mod assembler;
pub mod facts;
pub mod walk;

use std::path::{Path, PathBuf};

use spirv_lens::{Error, ErrorKind, Module};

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

/// All `.spv` files below a folder, sorted.
pub fn binaries_in(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(binaries_in(&path));
        } else if path.extension().is_some_and(|extension| extension == "spv") {
            found.push(path);
        }
    }
    found.sort();
    found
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

/// SplitMix64, so that a seed means the same everywhere.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.word() as usize % end
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}
