//! Runs of encoded instructions.

use smallvec::SmallVec;

use super::Written;
use crate::Opcode;

/// The most words that one instruction has.
pub(super) const MOST_WORDS: usize = 0xffff;

/// The operands of one instruction.
pub(super) type Words = SmallVec<[u32; 16]>;

#[derive(Default)]
pub(super) struct Section(pub Vec<u32>);

impl Section {
    pub fn with_capacity(words: usize) -> Self {
        let mut section = Self::default();
        spvlower_ir::reserve(&mut section.0, words);
        section
    }

    /// Appends an instruction that is known to be short.
    #[inline]
    pub fn put<const N: usize>(&mut self, opcode: Opcode, operands: &[u32; N]) {
        self.0.push((N as u32 + 1) << 16 | opcode as u32);
        self.0.extend_from_slice(operands);
    }

    /// Appends an instruction whose operands are `parts`, one after another.
    #[inline]
    pub fn put_parts(&mut self, opcode: u16, parts: &[&[u32]]) -> Written {
        let length = 1 + parts.iter().map(|part| part.len()).sum::<usize>();
        self.0.push(first_word(opcode, length)?);
        parts.iter().for_each(|part| self.0.extend_from_slice(part));
        Ok(())
    }
}

#[inline]
pub(super) fn first_word(opcode: u16, length: usize) -> Written<u32> {
    if length > MOST_WORDS { Err(too_long(length)) } else { Ok((length as u32) << 16 | u32::from(opcode)) }
}

#[cold]
pub(super) fn too_long(length: usize) -> String {
    format!("it needs an instruction of {length} words, and SPIR-V's limit is {MOST_WORDS}")
}

/// A literal string: its bytes, and at least one zero.
pub(super) fn string(bytes: &[u8]) -> Written<Words> {
    if bytes.contains(&0) {
        return Err("a string in SPIR-V cannot hold a zero byte".into());
    }
    let mut words = Words::from_elem(0, bytes.len() / 4 + 1);
    for (at, &byte) in bytes.iter().enumerate() {
        words[at / 4] |= u32::from(byte) << (at % 4 * 8);
    }
    Ok(words)
}
