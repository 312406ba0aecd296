//! Keeps names apart, by a number where nothing else does.

use std::collections::{HashMap, HashSet};

/// A set of names that must all differ.
pub(crate) struct Scope {
    /// What stands between a name and the number that sets it apart.
    separator: &'static str,
    taken: HashSet<String>,
    /// The last number given to each wanted name, so that the search for the next goes on from there.
    last_numbers: HashMap<String, usize>,
}

impl Scope {
    /// For names in camel case: `Light`, `Light2`.
    pub(crate) fn for_types() -> Self {
        Self::with_separator("")
    }

    /// For names whose words have `_` between them: `light`, `light_2`.
    pub(crate) fn for_snake_case() -> Self {
        Self::with_separator("_")
    }

    fn with_separator(separator: &'static str) -> Self {
        Self { separator, taken: HashSet::new(), last_numbers: HashMap::new() }
    }

    /// Takes a name as it is, and says whether it was free.
    pub(crate) fn try_claim(&mut self, name: &str) -> bool {
        self.taken.insert(name.to_owned())
    }

    /// Takes the wanted name, or if that is taken, the same with a number from 2.
    pub(crate) fn claim(&mut self, wanted: &str) -> String {
        // An escaped keyword ends in `_`, which its numbered form does not need.
        let stem = wanted.trim_end_matches('_');
        let mut name = wanted.to_owned();
        while !self.try_claim(&name) {
            let number = self.last_numbers.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{stem}{}{number}", self.separator);
        }
        name
    }

    /// Claims each of these names. All that are free go first, so that a second `light` cannot take
    /// `light_2` from an item that is really called so.
    pub(crate) fn claim_all(&mut self, wanted: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut names: Vec<String> = wanted.into_iter().collect();
        let mut contested = Vec::new();
        for name in &mut names {
            if !self.try_claim(name) {
                contested.push(name);
            }
        }
        for name in contested {
            *name = self.claim(name);
        }
        names
    }
}
