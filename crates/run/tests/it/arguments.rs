//! The entry, its arguments, and `.npy` files.

use spvlower_run::{Argument, Array, Call, Runner};

use crate::{assert_stops, call, run, run_with, try_run};

/// A function that returns its one argument.
fn identity(ty: &str) -> String {
    format!("func.func @main(%x: {ty}) -> ({ty}) {{\nreturn %x : {ty}\n}}")
}

/// A `.npy` file as NumPy writes one.
fn npy(descr: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header =
        format!("{:117}\n", format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}"));
    [&b"\x93NUMPY\x01\x00"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes(), data].concat()
}

#[test]
fn literals_are_read_by_the_type() {
    let cases = [
        ("i1", "true", "true"),
        ("i8", "255", "-1"),
        ("ui8", "0xff", "255"),
        ("i64", "18446744073709551615", "-1"),
        ("index", "-5000000000", "-5000000000"),
        ("f16", "0.1", "0.1"),
        ("bf16", "1000", "1000.0"),
        ("f64", "-inf", "-inf"),
        ("vector<2x2xi4>", "1,2,3,-8", "[[1, 2], [3, -8]]"),
        ("complex<f32>", "1.5,-2", "(1.5, -2.0)"),
    ];
    for (ty, literal, shown) in cases {
        assert_eq!(run(&identity(ty), literal), [shown]);
    }
}

#[test]
fn a_wrong_argument_is_shown_beside_what_was_expected() {
    let matrix = identity("memref<?x3xbf16>");
    let floats = |shape: &[usize]| Call::new([Array::from(&[0f32; 6][..]).reshaped(shape).unwrap().into()]);
    assert_stops(
        &matrix,
        &call(""),
        &[
            "test.mlir:1:1: error: 'func.func' takes 1 arguments, but is given 0",
            "@main takes (memref<?x3xbf16>)",
        ],
    );
    assert_stops(&matrix, &call("7"), &["takes memref<?x3xbf16> as argument 0, but it is given `7`"]);
    assert_stops(&matrix, &floats(&[3, 2]), &["it is given an array of 3x2xf32"]);
    assert_stops(&matrix, &floats(&[6]), &["it is given an array of 6xf32"]);
    assert_stops(&matrix, &floats(&[2, 3]), &["bf16 travels as ui16"]);
    assert_stops(&matrix, &call("zeros"), &["its sizes are not given"]);
    assert_stops(&matrix, &call("zeros:2x4"), &["it is given the shape [2, 4]"]);
    assert_stops(&matrix, &call("zeros:999999999999999999x3"), &["bytes of memory"]);
    assert_stops(
        &matrix,
        &call("zeros").dynamic_values(&[1, 2]),
        &["has 1 dynamic sizes, offsets and strides, but 2 are given"],
    );
    assert_stops(
        &matrix,
        &Call::new([Argument::Bytes(vec![0; 11])]).dynamic_values(&[2]),
        &["needs 12 bytes, and it is given 11"],
    );
    assert_stops(&identity("i8"), &call("256"), &["takes i8 as argument 0, but it is given `256`"]);
    assert_stops(
        &identity("memref<1xi4>"),
        &Call::new([[16u8][..].into()]),
        &["its item 16 does not fit i4"],
    );
    assert_stops(&identity("i8"), &call("1").groups([2; 3]), &["is a host function"]);
    assert!("iota:4xx".parse::<Argument>().is_err());
}

#[test]
fn dynamic_values_come_in_the_order_of_the_interface() {
    let source = "func.func @main(%a: memref<?xi8, strided<[?], offset: ?>>, %b: memref<?xi8>) {\nreturn\n}";
    let arguments = || [Argument::Bytes((0..10).collect()), "iota:2".parse().unwrap()];
    for values in [&[3, 2, 7, -2][..], &[3, 7, -2]] {
        assert_eq!(
            run_with(&Runner::new(), source, &Call::new(arguments()).dynamic_values(values)),
            ["[7, 5, 3]", "[0, 1]"]
        );
    }
    assert_stops(source, &Call::new(arguments()).dynamic_values(&[3, 1, -2]), &["reach before the start"]);
}

#[test]
fn random_arguments_depend_on_the_seed_and_the_position() {
    let source = "func.func @main(%a: memref<64xf32>, %b: memref<64xf32>) {\nreturn\n}";
    let draw = |seed| {
        let (outcome, _) = try_run(&Runner::new(), source, &call("random random").seed(seed)).unwrap();
        outcome
            .arguments
            .into_iter()
            .flatten()
            .map(|output| output.array.to_vec::<f32>().unwrap())
            .collect::<Vec<_>>()
    };
    let first = draw(0);
    assert!(first == draw(0) && first != draw(1) && first[0] != first[1]);
    assert!(
        first[0].iter().all(|x| x.abs() <= 1.0)
            && first[0].iter().any(|&x| x < -0.5)
            && first[0].iter().any(|&x| x > 0.5)
    );
}

