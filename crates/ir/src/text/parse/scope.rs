//! The names of values and blocks. A name that is used before its definition gets a placeholder.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Parser;
use super::names::Names;
use crate::*;

/// The values of one isolated op.
pub(super) struct ValueScope<'s> {
    /// A name, with the region that it was defined in. It means nothing once that region has closed, which
    /// saves removing it.
    defined: Names<'s, (ValueRange, u32)>,
    is_open: Vec<bool>,
    region: u32,
    /// For each name: the result number, its placeholder, and its first use.
    awaited: FxHashMap<&'s str, Vec<(usize, Value, usize)>>,
    /// How many names the last function in it had. Functions tend to be alike, so the next starts with that room.
    last_inner_size: usize,
}

impl Default for ValueScope<'_> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl ValueScope<'_> {
    fn with_capacity(names: usize) -> Self {
        let defined = Names::with_capacity(names);
        Self { defined, is_open: vec![true], region: 0, awaited: FxHashMap::default(), last_inner_size: 0 }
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
        match self.values.defined.get(name) {
            Some((values, region)) if self.values.is_open[region as usize] => {
                values.get(number).ok_or_else(|| self.no_such_result(start, name, number))
            }
            _ => Ok(self.await_value(name, number, start)),
        }
    }

    #[cold]
    fn no_such_result(&self, at: usize, name: &str, number: usize) -> Error {
        self.error_at(at, format!("`%{name}` has no result number {number}"))
    }

    #[cold]
    fn await_value(&mut self, name: &'s str, number: usize, at: usize) -> Value {
        let value = self.m.placeholder(Type::NONE);
        self.values.awaited.entry(name).or_default().push((number, value, at));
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

    /// A placeholder takes the first type that is stated for it.
    #[cold]
    fn assume_type(&mut self, value: Value, stated: Type, at: usize) -> Result<()> {
        let found = self.m.type_of(value);
        if found != Type::NONE || self.m.value_def(value) != ValueDef::Placeholder {
            return Err(self.type_mismatch(at, found, stated));
        }
        self.m.set_type(value, stated);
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

    #[inline]
    pub(super) fn define(&mut self, name: &'s str, at: usize, values: ValueRange) -> Result<()> {
        let scope = &mut self.values;
        let earlier = scope.defined.insert(name, (values, scope.region));
        if earlier.is_some_and(|(_, region)| scope.is_open[region as usize]) {
            return Err(self.error_at(at, format!("`%{name}` is defined twice")));
        }
        if scope.awaited.is_empty() { Ok(()) } else { self.resolve_awaited(name, values) }
    }

    fn resolve_awaited(&mut self, name: &'s str, values: ValueRange) -> Result<()> {
        for (number, placeholder, at) in self.values.awaited.remove(name).unwrap_or_default() {
            let value = values.get(number).ok_or_else(|| self.no_such_result(at, name, number))?;
            let (found, stated) = (self.m.type_of(value), self.m.type_of(placeholder));
            if stated != Type::NONE && stated != found {
                return Err(self.type_mismatch(at, found, stated));
            }
            self.m.replace_uses(placeholder, value);
        }
        Ok(())
    }

    pub(super) fn check_values_defined(&self) -> Result<()> {
        let uses =
            self.values.awaited.iter().flat_map(|(&name, uses)| uses.iter().map(move |&(.., at)| (at, name)));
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
