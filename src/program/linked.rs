//! What a [`Program`] holds, and how the rest of this folder reaches it.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use super::alignments::{self, Alignment};
use super::backing::{self, Backing};
use super::names::Index;
use super::roots::{self, Declaration, Root, Roots};
use super::stored::Contents;
use super::warnings::Warning;
use super::{LinkedStage, Program};
use crate::limits::Budget;
use crate::module::Module;
use crate::pipeline::{PipelineLayout, Slot};
use crate::reflect::Variable;
use crate::reflect::names::Site;
use crate::requirements::Requirements;

/// A fact that comes from the code is worked out when it is first asked for. A program that was
/// loaded has no code, so there it is set from the start.
#[derive(Default)]
pub(super) struct Linked {
    /// Shared among the variants of a family.
    pub(super) layout: Arc<PipelineLayout>,
    /// Those of a program that was loaded have declarations only.
    pub(super) modules: Vec<Module<'static>>,
    pub(super) stages: Vec<LinkedStage>,
    /// Sorted by site, and within a site the used ones first.
    pub(super) declarations: Vec<Declaration>,
    /// Where the builder allowed the stages to disagree; sorted.
    pub(super) aliased: Vec<Site>,
    /// Whether it was stored in format 1, which has no color outputs, constants, heaps, alignments
    /// or warnings.
    pub(super) lacks_later_facts: bool,
    pub(super) requirements: OnceLock<Requirements>,
    /// For each module.
    pub(super) alignments: OnceLock<Vec<Vec<Alignment>>>,
    pub(super) warnings: OnceLock<Vec<Warning>>,
    pub(super) derived: Derived,
}

/// What follows from the rest of a program, and is never stored.
#[derive(Default)]
pub(super) struct Derived {
    pub(super) names: OnceLock<Index>,
    roots: OnceLock<Roots>,
    backings: OnceLock<Vec<Backing>>,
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
        let has_code = self.stages().iter().all(|stage| stage.entry.is_some());
        self.0
            .modules
            .iter()
            .map(move |module| has_code.then(|| module.parsed.fingerprint(module.words())))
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

    pub(super) fn alignments(&self, module: usize) -> &[Alignment] {
        let of_code = || self.0.modules.iter().map(alignments::of).collect();
        &self.0.alignments.get_or_init(of_code)[module]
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

    /// 128 bits that tell programs apart in one step. The keys are secret, so no input can aim at them.
    pub(super) fn fingerprint(&self) -> [u64; 2] {
        static KEYS: LazyLock<[RandomState; 2]> = LazyLock::new(Default::default);
        *self.0.derived.fingerprint.get_or_init(|| {
            let contents = Contents::of(self);
            KEYS.each_ref().map(|key| key.hash_one(&contents))
        })
    }
}
