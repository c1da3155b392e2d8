//! Control flow, calls and the kernel interface.

mod branches;
mod calls;
mod interface;
mod loops;
mod memrefs;

use spvlower::Compiler;

/// The invocations of every launch here, which is one workgroup.
const THREADS: usize = 16;

/// A module with `helpers` and one kernel, whose `body` has its invocation's `%id` and `%c0` to `%c4`.
fn module(helpers: &str, parameters: &str, body: &str) -> String {
    let constants: String = (0..5).map(|n| format!("%c{n} = arith.constant {n} : index\n")).collect();
    format!(
        "{helpers}\nfunc.func @main({parameters}) attributes {{spirv.entry_point_abi = \
         #spirv.entry_point_abi<workgroup_size = [{THREADS}, 1, 1]>}} {{\n\
         %id = gpu.global_id x\n{constants}{body}\nreturn\n}}\n"
    )
}

fn compile(text: &str) -> spvlower::Result<Vec<u32>> {
    Compiler::new().compile_text("control.mlir", text)
}

#[track_caller]
fn assert_refused(text: &str, reason: &str) {
    let error = compile(text).expect_err("a refusal").to_string();
    assert!(error.starts_with("control.mlir:") && error.contains(reason), "{error}");
}
