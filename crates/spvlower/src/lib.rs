//! Lowers MLIR-style memref and math kernels to SPIR-V for Vulkan and OpenCL, in pure Rust.

mod built;
mod pipeline;
mod plugin;
pub mod prelude;
pub mod reflect;
mod standard;

pub use pipeline::Compiler;
pub use spvlower_dialects as dialects;
pub use spvlower_ir as ir;
pub use spvlower_ir::{Error, Module, Result, enum_attr, op};
pub use spvlower_lower as lower;
pub use spvlower_lower::MathTier;
pub use spvlower_rewrite as rewrite;
pub use spvlower_spirv as spirv;
pub use spvlower_spirv::Target;
pub use standard::{passes, registry};
