//! The `func` dialect.

use spvlower_dialects::func::Func;
use spvlower_ir::{Module, Type};

use crate::{refused, round_trip};

#[test]
fn round_trips() {
    let text = round_trip(
        r#"
        func.func private @declared(i32 {a.b}, f32) -> (i32 {a.c = 1}) attributes {no_inline}
        func.func @"odd name"(%n: i32 {a.b}, %x: f32) -> ((i32, f32) -> i32, i32) {
          %f = constant @declared : (i32, f32) -> i32
          %a = call_indirect %f(%n, %x) : (i32, f32) -> i32
          %b = call @declared(%a, %x) {no_inline} : (i32, f32) -> i32
          return %f, %b : (i32, f32) -> i32, i32
        }"#,
    );
    assert!(text.contains("func.func private @declared(i32 {a.b}, f32) -> (i32 {a.c = 1"), "{text}");
    assert!(text.contains("func.call @declared(%1, %arg1) {no_inline} : (i32, f32) -> i32"), "{text}");
}

#[test]
fn refusals() {
    let callee = "func.func private @g(i32) -> f32\n";
    for (text, message) in [
        ("func.func @f(i32)", "must be marked `private`"),
        ("func.func @f() {}", "needs at least a `return`"),
        ("func.func @f(i32) { return }", "entry block arguments"),
        ("func.func @f() -> i32 { return }", "returned values of types (), but needs (i32)"),
        ("func.func @f() { call @h() : () -> () return }", "names @h, which is no 'func.func'"),
        ("func.func @f() { %x = call @g() : () -> f32 return }", "arguments of types (), but needs (i32)"),
        ("func.func @f(%n: i32) { call @g(%n) : (i32) -> () return }", "results of types ()"),
        ("func.func @f() { %g = constant @g : () -> () return }", "but needs ((i32) -> f32)"),
        ("module { func.func @f() { call @g() : () -> () return } }", "move it in"),
        (
            r#""func.func"() <{sym_name = "f", function_type = i32}> ({ return }) : () -> ()"#,
            "a function type",
        ),
    ] {
        refused(&format!("{callee}{text}"), message);
    }
}

#[test]
fn builds_with_a_closure() {
    let mut m = Module::new();
    let (inputs, results) = ([Type::I32, Type::F32], [Type::F32]);
    Func::build_with(&mut m.builder(), "second", &inputs, &results, |_, arguments| [arguments[1]]);
    m.verify().unwrap();
    assert!(m.to_string().contains("func.return %arg1 : f32"), "{m}");
}
