//! `RULES.md` says the same as the code beside it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::support::files_in;

/// No rule has a lower number, and no other number in the rules' code is as high.
const LOWEST_RULE: u32 = 281;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/requirements/rules")
}

/// The numbers in a cell such as `06265–06268, 09566`.
fn numbers(cell: &str) -> impl Iterator<Item = u32> {
    cell.split(", ").flat_map(|run| {
        let (first, last) = run.split_once('–').unwrap_or((run, run));
        first.parse().unwrap()..=last.parse().unwrap()
    })
}

/// For each covered rule, the file that the table gives it.
fn listed() -> BTreeMap<u32, String> {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/RULES.md")).unwrap();
    let mut covered = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for row in text.lines().filter(|line| line.starts_with("| 0") || line.starts_with("| 1")) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let ["", rules, _subject, file, reason, ""] = cells[..] else { panic!("{row}") };
        assert!(file.is_empty() != reason.is_empty(), "a file or a reason: {row}");
        for rule in numbers(rules) {
            assert!(seen.insert(rule), "{rule} is listed twice");
            if !file.is_empty() {
                covered.insert(rule, file.trim_matches('`').to_owned());
            }
        }
    }
    covered
}

/// Each rule that the code cites outside of comments, with its file.
fn cited() -> BTreeSet<(u32, String)> {
    let mut cited = BTreeSet::new();
    for path in files_in(&folder()).iter().filter(|it| it.extension().unwrap() == "rs") {
        let file = path.file_name().unwrap().to_str().unwrap();
        for line in std::fs::read_to_string(path).unwrap().lines() {
            let code = line.split("//").next().unwrap();
            let words = code.split(|it: char| !it.is_alphanumeric() && it != '_');
            let rules = words.filter_map(|word| word.parse().ok()).filter(|&it| it >= LOWEST_RULE);
            cited.extend(rules.map(|rule| (rule, file.to_owned())));
        }
    }
    cited
}

#[test]
fn the_covered_rules_are_those_that_the_code_cites() {
    let listed = BTreeSet::from_iter(listed());
    let cited = cited();
    assert!(cited.len() > 200, "{}", cited.len());
    let unlisted = Vec::from_iter(cited.difference(&listed));
    let uncited = Vec::from_iter(listed.difference(&cited));
    assert!(
        unlisted.is_empty() && uncited.is_empty(),
        "unlisted {unlisted:?}, uncited {uncited:?}"
    );
}
