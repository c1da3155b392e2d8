//! The elements of a constant as bytes: little-endian, each scalar in as few whole bytes as hold it.

use crate::*;

/// The hex digits that open a resource, which give its alignment.
const HEADER_DIGITS: usize = 8;

/// What a constant of some type is made of.
#[derive(Clone, Copy)]
pub(crate) struct Packing {
    pub scalar: Type,
    /// The scalars in an element: two if it is complex.
    pub parts: usize,
    /// The scalars in the whole.
    pub total: u128,
    /// The bits of a scalar, if it is a number of up to 64.
    pub width: Option<u32>,
}

impl Packing {
    pub fn of(m: &Module, ty: Type) -> Option<Self> {
        let (shape, element) = m.dense_layout(ty)?;
        let (scalar, parts) = match *m.type_kind(element) {
            TypeKind::Complex(part) => (part, 2),
            _ => (element, 1),
        };
        let width = if scalar == Type::INDEX { Some(64) } else { m.bit_width(scalar) };
        let total = types::count_elements(shape)? as u128 * parts as u128;
        Some(Self { scalar, parts, total, width: width.filter(|width| (1..=64).contains(width)) })
    }

    /// The bytes of a scalar.
    fn size(&self) -> usize {
        self.width.unwrap_or(64).div_ceil(8) as usize
    }

    /// Whether so many scalars are all the elements, or one for a splat.
    pub fn fits(&self, scalars: usize) -> bool {
        scalars as u128 == self.total || scalars == self.parts
    }

    /// Whether the hex string of a `dense` literal gives each `i1` a byte, as MLIR does after 22.
    pub fn has_wide_bools(&self, hex: &[u8]) -> bool {
        self.width == Some(1) && self.total > 1 && hex.len() as u128 == 2 + 2 * self.total
    }

    /// The elements in the hex string of a `dense` literal, if they fit.
    pub fn read_literal(&self, hex: &[u8]) -> Option<Vec<u8>> {
        let mut bytes = decode_hex(hex, 0)?;
        if self.width == Some(1) && !self.has_wide_bools(hex) {
            let is_splat = self.total > 8 && matches!(bytes[..], [0 | 0xFF]);
            let count = if is_splat { self.parts } else { self.total.try_into().ok()? };
            let bits = bytes.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1));
            bytes = bits.take(count).collect();
        }
        self.trimmed(bytes).filter(|bytes| self.fits(bytes.len() / self.size()))
    }

    /// The elements in the hex string of a resource, if they fit. A resource is never a splat.
    pub fn read_resource(&self, hex: &[u8]) -> Option<Vec<u8>> {
        let bytes = self.trimmed(decode_hex(hex, HEADER_DIGITS)?)?;
        ((bytes.len() / self.size()) as u128 == self.total).then_some(bytes)
    }

    /// Clears the bits above each scalar, provided that `bytes` holds whole ones.
    fn trimmed(&self, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let (size, spare) = (self.size(), self.width?.wrapping_neg() % 8);
        if spare != 0 {
            bytes.chunks_exact_mut(size).for_each(|scalar| scalar[size - 1] &= u8::MAX >> spare);
        }
        bytes.len().is_multiple_of(size).then_some(bytes)
    }

    /// Appends one scalar.
    pub fn push(&self, bytes: &mut Vec<u8>, bits: u64) {
        let bits = zero_extend(bits as i64, self.width.unwrap_or(64));
        bytes.extend_from_slice(&bits.to_le_bytes()[..self.size()]);
    }

    /// The bits of each scalar in `bytes`.
    pub fn unpack(&self, bytes: &[u8]) -> Vec<u64> {
        let little_endian = |scalar: &[u8]| scalar.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks(self.size()).map(little_endian).collect()
    }
}

/// The bytes in `0x...`, after the first `skipped` digits.
fn decode_hex(hex: &[u8], skipped: usize) -> Option<Vec<u8>> {
    let digits = hex.strip_prefix(b"0x")?.get(skipped..)?;
    // The decoder would take a second prefix.
    digits
        .get(..2)
        .is_none_or(|first| first[1].is_ascii_hexdigit())
        .then(|| const_hex::decode(digits).ok())?
}
