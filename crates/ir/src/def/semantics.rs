//! What an op does, as its definition declares it: its effects on memory, the views that it makes, and the range of
//! its results. Analyses ask only these, so they work for any dialect.

use crate::*;

bitflags::bitflags! {
    /// What an op does to the memory behind one of its operands.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// It touches no element, as an op that only asks for a size.
        const NONE = 0;
        /// It loads elements.
        const READ = 1;
        /// It stores elements.
        const WRITE = 1 << 1;
        /// It does both, but not indivisibly.
        const READ_WRITE = Self::READ.bits() | Self::WRITE.bits();
        /// It updates an element indivisibly.
        const ATOMIC = 1 << 2 | Self::READ_WRITE.bits();
    }
}

/// How a view relates to the memref that it is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ViewKind {
    /// It has some or all of that memref's elements.
    Within,
    /// It has elements of the same type, but may reach past those of that memref.
    Reinterpret,
    /// It starts at some byte of that memref, and has an element type of its own.
    Bytes,
}

/// What is known of an integer, read as a signed number: its bounds, and a power of two that divides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntRange {
    /// The least that it can be.
    pub min: i64,
    /// The greatest that it can be.
    pub max: i64,
    /// How many of its lowest bits are zero, up to 64.
    pub low_zeros: u32,
}

impl IntRange {
    /// The numbers from `min` to `max`, both included.
    pub fn new(min: i64, max: i64) -> Self {
        Self { min, max, low_zeros: if min == max { min.trailing_zeros() } else { 0 } }
    }

    /// One number.
    pub fn constant(number: i64) -> Self {
        Self::new(number, number)
    }

    /// Every number of `width` bits. Widths are held between 1 and 64.
    pub fn any(width: u32) -> Self {
        let unused = 64 - width.clamp(1, 64);
        Self::new(i64::MIN >> unused, i64::MAX >> unused)
    }

    /// The same, and known to be a multiple of 2 to the power `low_zeros`.
    #[must_use]
    pub fn with_low_zeros(self, low_zeros: u32) -> Self {
        Self { low_zeros: self.low_zeros.max(low_zeros).min(64), ..self }
    }

    /// What is known of a number that is in either range.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let low_zeros = self.low_zeros.min(other.low_zeros);
        Self { min: self.min.min(other.min), max: self.max.max(other.max), low_zeros }
    }

    /// The number, if it can be only one.
    pub fn as_constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether every number of it fits `width` bits with its sign.
    pub fn fits(self, width: u32) -> bool {
        let all = Self::any(width);
        all.min <= self.min && self.max <= all.max
    }
}

/// The question that an op's `range` function answers: what can [`value`](Self::value) be?
pub struct RangeQuery<'a> {
    module: &'a Module,
    value: Value,
    index_width: u32,
    known: &'a dyn Fn(Value) -> IntRange,
}

impl<'a> RangeQuery<'a> {
    /// Asks about `value`, where `index` has `index_width` bits and `known` gives the ranges of other values.
    pub fn new(
        module: &'a Module,
        value: Value,
        index_width: u32,
        known: &'a dyn Fn(Value) -> IntRange,
    ) -> Self {
        Self { module, value, index_width, known }
    }

    /// A result of the op, or an argument of one of its blocks. It is a scalar integer of up to 64 bits.
    pub fn value(&self) -> Value {
        self.value
    }

    /// The range of another integer, such as an operand.
    pub fn range_of(&self, value: Value) -> IntRange {
        (self.known)(value)
    }

    /// The bits of an integer or an `index`.
    pub fn width_of(&self, value: Value) -> u32 {
        self.int_width(self.type_of(value)).unwrap_or(self.index_width)
    }

    /// What the op that defines the value says, if it says anything.
    pub fn answer(&self) -> Option<IntRange> {
        let op = self.producer(self.value).or_else(|| self.block_owner(self.defining_block(self.value)?))?;
        self.def(op).range?(op, self)
    }
}

impl std::ops::Deref for RangeQuery<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        self.module
    }
}

/// What ops declare about memory.
impl Module {
    /// What an op does to the memory behind one of its operands, if it declares that. If it neither does nor
    /// [views](Self::view_made_of) the operand, it may do anything, and may keep the memref.
    #[inline]
    pub fn effects(&self, operand: Use) -> Option<Effects> {
        self.def(operand.user).effects?(operand.user, self, operand.index)
    }

    /// The view that an op makes of one of its operands.
    #[inline]
    pub fn view_made_of(&self, operand: Use) -> Option<(Value, ViewKind)> {
        let (field, kind) = self.def(operand.user).view?;
        let sources = self.operand_field_range(operand.user, field);
        let position = sources.contains(&operand.index).then(|| operand.index - sources.start)?;
        Some((self.results(operand.user).get(position)?, kind))
    }

    /// The memref that `view` is a view of.
    #[inline]
    pub fn view_source(&self, view: Value) -> Option<(Value, ViewKind)> {
        let op = self.producer(view)?;
        let (field, kind) = self.def(op).view?;
        let position = view.index() - self.result(op).index();
        Some((*self.operand_field(op, field).get(position)?, kind))
    }
}
