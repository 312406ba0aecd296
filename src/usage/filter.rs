//! Skips the code that cannot concern a resource, which is most of it.

use crate::grammar::Opcode;
use crate::index::IdFilter;

/// An instruction in which a marked id is, or may be, an operand.
#[derive(Clone, Copy)]
pub(crate) struct Selected {
    pub(super) offset: u32,
    /// Bit `n` is clear if word `n` is not a marked id.
    pub(super) marked_words: u32,
}

/// The operands that the fast loop looks at in one go, so that it need not branch on their number.
const WINDOW: usize = 5;

/// What the fast loop does with one opcode and word count. Bit `n` below [`WINDOW`] is clear if
/// operand `n` is absent or certain to be a literal.
type Plan = u8;
/// Operands after the window may be ids.
const LATER_IDS: Plan = 1 << WINDOW;
/// It has a result type and a result.
const HAS_VALUE: Plan = 1 << 6;
/// Leave it to the scanner: it is not plain code, or it lacks an operand.
const NOT_PLAIN: Plan = 1 << 7;

/// The most words in an instruction that has a plan.
const LONGEST: usize = 15;

/// Whether an opcode is ordinary code, which declares nothing and calls nothing.
#[inline]
pub(super) const fn is_plain(opcode: Opcode) -> bool {
    let number = opcode.as_raw();
    let is_code = number >= Opcode::Variable.as_raw() && number < Opcode::Decorate.as_raw()
        || number > Opcode::GroupMemberDecorate.as_raw() && number <= Opcode::Unreachable.as_raw()
        || matches!(opcode, Opcode::ExtInst | Opcode::Line | Opcode::NoLine | Opcode::CopyLogical);
    is_code && opcode.shape().is_known()
}

/// By opcode and word count.
static PLANS: [[Plan; LONGEST + 1]; 512] = {
    let mut table = [[NOT_PLAIN; LONGEST + 1]; 512];
    let mut number = 0;
    while number < 512 {
        let opcode = Opcode::from_raw(number);
        let shape = opcode.shape();
        let ids =
            ((2 << shape.result_at) - 2) | shape.input_bits as u64 | u64::MAX << shape.fixed_words;
        let value = if shape.result_at == 2 { HAS_VALUE } else { 0 };
        let mut count = shape.min_words as usize;
        while is_plain(opcode) && count <= LONGEST {
            let present = (ids & ((1 << count) - 1)) >> 1;
            let later = if present >> WINDOW == 0 { 0 } else { LATER_IDS };
            table[number as usize][count] = present as u8 & (LATER_IDS - 1) | later | value;
            count += 1;
        }
        number += 1;
    }
    table
};

/// The hot loop: selects the instructions that have a marked operand, and marks the values of
/// marked types. Returns the offset of the first instruction that it leaves to the scanner.
#[inline(never)]
pub(super) fn filter_plain_code(
    words: &[u32],
    offset: usize,
    marks: &mut [u8],
    selected: &mut Vec<Selected>,
) -> usize {
    if marks.len() == IdFilter::HALF_WORD {
        // A large module gets a loop of its own, in which the two constants spare the masking of
        // ids and the check of each instruction's length.
        return filter::<LONGEST>(words, offset, &mut marks[..IdFilter::HALF_WORD], selected);
    }
    filter::<{ WINDOW + 1 }>(words, offset, marks, selected)
}

/// Stops when fewer than `TAIL` words are left, which must be more than [`WINDOW`].
#[inline(always)]
fn filter<const TAIL: usize>(
    words: &[u32],
    offset: usize,
    marks: &mut [u8],
    selected: &mut Vec<Selected>,
) -> usize {
    const WITHIN_TABLE: u32 = (LONGEST as u32) << 16 | 511;
    const RESULT: Plan = 0b10;
    let Some(low_bits) = marks.len().checked_sub(1) else { return offset };
    let mut rest = words.get(offset..).unwrap_or_default();
    while rest.len() >= TAIL {
        let (first, window) = (rest[0], &rest[1..=WINDOW]);
        let count = (first >> 16) as usize;
        if first & !WITHIN_TABLE != 0 || TAIL < LONGEST && count > rest.len() {
            break;
        }
        let plan = PLANS[usize::from(first as u16)][count];
        let mark = |word: u32| marks[word as usize & low_bits];
        let marked = window.iter().rev().fold(0, |later, &word| later << 1 | mark(word));
        let found = (marked | LATER_IDS | NOT_PLAIN) & plan;
        if found != 0 {
            let has_value = plan & HAS_VALUE != 0;
            // A result that is marked already may be a resource's id, defined twice.
            if plan == NOT_PLAIN || has_value && found & RESULT != 0 {
                break;
            }
            let mut marked_words = u32::from(found & !LATER_IDS) << 1;
            let mut later = rest[..count].iter().skip(WINDOW + 1);
            if found & LATER_IDS != 0 && later.any(|&word| mark(word) != 0) {
                marked_words |= u32::MAX << (WINDOW + 1);
            }
            if marked_words != 0 {
                // The scanner makes room. Without that call, this loop keeps all in registers.
                if selected.len() == selected.capacity() {
                    break;
                }
                selected.push(Selected { offset: (words.len() - rest.len()) as u32, marked_words });
                marks[rest[2] as usize & low_bits] |= found & u8::from(has_value);
            }
        }
        rest = &rest[count..];
    }
    words.len() - rest.len()
}
