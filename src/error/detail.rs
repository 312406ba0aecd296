//! What an error is about, as data, and the text that follows from it.

use std::fmt;

use super::{listed, quoted};
use crate::scalar_type::ScalarType;
use crate::vulkan::{DescriptorType, Stage};

/// What an [`Error`](super::Error) is about: which binding, location or field.
///
/// `Display` gives the sentence that the error shows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// A runtime array of descriptors was given no capacity.
    #[non_exhaustive]
    MissingCount {
        /// The array's set.
        set: u32,
        /// The array's number within the set.
        binding: u32,
        /// The variables there.
        variables: Vec<StageVariable>,
    },
    /// The variables of one binding need descriptor types that no single type serves.
    #[non_exhaustive]
    TypeConflict {
        /// Their set.
        set: u32,
        /// Their number within the set.
        binding: u32,
        /// The types that they need, sorted.
        types: Vec<DescriptorType>,
        /// Whether [mutable descriptors](crate::pipeline::Builder::mutable_descriptors) are a
        /// remedy. They are none where one stage uses a single descriptor as several types.
        mutable_would_help: bool,
        /// The variables there.
        variables: Vec<StageVariable>,
    },
    /// A binding cannot go into a layout for another reason, such as a rule of Vulkan.
    #[non_exhaustive]
    InvalidBinding {
        /// The binding's set.
        set: u32,
        /// The binding's number within the set.
        binding: u32,
        /// The variables there.
        variables: Vec<StageVariable>,
        /// The reason, for people.
        reason: String,
    },
    /// An input has no matching output in the stage before it.
    #[non_exhaustive]
    LocationMismatch {
        /// The location where they first differ.
        location: u32,
        /// The component in that location.
        component: u32,
        /// The input.
        input: StageVariable,
        /// The output, if there is one.
        output: Option<StageVariable>,
        /// How they differ.
        cause: Mismatch,
    },

    /// A field of a host struct does not match the shader's.
    #[non_exhaustive]
    HostField {
        /// The field's name, or its path from the block; `None` for a member without a name.
        name: Option<String>,
        /// How the two differ.
        fault: HostFault,
    },
    /// A host struct's size is not the stride of the array or pointer that it should fill.
    #[non_exhaustive]
    HostStride {
        /// The struct's size in bytes.
        size: u64,
        /// The shader's stride in bytes.
        stride: u64,
    },
    /// A value has the wrong type or length for a field.
    #[non_exhaustive]
    WrongValue {
        /// The field's name and type, for people.
        field: String,
        /// The Rust type that suits the field.
        expected: String,
        /// The Rust type of the value.
        given: String,
    },
    /// A buffer ends before a field does.
    #[non_exhaustive]
    ShortBuffer {
        /// The field's name and type, for people.
        field: String,
        /// Where the field ends, in bytes from the start of its block.
        needed: u64,
        /// The buffer's length.
        given: u64,
    },
    /// The built-in blocks of two stages differ, or a built-in that is read has no source.
    #[non_exhaustive]
    BuiltInMismatch {
        /// The built-in input, or its block.
        input: StageVariable,
        /// The output, if there is one.
        output: Option<StageVariable>,
        /// How they differ.
        cause: Mismatch,
    },
    /// A stage is not passed the task payload, ray payload, callable data or hit attributes that it takes.
    #[non_exhaustive]
    PayloadMismatch {
        /// The payload that is taken.
        input: StageVariable,
        /// The payload that is passed, if there is one.
        output: Option<StageVariable>,
        /// How they differ.
        cause: Mismatch,
    },
    /// A descriptor does not suit the resource that it is given for.
    #[non_exhaustive]
    InvalidDescriptor {
        /// The resource's path.
        path: String,
        /// The resource's set.
        set: u32,
        /// The resource's number within the set.
        binding: u32,
        /// The reason, for people.
        reason: String,
    },
    /// Vertex streams do not feed an input as Vulkan demands.
    #[non_exhaustive]
    InvalidAttribute {
        /// The input's location.
        location: u32,
        /// The reason, for people.
        reason: String,
    },
    /// A device, a version of Vulkan or a binding of it cannot meet a need.
    #[non_exhaustive]
    UnmetNeed {
        /// Vulkan's names for the features, extensions or limits that would each meet it.
        names: Vec<&'static str>,
        /// The need and its cause, for people.
        reason: String,
    },

    /// Two stages that share a buffer or push bytes have one name at different offsets.
    #[non_exhaustive]
    OffsetMismatch {
        /// The buffer's set and binding; `None` for push constants.
        binding: Option<(u32, u32)>,
        /// The path within the block.
        name: String,
        /// The offset in each of the two variables.
        offsets: [u64; 2],
        /// The two variables.
        variables: [StageVariable; 2],
    },
    /// Two stages use the same bytes of a buffer or of push constants for different things.
    #[non_exhaustive]
    BytesMismatch {
        /// The buffer's set and binding; `None` for push constants.
        binding: Option<(u32, u32)>,
        /// The first such byte.
        offset: u64,
        /// The name and type of the field there in each variable, for people.
        fields: [String; 2],
        /// The two variables.
        variables: [StageVariable; 2],
    },
    /// Specialization has made an array run into the next member, or outgrow a stride.
    #[non_exhaustive]
    Overrun {
        /// The buffer's set and binding; `None` for push constants and shader records.
        binding: Option<(u32, u32)>,
        /// The name and type of the array, or of what holds it, for people.
        field: String,
        /// The first byte that is not its own, counted from its struct.
        offset: u64,
        /// The variable that has it, or a pointer to it.
        variable: StageVariable,
    },
    /// A set, or one binding of it, cannot lie in a descriptor heap as asked.
    #[cfg(feature = "heaps")]
    #[non_exhaustive]
    InvalidTable {
        /// The set.
        set: u32,
        /// The binding's number within the set; `None` for the whole table.
        binding: Option<u32>,
        /// The reason, for people.
        reason: String,
    },
    /// A shader breaks the convention of SDL3 GPU.
    #[cfg(feature = "sdl")]
    #[non_exhaustive]
    SdlBreach {
        /// How it does.
        fault: super::SdlFault,
        /// The set and binding of the variable; `None` for anything else.
        binding: Option<(u32, u32)>,
        /// The breach and how to mend it, for people.
        reason: String,
    },
    /// Two programs cannot share a set, or a program does not fit the set that it is linked with.
    #[non_exhaustive]
    SetMismatch {
        /// The set.
        set: u32,
        /// The binding in that set.
        binding: u32,
        /// The resource or value, if it is about one. `[]` stands for every element.
        path: Option<String>,
        /// The positions of the two among the programs or variants. `None` is the shared set.
        programs: [Option<usize>; 2],
        /// Where each has the value, if that is what differs.
        offsets: Option<[u64; 2]>,
        /// How they differ, for people.
        reason: String,
    },
    /// Nothing in a program has a path.
    #[non_exhaustive]
    UnknownPath {
        /// The path that was asked for.
        path: String,
        /// What is known of the cause, for people.
        reason: Option<String>,
        /// Up to three paths that exist and are really near it.
        nearest: Vec<String>,
    },
    /// Several things in a program have a path.
    #[non_exhaustive]
    AmbiguousPath {
        /// The path that was asked for.
        path: String,
        /// A path for each of them that leads to just that one.
        candidates: Vec<String>,
    },
    /// Two stages disagree in their execution modes, or neither has one that is needed.
    #[non_exhaustive]
    ModeMismatch {
        /// What the modes set.
        setting: ModeSetting,
        /// The two stages, in the order of the pipeline.
        stages: [Stage; 2],
        /// What each of them sets it to, such as `Quads` or `3`; `None` if neither does.
        values: Option<[String; 2]>,
    },
    /// A stage declares something that it may not have in this pipeline.
    #[non_exhaustive]
    InvalidStage {
        /// The stage.
        stage: Stage,
        /// The number that ends the rule's VUID.
        rule: u32,
        /// The reason, for people.
        reason: String,
    },
    /// Two stages use one descriptor as kinds of image that no view can be at once.
    #[non_exhaustive]
    ImageMismatch {
        /// The descriptor's set.
        set: u32,
        /// The descriptor's binding within the set.
        binding: u32,
        /// The descriptor's place in the binding's array; 0 without an array.
        element: u32,
        /// The two variables.
        variables: [StageVariable; 2],
    },
}

