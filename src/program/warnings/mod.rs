//! What is valid in a program, and almost surely a mistake.

mod varyings;

use std::collections::BTreeMap;
use std::fmt;

use spirv::ExecutionMode;

use super::link::blocks;
use super::link::stages::{self, Chain, by_pipeline};
use super::{LinkedStage, Program};
use crate::error::{excerpt, quoted};
use crate::grammar::Enumerant;
use crate::pipeline::stages::modes::overruled_spacing;
use crate::reflect::EntryPoint;
use crate::reflect::usage::handles::samplings;
use crate::vulkan::Stage;

/// The warnings of a program with code.
pub(super) fn find(program: &Program) -> Vec<Warning> {
    let entries: Vec<_> = program.stages().iter().filter_map(LinkedStage::entry).collect();
    let mut warnings = Vec::new();
    // Linking has made this chain and compared the blocks already, so neither fails.
    for (producer, consumer) in Chain::of(&entries).iter().flat_map(Chain::pairs) {
        varyings::check(producer, consumer, &mut warnings);
        if producer.stage == Stage::TessellationControl {
            if let Some(spacing) = overruled_spacing(producer.entry, consumer.entry) {
                warnings.push(Warning::OverruledSpacing { spacing: spacing.into() });
            }
        }
    }
    warnings.extend(blocks::check(program).unwrap_or_default().warnings);
    stages::warn_of_unsent(&entries, &mut warnings);
    for pipeline in by_pipeline(&entries) {
        warn_of_mixed_samplers(&pipeline, &mut warnings);
    }
    warnings
}

