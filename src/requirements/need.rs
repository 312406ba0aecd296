//! One need, with its alternatives and its reason.
//!
//! Enabling a feature for one shader can make another invalid, unless a second feature is enabled too.
//! The other shader's need for that second feature lies dormant until its requirements are joined with
//! some that have the first, which this file calls the trigger.

use std::fmt;

use super::condition::Condition;
use super::table::{Kind, Member, named};
use crate::error::Detail;

/// One thing that a device must do, and why.
///
/// It prints as its alternatives, its reason and its advice, on one line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need {
    pub(super) alternatives: Vec<Condition>,
    pub(super) reason: String,
    pub(super) rule: Option<u32>,
    pub(super) advice: Option<String>,
}

/// What a need is about: its alternatives, without how far a limit must reach. A list of requirements
/// has one need for each topic, in their order: unknown needs, versions, extensions, and members.
pub(super) type Topic = Vec<Condition>;

pub(super) fn topic(alternatives: &[Condition]) -> Topic {
    let without_amount =
        |&it: &Condition| if demand(it).is_some() { Condition { value: 0, ..it } } else { it };
    alternatives.iter().map(without_amount).collect()
}

/// Of two needs with one topic, the greater stands for both. The fields are compared from the top.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Weight {
    demand: Option<i64>,
    /// Advice on avoiding one cause of a need is of no use while another cause cannot be avoided.
    is_unavoidable: bool,
}

impl Weight {
    pub(super) fn of(alternatives: &[Condition], advice: Option<&str>) -> Self {
        let demand = alternatives.first().and_then(|&first| demand(first));
        Self { demand, is_unavoidable: advice.is_none() }
    }
}

/// For a limit, a number that is greater the fewer devices reach it. `None` for anything else.
fn demand(condition: Condition) -> Option<i64> {
    match condition.member_kind()? {
        Kind::Max => Some(condition.value),
        Kind::Min => Some(condition.value.saturating_neg()),
        _ => None,
    }
}

impl Need {
    /// The ways to meet it, of which any one will do.
    ///
    /// There are none for what this crate cannot judge: a capability or extension that it does not
    /// know, a size that it cannot compute, or the shape of a cooperative matrix. Nor are there any
    /// for what no device allows. No device is said to meet such a need.
    pub fn alternatives(&self) -> &[Condition] {
        &self.alternatives
    }

    /// The capability, variable or instruction that causes it, in words for people. Where
    /// there are several causes, this is one of the most demanding.
    pub fn reason(&self) -> String {
        self.reason.clone()
    }

    /// The number that ends the rule's VUID: 6340 for `VUID-RuntimeSpirv-NonWritable-06340`.
    /// `None` where the specification states the rule without one.
    #[doc(alias = "VUID")]
    pub fn rule(&self) -> Option<u32> {
        self.rule
    }

    /// How the shader's author can avoid it, where that is cheap.
    pub fn advice(&self) -> Option<&str> {
        self.advice.as_deref()
    }

    /// Whether it is a known rule that cannot be judged here. Nothing needs enabling for those.
    pub(crate) fn is_only_unchecked(&self) -> bool {
        self.alternatives.is_empty() && self.rule.is_some()
    }

    pub(super) fn weight(&self) -> Weight {
        Weight::of(self.alternatives(), self.advice())
    }

    /// The detail for an error that lists this need, in which it reads as `text`.
    pub(crate) fn detail(&self, text: String) -> Detail {
        let names = self.alternatives.iter().map(|it| it.name()).collect();
        Detail::UnmetNeed { names, reason: format!("[{text}]") }
    }

    /// The alternatives as one phrase.
    pub(crate) fn wanted(&self) -> String {
        let spelled = |&it: &Condition| format!("{}{it}", self.qualifier(it));
        let names: Vec<_> = self.alternatives.iter().map(spelled).collect();
        if names.is_empty() { "unknown".to_owned() } else { names.join(" or ") }
    }

    /// What to put before an alternative's name: its struct, if another has the same name.
    pub(super) fn qualifier(&self, one: Condition) -> String {
        let is_namesake =
            |other: &Condition| other.subject != one.subject && other.name() == one.name();
        match one.structure() {
            Some(structure) if self.alternatives.iter().any(is_namesake) => {
                format!("{structure}::")
            }
            _ => String::new(),
        }
    }

    /// The reason, the rule and the advice, to follow [`Self::wanted`].
    pub(crate) fn write_cause(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ": {}", self.reason)?;
        if let Some(rule) = self.rule {
            write!(f, " ({rule:05})")?;
        }
        if let Some(advice) = self.advice() {
            write!(f, "; to avoid it, {advice}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.wanted())?;
        self.write_cause(f)
    }
}

/// The feature that wakes a need, by the need's rule. `None` for a need that is never dormant.
pub(crate) fn trigger(need: &Need) -> Option<Member> {
    match need.rule()? {
        6265 => Some(named::vulkanMemoryModel),
        7723 | 8776 => Some(named::shaderTessellationAndGeometryPointSize),
        _ => None,
    }
}

/// Whether one of these needs may have a dormant need's trigger enabled.
pub(super) fn is_woken_by(dormant: &Need, needs: &[Need]) -> bool {
    // A need without a trigger has nothing to wait for.
    let Some(trigger) = trigger(dormant) else { return true };
    needs.iter().any(|need| need.alternatives().contains(&trigger.is_true()))
}
