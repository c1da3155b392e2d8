//! Conversions between integers and floats, between floats, and between a float and its bits.

use spvlower_ir::{FloatKind, sign_extend};
use spvlower_spirv::{Capability, Opcode};

use super::{Element, Extension, Num, NumType};

const WORD: f64 = (1u64 << 32) as f64;

impl<'e> Num<'e> {
    /// The encoding of a float, as an integer of its width. An integer stays as it is.
    pub fn to_bits(self) -> Self {
        let Element::Float(kind) = self.element() else { return self };
        let ty = self.ty.with(Element::Int(kind.width()));
        match self.as_bits() {
            Some(bits) => self.e.constant_bits(ty, bits),
            None if !self.e.is_native(self.element()) => self.encode_small(kind).truncate(kind.width()),
            None if self.e.is_native(ty.element) => self.bitcast(ty),
            None if kind == FloatKind::F16 => {
                self.map_lanes(|lane| lane.splat(2).bitcast(Element::I32.into())).truncate(16)
            }
            None => self.map_lanes(|lane| {
                let words = lane.bitcast(NumType::new(Element::I32, 2));
                words.lane(0).join(words.lane(1))
            }),
        }
    }

    /// The float that this integer, of the same width, encodes.
    #[expect(clippy::wrong_self_convention, reason = "it is the inverse of `to_bits`, named as for `f32`")]
    pub fn from_bits(self, kind: FloatKind) -> Self {
        let ty = self.ty.with(Element::Float(kind));
        match self.as_bits() {
            _ if self.element() != Element::Int(kind.width()) => {
                self.e.misused(ty, "made a float of other bits")
            }
            Some(bits) => self.e.constant_bits(ty, bits),
            None if !self.e.is_native(ty.element) => self.truncate(32).decode_small(kind),
            None if self.e.is_native(self.element()) => self.bitcast(ty),
            None if kind == FloatKind::F16 => {
                self.truncate(32).map_lanes(|lane| lane.bitcast(NumType::new(ty.element, 2)).lane(0))
            }
            None => self.map_lanes(|lane| self.e.vector(&lane.halves()).bitcast(ty.element.into())),
        }
    }

    /// The same bits as another element of the same width.
    pub fn reinterpret(self, element: Element) -> Self {
        match element {
            _ if element == self.element() => self,
            Element::Float(kind) => self.to_bits().from_bits(kind),
            _ if element.width() == self.width() => self.to_bits(),
            _ => self.e.misused(self.ty.with(element), "reinterpreted a number at another width"),
        }
    }

    /// One `OpBitcast`, or none if it would undo another.
    fn bitcast(self, ty: NumType) -> Self {
        let (value, wanted) = (self.value(), self.e.value_type(ty));
        let source = self.e.read(|m| {
            let cast = m.producer(value).filter(|&op| m.def(op) == spvlower_spirv::op(Opcode::Bitcast))?;
            m.operands(cast).first().copied().filter(|&source| m.type_of(source) == wanted)
        });
        source.map_or_else(
            || self.instruction(Opcode::Bitcast, ty, &[value]),
            |source| self.e.adopt(ty, &[source]),
        )
    }

    /// The nearest float of another kind, ties to even.
    pub fn convert(self, kind: FloatKind) -> Self {
        let (e, to) = (self.e, Element::Float(kind));
        let rounds_to_nearest = e.target().is_kernel() || e.target().has(Capability::RoundingModeRTE);
        match (self.element(), self.as_float()) {
            (Element::Int(_), _) => e.misused(self.ty.with(to), "took an integer for a float"),
            (from, _) if from == to => self,
            (_, Some(known)) => e.constant(self.ty.with(to), known),
            _ if kind.width() >= 32 => self.held_float().convert_natively(to),
            (Element::F32, _) if e.is_native(to) && rounds_to_nearest => self.convert_natively(to),
            (Element::F32, _) if e.is_native(to) => self.round_f32(kind).convert_natively(to),
            (Element::F32, _) => self.round_f32(kind).retyped(to),
            (Element::F64, _) => self.narrow_to_odd().convert(kind),
            _ => self.convert(FloatKind::F32).convert(kind),
        }
    }

    /// [`convert`](Self::convert), where either neighbour will do and the target's own conversion is shorter.
    pub fn convert_loosely(self, kind: FloatKind) -> Self {
        match self.element() {
            Element::F32 if self.e.is_native(Element::Float(kind)) && self.as_bits().is_none() => {
                self.convert_natively(Element::Float(kind))
            }
            _ => self.convert(kind),
        }
    }

    fn convert_natively(self, to: Element) -> Self {
        if self.element() == to {
            self
        } else {
            self.instruction(Opcode::FConvert, self.ty.with(to), &[self.value()])
        }
    }

