//! What a conversion pattern works with, before and after it commits.

use std::ops::{Deref, DerefMut};

use spvlower_ir::builtin::UnrealizedCast;
use spvlower_ir::{Block, Builder, Cursor, Error, Module, Op, Type, Types, Value, Values};

use super::driver::State;
use super::{Legality, Patterns, TypeConverter};
use crate::{Done, NoMatch};

/// How deep the ops that one pattern substitutes may be substituted in turn.
const SUBSTITUTION_LIMIT: usize = 64;

/// A pattern's view of the module before it commits.
pub struct Matcher<'a, C>(pub(super) Rewriter<'a, C>);

impl<'a, C: TypeConverter> Matcher<'a, C> {
    /// The matched op.
    #[doc(hidden)]
    #[inline]
    pub fn op(&self) -> Op {
        self.0.op
    }

    /// The type converter.
    #[inline]
    pub fn converter(&self) -> &C {
        self.0.converter
    }

    /// The types that stand for `ty`, or why there are none.
    pub fn convert_type(&mut self, ty: Type) -> Result<&[Type], NoMatch> {
        self.0.convert_type(ty)
    }

    /// The values that stand for `old`, if its definition has been converted.
    pub fn mapped(&self, old: Value) -> Option<&[Value]> {
        self.0.mapped(old)
    }

    /// Gives up the right to refuse, for the right to change the module.
    #[inline]
    pub fn commit(self) -> Rewriter<'a, C> {
        self.0
    }
}

impl<C> Deref for Matcher<'_, C> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.0.m
    }
}

/// Builds what stands for the matched op. That op is erased when the sweep ends; do not erase or change it.
pub struct Rewriter<'a, C> {
    pub(super) m: &'a mut Module,
    pub(super) converter: &'a mut C,
    pub(super) state: &'a mut State,
    pub(super) patterns: &'a Patterns<C>,
    pub(super) legality: &'a dyn Fn(&Module, Op) -> Legality,
    pub(super) op: Op,
    /// The op before the cursor when the pattern began.
    pub(super) before: Option<Op>,
}

