//! The patterns for `math`: which op is computed how, for each instruction set and tier.
//!
//! OpenCL.std has nearly every function, as accurately as the precise tier asks. GLSL.std.450 has fewer, for f32
//! alone and with loose bounds: [`short`] wraps them for the fast and default tiers, and [`precise`] does without
//! them. A float narrower than f32 is computed as an f32 and rounded once.

#[rustfmt::skip]
mod coefficients;
mod accuracy;
mod exact;
mod float;
mod integer;
mod power;
mod precise;
mod short;

use Expansion::{Formula, Guarded, Native};
use accuracy::Accuracy;
use spvlower_dialects::arith::FastMath;
use spvlower_dialects::math::*;
use spvlower_ir::{Op, OpDef};
use spvlower_spirv::{Cl, Gl};

use crate::emit::{Matcher, Num, Patterns};
use crate::profile::MathTier;

/// How a tier computes a function of one float on Vulkan.
#[derive(Clone, Copy)]
enum Expansion {
    Native(Gl),
    Formula(for<'e> fn(Num<'e>) -> Num<'e>),
    /// A formula with special cases that `fastmath` flags can rule out.
    Guarded(for<'e> fn(Num<'e>, Accuracy) -> Num<'e>),
}

/// An op, its OpenCL instructions (accurate, then fast), and its ways on Vulkan (fast, default, precise).
struct Function(&'static OpDef, [Cl; 2], [Expansion; 3]);

#[rustfmt::skip]
static FUNCTIONS: &[Function] = &[
    Function(Sqrt::DEF,  [Cl::sqrt, Cl::native_sqrt],   [Native(Gl::Sqrt), Native(Gl::Sqrt), Guarded(precise::sqrt)]),
    Function(Rsqrt::DEF, [Cl::rsqrt, Cl::native_rsqrt], [Native(Gl::InverseSqrt), Native(Gl::InverseSqrt), Guarded(precise::rsqrt)]),
    Function(Cbrt::DEF,  [Cl::cbrt; 2],                 [Formula(short::cbrt), Formula(short::cbrt), Guarded(precise::cbrt)]),
    Function(Exp::DEF,   [Cl::exp, Cl::native_exp],     [Native(Gl::Exp), Native(Gl::Exp), Formula(precise::exp)]),
    Function(Exp2::DEF,  [Cl::exp2, Cl::native_exp2],   [Native(Gl::Exp2), Native(Gl::Exp2), Formula(precise::exp2)]),
    Function(ExpM1::DEF, [Cl::expm1; 2],                [Formula(short::fast_expm1), Formula(short::expm1), Formula(precise::expm1)]),
    Function(Log::DEF,   [Cl::log, Cl::native_log],     [Native(Gl::Log), Native(Gl::Log), Guarded(precise::log)]),
    Function(Log2::DEF,  [Cl::log2, Cl::native_log2],   [Native(Gl::Log2), Native(Gl::Log2), Guarded(precise::log2)]),
    Function(Log10::DEF, [Cl::log10, Cl::native_log10], [Formula(short::log10), Formula(short::log10), Guarded(precise::log10)]),
    Function(Log1p::DEF, [Cl::log1p; 2],                [Formula(short::fast_log1p), Formula(short::log1p), Guarded(precise::log1p)]),
    Function(Sin::DEF,   [Cl::sin, Cl::native_sin],     [Native(Gl::Sin), Native(Gl::Sin), Guarded(precise::sin)]),
    Function(Cos::DEF,   [Cl::cos, Cl::native_cos],     [Native(Gl::Cos), Native(Gl::Cos), Guarded(precise::cos)]),
    Function(Tan::DEF,   [Cl::tan, Cl::native_tan],     [Native(Gl::Tan), Native(Gl::Tan), Guarded(precise::tan)]),
    Function(Asin::DEF,  [Cl::asin; 2],                 [Native(Gl::Asin), Native(Gl::Asin), Guarded(precise::asin)]),
    Function(Acos::DEF,  [Cl::acos; 2],                 [Native(Gl::Acos), Native(Gl::Acos), Guarded(precise::acos)]),
    Function(Atan::DEF,  [Cl::atan; 2],                 [Native(Gl::Atan), Native(Gl::Atan), Formula(precise::atan)]),
    Function(Sinh::DEF,  [Cl::sinh; 2],                 [Native(Gl::Sinh), Formula(short::sinh), Formula(precise::sinh)]),
    Function(Cosh::DEF,  [Cl::cosh; 2],                 [Native(Gl::Cosh), Formula(short::cosh), Formula(precise::cosh)]),
    Function(Tanh::DEF,  [Cl::tanh; 2],                 [Native(Gl::Tanh), Formula(short::tanh), Formula(precise::tanh)]),
    Function(Asinh::DEF, [Cl::asinh; 2],                [Native(Gl::Asinh), Formula(short::asinh), Guarded(precise::asinh)]),
    Function(Acosh::DEF, [Cl::acosh; 2],                [Native(Gl::Acosh), Formula(short::acosh), Guarded(precise::acosh)]),
    Function(Atanh::DEF, [Cl::atanh; 2],                [Native(Gl::Atanh), Formula(short::atanh), Guarded(precise::atanh)]),
    Function(Erf::DEF,   [Cl::erf; 2],                  [Formula(short::fast_erf), Formula(short::erf), Formula(precise::erf)]),
    Function(Erfc::DEF,  [Cl::erfc; 2],                 [Formula(short::erfc), Formula(short::erfc), Formula(precise::erfc)]),
];

pub(crate) fn populate(patterns: &mut Patterns) {
    for function in FUNCTIONS {
        approximate(patterns, function.0, |[x], accuracy| [function.compute(x, accuracy)]);
    }
    approximate(patterns, Sincos::DEF, |[x], accuracy| sincos(x, accuracy));
    approximate(patterns, Atan2::DEF, |[y, x], accuracy| [atan2(y, x, accuracy)]);
    approximate(patterns, PowF::DEF, |[x, y], accuracy| [power::powf(x, y, accuracy)]);
    approximate(patterns, FPowI::DEF, |[x, n], accuracy| [power::fpowi(x, n, accuracy)]);

    add_fma(patterns, Fma::DEF);
    add(patterns, AbsF::DEF, |[x], accuracy| exact::abs(x, accuracy));
    add(patterns, CopySign::DEF, |[x, sign], _| exact::copysign(x, sign));
    add(patterns, ClampF::DEF, |[x, min, max], accuracy| exact::clamp(x, min, max, accuracy));
    add(patterns, Ceil::DEF, |[x], accuracy| exact::integral(x, Gl::Ceil, Cl::ceil, accuracy));
    add(patterns, Floor::DEF, |[x], accuracy| exact::integral(x, Gl::Floor, Cl::floor, accuracy));
    add(patterns, Trunc::DEF, |[x], accuracy| exact::integral(x, Gl::Trunc, Cl::trunc, accuracy));
    add(patterns, Round::DEF, |[x], accuracy| exact::integral(x, Gl::Round, Cl::round, accuracy));
    add(patterns, RoundEven::DEF, |[x], accuracy| exact::integral(x, Gl::RoundEven, Cl::rint, accuracy));
    add(patterns, IsNaN::DEF, |[x], _| exact::is_nan(x));
    add(patterns, IsInf::DEF, |[x], _| exact::is_infinite(x));
    add(patterns, IsFinite::DEF, |[x], _| exact::is_finite(x));
    add(patterns, IsNormal::DEF, |[x], _| exact::is_normal(x));

    add(patterns, AbsI::DEF, |[x], _| x.abs());
    add(patterns, CountLeadingZeros::DEF, |[x], _| x.leading_zeros());
    add(patterns, CountTrailingZeros::DEF, |[x], _| integer::trailing_zeros(x));
    add(patterns, CtPop::DEF, |[x], _| integer::count_ones(x));
    add(patterns, IPowI::DEF, |[x, n], _| integer::power(x, n));
}

/// Adds the pattern of `math.fma` for ops of kind `def`.
pub(crate) fn add_fma(patterns: &mut Patterns, def: &'static OpDef) {
    add(patterns, def, fma);
}

/// Adds the pattern for an op that is computed in its own type.
fn add<const N: usize>(
    patterns: &mut Patterns,
    def: &'static OpDef,
    compute: for<'e> fn([Num<'e>; N], Accuracy) -> Num<'e>,
) {
    patterns.add_for(def, move |op, m| {
        let accuracy = Accuracy::of(op, &m);
        m.elementwise(|operands| compute(operands, accuracy))
    });
}

