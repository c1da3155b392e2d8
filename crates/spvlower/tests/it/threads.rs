//! A compilation gives the same on any number of threads, whether or not its module can be lowered in parts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use spvlower::ir::DiagnosticKind;
use spvlower::lower::Matcher;
use spvlower::prelude::*;
use spvlower::{InterfaceOptions, MathTier};

use crate::kernel;

const SUBGROUPS: &str = "vulkan1.3+GroupNonUniformArithmetic+SPV_KHR_maximal_reconvergence";

fn for_target(target: &str) -> Compiler {
    Compiler::new().target(target.parse().unwrap())
}

/// A kernel that stores what `body` makes of `%x` as `%y`.
fn mapping(ty: &str, body: &str) -> String {
    let memref = format!("memref<8x{ty}>");
    let body = format!("%x = memref.load %a[%i] : {memref}\n{body}\nmemref.store %y, %a[%i] : {memref}");
    kernel(&format!("%a: {memref}"), &body)
}

fn unary(op: &str, ty: &str) -> String {
    mapping(ty, &format!("%y = {op} : {ty}"))
}

/// Each of `kernels` in a module of its own, and all of them twice.
fn twice(kernels: &[String]) -> String {
    let renamed = |(number, text): (usize, &String)| text.replace("@kernels", &format!("@kernels{number}"));
    kernels.iter().chain(kernels).enumerate().map(renamed).collect::<Vec<_>>().join("\n")
}

/// Whether `kernels` are lowered in parts, if each may be one. What that gives must be what the whole does.
#[track_caller]
fn is_lowered_in_parts(compiler: &Compiler, kernels: &[String]) -> bool {
    let module = compiler.parse("test.mlir", twice(kernels)).unwrap();
    let whole = compiler.build(module.clone()).unwrap();
    let parts = compiler.clone().threads(3).compile_in_parts(&mut module.clone(), true, 1).unwrap();
    let parts = parts.map(|parts| (parts.words, parts.reflection.unwrap()));
    parts.inspect(|parts| assert_eq!(*parts, (whole.words, whole.reflection))).is_some()
}

/// Enough ops to be cut with no test's help, and then `last`.
fn large(last: &str) -> String {
    let steps: String =
        (0..200).map(|step| format!("%v{} = math.powf %v{step}, %x : f32\n", step + 1)).collect();
    let chain = mapping("f32", &format!("%v0 = math.exp %x : f32\n{steps}%y = math.sqrt %v200 : f32"));
    twice(&vec![chain; 32]) + last
}

#[test]
fn parts_share_their_routines_and_built_ins() {
    let kernels = [
        unary("arith.addf %x, %x", "f32"),
        unary("math.powf %x, %x", "f32"),
        unary("arith.divsi %x, %x", "i64"),
        unary("math.sin %x", "vector<2xf32>"),
        unary("math.sin %x", "f16"),
        mapping("index", "%t = gpu.block_id y\n%y = arith.addi %x, %t : index"),
    ];
    for target in ["vulkan1.1", "vulkan1.2+StorageBuffer16BitAccess", "vulkan1.4+Float16", "opencl2.2+Int64"]
    {
        assert!(is_lowered_in_parts(&for_target(target), &kernels), "{target}");
    }
    assert!(is_lowered_in_parts(&for_target("vulkan1.1").math(MathTier::Precise), &kernels));
}

#[test]
fn a_kernel_does_not_depend_on_the_reductions_and_modes_before_it() {
    let sum = |ty| mapping(ty, &format!("%y = gpu.all_reduce add %x uniform {{}} : ({ty}) -> {ty}"));
    assert!(is_lowered_in_parts(&for_target(SUBGROUPS), &[sum("f32"), sum("i32"), sum("f32")]));
}

#[test]
fn helpers_and_tables_stay_with_their_kernels() {
    let symbols = "memref.global \"private\" constant @table : memref<3xi32> = dense<[3, 5, 7]>
        func.func @twice(%x: i32) -> i32 { %y = arith.addi %x, %x : i32\n return %y : i32 }
        gpu.func";
    let body = "%table = memref.get_global @table : memref<3xi32>
        %t = memref.load %table[%i] : memref<3xi32>
        %y = func.call @twice(%t) : (i32) -> i32";
    let user = mapping("i32", body).replace("gpu.func", symbols);
    assert!(is_lowered_in_parts(&Compiler::new(), &[user.clone(), unary("math.exp %x", "f32"), user]));
}