impl<C: TypeConverter> Rewriter<'_, C> {
    /// The same rewriter, for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> Rewriter<'_, C> {
        Rewriter { m: self.m, converter: self.converter, state: self.state, ..*self }
    }

    /// The matched op.
    #[inline]
    pub fn op(&self) -> Op {
        self.op
    }

    /// The type converter.
    #[inline]
    pub fn converter(&self) -> &C {
        self.converter
    }

    /// A builder at the cursor, with the location of the matched op.
    #[inline]
    pub fn builder(&mut self) -> Builder<'_> {
        self.split().0
    }

    /// [`builder`](Self::builder), and the type converter beside it.
    #[inline]
    pub fn split(&mut self) -> (Builder<'_>, &mut C) {
        (Builder::new(self.m, self.state.cursor, self.state.location), self.converter)
    }

    /// Where new ops go.
    #[inline]
    pub fn cursor(&self) -> Cursor {
        self.state.cursor
    }

    /// Moves the cursor, and returns where it was.
    #[inline]
    pub fn set_cursor(&mut self, cursor: Cursor) -> Cursor {
        std::mem::replace(&mut self.state.cursor, cursor)
    }

    /// The entry block of the function, or other isolated op, that the cursor is in. What is put at its start
    /// dominates the cursor.
    #[inline]
    pub fn scope(&self) -> Option<Block> {
        self.state.scope
    }

    /// Says that the cursor has moved to another isolated op, and returns the scope that it left.
    pub fn set_scope(&mut self, entry: Option<Block>) -> Option<Block> {
        std::mem::replace(&mut self.state.scope, entry)
    }

    /// The types that stand for `ty`, or why there are none.
    #[inline]
    pub fn convert_type(&mut self, ty: Type) -> Result<&[Type], NoMatch> {
        self.state.types.get(self.m, self.converter, ty)
    }

    /// The values that stand for `old`, if its definition has been converted.
    #[inline]
    pub fn mapped(&self, old: Value) -> Option<&[Value]> {
        self.state.values.get(old)
    }

    /// The values that stand for `old`. If its definition stays, they come from a cast at the cursor.
    #[inline]
    pub fn values(&mut self, old: Value) -> Values {
        match self.mapped(old) {
            Some(new) => Values::from_slice(new),
            None => self.cast_unconverted(old),
        }
    }

    #[cold]
    fn cast_unconverted(&mut self, old: Value) -> Values {
        let ty = self.m.type_of(old);
        let types = match self.convert_type(ty).map(Types::from_slice) {
            Ok(types) if types[..] != [ty] => types,
            Ok(_) => return Values::from_slice(&[old]),
            Err(reason) => {
                self.refuse(reason);
                return Values::from_slice(&[old]);
            }
        };
        let cast = self.m.produced_by::<UnrealizedCast>(old).filter(|cast| cast.outputs(self.m).len() == 1);
        match cast.map(|cast| cast.inputs(self.m)) {
            Some(inputs) if self.m.types_of(inputs) == types => Values::from_slice(inputs),
            _ => UnrealizedCast::emit(&mut self.builder(), &[old], &types).iter().collect(),
        }
    }

    /// Records that `new` stands for `old`: a result of the matched op, or an argument of a block under it.
    #[inline]
    pub fn map(&mut self, old: Value, new: &[Value]) {
        self.state.values.insert(old, new);
    }

    /// As [`values`](Self::values), where nothing will ask for those of `old` again. A long list is then not copied.
    pub fn take_values(&mut self, old: Value) -> Values {
        self.state.values.take_list(old).unwrap_or_else(|| self.values(old))
    }

    /// As [`map`](Self::map), with no copy of a long list.
    pub fn give_values(&mut self, old: Value, new: Values) {
        self.state.values.insert_list(old, new);
    }

    /// Gives `block` the arguments that stand for its own, unless it has them, and returns them. The old ones go
    /// when the sweep ends.
    pub fn convert_signature(&mut self, block: Block) -> Values {
        let old_count = self.signature_mut(block, |rw, old| {
            let ty = rw.m.type_of(old);
            let types = rw.convert_type(ty).map(Types::from_slice).unwrap_or_else(|reason| {
                rw.refuse(reason);
                Types::from_slice(&[ty])
            });
            let new: Values = types.into_iter().map(|ty| rw.m.add_arg(block, ty)).collect();
            rw.map(old, &new);
        });
        Values::from_slice(&self.m.args(block)[old_count..])
    }

    /// Marks the present arguments of `block` to go when the sweep ends, and returns them. The caller adds the
    /// new ones and [maps](Self::map) the old.
    pub fn retire_arguments(&mut self, block: Block) -> Values {
        let old_count = self.signature_mut(block, |_, _| {});
        Values::from_slice(&self.m.args(block)[..old_count])
    }

    fn signature_mut(&mut self, block: Block, mut each: impl FnMut(&mut Self, Value)) -> usize {
        if let Some(&old_count) = self.state.signatures.get(&block) {
            return old_count;
        }
        let old = Values::from_slice(self.m.args(block));
        self.state.signatures.insert(block, old.len());
        old.iter().for_each(|&arg| each(self, arg));
        old.len()
    }

    /// Makes the conversion fail, for a problem that shows only after the commit. The sweep goes on, to find
    /// other errors.
    #[cold]
    pub fn fail(&mut self, error: Error) {
        if !self.state.is_over_budget {
            error.add_to(&mut self.state.errors);
        }
    }

    /// [`fail`](Self::fail), with the error that refusing for this reason would have given.
    #[cold]
    pub fn refuse(&mut self, reason: impl Into<NoMatch>) {
        let error = reason.into().into_error(self.m, self.op);
        if self
            .state
            .errors
            .as_ref()
            .is_none_or(|errors| errors.diagnostics().last() != error.diagnostics().last())
        {
            self.fail(error);
        }
    }

    /// Ends the pattern. Every result of the matched op must have been [mapped](Self::map).
    #[inline]
    pub fn done(mut self) -> Done {
        let is_lost = |result| self.mapped(result).is_none() && self.m.is_used(result);
        if self.m.results(self.op).iter().any(is_lost) && self.state.errors.is_none() {
            self.refuse("its pattern left a result with no replacement");
        }
        Done(())
    }

    /// Ends the pattern, with `values` standing for the op's one result, or each for one of several.
    #[inline]
    pub fn replace(mut self, values: impl IntoIterator<Item = Value>) -> Done {
        let results = self.m.results(self.op);
        match results.get(0) {
            Some(only) if results.len() == 1 => self.map(only, &values.into_iter().collect::<Values>()),
            _ => results.iter().zip(values).for_each(|(result, value)| self.map(result, &[value])),
        }
        self.done()
    }

    /// Ends a pattern that has built source ops on source values: those ops are converted in turn, and each of
    /// `values` takes the place of a result.
    pub fn substitute(mut self, values: impl IntoIterator<Item = Value>) -> Done {
        if self.state.substitutions == SUBSTITUTION_LIMIT && !self.state.is_cycling {
            self.refuse("patterns keep substituting ops for each other");
            self.state.is_cycling = true;
        }
        if self.state.is_cycling {
            return Done(());
        }
        let cursor = self.cursor();
        let made = std::iter::successors(cursor.previous(self.m), |&op| self.m.prev_op(op));
        let made: Vec<Op> = made.take_while(|&op| Some(op) != self.before).collect();
        self.state.substitutions += 1;
        for &op in made.iter().rev() {
            self.set_cursor(Cursor::Before(op));
            self.visit(op);
        }
        self.state.substitutions -= 1;
        self.set_cursor(cursor);
        for (result, value) in self.m.results(self.op).iter().zip(values) {
            let new = self.values(value);
            self.map(result, &new);
        }
        self.done()
    }
}

impl<C> Deref for Rewriter<'_, C> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.m
    }
}

impl<C> DerefMut for Rewriter<'_, C> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        self.m
    }
}
