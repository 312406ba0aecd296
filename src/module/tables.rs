//! How the views reach a module's tables.

use std::sync::Arc;

use super::Module;
use super::debug_names::DebugNames;
use super::specialized::{Derived, Specialized};
use crate::binary::{HEADER_WORDS, Id, Instruction, ValueId, instructions};
use crate::error::Result;
use crate::hash::FastMap;
use crate::index::name_and_id;
use crate::op::TypedOp;
use crate::reflect::compilers::debug_info;
use crate::reflect::decoration::Decorations;
use crate::reflect::{Binding, Type, TypeKind, Variable};
use crate::resource::Declarations;
use crate::types::{Constants, Footprint, Packing, Scalar, Scope, TypeIndex, Types, footprints};
use crate::usage::{Dependence, Findings, Flags, List, Resolution, Subject, fold_code};

impl<'m> Module<'m> {
    /// For sizes and values, ask [`Self::type_table`] and [`Self::constants`] instead.
    #[inline]
    pub(crate) fn declarations(&self) -> &Declarations {
        &self.parsed.declarations
    }

    #[inline]
    pub(crate) fn type_table(&self) -> &Types {
        self.specialized.as_ref().map_or(&self.declarations().types, |it| &it.types)
    }

    #[inline]
    pub(crate) fn constants(&self) -> &Constants {
        self.specialized.as_ref().map_or(&self.declarations().constants, |it| &it.constants)
    }

    #[inline]
    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope { words: self.words(), index: &self.declarations().index, types: self.type_table() }
    }

    pub(crate) fn derived(&self) -> &Derived {
        self.specialized
            .as_ref()
            .map_or_else(|| &self.parsed.on_request().defaults, |it| &it.derived)
    }

    /// The same words with these values, sorted by `SpecId`, in place of any earlier ones.
    pub(crate) fn with_values(&self, overrides: Vec<(u32, Scalar)>) -> Result<Self> {
        let specialized = (!overrides.is_empty())
            .then(|| Specialized::new(self.words(), self.declarations(), overrides));
        Ok(Self { specialized: specialized.transpose()?.map(Arc::new), ..self.clone() })
    }

    #[inline]
    pub(crate) fn subject(&self) -> Subject<'_> {
        Subject { words: self.words(), declarations: self.declarations(), code: &self.parsed.code }
    }

    /// The variables in a list of effects, with the flags that are on each variable itself.
    #[inline]
    pub(crate) fn variables_of(
        &'m self,
        list: List<'m>,
    ) -> impl Iterator<Item = (Variable<'m>, Flags)> + Clone + use<'m> {
        let (module, variables) = (self, self.declarations().variables.len() as u32);
        let on_variables = list.into_effects().filter(move |effect| effect.place.0 < variables);
        on_variables.map(move |effect| (module.variable_at(effect.place.0), effect.flags))
    }

    /// What each entry point does with each part of each resource.
    pub(crate) fn path_usage(&self) -> &Findings {
        self.parsed
            .on_request()
            .path_usage
            .get_or_init(|| Box::new(Findings::new(self.subject(), Resolution::Paths)))
    }

    /// What each entry point does with each part of every variable, and with all else.
    pub(crate) fn all_usage(&self) -> &Findings {
        self.parsed.on_request().all_usage.get_or_init(|| {
            Box::new(Findings::new(self.subject(), Resolution::Everything(self.dependence())))
        })
    }

    /// `None` without specialization constants.
    pub(crate) fn dependence(&self) -> Option<&Dependence> {
        self.declarations().specs.first()?;
        Some(
            self.parsed
                .on_request()
                .dependence
                .get_or_init(|| Box::new(Dependence::new(self.words(), self.declarations()))),
        )
    }

    /// The value of an index that is computed from constants alone.
    pub(crate) fn computed_index(&self, id: ValueId) -> Option<u32> {
        let fold = || fold_code(self.scope(), self.constants(), self.declarations().end);
        let in_code = || self.derived().folded.get_or_init(fold).get(&id.0).copied();
        self.constants().scalar(self.scope(), id).or_else(in_code)?.as_integer()?.try_into().ok()
    }

    /// By type row.
    pub(crate) fn footprints(&self, packing: Packing) -> &[Option<Footprint>] {
        self.derived().footprints[packing as usize]
            .get_or_init(|| footprints(self.type_table(), packing))
    }

    /// What tells this module's views from another's. Clones have the same.
    pub(crate) fn address(&self) -> usize {
        self.specialized
            .as_ref()
            .map_or(Arc::as_ptr(&self.parsed).addr(), |it| Arc::as_ptr(it).addr())
    }

    /// Whether rows of one are rows of the other, as for a clone or a specialization.
    #[inline]
    pub(crate) fn has_same_words(&self, other: &Module<'_>) -> bool {
        let fingerprint = |module: &Module<'_>| module.parsed.fingerprint(module.words());
        Arc::ptr_eq(&self.parsed, &other.parsed)
            || self.words().len() == other.words().len() && fingerprint(self) == fingerprint(other)
    }

    /// The instructions before the first function.
    pub(crate) fn preamble(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        instructions(&self.words()[..self.declarations().end], HEADER_WORDS as u32)
    }

    pub(crate) fn declared<'s, T: TypedOp<'s>>(&'s self) -> impl Iterator<Item = T> + Clone {
        self.preamble().filter_map(Instruction::decode)
    }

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

    /// The name and id, for a message.
    pub(crate) fn describe(&self, id: impl Into<Id>) -> String {
        let id = id.into();
        name_and_id(self.name(id), id)
    }

    pub(super) fn debug_names(&self) -> &DebugNames {
        let names = &self.parsed.on_request().debug_names;
        names.get_or_init(|| DebugNames::new(self.words(), self.declarations()))
    }

    /// The debug name of a row in the table of members.
    pub(crate) fn member_name(&self, row: usize) -> Option<&str> {
        self.debug_names().of_member(self.words(), row)
    }

    pub(super) fn with_context<'s>(&'s self, instruction: Instruction<'s>) -> Instruction<'s> {
        self.declarations().index.with_context(self.words(), instruction)
    }

    pub(crate) fn decorations_of(&self, id: Id) -> Decorations<'_> {
        Decorations::new(self, self.declarations().index.annotations_of(id))
    }

    /// False for a stripped module.
    pub(crate) fn has_names(&self) -> bool {
        self.declarations().index.has_names()
    }

    /// The stride that all device addresses of a type agree on.
    pub(crate) fn stride_of_pointers_to(&self, pointee: TypeIndex) -> Option<u32> {
        let strides = self.parsed.on_request().pointer_strides.get_or_init(|| {
            let mut strides = FastMap::default();
            for pointer in self.types().filter(|ty| ty.is_address()) {
                if let TypeKind::Pointer { pointee: Some(pointee), stride, .. } = pointer.kind() {
                    let agreed = strides.entry(pointee.index).or_insert(stride);
                    *agreed = stride.filter(|_| *agreed == stride);
                }
            }
            strides
        });
        *strides.get(&pointee)?
    }

    /// The sorted `(type row, member index)` of the members that are booleans in the source.
    pub(crate) fn boolean_members(&self) -> &[(u32, u32)] {
        self.parsed.on_request().boolean_members.get_or_init(|| debug_info::boolean_members(self))
    }
}