    /// An f64 as an f32 whose last bit is set if anything was lost. Rounding that further is as rounding the f64.
    pub(crate) fn narrow_to_odd(self) -> Self {
        let near = self.convert_natively(Element::F32);
        let (own, back) = (self.abs(), near.convert_natively(Element::F64).abs());
        let toward_zero = near.to_bits() - back.gt(own).zext(32);
        (toward_zero | own.float_test(Opcode::FOrdNotEqual, back).zext(32)).from_bits(FloatKind::F32)
    }

    /// The float nearest to this signed integer.
    pub fn signed_to_float(self, kind: FloatKind) -> Self {
        self.int_to_float(kind, Extension::Sign)
    }

    /// The float nearest to this unsigned integer.
    pub fn unsigned_to_float(self, kind: FloatKind) -> Self {
        self.int_to_float(kind, Extension::Zero)
    }

    fn int_to_float(self, kind: FloatKind, extension: Extension) -> Self {
        let (ty, width, is_signed) =
            (self.ty.with(Element::Float(kind)), self.width(), extension == Extension::Sign);
        let exact = self
            .as_bits()
            .map(|bits| if is_signed { sign_extend(bits as i64, width).into() } else { bits.into() });
        if let Some(known) = exact.filter(|known: &i128| known.unsigned_abs() < 1 << 53) {
            return self.e.constant(ty, known as f64);
        }
        // An integer that f32 would round is past the range of the other narrow formats.
        let rounds_twice = matches!(kind, FloatKind::BF16 | FloatKind::TF32) && width > 24;
        match kind {
            _ if self.element().float_kind().is_some() => self.e.misused(ty, "took a float for an integer"),
            _ if width == 1 => self.select(self.e.constant(ty, if is_signed { -1 } else { 1 }), 0),
            FloatKind::F64 if self.is_two_words() => {
                let [low, high] = self.resize(64, extension).halves();
                self.e.exactly(|| high.int_to_float(kind, extension) * WORD + low.unsigned_to_float(kind))
            }
            _ if rounds_twice || self.is_two_words() => {
                let kept = if kind == FloatKind::F32 { 32 } else { 24 };
                self.resize(width.next_multiple_of(32), extension)
                    .to_f32_keeping(kept, is_signed)
                    .convert(kind)
            }
            FloatKind::F32 | FloatKind::F64 => {
                let opcode = if is_signed { Opcode::ConvertSToF } else { Opcode::ConvertUToF };
                self.instruction(opcode, ty, &[self.widened(extension).value()])
            }
            _ => self.int_to_float(FloatKind::F32, extension).convert(kind),
        }
    }

    /// Converts the top `kept` significant bits, of which the last is set if any below it is.
    fn to_f32_keeping(self, kept: u32, is_signed: bool) -> Self {
        let magnitude = if is_signed { self.abs() } else { self };
        let lost = ((self.width() - kept) as i32 - magnitude.leading_zeros().truncate(32)).smax(0);
        let top = magnitude >> lost.zext(self.width());
        let sticky = (top << lost.zext(self.width())).ne(magnitude).zext(32);
        let scale = ((lost + FloatKind::F32.format().bias) << 23).from_bits(FloatKind::F32);
        let float = (top.truncate(32) | sticky).unsigned_to_float(FloatKind::F32) * scale;
        if is_signed { float.negated_if(self.slt(0)) } else { float }
    }

    /// This float as a signed integer, rounded toward zero. It is undefined if that does not fit.
    pub fn to_signed(self, width: u32) -> Self {
        self.float_to_int(width, Opcode::ConvertFToS)
    }

    /// This float as an unsigned integer, rounded toward zero. It is undefined if that does not fit.
    pub fn to_unsigned(self, width: u32) -> Self {
        self.float_to_int(width, Opcode::ConvertFToU)
    }

    fn float_to_int(self, width: u32, opcode: Opcode) -> Self {
        let ty = self.ty.with(Element::Int(width));
        let holder = if width == 1 { Element::I32 } else { self.e.settings.holder(ty.element) };
        match (self.element(), self.as_float()) {
            (Element::Int(_), _) => self.e.misused(ty, "took an integer for a float"),
            (_, Some(known)) => self.e.constant_bits(ty, known as i128 as u64),
            (Element::Float(kind), _) if self.e.settings.is_two_words(holder) => {
                let kind = if kind == FloatKind::F64 { kind } else { FloatKind::F32 };
                let (x, magnitude) = (self.convert(kind), self.convert(kind).abs());
                let high = (magnitude * (1.0 / WORD)).to_unsigned(32);
                let low = self.e.exactly(|| magnitude - high.unsigned_to_float(kind) * WORD).to_unsigned(32);
                let whole = low.join(high);
                if opcode == Opcode::ConvertFToS { whole.negated_if(x.lt(0.0)) } else { whole }
                    .truncate(width)
            }
            _ => self.instruction(opcode, ty.with(holder), &[self.value()]).truncate(width),
        }
    }
}
