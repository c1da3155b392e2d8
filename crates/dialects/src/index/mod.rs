//! The `index` dialect: arithmetic on the integer whose width the target picks.

use spvlower_ir::def::{EnumForm, Rule, TypeClass};
use spvlower_ir::{Dialect, OpDef, Type, enum_attr, op};

use crate::arith::fold::compare_ints;
use crate::arith::{IntPredicate, crosses_index};
use crate::eval::{self, Conversion, IntOp};
use crate::rules::{BOOL, INDEX};

/// The dialect.
pub static DIALECT: Dialect = Dialect::new("index", OPS).with_enums(&[Predicate::DEF]);

#[rustfmt::skip]
const OPS: &[&OpDef] = &[
    Constant::DEF, BoolConstant::DEF, SizeOf::DEF, Cmp::DEF, CastS::DEF, CastU::DEF,
    Add::DEF, Sub::DEF, Mul::DEF, MaxS::DEF, MaxU::DEF, MinS::DEF, MinU::DEF,
    DivS::DEF, DivU::DEF, CeilDivS::DEF, CeilDivU::DEF, FloorDivS::DEF, RemS::DEF, RemU::DEF,
    And::DEF, Or::DEF, XOr::DEF, Shl::DEF, ShrS::DEF, ShrU::DEF,
];

enum_attr! {
    /// A relation between indices, read as signed or unsigned.
    pub enum Predicate = "index.cmp_predicate", EnumForm::Bracketed {
        Eq = 0 "eq", Ne = 1 "ne",
        Slt = 2 "slt", Sle = 3 "sle", Sgt = 4 "sgt", Sge = 5 "sge",
        Ult = 6 "ult", Ule = 7 "ule", Ugt = 8 "ugt", Uge = 9 "uge",
    }
}

impl From<Predicate> for IntPredicate {
    fn from(predicate: Predicate) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge][predicate as usize]
    }
}

macro_rules! binary {
    ($($(#[$doc:meta])* $view:ident $name:literal [$($trait:ident)?];)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [lhs: One(INDEX), rhs: One(INDEX)],
                results: [result: One = INDEX],
                traits: [PURE, UNIFORM, $($trait)?],
                format: "$lhs `,` $rhs attr-dict",
                fold: |op, m| IntOp::$view.fold(op, m),
                range: |op, query| IntOp::$view.range_of_result(op, query),
            }
        )*}
    };
}

binary! {
    /// The sum, wrapped.
    Add "index.add" [COMMUTATIVE];
    /// The difference, wrapped.
    Sub "index.sub" [];
    /// The product, wrapped.
    Mul "index.mul" [COMMUTATIVE];
    /// The signed quotient, rounded toward zero.
    DivS "index.divs" [];
    /// The unsigned quotient, rounded down.
    DivU "index.divu" [];
    /// The signed quotient, rounded up.
    CeilDivS "index.ceildivs" [];
    /// The unsigned quotient, rounded up.
    CeilDivU "index.ceildivu" [];
    /// The signed quotient, rounded down.
    FloorDivS "index.floordivs" [];
    /// The signed remainder, which has the sign of the dividend.
    RemS "index.rems" [];
    /// The unsigned remainder.
    RemU "index.remu" [];
    /// The greater, as signed numbers.
    MaxS "index.maxs" [COMMUTATIVE];
    /// The greater, as unsigned numbers.
    MaxU "index.maxu" [COMMUTATIVE];
    /// The lesser, as signed numbers.
    MinS "index.mins" [COMMUTATIVE];
    /// The lesser, as unsigned numbers.
    MinU "index.minu" [COMMUTATIVE];
    /// A left shift.
    Shl "index.shl" [];
    /// A right shift that copies the sign.
    ShrS "index.shrs" [];
    /// A right shift that brings in zeros.
    ShrU "index.shru" [];
    /// The bits that both have.
    And "index.and" [COMMUTATIVE];
    /// The bits that either has.
    Or "index.or" [COMMUTATIVE];
    /// The bits that only one has.
    XOr "index.xor" [COMMUTATIVE];
}

const ANY_INT: Rule = Rule::In(&TypeClass {
    description: "an integer or index",
    contains: |m, ty| ty == Type::INDEX || m.int_width(ty).is_some(),
});

op! {
    /// An index. A narrower target keeps its low bits.
    pub Constant = "index.constant" {
        results: [result: One = INDEX],
        attrs: [value: isize],
        traits: [PURE, UNIFORM, CONSTANT],
        format: "attr-dict $value",
    }

    /// An `i1`.
    pub BoolConstant = "index.bool.constant" {
        results: [result: One = BOOL],
        attrs: [value: bool],
        traits: [PURE, UNIFORM, CONSTANT],
        format: "attr-dict $value",
    }

    /// The width of `index` on the target, in bits.
    pub SizeOf = "index.sizeof" {
        results: [result: One = INDEX],
        traits: [PURE, UNIFORM],
        format: "attr-dict",
    }

    /// Compares indices.
    pub Cmp = "index.cmp" {
        operands: [lhs: One(INDEX), rhs: One(INDEX)],
        results: [result: One = BOOL],
        attrs: [predicate as "pred": Predicate],
        traits: [PURE, UNIFORM],
        format: "$pred `(` $lhs `,` $rhs `)` attr-dict",
        fold: |op: Cmp, m| compare_ints(op.op(), m, |m| op.predicate(m).into()),
        range: |op: Cmp, query| eval::of_comparison(op.op(), query, op.predicate(query).into()),
    }

    /// Converts to or from `index`, widening with copies of the sign.
    pub CastS = "index.casts" {
        operands: [input: One(ANY_INT)],
        results: [result: One(ANY_INT)],
        traits: [PURE, UNIFORM],
        format: "$input attr-dict `:` type($input) `to` type($result)",
        verify: crosses_index,
        fold: |op, m| Conversion::Signed.fold(op, m),
        range: |op, query| Conversion::Signed.range(op, query),
    }

    /// Converts to or from `index`, widening with zeros.
    pub CastU = "index.castu" {
        operands: [input: One(ANY_INT)],
        results: [result: One(ANY_INT)],
        traits: [PURE, UNIFORM],
        format: "$input attr-dict `:` type($input) `to` type($result)",
        verify: crosses_index,
        fold: |op, m| Conversion::Unsigned.fold(op, m),
        range: |op, query| Conversion::Unsigned.range(op, query),
    }
}
