//! `gpu.all_reduce`: OpenCL's own instruction, else subgroup reductions that meet in workgroup memory, else a tree
//! in workgroup memory.

use spvlower_dialects::gpu::{self, Reduction};
use spvlower_ir::{Block, Module, Op, Value};
use spvlower_rewrite::Outcome;
use spvlower_spirv::{Opcode, Scope, StorageClass, types};

use super::reduction::{Group, as_plain, combine};
use super::words;
use crate::analysis::{Fence, is_kernel};
use crate::emit::{Emitter, LANE_ID, Matcher, Num, Nums, SUBGROUP_COUNT, SUBGROUP_ID};
use crate::profile::Element;

/// The numbers that the scratch memory has room for where the host sets the workgroup's size. A larger workgroup takes
/// several rounds.
const OPEN_LENGTH: u32 = 128;

pub(super) fn lower(op: gpu::AllReduce, m: Matcher<'_>) -> Outcome {
    let (kind, value, result, body) = (op.kind(&m), op.value(&m), op.result(&m), m.body(op.op()));
    if m.has_many_blocks(op.body(&m)) {
        return Err("its body has several blocks; run the pass `lift-cf-to-scf` first".into());
    }
    let is_promised = op.uniform(&m).is_some();
    m.emit(|e| {
        if !is_promised && !e.shared(|m, lowering| lowering.analyses.uniformity.is_reached_by_all(m, op.op())) {
            e.refuse("it needs the whole workgroup, but may be reached by only a part; if all reach it, mark it `uniform`");
        }
        let x = e.num(value);
        let total = match (kind, body) {
            (Some(kind), _) => as_plain(kind, x, |kind, x| reduce(op, kind, x)),
            (None, Some(body)) => by_tree(x, |left, right| run_body(body, left, right)),
            (None, None) => x,
        };
        e.set(result, [total]);
    })
}

fn run_body<'e>(body: Block, left: Num<'e>, right: Num<'e>) -> Num<'e> {
    let e = left.emitter();
    for (index, operand) in [left, right].into_iter().enumerate() {
        e.set(e.read(|m| m.args(body)[index]), [operand]);
    }
    let yielded = e.inline(body).and_then(|end| e.read(|m| m.operands(end).first().copied()));
    yielded.map_or(left, |value| e.num(value))
}

