//! The width of `index`, and the layout of memory. The tests of the compiler hold every op to the reference as well.

use spvlower::{InterfaceOptions, Target};
use spvlower_run::{Argument, Call, Runner};

use crate::{call, kernel, run, run_with, try_run};

/// The `index` `%r` that `body` makes of `%n` in a kernel.
fn index(runner: &Runner, n: i32, body: &str) -> String {
    let body = format!(
        "{body}\n%wide = arith.index_cast %r : index to i64\nmemref.store %wide, %out[] : memref<i64>"
    );
    run_with(runner, &kernel("%n: index, %out: memref<i64>", 1, &body), &call(&format!("{n} zeros")))
        .remove(0)
}

#[test]
fn index_has_the_width_of_the_target_in_kernels_and_64_bits_on_the_host() {
    let square = "%r = arith.muli %n, %n : index";
    let wide = [
        Runner::new().target(Target::opencl_1_2()),
        Runner::new().interface(InterfaceOptions::default().with_wide_index(true)),
    ];
    assert_eq!(index(&Runner::new(), 65537, square), "131073");
    assert_eq!(index(&Runner::new(), 0, "%r = index.sizeof"), "32");
    for runner in wide {
        assert_eq!(index(&runner, 65537, square), "4295098369");
    }
    assert_eq!(
        run(&format!("func.func @main(%n: index) -> index {{\n{square}\nreturn %r : index\n}}"), "65537"),
        ["4295098369"]
    );
}

#[test]
fn a_constant_that_32_bits_cannot_hold_gives_what_it_would_in_64() {
    let bodies = [
        "%k = arith.constant 9223372036854775807 : index\n%r = arith.minsi %n, %k : index",
        "%r = affine.min affine_map<(d) -> (d, 3000000000)>(%n)",
        "%k = arith.constant 4294967296 : index\n%less = arith.cmpi ult, %n, %k : index\n%r = arith.select %less, %n, %k : index",
        // The masked product fits 32 bits, and its square does not.
        "%k = arith.constant 2654435761 : index\n%mask = arith.constant 0xFFFFFF : index
         %product = arith.muli %n, %k : index\n%low = arith.andi %product, %mask : index\n%r = arith.muli %low, %low : index",
        "%end = arith.constant 0x300000000 : index\n%step = arith.constant 0x100000000 : index
         %r = scf.for %j = %n to %end step %step iter_args(%sum = %n) -> index {
           %next = arith.addi %sum, %j : index\nscf.yield %next : index\n}",
    ];
    for body in bodies {
        assert_eq!(
            index(&Runner::new(), 5, body),
            index(&Runner::new().target(Target::opencl_1_2()), 5, body),
            "{body}"
        );
    }
}

#[test]
fn a_counter_never_wraps() {
    let trips = |bounds: &str, comparison: &str| {
        let source = format!(
            "func.func @main(%start: i8, %end: i8, %step: i8) -> i32 {{
              %zero = arith.constant 0 : i32\n%one = arith.constant 1 : i32
              %r = scf.for {comparison} %j = %start to %end step %step iter_args(%count = %zero) -> i32 : i8 {{
                %next = arith.addi %count, %one : i32\nscf.yield %next : i32\n}}
              return %r : i32\n}}"
        );
        run(&source, bounds).remove(0)
    };
    assert_eq!(
        [trips("-128 127 100", ""), trips("0 255 200", "unsigned"), trips("100 200 1", "unsigned")],
        ["3", "2", "100"]
    );
}

#[test]
fn elements_lie_in_memory_as_the_interface_says() {
    let cases: [(&str, &[u8]); 7] = [
        ("4xi1", &[0, 1, 0, 1]),
        ("4xi2", &[0b1110_0100]),
        ("3xi4", &[0x10, 0x02]),
        ("2xi13", &[0, 0, 1, 0]),
        ("4xf4E2M1FN", &[0x20, 0x54]),
        ("1xcomplex<bf16>", &[0, 0, 0x80, 0x3F]),
        ("2x2xi8, affine_map<(r, c) -> (c, r)>", &[0, 2, 1, 3]),
    ];
    for (ty, bytes) in cases {
        let source = format!(
            "func.func @main(%a: memref<{ty}>, %b: memref<{ty}>) {{\nmemref.copy %a, %b : memref<{ty}> to memref<{ty}>\nreturn\n}}"
        );
        let arguments = ["iota".parse().unwrap(), Argument::Bytes(vec![0; bytes.len()])];
        let (outcome, _) = try_run(&Runner::new(), &source, &Call::new(arguments)).unwrap();
        assert_eq!(outcome.arguments[1].as_ref().unwrap().bytes.as_deref(), Some(bytes), "{ty}");
    }
}

#[test]
fn a_tiled_layout_is_row_major_over_the_results_of_its_map() {
    let ty = "memref<4xi8, affine_map<(i) -> (i mod 2, i floordiv 2)>>";
    let body = format!("%x = memref.load %a[%i] : {ty}\nmemref.store %x, %b[%i] : memref<4xi8>");
    let call = Call::new([Argument::Bytes(vec![10, 11, 12, 13]), "zeros".parse().unwrap()]);
    assert_eq!(
        run_with(&Runner::new(), &kernel(&format!("%a: {ty}, %b: memref<4xi8>"), 4, &body), &call),
        ["[10, 12, 11, 13]"; 2]
    );
}

#[test]
fn an_fma_is_rounded_once() {
    // The exact result is just past a tie, which a sum that is first rounded to f64 would land on.
    let source = "func.func @main(%a: f32, %b: f32, %c: f32) -> f32 {\n%r = math.fma %a, %b, %c : f32\nreturn %r : f32\n}";
    assert_eq!(run(source, "4097 4097 1e-30"), ["16785410.0"]);
}
