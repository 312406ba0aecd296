//! Renumbering in the binary: bindings, sets, locations, and the defaults of specialization constants.

mod bindings;
mod locations;
mod rewrite;

use self::bindings::BindingEdit;
use self::locations::LocationEdit;
use self::rewrite::Rewrite;
use crate::error::Result;
use crate::module::Module;
use crate::reflect::{BindingKey, InterfaceMember, InterfaceVariable, SpecKey};
use crate::types::Scalar;

/// Edits of one module, which [`Module::edit`] starts. All of them refer to the module as it is,
/// and they are checked together, so two bindings can swap. The module itself never changes.
///
/// ```
/// use spirv_lens::Module;
///
/// let bytes = std::fs::read("fixtures/forward.frag.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let words = module.edit().move_binding("camera", 0, 1).move_binding("lighting", 0, 0).apply()?;
/// assert_eq!(Module::from_vec(words)?.binding("camera")?.binding(), 1);
///
/// assert!(module.edit().move_binding("camera", 0, 1).apply().is_err()); // taken by `lighting`
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Editor<'m> {
    module: &'m Module<'m>,
    bindings: Vec<BindingEdit>,
    locations: Vec<LocationEdit<'m>>,
    defaults: Vec<(SpecKey, Scalar)>,
}

impl Module<'_> {
    /// Starts a set of edits, which yields new words for `vkCreateShaderModule`.
    pub fn edit(&self) -> Editor<'_> {
        Editor { module: self, bindings: Vec::new(), locations: Vec::new(), defaults: Vec::new() }
    }
}

impl<'m> Editor<'m> {
    /// Gives a binding, and all its aliases, another set and number.
    #[doc(alias("spvReflectChangeDescriptorBindingNumbers", "change_descriptor_binding_numbers"))]
    pub fn move_binding(mut self, key: impl Into<BindingKey>, set: u32, binding: u32) -> Self {
        self.bindings.push(BindingEdit::Binding(key.into(), (set, binding)));
        self
    }

    /// Moves all bindings of a set to another, except those that are moved by themselves.
    #[doc(alias = "spvReflectChangeDescriptorSetNumber")]
    pub fn move_set(mut self, from: u32, to: u32) -> Self {
        self.bindings.push(BindingEdit::Set { from, to });
        self
    }

    /// Numbers the bindings of each set from 0 without gaps, in their order and after the other
    /// moves. Aliases stay together, an array takes one number, and sets keep theirs.
    ///
    /// The stages of a pipeline must agree, so pass the modules of the others, as they are before
    /// their own compaction; `[]` for a module that stands alone.
    pub fn compact_bindings<'o>(
        mut self,
        others: impl IntoIterator<Item = &'o Module<'o>>,
    ) -> Self {
        let taken = others.into_iter().flat_map(Module::bindings).map(bindings::number_of);
        self.bindings.push(BindingEdit::Compact(taken.collect()));
        self
    }

    /// Gives an input or output another first location. A block's members keep their distances.
    #[doc(alias(
        "spvReflectChangeInputVariableLocation",
        "spvReflectChangeOutputVariableLocation"
    ))]
    pub fn move_location(mut self, variable: InterfaceVariable<'m>, location: u32) -> Self {
        self.locations.push(LocationEdit { variable, member: None, location });
        self
    }

    /// Gives one member of an input or output block another location. The others keep theirs.
    pub fn move_member_location(mut self, member: InterfaceMember<'m>, location: u32) -> Self {
        let index = Some(member.member().index());
        self.locations.push(LocationEdit { variable: member.parent, member: index, location });
        self
    }

    /// Gives a specialization constant another default, by name or id.
    pub fn set_default(mut self, constant: impl Into<SpecKey>, value: impl Into<Scalar>) -> Self {
        self.defaults.push((constant.into(), value.into()));
        self
    }

    /// The words of the edited module.
    ///
    /// # Errors
    ///
    /// If an edit matches nothing, two edits contradict each other, a value has the wrong type, or
    /// things that were apart would share a binding or a component. Values that share a location
    /// must have one type and one interpolation.
    pub fn apply(&self) -> Result<Vec<u32>> {
        let mut rewrite = Rewrite::new(self.module);
        bindings::plan(self.module, &self.bindings, &mut rewrite)?;
        locations::plan(self.module, &self.locations, &mut rewrite)?;
        for (key, value) in &self.defaults {
            let constant = self.module.spec_constant(key.clone())?;
            let value = constant.accept(*value)?;
            for row in constant.rows {
                rewrite.set_constant(row.id, Scalar::from_bits(row.default.ty(), value.to_bits()));
            }
        }
        let words = rewrite.finish()?;
        // The new words are read with their defaults, so the old module is taken with its own too.
        let before = self.module.with_values(Vec::new())?;
        let after = Module::from_words(&words)?;
        before.check_lengths_survive(&after)?;
        if !self.locations.is_empty() {
            locations::check(&before, &after)?;
        }
        Ok(words)
    }
}
