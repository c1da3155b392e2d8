//! Writes an op by filling in the text of an earlier one that differed only in which values and blocks it used.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Printer;
use super::short::Short;
use crate::memo::{Key, Memo};
use crate::*;

const PIECE_BYTES: usize = 32;
/// Longer text is a constant that is unlikely to come again.
const LONGEST: usize = 1024;

/// Some of an op's text, and what follows it.
#[derive(Clone)]
pub(super) struct Piece {
    text: Short<PIECE_BYTES>,
    hole: Hole,
}

/// An operand or a successor, by its position.
#[derive(Clone, Copy)]
enum Hole {
    None,
    Operand(u8),
    Successor(u8),
}

#[derive(Clone, Copy)]
pub(super) enum Mention {
    Value(Value),
    Block(Block),
}

type Mentions = SmallVec<[(Mention, std::ops::Range<usize>); 4]>;

#[derive(Default)]
pub(super) struct Templates {
    pub memo: Memo<Rc<[Piece]>>,
    /// While an op is written to become a template: all that it has named, and where.
    named: Option<Mentions>,
}

impl Printer<'_> {
    /// Notes that the text from `start` on is a name.
    #[inline]
    pub(super) fn mention(&mut self, mention: Mention, start: usize) {
        if let Some(named) = &mut self.templates.named {
            named.push((mention, start..self.out.len()));
        }
    }

    /// Writes what follows the results of `op`, for which `key` stands.
    #[inline(always)]
    pub(super) fn by_template(&mut self, op: Op, key: Key) {
        let Some(template) = self.templates.memo.get(&key).cloned() else {
            return self
                .record(op)
                .into_iter()
                .for_each(|template| self.templates.memo.insert(key, template.into()));
        };
        let operands = self.m.operands(op);
        for piece in &*template {
            piece.text.append_to(&mut self.out);
            match piece.hole {
                Hole::None => {}
                Hole::Operand(position) => self.name(operands[usize::from(position)]),
                Hole::Successor(position) => self.block(self.m.successors(op)[usize::from(position)]),
            }
        }
    }

    /// Writes `op`, and makes its template unless it names something that is not just one of its operands or successors.
    #[inline(never)]
    fn record(&mut self, op: Op) -> Option<Vec<Piece>> {
        let (mut template, mut copied) = (Vec::new(), self.out.len());
        self.templates.named = Some(SmallVec::new());
        self.spell(op);
        for (mention, range) in self.templates.named.take().filter(|_| self.out.len() - copied <= LONGEST)? {
            let hole = match mention {
                Mention::Value(value) => Hole::Operand(only_position(self.m.operands(op), value)?),
                Mention::Block(block) => Hole::Successor(only_position(self.m.successors(op), block)?),
            };
            append(&mut template, &self.out[copied..range.start], hole);
            copied = range.end;
        }
        append(&mut template, &self.out[copied..], Hole::None);
        Some(template)
    }
}

fn only_position<T: PartialEq>(items: &[T], item: T) -> Option<u8> {
    let mut positions = (0..).zip(items).filter(|(_, own)| **own == item);
    positions.next().filter(|_| positions.next().is_none()).map(|(position, _)| position)
}

fn append(template: &mut Vec<Piece>, mut text: &[u8], hole: Hole) {
    while let Some((start, rest @ [_, ..])) = text.split_at_checked(PIECE_BYTES) {
        template.push(Piece { text: Short::new(start), hole: Hole::None });
        text = rest;
    }
    template.push(Piece { text: Short::new(text), hole });
}
