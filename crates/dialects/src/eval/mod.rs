//! What ops mean on numbers. The folders, the emitter's own folding and the reference interpreter all take it from here.

mod convert;
mod float;
mod integer;
mod predicate;
mod range;

pub use convert::{Conversion, NumberType, round};
pub use float::{FloatClass, FloatOp, Whole, clamp, fma, is_negative, with_sign};
pub use integer::{IntOp, IntUnary, high_product, int_power};
pub(crate) use range::{of_affine, of_comparison, of_counter, of_resize, of_select};
