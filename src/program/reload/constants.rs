//! What has changed about the specialization constants of a stage's module.

use std::collections::HashMap;

use super::report::Report;
use super::{ChangeKind, Invalidated};
use crate::error::quoted;
use crate::module::Module;
use crate::reflect::SpecConstant;

/// How a constant is known again: by its name, or by its id if no name is its alone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'m> {
    Name(&'m str),
    Id(u32),
}

pub(super) fn compare(old: &Module<'_>, new: &Module<'_>, report: &mut Report) {
    let mut add = |constant, what: String| {
        let text = format!("the specialization constant {} {what}", describe(constant));
        report.general(ChangeKind::SpecConstant, Invalidated::SPECIALIZATION, text);
    };
    let before = keyed(old);
    let mut unmatched: HashMap<_, _> = before.iter().copied().collect();
    for (key, constant) in keyed(new) {
        match unmatched.remove(&key) {
            Some(earlier) => {
                differences(earlier, constant).into_iter().for_each(|it| add(constant, it))
            }
            None => add(constant, "is new".to_owned()),
        }
    }
    for (_, gone) in before.into_iter().filter(|(key, _)| unmatched.contains_key(key)) {
        add(gone, "is gone".to_owned());
    }
}

fn keyed<'m>(module: &'m Module<'_>) -> Vec<(Key<'m>, SpecConstant<'m>)> {
    let mut count_by_name = HashMap::<_, usize>::new();
    for constant in module.spec_constants() {
        *count_by_name.entry(constant.name()).or_default() += 1;
    }
    let key = |constant: SpecConstant<'m>| match constant.name() {
        Some(name) if count_by_name[&Some(name)] == 1 => Key::Name(name),
        _ => Key::Id(constant.spec_id()),
    };
    module.spec_constants().map(|constant| (key(constant), constant)).collect()
}

fn describe(constant: SpecConstant<'_>) -> String {
    constant.name().map_or_else(|| constant.spec_id().to_string(), quoted)
}

/// Each as the rest of a sentence about the constant.
fn differences(old: SpecConstant<'_>, new: SpecConstant<'_>) -> Vec<String> {
    let mut found = Vec::new();
    if old.spec_id() != new.spec_id() {
        found.push(format!("had the id {} and has {}", old.spec_id(), new.spec_id()));
    }
    if old.scalar_type() != new.scalar_type() {
        found.push(format!("was a `{}` and is a `{}`", old.ty(), new.ty()));
    } else if old.default_bits() != new.default_bits() {
        found.push(format!(
            "had the default {} and has {}",
            old.default_value(),
            new.default_value()
        ));
    } else if old.value().to_bits() != new.value().to_bits() {
        found.push(format!("had the value {} and has {}", old.value(), new.value()));
    }
    found
}