#[test]
fn kernels_that_depend_on_each_other_are_lowered_together() {
    let (integers, floats) = (unary("arith.muli %x, %x", "i32"), unary("arith.mulf %x, %x", "f32"));
    let is_cut =
        |compiler: Compiler, other: &str| is_lowered_in_parts(&compiler, &[integers.clone(), other.into()]);
    assert!(is_cut(Compiler::new(), &floats));

    let open_size = floats.replace("known_block_size = array<i32: 4, 2, 1>", "spvlower.launch_size");
    assert!(!is_cut(for_target("vulkan1.3"), &open_size));
    assert!(!is_cut(for_target("wgpu"), &floats));
    assert!(!is_cut(Compiler::new().debug(true), &floats));
    assert!(!is_cut(for_target("opencl2.2+Int64").math(MathTier::Precise), &floats));
    let addresses = InterfaceOptions::default().with_buffer_addresses(true);
    assert!(!is_cut(for_target("vulkan1.4").interface(addresses), &kernel("", "")));

    let matrix = "!gpu.mma_matrix<16x16xf32, \"COp\">";
    let body = format!(
        "%c = gpu.subgroup_mma_constant_matrix %x : {matrix}
         gpu.subgroup_mma_store_matrix %c, %m[%i, %i] {{leadDimension = 16 : index}} : {matrix}, memref<16x16xf32>"
    );
    let matrices = kernel("%x: f32, %m: memref<16x16xf32>", &body).replace("4, 2, 1", "64, 1, 1");
    assert!(!is_cut(
        for_target("vulkan1.2+CooperativeMatrixKHR+VulkanMemoryModel+subgroup_size=32"),
        &matrices
    ));

    let named = kernel("%p: !spirv.ptr<!spirv.struct<block, (i32 [0])>, StorageBuffer>", "");
    assert!(!is_cut(Compiler::new(), &named));
}

#[test]
fn a_large_module_gives_the_same_on_any_number_of_threads() {
    let (compiler, text) = (Compiler::new(), large(""));
    let module = compiler.parse("test.mlir", &text).unwrap();
    let is_cut = |threads| {
        let parts = compiler.clone().threads(threads).compile_in_parts(&mut module.clone(), false, 4096);
        parts.unwrap().is_some()
    };
    assert_eq!([1, 2].map(is_cut), [false, true]);

    let stepwise = compiler.write(&compiler.passes().run(module.clone()).unwrap()).unwrap();
    let reflection = compiler.build(module).unwrap().reflection;
    for threads in [0, 2, 3, usize::MAX] {
        let built = compiler.clone().threads(threads).build_text("test.mlir", &text).unwrap();
        assert!(built.words == stepwise && built.reflection == reflection, "{threads}");
    }
}

#[test]
fn errors_and_warnings_are_those_of_one_thread() {
    let report = |compiler: Compiler, text: &str| {
        let [one, three] =
            [1, 3].map(|threads| match compiler.clone().threads(threads).build_text("test.mlir", text) {
                Ok(built) => built.warnings,
                Err(error) => error.diagnostics().to_vec(),
            });
        assert_eq!(one, three);
        one.into_iter().map(|diagnostic| diagnostic.kind).collect::<Vec<_>>()
    };
    let doubles = unary("arith.addf %x, %x", "f64");
    assert!(
        report(Compiler::new(), &large(&doubles))
            .contains(&DiagnosticKind::MissingCapability("Float64".into()))
    );
    assert!(!report(Compiler::new(), &(doubles + &large(""))).is_empty());
    // Any one part would fit this budget.
    assert_eq!(report(Compiler::new().budget(9_000), &large("")), [DiagnosticKind::Budget]);
    let no_size = unary("math.exp %x", "f32")
        .replace("known_block_size = array<i32: 4, 2, 1>", "")
        .replace("global_id", "thread_id");
    assert_eq!(report(Compiler::new(), &large(&no_size)), [DiagnosticKind::WorkgroupSize]);
}

#[test]
fn a_users_pattern_sees_each_op_once_on_the_callers_thread() {
    let (seen, caller) = (Arc::new(AtomicUsize::new(0)), std::thread::current().id());
    let counter = Arc::clone(&seen);
    let compiler = Compiler::new().threads(2).pattern(move |_: math::Sqrt, m: Matcher<'_>| {
        counter.fetch_add(usize::from(std::thread::current().id() == caller), Ordering::Relaxed);
        m.elementwise(|[x]| x)
    });
    compiler.compile_text("test.mlir", large("")).unwrap();
    assert_eq!(seen.load(Ordering::Relaxed), 64);
}
