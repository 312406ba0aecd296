//! Identifiers. Whatever a shader says, they are short, distinct, and only ASCII letters, digits and `_`.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::model::Model;

/// The characters of a name that count, so that the code stays linear in size.
const LONGEST: usize = 64;

/// The keywords of every edition.
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// What a module must not hide from the code around it.
const CRATES: [&str; 4] = ["bytemuck", "core", "spirv_lens", "std"];

/// A keyword, and the type that deriving `Pod` declares beside a struct's fields.
const RESERVED_TYPES: [&str; 2] = ["Self", "TypeWithoutPadding"];

pub(super) fn clipped(name: &str) -> &str {
    name.char_indices().nth(LONGEST).map_or(name, |(end, _)| &name[..end])
}

/// Words of ASCII, of which the first starts with a letter. Another letter is spelled by its number.
fn words(name: &str) -> String {
    let mut words = String::new();
    for character in name.chars().take(3 * LONGEST) {
        match character {
            _ if character.is_ascii_alphanumeric() => words.push(character),
            _ if character.is_ascii() => words.push(' '),
            _ => words += &format!(" u{:x} ", u32::from(character)),
        }
    }
    match clipped(words.trim()) {
        "" => "unnamed".to_owned(),
        words if words.starts_with(|first: char| first.is_ascii_digit()) => format!("n{words}"),
        words => words.to_owned(),
    }
}

pub(super) fn type_case(name: &str) -> String {
    let name = words(name).to_upper_camel_case();
    if RESERVED_TYPES.contains(&name.as_str()) { name + "Type" } else { name }
}

pub(super) fn field_case(name: &str) -> String {
    let name = words(name).to_snake_case();
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { name + "_" } else { name }
}

pub(super) fn module_case(name: &str) -> String {
    let name = field_case(name);
    if CRATES.contains(&name.as_str()) { name + "_" } else { name }
}

pub(super) fn constant_case(name: &str) -> String {
    words(name).to_snake_case().to_ascii_uppercase()
}

/// Names that must differ.
pub(super) struct Scope {
    /// What stands between a name and the number that sets it apart.
    separator: &'static str,
    taken: HashSet<String>,
    /// The last number given to each name.
    numbers: HashMap<String, usize>,
}

impl Scope {
    pub(super) fn new(separator: &'static str) -> Self {
        Self { separator, taken: HashSet::new(), numbers: HashMap::new() }
    }

    /// The name, with a number from 2 if it is taken.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{}{}{number}", wanted.trim_end_matches('_'), self.separator);
        }
        name
    }

    /// Claims them all, so that no numbered name takes one that is wanted as it is.
    pub(super) fn claim_all(&mut self, wanted: impl IntoIterator<Item = String>) -> Vec<String> {
        let first =
            Vec::from_iter(wanted.into_iter().map(|name| (self.taken.insert(name.clone()), name)));
        first
            .into_iter()
            .map(|(is_free, name)| if is_free { name } else { self.claim(&name) })
            .collect()
    }
}

/// The name of each record. Those that share one are told apart by where they are used, which stays
/// the same when their members change: by the shader, else by the variable, else by both.
pub(super) fn of_records(model: &Model, scope: &mut Scope) -> Vec<String> {
    let choices = Vec::from_iter(model.records.iter().zip(&model.notes).map(|(record, notes)| {
        let name = &record.name;
        let (shader, place) =
            (type_case(&model.shaders[notes.shader].name), type_case(&notes.place));
        [
            name.clone(),
            format!("{name}{shader}"),
            format!("{name}{place}"),
            format!("{name}{shader}{place}"),
        ]
    }));
    let mut wishes = HashMap::<(usize, &str), usize>::new();
    for (rank, name) in choices.iter().flat_map(|choices| choices.iter().enumerate()) {
        *wishes.entry((rank, name)).or_default() += 1;
    }
    scope.claim_all(choices.iter().map(|choices| {
        let is_free = |&(rank, name): &(usize, &String)| {
            wishes[&(rank, name.as_str())] == 1 && (rank == 0 || !wishes.contains_key(&(0, name)))
        };
        choices.iter().enumerate().find(is_free).map_or(&choices[3], |(_, name)| name).clone()
    }))
}

/// Text for a comment, in which nothing can end the code span, the line or the comment.
pub(super) fn commented(name: &str) -> String {
    format!("`{}`", crate::error::excerpt(name).replace('`', r"\u{60}"))
}
