//! A short cut for most of a function: an instruction that is like an earlier one, but for its values and its type.

use spvlower_ir::{Attrs, Block, Builder, Cursor, Op, OpDef, Result};

use super::Reader;
use super::binary::Inst;
use crate::Opcode;
use crate::grammar::Yields;

const SLOTS: usize = 1 << 9;

/// What an instruction became.
#[derive(Clone, Copy)]
struct Shape {
    /// Its opcode and length.
    head: u32,
    /// A bit for each operand that is no value's id, and the words of all its operands.
    is_fixed: u8,
    fixed: [u32; Shape::MOST_OPERANDS],
    has_result: bool,
    def: &'static OpDef,
    attrs: Attrs,
}

impl Shape {
    const MOST_OPERANDS: usize = u8::BITS as usize;
}

/// A cache in which each shape has one slot, which it shares with others.
#[derive(Default)]
pub(super) struct Shapes(Vec<Option<Shape>>);

/// `words` starts with a whole instruction.
#[inline]
fn slot(words: &[u32]) -> usize {
    let is_extended = words[0] & 0xffff == Opcode::ExtInst as u32;
    let number = if is_extended { words.get(4).copied().unwrap_or(0) } else { 0 };
    ((words[0] ^ number << 8).wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
}

impl Reader<'_> {
    /// Notes that `inst` became `made`. `is_value` says which of its last words became the op's operands.
    pub(super) fn learn_shape(&mut self, inst: Inst<'_>, made: Op, is_value: &[bool]) {
        let (m, count) = (&self.m, inst.operands.len());
        let has_only_those = is_value.iter().filter(|&&is_value| is_value).count() == m.operands(made).len();
        // An unknown set is one of the op's values, so the shape would fit the same number in any other set.
        let has_unknown_set = inst.opcode == Opcode::ExtInst && is_value.len() == count;
        if count > Shape::MOST_OPERANDS
            || inst.info.yields == Yields::Id
            || !has_only_those
            || has_unknown_set
        {
            return;
        }
        let mut fixed = [0; Shape::MOST_OPERANDS];
        fixed[..count].copy_from_slice(inst.operands);
        let values = (count - is_value.len()..).zip(is_value).filter(|(_, is_value)| **is_value);
        let is_fixed =
            values.fold(((1u32 << count) - 1) as u8, |bits, (position, _)| bits & !(1 << position));
        let (words, has_result) = (&self.binary.words[inst.at..], inst.info.yields == Yields::Value);
        let shape =
            Shape { head: words[0], is_fixed, fixed, has_result, def: m.def(made), attrs: m.attrs_of(made) };
        self.body.shapes.0.resize(SLOTS, None);
        self.body.shapes.0[slot(words)] = Some(shape);
    }

    /// Reads the instructions from `at` on into `block` for as long as their shapes are known, and returns where it stopped.
    #[inline(never)] // The loop keeps more in registers alone.
    pub(super) fn known_statements(&mut self, at: usize, block: Block) -> Result<usize> {
        let all = &self.binary.words[..self.body.end()];
        let mut rest = &all[at..];
        while let Some((words, later)) =
            rest.first().and_then(|&head| rest.split_at_checked(head as usize >> 16))
        {
            self.at = all.len() - rest.len();
            if !self.known_statement(words, block)? {
                break;
            }
            rest = later;
        }
        Ok(all.len() - rest.len())
    }

    /// Says whether the instruction `words` has a known shape, and so has been read.
    #[inline(always)]
    fn known_statement(&mut self, words: &[u32], block: Block) -> Result<bool> {
        let Some(Some(shape)) = self.body.shapes.0.get(slot(words)) else { return Ok(false) };
        let &Shape { is_fixed, def, attrs, .. } = shape;
        let (result, operands) = match words {
            _ if shape.head != words[0] => return Ok(false),
            &[_, ty, id, ref operands @ ..] if shape.has_result => (Some((ty, id)), operands),
            _ => (None, &words[1..]),
        };
        let differs =
            |position: usize| is_fixed >> position & 1 == 1 && operands[position] != shape.fixed[position];
        if (is_fixed != 0 && (0..operands.len()).any(differs))
            || result.is_some_and(|(_, id)| self.ids.get(id).has_notes)
        {
            return Ok(false);
        }
        let result = result.map(|(ty, id)| self.ty(ty).map(|ty| (ty, id))).transpose()?;
        self.body.operands.clear();
        let mut is_fixed = is_fixed;
        for &id in operands {
            if is_fixed & 1 == 0 {
                let value = self.value(id)?;
                self.body.operands.push(value);
            }
            is_fixed >>= 1;
        }
        let loc = self.loc();
        let mut builder = Builder::new(&mut self.m, Cursor::End(block), loc);
        match result {
            Some((ty, id)) => {
                let op = builder.op(def, &self.body.operands, &[ty], attrs);
                self.define(id, self.m.result(op));
            }
            None => _ = builder.op(def, &self.body.operands, &[], attrs),
        }
        Ok(true)
    }
}
