//! Skips the code that cannot concern a resource, which is most of it.
//!
//! An id is *marked* if it is a tracked variable, a type that can lead to a resource, or a value of
//! such a type. An instruction is *selected* for the tracer if a marked id is among its operands.
//!
//! The scanner can decide that for any instruction. This file does the same for short, ordinary
//! instructions in a loop that hardly branches, and hands all others back. It always looks up the
//! marks of the [`WINDOW`] words after the opcode, even where they are literals or belong to the
//! next instruction. A [`Plan`], made at compile time, then masks out those that are not ids.

use crate::grammar::Opcode;
use crate::index::IdFilter;

/// An instruction in which a marked id is, or may be, an operand.
#[derive(Clone, Copy)]
pub(crate) struct Selected {
    pub(super) offset: u32,
    /// Bit `n` is clear if word `n` is certain not to be a marked id.
    pub(super) marked_words: u32,
}

/// The value of [`Selected::marked_words`] that rules out no word.
pub(super) const ANY_WORD: u32 = u32::MAX;

/// The operands that the loop looks at in one go, so that it need not branch on their number.
/// Operand 0 is the word after the opcode.
const WINDOW: usize = 5;

/// What the loop does with one opcode and word count. Bit `n` below [`WINDOW`] is set if operand
/// `n` is present and may be an id. The bits above those are the flags below.
type Plan = u8;
/// The bits of the operands in the window.
const IN_WINDOW: Plan = (1 << WINDOW) - 1;
/// Operands after the window may be ids.
const LATER_IDS: Plan = 1 << WINDOW;
/// Operand 0 is a result type, and operand 1 the result.
const HAS_VALUE: Plan = 1 << 6;
/// Leave it to the scanner: it is not plain code, or it lacks an operand.
const NOT_PLAIN: Plan = 1 << 7;

/// The most words in an instruction that has a plan. It is one less than a power of two.
const LONGEST: usize = 15;
/// The opcodes that have a plan are below this power of two.
const OPCODES: usize = 512;

/// Whether an opcode is ordinary code, which declares nothing and calls nothing.
#[inline]
pub(super) const fn is_plain(opcode: Opcode) -> bool {
    // The core's code has one run of numbers, but for the decorations in the middle of it.
    let number = opcode.as_raw();
    let is_in_run = number >= Opcode::Variable.as_raw() && number <= Opcode::Unreachable.as_raw();
    let is_decoration =
        number >= Opcode::Decorate.as_raw() && number <= Opcode::GroupMemberDecorate.as_raw();
    let is_other_code =
        matches!(opcode, Opcode::ExtInst | Opcode::Line | Opcode::NoLine | Opcode::CopyLogical);
    ((is_in_run && !is_decoration) || is_other_code) && opcode.shape().is_known()
}

/// By opcode and word count.
static PLANS: [[Plan; LONGEST + 1]; OPCODES] = {
    let mut table = [[NOT_PLAIN; LONGEST + 1]; OPCODES];
    let mut number = 0;
    while number < OPCODES {
        let mut word_count = 0;
        while word_count <= LONGEST {
            table[number][word_count] = plan(Opcode::from_raw(number as u16), word_count);
            word_count += 1;
        }
        number += 1;
    }
    table
};

const fn plan(opcode: Opcode, word_count: usize) -> Plan {
    let shape = opcode.shape();
    if !is_plain(opcode) || word_count < shape.min_words as usize {
        return NOT_PLAIN;
    }
    // In these masks, bit `n` stands for word `n`.
    let result_and_type: u64 = (2 << shape.result_at) - 2;
    let of_unknown_kind = u64::MAX << shape.fixed_words;
    let present = (1 << word_count) - 1;
    let id_words = (result_and_type | shape.input_bits as u64 | of_unknown_kind) & present;

    let id_operands = id_words >> 1;
    let mut plan = id_operands as Plan & IN_WINDOW;
    if id_operands >> WINDOW != 0 {
        plan |= LATER_IDS;
    }
    if shape.result_at == 2 {
        plan |= HAS_VALUE;
    }
    plan
}

/// From `offset` on, selects the instructions that have a marked operand, and marks the values of
/// marked types. Returns the offset of the first instruction that it leaves to the scanner.
///
/// `marks` are those of an [`IdFilter`]: 0 or 1, by the low bits of an id.
#[inline(never)]
pub(super) fn filter_plain_code(
    words: &[u32],
    offset: usize,
    marks: &mut [u8],
    selected: &mut Vec<Selected>,
) -> usize {
    // A large module gets a copy of the loop in which the compiler knows the number of marks, and
    // that every instruction fits in the words that are left. It saves 6% of reflecting such a module.
    if marks.len() == IdFilter::LARGE {
        return filter::<LONGEST>(words, offset, &mut marks[..IdFilter::LARGE], selected);
    }
    filter::<{ WINDOW + 1 }>(words, offset, marks, selected)
}

/// The loop of [`filter_plain_code`]. It stops when fewer than `TAIL` words are left, which must be
/// enough for an opcode and a window.
#[inline]
fn filter<const TAIL: usize>(
    words: &[u32],
    offset: usize,
    marks: &mut [u8],
    selected: &mut Vec<Selected>,
) -> usize {
    /// The bits that the first word of an instruction with a plan may have.
    const WITHIN_TABLE: u32 = (LONGEST as u32) << 16 | (OPCODES as u32 - 1);
    const RESULT_TYPE: Plan = 1 << 0;
    const RESULT: Plan = 1 << 1;

    debug_assert!(marks.len().is_power_of_two());
    let Some(low_bits) = marks.len().checked_sub(1) else { return offset };
    let mut rest = words.get(offset..).unwrap_or_default();
    while rest.len() >= TAIL {
        let first = rest[0];
        let word_count = (first >> 16) as usize;
        let is_cut_off = TAIL < LONGEST && word_count > rest.len();
        if first & !WITHIN_TABLE != 0 || is_cut_off {
            break;
        }
        let plan = PLANS[usize::from(first as u16)][word_count];
        let mark = |word: u32| marks[word as usize & low_bits];
        // Bit `n` is the mark of operand `n`.
        let window = rest[1..=WINDOW].iter().rev().fold(0, |later, &word| later << 1 | mark(word));

        // One test lets most instructions pass: plain, with no marked id, and none after the window.
        let of_note = plan & (window | LATER_IDS | NOT_PLAIN);
        if of_note != 0 {
            let has_value = plan & HAS_VALUE != 0;
            // A result that is marked already may be a resource's id, defined twice. The scanner
            // reports that.
            if plan == NOT_PLAIN || (has_value && of_note & RESULT != 0) {
                break;
            }
            let mut marked_words = u32::from(of_note & IN_WINDOW) << 1;
            let mut later_words = rest[..word_count].iter().skip(WINDOW + 1);
            if of_note & LATER_IDS != 0 && later_words.any(|&word| mark(word) != 0) {
                marked_words |= ANY_WORD << (WINDOW + 1);
            }
            if marked_words != 0 {
                let offset = (words.len() - rest.len()) as u32;
                selected.push(Selected { offset, marked_words });
                if has_value && of_note & RESULT_TYPE != 0 {
                    let result = rest[2];
                    marks[result as usize & low_bits] = 1;
                }
            }
        }
        rest = &rest[word_count..];
    }
    words.len() - rest.len()
}
