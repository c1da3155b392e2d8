//! The syntax, checks and folders of `arith`.

use spvlower_ir::def::Folded;

use crate::{parse, refused, round_trip};

/// Defines the values that the tests use.
pub const VALUES: &str = r#"
    %a, %b, %c, %i, %w = "test.make"() : () -> (i32, i32, i1, index, i64)
    %x, %h, %v, %m, %z = "test.make"() : () -> (f32, f16, vector<2xf32>, vector<2xi1>, complex<f32>)
"#;

/// Asserts that each line is printed as it is written, apart from the names of values.
#[track_caller]
pub fn prints_as_written(lines: &[&str]) {
    let unnamed = |text: &str| {
        let rest =
            text.split('%').map(|piece| piece.trim_start_matches(|c: char| c.is_alphanumeric() || c == '#'));
        rest.collect::<Vec<_>>().join("%")
    };
    for line in lines {
        let printed = round_trip(&format!("{VALUES}{line}"));
        assert!(unnamed(&printed).contains(&unnamed(line)), "`{line}` is printed as\n{printed}");
    }
}

/// What the last op of `text` folds to: a constant's text, or the name of one of [`VALUES`].
#[track_caller]
pub fn folded(text: &str) -> Option<String> {
    let mut m = parse(&format!("{VALUES}{text}"));
    let body = m.body(m.root()).unwrap();
    Some(match m.fold(m.last_op(body).unwrap())? {
        Folded::Constant(_, attr) => m.show_attr(attr),
        Folded::Value(value) => {
            let index = m.ops(body).flat_map(|op| m.results(op)).position(|each| each == value).unwrap();
            "abciwxhvmz".get(index..=index).unwrap_or("another value").into()
        }
        other => panic!("{other:?}"),
    })
}

fn binary(op: &str, lhs: &str, rhs: &str, ty: &str) -> Option<String> {
    let constants = format!("%l = arith.constant {lhs} : {ty}  %r = arith.constant {rhs} : {ty}");
    folded(&format!("{constants}  arith.{op} %l, %r : {ty}"))
}

#[test]
fn ops_are_printed_as_written() {
    prints_as_written(&[
        "arith.constant dense<[1, 2]> : vector<2xi8>",
        "arith.addi %a, %b overflow<nsw, nuw> : i32",
        "arith.divsi %a, %b exact : i32",
        "arith.floordivsi %i, %i : index",
        "arith.addui_extended %a, %b : i32, i1",
        "arith.mulsi_extended %a, %b : i32",
        "arith.cmpi ult, %a, %b : i32",
        "arith.cmpf une, %v, %v fastmath<nnan,ninf> : vector<2xf32>",
        "arith.negf %x fastmath<fast> : f32",
        "arith.trunci %a overflow<nsw> : i32 to i8",
        "arith.truncf %x toward_zero fastmath<nnan> : f32 to f16",
        "arith.scaling_extf %h, %x : f16, f32 to f32",
        "arith.select %c, %v, %v : vector<2xf32>",
        "arith.select %m, %v, %v : vector<2xi1>, vector<2xf32>",
    ]);
}

#[test]
fn ill_typed_ops_are_refused() {
    for (line, message) in [
        ("arith.constant 1 : si8", "signless"),
        ("arith.addi %x, %x : f32", "signless integer"),
        ("arith.extsi %a : i32 to i32", "must be wider"),
        ("arith.truncf %h : f16 to bf16", "must be narrower"),
        ("arith.bitcast %a : i32 to f16", "same width"),
        ("arith.index_cast %a : i32 to i64", "must be index"),
        ("arith.fptosi %v : vector<2xf32> to i32", "same shape"),
        ("arith.select %m, %x, %x : vector<2xi1>, f32", "has the shape of f32"),
    ] {
        refused(&format!("{VALUES}{line}"), message);
    }
}

