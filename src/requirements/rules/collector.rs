//! Gathers needs, and keeps the weightiest one for each topic.
//!
//! A shader may cause one need thousands of times. So a reason is passed as a closure, which is called
//! only if its need is kept.

use std::borrow::Cow;

use crate::requirements::condition::Condition;
use crate::requirements::dormant;
use crate::requirements::list::Requirements;
use crate::requirements::need::Need;
use crate::requirements::rank::{Topic, Weight};
use crate::requirements::reason::Reason;
use crate::requirements::table::Member;

/// The rule's number for what the specification demands without giving it one.
pub(super) const UNNUMBERED: u32 = 0;

/// How many unknown needs are kept with a rule, and how many without. More would add nothing, since
/// one is enough to fail every check.
const MOST_UNKNOWN: usize = 64;

/// Room for the needs of a usual shader.
const USUAL_NEEDS: usize = 12;

pub(super) struct Collector {
    /// Sorted by topic. The table bounds the number of topics, so inserting in the middle is cheap.
    known: Vec<Need>,
    /// The topic of each known need, so that a search need not compute them again.
    topics: Vec<Topic>,
    /// The needs without alternatives.
    unknown: Vec<Need>,
    /// At most one for each feature.
    dormant: Vec<Need>,
}

/// A closure that gives a reason, as a `String` or a [`Reason`].
pub(super) trait Why {
    fn reason(&self) -> Reason;
}

impl<F: Fn() -> R, R: Into<Reason>> Why for F {
    fn reason(&self) -> Reason {
        self().into()
    }
}

fn need(
    alternatives: &[Condition],
    rule: u32,
    advice: Option<&'static str>,
    reason: Reason,
) -> Need {
    let rule = if rule == UNNUMBERED { None } else { Some(rule) };
    Need::new(alternatives, reason, rule, advice.map(Cow::Borrowed))
}

impl Collector {
    pub(super) fn new() -> Self {
        Self {
            known: Vec::with_capacity(USUAL_NEEDS),
            topics: Vec::with_capacity(USUAL_NEEDS),
            unknown: Vec::new(),
            dormant: Vec::new(),
        }
    }

    /// A need with one way to meet it.
    pub(super) fn add(&mut self, condition: impl Into<Condition>, rule: u32, why: &dyn Why) {
        self.insert(&[condition.into()], rule, None, why);
    }

    /// A need that any one of the alternatives meets.
    pub(super) fn any_of(&mut self, alternatives: &[Condition], rule: u32, why: &dyn Why) {
        self.insert(alternatives, rule, None, why);
    }

    /// The same, for a need that the shader's author can avoid by following the advice.
    pub(super) fn avoidable(
        &mut self,
        alternatives: &[Condition],
        rule: u32,
        advice: &'static str,
        why: &dyn Why,
    ) {
        self.insert(alternatives, rule, Some(advice), why);
    }

    /// That a limit reaches an amount. 0 is no need, and `None` is one that cannot be judged.
    pub(super) fn limit(&mut self, limit: Member, amount: Option<u64>, rule: u32, why: &dyn Why) {
        match amount {
            Some(0) => {}
            Some(amount) => self.add(limit.at(amount.try_into().unwrap_or(i64::MAX)), rule, why),
            None => {
                let name = limit.newest_name();
                self.unchecked(rule, format!("{name} cannot be computed for {}", why.reason()));
            }
        }
    }

    /// How much of a limit is needed so far.
    pub(super) fn amount(&self, limit: Member) -> u64 {
        match self.topics.binary_search(&Topic::of(&[limit.at(1)])) {
            Ok(index) => self.known[index].alternatives()[0].value.unsigned_abs(),
            Err(_) => 0,
        }
    }

    /// Something that may need anything enabled, so that `enable` must fail.
    pub(super) fn unknown(&mut self, reason: String) {
        self.unchecked(UNNUMBERED, reason);
    }

    /// A rule that only the device can decide, or that no device meets. Nothing can be enabled for it.
    pub(super) fn unchecked(&mut self, rule: u32, reason: String) {
        let new = need(&[], rule, None, reason.into());
        let alike = self.unknown.iter().filter(|it| it.rule.is_some() == new.rule.is_some());
        let is_full = alike.clone().count() >= MOST_UNKNOWN;
        if !is_full && alike.clone().all(|it| it.reason != new.reason) {
            self.unknown.push(new);
        }
    }

    /// A feature that is needed only once the rule's [trigger](dormant::trigger) is, for this shader or
    /// for another.
    pub(super) fn dormant(&mut self, feature: Member, rule: u32, why: &dyn Why) {
        let alternatives = [feature.is_true()];
        if self.dormant.iter().all(|it| it.alternatives() != alternatives) {
            let new = need(&alternatives, rule, None, why.reason());
            debug_assert!(dormant::trigger(&new).is_some());
            self.dormant.push(new);
        }
    }

    fn insert(
        &mut self,
        alternatives: &[Condition],
        rule: u32,
        advice: Option<&'static str>,
        why: &dyn Why,
    ) {
        debug_assert!(!alternatives.is_empty());
        let topic = Topic::of(alternatives);
        match self.topics.binary_search(&topic) {
            Ok(index) if Weight::of(alternatives, advice) > self.known[index].weight() => {
                self.known[index] = need(alternatives, rule, advice, why.reason());
            }
            Ok(_) => {}
            Err(index) => {
                self.topics.insert(index, topic);
                self.known.insert(index, need(alternatives, rule, advice, why.reason()));
            }
        }
    }

    pub(super) fn finish(mut self) -> Requirements {
        // With nothing to add, the list is in order already. Not going through `from_parts` then saves
        // up to 11% of the instructions of the benchmark `requirements`.
        if self.unknown.is_empty() && self.dormant.is_empty() {
            return Requirements { needs: self.known, dormant: self.dormant };
        }
        self.known.append(&mut self.unknown);
        Requirements::from_parts(self.known, self.dormant)
    }
}
