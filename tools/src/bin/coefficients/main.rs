//! Derives the polynomials and constants of the math routines, and prints them as Rust:
//!
//! ```text
//! cargo run --release -p spvlower-tools --bin coefficients > crates/lower/src/patterns/math/coefficients.rs
//! ```

mod remez;

use dashu_float::ops::Abs;
use remez::{Fit, Goal, Grid};
use spvlower_tools::real::{PRECISION, Real, approximately, erfc, pi, real, rounded, scaled_erfc, sqrt};

/// The bits of the significands of f32 and f64.
const FORMATS: [(&str, usize); 2] = [("single", 24), ("double", 53)];

/// A polynomial of the precise tier.
struct Polynomial {
    name: &'static str,
    meaning: &'static str,
    /// For f32 and for f64.
    ranges: [(f64, f64); 2],
    /// How many bits more than the format's it must be good to.
    guard_bits: usize,
    goal: fn(&Real) -> Goal,
}

/// The goal of `P` in `exact = head + factor * P`, for the least relative error.
fn tail(exact: Real, head: &Real, factor: Real) -> Goal {
    Goal { value: (&exact - head) / &factor, weight: (factor / exact).abs() }
}

/// The goal of `P(z)` in `f(x) = x + x z P(z)`, where `z = x^2`.
fn odd_tail(z: &Real, f: fn(&Real) -> Real) -> Goal {
    let x = sqrt(z);
    tail(f(&x), &x, &x * z)
}

const PRECISE: &[Polynomial] = &[
    Polynomial {
        name: "EXP",
        meaning: "e^r - 1 = r + r^2 P(r)",
        ranges: [(-0.35, 0.35); 2],
        guard_bits: 1,
        goal: |r| tail(r.exp_m1(), r, r.sqr()),
    },
    Polynomial {
        name: "LOG",
        meaning: "ln(1 + f) = f + f^2 P(f)",
        ranges: [(-0.293, 0.415); 2],
        guard_bits: 2,
        goal: |f| tail(f.ln_1p(), f, f.sqr()),
    },
    Polynomial {
        name: "ATANH",
        meaning: "atanh(s) = s + s z / 3 + s z^2 P(z), where z = s^2",
        ranges: [(0.0, 0.0295); 2],
        guard_bits: 10,
        goal: |z| {
            let s = sqrt(z);
            tail(s.atanh(), &(&s + &s * z / 3), &s * z.sqr())
        },
    },
    Polynomial {
        name: "SIN",
        meaning: "sin(r) = r + r z P(z), where z = r^2",
        ranges: [(0.0, 0.62); 2],
        guard_bits: 2,
        goal: |z| odd_tail(z, Real::sin),
    },
    Polynomial {
        name: "COS",
        meaning: "cos(r) = 1 + z P(z), where z = r^2",
        ranges: [(0.0, 0.62); 2],
        guard_bits: 2,
        goal: |z| tail(sqrt(z).cos(), &real(1.0), z.clone()),
    },
    Polynomial {
        name: "ASIN",
        meaning: "asin(x) = x + x z P(z), where z = x^2",
        ranges: [(0.0, 0.25); 2],
        guard_bits: 2,
        goal: |z| odd_tail(z, Real::asin),
    },
    Polynomial {
        name: "ATAN",
        meaning: "atan(x) = x + x z P(z), where z = x^2",
        ranges: [(0.0, 1.0); 2],
        guard_bits: 1,
        goal: |z| odd_tail(z, Real::atan),
    },
    Polynomial {
        name: "ERF",
        meaning: "erf(x) = x + x P(z), where z = x^2",
        ranges: [(0.0, 0.5625); 2],
        guard_bits: 1,
        goal: |z| {
            let x = sqrt(z);
            tail(1 - erfc(&x), &x, x.clone())
        },
    },
    Polynomial {
        name: "ERFC",
        meaning: "erfc(a) = e^(-a^2) P(u) / (a + 3), where u = (a - 3) / (a + 3)",
        // From a = 3/4 to where erfc is less than the least subnormal: 11 and 28.
        ranges: [(-0.6, 8.0 / 14.0), (-0.6, 25.0 / 31.0)],
        guard_bits: 0,
        goal: |u| {
            let a: Real = 3 * (1 + u) / (1 - u);
            tail(scaled_erfc(&a), &real(0.0), 1 / (&a + 3))
        },
    },
];

fn list(values: &[Real], indent: &str) -> String {
    let line =
        |some: &[Real]| some.iter().map(|each| format!(" {:?},", approximately(each))).collect::<String>();
    let lines: String = values.chunks(4).map(|some| format!("{indent}   {}\n", line(some))).collect();
    format!("&[\n{lines}{indent}]")
}

fn summary(fit: &Fit, (low, high): (f64, f64)) -> String {
    format!("From {low:.4} to {high:.4}, with a relative error of 2^{:.1}.", fit.error.log2())
}

/// The declaration of a constant that has a list of numbers for each format.
fn per_format(name: &str, doc: &str, fields: [String; 2]) -> String {
    format!("/// {doc}.\npub(super) const {name}: PerFormat = PerFormat {{\n{}}};\n", fields.concat())
}

