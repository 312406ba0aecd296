//! The one pass over the functions' code, which is most of a module.

use super::calls::{Call, CallGraph, Certainty, Function};
use crate::binary::{Id, Instruction, check_end, read_instruction, truncated};
use crate::error::{ErrorKind, Result};
use crate::grammar::{Opcode, OpcodeClass};
use crate::index::{Meaning, Span};
use crate::resource::Declarations;

/// The functions, and the instructions in them that may concern a resource.
pub(crate) struct Code {
    pub(crate) graph: CallGraph,
    pub(crate) selected: Vec<Selected>,
    /// Where the last instruction ends, and zero padding may start.
    pub(crate) end: usize,
}

/// An instruction in which a marked id is, or may be, an operand.
#[derive(Clone, Copy)]
pub(crate) struct Selected {
    pub(super) offset: u32,
    /// Bit `n` is clear if word `n` is no marked id.
    pub(super) marked_words: u32,
}

pub(crate) fn scan(words: &[u32], declarations: &mut Declarations) -> Result<Code> {
    let code_words = words.len() - declarations.end;
    let mut scanner = Scanner {
        graph: CallGraph::default(),
        selected: Vec::with_capacity(if declarations.has_resources {
            code_words / 20 + 16
        } else {
            0
        }),
        open: None,
        declarations,
    };
    let mut offset = scanner.declarations.end;
    while let Some(instruction) = read_instruction(words, offset) {
        scanner.visit(instruction)?;
        offset = instruction.end();
        if scanner.open.is_some() {
            offset = scanner.run_through_plain_code(words, offset)?;
        }
    }
    check_end(words, offset)?;
    if let Some(function) = scanner.open {
        let name = scanner.declarations.index.describe(words, function.id);
        return Err(truncated(format!("function {name} has no end"), offset));
    }
    Ok(Code { graph: scanner.graph, selected: scanner.selected, end: offset })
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
/// Leave it to [`Scanner::visit`]: it is no plain code, or it lacks an operand.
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

struct Scanner<'d> {
    declarations: &'d mut Declarations,
    graph: CallGraph,
    selected: Vec<Selected>,
    /// The function whose end is still to come.
    open: Option<Function>,
}

impl Scanner<'_> {
    /// Does what [`Self::visit`] does, for as long as instructions are plain, short and complete.
    /// Returns the offset of the first that is not.
    #[inline(never)]
    fn run_through_plain_code(&mut self, words: &[u32], offset: usize) -> Result<usize> {
        const WITHIN_TABLE: u32 = 15 << 16 | 511;
        let Declarations { index, leads_to_resource, .. } = &mut *self.declarations;
        let marks = leads_to_resource.marks_mut();
        let Some(low_bits) = marks.len().checked_sub(1) else { return Ok(offset) };
        let mut rest = &words[offset..];
        while let Some(&[first, ref window @ ..]) = rest.first_chunk::<{ WINDOW + 1 }>() {
            if first & !WITHIN_TABLE != 0 {
                break;
            }
            let count = (first >> 16) as usize;
            let Some((current, next)) = rest.split_at_checked(count) else { break };
            let plan = PLANS[usize::from(first as u16)][count];
            let mark = |word: u32| marks[word as usize & low_bits];
            let marked =
                window.iter().rev().fold(0, |later, &word| 2 * later + u32::from(mark(word)));
            let found = (marked | u32::from(LATER_IDS | NOT_PLAIN)) & u32::from(plan);
            if found != 0 {
                if plan == NOT_PLAIN {
                    break;
                }
                if found != u32::from(LATER_IDS)
                    || current[WINDOW + 1..].iter().fold(0, |any, &word| any | mark(word)) != 0
                {
                    let offset = (words.len() - rest.len()) as u32;
                    let instruction = Instruction::new(current, offset);
                    // A value of a marked type is marked.
                    if plan & HAS_VALUE != 0 {
                        index.define(Id(window[1]), instruction, Meaning::None)?;
                        marks[window[1] as usize & low_bits] |= mark(window[0]);
                    }
                    self.selected.push(Selected {
                        offset,
                        marked_words: marked << 1 | u32::MAX << (WINDOW + 1),
                    });
                }
            }
            rest = next;
        }
        Ok(words.len() - rest.len())
    }

    #[inline]
    fn visit(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let opcode = instruction.opcode();
        let is_always_selected = match (opcode, self.open) {
            (Opcode::Function, None) => return self.open_function(instruction),
            (Opcode::FunctionEnd, Some(function)) => {
                self.close_function(function, instruction);
                return Ok(());
            }
            (Opcode::FunctionParameter, Some(_)) => true,
            (Opcode::Return, Some(_)) => return Ok(()),
            (Opcode::FunctionCall, Some(_)) => {
                self.add_call(Id(instruction.word(3)), instruction, Certainty::Direct);
                false
            }
            (Opcode::Variable | Opcode::UntypedVariableKHR | Opcode::Function, open)
                if open.is_none() || opcode == Opcode::Function =>
            {
                return Err(out_of_place(instruction));
            }
            _ if is_declaration(opcode) => return Err(out_of_place(instruction)),
            (_, None) => return self.declarations.index.define_result(instruction),
            _ => {
                self.add_possible_calls(instruction);
                false
            }
        };
        self.declarations.index.define_result(instruction)?;
        let marks = &mut self.declarations.leads_to_resource;
        if is_always_selected
            || instruction.words_from(1).iter().any(|&word| marks.may_contain(word))
        {
            self.selected.push(Selected { offset: instruction.offset(), marked_words: u32::MAX });
            if let (Some(result), Some(ty)) = (instruction.result_id(), instruction.result_type()) {
                marks.insert_if(result.0, marks.may_contain(ty.0));
            }
        }
        Ok(())
    }

    fn open_function(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (id, row) = (Id(instruction.word(2)), self.graph.functions.len() as u32);
        let index = &mut self.declarations.index;
        let annotations = index.define(id, instruction, Meaning::Function(row))?;
        index.check_length(annotations, instruction)?;
        let starting_at = |start| Span::new(start, start);
        self.open = Some(Function::new(
            id,
            starting_at(instruction.end()),
            starting_at(self.selected.len()),
            starting_at(self.graph.calls.len()),
        ));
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

    /// Extensions pass functions as operands, and these may be defined further on.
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
    use OpcodeClass::{Annotation, ModeSetting, TypeDeclaration};
    matches!(opcode.class(), Some(Annotation | ModeSetting | TypeDeclaration))
        || matches!(opcode, Opcode::FunctionEnd | Opcode::FunctionParameter | Opcode::FunctionCall)
        || opcode.class() == Some(OpcodeClass::ConstantCreation) && opcode.is_spec_constant()
}

#[cold]
fn out_of_place(instruction: Instruction<'_>) -> crate::error::Error {
    instruction
        .error(ErrorKind::Malformed, "this instruction is out of place: check with `spirv-val`")
}
