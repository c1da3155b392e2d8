//! Lowers MLIR-style kernels to SPIR-V for Vulkan and OpenCL, in pure Rust.
//!
//! A [`Compiler`] takes MLIR text, or a [`Module`] that you build, to SPIR-V words. A module that compiles is valid
//! for its [`Target`] and computes what the source means; anything else is an [`Error`] with a place and a cause.
//!
//! ```
//! let text = "gpu.module @kernels {
//!   gpu.func @exp(%data: memref<256xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
//!     %i = gpu.global_id x
//!     %x = memref.load %data[%i] : memref<256xf32>
//!     %y = math.exp %x : f32
//!     memref.store %y, %data[%i] : memref<256xf32>
//!     gpu.return
//!   }
//! }";
//! let words = spvlower::Compiler::new().compile_text("exp.mlir", text)?;
//! assert_eq!(words[0], 0x0723_0203);
//! # Ok::<(), spvlower::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Build kernels with no text | [`prelude`], [`dialects`] |
//! | Launch them | [`reflect`] |
//! | Add ops, and lower them | [`op!`], [`lower`] |
//! | Write passes and pipelines | [`rewrite`], [`ir`] |
//! | Read and write binaries | [`spirv`] |

mod parallel;
mod pipeline;
mod plugin;
pub mod prelude;
pub mod reflect;
mod standard;

pub use pipeline::{Assertions, Compiled, Compiler};
pub use spvlower_dialects as dialects;
pub use spvlower_ir as ir;
pub use spvlower_ir::{Error, Module, Result, enum_attr, op};
pub use spvlower_lower as lower;
pub use spvlower_lower::{InterfaceOptions, MathTier};
pub use spvlower_rewrite as rewrite;
pub use spvlower_spirv as spirv;
pub use spvlower_spirv::Target;
pub use standard::{passes, registry};

/// The version of this crate. One version gives the same bytes for the same input and options, so it belongs in the
/// key of a cache.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Makes the examples in the manual doctests.
#[cfg(doctest)]
#[doc = concat!(
    include_str!("../../../README.md"),
    include_str!("../../../docs/embedding.md"),
    include_str!("../../../docs/extending.md"),
)]
struct Manual;
