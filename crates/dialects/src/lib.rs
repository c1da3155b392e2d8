//! The source dialects of spvlower. They use only the public API of the IR, as a dialect of your own would.

pub mod affine;
pub mod arith;
pub mod bufferization;
mod canonicalize;
pub mod cf;
pub mod complex;
pub mod eval;
mod fallible;
pub mod func;
pub mod gpu;
pub mod index;
mod later;
pub mod math;
pub mod memref;
pub mod rules;
pub mod scf;
pub mod tensor;
pub mod ub;
pub mod vector;

pub use canonicalize::Canonicalize;
use spvlower_ir::Dialect;

/// Every dialect of this crate.
pub static ALL: &[&Dialect] = &[
    &affine::DIALECT,
    &arith::DIALECT,
    &bufferization::DIALECT,
    &cf::DIALECT,
    &complex::DIALECT,
    &func::DIALECT,
    &gpu::DIALECT,
    &index::DIALECT,
    &math::DIALECT,
    &memref::DIALECT,
    &scf::DIALECT,
    &tensor::DIALECT,
    &ub::DIALECT,
    &vector::DIALECT,
];
