//! A short cut for most of a function: an op whose line is like an earlier one, but for the names of its operands.
//!
//! What a format makes of a line depends only on its text, on the types of its operands, and on what follows it. So where
//! those are the same, the op has the same attributes and results, and the line need not be parsed.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::Parser;
use crate::def::Rule;
use crate::text::continues_identifier;
use crate::*;

const MOST_OPERANDS: usize = 4;
const LONGEST: usize = 256;
/// The bytes of text for which there is one slot, and the most slots.
const BYTES_PER_SLOT: usize = 512;
const MOST_SLOTS: usize = 1024;

/// A line from the name of its op on, taken apart at its operands.
pub(super) struct Line<'s> {
    /// The text before each operand, and after the last.
    pieces: [&'s [u8]; MOST_OPERANDS + 1],
    operands: [Value; MOST_OPERANDS],
    count: usize,
    /// Where the next op starts, and the kind of token that is there.
    next: usize,
    follower: u8,
    slot: usize,
}

/// What a line became.
#[derive(Clone, Copy)]
struct Known<'s> {
    pieces: [&'s [u8]; MOST_OPERANDS + 1],
    follower: u8,
    op: Op,
}

/// A cache in which each line has one slot, which it shares with others. A short text has none.
pub(super) struct Lines<'s>(Vec<Option<Known<'s>>>);

impl Lines<'_> {
    pub fn for_text(text: &str) -> Self {
        let slots = (text.len() / BYTES_PER_SLOT).min(MOST_SLOTS);
        Self(vec![None; if slots < 16 { 0 } else { slots.next_power_of_two() }])
    }
}

impl<'s> Parser<'s> {
    /// The rest of the line, if it is short, all its names are of values that are defined, and an op or the end of a
    /// block follows it.
    #[inline]
    pub(super) fn line(&self) -> Option<Line<'s>> {
        let mask = self.lines.0.len().checked_sub(1).filter(|_| !self.values.is_in_unknown_op())?;
        let rest = &self.text.as_bytes()[self.at..];
        let (mut pieces, mut operands) = ([&rest[..0]; MOST_OPERANDS + 1], [Value::MISSING; MOST_OPERANDS]);
        let (mut hasher, mut from, mut count) = (FxHasher::default(), 0, 0);
        loop {
            let end = from + memchr::memchr2(b'%', b'\n', rest.get(from..rest.len().min(LONGEST))?)?;
            pieces[count] = &rest[from..end];
            hasher.write(pieces[count]);
            if rest[end] == b'\n' {
                let next = self.scan(self.at + end, |byte| byte.is_ascii_whitespace());
                let follower = self.follower(next)?;
                hasher.write_u8(follower);
                return Some(Line {
                    pieces,
                    operands,
                    count,
                    next,
                    follower,
                    slot: hasher.finish() as usize & mask,
                });
            }
            let name = self.at + end + 1
                ..self.scan(self.at + end + 1, |byte| continues_identifier(byte) || byte == b'-');
            from = name.end - self.at;
            *operands.get_mut(count)? = self.values.visible(&self.text[name])?.get(0)?;
            count += 1;
        }
    }

    /// The kind of the token at `next`, if no format looks further than that to see that its op has ended.
    #[inline]
    fn follower(&self, next: usize) -> Option<u8> {
        match self.byte_at(next) {
            byte @ (b'%' | b'}') => Some(byte),
            // A word with a dot is the name of an op, and no keyword.
            _ => (self.byte_at(self.scan(next, |byte| byte.is_ascii_lowercase())) == b'.').then_some(b'.'),
        }
    }

    /// Makes the op of `line` and passes over its text, if a line like it has been seen.
    #[inline]
    pub(super) fn repeat_line(&mut self, line: &Line<'s>) -> Option<Op> {
        let (known, m) = (self.lines.0[line.slot].as_ref()?, &mut self.m);
        let (earlier, operands) = (m.operands(known.op), &line.operands[..line.count]);
        let is_alike = known.follower == line.follower
            && earlier.len() == line.count
            && known.pieces[..=line.count] == line.pieces[..=line.count]
            && earlier.iter().zip(operands).all(|(&a, &b)| m.type_of(a) == m.type_of(b));
        if !is_alike {
            return None;
        }
        let (def, attrs) = (m.def(known.op), m.attrs_of(known.op));
        let result = m.results(known.op).get(0).map(|result| m.type_of(result));
        let start = std::mem::replace(&mut self.at, line.next);
        Some(m.create_op(def, Loc::at(start), operands, result.as_slice(), attrs))
    }

    /// Notes that `line`, which began at `start`, became `op`, if any line like it would become the like.
    #[inline(never)]
    pub(super) fn learn_line(&mut self, line: &Line<'s>, start: usize, op: Op) {
        let (m, operands) = (&self.m, &line.operands[..line.count]);
        let def = m.def(op);
        let is_by_format = matches!(def.plan().format, Some(Ok(_)))
            && !def.results.iter().any(|field| matches!(field.rule, Rule::Computed(_)));
        let is_whole_line = self.at == line.next && m.loc(op) == Loc::at(start) && m.ops[op].nest.is_none();
        // With a value twice among them, the operands could be in another order than their names.
        let are_in_order = m.operands(op) == operands
            && (1..operands.len()).all(|index| !operands[..index].contains(&operands[index]));
        // Such a type is yet to be settled by a later use.
        let is_settled = !m.has_unknown_types(op);
        // A string may hold a `%`. An alias counts toward limits, and that of a location is resolved only at the end.
        let is_plain = line.pieces.iter().all(|piece| memchr::memchr3(b'"', b'#', b'!', piece).is_none());
        if is_by_format && is_whole_line && are_in_order && is_settled && is_plain && m.results(op).len() <= 1
        {
            self.lines.0[line.slot] = Some(Known { pieces: line.pieces, follower: line.follower, op });
        }
    }
}
