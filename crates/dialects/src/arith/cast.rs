//! The conversions between number types. Each keeps the shape of a vector.

use std::cmp::Ordering;

use spvlower_ir::def::{Rule, TypeClass};
use spvlower_ir::{Module, Op, Signedness, Type, TypeKind, Verdict, Verifier, op};

use super::{FastMath, Overflow, Rounding};
use crate::eval::Conversion;
use crate::later::NON_NEGATIVE;
use crate::rules::{FLOAT_LIKE, INT_LIKE};

const FIXED_INT_LIKE: Rule = Rule::In(&TypeClass {
    description: "a signless integer or a vector of them",
    contains: |m, ty| is_fixed_int(m, m.scalar_type(ty)),
});

const NUMBER_LIKE: Rule = Rule::In(&TypeClass {
    description: "a signless integer or a float, or a vector of them",
    contains: |m, ty| is_fixed_int(m, m.scalar_type(ty)) || m.float_kind(m.scalar_type(ty)).is_some(),
});

fn is_fixed_int(m: &Module, ty: Type) -> bool {
    matches!(m.type_kind(ty), TypeKind::Int { signedness: Signedness::Signless, .. })
}

macro_rules! casts {
    (
        $options:tt, $flags:literal;
        $($(#[$doc:meta])* $view:ident $name:literal $kind:ident: $from:ident => $to:ident, $verify:ident;)*
    ) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [input: One($from)],
                results: [result: One($to)],
                options: $options,
                traits: [PURE, UNIFORM, BY_TYPES],
                format: concat!("$input ", $flags, " attr-dict `:` type($input) `to` type($result)"),
                directives: [NON_NEGATIVE],
                verify: $verify,
                fold: |op, m| Conversion::$kind.fold(op, m),
                range: |op, query| Conversion::$kind.range(op, query),
            }
        )*}
    };
}

casts! {
    [], "";
    /// Widens an integer with copies of its sign.
    ExtSI "arith.extsi" Signed: FIXED_INT_LIKE => FIXED_INT_LIKE, widens;
    /// The float nearest to a signed integer.
    SIToFP "arith.sitofp" SignedToFloat: FIXED_INT_LIKE => FLOAT_LIKE, keeps_shape;
    /// A float rounded toward zero, as a signed integer. One out of range gives poison.
    FPToSI "arith.fptosi" FloatToSigned: FLOAT_LIKE => FIXED_INT_LIKE, keeps_shape;
    /// A float rounded toward zero, as an unsigned integer. One out of range gives poison.
    FPToUI "arith.fptoui" FloatToUnsigned: FLOAT_LIKE => FIXED_INT_LIKE, keeps_shape;
    /// Converts to or from `index`, widening with copies of the sign.
    IndexCast "arith.index_cast" Signed: INT_LIKE => INT_LIKE, crosses_index;
    /// The same bits as another type.
    Bitcast "arith.bitcast" Bits: NUMBER_LIKE => NUMBER_LIKE, keeps_width;
}

casts! {
    [], "custom<NonNegative>()";
    /// Widens an integer with zeros.
    ExtUI "arith.extui" Unsigned: FIXED_INT_LIKE => FIXED_INT_LIKE, widens;
    /// The float nearest to an unsigned integer.
    UIToFP "arith.uitofp" UnsignedToFloat: FIXED_INT_LIKE => FLOAT_LIKE, keeps_shape;
    /// Converts to or from `index`, widening with zeros.
    IndexCastUI "arith.index_castui" Unsigned: INT_LIKE => INT_LIKE, crosses_index;
}

casts! {
    [overflow as "overflowFlags": Overflow], "(`overflow` `` $overflowFlags^)?";
    /// The low bits of an integer.
    TruncI "arith.trunci" Unsigned: FIXED_INT_LIKE => FIXED_INT_LIKE, narrows;
}

casts! {
    [fastmath: FastMath], "(`fastmath` `` $fastmath^)?";
    /// Widens a float.
    ExtF "arith.extf" Float: FLOAT_LIKE => FLOAT_LIKE, widens;
}

casts! {
    [rounding as "roundingmode": Rounding, fastmath: FastMath], "($roundingmode^)? (`fastmath` `` $fastmath^)?";
    /// Narrows a float, to nearest even unless a mode is given.
    TruncF "arith.truncf" Float: FLOAT_LIKE => FLOAT_LIKE, narrows;
}

op! {
    /// Widens a float and multiplies it by the power of two in `scale`.
    pub ScalingExtF = "arith.scaling_extf" {
        operands: [input: One(FLOAT_LIKE), scale: One(FLOAT_LIKE)],
        results: [result: One(FLOAT_LIKE)],
        options: [fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$input `,` $scale (`fastmath` `` $fastmath^)? attr-dict \
                 `:` type($input) `,` type($scale) `to` type($result)",
        verify: widens,
    }

    /// Divides a float by the power of two in `scale`, and narrows it.
    pub ScalingTruncF = "arith.scaling_truncf" {
        operands: [input: One(FLOAT_LIKE), scale: One(FLOAT_LIKE)],
        results: [result: One(FLOAT_LIKE)],
        options: [rounding as "roundingmode": Rounding, fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$input `,` $scale ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict \
                 `:` type($input) `,` type($scale) `to` type($result)",
        verify: narrows,
    }
}

/// Whether two types are both scalars, or differ in their elements alone.
pub(super) fn same_shape(m: &Module, a: Type, b: Type) -> bool {
    match (m.type_kind(a), m.type_kind(b)) {
        (TypeKind::Vector { shape, scalable, .. }, TypeKind::Vector { shape: other, scalable: also, .. }) => {
            shape == other && scalable == also
        }
        (TypeKind::Tensor { shape, .. }, TypeKind::Tensor { shape: other, .. }) => shape == other,
        _ => m.scalar_type(a) == a && m.scalar_type(b) == b,
    }
}

/// Checks the shapes of a cast, and that its element types are as `allowed` says and `rule` describes.
fn check(op: Op, m: &Module, rule: &str, allowed: impl Fn(Type, Type) -> bool) -> Verdict {
    let (from, to) = (m.type_of(m.operands(op)[0]), m.type_of(m.result(op)));
    let problem = if !m.operands(op).iter().all(|&operand| same_shape(m, m.type_of(operand), to)) {
        "its operands and result need the same shape"
    } else if !allowed(m.scalar_type(from), m.scalar_type(to)) {
        rule
    } else {
        return Ok(());
    };
    Err(format!("cannot convert {} to {}: {problem}", m.show_type(from), m.show_type(to)))
}

fn check_width(op: Op, m: &Module, rule: &str, order: Ordering) -> Verdict {
    check(op, m, rule, |from, to| m.bit_width(to).cmp(&m.bit_width(from)) == order)
}

fn keeps_shape(op: Op, m: &Verifier<'_>) -> Verdict {
    check(op, m, "", |_, _| true)
}

fn widens(op: Op, m: &Verifier<'_>) -> Verdict {
    check_width(op, m, "the result must be wider", Ordering::Greater)
}

fn narrows(op: Op, m: &Verifier<'_>) -> Verdict {
    check_width(op, m, "the result must be narrower", Ordering::Less)
}

fn keeps_width(op: Op, m: &Verifier<'_>) -> Verdict {
    check_width(op, m, "they need the same width", Ordering::Equal)
}

pub(crate) fn crosses_index(op: Op, m: &Verifier<'_>) -> Verdict {
    check(op, m, "exactly one of them must be index", |from, to| (from == Type::INDEX) != (to == Type::INDEX))
}
