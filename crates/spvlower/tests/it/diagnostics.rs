//! Errors and warnings as values, and the budget that bounds a compilation.

use spvlower::ir::{DiagnosticKind, Severity};
use spvlower::prelude::*;
use spvlower::{Assertions, InterfaceOptions};

use crate::kernel;

#[track_caller]
fn kind_of(compiler: &Compiler, text: &str) -> DiagnosticKind {
    compiler.compile_text("test.mlir", text).unwrap_err().diagnostics()[0].kind.clone()
}

#[test]
fn an_error_has_a_kind_that_a_program_can_act_on() {
    use DiagnosticKind::*;
    let lacks = |name: &str| MissingCapability(name.into());
    let cases = [
        (kernel("", "arith.addf"), Syntax),
        (kernel("%m: memref<4xf32>", "memref.load %m[] : memref<4xf32>"), Invalid),
        (kernel("%m: memref<f64>", ""), lacks("Float64")),
        (kernel("%c: i1", "cf.assert %c, \"no\""), Assertion),
        (kernel("", "").replace("4, 2, 1", "64, 64, 1"), WorkgroupLimit),
        (
            kernel("%x: f32", "gpu.printf \"%f\", %x : f32"),
            MissingExtension("SPV_KHR_non_semantic_info".into()),
        ),
    ];
    for (text, kind) in cases {
        assert_eq!(kind_of(&Compiler::new(), &text), kind, "{text}");
    }
    let by_address = Compiler::new().interface(InterfaceOptions::default().with_buffer_addresses(true));
    assert_eq!(kind_of(&by_address, &kernel("%m: memref<f32>", "")), lacks("PhysicalStorageBufferAddresses"));

    // Here it is the writer that finds what is missing.
    let shuffle = "%width = arith.constant 4 : i32
        %y, %valid = gpu.shuffle xor %x, %x, %width : i32
        memref.store %y, %m[] : memref<i32>";
    assert_eq!(
        kind_of(&Compiler::new(), &kernel("%x: i32, %m: memref<i32>", shuffle)),
        lacks("GroupNonUniformShuffle")
    );
}

#[test]
fn assertions_can_be_ignored() {
    let compiler = Compiler::new().assertions(Assertions::Ignore);
    let words = |body| compiler.compile_text("test.mlir", kernel("%c: i1", body)).unwrap();
    assert_eq!(words("cf.assert %c, \"no\""), words(""));
}

#[test]
fn warnings_come_with_the_binary() {
    let warnings = |text: &str| Compiler::new().build_text("test.mlir", text).unwrap().warnings;
    let unsized_kernel = |body| kernel("%m: memref<index>", body).replace("known_block_size", "other");
    assert_eq!(warnings(&unsized_kernel("")), []);
    let [warning] =
        &warnings(&unsized_kernel("%t = gpu.thread_id x\nmemref.store %t, %m[] : memref<index>"))[..]
    else {
        panic!("a kernel that can tell its size is warned of once");
    };
    assert_eq!((warning.severity, &warning.kind), (Severity::Warning, &DiagnosticKind::WorkgroupSize));
    assert!(warning.to_string().starts_with("test.mlir:2:12: warning: "), "{warning}");
}

#[test]
fn the_budget_bounds_what_is_emitted_and_can_be_raised() {
    let text = kernel(
        "%m: memref<?xf32>",
        "%v = vector.load %m[%i] : memref<?xf32>, vector<512xf32>
         vector.store %v, %m[%i] : memref<?xf32>, vector<512xf32>",
    );
    assert_eq!(kind_of(&Compiler::new().budget(1000), &text), DiagnosticKind::Budget);
    let words = |compiler: Compiler| compiler.compile_text("test.mlir", &*text).unwrap();
    assert_eq!(words(Compiler::new().budget(10_000)), words(Compiler::new()));
}

#[test]
fn a_splat_table_stays_small() {
    let table = "memref<2000000xf32>";
    let body = format!(
        "%t = memref.get_global @t : {table}\n%x = memref.load %t[%i] : {table}\nmemref.store %x, %m[] : memref<f32>"
    );
    let global = format!("memref.global constant @t : {table} = dense<1.5>\ngpu.func");
    let text = kernel("%m: memref<f32>", &body).replace("gpu.func", &global);
    assert!(Compiler::new().compile_text("test.mlir", text).unwrap().len() < 5000);
}

/// The error of a module whose one kernel `body` builds.
fn error_of(body: impl FnOnce(&mut Builder<'_>)) -> String {
    let mut module = Module::new();
    gpu::ModuleOp::build_with(&mut module.builder(), "kernels", |b| {
        gpu::Func::build_kernel(b, "mistaken", &[], [1, 1, 1], |b, _| body(b));
    });
    Compiler::new().compile(module).unwrap_err().to_string()
}

#[test]
fn a_mistake_in_building_is_an_error_that_names_its_function() {
    let mut other = Module::new();
    let foreign = (1..50).map(|size| other.vector_type(&[size], Type::F32)).last().unwrap();
    let errors = [
        error_of(|b| _ = arith::Constant::int(b, Type::F32, 3)),
        error_of(|b| _ = arith::Constant::float(b, Type::I32, 3.0)),
        error_of(|b| _ = ub::Poison::emit(b, foreign)),
        error_of(|b| {
            let barrier = gpu::Barrier::build(b).op();
            let nothing = b.result(barrier);
            arith::NegF::emit(b, nothing);
        }),
    ];
    for error in errors {
        assert!(error.contains("@mistaken"), "{error}");
    }
}
