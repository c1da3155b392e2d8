//! Mistakes that other lowerings have made, and the shape of what is emitted.

use spvlower_tests::{Arg, TestTarget, disassemble, f16, kernel, targets};

use super::Table;
use super::formats::single_bits;

/// The bits of the `result` that `ops` leave in `%r`, from `%a` and `%b` of type `ty`.
fn evaluate(target: &TestTarget, ty: &str, [a, b]: [u64; 2], ops: &str, result: &str) -> u64 {
    let mut table = Table::default();
    table.input("a", ty, [a]);
    table.input("b", ty, [b]);
    table.line(ops);
    table.output("r", result);
    table.run(target, 1)[0][0]
}

#[test]
fn known_faults_are_absent() {
    let sum_is_negative = "%sum = arith.addi %a, %b : i8
        %zero = arith.constant 0 : i8
        %r = arith.cmpi slt, %sum, %zero : i8";
    let through_index = "%x = arith.index_cast %a : i1 to index\n%r = arith.index_cast %x : index to i32";
    let [zero, minus_zero] = [0.0, -0.0].map(single_bits);
    let cases = [
        ("i8", [200, 0], "%r = arith.uitofp %a : i8 to f32", "f32", single_bits(200.0)),
        ("i16", [0x8000, 4], "%r = arith.shrui %a, %b : i16", "i16", 0x0800),
        ("i8", [100, 100], sum_is_negative, "i1", 1),
        ("i8", [1, 0], "%r = math.ctlz %a : i8", "i8", 7),
        ("i32", [0x8000_0000, 3], "%r = arith.remsi %a, %b : i32", "i32", 0xFFFF_FFFE),
        ("i1", [1, 1], "%r = arith.addi %a, %b : i1", "i1", 0),
        ("i1", [1, 0], through_index, "i32", 0xFFFF_FFFF),
        ("f32", [minus_zero, zero], "%r = arith.minimumf %a, %b : f32", "f32", minus_zero),
        ("f32", [1e20, 3.0].map(single_bits), "%r = arith.remf %a, %b : f32", "f32", single_bits(2.0)),
    ];
    for target in [TestTarget::minimal(), TestTarget::full()].into_iter().flatten() {
        for (ty, operands, ops, result, expected) in cases {
            assert_eq!(evaluate(&target, ty, operands, ops, result), expected, "on {target}:\n{ops}");
        }
    }
}

#[test]
fn a_buffer_of_f16_is_read_as_f16() {
    let body = "%x = memref.load %in[%i] : memref<2xf16>
        %wide = arith.extf %x : f16 to f32
        memref.store %wide, %out[%i] : memref<2xf32>";
    let source = kernel("%in: memref<2xf16>, %out: memref<2xf32>", 2, body);
    for target in targets() {
        let args = [Arg::buffer(&[f16::ONE, f16::from_f32(2.0)]), Arg::zeros::<f32>(2)];
        assert_eq!(target.run(&source, [1; 3], &args).get::<f32>(1), [1.0, 2.0], "on {target}");
    }
}

#[test]
fn poison_that_is_not_chosen_does_no_harm() {
    for (target, ty) in targets().iter().flat_map(|target| ["i8", "i64", "f16"].map(|ty| (target, ty))) {
        let ops = format!(
            "%poison = ub.poison : {ty}
             %zero = arith.constant 0 : index
             %is_never = arith.cmpi slt, %i, %zero : index
             %r = arith.select %is_never, %poison, %a : {ty}"
        );
        assert_eq!(evaluate(target, ty, [42, 0], &ops, ty), 42, "{ty} on {target}");
    }
}

/// The instructions of a kernel that loads `%a` and `%b`, runs `ops` and stores `%r`, on the minimal target.
fn listing(ty: &str, ops: &str) -> Option<String> {
    let memref = format!("memref<8x{ty}>");
    let body = format!(
        "%a = memref.load %x[%i] : {memref}\n%b = memref.load %y[%i] : {memref}\n{ops}
         memref.store %r, %x[%i] : {memref}"
    );
    Some(disassemble(&TestTarget::minimal()?.compile(&kernel(
        &format!("%x: {memref}, %y: {memref}"),
        8,
        &body,
    ))))
}