/// How an output differs from the input that it should feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mismatch {
    /// There is no output.
    Missing,
    /// The output has fewer components.
    TooShort,
    /// Their types differ.
    Type,
    /// Only one of them is `Patch`.
    PerPatch,
    /// Only one of them is `PerPrimitiveEXT`.
    PerPrimitive,
    /// The output is declared, but no code writes it.
    Unwritten,
}

impl Detail {
    /// The kind under which linking can [allow](crate::pipeline::Builder::allow) it; `None` for a
    /// detail that is not a finding about stages.
    pub fn finding_kind(&self) -> Option<FindingKind> {
        match self {
            Self::LocationMismatch { .. } => Some(FindingKind::Location),
            Self::BuiltInMismatch { .. } => Some(FindingKind::BuiltIn),
            Self::PayloadMismatch { .. } => Some(FindingKind::Payload),
            Self::ModeMismatch { .. } => Some(FindingKind::Mode),
            Self::InvalidStage { .. } => Some(FindingKind::Stage),
            Self::ImageMismatch { .. } => Some(FindingKind::Image),
            Self::OffsetMismatch { .. } | Self::BytesMismatch { .. } | Self::Overrun { .. } => {
                Some(FindingKind::Contents)
            }
            _ => None,
        }
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HostField { name, fault } => {
                let name = name.as_deref().map_or("a member without a name".into(), quoted);
                write!(f, "{name} {fault}")
            }
            Self::HostStride { size, stride } => write!(
                f,
                "the struct has {size} bytes on the host and the shader's stride is {stride}"
            ),
            Self::WrongValue { field, expected, given } => {
                write!(f, "{field} takes `{expected}`, not `{given}`")
            }
            Self::ShortBuffer { field, needed, given } => {
                write!(f, "{field} ends at byte {needed}, but the buffer has only {given} bytes")
            }
            Self::OffsetMismatch { binding, name, offsets: [a, b], variables: [one, other] } => {
                write_memory(f, *binding)?;
                write!(f, "{} is at byte {a} of {one}, but at byte {b} of {other}", quoted(name))
            }
            Self::Overrun { field, offset, variable, .. } => write!(
                f,
                "in {variable}, specialization makes {field} run into what follows at byte {offset} (06849): choose a smaller length, or declare the array last in its block"
            ),
            Self::BytesMismatch { binding, offset, fields: [a, b], variables: [one, other] } => {
                write_memory(f, *binding)?;
                let remedy =
                    if binding.is_some() { "allow_aliasing" } else { "allow_push_aliasing" };
                write!(
                    f,
                    "byte {offset} belongs to {a} of {one}, but to {b} of {other} (if that is meant, say `{remedy}`)"
                )
            }
            #[cfg(feature = "heaps")]
            Self::InvalidTable { set, binding, reason } => match binding {
                Some(binding) => write!(f, "set {set}, binding {binding}: {reason}"),
                None => write!(f, "set {set}: {reason}"),
            },
            #[cfg(feature = "sdl")]
            Self::SdlBreach { reason, .. } => f.write_str(reason),
            Self::SetMismatch { binding, reason, .. } => {
                write!(f, "at binding {binding}, {reason}")
            }
            Self::UnknownPath { path, reason, nearest } => {
                write!(f, "nothing has the path {}", quoted(path))?;
                if let Some(reason) = reason {
                    write!(f, ": {reason}")?;
                }
                if nearest.is_empty() {
                    return Ok(());
                }
                write!(f, "; nearest: {}", listed(nearest.iter().map(|path| quoted(path))))
            }
            Self::AmbiguousPath { path, candidates } => {
                let candidates = listed(candidates.iter().map(|path| quoted(path)));
                write!(f, "several things have the path {}: use one of {candidates}", quoted(path))
            }
            Self::MissingCount { set, binding, variables } => {
                write_binding(f, *set, *binding, variables)?;
                f.write_str(
                    "a runtime array needs a count: give one with `runtime_array_count`, or with an override",
                )
            }
            Self::TypeConflict { set, binding, variables, mutable_would_help, .. } => {
                write_binding(f, *set, *binding, variables)?;
                f.write_str("no descriptor type serves them all: give them different bindings")?;
                f.write_str(if *mutable_would_help {
                    ", or allow that with `mutable_descriptors`"
                } else {
                    " (in HLSL the registers b0, t0, s0 and u0 are all binding 0, unless each class is given a shift)"
                })
            }
            Self::ModeMismatch { setting, stages, values } => {
                write_modes(f, *setting, *stages, values.as_ref())
            }
            Self::InvalidStage { rule, reason, .. } => write!(f, "{reason} ({rule:05})"),
            Self::ImageMismatch { set, binding, element, variables: [one, other] } => write!(
                f,
                "at set {set}, binding {binding}, element {element}, no image view serves both {one} and {other}: give them different bindings (if they never use it in one draw, say `allow_aliasing`)"
            ),
            Self::InvalidBinding { set, binding, variables, reason } => {
                write_binding(f, *set, *binding, variables)?;
                f.write_str(reason)
            }
            Self::LocationMismatch { location, component, input, output, cause } => {
                write!(f, "at location {location}, component {component}, ")?;
                write_mismatch(f, input, output.as_ref(), *cause)
            }
            Self::BuiltInMismatch { input, output, cause } => {
                f.write_str("among the built-ins, ")?;
                write_mismatch(f, input, output.as_ref(), *cause)
            }
            Self::PayloadMismatch { input, output, cause } => {
                f.write_str("for the payload, ")?;
                write_mismatch(f, input, output.as_ref(), *cause)
            }
            Self::InvalidDescriptor { path, set, binding, reason } => {
                write!(f, "{} (set {set}, binding {binding}) {reason}", quoted(path))
            }
            Self::InvalidAttribute { reason, .. } | Self::UnmetNeed { reason, .. } => {
                f.write_str(reason)
            }
        }
    }
}

