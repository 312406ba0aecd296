//! One need, with its alternatives and its reason.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use super::condition::Condition;
use super::table::Kind;

/// One thing that a device must do, and why.
///
/// It prints as its alternatives, its reason and its advice, on one line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need {
    pub(crate) alternatives: Vec<Condition>,
    /// Safe to print: text from a shader is escaped.
    pub(crate) reason: String,
    pub(crate) rule: Option<u32>,
    pub(crate) advice: Option<Cow<'static, str>>,
}

impl Need {
    /// The ways to meet it, of which any one will do.
    ///
    /// There are none for what this crate cannot judge: a capability or extension that it does not
    /// know, a size that it cannot compute, or the shape of a cooperative matrix. No device is said to meet such a need.
    pub fn alternatives(&self) -> &[Condition] {
        &self.alternatives
    }

    /// The capability, variable or instruction that causes it, in words for people. Where
    /// there are several causes, this is one of the most demanding.
    pub fn reason(&self) -> &str {
        &self.reason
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

    /// The alternatives as one phrase.
    pub(crate) fn wanted(&self) -> String {
        let names: Vec<_> = self.alternatives.iter().map(Condition::to_string).collect();
        if names.is_empty() { "something unknown".to_owned() } else { names.join(" or ") }
    }

    /// The reason, the rule and the advice, to follow [`Self::wanted`].
    pub(crate) fn write_cause(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ": {}", self.reason)?;
        self.rule.map_or(Ok(()), |rule| write!(f, " ({rule:05})"))?;
        self.advice().map_or(Ok(()), |advice| write!(f, "; to avoid it, {advice}"))
    }
}

/// The order of needs. Those that differ only in how far a limit must reach are equal.
pub(super) fn by_subject(a: &[Condition], b: &[Condition]) -> Ordering {
    let key = |it: &Condition| (it.subject, if reach(it).is_some() { 0 } else { it.value });
    a.iter().map(key).cmp(b.iter().map(key))
}

/// Of two needs with one subject, the greater stands for both: it asks more, or cannot be avoided.
pub(super) fn weight(alternatives: &[Condition], has_advice: bool) -> (Option<i64>, bool) {
    (alternatives.first().and_then(reach), !has_advice)
}

/// For a limit, a number that grows with the demand.
fn reach(condition: &Condition) -> Option<i64> {
    match condition.member_kind()? {
        Kind::Max => Some(condition.value),
        Kind::Min => Some(condition.value.saturating_neg()),
        _ => None,
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.wanted())?;
        self.write_cause(f)
    }
}
