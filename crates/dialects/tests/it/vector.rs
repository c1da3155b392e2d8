//! The `vector` dialect.

use spvlower_ir::Module;
use spvlower_ir::def::Folded;

use crate::{parse, refused, round_trip};

/// A function around `body`, in which `!v`, `!t`, `!k` and `!m` stand for the types of `%v`, `%t`, `%k` and `%m`.
fn function(body: &str) -> String {
    let arguments = "%m: !m, %i: index, %x: f32, %v: !v, %t: !t, %k: !k, %n: vector<4xi32>";
    format!("func.func @f({arguments}) {{\n{body}\nreturn\n}}")
        .replace("!m", "memref<?x8xf32>")
        .replace("!v", "vector<4xf32>")
        .replace("!t", "vector<2x4xf32>")
        .replace("!k", "vector<4xi1>")
}

const DOT: &str = r#"{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                      iterator_types = ["reduction"]}"#;

#[test]
fn round_trips() {
    let text = round_trip(&function(include_str!("vector.mlir")));
    for printed in [
        "vector.extract %arg4[1, %arg1] : f32 from vector<2x4xf32>",
        "vector.shuffle %arg3, %arg3 [7, -1, 0] : vector<4xf32>, vector<4xf32>",
        "vector.reduction <maxnumf>, %arg3, %arg2 fastmath<nnan> : vector<4xf32> into f32",
        "vector.transfer_read %arg0[%arg1, %arg1], %arg2 : memref<?x8xf32>, vector<4xf32>",
        "vector.constant_mask [1, 3] : vector<2x4xi1>",
    ] {
        assert!(text.contains(printed), "expected `{printed}` in\n{text}");
    }
}

#[test]
fn refuses() {
    for (body, message) in [
        ("%r = vector.broadcast %v : !v to vector<4x2xf32>", "1 or that of its result"),
        ("%r = vector.extract %v[4] : f32 from !v", "outside a dimension of size 4"),
        ("%r = vector.insert %x, %t[0] : f32 into !t", "the part at its position"),
        ("%r = vector.shuffle %v, %v [8] : !v, !v", "picks row 8"),
        ("%r = vector.transpose %t, [0, 0] : !t to !t", "permutation"),
        ("%r = vector.shape_cast %t : !t to !v", "number of elements"),
        ("%r = vector.bitcast %v : !v to vector<4xi8>", "as many bits"),
        ("%r = vector.from_elements %x, %x : !v", "has 2 elements"),
        (
            "%r = vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : !v to vector<2xf32>",
            "2 elements at offset 3",
        ),
        ("%r = vector.reduction <xor>, %v : !v into f32", "by `xor`"),
        ("%r = vector.multi_reduction <add>, %t, %v [2] : !t to !v", "dimensions of its source"),
        (&format!("%r = vector.contract {DOT} %v, %t, %x : !v, !t into f32"), "`lhs`"),
        ("%r = vector.constant_mask [5] : !k", "between 0 and the size"),
        ("%r = vector.mask %k { arith.addf %v, %v : !v } : !k -> !v", "cannot mask 'arith.addf'"),
        ("%r = vector.load %m[%i] : !m, !v", "needs 2 indices"),
        ("%r = vector.transfer_read %m[%i, %i], %x, %k : !m, !t", "its mask"),
        (
            "vector.transfer_write %v, %m[%i, %i] {permutation_map = affine_map<(i, j) -> (0)>} : !v, !m",
            "cannot repeat",
        ),
    ] {
        refused(&function(body), message);
    }
}

/// What the last op of `body` folds to: the position of an argument, or the text of a constant.
fn folded(body: &str) -> Option<String> {
    let mut m: Module = parse(&function(body));
    let block = m.body(m.first_op(m.body(m.root())?)?)?;
    let op = m.prev_op(m.last_op(block)?)?;
    match m.fold(op)? {
        Folded::Value(value) => Some(format!("%arg{}", m.args(block).iter().position(|&arg| arg == value)?)),
        Folded::Constant(_, value) => Some(m.show_attr(value)),
        _ => None,
    }
}

#[test]
fn folds() {
    for (body, result) in [
        ("%a = vector.broadcast %x : f32 to !t  %r = vector.extract %a[1, %i] : f32 from !t", Some("%arg2")),
        (
            "%a = vector.insert %x, %v[%i] : f32 into !v  %r = vector.extract %a[%i] : f32 from !v",
            Some("%arg2"),
        ),
        ("%a = vector.insert %x, %v[%i] : f32 into !v  %r = vector.extract %a[0] : f32 from !v", None),
        (
            "%a = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi8>
             %r = vector.extract %a[1, 0] : i8 from vector<2x2xi8>",
            Some("3 : i8"),
        ),
        (
            "%a = vector.bitcast %v : !v to vector<2xi64>  %r = vector.bitcast %a : vector<2xi64> to !v",
            Some("%arg3"),
        ),
        ("%r = vector.shuffle %v, %v [4, 5, 6, 7] : !v, !v", Some("%arg3")),
        ("%r = vector.shuffle %v, %v [1, 2, 3, 4] : !v, !v", None),
        (
            "%e:4 = vector.to_elements %v : !v  %r = vector.from_elements %e#0, %e#1, %e#2, %e#3 : !v",
            Some("%arg3"),
        ),
    ] {
        assert_eq!(folded(body).as_deref(), result, "{body}");
    }
}

#[test]
fn print_takes_a_value_punctuation_or_a_string() {
    let function =
        |op| format!("func.func @f(%arg0: vector<2xi8>, %arg1: memref<f32>) {{\n    {op}\n    return }}");
    let forms = [
        "vector.print %arg0 : vector<2xi8>",
        "vector.print %arg0 : vector<2xi8> punctuation <no_punctuation>",
        "vector.print punctuation <open> {a}",
        r#"vector.print str "one\0A\FF""#,
    ];
    for op in forms {
        assert!(round_trip(&function(op)).contains(&format!("    {op}\n")), "{op}");
    }
    assert!(parse(&function("vector.print")).to_string().contains("vector.print punctuation <newline>"));
    let m = parse(r#"vector.print punctuation #vector.punctuation<newline> str "a\FF""#);
    let print: spvlower_dialects::vector::Print = m.walk(m.root()).find_map(|op| m.cast(op)).unwrap();
    assert_eq!(print.text(&m), Some(&b"a\xFF"[..]));
    refused(&function(r#"vector.print str "a" punctuation <comma>"#), "neither a value nor punctuation");
    refused(&function("vector.print %arg1 : memref<f32>"), "a number or a vector");
}
