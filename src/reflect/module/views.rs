//! From rows of a module's tables to views, and the look-up tables that are made from views.

use crate::binary::Id;
use crate::hash::FastMap;
use crate::module::Module;
use crate::reflect::compilers::debug_info;
use crate::reflect::decoration::Decorations;
use crate::reflect::{Binding, Type, TypeKind, Variable};
use crate::types::TypeIndex;
use crate::usage::{Flags, List};

impl<'m> Module<'m> {
    /// `row` is the variable's.
    #[inline]
    pub(crate) fn binding_at(&self, row: u32) -> Binding<'_> {
        Binding { variable: self.variable_at(row) }
    }

    #[inline]
    pub(crate) fn variable_at(&self, index: u32) -> Variable<'_> {
        Variable { module: self, index }
    }

    pub(crate) fn type_at(&self, index: TypeIndex) -> Type<'_> {
        Type { module: self, index }
    }

    pub(crate) fn decorations_of(&self, id: Id) -> Decorations<'_> {
        Decorations::new(self, self.declarations().index.annotations_of(id))
    }

    /// The variables in a list of effects, with the flags that are on each variable itself.
    #[inline]
    pub(crate) fn variables_of(
        &'m self,
        list: List<'m>,
    ) -> impl Iterator<Item = (Variable<'m>, Flags)> + Clone + use<'m> {
        // The first places are the variables, in the order of their rows.
        let variable_count = self.declarations().variables.len() as u32;
        list.into_effects()
            .filter(move |effect| effect.place.0 < variable_count)
            .map(move |effect| (self.variable_at(effect.place.0), effect.flags))
    }

    /// The stride that all device addresses of a type agree on.
    pub(crate) fn stride_of_pointers_to(&self, pointee: TypeIndex) -> Option<u32> {
        let strides =
            self.parsed.on_request().pointer_strides.get_or_init(|| self.pointer_strides());
        *strides.get(&pointee)?
    }

    /// By pointee; `None` where the pointers have no stride, or different ones.
    fn pointer_strides(&self) -> FastMap<TypeIndex, Option<u32>> {
        let mut strides = FastMap::default();
        for pointer in self.types().filter(|ty| ty.is_address()) {
            if let TypeKind::Pointer { pointee: Some(pointee), stride, .. } = pointer.kind() {
                let agreed = strides.entry(pointee.index).or_insert(stride);
                if *agreed != stride {
                    *agreed = None;
                }
            }
        }
        strides
    }

    /// The sorted `(type row, member index)` of the members that are booleans in the source.
    pub(crate) fn boolean_members(&self) -> &[(u32, u32)] {
        self.parsed.on_request().boolean_members.get_or_init(|| debug_info::boolean_members(self))
    }
}
