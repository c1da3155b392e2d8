//! The compiler as a WebAssembly module with no imports: it needs no clock, thread, file or source of randomness.

use spvlower::Compiler;

/// Compiles a kernel, and gives the sum of the binary's words, or -1 after an error.
#[expect(
    unsafe_code,
    reason = "the host finds the function by its name, which nothing else in the module has"
)]
#[unsafe(no_mangle)]
pub extern "C" fn compile_softmax() -> i64 {
    let compiled = Compiler::new().build_text("softmax.mlir", include_str!("../../kernels/softmax.mlir"));
    compiled.map_or(-1, |compiled| compiled.words.into_iter().map(i64::from).sum())
}
