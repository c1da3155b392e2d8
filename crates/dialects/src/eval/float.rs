//! The ops on floats whose results are exact, or correctly rounded.
//!
//! They are computed in `f64`, for the caller to [round](super::round) again. That is the same as rounding once, since
//! `f64` has more than twice the digits of any narrower type.

use std::cmp::{max_by, min_by};

use spvlower_ir::{FloatKind, NonFinite, OpDef};

use crate::{arith, math};

/// Declares an enum with a variant for each of some ops.
macro_rules! kinds {
    ($(#[$doc:meta])* $name:ident of $dialect:ident { $($variant:ident $op:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("As [`", stringify!($dialect), "::", stringify!($op), "`].")] $variant,)*
        }

        impl $name {
            /// What ops of kind `def` compute, if they are among these.
            pub fn of(def: &OpDef) -> Option<Self> {
                $(if def == $dialect::$op::DEF {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}
pub(super) use kinds;

kinds! {
    /// What a binary op on floats computes.
    FloatOp of arith {
        Add AddF,
        Sub SubF,
        Mul MulF,
        Div DivF,
        Rem RemF,
        Maximum MaximumF,
        Minimum MinimumF,
        MaxNum MaxNumF,
        MinNum MinNumF,
    }
}

impl FloatOp {
    /// The result, rounded to `f64`.
    #[inline]
    pub fn evaluate(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Rem => a % b,
            Self::Maximum | Self::Minimum if a.is_nan() || b.is_nan() => f64::NAN,
            Self::MaxNum | Self::MinNum if a.is_nan() => b,
            Self::MaxNum | Self::MinNum if b.is_nan() => a,
            Self::Maximum | Self::MaxNum => max_by(a, b, f64::total_cmp),
            Self::Minimum | Self::MinNum => min_by(a, b, f64::total_cmp),
        }
    }
}

kinds! {
    /// A way to round a float to a whole number.
    Whole of math {
        Ceil Ceil,
        Floor Floor,
        Round Round,
        RoundEven RoundEven,
        Trunc Trunc,
    }
}

impl Whole {
    /// The whole number.
    #[inline]
    pub fn evaluate(self, x: f64) -> f64 {
        match self {
            Self::Ceil => x.ceil(),
            Self::Floor => x.floor(),
            Self::Round => x.round(),
            Self::RoundEven => x.round_ties_even(),
            Self::Trunc => x.trunc(),
        }
    }
}

kinds! {
    /// A test of what sort of float something is.
    FloatClass of math {
        Finite IsFinite,
        Infinite IsInf,
        Nan IsNaN,
        Normal IsNormal,
    }
}

impl FloatClass {
    /// Whether `x`, which is a number of `kind`, is of this class.
    pub fn holds(self, x: f64, kind: FloatKind) -> bool {
        let format = kind.format();
        match self {
            Self::Finite => x.is_finite(),
            Self::Infinite => x.is_infinite(),
            Self::Nan => x.is_nan(),
            // A format of exponents alone has no subnormals.
            Self::Normal => {
                x.is_finite() && (format.fraction_bits == 0 || kind.encode(x) & format.exponent_mask() != 0)
            }
        }
    }
}

/// As [`math::ClampF`].
pub fn clamp(value: f64, min: f64, max: f64) -> f64 {
    FloatOp::Maximum.evaluate(FloatOp::Minimum.evaluate(value, max), min)
}

/// `a * b + c`, such that rounding it to `kind` rounds only once. The product must be exact in `f64`, as that of two
/// narrower floats is, unless `kind` is `f64` itself.
#[inline]
pub fn fma(kind: FloatKind, a: f64, b: f64, c: f64) -> f64 {
    if kind == FloatKind::F64 {
        return a.mul_add(b, c);
    }
    // Knuth's two-sum finds what the sum lost. Rounding to odd keeps a trace of that, to break a later tie.
    let product = a * b;
    let sum = product + c;
    let share_of_c = sum - product;
    let lost = (product - (sum - share_of_c)) + (c - share_of_c);
    if lost == 0.0 || !sum.is_finite() || sum.to_bits() & 1 == 1 {
        sum
    } else if lost > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

/// Whether the float with these bits has its sign set.
#[inline]
pub fn is_negative(kind: FloatKind, bits: u64) -> bool {
    bits & kind.format().sign_mask() != 0
}

/// The float with these bits, with another sign. A NaN keeps its payload.
#[inline]
pub fn with_sign(kind: FloatKind, bits: u64, negative: bool) -> u64 {
    let format = kind.format();
    let magnitude = bits & (format.sign_mask() - 1);
    let has_one_sign =
        format.fraction_bits == 0 || (format.non_finite == NonFinite::NanIsNegativeZero && magnitude == 0);
    match negative {
        _ if has_one_sign => bits,
        true => magnitude | format.sign_mask(),
        false => magnitude,
    }
}
