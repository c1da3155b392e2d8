//! The small steps that formulas are made of, for any float format.
//!
//! Those that work on bits or by selection are right for NaN, infinity and zero of either sign, which an instruction
//! of GLSL.std.450 need not be.

use spvlower_ir::{FloatFormat, FloatKind};
use spvlower_spirv::{Cl, Gl};

use crate::emit::Num;
use crate::profile::Element;

/// Numbers that are derived for each format apart.
pub(super) struct PerFormat {
    pub single: &'static [f64],
    pub double: &'static [f64],
}

impl PerFormat {
    /// Those for the format of `x`.
    pub fn of(&self, x: Num<'_>) -> &'static [f64] {
        if is_double(x) { self.double } else { self.single }
    }

    /// The value at `x` of the polynomial that they are the coefficients of.
    pub fn at<'e>(&self, x: Num<'e>) -> Num<'e> {
        polynomial(self.of(x), x)
    }
}

/// Horner's rule, on coefficients from the lowest power up.
pub(super) fn polynomial<'e>(coefficients: &[f64], x: Num<'e>) -> Num<'e> {
    let terms = coefficients.iter().rev().map(|&coefficient| x.like(coefficient));
    terms.reduce(|sum, coefficient| sum.mul_add(x, coefficient)).unwrap_or(x.like(0))
}

pub(super) fn gl<const N: usize>(instruction: Gl, operands: [Num<'_>; N]) -> Num<'_> {
    operands[0].apply(spvlower_spirv::gl(instruction), &operands[1..])
}

pub(super) fn cl<const N: usize>(instruction: Cl, operands: [Num<'_>; N]) -> Num<'_> {
    operands[0].apply(spvlower_spirv::cl(instruction), &operands[1..])
}

pub(super) fn kind(x: Num<'_>) -> FloatKind {
    x.element().float_kind().unwrap_or(FloatKind::F32)
}

pub(super) fn format(x: Num<'_>) -> FloatFormat {
    kind(x).format()
}

pub(super) fn is_double(x: Num<'_>) -> bool {
    x.element() == Element::F64
}

/// The bits of the significand.
pub(super) fn precision(x: Num<'_>) -> i32 {
    format(x).fraction_bits as i32 + 1
}

/// 2^n, for a normal f64.
pub(super) const fn two_to(n: i32) -> f64 {
    f64::from_bits(((n + f64::MAX_EXP - 1) as u64) << (f64::MANTISSA_DIGITS - 1))
}

pub(super) fn least_normal(x: Num<'_>) -> f64 {
    two_to(1 - format(x).bias)
}

/// A float narrower than f32 as an f32. Any other number stays as it is.
pub(super) fn widened(x: Num<'_>) -> Num<'_> {
    match x.element() {
        Element::Float(kind) if kind.width() < 32 => x.convert(FloatKind::F32),
        _ => x,
    }
}

pub(super) fn magnitude(x: Num<'_>) -> Num<'_> {
    (x.to_bits() & !format(x).sign_mask()).from_bits(kind(x))
}

/// `value`, with its sign flipped if `x` has a minus sign.
pub(super) fn times_sign<'e>(value: Num<'e>, x: Num<'e>) -> Num<'e> {
    (value.to_bits() ^ x.to_bits() & format(x).sign_mask()).from_bits(kind(x))
}

pub(super) fn negated_where<'e>(condition: Num<'e>, x: Num<'e>) -> Num<'e> {
    condition.select(-x, x)
}

/// The lesser of `x` and `limit`. A NaN stays.
pub(super) fn at_most(x: Num<'_>, limit: f64) -> Num<'_> {
    x.gt(limit).select(limit, x)
}

/// The greater of `x` and `limit`. A NaN stays.
pub(super) fn at_least(x: Num<'_>, limit: f64) -> Num<'_> {
    x.lt(limit).select(limit, x)
}

/// `x`, held between `-limit` and `limit`. A NaN stays.
pub(super) fn within(x: Num<'_>, limit: f64) -> Num<'_> {
    at_least(at_most(x, limit), -limit)
}

/// The nearest whole number, or for about a half either one.
pub(super) fn nearest(x: Num<'_>) -> Num<'_> {
    gl(Gl::Floor, [x + 0.5])
}

/// Bits whose low ones are those of a small whole number that is not negative. A conversion would be undefined for NaN.
pub(super) fn whole_bits(n: Num<'_>) -> Num<'_> {
    (n + two_to(precision(n) - 1)).to_bits()
}

/// 2^k, for a whole `k` that is the exponent of a normal number.
pub(super) fn power_of_two(k: Num<'_>) -> Num<'_> {
    (whole_bits(k + format(k).bias) << format(k).fraction_bits).from_bits(kind(k))
}

/// `x * 2^k`, for a whole `k` of up to twice the range of an exponent. It overflows only if the result does.
pub(super) fn scaled<'e>(x: Num<'e>, k: Num<'e>) -> Num<'e> {
    let half = gl(Gl::Floor, [k * 0.5]);
    x * power_of_two(half) * power_of_two(k - half)
}

/// The `m`, from `least` up to twice that, and the whole `k` for which the positive normal `a` is `m * 2^k`. Both are
/// finite for any other `a`.
pub(super) fn split_exponent(a: Num<'_>, least: f64) -> [Num<'_>; 2] {
    let (bits, format) = (a.to_bits(), format(a));
    let above = bits - kind(a).encode(least);
    let k = above.sar(format.fraction_bits).truncate(32).signed_to_float(kind(a));
    [(bits - (above & !format.fraction_mask())).from_bits(kind(a)), k]
}

/// A point, mirrored into the first eighth of the circle.
pub(super) struct Octant<'e> {
    /// The lesser magnitude of its coordinates.
    pub rise: Num<'e>,
    /// The greater one.
    pub run: Num<'e>,
    /// The magnitude of the point's angle is this many quarter turns, plus or minus `atan(rise / run)`.
    pub quarters: Num<'e>,
    /// Where it is minus.
    pub is_mirrored: Num<'e>,
}

impl<'e> Octant<'e> {
    pub fn of(y: Num<'e>, x: Num<'e>) -> Self {
        let (height, width, is_left) = (magnitude(y), magnitude(x), x.is_sign_negative());
        let is_steep = height.gt(width);
        Self {
            rise: is_steep.select(width, height),
            run: is_steep.select(height, width),
            quarters: is_steep.select(1.0, is_left.select(x.like(2.0), 0.0)),
            is_mirrored: is_steep ^ is_left,
        }
    }
}