/// Adds the pattern for an op that is computed in f32 or f64.
fn approximate<const N: usize, const R: usize>(
    patterns: &mut Patterns,
    def: &'static OpDef,
    compute: impl for<'e> Fn([Num<'e>; N], Accuracy) -> [Num<'e>; R] + Send + Sync + 'static,
) {
    patterns.add_for(def, move |op, m| {
        let accuracy = Accuracy::of(op, &m);
        m.elementwise_many(|operands: [Num<'_>; N]| {
            let kind = float::kind(operands[0]);
            let narrow = if accuracy.tier == MathTier::Fast { Num::convert_loosely } else { Num::convert };
            let body = || compute(operands.map(float::widened), accuracy).map(|result| narrow(result, kind));
            if accuracy.tier == MathTier::Fast {
                operands[0].emitter().with_exactness(false, body)
            } else {
                body()
            }
        })
    });
}

/// The real functions, for a pattern of another dialect, as accurate as its op asks. They take f32 and f64.
#[derive(Clone, Copy)]
pub(crate) struct RealFunctions(Accuracy);

impl RealFunctions {
    pub fn of(op: Op, m: &Matcher<'_>) -> Self {
        Self(Accuracy::of(op, m))
    }

    pub fn flags(self) -> FastMath {
        self.0.flags
    }