#[test]
fn integers_fold_as_rust_computes_them() {
    type Reference = fn(i8, i8) -> Option<i8>;
    fn rounded(a: i8, b: i8, round: fn(f64) -> f64) -> Option<i8> {
        a.checked_div(b).map(|_| round(f64::from(a) / f64::from(b)) as i8)
    }
    let references: [(&str, Reference); 14] = [
        ("subi", |a, b| Some(a.wrapping_sub(b))),
        ("muli", |a, b| Some(a.wrapping_mul(b))),
        ("divsi", i8::checked_div),
        ("divui", |a, b| Some((a as u8).checked_div(b as u8)? as i8)),
        ("ceildivsi", |a, b| rounded(a, b, f64::ceil)),
        ("floordivsi", |a, b| rounded(a, b, f64::floor)),
        ("ceildivui", |a, b| (b != 0).then(|| (a as u8).div_ceil(b as u8) as i8)),
        ("remsi", |a, b| (b != 0).then(|| a.wrapping_rem(b))),
        ("remui", |a, b| Some((a as u8).checked_rem(b as u8)? as i8)),
        ("maxui", |a, b| Some((a as u8).max(b as u8) as i8)),
        ("minsi", |a, b| Some(a.min(b))),
        ("shli", |a, b| a.checked_shl((b as u8).into())),
        ("shrsi", |a, b| a.checked_shr((b as u8).into())),
        ("shrui", |a, b| Some((a as u8).checked_shr((b as u8).into())? as i8)),
    ];
    let samples = [-128, -7, -1, 0, 2, 7, 8, 127];
    for (op, reference) in references {
        for (a, b) in samples.into_iter().flat_map(|a| samples.map(|b| (a, b))) {
            let expected = reference(a, b).map(|result| format!("{result} : i8"));
            assert_eq!(binary(op, &a.to_string(), &b.to_string(), "i8"), expected, "{op} {a}, {b}");
        }
    }
}

#[test]
fn constants_fold_only_to_what_every_target_computes() {
    for (op, lhs, rhs, ty, expected) in [
        ("addi", "1", "1", "i1", Some("false")),
        ("addi", "dense<[3, 1]>", "dense<1>", "vector<2xi3>", Some("dense<[-4, 2]> : vector<2xi3>")),
        ("divui", "dense<4>", "dense<[2, 0]>", "vector<2xi8>", None),
        ("divsi", "-9223372036854775808", "-1", "i64", None),
        ("muli", "4294967296", "4294967296", "i128", None),
        ("divsi", "-8", "2", "index", Some("-4 : index")),
        ("divui", "-8", "2", "index", None),
        ("shrui", "4294967296", "1", "index", None),
        ("cmpi slt,", "2147483648", "0", "index", None),
        ("cmpi ult,", "1", "-1", "index", Some("true")),
        ("addf", "2048.0", "1.0", "f16", Some("2048.0 : f16")),
        ("minimumf", "0.0", "-0.0", "f32", Some("-0.0 : f32")),
        ("maximumf", "1.0", "0xFFC00001", "f32", Some("0x7FC00000 : f32")),
        ("maxnumf", "0x7FC00000", "1.0", "f32", Some("1.0 : f32")),
        ("remf", "-7.0", "4.0", "f32", Some("-3.0 : f32")),
        ("cmpf one,", "0x7FC00000", "1.0", "f32", Some("false")),
        ("cmpf ult,", "0x7FC00000", "1.0", "f32", Some("true")),
    ] {
        assert_eq!(binary(op, lhs, rhs, ty).as_deref(), expected, "{op} {lhs}, {rhs} : {ty}");
    }
}

#[test]
fn conversions_of_constants_fold() {
    let cast = |op: &str, value: &str, from: &str, to: &str| {
        folded(&format!("%k = arith.constant {value} : {from}  arith.{op} %k : {from} to {to}"))
    };
    for (op, value, from, to, expected) in [
        ("extui", "-56", "i8", "i32", Some("200 : i32")),
        ("index_cast", "1", "i1", "index", Some("-1 : index")),
        ("index_cast", "-1", "index", "i64", Some("-1 : i64")),
        ("index_castui", "-1", "index", "i64", None),
        ("uitofp", "-56", "i8", "f32", Some("200.0 : f32")),
        ("fptosi", "-128.9", "f32", "i8", Some("-128 : i8")),
        ("fptosi", "128.0", "f32", "i8", None),
        ("fptoui", "-1.0", "f32", "i8", None),
        ("bitcast", "-32768", "i16", "f16", Some("-0.0 : f16")),
    ] {
        assert_eq!(cast(op, value, from, to).as_deref(), expected, "{op} {value} : {from} to {to}");
    }
    // Just past a tie, by a bit that `f64` lacks.
    let past_tie = (1i64 << 60) + (1 << 36) + 1;
    let bits = format!("{:#x}", (past_tie as f32).to_bits());
    assert_eq!(cast("sitofp", &past_tie.to_string(), "i64", "f32"), binary("mulf", &bits, "1.0", "f32"));
}

