//! `gpu.all_reduce`: OpenCL's own instruction, else subgroup reductions that meet in workgroup memory, else a tree
//! in workgroup memory.

use spvlower_dialects::gpu::{self, Reduction};
use spvlower_ir::{Block, Value};
use spvlower_rewrite::Outcome;
use spvlower_spirv::{MemorySemantics, Opcode, Scope, StorageClass, types};

use super::ids::{SUBGROUP_COUNT, SUBGROUP_ID, thread_id};
use super::reduction::{Group, as_plain, combine};
use super::{uniformity, words, workgroup};
use crate::{Element, Matcher, Num, Nums};

pub(super) fn lower(op: gpu::AllReduce, m: Matcher<'_>) -> Outcome {
    let (kind, value, result, body) = (op.kind(&m), op.value(&m), op.result(&m), m.body(op.op()));
    if m.has_many_blocks(op.body(&m)) {
        return Err("its body has several blocks; run the pass `lift-cf-to-scf` first".into());
    }
    let is_promised = op.uniform(&m).is_some();
    m.emit(|e| {
        if !is_promised && !uniformity::is_reached_by_all(e, op.op()) {
            e.refuse("it needs the whole workgroup, but may be reached by only a part; if all reach it, mark it `uniform`");
        }
        let x = e.num(value);
        let total = match (kind, body) {
            (Some(kind), _) => as_plain(kind, x, reduce),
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

fn reduce(kind: Reduction, x: Num<'_>) -> Num<'_> {
    Group::Whole(Scope::Workgroup)
        .reduce(kind, x)
        .or_else(|| Some(across_subgroups(kind, Group::Active.reduce(kind, x)?)))
        .unwrap_or_else(|| by_tree(x, |left, right| combine(kind, left, right)))
}

/// Combines the totals of the subgroups, in every invocation and in one order.
fn across_subgroups(kind: Reduction, partial: Num<'_>) -> Num<'_> {
    let (e, scratch) = (partial.emitter(), Scratch::new(partial));
    let elected = e.instruction_value(
        Opcode::GroupNonUniformElect,
        e.value_type(Element::BOOL),
        &[Scope::Subgroup.into()],
    );
    e.when(e.adopt(Element::BOOL, &[elected]), || scratch.store(SUBGROUP_ID.scalar(e), partial));
    scratch.barrier();
    let count = SUBGROUP_COUNT.scalar(e);
    let first = scratch.load(count.like(0));
    let total =
        e.for_range(count.like(1), count, first, |next, total| combine(kind, total, scratch.load(next)));
    scratch.barrier();
    total
}

/// Combines neighbours, then neighbouring pairs, and so on. Operands stay in the order of their invocations, so
/// `combine` need not commute. It is called once.
fn by_tree<'e>(x: Num<'e>, combine: impl FnOnce(Num<'e>, Num<'e>) -> Num<'e>) -> Num<'e> {
    let e = x.emitter();
    let [width, height, depth] = workgroup::required_size(e);
    if [width, height, depth] == [1; 3] {
        return x;
    }
    let [column, row, plane] = [0, 1, 2].map(|axis| thread_id(e, axis).truncate(32));
    let (own, scratch) = ((plane * height + row) * width + column, Scratch::new(x));
    scratch.store(own, x);
    scratch.barrier();
    let step = |distance: Num<'e>| {
        let (left, next_distance) = (own * distance * 2, distance << 1);
        let right = left + distance;
        e.when(right.ult(scratch.length), || {
            scratch.store(left, combine(scratch.load(left), scratch.load(right)))
        });
        scratch.barrier();
        next_distance
    };
    e.while_loop(own.like(1), |distance| (distance.ult(scratch.length), distance), step);
    let total = scratch.load(own.like(0));
    scratch.barrier();
    total
}

/// Workgroup memory with a number for each invocation. Reductions of like types share it, so each ends with a barrier.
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
        let length = workgroup::required_size(e).into_iter().fold(1, u32::saturating_mul);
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
        let e = self.words[0].emitter();
        workgroup::barrier_on(e, MemorySemantics::WORKGROUP_MEMORY);
    }
}
