//! Regions, choices, and graphs of branches.

use rustc_hash::{FxHashMap, FxHashSet};
use spvlower::dialects::arith::IntPredicate;
use spvlower::dialects::{cf, func, gpu, scf, ub};
use spvlower::ir::{Block, Cfg, Op, Region, Value};

use super::{Handlers, Side, Step, Translator};
use crate::reference::code::{Action, Collective, Instr, Label, Slot};

pub(super) fn register(h: &mut Handlers) {
    h.add(|t, op: scf::If| {
        let condition = t.slot(op.condition(t.m))?;
        t.choose(&[(condition, op.then_region(t.m))], op.else_region(t.m))
    });
    h.add(|t, op: scf::IndexSwitch| {
        let (m, selector) = (t.m, t.slot(op.selector(t.m))?);
        let cases = op.cases(m).into_iter().zip(op.case_regions(m));
        let arms: Vec<_> =
            cases.map(|(case, &region)| (t.compare_to(IntPredicate::Eq, selector, case), region)).collect();
        t.choose(&arms, op.default_region(m))
    });
    h.add(|t, op: scf::ExecuteRegion| {
        let (results, end) = (t.declare(op.results(t.m))?, t.label());
        t.graph(op.body(t.m), Exit::Yield(&results, end))?;
        t.place(end);
        Ok(())
    });
    h.add(|t, op: cf::Assert| {
        let condition = t.slot(op.condition(t.m))?;
        t.require(condition, &format!("fails: {}", t.m.str(op.message(t.m)).escape_debug()), &[]);
        Ok(())
    });
}

/// What ends a graph of blocks.
#[derive(Clone, Copy)]
pub(super) enum Exit<'s> {
    Return,
    /// Its values go in these slots, and then it goes to the label.
    Yield(&'s [Slot], Label),
}

/// Where a branch to a block goes.
struct Target {
    arguments: Vec<Slot>,
    start: Label,
    /// For the header of a loop whose lanes are held together, where a branch back to it goes.
    latch: Option<Label>,
    is_placed: bool,
}

/// Something to emit for a graph.
#[derive(Clone, Copy)]
enum Piece {
    Block(Block),
    Latch(Block),
}

impl Translator<'_, '_> {
    /// Translates the ops of `block`, but for its terminator, and gives that.
    pub(super) fn straight_line(&mut self, block: Block) -> Option<Op> {
        let terminator = self.m.terminator(block);
        for op in self.m.ops(block).filter(|&op| Some(op) != terminator) {
            self.translate(op);
        }
        terminator
    }

    /// Translates a region of at most one block on `arguments`, and gives the operands of its terminator.
    pub(super) fn inline(&mut self, region: Region, arguments: &[Slot]) -> Step<Vec<Slot>> {
        let m = self.m;
        let Some(block) = m.entry(region) else { return Ok(Vec::new()) };
        self.set_all(m.args(block).iter().copied(), arguments)?;
        let terminator = self.straight_line(block);
        self.all_slots(terminator.map_or(&[], |terminator| m.operands(terminator)))
    }

    /// Gives the op the results of the first arm whose condition holds, or else those of `otherwise`.
    pub(super) fn choose(&mut self, arms: &[(Slot, Region)], otherwise: Region) -> Step {
        let (results, end) = (self.declare(self.m.results(self.op))?, self.label());
        for &(condition, region) in arms {
            let next = self.label();
            self.emit(Instr::Branch { condition, otherwise: next });
            let yielded = self.inline(region, &[])?;
            self.move_all(&results, &yielded);
            self.emit(Instr::Jump(end));
            self.place(next);
        }
        let yielded = self.inline(otherwise, &[])?;
        self.move_all(&results, &yielded);
        self.place(end);
        Ok(())
    }

    /// Translates the blocks of `region`. The arguments of its entry already have their slots.
    pub(super) fn graph(&mut self, region: Region, exit: Exit<'_>) -> Step {
        let (pieces, mut targets) = self.lay_out(region)?;
        for piece in pieces {
            let (Piece::Block(block) | Piece::Latch(block)) = piece;
            let target = targets.get_mut(&block).ok_or("has a block outside its region")?;
            match (piece, target.start, target.latch) {
                (Piece::Latch(_), start, Some(latch)) => {
                    self.place(latch);
                    self.wait(Collective::Converge)?;
                    self.emit(Instr::Jump(start));
                }
                (_, start, _) => {
                    target.is_placed = true;
                    self.place(start);
                    let last = self.straight_line(block).unwrap_or(self.op);
                    self.guarded(last, |t, op| t.terminator(op, &targets, exit));
                }
            }
        }
        Ok(())
    }

