//! The indices of an access chain, packed so that a field stays `Copy`.

/// The bit which says that an index goes on in the next byte.
const MORE: u8 = 0x80;

/// Each index takes a byte for every seven of its bits, from the lowest.
#[derive(Clone, Copy, Default)]
pub(crate) struct Indices {
    bytes: [u8; 23],
    /// The number of bytes in use, which is more than there are once an index did not fit.
    used: u8,
}

impl Indices {
    pub(super) const UNKNOWN: Self = Self { bytes: [0; 23], used: u8::MAX };

    #[must_use]
    pub(super) fn then(mut self, index: u64) -> Self {
        let Ok(mut rest) = u32::try_from(index) else { return Self::UNKNOWN };
        while let Some(byte) = self.bytes.get_mut(usize::from(self.used)) {
            *byte = rest as u8 & !MORE;
            self.used += 1;
            rest >>= 7;
            if rest == 0 {
                return self;
            }
            *byte |= MORE;
        }
        Self::UNKNOWN
    }

    /// `None` if the chain was too long to keep.
    pub(super) fn to_vec(self) -> Option<Vec<u32>> {
        let bytes = self.bytes.get(..self.used.into())?;
        Some(bytes.split_inclusive(|byte| byte & MORE == 0).map(unpack).collect())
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
            indices.iter().fold(Indices::default(), |all, &next| all.then(next)).to_vec()
        };
        assert_eq!(
            packed(&[0, 127, 128, 16_384, 0xffff_ffff]),
            Some(vec![0, 127, 128, 16_384, u32::MAX])
        );
        assert_eq!(packed(&[1; 23]), Some(vec![1; 23]));
        assert_eq!([packed(&[1; 24]), packed(&[1 << 32, 0])], [None, None]);
    }
}
