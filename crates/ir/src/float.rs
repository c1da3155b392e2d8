//! Floating-point formats, and exact conversion between each of them and `f64`.

/// How a format spends its encodings on infinities and NaNs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NonFinite {
    /// The greatest exponent holds both, as in IEEE 754.
    Ieee,
    /// No infinity; the magnitude of all ones is NaN.
    NanIsAllOnes,
    /// No infinity; what would be negative zero is NaN.
    NanIsNegativeZero,
    /// Every encoding is a number.
    None,
}

/// The layout of a float: a sign, an exponent and a fraction, from the top bit down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatFormat {
    /// The width of the exponent.
    pub exponent_bits: u32,
    /// The width of the fraction, without the implicit bit.
    pub fraction_bits: u32,
    /// What is subtracted from the stored exponent.
    pub bias: i32,
    /// Which encodings are not numbers.
    pub non_finite: NonFinite,
}

macro_rules! float_kinds {
    ($($kind:ident $name:literal $width:literal: $exponent:literal $fraction:literal $bias:literal $non_finite:ident;)*) => {
        /// A floating-point type. Constants of `f80` and `f128` are held as `f64`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatKind {
            $(#[doc = concat!("`", $name, "`")] $kind,)*
        }

        impl FloatKind {
            /// The type with this name in text.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$kind),)*
                    _ => None,
                }
            }

            /// The inverse of `as u8`.
            #[doc(hidden)]
            #[inline]
            pub const fn numbered(number: u8) -> Option<Self> {
                match number {
                    $(_ if number == Self::$kind as u8 => Some(Self::$kind),)*
                    _ => None,
                }
            }

            /// Its name in text.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            /// Its size in bits.
            pub const fn width(self) -> u32 {
                match self { $(Self::$kind => $width,)* }
            }

            /// The layout of its constants.
            pub const fn format(self) -> FloatFormat {
                match self {
                    $(Self::$kind => FloatFormat {
                        exponent_bits: $exponent,
                        fraction_bits: $fraction,
                        bias: $bias,
                        non_finite: NonFinite::$non_finite,
                    },)*
                }
            }
        }
    };
}

float_kinds! {
    F16 "f16" 16: 5 10 15 Ieee;
    BF16 "bf16" 16: 8 7 127 Ieee;
    F32 "f32" 32: 8 23 127 Ieee;
    F64 "f64" 64: 11 52 1023 Ieee;
    TF32 "tf32" 19: 8 10 127 Ieee;
    F80 "f80" 80: 11 52 1023 Ieee;
    F128 "f128" 128: 11 52 1023 Ieee;
    F8E5M2 "f8E5M2" 8: 5 2 15 Ieee;
    F8E4M3 "f8E4M3" 8: 4 3 7 Ieee;
    F8E3M4 "f8E3M4" 8: 3 4 3 Ieee;
    F8E4M3FN "f8E4M3FN" 8: 4 3 7 NanIsAllOnes;
    F8E5M2FNUZ "f8E5M2FNUZ" 8: 5 2 16 NanIsNegativeZero;
    F8E4M3FNUZ "f8E4M3FNUZ" 8: 4 3 8 NanIsNegativeZero;
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8: 4 3 11 NanIsNegativeZero;
    F8E8M0FNU "f8E8M0FNU" 8: 8 0 127 NanIsAllOnes;
    F6E2M3FN "f6E2M3FN" 6: 2 3 1 None;
    F6E3M2FN "f6E3M2FN" 6: 3 2 3 None;
    F4E2M1FN "f4E2M1FN" 4: 2 1 1 None;
}

impl FloatFormat {
    /// The sign bit.
    pub const fn sign_mask(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The bits of the exponent.
    pub const fn exponent_mask(self) -> u64 {
        self.sign_mask() - 1 - self.fraction_mask()
    }

    /// The bits of the fraction.
    pub const fn fraction_mask(self) -> u64 {
        (1 << self.fraction_bits) - 1
    }

    /// The bits of the greatest finite number.
    pub const fn max_finite_bits(self) -> u64 {
        match self.non_finite {
            NonFinite::Ieee => self.exponent_mask() - 1,
            NonFinite::NanIsAllOnes => self.sign_mask() - 2,
            NonFinite::NanIsNegativeZero | NonFinite::None => self.sign_mask() - 1,
        }
    }

    /// The bits of a quiet NaN, or of the greatest number where there is none.
    pub const fn nan_bits(self) -> u64 {
        match self.non_finite {
            NonFinite::Ieee => self.exponent_mask() | 1 << (self.fraction_bits - 1),
            NonFinite::NanIsNegativeZero => self.sign_mask(),
            NonFinite::NanIsAllOnes | NonFinite::None => self.sign_mask() - 1,
        }
    }

    /// A format of exponents alone has no sign, zero or subnormals.
    const fn is_scale(self) -> bool {
        self.fraction_bits == 0
    }
}

/// Exact for the exponents of normal `f64` numbers.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl FloatKind {
    /// Whether every number of `other` is also one of this format, infinities and NaN included.
    pub fn holds_all(self, other: Self) -> bool {
        let (own, others) = (self.format(), other.format());
        let greatest = |kind: Self| kind.decode(kind.format().max_finite_bits());
        let least = |kind: Self| kind.decode((!kind.format().is_scale()).into());
        own.non_finite == NonFinite::Ieee
            && own.fraction_bits >= others.fraction_bits
            && greatest(self) >= greatest(other)
            && least(self) <= least(other)
    }

