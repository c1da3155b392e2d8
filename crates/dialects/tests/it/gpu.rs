//! The `gpu` dialect: both forms of its text, its verifier and its builders.

use spvlower_dialects::gpu;
use spvlower_ir::{Module, Type};

use crate::{generic, parse, refused, round_trip};

const MATRICES: &str = r#"!A = !gpu.mma_matrix<8x4xf32, "AOp">  !B = !gpu.mma_matrix<4x2xf32, "BOp">
                          !C = !gpu.mma_matrix<8x2xf32, "COp">"#;

fn in_module(function: &str) -> String {
    format!("{MATRICES} gpu.module @kernels {{ {function} }}")
}

fn in_kernel(body: &str) -> String {
    let arguments = "%x: f32, %n: i32, %i: index, %m: memref<8x8xf32>, %a: !A, %b: !B, %c: !C";
    in_module(&format!("gpu.func @main({arguments}) kernel {{\n{body}\ngpu.return }}"))
}

fn on_host(body: &str) -> String {
    let kernels =
        in_module("gpu.func @main(%x: f32) kernel { gpu.return } gpu.func @helper() { gpu.return }");
    let values = r#"%x, %n, %i, %m = "test.make"() : () -> (f32, i32, index, memref<4xf32>)"#;
    format!("{kernels}\n{values}\n{body}")
}

#[test]
fn modules_and_functions_round_trip() {
    let text = "gpu.module @k<#gpu.select_object<1 : i64>> [#test.target] attributes {test.note} {
    gpu.func @twice(%arg0: f32) -> f32 {
      gpu.return %arg0 : f32
    }
    gpu.func @main(%arg0: f32 {test.a}) workgroup(%arg1: memref<4xf32, #gpu.address_space<workgroup>> {test.b}) \
private(%arg2: memref<2xi8, 5>) kernel attributes {known_block_size = array<i32: 8, 4, 1>} {
      gpu.return
    }
  }";
    assert_eq!(round_trip(text), format!("module {{\n  {text}\n}}\n"));
    let m = parse(text);
    let ending = r#"{gpu.kernel, sym_name = "main", workgroup_attributions = 1 : i64}"#;
    assert!(generic(&m).contains(ending), "{}", generic(&m));
    let main: gpu::Func = m.walk(m.root()).filter_map(|op| m.cast(op)).last().unwrap();
    let groups = [main.arguments(&m), main.workgroup_attributions(&m), main.private_attributions(&m)];
    assert_eq!(groups.concat(), m.args(m.body(main.op()).unwrap()));
    assert_eq!(groups.map(<[_]>::len), [1, 1, 1]);
}

#[test]
fn device_ops_round_trip() {
    let custom = round_trip(&in_kernel(
        r#"%0 = gpu.thread_id x upper_bound 4
        %1 = gpu.lane_id
        %2 = gpu.subgroup_id upper_bound 4 : index
        gpu.barrier
        %3:2 = gpu.shuffle up %x, %n, %n : f32
        %4:2 = gpu.rotate %x, 1, 4 : f32
        %5 = gpu.subgroup_broadcast %x, first_active_lane : f32
        %6 = gpu.subgroup_broadcast %x, specific_lane %n : f32
        %7 = gpu.subgroup_reduce add %x uniform cluster(size = 4, stride = 2) : (f32) -> f32
        %8 = gpu.subgroup_reduce minsi %n : (i32) -> i32
        %9 = gpu.all_reduce maxnumf %x uniform {} : (f32) -> f32
        %10 = gpu.all_reduce %x { ^bb0(%l: f32, %r: f32): gpu.yield %l : f32 } : (f32) -> f32
        gpu.printf "%f %d\n", %x, %n : f32, i32
        gpu.printf "done"
        %11 = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 8 : index, transpose} : memref<8x8xf32> -> !A
        %12 = gpu.subgroup_mma_constant_matrix %x : !B
        %13 = gpu.subgroup_mma_compute %11, %12, %c {a_transpose} : !A, !B -> !C
        %14 = gpu.subgroup_mma_elementwise addf %13, %c : (!C, !C) -> !C
        %15 = gpu.subgroup_mma_extract_thread_local %14[%i] : !C -> f32
        %16 = gpu.subgroup_mma_insert_thread_local %15, %c[%i] : f32, !C -> !C
        gpu.subgroup_mma_store_matrix %16, %m[%i, %i] {leadDimension = 8 : index} : !C, memref<8x8xf32>"#,
    ));
    assert!(
        custom.contains("gpu.subgroup_reduce add %arg0 uniform cluster(size = 4, stride = 2) : (f32) -> f32")
    );
}

#[test]
fn host_ops_round_trip() {
    let custom = round_trip(&on_host(
        "%t0 = gpu.wait async
        %d, %t1 = gpu.alloc async [%t0] host_shared (%i) : memref<?xf32>
        %e = gpu.alloc () : memref<4xf32>
        %t2 = gpu.memcpy async [%t0, %t1] %e, %m : memref<4xf32>, memref<4xf32>
        gpu.memset %e, %x : memref<4xf32>, f32
        %t3 = gpu.launch_func async [%t2] @kernels::@main clusters in (%i, %i, %i) blocks in (%i, %i, %i)
            threads in (%i, %i, %i) dynamic_shared_memory_size %n args(%x : f32)
        gpu.launch_func <%x : f32> @kernels::@main blocks in (%n, %n, %n) threads in (%n, %n, %n) : i32 args(%x : f32)
        gpu.wait [%t3]
        gpu.dealloc %e : memref<4xf32>
        gpu.host_register %m : memref<4xf32>
        gpu.host_unregister %m : memref<4xf32>
        gpu.set_default_device %n",
    ));
    assert!(custom.contains("gpu.alloc async [%1] host_shared (%0#2) : memref<?xf32>"), "{custom}");
}

