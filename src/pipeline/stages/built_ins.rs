//! Matches the built-in inputs of a stage with the outputs before it.

use spirv::{BuiltIn, StorageClass};

use super::feeds::Side;
use crate::error::{Detail, Mismatch, StageVariable, listed};
use crate::grammar::Enumerant;
use crate::reflect::interface::listing;
use crate::reflect::usage::built_ins::used_in;
use crate::reflect::{Access, InterfaceVariable, Type};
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

/// A geometry stage (00740) or a mesh stage (06264) must write the `PrimitiveId` that a fragment
/// stage reads. After any other stage, the rasterizer counts the primitives itself.
pub(super) fn compare_primitive_id(producer: Side<'_>, fragment: Side<'_>) -> Option<Detail> {
    if !matches!(producer.stage, Stage::Geometry | Stage::Mesh) {
        return None;
    }
    let input = find(fragment, StorageClass::Input, BuiltIn::PrimitiveId)?;
    if !input.is_read() {
        return None;
    }
    let output = find(producer, StorageClass::Output, BuiltIn::PrimitiveId);
    let cause = match output {
        None => Mismatch::Missing,
        Some(output) if output.access().contains(Access::WRITE) => return None,
        Some(_) => Mismatch::Unwritten,
    };
    Some(Detail::BuiltInMismatch {
        input: input.describe(),
        output: output.map(Declared::describe),
        cause,
    })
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

/// A built-in, as a variable of its own or as a member of a block.
#[derive(Clone, Copy)]
pub(super) struct Declared<'m> {
    stage: Stage,
    built_in: BuiltIn,
    variable: InterfaceVariable<'m>,
    /// For one vertex.
    ty: Type<'m>,
}

impl Declared<'_> {
    /// What the stage's code does with it.
    fn access(self) -> Access {
        let used =
            used_in(self.variable).into_iter().find(|&(built_in, _)| built_in == self.built_in);
        used.map_or(Access::empty(), |(_, access)| access)
    }

    fn is_read(self) -> bool {
        self.access().contains(Access::READ)
    }

    fn describe(self) -> StageVariable {
        let description = format!("{:?} of type {}", self.built_in, self.ty);
        self.variable.variable.in_stage(self.stage, description)
    }
}

/// A built-in among a stage's inputs or outputs. A mesh stage has two blocks of them.
pub(super) fn find(side: Side<'_>, class: StorageClass, built_in: BuiltIn) -> Option<Declared<'_>> {
    let wanted = Some(Enumerant::from(built_in));
    listing::listed(side.entry, class).find_map(|variable| {
        let ty = if variable.built_in() == wanted {
            variable.vertex_type()
        } else {
            variable.members().find(|member| member.built_in() == wanted)?.ty()
        };
        Some(Declared { stage: side.stage, built_in, variable, ty })
    })
}

/// The length of an array of clip or cull distances; `None` for the other built-ins.
fn length(ty: Type<'_>) -> Option<u64> {
    ty.dimensions().next().and_then(Length::fixed)
}
