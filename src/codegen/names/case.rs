//! From any text to a valid identifier in Rust's letter case, or to a harmless comment.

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

/// `light_list`
pub(crate) fn module_case(name: &str) -> String {
    let name = field_case(name);
    if RESERVED_MODULES.contains(&name.as_str()) { name + "_" } else { name }
}

/// `LIGHT_LIST`
pub(crate) fn constant_case(name: &str) -> String {
    ascii_words(name).to_snake_case().to_ascii_uppercase()
}

/// A name as a code span for a comment. Nothing in it can end the span, the line or the comment.
pub(crate) fn commented(name: &str) -> String {
    format!("`{}`", excerpt(name).replace('`', r"\u{60}"))
}
