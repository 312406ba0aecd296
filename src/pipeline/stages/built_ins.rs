//! Matches the built-in inputs of a stage before the rasterizer with the outputs before it.

use spirv::{BuiltIn, StorageClass};

use super::feeds::Side;
use crate::error::{Detail, Mismatch, StageVariable, listed};
use crate::reflect::interface::listing;
use crate::reflect::{Enumerant, InterfaceVariable, Type};
use crate::types::Length;

/// The built-ins that come from the stage before, and not from a fixed function.
const PER_VERTEX: [BuiltIn; 4] =
    [BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

pub(super) fn compare(producer: Side<'_>, consumer: Side<'_>, findings: &mut Vec<Detail>) {
    let blocks = (block(producer, StorageClass::Output), block(consumer, StorageClass::Input));
    if let (Some(output), Some(input)) = blocks {
        if !members(output).eq(members(input)) {
            let (input, output) =
                (describe_block(consumer, input), describe_block(producer, output));
            let (output, cause) = (Some(output), Mismatch::Type);
            return findings.push(Detail::BuiltInMismatch { input, output, cause });
        }
    }
    // Compilers declare built-ins that nothing reads, so only one that is read needs a source.
    for built_in in PER_VERTEX {
        let Some(input) = find(consumer, StorageClass::Input, built_in) else { continue };
        let output = find(producer, StorageClass::Output, built_in);
        let cause = match output {
            None => Mismatch::Missing,
            Some(output) if length(output.ty) < length(input.ty) => Mismatch::TooShort,
            Some(_) => continue,
        };
        if input.is_read() {
            let describe = |side: Side<'_>, found: Declared<'_>| {
                let description = format!("{built_in:?} of type {}", found.ty);
                found.variable.variable.in_stage(side.stage, description)
            };
            let output = output.map(|output| describe(producer, output));
            findings.push(Detail::BuiltInMismatch {
                input: describe(consumer, input),
                output,
                cause,
            });
        }
    }
}

fn members(block: InterfaceVariable<'_>) -> impl Iterator<Item = Enumerant<BuiltIn>> {
    block.members().map_while(|member| member.built_in())
}

fn block(side: Side<'_>, class: StorageClass) -> Option<InterfaceVariable<'_>> {
    listing::listed(side.entry, class).find(|&variable| members(variable).next().is_some())
}

fn describe_block(side: Side<'_>, block: InterfaceVariable<'_>) -> StageVariable {
    let names = listed(members(block).map(|built_in| built_in.to_string()));
    block.variable.in_stage(side.stage, format!("the block {{{names}}}"))
}

/// A built-in, as a variable of its own or as a member of the block.
#[derive(Clone, Copy)]
struct Declared<'m> {
    variable: InterfaceVariable<'m>,
    member: Option<u32>,
    /// For one vertex.
    ty: Type<'m>,
}

impl Declared<'_> {
    fn is_read(self) -> bool {
        let usage = self.variable.entry.usage(self.variable);
        self.member.map_or(!usage.access().is_empty(), |index| {
            usage.member_indices().any(|used| used == index)
        })
    }
}

fn find(side: Side<'_>, class: StorageClass, wanted: BuiltIn) -> Option<Declared<'_>> {
    let alone = listing::listed(side.entry, class)
        .find(|variable| variable.built_in().is_some_and(|own| own == wanted))
        .map(|variable| Declared { variable, member: None, ty: variable.vertex_type() });
    alone.or_else(|| {
        let variable = block(side, class)?;
        let member = variable.members().nth(members(variable).position(|own| own == wanted)?)?;
        Some(Declared { variable, member: Some(member.member().index()), ty: member.ty() })
    })
}

fn length(ty: Type<'_>) -> Option<u64> {
    ty.dimensions().next().and_then(Length::fixed)
}