fn precise(polynomial: &Polynomial) -> String {
    let field = |k: usize| {
        let ((format, bits), range) = (FORMATS[k], polynomial.ranges[k]);
        let fit = Grid::new(range, polynomial.goal).fit(bits + polynomial.guard_bits, bits);
        format!("    // {}\n    {format}: {},\n", summary(&fit, range), list(&fit.coefficients, "    "))
    };
    per_format(polynomial.name, &format!("`{}`", polynomial.meaning), [0, 1].map(field))
}

/// A polynomial of the default or the fast tier, which is for f32 alone.
fn short(name: &str, meaning: &str, range: (f64, f64), accuracy: usize, goal: fn(&Real) -> Goal) -> String {
    let fit = Grid::new(range, goal).fit(accuracy, FORMATS[0].1);
    let (summary, list) = (summary(&fit, range), list(&fit.coefficients, ""));
    format!("/// `{meaning}`.\n/// {summary}\npub(super) const {name}: &[f64] = {list};\n")
}

/// A constant as a sum of `count` floats. All but the last leave `spare` bits free, so that their products with
/// an integer of that many bits are exact.
fn parts(name: &str, meaning: &str, value: &Real, count: usize, spare: [usize; 2]) -> String {
    let field = |k: usize| {
        let ((format, bits), mut rest) = (FORMATS[k], value.clone());
        let take = |nth| {
            let part = rounded(&rest, if nth < count { bits - spare[k] } else { bits });
            rest -= rounded(&part, PRECISION);
            part
        };
        format!("    {format}: {},\n", list(&(1..=count).map(take).collect::<Vec<_>>(), "    "))
    };
    per_format(name, meaning, [0, 1].map(field))
}

/// Enough bits of 2/pi to reduce the greatest f64.
fn two_over_pi() -> String {
    const WORDS: usize = 37;
    let mut rest: Real = 2 / Real::pi(32 * WORDS + PRECISION);
    let next_word = |_| {
        let (word, fraction) = (rest.clone() << 32).split_at_point();
        rest = fraction;
        format!(" 0x{:08X},", approximately(&word) as u32)
    };
    let words: Vec<String> = (0..WORDS).map(next_word).collect();
    let lines: String = words.chunks(8).map(|some| format!("   {}\n", some.concat())).collect();
    format!(
        "/// The fraction of 2/pi, highest word first.\npub(super) const TWO_OVER_PI: &[u32] = &[\n{lines}];\n"
    )
}

const HEADER: &str = r#"// @generated by tools/src/bin/coefficients. Do not edit.
//! The constants of the math routines. A polynomial `P` is listed from its lowest power up.

#![expect(clippy::approx_constant, reason = "they are rounded on purpose")]

use super::float::PerFormat;
"#;

fn constants() -> Vec<String> {
    let ln_2 = real(2.0).ln();
    let steps =
        "pi/2, in parts whose first three have exact products with integers of 10 bits (f32) or 20 (f64)";
    vec![
        parts(
            "LN_2_STEPS",
            "ln 2, in parts whose first has an exact product with any exponent",
            &ln_2,
            2,
            [9, 12],
        ),
        parts("HALF_PI_STEPS", steps, &(pi() / 2), 4, [10, 20]),
        parts("HALF_PI", "pi/2, as a pair", &(pi() / 2), 2, [0, 0]),
        parts("LOG2_E", "1 / ln 2, as a pair", &(1 / &ln_2), 2, [0, 0]),
        parts("LOG10_E", "1 / ln 10, as a pair", &(1 / real(10.0).ln()), 2, [0, 0]),
        parts("THIRD", "1/3, as a pair", &(real(1.0) / 3), 2, [0, 0]),
        two_over_pi(),
    ]
}

fn short_polynomials() -> Vec<String> {
    let erfc_meaning = "erfc(a) = e^(-a^2) t P(t), where t = 1 / (a + 2)";
    vec![
        short("SHORT_LOG2", "log2(1 + f) = f P(f)", (-0.125, 0.125), 20, |f| {
            tail(f.ln_1p() / real(2.0).ln(), &real(0.0), f.clone())
        }),
        short("SHORT_ERF", "erf(a) = 1 - 2^(a P(a))", (0.0, 4.0), 15, |a| {
            let rest = erfc(a);
            // The floor keeps the fit close where `rest` vanishes, so that erf reaches 1.
            let weight = (&rest / (1 - &rest) + real(1e-4)) * a * real(2.0).ln();
            Goal { value: rest.log2() / a, weight }
        }),
        short("FAST_ERF", "erf(x) = x P(z), where z = x^2", (0.0, 6.76), 12, |z| {
            let x = sqrt(z);
            tail(1 - erfc(&x), &real(0.0), x)
        }),
        short("SHORT_ERFC", erfc_meaning, (1.0 / 13.0, 0.5), 14, |t| {
            tail(scaled_erfc(&(1 / t - 2)), &real(0.0), t.clone())
        }),
    ]
}

fn file() -> String {
    let precise = PRECISE.iter().map(precise).collect();
    [vec![HEADER.to_owned()], constants(), precise, short_polynomials()].concat().join("\n")
}

fn main() {
    print!("{}", file());
}

#[test]
fn the_generated_file_is_current() {
    let current = include_str!("../../../../crates/lower/src/patterns/math/coefficients.rs");
    assert_eq!(file(), current.replace('\r', ""));
}
