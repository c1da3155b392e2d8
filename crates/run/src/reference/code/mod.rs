//! The code of the register machine.
//!
//! A slot holds one scalar, as [`NumberType`] describes. Vectors are unrolled, so rearranging one takes no code at all.

mod action;

use std::rc::Rc;

use spvlower::dialects::arith::{FastMath, IntPredicate, Overflow, Rounding};
use spvlower::dialects::eval::{Conversion, FloatOp, IntOp, IntUnary, NumberType};
use spvlower::ir::{AffineOp, FloatKind, Op};

pub(crate) use self::action::{Action, Allocation, Among, Collective, Launch, Source, Variable};
use super::floats::{FloatStep, FloatTest};
use super::types::{MemRefType, Scalar};
use crate::Number;

/// A register of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot(pub u32);

/// The slots of one value, or of several in a row.
pub(crate) type Slots = Rc<[Slot]>;

/// A place in a function's code. Until the function is finished it is only a name for one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label(pub u32);

/// A function's place in its [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FunctionId(pub usize);

/// An entry, and all that it can reach.
pub(crate) struct Program {
    pub functions: Vec<Function>,
}

#[derive(Default)]
pub(crate) struct Function {
    pub code: Vec<Instr>,
    /// The op that each instruction comes from.
    pub ops: Vec<Op>,
    pub slot_count: usize,
    /// The slots that are set when it is entered. Its parameters are the first ones.
    pub constants: Vec<(Slot, u64)>,
    /// Whether it, or a function that it may call, waits for other invocations.
    pub cooperates: bool,
}

/// The width of an integer op.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Width {
    Bits(u8),
    /// An `index` of 32 bits. It still holds a constant that needs more, and an op on such a number has 64.
    NarrowIndex,
}

impl Width {
    pub const ADDRESS: Self = Self::Bits(64);

    #[inline]
    pub fn for_operands(self, a: u64, b: u64) -> u32 {
        let fits = |number: u64| i32::try_from(number as i64).is_ok();
        match self {
            Self::Bits(width) => width.into(),
            Self::NarrowIndex if fits(a) && fits(b) => 32,
            Self::NarrowIndex => 64,
        }
    }
}

/// The less common functions of one or two integers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum IntFunction {
    Unary(IntUnary),
    ZeroExtend,
    HighProduct {
        is_signed: bool,
    },
    Power,
    Affine(AffineOp),
    /// An op that gives poison if it wraps as `overflow` forbids, or loses bits where it `is_exact`.
    Promising {
        op: IntOp,
        overflow: Overflow,
        is_exact: bool,
    },
}

/// A conversion between two types.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cast {
    pub conversion: Conversion,
    pub from: NumberType,
    pub into: NumberType,
    pub mode: Rounding,
    /// Whether a device may round either way.
    pub is_loose: bool,
}

/// Something about where an invocation stands in its launch. The numbers are axes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Id {
    Local(u8),
    Group(u8),
    Global(u8),
    GroupSize(u8),
    GroupCount(u8),
    /// The position in the workgroup, with x running fastest.
    Linear,
    Lane,
    Subgroup,
    SubgroupSize,
    SubgroupCount,
    PoolBytes,
}

/// One step. `to` is the slot that it sets.
pub(crate) enum Instr {
    Move {
        to: Slot,
        from: Slot,
    },
    Int {
        op: IntOp,
        width: Width,
        to: Slot,
        lhs: Slot,
        rhs: Slot,
    },
    IntFunction {
        function: IntFunction,
        width: Width,
        to: Slot,
        lhs: Slot,
        rhs: Slot,
    },
    Compare {
        predicate: IntPredicate,
        to: Slot,
        lhs: Slot,
        rhs: Slot,
    },
    Float {
        step: FloatStep,
        to: Slot,
        operands: [Slot; 3],
    },
    Test {
        test: FloatTest,
        kind: FloatKind,
        to: Slot,
        operands: [Slot; 2],
    },
    Convert {
        cast: Box<Cast>,
        to: Slot,
        from: Slot,
    },
    /// `kind` is that of the two sides, if they are floats.
    Select {
        kind: Option<FloatKind>,
        to: Slot,
        condition: Slot,
        yes: Slot,
        no: Slot,
    },
    /// The choice at an index, or poison if there is none.
    Pick {
        to: Slot,
        index: Slot,
        choices: Box<[Slot]>,
    },
    Poison {
        to: Slot,
    },
    /// A copy, where a device may have any other number.
    Unspecified {
        to: Slot,
        from: Slot,
    },
    Id {
        id: Id,
        to: Slot,
    },
    Formula(Box<Formula>),

    Load {
        to: Slot,
        access: Box<Access>,
    },
    Store {
        from: Slot,
        access: Box<Access>,
    },

    Jump(Label),
    /// Goes on if the condition holds.
    Branch {
        condition: Slot,
        otherwise: Label,
    },
    /// Steps a counter, and goes back to the body of its loop unless that takes it to the end or past.
    Next {
        width: Width,
        is_unsigned: bool,
        counter: Slot,
        step: Slot,
        end: Slot,
        body: Label,
    },
    Require {
        condition: Slot,
        complaint: Box<Complaint>,
    },

    /// What takes more than the function's own slots and memory that is already there.
    Action(Box<Action>),
}

/// The message of a failed requirement: each piece of text is followed by the number in its slot, if it has one.
pub(crate) struct Complaint(pub Vec<(String, Option<Slot>)>);

/// A memref, and its slots.
#[derive(Clone)]
pub(crate) struct MemRefSlots {
    pub ty: Rc<MemRefType>,
    pub slots: Slots,
}

/// One scalar of a memref.
#[derive(Clone)]
pub(crate) struct Access {
    pub ty: Rc<MemRefType>,
    pub scalar: Scalar,
    pub element_bits: u64,
    /// Whether the layout is a map with no strides.
    pub is_mapped: bool,
    pub storage: Slot,
    pub base: Slot,
    pub offset: Slot,
    pub dims: Box<[Dim]>,
    /// How many bits past the start of the element it is.
    pub shift: u64,
    pub update: Option<Update>,
}

#[derive(Clone, Copy)]
pub(crate) struct Dim {
    pub index: Slot,
    pub size: Slot,
    pub stride: Slot,
}

/// What the check must know of a store that ends an atomic update. An invocation is never interrupted, so the load and
/// the store around one are indivisible as they are.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    /// How it combines, if that is the same in any order.
    pub combiner: Option<Combiner>,
    /// Whether the program looks at the element that it replaced.
    pub is_observed: bool,
}

/// An associative and commutative op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Combiner {
    Int(IntOp),
    Float(FloatOp),
}

/// A scalar that a closure computes.
pub(crate) struct Formula {
    pub to: Slot,
    pub result: NumberType,
    pub operands: Vec<(Slot, NumberType)>,
    pub function: Rc<FormulaFn>,
    /// How many approximations a device makes it of, each as good as `math.powf`.
    pub steps: f64,
    pub flags: FastMath,
}

pub(crate) type FormulaFn = dyn Fn(&[Number]) -> Estimate;

/// The result of a formula.
pub(crate) struct Estimate {
    pub value: Number,
    /// The magnitude that a device's error is relative to.
    pub scale: f64,
}

impl From<Number> for Estimate {
    fn from(value: Number) -> Self {
        Self { value, scale: value.as_f64().abs() }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instruction_is_small() {
        assert!(size_of::<super::Instr>() <= 32);
    }
}