fn reduce(op: gpu::AllReduce, kind: Reduction, x: Num<'_>) -> Num<'_> {
    // The subgroups of a workgroup of any size are too many to make room for.
    let size = x.emitter().workgroup_size();
    let has_subgroups = size.is_some_and(|size| x.emitter().profile().has_subgroup_ids(size));
    Group::Whole(Scope::Workgroup)
        .reduce(kind, x)
        .or_else(|| Some(across_subgroups(op, kind, has_subgroups.then(|| Group::Active.reduce(kind, x))??)))
        .unwrap_or_else(|| by_tree(x, |left, right| combine(kind, left, right)))
}

/// Whether `op` runs once, and meets across subgroups wherever one before it did.
fn takes_turns(m: &Module, op: gpu::AllReduce) -> bool {
    let is_wide = m.int_width(m.type_of(op.value(m))).is_none_or(|width| width > 32);
    let is_wide_product =
        op.kind(m) == Some(Reduction::Mul) && is_wide && m.float_kind(m.type_of(op.value(m))).is_none();
    let runs_once = m
        .parent(op.op())
        .is_some_and(|parent| is_kernel(m, parent) && !m.has_many_blocks(m.regions(parent)[0]));
    runs_once && op.kind(m).is_some() && !is_wide_product
}

/// The reduction that follows `op` in the text of its kernel.
fn next_reduction(m: &Module, op: Op) -> Option<gpu::AllReduce> {
    let kernel = m.parent(op)?;
    std::iter::successors(m.walk_past(op, kernel), |&each| m.walk_step(each, kernel))
        .find_map(|each| m.cast(each))
}

/// Combines the totals of the subgroups, in every invocation and in one order.
///
/// A second barrier would keep the next reduction from overwriting totals that are still being read. Reductions that run
/// once, one after another, take turns at the two halves of the scratch memory instead: the barrier of each then guards
/// the half of the one before it.
fn across_subgroups(op: gpu::AllReduce, kind: Reduction, partial: Num<'_>) -> Num<'_> {
    let (e, scratch) = (partial.emitter(), Scratch::new(partial));
    let count = SUBGROUP_COUNT.scalar(e);
    let (has_turn, next) =
        e.read(|m| (takes_turns(m, op), takes_turns(m, op).then(|| next_reduction(m, op.op()))));
    let is_second = has_turn
        && e.shared(|_, lowering| {
            lowering.is_second_half = !lowering.is_second_half;
            !lowering.is_second_half
        });
    // Subgroups of one lane need the whole memory.
    let has_halves = match e.profile().pairs_lanes(e.workgroup_size()) {
        true => e.constant(Element::BOOL, true),
        false => count.ule(scratch.length / 2),
    };
    let start = has_halves.select(count.like(if is_second { scratch.length / 2 } else { 0 }), 0);

    e.when(is_first_lane(e), || scratch.store(start + SUBGROUP_ID.scalar(e), partial));
    scratch.barrier();
    let add = |next, total| combine(kind, total, scratch.load(start + next));
    let total = match kind {
        Reduction::Add | Reduction::Mul | Reduction::Xor => {
            e.for_range(count.like(1), count, scratch.load(start), add)
        }
        // To the others it makes no difference that the subgroup's own total is taken twice.
        _ => e.for_range(count.like(0), count, partial, add),
    };
    match next {
        Some(None) => {}
        Some(Some(next)) if e.read(|m| takes_turns(m, next)) => e.when(!has_halves, || scratch.barrier()),
        _ => scratch.barrier(),
    }
    total
}

fn is_first_lane(e: Emitter<'_>) -> Num<'_> {
    if e.consumer().is_naga {
        return LANE_ID.scalar(e).eq(0);
    }
    let ty = e.value_type(Element::BOOL);
    e.adopt(
        Element::BOOL,
        &[e.instruction_value(Opcode::GroupNonUniformElect, ty, &[Scope::Subgroup.into()])],
    )
}

/// Combines neighbours, then neighbouring pairs, and so on. Operands stay in the order of their invocations, so
/// `combine` need not commute. It is called once.
fn by_tree<'e>(x: Num<'e>, combine: impl FnOnce(Num<'e>, Num<'e>) -> Num<'e>) -> Num<'e> {
    let e = x.emitter();
    let [width, height, depth] = [0, 1, 2].map(|axis| e.block_dim(axis).truncate(32));
    let invocations = width * height * depth;
    if invocations.as_bits() == Some(1) {
        return x;
    }
    let [column, row, plane] = [0, 1, 2].map(|axis| e.thread_id(axis).truncate(32));
    let (own, scratch) = ((plane * height + row) * width + column, Scratch::new(x));
    if invocations.as_bits().is_some() {
        scratch.store(own, x);
        scratch.combine_first(invocations, own, combine);
    } else {
        // After the first round, the first slot holds the total of the invocations that are done.
        let round = |done: Num<'e>| {
            let kept = done.umin(1);
            let taken = (invocations - done).umin(own.like(scratch.length) - kept);
            e.when((own - done).ult(taken), || scratch.store(own - done + kept, x));
            scratch.combine_first(kept + taken, own, combine);
            done + taken
        };
        e.while_loop(own.like(0), |done| (done.ult(invocations), done), round);
    }
    let total = scratch.load(own.like(0));
    scratch.barrier();
    total
}

/// Workgroup memory with a number for each invocation. Reductions of like types share it.
struct Scratch<'e> {
    variable: Value,
    length: u32,
    element: Element,
    /// A number of the type of each word.
    words: Nums<'e>,
}

impl<'e> Scratch<'e> {
    fn new(like: Num<'e>) -> Self {
        let (e, words) = (like.emitter(), Self::split(like));
        let length =
            e.workgroup_size().map_or(OPEN_LENGTH, |size| size.into_iter().fold(1, u32::saturating_mul));
        let word = e.value_type(words[0].ty());
        let pointer = e.build(|b| {
            let array = types::array(b, word, length.saturating_mul(words.len() as u32), None);
            types::pointer(b, array, StorageClass::Workgroup)
        });
        Self {
            variable: e.shared_variable("all_reduce", pointer, |_, _| {}),
            length,
            element: like.element(),
            words,
        }
    }

    fn split(x: Num<'e>) -> Nums<'e> {
        let is_whole = x.element() == Element::I64 && x.emitter().is_native(Element::I64);
        if is_whole { Nums::from_slice(&[x]) } else { words::split(x) }
    }

    fn address(&self, position: Num<'e>, word: usize) -> Value {
        let e = position.emitter();
        let (ty, index) = (e.value_type(self.words[word].ty()), position * self.words.len() + word);
        let pointer = e.build(|b| types::pointer(b, ty, StorageClass::Workgroup));
        e.value(Opcode::AccessChain, pointer, &[self.variable, index.value()])
    }

    fn load(&self, position: Num<'e>) -> Num<'e> {
        let e = position.emitter();
        let load = |(index, word): (usize, &Num<'e>)| {
            e.adopt(
                word.ty(),
                &[e.value(Opcode::Load, e.value_type(word.ty()), &[self.address(position, index)])],
            )
        };
        words::join(self.element, &self.words.iter().enumerate().map(load).collect::<Nums>())
    }

    fn store(&self, position: Num<'e>, x: Num<'e>) {
        for (index, word) in Self::split(x).into_iter().enumerate() {
            let operands = [self.address(position, index).into(), word.value().into()];
            x.emitter().instruction(Opcode::Store, None, &operands);
        }
    }

    fn barrier(&self) {
        self.words[0].emitter().barrier(Fence { buffers: false, workgroup_memory: true });
    }

    /// Leaves the total of the first `count` slots in the first. `own` numbers this invocation.
    fn combine_first(&self, count: Num<'e>, own: Num<'e>, combine: impl FnOnce(Num<'e>, Num<'e>) -> Num<'e>) {
        let e = own.emitter();
        let step = |distance: Num<'e>| {
            let left = own * distance * 2;
            let right = left + distance;
            e.when(right.ult(count), || self.store(left, combine(self.load(left), self.load(right))));
            self.barrier();
            distance << 1
        };
        self.barrier();
        e.while_loop(own.like(1), |distance| (distance.ult(count), distance), step);
    }
}
