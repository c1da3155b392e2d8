//! A binary as words, and an instruction as a slice of them.

use std::borrow::Cow;
use std::fmt;

use spvlower_ir::{Error, Location, Result};

use crate::grammar::Instruction;
use crate::write::MAGIC;
use crate::{Opcode, Version};

pub(super) struct Binary<'f> {
    pub file: &'f str,
    /// In the machine's byte order.
    pub words: Cow<'f, [u32]>,
    pub version: Version,
}

/// One instruction.
#[derive(Clone, Copy)]
pub(super) struct Inst<'b> {
    pub at: usize,
    pub opcode: Opcode,
    pub info: &'static Instruction,
    /// The ids of its result's type and of its result, or 0.
    pub ty: u32,
    pub id: u32,
    /// The words after those.
    pub operands: &'b [u32],
}

impl Inst<'_> {
    /// The offset of the next instruction.
    #[inline]
    pub fn end(self) -> usize {
        self.at + 1 + self.info.yields.words() + self.operands.len()
    }
}

impl fmt::Display for Inst<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Op{:?}", self.opcode)
    }
}

impl<'f> Binary<'f> {
    /// How many words precede the first instruction.
    pub const HEADER: usize = 5;
    /// Offsets must fit a location.
    const MOST_WORDS: usize = 1 << 30;

    pub fn new(file: &'f str, bytes: &'f [u8]) -> Result<Self> {
        let mut binary = Binary { file, words: Cow::default(), version: Version::V1_0 };
        let (words, rest) = bytes.as_chunks::<4>();
        if words.len() > Self::MOST_WORDS {
            return Err(binary.error(Self::MOST_WORDS, "the binary goes on past 4 GiB, which is the limit"));
        }
        binary.words = match (words.first().copied().map(u32::from_ne_bytes), bytemuck::try_cast_slice(bytes))
        {
            (Some(MAGIC), Ok(aligned)) => Cow::Borrowed(aligned),
            (Some(MAGIC), _) => words.iter().copied().map(u32::from_ne_bytes).collect(),
            (Some(first), _) if first == MAGIC.swap_bytes() => {
                words.iter().map(|&word| u32::from_ne_bytes(word).swap_bytes()).collect()
            }
            _ => return Err(binary.error(0, "this is no SPIR-V binary: it does not start with 0x07230203")),
        };
        if !rest.is_empty() || words.len() < Self::HEADER {
            let place = if rest.is_empty() { "its header" } else { "a word" };
            return Err(binary.error(words.len(), format!("the binary ends inside {place}")));
        }
        let [_, minor, major, _] = binary.words[1].to_le_bytes();
        let unknown =
            || binary.error(1, format!("SPIR-V {major}.{minor} is none of the versions 1.0 to 1.6"));
        binary.version = Version::from_minor(minor).filter(|_| major == 1).ok_or_else(unknown)?;
        Ok(binary)
    }

    /// One more than the greatest id, as the header has it.
    pub fn bound(&self) -> u32 {
        self.words[3]
    }

    #[cold]
    pub fn error(&self, word: usize, message: impl Into<String>) -> Error {
        Error::new(Location::Word { file: self.file.to_owned(), word }, message)
    }

    /// The instruction that starts at `at`, which is inside the binary.
    #[inline(always)] // Returning an instruction through memory costs more than decoding it.
    pub fn instruction(&self, at: usize) -> Result<Inst<'_>> {
        let (length, number) = (self.words[at] as usize >> 16, self.words[at] & 0xffff);
        let Some((info, opcode)) = Instruction::with_opcode(number) else {
            return Err(self.error(at, format!("{number} is no known opcode")));
        };
        let words = self.words.get(at + 1..at + length);
        let (ty, id, operands) = match words.and_then(|words| words.split_at_checked(info.yields.words())) {
            Some((&[ty, id], operands)) => (ty, id, operands),
            Some((&[id], operands)) => (0, id, operands),
            Some((_, operands)) => (0, 0, operands),
            None => return Err(self.misfit(at, opcode, length)),
        };
        Ok(Inst { at, opcode, info, ty, id, operands })
    }

    #[cold]
    fn misfit(&self, at: usize, opcode: Opcode, length: usize) -> Error {
        let problem =
            if at + length > self.words.len() { "more than the binary has left" } else { "too few" };
        self.error(at, format!("Op{opcode:?} says that it has {length} words, which are {problem}"))
    }
}
