//! The shaders in a folder. `tests/backends` uses this too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use spirv_lens::{Module, Stage};
use walkdir::WalkDir;

pub fn read_words(path: &Path) -> Vec<u32> {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    bytes.chunks_exact(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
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

/// Fixtures that share a name without being one pipeline, or that no driver may be given. The tests
/// of linking put them together themselves.
const NO_PIPELINES: [&str; 4] =
    ["link-bare", "primitive-id-unwritten", "isolines-into-triangles", "unshifted-registers"];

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
            _ if NO_PIPELINES.iter().any(|name| file.starts_with(name)) => continue,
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
