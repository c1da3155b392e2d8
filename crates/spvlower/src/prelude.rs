//! What a front end needs to build kernels and compile them: `use spvlower::prelude::*`.

#[doc(no_inline)]
pub use spvlower_dialects::{affine, arith, cf, complex, func, gpu, index, math, memref, scf, ub, vector};
#[doc(no_inline)]
pub use spvlower_ir::{Builder, DYNAMIC, Module, Type, Value};

#[doc(no_inline)]
pub use crate::{Compiler, MathTier, Target};
