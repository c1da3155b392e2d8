//! `dense<...>` constants. Their type comes last, so the literals are read first and given meaning afterwards.

use super::Parser;
use super::tokens::{Number, hex_pair};
use crate::*;

#[derive(Default)]
struct Literals {
    numbers: Vec<(usize, Number)>,
    /// The length of the lists at each depth.
    shape: Vec<Option<i64>>,
    /// How deep in lists each element is, and how many numbers it has.
    form: Option<(usize, usize)>,
}

impl Parser<'_> {
    pub(super) fn dense(&mut self) -> Result<Attr> {
        self.dense_typed_by(Self::colon_type)
    }

    /// `dense<...>` of type `ty`, written without the type.
    pub fn dense_of(&mut self, ty: Type) -> Result<Attr> {
        self.dense_typed_by(|_| Ok(ty))
    }

    fn dense_typed_by(&mut self, ty: impl FnOnce(&mut Self) -> Result<Type>) -> Result<Attr> {
        let start = self.at;
        self.expect("dense")?;
        self.expect("<")?;
        let mut literals = Literals::default();
        let hex = self.peek("\"").then(|| self.string()).transpose()?;
        if hex.is_none() && !self.peek(">") {
            self.dense_literal(&mut literals, 0)?;
        }
        self.expect(">")?;
        let ty = ty(self)?;

        let misfit = || self.error_at(start, format!("these elements do not fit {}", self.m.show_type(ty)));
        let (shape, element) = self.m.dense_layout(ty).ok_or_else(misfit)?;
        let count = crate::types::count_elements(shape).ok_or_else(misfit)?;
        let (scalar, parts) = match *self.m.type_kind(element) {
            TypeKind::Complex(part) => (part, 2),
            _ => (element, 1),
        };
        let bits: Vec<u64> = match hex {
            Some(hex) => hex
                .strip_prefix("0x")
                .and_then(|digits| self.unpack(digits, scalar, count))
                .ok_or_else(misfit)?,
            None => literals
                .numbers
                .iter()
                .map(|&(at, number)| self.bits_of(at, number, scalar))
                .collect::<Result<_>>()?,
        };
        let shape = shape.iter().map(|&size| Some(size));
        let whole = bits.len() as u128 == count as u128 * parts as u128;
        let fits = if literals.shape.is_empty() {
            whole || bits.len() == parts
        } else {
            whole && shape.eq(literals.shape)
        };
        if !fits || literals.form.is_some_and(|(_, found)| found != parts) {
            return Err(misfit());
        }
        Ok(self.m.elements_attr(ty, &bits))
    }

    fn dense_literal(&mut self, literals: &mut Literals, depth: usize) -> Result<()> {
        let start = self.at;
        if !self.peek("[") {
            let mut number = |p: &mut Self| {
                literals.numbers.push((p.at, p.scalar_literal()?));
                Ok(())
            };
            let parts: Vec<()> =
                if self.peek("(") { self.list("(", ")", number)? } else { vec![number(self)?] };
            if *literals.form.get_or_insert((depth, parts.len())) != (depth, parts.len()) {
                return Err(self.error_at(start, "this element is not of the form of those before it"));
            }
            return Ok(());
        }
        literals.shape.resize(literals.shape.len().max(depth + 1), None);
        let items: Vec<()> = self.nested(|p| p.list("[", "]", |p| p.dense_literal(literals, depth + 1)))?;
        if *literals.shape[depth].get_or_insert(items.len() as i64) != items.len() as i64 {
            return Err(self.error_at(start, "this list is not as long as those beside it"));
        }
        Ok(())
    }

    /// The elements in these hex digits: little-endian, in whole bytes, except that `i1` takes a bit.
    pub(super) fn unpack(&self, digits: &str, scalar: Type, count: i64) -> Option<Vec<u64>> {
        let pairs = digits.as_bytes().chunks(2);
        let bytes: Vec<u8> = pairs.map(|pair| hex_pair(pair[0], *pair.get(1)?)).collect::<Option<_>>()?;
        let width = if scalar == Type::INDEX { 64 } else { self.m.bit_width(scalar)? };
        if width == 1 {
            let bits = bytes.iter().flat_map(|byte| (0..8).map(move |bit| u64::from(byte >> bit & 1)));
            let is_splat = count > 8 && matches!(bytes[..], [0 | 0xFF]);
            return Some(bits.take(if is_splat { 1 } else { count as usize }).collect());
        }
        let size = width.div_ceil(8) as usize;
        let little_endian =
            |element: &[u8]| element.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let sound = (1..=8).contains(&size) && bytes.len().is_multiple_of(size);
        sound.then(|| bytes.chunks(size).map(little_endian).collect())
    }
}
