//! The patterns for `math`: which op is computed how, for each instruction set and tier.
//!
//! OpenCL.std has nearly every function, as accurately as the precise tier asks. GLSL.std.450 has fewer, for f32
//! alone and with loose bounds: [`short`] wraps them for the fast and default tiers, and [`precise`] does without
//! them. A float narrower than f32 is computed as an f32 and rounded once.

#[rustfmt::skip]
mod coefficients;
mod exact;
mod float;
mod integer;
mod power;
mod precise;
mod promise;
mod short;

use Way::{Formula, Guarded, Native};
use promise::Promise;
use spvlower_dialects::arith::FastMath;
use spvlower_dialects::math::*;
use spvlower_ir::{Op, OpDef};
use spvlower_spirv::{Cl, Gl};

use crate::{Matcher, MathTier, Num, Patterns};

/// How a tier computes a function of one float on Vulkan.
#[derive(Clone, Copy)]
enum Way {
    Native(Gl),
    Formula(for<'e> fn(Num<'e>) -> Num<'e>),
    /// A formula with special cases that `fastmath` flags can rule out.
    Guarded(for<'e> fn(Num<'e>, Promise) -> Num<'e>),
}

/// An op, its OpenCL instructions (accurate, then fast), and its ways on Vulkan (fast, default, precise).
struct Function(&'static OpDef, [Cl; 2], [Way; 3]);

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
        approximate(patterns, function.0, |[x], promise| [function.compute(x, promise)]);
    }
    approximate(patterns, Sincos::DEF, |[x], promise| sincos(x, promise));
    approximate(patterns, Atan2::DEF, |[y, x], promise| [atan2(y, x, promise)]);
    approximate(patterns, PowF::DEF, |[x, y], promise| [power::powf(x, y, promise)]);
    approximate(patterns, FPowI::DEF, |[x, n], promise| [power::fpowi(x, n, promise)]);

    add_fma(patterns, Fma::DEF);
    add(patterns, AbsF::DEF, |[x], promise| exact::abs(x, promise));
    add(patterns, CopySign::DEF, |[x, sign], _| exact::copysign(x, sign));
    add(patterns, ClampF::DEF, |[x, min, max], promise| exact::clamp(x, min, max, promise));
    add(patterns, Ceil::DEF, |[x], promise| exact::integral(x, Gl::Ceil, Cl::ceil, promise));
    add(patterns, Floor::DEF, |[x], promise| exact::integral(x, Gl::Floor, Cl::floor, promise));
    add(patterns, Trunc::DEF, |[x], promise| exact::integral(x, Gl::Trunc, Cl::trunc, promise));
    add(patterns, Round::DEF, |[x], promise| exact::integral(x, Gl::Round, Cl::round, promise));
    add(patterns, RoundEven::DEF, |[x], promise| exact::integral(x, Gl::RoundEven, Cl::rint, promise));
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
    compute: for<'e> fn([Num<'e>; N], Promise) -> Num<'e>,
) {
    patterns.add_for(def, move |op, m| {
        let promise = Promise::of(op, &m);
        m.elementwise(|operands| compute(operands, promise))
    });
}

/// Adds the pattern for an op that is computed in f32 or f64.
fn approximate<const N: usize, const R: usize>(
    patterns: &mut Patterns,
    def: &'static OpDef,
    compute: impl for<'e> Fn([Num<'e>; N], Promise) -> [Num<'e>; R] + Send + Sync + 'static,
) {
    patterns.add_for(def, move |op, m| {
        let promise = Promise::of(op, &m);
        m.elementwise_many(|operands: [Num<'_>; N]| {
            let kind = float::kind(operands[0]);
            let narrow = if promise.tier == MathTier::Fast { Num::convert_loosely } else { Num::convert };
            compute(operands.map(float::widened), promise).map(|result| narrow(result, kind))
        })
    });
}

/// The real functions, for a pattern of another dialect, as accurate as its op asks. They take f32 and f64.
#[derive(Clone, Copy)]
pub(crate) struct RealFunctions(Promise);

impl RealFunctions {
    pub fn of(op: Op, m: &Matcher<'_>) -> Self {
        Self(Promise::of(op, m))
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
    fn compute<'e>(&self, x: Num<'e>, promise: Promise) -> Num<'e> {
        let Self(def, opencl, [fast, default, precise]) = self;
        match promise.tier {
            tier if promise.is_opencl => float::cl(opencl[usize::from(tier == MathTier::Fast)], [x]),
            MathTier::Fast => fast.compute(x, promise),
            MathTier::Default => default.compute(x, promise),
            MathTier::Precise => promise.call(def.name(), [x], |[x]| [precise.compute(x, promise)])[0],
        }
    }
}

impl Way {
    fn compute(self, x: Num<'_>, promise: Promise) -> Num<'_> {
        match self {
            Native(instruction) => float::gl(instruction, [x]),
            Formula(formula) => formula(x),
            Guarded(formula) => formula(x, promise),
        }
    }
}

fn sincos(x: Num<'_>, promise: Promise) -> [Num<'_>; 2] {
    match promise.tier {
        MathTier::Fast if promise.is_opencl => {
            [Cl::native_sin, Cl::native_cos].map(|each| float::cl(each, [x]))
        }
        MathTier::Precise if !promise.is_opencl => precise::sincos(x, promise),
        _ => [x.extended(Gl::Sin, Cl::sin, &[]), x.extended(Gl::Cos, Cl::cos, &[])],
    }
}

fn atan2<'e>(y: Num<'e>, x: Num<'e>, promise: Promise) -> Num<'e> {
    let formula = match promise.tier {
        _ if promise.is_opencl => return float::cl(Cl::atan2, [y, x]),
        MathTier::Fast => return short::fast_atan2(y, x, promise),
        MathTier::Default => short::atan2,
        MathTier::Precise => precise::atan2,
    };
    promise.call(Atan2::DEF.name(), [y, x], |[y, x]| [formula(y, x, promise)])[0]
}

/// Vulkan's `Fma` may round twice, which in a narrow float could cost more than its 2 ULP.
fn fma(operands: [Num<'_>; 3], promise: Promise) -> Num<'_> {
    let may_round_twice = promise.tier == MathTier::Fast || promise.flags.contains(FastMath::CONTRACT);
    let [a, b, c] = if may_round_twice { operands } else { operands.map(float::widened) };
    let result = match promise.trusts_instructions() || may_round_twice {
        true => a.extended(Gl::Fma, Cl::fma, &[b, c]),
        false => promise.call(Fma::DEF.name(), [a, b, c], |[a, b, c]| [precise::fma(a, b, c)])[0],
    };
    result.convert(float::kind(operands[0]))
}
