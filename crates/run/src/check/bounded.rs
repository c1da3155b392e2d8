//! A number, with what a right device may have in its place.

use spvlower::ir::FloatKind;

use super::span::Span;
use crate::reference::domain::Tracked;
use crate::reference::floats::decode;

/// What a device may have in place of a number.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Doubt {
    /// The same bits.
    Exact,
    /// A float in the span, once that is rounded. Only a product that may be fused is not rounded yet.
    ///
    /// If it is a sum that may be reordered, it has so many `terms`, whose magnitudes add up to `mass`.
    Within {
        span: Span,
        terms: u32,
        mass: f64,
    },
    /// Anything.
    Open,
    Poison,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounded {
    pub bits: u64,
    pub doubt: Doubt,
}

impl Bounded {
    pub(super) fn open(bits: u64) -> Self {
        Self { bits, doubt: Doubt::Open }
    }

    /// A float that is in `span`, if there is one, and else open.
    #[inline]
    pub(super) fn within(bits: u64, kind: FloatKind, span: Option<Span>) -> Self {
        let doubt = match span {
            Some(span) if span.is_point() && span.low.to_bits() == decode(kind, bits).to_bits() => {
                Doubt::Exact
            }
            Some(span) if span.low > f64::NEG_INFINITY || span.high < f64::INFINITY || span.is_nan() => {
                Doubt::Within { span, terms: 1, mass: span.magnitude() }
            }
            _ => Doubt::Open,
        };
        Self { bits, doubt }
    }

    /// Its span as a float, which only a sum may take before it is rounded.
    #[inline]
    pub(super) fn unrounded(self, kind: FloatKind) -> Option<Span> {
        match self.doubt {
            Doubt::Exact => Some(Span::point(decode(kind, self.bits))),
            Doubt::Within { span, .. } => Some(span),
            Doubt::Open | Doubt::Poison => None,
        }
    }

    /// Its span as a float, unless it may be anything.
    #[inline]
    pub fn span(self, kind: FloatKind) -> Option<Span> {
        let span = self.unrounded(kind)?;
        Some(if self.is_exact() { span } else { span.rounded(kind) })
    }

    /// How many terms it is the sum of, and their mass.
    pub(super) fn as_sum(self, kind: FloatKind) -> (u32, f64) {
        match self.doubt {
            Doubt::Within { terms, mass, .. } => (terms, mass),
            _ => (1, decode(kind, self.bits).abs()),
        }
    }
}

impl Tracked for Bounded {
    #[inline]
    fn exact(bits: u64) -> Self {
        Self { bits, doubt: Doubt::Exact }
    }

    fn poison(bits: u64) -> Self {
        Self { bits, doubt: Doubt::Poison }
    }

    fn unspecified(self) -> Self {
        if self.is_poison() { self } else { Self::open(self.bits) }
    }

    #[inline]
    fn derived(bits: u64, operands: &[Self]) -> Self {
        if operands.iter().all(|each| each.is_exact()) { Self::exact(bits) } else { unknown(bits, operands) }
    }

    #[inline]
    fn bits(self) -> u64 {
        self.bits
    }

    #[inline]
    fn is_exact(self) -> bool {
        matches!(self.doubt, Doubt::Exact)
    }

    #[inline]
    fn is_poison(self) -> bool {
        matches!(self.doubt, Doubt::Poison)
    }
}

/// A result of which nothing is known, but whether it is poison.
pub(super) fn unknown(bits: u64, operands: &[Bounded]) -> Bounded {
    if operands.iter().any(|each| each.is_poison()) { Bounded::poison(bits) } else { Bounded::open(bits) }
}
