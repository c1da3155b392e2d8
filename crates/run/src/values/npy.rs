//! NumPy's `.npy` files.

use std::io::{self, Write};

use py_literal::Value;
use spvlower::dialects::eval::NumberType;
use spvlower::ir::{FloatKind, zero_extend};

use super::Array;
use crate::reference::types::Scalar;

const MAGIC: &[u8] = b"\x93NUMPY";

/// Why bytes are no array.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NpyError {
    /// They do not start with a header.
    #[error("it is no .npy file: {0}")]
    Header(String),
    /// Its items are no numbers of up to 64 bits. This is their `descr`.
    #[error("it holds items of type {0}, and not integers, floats, complex numbers or booleans")]
    Type(String),
    /// It is shorter than its shape says.
    #[error("it ends before the last of its items")]
    Truncated,
}

/// The type that `scalar` travels as: itself, or if NumPy lacks it the smallest unsigned integer that holds its bits.
pub(super) fn carrier(scalar: Scalar) -> Scalar {
    match scalar.number {
        NumberType::Int(1 | 8 | 16 | 32 | 64)
        | NumberType::Float(FloatKind::F16 | FloatKind::F32 | FloatKind::F64) => scalar,
        other => Scalar {
            is_unsigned: true,
            ..Scalar::new(NumberType::Int(other.width().next_power_of_two().max(8)))
        },
    }
}

