//! The ops that give a float from floats of the same type, and the tests of floats.

use spvlower::dialects::arith::{FastMath, FloatPredicate, Rounding};
use spvlower::dialects::eval::{self, FloatClass, FloatOp, Whole};
use spvlower::dialects::math;
use spvlower::ir::{FloatKind, OpDef};

macro_rules! elementary {
    ($($op:ident $function:expr;)*) => {
        /// A function whose result is only approximated. Each is named after its op.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Elementary { $($op,)* Atan2, PowF }

        impl Elementary {
            pub const OPS: &[(&OpDef, Self)] =
                &[$((math::$op::DEF, Self::$op),)* (math::Atan2::DEF, Self::Atan2), (math::PowF::DEF, Self::PowF)];

            /// It is good to about one unit in the last place of an `f64`, and the same on every host.
            pub fn evaluate(self, x: f64, y: f64) -> f64 {
                match self {
                    $(Self::$op => $function(x),)*
                    Self::Atan2 => libm::atan2(x, y),
                    Self::PowF => libm::pow(x, y),
                }
            }
        }
    };
}

elementary! {
    Sqrt f64::sqrt;
    Rsqrt |x: f64| x.sqrt().recip();
    Cbrt libm::cbrt;
    Exp libm::exp;
    Exp2 libm::exp2;
    ExpM1 libm::expm1;
    Log libm::log;
    Log2 libm::log2;
    Log10 libm::log10;
    Log1p libm::log1p;
    Sin libm::sin;
    Cos libm::cos;
    Tan libm::tan;
    Asin libm::asin;
    Acos libm::acos;
    Atan libm::atan;
    Sinh libm::sinh;
    Cosh libm::cosh;
    Tanh libm::tanh;
    Asinh libm::asinh;
    // libm leaves the domain unchecked for great negative numbers.
    Acosh |x: f64| if x < 1.0 { f64::NAN } else { libm::acosh(x) };
    Atanh libm::atanh;
    Erf libm::erf;
    Erfc libm::erfc;
}

/// What an op on floats computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatFunction {
    Arith(FloatOp),
    Fma,
    Neg,
    Abs,
    CopySign,
    Clamp,
    Whole(Whole),
    Elementary(Elementary),
}

impl FloatFunction {
    pub fn arity(self) -> usize {
        match self {
            Self::Fma | Self::Clamp => 3,
            Self::Arith(_) | Self::CopySign | Self::Elementary(Elementary::Atan2 | Elementary::PowF) => 2,
            _ => 1,
        }
    }
}

/// A function at a type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatStep {
    pub function: FloatFunction,
    pub kind: FloatKind,
    pub flags: FastMath,
}

impl FloatStep {
    /// The result before it is rounded to its type. Operands past the function's arity are ignored.
    #[inline(always)]
    pub fn unrounded(self, [x, y, z]: [f64; 3]) -> f64 {
        match self.function {
            FloatFunction::Arith(op) => op.evaluate(x, y),
            FloatFunction::Fma => eval::fma(self.kind, x, y, z),
            FloatFunction::Neg => -x,
            FloatFunction::Abs => x.abs(),
            FloatFunction::CopySign => x.copysign(y),
            FloatFunction::Clamp => eval::clamp(x, y, z),
            FloatFunction::Whole(way) => way.evaluate(x),
            FloatFunction::Elementary(function) => function.evaluate(x, y),
        }
    }

    /// The bits of the result, from those of the operands.
    #[inline(always)]
    pub fn evaluate(self, operands: [u64; 3]) -> u64 {
        let (kind, [x, y, z]) = (self.kind, operands);
        match self.function {
            FloatFunction::Neg => eval::with_sign(kind, x, !eval::is_negative(kind, x)),
            FloatFunction::Abs => eval::with_sign(kind, x, false),
            FloatFunction::CopySign => eval::with_sign(kind, x, eval::is_negative(kind, y)),
            // The commonest kind gets code of its own.
            _ if kind == FloatKind::F32 => {
                let single = |bits: u64| decode(FloatKind::F32, bits);
                nearest(
                    FloatKind::F32,
                    Self { kind: FloatKind::F32, ..self }.unrounded([single(x), single(y), single(z)]),
                )
            }
            _ => self.evaluate_any(operands),
        }
    }

    #[inline(never)]
    fn evaluate_any(self, operands: [u64; 3]) -> u64 {
        nearest(self.kind, self.unrounded(operands.map(|bits| self.kind.decode(bits))))
    }
}

/// The number that `bits` encode. Most are `f32`s, which take no call.
#[inline(always)]
pub(crate) fn decode(kind: FloatKind, bits: u64) -> f64 {
    if kind == FloatKind::F32 { f32::from_bits(bits as u32).into() } else { kind.decode(bits) }
}

/// The bits of the float nearest to `value`.
#[inline(always)]
pub(crate) fn nearest(kind: FloatKind, value: f64) -> u64 {
    match kind {
        FloatKind::F32 if !value.is_nan() => (value as f32).to_bits().into(),
        _ => eval::round(kind, value, Rounding::NearestEven),
    }
}

/// What an op asks of one float, or of two.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FloatTest {
    Compare(FloatPredicate),
    Class(FloatClass),
}

impl FloatTest {
    #[inline]
    pub fn holds(self, kind: FloatKind, x: f64, y: f64) -> bool {
        match self {
            Self::Compare(predicate) => predicate.holds(x, y),
            Self::Class(class) => class.holds(x, kind),
        }
    }
}
