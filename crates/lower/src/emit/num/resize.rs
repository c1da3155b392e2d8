//! Changing the width of an integer, and what is known of the bits above an emulated one.

use rustc_hash::FxHashMap;
use spvlower_ir::{Value, sign_extend};
use spvlower_spirv::Opcode;

use super::{Held, Num};
use crate::profile::Element;

/// What fills the bits that an integer gains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    /// Whatever is cheapest.
    Any,
    /// Zeros: the integer is unsigned.
    Zero,
    /// Copies of its top bit: it is signed.
    Sign,
}

/// For a value, how many of its low bits the rest are known to extend, and in what way. It saves extending twice.
#[derive(Default)]
pub(crate) struct Extensions(FxHashMap<Value, (Extension, u32)>);

impl Num<'_> {
    /// The integer with `width` bits, cut or extended with zeros.
    #[inline]
    pub fn zext(self, width: u32) -> Self {
        self.resize(width, Extension::Zero)
    }

    /// The integer with `width` bits, cut or extended with its sign.
    #[inline]
    pub fn sext(self, width: u32) -> Self {
        self.resize(width, Extension::Sign)
    }

    /// The low `width` bits of the integer. If it has fewer, the others are unspecified.
    #[inline]
    pub fn truncate(self, width: u32) -> Self {
        self.resize(width, Extension::Any)
    }

    /// The integer with `width` bits, cut or extended.
    pub fn resize(self, width: u32, extension: Extension) -> Self {
        let (ty, is_signed) = (self.ty().with(Element::Int(width)), extension == Extension::Sign);
        match (self.element(), self.held()) {
            (Element::Float(_), _) => self.e.misused(ty, "took a float for an integer"),
            _ if ty == self.ty() => self,
            (Element::Int(own), Held::Splat(bits)) => {
                self.e.constant_bits(ty, if is_signed { sign_extend(bits as i64, own) as u64 } else { bits })
            }
            (Element::BOOL, _) => {
                let promoted = self.e.constant(ty.with(self.e.profile().promoted(ty.element())), 0);
                let wide = self.select(promoted.like(if is_signed { -1 } else { 1 }), promoted);
                wide.retyped(ty.element()).noted(if is_signed { Extension::Sign } else { Extension::Zero })
            }
            (Element::Int(own), _) if width == 1 => {
                (self.truncate(own.min(32)).widened(Extension::Any) & 1).ne(0)
            }
            (Element::Int(own), _) => {
                let extension = if width < own { Extension::Any } else { extension };
                let promoted = self.e.profile().promoted(ty.element()).width();
                let resized =
                    self.widened(extension).resize_promoted(promoted, extension).retyped(ty.element());
                if self.promoted().width() == promoted { resized } else { resized.noted(extension) }
            }
        }
    }

    /// As [`zext`](Self::zext), but trusts nothing that is known of the upper bits. What is known of poison may be
    /// false, and its stray bits must not reach a neighbour in memory.
    pub(crate) fn zext_masked(self, width: u32) -> Self {
        let is_emulated = self.element() != Element::BOOL && self.promoted() != self.element();
        if is_emulated && self.width() < width {
            self.truncate(width) & (u64::MAX >> (64 - self.width()))
        } else {
            self.zext(width)
        }
    }

    /// Between two types that hold others.
    fn resize_promoted(self, width: u32, extension: Extension) -> Self {
        let ty = self.ty().with(Element::Int(width));
        if ty == self.ty() {
            self
        } else if self.is_two_words() {
            self.halves()[0].truncate(width)
        } else if self.e.profile().is_two_words(ty.element()) {
            let low = self.resize(32, extension);
            low.join(if extension == Extension::Sign { low.sar(31) } else { low.like(0) })
        } else {
            let opcode = if extension == Extension::Sign { Opcode::SConvert } else { Opcode::UConvert };
            self.instruction(opcode, ty, &[self.value()])
        }
    }

    /// The integer in the type that holds it, with its upper bits as `extension` says.
    pub(super) fn widened(self, extension: Extension) -> Self {
        let (width, promoted) = (self.width(), self.promoted());
        if matches!(self.held(), Held::Splat(_)) {
            return self.resize(promoted.width(), extension);
        }
        let (wide, padding) = (self.retyped(promoted), promoted.width() - width);
        if padding == 0 || extension == Extension::Any || self.is_extended(extension) {
            return wide;
        }
        let has_bit_fields = promoted == Element::I32 && self.e.consumer().has_bit_fields;
        let extended = match (has_bit_fields.then(|| self.extracted(extension)).flatten(), extension) {
            (Some(field), _) => field,
            _ if self.is_two_words() => {
                let [low, high] = wide.halves();
                return low.join(high.truncate(width - 32).resize(32, extension));
            }
            (_, Extension::Zero) => wide & (u64::MAX >> (64 - width)),
            _ if has_bit_fields => {
                let [offset, count] = [0, width].map(|bits| self.e.constant(Element::I32, bits).value());
                self.instruction(Opcode::BitFieldSExtract, wide.ty(), &[wide.value(), offset, count])
            }
            _ => (wide << padding).sar(padding),
        };
        extended.retyped(self.element()).noted(extension);
        extended
    }

    /// The value that holds the top bit of an emulated integer, and how many of its bits count.
    fn top(self) -> Option<(Value, u32)> {
        match self.held() {
            Held::Splat(_) => None,
            _ if self.promoted() == self.element() => None,
            Held::One(value) => Some((value, self.width())),
            Held::Words(_, high) => Some((high, self.width() - 32)),
        }
    }

    /// Whether the value that holds it has upper bits as `extension` says. A constant is held with zeros there.
    pub(super) fn is_extended(self, extension: Extension) -> bool {
        if let (Held::Splat(bits), Extension::Sign) = (self.held(), extension) {
            return bits >> (self.width() - 1) == 0;
        }
        let Some((value, width)) = self.top().filter(|_| extension != Extension::Any) else { return true };
        match self.e.shared(|_, lowering| lowering.extensions.0.get(&value).copied()) {
            Some((known, from)) if known == extension => from <= width,
            Some((Extension::Zero, from)) => from < width,
            _ => false,
        }
    }

    /// Records that the upper bits of this number, if it is emulated, are as `extension` says.
    pub(super) fn noted(self, extension: Extension) -> Self {
        if let Some((value, width)) = self.top().filter(|_| !self.is_extended(extension)) {
            self.e.shared(|_, lowering| lowering.extensions.0.insert(value, (extension, width)));
        }
        self
    }

    /// [`noted`](Self::noted), for a number whose upper bits extend it in any way that those of `a` and `b` both do.
    #[inline]
    pub(super) fn noted_as_both(self, a: Self, b: Self) -> Self {
        if !matches!(self.element(), Element::Int(_)) || self.top().is_none() {
            return self;
        }
        let is_shared = |&extension: &Extension| a.is_extended(extension) && b.is_extended(extension);
        [Extension::Zero, Extension::Sign]
            .into_iter()
            .find(is_shared)
            .map_or(self, |shared| self.noted(shared))
    }
}
