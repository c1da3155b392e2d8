//! The `math` dialect: elementary functions, rounding, classification and bit counts, on scalars and vectors.
//!
//! An op on constants folds only where the result is exact, so folding never changes what a kernel computes
//! for the worse, and never depends on the host's math library.

mod exact;
mod fold;

use spvlower_ir::def::Rule::{Mask, Same};
use spvlower_ir::{Dialect, Verdict, Verifier, op};

use crate::arith::FastMath;
use crate::eval::{self, FloatClass, IntUnary, Whole};
use crate::later::{ROUNDING, upgrade_rounding};
use crate::rules::{FLOAT_LIKE, INT_LIKE};

/// Declares the ops that come in families, one line each, and lists them with the `other` ops in the dialect.
macro_rules! families {
    (
        other: [$($other:ident),*]
        $($family:ident { $($(#[$doc:meta])* $view:ident = $name:literal, $exact:expr;)* })*
    ) => {
        $($(families!(@$family $(#[$doc])* $view $name $exact);)*)*

        /// The dialect.
        pub static DIALECT: Dialect = Dialect::new("math", &[$($other::DEF,)* $($($view::DEF,)*)*]);
    };
    (@float_unary $(#[$doc:meta])* $view:ident $name:literal $exact:expr) => {
        op! {
            $(#[$doc])*
            pub $view = $name {
                operands: [operand: One(FLOAT_LIKE)],
                results: [result: One = Same("operand")],
                options: [fastmath: FastMath],
                traits: [PURE, UNIFORM],
                format: "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
                fold: |op, m| fold::floats(op, m, |[x]| $exact(x)),
            }
        }
    };
    (@float_binary $(#[$doc:meta])* $view:ident $name:literal $exact:expr) => {
        op! {
            $(#[$doc])*
            pub $view = $name {
                operands: [lhs: One(FLOAT_LIKE), rhs: One(Same("lhs"))],
                results: [result: One = Same("lhs")],
                options: [fastmath: FastMath],
                traits: [PURE, UNIFORM],
                format: "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
                fold: |op, m| fold::floats(op, m, |[x, y]| $exact(x, y)),
            }
        }
    };
    (@float_class $(#[$doc:meta])* $view:ident $name:literal $holds:expr) => {
        op! {
            $(#[$doc])*
            pub $view = $name {
                operands: [operand: One(FLOAT_LIKE)],
                results: [result: One = Mask("operand")],
                options: [fastmath: FastMath],
                traits: [PURE, UNIFORM],
                format: "$operand attr-dict `:` type($operand)",
                fold: |op, m| fold::class(op, m, $holds),
            }
        }
    };
    (@int_unary $(#[$doc:meta])* $view:ident $name:literal $exact:expr) => {
        op! {
            $(#[$doc])*
            pub $view = $name {
                operands: [operand: One(INT_LIKE)],
                results: [result: One = Same("operand")],
                traits: [PURE, UNIFORM],
                format: "$operand attr-dict `:` type($result)",
                fold: |op, m| fold::ints(op, m, |[x], width| Some($exact.evaluate(x, width))),
            }
        }
    };
}

families! {
    other: [ClampF, Fma, FPowI, IPowI, Sincos]

    float_unary {
        /// The absolute value.
        AbsF = "math.absf", exact::abs;
        /// The least integer that is not less.
        Ceil = "math.ceil", exact::whole(Whole::Ceil);
        /// The greatest integer that is not greater.
        Floor = "math.floor", exact::whole(Whole::Floor);
        /// The nearest integer, with halves going away from zero.
        Round = "math.round", exact::whole(Whole::Round);
        /// The nearest integer, with halves going to the even one.
        RoundEven = "math.roundeven", exact::whole(Whole::RoundEven);
        /// The integer part.
        Trunc = "math.trunc", exact::whole(Whole::Trunc);
        /// The square root.
        Sqrt = "math.sqrt", exact::sqrt;
        /// One over the square root.
        Rsqrt = "math.rsqrt", exact::rsqrt;
        /// The cube root.
        Cbrt = "math.cbrt", exact::cbrt;
        /// e to the power of the operand.
        Exp = "math.exp", exact::one_at_zero;
        /// 2 to the power of the operand.
        Exp2 = "math.exp2", exact::exp2;
        /// e to the power of the operand, minus 1.
        ExpM1 = "math.expm1", exact::zero_at_zero;
        /// The natural logarithm.
        Log = "math.log", exact::zero_at_one;
        /// The logarithm to base 2.
        Log2 = "math.log2", exact::log2;
        /// The logarithm to base 10.
        Log10 = "math.log10", exact::log10;
        /// The natural logarithm of 1 plus the operand.
        Log1p = "math.log1p", exact::zero_at_zero;
        /// The sine.
        Sin = "math.sin", exact::zero_at_zero;
        /// The cosine.
        Cos = "math.cos", exact::one_at_zero;
        /// The tangent.
        Tan = "math.tan", exact::zero_at_zero;
        /// The inverse sine.
        Asin = "math.asin", exact::zero_at_zero;
        /// The inverse cosine.
        Acos = "math.acos", exact::zero_at_one;
        /// The inverse tangent.
        Atan = "math.atan", exact::zero_at_zero;
        /// The hyperbolic sine.
        Sinh = "math.sinh", exact::zero_at_zero;
        /// The hyperbolic cosine.
        Cosh = "math.cosh", exact::one_at_zero;
        /// The hyperbolic tangent.
        Tanh = "math.tanh", exact::zero_at_zero;
        /// The inverse hyperbolic sine.
        Asinh = "math.asinh", exact::zero_at_zero;
        /// The inverse hyperbolic cosine.
        Acosh = "math.acosh", exact::zero_at_one;
        /// The inverse hyperbolic tangent.
        Atanh = "math.atanh", exact::zero_at_zero;
        /// The error function.
        Erf = "math.erf", exact::zero_at_zero;
        /// 1 minus the error function.
        Erfc = "math.erfc", exact::one_at_zero;
    }
    float_binary {
        /// The angle of the point (`rhs`, `lhs`).
        Atan2 = "math.atan2", exact::atan2;
        /// The magnitude of `lhs` with the sign of `rhs`.
        CopySign = "math.copysign", exact::copysign;
        /// `lhs` to the power of `rhs`.
        PowF = "math.powf", exact::power;
    }
    float_class {
        /// Whether a float is neither infinite nor NaN.
        IsFinite = "math.isfinite", FloatClass::Finite;
        /// Whether a float is infinite.
        IsInf = "math.isinf", FloatClass::Infinite;
        /// Whether a float is NaN.
        IsNaN = "math.isnan", FloatClass::Nan;
        /// Whether a float is finite, and neither zero nor subnormal.
        IsNormal = "math.isnormal", FloatClass::Normal;
    }
    int_unary {
        /// The absolute value of a signed integer. The most negative one stays as it is.
        AbsI = "math.absi", IntUnary::Abs;
        /// The number of zeros above the highest set bit.
        CountLeadingZeros = "math.ctlz", IntUnary::LeadingZeros;
        /// The number of zeros below the lowest set bit.
        CountTrailingZeros = "math.cttz", IntUnary::TrailingZeros;
        /// The number of set bits.
        CtPop = "math.ctpop", IntUnary::Ones;
    }
}

op! {
    /// `value`, held between `min` and `max`. It is NaN if any of them is.
    pub ClampF = "math.clampf" {
        operands: [value: One(FLOAT_LIKE), min: One(Same("value")), max: One(Same("value"))],
        results: [result: One = Same("value")],
        options: [fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
        fold: |op, m| fold::floats(op, m, |[x, min, max]| Some(eval::clamp(x, min, max))),
    }

    /// `a * b + c`.
    pub Fma = "math.fma" {
        operands: [a: One(FLOAT_LIKE), b: One(Same("a")), c: One(Same("a"))],
        results: [result: One = Same("a")],
        options: [fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$a `,` $b `,` $c custom<Rounding>() (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
        directives: [ROUNDING],
        upgrade: upgrade_rounding,
        fold: |op, m| fold::floats(op, m, exact::fma),
    }

    /// A float to the power of a signed integer.
    pub FPowI = "math.fpowi" {
        operands: [lhs: One(FLOAT_LIKE), rhs: One(INT_LIKE)],
        results: [result: One = Same("lhs")],
        options: [fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)",
        verify: verify_fpowi,
        fold: |op, m| fold::floats(op, m, |[x, n]| exact::power(x, n)),
    }

    /// A signed integer to the power of another. The result wraps, and is truncated for a negative power.
    pub IPowI = "math.ipowi" {
        operands: [lhs: One(INT_LIKE), rhs: One(Same("lhs"))],
        results: [result: One = Same("lhs")],
        traits: [PURE, UNIFORM],
        format: "$lhs `,` $rhs attr-dict `:` type($result)",
        fold: |op, m| fold::ints(op, m, |[x, n], _| eval::int_power(x, n)),
    }

    /// The sine and the cosine of one angle.
    pub Sincos = "math.sincos" {
        operands: [operand: One(FLOAT_LIKE)],
        results: [sin: One = Same("operand"), cos: One = Same("operand")],
        options: [fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)",
    }
}

fn verify_fpowi(op: FPowI, v: &Verifier<'_>) -> Verdict {
    let (base, power) = (v.type_of(op.lhs(v)), v.type_of(op.rhs(v)));
    let same_kind = std::mem::discriminant(v.type_kind(base)) == std::mem::discriminant(v.type_kind(power));
    let scalars = v.scalar_type(base) == base && v.scalar_type(power) == power;
    if scalars || (same_kind && v.shape(base) == v.shape(power)) {
        return Ok(());
    }
    Err(format!("needs a base and a power of the same shape, but has ({})", v.show_types(&[base, power])))
}
