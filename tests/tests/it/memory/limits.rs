//! What is refused, and the pass that maps memory spaces. None of it needs a driver.

use spvlower::Compiler;
use spvlower::lower::MapMemorySpaces;
use spvlower::rewrite::PassManager;
use spvlower::spirv::ClientApi;
use spvlower_tests::kernel;

use super::WORKGROUP;

#[track_caller]
fn assert_refused(source: &str, reason: &str) {
    let error = Compiler::new().compile_text("test.mlir", source).expect_err(source).to_string();
    assert!(error.starts_with("test.mlir:") && error.contains(reason), "{error}");
}

/// A kernel that makes `%m` of type `ty` by `make`, and stores to it.
fn storing(make: &str, ty: &str) -> String {
    let body = format!("%m = {make} {ty}\nmemref.store %x, %m[%i] : {ty}");
    kernel("%x: f32, %bytes: memref<64xi8>, %n: index", 1, &format!("%c2 = arith.constant 2 : index\n{body}"))
}

#[test]
fn a_size_that_would_wrap_is_an_error() {
    for (ty, reason) in [
        ("memref<4294967300xf32>", "2147483647 elements"),
        ("memref<1073741824xf32>", "4294967295 bytes"),
        ("memref<4xf32, strided<[1073741824]>>", "2147483647 elements"),
        ("memref<?xf32, strided<[1], offset: 4294967296>>", "2147483647 elements"),
    ] {
        let body = format!("memref.store %x, %m[%i] : {ty}");
        assert_refused(&kernel(&format!("%m: {ty}, %x: f32"), 1, &body), reason);
    }
}

#[test]
fn workgroup_memory_is_counted_for_each_kernel() {
    let source = |floats| storing("memref.alloc() :", &format!("memref<{floats}xf32, {WORKGROUP}>"));
    assert_refused(&source(4097), "16388 bytes of workgroup memory, but the target has 16384");
    let full = source(4096);
    let function = full.split_once('\n').unwrap().1.replace("@main", "@other");
    let both = format!("{}{function}", full.trim_end().strip_suffix('}').unwrap());
    Compiler::new().compile_text("test.mlir", both).unwrap();
}

#[test]
fn what_memory_cannot_do_is_an_error() {
    assert_refused(&storing("memref.alloca(%n) :", "memref<?xf32>"), "no memory of a dynamic size");
    assert_refused(&storing("memref.alloca() :", "memref<4xf32, 2>"), "stands for no storage class");
    assert_refused(
        &storing("memref.view %bytes[%c2][] : memref<64xi8> to", "memref<4xf32>"),
        "not a multiple of 4",
    );
    let uniform = "memref<4xf32, #spirv.storage_class<Uniform>>";
    let store = format!("memref.store %x, %m[%i] : {uniform}");
    assert_refused(
        &kernel(&format!("%m: {uniform}, %x: f32"), 1, &store),
        "Uniform memory cannot be written",
    );
    let global = "{\nmemref.global @g : memref<4xf32> = dense<0.0>\n";
    assert_refused(
        &storing("memref.get_global @g :", "memref<4xf32>").replacen("{\n", global, 1),
        "an argument",
    );
    let atomic = "memref.atomic_rmw addi %x, %m[] : (i64, memref<i64>) -> i64";
    assert_refused(&kernel("%m: memref<i64>, %x: i64", 1, atomic), "Int64Atomics");
}

#[test]
fn memory_spaces_are_mapped_for_each_api() {
    let source =
        "func.func private @f(memref<f32>, memref<*xi8, 4>) -> memref<2xi1, #gpu.address_space<workgroup>>";
    for (api, wanted) in [
        (ClientApi::Vulkan, ["StorageBuffer", "Uniform", "Workgroup"]),
        (ClientApi::OpenCl, ["CrossWorkgroup", "UniformConstant", "Workgroup"]),
    ] {
        let module = spvlower::registry().parse("test.mlir", source).unwrap();
        let text = PassManager::new().then(MapMemorySpaces::new(api)).run(module).unwrap().to_string();
        let classes = text.split("#spirv.storage_class<").skip(1).map(|rest| rest.split('>').next().unwrap());
        assert_eq!(classes.collect::<Vec<_>>(), wanted);
    }
}
