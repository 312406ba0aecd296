//! The instruction table: for each id, its definition and decorations.

mod annotations;
mod id_map;

use std::sync::OnceLock;

pub(crate) use self::annotations::{Annotation, AnnotationList, Key};
pub(crate) use self::id_map::{IdFilter, IdMap};
use crate::binary::{
    Context, HEADER_WORDS, Id, Instruction, TypeId, check_not_header, instruction_at, instructions,
    text,
};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::grammar::Opcode;
use crate::limits::Budget;
use crate::op;

/// The rows `start..end` of a flat table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn of<T>(self, table: &[T]) -> &[T] {
        table.get(self.range()).unwrap_or_default()
    }
}

/// Word offsets into the module, so that the table borrows nothing.
pub(crate) struct Index {
    slots: IdMap<IdRow>,
    annotations: Vec<Annotation>,
    /// For the copies that decoration groups make.
    group_budget: Budget,
    /// The words from the first name to the end of the last.
    names: Span,
    /// Whether any id is decorated `NonUniform`.
    pub(crate) has_non_uniform: bool,
    /// Whether any id was ever [`Meaning::Guessed`].
    pub(crate) has_guesses: bool,
    /// Reading skips most values in code. This has every id, for callers that ask for one.
    all_definitions: OnceLock<IdMap<u32>>,
}

/// What is known of one id.
#[derive(Clone, Copy, Default)]
struct IdRow {
    /// The offset of its instruction. Offset 0 is the header, so it stands for "none".
    definition: u32,
    annotations: AnnotationList,
    /// A packed [`Meaning`].
    meaning: u32,
}

/// What a later pass has made of an id, with its row in that pass's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    None,
    Type(u32),
    Variable(u32),
    Function(u32),
    /// A constant whose value is not simply in its words.
    Computed(u32),
    ExtSet(ExtSet),
    /// Perhaps the result of an unknown opcode.
    Guessed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExtSet {
    GlslStd450,
    NonSemantic,
    Other,
}

impl Meaning {
    /// A meaning is packed in one word: the variant above, and a row in these low bits. The limit
    /// on a module's size keeps every row within them.
    const ROW_BITS: u32 = 28;

    #[inline]
    fn pack(self) -> u32 {
        let (tag, row) = match self {
            Self::None => (0, 0),
            Self::Type(row) => (1, row),
            Self::Variable(row) => (2, row),
            Self::Function(row) => (3, row),
            Self::Computed(row) => (4, row),
            Self::Guessed => (5, 0),
            Self::ExtSet(ExtSet::GlslStd450) => (6, 0),
            Self::ExtSet(ExtSet::NonSemantic) => (7, 0),
            Self::ExtSet(ExtSet::Other) => (8, 0),
        };
        debug_assert!(row >> Self::ROW_BITS == 0);
        tag << Self::ROW_BITS | row
    }

    #[inline]
    fn unpack(packed: u32) -> Self {
        let row = packed & ((1 << Self::ROW_BITS) - 1);
        match packed >> Self::ROW_BITS {
            1 => Self::Type(row),
            2 => Self::Variable(row),
            3 => Self::Function(row),
            4 => Self::Computed(row),
            5 => Self::Guessed,
            6 => Self::ExtSet(ExtSet::GlslStd450),
            7 => Self::ExtSet(ExtSet::NonSemantic),
            8 => Self::ExtSet(ExtSet::Other),
            _ => Self::None,
        }
    }
}

impl Index {
    pub(crate) fn new(words: &[u32]) -> Self {
        Self {
            slots: IdMap::for_module(words),
            annotations: Vec::with_capacity((words.len() / 64).clamp(40, 256)),
            group_budget: Budget::for_expansion(words.len()),
            names: Span::default(),
            has_non_uniform: false,
            has_guesses: false,
            all_definitions: OnceLock::new(),
        }
    }

    /// Records that `instruction` defines `id`, and returns the id's annotations.
    #[inline]
    pub(crate) fn define(
        &mut self,
        id: impl Into<Id>,
        instruction: Instruction<'_>,
        meaning: Meaning,
    ) -> Result<AnnotationList> {
        let id = id.into();
        let slot = self.slots.get_mut(id.0);
        if slot.definition != 0 || id.0 == 0 {
            return Err(redefined(id, slot.definition, instruction));
        }
        slot.definition = instruction.offset();
        slot.meaning = meaning.pack();
        Ok(slot.annotations)
    }

