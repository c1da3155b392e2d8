//! The sweep: which op is visited when, what happens if nothing converts it, and the clean-up at the end.

use rustc_hash::FxHashMap;
use spvlower_ir::def::SymbolRef;
use spvlower_ir::{Block, Cfg, Cursor, DiagnosticKind, Error, Loc, Module, Op, Region, Result, Traits};

use super::values::{TypeMap, ValueMap};
use super::{Legality, Matcher, Patterns, Rewriter, TypeConverter};
use crate::NoMatch;

pub(super) struct State {
    pub values: ValueMap,
    pub types: TypeMap,
    pub cursor: Cursor,
    pub location: Loc,
    pub scope: Option<Block>,
    /// Blocks that were given new arguments, with how many old ones precede them.
    pub signatures: FxHashMap<Block, usize>,
    pub errors: Option<Error>,
    /// How many substitutions are being converted, one inside another.
    pub substitutions: usize,
    /// Whether they have passed their limit. None is followed after that, as each may branch into several.
    pub is_cycling: bool,
    pub is_over_budget: bool,
    converted: Vec<Op>,
    /// The op whose regions are being visited, if it failed. Its terminators then fail for no fault of their own.
    failed_parent: Option<Op>,
}

pub(super) fn run<C: TypeConverter>(
    patterns: &Patterns<C>,
    m: &mut Module,
    op: Op,
    converter: &mut C,
    legality: &dyn Fn(&Module, Op) -> Legality,
) -> Result<()> {
    let isolated = m.ancestors(op).skip(1).find(|&outer| m.has(outer, Traits::ISOLATED));
    let extent = m.extent(op);
    let mut state = State {
        values: ValueMap::new(m, extent),
        types: TypeMap::new(extent),
        cursor: Cursor::Before(op),
        location: Loc::UNKNOWN,
        scope: isolated.and_then(|outer| m.body(outer)),
        signatures: FxHashMap::default(),
        errors: None,
        substitutions: 0,
        is_cycling: false,
        is_over_budget: false,
        converted: Vec::with_capacity(extent.room(m.op_bound())),
        failed_parent: None,
    };
    let is_root = m.parent_block(op).is_none();
    let mut rw = Rewriter { m, converter, state: &mut state, patterns, legality, op, before: None };
    if is_root {
        rw.visit_regions(op)
    } else {
        rw.visit(op)
    }
    if let Some(errors) = state.errors {
        return Err(errors);
    }
    state.converted.into_iter().for_each(|op| m.erase(op));
    state.values.redirect_remaining_uses(m);
    for (block, old_count) in state.signatures {
        m.retain_args(block, |position| position >= old_count);
    }
    Ok(())
}

