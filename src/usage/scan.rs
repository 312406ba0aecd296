//! The one pass over the functions' code, which is most of a module.
//!
//! It finds where the functions are and what they call, checks that each instruction is whole and
//! in its place, and selects instructions for the tracer. Inside a function, the scanner and the
//! *filter* take turns: the filter runs on until it meets something out of the
//! ordinary, and the scanner deals with that one instruction.
//!
//! An id is *marked* if it is a tracked variable, a type that can lead to a resource, or a value of
//! such a type. An instruction is *selected* for the tracer if a marked id is among its operands.
//!
//! The scanner can decide that for any instruction. The filter does the same for short, ordinary
//! instructions in a loop that hardly branches, and hands all others back. It always looks up the
//! marks of the [`WINDOW`] words after the opcode, even where they are literals or belong to the
//! next instruction. A [`Plan`], made at compile time, then masks out those that are not ids.
//! Both read raw words: decoding each instruction into a typed op struct would cost more than all the rest.

use super::calls::{Call, CallGraph, Certainty, Function};
use super::trace::RayData;
use crate::binary::{Id, Instruction, check_end, read_instruction, truncated};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Opcode, OpcodeClass};
use crate::index::{IdFilter, Meaning, Span};
use crate::resource::Declarations;

/// The functions, and the instructions in them that may concern a resource.
pub(crate) struct Code {
    pub(crate) graph: CallGraph,
    pub(crate) selected: Vec<Selected>,
    /// Where the last instruction ends, and zero padding may start.
    pub(crate) end: usize,
}

/// Scans all that follows the declarations. It adds the functions to the index of `declarations`,
/// and marks the values that may lead to a resource.
pub(crate) fn scan(words: &[u32], declarations: &mut Declarations) -> Result<Code> {
    let mut offset = declarations.end;
    let mut selected = Vec::new();
    if declarations.has_tracked_variables {
        // A guess that spares most modules a second allocation.
        selected = Vec::with_capacity((words.len() - offset) / 20 + 16);
    }
    let mut scanner = Scanner { declarations, graph: CallGraph::default(), selected, open: None };
    while let Some(instruction) = read_instruction(words, offset) {
        match scanner.open {
            Some(function) => scanner.visit_in_function(function, instruction)?,
            None => scanner.visit_between_functions(instruction)?,
        }
        offset = instruction.end();
        if scanner.open.is_some() {
            let marks = scanner.declarations.leads_to_resource.marks_mut();
            offset = filter_plain_code(words, offset, marks, &mut scanner.selected);
        }
    }
    check_end(words, offset)?;
    if let Some(function) = scanner.open {
        let name = scanner.declarations.index.describe(words, function.id);
        return Err(truncated(format!("function {name} has no end"), offset));
    }
    Ok(Code { graph: scanner.graph, selected: scanner.selected, end: offset })
}

struct Scanner<'d> {
    declarations: &'d mut Declarations,
    graph: CallGraph,
    selected: Vec<Selected>,
    /// The function whose end is still to come.
    open: Option<Function>,
}