    /// The order of the blocks that can be reached, in which each value is defined before it is used.
    fn lay_out(&mut self, region: Region) -> Step<(Vec<Piece>, FxHashMap<Block, Target>)> {
        let (m, cfg) = (self.m, Cfg::new(self.m, region));
        let mut targets = FxHashMap::default();
        for (position, &block) in cfg.order().iter().enumerate() {
            let arguments =
                if position == 0 { Vec::new() } else { self.declare(m.args(block).iter().copied())? };
            targets.insert(block, Target { arguments, start: self.label(), latch: None, is_placed: false });
        }
        if self.side == Side::Host || !self.linker.uses_subgroups {
            return Ok((cfg.order().iter().copied().map(Piece::Block).collect(), targets));
        }
        let pieces = self.loops_kept_whole(&cfg)?;
        for piece in &pieces {
            if let Piece::Latch(header) = piece
                && let Some(target) = targets.get_mut(header)
            {
                target.latch = Some(self.label());
            }
        }
        Ok((pieces, targets))
    }

    /// An order in which a loop's blocks come together, and then its latch. The lanes that are earliest in the code go
    /// first, so all finish a trip before any starts the next, or goes on after the loop.
    fn loops_kept_whole(&self, cfg: &Cfg) -> Step<Vec<Piece>> {
        let order = cfg.order();
        let number: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let from_header_on = |block: usize, header: usize| {
            cfg.predecessors(order[block])
                .filter_map(|before| number.get(&before).copied())
                .filter(move |&before| before >= header)
        };
        // A block's key is the headers of the loops around it, from the outermost, and then itself.
        let mut keys: Vec<Vec<usize>> = vec![Vec::new(); order.len()];
        let (mut keyed, mut size) = (Vec::new(), 0);
        for header in 0..order.len() {
            let mut pending: Vec<usize> = from_header_on(header, header).collect();
            let (is_loop, mut body) = (!pending.is_empty(), FxHashSet::from_iter([header]));
            while let Some(block) = pending.pop() {
                if body.insert(block) {
                    keys[block].push(header);
                    pending.extend(from_header_on(block, header));
                }
            }
            size += body.len();
            self.reserve(size)?;
            keys[header].push(header);
            if is_loop {
                keyed.push(([&keys[header][..], &[usize::MAX]].concat(), Piece::Latch(order[header])));
            }
            keyed.push((std::mem::take(&mut keys[header]), Piece::Block(order[header])));
        }
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(keyed.into_iter().map(|(_, piece)| piece).collect())
    }

    fn terminator(&mut self, op: Op, targets: &FxHashMap<Block, Target>, exit: Exit<'_>) -> Step {
        let m = self.m;
        if let Some(branch) = m.cast::<cf::CondBr>(op) {
            let condition = self.slot(branch.condition(m))?;
            self.when(condition, |t| t.go(targets, branch.true_dest(m), branch.true_arguments(m)))?;
            return self.go(targets, branch.false_dest(m), branch.false_arguments(m));
        } else if let Some(switch) = m.cast::<cf::Switch>(op) {
            let (flag, ty) = (self.slot(switch.flag(m))?, self.numbers(switch.flag(m))?.scalar.number);
            for (case, block, arguments) in switch.cases(m) {
                let is_taken = self.compare_to(IntPredicate::Eq, flag, ty.wrap(case as u64) as i64);
                self.when(is_taken, |t| t.go(targets, block, arguments))?;
            }
            return self.go(targets, switch.default_dest(m), switch.default_arguments(m));
        } else if let Some(branch) = m.cast::<cf::Br>(op) {
            return self.go(targets, branch.dest(m), branch.arguments(m));
        }
        match exit {
            Exit::Return
                if m.is::<func::Return>(op) || m.is::<gpu::Return>(op) || m.is::<gpu::Terminator>(op) =>
            {
                let values = self.all_slots(m.operands(op))?;
                self.action(Action::Return(values.into()));
            }
            Exit::Yield(results, end) if m.is::<scf::Yield>(op) || m.is::<gpu::Yield>(op) => {
                let values = self.all_slots(m.operands(op))?;
                self.move_all(results, &values);
                self.emit(Instr::Jump(end));
            }
            _ if m.is::<ub::Unreachable>(op) => return Err("is reached".into()),
            _ => return Err("cannot be run: the reference does not know how it ends a block".into()),
        }
        Ok(())
    }

    fn go(&mut self, targets: &FxHashMap<Block, Target>, block: Block, arguments: &[Value]) -> Step {
        let (target, values) = (targets.get(&block).ok_or("leaves its region")?, self.all_slots(arguments)?);
        self.move_all(&target.arguments, &values);
        self.emit(Instr::Jump(target.latch.filter(|_| target.is_placed).unwrap_or(target.start)));
        Ok(())
    }
}
