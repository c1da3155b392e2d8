//! A short cut for most of a function: an op whose line is like an earlier one, but for the names of its values.
//!
//! What a format makes of a line depends only on its text, on the types of its operands, and on what follows it. So where
//! those are the same, the op has the same attributes and results, and the line need not be parsed.

use std::hash::Hasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::Parser;
use super::names::Key;
use crate::def::Rule;
use crate::*;

const MOST_OPERANDS: usize = 4;
/// The most words in the shape of one line, and in those of all that are known.
const LONGEST: usize = 48;
const MOST_WORDS: usize = 1 << 16;
/// In a text of fewer bytes, too few lines repeat.
const SHORTEST_TEXT: usize = 2048;

/// A line from the name of its op on.
#[derive(Clone, Copy)]
struct Line {
    start: usize,
    /// Where the next op starts.
    next: usize,
    operands: [Value; MOST_OPERANDS],
    count: usize,
    /// That of its shape.
    hash: u64,
}

/// What the lines of one shape become.
struct Known {
    /// Where the shape is in [`Lines::words`].
    shape: Range<usize>,
    hash: u64,
    def: &'static OpDef,
    attrs: Attrs,
    result: Option<Type>,
}

#[derive(Default)]
pub(super) struct Lines {
    is_on: bool,
    known: HashTable<Known>,
    words: Vec<u64>,
    /// The shape of the latest line: its text in words of up to eight bytes, with each operand's type for its name, and
    /// then the kind of token that follows.
    shape: Vec<u64>,
    /// The latest line, if its shape is new.
    unknown: Option<Line>,
}

impl Lines {
    pub fn for_text(text: &str) -> Self {
        Self { is_on: text.len() >= SHORTEST_TEXT, ..Self::default() }
    }

    #[inline]
    fn find(&self, hash: u64) -> Option<&Known> {
        // `==` would call `memcmp`, which costs more than these few words.
        let is_same =
            |own: &[u64]| own.len() == self.shape.len() && own.iter().zip(&self.shape).all(|(a, b)| a == b);
        self.known.find(hash, |known| is_same(&self.words[known.shape.clone()]))
    }

    fn add(&mut self, hash: u64, def: &'static OpDef, attrs: Attrs, result: Option<Type>) {
        if self.words.len() > MOST_WORDS {
            self.words.clear();
            self.known.clear();
        }
        let shape = self.words.len()..self.words.len() + self.shape.len();
        self.words.extend(&self.shape);
        self.known.insert_unique(hash, Known { shape, hash, def, attrs, result }, |known| known.hash);
    }
}

/// The top bit of the first byte of `word` that is `byte`, if there is one, and perhaps those of later bytes.
#[inline]
fn first_match(word: u64, byte: u8) -> u64 {
    let (ones, differences) = (u64::from_le_bytes([1; 8]), word ^ u64::from_le_bytes([byte; 8]));
    // Only a zero borrows, so only there does a clear top bit become set.
    differences.wrapping_sub(ones) & !differences & ones << 7
}

impl<'s> Parser<'s> {
    /// Makes the op on this line and passes over its text, if a line like it has been seen. Says whether one has.
    #[inline(never)] // Keeps the frames of the recursion small.
    pub(super) fn repeat_line(&mut self, cursor: Cursor) -> Result<bool> {
        self.lines.unknown = None;
        if !self.lines.is_on || self.values.is_in_unknown_op() {
            return Ok(false);
        }
        let (first, name) = (self.at, self.only_result_name());
        let Some(line) = self.line(first + name.map_or(0, |name| "% = ".len() + name.len())) else {
            return Ok(false);
        };
        let Some(&Known { def, attrs, result, .. }) = self.lines.find(line.hash) else {
            self.lines.unknown = Some(line);
            return Ok(false);
        };
        if name.is_some() && result.is_none() {
            return Ok(false);
        }
        let (loc, operands) = (Loc::at(line.start), &line.operands[..line.count]);
        let op = self.m.create_op_at(Some(cursor), def, loc, operands, result.as_slice(), attrs);
        self.at = line.next;
        if let Some(name) = name {
            self.define(name, first, self.m.results(op))?;
        }
        Ok(true)
    }

