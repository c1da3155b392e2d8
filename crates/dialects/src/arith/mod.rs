//! The `arith` dialect: arithmetic, comparisons and conversions of integers and floats, and of vectors of them.

mod canonical;
mod cast;
mod constant;
mod enums;
mod float;
pub(crate) mod fold;
mod integer;
mod select;

pub use canonical::canonicalize;
pub use cast::*;
pub use constant::Constant;
pub use enums::{AtomicKind, FastMath, FloatPredicate, IntPredicate, Overflow, Rounding};
pub use float::*;
pub use integer::*;
pub use select::Select;
use spvlower_ir::Dialect;

/// The dialect.
pub static DIALECT: Dialect = Dialect::new("arith", OPS).with_enums(&[FastMath::DEF, Overflow::DEF]);

#[rustfmt::skip]
const OPS: &[&spvlower_ir::OpDef] = &[
    Constant::DEF, Select::DEF, CmpI::DEF, CmpF::DEF,
    AddI::DEF, SubI::DEF, MulI::DEF, AddUIExtended::DEF, SubUIExtended::DEF, MulSIExtended::DEF, MulUIExtended::DEF,
    DivSI::DEF, DivUI::DEF, CeilDivSI::DEF, CeilDivUI::DEF, FloorDivSI::DEF, RemSI::DEF, RemUI::DEF,
    AndI::DEF, OrI::DEF, XOrI::DEF, ShLI::DEF, ShRSI::DEF, ShRUI::DEF,
    MaxSI::DEF, MaxUI::DEF, MinSI::DEF, MinUI::DEF, MaximumF::DEF, MinimumF::DEF, MaxNumF::DEF, MinNumF::DEF,
    AddF::DEF, SubF::DEF, MulF::DEF, DivF::DEF, RemF::DEF, NegF::DEF,
    ExtSI::DEF, ExtUI::DEF, TruncI::DEF, IndexCast::DEF, IndexCastUI::DEF, Bitcast::DEF,
    ExtF::DEF, TruncF::DEF, ScalingExtF::DEF, ScalingTruncF::DEF, SIToFP::DEF, UIToFP::DEF, FPToSI::DEF, FPToUI::DEF,
];
