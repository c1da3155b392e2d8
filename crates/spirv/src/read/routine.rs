//! A short cut for most of a function: instructions of a kind that was read before, whose operands are all known values.

use spvlower_ir::{Attrs, Block, Builder, Cursor, Loc, OpDef};

use super::Reader;
use super::binary::Inst;
use super::ids::{Entry, Meaning};
use crate::grammar::Yields;

/// By opcode: the op, and a length in words, that an instruction with a result and only plain ids has had.
#[derive(Default)]
pub(super) struct Routine(Vec<Option<(&'static OpDef, usize)>>);

impl Routine {
    /// Notes that `inst`, whose operands are all plain ids, became a `def`.
    pub fn learn(&mut self, inst: Inst<'_>, def: &'static OpDef) {
        let opcode = inst.opcode as usize;
        if inst.info.yields == Yields::Value {
            self.0.resize(self.0.len().max(opcode + 1), None);
            self.0[opcode] = Some((def, inst.end() - inst.at));
        }
    }
}

impl Reader<'_> {
    /// Reads the instruction at `at` into `block` and returns its length, or else does nothing.
    #[inline]
    pub(super) fn routine_statement(&mut self, at: usize, block: Block) -> Option<usize> {
        let (words, function) = (&self.binary.words[at..], self.body.span.start);
        let (def, most) = (*self.body.routine.0.get(words[0] as usize & 0xffff)?)?;
        let length = words[0] as usize >> 16;
        let &[_, ty, id, ref ids @ ..] = words.get(..length).filter(|_| length <= most)? else { return None };
        let Some(Meaning::Type(ty)) = self.ids.peek(ty) else { return None };
        if self.line.is_some() || !matches!(self.ids.get(id), Entry { value: None, has_notes: false, .. }) {
            return None;
        }
        self.body.operands.clear();
        for &id in ids {
            let entry = self.ids.get(id);
            self.body.operands.push(entry.value.filter(|_| entry.function == function)?);
        }
        let mut builder = Builder::new(&mut self.m, Cursor::End(block), Loc::at(at));
        let op = builder.op(def, &self.body.operands, &[ty], Attrs::EMPTY);
        let entry = self.ids.entry(id);
        (entry.function, entry.value) = (function, Some(self.m.result(op)));
        Some(length)
    }
}
