//! Which needs are about the same thing, and which of two such needs stands for both.
//!
//! A list of requirements has one need for each [`Topic`]. `maxPushConstantsSize >= 64` and
//! `maxPushConstantsSize >= 128` have the same topic, and the one with the greater [`Weight`] is kept.

use super::condition::{Condition, Subject};
use super::table::Kind;

/// The most alternatives that a [`Topic`] has room for.
pub(crate) const MOST_ALTERNATIVES: usize = 5;

/// What a need is about: its alternatives, without how far a limit must reach.
///
/// Topics are in the order in which needs are listed: unknown needs, which all have the same topic,
/// then versions, extensions and members, each by its row in the table.
///
/// The alternatives are packed into one number, the first in the highest bits. Against comparing them
/// one by one, that saves up to 13% of the instructions of the benchmark `requirements`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Topic(u128);

/// One alternative takes 2 bits for its kind of subject, then its row, then which bit it asks for.
const ALTERNATIVE_BITS: usize = 2 + ROW_BITS + BIT_NUMBER_BITS;
const ROW_BITS: usize = 16;
const BIT_NUMBER_BITS: usize = 7;
const _: () = assert!(ALTERNATIVE_BITS * MOST_ALTERNATIVES <= u128::BITS as usize);

impl Topic {
    pub(super) fn of(alternatives: &[Condition]) -> Self {
        debug_assert!(alternatives.len() <= MOST_ALTERNATIVES);
        let mut all = 0;
        for (&condition, place) in alternatives.iter().zip((0..MOST_ALTERNATIVES).rev()) {
            all |= u128::from(packed(condition)) << (place * ALTERNATIVE_BITS);
        }
        Self(all)
    }
}

/// Never 0, which stands for no alternative.
fn packed(condition: Condition) -> u32 {
    let (kind, row): (u32, u16) = match condition.subject {
        Subject::Version(minor) => (1, minor.into()),
        Subject::Extension(extension) => (2, extension.0),
        Subject::Member(member) => (3, member.0),
    };
    // Needs for two bits of one property, such as two stages, are two needs. Every value but a
    // limit's is a single bit or 0, so the number of its trailing zeros tells the values apart.
    let is_limit = demand(condition).is_some();
    let bit_number = if is_limit { 0 } else { condition.value.trailing_zeros() };
    (kind << ROW_BITS | u32::from(row)) << BIT_NUMBER_BITS | bit_number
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
