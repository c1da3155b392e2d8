//! A number's type and what holds it, in 64 bits. With its emitter, a `Num` then fits two registers and is passed in them.

use std::cell::RefCell;
use std::fmt;

use spvlower_ir::Value;

use super::{Held, Num};
use crate::emit::Emitter;
use crate::profile::NumType;

/// From the low bits up: 16 of the type, 16 that say what the rest is, and 32 of that.
#[derive(Clone, Copy)]
pub(super) struct Packed(u64);

const VALUE: u16 = 0;
const SPLAT: u16 = 1;
/// A position in [`WideNumbers`].
const WIDE: u16 = 2;

/// What holds those numbers of one pattern for which 32 bits are too few.
#[derive(Default)]
pub(crate) struct WideNumbers(RefCell<Vec<Held>>);

impl WideNumbers {
    #[inline(never)]
    fn add(&self, held: Held) -> u32 {
        let mut all = self.0.borrow_mut();
        all.push(held);
        all.len() as u32 - 1
    }

    #[inline(never)]
    fn get(&self, position: u32) -> Held {
        self.0.borrow()[position as usize]
    }
}

impl<'e> Num<'e> {
    #[inline(always)]
    pub(super) fn new(e: Emitter<'e>, ty: NumType, held: Held) -> Self {
        let (kind, rest) = match held {
            Held::One(value) => (VALUE, value.index() as u32),
            Held::Splat(bits @ ..=0xffff_ffff) => (SPLAT, bits as u32),
            _ => (WIDE, e.context.wide_numbers.add(held)),
        };
        Self { e, packed: Packed(u64::from(ty.to_bits()) | u64::from(kind) << 16 | u64::from(rest) << 32) }
    }

    /// Its type.
    #[inline]
    pub fn ty(self) -> NumType {
        NumType::from_bits(self.packed.0 as u16)
    }

    #[inline(always)]
    pub(super) fn held(self) -> Held {
        match ((self.packed.0 >> 16) as u16, (self.packed.0 >> 32) as u32) {
            (VALUE, index) => Held::One(Value::with_index(index as usize)),
            (SPLAT, bits) => Held::Splat(bits.into()),
            (_, position) => self.e.context.wide_numbers.get(position),
        }
    }

    /// What holds it, taken for a number of type `ty`.
    #[inline]
    pub(super) fn with_type(self, ty: NumType) -> Self {
        Self { packed: Packed(self.packed.0 & !u64::from(u16::MAX) | u64::from(ty.to_bits())), ..self }
    }
}

impl fmt::Debug for Num<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Num").field("ty", &self.ty()).field("held", &self.held()).finish_non_exhaustive()
    }
}
