//! Float arithmetic, comparisons, and conversions to and from integers.

use std::cmp::Ordering;

use spvlower_tests::TestTarget;

use super::formats::{Format, MODES, float_targets, is_same, single, single_bits};
use super::integers::{Int, edges, wrap};
use super::{Table, main_targets, random, width};

/// Any float type, with the table of its numbers if it is narrower than f32.
struct Float(&'static str, Option<Format>);

impl Float {
    fn named(name: &'static str) -> Self {
        Self(name, (width(name) < 32).then(|| Format::named(name)))
    }

    fn decode(&self, bits: u64) -> f64 {
        match &self.1 {
            Some(format) => format.decode(bits),
            None if self.0 == "f32" => single(bits),
            None => f64::from_bits(bits),
        }
    }

    fn round(&self, x: f64) -> f64 {
        match &self.1 {
            Some(format) => format.round(x, MODES[0]),
            None if self.0 == "f32" => (x as f32).into(),
            None => x,
        }
    }

    fn is_on(&self, target: &TestTarget) -> bool {
        self.0 != "f64" || target.has("Float64")
    }

    /// Whether a driver may take `x` for zero.
    fn is_flushable(&self, x: f64) -> bool {
        x != 0.0 && x.abs() < if self.0 == "f64" { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() }
    }

    /// Every pair of encodings of 8 bits; else pairs of special numbers, of near ones and of any.
    fn pairs(&self) -> Vec<[u64; 2]> {
        let bits = width(self.0);
        let special: Vec<u64> = match self.0 {
            "f16" => vec![0, 1, 0x0400, 0x3C00, 0x4200, 0x7BFF, 0x7C00, 0x7E00],
            "bf16" => vec![0, 0x0080, 0x3F80, 0x4040, 0x7F7F, 0x7F80, 0x7FC0],
            "f32" => [0.0, 1.2e-38, 1.0, 3.0, 3.4e38, f64::INFINITY, f64::NAN].map(single_bits).into(),
            "f64" => [0.0, 2.3e-308, 1.0, 3.0, f64::MAX, f64::INFINITY, f64::NAN].map(f64::to_bits).into(),
            _ => (0..128).collect(),
        };
        let signed: Vec<u64> = special.iter().flat_map(|&x| [x, x | 1 << (bits - 1)]).collect();
        let words: Vec<u64> = random().take(20_000).map(|word| word >> (64 - bits)).collect();
        let others = words.chunks(2).flat_map(|two| [[two[0], two[1]], [two[0], two[0] ^ two[1] >> 3]]);
        signed.iter().flat_map(|&a| signed.iter().map(move |&b| [a, b])).chain(others).collect()
    }

    fn table(&self, pairs: &[[u64; 2]]) -> Table {
        let mut table = Table::default();
        table.input("a", self.0, pairs.iter().map(|pair| pair[0]));
        table.input("b", self.0, pairs.iter().map(|pair| pair[1]));
        table
    }
}

fn extreme(a: f64, b: f64, side: Ordering) -> f64 {
    match a.is_nan() || b.is_nan() {
        true => f64::NAN,
        false if a.total_cmp(&b) == side => a,
        false => b,
    }
}

type Binary = (&'static str, fn(f64, f64) -> f64);

const BINARY: [Binary; 9] = [
    ("addf", |a, b| a + b),
    ("subf", |a, b| a - b),
    ("mulf", |a, b| a * b),
    ("divf", |a, b| a / b),
    ("remf", |a, b| a % b),
    ("maximumf", |a, b| extreme(a, b, Ordering::Greater)),
    ("minimumf", |a, b| extreme(a, b, Ordering::Less)),
    ("maxnumf", |a, b| if a.is_nan() || b > a { b } else { a }),
    ("minnumf", |a, b| if a.is_nan() || b < a { b } else { a }),
];

/// Each predicate, and whether it holds for less, equal, greater and unordered operands.
#[rustfmt::skip]
const PREDICATES: [(&str, &[u8; 4]); 16] = [
    ("false", b"0000"), ("olt", b"1000"), ("oeq", b"0100"), ("ole", b"1100"),
    ("ogt", b"0010"), ("one", b"1010"), ("oge", b"0110"), ("ord", b"1110"),
    ("uno", b"0001"), ("ult", b"1001"), ("ueq", b"0101"), ("ule", b"1101"),
    ("ugt", b"0011"), ("une", b"1011"), ("uge", b"0111"), ("true", b"1111"),
];

fn check_arithmetic(float: &Float, target: &TestTarget, lanes: usize) {
    let (ty, pairs) = (float.0, float.pairs());
    let mut table = float.table(&pairs);
    BINARY.iter().for_each(|(op, _)| table.result(&format!("arith.{op} %a, %b : ${ty}"), ty));
    PREDICATES.iter().for_each(|(name, _)| table.result(&format!("arith.cmpf {name}, %a, %b : ${ty}"), "i1"));
    let found = table.run(target, lanes);
    for (row, pair) in pairs.iter().enumerate() {
        let [a, b] = pair.map(|bits| float.decode(bits));
        if float.is_flushable(a) || float.is_flushable(b) {
            continue;
        }
        for ((op, reference), found) in BINARY.iter().zip(&found) {
            let (found, expected) = (float.decode(found[row]), float.round(reference(a, b)));
            let is_right = is_same(found, expected)
                || (found == 0.0 && float.is_flushable(expected))
                || (op.ends_with("numf") && found == expected);
            assert!(is_right, "{ty} {op} of {a:e} and {b:e} on {target}: {found:e}, not {expected:e}");
        }
        let order = a.partial_cmp(&b).map_or(3, |order| (order as i8 + 1) as usize);
        for ((name, holds), found) in PREDICATES.iter().zip(&found[BINARY.len()..]) {
            assert_eq!(found[row] == 1, holds[order] == b'1', "{ty} {name} of {a:e} and {b:e} on {target}");
        }
    }
}

/// The test drivers round a quotient correctly, though they need not.
#[test]
fn arithmetic_is_rounded_once() {
    for (name, lanes) in [("f8E4M3FN", 1), ("f16", 1), ("bf16", 3), ("f32", 2), ("f64", 1)] {
        let float = Float::named(name);
        let targets = match name {
            "f8E4M3FN" => Vec::from_iter(TestTarget::minimal()),
            "f16" | "f64" => float_targets(),
            _ => main_targets(),
        };
        targets
            .iter()
            .filter(|target| float.is_on(target))
            .for_each(|target| check_arithmetic(&float, target, lanes));
    }
}

#[test]
fn extremes_with_a_constant_keep_their_rules() {
    let constants = [0.0, -0.0, 2.0, f64::INFINITY, f64::NAN];
    let inputs = [0.0, -0.0, 1.0, -1.0, 2.0, 3.0, f64::INFINITY, f64::NAN];
    let (mut table, mut cases) = (Table::default(), Vec::new());
    table.input("x", "f32", inputs.map(single_bits));
    for (index, constant) in constants.into_iter().enumerate() {
        table.line(&format!("%k{index} = arith.constant {:#010x} : f32", single_bits(constant)));
        for (op, side) in [("maximumf", Ordering::Greater), ("minimumf", Ordering::Less)] {
            table.result(&format!("arith.{op} %k{index}, %x : f32"), "f32");
            cases.push((constant, side));
        }
    }
    for target in main_targets() {
        for (&(constant, side), found) in cases.iter().zip(table.run(&target, 1)) {
            for (x, found) in inputs.into_iter().zip(found) {
                assert!(
                    is_same(single(found), extreme(x, constant, side)),
                    "{side:?} of {x}, {constant} on {target}"
                );
            }
        }
    }
}

/// `value` as an f64 whose last bit is set if it is not exact, so that it can be rounded again.
fn rounded_to_odd(value: i128) -> f64 {
    let lost = (128 - value.unsigned_abs().leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let sticky = u128::from(value.trailing_zeros() < lost);
    (((value.unsigned_abs() >> lost | sticky) << lost) as f64).copysign(value as f64)
}

#[test]
fn integers_are_rounded_once() {
    // A few leading bits and perhaps a last one: ties, and numbers just past them.
    let ties = random().take(6000).map(|word| {
        let digits = [9, 12, 25, 54][word as usize >> 8 & 3];
        (word >> (64 - digits) << (64 - digits) >> (word >> 1 & 63)) | word & 1
    });
    let words: Vec<u64> = ties.flat_map(|word| [word, word.wrapping_neg()]).chain(edges(64)).collect();
    for target in float_targets() {
        let floats = ["f16", "bf16", "f32", "f64"].map(Float::named);
        let (mut table, mut cases) = (Table::default(), Vec::new());
        for bits in [1, 8, 32, 40, 64] {
            table.input(&format!("x{bits}"), &format!("i{bits}"), words.iter().copied());
            cases.extend(floats.iter().filter(|float| float.is_on(&target)).map(|float| (bits, float)));
        }
        for &(bits, Float(ty, _)) in &cases {
            table.result(&format!("arith.sitofp %x{bits} : i{bits} to {ty}"), ty);
            table.result(&format!("arith.uitofp %x{bits} : i{bits} to {ty}"), ty);
        }
        for (&(bits, float), found) in cases.iter().zip(table.run(&target, 1).chunks(2)) {
            for (row, int) in words.iter().map(|&word| Int::new(word, bits)).enumerate() {
                let round = |x| if float.0 == "f64" { x as f64 } else { float.round(rounded_to_odd(x)) };
                let found = [0, 1].map(|column| float.decode(found[column][row]));
                assert_eq!(
                    found,
                    [int.signed, int.unsigned].map(round),
                    "{int:?} to {} on {target}",
                    float.0
                );
            }
        }
    }
}

#[test]
fn floats_are_cut_to_integers() {
    for target in float_targets() {
        let floats = ["f16", "bf16", "f32", "f64"].map(Float::named);
        let (mut table, mut cases) = (Table::default(), Vec::new());
        for float in floats.iter().filter(|float| float.is_on(&target)) {
            let encode = |word: u64| match float.0 {
                "f32" => single_bits(word as i64 as f64 / 2f64.powi((word % 70) as i32 - 1)),
                "f64" => (word as i64 as f64 / 2f64.powi((word % 70) as i32 - 1)).to_bits(),
                _ => word >> 48,
            };
            let column: Vec<u64> = random().take(4000).map(encode).collect();
            table.input(float.0, float.0, column.iter().copied());
            cases.extend([1, 8, 32, 40, 64].map(|bits| (float, bits, column.clone())));
        }
        for (Float(ty, _), bits, _) in &cases {
            table.result(&format!("arith.fptosi %{ty} : {ty} to i{bits}"), &format!("i{bits}"));
            table.result(&format!("arith.fptoui %{ty} : {ty} to i{bits}"), &format!("i{bits}"));
        }
        for ((float, bits, column), found) in cases.iter().zip(table.run(&target, 1).chunks(2)) {
            for (least, found) in [-1 << (bits - 1), 0].into_iter().zip(found) {
                for (x, &found) in column.iter().map(|&each| float.decode(each)).zip(found) {
                    let fits = !x.is_nan() && (least..least + (1 << bits)).contains(&(x as i128));
                    let is_right = !fits || found == wrap(x as i128, *bits);
                    assert!(is_right, "{} {x:e} to i{bits} on {target}: {found:x}", float.0);
                }
            }
        }
    }
}
