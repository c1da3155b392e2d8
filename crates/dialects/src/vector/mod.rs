//! The `vector` dialect: vectors of any fixed shape, and moving them to and from memory.

mod arrange;
mod check;
mod compute;
mod contract;
mod fold;
mod mask;
mod memory;
mod print;
mod transfer;

use spvlower_ir::def::EnumForm;
use spvlower_ir::{Dialect, enum_attr};

pub use arrange::*;
pub use compute::{Fma, MultiReduction, OuterProduct, Reduction, Scan};
pub use contract::Contract;
pub use mask::{ConstantMask, CreateMask, Mask, Yield};
pub(crate) use memory::verify_box;
pub use memory::{
    CompressStore, ExpandLoad, Gather, Load, MaskedLoad, MaskedStore, Scatter, Store, TypeCast,
};
pub use print::{Print, Punctuation};
pub use transfer::{TransferRead, TransferWrite};

enum_attr! {
    /// How a reduction combines two elements.
    pub enum CombiningKind = "vector.kind", EnumForm::Dotted {
        Add = 0 "add", Mul = 1 "mul", MinUi = 2 "minui", MinSi = 3 "minsi", MinNumF = 4 "minnumf",
        MaxUi = 5 "maxui", MaxSi = 6 "maxsi", MaxNumF = 7 "maxnumf", And = 8 "and", Or = 9 "or", Xor = 10 "xor",
        MinimumF = 11 "minimumf", MaximumF = 12 "maximumf",
    }
}

enum_attr! {
    /// Whether a dimension of a contraction is in its result, or is summed over.
    pub enum IteratorType = "vector.iterator_type", EnumForm::Dotted {
        Parallel = 0 "parallel", Reduction = 1 "reduction",
    }
}

/// The static position of a lane that is poison, in [`Extract`], [`Insert`] and [`Shuffle`].
pub const POISON_POSITION: i64 = -1;

/// The most elements in a vector that can be taken apart, and so lowered.
pub const MAX_ELEMENTS: i64 = 1 << 16;

/// The dialect.
pub static DIALECT: Dialect = Dialect::new(
    "vector",
    &[
        BitCast::DEF,
        Broadcast::DEF,
        CompressStore::DEF,
        ConstantMask::DEF,
        Contract::DEF,
        CreateMask::DEF,
        Deinterleave::DEF,
        ExpandLoad::DEF,
        Extract::DEF,
        ExtractStridedSlice::DEF,
        Fma::DEF,
        FromElements::DEF,
        Gather::DEF,
        Insert::DEF,
        InsertStridedSlice::DEF,
        Interleave::DEF,
        Load::DEF,
        Mask::DEF,
        MaskedLoad::DEF,
        MaskedStore::DEF,
        MultiReduction::DEF,
        OuterProduct::DEF,
        Print::DEF,
        Reduction::DEF,
        Scan::DEF,
        Scatter::DEF,
        ShapeCast::DEF,
        Shuffle::DEF,
        Step::DEF,
        Store::DEF,
        ToElements::DEF,
        TransferRead::DEF,
        TransferWrite::DEF,
        Transpose::DEF,
        TypeCast::DEF,
        Yield::DEF,
    ],
)
.with_enums(&[CombiningKind::DEF, IteratorType::DEF, Punctuation::DEF]);
