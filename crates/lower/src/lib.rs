//! The patterns of spvlower that take source dialects to SPIR-V.

mod affine;
pub mod prepare;

pub use affine::LowerAffine;