#[test]
fn a_copy_of_a_narrow_float_converts_nothing() {
    for ty in ["f16", "bf16", "f8E4M3FN", "vector<4xf16>", "vector<4xf8E5M2>"] {
        let Some(text) = listing(ty, &format!("%r = arith.bitcast %b : {ty} to {ty}")) else { return };
        assert!(!text.contains("OpTypeFloat"), "{ty}:\n{text}");
    }
}

#[test]
fn two_f16s_share_each_conversion() {
    let Some(text) = listing("vector<4xf16>", "%r = arith.addf %a, %b : vector<4xf16>") else { return };
    assert_eq!([" UnpackHalf", " PackHalf"].map(|name| text.matches(name).count()), [4, 2], "{text}");

    let body = "%x = memref.load %io[%i] : memref<1xvector<4xf16>>
        %twice = arith.addf %x, %x : vector<4xf16>
        memref.store %twice, %io[%i] : memref<1xvector<4xf16>>";
    let source = kernel("%io: memref<1xvector<4xf16>>", 1, body);
    for target in targets() {
        let found = target.run(&source, [1; 3], &[Arg::buffer(&[1.0, -2.0, 3.0, 0.25].map(f16::from_f32))]);
        assert_eq!(found.get::<f16>(0), [2.0, -4.0, 6.0, 0.5].map(f16::from_f32), "on {target}");
    }
}

#[test]
fn a_narrow_integer_is_extended_only_where_that_matters() {
    let ops = "%sum = arith.addi %a, %b : i8
        %most = arith.maxsi %sum, %b : i8
        %half = arith.divsi %most, %b : i8
        %is_same = arith.cmpi eq, %half, %most : i8
        %r = arith.select %is_same, %a, %half : i8";
    let Some(text) = listing("i8", ops) else { return };
    assert_eq!(text.matches("OpBitFieldSExtract").count(), 2, "{text}");
}

#[test]
fn a_fast_truncation_to_a_native_type_is_one_instruction() {
    let Some(target) = TestTarget::full() else { return };
    let body = "%x = memref.load %in[%i] : memref<2xf32>
        %narrow = arith.truncf %x fastmath<fast> : f32 to f16
        memref.store %narrow, %out[%i] : memref<2xf16>";
    let source = kernel("%in: memref<2xf32>, %out: memref<2xf16>", 2, body);
    let text = disassemble(&target.compile(&source));
    assert_eq!(["OpFConvert", "OpFunctionCall"].map(|name| text.matches(name).count()), [1, 0], "{text}");
    let found = target.run(&source, [1; 3], &[Arg::buffer(&[1.5f32, -3.0]), Arg::zeros::<f16>(2)]);
    assert_eq!(found.get::<f16>(1), [1.5, -3.0].map(f16::from_f32));
}

#[test]
fn a_type_that_cannot_be_had_is_named() {
    let Some(target) = TestTarget::minimal() else { return };
    let (float, int) = (["f32", "extf", "addf", "truncf"], ["i32", "extsi", "addi", "trunci"]);
    for (ty, [word, widen, sum, narrow], cause) in [
        ("f64", float, "f64 needs the Float64 capability"),
        ("f80", float, "no f80"),
        ("i65", int, "1 to 64 bits"),
    ] {
        let body = format!(
            "%a = memref.load %x[%i] : memref<8x{word}>
             %wide = arith.{widen} %a : {word} to {ty}
             %sum = arith.{sum} %wide, %wide : {ty}
             %r = arith.{narrow} %sum : {ty} to {word}
             memref.store %r, %x[%i] : memref<8x{word}>"
        );
        let error = target.refusal(&kernel(&format!("%x: memref<8x{word}>"), 8, &body));
        assert!(error.contains(cause), "{error}");
    }
}