/// The text of the header, and the items that follow it.
fn split(file: &[u8]) -> Result<(&str, &[u8]), NpyError> {
    let (length, rest) = match file.strip_prefix(MAGIC) {
        Some([1, 0, a, b, rest @ ..]) => (u16::from_le_bytes([*a, *b]).into(), rest),
        Some([2 | 3, 0, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Err(NpyError::Header("it does not start with \\x93NUMPY and version 1, 2 or 3".into())),
    };
    rest.split_at_checked(length as usize)
        .and_then(|(header, items)| Some((str::from_utf8(header).ok()?, items)))
        .ok_or_else(|| NpyError::Header("its header is cut short, or is no text".into()))
}

/// Refuses a header that would make the parser nest, allocate or multiply without bound. No plain array has such a one.
fn screen(header: &str) -> Result<(), NpyError> {
    if header.matches(['(', '[', '{']).count() > 2 {
        return Err(NpyError::Type("record".into()));
    }
    let sizes = header
        .split(['(', ')'])
        .nth(1)
        .unwrap_or_default()
        .split(',')
        .map(str::trim)
        .filter(|size| !size.is_empty());
    let count =
        sizes.map(str::parse::<u64>).try_fold(1u64, |count, size| count.checked_mul(size.ok()?.max(1)));
    match count.filter(|_| header.contains('(')) {
        Some(_) => Ok(()),
        None => Err(NpyError::Header("its shape is no tuple of sizes that a file can have".into())),
    }
}

/// The `descr`, the `fortran_order` and the `shape` that a header has.
fn fields(header: &Value) -> Option<(&Value, bool, Vec<usize>)> {
    let entries = header.as_dict()?;
    let field = |name| {
        entries.iter().rfind(|(key, _)| key.as_string().is_some_and(|key| key == name)).map(|entry| &entry.1)
    };
    let sizes = field("shape")?.as_tuple()?.iter().map(|size| size.as_integer()?.try_into().ok());
    Some((field("descr")?, field("fortran_order")?.as_boolean()?, sizes.collect::<Option<_>>()?))
}

/// The scalar of a NumPy type such as `<f4`, whether it is complex, and whether it is big-endian.
fn item_type(descr: &Value) -> Option<(Scalar, bool, bool)> {
    let (order, code) = descr.as_string()?.split_at_checked(1)?;
    let number = match code {
        "b1" => NumberType::Int(1),
        "i1" | "u1" => NumberType::Int(8),
        "i2" | "u2" => NumberType::Int(16),
        "i4" | "u4" => NumberType::Int(32),
        "i8" | "u8" => NumberType::Int(64),
        "f2" => NumberType::Float(FloatKind::F16),
        "f4" | "c8" => NumberType::Float(FloatKind::F32),
        "f8" | "c16" => NumberType::Float(FloatKind::F64),
        _ => return None,
    };
    let has_order = matches!(order, "<" | ">") || (order == "|" && number.width() <= 8);
    let scalar = Scalar { is_unsigned: code.starts_with('u'), ..Scalar::new(number) };
    has_order.then_some((scalar, code.starts_with('c'), order == ">"))
}

impl Array {
    /// Reads the bytes of a `.npy` file, in either byte order, and in C's order or Fortran's.
    pub fn from_npy(file: &[u8]) -> Result<Self, NpyError> {
        let (header, file) = split(file)?;
        screen(header)?;
        let header = header.strip_suffix('\n').unwrap_or(header).parse::<Value>();
        let header = header.map_err(|error| NpyError::Header(error.to_string()))?;
        let (descr, is_fortran, shape) = fields(&header).ok_or_else(|| {
            NpyError::Header("its header needs `descr`, `fortran_order` and `shape`".into())
        })?;
        let (scalar, is_complex, is_big_endian) =
            item_type(descr).ok_or_else(|| NpyError::Type(descr.to_string()))?;
        let (parts, bytes) = (1 + usize::from(is_complex), usize::from(scalar.stored_bits / 8));
        let count = shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
        let count =
            count.filter(|&count| count <= file.len() / (parts * bytes)).ok_or(NpyError::Truncated)?;

        // Where in the file the item lies that comes at `place` in row-major order.
        let stored_place = |mut place: usize| match is_fortran {
            false => place,
            true => shape.iter().rev().fold(0, |stored, &size| {
                let index = place % size;
                place /= size;
                stored * size + index
            }),
        };
        let read = |at: usize| {
            let (own, join) =
                (file[at * bytes..][..bytes].iter(), |bits: u64, &byte: &u8| bits << 8 | u64::from(byte));
            scalar.number.wrap(if is_big_endian { own.fold(0, join) } else { own.rfold(0, join) })
        };
        let scalars = (0..count).flat_map(|place| (0..parts).map(move |part| (place, part)));
        let scalars = scalars.map(|(place, part)| read(stored_place(place) * parts + part)).collect();
        Ok(Self { scalar, is_complex, shape, scalars })
    }

    /// Writes it as a `.npy` file. A complex number whose parts NumPy lacks becomes a last dimension of 2.
    pub fn write_npy(&self, mut out: impl Write) -> io::Result<()> {
        let carrier = carrier(self.scalar);
        let bytes = usize::from(carrier.stored_bits / 8);
        let is_complex =
            self.is_complex && matches!(carrier.number, NumberType::Float(FloatKind::F32 | FloatKind::F64));
        let descr = match carrier.number {
            NumberType::Int(1) => "|b1".into(),
            _ if is_complex => format!("<c{}", 2 * bytes),
            NumberType::Float(_) => format!("<f{bytes}"),
            NumberType::Int(_) => format!("<{}{bytes}", if carrier.is_unsigned { 'u' } else { 'i' }),
        };
        let parts = (self.is_complex && !is_complex).then_some(2);
        let shape: String = self.shape.iter().copied().chain(parts).map(|size| format!("{size}, ")).collect();
        let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
        // Spaces and a line break end the header, so that the items start at a multiple of 64 bytes.
        let (version, before) = ([1, 0], MAGIC.len() + 4);
        let length = (before + header.len() + 1).next_multiple_of(64) - before;
        let stated = u16::try_from(length).map_err(io::Error::other)?.to_le_bytes();
        out.write_all(&[MAGIC, &version, &stated].concat())?;
        writeln!(out, "{header:0$}", length - 1)?;
        for piece in self.scalars.chunks(1 << 14) {
            let item = |&bits: &u64| {
                zero_extend(bits as i64, self.scalar.number.width()).to_le_bytes().into_iter().take(bytes)
            };
            out.write_all(&piece.iter().flat_map(item).collect::<Vec<u8>>())?;
        }
        Ok(())
    }
}
