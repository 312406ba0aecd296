//! Finds what a caller names, or says why it cannot.

use super::Module;
use crate::error::{Error, ErrorKind, Result, listed, not_found};
use crate::reflect::{Binding, BindingKey, EntryPoint, SpecConstant, SpecKey};

impl Module<'_> {
    pub(super) fn find_entry_point(&self, name: &str) -> Result<EntryPoint<'_>> {
        let count = self.entry_points().len();
        let entry = |index: usize| EntryPoint { module: self, index: index as u32 };
        let name_of = move |index| entry(index).c_name().to_bytes();
        let named = || {
            self.parsed
                .on_request()
                .names
                .entry_points
                .find(count, 0..count, name_of, name.as_bytes())
                .map(entry)
        };
        let mut found = named();
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => {
                Err(not_found("entry point", name, self.entry_points().map(EntryPoint::name)))
            }
            _ => {
                let all = listed(named().map(EntryPoint::describe));
                let message =
                    format!("several entry points share a name, so pick one by its stage: {all}");
                Err(Error::new(ErrorKind::Ambiguous, message))
            }
        }
    }

    /// The rows of the bindings that sort as equal to `wanted` by a key that goes with their order.
    pub(crate) fn binding_rows<K: Ord>(&self, wanted: K, key: impl Fn(Binding<'_>) -> K) -> &[u32] {
        let rows = &self.declarations().bindings;
        let rows = &rows[rows.partition_point(|&row| key(self.binding_at(row)) < wanted)..];
        &rows[..rows.partition_point(|&row| key(self.binding_at(row)) == wanted)]
    }

    /// All bindings that a key stands for; at least one.
    pub(crate) fn find_bindings(&self, key: &BindingKey) -> Result<Vec<Binding<'_>>> {
        let (rows, names) = (&self.declarations().bindings, &self.parsed.on_request().names);
        let (count, binding) = (rows.len(), |at: usize| self.binding_at(rows[at]));
        let mut found = Vec::new();
        match key {
            BindingKey::Number(set, number) => {
                let rows = self.binding_rows((*set, *number), |it| (it.set(), it.binding()));
                found.extend(rows.iter().map(|&row| self.binding_at(row)));
            }
            BindingKey::Name(name) => {
                let wanted = Some(name.as_str());
                found.extend(
                    names
                        .bindings
                        .find(count, 0..count, |at| binding(at).name(), wanted)
                        .map(binding),
                );
                if found.is_empty() {
                    found.extend(
                        names
                            .blocks
                            .find(count, 0..count, |at| binding(at).block_name(), wanted)
                            .map(binding),
                    );
                }
            }
        }
        // The slow way words the error.
        if found.is_empty() { key.select(self.bindings()) } else { Ok(found) }
    }

    /// `None` if there is none.
    pub(crate) fn find_spec_constant(&self, key: &SpecKey) -> Result<Option<SpecConstant<'_>>> {
        let rows = &self.declarations().specs;
        let spec_id = match key {
            SpecKey::Id(spec_id) => *spec_id,
            SpecKey::Name(name) => {
                let (count, name_of) = (rows.len(), |at: usize| self.name(rows[at].id));
                let named = self.parsed.on_request().names.spec_constants.find(
                    count,
                    0..count,
                    name_of,
                    Some(name.as_str()),
                );
                let mut ids = named.map(|at| rows[at].spec_id);
                let Some(first) = ids.next() else { return Ok(None) };
                if ids.any(|other| other != first) {
                    let message =
                        format!("several specialization constants are named {key}: use an id");
                    return Err(Error::new(ErrorKind::Ambiguous, message));
                }
                first
            }
        };
        let rows = &rows[rows.partition_point(|row| row.spec_id < spec_id)..];
        let rows = &rows[..rows.partition_point(|row| row.spec_id == spec_id)];
        Ok((!rows.is_empty()).then_some(SpecConstant { module: self, rows }))
    }
}
