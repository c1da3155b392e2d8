//! The ops on floats. They also take vectors, lane by lane.

use spvlower_ir::def::Rule;
use spvlower_ir::op;

use super::fold::{compare_floats, negate};
use super::{FastMath, FloatPredicate};
use crate::eval::FloatOp;
use crate::later::{ROUNDING, upgrade_rounding};
use crate::rules::FLOAT_LIKE;

macro_rules! binary {
    ($($(#[$doc:meta])* $view:ident $name:literal $kind:ident [$($trait:ident)?];)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [lhs: One(FLOAT_LIKE), rhs: One(Rule::Same("lhs"))],
                results: [result: One = Rule::Same("lhs")],
                options: [fastmath: FastMath],
                traits: [PURE, UNIFORM, $($trait)?],
                format: "$lhs `,` $rhs custom<Rounding>() (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)",
                directives: [ROUNDING],
                upgrade: upgrade_rounding,
                fold: |op, m| FloatOp::$kind.fold(op, m),
            }
        )*}
    };
}

binary! {
    /// The sum.
    AddF "arith.addf" Add [COMMUTATIVE];
    /// The difference.
    SubF "arith.subf" Sub [];
    /// The product.
    MulF "arith.mulf" Mul [COMMUTATIVE];
    /// The quotient.
    DivF "arith.divf" Div [];
    /// The exact remainder, which has the sign of the dividend.
    RemF "arith.remf" Rem [];
    /// The greater, with -0 below +0. A NaN gives NaN.
    MaximumF "arith.maximumf" Maximum [COMMUTATIVE];
    /// The lesser, with -0 below +0. A NaN gives NaN.
    MinimumF "arith.minimumf" Minimum [COMMUTATIVE];
    /// The greater, or either of two zeros. A NaN gives the other operand.
    MaxNumF "arith.maxnumf" MaxNum [COMMUTATIVE];
    /// The lesser, or either of two zeros. A NaN gives the other operand.
    MinNumF "arith.minnumf" MinNum [COMMUTATIVE];
}

op! {
    /// Flips the sign.
    pub NegF = "arith.negf" {
        operands: [operand: One(FLOAT_LIKE)],
        results: [result: One = Rule::Same("operand")],
        options: [fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)",
        fold: negate,
    }

    /// Compares floats.
    pub CmpF = "arith.cmpf" {
        operands: [lhs: One(FLOAT_LIKE), rhs: One(Rule::Same("lhs"))],
        results: [result: One = Rule::Mask("lhs")],
        attrs: [predicate: FloatPredicate],
        options: [fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)",
        fold: compare_floats,
    }
}
