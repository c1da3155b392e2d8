//! Narrow scalars as the fields of a word. Taking a word apart and putting it together see through each other.

use rustc_hash::FxHashMap;
use spvlower_ir::{Attrs, Value};
use spvlower_spirv::{Opcode, op};

use super::{Extension, Held, IntoNum, Num, Nums, splat_bits};
use crate::profile::{Element, NumType};

/// By a word that was shifted down, the field that it was shifted for.
#[derive(Default)]
pub(crate) struct Fields(FxHashMap<Value, Field>);

/// Some bits that lie wholly inside a word.
#[derive(Clone, Copy)]
struct Field {
    word: Value,
    offset: Value,
    bits: u32,
}

impl<'e> Num<'e> {
    /// This `i32`, shifted so that the `bits` from `offset` on are its lowest. They may not run past its end.
    pub(crate) fn field_at(self, offset: impl IntoNum<'e>, bits: u32) -> Self {
        let offset = offset.into_num(self);
        let shifted = self >> offset;
        if let (Held::One(value), false) = (shifted.held(), shifted.is_same(self)) {
            let field = Field { word: self.value(), offset: offset.value(), bits };
            self.e.shared(|_, lowering| lowering.fields.0.insert(value, field));
        }
        shifted
    }

    /// The scalars of 8 or 16 bits that this word holds, from its low bits up. A wider `scalar` is the number itself.
    pub(crate) fn fields(self, scalar: Element) -> Nums<'e> {
        let bits = scalar.width();
        match bits {
            32.. => Nums::from_slice(&[self]),
            _ if self.e.is_native(scalar) => {
                self.bitcast(NumType::new(scalar, 32 / bits as usize)).each_lane().collect()
            }
            _ => (0..32).step_by(bits as usize).map(|at| self.field_at(at, bits).truncate(bits)).collect(),
        }
    }

    /// The inverse of [`fields`](Self::fields).
    pub(crate) fn word_of(fields: &[Self]) -> Self {
        let (e, first) = (fields[0].e, fields[0]);
        if first.width() >= 32 {
            return first;
        } else if e.is_native(first.element()) {
            return e.vector(fields).bitcast(Element::I32.into());
        }
        let placed = (0u32..).zip(fields).map(|(at, field)| field.zext_masked(32) << (at * first.width()));
        Self::whole_word(fields)
            .unwrap_or_else(|| placed.fold(e.constant(Element::I32, 0), |word, field| word | field))
    }

    /// The word whose fields these are, all of them and in order.
    fn whole_word(fields: &[Self]) -> Option<Self> {
        let (e, Held::One(word)) = (fields[0].e, fields[0].held()) else { return None };
        let is_in_place = |(at, field): (u64, &Self)| {
            field.known_field().is_some_and(|own| {
                own.word == word
                    && e.read(|m| splat_bits(m, own.offset)) == Some(at * u64::from(field.width()))
            })
        };
        (1..).zip(&fields[1..]).all(is_in_place).then(|| e.adopt(Element::I32, &[word]))
    }

    fn known_field(self) -> Option<Field> {
        let Held::One(value) = self.held() else { return None };
        let field = self.e.shared(|_, lowering| lowering.fields.0.get(&value).copied());
        field.filter(|field| self.width() <= field.bits)
    }

    /// An emulated integer of under 32 bits as an `i32`, by one extraction for each lane, if it was shifted out of a word.
    pub(super) fn extracted(self, extension: Extension) -> Option<Self> {
        let e = self.e;
        let is_gathered = e.read(|m| {
            m.producer(self.value()).is_some_and(|made| m.def(made) == op(Opcode::CompositeConstruct))
        });
        if self.lanes() > 1 {
            let has_fields = is_gathered && self.each_lane().any(|lane| lane.known_field().is_some());
            return has_fields.then(|| self.map_lanes(|lane| lane.widened(extension)));
        }
        let (field, count) = (self.known_field()?, e.constant(Element::I32, self.width()).value());
        let opcode =
            if extension == Extension::Sign { Opcode::BitFieldSExtract } else { Opcode::BitFieldUExtract };
        Some(self.made(op(opcode), Element::I32.into(), &[field.word, field.offset, count], Attrs::EMPTY))
    }
}
