//! The `scf` dialect.

use spvlower_dialects::func::Func;
use spvlower_dialects::scf::*;
use spvlower_ir::{Module, Type};

use crate::{refused, round_trip};

fn function(body: &str) -> String {
    format!("func.func @f(%a: index, %c: i1, %n: i8, %x: f32) {{\n{body}\nreturn\n}}")
}

#[test]
fn round_trips() {
    for (body, printed) in [
        (
            "%r = scf.for unsigned %i = %n to %n step %n iter_args(%q = %x) -> f32 : i8 { scf.yield %q : f32 }",
            "scf.for unsigned %arg4 = %arg2 to %arg2 step %arg2 iter_args(%arg5 = %arg3) -> (f32) : i8 {",
        ),
        ("scf.for %i = %a to %a step %a { } {x.y}", "} {x.y}"),
        ("scf.if %c { }", "scf.if %arg1 {\n    }\n"),
        ("%r = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %x : f32 }", "} else {"),
        (
            "%r = scf.while (%p = %n) : (i8) -> f32 { scf.condition(%c) %x : f32 }
             do { ^bb0(%z: f32): scf.yield %n : i8 } attributes {x.y}",
            "scf.while (%arg4 = %arg2) : (i8) -> f32 {",
        ),
        ("scf.while : () -> () { scf.condition(%c) } do { scf.yield }", "scf.condition(%arg1)\n"),
        ("scf.index_switch %a case -1 { scf.yield } default { }", "case -1 {\n      scf.yield\n"),
        ("%r:2 = scf.index_switch %a -> f32, i8 default { scf.yield %x, %n : f32, i8 }", "-> f32, i8"),
        ("%r = scf.execute_region -> f32 no_inline { cf.br ^b ^b: scf.yield %x : f32 }", "no_inline {"),
        (
            "%r = scf.parallel (%i, %j) = (%a, %a) to (%a, %a) step (%a, %a) init (%x) -> f32 {
               scf.reduce(%x : f32) { ^bb0(%l: f32, %m: f32): scf.reduce.return %l : f32 } }",
            "init (%arg3) -> (f32) {",
        ),
        ("scf.parallel (%i) = (%a) to (%a) step (%a) { }", "step (%arg0) {"),
        ("scf.forall (%i, %j) in (%a, 4) { } {mapping = [1, 2]}", "in (%arg0, 4) {"),
        (
            "scf.forall (%i, %j) = (1, %a) to (%a, 4) step (2, %a) { scf.forall.in_parallel {} }",
            "= (1, %arg0) to (%arg0, 4) step (2, %arg0) {",
        ),
    ] {
        let text = round_trip(&function(body));
        assert!(text.contains(printed), "expected `{printed}` in\n{text}");
    }
}

#[test]
fn refusals() {
    for (body, message) in [
        ("scf.for %i = %a to %n step %a { }", "i8"),
        ("scf.for %i = %x to %x step %x : f32 { }", "a signless integer or index"),
        ("%r = scf.for %i = %a to %a step %a iter_args(%q = %x) -> f32 { }", "yielded values of types ()"),
        ("%r = scf.if %c -> f32 { scf.yield %x : f32 }", "needs an `else` region"),
        ("scf.while : () -> () { scf.yield } do { scf.yield }", "end with 'scf.condition'"),
        ("scf.while : () -> () { scf.condition(%c) %x : f32 } do { scf.yield }", "after its condition"),
        ("scf.index_switch %a case 1 { } case 1 { } default { }", "the case 1 twice"),
        ("%r = scf.execute_region -> f32 { scf.yield }", "but needs (f32)"),
        ("scf.parallel (%i) = (%a, %a) to (%a) step (%a) { }", "each with a lower bound"),
        ("scf.parallel (%i) = (%a) to (%a) step (%a) { scf.reduce(%x : f32) }", "one region for each"),
        ("scf.forall (%i) = (0) to (4) step (0) { }", "positive steps"),
        ("scf.forall (%i) in (4) shared_outs(%o = %x) -> f32 { }", "bufferize"),
        ("scf.condition(%c)\n^b:", "directly inside 'scf.while'"),
    ] {
        refused(&function(body), message);
    }
}

#[test]
fn builds_with_closures() {
    let mut m = Module::new();
    Func::build_with(&mut m.builder(), "f", &[Type::INDEX, Type::I1], &[Type::INDEX], |b, arguments| {
        let (n, c, index) = (arguments[0], arguments[1], [Type::INDEX]);
        If::build_then(b, c, |b| _ = Forall::build_with(b, &[n, n], |_, _| {}));
        If::build_with(b, c, &index, |_| [n], |_| [n]);
        While::build_with(b, &[n], &index, |_, carried| (c, [carried[0]]), |_, passed| [passed[0]]);
        IndexSwitch::build_with(b, n, &index, &[3, 5], |_, _| [n]);
        ExecuteRegion::build_with(b, &index, |_| [n]);
        Parallel::build_with(b, &[[n; 3]], &[n], |_, counters| [counters[0]], |_, _, left, _| left);
        let last = For::build_with(b, n, n, n, &[n], |_, counter, _| [counter]);
        [b.result(last.op())]
    });
    m.verify().unwrap();
    assert_eq!(round_trip(&m.to_string()), m.to_string());
}

#[test]
fn ops_with_a_known_course_give_way_to_their_bodies() {
    let text = function(
        r#"%no = arith.constant false
        %c2 = arith.constant 2 : index
        %c3 = arith.constant 3 : index
        scf.if %no { "test.never"() : () -> () }
        %none = scf.for %i = %c3 to %c2 step %a iter_args(%v = %x) -> f32 { %w = "test.never"() : () -> f32  scf.yield %w : f32 }
        %once = scf.for %i = %c2 to %c3 step %c2 iter_args(%v = %c3) -> index { scf.yield %i : index }
        scf.index_switch %once
        case 3 { "test.never"() : () -> ()  scf.yield }
        case 2 { scf.execute_region { "test.runs"(%none) : (f32) -> ()  scf.yield }  scf.yield }
        default { "test.never"() : () -> () }"#,
    );
    let (mut module, mut patterns) = (crate::parse(&text), spvlower_rewrite::greedy::Patterns::new());
    canonicalize(&mut patterns);
    let root = module.root();
    patterns.apply(&mut module, root).unwrap();
    let wanted = crate::parse(&function(r#""test.runs"(%x) : (f32) -> ()"#));
    assert_eq!(module.to_string(), wanted.to_string());
}
