//! The comparisons.

use std::cmp::Ordering;

use crate::arith::{FloatPredicate, IntPredicate};

impl IntPredicate {
    /// Whether it holds for two numbers of one width, both sign-extended.
    #[inline]
    pub fn holds(self, lhs: i64, rhs: i64) -> bool {
        // Sign extension keeps the unsigned order too.
        let (signed, unsigned) = (lhs.cmp(&rhs), (lhs as u64).cmp(&(rhs as u64)));
        match self {
            Self::Eq => signed.is_eq(),
            Self::Ne => signed.is_ne(),
            Self::Slt => signed.is_lt(),
            Self::Sle => signed.is_le(),
            Self::Sgt => signed.is_gt(),
            Self::Sge => signed.is_ge(),
            Self::Ult => unsigned.is_lt(),
            Self::Ule => unsigned.is_le(),
            Self::Ugt => unsigned.is_gt(),
            Self::Uge => unsigned.is_ge(),
        }
    }
}

impl FloatPredicate {
    /// Whether it holds for two numbers.
    #[inline]
    pub fn holds(self, lhs: f64, rhs: f64) -> bool {
        let Some(order) = lhs.partial_cmp(&rhs) else { return self as u32 >= Self::Ueq as u32 };
        match self {
            Self::False | Self::Uno => false,
            Self::True | Self::Ord => true,
            Self::Oeq | Self::Ueq => order == Ordering::Equal,
            Self::One | Self::Une => order != Ordering::Equal,
            Self::Ogt | Self::Ugt => order == Ordering::Greater,
            Self::Ole | Self::Ule => order != Ordering::Greater,
            Self::Olt | Self::Ult => order == Ordering::Less,
            Self::Oge | Self::Uge => order != Ordering::Less,
        }
    }
}