#[test]
fn the_entry_is_main_or_the_only_kernel_or_the_one_named() {
    let module = |name: &str, number: u32| {
        format!(
            "gpu.module @{name} {{ gpu.func @k(%out: memref<i32>) kernel {{
            %n = arith.constant {number} : i32\nmemref.store %n, %out[] : memref<i32>\ngpu.return\n}} }}\n"
        )
    };
    let both = module("a", 1) + &module("b", 2);
    assert_eq!(run(&module("a", 1), "zeros"), ["1"]);
    assert_eq!(run(&(both.clone() + &identity("i32")), "3"), ["3"]);
    assert_eq!(run_with(&Runner::new(), &both, &call("zeros").entry("@b::@k")), ["2"]);
    assert_stops(&both, &call("zeros"), &["name the entry", "the choices are a::k, b::k"]);
    assert_stops(&both, &call("zeros").entry("k"), &["several functions are called `k`"]);
    assert_stops(&both, &call("zeros").entry("c"), &["there is no function `c`"]);
}

#[test]
fn npy_is_read_in_either_byte_order_and_either_order_of_items() {
    let files = [
        npy("'<i2'", false, "(2, 3)", &[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 0xFF, 0xFF]),
        npy("'>i2'", false, "(2, 3)", &[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0xFF, 0xFF]),
        npy("'|i1'", true, "(2, 3)", &[1, 4, 2, 5, 3, 0xFF]),
    ];
    for file in files {
        assert_eq!(Array::from_npy(&file).unwrap().to_string(), "[[1, 2, 3],\n [4, 5, -1]]");
    }
    let cube = npy("'|u1'", true, "(2, 1, 3)", &[1, 4, 2, 5, 3, 6]);
    assert_eq!(
        Array::from_npy(&cube).unwrap(),
        Array::from_npy(&npy("'|u1'", false, "(2, 1, 3)", &[1, 2, 3, 4, 5, 6])).unwrap()
    );
    let complex = npy("'>c8'", false, "()", &[1.5f32.to_be_bytes(), 2f32.to_be_bytes()].concat());
    assert_eq!(Array::from_npy(&complex).unwrap().to_string(), "(1.5, 2.0)");
}

#[test]
fn a_header_needs_no_line_break_and_may_have_other_keys() {
    let header = "{'shape': (1,), 'descr': '|u1', 'other': 0, 'fortran_order': False}";
    let file = [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), &[7]].concat();
    assert_eq!(Array::from_npy(&file).unwrap().to_string(), "[7]");
}

#[test]
fn every_type_survives_a_trip_through_npy() {
    let cases = [
        ("memref<2x3xi1>", "'|b1'"),
        ("memref<9xi4>", "u1'"),
        ("memref<3xi47>", "'<u8'"),
        ("memref<3xindex>", "'<i8'"),
        ("memref<3xf16>", "'<f2'"),
        ("memref<3xbf16>", "'<u2'"),
        ("memref<2xvector<3xf8E5M2>>", "u1'"),
        ("memref<2xcomplex<f64>>", "'<c16'"),
        ("memref<2xcomplex<f16>>", "'<f2'"),
        ("memref<0x2xf32>", "'<f4'"),
        ("f32", "'<f4'"),
    ];
    for (ty, descr) in cases {
        let through = |argument| {
            try_run(&Runner::new(), &identity(ty), &Call::new([argument])).unwrap().0.results.remove(0)
        };
        let (original, mut file) = (through("random".parse().unwrap()), Vec::new());
        original.write_npy(&mut file).unwrap();
        assert!(String::from_utf8_lossy(&file).contains(descr), "{ty}: {}", String::from_utf8_lossy(&file));
        assert_eq!(through(Array::from_npy(&file).unwrap().into()), original, "{ty}");
    }
}

#[test]
fn a_bad_npy_is_refused() {
    let cases = [
        (b"PK".to_vec(), "no .npy file"),
        (npy("'<f4'", false, "(3,)", &[0; 11]), "ends before"),
        (npy("'<f4'", false, "(3,)", &[])[..40].to_vec(), "cut short"),
        (npy("'<f4'", false, "(9999999999, 9999999999)", &[]), "its shape"),
        (npy("'<f4'", false, "(-1,)", &[]), "its shape"),
        (npy("'<U3'", false, "(1,)", &[0; 12]), "of type '<U3'"),
        (npy("'|f4'", false, "(1,)", &[0; 4]), "of type '|f4'"),
        (npy(&"[".repeat(5000), false, "(1,)", &[]), "of type record"),
    ];
    for (file, words) in cases {
        let error = Array::from_npy(&file).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
