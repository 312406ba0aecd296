//! The operands of any instruction, told apart by the grammar, and as text in the style of `spirv-dis --raw-id`.

use std::ffi::CStr;
use std::fmt::{self, Write};

use super::half::f16_to_f64;
use super::instruction::{Context, Instruction, read_string};
use super::{Id, TypeId};
use crate::error::escaped;
use crate::grammar::{Category, Opcode, OperandKind, OperandSpec, Quantifier};

/// One operand of an [`Instruction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operand<'a> {
    /// The type of the result.
    ResultType(TypeId),
    /// The id that the instruction defines.
    Result(Id),
    /// A reference to an id. All arguments of an extended instruction count as ids.
    Id(Id),
    /// A literal 32-bit integer.
    Integer(u32),
    /// The bits of a literal 32-bit float.
    Float(u32),
    /// A literal as wide as its type, low word first: a constant's value, or a switch case.
    Number(&'a [u32]),
    /// A literal string.
    String(&'a CStr),
    /// The operation of an `OpSpecConstantOp`. Its operands follow.
    Opcode(Opcode),
    /// A value of an enumeration. Its parameters follow.
    Enumerant(OperandKind, u32),
    /// A set of bits. Their parameters follow, from the lowest bit up.
    Mask(OperandKind, u32),
    /// The remaining words, where the grammar lacks the opcode or an enumerant.
    Unknown(&'a [u32]),
}

impl Operand<'_> {
    /// The number of words that it takes.
    pub fn word_count(self) -> usize {
        match self {
            Self::Number(words) | Self::Unknown(words) => words.len(),
            Self::String(string) => string.count_bytes() / 4 + 1,
            _ => 1,
        }
    }
}

/// The iterator of [`Instruction::operands`].
#[derive(Clone, Debug)]
pub struct Operands<'a> {
    instruction: Instruction<'a>,
    /// The words that have not been read.
    rest: &'a [u32],
    /// The opcode's operands that have not been read.
    expected: &'static [OperandSpec],
    /// The parameters of the last enumerant, which come before `expected`.
    parameters: &'static [OperandSpec],
    /// The bits of the last mask whose parameters are still to come.
    mask: Option<(OperandKind, u32)>,
    /// The other half of a pair, such as a switch's value and label, whose first was just read.
    second_of_pair: Option<OperandKind>,
    /// An unknown enumerant may have parameters, so nothing after it can be placed.
    lost: bool,
}

/// Takes the next kind from a list. A repeated operand stays, to take all remaining words.
fn next_in(specs: &mut &'static [OperandSpec]) -> Option<OperandKind> {
    let (spec, rest) = specs.split_first()?;
    if spec.quantifier() != Quantifier::Any {
        *specs = rest;
    }
    Some(spec.kind())
}

impl<'a> Operands<'a> {
    pub(super) fn new(instruction: Instruction<'a>) -> Self {
        Self {
            instruction,
            rest: instruction.words_from(1),
            expected: instruction.opcode().operands(),
            parameters: &[],
            mask: None,
            second_of_pair: None,
            lost: false,
        }
    }

    /// The kind of the next operand; `None` if the grammar cannot tell.
    fn next_kind(&mut self) -> Option<OperandKind> {
        // Go on to the next bit of a mask that has parameters, once the last one's are read.
        while self.parameters.is_empty() {
            let Some((kind, bits @ 1..)) = self.mask else { break };
            let lowest_bit = 1 << bits.trailing_zeros();
            self.parameters = kind.enumerant_parameters(lowest_bit)?;
            self.mask = Some((kind, bits - lowest_bit));
        }
        if self.lost {
            return None;
        }
        let declared = (self.second_of_pair.take())
            .or_else(|| next_in(&mut self.parameters))
            .or_else(|| next_in(&mut self.expected));
        match (declared, self.instruction.opcode()) {
            // These take any number of strings, which the grammar does not say.
            (None, Opcode::DecorateString | Opcode::MemberDecorateString) => {
                Some(OperandKind::LiteralString)
            }
            _ => declared,
        }
    }

    /// Reads an operand that starts with `word`, and notes what it says must follow it.
    fn read(&mut self, kind: OperandKind, word: u32) -> Option<Operand<'a>> {
        use OperandKind as Kind;
        Some(match kind {
            Kind::IdResultType => Operand::ResultType(TypeId(word)),
            Kind::IdResult => Operand::Result(Id(word)),
            Kind::LiteralFloat => Operand::Float(word),
            Kind::LiteralString => Operand::String(read_string(self.rest)?.0),
            Kind::LiteralContextDependentNumber => Operand::Number(self.rest),
            Kind::LiteralSpecConstantOpInteger => {
                let opcode = Opcode::from_raw(word.try_into().ok()?);
                // The operation's operands follow, without its result type and result.
                self.expected = opcode.operands().get(2..).unwrap_or_default();
                Operand::Opcode(opcode)
            }
            Kind::PairLiteralIntegerIdRef => {
                let context = self.instruction.context();
                let wide = matches!(context, Context::WideSigned | Context::WideUnsigned);
                self.second_of_pair = Some(Kind::IdRef);
                Operand::Number(self.rest.get(..1 + usize::from(wide))?)
            }
            Kind::PairIdRefLiteralInteger | Kind::PairIdRefIdRef => {
                let ids = kind == Kind::PairIdRefIdRef;
                self.second_of_pair = Some(if ids { Kind::IdRef } else { Kind::LiteralInteger });
                Operand::Id(Id(word))
            }
            _ => match kind.category() {
                Category::Id => Operand::Id(Id(word)),
                Category::Literal => Operand::Integer(word),
                Category::BitEnum => {
                    self.mask = Some((kind, word));
                    Operand::Mask(kind, word)
                }
                Category::ValueEnum => {
                    match kind.enumerant_parameters(word) {
                        Some([]) => {}
                        Some(parameters) => self.parameters = parameters,
                        None => self.lost = matches!(kind, Kind::Decoration | Kind::ExecutionMode),
                    }
                    Operand::Enumerant(kind, word)
                }
                Category::Composite => return None,
            },
        })
    }
}

