//! Conversions between integers and floats, between floats, and between a float and its bits.

use spvlower_dialects::arith::Rounding;
use spvlower_ir::{Attrs, FloatKind, sign_extend};
use spvlower_spirv::{Decoration, FPRoundingMode, Opcode, decorated};

use super::{Extension, Num};
use crate::profile::{Element, NumType};

const WORD: f64 = (1u64 << 32) as f64;

impl<'e> Num<'e> {
    /// The encoding of a float, as an integer of its width. An integer stays as it is.
    pub fn to_bits(self) -> Self {
        let Element::Float(kind) = self.element() else { return self };
        let ty = self.ty().with(Element::Int(kind.width()));
        match self.as_bits() {
            Some(bits) => self.e.constant_bits(ty, bits),
            None if !self.e.is_native(self.element()) => self.encode_small(kind).truncate(kind.width()),
            None if self.e.is_native(ty.element()) => self.bitcast(ty),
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
    pub fn from_bits(self, kind: FloatKind) -> Self {
        let ty = self.ty().with(Element::Float(kind));
        match self.as_bits() {
            _ if self.element() != Element::Int(kind.width()) => {
                self.e.misused(ty, "made a float of other bits")
            }
            Some(bits) => self.e.constant_bits(ty, bits),
            None if !self.e.is_native(ty.element()) => self.truncate(32).decode_small(kind),
            None if self.e.is_native(self.element()) => self.bitcast(ty),
            None if kind == FloatKind::F16 => {
                self.truncate(32).map_lanes(|lane| lane.bitcast(NumType::new(ty.element(), 2)).lane(0))
            }
            None => self.map_lanes(|lane| self.e.vector(&lane.halves()).bitcast(ty.element().into())),
        }
    }

    /// The same bits as another element of the same width.
    pub fn reinterpret(self, element: Element) -> Self {
        match element {
            _ if element == self.element() => self,
            Element::Float(kind) => self.to_bits().from_bits(kind),
            _ if element.width() == self.width() => self.to_bits(),
            _ => self.e.misused(self.ty().with(element), "reinterpreted a number at another width"),
        }
    }

    /// One `OpBitcast`, or none if it would undo another.
    pub(super) fn bitcast(self, ty: NumType) -> Self {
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
        self.convert_rounding(kind, Rounding::NearestEven)
    }

    /// The float of another kind that `mode` picks.
    pub fn convert_rounding(self, kind: FloatKind, mode: Rounding) -> Self {
        let (e, ty) = (self.e, self.ty().with(Element::Float(kind)));
        let Element::Float(from) = self.element() else {
            return e.misused(ty, "took an integer for a float");
        };
        let wide = || self.convert_exactly(if from == FloatKind::F64 { from } else { FloatKind::F32 });
        match self.as_float() {
            _ if from == kind => self,
            Some(known) if mode == Rounding::NearestEven => e.constant(ty, known),
            _ if kind.holds_all(from) => self.convert_exactly(kind),
            _ if from == FloatKind::F64 && kind == FloatKind::F8E8M0FNU => {
                self.narrow_to_odd().convert_rounding(kind, mode)
            }
            _ => match self.native_rounding(ty.element(), mode) {
                Some(attrs) => self.made(spvlower_spirv::op(Opcode::FConvert), ty, &[wide().value()], attrs),
                None => wide().round_to(kind, mode).convert_exactly(kind),
            },
        }
    }

    /// The decoration with which `OpFConvert` rounds as `mode` says, if it can. On Vulkan it rounds either way,
    /// unless the kernel asks for nearest.
    fn native_rounding(self, to: Element, mode: Rounding) -> Option<Attrs> {
        let has_every_mode = self.e.consumer().has_ieee_floats;
        let mode = match mode {
            _ if !self.e.is_native(to) => return None,
            // From f64 to f16, lavapipe gets ties wrong even then.
            _ if !has_every_mode && self.width() > 2 * to.width() => return None,
            Rounding::NearestEven => return self.e.profile().converts_to_nearest.then(|| self.as_written()),
            _ if !has_every_mode => return None,
            Rounding::Downward => FPRoundingMode::RTN,
            Rounding::Upward => FPRoundingMode::RTP,
            Rounding::TowardZero => FPRoundingMode::RTZ,
            Rounding::NearestAway => return None,
        };
        Some(self.e.build(|b| decorated(b, Attrs::EMPTY, Decoration::FPRoundingMode, &[mode as u32])))
    }

    /// [`convert`](Self::convert), where either neighbour will do and the target's own conversion is shorter.
    pub fn convert_loosely(self, kind: FloatKind) -> Self {
        let is_native = self.element().float_kind().is_some() && self.e.is_native(Element::Float(kind));
        if is_native { self.convert_exactly(kind) } else { self.convert(kind) }
    }

    /// [`convert`](Self::convert), for a number that `kind` has.
    pub(super) fn convert_exactly(self, kind: FloatKind) -> Self {
        let to = Element::Float(kind);
        match self.as_float() {
            _ if self.element() == to => self,
            Some(known) => self.e.constant(self.ty().with(to), known),
            None => self.held_float().convert_natively(self.e.profile().promoted(to)).retyped(to),
        }
    }

    fn convert_natively(self, to: Element) -> Self {
        if self.element() == to { self } else { self.conversion(Opcode::FConvert, self.ty().with(to)) }
    }

    /// One instruction that converts to or from a float. Undecorated, a driver may cancel it against its inverse.
    fn conversion(self, opcode: Opcode, ty: NumType) -> Self {
        let attrs = match (self.element(), ty.element()) {
            // In the source a float that does not fit gives poison, which is harmless until it is used.
            (Element::Float(_), Element::Int(_)) if self.e.consumer().traps_on_conversion => {
                self.e.build(|b| decorated(b, Attrs::EMPTY, Decoration::SaturatedConversion, &[]))
            }
            (Element::Float(_), _) if ty.element() != Element::F64 => self.as_written(),
            _ => self.e.constant_bits(ty, 0).as_written(),
        };
        self.made(spvlower_spirv::op(opcode), ty, &[self.value()], attrs)
    }

    /// An f64 as an f32 whose last bit is set if anything was lost. Rounding that further is as rounding the f64.
    fn narrow_to_odd(self) -> Self {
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
            (self.ty().with(Element::Float(kind)), self.width(), extension == Extension::Sign);
        let exact = self
            .as_bits()
            .map(|bits| if is_signed { sign_extend(bits as i64, width).into() } else { bits.into() });
        if let Some(known) = exact.filter(|known: &i128| known.unsigned_abs() < 1 << 53) {
            return self.e.constant(ty, known as f64);
        }
        // An integer that f32 would round is past the range of the other narrow formats.
        let rounds_twice =
            matches!(kind, FloatKind::BF16 | FloatKind::TF32 | FloatKind::F8E8M0FNU) && width > 24;
        match kind {
            _ if self.element().float_kind().is_some() => self.e.misused(ty, "took a float for an integer"),
            _ if width == 1 => self.select(self.e.constant(ty, if is_signed { -1 } else { 1 }), 0),
            FloatKind::F64 if self.is_two_words() => {
                let [low, high] = self.resize(64, extension).halves();
                self.e.exactly(|| high.int_to_float(kind, extension) * WORD + low.unsigned_to_float(kind))
            }
            FloatKind::F32 if self.is_two_words() => self.resize(64, extension).words_to_f32(extension),
            _ if rounds_twice => {
                self.resize(width.next_multiple_of(32), extension).to_odd_f32(is_signed).convert(kind)
            }
            FloatKind::F32 | FloatKind::F64 => {
                let opcode = if is_signed { Opcode::ConvertSToF } else { Opcode::ConvertUToF };
                self.widened(extension).conversion(opcode, ty)
            }
            FloatKind::F16 | FloatKind::BF16 if width <= kind.format().fraction_bits + 1 => {
                self.int_to_float(FloatKind::F32, extension).convert_exactly(kind)
            }
            _ => self.int_to_float(FloatKind::F32, extension).convert(kind),
        }
    }

    /// An i64 as the sum of two exact f32s, which rounds once. One of over 48 bits first gathers its lowest 16 in one.
    fn words_to_f32(self, extension: Extension) -> Self {
        let is_signed = extension == Extension::Sign;
        let shift = |x: Self, bits: u32| if is_signed { x.sar(bits) } else { x >> bits };
        let [low, high] = self.halves();
        let is_short = (high + if is_signed { 1 << 15 } else { 0 }).ult(1 << 16);
        let short = is_short.select(self, shift(self, 16) | (low & 0xFFFF).ne(0).zext(64));
        let upper = shift(short, 24).truncate(32).int_to_float(FloatKind::F32, extension);
        let lower = (short.truncate(32) & 0xFF_FFFF).unsigned_to_float(FloatKind::F32);
        self.e.exactly(|| (upper * (1 << 24) + lower) * is_short.select(upper.like(1), 1 << 16))
    }

    /// Converts as many significant bits as an f32 has, of which the last is set if any below it is.
    fn to_odd_f32(self, is_signed: bool) -> Self {
        let magnitude = if is_signed { self.abs() } else { self };
        let lost =
            ((self.width() - f32::MANTISSA_DIGITS) as i32 - magnitude.leading_zeros().truncate(32)).smax(0);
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
        let ty = self.ty().with(Element::Int(width));
        let promoted = if width == 1 { Element::I32 } else { self.e.profile().promoted(ty.element()) };
        match (self.element(), self.as_float()) {
            (Element::Int(_), _) => self.e.misused(ty, "took an integer for a float"),
            (_, Some(known)) => self.e.constant_bits(ty, known as i128 as u64),
            (Element::Float(kind), _) if self.e.profile().is_two_words(promoted) => {
                let kind = if kind == FloatKind::F64 { kind } else { FloatKind::F32 };
                let (x, magnitude) = (self.convert(kind), self.convert(kind).abs());
                let high = (magnitude * (1.0 / WORD)).to_unsigned(32);
                let low = self.e.exactly(|| magnitude - high.unsigned_to_float(kind) * WORD).to_unsigned(32);
                let whole = low.join(high);
                if opcode == Opcode::ConvertFToS { whole.negated_if(x.lt(0.0)) } else { whole }
                    .truncate(width)
            }
            _ => self.conversion(opcode, ty.with(promoted)).truncate(width),
        }
    }
}
