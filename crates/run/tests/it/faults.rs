//! What stops a run, and what must not.

use spvlower::Compiler;
use spvlower_run::Runner;

use crate::{assert_stops, call, kernel, run};

fn host(body: &str) -> String {
    format!("func.func @main(%n: index) {{\n{body}\nreturn\n}}")
}

#[test]
fn an_access_out_of_bounds_names_its_invocation_and_indices() {
    let source = kernel(
        "%m: memref<2x6xi32>",
        4,
        "%c = arith.constant 1 : index\n%x = memref.load %m[%c, %i] : memref<2x6xi32>",
    );
    let error = "test.mlir:5:6: error: 'memref.load' is out of bounds: the indices are [1, 6] and the sizes [2, 6], \
                 in invocation (2, 0, 0) of workgroup (1, 0, 0)";
    assert_stops(&source, &call("zeros").groups([2, 1, 1]), &[error]);
}

#[test]
fn a_view_cannot_leave_its_allocation() {
    let body = "%m = memref.alloc() : memref<4xi32>
        %v = memref.subview %m[%n] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
        %c1 = arith.constant 1 : index
        %x = memref.load %v[%c1] : memref<2xi32, strided<[1], offset: ?>>";
    assert_eq!(run(&host(body), "2"), [""; 0]);
    assert_stops(&host(body), &call("3"), &["reaches byte 16 of an allocation of 16 bytes"]);
    assert_stops(&host(body), &call("-2"), &["reaches byte -4"]);
    // An offset whose bits wrap to 0 is still outside.
    assert_stops(&host(body), &call("0x7ffffffffffffff"), &["is out of bounds"]);
}

#[test]
fn freed_memory_is_not_used_even_when_its_place_is() {
    let body = "%m = memref.alloc() : memref<i32>\nmemref.dealloc %m : memref<i32>
        %other = memref.alloc() : memref<i32>\n%x = memref.load %m[] : memref<i32>";
    assert_stops(
        &host(body),
        &call("0"),
        &[
            "5:6: error: 'memref.load' uses memory that has been freed",
            "by 'memref.dealloc' at test.mlir:3:1",
        ],
    );
    let twice =
        "%m = memref.alloc() : memref<i32>\nmemref.dealloc %m : memref<i32>\nmemref.dealloc %m : memref<i32>";
    assert_stops(&host(twice), &call("0"), &["4:1: error: 'memref.dealloc' uses memory that has been freed"]);
    let escaped = "%m = memref.alloca_scope -> (memref<i32>) {
        %own = memref.alloca() : memref<i32>\nmemref.alloca_scope.return %own : memref<i32>\n}\n%x = memref.load %m[] : memref<i32>";
    assert_stops(&host(escaped), &call("0"), &["freed by 'memref.alloca_scope'"]);
}

#[test]
fn undefined_arithmetic_stops_with_its_values() {
    let of = |op: &str| format!("func.func @main(%a: i8, %b: i8) {{\n%r = {op} %a, %b : i8\nreturn\n}}");
    assert_stops(&of("arith.remui"), &call("7 0"), &["'arith.remui' divides 7 by zero"]);
    assert_stops(&of("arith.divsi"), &call("-128 -1"), &["overflows: it divides -128 by -1"]);
    assert_stops(&of("math.ipowi"), &call("0 -2"), &["raises zero to the power -2"]);
    assert_stops(
        &host("%r = affine.apply affine_map<()[s] -> (5 mod s)>()[%n]"),
        &call("-1"),
        &["divides 5 by -1"],
    );
    let looping =
        "%c0 = arith.constant 0 : index\n%c9 = arith.constant 9 : index\nscf.for %j = %c0 to %c9 step %n {}";
    assert_stops(&host(looping), &call("0"), &["has the step 0"]);
}

#[test]
fn a_failed_assertion_shows_its_message_and_the_calls_to_it() {
    let source = "module attributes {gpu.container_module} {
        gpu.module @m {
          func.func @guard(%i: index) {
            %c2 = arith.constant 2 : index
            %ok = arith.cmpi ne, %i, %c2 : index
            cf.assert %ok, \"not {} two\"
            return
          }
          gpu.func @k() kernel {
            %i = gpu.thread_id y
            func.call @guard(%i) : (index) -> ()
            gpu.return
          }
        }
        func.func @main(%n: index) {
          gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
          return
        }
      }";
    let words = [
        "6:13: error: 'cf.assert' fails: not {} two, in invocation (0, 2, 0) of workgroup (0, 0, 0)",
        "called by 'func.call' at test.mlir:11:13",
        "launched by 'gpu.launch_func' at test.mlir:16:11",
    ];
    assert_stops(source, &call("3"), &words);
    assert_stops(source, &call("-1"), &["has the size -1"]);
    assert_stops(source, &call("1000"), &["has 1000000000 invocations in a workgroup"]);
}

#[test]
fn a_barrier_must_be_reached_by_all() {
    let branching = |otherwise: &str| {
        let body = format!(
            "%c3 = arith.constant 3 : index\n%low = arith.cmpi ult, %i, %c3 : index\nscf.if %low {{\ngpu.barrier\n}} else {{\n{otherwise}\n}}"
        );
        kernel("", 4, &body)
    };
    let error = "7:1: error: 'gpu.barrier' is reached by only part of its workgroup, in invocation (0, 0, 0)";
    assert_stops(
        &branching(""),
        &call(""),
        &[error, "invocation (3, 0, 0) of workgroup (0, 0, 0) has left by 'gpu.return'"],
    );
    assert_stops(&branching("gpu.barrier"), &call(""), &[error, "waits at 'gpu.barrier' at test.mlir:9:1"]);
}