    /// Records the result of an instruction that reflection has no other interest in.
    #[inline]
    pub(crate) fn define_result(&mut self, instruction: Instruction<'_>) -> Result<()> {
        match instruction.result_id() {
            Some(id) => self.define(id, instruction, Meaning::None).map(drop),
            None if instruction.opcode().shape().is_known() => Ok(()),
            None => self.guess_result(instruction),
        }
    }

    /// An unknown opcode may define a type or a value. A real definition overrides the guess.
    #[cold]
    fn guess_result(&mut self, instruction: Instruction<'_>) -> Result<()> {
        check_not_header(instruction)?;
        // The result is in word 1, unless that is a result type.
        let has_result_type =
            matches!(self.meaning(Id(instruction.word(1))), Meaning::Type(_) | Meaning::Guessed);
        let id = Id(instruction.word(if has_result_type { 2 } else { 1 }));
        if id.0 != 0 && !self.is_defined(id) && self.meaning(id) == Meaning::None {
            self.set_meaning(id, Meaning::Guessed);
            self.has_guesses = true;
        }
        Ok(())
    }

    /// Takes `OpExtInstImport`.
    pub(crate) fn import(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let import: op::ExtInstImport<'_> = instruction.require()?;
        let set = match import.name.to_bytes() {
            b"GLSL.std.450" => ExtSet::GlslStd450,
            b"DebugInfo" | b"OpenCL.DebugInfo.100" => ExtSet::NonSemantic,
            name if name.starts_with(b"NonSemantic.") => ExtSet::NonSemantic,
            _ => ExtSet::Other,
        };
        self.define(import.result, instruction, Meaning::ExtSet(set)).map(drop)
    }

