//! The names of values and blocks. A name that is used before its definition gets a placeholder.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Parser;
use super::names::{Key, Names};
use crate::*;

/// The values of one isolated op.
pub(super) struct ValueScope<'s> {
    /// A name, with the region that it was defined in. It means nothing once that region has closed, which
    /// saves removing it.
    defined: Names<'s, (ValueRange, u32)>,
    is_open: Vec<bool>,
    region: u32,
    /// For each name that is not defined yet: who waits for it, and for which of its results.
    awaited: FxHashMap<&'s str, Vec<(usize, Waiter)>>,
    /// The innermost open region of an op whose syntax is not known, or 0.
    unknown_region: u32,
    /// What names stood for before such a region defined them again, as it may if its op is isolated from above.
    shadowed: Vec<(Key<'s>, (ValueRange, u32))>,
    /// How many names the last function in it had. Functions tend to be alike, so the next starts with that room.
    last_inner_size: usize,
}

/// The number of a skipped op's text, and that of a hole in it.
pub(super) type HoleId = (usize, usize);

enum Waiter {
    /// A use: its placeholder and its position.
    Use(Value, usize),
    /// A name in skipped text, which that text may just as well bind itself.
    Guess(HoleId),
}

impl Default for ValueScope<'_> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<'s> ValueScope<'s> {
    fn with_capacity(names: usize) -> Self {
        let defined = Names::with_capacity(names);
        Self {
            defined,
            is_open: vec![true],
            region: 0,
            awaited: FxHashMap::default(),
            unknown_region: 0,
            shadowed: Vec::new(),
            last_inner_size: 0,
        }
    }

    /// Becomes the scope of an isolated op in this one, and returns this one.
    #[inline(never)]
    pub fn isolate(&mut self) -> Box<Self> {
        Box::new(std::mem::replace(self, Self::with_capacity(self.last_inner_size)))
    }

    /// Undoes [`isolate`](Self::isolate).
    #[inline(never)]
    pub fn restore(&mut self, outer: Self) {
        *self = Self { last_inner_size: self.defined.len(), ..outer };
    }

    /// Returns what [`close_region`](Self::close_region) needs.
    pub fn open_region(&mut self) -> u32 {
        self.is_open.push(true);
        std::mem::replace(&mut self.region, self.is_open.len() as u32 - 1)
    }

    pub fn close_region(&mut self, outer: u32) {
        self.is_open[std::mem::replace(&mut self.region, outer) as usize] = false;
    }

    /// Says that the next region is an unknown op's. Returns what [`leave_unknown_op`](Self::leave_unknown_op) needs.
    pub fn enter_unknown_op(&mut self) -> (u32, usize) {
        (std::mem::replace(&mut self.unknown_region, self.is_open.len() as u32), self.shadowed.len())
    }

    pub fn leave_unknown_op(&mut self, (outer, shadowed): (u32, usize)) {
        self.unknown_region = outer;
        for (name, earlier) in self.shadowed.drain(shadowed..).rev() {
            self.defined.insert(name, earlier);
        }
    }

    /// Whether the current region is directly an unknown op's.
    #[inline]
    pub fn is_in_unknown_op(&self) -> bool {
        self.unknown_region != 0 && self.region == self.unknown_region
    }

    /// The values that `name` stands for here.
    #[inline(always)]
    pub fn visible(&self, name: Key<'_>) -> Option<ValueRange> {
        self.defined.get(name).filter(|&(_, region)| self.is_open[region as usize]).map(|(values, _)| values)
    }

    pub fn await_guess(&mut self, name: &'s str, number: usize, hole: HoleId) {
        self.awaited.entry(name).or_default().push((number, Waiter::Guess(hole)));
    }
}

/// The blocks of one region, each with its first mention.
pub(super) type BlockScope<'s> = FxHashMap<&'s str, (Block, usize)>;

impl<'s> Parser<'s> {
    /// A use of a value: `%name` or `%name#1`.
    #[inline]
    pub fn operand(&mut self) -> Result<Value> {
        let start = self.at;
        if self.byte() != b'%' {
            return Err(self.expected("a value, as in `%name`"));
        }
        let name = self.sigil_name()?;
        let has_number = self.byte() == b'#' && self.byte_at(self.at + 1).is_ascii_digit();
        let number = if has_number && self.eat("#") { self.integer()? } else { 0 };
        match self.values.visible(name.into()) {
            Some(values) => values.get(number).ok_or_else(|| self.no_such_result(start, name, number)),
            None => Ok(self.await_value(name, number, start)),
        }
    }

    #[cold]
    fn no_such_result(&self, at: usize, name: &str, number: usize) -> Error {
        self.error_at(at, format!("`%{name}` has no result number {number}"))
    }

    #[cold]
    pub(super) fn await_value(&mut self, name: &'s str, number: usize, at: usize) -> Value {
        let value = self.m.placeholder(Type::NONE);
        self.values.awaited.entry(name).or_default().push((number, Waiter::Use(value, at)));
        value
    }

    /// Values with commas between them, for as long as there are any.
    #[inline]
    pub fn operands(&mut self) -> Result<Values> {
        let mut values = Values::new();
        while self.byte() == b'%' {
            values.push(self.operand()?);
            if !self.eat_comma_before("%") {
                break;
            }
        }
        Ok(values)
    }

