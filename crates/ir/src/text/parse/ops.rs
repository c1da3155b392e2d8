//! Ops, in the custom and the generic form.

use smallvec::SmallVec;

use super::Parser;
use crate::builtin::{Unparsed, Unregistered};
use crate::*;

/// The names before an op's `=`, each with its position and its number of results.
type ResultNames<'s> = SmallVec<[(&'s str, usize, u32); 1]>;

#[inline]
fn count(names: &ResultNames<'_>) -> usize {
    names.iter().map(|&(.., count)| count as usize).fold(0, usize::saturating_add)
}

impl<'s> Parser<'s> {
    #[inline]
    pub(super) fn operation(&mut self, cursor: Cursor) -> Result<()> {
        if self.repeat_line(cursor)? {
            return Ok(());
        }
        self.new_operation(cursor)
    }

    #[inline(never)]
    fn new_operation(&mut self, cursor: Cursor) -> Result<()> {
        let names = &self.result_names()?;
        let start = self.at;
        let is_generic = self.byte() == b'"';
        let mut state = if is_generic { self.generic_name()? } else { OpState::new(self.custom_name()?) };
        let def = state.def();
        self.current = (start, def.traits);
        let parsed = match (&def.plan().format, def.syntax) {
            _ if is_generic => self.generic_body(&mut state),
            (Some(Ok(format)), _) => format.parse(self, &mut state),
            (_, Some((parse, _))) => parse(self, &mut state),
            _ if def == Unparsed::DEF => self.skip_op(&mut state, start, count(names)),
            _ => Err(self.no_custom_form(start, def)),
        };
        match parsed {
            Err(_) if self.refusal.is_some() => self.skip_op(&mut state, start, count(names))?,
            Err(error) => return Err(error),
            Ok(()) if is_generic || def == Unparsed::DEF => {}
            Ok(()) => {
                state.infer_results(&mut self.m);
                self.complete_regions(&state, start);
            }
        }
        self.finish_op(&mut state, cursor, names, start)
    }

    #[inline]
    fn result_names(&mut self) -> Result<ResultNames<'s>> {
        let mut names = ResultNames::new();
        while self.byte() == b'%' {
            let (at, name) = (self.at, self.sigil_name()?);
            names.push((name, at, if self.eat(":") { self.integer()? } else { 1 }));
            if !self.eat_comma_before("%") {
                self.expect("=")?;
                break;
            }
        }
        Ok(names)
    }

    #[inline]
    fn custom_name(&mut self) -> Result<&'static OpDef> {
        let (start, name) = (self.at, self.peek_keyword().ok_or_else(|| self.expected("an op"))?);
        self.advance(name.len());
        match self.registry.op(name) {
            Some(def) if !self.values.is_in_unknown_op() => Ok(def),
            found => self.doubtful_name(start, name, found),
        }
    }

    #[cold]
    fn doubtful_name(
        &self,
        start: usize,
        name: &str,
        found: Option<&'static OpDef>,
    ) -> Result<&'static OpDef> {
        // Directly inside an unknown op, a name with no dialect may be of that op's own.
        let is_bare = !name.contains('.');
        match found {
            Some(def) if !is_bare || def.is_in("builtin") => Ok(def),
            _ if self.options.tolerant && (!is_bare || self.values.is_in_unknown_op()) => Ok(Unparsed::DEF),
            _ => Err(self.unknown_op(start, name)),
        }
    }

    #[cold]
    fn unknown_op(&self, start: usize, name: &str) -> Error {
        self.error_at(start, registry::unknown_op(self.registry.dialects(), name))
    }

    #[cold]
    fn no_custom_form(&self, start: usize, def: &OpDef) -> Error {
        let problem = def.check().err();
        self.error_at(
            start,
            problem.unwrap_or_else(|| format!("'{}' is written in the generic form", def.name())),
        )
    }

    #[inline(never)] // Keeps the frames of the recursion small, as do the others.
    fn generic_name(&mut self) -> Result<OpState> {
        let (start, name) = (self.at, self.string()?);
        if let Some(def) = self.registry.op(&name) {
            return Ok(OpState::new(def));
        } else if !self.options.tolerant && !self.allows_unregistered(&name) {
            return Err(self.unknown_op(start, &name));
        }
        self.note_unknown_op();
        let (mut state, name) = (OpState::new(Unregistered::DEF), self.m.name(&name));
        state.set_attr(&mut self.m, builtin::NAME, name);
        Ok(state)
    }

    fn generic_body(&mut self, state: &mut OpState) -> Result<()> {
        self.generic_inputs(state)?;
        if self.peek("(") {
            self.list::<_, ()>("(", ")", |p| p.region(&[]).map(|region| state.add_region(region)))?;
        }
        self.generic_types(state)
    }

    #[inline(never)]
    fn generic_inputs(&mut self, state: &mut OpState) -> Result<()> {
        state.is_generic = true;
        self.list::<_, ()>("(", ")", |p| p.operand().map(|value| state.push_operand(0, value)))?;
        if self.peek("[") {
            state.add_successors(&self.list::<_, Vec<_>>("[", "]", Self::successor)?);
        }
        if self.peek("<") && state.def() == Unregistered::DEF {
            let properties = self.angled(Self::attribute)?;
            state.set_attr(&mut self.m, "<properties>", properties);
        } else if self.peek("<") {
            self.angled(|p| p.attr_dict(state))?;
            state.def().upgrade.map_or(Ok(()), |upgrade| upgrade(self, state))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn generic_types(&mut self, state: &mut OpState) -> Result<()> {
        self.attr_dict(state)?;
        self.expect(":")?;
        let (inputs, results) = self.functional_type()?;
        results.into_iter().for_each(|ty| state.push_result(0, ty));
        self.expect_types(state.all_operands(), &inputs)
    }

    /// Adds what the custom form may leave out: a region's one block, and a terminator with no operands.
    #[inline(never)]
    fn complete_regions(&mut self, state: &OpState, start: usize) {
        let def = state.def();
        if def.terminator.is_none() && !def.has(Traits::NO_TERMINATOR) {
            return;
        }
        for &region in &state.regions {
            let block = self.m.last_block(region).unwrap_or_else(|| self.m.add_block(region, &[]));
            if let Some(terminator) = def.terminator.filter(|_| self.m.terminator(block).is_none()) {
                Builder::new(&mut self.m, Cursor::End(block), Loc::at(start))
                    .finish(OpState::new(terminator));
            }
        }
    }

    #[inline(never)]
    fn finish_op(
        &mut self,
        state: &mut OpState,
        cursor: Cursor,
        names: &ResultNames<'s>,
        start: usize,
    ) -> Result<()> {
        let op = state.create(&mut self.m, Loc::at(start));
        self.m.attach(op, cursor);
        self.name_results(op, names)?;
        self.trailing_location(Some(op))?;
        self.learn_line(start, op);
        Ok(())
    }

    #[inline]
    fn name_results(&mut self, op: Op, names: &ResultNames<'s>) -> Result<()> {
        let results = self.m.results(op);
        let named = count(names);
        if !names.is_empty() && named != results.len() {
            return Err(self
                .m
                .error(op, format_args!("has {} results, but {named} are named", results.len())));
        }
        let mut first = 0;
        for &(name, at, count) in names {
            self.define(name.into(), at, results.slice(first..first + count as usize))?;
            first += count as usize;
        }
        Ok(())
    }
}
