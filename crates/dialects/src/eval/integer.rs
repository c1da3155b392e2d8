//! The binary ops on integers.

use spvlower_ir::{OpDef, sign_extend, zero_extend};

use crate::{arith, index};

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
    pub fn evaluate(self, lhs: u64, rhs: u64, width: u32) -> Option<i64> {
        let signed = |bits: u64| i128::from(sign_extend(bits as i64, width));
        let unsigned = |bits: u64| i128::from(zero_extend(bits as i64, width));
        let (a, b, ua, ub) = (signed(lhs), signed(rhs), unsigned(lhs), unsigned(rhs));
        let floor = |a: i128, b: i128| (a * b.signum()).checked_div_euclid(b.abs());
        let in_range = |&quotient: &i128| signed(quotient as u64) == quotient;
        let amount = (ub < width.into()).then_some(ub);
        let exact = match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::DivS => a.checked_div(b).filter(in_range)?,
            Self::DivU => ua.checked_div(ub)?,
            Self::CeilDivS => floor(-a, b).map(|quotient| -quotient).filter(in_range)?,
            Self::CeilDivU => -floor(-ua, ub)?,
            Self::FloorDivS => floor(a, b).filter(in_range)?,
            Self::RemS => a.checked_rem(b)?,
            Self::RemU => ua.checked_rem(ub)?,
            Self::MaxS => a.max(b),
            Self::MaxU => ua.max(ub),
            Self::MinS => a.min(b),
            Self::MinU => ua.min(ub),
            Self::Shl => a << amount?,
            Self::ShrS => a >> amount?,
            Self::ShrU => ua >> amount?,
            Self::And => a & b,
            Self::Or => a | b,
            Self::XOr => a ^ b,
        };
        Some(sign_extend(exact as i64, width))
    }
}
