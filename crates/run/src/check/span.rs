//! Closed intervals of floats. They order -0 below +0.

use std::cmp::{max_by, min_by};

use spvlower::dialects::arith::Rounding;
use spvlower::dialects::eval;
use spvlower::ir::FloatKind;

use crate::reference::floats::{decode, nearest};

/// The floats from `low` to `high`. If both are NaN, it is every NaN.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    const ZEROS: Self = Self { low: -0.0, high: 0.0 };

    #[inline]
    pub fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    #[inline]
    pub fn is_nan(self) -> bool {
        self.low.is_nan() || self.high.is_nan()
    }

    #[inline]
    pub fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    #[inline]
    pub fn is_point(self) -> bool {
        self.low.to_bits() == self.high.to_bits() && !self.is_nan()
    }

    #[inline]
    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub fn contains(self, value: f64) -> bool {
        match value.is_nan() {
            true => self.is_nan(),
            false => {
                !self.is_nan() && self.low.total_cmp(&value).is_le() && value.total_cmp(&self.high).is_le()
            }
        }
    }

    /// The least span that holds both, unless only one of them is NaN.
    #[inline]
    pub fn hull(self, other: Self) -> Option<Self> {
        let (low, high) =
            (min_by(self.low, other.low, f64::total_cmp), max_by(self.high, other.high, f64::total_cmp));
        (self.is_nan() == other.is_nan()).then_some(Self { low, high })
    }

    /// With both zeros, if it has either.
    #[inline]
    pub fn without_sign_of_zero(self) -> Self {
        if self.low == 0.0 || self.high == 0.0 { self.hull(Self::ZEROS).unwrap_or(self) } else { self }
    }

    /// With zero, if it has a subnormal that a device may flush.
    #[inline]
    pub fn flushed(self, kind: FloatKind) -> Self {
        // The smallest formats are held in `f32`, where their subnormals are normal.
        let least = least_normal(if kind.width() < 16 { FloatKind::F32 } else { kind });
        let is_subnormal = |end: f64| end != 0.0 && end.abs() < least;
        if is_subnormal(self.low) || is_subnormal(self.high) {
            self.hull(Self::ZEROS).unwrap_or(self)
        } else {
            self
        }
    }

    /// Each end moved out by the `error` there. An infinite end stays.
    #[inline]
    pub fn widened(self, error: impl Fn(f64) -> f64) -> Self {
        let moved = |end: f64, sign: f64| match error(end) {
            error if error > 0.0 && end.is_finite() => end + sign * error,
            _ => end,
        };
        Self { low: moved(self.low, -1.0), high: moved(self.high, 1.0) }
    }

    /// What its numbers round to. Rounding keeps the order, so the ends tell.
    #[inline]
    pub fn rounded(self, kind: FloatKind) -> Self {
        // A format with no sign takes the magnitude, whose least is at zero.
        let low =
            if kind == FloatKind::F8E8M0FNU && self.low < 0.0 && self.high >= 0.0 { 0.0 } else { self.low };
        Self { low: decode(kind, nearest(kind, low)), high: decode(kind, nearest(kind, self.high)) }
    }

    /// What its numbers round to, when the ends are rounded in these modes, unless only some of them overflow to NaN.
    pub fn rounded_by(self, kind: FloatKind, [down, up]: [Rounding; 2]) -> Option<Self> {
        let end = |value, mode| Self::point(kind.decode(eval::round(kind, value, mode)));
        end(self.low, down).hull(end(self.high, up))
    }

    /// The places where a function that is monotonic on each side of zero has its extremes.
    #[inline]
    pub fn samples(self) -> ([f64; 4], usize) {
        let has_zero_inside = self.low.is_sign_negative() && self.high.is_sign_positive();
        let count = match self.low.to_bits() == self.high.to_bits() {
            true => 1,
            false if has_zero_inside => 4,
            false => 2,
        };
        ([self.low, self.high, -0.0, 0.0], count)
    }
}

/// The hull of what `function` gives at every combination of the samples of `spans`, unless only some of that is NaN.
#[inline]
pub(super) fn image<const N: usize>(
    spans: [Span; N],
    mut function: impl FnMut([f64; N]) -> Option<Span>,
) -> Option<Span> {
    let samples = spans.map(Span::samples);
    let mut hull = function(spans.map(|span| span.low))?;
    for mut combination in 1..samples.iter().map(|each| each.1).product() {
        let point = samples.map(|(values, count)| {
            let value = values[combination % count];
            combination /= count;
            value
        });
        hull = hull.hull(function(point)?)?;
    }
    Some(hull)
}

#[inline]
pub(super) fn least_normal(kind: FloatKind) -> f64 {
    match kind {
        FloatKind::F32 => f32::MIN_POSITIVE.into(),
        _ => libm::scalbn(1.0, 1 - kind.format().bias),
    }
}

/// The distance between floats of `kind` near `value`.
pub(super) fn ulp(kind: FloatKind, value: f64) -> f64 {
    let format = kind.format();
    libm::scalbn(
        1.0,
        libm::ilogb(value).clamp(1 - format.bias, format.bias + 1) - format.fraction_bits as i32,
    )
}
