//! What a builder is told for linking alone.

use std::collections::BTreeMap;

use crate::error::{Detail, FindingKind};
use crate::program::SharedSet;
use crate::reflect::{BindingKey, EntryPoint, Variable};

#[derive(Clone, Default)]
pub(crate) struct LinkOptions<'m> {
    /// The bindings that the stages may take as different things.
    pub(crate) aliased: Vec<BindingKey>,
    pub(crate) aliases_push_constants: bool,
    pub(crate) shared_sets: BTreeMap<u32, SharedSet>,
    /// It shapes the layout too.
    pub(crate) takes_all_declared: bool,
    pub(crate) allowed: Vec<FindingKind>,
    /// A stage that traces or calls, the payload or callable data that it sends, and a stage that
    /// receives it.
    pub(crate) receivers: Vec<(EntryPoint<'m>, Variable<'m>, EntryPoint<'m>)>,
    pub(crate) hit_groups: Vec<Vec<EntryPoint<'m>>>,
}

impl LinkOptions<'_> {
    pub(crate) fn allows(&self, finding: &Detail) -> bool {
        finding.finding_kind().is_some_and(|kind| self.allowed.contains(&kind))
    }
}
