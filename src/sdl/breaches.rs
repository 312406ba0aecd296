//! Gathers the breaches of SDL's convention, for one error.

use crate::error::{Detail, Error, ErrorKind, Result, SdlFault};
use crate::reflect::{Binding, EntryPoint, Variable};

#[derive(Default)]
pub(super) struct Breaches {
    details: Vec<Detail>,
}

impl Breaches {
    /// A breach of the whole stage. `reason` is a sentence with its remedy.
    pub(super) fn add(&mut self, fault: SdlFault, reason: String) {
        self.details.push(Detail::SdlBreach { fault, binding: None, reason });
    }

    /// A breach of a variable without a binding. `predicate` follows its name in the text.
    pub(super) fn add_variable(
        &mut self,
        fault: SdlFault,
        variable: Variable<'_>,
        predicate: &str,
    ) {
        self.add(fault, format!("{} {predicate}", variable.describe()));
    }

    /// A breach of a binding. `predicate` follows its name and numbers in the text.
    pub(super) fn add_binding(&mut self, fault: SdlFault, binding: Binding<'_>, predicate: &str) {
        let name = binding.variable.describe();
        let set = binding.set();
        let number = binding.binding();
        let reason = format!("{name} at set {set}, binding {number} {predicate}");
        self.details.push(Detail::SdlBreach { fault, binding: Some((set, number)), reason });
    }

    /// The error with all the breaches of an entry point.
    pub(super) fn into_error(self, entry: EntryPoint<'_>) -> Error {
        let heading = format!("{} breaks SDL's convention", entry.describe());
        Error::with_details(ErrorKind::InvalidLayout, heading, self.details)
    }

    pub(super) fn into_result(self, entry: EntryPoint<'_>) -> Result<()> {
        if self.details.is_empty() { Ok(()) } else { Err(self.into_error(entry)) }
    }
}
