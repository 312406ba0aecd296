//! What a builder only carries. The methods that set and read it are in `program/link`.

use super::{Builder, PipelineLayout};
use crate::error::{FindingKind, Result};
use crate::reflect::{BindingKey, EntryPoint, Variable};

type Check = fn(&Builder<'_>, &PipelineLayout) -> Result<()>;

#[derive(Clone, Default)]
pub(crate) struct LinkOptions<'m> {
    /// The bindings that the stages may take as different things.
    pub(crate) aliased: Vec<BindingKey>,
    pub(crate) aliases_push_constants: bool,
    /// It shapes the layout too.
    pub(crate) takes_all_declared: bool,
    pub(crate) allowed: Vec<FindingKind>,
    /// A stage that traces or calls, the payload or callable data that it sends, and a stage that
    /// receives it.
    pub(crate) receivers: Vec<(EntryPoint<'m>, Variable<'m>, EntryPoint<'m>)>,
    pub(crate) hit_groups: Vec<Vec<EntryPoint<'m>>>,
    /// Set once a check is asked for, so that building a layout alone makes it too.
    pub(crate) asked_checks: Option<Check>,
}
