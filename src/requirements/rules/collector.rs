//! Gathers needs. A reason is put into words only if its need is kept.

use std::borrow::Cow;

use crate::requirements::condition::Condition;
use crate::requirements::list::{Requirements, is_memory_model};
use crate::requirements::need::{Need, key, weight};
use crate::requirements::reason::Reason;
use crate::requirements::table::{Member, named};

/// For what the specification demands without giving it a number.
pub(super) const UNNUMBERED: u32 = 0;

/// Unknown needs beyond this many add nothing: one is enough to fail every check.
const MOST_UNKNOWN: usize = 64;

pub(super) struct Collector {
    /// Sorted by key. The table bounds its length.
    known: Vec<Need>,
    keys: Vec<u128>,
    unknown: Vec<Need>,
    with_memory_model: Option<Need>,
}

/// A closure that gives a reason.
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
    let rule = Some(rule).filter(|&rule| rule != UNNUMBERED);
    Need::new(alternatives, reason, rule, advice.map(Cow::Borrowed))
}

impl Collector {
    pub(super) fn new() -> Self {
        Self {
            known: Vec::with_capacity(12),
            keys: Vec::with_capacity(12),
            unknown: Vec::new(),
            with_memory_model: None,
        }
    }

    pub(super) fn any_of(
        &mut self,
        alternatives: &[Condition],
        rule: u32,
        advice: Option<&'static str>,
        why: &dyn Why,
    ) {
        let key = key(alternatives);
        match self.keys.binary_search(&key) {
            Err(at) => {
                self.keys.insert(at, key);
                self.known.insert(at, need(alternatives, rule, advice, why.reason()));
            }
            Ok(at) => {
                let kept = &mut self.known[at];
                if weight(alternatives, advice.is_some())
                    > weight(&kept.alternatives, kept.advice.is_some())
                {
                    *kept = need(alternatives, rule, advice, why.reason());
                }
            }
        }
    }

    pub(super) fn add(&mut self, condition: impl Into<Condition>, rule: u32, why: &dyn Why) {
        self.any_of(&[condition.into()], rule, None, why);
    }

    /// `amount` is `None` where it cannot be computed.
    #[inline]
    pub(super) fn limit(&mut self, limit: Member, amount: Option<u64>, rule: u32, why: &dyn Why) {
        match amount {
            Some(0) => {}
            Some(amount) => self.add(limit.at(amount.try_into().unwrap_or(i64::MAX)), rule, why),
            None => self.unknown_amount(limit, rule, why),
        }
    }

    #[cold]
    fn unknown_amount(&mut self, limit: Member, rule: u32, why: &dyn Why) {
        let name = Condition::from(limit).name();
        self.unchecked(rule, format!("{name} cannot be computed for {}", why.reason()));
    }

    /// How much of a limit is needed so far.
    pub(super) fn amount(&self, limit: Member) -> u64 {
        let found = self.keys.binary_search(&key(&[limit.into()]));
        found.map_or(0, |at| self.known[at].alternatives[0].value.unsigned_abs())
    }

    /// Something that may need anything enabled.
    pub(super) fn unknown(&mut self, reason: String) {
        self.unchecked(UNNUMBERED, reason);
    }

    /// A rule that only the device can decide.
    pub(super) fn unchecked(&mut self, rule: u32, reason: String) {
        let reason = Reason::from(reason);
        let alike = self.unknown.iter().filter(|it| it.rule.is_none() == (rule == UNNUMBERED));
        if alike.clone().count() < MOST_UNKNOWN && alike.clone().all(|it| it.reason != reason) {
            self.unknown.push(need(&[], rule, None, reason));
        }
    }

    pub(super) fn device_scope(&mut self, why: &dyn Why) {
        let feature = [named::vulkanMemoryModelDeviceScope.into()];
        self.with_memory_model.get_or_insert_with(|| need(&feature, 6265, None, why.reason()));
    }

    pub(super) fn finish(mut self) -> Requirements {
        if self.unknown.is_empty() && !self.known.iter().any(is_memory_model) {
            return Requirements { needs: self.known, with_memory_model: self.with_memory_model };
        }
        self.known.append(&mut self.unknown);
        Requirements::from_parts(self.known, self.with_memory_model)
    }
}
