//! The manual is read in the repository and in rustdoc. Its links must work in both.

use std::path::{Path, PathBuf};

use crate::support::files_in;

const GUIDE: &str = include_str!("../../src/guide.rs");

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let mut files = files_in(&root().join("docs"));
    files.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    files
}

/// A page without its code blocks, and with `\n` for line ends.
fn prose(page: &Path) -> String {
    let text = std::fs::read_to_string(page).unwrap().replace("\r\n", "\n");
    text.split("\n```").step_by(2).collect()
}

/// What stands between each `open` and the next `close`, outside of code.
fn between(prose: &str, open: &str, close: char) -> Vec<String> {
    let text: String = prose.split('`').step_by(2).collect();
    let rests = text.split(open).skip(1);
    rests.map(|rest| rest.split(close).next().unwrap().to_owned()).collect()
}

/// The label and target of each line like `[label]: target`.
fn definitions(text: &str) -> Vec<(&str, &str)> {
    text.lines().filter_map(|line| line.strip_prefix('[')?.split_once("]: ")).collect()
}

/// The anchors of a page's headings, as GitHub and rustdoc both make them.
fn anchors(page: &Path) -> Vec<String> {
    let mut anchors = Vec::new();
    for heading in prose(page).lines().filter(|line| line.starts_with('#')) {
        let mut anchor = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        anchor.retain(|letter| letter.is_alphanumeric() || letter == '-' || letter == '_');
        anchors.push(anchor);
    }
    anchors
}

fn is_alive(page: &Path, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let file = if file.is_empty() { page.to_owned() } else { page.parent().unwrap().join(file) };
    file.exists() && (anchor.is_empty() || anchors(&file).iter().any(|known| known == anchor))
}

#[test]
fn links_work_in_the_repository() {
    let others = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|name| root().join(name));
    for page in pages().iter().chain(&others) {
        let prose = prose(page);
        let defined = definitions(&prose);
        for label in between(&prose, "][", ']') {
            let is_defined = defined.iter().any(|(known, _)| *known == label);
            assert!(is_defined, "{} does not define [{label}]", page.display());
        }
        let mut targets = between(&prose, "](", ')');
        targets.extend(defined.iter().map(|(_, target)| target.to_string()));
        for target in targets.iter().filter(|target| !target.starts_with("https://")) {
            assert!(is_alive(page, target), "{}: the link to {target} is dead", page.display());
        }
    }
}

#[test]
fn links_work_in_rustdoc() {
    let overrides = definitions(GUIDE);
    for page in pages().iter().filter(|page| !page.ends_with("architecture.md")) {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(GUIDE.contains(&format!("\"../docs/{name}\"")), "src/guide.rs lacks {name}");

        let prose = prose(page);
        for target in between(&prose, "](", ')') {
            let works_anywhere = target.starts_with('#') || target.starts_with("https://");
            assert!(works_anywhere, "{name}: link to {target} by a label, as the other pages do");
        }
        for (label, target) in definitions(&prose) {
            if target.starts_with("https://") {
                continue;
            }
            let Some((other, anchor)) = target.split_once(".md") else {
                panic!("{name}: rustdoc does not have {target}, so name it without a link");
            };
            let wanted = format!("crate::guide::{}{anchor}", other.replace('-', "_"));
            let first = overrides.iter().find(|(known, _)| *known == label);
            let is_overridden = first.is_some_and(|(_, path)| *path == wanted);
            assert!(is_overridden, "{name}: src/guide.rs needs the line `[{label}]: {wanted}`");
        }
    }
}
