//! Finds what a caller names, or says why it cannot.

use crate::error::{Result, bail, listed, not_found};
use crate::module::Module;
use crate::module::names::BindingNames;
use crate::reflect::compilers::Holders;
use crate::reflect::{Binding, BindingKey, EntryPoint, SpecConstant, SpecKey, Variable};
use crate::sort::equal_range;

impl Module<'_> {
    pub(super) fn find_entry_point(&self, name: &str) -> Result<EntryPoint<'_>> {
        let entry_at = |index: usize| EntryPoint { module: self, index: index as u32 };
        let name_of = |index: usize| entry_at(index).c_name().to_bytes();
        let by_name = &self.parsed.on_request().names.entry_points;
        let found = by_name.find(self.entry_points().len(), name_of, name.as_bytes());
        match found[..] {
            [only] => Ok(entry_at(only)),
            [] => Err(not_found("entry point", name, self.entry_points().map(EntryPoint::name))),
            _ => {
                let all = listed(found.iter().map(|&index| entry_at(index).describe()));
                bail!(
                    Ambiguous,
                    "several entry points share a name, so pick one by its stage: {all}"
                )
            }
        }
    }

    /// The rows of the bindings whose `key` is `wanted`. The bindings are sorted by set and number,
    /// so the key must be the set, or both.
    pub(crate) fn binding_rows<K: Ord>(&self, wanted: K, key: impl Fn(Binding<'_>) -> K) -> &[u32] {
        equal_range(&self.declarations().bindings, wanted, |&row| key(self.binding_at(row)))
    }

    /// Its targets are positions among the module's bindings.
    pub(crate) fn binding_names(&self) -> &BindingNames {
        self.parsed.on_request().binding_names.get_or_init(|| {
            BindingNames::new(&mut self.bindings().map(Variable::from), &Holders::of([self]))
        })
    }

    /// All bindings that a key stands for; at least one.
    pub(crate) fn find_bindings(&self, key: &BindingKey) -> Result<Vec<Binding<'_>>> {
        let names = self.binding_names();
        let rows = &self.declarations().bindings;
        Ok(names.select(key)?.into_iter().map(|at| self.binding_at(rows[at])).collect())
    }

    /// `None` if there is none. It fails for a name that constants with different ids have.
    pub(crate) fn find_spec_constant(&self, key: &SpecKey) -> Result<Option<SpecConstant<'_>>> {
        let name = match key {
            SpecKey::Id(spec_id) => return Ok(self.spec_constant_with_id(*spec_id)),
            SpecKey::Name(name) => name.as_str(),
        };
        let rows = &self.declarations().specs;
        let by_name = &self.parsed.on_request().names.spec_constants;
        let found = by_name.find(rows.len(), |at| self.name(rows[at].id), Some(name));
        let Some(&first) = found.first() else { return Ok(None) };
        let spec_id = rows[first].spec_id;
        if found.iter().any(|&other| rows[other].spec_id != spec_id) {
            bail!(Ambiguous, "several specialization constants are named {key}: use an id");
        }
        Ok(self.spec_constant_with_id(spec_id))
    }

    pub(crate) fn spec_constant_with_id(&self, spec_id: u32) -> Option<SpecConstant<'_>> {
        let rows = equal_range(&self.declarations().specs, spec_id, |row| row.spec_id);
        if rows.is_empty() { None } else { Some(SpecConstant { module: self, rows }) }
    }
}
