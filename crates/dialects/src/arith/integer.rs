//! The ops on integers. They also take `index`, and vectors lane by lane.

use spvlower_ir::def::{Rule, Unit};
use spvlower_ir::op;

use super::{IntPredicate, Overflow};
use crate::rules::INT_LIKE;

macro_rules! binary {
    ($options:tt, $flags:literal; $($(#[$doc:meta])* $view:ident $name:literal [$($trait:ident)?];)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [lhs: One(INT_LIKE), rhs: One(Rule::Same("lhs"))],
                results: [result: One = Rule::Same("lhs")],
                options: $options,
                traits: [PURE, $($trait)?],
                format: concat!("$lhs `,` $rhs ", $flags, " attr-dict `:` type($lhs)"),
            }
        )*}
    };
}

binary! {
    [overflow as "overflowFlags": Overflow], "(`overflow` `` $overflowFlags^)?";
    /// The sum, wrapped.
    AddI "arith.addi" [COMMUTATIVE];
    /// The difference, wrapped.
    SubI "arith.subi" [];
    /// The product, wrapped.
    MulI "arith.muli" [COMMUTATIVE];
    /// A left shift. An amount of the width or more gives poison.
    ShLI "arith.shli" [];
}

binary! {
    [exact as "isExact": Unit], "(`exact` $isExact^)?";
    /// The signed quotient, rounded toward zero. Division by zero and overflow are undefined.
    DivSI "arith.divsi" [];
    /// The unsigned quotient, rounded down. Division by zero is undefined.
    DivUI "arith.divui" [];
    /// A right shift that copies the sign. An amount of the width or more gives poison.
    ShRSI "arith.shrsi" [];
    /// A right shift that brings in zeros. An amount of the width or more gives poison.
    ShRUI "arith.shrui" [];
}

binary! {
    [], "";
    /// The signed quotient, rounded up.
    CeilDivSI "arith.ceildivsi" [];
    /// The unsigned quotient, rounded up.
    CeilDivUI "arith.ceildivui" [];
    /// The signed quotient, rounded down.
    FloorDivSI "arith.floordivsi" [];
    /// The signed remainder, which has the sign of the dividend.
    RemSI "arith.remsi" [];
    /// The unsigned remainder.
    RemUI "arith.remui" [];
    /// The bits that both have.
    AndI "arith.andi" [COMMUTATIVE];
    /// The bits that either has.
    OrI "arith.ori" [COMMUTATIVE];
    /// The bits that only one has.
    XOrI "arith.xori" [COMMUTATIVE];
    /// The greater, as signed numbers.
    MaxSI "arith.maxsi" [COMMUTATIVE];
    /// The greater, as unsigned numbers.
    MaxUI "arith.maxui" [COMMUTATIVE];
    /// The lesser, as signed numbers.
    MinSI "arith.minsi" [COMMUTATIVE];
    /// The lesser, as unsigned numbers.
    MinUI "arith.minui" [COMMUTATIVE];
}

macro_rules! extended_products {
    ($($(#[$doc:meta])* $view:ident $name:literal;)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [lhs: One(INT_LIKE), rhs: One(Rule::Same("lhs"))],
                results: [low: One = Rule::Same("lhs"), high: One = Rule::Same("lhs")],
                traits: [PURE, COMMUTATIVE],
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
        traits: [PURE, COMMUTATIVE],
        format: "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($overflow)",
    }

    /// Compares integers.
    pub CmpI = "arith.cmpi" {
        operands: [lhs: One(INT_LIKE), rhs: One(Rule::Same("lhs"))],
        results: [result: One = Rule::Mask("lhs")],
        attrs: [predicate: IntPredicate],
        traits: [PURE],
        format: "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)",
    }
}
