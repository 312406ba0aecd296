//! How the views reach a module's tables.

use std::sync::Arc;

use super::Module;
use super::names::DebugNames;
use super::specialized::{Derived, Specialized};
use crate::binary::{HEADER_WORDS, Id, Instruction, ValueId, instructions};
use crate::error::Result;
use crate::index::name_and_id;
use crate::op::TypedOp;
use crate::resource::Declarations;
use crate::types::{Constants, Footprint, Packing, Scalar, Scope, Types, footprints};
use crate::usage::{Dependence, Findings, Resolution, Subject, fold_code};

impl Module<'_> {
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
        match &self.specialized {
            Some(specialized) => &specialized.derived,
            None => &self.parsed.on_request().defaults,
        }
    }

    /// The same words with these values, sorted by `SpecId`, in place of any earlier ones.
    pub(crate) fn with_values(&self, overrides: Vec<(u32, Scalar)>) -> Result<Self> {
        let specialized = if overrides.is_empty() {
            None
        } else {
            Some(Arc::new(Specialized::new(self.words(), self.declarations(), overrides)?))
        };
        Ok(Self { specialized, ..self.clone() })
    }

    #[inline]
    pub(crate) fn subject(&self) -> Subject<'_> {
        Subject { words: self.words(), declarations: self.declarations(), code: &self.parsed.code }
    }

    /// What each entry point does with each part of each resource.
    pub(crate) fn path_usage(&self) -> &Findings {
        let findings = &self.parsed.on_request().path_usage;
        findings.get_or_init(|| Box::new(Findings::new(self.subject(), Resolution::Paths)))
    }

    /// What each entry point does with each part of every variable, and with all else.
    pub(crate) fn all_usage(&self) -> &Findings {
        self.parsed.on_request().all_usage.get_or_init(|| {
            Box::new(Findings::new(self.subject(), Resolution::Everything(self.dependence())))
        })
    }

    /// `None` without specialization constants.
    pub(crate) fn dependence(&self) -> Option<&Dependence> {
        if self.declarations().specs.is_empty() {
            return None;
        }
        let dependence = &self.parsed.on_request().dependence;
        Some(
            dependence.get_or_init(|| Box::new(Dependence::new(self.words(), self.declarations()))),
        )
    }

    /// The value of an index that is computed from constants alone.
    pub(crate) fn computed_index(&self, id: ValueId) -> Option<u32> {
        let value = match self.constants().scalar(self.scope(), id) {
            Some(declared) => declared,
            None => {
                let code_start = self.declarations().end;
                let folded = &self.derived().folded;
                let folded =
                    folded.get_or_init(|| fold_code(self.scope(), self.constants(), code_start));
                *folded.get(&id.0)?
            }
        };
        value.as_integer()?.try_into().ok()
    }

    /// By type row.
    pub(crate) fn footprints(&self, packing: Packing) -> &[Option<Footprint>] {
        self.derived().footprints[packing as usize]
            .get_or_init(|| footprints(self.type_table(), packing))
    }

    /// What tells this module's views from another's. Clones have the same.
    pub(crate) fn address(&self) -> usize {
        match &self.specialized {
            Some(specialized) => Arc::as_ptr(specialized).addr(),
            None => Arc::as_ptr(&self.parsed).addr(),
        }
    }

    /// Whether rows of one are rows of the other, as for a clone or a specialization.
    #[inline]
    pub(crate) fn has_same_words(&self, other: &Module<'_>) -> bool {
        if Arc::ptr_eq(&self.parsed, &other.parsed) {
            return true;
        }
        self.words().len() == other.words().len()
            && self.parsed.fingerprint(self.words()) == other.parsed.fingerprint(other.words())
    }

    /// The instructions before the first function.
    pub(crate) fn preamble(&self) -> impl Iterator<Item = Instruction<'_>> + Clone {
        instructions(&self.words()[..self.declarations().end], HEADER_WORDS as u32)
    }

    /// The instructions of one kind before the first function.
    pub(crate) fn declared<'s, T: TypedOp<'s>>(&'s self) -> impl Iterator<Item = T> + Clone {
        self.preamble().filter_map(Instruction::decode)
    }

    /// The name and id, for a message.
    pub(crate) fn describe(&self, id: impl Into<Id>) -> String {
        let id = id.into();
        name_and_id(self.debug_names().of_id(self.words(), id), id)
    }

    pub(crate) fn debug_names(&self) -> &DebugNames {
        let names = &self.parsed.on_request().debug_names;
        names.get_or_init(|| DebugNames::new(self.words(), self.declarations()))
    }

    /// The debug name of a row in the table of members.
    pub(crate) fn member_name(&self, row: usize) -> Option<&str> {
        self.debug_names().of_member(self.words(), row)
    }

    /// An upper bound on the length of that name, which is had without reading it.
    pub(crate) fn member_name_room(&self, row: usize) -> usize {
        self.debug_names().room_of_member(self.words(), row)
    }

    pub(crate) fn with_context<'s>(&'s self, instruction: Instruction<'s>) -> Instruction<'s> {
        self.declarations().index.with_context(self.words(), instruction)
    }

    /// False for a stripped module.
    pub(crate) fn has_names(&self) -> bool {
        self.declarations().index.has_names()
    }
}
