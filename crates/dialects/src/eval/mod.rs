//! What ops mean on numbers. The folders, the emitter's own folding and the reference interpreter all take it from here.

mod integer;
mod range;

pub use integer::IntOp;
pub(crate) use range::{of_affine, of_comparison, of_counter, of_resize, of_select};