    /// The name in `%name = `, if the text goes on just so.
    #[inline]
    fn only_result_name(&self) -> Option<Key<'s>> {
        let rest = self.text.as_bytes().get(self.at..)?.strip_prefix(b"%")?;
        let name = Key::read(rest);
        (name.len() > 0 && rest[name.len()..].starts_with(b" = ")).then_some(name)
    }

    /// Works out the shape of the line from `start` on, if it is short, all its names are of values that are defined,
    /// and an op or the end of a block follows it.
    #[inline]
    fn line(&mut self, start: usize) -> Option<Line> {
        let mut rest = self.text.as_bytes().get(start..)?;
        let (mut operands, mut count) = ([Value::MISSING; MOST_OPERANDS], 0);
        let (shape, mut hasher) = (&mut self.lines.shape, FxHasher::default());
        shape.clear();
        let mut add = |word| {
            shape.push(word);
            hasher.write_u64(word);
            (shape.len() < LONGEST).then_some(())
        };
        loop {
            let word = u64::from_le_bytes(*rest.first_chunk()?);
            let stops = first_match(word, b'%') | first_match(word, b'\n');
            // The bytes up to the first stop, and that; all of them if there is none.
            add(word & (stops ^ stops.wrapping_sub(1)))?;
            if stops == 0 {
                rest = &rest[8..];
                continue;
            }
            let (&stop, after) = rest[stops.trailing_zeros() as usize / 8..].split_first()?;
            if stop == b'\n' {
                rest = after.trim_ascii_start();
                add(follower(rest)?.into())?;
                return Some(Line {
                    start,
                    next: self.text.len() - rest.len(),
                    operands,
                    count,
                    hash: hasher.finish(),
                });
            }
            let name = Key::read(after);
            let operand = self.values.visible(name)?.get(0)?;
            // Parsing the line may settle an unknown type, which repeating it would not.
            add(Some(self.m.type_of(operand)).filter(|&ty| ty != Type::UNKNOWN)?.index() as u64)?;
            *operands.get_mut(count)? = operand;
            (rest, count) = (&after[name.len()..], count + 1);
        }
    }

    /// Notes that the line whose op's name is at `start` became `op`, if any line like it would become the like.
    pub(super) fn learn_line(&mut self, start: usize, op: Op) {
        let is_whole = |line: &Line| line.start == start && line.next == self.at;
        let Some(line) = self.lines.unknown.take().filter(is_whole) else { return };
        let (m, operands) = (&self.m, &line.operands[..line.count]);
        let (def, results) = (m.def(op), m.results(op));
        let is_by_format = matches!(def.plan().format, Some(Ok(_)))
            && !def.results.iter().any(|field| matches!(field.rule, Rule::Computed(_)));
        let is_simple = m.loc(op) == Loc::at(start) && m.ops[op].nest.is_none() && results.len() <= 1;
        // With a value twice among them, the operands could be in another order than their names.
        let are_in_order = m.operands(op) == operands
            && (1..operands.len()).all(|index| !operands[..index].contains(&operands[index]));
        // Such a type is yet to be settled by a later use.
        let is_settled = !m.has_unknown_types(op);
        // A string may hold a `%`. An alias counts toward limits, and that of a location is resolved only at the end.
        let is_plain = memchr::memchr3(b'"', b'#', b'!', &self.text.as_bytes()[start..line.next]).is_none();
        if is_by_format && is_simple && are_in_order && is_settled && is_plain {
            self.lines.add(line.hash, def, m.attrs_of(op), results.get(0).map(|result| m.type_of(result)));
        }
    }
}

/// The kind of the token that starts `text`, if no format looks further than that to see that its op has ended.
#[inline]
fn follower(text: &[u8]) -> Option<u8> {
    match *text.first()? {
        byte @ (b'%' | b'}') => Some(byte),
        // A word with a dot is the name of an op, and no keyword.
        _ => text.iter().copied().find(|byte| !byte.is_ascii_lowercase()).filter(|&byte| byte == b'.'),
    }
}
