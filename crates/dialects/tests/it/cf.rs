//! The `cf` dialect.

use spvlower_dialects::cf::Switch;

use crate::{generic, parse, refused, round_trip};

const BRANCHES: &str = r#"
    func.func @f(%c: i1, %n: i8, %x: f32) {
      cf.assert %c, "must \"hold\""
      cf.cond_br %c weights([1, 2]), ^a(%x : f32), ^end
    ^a(%y: f32):
      cf.switch %n : i8, [default: ^b(%n, %y : i8, f32), -1: ^a(%x : f32), 7: ^end, 200: ^b(%n, %x : i8, f32)]
    ^b(%k: i8, %z: f32):
      cf.switch %k : i8, [default: ^c]
    ^c:
      cf.switch %c : i1, [default: ^d, 1: ^end, 1: ^d]
    ^d:
      cf.br ^a(%z : f32)
    ^end:
      return
    }"#;

#[test]
fn round_trips() {
    let text = round_trip(BRANCHES);
    assert!(text.contains("cf.cond_br %arg0 weights([1, 2]), ^bb1(%arg2 : f32), ^bb5"), "{text}");
    assert!(generic(&parse(BRANCHES)).contains("case_values = dense<[-1, 7, -56]> : vector<3xi8>"));
}

#[test]
fn a_switch_divides_its_arguments() {
    let m = parse(BRANCHES);
    let switch: Switch = m.walk(m.root()).find_map(|op| m.cast(op)).unwrap();
    let cases: Vec<_> = switch.cases(&m).map(|(value, _, arguments)| (value, arguments.len())).collect();
    assert_eq!(cases, [(-1, 1), (7, 0), (-56, 2)]);
    let edges: Vec<_> = m.edges(switch.op()).collect();
    assert_eq!(edges[0], (switch.default_dest(&m), switch.default_arguments(&m)));
    assert!(switch.cases(&m).map(|(_, dest, arguments)| (dest, arguments)).eq(edges[1..].iter().copied()));
}

#[test]
fn refusals() {
    let switch = |attrs| {
        format!(
            r#""cf.switch"(%n)[^a, ^a] <{{operandSegmentSizes = array<i32: 1, 0, 0>, {attrs}}}> : (i8) -> ()"#
        )
    };
    for (branch, message) in [
        ("cf.br ^a(%n : i8)".into(), "branch arguments of types (i8), but needs ()"),
        ("cf.cond_br %n, ^a, ^a".into(), "i1"),
        ("cf.cond_br %c weights([1]), ^a, ^a".into(), "two branch weights"),
        ("cf.switch %n : i8, [default: ^a, 300: ^a]".into(), "i8"),
        (switch("case_operand_segments = array<i32: 0>"), "to hold 1 values of type i8"),
        (switch("case_operand_segments = array<i32>"), "among its 1 cases"),
    ] {
        refused(&format!("func.func @f(%c: i1, %n: i8) {{ {branch} ^a: return }}"), message);
    }
}
