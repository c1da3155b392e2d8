//! Writes an op by filling in the text of an earlier one that differed only in which values it used.

use smallvec::SmallVec;

use super::Printer;
use super::short::Short;
use crate::memo::{Key, Memo};
use crate::*;

const PIECE_BYTES: usize = 32;
/// Longer text is a constant that is unlikely to come again.
const LONGEST: usize = 1024;

/// Some of an op's text, and the position of the operand that follows it.
#[derive(Clone)]
pub(super) struct Piece {
    text: Short<PIECE_BYTES>,
    operand: Option<u8>,
}

type Mentions = SmallVec<[(Value, std::ops::Range<usize>); 4]>;

#[derive(Default)]
pub(super) struct Templates {
    pub memo: Memo<Vec<Piece>>,
    /// While an op is written to become a template: each value that it has named, and where.
    pub named: Option<Mentions>,
}

impl Printer<'_> {
    /// Writes what follows the results of `op`, for which `key` stands.
    #[inline]
    pub(super) fn by_template(&mut self, op: Op, key: Key) {
        let mut memo = std::mem::take(&mut self.templates.memo);
        match memo.get(&key) {
            Some(template) => {
                let operands = self.m.operands(op);
                for piece in template {
                    self.short(&piece.text);
                    piece.operand.inspect(|&position| self.name(operands[usize::from(position)]));
                }
            }
            None => self.record(op).into_iter().for_each(|template| memo.insert(key, template)),
        }
        self.templates.memo = memo;
    }

    /// Writes `op`, and makes its template unless it names a value that is not just one of its operands.
    #[inline(never)]
    fn record(&mut self, op: Op) -> Option<Vec<Piece>> {
        let (mut template, mut copied) = (Vec::new(), self.out.len());
        self.templates.named = Some(SmallVec::new());
        self.spell(op);
        for (value, range) in self.templates.named.take().filter(|_| self.out.len() - copied <= LONGEST)? {
            let mut positions = (0..).zip(self.m.operands(op)).filter(|operand| *operand.1 == value);
            let (position, _) = positions.next().filter(|_| positions.next().is_none())?;
            append(&mut template, &self.out[copied..range.start], Some(position));
            copied = range.end;
        }
        append(&mut template, &self.out[copied..], None);
        Some(template)
    }
}

fn append(template: &mut Vec<Piece>, mut text: &[u8], operand: Option<u8>) {
    while let Some((start, rest @ [_, ..])) = text.split_at_checked(PIECE_BYTES) {
        template.push(Piece { text: Short::new(start), operand: None });
        text = rest;
    }
    template.push(Piece { text: Short::new(text), operand });
}
