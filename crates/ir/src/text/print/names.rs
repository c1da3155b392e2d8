//! The names of values. They are numbered as they are first mentioned, and the results of one op share a number.

use super::Printer;
use super::short::Short;
use super::templates::Mention;
use crate::*;

#[derive(Default)]
pub(super) struct Names {
    /// By value: its number plus one, or 0. [`UNUSUAL`] is added unless the name is just `%` and the number.
    values: Vec<u32>,
    /// By number: `%` and the number.
    spelled: Vec<Short<16>>,
    pub next: Counters,
}

const UNUSUAL: u32 = 1 << 31;

#[derive(Clone, Copy, Default)]
pub(super) struct Counters {
    result: u32,
    argument: u32,
}

impl Names {
    pub fn new(m: &Module) -> Self {
        Names { values: vec![0; m.value_bound()], ..Names::default() }
    }

    #[inline]
    fn next_result(&mut self) -> u32 {
        if self.spelled.len() == self.next.result as usize {
            self.spell_next();
        }
        self.next.result += 1;
        self.next.result
    }

    #[inline(never)]
    fn spell_next(&mut self) {
        let mut digits = itoa::Buffer::new();
        let text = b"%".iter().chain(digits.format(self.spelled.len()).as_bytes());
        self.spelled.push(Short::new(&text.copied().collect::<smallvec::SmallVec<[u8; 16]>>()));
    }
}

impl Printer<'_> {
    /// A use of a value.
    pub fn value(&mut self, value: Value) {
        let start = self.out.len();
        self.name(value);
        self.mention(Mention::Value(value), start);
    }

    #[inline]
    pub(super) fn name(&mut self, value: Value) {
        let number = self.names.values.get(value.index()).map_or(0, |&number| number as usize);
        match self.names.spelled.get(number.wrapping_sub(1)) {
            Some(name) => name.append_to(&mut self.out),
            None => self.new_or_unusual_name(value),
        }
    }

    #[inline(never)]
    fn new_or_unusual_name(&mut self, value: Value) {
        let m = self.m;
        match m.value_def(value) {
            ValueDef::Result(op) if m.results(op).len() > 1 => {
                self.shared_name(m.result(op));
                self.list("#", [value.index() - m.result(op).index()], "", Self::integer);
            }
            ValueDef::Argument(block) if m.prev_block(block).is_none() => {
                self.text("%arg");
                self.unusual_number(value, |names| {
                    names.next.argument += 1;
                    names.next.argument
                });
            }
            _ => self.usual_name(value),
        }
    }

    #[inline(always)]
    fn usual_name(&mut self, value: Value) {
        let Some(&(mut number)) = self.names.values.get(value.index()) else { return };
        if number == 0 {
            number = self.names.next_result();
            self.names.values[value.index()] = number;
        }
        self.names.spelled[number as usize - 1].append_to(&mut self.out);
    }

    /// The name of all the results of an op, of which `first` is the first.
    fn shared_name(&mut self, first: Value) {
        self.text("%");
        self.unusual_number(first, Names::next_result);
    }

    fn unusual_number(&mut self, value: Value, next: fn(&mut Names) -> u32) {
        let Some(&(mut number)) = self.names.values.get(value.index()) else { return };
        if number == 0 {
            number = next(&mut self.names) | UNUSUAL;
            self.names.values[value.index()] = number;
        }
        self.integer(number - UNUSUAL - 1);
    }

    /// `%name = `, or nothing.
    #[inline(always)]
    pub(super) fn result_names(&mut self, results: ValueRange) {
        let Some(first) = results.get(0) else { return };
        if results.len() == 1 {
            self.usual_name(first);
        } else {
            self.several_names(first, results.len());
        }
        self.text(" = ");
    }

    #[inline(never)]
    fn several_names(&mut self, first: Value, count: usize) {
        self.shared_name(first);
        self.list(":", [count], "", Self::integer);
    }
}
