//! Gathers needs with their reasons, and keeps the weightiest one for each topic.

use std::collections::BTreeMap;

use crate::binary::Instruction;
use crate::error::quoted;
use crate::reflect::{EntryPoint, ExecutionMode, Variable};
use crate::requirements::Requirements;
use crate::requirements::condition::Condition;
use crate::requirements::need::{self, Need, Topic, Weight, topic};
use crate::requirements::table::Member;

/// The rule's number for what the specification demands without giving it one.
pub(super) const UNNUMBERED: u32 = 0;

/// How many unknown needs are kept with a rule, and how many without. More would add nothing, since
/// one is enough to fail every check.
const MOST_UNKNOWN: usize = 64;

/// Gives a need's reason. A shader may cause one need thousands of times, so it is called only if
/// its need is kept.
pub(super) type Why<'w> = &'w dyn Fn() -> String;

#[derive(Default)]
pub(super) struct Collector {
    known: BTreeMap<Topic, Need>,
    /// The needs without alternatives.
    unknown: Vec<Need>,
    /// At most one for each feature.
    dormant: Vec<Need>,
}

fn need(alternatives: &[Condition], rule: u32, advice: Option<&str>, reason: String) -> Need {
    let rule = if rule == UNNUMBERED { None } else { Some(rule) };
    Need { alternatives: alternatives.to_vec(), reason, rule, advice: advice.map(str::to_owned) }
}

impl Collector {
    /// A need with one way to meet it.
    pub(super) fn add(&mut self, condition: impl Into<Condition>, rule: u32, why: Why<'_>) {
        self.insert(&[condition.into()], rule, None, why);
    }

    /// A need that any one of the alternatives meets.
    pub(super) fn any_of(&mut self, alternatives: &[Condition], rule: u32, why: Why<'_>) {
        self.insert(alternatives, rule, None, why);
    }

    /// The same, for a need that the shader's author can avoid by following the advice.
    pub(super) fn avoidable(
        &mut self,
        any_of: &[Condition],
        rule: u32,
        advice: &str,
        why: Why<'_>,
    ) {
        self.insert(any_of, rule, Some(advice), why);
    }

    /// That a limit reaches an amount. 0 is no need, and `None` is one that cannot be judged.
    pub(super) fn limit(&mut self, limit: Member, amount: Option<u64>, rule: u32, why: Why<'_>) {
        match amount {
            Some(0) => {}
            Some(amount) => self.add(limit.at(amount.try_into().unwrap_or(i64::MAX)), rule, why),
            None => {
                let name = limit.newest_name();
                self.unchecked(rule, format!("{name} cannot be computed for {}", why()));
            }
        }
    }

    /// How much of a limit is needed so far.
    pub(super) fn amount(&self, limit: Member) -> u64 {
        let need = self.known.get(&topic(&[limit.at(1)]));
        need.map_or(0, |need| need.alternatives()[0].value.unsigned_abs())
    }

    /// Something that may need anything enabled, so that `enable` must fail.
    pub(super) fn unknown(&mut self, reason: String) {
        self.unchecked(UNNUMBERED, reason);
    }

    /// A rule that only the device can decide, or that no device meets. Nothing can be enabled for it.
    pub(super) fn unchecked(&mut self, rule: u32, reason: String) {
        let new = need(&[], rule, None, reason);
        let alike = self.unknown.iter().filter(|it| it.rule.is_some() == new.rule.is_some());
        let is_full = alike.clone().count() >= MOST_UNKNOWN;
        if !is_full && alike.clone().all(|it| it.reason != new.reason) {
            self.unknown.push(new);
        }
    }

    /// A feature that is needed only once the rule's [trigger](need::trigger) is, for this shader or
    /// for another.
    pub(super) fn dormant(&mut self, feature: Member, rule: u32, why: Why<'_>) {
        let alternatives = [feature.is_true()];
        if self.dormant.iter().all(|it| it.alternatives() != alternatives) {
            let new = need(&alternatives, rule, None, why());
            debug_assert!(need::trigger(&new).is_some());
            self.dormant.push(new);
        }
    }

    fn insert(&mut self, any_of: &[Condition], rule: u32, advice: Option<&str>, why: Why<'_>) {
        let topic = topic(any_of);
        let kept = self.known.get(&topic);
        if kept.is_none_or(|kept| Weight::of(any_of, advice) > kept.weight()) {
            self.known.insert(topic, need(any_of, rule, advice, why()));
        }
    }

    pub(super) fn finish(self) -> Requirements {
        let needs = self.known.into_values().chain(self.unknown).collect();
        Requirements::from_parts(needs, self.dormant)
    }
}

/// An instruction and its place, such as "OpAtomicIAdd at word 212".
pub(super) fn placed(instruction: Instruction<'_>) -> String {
    format!("{} at word {}", instruction.opcode(), instruction.word_offset())
}

/// A variable by its name, or else its block's name, or else its id.
pub(super) fn called(variable: Variable<'_>) -> String {
    match variable.name().or_else(|| variable.ty().without_arrays().name()) {
        Some(name) => quoted(name),
        None => variable.id().to_string(),
    }
}

/// Such as "the inputs of the vertex stage `main`".
pub(super) fn part_of(part: &str, entry: EntryPoint<'_>) -> String {
    format!("the {part} of {}", entry.describe())
}

/// Such as "the execution mode Invocations of the geometry stage `main`".
pub(super) fn mode_of(mode: ExecutionMode<'_>, entry: EntryPoint<'_>) -> String {
    format!("the execution mode {} of {}", mode.kind(), entry.describe())
}
