//! What the machine keeps with each number.
//!
//! The machine computes the bits of every result itself. A domain only adds what is known about them: the plain one
//! whether they are poison, and the check's how far a device may differ.

use spvlower::ir::{FloatKind, Op};

use super::code::{Cast, Formula, Update};
use super::fault::Fault;
use super::floats::{FloatStep, FloatTest};
use super::memory::Storage;
use super::types::Scalar;

/// What a slot holds.
pub(crate) trait Tracked: Copy {
    fn exact(bits: u64) -> Self;

    fn poison(bits: u64) -> Self;

    /// The same bits, where a device may have any others.
    fn unspecified(self) -> Self;

    /// The result of an op that is exact if its operands are.
    fn derived(bits: u64, operands: &[Self]) -> Self;

    fn bits(self) -> u64;

    /// Whether every device has these bits.
    fn is_exact(self) -> bool;

    fn is_poison(self) -> bool;
}

/// Follows a run. Each method that gives a number is told the bits of that number.
pub(crate) trait Domain {
    type Number: Tracked;

    /// Whether it is the check's. That follows each number through memory, and leaves the printing to the device.
    const IS_CHECK: bool = false;

    #[inline(always)]
    fn float(&self, _: FloatStep, bits: u64, operands: [Self::Number; 3]) -> Self::Number {
        Tracked::derived(bits, &operands)
    }

    #[inline(always)]
    fn test(&self, _: FloatTest, _: FloatKind, bits: u64, operands: [Self::Number; 2]) -> Self::Number {
        Tracked::derived(bits, &operands)
    }

    #[inline(always)]
    fn convert(&self, _: Cast, bits: u64, operand: Self::Number) -> Self::Number {
        Tracked::derived(bits, &[operand])
    }

    fn formula(&self, _: &Formula, bits: u64, operands: &[Self::Number]) -> Self::Number {
        Tracked::derived(bits, operands)
    }

    /// `chosen`, where a device may choose `other`.
    fn either(&self, _: Option<FloatKind>, chosen: Self::Number, _other: Self::Number) -> Self::Number {
        chosen
    }

    #[inline(always)]
    fn loaded(&self, _: &Storage, _position: u64, _: Scalar, bits: u64) -> Self::Number {
        Tracked::exact(bits)
    }

    /// `store` is about to happen.
    #[inline(always)]
    fn storing(&mut self, _: &mut Storage, _store: Store<Self::Number>) -> Result<(), Fault> {
        Ok(())
    }

    /// A kernel has made `storage`, whose contents are undefined.
    fn allocated(&self, _: &mut Storage) {}

    /// An invocation starts or goes on. It and its workgroup are numbered through the whole launch.
    fn enter(&mut self, _group: u64, _invocation: u64) {}

    /// Invocations have met, at a barrier or another op that they run together.
    fn meet(&mut self) {}

    /// At `op`, a number that is not exact decides a branch, an address or a divisor.
    fn stray(&mut self, _op: Op) {}
}

/// A write of one scalar.
pub(crate) struct Store<N> {
    pub op: Op,
    pub position: u64,
    pub scalar: Scalar,
    pub number: N,
    pub update: Option<Update>,
}

/// The domain of a run with no check. Poison is forgotten when it is stored.
pub(crate) struct Plain;

#[derive(Clone, Copy)]
pub(crate) struct PlainNumber {
    bits: u64,
    is_poison: bool,
}

impl Domain for Plain {
    type Number = PlainNumber;
}

impl Tracked for PlainNumber {
    #[inline(always)]
    fn exact(bits: u64) -> Self {
        Self { bits, is_poison: false }
    }

    fn poison(bits: u64) -> Self {
        Self { bits, is_poison: true }
    }

    fn unspecified(self) -> Self {
        self
    }

    #[inline(always)]
    fn derived(bits: u64, operands: &[Self]) -> Self {
        Self { bits, is_poison: operands.iter().fold(false, |any, each| any | each.is_poison) }
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    fn is_exact(self) -> bool {
        !self.is_poison
    }

    #[inline(always)]
    fn is_poison(self) -> bool {
        self.is_poison
    }
}
