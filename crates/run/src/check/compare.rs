//! Compares what a device left in a buffer with what the reference allows there.

use std::fmt;

use spvlower::dialects::eval::NumberType;

use super::bounded::{Bounded, Doubt};
use super::bounds::Bounds;
use super::shadow::{Author, Shadow};
use super::span::{Span, ulp};
use crate::reference::memory::{Storage, read_bits};
use crate::reference::types::Scalar;
use crate::values::Shown;

/// A scalar that a device has wrong.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    /// The bit of the storage where it starts.
    pub position: u64,
    scalar: Scalar,
    /// With any bits above the number.
    found: u64,
    wanted: u64,
    allowed: Option<Span>,
    /// How far off it is: in units of the last place, for a float.
    distance: f64,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [found, wanted] = [self.found, self.wanted].map(|bits| Shown(self.scalar, bits).to_string());
        if found == wanted {
            return write!(
                f,
                "has the bits {:#x} on the device and {:#x} on the reference",
                self.found, self.wanted
            );
        }
        write!(f, "is {found} on the device and {wanted} on the reference")?;
        match (self.allowed.filter(|span| span.low < span.high), self.scalar.number) {
            (Some(span), NumberType::Float(kind)) => {
                let [low, high] = [span.low, span.high].map(|end| Shown(self.scalar, kind.encode(end)));
                write!(f, ", which allows {low} to {high}")
            }
            _ => Ok(()),
        }
    }
}

/// How one buffer compares.
#[derive(Default)]
pub(crate) struct Verdict {
    /// How many scalars are wrong.
    pub wrong: u64,
    pub first: Option<Difference>,
    pub worst: Option<Difference>,
    /// How many differ where nothing is promised.
    pub unjudged: u64,
}

/// Compares the device's `bytes` with `storage`, as the reference left it. What no store has touched is read as `usual`.
pub(crate) fn compare(bounds: &Bounds, storage: &Storage, bytes: &[u8], usual: Scalar) -> Verdict {
    let mut verdict = Verdict::default();
    if storage.bytes == bytes {
        return verdict;
    }
    let untouched = Shadow::default();
    let shadow = storage.shadow.as_deref().unwrap_or(&untouched);
    let mut position = 0;
    loop {
        let scalar = scalar_at(shadow, position, usual);
        let [wanted, found] =
            [&storage.bytes[..], bytes].map(|bytes| read_bits(bytes, position, scalar.stored_bits));
        let Some((wanted, found)) = wanted.zip(found) else { return verdict };
        if found != wanted {
            let doubt = if is_in_question(bounds, shadow.cell(position).author) {
                Doubt::Open
            } else {
                shadow.doubt(position, scalar)
            };
            verdict.judge(position, scalar, Bounded { bits: wanted, doubt }, found);
        }
        position += u64::from(scalar.stored_bits);
    }
}

/// The type to compare at `position`.
fn scalar_at(shadow: &Shadow, position: u64, usual: Scalar) -> Scalar {
    match (shadow.cell(position).part, shadow.granule()) {
        (Some((scalar, _)), _) if shadow.is_whole(position, scalar) => scalar,
        (_, Some(granule)) if granule != u64::from(usual.stored_bits) => {
            Scalar::new(NumberType::Int(granule as u32))
        }
        _ => usual,
    }
}

/// Whether a party that strayed may have written a scalar. It cannot have, without a race, where another party stored.
fn is_in_question(bounds: &Bounds, author: Author) -> bool {
    match author {
        Author::Store { party, .. } => bounds.strays.contains(&party),
        Author::Nobody | Author::Updates { .. } => !bounds.strays.is_empty(),
    }
}

impl Verdict {
    /// Takes in a scalar whose bits differ.
    fn judge(&mut self, position: u64, scalar: Scalar, wanted: Bounded, found: u64) {
        let (allowed, distance) = match scalar.number {
            NumberType::Float(kind) => {
                let (allowed, value) = (wanted.span(kind), kind.decode(found));
                let is_loose = !matches!(wanted.doubt, Doubt::Exact) || value.is_nan();
                let has_no_other_bits = scalar.number.wrap(found) == found;
                if is_loose
                    && has_no_other_bits
                    && allowed.unwrap_or(Span::point(kind.decode(wanted.bits))).contains(value)
                {
                    return;
                }
                let excess = allowed.map_or(0.0, |span| (span.low - value).max(value - span.high));
                (
                    allowed,
                    if excess.is_nan() {
                        f64::INFINITY
                    } else {
                        excess / ulp(kind, kind.decode(wanted.bits))
                    },
                )
            }
            number => (None, (number.wrap(found) as i64).abs_diff(number.wrap(wanted.bits) as i64) as f64),
        };
        if matches!(wanted.doubt, Doubt::Open | Doubt::Poison) {
            self.unjudged += 1;
            return;
        }
        let difference = Difference { position, scalar, found, wanted: wanted.bits, allowed, distance };
        self.wrong += 1;
        self.first.get_or_insert(difference);
        if self.worst.is_none_or(|worst| distance > worst.distance) {
            self.worst = Some(difference);
        }
    }
}
