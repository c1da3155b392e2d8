//! Kernels compiled by spvlower, run on real drivers and compared with references written in Rust.

mod arith;
mod control;
mod dialect;
mod edges;
mod examples;
mod gpu;
mod harness;
mod math;
mod memory;
mod random;
mod reflection;
mod run;
mod spirv;
mod vector;
