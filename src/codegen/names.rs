//! Identifiers. Whatever a shader says, they are short, distinct, and only ASCII letters, digits and `_`.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::error::excerpt;

/// The characters of a name that count, so that the code stays linear in size.
const LONGEST: usize = 64;

/// The keywords of every edition.
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// What a module must not hide from the code around it: crates, and the tool in `#[rustfmt::skip]`.
const RESERVED_MODULES: [&str; 5] = ["bytemuck", "core", "rustfmt", "spirv_lens", "std"];

/// A keyword, and the type that deriving `Pod` declares beside a struct's fields.
const RESERVED_TYPES: [&str; 2] = ["Self", "TypeWithoutPadding"];

/// The part of a name that counts.
pub(crate) fn clipped(name: &str) -> &str {
    match name.char_indices().nth(LONGEST) {
        Some((end, _)) => &name[..end],
        None => name,
    }
}

/// A name as ASCII words with spaces between them. The first word starts with a letter.
fn ascii_words(name: &str) -> String {
    let mut spelled = String::new();
    // A name may be joined from three clipped ones. Reading no more than that bounds the work.
    for character in name.chars().take(3 * LONGEST) {
        if character.is_ascii_alphanumeric() {
            spelled.push(character);
        } else if character.is_ascii() {
            spelled.push(' ');
        } else {
            spelled += &format!(" u{:x} ", u32::from(character));
        }
    }
    let words = clipped(spelled.trim());
    match words.chars().next() {
        None => "unnamed".to_owned(),
        Some(first) if first.is_ascii_digit() => format!("n{words}"),
        Some(_) => words.to_owned(),
    }
}

/// `LightList`
pub(crate) fn type_case(name: &str) -> String {
    let name = ascii_words(name).to_upper_camel_case();
    if RESERVED_TYPES.contains(&name.as_str()) { name + "Type" } else { name }
}

/// `light_list`
pub(crate) fn field_case(name: &str) -> String {
    let name = ascii_words(name).to_snake_case();
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { name + "_" } else { name }
}

/// As [`field_case`], but it also hides no crate, such as `core`.
pub(crate) fn module_case(name: &str) -> String {
    let name = field_case(name);
    if RESERVED_MODULES.contains(&name.as_str()) { name + "_" } else { name }
}

/// `LIGHT_LIST`
pub(crate) fn constant_case(name: &str) -> String {
    ascii_words(name).to_snake_case().to_ascii_uppercase()
}

/// A name as a code span for a comment. Nothing in it can end the span, the line or the comment.
pub(crate) fn code_span(name: &str) -> String {
    format!("`{}`", excerpt(name).replace('`', r"\u{60}"))
}

/// A set of names that must all differ.
pub(crate) struct Namespace {
    /// What stands between a name and the number that sets it apart.
    separator: &'static str,
    taken: HashSet<String>,
    /// The last number given to each wanted name, so that the search for the next goes on from there.
    last_numbers: HashMap<String, usize>,
}

impl Namespace {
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
