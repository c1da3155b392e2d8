//! What the `gpu` dialect does inside a kernel: ids, barriers, subgroups and reductions.

use spvlower::dialects::arith::IntPredicate;
use spvlower::dialects::eval::{FloatOp, IntOp, NumberType};
use spvlower::dialects::gpu::*;
use spvlower::ir::{FloatKind, OpDef, Value};

use super::branches::Exit;
use super::loops::Range;
use super::reductions::combiner_of_gpu;
use super::{Handlers, Step, Translator};
use crate::reference::code::{
    Action, Allocation, Among, Collective, Combiner, Id, Instr, Slot, Source, Variable, Width,
};
use crate::reference::memory::Lifetime;
use crate::reference::print::parse_format;
use crate::reference::types::Scalar;

type IdAlong = fn(u8) -> Id;

pub(super) fn register(h: &mut Handlers) {
    let along_an_axis: [(&OpDef, IdAlong); 5] = [
        (ThreadId::DEF, Id::Local),
        (BlockId::DEF, Id::Group),
        (GlobalId::DEF, Id::Global),
        (BlockDim::DEF, Id::GroupSize),
        (GridDim::DEF, Id::GroupCount),
    ];
    for (def, id) in along_an_axis {
        h.add_for(def, move |t, op| {
            t.give_id(id(t.m.attr_as::<Dimension>(op, "dimension").map_or(0, |axis| axis as u8)))
        });
    }
    let of_subgroups = [
        (LaneId::DEF, Id::Lane),
        (SubgroupId::DEF, Id::Subgroup),
        (SubgroupSize::DEF, Id::SubgroupSize),
        (NumSubgroups::DEF, Id::SubgroupCount),
    ];
    for (def, id) in of_subgroups {
        h.add_for(def, move |t, _| t.give_id(id));
    }
    h.add(|t, _: Barrier| t.wait(Collective::Barrier));
    h.add(|t, op: SubgroupBroadcast| {
        let source = op.lane(t.m).map(|lane| t.slot(lane)).transpose()?;
        t.exchange_op(source.map_or(Source::FirstActive, Source::Lane), op.src(t.m))
    });
    h.add(pool);
    h.add(printf);
    h.add(shuffle);
    h.add(rotate);
    h.add(subgroup_reduce);
    h.add(all_reduce);
}

impl Translator<'_, '_> {
    fn give_id(&mut self, id: Id) -> Step {
        let slot = self.id(id)?;
        self.give([slot])
    }

    /// What another lane has in `values`.
    pub(super) fn exchange(&mut self, source: Source, values: &[Slot]) -> Step<Vec<Slot>> {
        let results = self.fresh_slots(values.len());
        self.wait(Collective::Exchange { source, values: values.into(), results: results[..].into() })?;
        Ok(results)
    }

    fn exchange_op(&mut self, source: Source, value: Value) -> Step {
        let values = self.slots(value)?;
        let results = self.exchange(source, &values)?;
        self.give(results)
    }

    /// Reads `value` from the lane `source`. That is `valid` if this lane and that one are below `width`.
    fn shuffle_op(&mut self, [lane, source, width]: [Slot; 3], value: Value, valid: Value) -> Step {
        let tests = [lane, source].map(|lane| self.compare(IntPredicate::Ult, lane, width));
        let (is_valid, nowhere) = (self.all(tests), self.index(-1));
        self.set(valid, [is_valid]);
        let source = self.select(None, is_valid, source, nowhere);
        self.exchange_op(Source::Lane(source), value)
    }

    /// Gives the op `value`, combined `among` invocations. Narrow floats are summed and multiplied in `f32`.
    fn reduce_op(&mut self, among: Among, combiner: Combiner, value: Value) -> Step {
        let own = self.numbers(value)?.scalar;
        let narrow = match (combiner, own.number) {
            (Combiner::Float(FloatOp::Add | FloatOp::Mul), NumberType::Float(kind)) if kind.width() < 32 => {
                Some(kind)
            }
            _ => None,
        };
        let scalar = narrow.map_or(own, |_| Scalar::new(NumberType::Float(FloatKind::F32)));
        let mut results = Vec::new();
        for value in self.widened(value, scalar)? {
            let result = self.fresh();
            self.wait(Collective::Reduce { among, combiner, scalar, value, result })?;
            results.push(narrow.map_or(result, |kind| self.resize_float(FloatKind::F32, kind, result)));
        }
        self.give(results)
    }
}

fn pool(t: &mut Translator<'_, '_>, op: DynamicSharedMemory) -> Step {
    let (ty, bytes) = (t.memref_type(op.result(t.m))?, t.id(Id::PoolBytes)?);
    let (lifetime, name) = (Lifetime::Workgroup, Some(Variable::Pool));
    let allocation = Allocation { lifetime, name, ..t.allocation(ty, &[bytes], lifetime) };
    t.allocate(op.result(t.m), allocation)
}

