//! The `math` dialect: its syntax, its verifiers, and which constants fold.

use spvlower_dialects::math;
use spvlower_ir::def::Folded;

use crate::{parse, refused, round_trip};

/// The text of the constant that `op` folds to, on constant operands of one type.
fn folded(op: &str, operands: &[&str], ty: &str) -> Option<String> {
    let constants =
        operands.iter().enumerate().map(|(k, value)| format!("%{k} = arith.constant {value} : {ty}\n"));
    let names: Vec<_> = (0..operands.len()).map(|k| format!("%{k}")).collect();
    fold_last(&format!("{}%r = math.{op} {} : {ty}", constants.collect::<String>(), names.join(", ")))
}

fn fold_last(text: &str) -> Option<String> {
    let mut module = parse(text);
    let op = module.last_op(module.body(module.root())?)?;
    match module.fold(op)? {
        Folded::Constant(_, value) => Some(module.show_attr(value)),
        other => panic!("{other:?} is not a constant"),
    }
}

#[test]
fn every_form_round_trips() {
    assert_eq!(math::DIALECT.ops().len(), 46);
    let lines = [
        "math.exp %0 : vector<2xf32>",
        "math.powf %0, %0 fastmath<nnan,afn> : vector<2xf32>",
        "math.fma %0, %0, %0 fastmath<fast> : vector<2xf32>",
        "math.clampf %0 to [%0, %0] : vector<2xf32>",
        "math.fpowi %0, %1 : vector<2xf32>, vector<2xi8>",
        "math.isnan %0 : vector<2xf32>",
        "math.ctlz %1 : vector<2xi8>",
        "math.ipowi %1, %1 : vector<2xi8>",
        "math.sincos %0 : vector<2xf32>",
    ];
    for line in lines {
        let inputs = "%0 = \"test.x\"() : () -> vector<2xf32>\n%1 = \"test.n\"() : () -> vector<2xi8>";
        let custom = round_trip(&format!("{inputs}\n{line}"));
        assert!(custom.contains(line), "{custom}");
    }
}

#[test]
fn operands_of_the_wrong_type_are_refused() {
    let inputs = "%x = arith.constant 1.0 : f32\n%n = arith.constant dense<1> : vector<2xi32>\n";
    refused(&format!("{inputs}math.exp %n : vector<2xi32>"), "float");
    refused(&format!("{inputs}math.ctpop %x : f32"), "integer");
    refused(&format!("{inputs}math.fpowi %x, %n : f32, vector<2xi32>"), "same shape");
}

#[test]
fn exact_results_fold() {
    let cases: &[(&str, &[&str], &str, &str)] = &[
        ("round", &["-0.2"], "f32", "-0.0"),
        ("round", &["0.49999997"], "f32", "0.0"),
        ("roundeven", &["2.5"], "f16", "2.0"),
        ("floor", &["dense<[1.5, -1.5]>"], "vector<2xf32>", "dense<[1.0, -2.0]>"),
        ("copysign", &["dense<3.0>", "dense<[1.0, -0.0]>"], "vector<2xf32>", "dense<[3.0, -3.0]>"),
        ("sqrt", &["6.25"], "f64", "2.5"),
        ("rsqrt", &["16.0"], "f32", "0.25"),
        ("cbrt", &["-27.0"], "f32", "-3.0"),
        ("exp", &["0.0"], "bf16", "1.0"),
        ("exp2", &["-3.0"], "f32", "0.125"),
        ("log10", &["1000.0"], "f32", "3.0"),
        ("log2", &["1.0"], "f32", "0.0"),
        ("sin", &["-0.0"], "f32", "-0.0"),
        ("powf", &["-2.0", "3.0"], "f32", "-8.0"),
        ("powf", &["0.0", "0.0"], "f32", "1.0"),
        ("fma", &["2.0", "3.0", "0.5"], "f32", "6.5"),
        ("ctlz", &["1"], "i8", "7"),
        ("cttz", &["0"], "i16", "16"),
        ("ctpop", &["-1"], "i4", "4"),
        ("absi", &["-128"], "i8", "-128"),
        ("ipowi", &["3", "5"], "i8", "-13"),
        ("ipowi", &["-1", "-3"], "i32", "-1"),
        ("ipowi", &["2", "-1"], "i32", "0"),
    ];
    for &(op, operands, ty, want) in cases {
        let want = parse(&format!("%r = arith.constant {want} : {ty}")).to_string();
        let got = folded(op, operands, ty).unwrap_or_else(|| panic!("{op} of {operands:?} does not fold"));
        assert!(want.contains(&got), "{op} of {operands:?} gives {got}, not {want}");
    }
    let class = |op, bits| folded(op, &[bits], "f16");
    assert_eq!(class("isnormal", "0x03FF").as_deref(), Some("false"));
    assert_eq!(class("isnormal", "0x0400").as_deref(), Some("true"));
    assert_eq!(class("isnan", "0x7E00").as_deref(), Some("true"));
    let power = "%x = arith.constant 2.0 : f32\n%n = arith.constant -2 : i8\nmath.fpowi %x, %n : f32, i8";
    assert_eq!(fold_last(power), folded("absf", &["0.25"], "f32"));
}

#[test]
fn results_that_need_rounding_do_not_fold() {
    let cases: &[(&str, &[&str], &str)] = &[
        ("sqrt", &["2.0"], "f64"),
        ("sqrt", &["-1.0"], "f32"),
        ("rsqrt", &["9.0"], "f64"),
        ("exp", &["1.0"], "f32"),
        ("exp2", &["16.0"], "f16"),
        ("log10", &["0.1"], "f64"),
        ("powf", &["3.0", "40.0"], "f64"),
        ("powf", &["2.0", "0.5"], "f32"),
        ("fma", &["1.0", "1.0", "1.0e-30"], "f64"),
        ("floor", &["dense<[1.5, 0x7FC00001]>"], "vector<2xf32>"),
        ("ipowi", &["0", "-1"], "i32"),
        ("ctlz", &["1"], "index"),
    ];
    for &(op, operands, ty) in cases {
        assert_eq!(folded(op, operands, ty), None, "{op} of {operands:?}");
    }
}