fn write_modes(
    f: &mut fmt::Formatter<'_>,
    setting: ModeSetting,
    stages: [Stage; 2],
    values: Option<&[String; 2]>,
) -> fmt::Result {
    let [first, second] = stages.map(Stage::the_stage);
    match values {
        None => write!(f, "neither {first} nor {second} names the {setting}: one of them must"),
        Some([emitted, taken]) if setting == ModeSetting::Primitive => {
            write!(f, "{first} emits {emitted}, but {second} takes {taken}")
        }
        Some([one, other]) => {
            write!(f, "the {setting} is {one} in {first}, but {other} in {second}")
        }
    }
}

fn write_memory(f: &mut fmt::Formatter<'_>, binding: Option<(u32, u32)>) -> fmt::Result {
    match binding {
        Some((set, binding)) => write!(f, "at set {set}, binding {binding}, "),
        None => f.write_str("in the push constants, "),
    }
}

fn write_binding(
    f: &mut fmt::Formatter<'_>,
    set: u32,
    binding: u32,
    variables: &[StageVariable],
) -> fmt::Result {
    let variables = listed(variables.iter().map(StageVariable::to_string));
    write!(f, "set {set}, binding {binding} [{variables}]: ")
}

fn write_mismatch(
    f: &mut fmt::Formatter<'_>,
    input: &StageVariable,
    output: Option<&StageVariable>,
    cause: Mismatch,
) -> fmt::Result {
    write!(f, "the input is {input}, and the output is ")?;
    if let Some(output) = output {
        write!(f, "{output}")?;
    }
    f.write_str(match cause {
        Mismatch::Missing => "missing",
        Mismatch::TooShort => ", which is too short",
        Mismatch::Type => ", whose type differs",
        Mismatch::PerPatch => ", but only one of them is per patch",
        Mismatch::PerPrimitive => ", but only one of them is per primitive",
        Mismatch::Unwritten => ", which is never written",
    })
}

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