    /// Takes a comma only if `next` follows it.
    #[inline]
    pub fn eat_comma_before(&mut self, next: &str) -> bool {
        let start = self.at;
        let found = self.eat(",") && self.peek(next);
        if !found {
            self.at = start;
        }
        found
    }

    /// Checks that `values` have the `types` that the text states for them.
    #[inline]
    pub fn expect_types(&mut self, values: &[Value], types: &[Type]) -> Result<()> {
        if values.len() != types.len() {
            return Err(
                self.error_at(self.current.0, format!("{} values have {} types", values.len(), types.len()))
            );
        }
        for (&value, &ty) in values.iter().zip(types) {
            if self.m.type_of(value) != ty {
                self.assume_type(value, ty, self.current.0)?;
            }
        }
        Ok(())
    }

    /// Gives `value` the type `ty` if its own is [unknown](Type::UNKNOWN), for an operand whose type neither the text
    /// nor a [`Rule`](def::Rule) fixes.
    pub fn imply_type(&mut self, value: Value, ty: Type) {
        if self.m.type_of(value) == Type::UNKNOWN {
            self.m.set_type(value, ty);
        }
    }

    /// A placeholder, or a value of unknown type, takes the first type that is stated for it.
    #[cold]
    fn assume_type(&mut self, value: Value, stated: Type, at: usize) -> Result<()> {
        let found = self.m.type_of(value);
        if found == Type::UNKNOWN || (found == Type::NONE && self.m.value_def(value) == ValueDef::Placeholder)
        {
            self.m.set_type(value, stated);
        } else if !self.m.may_be_same(found, stated) {
            return Err(self.type_mismatch(at, found, stated));
        }
        Ok(())
    }

    fn type_mismatch(&self, at: usize, found: Type, stated: Type) -> Error {
        let (found, stated) = (self.m.show_type(found), self.m.show_type(stated));
        self.error_at(at, format!("a value of type {found} is used as {stated}"))
    }

    /// `%a, %b : i32, f32`, or nothing.
    pub fn typed_operands(&mut self) -> Result<Values> {
        let values = self.operands()?;
        if !values.is_empty() {
            self.expect(":")?;
            let types = self.types()?;
            self.expect_types(&values, &types)?;
        }
        Ok(values)
    }

    #[inline(always)]
    pub(super) fn define(&mut self, name: Key<'s>, at: usize, values: ValueRange) -> Result<()> {
        let scope = &mut self.values;
        let earlier = scope.defined.insert(name, (values, scope.region));
        if let Some(earlier) = earlier.filter(|&(_, region)| scope.is_open[region as usize]) {
            if earlier.1 >= scope.unknown_region {
                return Err(self.error_at(at, format!("`%{}` is defined twice", name.text())));
            }
            scope.shadowed.push((name, earlier));
        }
        if scope.awaited.is_empty() { Ok(()) } else { self.resolve_awaited(name.text(), values) }
    }

    fn resolve_awaited(&mut self, name: &'s str, values: ValueRange) -> Result<()> {
        for (number, waiter) in self.values.awaited.remove(name).unwrap_or_default() {
            match waiter {
                Waiter::Use(placeholder, at) => {
                    let value = values.get(number).ok_or_else(|| self.no_such_result(at, name, number))?;
                    let stated = self.m.type_of(placeholder);
                    if stated != Type::NONE && stated != self.m.type_of(value) {
                        self.assume_type(value, stated, at)?;
                    }
                    self.m.replace_uses(placeholder, value);
                }
                Waiter::Guess(hole) => self.guesses.extend(values.get(number).map(|value| (hole, value))),
            }
        }
        Ok(())
    }

    pub(super) fn check_values_defined(&self) -> Result<()> {
        let uses = self.values.awaited.iter().flat_map(|(&name, waiters)| {
            waiters.iter().filter_map(move |(_, waiter)| match *waiter {
                Waiter::Use(_, at) => Some((at, name)),
                Waiter::Guess(_) => None,
            })
        });
        uses.min()
            .map_or(Ok(()), |(at, name)| Err(self.error_at(at, format!("`%{name}` is not defined here"))))
    }

    /// A block of the current region: `^name`.
    pub fn successor(&mut self) -> Result<Block> {
        let start = self.at;
        if self.byte() != b'^' {
            return Err(self.expected("a block, as in `^name`"));
        }
        let name = self.sigil_name()?;
        let innermost = self.blocks.len() - 1;
        Ok(match self.blocks[innermost].entry(name) {
            Entry::Occupied(known) => known.get().0,
            Entry::Vacant(new) => new.insert((self.m.create_block(&[]), start)).0,
        })
    }

    /// `^name` or `^name(%a : i32)`.
    pub fn successor_with_operands(&mut self) -> Result<(Block, Values)> {
        let block = self.successor()?;
        if !self.eat("(") {
            return Ok((block, Values::new()));
        }
        let values = self.typed_operands()?;
        self.expect(")")?;
        Ok((block, values))
    }

    pub(super) fn close_block_scope(&mut self) -> Result<()> {
        let scope = self.blocks.pop().unwrap_or_default();
        let undefined = scope.into_iter().filter(|&(_, (block, _))| self.m.parent_region(block).is_none());
        let first = undefined.map(|(name, (_, at))| (at, name)).min();
        first.map_or(Ok(()), |(at, name)| {
            Err(self.error_at(at, format!("`^{name}` is not a block of this region")))
        })
    }
}
