//! Finds the memrefs that ops carry, and the bases that each can view.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvlower_dialects::{arith, gpu, memref, scf, ub};
use spvlower_ir::def::ViewKind;
use spvlower_ir::{Block, Builder, Cursor, Module, Op, Result, Traits, Use, Value, Values};

use crate::analysis::{base_of, is_memref};

/// The most bases that one carried memref may have.
const BASE_LIMIT: usize = 64;

/// How long a chain of views may be, for it to be moved to the start of its function.
const HOIST_DEPTH: usize = 16;

/// What a memref is a view of, seen through views that keep its element type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Base(usize),
    /// A slot, as one of its sinks.
    Slot(usize, Value),
    Poison,
}

/// One memref that an op carries.
pub(super) struct Slot {
    pub carrier: Op,
    /// The operands that feed it.
    pub sources: Vec<(Use, Origin)>,
    /// The block arguments and results that it becomes.
    pub sinks: Values,
    pub bases: SmallVec<[usize; 2]>,
    /// Whether it takes a value from one iteration to the next.
    repeats: bool,
}

pub(super) struct Flow {
    /// In the order of the text, with those of one op together.
    pub slots: Vec<Slot>,
    /// Each is in scope at every op that carries it.
    pub bases: Vec<Value>,
}

/// Operands that are handed, position by position, to arguments and results.
struct Channel {
    /// Ops, each with the position of its first such operand.
    senders: Vec<(Op, usize)>,
    receivers: Vec<Values>,
    repeats: bool,
}

impl Flow {
    /// The flow of `function`, or `None` if nothing in it carries a memref.
    pub fn new(m: &mut Module, function: Op) -> Result<Option<Self>> {
        let carriers: Vec<Op> = m.walk(function).filter(|&op| carries_memref(m, op)).collect();
        if carriers.is_empty() {
            return Ok(None);
        }
        let mut flow = Self { slots: Vec::new(), bases: Vec::new() };
        for carrier in carriers {
            let carrier = m.cast(carrier).map_or(carrier, |select| select_to_if(m, select));
            channels(m, carrier).iter().for_each(|channel| flow.add_slots(m, carrier, channel));
        }
        flow.find_origins(m, function);
        flow.spread_bases(m)?;
        flow.slots.iter().try_for_each(|slot| flow.check(m, slot))?;
        flow.bring_bases_into_scope(m, function)?;
        Ok(Some(flow))
    }

    fn add_slots(&mut self, m: &Module, carrier: Op, channel: &Channel) {
        for (position, &value) in channel.receivers[0].iter().enumerate() {
            if is_memref(m, m.type_of(value)) {
                let source = |&(user, first)| (Use { user, index: first + position }, Origin::Poison);
                self.slots.push(Slot {
                    carrier,
                    sources: channel.senders.iter().map(source).collect(),
                    sinks: channel.receivers.iter().map(|values| values[position]).collect(),
                    bases: SmallVec::new(),
                    repeats: channel.repeats,
                });
            }
        }
    }

    fn find_origins(&mut self, m: &Module, function: Op) {
        let mut origins = FxHashMap::default();
        for (index, slot) in self.slots.iter().enumerate() {
            origins.extend(slot.sinks.iter().map(|&sink| (sink, Origin::Slot(index, sink))));
        }
        let mut origin_of = |origins: &mut FxHashMap<Value, Origin>, value: Value| {
            *origins.entry(value).or_insert_with(|| match m.produced_by::<ub::Poison>(value) {
                Some(_) => Origin::Poison,
                None => {
                    self.bases.push(value);
                    Origin::Base(self.bases.len() - 1)
                }
            })
        };
        // A reinterpretation cannot change the element type or the memory space, so a view that does is a base.
        let frame = |memref| (m.element_type(m.type_of(memref)), memref::memory_space(m, m.type_of(memref)));
        for view in m.walk(function).flat_map(|op| m.results(op)) {
            let source = m
                .view_source(view)
                .filter(|&(source, kind)| kind != ViewKind::Bytes && frame(source) == frame(view));
            if let Some((source, _)) = source.filter(|_| is_memref(m, m.type_of(view))) {
                let origin = origin_of(&mut origins, source);
                origins.insert(view, origin);
            }
        }
        for (each, origin) in self.slots.iter_mut().flat_map(|slot| &mut slot.sources) {
            *origin = origin_of(&mut origins, m.operands(each.user)[each.index]);
        }
    }

    fn spread_bases(&mut self, m: &Module) -> Result<()> {
        let (mut fed, mut pending) = (vec![Vec::new(); self.slots.len()], Vec::new());
        for (index, slot) in self.slots.iter().enumerate() {
            for &(_, origin) in &slot.sources {
                match origin {
                    Origin::Base(base) => pending.push((index, base)),
                    Origin::Slot(other, _) => fed[other].push(index),
                    Origin::Poison => {}
                }
            }
        }
        while let Some((index, base)) = pending.pop() {
            let slot = &mut self.slots[index];
            let Err(position) = slot.bases.binary_search(&base) else { continue };
            if slot.bases.len() == BASE_LIMIT {
                let problem = format!(
                    "a memref here may be any of more than {BASE_LIMIT} buffers: make them views of one"
                );
                return Err(m.error_at(m.loc(slot.carrier), problem));
            }
            slot.bases.insert(position, base);
            pending.extend(fed[index].iter().map(|&next| (next, base)));
        }
        Ok(())
    }

