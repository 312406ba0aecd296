//! The indices of an access chain, packed so that a field stays `Copy`.

/// The bit which says that an index goes on in the next byte.
const MORE: u8 = 0x80;

/// The byte that stands before the first index.
const START: u8 = 1;

/// Up to 23 bytes after a [`START`]. Each index takes a byte for every seven of its bits, from the lowest.
///
/// The bytes are one long number with its highest word first, and a new byte is shifted in from
/// below. So they stay in registers: each step to a member or an element makes a new chain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Indices([u64; 3]);

impl Indices {
    pub(super) const EMPTY: Self = Self([0, 0, START as u64]);

    /// It counts as full, so it stays unknown whatever follows.
    pub(super) const UNKNOWN: Self = Self([u64::MAX; 3]);

    #[must_use]
    pub(super) fn then(mut self, index: u64) -> Self {
        let Ok(mut rest) = u32::try_from(index) else { return Self::UNKNOWN };
        while rest >= MORE.into() {
            self = self.with_byte(rest as u8 | MORE);
            rest >>= 7;
        }
        self.with_byte(rest as u8)
    }

    fn with_byte(self, byte: u8) -> Self {
        let [high, middle, low] = self.0;
        let is_full = high >> 56 != 0;
        if is_full {
            return Self::UNKNOWN;
        }
        Self([high << 8 | middle >> 56, middle << 8 | low >> 56, low << 8 | u64::from(byte)])
    }

    /// `None` if the chain was too long to keep.
    pub(super) fn to_vec(self) -> Option<Vec<u32>> {
        if self == Self::UNKNOWN {
            return None;
        }
        let words = self.0.map(u64::to_be_bytes);
        let bytes = words.as_flattened();
        let start = bytes.iter().position(|&byte| byte == START)?;
        Some(bytes[start + 1..].split_inclusive(|byte| byte & MORE == 0).map(unpack).collect())
    }
}

fn unpack(bytes: &[u8]) -> u32 {
    bytes.iter().rfold(0, |high, byte| high << 7 | u32::from(byte & !MORE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_come_back_or_are_known_to_be_lost() {
        let packed = |indices: &[u64]| {
            indices.iter().fold(Indices::EMPTY, |all, &next| all.then(next)).to_vec()
        };
        assert_eq!(
            packed(&[0, 127, 128, 16_384, 0xffff_ffff]),
            Some(vec![0, 127, 128, 16_384, u32::MAX])
        );
        assert_eq!(packed(&[]), Some(vec![]));
        assert_eq!(packed(&[1; 23]), Some(vec![1; 23]));
        assert_eq!([packed(&[1; 24]), packed(&[1 << 32, 0])], [None, None]);
    }
}
