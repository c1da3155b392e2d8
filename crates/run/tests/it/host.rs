//! Host code.

use spvlower_run::{Call, Runner};

use crate::{assert_stops, call, kernel, run, run_with, shown, try_run};

fn printed(source: &str, arguments: &str) -> String {
    try_run(&Runner::new(), source, &call(arguments)).unwrap().1
}

#[test]
fn a_program_allocates_launches_in_a_loop_and_reads_back() {
    let source = "func.func @main(%data: memref<?xi32>) -> (i32, memref<?xi32>) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %n = memref.dim %data, %c0 : memref<?xi32>
        %start = gpu.wait async
        %own, %made = gpu.alloc async [%start] (%n) : memref<?xi32>
        %copied = gpu.memcpy async [%made] %own, %data : memref<?xi32>, memref<?xi32>
        gpu.wait [%copied]
        %limit = arith.constant 10 : i32
        %last = scf.while : () -> i32 {
          gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %n, %sy = %c1, %sz = %c1) {
            %old = memref.load %own[%x] : memref<?xi32>
            %new = arith.addi %old, %old : i32
            memref.store %new, %own[%x] : memref<?xi32>
            gpu.terminator
          }
          %second = memref.load %own[%c1] : memref<?xi32>
          %small = arith.cmpi slt, %second, %limit : i32
          scf.condition(%small) %second : i32
        } do {
        ^bb0(%unused: i32):
          scf.yield
        }
        %kept = bufferization.clone %own : memref<?xi32> to memref<?xi32>
        gpu.dealloc %own : memref<?xi32>
        gpu.memset %data, %limit : memref<?xi32>, i32
        return %last, %kept : i32, memref<?xi32>
      }";
    assert_eq!(run(source, "iota:3"), ["[10, 10, 10]", "16", "[0, 16, 32]"]);
}

#[test]
fn functions_recurse_and_are_values() {
    let source = "func.func @sum(%n: i32) -> i32 {
        %one = arith.constant 1 : i32
        %done = arith.cmpi sle, %n, %one : i32
        cf.cond_br %done, ^end(%n : i32), ^more
      ^more:
        %less = arith.subi %n, %one : i32
        %rest = call @sum(%less) : (i32) -> i32
        %all = arith.addi %rest, %n : i32
        cf.br ^end(%all : i32)
      ^end(%r: i32):
        return %r : i32
      }
      func.func @main(%n: i32) -> i32 {
        %f = constant @sum : (i32) -> i32
        %r = call_indirect %f(%n) : (i32) -> i32
        return %r : i32
      }";
    assert_eq!(run(source, "20000"), ["200010000"]);
}

#[test]
fn unranked_memrefs_keep_their_shape() {
    let source = "func.func @main(%m: memref<*xi32>, %shape: memref<?xindex>) -> (memref<*xi32>, index) {
        %shaped = memref.reshape %m(%shape) : (memref<*xi32>, memref<?xindex>) -> memref<*xi32>
        %copy = bufferization.clone %shaped : memref<*xi32> to memref<*xi32>
        %rank = memref.rank %m : memref<*xi32>
        return %copy, %rank : memref<*xi32>, index
      }";
    let call = Call::new(["iota:1x6x1".parse().unwrap(), [2i64, 3][..].into()]);
    assert_eq!(run_with(&Runner::new(), source, &call)[2..], ["[[0, 1, 2], [3, 4, 5]]", "3"]);
}

