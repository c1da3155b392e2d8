//! Seeded operands, which crowd where formulas break.

use std::f64::consts::{FRAC_PI_2, PI};

use fastrand::Rng;

use super::{Format, Function};
use crate::f16;

/// `count` values for each of two operands, none of them subnormal. The edge cases come first. For one f16 operand,
/// 65,536 values are all that there are.
pub fn samples(function: &Function, format: Format, count: usize) -> [Vec<f64>; 2] {
    let mut rng = Rng::with_seed(1);
    let mut pairs = match function.arity {
        1 if format == Format::F16 && count >= 1 << 16 => {
            (0..=u16::MAX).map(|bits| [f16::from_bits(bits).into(), 0.0]).collect()
        }
        1 => edges(format).into_iter().map(|x| [x, 0.0]).collect(),
        _ => edge_pairs(format),
    };
    pairs.resize_with(count, || {
        let [x, y] = [(); 2].map(|()| format.round(random(function, format, &mut rng)));
        [x, if function.name == "powf" { exponent(x, y, format, &mut rng) } else { y }]
    });
    let normal = |x: f64| if x.abs() < format.min_normal() { 0f64.copysign(x) } else { format.round(x) };
    [0, 1].map(|k| pairs.iter().map(|pair| normal(pair[k])).collect())
}

fn with_negatives_and_nan(values: Vec<f64>) -> Vec<f64> {
    values.into_iter().flat_map(|x| [x, -x]).chain([f64::NAN]).collect()
}

fn edges(format: Format) -> Vec<f64> {
    let whole = 1.0 / format.ulp(1.0);
    let points = [0.5, 0.75, 1.0, 1.5, 2.0, 2.5, FRAC_PI_2, PI, 1024.0, whole / 2.0, whole, 2.0 * whole];
    let around = |x| [x - format.ulp(x), x - format.ulp(x) / 2.0, x, x + format.ulp(x)];
    // The f32 and the f64 that come closest to a multiple of pi/2.
    let closest = [libm::ldexp(16_367_173.0, 72), libm::ldexp(6_381_956_970_095_103.0, 797)];
    let ends = [0.0, format.min_normal(), format.max(), f64::INFINITY];
    with_negatives_and_nan(points.into_iter().flat_map(around).chain(closest).chain(ends).collect())
}

fn edge_pairs(format: Format) -> Vec<[f64; 2]> {
    let some = vec![0.0, format.min_normal(), 0.5, 1.0, 2.0, 2.5, 3.0, 32768.0, format.max(), f64::INFINITY];
    let some = with_negatives_and_nan(some);
    some.iter().flat_map(|&x| some.iter().map(move |&y| [x, y])).collect()
}

fn between(low: f64, high: f64, rng: &mut Rng) -> f64 {
    low + (high - low) * rng.f64()
}

/// A number of either sign, with an exponent from `low` up to `high`.
fn scattered(low: i32, high: i32, rng: &mut Rng) -> f64 {
    libm::ldexp(if rng.bool() { 1.0 } else { -1.0 } * between(1.0, 2.0, rng), rng.i32(low..high))
}

fn random(function: &Function, format: Format, rng: &mut Rng) -> f64 {
    let (fraction, exponent) = format.layout();
    match rng.u8(..8) {
        0 | 1 => scattered(1 - exponent, exponent + 1, rng),
        2 | 3 => scattered(-14, 11, rng),
        4 => (1.0 + scattered(-fraction - 1, -1, rng)).copysign(scattered(0, 1, rng)),
        5 if function.reach.is_finite() => FRAC_PI_2 * scattered(0, 24, rng).round(),
        _ => between(function.centre.start, function.centre.end, rng),
    }
}

/// An exponent for `base`: a small integer, one that spreads the powers over the whole range, or `any`.
fn exponent(base: f64, any: f64, format: Format, rng: &mut Rng) -> f64 {
    let limit = f64::from(format.layout().1 + 2);
    match rng.u8(..4) {
        0 => rng.i32(-9..10).into(),
        1 => any,
        _ => between(-limit, limit, rng) / base.abs().log2(),
    }
}
