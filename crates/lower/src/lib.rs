//! The patterns of spvlower that take source dialects to SPIR-V, and what they are written with.
//!
//! [`ToSpirv`] is the pass. It runs [`Patterns`] in one sweep: those of each [`Family`], and your own. A pattern
//! inspects its op through a [`Matcher`], and may refuse. Once it commits, an [`Emitter`] gives it each operand as
//! [`Num`]s, whose operators emit what the target needs, whether it has their type or not.
//!
//! ```
//! use spvlower_dialects::math;
//! use spvlower_lower::{Matcher, ToSpirv};
//! use spvlower_rewrite::Outcome;
//!
//! /// A rough `exp`, for floats of any width and vectors of any shape.
//! fn lower_exp(_: math::Exp, m: Matcher<'_>) -> Outcome {
//!     m.elementwise(|[x]| x.lt(-1.0).select(0.0, 1.0 + x + 0.5 * x * x))
//! }
//!
//! let pass = ToSpirv::all().pattern(lower_exp);
//! ```

mod affine;
mod arith;
mod cf;
mod complex;
mod converter;
mod emit;
mod func;
mod gpu;
mod index;
mod math;
mod memory;
mod memref;
mod num;
mod pass;
mod pattern;
pub mod prepare;
mod scf;
mod select;
mod settings;
mod ub;
mod vector;

pub use affine::LowerAffine;
pub use converter::Lowering;
pub use emit::{Carried, Emitter};
pub use memory::{Hints, MemRef, Place};
pub use memref::MapMemorySpaces;
pub use num::{Chunks, Element, Extension, IntoNum, Literal, Num, NumType, Nums};
pub use pass::{Family, ToSpirv};
pub use pattern::{Matcher, Patterns, Rewriter};
pub use select::SelectKernels;
pub use settings::MathTier;
