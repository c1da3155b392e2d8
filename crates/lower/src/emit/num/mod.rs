//! Numbers of any source type on any target. Every emulation is here, so that no pattern need know of one.
//!
//! | Source | Where the target lacks it |
//! |---|---|
//! | `i1` | always a `bool` |
//! | 2 to 31 bits | an `i32` whose upper bits are unspecified; the op that reads them extends first |
//! | 33 to 64 bits | likewise in an `i64`, which without `Int64` is two `i32` values, the low word first |
//! | `f16`, `bf16` and smaller floats | an `f32` with exactly that value, rounded again after each op |
//!
//! A constant with the same number in every lane stays a number here until an instruction needs it, so it folds.

mod bits;
mod cast;
mod combine;
mod division;
mod fields;
mod float;
mod integer;
mod lanes;
mod operators;
mod packed;
mod quotient;
mod range;
mod resize;
mod rounding;
mod small_float;

mod words;

pub(crate) use fields::Fields;
pub(crate) use float::Strictness;
pub use operators::{IntoNum, Literal};
pub(super) use packed::WideNumbers;
pub(crate) use range::Origins;
pub use resize::Extension;
pub(crate) use resize::Extensions;
pub(crate) use small_float::Encodings;
use smallvec::SmallVec;
use spvlower_ir::{AttrKind, Attrs, FloatKind, Module, OpDef, Value, Values};
use spvlower_spirv::{Cl, Gl, Opcode};

use super::Emitter;
use crate::profile::{Element, NumType};

/// A short list of numbers.
pub type Nums<'e> = SmallVec<[Num<'e>; 4]>;

/// An integer or a float of one to four lanes, with the operators and methods that emit code on it.
///
/// The other operand may be a literal, or a scalar beside a vector. Integers have no sign: `>>` shifts zeros in, and
/// methods such as [`sdiv`](Self::sdiv) and [`ult`](Self::ult) say how they read the top bit. What the source leaves
/// undefined, such as a division by zero or a shift by the width, is undefined here too.
#[derive(Clone, Copy)]
pub struct Num<'e> {
    e: Emitter<'e>,
    packed: packed::Packed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Held {
    /// The encoding of every lane, with zeros above its width.
    Splat(u64),
    One(Value),
    Words(Value, Value),
}

impl<'e> Num<'e> {
    #[inline]
    pub(crate) fn splat_of(e: Emitter<'e>, ty: NumType, bits: u64) -> Self {
        Self::new(e, ty, Held::Splat(bits))
    }

    /// The number that these values hold, which is known again if they are constants.
    #[inline]
    pub(crate) fn of(e: Emitter<'e>, ty: NumType, low: Value, high: Option<Value>) -> Self {
        let known = e.read(|m| match high {
            None => splat_bits(m, low),
            Some(high) => Some(splat_bits(m, low)? & u64::from(u32::MAX) | splat_bits(m, high)? << 32),
        });
        match known.and_then(|held| e.source_bits(ty.element(), held)) {
            Some(bits) => e.constant_bits(ty, bits),
            None => Self::new(e, ty, high.map_or(Held::One(low), |high| Held::Words(low, high))),
        }
    }

    /// [`Emitter::adopt`], for a scalar in one value and a caller that has the module at hand.
    #[inline(always)]
    pub(crate) fn in_module(e: Emitter<'e>, m: &Module, ty: NumType, value: Value) -> Self {
        let known = splat_bits(m, value).and_then(|held| e.source_bits(ty.element(), held));
        known.map_or(Self::new(e, ty, Held::One(value)), |bits| e.constant_bits(ty, bits))
    }

