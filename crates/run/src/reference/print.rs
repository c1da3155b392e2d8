//! What a program prints: `gpu.printf`, `vector.print`, and the functions of `mlir-runner`'s library.

use fish_printf::Arg;
use spvlower::dialects::eval::NumberType;
use spvlower::ir::{sign_extend, zero_extend};

use super::code::{MemRefSlots, Slot};
use super::fault::Fault;
use super::memory::Storage;
use super::types::Scalar;
use super::view::View;

/// Part of what one op prints.
pub(crate) enum Piece {
    Text(String),
    Number(Slot, Conversion),
    /// The sizes and strides of a memref.
    Header(MemRefSlots),
    Elements(MemRefSlots),
}

/// One conversion of C's `printf`, with the type of its argument.
#[derive(Clone)]
pub(crate) struct Conversion {
    /// From the `%` to the letter, with no length modifier.
    spec: String,
    ty: NumberType,
    /// The width of the C integer that it reads.
    read_width: u32,
}

impl Conversion {
    pub fn new(spec: &str, ty: NumberType) -> Self {
        Self { spec: spec.into(), ty, read_width: 64 }
    }

    /// How `mlir-runner` shows a scalar.
    pub fn usual(scalar: Scalar) -> Self {
        let spec = match scalar.number {
            NumberType::Float(_) => "%g",
            NumberType::Int(_) if scalar.is_unsigned => "%u",
            NumberType::Int(_) => "%d",
        };
        Self::new(spec, scalar.number)
    }

    pub fn apply(&self, bits: u64) -> String {
        let argument = match self.ty {
            NumberType::Float(kind) => Arg::Float(kind.decode(bits)),
            NumberType::Int(_) if self.spec.ends_with('c') => Arg::String(char::from(bits as u8).into()),
            NumberType::Int(width @ 2..) if self.spec.ends_with(['d', 'i']) => {
                Arg::SInt(sign_extend(bits as i64, width.min(self.read_width)), 64)
            }
            NumberType::Int(width) => Arg::UInt(zero_extend(bits as i64, width.min(self.read_width))),
        };
        let mut text = String::new();
        // The spec was checked when it was read, and a string takes any text.
        let _ = fish_printf::printf_c_locale(&mut text, self.spec.as_str(), &mut [argument]);
        text
    }
}

/// The pieces of a `printf` with these arguments, or what is wrong with it.
pub(crate) fn parse_format(format: &str, arguments: &[(Slot, NumberType)]) -> Result<Vec<Piece>, String> {
    const MAX_DIGITS: usize = 4;
    let (mut pieces, mut arguments) = (Vec::new(), arguments.iter());
    let mut rest = format.split('\0').next().unwrap_or_default();
    while let Some((text, after)) = rest.split_once('%') {
        pieces.push(Piece::Text(text.into()));
        let (flags, after) =
            after.split_at(after.find(|c| !"0123456789-+ #.".contains(c)).unwrap_or(after.len()));
        let (length, after) = after.split_at(after.find(|c| !"hlzjtL".contains(c)).unwrap_or(after.len()));
        let letter = after.chars().next().ok_or("has a format that ends inside a conversion")?;
        rest = &after[letter.len_utf8()..];
        if letter == '%' {
            pieces.push(Piece::Text("%".into()));
            continue;
        }
        let &(slot, ty) = arguments.next().ok_or("has more conversions than arguments")?;
        let spec = format!("%{flags}{letter}");
        let letters = if matches!(ty, NumberType::Int(_)) { "diouxXc" } else { "aAeEfFgG" };
        let is_modest = flags.split(|c: char| !c.is_ascii_digit()).all(|digits| digits.len() <= MAX_DIGITS);
        let read_width = match length {
            "" => 32,
            "h" => 16,
            "hh" => 8,
            _ => 64,
        };
        let conversion = Conversion { spec, ty, read_width };
        // Every conversion that is well formed prints something for 1.
        if !letters.contains(letter) || !is_modest || conversion.apply(1).is_empty() {
            return Err(format!("cannot print an {ty} with `{}`", conversion.spec.escape_debug()));
        }
        pieces.push(Piece::Number(slot, conversion));
    }
    pieces.push(Piece::Text(rest.into()));
    Ok(pieces)
}

/// The line that describes a memref. A storage's number stands for its address.
pub(crate) fn header(view: &View) -> String {
    let (address, rank, offset) = (view.storage.to_bits(), view.sizes.len(), view.offset);
    format!(
        "base@ = {address:#x} rank = {rank} offset = {offset} sizes = {:?} strides = {:?}",
        view.sizes, view.strides
    )
}

/// The elements of a memref, as `printMemrefF32` and its kin lay them out.
pub(crate) fn elements(view: &View, storage: &Storage) -> Result<String, Fault> {
    let element = &view.ty.element;
    // That library takes a byte for a character.
    let is_text = element.scalar.number == NumberType::Int(8);
    let conversion =
        if is_text { Conversion::new("%c", NumberType::Int(8)) } else { Conversion::usual(element.scalar) };
    let show = |position| {
        let bits = storage.read(position, element.scalar).ok_or_else(|| storage.overrun(position))?;
        Ok::<_, Fault>(conversion.apply(bits))
    };
    let items = (0..view.len()).map(|place| {
        let start = view.position(&view.indices(place));
        match element.is_complex {
            true => {
                Ok(format!("({},{})", show(start)?, show(start + u64::from(element.scalar.stored_bits))?))
            }
            false => show(start),
        }
    });
    let items: Vec<String> = items.collect::<Result<_, Fault>>()?;
    let sizes: Vec<usize> =
        if view.sizes.is_empty() { vec![1] } else { view.sizes.iter().map(|&size| size as usize).collect() };
    let mut text = String::new();
    for (place, item) in items.iter().enumerate() {
        let (opened, rank) = (rows_starting_at(place, &sizes), sizes.len());
        if place > 0 {
            text.extend([
                "]".repeat(opened).as_str(),
                ", ",
                if opened > 0 { "\n" } else { "" },
                &" ".repeat(rank - opened),
            ]);
        }
        text.extend([&"[".repeat(opened), item.as_str()]);
    }
    Ok(if items.is_empty() { "[]".into() } else { text + &"]".repeat(sizes.len()) })
}

/// How many nested rows of a box with these sizes start at the element `place`.
pub(crate) fn rows_starting_at(place: usize, sizes: &[usize]) -> usize {
    let lengths = sizes.iter().rev().scan(1usize, |length, &size| {
        *length = length.saturating_mul(size);
        Some(*length)
    });
    lengths.take_while(|&length| place.is_multiple_of(length)).count()
}
