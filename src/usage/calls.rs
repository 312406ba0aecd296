//! The call graph, and an order of the functions in which callees come first.

use crate::binary::{Id, instruction_at, truncated};
use crate::error::{Error, ErrorKind, Result};
use crate::few::Few;
use crate::index::{Index, Span};
use crate::resource::Declarations;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    pub(super) id: Id,
    /// The function's words in the module, without `OpFunction` and `OpFunctionEnd`.
    pub(super) body: Span,
    pub(super) selected: Span,
    pub(super) calls: Span,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Unseen,
    /// On the current call path, which continues at `caller`.
    Open {
        caller: Option<u32>,
        next_call: u32,
    },
    Ordered,
}

impl Function {
    pub(super) fn new(id: Id, body: Span, selected: Span, calls: Span) -> Self {
        Self { id, body, selected, calls, state: State::Unseen }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Certainty {
    /// `OpFunctionCall`.
    Direct,
    /// An id operand, which is a call if it names a function.
    Operand,
    /// A word of an unknown opcode, which may as well be a literal.
    Guessed,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub(super) target: Id,
    pub(super) site: u32,
    pub(super) certainty: Certainty,
    pub(super) callee: Option<u32>,
}

#[derive(Default)]
pub(crate) struct CallGraph {
    pub(super) functions: Few<Function>,
    pub(super) calls: Vec<Call>,
    /// The functions that entry points reach, each after all that it calls.
    pub(super) order: Few<u32>,
    /// A cycle that may rest on a guessed call: no error, but no order either.
    pub(super) is_doubtful: bool,
}

impl CallGraph {
    /// Resolves every call and entry point to its function, and finds the order.
    pub(crate) fn link(&mut self, words: &[u32], declarations: &Declarations) -> Result<()> {
        let index = &declarations.index;
        for call in &mut self.calls {
            call.callee = index.function_row(call.target);
            if call.callee.is_none() && call.certainty == Certainty::Direct {
                return Err(missing_function(words, index, call.target, call.site));
            }
        }
        for entry in declarations.entries.iter() {
            let root = index
                .function_row(entry.function)
                .ok_or_else(|| missing_function(words, index, entry.function, entry.offset))?;
            self.order_from(root, words, index)?;
        }
        Ok(())
    }

    /// A depth-first search whose stack is threaded through the functions' states.
    fn order_from(&mut self, root: u32, words: &[u32], index: &Index) -> Result<()> {
        let mut current = self.open(root, None).then_some(root);
        while let Some(row) = current {
            let function = &mut self.functions[row as usize];
            let State::Open { caller, next_call } = function.state else { break };
            if next_call == function.calls.end {
                function.state = State::Ordered;
                self.order.push(row);
                current = caller;
                continue;
            }
            function.state = State::Open { caller, next_call: next_call + 1 };
            let Some(callee) = self.calls[next_call as usize].callee else { continue };
            if self.open(callee, Some(row)) {
                current = Some(callee);
            } else if self.functions[callee as usize].state != State::Ordered {
                self.break_cycle(next_call as usize, words, index)?;
            }
        }
        Ok(())
    }

    fn open(&mut self, row: u32, caller: Option<u32>) -> bool {
        let function = &mut self.functions[row as usize];
        let is_new = function.state == State::Unseen;
        if is_new {
            function.state = State::Open { caller, next_call: function.calls.start };
        }
        is_new
    }

    #[cold]
    fn break_cycle(&mut self, closing: usize, words: &[u32], index: &Index) -> Result<()> {
        let call = self.calls[closing];
        if call.certainty == Certainty::Guessed && !self.is_doubtful {
            self.calls[closing].callee = None;
            return Ok(());
        }
        let is_guessed =
            |call: &Call| call.certainty == Certainty::Guessed && call.callee.is_some();
        self.is_doubtful = self.is_doubtful || self.calls.iter().any(is_guessed);
        if self.is_doubtful {
            return Ok(());
        }
        let name = index.describe(words, call.target);
        let message =
            format!("function {name} calls itself, and shaders may not recurse: use a loop");
        Err(Error::new(ErrorKind::RecursiveCall, message).at(call.site))
    }

    pub(super) fn callees(&self, function: u32) -> impl Iterator<Item = u32> {
        self.functions[function as usize]
            .calls
            .of(&self.calls)
            .iter()
            .filter_map(|call| call.callee)
    }
}

#[cold]
fn missing_function(words: &[u32], index: &Index, id: Id, site: u32) -> Error {
    // Functions come last, so an id that is within the bound and undefined was cut off.
    let is_cut_off = !index.is_defined(id) && words.get(3).is_some_and(|&bound| id.0 < bound);
    match instruction_at(words, site) {
        Some(user) if !is_cut_off => index.not_a("a function", id, user),
        _ => truncated(
            format!("function {} is not defined", index.describe(words, id)),
            site as usize,
        ),
    }
}
