//! The one pass over the functions' code, which is most of a module.

use super::calls::{Call, CallGraph, Certainty, Function};
use super::filter::{Selected, filter_plain_code, is_plain};
use super::rules::names_by_location;
use crate::binary::{Id, Instruction, check_end, read_instruction, truncated};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Opcode, OpcodeClass};
use crate::index::{Meaning, Span};
use crate::resource::Declarations;

/// The functions, and the instructions in them that may concern a resource.
#[derive(Default)]
pub(crate) struct Code {
    pub(crate) graph: CallGraph,
    pub(crate) selected: Vec<Selected>,
    /// Where the last instruction ends, and zero padding may start.
    pub(crate) end: usize,
}

/// Fills `code`, which starts empty.
pub(crate) fn scan(words: &[u32], declarations: &mut Declarations, code: &mut Code) -> Result<()> {
    let Code { graph, selected, end } = code;
    if declarations.has_tracked_variables {
        *selected = Vec::with_capacity((words.len() - declarations.end) / 20 + 16);
    }
    let mut scanner = Scanner { declarations, graph, selected, open: None };
    let mut offset = scanner.declarations.end;
    while let Some(instruction) = read_instruction(words, offset) {
        scanner.visit(instruction)?;
        offset = instruction.end();
        if scanner.open.is_some() {
            let marks = scanner.declarations.leads_to_resource.marks_mut();
            offset = filter_plain_code(words, offset, marks, scanner.selected);
        }
    }
    check_end(words, offset)?;
    if let Some(function) = scanner.open {
        let name = scanner.declarations.index.describe(words, function.id);
        return Err(truncated(format!("function {name} has no end"), offset));
    }
    *end = offset;
    Ok(())
}

struct Scanner<'d> {
    declarations: &'d mut Declarations,
    graph: &'d mut CallGraph,
    selected: &'d mut Vec<Selected>,
    /// The function whose end is still to come.
    open: Option<Function>,
}

impl Scanner<'_> {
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
            (_, Some(_)) if is_plain(opcode) => false,
            _ if is_declaration(opcode) => return Err(out_of_place(instruction)),
            (_, None) => return self.declarations.index.define_result(instruction),
            _ => {
                self.add_possible_calls(instruction);
                names_by_location(opcode).is_some()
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
fn out_of_place(instruction: Instruction<'_>) -> Error {
    instruction
        .error(ErrorKind::Malformed, "this instruction is out of place: check with `spirv-val`")
}
