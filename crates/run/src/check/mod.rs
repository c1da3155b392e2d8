//! Judges a launch on a device by the reference.
//!
//! The reference runs the same launch on the same bytes, and keeps with each number what any right device may have in its
//! place: exactly these bits, a float within a span, or anything. Spans start where the accuracy promises leave room,
//! and grow by interval arithmetic, so that they widen under cancellation just as real errors do.

mod allowance;
mod bounded;
mod bounds;
mod compare;
mod shadow;
mod span;

pub(crate) use allowance::Allowance;
pub(crate) use bounds::Bounds;
pub(crate) use compare::{Difference, Verdict, compare};
pub(crate) use shadow::Shadow;
