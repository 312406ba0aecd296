//! Input of any alignment and byte order becomes native words with a checked header.

use std::borrow::Cow;

use spirv::MAGIC_NUMBER;

use super::foreign::not_spirv;
use super::stream::truncated;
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
#[inline]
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
#[inline]
fn check_start(bytes: &[u8]) -> Result<()> {
    if !bytes.first_chunk().is_some_and(|first| is_magic(u32::from_le_bytes(*first))) {
        return Err(not_spirv(bytes));
    }
    if bytes.len() > limits::MODULE_BYTES {
        return Err(limits::exceeded("the module's size", "256 MiB").at(0));
    }
    Ok(())
}
