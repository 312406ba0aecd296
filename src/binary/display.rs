//! Instructions as one line of text, in the style of `spirv-dis --raw-id`.

use std::fmt::{self, Write};

use super::half::f16_to_f64;
use super::instruction::{Context, Instruction};
use super::operands::Operand;
use crate::error::escaped;
use crate::grammar::OperandKind;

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
