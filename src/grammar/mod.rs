//! What Khronos's grammar says about opcodes, operands and enumerants.
//!
//! No row holds a reference. A table of references needs a relocation for each when a program loads,
//! and those took more bytes than the grammar itself. So names and lists lie in flat pools.

mod enumerant;
#[rustfmt::skip]
mod generated;
mod opcode;

use std::fmt;
use std::ops::Range;

pub use self::enumerant::{Enumerant, SpirvEnum};
use self::generated::{ENUMERANT_NAMES, ENUMERANTS, KINDS, OPERANDS};
pub use self::generated::{OpcodeClass, OperandKind};
pub use self::opcode::Opcode;

/// One operand of an opcode, or one parameter of an enumerant, as the grammar declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandSpec {
    kind: OperandKind,
    quantifier: Quantifier,
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// Once or not at all.
    Optional,
    /// Any number of times.
    Any,
}

impl OperandSpec {
    /// What the operand is.
    pub const fn kind(self) -> OperandKind {
        self.kind
    }

    /// How often it occurs.
    pub const fn quantifier(self) -> Quantifier {
        self.quantifier
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Category {
    BitEnum,
    ValueEnum,
    Id,
    Literal,
    Composite,
}

/// The start and the length of a run in a pool.
#[derive(Clone, Copy)]
struct Span(u16, u16);

impl Span {
    const fn range(self) -> Range<usize> {
        self.0 as usize..self.0 as usize + self.1 as usize
    }
}

struct OpcodeRow {
    number: u16,
    class: OpcodeClass,
    name: Span,
    operands: Span,
    capabilities: Span,
}

struct EnumerantRow {
    value: u32,
    name: Span,
    parameters: Span,
}

impl OperandKind {
    pub(crate) const fn category(self) -> Category {
        KINDS[self as usize].0
    }

    fn row(self, value: u32) -> Option<&'static EnumerantRow> {
        let rows = &ENUMERANTS[KINDS[self as usize].1.range()];
        rows.get(rows.binary_search_by_key(&value, |row| row.value).ok()?)
    }

    /// The grammar's name for an enumerant of this kind, or for one bit of a mask.
    pub fn enumerant_name(self, value: u32) -> Option<&'static str> {
        ENUMERANT_NAMES.get(self.row(value)?.name.range())
    }

    /// The operands that follow an enumerant of this kind; `None` if the grammar lacks it.
    pub fn enumerant_parameters(self, value: u32) -> Option<&'static [OperandSpec]> {
        OPERANDS.get(self.row(value)?.parameters.range())
    }
}

const fn one(kind: OperandKind) -> OperandSpec {
    OperandSpec { kind, quantifier: Quantifier::One }
}

const fn optional(kind: OperandKind) -> OperandSpec {
    OperandSpec { kind, quantifier: Quantifier::Optional }
}

const fn any(kind: OperandKind) -> OperandSpec {
    OperandSpec { kind, quantifier: Quantifier::Any }
}

const fn opcode(
    number: u16,
    class: OpcodeClass,
    name: Span,
    operands: Span,
    capabilities: Span,
) -> OpcodeRow {
    OpcodeRow { number, class, name, operands, capabilities }
}

const fn enumerant(value: u32, name: Span, parameters: Span) -> EnumerantRow {
    EnumerantRow { value, name, parameters }
}

/// The tool that wrote a module, from its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Generator(u32);

/// By tool id, as registered in SPIRV-Headers' `spir-v.xml`: the vendor, then the tool.
#[rustfmt::skip]
const NAMES: [&str; 52] = [
    "Khronos", "LunarG", "Valve", "Codeplay", "NVIDIA", "ARM", "Khronos LLVM/SPIR-V Translator",
    "Khronos SPIR-V Tools Assembler", "Khronos Glslang Reference Front End", "Qualcomm",
    "AMD", "Intel", "Imagination", "Google Shaderc over Glslang", "Google spiregg", "Google rspirv",
    "X-LEGEND Mesa-IR/SPIR-V Translator", "Khronos SPIR-V Tools Linker",
    "Wine VKD3D Shader Compiler", "Tellusim Clay Shader Compiler",
    "W3C WebGPU Group WHLSL Shader Translator", "Google Clspv", "LLVM MLIR SPIR-V Serializer",
    "Google Tint Compiler", "Google ANGLE Shader Compiler", "Netease Games Messiah Shader Compiler",
    "Xenia Xenia Emulator Microcode Translator", "Embark Studios Rust GPU Compiler Backend",
    "gfx-rs community Naga", "Mikkosoft Productions MSP Shader Compiler",
    "SpvGenTwo community SpvGenTwo SPIR-V IR Tools", "Google Skia SkSL",
    "TornadoVM Beehive SPIRV Toolkit", "DragonJoker ShaderWriter", "Rayan Hatout SPIRVSmith",
    "Saarland University Shady", "Taichi Graphics Taichi", "heroseh Hero C Compiler",
    "Meta SparkSL", "SirLynix Nazara ShaderLang Compiler",
    "Khronos Slang Compiler", "Zig Software Foundation Zig Compiler", "Rendong Liang spq",
    "LLVM LLVM SPIR-V Backend", "Robert Konrad Kongruent",
    "Kitsunebi Games Nuvk SPIR-V Emitter and DLSL compiler", "Nintendo", "ARM", "Goopax",
    "Icyllis Milica Arc3D Shader Compiler", "Isochron Pred", "apilatosba Apila Jai Compiler",
];

impl Generator {
    /// The generator that a header's third word names.
    pub const fn from_raw(word: u32) -> Self {
        Self(word)
    }

    /// The header's word.
    pub const fn as_raw(self) -> u32 {
        self.0
    }

    /// The tool's registered id: 8 for glslang, 14 for DXC, 40 for Slang.
    pub const fn tool(self) -> u16 {
        (self.0 >> 16) as u16
    }

    /// The tool's own version number.
    pub const fn version(self) -> u16 {
        self.0 as u16
    }

    /// The registered vendor and tool, as `spirv-dis` prints them.
    pub fn name(self) -> Option<&'static str> {
        NAMES.get(usize::from(self.tool())).copied()
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "{name}; {}", self.version()),
            None => write!(f, "Unknown({}); {}", self.tool(), self.version()),
        }
    }
}
