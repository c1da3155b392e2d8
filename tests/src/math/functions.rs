//! The float functions of the math dialect: a reference for each, and the error that it is allowed.

use std::ops::Range;

/// A function of one or two floats.
pub struct Function {
    /// The op's name, without `math.`.
    pub name: &'static str,
    /// The number of operands.
    pub arity: usize,
    /// The host's result in f64. A function of one operand ignores the second.
    pub reference: fn(f64, f64) -> f64,
    /// OpenCL's full-profile bound, in ULP. It is 0 for an exact op.
    pub ulps: f64,
    /// Where most happens, and so where many samples fall.
    pub centre: Range<f64>,
    /// The absolute error that Vulkan allows its instruction.
    pub absolute: f64,
    /// The greatest operand that the default tier answers for.
    pub reach: f64,
}

const fn unary(
    name: &'static str,
    reference: fn(f64, f64) -> f64,
    ulps: f64,
    centre: Range<f64>,
) -> Function {
    Function { name, arity: 1, reference, ulps, centre, absolute: 0.0, reach: f64::INFINITY }
}

const fn binary(name: &'static str, reference: fn(f64, f64) -> f64, ulps: f64) -> Function {
    Function { arity: 2, ..unary(name, reference, ulps, TENS) }
}

const fn logarithm(name: &'static str, reference: fn(f64, f64) -> f64) -> Function {
    Function { absolute: 1.0 / (1 << 21) as f64, ..unary(name, reference, 3.0, 0.0..3.0) }
}

const fn periodic(name: &'static str, reference: fn(f64, f64) -> f64, ulps: f64, reach: f64) -> Function {
    Function { absolute: 1.0 / (1 << 11) as f64, reach, ..unary(name, reference, ulps, TENS) }
}

const TENS: Range<f64> = -10.0..10.0;

/// Every op that takes one or two floats to one.
pub const FUNCTIONS: &[Function] = &[
    unary("absf", |x, _| x.abs(), 0.0, TENS),
    unary("ceil", |x, _| x.ceil(), 0.0, TENS),
    unary("floor", |x, _| x.floor(), 0.0, TENS),
    unary("trunc", |x, _| x.trunc(), 0.0, TENS),
    unary("round", |x, _| x.round(), 0.0, TENS),
    unary("roundeven", |x, _| x.round_ties_even(), 0.0, TENS),
    binary("copysign", f64::copysign, 0.0),
    unary("sqrt", |x, _| x.sqrt(), 3.0, 0.0..100.0),
    unary("rsqrt", |x, _| 1.0 / x.sqrt(), 2.0, 0.0..100.0),
    unary("cbrt", |x, _| libm::cbrt(x), 2.0, TENS),
    unary("exp", |x, _| libm::exp(x), 3.0, -90.0..90.0),
    unary("exp2", |x, _| libm::exp2(x), 3.0, -130.0..130.0),
    unary("expm1", |x, _| libm::expm1(x), 3.0, -2.0..2.0),
    logarithm("log", |x, _| libm::log(x)),
    logarithm("log2", |x, _| libm::log2(x)),
    logarithm("log10", |x, _| libm::log10(x)),
    unary("log1p", |x, _| libm::log1p(x), 2.0, -1.0..2.0),
    binary("powf", f64::powf, 16.0),
    periodic("sin", |x, _| libm::sin(x), 4.0, std::f64::consts::PI),
    periodic("cos", |x, _| libm::cos(x), 4.0, std::f64::consts::PI),
    periodic("tan", |x, _| libm::tan(x), 5.0, 1.5),
    unary("asin", |x, _| libm::asin(x), 4.0, -1.0..1.0),
    unary("acos", |x, _| libm::acos(x), 4.0, -1.0..1.0),
    unary("atan", |x, _| libm::atan(x), 5.0, TENS),
    binary("atan2", libm::atan2, 6.0),
    unary("sinh", |x, _| libm::sinh(x), 4.0, -90.0..90.0),
    unary("cosh", |x, _| libm::cosh(x), 4.0, -90.0..90.0),
    unary("tanh", |x, _| libm::tanh(x), 5.0, TENS),
    unary("asinh", |x, _| libm::asinh(x), 4.0, TENS),
    unary("acosh", |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, 4.0, 1.0..3.0),
    unary("atanh", |x, _| libm::atanh(x), 5.0, -1.0..1.0),
    unary("erf", |x, _| libm::erf(x), 16.0, -4.0..4.0),
    unary("erfc", |x, _| libm::erfc(x), 16.0, -4.0..10.0),
];
