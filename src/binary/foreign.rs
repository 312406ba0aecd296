//! Says what the input is, when it is not SPIR-V.

use spirv::MAGIC_NUMBER;

use super::stream::truncated;
use crate::error::{Error, ErrorKind};

const SIGNATURES: [(&[u8], &str); 6] = [
    (b"version https://git-lfs", "this is a Git LFS pointer, not SPIR-V: run `git lfs pull`"),
    (b"DXBC", "this is DXBC or DXIL for Direct3D, not SPIR-V: compile with `dxc -spirv`"),
    (b"DXIL", "this is DXIL for Direct3D, not SPIR-V: compile with `dxc -spirv`"),
    (b"BC\xc0\xde", "this is DXIL or other LLVM bitcode, not SPIR-V: compile with `dxc -spirv`"),
    (b"\x1f\x8b", "this is gzip data, not SPIR-V: decompress it first"),
    (b"\x28\xb5\x2f\xfd", "this is zstd data, not SPIR-V: decompress it first"),
];

const ASSEMBLY: &str = "this is SPIR-V assembly text, not a binary: assemble it with `spirv-as`";
const GLSL: &str = "this is GLSL source text, not SPIR-V: compile it with `glslang -V` or `glslc`";
const HLSL: &str =
    "this is HLSL or Slang source text, not SPIR-V: compile it with `dxc -spirv` or `slangc`";
const OTHER_TEXT: &str = "this is text, not SPIR-V: if it is shader source, compile it first";

const TEXT_HINTS: [(&[&str], &str); 3] = [
    (&["OpCapability", "; SPIR-V"], ASSEMBLY),
    (&["#version", "gl_", "layout("], GLSL),
    (&["SV_", "float4", "cbuffer", "numthreads", "register("], HLSL),
];

#[cold]
pub(super) fn not_spirv(bytes: &[u8]) -> Error {
    let magics = [MAGIC_NUMBER.to_le_bytes(), MAGIC_NUMBER.to_be_bytes()];
    if !bytes.is_empty() && magics.iter().any(|magic| magic.starts_with(bytes)) {
        return truncated("the header is incomplete", 0);
    }
    Error::new(ErrorKind::NotSpirv, diagnose(bytes)).at(0)
}

fn diagnose(bytes: &[u8]) -> &'static str {
    if bytes.is_empty() {
        return "the input is empty: check that the shader was compiled and completely written";
    }
    if let Some((_, message)) = SIGNATURES.iter().find(|(start, _)| bytes.starts_with(start)) {
        return message;
    }
    let Some(text) = leading_text(bytes) else {
        return "this is not SPIR-V, which starts with the magic number 0x07230203: \
                check that it is the compiler's binary output";
    };
    let hinted = TEXT_HINTS.iter().find(|(hints, _)| hints.iter().any(|hint| text.contains(hint)));
    hinted.map_or(OTHER_TEXT, |(_, message)| message)
}

/// The start of the input if it is text, in UTF-16 too, as some Windows tools write it.
fn leading_text(bytes: &[u8]) -> Option<String> {
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    let start = bytes.iter().take(8192).filter(|&&byte| !(is_utf16 && byte == 0));
    let text: String = start.map(|&byte| char::from(byte)).collect();
    let is_binary = text.chars().any(|c| c.is_ascii_control() && !c.is_ascii_whitespace());
    (!is_binary).then_some(text)
}
