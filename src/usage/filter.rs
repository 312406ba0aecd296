//! Skips the code that cannot concern a resource, which is most of it.

use crate::grammar::Opcode;

/// The operands that the fast loop looks at in one go, so that it need not branch on their number.
pub(super) const WINDOW: usize = 5;

/// What the fast loop does with one opcode and word count. Bit `n` below [`WINDOW`] is clear if
/// operand `n` is absent or certain to be a literal.
pub(super) type Plan = u8;
/// Operands after the window may be ids.
const LATER_IDS: Plan = 1 << WINDOW;
/// It has a result type and a result.
pub(super) const HAS_VALUE: Plan = 1 << 6;
/// Leave it to the scanner: it is no plain code, or it lacks an operand.
const NOT_PLAIN: Plan = 1 << 7;

/// By opcode and word count. Plain code is `OpVariable` to `OpUnreachable`, with few exceptions.
static PLANS: [[Plan; 16]; 512] = {
    let mut table = [[NOT_PLAIN; 16]; 512];
    let mut number = 0;
    while number < 512 {
        let opcode = Opcode::from_raw(number);
        let is_code = number >= Opcode::Variable.as_raw() && number < Opcode::Decorate.as_raw()
            || number > Opcode::GroupMemberDecorate.as_raw()
                && number <= Opcode::Unreachable.as_raw()
            || matches!(
                opcode,
                Opcode::ExtInst | Opcode::Line | Opcode::NoLine | Opcode::CopyLogical
            );
        let shape = opcode.shape();
        let ids =
            ((2 << shape.result_at) - 2) | shape.input_bits as u64 | u64::MAX << shape.fixed_words;
        let value = if shape.result_at == 2 { HAS_VALUE } else { 0 };
        let mut count = shape.min_words as usize;
        while is_code && shape.is_known() && count < 16 {
            let present = (ids & ((1 << count) - 1)) >> 1;
            let later = if present >> WINDOW == 0 { 0 } else { LATER_IDS };
            table[number as usize][count] = present as u8 & (LATER_IDS - 1) | later | value;
            count += 1;
        }
        number += 1;
    }
    table
};

/// The hot loop. It stops before an instruction that is not plain, or before one with a marked
/// operand; for that it also gives the plan, and a bit for each marked operand in the window.
#[inline(always)]
pub(super) fn skip_unmarked<'w>(
    mut rest: &'w [u32],
    marks: &[u8],
) -> (&'w [u32], Option<(Plan, u32)>) {
    const WITHIN_TABLE: u32 = 15 << 16 | 511;
    let Some(low_bits) = marks.len().checked_sub(1) else { return (rest, None) };
    let mark = |word: u32| u32::from(marks[word as usize & low_bits]);
    while let Some(&[first, ref window @ ..]) = rest.first_chunk::<{ WINDOW + 1 }>() {
        if first & !WITHIN_TABLE != 0 {
            break;
        }
        let count = (first >> 16) as usize;
        let Some((current, next)) = rest.split_at_checked(count) else { break };
        let plan = PLANS[usize::from(first as u16)][count];
        let marked = window.iter().rev().fold(0, |later, &word| 2 * later + mark(word));
        let found = (marked + u32::from(LATER_IDS | NOT_PLAIN)) & u32::from(plan);
        if found != 0 {
            if plan == NOT_PLAIN {
                break;
            }
            if found != u32::from(LATER_IDS)
                || current[WINDOW + 1..].iter().any(|&word| mark(word) != 0)
            {
                return (rest, Some((plan, marked)));
            }
        }
        rest = next;
    }
    (rest, None)
}
