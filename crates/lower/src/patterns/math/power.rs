//! Powers of floats: the signs and special cases that every tier shares.

use spvlower_dialects::math::{FPowI, PowF};
use spvlower_ir::sign_extend;
use spvlower_spirv::{Cl, Gl, Opcode};

use super::float::{cl, gl, kind, least_normal, magnitude, precision, times_sign, two_to, within};
use super::precise::{self, Pair};
use super::{Accuracy, short};
use crate::emit::Num;
use crate::profile::MathTier;

/// The greatest constant power that is multiplied out. Its error is under 8 ULP.
const MAX_MULTIPLIED: f64 = 8.0;

/// An integer power is split here, into parts that a float holds exactly wherever the result is in range.
const LOW_PART: i32 = 1 << 12;

/// `x^n`, by multiplication.
pub(super) fn by_squaring(x: Num<'_>, n: u64) -> Num<'_> {
    let step = |power, bit| if n >> bit & 1 == 1 { power * power * x } else { power * power };
    n.checked_ilog2().map_or(x.like(1), |top| (0..top).rev().fold(x, step))
}

fn multiplied_out(x: Num<'_>, known: Option<f64>) -> Option<Num<'_>> {
    let n = known.filter(|n| n.fract() == 0.0 && (0.0..=MAX_MULTIPLIED).contains(n))?;
    Some(by_squaring(x, n as u64))
}

pub(super) fn powf<'e>(x: Num<'e>, y: Num<'e>, accuracy: Accuracy) -> Num<'e> {
    multiplied_out(x, y.as_float()).unwrap_or_else(|| match accuracy.tier {
        _ if accuracy.is_opencl => cl(Cl::pow, [x, y]),
        MathTier::Fast => Exponent::of_float(y).fast_power(x, accuracy),
        _ => accuracy.call(PowF::DEF.name(), [x, y], |[x, y]| {
            // Past this limit even the neighbours of 1 overflow or vanish.
            [Exponent::of_float(within(y, two_to(precision(y) + 12))).power(x, accuracy)]
        })[0],
    })
}

pub(super) fn fpowi<'e>(x: Num<'e>, n: Num<'e>, accuracy: Accuracy) -> Num<'e> {
    let known = n.as_bits().map(|bits| sign_extend(bits as i64, n.width()) as f64);
    let n = n.sext(n.width().next_multiple_of(32));
    multiplied_out(x, known).unwrap_or_else(|| match accuracy.tier {
        _ if accuracy.is_opencl && n.width() == 32 => cl(Cl::pown, [x, n]),
        _ if accuracy.is_opencl => {
            // The parts have one sign, so no infinity meets a zero.
            let low = n.srem(LOW_PART);
            cl(Cl::pow, [x, (n - low).signed_to_float(kind(x))]) * cl(Cl::pown, [x, low.truncate(32)])
        }
        MathTier::Fast => Exponent::of_integer(n, x, accuracy).fast_power(x, accuracy),
        _ => accuracy.call(FPowI::DEF.name(), [x, n], |[x, n]| {
            [Exponent::of_integer(n, x, accuracy).power(x, accuracy)]
        })[0],
    })
}

/// A power, and what decides the sign of a negative number that is raised to it.
#[derive(Clone, Copy)]
struct Exponent<'e> {
    value: Pair<'e>,
    is_odd: Num<'e>,
    is_fraction: Num<'e>,
    is_nan: Num<'e>,
}

impl<'e> Exponent<'e> {
    /// The parity comes from exact float arithmetic, since no integer holds every `y`.
    fn of_float(y: Num<'e>) -> Self {
        let size = y.abs();
        let pairs = gl(Gl::Floor, [size * 0.5]);
        let rest = y.emitter().exactly(|| size - (pairs + pairs));
        let is_odd = rest.eq(1.0);
        let is_fraction = rest.float_test(Opcode::FOrdNotEqual, 0.0) ^ is_odd;
        Self { value: y.into(), is_odd, is_fraction, is_nan: y.is_nan() }
    }

    fn of_integer(n: Num<'e>, base: Num<'e>, accuracy: Accuracy) -> Self {
        let float = |part: Num<'e>| part.signed_to_float(kind(base));
        let value = match accuracy.tier {
            MathTier::Precise => Pair::sum_of(float(n & -LOW_PART), float((n & (LOW_PART - 1)).truncate(32))),
            _ => float(n).into(),
        };
        let is_odd = n.truncate(1);
        Self { value, is_odd, is_fraction: is_odd.like(false), is_nan: is_odd.like(false) }
    }

    /// `Pow` is undefined for a negative base, and for 0^0.
    fn fast_power(self, x: Num<'e>, accuracy: Accuracy) -> Num<'e> {
        let y = self.value.high;
        let size = gl(Gl::Pow, [x.abs(), y]);
        let signed = self.is_odd.select(times_sign(size, x), size);
        y.eq(0.0).select(1.0, accuracy.nan_where(x.lt(0.0) & self.is_fraction, signed))
    }

    /// With C99's special cases.
    fn power(self, x: Num<'e>, accuracy: Accuracy) -> Num<'e> {
        let (a, y) = (magnitude(x), self.value.high);
        let size = match accuracy.tier {
            MathTier::Precise => precise::power(a, self.value),
            _ => short::power(a, y),
        };
        let (is_zero, is_infinite) = (a.lt(least_normal(a)), a.eq(f64::INFINITY));
        let extreme = (y.lt(0.0) ^ is_infinite).select(f64::INFINITY, a.like(0.0));
        let size = accuracy.at_infinity(is_zero | is_infinite, extreme, size);
        let size = if accuracy.keeps_infinity() { size } else { is_zero.select(0.0, size) };

        let signed = self.is_odd.select(times_sign(size, x), size);
        let has_no_value = x.is_nan() | self.is_nan | x.lt(0.0) & self.is_fraction & !is_infinite;
        (y.eq(0.0) | x.eq(1.0)).select(1.0, accuracy.nan_where(has_no_value, signed))
    }
}
