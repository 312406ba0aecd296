//! The one pass over the functions' code, which is most of a module.

use super::calls::{Call, CallGraph, Certainty, Function};
use crate::binary::{Id, Instruction, read_instruction, truncated};
use crate::error::{ErrorKind, Result};
use crate::grammar::{Opcode, OpcodeClass};
use crate::index::{Meaning, Span};
use crate::resource::Declarations;

/// The functions, and the instructions in them that may concern a resource.
pub(crate) struct Code {
    pub(crate) graph: CallGraph,
    /// Word offsets. Any word that equals a marked id selects its instruction, so that no mistake
    /// about operands can lose a use; the tracer then applies the grammar.
    pub(crate) selected: Vec<u32>,
    /// Where the last instruction ends, and zero padding may start.
    pub(crate) end: usize,
}

pub(crate) fn scan(words: &[u32], declarations: &mut Declarations) -> Result<Code> {
    let mut scanner = Scanner {
        graph: CallGraph::default(),
        selected: Vec::with_capacity((words.len() - declarations.end) / 24 + 16),
        open: None,
        declarations,
    };
    let mut offset = scanner.declarations.end;
    while let Some(instruction) = read_instruction(words, offset)? {
        scanner.visit(instruction)?;
        offset = instruction.end();
        if scanner.open.is_some() {
            offset = scanner.run_through_plain_code(words, offset);
        }
    }
    if let Some(function) = scanner.open {
        let name = scanner.declarations.index.describe(words, function.id);
        return Err(truncated(format!("function {name} has no end"), offset));
    }
    Ok(Code { graph: scanner.graph, selected: scanner.selected, end: offset })
}

/// For an opcode that needs only the usual treatment: its fewest words and where its result is.
#[derive(Clone, Copy)]
struct Plain {
    min_words: u8,
    result_at: u8,
}

/// No short instruction has this many words, so these go to [`Scanner::visit`].
const NOT_PLAIN: Plain = Plain { min_words: u8::MAX, result_at: 0 };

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
            table[number as usize] =
                Plain { min_words: shape.min_words, result_at: shape.result_at };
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
        let Declarations { index, leads_to_resource, .. } = &mut *self.declarations;
        let (Some(slots), Some(marks)) = (index.slots.dense_mut(), leads_to_resource.dense_mut())
        else {
            return offset;
        };
        while let Some(&first) = words.get(offset) {
            let count = (first >> 16) as usize;
            let Some(plain) = PLAIN.get((first & 0xffff) as usize) else { break };
            let Some(instruction) = words.get(offset..offset + count) else { break };
            if count < usize::from(plain.min_words) || count >= usize::from(u8::MAX) {
                break;
            }
            let is_marked = |word: u32| marks.get(word as usize) == Some(&true);
            let is_selected = instruction[1..].iter().any(|&word| is_marked(word));
            if plain.result_at != 0 {
                let id = instruction[usize::from(plain.result_at)] as usize;
                match slots.get_mut(id) {
                    Some(slot) if slot.definition == 0 && id != 0 => {
                        slot.definition = offset as u32
                    }
                    _ => break,
                }
                if is_selected {
                    marks[id] = is_marked(instruction[1]);
                }
            }
            if is_selected {
                self.selected.push(offset as u32);
            }
            offset += count;
        }
        offset
    }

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
                true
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
        if is_always_selected || instruction.words_from(1).iter().any(|&word| marks.get(word)) {
            self.selected.push(instruction.offset());
            if let Some(result) = instruction.result_id().filter(|_| marks.get(instruction.word(1)))
            {
                *marks.get_mut(result.0) = true;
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
