//! What the tools share.

pub mod real;