#[test]
fn identities_fold() {
    for (text, expected) in [
        ("%k = arith.constant 0 : i32  arith.addi %k, %a : i32", Some("a")),
        ("%k = arith.constant 0 : i32  arith.subi %k, %a : i32", None),
        ("%k = arith.constant true  arith.muli %c, %k : i1", Some("c")),
        ("%k = arith.constant 0 : i32  arith.cmpi ugt, %k, %a : i32", Some("false")),
        ("%k = arith.constant -2147483648 : i32  arith.maxsi %a, %k : i32", Some("a")),
        ("%k = arith.constant -2147483648 : index  arith.maxsi %i, %k : index", None),
        ("arith.xori %a, %a : i32", Some("0 : i32")),
        ("%s = arith.addi %a, %b : i32  arith.subi %s, %a : i32", Some("b")),
        ("%s = arith.subi %a, %b : i32  arith.addi %s, %a : i32", None),
        ("%k = arith.constant -0.0 : f32  arith.addf %x, %k : f32", Some("x")),
        ("%k = arith.constant 0.0 : f32  arith.addf %x, %k : f32", None),
        ("%k = arith.constant 0.0 : f32  arith.addf %x, %k fastmath<nsz> : f32", Some("x")),
        ("%k = arith.constant 0.0 : f32  arith.mulf %x, %k : f32", None),
        ("%k = arith.constant 0.1 : f32  arith.truncf %k upward : f32 to f16", Some("0.10003662 : f16")),
        ("%e = arith.extf %h : f16 to f32  arith.truncf %e : f32 to f16", Some("h")),
        ("%t = arith.truncf %x : f32 to f16  arith.extf %t : f16 to f32", None),
        ("%e = arith.index_cast %a : i32 to index  arith.index_cast %e : index to i32", Some("a")),
        ("%e = arith.index_cast %i : index to i32  arith.index_cast %e : i32 to index", None),
        ("%e = arith.index_cast %w : i64 to index  arith.index_cast %e : index to i64", None),
        ("%k = arith.constant false  arith.select %k, %a, %b : i32", Some("b")),
        ("%p = ub.poison : i32  arith.select %c, %p, %b : i32", Some("b")),
    ] {
        assert_eq!(folded(text).as_deref(), expected, "{text}");
    }
}

#[test]
fn ops_reach_their_canonical_forms() {
    let mut patterns = spvlower_rewrite::greedy::Patterns::new();
    spvlower_dialects::arith::canonicalize(&mut patterns);
    let three = "%k = arith.constant 3 : i32";
    let negation = "%t = arith.constant true  %n = arith.xori %t,";
    for (text, ty, wanted, gone) in [
        (
            format!("{three}  %s = arith.addi %k, %a : i32  %r = arith.addi %k, %s : i32"),
            "i32",
            "6 : i32",
            "3 : i32",
        ),
        (format!("{three}  %r = arith.cmpi ult, %k, %a : i32"), "i1", "ugt, %0#0", "ult"),
        (
            format!("%p = arith.cmpi slt, %a, %b : i32  {negation} %p : i1  %r = arith.andi %n, %c : i1"),
            "i1",
            "sge",
            "xori",
        ),
        (
            format!("{negation} %c : i1  %r = arith.select %n, %a, %b : i32"),
            "i32",
            "%0#2, %0#1, %0#0",
            "xori",
        ),
        (
            "%e = arith.extui %c : i1 to i8  %r = arith.extsi %e : i8 to i32".into(),
            "i32",
            "i1 to i32",
            "extsi",
        ),
        (
            "%e = arith.extsi %a : i32 to i64  %r = arith.trunci %e : i64 to i8".into(),
            "i8",
            "i32 to i8",
            "extsi",
        ),
        ("%r, %o = arith.addui_extended %a, %b : i32, i1".into(), "i32", "arith.addi", "extended"),
    ] {
        let mut m = parse(&format!(r#"{VALUES}{text}  "test.use"(%r) : ({ty}) -> ()"#));
        let root = m.root();
        patterns.apply(&mut m, root).unwrap();
        m.verify().unwrap();
        let printed = m.to_string();
        assert!(printed.contains(wanted) && !printed.contains(gone), "{text}\nbecomes\n{printed}");
    }
}

#[test]
fn a_constant_may_keep_its_elements_in_a_resource() {
    let file = |name: &str, ty: &str| {
        format!(
            r#"module {{ %0 = arith.constant dense_resource<{name}> : {ty} }}
            {{-# dialect_resources: {{ builtin: {{ pair: "0x040000000100000002000000" }} }} #-}}"#
        )
    };
    assert!(round_trip(&file("pair", "vector<2xi32>")).contains("dense<[1, 2]>"));
    refused(&file("pair", "vector<3xi32>"), "do not fit vector<3xi32>");
    refused(&file("other", "vector<2xi32>"), "no resource called `other`");
}
