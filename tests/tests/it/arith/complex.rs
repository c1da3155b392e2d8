//! `complex`, against the textbook formulas in f64, where those of f32 cannot overflow.

use spvlower_tests::TestTarget;

use super::formats::{Format, is_same, single, single_bits};
use super::{Table, main_targets, random};

type C = [f64; 2];

const ONE: C = [1.0, 0.0];
const I: C = [0.0, 1.0];

fn add([a, b]: C, [c, d]: C) -> C {
    [a + c, b + d]
}

fn mul([a, b]: C, [c, d]: C) -> C {
    [a * c - b * d, a * d + b * c]
}

fn neg(z: C) -> C {
    z.map(|part| -part)
}

fn div(z: C, [c, d]: C) -> C {
    mul(z, [c, -d]).map(|part| part / (c * c + d * d))
}

fn abs([a, b]: C) -> f64 {
    a.hypot(b)
}

fn exp([a, b]: C) -> C {
    [a.exp() * b.cos(), a.exp() * b.sin()]
}

fn log(z: C) -> C {
    [abs(z).ln(), z[1].atan2(z[0])]
}

fn pow(z: C, w: C) -> C {
    exp(mul(w, log(z)))
}

fn sqrt(z: C) -> C {
    pow(z, [0.5, 0.0])
}

fn sin(z: C) -> C {
    div(add(exp(mul(I, z)), neg(exp(mul(neg(I), z)))), [0.0, 2.0])
}

fn cos(z: C) -> C {
    div(add(exp(mul(I, z)), exp(mul(neg(I), z))), [2.0, 0.0])
}

fn tanh(z: C) -> C {
    div(add(exp(z), neg(exp(neg(z)))), add(exp(z), exp(neg(z))))
}

