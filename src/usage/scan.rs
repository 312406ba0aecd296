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
    /// Word offsets of the instructions in which a marked id is, or may be, an operand.
    pub(crate) selected: Vec<u32>,
    /// Where the last instruction ends, and zero padding may start.
    pub(crate) end: usize,
}

pub(crate) fn scan(words: &[u32], declarations: &mut Declarations) -> Result<Code> {
    let mut scanner = Scanner {
        graph: CallGraph::default(),
        selected: Vec::with_capacity((words.len() - declarations.end) / 16 + 16),
        open: None,
        declarations,
    };
    let mut offset = scanner.declarations.end;
    while let Some(instruction) = read_instruction(words, offset) {
        scanner.visit(instruction)?;
        offset = instruction.end();
        if scanner.open.is_some() {
            offset = scanner.run_through_plain_code(words, offset);
        }
    }
    check_end(words, offset)?;
    if let Some(function) = scanner.open {
        let name = scanner.declarations.index.describe(words, function.id);
        return Err(truncated(format!("function {name} has no end"), offset));
    }
    Ok(Code { graph: scanner.graph, selected: scanner.selected, end: offset })
}

/// What the fast loop needs to know of an opcode that gets only the usual treatment.
#[derive(Clone, Copy)]
struct Plain {
    min_words: u16,
    result_at: u8,
    /// Bit `n` is clear if word `n` is certain to be the result or a literal. The highest bit
    /// stands for all the words after the window.
    id_bits: u8,
}

/// The words that the fast loop reads at once, so that it need not branch on a word count.
const WINDOW: usize = 6;

/// No instruction in that loop has this many words, so these go to [`Scanner::visit`].
const NOT_PLAIN: Plain = Plain { min_words: u16::MAX, result_at: 0, id_bits: 0 };

/// Code consists of the opcodes from `OpVariable` to `OpUnreachable`, with few exceptions.
static PLAIN: [Plain; 512] = {
    let mut table = [NOT_PLAIN; 512];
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
        if is_code && shape.is_known() {
            let result_type = if shape.result_at == 2 { 0b10 } else { 0 };
            let ids = result_type | shape.input_bits as u64 | u64::MAX << shape.fixed_words;
            let has_later_ids = ids as u32 >> WINDOW != 0;
            let id_bits = ids as u8 & !(u8::MAX << WINDOW) | (has_later_ids as u8) << WINDOW;
            table[number as usize] =
                Plain { min_words: shape.min_words as u16, result_at: shape.result_at, id_bits };
        }
        number += 1;
    }
    table
};

struct Scanner<'d> {
    declarations: &'d mut Declarations,
    graph: CallGraph,
    selected: Vec<u32>,
    /// The function whose end is still to come.
    open: Option<Function>,
}

impl Scanner<'_> {
    /// Does what [`Self::visit`] does, for as long as instructions are plain, sound and have dense
    /// ids. Returns the offset of the first that is not.
    #[inline(never)]
    fn run_through_plain_code(&mut self, words: &[u32], mut offset: usize) -> usize {
        let slots = self.declarations.index.slots.dense_mut();
        let marks = self.declarations.leads_to_resource.marks_mut();
        let Some(low_bits) = marks.len().checked_sub(1) else { return offset };
        while let Some(window) = words.get(offset..).and_then(<[u32]>::first_chunk::<WINDOW>) {
            let count = (window[0] >> 16) as usize;
            let Some(plain) = PLAIN.get((window[0] & 0xffff) as usize) else { break };
            if count < usize::from(plain.min_words) {
                break;
            }
            let mark = |word: u32| u32::from(marks[word as usize & low_bits]);
            let marked =
                window[1..].iter().rev().fold(1, |later, &word| 2 * later + mark(word)) * 2;
            let mut found = marked & u32::from(plain.id_bits);
            if count <= WINDOW {
                found &= (1 << count) - 1;
            } else {
                let Some(later) =
                    words.get(offset + WINDOW..offset + count).filter(|_| count <= 32)
                else {
                    break;
                };
                if found >> WINDOW != 0 && later.iter().all(|&word| mark(word) == 0) {
                    found ^= 1 << WINDOW;
                }
            }
            if plain.result_at != 0 {
                let id = window[usize::from(plain.result_at & 3)] as usize;
                match slots.get_mut(id) {
                    Some(slot) if slot.definition == 0 && id != 0 => {
                        slot.definition = offset as u32
                    }
                    _ => break,
                }
            }
            if found != 0 {
                // A value of a marked type is marked.
                marks[window[2] as usize & low_bits] |= (found >> 1) as u8 & plain.result_at >> 1;
                self.selected.push(offset as u32);
            }
            offset += count;
        }
        offset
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
            self.selected.push(instruction.offset());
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
