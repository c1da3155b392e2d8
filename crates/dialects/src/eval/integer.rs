//! The ops on integers.

use spvlower_ir::{OpDef, sign_extend, zero_extend};

use super::float::kinds;
use crate::{arith, index, math};

macro_rules! int_ops {
    ($($op:ident $arith:ident,)*) => {
        /// What a binary op of `arith` or `index` computes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum IntOp {
            $(#[doc = concat!("As [`arith::", stringify!($arith), "`].")] $op,)*
        }

        impl IntOp {
            /// What ops of kind `def` compute, if they are among these.
            pub fn of(def: &OpDef) -> Option<Self> {
                $(if def == arith::$arith::DEF || def == index::$op::DEF {
                    return Some(Self::$op);
                })*
                None
            }

            /// The op of `arith` that computes it.
            pub fn def(self) -> &'static OpDef {
                match self { $(Self::$op => arith::$arith::DEF,)* }
            }
        }
    };
}

int_ops! {
    Add AddI,
    Sub SubI,
    Mul MulI,
    DivS DivSI,
    DivU DivUI,
    CeilDivS CeilDivSI,
    CeilDivU CeilDivUI,
    FloorDivS FloorDivSI,
    RemS RemSI,
    RemU RemUI,
    MaxS MaxSI,
    MaxU MaxUI,
    MinS MinSI,
    MinU MinUI,
    Shl ShLI,
    ShrS ShRSI,
    ShrU ShRUI,
    And AndI,
    Or OrI,
    XOr XOrI,
}

impl IntOp {
    /// The result at `width` bits, sign-extended, unless it is undefined or poison.
    #[inline(always)]
    pub fn evaluate(self, lhs: u64, rhs: u64, width: u32) -> Option<i64> {
        let (a, b) = (sign_extend(lhs as i64, width), sign_extend(rhs as i64, width));
        let unsigned = |number: i64| zero_extend(number, width);
        let quotient = || a.checked_div(b).filter(|&quotient| sign_extend(quotient, width) == quotient);
        let amount = || (unsigned(b) < width.min(64).into()).then(|| unsigned(b));
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::DivS => quotient()?,
            Self::DivU => unsigned(a).checked_div(unsigned(b))? as i64,
            Self::CeilDivS => quotient()? + i64::from(a % b != 0 && (a < 0) == (b < 0)),
            Self::CeilDivU => (b != 0).then(|| unsigned(a).div_ceil(unsigned(b)))? as i64,
            Self::FloorDivS => quotient()? - i64::from(a % b != 0 && (a < 0) != (b < 0)),
            Self::RemS => (b != 0).then(|| a.wrapping_rem(b))?,
            Self::RemU => unsigned(a).checked_rem(unsigned(b))? as i64,
            Self::MaxS => a.max(b),
            Self::MaxU => unsigned(a).max(unsigned(b)) as i64,
            Self::MinS => a.min(b),
            Self::MinU => unsigned(a).min(unsigned(b)) as i64,
            Self::Shl => a << amount()?,
            Self::ShrS => a >> amount()?,
            Self::ShrU => (unsigned(a) >> amount()?) as i64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::XOr => a ^ b,
        };
        Some(sign_extend(result, width))
    }
}

kinds! {
    /// What a unary op on integers computes.
    IntUnary of math {
        Abs AbsI,
        LeadingZeros CountLeadingZeros,
        TrailingZeros CountTrailingZeros,
        Ones CtPop,
    }
}

impl IntUnary {
    /// The result at `width` bits, which are 1 to 64, sign-extended.
    pub fn evaluate(self, x: i64, width: u32) -> i64 {
        let result = match self {
            Self::Abs => sign_extend(x, width).wrapping_abs(),
            Self::LeadingZeros => (zero_extend(x, width).leading_zeros() + width - u64::BITS).into(),
            Self::TrailingZeros => x.trailing_zeros().min(width).into(),
            Self::Ones => zero_extend(x, width).count_ones().into(),
        };
        sign_extend(result, width)
    }
}

/// The upper half of the product of two numbers of `width` bits, which are 1 to 64, sign-extended.
pub fn high_product(lhs: i64, rhs: i64, width: u32, is_signed: bool) -> i64 {
    let widened =
        |x| if is_signed { i128::from(sign_extend(x, width)) } else { zero_extend(x, width).into() };
    sign_extend((widened(lhs).wrapping_mul(widened(rhs)) >> width) as i64, width)
}

/// As [`math::IPowI`], at 64 bits. Zero to a negative power is undefined.
pub fn int_power(x: i64, n: i64) -> Option<i64> {
    match x {
        0 if n < 0 => None,
        ..=-2 | 2.. if n < 0 => Some(0),
        _ => Some((0..i64::BITS).rev().fold(1, |result: i64, bit| {
            result.wrapping_mul(result).wrapping_mul(if n >> bit & 1 == 1 { x } else { 1 })
        })),
    }
}
