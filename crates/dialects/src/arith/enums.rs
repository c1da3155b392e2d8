//! The flags, predicates and modes of arithmetic.

use spvlower_ir::def::EnumForm;
use spvlower_ir::{Module, Op, Type, enum_attr};

enum_attr! {
    /// What a float op may assume, and the liberties that it may take.
    pub flags FastMath = "arith.fastmath", "," {
        NONE = 0 "none",
        FAST = 127 "fast",
        REASSOC = 1 "reassoc",
        NNAN = 2 "nnan",
        NINF = 4 "ninf",
        NSZ = 8 "nsz",
        ARCP = 16 "arcp",
        CONTRACT = 32 "contract",
        AFN = 64 "afn",
    }
}

impl FastMath {
    /// The flags of any op: its `fastmath` attribute, or none.
    #[inline]
    pub fn of(m: &Module, op: Op) -> Self {
        m.attr_as(op, "fastmath").unwrap_or_default()
    }
}

enum_attr! {
    /// The kinds of wrapping that an integer op promises not to do.
    pub flags Overflow = "arith.overflow", ", " { NONE = 0 "none", NSW = 1 "nsw", NUW = 2 "nuw" }
}

impl Overflow {
    /// The flags of any op: its `overflowFlags` attribute, or none.
    #[inline]
    pub fn of(m: &Module, op: Op) -> Self {
        m.attr_as(op, "overflowFlags").unwrap_or_default()
    }
}

enum_attr! {
    /// A relation between integers, read as signed or unsigned.
    pub enum IntPredicate = "arith.cmpi_predicate", EnumForm::Int: Type::I64 {
        Eq = 0 "eq", Ne = 1 "ne",
        Slt = 2 "slt", Sle = 3 "sle", Sgt = 4 "sgt", Sge = 5 "sge",
        Ult = 6 "ult", Ule = 7 "ule", Ugt = 8 "ugt", Uge = 9 "uge",
    }
}

impl IntPredicate {
    /// The predicate that gives the same answer with the operands swapped.
    #[must_use]
    pub fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Slt => Self::Sgt,
            Self::Sle => Self::Sge,
            Self::Sgt => Self::Slt,
            Self::Sge => Self::Sle,
            Self::Ult => Self::Ugt,
            Self::Ule => Self::Uge,
            Self::Ugt => Self::Ult,
            Self::Uge => Self::Ule,
        }
    }

    /// The predicate that gives the opposite answer.
    #[must_use]
    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Slt => Self::Sge,
            Self::Sle => Self::Sgt,
            Self::Sgt => Self::Sle,
            Self::Sge => Self::Slt,
            Self::Ult => Self::Uge,
            Self::Ule => Self::Ugt,
            Self::Ugt => Self::Ule,
            Self::Uge => Self::Ult,
        }
    }
}

enum_attr! {
    /// A relation between floats. With a NaN, the ordered ones (`o...`) are false and the unordered ones true.
    pub enum FloatPredicate = "arith.cmpf_predicate", EnumForm::Int: Type::I64 {
        False = 0 "false",
        Oeq = 1 "oeq", Ogt = 2 "ogt", Oge = 3 "oge", Olt = 4 "olt", Ole = 5 "ole", One = 6 "one", Ord = 7 "ord",
        Ueq = 8 "ueq", Ugt = 9 "ugt", Uge = 10 "uge", Ult = 11 "ult", Ule = 12 "ule", Une = 13 "une",
        Uno = 14 "uno",
        True = 15 "true",
    }
}

enum_attr! {
    /// Which neighbour a conversion picks for a number that its result type lacks.
    pub enum Rounding = "arith.rounding_mode", EnumForm::Int: Type::I32 {
        NearestEven = 0 "to_nearest_even",
        Downward = 1 "downward",
        Upward = 2 "upward",
        TowardZero = 3 "toward_zero",
        NearestAway = 4 "to_nearest_away",
    }
}

enum_attr! {
    /// How an atomic update, or a parallel reduction, combines the old value with the new.
    pub enum AtomicKind = "arith.atomic_kind", EnumForm::Int: Type::I64 {
        AddF = 0 "addf", AddI = 1 "addi", AndI = 2 "andi", Assign = 3 "assign",
        MaximumF = 4 "maximumf", MaxNumF = 5 "maxnumf", MaxS = 6 "maxs", MaxU = 7 "maxu",
        MinimumF = 8 "minimumf", MinNumF = 9 "minnumf", MinS = 10 "mins", MinU = 11 "minu",
        MulF = 12 "mulf", MulI = 13 "muli", OrI = 14 "ori", XOrI = 15 "xori",
    }
}

impl AtomicKind {
    /// Whether it is for floats alone. [`Assign`](Self::Assign) is for any number, and the rest for integers.
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Self::AddF | Self::MulF | Self::MaximumF | Self::MinimumF | Self::MaxNumF | Self::MinNumF
        )
    }
}