/// A sampler either compares depths or does not, so one of two such uses gives undefined values.
fn warn_of_mixed_samplers(pipeline: &[EntryPoint<'_>], warnings: &mut Vec<Warning>) {
    // By descriptor, the first stage that samples with a comparison, and the first without.
    let mut users = BTreeMap::<_, [Option<Stage>; 2]>::new();
    for &entry in pipeline {
        for binding in entry.bindings() {
            for (element, compares) in samplings(entry, binding) {
                let stages = users.entry((binding.set(), binding.binding(), element)).or_default();
                let first = &mut stages[usize::from(!compares)];
                *first = first.or(entry.stage());
            }
        }
    }
    for ((set, binding, element), stages) in users {
        if let [Some(with), Some(without)] = stages {
            warnings.push(Warning::MixedSampler { set, binding, element, stages: [with, without] });
        }
    }
}

/// A name as a warning keeps it. One long name may stand in thousands of warnings.
pub(super) fn kept(name: &str) -> String {
    name.chars().take(256).collect()
}

/// Something in a [`Program`](crate::Program) that Vulkan lets pass, and that is almost surely a mistake.
///
/// `Display` gives a sentence with the cause and the remedy. Names are cut after 256 characters, and
/// may have control characters, which that sentence escapes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Warning {
    /// The stage before has an input's name or semantic at another location. Vulkan goes by
    /// location alone, so the input gets another value.
    #[non_exhaustive]
    CrossedVarying {
        /// The stage that writes, and the stage that reads.
        stages: [Stage; 2],
        /// The input's name or semantic.
        name: String,
        /// Where the first stage has that name, and where the second has it.
        locations: [u32; 2],
        /// The name or semantic of the output that the input gets instead.
        received: String,
    },
    /// The components of an input match those of the outputs before it, but its type does not, as
    /// for `vec2[1]` into `vec2`. Drivers treat that differently.
    #[non_exhaustive]
    VaryingType {
        /// The stage that writes, and the stage that reads.
        stages: [Stage; 2],
        /// The input's name, if it has one.
        name: Option<String>,
        /// The input's first location.
        location: u32,
        /// The type of the output there, and the type of the input, for people.
        types: [String; 2],
    },
    /// Push constants with different names are on the same bytes, so writing one changes the other.
    #[non_exhaustive]
    SharedPushBytes {
        /// A stage that uses each of them.
        stages: [Stage; 2],
        /// The paths of the two members within their blocks.
        names: [String; 2],
        /// The first byte that both use.
        offset: u64,
    },
    /// Two stages use the same bytes of a buffer under different names, so one reads the other's value.
    #[non_exhaustive]
    SharedBufferBytes {
        /// The buffer's set.
        set: u32,
        /// The buffer's number within the set.
        binding: u32,
        /// A stage that uses each of them.
        stages: [Stage; 2],
        /// The paths of the two members within their blocks.
        names: [String; 2],
        /// The first byte that both use.
        offset: u64,
    },
    /// A stage reads an input whose output nothing stores to, so its value is undefined.
    #[non_exhaustive]
    UnwrittenVarying {
        /// The stage that has the output, and the stage that reads.
        stages: [Stage; 2],
        /// The input's name, if it has one.
        name: Option<String>,
        /// The input's location.
        location: u32,
    },
    /// A stage takes a ray payload or callable data of a type that no caller in the program sends.
    #[non_exhaustive]
    UnsentPayload {
        /// The stage that takes it.
        stage: Stage,
        /// The name of its entry point.
        entry_point: String,
        /// The variable's name, if it has one.
        name: Option<String>,
        /// Its type, for people.
        ty: String,
    },
    /// One sampler is used both with and without a depth comparison, and can serve only one of them.
    #[non_exhaustive]
    MixedSampler {
        /// The sampler's set.
        set: u32,
        /// The sampler's number within the set.
        binding: u32,
        /// Its element in an array; 0 outside one.
        element: u32,
        /// A stage that compares, and one that does not. They may be the same.
        stages: [Stage; 2],
    },
    /// A set that pipelines of a bundle share does not stay bound between them, as a lower set differs.
    #[non_exhaustive]
    DisturbedSet {
        /// The shared set.
        set: u32,
        /// The lowest set that differs.
        lower_set: u32,
    },
    /// Pipelines of a bundle reach a struct of one name through pointers, and lay it out differently.
    #[non_exhaustive]
    StructLayouts {
        /// The source's name for the struct.
        name: String,
        /// One difference, for people.
        difference: String,
    },
    /// The control stage asks for fractional spacing, and Slang has given the evaluation stage equal
    /// spacing, as it always does. Which of them counts is up to the driver.
    #[non_exhaustive]
    OverruledSpacing {
        /// The control stage's mode.
        spacing: Enumerant<ExecutionMode>,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CrossedVarying { stages, name, locations: [written, read], received } => {
                let [writer, reader] = stages.map(Stage::the_stage);
                write!(
                    f,
                    "{reader} reads {} at location {read}, where {writer} has {}; that stage has it at location {written}: give it the same location in both",
                    quoted(name),
                    quoted(received)
                )
            }
            Self::VaryingType { stages, name, location, types: [output, input] } => {
                let [writer, reader] = stages.map(Stage::the_stage);
                let name = name.as_deref().map_or("an input".to_owned(), quoted);
                write!(
                    f,
                    "{reader} takes {name} at location {location} as {}, where {writer} has {}: drivers differ in whether that matches, so declare both alike",
                    excerpt(input),
                    excerpt(output)
                )
            }
            Self::UnwrittenVarying { stages, name, location } => {
                let [writer, reader] = stages.map(Stage::the_stage);
                let name = name.as_deref().map_or("an input".to_owned(), quoted);
                write!(
                    f,
                    "{reader} reads {name} at location {location}, but {writer} never stores to that output: give it a value there"
                )
            }
            Self::UnsentPayload { stage, entry_point, name, ty } => write!(
                f,
                "{} {} takes {} of type {}, which no caller in the program sends: declare it as its caller does",
                stage.the_stage(),
                quoted(entry_point),
                name.as_deref().map_or("a payload".to_owned(), quoted),
                excerpt(ty)
            ),
            Self::MixedSampler { set, binding, element, stages } => {
                let [with, without] = stages.map(Stage::the_stage);
                write!(
                    f,
                    "the sampler at set {set}, binding {binding}, element {element} is used with a depth comparison in {with}, and without one in {without}, so one of them gets undefined values: use two samplers"
                )
            }
            Self::DisturbedSet { set, lower_set } => write!(
                f,
                "set {set} is shared, but set {lower_set} differs, so set {set} must be bound again after a change of pipeline (08600): share set {lower_set} too, or give the shared set the lower number"
            ),
            Self::StructLayouts { name, difference } => write!(
                f,
                "the struct {} behind pointers has two layouts, as {difference}: declare it once for both (if they are different things, say `allow_struct_layouts`)",
                quoted(name)
            ),
            Self::OverruledSpacing { spacing } => write!(
                f,
                "the tessellation-control stage has {spacing}, but Slang has given the evaluation stage SpacingEqual, and drivers differ in what they make of that: use `partitioning(\"integer\")`, or change the mode in the binary"
            ),
            Self::SharedBufferBytes { set, binding, stages, names: [one, other], offset } => {
                let [first, second] = stages.map(Stage::the_stage);
                write!(
                    f,
                    "at set {set}, binding {binding}, {} of {first} and {} of {second} are both at byte {offset}, so they are one value: give them different offsets or one name (if that is meant, say `allow_aliasing`)",
                    quoted(one),
                    quoted(other)
                )
            }
            Self::SharedPushBytes { stages, names: [one, other], offset } => {
                let [first, second] = stages.map(Stage::the_stage);
                write!(
                    f,
                    "the push constants {} of {first} and {} of {second} are both at byte {offset}, so writing one changes the other: give them different offsets or one name (if that is meant, say `allow_push_aliasing`)",
                    quoted(one),
                    quoted(other)
                )
            }
        }
    }
}
