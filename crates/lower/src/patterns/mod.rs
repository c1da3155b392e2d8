//! The patterns, with one module for each source dialect. Each has a `populate` that adds its own.

pub(crate) mod arith;
pub(crate) mod builtin;
pub(crate) mod cf;
pub(crate) mod complex;
pub(crate) mod func;
pub(crate) mod gpu;
pub(crate) mod index;
pub(crate) mod math;
pub(crate) mod memref;
pub(crate) mod scf;
pub(crate) mod ub;
pub(crate) mod vector;