    /// The emitter that it was made with.
    #[inline]
    pub fn emitter(self) -> Emitter<'e> {
        self.e
    }

    /// What each lane is.
    #[inline]
    pub fn element(self) -> Element {
        self.ty().element()
    }

    /// The size of a lane in bits.
    #[inline]
    pub fn width(self) -> u32 {
        self.ty().element().width()
    }

    /// The number of lanes.
    #[inline]
    pub fn lanes(self) -> usize {
        self.ty().lanes()
    }

    /// A constant of the same type.
    #[inline]
    pub fn like(self, value: impl Literal) -> Self {
        self.e.constant(self.ty(), value)
    }

    /// The encoding of every lane, if that is one constant.
    #[inline]
    pub fn as_bits(self) -> Option<u64> {
        match self.held() {
            Held::Splat(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether the two are known to be the same number, bit for bit.
    #[inline]
    pub fn is_same(self, other: Self) -> bool {
        self.ty() == other.ty() && self.held() == other.held()
    }

    /// The SPIR-V values that hold it: one, or the low and the high word of a wide integer.
    #[inline]
    pub fn values(self) -> Values {
        match self.held() {
            Held::Words(low, high) => Values::from_slice(&[low, high]),
            Held::Splat(_) if self.is_two_words() => self.halves().map(Self::value).into_iter().collect(),
            _ => Values::from_slice(&[self.value()]),
        }
    }

    /// The SPIR-V value that holds it. For an integer in two words it is the low one.
    #[inline]
    pub fn value(self) -> Value {
        match self.held() {
            Held::One(value) | Held::Words(value, _) => value,
            Held::Splat(bits) => {
                self.e.splat_value(self.e.value_type(self.ty()), self.e.held_bits(self.element(), bits)[0])
            }
        }
    }

    /// Applies an instruction of GLSL.std.450 or of OpenCL.std, whichever the target has, to this number and
    /// `others`, for a result of the same type. An emulated float is rounded afterwards; an integer must be of a
    /// type that the target has.
    pub fn extended(self, gl: Gl, cl: Cl, others: &[Self]) -> Self {
        let def =
            if self.e.consumer().has_opencl_std() { spvlower_spirv::cl(cl) } else { spvlower_spirv::gl(gl) };
        self.apply(def, others)
    }

    /// [`extended`](Self::extended), for any instruction that takes only values.
    pub fn apply(self, def: &'static OpDef, others: &[Self]) -> Self {
        if self.element().float_kind().is_none() && !self.e.is_native(self.element()) {
            return self.e.misused(self.ty(), "applied an instruction to an emulated integer");
        }
        let lanes = others.iter().fold(self.lanes(), |lanes, other| lanes.max(other.lanes()));
        let operands: Values =
            std::iter::once(&self).chain(others).map(|num| num.splat(lanes).value()).collect();
        self.made(def, NumType::new(self.element(), lanes), &operands, self.as_written()).rounded()
    }

    /// `then` where this `i1` holds, and else `otherwise`. One of them may be a literal.
    pub fn select(self, then: impl IntoNum<'e>, otherwise: impl IntoNum<'e>) -> Self {
        let Some(like) = then.as_num().or(otherwise.as_num()).filter(|_| self.element() == Element::BOOL)
        else {
            return self
                .e
                .misused(self.ty(), "selected between two literals, or by something other than an i1");
        };
        let (then, otherwise) = then.into_num(like).paired(otherwise);
        let lanes = self.lanes().max(then.lanes());
        let (then, otherwise) = (then.splat(lanes), otherwise.splat(lanes));
        match (self.held(), then.held(), otherwise.held()) {
            (Held::Splat(0), ..) => otherwise,
            (Held::Splat(_), ..) => then,
            _ if then.is_same(otherwise) => then,
            (_, Held::Splat(1), _) if then.element() == Element::BOOL => self | otherwise,
            (.., Held::Splat(0)) if then.element() == Element::BOOL => self & then,
            _ if then.is_two_words() => {
                let (condition, [a, b], [c, d]) = (self.splat(lanes), then.halves(), otherwise.halves());
                condition.select(a, c).join(condition.select(b, d)).retyped(then.element())
            }
            _ => {
                // Before SPIR-V 1.4 a vector needs a condition for each lane.
                let condition = if self.e.target().version().minor() < 4 { self.splat(lanes) } else { self };
                let operands = [condition.value(), then.value(), otherwise.value()];
                self.instruction(Opcode::Select, then.ty(), &operands).noted_as_both(then, otherwise)
            }
        }
    }

    /// This number and `other`, with one type.
    #[inline(always)]
    fn paired(self, other: impl IntoNum<'e>) -> (Self, Self) {
        let other = other.into_num(self);
        if self.ty() == other.ty() { (self, other) } else { self.paired_with_unlike(other) }
    }

    #[inline(never)]
    fn paired_with_unlike(self, other: Self) -> (Self, Self) {
        if self.element() != other.element() {
            return (self, self.e.misused(self.ty(), "mixed numbers of two types"));
        }
        let lanes = self.lanes().max(other.lanes());
        (self.splat(lanes), other.splat(lanes))
    }

    #[inline]
    fn is_two_words(self) -> bool {
        self.e.profile().is_two_words(self.element())
    }

    #[inline]
    fn promoted(self) -> Element {
        self.e.profile().promoted(self.element())
    }

    /// The same values, taken for another element that is held in the same way.
    #[inline]
    fn retyped(self, element: Element) -> Self {
        let ty = self.ty().with(element);
        match (self.held(), self.element(), element) {
            (Held::Splat(bits), Element::Float(from), Element::Float(to)) if from != to => {
                self.e.constant(ty, from.decode(bits))
            }
            (Held::Splat(bits), ..) => self.e.constant_bits(ty, bits),
            _ => self.with_type(ty),
        }
    }

    #[inline]
    fn instruction(self, opcode: Opcode, ty: NumType, operands: &[Value]) -> Self {
        self.made(spvlower_spirv::op(opcode), ty, operands, Attrs::EMPTY)
    }

    #[inline]
    fn made(self, def: &'static OpDef, ty: NumType, operands: &[Value], attrs: Attrs) -> Self {
        Self::new(self.e, ty, Held::One(self.e.op(def, self.e.value_type(ty), operands, attrs)))
    }
}

#[inline(always)]
fn splat_bits(m: &Module, value: Value) -> Option<u64> {
    match *m.attr_kind(m.constant(value)?) {
        AttrKind::Int(_, bits) => Some(bits as u64),
        AttrKind::Float(_, bits) => Some(bits),
        AttrKind::Dense(_, ref lanes) if lanes.len() == 1 => Some(lanes[0]),
        _ => None,
    }
}

impl Emitter<'_> {
    /// The bits of the value, or of the two, that hold the `element` encoded by `bits`.
    #[inline]
    pub(crate) fn held_bits(self, element: Element, bits: u64) -> [u64; 2] {
        match element {
            Element::Float(kind) if !self.is_native(element) => [small_float::widen(kind, bits).into(), 0],
            _ if self.profile().is_two_words(element) => [bits & u64::from(u32::MAX), bits >> 32],
            _ => [bits, 0],
        }
    }

    /// The inverse of [`held_bits`](Self::held_bits). An emulated NaN is left alone, to keep its payload.
    #[inline]
    fn source_bits(self, element: Element, held: u64) -> Option<u64> {
        match element {
            Element::Float(kind) if !self.is_native(element) => Some(FloatKind::F32.decode(held))
                .filter(|value| !value.is_nan())
                .map(|value| kind.encode(value)),
            _ => Some(held),
        }
    }
}