    /// What the op `def`, of one operand, makes of `x`.
    pub fn apply<'e>(self, def: &'static OpDef, x: Num<'e>) -> Num<'e> {
        match FUNCTIONS.iter().find(|function| function.0 == def) {
            Some(function) => function.compute(x, self.0),
            None => x.emitter().misused(x.ty(), "asked for a function that `math` lacks"),
        }
    }

    pub fn sincos(self, x: Num<'_>) -> [Num<'_>; 2] {
        sincos(x, self.0)
    }

    pub fn atan2<'e>(self, y: Num<'e>, x: Num<'e>) -> Num<'e> {
        atan2(y, x, self.0)
    }
}

impl Function {
    fn compute<'e>(&self, x: Num<'e>, accuracy: Accuracy) -> Num<'e> {
        let Self(def, opencl, [fast, default, precise]) = self;
        match accuracy.tier {
            tier if accuracy.is_opencl => float::cl(opencl[usize::from(tier == MathTier::Fast)], [x]),
            MathTier::Fast => fast.compute(x, accuracy),
            MathTier::Default => default.compute(x, accuracy),
            MathTier::Precise => accuracy.call(def.name(), [x], |[x]| [precise.compute(x, accuracy)])[0],
        }
    }
}

impl Expansion {
    fn compute(self, x: Num<'_>, accuracy: Accuracy) -> Num<'_> {
        match self {
            Native(instruction) => float::gl(instruction, [x]),
            Formula(formula) => formula(x),
            Guarded(formula) => formula(x, accuracy),
        }
    }
}

fn sincos(x: Num<'_>, accuracy: Accuracy) -> [Num<'_>; 2] {
    match accuracy.tier {
        MathTier::Fast if accuracy.is_opencl => {
            [Cl::native_sin, Cl::native_cos].map(|each| float::cl(each, [x]))
        }
        MathTier::Precise if !accuracy.is_opencl => precise::sincos(x, accuracy),
        _ => [x.extended(Gl::Sin, Cl::sin, &[]), x.extended(Gl::Cos, Cl::cos, &[])],
    }
}

fn atan2<'e>(y: Num<'e>, x: Num<'e>, accuracy: Accuracy) -> Num<'e> {
    let formula = match accuracy.tier {
        _ if accuracy.is_opencl => return float::cl(Cl::atan2, [y, x]),
        MathTier::Fast => return short::fast_atan2(y, x, accuracy),
        MathTier::Default => short::atan2,
        MathTier::Precise => precise::atan2,
    };
    accuracy.call(Atan2::DEF.name(), [y, x], |[y, x]| [formula(y, x, accuracy)])[0]
}

/// Vulkan's `Fma` may round twice, which in a narrow float could cost more than its 2 ULP.
fn fma(operands: [Num<'_>; 3], accuracy: Accuracy) -> Num<'_> {
    let may_round_twice = accuracy.tier == MathTier::Fast || accuracy.flags.contains(FastMath::CONTRACT);
    let [a, b, c] = if may_round_twice { operands } else { operands.map(float::widened) };
    let result = match accuracy.trusts_instructions() || may_round_twice {
        true => a.fused(b, c),
        false => accuracy.call(Fma::DEF.name(), [a, b, c], |[a, b, c]| [precise::fma(a, b, c)])[0],
    };
    result.convert(float::kind(operands[0]))
}