fn printf(t: &mut Translator<'_, '_>, op: Printf) -> Step {
    let mut arguments = Vec::new();
    for &argument in op.args(t.m) {
        let scalar = t.numbers(argument)?.scalar;
        let ty =
            if scalar.is_index { NumberType::Int(t.index_width().for_operands(0, 0)) } else { scalar.number };
        arguments.push((t.slot(argument)?, ty));
    }
    t.print(parse_format(t.m.str(op.format(t.m)), &arguments)?)
}

fn shuffle(t: &mut Translator<'_, '_>, op: Shuffle) -> Step {
    let m = t.m;
    let (lane, offset, width) = (t.id(Id::Lane)?, t.slot(op.offset(m))?, t.slot(op.width(m))?);
    let source = match op.mode(m) {
        ShuffleMode::Xor => t.int(IntOp::XOr, Width::Bits(32), lane, offset),
        ShuffleMode::Down => t.int(IntOp::Add, Width::Bits(32), lane, offset),
        ShuffleMode::Up => t.int(IntOp::Sub, Width::Bits(32), lane, offset),
        ShuffleMode::Idx => offset,
    };
    t.shuffle_op([lane, source, width], op.value(m), op.valid(m))
}

fn rotate(t: &mut Translator<'_, '_>, op: Rotate) -> Step {
    let m = t.m;
    let (lane, offset, width) = (t.id(Id::Lane)?, t.index(op.offset(m).into()), t.index(op.width(m).into()));
    let further = t.address(IntOp::Add, lane, offset);
    let source = t.address(IntOp::RemU, further, width);
    t.shuffle_op([lane, source, width], op.value(m), op.valid(m))
}

fn subgroup_reduce(t: &mut Translator<'_, '_>, op: SubgroupReduce) -> Step {
    let m = t.m;
    let stride = op.cluster_stride(m).unwrap_or(1) as u32;
    let varying =
        op.cluster_size(m).map_or(u32::MAX, |size| (size as u32).wrapping_sub(1).wrapping_mul(stride));
    if let Some(size) = op.cluster_size(m) {
        let (lanes, span) = (t.id(Id::SubgroupSize)?, t.index(i64::from(size) * i64::from(stride)));
        let fits = t.compare(IntPredicate::Sle, span, lanes);
        t.require(fits, "spans {} lanes, but a subgroup has {}", &[span, lanes]);
    }
    let combiner = combiner_of_gpu(op.kind(m), t.numbers(op.value(m))?.scalar);
    t.reduce_op(Among::Lanes(varying), combiner, op.value(m))
}

fn all_reduce(t: &mut Translator<'_, '_>, op: AllReduce) -> Step {
    let (m, value) = (t.m, op.value(t.m));
    let scalar = t.numbers(value)?.scalar;
    if let Some(kind) = op.kind(m) {
        return t.reduce_op(Among::Workgroup, combiner_of_gpu(kind, scalar), value);
    }
    let (body, value) = (op.body(m), t.slot(value)?);
    if let Some(&[left, right]) = m.entry(body).map(|entry| m.args(entry))
        && let Some((combiner, _)) = t.as_combination(body, left).filter(|found| found.1 == right)
    {
        let result = t.fresh();
        t.wait(Collective::Reduce { among: Among::Workgroup, combiner, scalar, value, result })?;
        return t.give([result]);
    }
    let total = reduce_by_body(t, op, value)?;
    // A device may group the terms in any way, and nothing says what that does to the floats of this body.
    let total = if matches!(scalar.number, NumberType::Float(_)) { t.unspecified(total) } else { total };
    t.give([total])
}

/// The first invocation combines every value in order, and shares the result.
fn reduce_by_body(t: &mut Translator<'_, '_>, op: AllReduce, value: Slot) -> Step<Slot> {
    let peer = |t: &mut Translator<'_, '_>, invocation| {
        t.compute(|to| Instr::Action(Box::new(Action::Peer { to, invocation })))
    };
    let (body, zero, one) = (op.body(t.m), t.index(0), t.index(1));
    let sizes = [t.id(Id::GroupSize(0))?, t.id(Id::GroupSize(1))?, t.id(Id::GroupSize(2))?];
    let (count, own_id, total) = (t.product(&sizes), t.id(Id::Linear)?, t.copy(value));
    let is_first = t.compare(IntPredicate::Eq, own_id, zero);
    t.wait(Collective::Share(value))?;
    t.when(is_first, |t| {
        t.nest(&[Range::of_indices(one, count, one)], |t, invocation| {
            let (term, end) = (peer(t, invocation[0]), t.label());
            let arguments = t.m.entry(body).map_or(&[][..], |entry| t.m.args(entry));
            t.set_all(arguments.iter().copied(), &[total, term])?;
            t.graph(body, Exit::Yield(&[total], end))?;
            t.place(end);
            Ok(())
        })
    })?;
    t.wait(Collective::Share(total))?;
    Ok(peer(t, zero))
}
