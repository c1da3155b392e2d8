//! The ops on integers. They also take `index`, and vectors lane by lane.

use spvlower_ir::def::{Rule, Unit};
use spvlower_ir::op;

use super::fold::compare_ints;
use super::{IntPredicate, Overflow};
use crate::eval::{self, IntOp};
use crate::rules::INT_LIKE;

macro_rules! binary {
    ($options:tt, $flags:literal; $($(#[$doc:meta])* $view:ident $name:literal $kind:ident [$($trait:ident)?];)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [lhs: One(INT_LIKE), rhs: One(Rule::Same("lhs"))],
                results: [result: One = Rule::Same("lhs")],
                options: $options,
                traits: [PURE, UNIFORM, $($trait)?],
                format: concat!("$lhs `,` $rhs ", $flags, " attr-dict `:` type($lhs)"),
                fold: |op, m| IntOp::$kind.fold(op, m),
                range: |op, query| IntOp::$kind.range_of_result(op, query),
            }
        )*}
    };
}

binary! {
    [overflow as "overflowFlags": Overflow], "(`overflow` `` $overflowFlags^)?";
    /// The sum, wrapped.
    AddI "arith.addi" Add [COMMUTATIVE];
    /// The difference, wrapped.
    SubI "arith.subi" Sub [];
    /// The product, wrapped.
    MulI "arith.muli" Mul [COMMUTATIVE];
    /// A left shift. An amount of the width or more gives poison.
    ShLI "arith.shli" Shl [];
}

binary! {
    [exact as "isExact": Unit], "(`exact` $isExact^)?";
    /// The signed quotient, rounded toward zero. Division by zero and overflow are undefined.
    DivSI "arith.divsi" DivS [];
    /// The unsigned quotient, rounded down. Division by zero is undefined.
    DivUI "arith.divui" DivU [];
    /// A right shift that copies the sign. An amount of the width or more gives poison.
    ShRSI "arith.shrsi" ShrS [];
    /// A right shift that brings in zeros. An amount of the width or more gives poison.
    ShRUI "arith.shrui" ShrU [];
}

binary! {
    [], "";
    /// The signed quotient, rounded up.
    CeilDivSI "arith.ceildivsi" CeilDivS [];
    /// The unsigned quotient, rounded up.
    CeilDivUI "arith.ceildivui" CeilDivU [];
    /// The signed quotient, rounded down.
    FloorDivSI "arith.floordivsi" FloorDivS [];
    /// The signed remainder, which has the sign of the dividend.
    RemSI "arith.remsi" RemS [];
    /// The unsigned remainder.
    RemUI "arith.remui" RemU [];
    /// The bits that both have.
    AndI "arith.andi" And [COMMUTATIVE];
    /// The bits that either has.
    OrI "arith.ori" Or [COMMUTATIVE];
    /// The bits that only one has.
    XOrI "arith.xori" XOr [COMMUTATIVE];
    /// The greater, as signed numbers.
    MaxSI "arith.maxsi" MaxS [COMMUTATIVE];
    /// The greater, as unsigned numbers.
    MaxUI "arith.maxui" MaxU [COMMUTATIVE];
    /// The lesser, as signed numbers.
    MinSI "arith.minsi" MinS [COMMUTATIVE];
    /// The lesser, as unsigned numbers.
    MinUI "arith.minui" MinU [COMMUTATIVE];
}

macro_rules! extended_products {
    ($($(#[$doc:meta])* $view:ident $name:literal;)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [lhs: One(INT_LIKE), rhs: One(Rule::Same("lhs"))],
                results: [low: One = Rule::Same("lhs"), high: One = Rule::Same("lhs")],
                traits: [PURE, UNIFORM, COMMUTATIVE],
                format: "$lhs `,` $rhs attr-dict `:` type($lhs)",
            }
        )*}
    };
}

extended_products! {
    /// Both halves of the signed product.
    MulSIExtended "arith.mulsi_extended";
    /// Both halves of the unsigned product.
    MulUIExtended "arith.mului_extended";
}

op! {
    /// The wrapped sum, and whether it carried.
    pub AddUIExtended = "arith.addui_extended" {
        operands: [lhs: One(INT_LIKE), rhs: One(Rule::Same("lhs"))],
        results: [sum: One = Rule::Same("lhs"), overflow: One = Rule::Mask("lhs")],
        traits: [PURE, UNIFORM, COMMUTATIVE],
        format: "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($overflow)",
    }

    /// The wrapped difference, and whether it borrowed. MLIR has this op only after 22.
    pub SubUIExtended = "arith.subui_extended" {
        operands: [lhs: One(INT_LIKE), rhs: One(Rule::Same("lhs"))],
        results: [difference: One = Rule::Same("lhs"), borrow: One = Rule::Mask("lhs")],
        traits: [PURE, UNIFORM],
        format: "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($borrow)",
    }

    /// Compares integers.
    pub CmpI = "arith.cmpi" {
        operands: [lhs: One(INT_LIKE), rhs: One(Rule::Same("lhs"))],
        results: [result: One = Rule::Mask("lhs")],
        attrs: [predicate: IntPredicate],
        traits: [PURE, UNIFORM],
        format: "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)",
        fold: |op: CmpI, m| compare_ints(op.op(), m, |m| op.predicate(m)),
        range: |op: CmpI, query| eval::of_comparison(op.op(), query, op.predicate(query)),
    }
}
