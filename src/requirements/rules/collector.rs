//! Gathers needs. A reason is put into words only if its need is kept.

use std::borrow::Cow;

use crate::requirements::condition::Condition;
use crate::requirements::list::Requirements;
use crate::requirements::need::{Need, by_subject, weight};
use crate::requirements::table::{Member, named};

/// For what the specification demands without giving it a number.
pub(super) const UNNUMBERED: u32 = 0;

/// Unknown needs beyond this many add nothing: one is enough to fail every check.
const MOST_UNKNOWN: usize = 64;

pub(super) struct Collector {
    /// Sorted by subject. The table bounds its length.
    known: Vec<Need>,
    unknown: Vec<Need>,
    with_memory_model: Option<Need>,
}

type Reason<'r> = &'r dyn Fn() -> String;

fn need(
    alternatives: &[Condition],
    rule: u32,
    advice: Option<&'static str>,
    reason: String,
) -> Need {
    Need {
        alternatives: alternatives.to_vec(),
        reason,
        rule: Some(rule).filter(|&rule| rule != UNNUMBERED),
        advice: advice.map(Cow::Borrowed),
    }
}

impl Collector {
    pub(super) fn new() -> Self {
        Self { known: Vec::with_capacity(8), unknown: Vec::new(), with_memory_model: None }
    }

    pub(super) fn any_of(
        &mut self,
        alternatives: &[Condition],
        rule: u32,
        advice: Option<&'static str>,
        reason: Reason<'_>,
    ) {
        match self.known.binary_search_by(|it| by_subject(&it.alternatives, alternatives)) {
            Err(at) => self.known.insert(at, need(alternatives, rule, advice, reason())),
            Ok(at) => {
                let kept = &mut self.known[at];
                if weight(alternatives, advice.is_some())
                    > weight(&kept.alternatives, kept.advice.is_some())
                {
                    *kept = need(alternatives, rule, advice, reason());
                }
            }
        }
    }

    pub(super) fn add(&mut self, condition: impl Into<Condition>, rule: u32, reason: Reason<'_>) {
        self.any_of(&[condition.into()], rule, None, reason);
    }

    /// `amount` is `None` where it cannot be computed.
    pub(super) fn limit(
        &mut self,
        limit: Member,
        amount: Option<u64>,
        rule: u32,
        reason: Reason<'_>,
    ) {
        match amount {
            Some(0) => {}
            Some(amount) => self.add(limit.at(amount.try_into().unwrap_or(i64::MAX)), rule, reason),
            None => {
                let name = Condition::from(limit).name();
                self.unchecked(rule, format!("{name} cannot be computed for {}", reason()));
            }
        }
    }

    /// How much of a limit is needed so far.
    pub(super) fn amount(&self, limit: Member) -> u64 {
        let found = self.known.binary_search_by(|it| by_subject(&it.alternatives, &[limit.into()]));
        found.map_or(0, |at| self.known[at].alternatives[0].value.unsigned_abs())
    }

    /// Something that may need anything enabled.
    pub(super) fn unknown(&mut self, reason: String) {
        self.unchecked(UNNUMBERED, reason);
    }

    /// A rule that only the device can decide.
    pub(super) fn unchecked(&mut self, rule: u32, reason: String) {
        let alike = self.unknown.iter().filter(|it| it.rule.is_none() == (rule == UNNUMBERED));
        if alike.clone().count() < MOST_UNKNOWN && alike.clone().all(|it| it.reason != reason) {
            self.unknown.push(need(&[], rule, None, reason));
        }
    }

    pub(super) fn device_scope(&mut self, reason: Reason<'_>) {
        let feature = [named::vulkanMemoryModelDeviceScope.into()];
        self.with_memory_model.get_or_insert_with(|| need(&feature, 6265, None, reason()));
    }

    pub(super) fn finish(mut self) -> Requirements {
        self.known.append(&mut self.unknown);
        Requirements::from_parts(self.known, self.with_memory_model)
    }
}