/// How a field of a host struct differs from the shader's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HostFault {
    /// Only the shader has the field.
    MissingOnHost,
    /// Only the host has the field.
    MissingInShader,
    /// The device decides the field's offset or size.
    Unplaced,
    /// The offsets differ.
    #[non_exhaustive]
    Offset {
        /// The offset on the host.
        host: u64,
        /// The offset in the shader.
        shader: u64,
    },
    /// The sizes differ.
    #[non_exhaustive]
    Size {
        /// The bytes on the host.
        host: u64,
        /// The bytes in the shader.
        shader: u64,
    },
    /// The scalar types differ. A device address counts as a `u64`.
    #[non_exhaustive]
    Scalar {
        /// The type on the host.
        host: ScalarType,
        /// The type in the shader.
        shader: ScalarType,
    },
    /// The lengths of an array, a matrix or a vector differ.
    #[non_exhaustive]
    Length {
        /// The length on the host.
        host: u64,
        /// The length in the shader.
        shader: u64,
    },
    /// The bytes from one index to the next differ, as they do between the orders of a matrix.
    #[non_exhaustive]
    Stride {
        /// The stride on the host.
        host: u64,
        /// The stride in the shader.
        shader: u64,
    },
    /// They take different numbers of indices, or only one of them is a struct.
    Kind,
}

