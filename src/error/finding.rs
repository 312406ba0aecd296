//! The kinds of finding that linking has, and what a finding about execution modes is about.

use std::fmt;

/// A kind of finding of [`link`](crate::pipeline::Builder::link). The builder can
/// [allow](crate::pipeline::Builder::allow) each. It prints as its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// An input has no matching output at its location.
    Location,
    /// A built-in input has no source, or the blocks of built-ins differ.
    BuiltIn,
    /// A task payload, ray payload, callable data or hit attributes are missing or differ.
    Payload,
    /// The tessellation or geometry stages lack an execution mode, or disagree about one.
    Mode,
    /// A stage declares something that it may not have in this pipeline.
    Stage,
    /// One descriptor is used as two kinds of image.
    Image,
    /// Stages disagree about what is in a buffer or in push constants.
    Contents,
}

impl FindingKind {
    /// Every kind. Later releases may add to it.
    pub const ALL: &[Self] = &[
        Self::Location,
        Self::BuiltIn,
        Self::Payload,
        Self::Mode,
        Self::Stage,
        Self::Image,
        Self::Contents,
    ];

    /// The name in the tool's flags and JSON, such as `built-in`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Location => "location",
            Self::BuiltIn => "built-in",
            Self::Payload => "payload",
            Self::Mode => "mode",
            Self::Stage => "stage",
            Self::Image => "image",
            Self::Contents => "contents",
        }
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What two stages must agree on through their execution modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModeSetting {
    /// `Triangles`, `Quads` or `Isolines`, which at least one tessellation stage must name.
    Domain,
    /// `OutputVertices`, which at least one tessellation stage must name.
    PatchSize,
    /// `SpacingEqual`, `SpacingFractionalEven` or `SpacingFractionalOdd`.
    Spacing,
    /// `VertexOrderCw` or `VertexOrderCcw`.
    VertexOrder,
    /// The primitive that tessellation emits and the geometry stage takes.
    Primitive,
}

impl fmt::Display for ModeSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Domain => "tessellation domain",
            Self::PatchSize => "patch size",
            Self::Spacing => "tessellation spacing",
            Self::VertexOrder => "vertex order",
            Self::Primitive => "primitive",
        })
    }
}