impl<'a> Iterator for Operands<'a> {
    type Item = Operand<'a>;

    fn next(&mut self) -> Option<Operand<'a>> {
        let word = *self.rest.first()?;
        let known = self.next_kind().and_then(|kind| self.read(kind, word));
        let operand = known.unwrap_or(Operand::Unknown(self.rest));
        self.rest = self.rest.get(operand.word_count()..).unwrap_or_default();
        Some(operand)
    }
}

impl std::iter::FusedIterator for Operands<'_> {}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_instruction(f, *self, &|f, operand| write_operand(f, operand, self.context()))
    }
}

/// An instruction for an error, with its numbers as words. Every program that reads a module can show
/// one, and printing floats would add 25 KB to it.
pub(super) struct Untyped<'m>(pub(super) Instruction<'m>);

impl fmt::Display for Untyped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_instruction(f, self.0, &write_untyped_operand)
    }
}

fn write_instruction(
    f: &mut fmt::Formatter<'_>,
    instruction: Instruction<'_>,
    write_operand: &dyn Fn(&mut fmt::Formatter<'_>, Operand<'_>) -> fmt::Result,
) -> fmt::Result {
    if let Some(result) = instruction.result_id() {
        write!(f, "{result} = ")?;
    }
    write!(f, "{}", instruction.opcode())?;
    for operand in instruction.operands().filter(|it| !matches!(it, Operand::Result(_))) {
        f.write_char(' ')?;
        write_operand(f, operand)?;
    }
    Ok(())
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instruction({self})")
    }
}

/// Without its instruction, a [`Number`](Operand::Number) has no type and prints as unsigned.
impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_operand(f, *self, Context::None)
    }
}

fn write_operand(
    f: &mut fmt::Formatter<'_>,
    operand: Operand<'_>,
    context: Context,
) -> fmt::Result {
    match operand {
        Operand::Integer(value) => match spirv::GlslStd450Op::from_u32(value) {
            Some(name) if context == Context::GlslStd450 => write!(f, "{name:?}"),
            _ => write!(f, "{value}"),
        },
        Operand::Float(bits) => write!(f, "{}", f32::from_bits(bits)),
        Operand::Number(words) => write_number(f, words, context),
        _ => write_untyped_operand(f, operand),
    }
}

fn write_untyped_operand(f: &mut fmt::Formatter<'_>, operand: Operand<'_>) -> fmt::Result {
    match operand {
        Operand::ResultType(id) => write!(f, "{id}"),
        Operand::Result(id) | Operand::Id(id) => write!(f, "{id}"),
        Operand::Integer(value) | Operand::Number(&[value]) => write!(f, "{value}"),
        Operand::Float(bits) => write_raw(f, &[bits]),
        Operand::String(string) => write_string(f, &string.to_string_lossy()),
        Operand::Opcode(opcode) => f.write_str(opcode.to_string().trim_start_matches("Op")),
        Operand::Enumerant(kind, value) | Operand::Mask(kind, value @ 0) => {
            write_enumerant(f, kind, value)
        }
        Operand::Mask(kind, bits) => {
            let set = (0..32).map(|bit| 1 << bit).filter(|bit| bits & bit != 0);
            write_joined(f, set, '|', |f, bit| write_enumerant(f, kind, bit))
        }
        Operand::Number(words) | Operand::Unknown(words) => write_raw(f, words),
    }
}

fn write_joined<T>(
    f: &mut fmt::Formatter<'_>,
    items: impl Iterator<Item = T>,
    separator: char,
    write_item: impl Fn(&mut fmt::Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    for (position, item) in items.enumerate() {
        if position > 0 {
            f.write_char(separator)?;
        }
        write_item(f, item)?;
    }
    Ok(())
}

/// `!n` is the assembler's notation for a raw word.
fn write_raw(f: &mut fmt::Formatter<'_>, words: &[u32]) -> fmt::Result {
    write_joined(f, words.iter(), ' ', |f, word| write!(f, "!{word}"))
}

fn write_enumerant(f: &mut fmt::Formatter<'_>, kind: OperandKind, value: u32) -> fmt::Result {
    match kind.enumerant_name(value) {
        Some(name) => f.write_str(name),
        None => write!(f, "{value}"),
    }
}

fn write_number(f: &mut fmt::Formatter<'_>, words: &[u32], context: Context) -> fmt::Result {
    let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    match (context, words) {
        (Context::Half, &[word]) => write!(f, "{}", f16_to_f64(word as u16)),
        (Context::Float, &[word]) => write!(f, "{}", f32::from_bits(word)),
        (Context::Float, &[low, high]) => write!(f, "{}", f64::from_bits(join(low, high))),
        (Context::Signed, &[word]) => write!(f, "{}", word as i32),
        (Context::WideSigned, &[low, high]) => {
            write!(f, "{}", join(low, high) as i64)
        }
        (_, &[word]) => write!(f, "{word}"),
        (_, &[low, high]) => write!(f, "{}", join(low, high)),
        _ => write_raw(f, words),
    }
}

/// Unlike `spirv-dis`, this escapes line breaks, so that an instruction stays on one line.
fn write_string(f: &mut fmt::Formatter<'_>, string: &str) -> fmt::Result {
    write!(f, "\"{}\"", escaped(&string.replace('\\', r"\\").replace('"', "\\\"")))
}
