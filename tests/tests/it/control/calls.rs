//! Functions, and the graph of their calls.

use spvlower_tests::{Arg, targets};

use super::*;

const OUT: &str = "%out: memref<16xi32>";

#[test]
fn helpers_return_several_results_from_several_blocks() {
    let helpers = "func.func private @split(%x: i32) -> (i64, i1, vector<5xi32>) {
          %long = arith.extsi %x : i32 to i64
          %odd = arith.trunci %x : i32 to i1
          %lanes = vector.broadcast %x : i32 to vector<5xi32>
          cf.cond_br %odd, ^odd, ^even
        ^odd:
          return %long, %odd, %lanes : i64, i1, vector<5xi32>
        ^even:
          %square = arith.muli %long, %long : i64
          return %square, %odd, %lanes : i64, i1, vector<5xi32>
        }
        func.func private @unreached(%x: f64) -> f64 {
          %y = call @unreached(%x) : (f64) -> f64
          return %y : f64
        }";
    let body = "%i = arith.index_cast %id : index to i32
        %f = func.constant @split : (i32) -> (i64, i1, vector<5xi32>)
        %r:3 = func.call_indirect %f(%i) : (i32) -> (i64, i1, vector<5xi32>)
        %short = arith.trunci %r#0 : i64 to i32
        %last = vector.extract %r#2[4] : i32 from vector<5xi32>
        %sum = arith.addi %short, %last : i32
        %result = arith.select %r#1, %sum, %short : i32
        memref.store %result, %out[%id] : memref<16xi32>";
    let wanted: Vec<i32> = (0..16).map(|i| if i % 2 == 1 { 2 * i } else { i * i }).collect();
    for target in targets() {
        let output = target.run(&module(helpers, OUT, body), [1; 3], &[Arg::zeros::<i32>(THREADS)]);
        assert_eq!(output.get::<i32>(0), wanted, "{target}");
    }
}

#[test]
fn one_helper_serves_a_buffer_and_a_local_array() {
    let helpers = "func.func private @tail(%all: memref<16xi32>, %from: index, %size: index) -> !window {
          %view = memref.subview %all[%from][%size][1] : memref<16xi32> to !window
          return %view : !window
        }
        func.func private @put(%all: memref<16xi32>, %at: index, %x: i32) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %view = call @tail(%all, %at, %c1) : (memref<16xi32>, index, index) -> !window
          memref.store %x, %view[%c0] : !window
          return
        }"
    .replace("!window", "memref<?xi32, strided<[1], offset: ?>>");
    let body = "%i = arith.index_cast %id : index to i32
        %local = memref.alloca() : memref<16xi32>
        func.call @put(%local, %c3, %i) : (memref<16xi32>, index, i32) -> ()
        %x = memref.load %local[%c3] : memref<16xi32>
        func.call @put(%out, %id, %x) : (memref<16xi32>, index, i32) -> ()";
    for target in targets() {
        let output = target.run(&module(&helpers, OUT, body), [1; 3], &[Arg::zeros::<i32>(THREADS)]);
        assert_eq!(output.get::<i32>(0), Vec::from_iter(0..16), "{target}");
    }
}

/// Functions `@f1` to `@f{count}` of one argument, each of which calls the one before it `calls` times.
fn tower(count: usize, calls: usize, ty: &str, leaf: &str) -> String {
    let function = |n: usize| {
        let body = format!("func.call @f{}(%x) : ({ty}) -> ()\n", n - 1).repeat(calls);
        format!("func.func private @f{n}(%x: {ty}) {{\n{body}return\n}}\n")
    };
    let helpers = format!("func.func private @f0(%x: {ty}) {{\n{leaf}\nreturn\n}}\n");
    let call = format!("func.call @f{count}(%x) : ({ty}) -> ()");
    module(&(1..=count).map(function).fold(helpers, |all, each| all + &each), &format!("%x: {ty}"), &call)
}

const CLEAR: &str = "%zero = arith.constant 0 : i32\nmemref.store %zero, %x[] : memref<i32>";

#[test]
fn exponential_inlining_is_refused_before_it_starts() {
    assert_refused(&tower(100, 2, "memref<i32>", CLEAR), "past its budget");
}

#[test]
fn calls_with_no_memrefs_stay_calls() {
    assert!(compile(&tower(100, 2, "i32", "")).unwrap().len() < 5000);
}

#[test]
fn a_long_chain_of_calls_inlines_to_its_leaf() {
    assert_eq!(compile(&tower(5000, 1, "memref<i32>", CLEAR)), compile(&tower(0, 1, "memref<i32>", CLEAR)));
}

#[test]
fn what_cannot_be_called_is_refused() {
    assert_refused(&tower(3, 1, "i32", "func.call @f2(%x) : (i32) -> ()"), "makes @f2 recursive");
    assert_refused(&module("", "", "func.call @main() : () -> ()"), "makes @main recursive");
    assert_refused(&module("func.func private @far()", "", "func.call @far() : () -> ()"), "it has no body");
}
