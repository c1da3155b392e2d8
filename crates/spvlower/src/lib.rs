//! Lowers MLIR-style memref and math kernels to SPIR-V for Vulkan and OpenCL, in pure Rust.
