//! IEEE 754 half precision, for which stable Rust has no type.

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
const QUIET_NAN: u16 = 0x7e00;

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

/// Rounds to the nearest half, and to the even one in a tie.
pub(crate) fn f16_from_f64(value: f64) -> u16 {
    let sign = if value.is_sign_negative() { SIGN } else { 0 };
    // Subnormal halves have the same spacing as those with the exponent -14.
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(-14);
    if exponent > 15 {
        return sign | if value.is_nan() { QUIET_NAN } else { INFINITY };
    }
    // `units` counts steps of the last fraction bit. It includes the leading one, which adds 1 to
    // the exponent field, so the bias here is 14. A carry from rounding up goes the same way.
    let units = (value.abs() * power_of_two(10 - exponent)).round_ties_even() as u16;
    sign | ((((exponent + 14) as u16) << 10) + units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_a_round_trip() {
        for bits in (0..=u16::MAX).filter(|bits| bits & !SIGN <= INFINITY) {
            assert_eq!(f16_from_f64(f16_to_f64(bits)), bits);
        }
    }

    #[test]
    fn rounding_follows_ieee_754() {
        assert_eq!(f16_from_f64(1.5), 0x3e00);
        assert_eq!(f16_from_f64(65519.0), 0x7bff);
        assert_eq!(f16_from_f64(65520.0), INFINITY);
        assert_eq!(f16_from_f64(2049.0), 0x6800);
        assert_eq!(f16_from_f64(2051.0), 0x6802);
    }
}
