//! Random programs keep their meaning under every clean-up, and the clean-ups finish their job.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use spvlower_ir::{Module, Op, Value};
use spvlower_rewrite::{Cse, Pass, simplify};

use crate::function;
use crate::greedy::algebra;

/// A function body, in which each step picks a kind of op and two of the values in scope.
fn program(steps: &[(u8, usize, usize)]) -> String {
    let mut text = "%0 = toy.input {seed = 5} : i8\n".to_owned();
    let (mut visible, mut scopes) = (vec![0], Vec::new());
    for (id, &(kind, a, b)) in (1..).zip(steps) {
        let (x, y) = (visible[a % visible.len()], visible[b % visible.len()]);
        let line = match kind {
            0 => format!("%{id} = toy.input {{seed = {a}}} : i8"),
            1 => format!("%{id} = toy.constant {} : i8", a % 3),
            2 | 3 => format!("%{id} = toy.{} %{x} : i8", ["neg", "double"][kind as usize - 2]),
            4..=6 => format!("%{id} = toy.{} %{x}, %{y} : i8", ["add", "sub", "xor"][kind as usize - 4]),
            7 => {
                scopes.push(visible.len());
                "toy.scope {".to_owned()
            }
            8 if !scopes.is_empty() => {
                visible.truncate(scopes.pop().unwrap());
                "}".to_owned()
            }
            _ => format!("toy.output %{x} : i8"),
        };
        visible.extend((kind < 7).then_some(id));
        text += &(line + "\n");
    }
    text + &"}".repeat(scopes.len())
}

/// What the program outputs.
fn interpret(m: &Module) -> Vec<i8> {
    let (mut values, mut outputs) = (HashMap::<Value, i8>::new(), Vec::new());
    for op in m.walk(m.root()) {
        let attr = |name| m.as_int(m.attr(op, name).unwrap()).unwrap() as i8;
        let operands: Vec<i8> = m.operands(op).iter().map(|operand| values[operand]).collect();
        let result = match (m.op_name(op), &operands[..]) {
            ("toy.input", _) => attr("seed"),
            ("toy.constant", _) => attr("value"),
            ("toy.neg", &[a]) => a.wrapping_neg(),
            ("toy.double", &[a]) => a.wrapping_mul(2),
            ("toy.add", &[a, b]) => a.wrapping_add(b),
            ("toy.sub", &[a, b]) => a.wrapping_sub(b),
            ("toy.xor", &[a, b]) => a ^ b,
            _ => {
                outputs.extend(operands);
                continue;
            }
        };
        values.insert(m.result(op), result);
    }
    outputs
}

const CLEAN_UPS: [fn(&mut Module, Op); 3] =
    [simplify, |m, root| Cse.run(m, root).unwrap(), |m, root| algebra().apply(m, root).unwrap()];

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_clean_up_keeps_the_meaning_and_reaches_a_fixed_point(
        steps in prop::collection::vec((0..11u8, 0..100usize, 0..100usize), 0..60),
    ) {
        for clean_up in CLEAN_UPS {
            let mut m = function(&program(&steps));
            let (root, expected) = (m.root(), interpret(&m));
            clean_up(&mut m, root);
            m.verify().unwrap();
            prop_assert_eq!(interpret(&m), expected);
            let once = m.to_string();
            clean_up(&mut m, root);
            prop_assert_eq!(m.to_string(), once);
        }
    }
}
