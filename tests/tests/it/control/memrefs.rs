//! Memrefs that loops, branches and selects carry.

use spvlower_tests::{Arg, targets};

use super::*;

/// Runs `body` with two buffers, which count from 100 and from 200. It makes an i32 `%result`.
#[track_caller]
fn check(body: &str, wanted: impl Fn(i32) -> i32) {
    let wanted: Vec<i32> = (0..THREADS as i32).map(wanted).collect();
    let [a, b] = [100, 200].map(|first| Arg::buffer(&Vec::from_iter(first..first + 64i32)));
    for target in targets() {
        let output = target.run(&kernel(body), [1; 3], &[a.clone(), b.clone(), Arg::zeros::<i32>(THREADS)]);
        assert_eq!(output.get::<i32>(2), wanted, "{target}");
    }
}

fn kernel(body: &str) -> String {
    let body = format!(
        "%i = arith.index_cast %id : index to i32\n%odd = arith.trunci %i : i32 to i1\n{body}\n\
         memref.store %result, %out[%id] : memref<16xi32>"
    );
    module("", "%a: !whole, %b: !whole, %out: memref<16xi32>", &body)
        .replace("!whole", "memref<64xi32>")
        .replace("!window", "memref<?xi32, strided<[?], offset: ?>>")
}

#[test]
fn a_window_slides_through_a_loop() {
    let body = "%all = memref.cast %a : !whole to !window
        %last = scf.for %k = %c0 to %id step %c4 iter_args(%view = %all) -> !window {
          %size = memref.dim %view, %c0 : !window
          %half = arith.divui %size, %c2 : index
          %odds = memref.subview %view[1][%half][2] : !window to !window
          scf.yield %odds : !window
        }
        %size = memref.dim %last, %c0 : !window
        %count = arith.index_cast %size : index to i32
        %x = memref.load %last[%c1] : !window
        %result = arith.muli %x, %count : i32";
    check(body, |i| {
        let stride = 1 << ((i + 3) / 4);
        (100 + 2 * stride - 1) * (64 / stride)
    });
}

#[test]
fn two_buffers_swap_in_a_loop() {
    let body = "%front = memref.alloca() : memref<2xi32>
        %back = memref.alloca() : memref<2xi32>
        memref.store %i, %front[%c0] : memref<2xi32>
        memref.store %i, %front[%c1] : memref<2xi32>
        %r:2 = scf.for %k = %c0 to %id step %c1 iter_args(%from = %front, %to = %back)
            -> (memref<2xi32>, memref<2xi32>) {
          memref.copy %from, %to : memref<2xi32> to memref<2xi32>
          %x = memref.load %from[%c0] : memref<2xi32>
          %y = memref.load %to[%c1] : memref<2xi32>
          %sum = arith.addi %x, %y : i32
          memref.store %sum, %to[%c1] : memref<2xi32>
          memref.store %y, %to[%c0] : memref<2xi32>
          scf.yield %to, %from : memref<2xi32>, memref<2xi32>
        }
        %result = memref.load %r#0[%c1] : memref<2xi32>";
    check(body, |i| (0..i).fold((i, i), |(x, y), _| (y, x + y)).1);
}

#[test]
fn a_select_and_a_switch_choose_among_buffers_and_a_local_array() {
    let body = "%either = arith.select %odd, %a, %b : !whole
        %case = arith.remui %id, %c3 : index
        %view = scf.index_switch %case -> !window
        case 0 {
          %local = memref.alloca() : memref<4xi32>
          memref.store %i, %local[%c1] : memref<4xi32>
          %view = memref.cast %local : memref<4xi32> to !window
          scf.yield %view : !window
        }
        default {
          %view = memref.subview %either[%id][%c4][%case] : !whole to !window
          scf.yield %view : !window
        }
        %result = memref.load %view[%c1] : !window";
    check(body, |i| if i % 3 == 0 { i } else { 200 - 100 * (i % 2) + i + i % 3 });
}

#[test]
fn branches_pass_memrefs() {
    let body = "cf.br ^head(%a, %b, %c0 : !whole, !whole, index)
        ^head(%x: !whole, %y: !whole, %k: index):
          %view = memref.subview %x[%k][%c4][%c2] : !whole to !window
          %next = arith.addi %k, %c1 : index
          %at_end = arith.cmpi eq, %k, %id : index
          cf.cond_br %at_end, ^done, ^more
        ^more:
          %late = arith.cmpi ugt, %k, %c4 : index
          cf.cond_br %late, ^done, ^head(%y, %x, %next : !whole, !whole, index)
        ^done:
          %result = memref.load %view[%c3] : !window";
    check(body, |i| 106 + 100 * (i.min(5) % 2) + i.min(5));
}

#[test]
fn views_of_bytes_are_carried() {
    let body = "%arena = memref.alloca() : memref<32xi8>
        %c16 = arith.constant 16 : index
        %low = memref.view %arena[%c0][] : memref<32xi8> to memref<4xi32>
        %high = memref.view %arena[%c16][] : memref<32xi8> to memref<4xi32>
        %seven = arith.constant 7 : i32
        memref.store %seven, %high[%c1] : memref<4xi32>
        %view = scf.if %odd -> memref<4xi32> {
          %again = memref.view %arena[%c16][] : memref<32xi8> to memref<4xi32>
          scf.yield %again : memref<4xi32>
        } else {
          scf.yield %low : memref<4xi32>
        }
        memref.store %i, %view[%c1] : memref<4xi32>
        %result = memref.load %high[%c1] : memref<4xi32>";
    check(body, |i| if i % 2 == 1 { i } else { 7 });
}

#[test]
fn a_chain_of_selects_does_not_multiply_accesses() {
    let step = |n: usize| {
        format!(
            "%x{} = arith.select %odd, %x{n}, %y{n} : !whole\n%y{0} = arith.select %odd, %y{n}, %x{n} : !whole\n",
            n + 1
        )
    };
    let start = "%x0 = arith.select %odd, %a, %b : !whole\n%y0 = arith.select %odd, %b, %a : !whole\n";
    let body =
        format!("{start}{}%result = memref.load %x41[%id] : !whole", (0..41).map(step).collect::<String>());
    check(&body, |i| 100 + i);
}

#[test]
fn a_fresh_allocation_cannot_outlast_its_iteration() {
    let body = "%last = scf.for %k = %c0 to %id step %c1 iter_args(%old = %a) -> !whole {
          %new = memref.alloca() : !whole
          memref.store %i, %new[%c0] : !whole
          %x = memref.load %old[%c0] : !whole
          memref.store %x, %new[%c1] : !whole
          scf.yield %new : !whole
        }
        %result = memref.load %last[%c1] : !whole";
    assert_refused(&kernel(body), "is carried into the next iteration");
}