/// The rest of a sentence that starts with the field's name.
impl fmt::Display for HostFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (on_host, in_shader) = match self {
            Self::MissingOnHost => return f.write_str("is missing on the host"),
            Self::MissingInShader => return f.write_str("is not in the shader"),
            Self::Unplaced => return f.write_str("has no known offset and size in the shader"),
            Self::Offset { host, shader } => (format!("is at offset {host}"), shader.to_string()),
            Self::Size { host, shader } => (format!("has {host} bytes"), shader.to_string()),
            Self::Scalar { host, shader } => (format!("holds `{host}`"), format!("`{shader}`")),
            Self::Length { host, shader } => (format!("has the length {host}"), shader.to_string()),
            Self::Stride { host, shader } => (format!("has the stride {host}"), shader.to_string()),
            Self::Kind => {
                return f.write_str("is a different kind of type on the host and in the shader");
            }
        };
        write!(f, "{on_host} on the host and {in_shader} in the shader")
    }
}

/// A variable of one stage, as an error names it. It borrows nothing from the module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StageVariable {
    stage: Stage,
    id: u32,
    name: Option<String>,
    /// The name, id and type for a message, escaped.
    description: String,
}

impl StageVariable {
    pub(crate) fn new(stage: Stage, id: u32, name: Option<&str>, description: String) -> Self {
        // One long name may stand in thousands of findings.
        let name = name.map(|name| name.chars().take(256).collect());
        Self { stage, id, name, description }
    }

    /// The stage that has the variable.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The variable's result id in that stage's module.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The variable's debug name, or its type's for an anonymous block. It is cut after 256
    /// characters, and may have control characters.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}

impl fmt::Display for StageVariable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.description, self.stage)
    }
}

/// How a shader breaks the convention of SDL3 GPU.
#[cfg(feature = "sdl")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SdlFault {
    /// SDL has no such thing: a stage, push constants, an array, or a type of descriptor or image.
    Unsupported,
    /// A resource belongs in another set.
    WrongSet,
    /// A resource comes before one that it must follow, or shares its binding with another kind.
    Order,
    /// Bindings are missing where resources of several kinds could be, so the counts are unknown.
    Gap,
    /// A buffer that SDL binds for reading is written, or is not declared read-only.
    Writable,
    /// There are more slots of one kind than SDL has.
    TooMany,
    /// A uniform buffer is larger than the range that SDL binds.
    TooLarge,
}