impl Scanner<'_> {
    fn visit_between_functions(&mut self, instruction: Instruction<'_>) -> Result<()> {
        match instruction.opcode() {
            Opcode::Function => self.open_function(instruction),
            Opcode::Variable
            | Opcode::UntypedVariableKHR
            | Opcode::FunctionParameter
            | Opcode::FunctionCall
            | Opcode::FunctionEnd => Err(out_of_place(instruction)),
            opcode if is_declaration(opcode) => Err(out_of_place(instruction)),
            // Debug information may stand here.
            _ => self.declarations.index.define_result(instruction),
        }
    }

    fn visit_in_function(
        &mut self,
        function: Function,
        instruction: Instruction<'_>,
    ) -> Result<()> {
        let opcode = instruction.opcode();
        match opcode {
            Opcode::FunctionEnd => {
                self.close_function(function, instruction);
                return Ok(());
            }
            Opcode::Function => return Err(out_of_place(instruction)),
            Opcode::FunctionCall => {
                let callee = Id(instruction.word(3));
                self.add_call(callee, instruction, Certainty::Direct);
            }
            Opcode::FunctionParameter => {}
            _ if is_plain(opcode) => {}
            _ if is_declaration(opcode) => return Err(out_of_place(instruction)),
            _ => self.add_possible_calls(instruction),
        }
        self.declarations.index.define_result(instruction)?;
        self.select_if_relevant(instruction);
        Ok(())
    }

    /// Does for any instruction what the filter does for plain ones. It takes every word for an id,
    /// which at worst selects an instruction that the tracer then ignores.
    fn select_if_relevant(&mut self, instruction: Instruction<'_>) {
        let opcode = instruction.opcode();
        let marks = &mut self.declarations.leads_to_resource;
        // The tracer counts parameters to know their positions, so it must see all of them. An NV
        // instruction uses a variable without having its id as an operand.
        let is_relevant = opcode == Opcode::FunctionParameter
            || RayData::located_by(opcode).is_some()
            || instruction.words_from(1).iter().any(|&word| marks.may_contain(word));
        if !is_relevant {
            return;
        }
        self.selected.push(Selected { offset: instruction.offset(), marked_words: ANY_WORD });
        if let (Some(result), Some(ty)) = (instruction.result_id(), instruction.result_type()) {
            marks.insert_if(result.0, marks.may_contain(ty.0));
        }
    }

    fn open_function(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let id = Id(instruction.word(2));
        let row = self.graph.functions.len() as u32;
        let index = &mut self.declarations.index;
        let annotations = index.define(id, instruction, Meaning::Function(row))?;
        index.check_length(annotations, instruction)?;
        // `close_function` gives each of these spans its end.

        let starts = [instruction.end(), self.selected.len(), self.graph.calls.len()];
        let [body, selected, calls] = starts.map(|start| Span::new(start, start));
        self.open = Some(Function::new(id, body, selected, calls));
        Ok(())
    }

    fn close_function(&mut self, mut function: Function, end: Instruction<'_>) {
        function.body.end = end.offset();
        function.selected.end = self.selected.len() as u32;
        function.calls.end = self.graph.calls.len() as u32;
        self.graph.functions.push(function);
        self.open = None;
    }

    fn add_call(&mut self, target: Id, site: Instruction<'_>, certainty: Certainty) {
        self.graph.calls.push(Call { target, site: site.offset(), certainty, callee: None });
    }

    /// Extensions pass functions as operands. A function may be defined further on, so every
    /// operand that is still undefined is noted too. Linking the graph drops those that are not.
    fn add_possible_calls(&mut self, instruction: Instruction<'_>) {
        const FIRST_EXTENSION: u16 = 4096;
        let opcode = instruction.opcode();
        let certainty = match opcode.class() {
            None => Certainty::Guessed,
            Some(OpcodeClass::DeviceSideEnqueue) => Certainty::Operand,
            Some(_) if opcode.as_raw() >= FIRST_EXTENSION => Certainty::Operand,
            Some(_) => return,
        };
        if self.declarations.index.is_non_semantic(instruction) {
            return;
        }
        instruction.for_each_input(|id| {
            let index = &self.declarations.index;
            if !index.is_defined(id) || matches!(index.meaning(id), Meaning::Function(_)) {
                self.add_call(id, instruction, certainty);
            }
        });
    }
}

/// Whether reflection would have needed this instruction before the functions.
fn is_declaration(opcode: Opcode) -> bool {
    use OpcodeClass::{Annotation, ConstantCreation, ModeSetting, TypeDeclaration};
    match opcode.class() {
        Some(Annotation | ModeSetting | TypeDeclaration) => true,
        Some(ConstantCreation) => opcode.is_spec_constant(),
        _ => false,
    }
}

#[cold]
fn out_of_place(instruction: Instruction<'_>) -> Error {
    instruction
        .error(ErrorKind::Malformed, "this instruction is out of place: check with `spirv-val`")
}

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
fn filter_plain_code(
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
