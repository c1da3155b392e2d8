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

mod analysis;
mod emit;
#[doc(hidden)]
pub mod interface;
mod passes;
mod patterns;
mod profile;

pub use emit::{
    Carried, Emitter, Extension, Hints, IntoNum, Literal, Lowering, Matcher, MemRef, Num, Nums, Patterns,
    Place, Rewriter,
};
pub use interface::InterfaceOptions;
#[doc(hidden)] // For the pipeline of the crate `spvlower`.
pub use passes::{Choices, Linkage};
pub use passes::{
    Family, InferFromLaunches, LowerAffine, MapMemorySpaces, OutlineKernels, SelectKernels, ToSpirv,
    all as passes,
};
pub use profile::{Chunks, Element, MathTier, NumType};

/// Passes that rewrite source dialects into the part of them that SPIR-V can express.
///
/// [`all`](prepare::all) has them in order. Afterwards control flow is structured, nothing recurses, and the buffer
/// behind every access is known at compile time.
pub mod prepare {
    pub use crate::passes::{
        DropAssertions, InlineMemRefCalls, LiftCfToScf, PruneFunctions, ResolveMemRefs, preparation as all,
    };
}
