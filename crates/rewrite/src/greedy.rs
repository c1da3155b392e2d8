//! The greedy driver: folds, applies patterns and removes dead ops until nothing changes.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use spvlower_ir::def::Folded;
use spvlower_ir::{Attrs, Builder, Cursor, Module, Op, OpDef, OpView, Result, SideTable, Traits, Value};

use crate::dead_code::is_dead;
use crate::pattern::{DEFAULT_BENEFIT, PatternIndex};
use crate::{Done, Outcome};

type PatternFn = dyn Fn(Op, Matcher<'_>) -> Outcome + Send + Sync;

/// Patterns that rewrite ops in place.
#[derive(Clone, Debug, Default)]
pub struct Patterns(PatternIndex<PatternFn>);

impl Patterns {
    /// How many pattern rewrites there may be for each op of the input before the patterns are taken to cycle.
    const REWRITES_PER_OP: usize = 64;

    /// No patterns: applying them only folds and removes dead ops.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pattern for the op that it takes, with benefit 1.
    pub fn add<T: OpView>(
        &mut self,
        pattern: impl Fn(T, Matcher<'_>) -> Outcome + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_for(T::DEF, DEFAULT_BENEFIT, move |op, m| pattern(T::wrap(op), m))
    }

    /// Adds a pattern for ops of kind `def`. The greatest benefit is tried first, and of equals the latest.
    pub fn add_for(
        &mut self,
        def: &'static OpDef,
        benefit: u16,
        pattern: impl Fn(Op, Matcher<'_>) -> Outcome + Send + Sync + 'static,
    ) -> &mut Self {
        self.0.add(def, benefit, Arc::new(pattern));
        self
    }

    /// Rewrites the ops under `root` until none changes. Patterns that undo each other are an error.
    pub fn apply(&self, m: &mut Module, root: Op) -> Result<()> {
        let mut work =
            Worklist { ops: Vec::new(), by_op: SideTable::for_extent(m.extent(root), m.op_bound()) };
        m.walk(root).skip(1).for_each(|op| work.push(op));
        work.ops.reverse();
        let mut budget = Self::REWRITES_PER_OP * (work.ops.len() + 1);
        while let Some(op) = work.pop() {
            let is_sealed = m.parent(op).is_some_and(|parent| m.has(parent, Traits::SEALED));
            if op == root || is_sealed || m.parent_block(op).is_none() || work.flags(op).is_erased {
                continue;
            }
            let mut matcher = Matcher(Rewriter { builder: Builder::before(m, op), work: &mut work, op });
            if is_dead(&matcher, op) {
                matcher.commit().erase();
            } else if let Some(value) = fold(&mut matcher.0, op) {
                matcher.commit().replace([value]);
            } else if self.rewrite(m, op, &mut work) {
                budget = budget
                    .checked_sub(1)
                    .ok_or_else(|| m.error(op, "is rewritten without end: patterns cycle"))?;
            }
        }
        Ok(())
    }

    fn rewrite(&self, m: &mut Module, op: Op, work: &mut Worklist) -> bool {
        let (first_new, before, after) = (m.op_bound(), m.prev_op(op), Cursor::after(m, op));
        let block = m.parent_block(op);
        let mut patterns = self.0.get(m.def(op));
        if !patterns.any(|pattern| {
            pattern(op, Matcher(Rewriter { builder: Builder::before(m, op), work, op })).is_ok()
        }) {
            return false;
        }
        // What the pattern made or moved stands where its op stood.
        let in_place = |op: &Op| m.parent_block(*op) == block;
        let placed = std::iter::successors(after.previous(m).filter(in_place), |&op| m.prev_op(op));
        for placed in placed.take_while(|&op| Some(op) != before) {
            let is_new = placed.index() >= first_new;
            m.walk(placed).take(if is_new { usize::MAX } else { 1 }).for_each(|op| work.push(op));
        }
        true
    }
}

/// The value that replaces the result of `op` if it folds. A constant is made just before it.
#[inline]
pub(crate) fn fold(m: &mut Module, op: Op) -> Option<Value> {
    if m.has(op, Traits::CONSTANT) || m.results(op).len() != 1 {
        return None;
    }
    let (folded, result) = (m.fold(op)?, m.result(op));
    match folded {
        Folded::Value(value) => {
            Some(value).filter(|&value| value != result && m.type_of(value) == m.type_of(result))
        }
        Folded::Constant(def, attr) => {
            let (attrs, ty) = (m.with_attr(Attrs::EMPTY, "value", attr), m.type_of(result));
            let constant = Builder::before(m, op).op(def, &[], &[ty], attrs);
            Some(m.result(constant))
        }
        _ => None,
    }
}

#[derive(Debug)]
struct Worklist {
    ops: Vec<Op>,
    by_op: SideTable<Flags>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Flags {
    is_queued: bool,
    /// Ops under an erased one still name their blocks, so the module cannot tell.
    is_erased: bool,
}

impl Worklist {
    fn flags(&mut self, op: Op) -> &mut Flags {
        self.by_op.entry(op.index())
    }

    fn push(&mut self, op: Op) {
        if !std::mem::replace(&mut self.flags(op).is_queued, true) {
            self.ops.push(op);
        }
    }

    fn pop(&mut self) -> Option<Op> {
        self.ops.pop().inspect(|&op| self.flags(op).is_queued = false)
    }
}

/// A pattern's view of the module before it commits.
#[derive(Debug)]
pub struct Matcher<'a>(Rewriter<'a>);

impl<'a> Matcher<'a> {
    /// Gives up the right to refuse, for the right to change the module.
    pub fn commit(self) -> Rewriter<'a> {
        self.0
    }
}

impl Deref for Matcher<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.0
    }
}

/// A builder just before the matched op. Erase other ops through [`erase_other`](Self::erase_other).
#[derive(Debug)]
pub struct Rewriter<'a> {
    builder: Builder<'a>,
    work: &'a mut Worklist,
    op: Op,
}

impl Rewriter<'_> {
    /// Replaces the results of the matched op, and erases it.
    pub fn replace(mut self, values: impl IntoIterator<Item = Value>) -> Done {
        for (result, value) in self.results(self.op).iter().zip(values) {
            self.builder.uses(result).for_each(|each| self.work.push(each.user));
            self.builder.producer(value).into_iter().for_each(|producer| self.work.push(producer));
            self.replace_uses(result, value);
        }
        self.erase()
    }

    /// Erases the matched op, whose results must be unused.
    pub fn erase(mut self) -> Done {
        self.erase_other(self.op);
        Done(())
    }

    /// Says that the matched op was changed in place.
    pub fn updated(self) -> Done {
        let m = &*self.builder;
        m.results(self.op)
            .iter()
            .flat_map(|result| m.uses(result))
            .for_each(|each| self.work.push(each.user));
        self.work.push(self.op);
        Done(())
    }

    /// Erases an op whose results are unused, such as the terminator of a block that was inlined.
    pub fn erase_other(&mut self, op: Op) {
        let m = &*self.builder;
        for inner in m.walk(op) {
            self.work.flags(inner).is_erased = true;
            m.operands(inner).iter().filter_map(|&value| m.producer(value)).for_each(|op| self.work.push(op));
        }
        self.builder.erase(op);
    }
}

impl<'a> Deref for Rewriter<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