    /// Whether it is an extended instruction that has no effect on what the shader does.
    #[inline]
    pub(crate) fn is_non_semantic(&self, instruction: Instruction<'_>) -> bool {
        (instruction.decode::<op::ExtInst<'_>>())
            .is_some_and(|call| self.meaning(call.set) == Meaning::ExtSet(ExtSet::NonSemantic))
    }

    pub(crate) fn set_meaning(&mut self, id: impl Into<Id>, meaning: Meaning) {
        self.slots.get_mut(id.into().0).meaning = meaning.pack();
    }

    #[inline]
    pub(crate) fn meaning(&self, id: impl Into<Id>) -> Meaning {
        Meaning::unpack(self.slots.get(id.into().0).meaning)
    }

    #[inline]
    pub(crate) fn type_row(&self, id: TypeId) -> Option<u32> {
        let Meaning::Type(row) = self.meaning(id) else { return None };
        Some(row)
    }

    #[inline]
    pub(crate) fn variable_row(&self, id: Id) -> Option<u32> {
        let Meaning::Variable(row) = self.meaning(id) else { return None };
        Some(row)
    }

    #[inline]
    pub(crate) fn function_row(&self, id: Id) -> Option<u32> {
        let Meaning::Function(row) = self.meaning(id) else { return None };
        Some(row)
    }

    #[inline]
    pub(crate) fn is_defined(&self, id: impl Into<Id>) -> bool {
        self.slots.get_ref(id.into().0).is_some_and(|slot| slot.definition != 0)
    }

    /// Whether it is defined, or may be by an unknown opcode.
    pub(crate) fn may_be_defined(&self, id: impl Into<Id> + Copy) -> bool {
        self.is_defined(id) || matches!(self.meaning(id), Meaning::Guessed)
    }

    /// The definition of a declaration or a function; for a value in code it may be missing.
    #[inline]
    pub(crate) fn definition<'w>(
        &self,
        words: &'w [u32],
        id: impl Into<Id>,
    ) -> Option<Instruction<'w>> {
        match self.slots.get(id.into().0).definition {
            0 => None,
            offset => instruction_at(words, offset),
        }
    }

    /// The definition of any id. The first use may take a pass over the module.
    #[inline]
    pub(crate) fn any_definition<'w>(&self, words: &'w [u32], id: Id) -> Option<Instruction<'w>> {
        if let Some(indexed) = self.definition(words, id) {
            return Some(indexed);
        }
        match self.all_definitions.get_or_init(|| all_definitions(words)).get(id.0) {
            0 => None,
            offset => instruction_at(words, offset),
        }
    }

    #[inline]
    pub(crate) fn type_of(&self, words: &[u32], value: impl Into<Id>) -> Option<TypeId> {
        self.any_definition(words, value.into())?.result_type()
    }

    /// The error for an operand that should be a `wanted`, and is undefined or something else.
    #[cold]
    pub(crate) fn not_a(&self, wanted: &str, id: impl Into<Id>, user: Instruction<'_>) -> Error {
        let id = id.into();
        let fault = if self.is_defined(id) { "is something else" } else { "is not defined" };
        user.error(ErrorKind::InvalidId, format!("{id} should be {wanted} but {fault}"))
    }

    /// Adds what is needed to split and print the instruction's literals.
    pub(crate) fn with_context<'w>(
        &self,
        words: &'w [u32],
        instruction: Instruction<'w>,
    ) -> Instruction<'w> {
        let set = instruction.decode().map(|call: op::ExtInst<'_>| self.meaning(call.set));
        let context = match instruction.opcode() {
            Opcode::Constant | Opcode::SpecConstant => {
                self.number_context(words, instruction.result_type())
            }
            Opcode::Switch => {
                let selector = Id(instruction.word(1));
                self.number_context(words, self.type_of(words, selector))
            }
            Opcode::ExtInst if set == Some(Meaning::ExtSet(ExtSet::GlslStd450)) => {
                Context::GlslStd450
            }
            _ => Context::None,
        };
        instruction.with_context(context)
    }

    /// How literal numbers of a type are read.
    fn number_context(&self, words: &[u32], ty: Option<TypeId>) -> Context {
        let Some(ty) = ty.and_then(|ty| self.definition(words, ty)) else { return Context::None };
        if let Some(int) = ty.decode::<op::TypeInt>() {
            return match (int.width > 32, int.signed) {
                (false, false) => Context::None,
                (false, true) => Context::Signed,
                (true, false) => Context::WideUnsigned,
                (true, true) => Context::WideSigned,
            };
        }
        // A float with an encoding is not an IEEE 754 one, and is shown as its bits.
        match ty.decode() {
            Some(op::TypeFloat { encoding: None, width: 16, .. }) => Context::Half,
            Some(op::TypeFloat { encoding: None, .. }) => Context::Float,
            _ => Context::None,
        }
    }

    /// Checks an `OpName` or `OpMemberName`, whose text starts at the word `text_start`, and
    /// extends the part of the module that has names to it.
    #[inline]
    pub(crate) fn note_name(&mut self, name: Instruction<'_>, text_start: usize) -> Result<()> {
        name.check_string(text_start)?;
        if !self.has_names() {
            self.names.start = name.offset();
        }
        self.names.end = name.end() as u32;
        Ok(())
    }

    pub(crate) fn has_names(&self) -> bool {
        self.names.end != 0
    }

    /// Every `OpName` and `OpMemberName` among the declarations.
    pub(crate) fn names<'w>(&self, words: &'w [u32]) -> impl Iterator<Item = Instruction<'w>> {
        instructions(&words[..self.names.range().end], self.names.start)
            .filter(|it| matches!(it.opcode(), Opcode::Name | Opcode::MemberName))
    }

    /// The name and id for a message. It goes through all names, so it suits only the one error
    /// that ends reading.
    #[cold]
    pub(crate) fn describe(&self, words: &[u32], id: Id) -> String {
        let names = self.names(words).filter_map(|it| it.decode::<op::Name<'_>>());
        let own = names.filter(|it| it.target == id).last();
        name_and_id(own.and_then(|it| text(it.name)), id)
    }
}

fn all_definitions(words: &[u32]) -> IdMap<u32> {
    let mut offsets = IdMap::for_module(words);
    for instruction in instructions(words, HEADER_WORDS as u32) {
        if let Some(id) = instruction.result_id() {
            *offsets.get_mut(id.0) = instruction.offset();
        }
    }
    offsets
}

/// The error for a definition of id 0, or of an id that the word at `first` has defined already.
#[cold]
fn redefined(id: Id, first: u32, instruction: Instruction<'_>) -> Error {
    let cause = match first {
        0 => "0 is not a valid id".to_owned(),
        _ => format!("{id} is defined twice, first at word {first}"),
    };
    instruction.error(ErrorKind::InvalidId, cause)
}

/// For a message: "`camera` (%12)", or "%12" without a name.
pub(crate) fn name_and_id(name: Option<&str>, id: Id) -> String {
    name.map_or(id.to_string(), |name| format!("{} ({id})", quoted(name)))
}
