//! Integer quotients that are rounded in another direction than toward zero.

use super::integer::methods;
use super::{IntoNum, Num};

methods! {
    /// The unsigned quotient, rounded up.
    ceil_udiv = |a, b| a.eq(0).select(0, (a - 1).udiv(b) + 1);
    /// The signed quotient, rounded up.
    ceil_sdiv = |a, b| {
        let (quotient, lean) = a.lean(b);
        quotient + lean.sgt(0).zext(a.width())
    };
    /// The signed quotient, rounded down.
    floor_sdiv = |a, b| match b.positive().filter(|known| known.is_power_of_two()) {
        Some(power) => a.sar(power.ilog2()),
        None => {
            let (quotient, lean) = a.lean(b);
            quotient + lean.sar(a.width() - 1)
        }
    };
}

impl Num<'_> {
    /// The constant that it is, if that is above zero as a signed number.
    fn positive(self) -> Option<u64> {
        self.as_bits().filter(|&bits| bits != 0 && bits >> (self.width() - 1) == 0)
    }

    /// The quotient rounded toward zero, and a number with the sign of what the exact one exceeds it by.
    fn lean(self, divisor: Self) -> (Self, Self) {
        let quotient = self.sdiv(divisor);
        let remainder = self - quotient * divisor;
        match divisor.positive() {
            Some(_) => (quotient, remainder),
            None => (quotient, remainder.negated_if(divisor.slt(0))),
        }
    }
}
