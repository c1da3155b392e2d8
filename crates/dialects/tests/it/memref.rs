//! Tests of the `memref` dialect.

use spvlower_dialects::memref::{self, Dim, Rank, SubView};
use spvlower_ir::def::Folded;
use spvlower_ir::{Module, OpView};

use crate::{parse, refused, round_trip};

const EVERY_OP: &str = r#"
memref.global "private" constant @table : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]> {alignment = 16 : i64}
memref.global @scratch : memref<2xi8, 3> = uninitialized
memref.global "private" @outside : memref<2xi8>
func.func @f(%m: memref<?x4xf32>, %i: index, %x: f32, %b: memref<64xi8>, %s: memref<2xindex>, %u: memref<*xf32>, %t: memref<1xi32>) {
  %0 = memref.alloc(%i)[%i] {alignment = 8} : memref<?xf32, strided<[1], offset: ?>>
  %1 = memref.alloca() : memref<4xf32>
  %2 = memref.alloca_scope -> (f32) {
    memref.alloca_scope.return %x : f32
  }
  memref.alloca_scope {
  }
  %3 = memref.assume_alignment %m, 16 : memref<?x4xf32>
  %4 = memref.atomic_rmw addf %x, %m[%i, %i] : (f32, memref<?x4xf32>) -> f32
  %5 = memref.generic_atomic_rmw %m[%i, %i] : memref<?x4xf32> {
  ^bb0(%c: f32):
    memref.atomic_yield %c : f32
  } {a}
  %6 = memref.cast %m : memref<?x4xf32> to memref<?x?xf32>
  %7 = memref.collapse_shape %m [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  %8 = memref.expand_shape %7 [[0, 1]] output_shape [%i, 4] : memref<?xf32> into memref<?x4xf32>
  memref.copy %m, %8 : memref<?x4xf32> to memref<?x4xf32>
  memref.dealloc %1 : memref<4xf32>
  %9 = memref.dim {a} %m, %i : memref<?x4xf32>
  %10:2 = memref.distinct_objects %m, %b : memref<?x4xf32>, memref<64xi8>
  %11 = memref.extract_aligned_pointer_as_index %m : memref<?x4xf32> -> index
  %12:6 = memref.extract_strided_metadata %m : memref<?x4xf32> -> memref<f32>, index, index, index, index, index
  %13 = memref.get_global @table : memref<4xf32>
  %14 = memref.load %m[%i, %i] {nontemporal = true, alignment = 4} : memref<?x4xf32>
  memref.store %x, %m[%i, %i] {nontemporal = true, alignment = 4}  : memref<?x4xf32>
  %15 = memref.memory_space_cast %m : memref<?x4xf32> to memref<?x4xf32, 1>
  memref.prefetch %m[%i, %i], read, locality<3>, data : memref<?x4xf32>
  %16 = memref.rank %m : memref<?x4xf32>
  %17 = memref.realloc %1(%i) : memref<4xf32> to memref<?xf32>
  %18 = memref.reinterpret_cast %m to offset: [%i], sizes: [2, %i], strides: [%i, 1] : memref<?x4xf32> to memref<2x?xf32, strided<[?, 1], offset: ?>>
  %19 = memref.reshape %m(%s) : (memref<?x4xf32>, memref<2xindex>) -> memref<?x?xf32>
  %20 = memref.subview %m[%i, 0] [1, 2] [1, 2] : memref<?x4xf32> to memref<2xf32, strided<[2], offset: ?>>
  %21 = memref.transpose %m (i, j) -> (j, i) : memref<?x4xf32> to memref<4x?xf32, strided<[1, 4]>>
  %22 = memref.view %b[%i][%i] : memref<64xi8> to memref<?xf32>
  memref.dma_start %m[%i, %i], %1[%i], %i, %t[%i], %i, %i : memref<?x4xf32>, memref<4xf32>, memref<1xi32>
  memref.dma_wait %t[%i], %i : memref<1xi32>
  return
}
"#;

/// `ops`, where `%m` is a `memref` and `%i` an index.
fn on(memref: &str, ops: &str) -> String {
    format!(r#"!m = {memref}  %m, %i = "test.make"() : () -> (!m, index)  {ops}"#)
}

fn first<T: OpView>(m: &Module) -> T {
    m.walk(m.root()).find_map(|op| m.cast(op)).unwrap()
}

#[test]
fn every_op_round_trips() {
    let custom = round_trip(EVERY_OP);
    for def in memref::DIALECT.ops() {
        assert!(custom.contains(def.name()), "no test of {def:?}");
    }
}

#[test]
fn wrong_ops_are_refused() {
    let cases = [
        ("memref.load %m[%i] : !m", "has 1 indices, but needs 2"),
        ("memref.load %m[%i, %i] {alignment = 3} : !m", "not a power of two"),
        ("memref.alloc() : memref<?xf32>", "has 0 dynamic sizes"),
        ("memref.get_global @none : !m", "no `memref.global`"),
        ("memref.cast %m : !m to memref<4x7xf32>", "gives sizes [4, 8]"),
        ("memref.cast %m : !m to memref<4x8xi32>", "one element type"),
        ("memref.subview %m[1, 0] [2, 8] [1, 1] : !m to memref<2x8xf32>", "offset 8"),
        ("memref.subview %m[0, 0] [2, 4] [1, 1] : !m to memref<2x4xf32>", "strides [8, 1]"),
        ("memref.subview %m[3, 0] [2, 8] [1, 1] : !m to memref<2x8xf32>", "outside dimension 0"),
        ("memref.collapse_shape %m [[1, 0]] : !m into memref<32xf32>", "in order"),
        ("memref.collapse_shape %m [[0, 1]] : !m into memref<31xf32>", "product is not 31"),
        ("memref.transpose %m (a, b) -> (a, a) : !m to !m", "permutation"),
        ("memref.transpose %m (a, b) -> (b, a) : !m to memref<8x4xf32>", "strides [1, 8]"),
        ("memref.view %m[%i][] : !m to memref<2xf32>", "memref of i8"),
    ];
    for (op, message) in cases {
        refused(&on("memref<4x8xf32>", &format!("%r = {op}")), message);
    }
    let collapse = "%r = memref.collapse_shape %m [[0, 1]] : !m into memref<32xf32, strided<[1]>>";
    refused(&on("memref<4x8xf32, strided<[9, 1]>>", collapse), "not contiguous");
}

#[test]
fn strides_tell_which_dimensions_a_subview_drops() {
    for (strides, kept) in [("32, 1", [0, 2]), ("8, 1", [1, 2])] {
        let result = format!("memref<1x8xf32, strided<[{strides}]>>");
        let op = format!("%r = memref.subview %m[0, 0, 0] [1, 1, 8] [1, 1, 1] : !m to {result}");
        let m = parse(&on("memref<2x4x8xf32>", &op));
        assert_eq!(first::<SubView>(&m).kept_dims(&m), kept);
    }
}

#[test]
fn static_sizes_and_ranks_fold() {
    let ops = "%one = arith.constant 1 : index  %d = memref.dim %m, %one : !m  %r = memref.rank %m : !m";
    let mut m = parse(&on("memref<?x8xf32>", ops));
    for (op, expected) in [(first::<Dim>(&m).op(), 8), (first::<Rank>(&m).op(), 2)] {
        let Some(Folded::Constant(_, value)) = m.fold(op) else { panic!("no fold") };
        assert_eq!(m.as_int(value), Some(expected));
    }
}
