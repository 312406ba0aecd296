//! The tool's whole output for a few fixtures, so that no change to it goes unseen. These files come from
//! our own output, so they prove nothing right. `UPDATE_EXPECT=1` renews them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use expect_test::expect_file;
use serde_json::Value;

use crate::cli::run;
use crate::support::{binaries_in, files_in, fixture_path};

const COMMANDS: [&str; 4] = [
    "reflect",
    "reflect --json",
    "layout --runtime-array-count 8",
    "layout --runtime-array-count 8 --json",
];

/// Between them, they have each compiler, each kind of stage and each part of the reports.
const SHOWN: [&str; 15] = [
    "reflection/descriptor-heap.frag",
    "reflection/mesh-stage.mesh",
    "reflection/texel-buffers-and-attachments.frag",
    "reflection/weight-image-descriptor.frag",
    "entry-points/deep-usage.frag",
    "entry-points/feedback.vert",
    "entry-points/hit.rchit",
    "entry-points/hlsl-facts.spvasm",
    "entry-points/naga-scene.wgsl",
    "entry-points/slang-hit-group.slang",
    "entry-points/tensor.comp",
    "compiler-habits/slang-material.slang",
    "forward.frag",
    "forward.vert",
    "linking/execution-modes.spvasm",
];

fn golden_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden")
}

fn fixtures() -> Vec<String> {
    let root = fixture_path("");
    let name =
        |path: &PathBuf| path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
    binaries_in(&root).iter().map(name).collect()
}

#[test]
fn the_reports_are_the_golden_ones() {
    let mut written = BTreeSet::new();
    for name in SHOWN.map(|name| format!("{name}.spv")) {
        let reports = COMMANDS.map(|command| {
            let (code, out, _) = run(&format!("{command} {name}"), b"");
            // A row on each line keeps a diff readable.
            let out = out.replace("},{", "},\n{").replace("],\"", "],\n\"");
            format!("$ spirv-lens {command} (exit {code})\n{out}")
        });
        let path =
            golden_folder().join(Path::new(&name).file_name().unwrap()).with_extension("txt");
        expect_file![&path].assert_eq(&reports.join("\n"));
        written.insert(path);
    }
    assert_eq!(BTreeSet::from_iter(files_in(&golden_folder())), written, "a file is left over");
}

fn collect_keys(value: &Value, keys: &mut BTreeSet<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        keys.insert(key.clone());
        collect_keys(inner, keys);
    }
    value.as_array().into_iter().flatten().for_each(|inner| collect_keys(inner, keys));
}

#[test]
fn every_reported_key_is_documented() {
    let (_, out, _) = run(&format!("reflect --json {}", fixtures().join(" ")), b"");
    let mut keys = BTreeSet::new();
    out.lines().for_each(|line| collect_keys(&serde_json::from_str(line).unwrap(), &mut keys));
    let manual = include_str!("../../docs/json.md");
    let missing = Vec::from_iter(keys.iter().filter(|key| !manual.contains(&format!("`{key}`"))));
    assert!(keys.len() >= 90 && missing.is_empty(), "{} keys, without {missing:?}", keys.len());
}
