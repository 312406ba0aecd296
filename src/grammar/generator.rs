//! The tools in Khronos's registry of generators.

use std::fmt;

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
