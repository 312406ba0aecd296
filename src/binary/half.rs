//! Floats of 16 and 8 bits, for which stable Rust has no types.

const SIGN: u16 = 0x8000;

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub(crate) fn f16_to_f64(bits: u16) -> f64 {
    // Below the sign are 5 bits of exponent, with a bias of 15, and 10 bits of fraction.
    let exponent = i32::from((bits >> 10) & 0x1f);
    let fraction = f64::from(bits & 0x3ff);
    let magnitude = match exponent {
        0 => fraction * power_of_two(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * power_of_two(exponent - 25),
    };
    if bits & SIGN == 0 { magnitude } else { -magnitude }
}

/// A float of 16 or 8 bits.
#[derive(Clone, Copy)]
pub(crate) struct SmallFloat {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The bits that follow those of the largest number: infinity, or else not a number.
    overflow: u16,
}

impl SmallFloat {
    pub(crate) const HALF: Self = Self { exponent_bits: 5, fraction_bits: 10, overflow: 0x7c00 };
    pub(crate) const BRAIN: Self = Self { exponent_bits: 8, fraction_bits: 7, overflow: 0x7f80 };
    pub(crate) const E5M2: Self = Self { exponent_bits: 5, fraction_bits: 2, overflow: 0x7c };
    pub(crate) const E4M3: Self = Self { exponent_bits: 4, fraction_bits: 3, overflow: 0x7f };

    /// The bits of the nearest such float, and of the even one in a tie.
    pub(crate) fn round(self, value: f64) -> u16 {
        let Self { exponent_bits, fraction_bits, overflow } = self;
        let sign = u16::from(value.is_sign_negative()) << (exponent_bits + fraction_bits);
        if value.is_nan() {
            return sign | overflow | 1 << (fraction_bits - 1);
        }
        // Subnormal numbers have the same spacing as those with the least exponent.
        let least = 2 - (1 << (exponent_bits - 1));
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(least, 256);
        // `units` counts steps of the last fraction bit. It includes the leading one, which adds 1 to
        // the exponent field. A carry from rounding up goes the same way.
        let units = (value.abs() * power_of_two(fraction_bits as i32 - exponent)).round_ties_even();
        let magnitude = (((exponent - least) as u32) << fraction_bits).saturating_add(units as u32);
        sign | magnitude.min(overflow.into()) as u16
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INFINITY: u16 = 0x7c00;

    #[test]
    fn every_half_survives_a_round_trip() {
        for bits in (0..=u16::MAX).filter(|bits| bits & !SIGN <= INFINITY) {
            assert_eq!(SmallFloat::HALF.round(f16_to_f64(bits)), bits);
        }
    }

    #[test]
    fn rounding_follows_ieee_754() {
        assert_eq!(SmallFloat::HALF.round(1.5), 0x3e00);
        assert_eq!(SmallFloat::HALF.round(65519.0), 0x7bff);
        assert_eq!(SmallFloat::HALF.round(65520.0), INFINITY);
        assert_eq!(SmallFloat::HALF.round(2049.0), 0x6800);
        assert_eq!(SmallFloat::HALF.round(2051.0), 0x6802);
    }
}
