//! Regions, blocks, their arguments and the signatures of functions.

use super::Parser;
use crate::text::signature;
use crate::*;

/// An argument of an entry block that is named before its region, as a loop's counter is.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'s> {
    pub(super) name: &'s str,
    pub(super) at: usize,
    /// Its type, which the caller sets where the text states it elsewhere.
    pub ty: Type,
}

impl<'s> Parser<'s> {
    /// `%name`, to be an argument of type `ty`.
    pub fn argument(&mut self, ty: Type) -> Result<Argument<'s>> {
        if self.byte() != b'%' {
            return Err(self.expected("an argument, as in `%name`"));
        }
        Ok(Argument { at: self.at, name: self.sigil_name()?, ty })
    }

    /// `%name: type {attributes} loc(...)`
    pub fn typed_argument(&mut self) -> Result<(Argument<'s>, Attrs)> {
        let argument = self.argument(Type::NONE)?;
        self.expect(":")?;
        let (ty, attrs) = self.type_with_attrs()?;
        Ok((Argument { ty, ..argument }, attrs))
    }

    fn type_with_attrs(&mut self) -> Result<(Type, Attrs)> {
        let ty = self.ty()?;
        let attrs = if self.peek("{") { self.dictionary()? } else { Attrs::EMPTY };
        self.trailing_location(None)?;
        Ok((ty, attrs))
    }

    /// `(%a = %x, %b = %y)`: arguments, each of its value's type, and those values.
    pub fn assignments(&mut self) -> Result<(Vec<Argument<'s>>, Values)> {
        self.list("(", ")", |p| {
            let argument = p.argument(Type::NONE)?;
            p.expect("=")?;
            let value = p.operand()?;
            Ok((Argument { ty: p.m.type_of(value), ..argument }, value))
        })
    }

    /// `(%a: i32 {attributes}) -> f32`, which sets the attributes in [`signature`]. Returns the arguments for
    /// the body: none if they are not named.
    pub fn signature(&mut self, state: &mut OpState) -> Result<Vec<Argument<'s>>> {
        let mut arguments = Vec::new();
        let (inputs, input_attrs): (Types, Vec<_>) = self.list("(", ")", |p| {
            if !p.peek("%") {
                return p.type_with_attrs();
            }
            let (argument, attrs) = p.typed_argument()?;
            arguments.push(argument);
            Ok((argument.ty, attrs))
        })?;
        let (results, result_attrs): (Types, Vec<_>) = match self.eat("->") {
            true if self.peek("(") => self.list("(", ")", Self::type_with_attrs)?,
            true => (Types::from_slice(&[self.ty()?]), Vec::new()),
            false => Default::default(),
        };
        let ty = self.m.function_type(&inputs, &results);
        state.set_attr(&mut self.m, signature::TYPE, ty);
        for (name, dictionaries) in
            [(signature::ARG_ATTRS, input_attrs), (signature::RESULT_ATTRS, result_attrs)]
        {
            if dictionaries.iter().any(|&attrs| attrs != Attrs::EMPTY) {
                let array: Params = dictionaries.into_iter().map(|attrs| self.m.to_attr(attrs)).collect();
                state.set_attr(&mut self.m, name, array);
            }
        }
        Ok(arguments)
    }

    /// `{ ... }`, whose entry block has `arguments`. With none, the text may give that block a label and its own.
    pub fn region(&mut self, arguments: &[Argument<'s>]) -> Result<Region> {
        let current = self.current;
        let outer_scope = current.1.contains(Traits::ISOLATED).then(|| self.values.isolate());
        let outer_region = self.values.open_region();
        self.blocks.push(Default::default());

        let region = self.nested(|p| p.region_body(arguments))?;

        self.close_block_scope()?;
        self.values.close_region(outer_region);
        if let Some(outer_scope) = outer_scope {
            self.check_values_defined()?;
            self.values.restore(*outer_scope);
        }
        self.current = current;
        Ok(region)
    }

    /// A region of an op whose syntax is not known.
    pub(super) fn unknown_region(&mut self, arguments: &[Argument<'s>]) -> Result<Region> {
        let outer = self.values.enter_unknown_op();
        let region = self.region(arguments)?;
        self.values.leave_unknown_op(outer);
        Ok(region)
    }

    fn region_body(&mut self, arguments: &[Argument<'s>]) -> Result<Region> {
        self.expect("{")?;
        let region = self.m.create_region();
        let mut is_first = true;
        while !self.peek("}") || (is_first && !arguments.is_empty()) {
            let block = self.block_header(region, if is_first { arguments } else { &[] })?;
            while !matches!(self.byte(), b'^' | b'}') {
                self.operation(Cursor::End(block))?;
            }
            is_first = false;
        }
        self.expect("}")?;
        Ok(region)
    }

    #[inline(never)] // Keeps the frames of the recursion small.
    fn block_header(&mut self, region: Region, arguments: &[Argument<'s>]) -> Result<Block> {
        if !self.peek("^") || !arguments.is_empty() {
            let block = self.m.add_block(region, &[]);
            arguments.iter().try_for_each(|&argument| self.define_argument(block, argument))?;
            return Ok(block);
        }
        let (start, block) = (self.at, self.successor()?);
        if self.m.parent_region(block).is_some() {
            return Err(self.error_at(start, "this block is defined twice"));
        }
        self.m.place_block(block, region, None);
        if self.peek("(") {
            self.list::<_, ()>("(", ")", |p| {
                p.typed_argument().and_then(|(each, _)| p.define_argument(block, each))
            })?;
        }
        self.expect(":")?;
        Ok(block)
    }

    fn define_argument(&mut self, block: Block, argument: Argument<'s>) -> Result<()> {
        let value = self.m.add_arg(block, argument.ty);
        self.define(argument.name.into(), argument.at, ValueRange { start: value.index() as u32, len: 1 })
    }
}