    /// The number that `bits` encode. It is exact, except that NaNs lose their payload.
    pub fn decode(self, bits: u64) -> f64 {
        let format = self.format();
        if self == Self::F32 {
            return f32::from_bits(bits as u32).into();
        } else if self.width() >= 64 {
            return f64::from_bits(bits);
        }
        let magnitude = bits & (format.sign_mask() - 1);
        let negative = bits & format.sign_mask() != 0;
        let (exponent, fraction) =
            ((magnitude >> format.fraction_bits) as i32, bits & format.fraction_mask());
        let unit = |exponent| power_of_two(exponent - format.bias - format.fraction_bits as i32);
        let value = match format.non_finite {
            NonFinite::Ieee if magnitude == format.exponent_mask() => f64::INFINITY,
            NonFinite::NanIsNegativeZero if negative && magnitude == 0 => f64::NAN,
            _ if magnitude > format.max_finite_bits() => f64::NAN,
            _ if exponent == 0 && !format.is_scale() => fraction as f64 * unit(1),
            _ => (fraction | 1 << format.fraction_bits) as f64 * unit(exponent),
        };
        if negative { -value } else { value }
    }

    /// The bits of the number nearest to `value`, ties to even. Past the greatest that is infinity, else NaN,
    /// else the greatest.
    pub fn encode(self, value: f64) -> u64 {
        let format = self.format();
        if self == Self::F32 {
            return (value as f32).to_bits().into();
        } else if self.width() >= 64 {
            return value.to_bits();
        }
        let sign = if value.is_sign_negative() && !format.is_scale() { format.sign_mask() } else { 0 };
        if value.is_nan() {
            return sign | format.nan_bits();
        }
        let least = i32::from(!format.is_scale()) - format.bias;
        let exponent = (((value.to_bits() >> 52) & 0x7FF) as i32 - 1023).clamp(least, 512);
        let steps = (value.abs() / power_of_two(exponent - format.fraction_bits as i32)).round_ties_even();
        // The implicit bit of `steps` adds the last 1 to the exponent, and a carry out of the fraction another.
        let magnitude = (((exponent - least) as u64) << format.fraction_bits)
            .saturating_add(steps as u64)
            .saturating_sub(format.is_scale().into());
        match format.non_finite {
            NonFinite::NanIsNegativeZero if magnitude == 0 => 0,
            _ if magnitude <= format.max_finite_bits() => sign | magnitude,
            NonFinite::Ieee => sign | format.exponent_mask(),
            _ => sign | format.nan_bits(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::FloatKind::*;

    #[test]
    fn every_number_of_the_small_formats_survives_a_round_trip() {
        for kind in [F16, BF16, F8E5M2, F8E4M3FN, F8E4M3FNUZ, F8E8M0FNU, F6E2M3FN, F4E2M1FN] {
            for bits in (0..1 << kind.width()).filter(|&bits| !kind.decode(bits).is_nan()) {
                assert_eq!(kind.encode(kind.decode(bits)), bits, "{kind:?}");
            }
        }
    }

    #[test]
    fn rounding_is_to_nearest_even() {
        let half = |value| F16.encode(value);
        assert_eq!([half(1.0), half(2049.0), half(2051.0)], [0x3C00, 0x6800, 0x6802]);
        assert_eq!([half(65519.9), half(65520.0), half(-1e300)], [0x7BFF, 0x7C00, 0xFC00]);
        assert_eq!([half(2f64.powi(-25)), half(1.5 * 2f64.powi(-24))], [0, 2]);
        assert_eq!([F8E4M3FN.encode(448.0), F8E4M3FN.encode(470.0)], [0x7E, 0x7F]);
    }
}