    fn check(&self, m: &Module, slot: &Slot) -> Result<()> {
        let ty = m.type_of(slot.sinks[0]);
        if m.strides_and_offset(ty).is_none() {
            let problem = format!(
                "a loop, branch or select can carry only ranked, strided memrefs, and not {}",
                m.show_type(ty)
            );
            return Err(m.error_at(m.loc(slot.carrier), problem));
        }
        for &base in slot.bases.iter().filter(|_| slot.repeats) {
            let allocation = m.producer(base_of(m, self.bases[base])).filter(|&op| is_allocation(m, op));
            if let Some(op) = allocation.filter(|&op| m.ancestors(op).any(|outer| outer == slot.carrier)) {
                let problem = "is carried into the next iteration of its loop, but SPIR-V has one variable for all \
                               iterations: allocate two buffers before the loop and swap them";
                return Err(m.error(op, problem));
            }
        }
        Ok(())
    }

    fn bring_bases_into_scope(&self, m: &mut Module, function: Op) -> Result<()> {
        let Some(entry) = m.body(function) else { return Ok(()) };
        let order: FxHashMap<Op, usize> = m.walk(function).zip(0..).collect();
        let mut hoister = Hoister { entry, moved: FxHashSet::default(), last: None };
        for slot in &self.slots {
            for base in slot.bases.iter().map(|&base| self.bases[base]) {
                let encloses =
                    m.ancestors(slot.carrier).any(|op| m.parent_block(op) == m.defining_block(base));
                let precedes = m.producer(base).is_none_or(|op| order[&op] < order[&slot.carrier]);
                if !(encloses && precedes || hoister.hoist(m, base, HOIST_DEPTH)) {
                    let problem = "makes a memref that leaves its region, from values that are known only inside \
                                   it: make the memref before the loop or branch, and pass on a subview of it";
                    return Err(m.error(m.producer(base).unwrap_or(slot.carrier), problem));
                }
            }
        }
        Ok(())
    }
}

fn is_allocation(m: &Module, op: Op) -> bool {
    m.is::<memref::Alloc>(op) || m.is::<memref::Alloca>(op)
}

/// Moves definitions to the start of a function.
struct Hoister {
    entry: Block,
    moved: FxHashSet<Op>,
    last: Option<Op>,
}

impl Hoister {
    /// Whether `value` is now defined at the start.
    fn hoist(&mut self, m: &mut Module, value: Value, depth: usize) -> bool {
        let Some(op) = m.producer(value) else { return m.defining_block(value) == Some(self.entry) };
        if self.moved.contains(&op) {
            return true;
        }
        let can_move = is_allocation(m, op)
            || m.has(op, Traits::CONSTANT)
            || m.is::<memref::GetGlobal>(op)
            || m.is::<gpu::DynamicSharedMemory>(op)
            || (m.has(op, Traits::PURE) && memref::viewed(m, value).is_some());
        let operands = Values::from_slice(m.operands(op));
        if !can_move || depth == 0 || !operands.into_iter().all(|operand| self.hoist(m, operand, depth - 1)) {
            return false;
        }
        let cursor = self.last.map_or(Cursor::start(m, self.entry), |last| Cursor::after(m, last));
        m.place(op, cursor);
        self.last = Some(op);
        self.moved.insert(op)
    }
}

#[inline]
fn carries_memref(m: &Module, op: Op) -> bool {
    let is_memref = |value| is_memref(m, m.type_of(value));
    if m.regions(op).is_empty() {
        return m.is::<arith::Select>(op) && is_memref(m.result(op));
    }
    let mut values = m.results(op).iter().chain(m.operands(op).iter().copied());
    values.any(is_memref) && !channels(m, op).is_empty()
}

fn select_to_if(m: &mut Module, select: arith::Select) -> Op {
    let (condition, yes, no) = (select.condition(m), select.true_value(m), select.false_value(m));
    let (types, b) = ([m.type_of(yes)], &mut Builder::before(m, select.op()));
    let op = scf::If::build_with(b, condition, &types, |_| [yes], |_| [no]).op();
    m.replace_op(select.op(), &[m.result(op)]);
    op
}

fn channels(m: &Module, op: Op) -> Vec<Channel> {
    let blocks = m.regions(op).iter().filter_map(|&region| m.entry(region));
    let ends: Vec<Op> = blocks.clone().filter_map(|block| m.last_op(block)).collect();
    let args: Vec<&[Value]> = blocks.map(|block| m.args(block)).collect();
    let results: Values = m.results(op).iter().collect();
    let channel = |senders, receivers, repeats| Channel { senders, receivers, repeats };
    if m.is::<scf::For>(op) {
        vec![channel(vec![(op, 3), (ends[0], 0)], vec![args[0][1..].into(), results], true)]
    } else if m.is::<scf::While>(op) {
        vec![
            channel(vec![(op, 0), (ends[1], 0)], vec![args[0].into()], true),
            channel(vec![(ends[0], 1)], vec![args[1].into(), results], false),
        ]
    } else if m.is::<scf::If>(op)
        || m.is::<scf::IndexSwitch>(op)
        || m.is::<memref::AllocaScope>(op)
        || (m.is::<scf::ExecuteRegion>(op) && !m.has_many_blocks(m.regions(op)[0]))
    {
        vec![channel(ends.into_iter().map(|end| (end, 0)).collect(), vec![results], false)]
    } else {
        Vec::new()
    }
}
