//! Random programs of integers of mixed widths, on targets with and without each type. They find what one op alone
//! cannot: stale bits that the op before it left.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::integers::{BINARY, Int, PREDICATES, Rhs, edges, wrap};
use super::{Table, cast, main_targets, partial_targets, random};

const WIDTHS: [u32; 8] = [1, 4, 8, 16, 21, 32, 45, 64];

/// One step: its operands count back from the latest value, and are first cast to its width.
#[derive(Clone, Debug)]
struct Step {
    /// An index into the binary ops, or past them into the predicates, which then select between the operands.
    op: usize,
    width: u32,
    operands: [(usize, bool); 2],
    /// What replaces the second operand.
    constant: Option<i8>,
}

fn step() -> impl Strategy<Value = Step> {
    let operand = || (0..6usize, any::<bool>());
    let constant = prop::option::weighted(0.2, any::<i8>());
    (0..BINARY.len() + PREDICATES.len(), prop::sample::select(&WIDTHS[..]), [operand(), operand()], constant)
        .prop_map(|(op, width, operands, constant)| Step { op, width, operands, constant })
}

/// A value of the program, and its bits in each row.
#[derive(Clone)]
struct Value {
    name: String,
    width: u32,
    rows: Vec<u64>,
}

#[derive(Default)]
struct Program {
    table: Table,
    count: usize,
}

impl Program {
    fn value(&mut self, width: u32, rows: impl Iterator<Item = i128>) -> Value {
        self.count += 1;
        Value { name: format!("v{}", self.count), width, rows: rows.map(|row| wrap(row, width)).collect() }
    }

    fn resize(&mut self, from: &Value, width: u32, is_signed: bool) -> Value {
        let read = |&bits: &u64| Int::new(bits, from.width);
        let rows = from.rows.iter().map(read).map(|int| if is_signed { int.signed } else { int.unsigned });
        let value = self.value(width, rows);
        let op = if width < from.width { "trunci" } else { ["extui", "extsi"][usize::from(is_signed)] };
        self.table.line(&cast(
            &value.name,
            op,
            &from.name,
            &format!("i{}", from.width),
            &format!("i{width}"),
        ));
        value
    }

    fn constant(&mut self, number: i128, like: &Value) -> Value {
        let value = self.value(like.width, like.rows.iter().map(|_| number));
        self.table.line(&format!("%{} = arith.constant {} : i{}", value.name, value.rows[0], like.width));
        value
    }

    /// `op` is the text before the operands.
    fn binary(&mut self, op: &str, width: u32, a: &Value, b: &Value, of: impl Fn(Int, Int) -> i128) -> Value {
        let rows = a.rows.iter().zip(&b.rows).map(|(&x, &y)| of(Int::new(x, a.width), Int::new(y, a.width)));
        let value = self.value(width, rows);
        self.table.line(&format!("%{} = arith.{op} %{}, %{} : i{}", value.name, a.name, b.name, a.width));
        value
    }

    fn named(&mut self, name: &str, a: &Value, b: &Value) -> Value {
        let (.., reference) = BINARY.into_iter().find(|op| op.0 == name).unwrap();
        self.binary(name, a.width, a, b, reference)
    }

    fn apply(&mut self, op: usize, a: &Value, b: &Value) -> Value {
        let Some(&(name, _, rhs, _)) = BINARY.get(op) else {
            let (name, holds) = PREDICATES[op - BINARY.len()];
            let condition = self.binary(&format!("cmpi {name},"), 1, a, b, |a, b| holds(a, b).into());
            let pick = |a: Int, b: Int| if holds(a, b) { a.signed } else { b.signed };
            return self.binary(&format!("select %{},", condition.name), a.width, a, b, pick);
        };
        let mut with = |op, value: &Value, number| {
            let constant = self.constant(number, value);
            self.named(op, value, &constant)
        };
        let b = match rhs {
            Rhs::Any => b.clone(),
            Rhs::NonZero => with("ori", b, 1),
            Rhs::Amount => with("andi", b, (1 << a.width.ilog2()) - 1),
            Rhs::Divisor if a.width == 1 => return a.clone(),
            Rhs::Divisor => {
                let even = with("andi", b, -2);
                with("ori", &even, 2)
            }
        };
        self.named(name, a, &b)
    }
}

/// The kernel, and the values that it puts out.
fn write(steps: &[Step]) -> (Table, Vec<Value>) {
    let (mut program, mut words) = (Program::default(), random());
    let mut values = Vec::new();
    for width in WIDTHS {
        let edges = edges(width);
        let pick =
            |word: u64| if word.is_multiple_of(3) { edges[(word >> 8) as usize % edges.len()] } else { word };
        let rows: Vec<u64> = words.by_ref().take(128).map(pick).collect();
        values.push(program.value(width, rows.iter().map(|&row| row.into())));
        program.table.input(&values[values.len() - 1].name, &format!("i{width}"), rows);
    }
    for (index, step) in steps.iter().enumerate() {
        // The furthest operand is an input, which keeps the values from settling.
        let [a, b] = step.operands.map(|(back, is_signed)| {
            let from = if back == 5 { index % WIDTHS.len() } else { values.len() - 1 - back };
            program.resize(&values[from], step.width, is_signed)
        });
        let b = step.constant.map_or(b, |number| program.constant(number.into(), &a));
        values.push(program.apply(step.op, &a, &b));
    }
    let outputs = values.split_off(WIDTHS.len());
    outputs.iter().for_each(|value| program.table.output(&value.name, &format!("i{}", value.width)));
    (program.table, outputs)
}

#[test]
fn random_programs_give_the_same_bits_with_and_without_each_type() {
    let mut targets = main_targets();
    targets.extend(partial_targets(&[&["Int8"], &["Int16"], &["Int64", "Int64Atomics"]]));
    let cases = std::env::var("PROPTEST_CASES").map_or(5, |cases| cases.parse().unwrap());
    let config = Config { cases, max_shrink_iters: 50, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&prop::collection::vec(step(), 1..60), |steps| {
        let (table, outputs) = write(&steps);
        for target in &targets {
            for (value, found) in outputs.iter().zip(table.run(target, 1)) {
                prop_assert!(found == value.rows, "%{} is wrong on {target}:\n{}", value.name, table.body);
            }
        }
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}