#[test]
fn weights_are_read_from_resources_and_constant_tensors() {
    let source = r#"memref.global "private" constant @w : memref<2xi16> = dense_resource<weights>
      func.func @main(%i: index) -> (memref<2xi16>, f32) {
        %w = memref.get_global @w : memref<2xi16>
        %table = arith.constant dense<[0.5, 2.5]> : tensor<2xf32>
        %x = tensor.extract %table[%i] : tensor<2xf32>
        return %w, %x : memref<2xi16>, f32
      }
      {-# dialect_resources: {builtin: {weights: "0x020000000700FFFF"}} #-}"#;
    let module = spvlower::Compiler::new().defer_constants(true).parse("weights.mlir", source).unwrap();
    let outcome = Runner::new().run(module, &call("1"), &mut std::io::sink()).unwrap();
    assert_eq!(shown(&outcome), ["[7, -1]", "2.5"]);
}

#[test]
fn the_library_of_mlir_runner_prints_as_it_does_there() {
    let source = "func.func private @fillResource2DFloat(memref<?x?xf32>, f32)
      func.func private @printMemrefF32(memref<*xf32>)
      func.func private @printI64(i64)
      func.func private @printNewline()
      func.func @main(%m: memref<?x?xf32>, %x: f32, %n: i64) {
        call @fillResource2DFloat(%m, %x) : (memref<?x?xf32>, f32) -> ()
        %unranked = memref.cast %m : memref<?x?xf32> to memref<*xf32>
        call @printMemrefF32(%unranked) : (memref<*xf32>) -> ()
        call @printI64(%n) : (i64) -> ()
        call @printNewline() : () -> ()
        %v = arith.constant dense<[[1, -2], [3, 4]]> : vector<2x2xi8>
        vector.print %v : vector<2x2xi8>
        vector.print %x : f32 punctuation <comma>
        vector.print str \"done\"
        return
      }";
    let text = printed(source, "zeros:2x2 1.23456789e10 -7");
    let (start, rest) = text.split_once(" rank").unwrap();
    assert!(start.starts_with("Unranked Memref base@ = 0x"), "{text}");
    let wanted = " = 2 offset = 0 sizes = [2, 2] strides = [2, 1] data = \n[[1.23457e+10,   1.23457e+10], \n [1.23457e+10,   1.23457e+10]]\n\
                  -7\n( ( 1, -2 ), ( 3, 4 ) )\n1.23457e+10, done";
    assert_eq!(rest, wanted);
}

#[test]
fn printf_follows_c() {
    let body = r#"gpu.printf "%lld:%4d%% %hhx %u %.2f %e|", %i, %n, %n, %n, %x, %x : index, i32, i32, i32, f16, f16"#;
    let line = "  -3% fd 4294967293 1.50 1.500000e+00|";
    assert_eq!(printed(&kernel("%n: i32, %x: f16", 2, body), "-3 1.5"), format!("0:{line}1:{line}"));
    for (format, complaint) in [
        ("%f", "cannot print an i32 with `%f`"),
        ("%d%d", "more conversions"),
        ("%999999999d", "cannot print"),
    ] {
        assert_stops(
            &kernel("%n: i32", 1, &format!("gpu.printf \"{format}\", %n : i32")),
            &call("1"),
            &[complaint],
        );
    }
}

#[test]
fn repeats_start_afresh_print_once_and_are_timed() {
    let body = "%old = memref.atomic_rmw addi %step, %sum[] : (i32, memref<i32>) -> i32\ngpu.printf \"%d \", %old : i32";
    let runner = Runner::new().timing(true).repeat(3.try_into().unwrap());
    let (outcome, printed) =
        try_run(&runner, &kernel("%step: i32, %sum: memref<i32>", 2, body), &call("5 zeros")).unwrap();
    assert_eq!((shown(&outcome), printed.as_str()), (vec!["10".into()], "0 5 "));
    assert_eq!(
        outcome.times.iter().map(|each| (each.name.as_str(), each.launches)).collect::<Vec<_>>(),
        [("kernels::k", 1)]
    );
}

#[test]
fn addresses_tell_allocations_apart_and_fit_in_memory_however_many_are_made() {
    let source = "func.func @main() -> (i1, i1) {
        %kept = memref.alloc() : memref<0xi8>
        %slot = memref.alloc() : memref<index>
        %own = memref.extract_aligned_pointer_as_index %kept : memref<0xi8> -> index
        %false = arith.constant false
        %clashes = affine.for %k = 0 to 300 iter_args(%earlier = %false) -> i1 {
          %large = memref.alloc() : memref<16777216xi8>
          %address = memref.extract_aligned_pointer_as_index %large : memref<16777216xi8> -> index
          memref.store %address, %slot[] : memref<index>
          memref.dealloc %large : memref<16777216xi8>
          %is_same = arith.cmpi eq, %address, %own : index
          %any = arith.ori %is_same, %earlier : i1
          affine.yield %any : i1
        }
        memref.store %own, %slot[] : memref<index>
        %stored = memref.load %slot[] : memref<index>
        %again = memref.extract_aligned_pointer_as_index %kept : memref<0xi8> -> index
        %stays = arith.cmpi eq, %stored, %again : index
        return %clashes, %stays : i1, i1
    }";
    assert_eq!(shown(&try_run(&Runner::new(), source, &call("")).unwrap().0), ["false", "true"]);
}