/// An op with its operands, and what it gives.
type Case = (&'static str, fn(C, C) -> C);

const ALGEBRAIC: &[Case] = &[
    ("add %z, %w", add),
    ("sub %z, %w", |z, w| add(z, neg(w))),
    ("mul %z, %w", mul),
    ("div %z, %w", div),
    ("neg %z", |z, _| neg(z)),
    ("conj %z", |z, _| [z[0], -z[1]]),
    ("abs %z", |z, _| [abs(z), 0.0]),
    ("sign %z", |z, _| div(z, [abs(z), 0.0])),
    ("sqrt %z", |z, _| sqrt(z)),
    ("rsqrt %z", |z, _| div(ONE, sqrt(z))),
    ("log %z", |z, _| log(z)),
];

const TRANSCENDENTAL: &[Case] = &[
    ("angle %z", |z, _| [log(z)[1], 0.0]),
    ("exp %z", |z, _| exp(z)),
    ("expm1 %z", |z, _| add(exp(z), neg(ONE))),
    ("log1p %z", |z, _| log(add(z, ONE))),
    ("pow %z, %w", pow),
    ("sin %z", |z, _| sin(z)),
    ("cos %z", |z, _| cos(z)),
    ("tan %z", |z, _| div(sin(z), cos(z))),
    ("tanh %z", |z, _| tanh(z)),
    ("atan2 %z, %w", |y, x| mul(neg(I), log(div(add(x, mul(I, y)), sqrt(add(mul(x, x), mul(y, y))))))),
    ("powi %z, %three", |z, _| pow(z, [3.0, 0.0])),
    ("powi %z, %minus_six", |z, _| pow(z, [-6.0, 0.0])),
];

/// What each of `ops` gives for each row, with parts of type `ty`. Rows travel as f32, and results too unless `ty` is f64.
fn run(target: &TestTarget, ty: &str, ops: &[&str], rows: &[[f64; 4]]) -> Vec<Vec<C>> {
    let (mut table, carrier) = (Table::default(), if ty == "f64" { ty } else { "f32" });
    let [inward, outward] = if ty == carrier { ["bitcast"; 2] } else { ["truncf", "extf"] };
    for (part, name) in ["a", "b", "c", "d"].into_iter().enumerate() {
        let bits =
            rows.iter().map(|row| if ty == "f64" { row[part].to_bits() } else { single_bits(row[part]) });
        table.input(name, carrier, bits);
        table.line(&format!("%{name}.own = arith.{inward} %{name} : {carrier} to {ty}"));
    }
    table.line(&format!(
        "%z = complex.create %a.own, %b.own : complex<{ty}>
         %w = complex.create %c.own, %d.own : complex<{ty}>
         %zero = arith.constant 0.0 : {ty}
         %three = arith.constant 3 : i8
         %minus_six = arith.constant -6 : i8"
    ));
    for (index, op) in ops.iter().enumerate() {
        let exponent = if op.starts_with("powi") { ", i8" } else { "" };
        table.line(&format!("%x{index} = complex.{op} : complex<{ty}>{exponent}"));
        let is_real = op.starts_with("abs") || op.starts_with("angle");
        for (part, real) in [("re", format!("x{index}")), ("im", "zero".into())] {
            table.line(&format!(
                "%{part}{index} = {}",
                match is_real {
                    true => format!("arith.bitcast %{real} : {ty} to {ty}"),
                    false => format!("complex.{part} %x{index} : complex<{ty}>"),
                }
            ));
            table.result(&format!("arith.{outward} %{part}{index} : {ty} to {carrier}"), carrier);
        }
    }
    let decode = |bits| if ty == "f64" { f64::from_bits(bits) } else { single(bits) };
    let pair =
        |parts: &[Vec<u64>]| parts[0].iter().zip(&parts[1]).map(|(&re, &im)| [re, im].map(decode)).collect();
    table.run(target, 1).chunks(2).map(pair).collect()
}

/// Checks that each error is within `tolerance` of the modulus, wherever that is in the range of f32.
fn check(target: &TestTarget, ty: &str, cases: &[Case], rows: &[[f64; 4]], tolerance: f64) {
    let ops: Vec<&str> = cases.iter().map(|case| case.0).collect();
    for ((op, reference), found) in cases.iter().zip(run(target, ty, &ops, rows)) {
        for (&[a, b, c, d], found) in rows.iter().zip(found) {
            let expected = reference([a, b], [c, d]);
            let is_right = !(1e-30..3e38).contains(&abs(expected))
                || abs(add(found, neg(expected))) <= tolerance * abs(expected);
            assert!(is_right, "{ty} {op} of {:?} on {target}: {found:?}, not {expected:?}", [a, b, c, d]);
        }
    }
}

/// Rows of f32s from -2 to 2, each times what `scale` makes of a random word.
fn rows(scale: impl Fn(u64) -> f64) -> Vec<[f64; 4]> {
    let part =
        |word: u64| f64::from((f64::from(word as i32) / f64::from(1 << 30) * scale(word >> 32)) as f32);
    let mut parts = random().map(part);
    (0..1024).map(|_| std::array::from_fn(|_| parts.next().unwrap())).collect()
}

#[test]
fn arithmetic_does_not_overflow_on_the_way() {
    let scales = [1e-30, 1e-25, 1.0, 1e25, 1.7e38];
    for target in main_targets() {
        check(&target, "f32", ALGEBRAIC, &rows(|word| scales[word as usize % scales.len()]), 1e-3);
    }
}

#[test]
fn functions_are_as_accurate_as_their_type() {
    let rows = rows(|word| [1e-3, 1.0, 1.0][word as usize % 3]);
    for target in main_targets() {
        check(&target, "f32", TRANSCENDENTAL, &rows, 3e-3);
        if target.has("Float64") {
            check(&target, "f64", &[ALGEBRAIC, TRANSCENDENTAL].concat(), &rows, 1e-11);
        }
    }
}

#[test]
fn narrow_parts_are_rounded_once() {
    let half = Format::named("f16");
    let near_one = |part: f64| half.round((1.0 + part.abs()).copysign(part), "toward_zero");
    let rows: Vec<_> = rows(|_| 1.0).into_iter().map(|row| row.map(near_one)).collect();
    for target in main_targets() {
        check(&target, "f16", &ALGEBRAIC[..9], &rows, 2f64.powi(-11) * 1.01);
    }
}

#[test]
fn edges_give_what_c_gives() {
    const INF: f64 = f64::INFINITY;
    let cases = [
        ("div %z, %w", [1.0, -1.0, 0.0, 0.0], [INF, -INF]),
        ("div %z, %w", [1.0, 1.0, INF, 0.0], [0.0, 0.0]),
        ("abs %z", [f64::NAN, -INF, 0.0, 0.0], [INF, 0.0]),
        ("sign %z", [0.0; 4], [0.0, 0.0]),
        ("sqrt %z", [-4.0, -0.0, 0.0, 0.0], [0.0, -2.0]),
        ("sqrt %z", [0.0; 4], [0.0, 0.0]),
        ("sqrt %z", [1.0, INF, 0.0, 0.0], [INF, INF]),
        ("exp %z", [1000.0, 0.0, 0.0, 0.0], [INF, 0.0]),
        ("log %z", [0.0; 4], [-INF, 0.0]),
        ("pow %z, %w", [0.0; 4], ONE),
        ("pow %z, %w", [0.0, 0.0, 2.0, 1.0], [0.0, 0.0]),
        ("tanh %z", [-1000.0, 0.0, 0.0, 0.0], [-1.0, 0.0]),
    ];
    for target in main_targets() {
        let found = run(&target, "f32", &cases.map(|case| case.0), &cases.map(|case| case.1));
        for (index, (op, row, expected)) in cases.into_iter().enumerate() {
            let found = found[index][index];
            let is_near = |part: usize| {
                is_same(found[part], expected[part]) || (found[part] / expected[part] - 1.0).abs() < 1e-6
            };
            assert!(is_near(0) && is_near(1), "{op} of {row:?} on {target}: {found:?}");
        }
    }
}

#[test]
fn constants_bitcasts_and_equality() {
    let packed = |re, im| single_bits(re) | single_bits(im) << 32;
    let mut table = Table::default();
    table.input("x", "i64", [packed(1.5, -2.0), packed(1.5, 2.0), packed(f64::NAN, -2.0)]);
    table.line(
        "%z = complex.bitcast %x : i64 to complex<f32>
         %k = complex.constant [1.5 : f32, -2.0 : f32] : complex<f32>
         %sum = complex.add %z, %k : complex<f32>",
    );
    table.result("complex.eq %z, %k : complex<f32>", "i1");
    table.result("complex.neq %z, %k : complex<f32>", "i1");
    table.result("complex.bitcast %sum : complex<f32> to i64", "i64");
    for target in main_targets() {
        let found = table.run(&target, 1);
        assert_eq!(found[..2], [[1, 0, 0], [0, 1, 1]], "on {target}");
        assert_eq!(found[2][..2], [packed(3.0, -4.0), packed(3.0, 0.0)], "on {target}");
    }
}