#[test]
fn poison_stops_a_run_only_where_it_decides() {
    let source = |op: &str, user: &str| {
        format!(
            "func.func @main(%x: i32, %y: i32, %m: memref<2xi32>) -> i32 {{
            %false = arith.constant false
            %p = {op} : i32
            %q = arith.addi %p, %x : i32
            %index = arith.index_cast %q : i32 to index
            %flag = arith.trunci %q : i32 to i1
            {user}
            %r = arith.select %false, %q, %x : i32
            return %r : i32
            }}"
        )
    };
    let makers =
        ["ub.poison", "arith.shli %x, %y", "arith.muli %y, %x overflow<nsw>", "arith.divui %x, %y exact"];
    let deciders =
        ["scf.if %flag {}", "%v = memref.load %m[%index] : memref<2xi32>", "%v = arith.divui %x, %q : i32"];
    for op in makers {
        assert_eq!(run(&source(op, ""), "2000000000 33 zeros")[1], "2000000000", "{op}");
        for user in deciders {
            assert_stops(
                &source(op, user),
                &call("2000000000 33 zeros"),
                &["test.mlir:7:", "depends on poison"],
            );
        }
    }
}

#[test]
fn an_op_with_no_meaning_stops_only_a_run_that_reaches_it() {
    let body = "%c0 = arith.constant 0 : index\n%is = arith.cmpi ne, %n, %c0 : index
        scf.if %is {\n%x = \"other.op\"() : () -> i32\n%y = arith.addi %x, %x : i32\n}";
    assert_eq!(run(&host(body), "0"), [""; 0]);
    assert_stops(&host(body), &call("1"), &["5:6: error: 'other.op' cannot be run"]);
    assert_stops(&host("%x = arith.constant 1 : i128"), &call("0"), &["has the type i128"]);
    assert_stops(&host("%x = gpu.thread_id x"), &call("0"), &["can run only in a kernel"]);
    let declared = format!("func.func private @elsewhere()\n{}", host("call @elsewhere() : () -> ()"));
    assert_stops(&declared, &call("0"), &["3:1: error: 'func.call' needs @elsewhere, which has no body"]);
}

#[test]
fn lies_about_memrefs_are_caught() {
    let sized = "%m = memref.alloc(%n) : memref<?xf32>\n%c = memref.cast %m : memref<?xf32> to memref<4xf32>";
    assert_stops(&host(sized), &call("5"), &["casts a size of 5 to 4, in dimension 0"]);
    assert_stops(&host(sized), &call("-5"), &["has the sizes [-5]"]);
    let copy = "%m = memref.alloc(%n) : memref<?xf32>\n%k = memref.alloc() : memref<4xf32>\nmemref.copy %m, %k : memref<?xf32> to memref<4xf32>";
    assert_stops(&host(copy), &call("5"), &["copies a memref of sizes [5] to one of [4]"]);
    let write = "%g = memref.get_global @g : memref<index>\nmemref.store %n, %g[] : memref<index>";
    let global =
        |constant: &str| format!("memref.global {constant} @g : memref<index> = dense<1>\n{}", host(write));
    assert_stops(&global("constant"), &call("0"), &["writes to a constant"]);
    assert_stops(&global(""), &call("0x100000000"), &["stores the index 4294967296"]);
}

#[test]
fn too_much_is_an_error_and_no_crash() {
    let huge = "%m = memref.alloc(%n, %n) : memref<?x?xf32>";
    assert_stops(&host(huge), &call("1000000000"), &["needs 4000000000000000000 bytes"]);
    assert_stops(&host(huge), &call("0x7fffffffffffffff"), &["needs over"]);
    assert_stops(
        &host("call @main(%n) : (index) -> ()"),
        &call("0"),
        &["overflows the stack, at a depth of 100000"],
    );
    assert_stops(
        &host("%v = arith.constant dense<0> : vector<100000x100000xi8>"),
        &call("0"),
        &["a value holds from 1 to 65536"],
    );
    let product = "%v = arith.constant dense<0> : vector<256x256xi8>
        %r = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
            iterator_types = [\"parallel\", \"parallel\", \"reduction\"]} %v, %v, %v : vector<256x256xi8>, vector<256x256xi8> into vector<256x256xi8>";
    assert_stops(&host(product), &call("0"), &["'vector.contract' unrolls past"]);
}

#[test]
fn regions_nest_to_the_limit_on_an_ordinary_stack() {
    let depth = spvlower::Module::DEFAULT_NESTING_LIMIT - 4;
    for opening in [
        "scf.if %true {",
        "scf.for %j# = %c0 to %n step %n {",
        "affine.parallel (%j#) = (0) to (1) {",
        "scf.parallel (%j#) = (%c0) to (%n) step (%n) {",
    ] {
        let openings: String = (0..depth).map(|level| opening.replace('#', &level.to_string())).collect();
        let body = format!(
            "%true = arith.constant true\n%c0 = arith.constant 0 : index\n{openings} vector.print %n : index {}",
            "}".repeat(depth)
        );
        let work = move || {
            let (module, mut printed) =
                (Compiler::new().parse("deep.mlir", host(&body)).unwrap(), Vec::new());
            Runner::new().run(module, &call("7"), &mut printed).map(|_| printed)
        };
        assert_eq!(
            std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap().unwrap(),
            b"7\n"
        );
    }
}