impl<C: TypeConverter> Rewriter<'_, C> {
    /// Converts `op` at the cursor, or moves it there if it stays.
    pub(super) fn visit(&mut self, op: Op) {
        if self.state.is_over_budget {
            return;
        }
        let legality = (self.legality)(self.m, op);
        let mut reasons = Vec::new();
        if legality != Legality::Legal && self.try_patterns(op, &mut reasons) {
            if self.m.budget_left() == 0 && !std::mem::replace(&mut self.state.is_over_budget, true) {
                // Whatever else went wrong from there on followed from this.
                self.state.errors = Some(self.m.over_budget(op, "work on shorter vectors, in a loop"));
            }
            return self.state.converted.push(op);
        }
        self.keep(op, legality, reasons);
    }

    /// Moves an op that no pattern has taken to the cursor, and converts what is under it.
    #[inline(never)]
    fn keep(&mut self, op: Op, legality: Legality, reasons: Vec<NoMatch>) {
        if legality == Legality::Illegal {
            self.report(op, reasons);
        }
        self.m.place(op, self.state.cursor);
        let failed = Some(op).filter(|_| legality == Legality::Illegal);
        let outer = std::mem::replace(&mut self.state.failed_parent, failed);
        self.visit_regions(op);
        self.state.failed_parent = outer;
    }

    #[inline]
    fn try_patterns(&mut self, op: Op, reasons: &mut Vec<NoMatch>) -> bool {
        let patterns = self.patterns.index.get(self.m.def(op));
        if patterns.len() == 0 {
            return false;
        } else if !self.has_converted_types(op)
            && let Err(reason) = self.check_types(op)
        {
            reasons.push(reason);
            return false;
        }
        let (cursor, location) = (self.state.cursor, self.state.location);
        let before = cursor.previous(self.m);
        self.state.location = self.m.loc(op);
        let mut matched = false;
        for pattern in patterns {
            match pattern(op, Matcher(Rewriter { op, before, ..self.reborrow() })) {
                Ok(_) => matched = true,
                Err(reason) => reasons.push(reason),
            }
            if matched {
                break;
            }
        }
        (self.state.cursor, self.state.location) = (cursor, location);
        matched
    }

    /// Whether [`check_types`](Self::check_types) is sure to pass, as it is for nearly every op.
    #[inline]
    fn has_converted_types(&self, op: Op) -> bool {
        let (m, State { values, types, .. }) = (&*self.m, &*self.state);
        m.operands(op).iter().all(|&operand| values.get(operand).is_some())
            && m.results(op).iter().all(|result| types.has(m.type_of(result)))
    }

    #[inline(never)]
    fn check_types(&mut self, op: Op) -> Result<(), NoMatch> {
        for index in 0..self.m.operands(op).len() {
            let operand = self.m.operands(op)[index];
            if self.state.values.get(operand).is_none() {
                self.convert_type(self.m.type_of(operand))?;
            }
        }
        self.m.results(op).iter().try_for_each(|result| self.convert_type(self.m.type_of(result)).map(drop))
    }

    #[cold]
    fn report(&mut self, op: Op, reasons: Vec<NoMatch>) {
        if let Some(errors) = &self.state.errors {
            let is_orphan =
                self.m.has(op, Traits::TERMINATOR) && self.m.parent(op) == self.state.failed_parent;
            // One cause, such as a missing capability, would otherwise be reported at every op that it reaches.
            let is_known = |reason: &NoMatch| {
                let reason = reason.to_string();
                errors.diagnostics().iter().any(|earlier| earlier.message.ends_with(&reason))
            };
            let is_full = errors.diagnostics().len() >= Error::LIMIT;
            if is_full
                || is_orphan
                || (reasons.first().is_some_and(is_known) && self.has_unconverted_operand(op))
            {
                return;
            }
        }
        let mut reasons = reasons.into_iter();
        let first = reasons.next().unwrap_or_else(|| "no pattern converts this op".into());
        let error = first.into_error(self.m, op);
        self.fail(
            reasons.fold(error, |error, other| error.note(format!("another pattern refused: {other}"))),
        );
    }

    /// Checks the ops that the matched op's pattern has made, which are those numbered from `first` on.
    pub(super) fn verify_made_since(&mut self, first: usize) {
        // A symbol may be checked only when the module is whole, and a region once its old arguments are gone.
        let m = &*self.m;
        let names_symbol = |op| {
            m.entries(m.attrs_of(op)).iter().any(|entry| m.read_attr::<SymbolRef>(entry.value).is_some())
        };
        let stands_alone =
            |&op: &Op| m.regions(op).is_empty() && !m.has(op, Traits::TERMINATOR) && !names_symbol(op);
        let made =
            m.ops_since(first).filter(|&op| m.parent_block(op).is_some() && m.symbol_name(op).is_none());
        let made: Vec<Op> = made.filter(stands_alone).collect();
        if let (None, Err(error)) = (&self.state.errors, m.verify_ops(&made)) {
            let problem = error.diagnostics().first().map_or("", |first| &first.message);
            self.refuse(
                NoMatch::new(format!("its pattern made an invalid op: {problem}"))
                    .with_kind(DiagnosticKind::Invalid),
            );
        }
    }

    fn has_unconverted_operand(&self, op: Op) -> bool {
        self.m.operands(op).iter().any(|&operand| self.state.values.get(operand).is_none())
    }

    fn visit_regions(&mut self, op: Op) {
        if self.m.has(op, Traits::SEALED) {
            return;
        }
        for index in 0..self.m.regions(op).len() {
            self.convert_region(self.m.regions(op)[index]);
        }
    }

    /// Converts the ops of `region` where they stand. A pattern calls this on a region that it has taken over;
    /// whatever it leaves under the matched op is erased unseen.
    pub fn convert_region(&mut self, region: Region) {
        let (cursor, scope) = (self.state.cursor, self.state.scope);
        if self.m.region_owner(region).is_some_and(|owner| self.m.has(owner, Traits::ISOLATED)) {
            self.state.scope = self.m.entry(region);
        }
        if self.m.has_many_blocks(region) {
            dominators_first(self.m, region).into_iter().for_each(|block| self.visit_in_place(block));
        } else if let Some(block) = self.m.entry(region) {
            self.visit_in_place(block);
        }
        (self.state.cursor, self.state.scope) = (cursor, scope);
    }

    fn visit_in_place(&mut self, block: Block) {
        // Patterns may add symbols and the like at the end of the block; those are already converted.
        let last = self.m.last_op(block);
        let mut next = self.m.first_op(block);
        while let Some(op) = next {
            next = self.m.next_op(op).filter(|_| Some(op) != last);
            self.state.cursor = Cursor::Before(op);
            self.visit(op);
        }
    }

    /// Converts the ops of `block`, a block under the matched op, at the cursor. Its arguments must have been
    /// [mapped](Self::map). Returns its terminator, which is left for the caller to read. A block can be inlined
    /// only once.
    pub fn inline(&mut self, block: Block) -> Option<Op> {
        let terminator = self.m.terminator(block);
        let mut next = self.m.first_op(block);
        while let Some(op) = next.filter(|&op| Some(op) != terminator) {
            next = self.m.next_op(op);
            self.visit(op);
        }
        terminator
    }
}

#[inline(never)]
fn dominators_first(m: &Module, region: Region) -> Vec<Block> {
    let cfg = Cfg::new(m, region);
    let unreachable = m.blocks(region).filter(|&block| !cfg.is_reachable(block));
    cfg.order().iter().copied().chain(unreachable).collect()
}
