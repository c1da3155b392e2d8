//! The patterns of spvlower that take source dialects to SPIR-V.

mod affine;

pub use affine::LowerAffine;