#[test]
fn bad_functions_are_refused() {
    for (function, message) in [
        ("gpu.func @f(%x: f32) -> f32 kernel { gpu.return %x : f32 }", "cannot return values"),
        ("gpu.func @f() -> f32 { gpu.return }", "has returned values of types (), but needs (f32)"),
        ("gpu.func @f() workgroup(%w: f32) { gpu.return }", "to be a workgroup memref"),
        (
            "gpu.func @f() private(%p: memref<f32, #gpu.address_space<global>>) { gpu.return }",
            "a private memref",
        ),
        ("gpu.func @f() attributes {known_block_size = array<i32: 4>} { gpu.return }", "three sizes"),
        ("gpu.func @f() attributes {workgroup_attributions = -1} { gpu.return }", "fewer block arguments"),
    ] {
        refused(&in_module(function), message);
    }
}

#[test]
fn bad_device_ops_are_refused() {
    for (op, message) in [
        ("%0:2 = gpu.shuffle xor %i, %n, %n : index", "needs `value` to be an integer, a float"),
        ("%0:2 = gpu.rotate %x, 1, 6 : f32", "width to be a power of two"),
        ("%0:2 = gpu.rotate %x, 4, 4 : f32", "offset from 0 to 3"),
        ("%0 = gpu.subgroup_broadcast %x, specific_lane : f32", "takes a lane"),
        ("%0 = gpu.subgroup_reduce xor %x : (f32) -> f32", "cannot combine values of type f32 by `xor`"),
        ("%0 = gpu.subgroup_reduce add %x cluster(size = 3) : (f32) -> f32", "size to be a power of two"),
        ("%0 = gpu.all_reduce %x {} : (f32) -> f32", "either a kind of reduction or a body"),
        ("%0 = gpu.all_reduce %x { ^b(%l: f32, %r: f32): gpu.yield } : (f32) -> f32", "yielded values"),
        (r#"gpu.printf "%p", %m : memref<8x8xf32>"#, "but not memref<8x8xf32>"),
        ("%0 = gpu.subgroup_mma_compute %b, %a, %c : !B, !A -> !C", "in that order"),
        ("%0 = gpu.subgroup_mma_elementwise addi %c, %c : (!C, !C) -> !C", "matrices of integers"),
        ("%0 = gpu.subgroup_mma_constant_matrix %n : !C", "elements of types (i32), but needs (f32)"),
        (
            "%0 = gpu.subgroup_mma_load_matrix %m[%i] {leadDimension = 8 : index} : memref<8x8xf32> -> !A",
            "2 indices",
        ),
    ] {
        refused(&in_kernel(op), message);
    }
}

#[test]
fn a_launch_must_match_a_kernel() {
    for (kernel, message) in
        [("missing", "is not defined"), ("helper", "is not a kernel"), ("main", "needs (f32)")]
    {
        let launch =
            format!("gpu.launch_func @kernels::@{kernel} blocks in (%i, %i, %i) threads in (%i, %i, %i)");
        refused(&on_host(&launch), message);
    }
}

#[test]
fn builders_make_what_the_text_says() {
    let mut m = Module::new();
    gpu::ModuleOp::build_with(&mut m.builder(), "kernels", |b| {
        gpu::Func::build_kernel(b, "main", &[Type::F32], [8, 1, 1], |b, args| {
            let sum = gpu::AllReduce::build_kind(b, gpu::Reduction::Add, args[0]).result(b);
            gpu::AllReduce::build_with(b, sum, |_, left, _| left);
        });
    });
    m.verify().unwrap();
    let text = "gpu.func @main(%x: f32) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
        %sum = gpu.all_reduce add %x {} : (f32) -> f32
        %first = gpu.all_reduce %sum { ^bb0(%l: f32, %r: f32): gpu.yield %l : f32 } : (f32) -> f32
        gpu.return
    }";
    assert_eq!(m.to_string(), parse(&in_module(text)).to_string());
}

#[test]
fn a_launch_may_hold_its_kernel() {
    let launch = "%token = gpu.launch async clusters(%a, %b, %c) in (%d = %i, %e = %i, %f = %i)
        blocks(%bx, %by, %bz) in (%gx = %i, %gy = %i, %gz = %i) threads(%tx, %ty, %tz) in (%sx = %i, %sy = %i, %sz = %i)
        module(@m) function(@g) workgroup(%w: memref<4xf32, 3>) private(%p: memref<4xf32, 5>) {
          memref.store %x, %w[%ty] : memref<4xf32, 3>
          gpu.terminator
        } {note}";
    let text = round_trip(&format!("func.func @host(%i: index, %x: f32) {{ {launch} return }}"));
    assert!(text.contains("threads(%arg14, %arg15, %arg16) in (%arg17 = %arg0,"), "{text}");
    assert!(text.contains("memref.store %arg1, %arg20[%arg15]"), "{text}");
    refused("gpu.launch blocks(%x) in () { gpu.terminator }", "three ids and three sizes");
}
