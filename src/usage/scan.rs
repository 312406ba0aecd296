//! The one pass over the functions' code, which is most of a module.
//!
//! It finds where the functions are and what they call, checks that each instruction is whole and
//! in its place, and selects instructions for the tracer. Inside a function, the scanner and the
//! [filter](super::filter) take turns: the filter runs on until it meets something out of the
//! ordinary, and the scanner deals with that one instruction.

use super::calls::{Call, CallGraph, Certainty, Function};
use super::filter::{ANY_WORD, Selected, filter_plain_code, is_plain};
use super::located::RayData;
use crate::binary::{Id, Instruction, check_end, read_instruction, truncated};
use crate::error::{Error, ErrorKind, Result};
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
        scanner.visit(instruction)?;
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
    fn visit(&mut self, instruction: Instruction<'_>) -> Result<()> {
        match self.open {
            Some(function) => self.visit_in_function(function, instruction),
            None => self.visit_between_functions(instruction),
        }
    }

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
