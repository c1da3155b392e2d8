//! The `vector` and `affine` dialects. Each test puts many cases in one kernel, beside what they must give.

mod affine;
mod arrange;
mod compute;
mod kernel;
mod limits;
mod memory;
