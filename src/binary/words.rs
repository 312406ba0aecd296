//! Input of any alignment and byte order becomes native words with a checked header.

use std::borrow::Cow;

use spirv::MAGIC_NUMBER;

use super::truncated;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

pub(crate) const HEADER_WORDS: usize = 5;

/// The header's claim that every id is below this number.
pub(crate) fn id_bound(words: &[u32]) -> u32 {
    words.get(3).copied().unwrap_or(0)
}

/// In either byte order.
pub(super) fn is_magic(word: u32) -> bool {
    word == MAGIC_NUMBER || word == MAGIC_NUMBER.swap_bytes()
}

/// Borrows the bytes as words if they are aligned, and copies them otherwise.
pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Cow<'_, [u32]>> {
    if let Ok(words) = bytemuck::try_cast_slice(bytes) {
        return Ok(Cow::Borrowed(words));
    }
    check_start(bytes)?;
    if bytes.len() % 4 != 0 {
        let message = format!(
            "the length, {} bytes, is not a multiple of 4: the file was cut short, or damaged by a \
             line-ending conversion (copy it as binary, and mark `*.spv binary` in .gitattributes)",
            bytes.len()
        );
        return Err(Error::new(ErrorKind::Truncated, message).at((bytes.len() / 4) as u32));
    }
    Ok(bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned::<u32>).collect())
}

/// Checks the header, and swaps the words if they are in the other byte order.
pub(crate) fn normalize(mut words: Cow<'_, [u32]>) -> Result<Cow<'_, [u32]>> {
    check_start(bytemuck::cast_slice(&words))?;
    if words.len() < HEADER_WORDS {
        return Err(truncated("the header is incomplete", words.len()));
    }
    if words[0] != MAGIC_NUMBER {
        words.to_mut().iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    Ok(words)
}

/// Checks the magic number and the size.
fn check_start(bytes: &[u8]) -> Result<()> {
    if !bytes.first_chunk().is_some_and(|first| is_magic(u32::from_le_bytes(*first))) {
        return Err(not_spirv(bytes));
    }
    if bytes.len() > limits::MODULE_BYTES {
        return Err(limits::exceeded("the module's size", "256 MiB").at(0));
    }
    Ok(())
}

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
fn not_spirv(bytes: &[u8]) -> Error {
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
