//! Matches the built-in inputs of a stage before the rasterizer with the outputs before it.

use spirv::{BuiltIn, StorageClass};

use super::feeds::Side;
use crate::error::{Detail, Mismatch, StageVariable, listed};
use crate::grammar::Enumerant;
use crate::reflect::interface::listing;
use crate::reflect::{InterfaceVariable, Type};
use crate::types::Length;
use crate::vulkan::Stage;

/// The built-ins that come from the stage before, and not from a fixed function.
const PER_VERTEX: [BuiltIn; 4] =
    [BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

/// Adds a finding if the two blocks of built-ins differ, and otherwise one for each built-in that
/// is read without a source.
pub(super) fn compare(producer: Side<'_>, consumer: Side<'_>, findings: &mut Vec<Detail>) {
    match compare_blocks(producer, consumer) {
        Some(finding) => findings.push(finding),
        None => {
            findings.extend(PER_VERTEX.iter().filter_map(|&it| compare_one(producer, consumer, it)))
        }
    }
}

/// If both stages have a block of built-ins, those must have the same members in the same order.
fn compare_blocks(producer: Side<'_>, consumer: Side<'_>) -> Option<Detail> {
    let output = block(producer, StorageClass::Output)?;
    let input = block(consumer, StorageClass::Input)?;
    if members(output).eq(members(input)) {
        return None;
    }
    Some(Detail::BuiltInMismatch {
        input: describe_block(consumer, input),
        output: Some(describe_block(producer, output)),
        cause: Mismatch::Type,
    })
}

fn compare_one(producer: Side<'_>, consumer: Side<'_>, built_in: BuiltIn) -> Option<Detail> {
    let input = find(consumer, StorageClass::Input, built_in)?;
    let output = find(producer, StorageClass::Output, built_in);
    let cause = match output {
        None => Mismatch::Missing,
        Some(output) if length(output.ty) < length(input.ty) => Mismatch::TooShort,
        Some(_) => return None,
    };
    // Compilers declare built-ins that nothing reads, so only one that is read needs a source.
    if !input.is_read() {
        return None;
    }
    Some(Detail::BuiltInMismatch {
        input: input.describe(),
        output: output.map(Declared::describe),
        cause,
    })
}

/// The built-ins that a block's members are. A block has only built-ins, or none.
fn members(block: InterfaceVariable<'_>) -> impl Iterator<Item = Enumerant<BuiltIn>> {
    block.members().map_while(|member| member.built_in())
}

/// The stage's block of built-in inputs or outputs, such as `gl_PerVertex`.
fn block(side: Side<'_>, class: StorageClass) -> Option<InterfaceVariable<'_>> {
    listing::listed(side.entry, class).find(|&variable| members(variable).next().is_some())
}

fn describe_block(side: Side<'_>, block: InterfaceVariable<'_>) -> StageVariable {
    let names = listed(members(block).map(|built_in| built_in.to_string()));
    block.variable.in_stage(side.stage, format!("the block {{{names}}}"))
}

/// A built-in, as a variable of its own or as a member of the block.
#[derive(Clone, Copy)]
pub(super) struct Declared<'m> {
    stage: Stage,
    built_in: BuiltIn,
    variable: InterfaceVariable<'m>,
    member: Option<u32>,
    /// For one vertex.
    ty: Type<'m>,
}

impl Declared<'_> {
    /// For an input, any access is a read.
    fn is_read(self) -> bool {
        let usage = self.variable.entry.usage(self.variable);
        match self.member {
            Some(index) => usage.member_indices().any(|used| used == index),
            None => !usage.access().is_empty(),
        }
    }

    fn describe(self) -> StageVariable {
        let description = format!("{:?} of type {}", self.built_in, self.ty);
        self.variable.variable.in_stage(self.stage, description)
    }
}

/// A built-in among a stage's inputs or outputs.
fn find(side: Side<'_>, class: StorageClass, built_in: BuiltIn) -> Option<Declared<'_>> {
    let stage = side.stage;
    let alone =
        listing::listed(side.entry, class).find(|it| it.built_in() == Some(built_in.into()));
    if let Some(variable) = alone {
        return Some(Declared {
            stage,
            built_in,
            variable,
            member: None,
            ty: variable.vertex_type(),
        });
    }
    let variable = block(side, class)?;
    let member = variable.members().find(|it| it.built_in() == Some(built_in.into()))?;
    Some(Declared {
        stage,
        built_in,
        variable,
        member: Some(member.member().index()),
        ty: member.ty(),
    })
}

/// The length of an array of clip or cull distances; `None` for the other built-ins.
fn length(ty: Type<'_>) -> Option<u64> {
    ty.dimensions().next().and_then(Length::fixed)
}
