//! What a [`Program`] holds, and how the rest of this folder reaches it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::backing::{self, Backing};
use super::names::Index;
use super::pointers::{self, Traced};
use super::roots::{self, Declaration, Root, Roots};
use super::warnings::Warning;
use super::{LinkedStage, Program, code};
use crate::hash::fingerprint;
use crate::limits::Budget;
use crate::module::Module;
use crate::pipeline::{PipelineLayout, Slot};
use crate::reflect::Variable;
use crate::reflect::names::Site;
use crate::requirements::Requirements;
use crate::sort::Sort;

/// A fact that comes from the code is worked out when it is first asked for. A program that was
/// loaded from format 1 or 2 has no code, so there it is set from the start.
#[derive(Default)]
pub(super) struct Linked {
    /// Shared among the variants of a family.
    pub(super) layout: Arc<PipelineLayout>,
    /// Those of a program without code have declarations only.
    pub(super) modules: Vec<Module<'static>>,
    pub(super) stages: Vec<LinkedStage>,
    /// Sorted by site, and within a site the used ones first.
    pub(super) declarations: Vec<Declaration>,
    /// Where the builder allowed the stages to disagree; sorted.
    pub(super) aliased: Vec<Site>,
    /// The shared sets in which it has left out the bindings that only other programs use.
    pub(super) pruned_sets: Vec<u32>,
    /// What it was loaded from, if that was format 1 or 2.
    #[cfg(feature = "serde")]
    pub(super) earlier: Option<super::stored::Earlier>,
    /// Whether it was stored in format 1, which has no color outputs, constants, heaps, alignments
    /// or warnings.
    pub(super) lacks_later_facts: bool,
    pub(super) requirements: OnceLock<Requirements>,
    /// In a program of format 2, for each module, the names of pointees with their alignments.
    pub(super) stored_alignments: Vec<Vec<(String, u32)>>,
    /// For a shared set, which has no stages of its own, those of its programs.
    pub(super) sharing_stages: Vec<LinkedStage>,
    pub(super) warnings: OnceLock<Vec<Warning>>,
    pub(super) derived: Derived,
}

/// What follows from the rest of a program, and is never stored.
#[derive(Default)]
pub(super) struct Derived {
    pub(super) names: OnceLock<Index>,
    roots: OnceLock<Roots>,
    backings: OnceLock<Vec<Backing>>,
    traced: OnceLock<Vec<Traced>>,
    weight: OnceLock<usize>,
    fingerprint: OnceLock<[u64; 2]>,
}

impl Program {
    pub(super) fn new(linked: Linked) -> Self {
        debug_assert!(linked.declarations.is_sorted_by_key(Declaration::key));
        Self(Arc::new(linked))
    }

    pub(crate) fn modules(&self) -> &[Module<'static>] {
        &self.0.modules
    }

    /// For each module, what tells its code from any other; `None` if the program was stored without code.
    pub(super) fn code_digests(&self) -> impl Iterator<Item = Option<[u64; 2]>> {
        let has_code = self.has_code();
        self.0.modules.iter().map(move |module| has_code.then(|| code::digest(module)))
    }

    pub(super) fn declaration(&self, index: usize) -> &Declaration {
        &self.0.declarations[index]
    }

    pub(super) fn variable(&self, declaration: usize) -> Variable<'_> {
        let declaration = self.declaration(declaration);
        self.0.modules[declaration.module as usize].variable_at(declaration.variable)
    }

    /// The indices of the declarations at a site.
    pub(super) fn declared_at(&self, site: Site) -> Range<usize> {
        let all = &self.0.declarations;
        all.partition_point(|it| it.site < site)..all.partition_point(|it| it.site <= site)
    }

    /// The set and the slot of a declaration that is bound through a descriptor.
    pub(super) fn slot_of(&self, declaration: usize) -> Option<(u32, Slot)> {
        let (set, binding) = self.declaration(declaration).site.binding()?;
        Some((set, self.layout().sets().get(set as usize)?.binding(binding)?))
    }

    pub(super) fn roots(&self) -> &[Root] {
        &self.all_roots().list
    }

    pub(super) fn root_of(&self, declaration: usize) -> usize {
        self.all_roots().of_declaration[declaration]
    }

    fn all_roots(&self) -> &Roots {
        self.0.derived.roots.get_or_init(|| roots::of(self))
    }

    pub(super) fn backing(&self, declaration: usize) -> &Backing {
        &self.0.derived.backings.get_or_init(|| backing::of(self))[declaration]
    }

    /// False if it was loaded from format 1 or 2.
    pub(super) fn has_code(&self) -> bool {
        self.users().iter().all(|stage| stage.entry.is_some())
    }

    pub(super) fn traced(&self) -> &[Traced] {
        self.0.derived.traced.get_or_init(|| pointers::trace(self))
    }

    /// The stages whose code uses its declarations.
    pub(super) fn users(&self) -> &[LinkedStage] {
        if self.0.stages.is_empty() { &self.0.sharing_stages } else { &self.0.stages }
    }

    /// The number of its declarations and their members. It is the same after storing and loading.
    pub(super) fn weight(&self) -> usize {
        let members = |index| self.variable(index).ty().without_arrays().members().len();
        *self.0.derived.weight.get_or_init(|| {
            let count = self.0.declarations.len();
            let sum: u64 = (0..count).map(|index| 1 + members(index) as u64).sum();
            // Many declarations may share one wide struct, and no budget may grow with their product.
            let linear = (1 << 21) + 128 * count as u64;
            // The last limit leaves room for the multiples of the weight, also on 32 bits.
            sum.min(linear).min(1 << 26) as usize
        })
    }

    /// The steps for one pass over the program that is not linear by nature.
    pub(super) fn budget(&self) -> Budget {
        Budget::for_analysis(self.weight() + (1 << 18))
    }

    /// Equal for programs whose stored forms are.
    pub(super) fn fingerprint(&self) -> [u64; 2] {
        *self.0.derived.fingerprint.get_or_init(|| {
            #[cfg(feature = "serde")]
            if let Some(earlier) = &self.0.earlier {
                return fingerprint(earlier);
            }
            let modules = Vec::from_iter(
                self.0.modules.iter().map(|it| (code::digest(it), code::specialization(it))),
            );
            let stages = Vec::from_iter(self.users().iter().map(|it| (it.module_index, it.entry)));
            let mut variables =
                Vec::from_iter(self.0.declarations.iter().map(|it| (it.module, it.variable)));
            variables.order();
            fingerprint(&(self.layout(), modules, stages, variables, &self.0.aliased))
        })
    }
}
