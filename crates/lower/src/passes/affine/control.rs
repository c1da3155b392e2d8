//! Affine loops and conditions as those of `scf`. Their bodies move over whole.

use spvlower_dialects::affine::{For, If, Parallel};
use spvlower_dialects::arith::*;
use spvlower_dialects::scf;
use spvlower_ir::{Builder, Module, NonFinite, Op, Type, Value, Values};

use super::index::{Binary, Extreme, Indices};

fn move_regions(m: &mut Module, from: Op, to: Op) -> Op {
    for index in 0..m.regions(from).len() {
        m.move_blocks(m.regions(from)[index], m.regions(to)[index]);
    }
    to
}

pub(super) fn for_loop(x: &mut Indices<'_>, op: For) -> Option<Op> {
    let terms = x.apply_field(op.op(), "lowerBoundMap", "lower_inputs")?;
    let lower = x.extreme(Extreme::Greatest, &terms)?;
    let terms = x.apply_field(op.op(), "upperBoundMap", "upper_inputs")?;
    let upper = x.extreme(Extreme::Least, &terms)?;
    let b = &mut x.b;
    let (step, inits) = (b.as_int(op.step(b))?, Values::from_slice(op.inits(b)));
    let step = Constant::index(b, step);
    let new = scf::For::build(b, lower, upper, step, &inits);
    Some(move_regions(b, op.op(), new.op()))
}

pub(super) fn if_else(x: &mut Indices<'_>, op: If) -> Option<Op> {
    let (map, equalities) =
        op.constraints(&x.b).map(|(map, equalities)| (map.clone(), equalities.to_vec()))?;
    let (inputs, types) = (Values::from_slice(op.inputs(&x.b)), x.b.types_of(op.results(&x.b)));
    let zero = Constant::index(&mut x.b, 0);
    let mut condition = None;
    for (term, is_equality) in x.apply(&map, &inputs)?.into_iter().zip(equalities) {
        let (value, predicate) =
            (x.value(term), if is_equality { IntPredicate::Eq } else { IntPredicate::Sge });
        let holds = CmpI::emit(&mut x.b, value, zero, predicate);
        condition = Some(condition.map_or(holds, |others| AndI::emit(&mut x.b, others, holds)));
    }
    let condition = condition.unwrap_or_else(|| Constant::bool(&mut x.b, true));
    let new = scf::If::build(&mut x.b, condition, &types);
    Some(move_regions(&mut x.b, op.op(), new.op()))
}

pub(super) fn parallel(x: &mut Indices<'_>, op: Parallel) -> Option<Op> {
    let sides = op.bounds(&x.b).map(|(map, inputs, groups)| (map, Values::from_slice(inputs), groups));
    let mut bounds = [Values::new(), Values::new()];
    for ((bounds, which), (map, inputs, groups)) in
        bounds.iter_mut().zip([Extreme::Greatest, Extreme::Least]).zip(sides)
    {
        let mut terms = &x.apply(&map, &inputs)?[..];
        for size in groups {
            bounds.push(x.extreme(which, terms.split_off(..size as usize)?)?);
        }
    }
    let (b, [mut lower, mut upper]) = (&mut x.b, bounds);
    let mut steps: Values = op.steps(b).iter().map(|&step| Constant::index(b, step)).collect();
    let body = b.body(op.op())?;
    if steps.is_empty() {
        // A nest of no loops runs once, and `scf` needs a loop to say so.
        let one = Constant::index(b, 1);
        lower.push(Constant::index(b, 0));
        upper.push(one);
        steps.push(one);
        b.add_arg(body, Type::INDEX);
    }

    let (kinds, types) = (op.reductions(b), b.types_of(op.results(b)));
    let inits: Values = kinds.iter().zip(&types).map(|(&kind, &ty)| identity(b, kind, ty)).collect();
    let end = b.last_op(body)?;
    let values = Values::from_slice(b.operands(end));
    b.erase(end);
    let reduce = scf::Reduce::build(&mut b.at_end(body), &values);
    for (&kind, &ty) in kinds.iter().zip(&types) {
        let region = b.add_region(reduce.op());
        let block = b.add_block(region, &[ty, ty]);
        let (lhs, rhs) = (b.args(block)[0], b.args(block)[1]);
        let combined = combiner(kind)?(&mut b.at_end(block), lhs, rhs);
        scf::ReduceReturn::build(&mut b.at_end(block), combined);
    }
    let new = scf::Parallel::build(b, &lower, &upper, &steps, &inits);
    Some(move_regions(b, op.op(), new.op()))
}

fn combiner(kind: AtomicKind) -> Option<Binary> {
    Some(match kind {
        AtomicKind::AddF => AddF::emit,
        AtomicKind::AddI => AddI::emit,
        AtomicKind::AndI => AndI::emit,
        AtomicKind::MaximumF => MaximumF::emit,
        AtomicKind::MaxNumF => MaxNumF::emit,
        AtomicKind::MaxS => MaxSI::emit,
        AtomicKind::MaxU => MaxUI::emit,
        AtomicKind::MinimumF => MinimumF::emit,
        AtomicKind::MinNumF => MinNumF::emit,
        AtomicKind::MinS => MinSI::emit,
        AtomicKind::MinU => MinUI::emit,
        AtomicKind::MulF => MulF::emit,
        AtomicKind::MulI => MulI::emit,
        AtomicKind::OrI => OrI::emit,
        AtomicKind::XOrI => XOrI::emit,
        AtomicKind::Assign => return None,
    })
}

/// What a reduction of no values gives.
fn identity(b: &mut Builder<'_>, kind: AtomicKind, ty: Type) -> Value {
    use AtomicKind::*;
    match kind {
        AddF | AddI | OrI | XOrI | MaxU | Assign => Constant::zero(b, ty),
        MulI => Constant::int(b, ty, 1),
        AndI | MinU => Constant::int(b, ty, -1),
        MulF => Constant::float(b, ty, 1.0),
        MaximumF => farthest_float(b, ty, -1.0),
        MinimumF => farthest_float(b, ty, 1.0),
        MaxNumF | MinNumF => Constant::float(b, ty, f64::NAN),
        MinS | MaxS => signed_limit(b, ty, kind == MinS),
    }
}

/// The infinity of this sign, or the finite number that is nearest to it in a type that has none.
fn farthest_float(b: &mut Builder<'_>, ty: Type, sign: f64) -> Value {
    let kind = b.float_kind(b.scalar_type(ty)).filter(|kind| kind.format().non_finite != NonFinite::Ieee);
    let size = kind.map_or(f64::INFINITY, |kind| kind.decode(kind.format().max_finite_bits()));
    Constant::float(b, ty, sign * size)
}

/// The greatest or the least signed number of type `ty`.
fn signed_limit(b: &mut Builder<'_>, ty: Type, is_greatest: bool) -> Value {
    let ones = Constant::int(b, ty, -1);
    let greatest = match b.int_width(b.scalar_type(ty)) {
        Some(width @ 1..=64) => Constant::int(b, ty, i64::MAX >> (64 - width)),
        // The width of an `index` is not known yet.
        _ => {
            let one = Constant::int(b, ty, 1);
            ShRUI::emit(b, ones, one)
        }
    };
    if is_greatest { greatest } else { XOrI::emit(b, greatest, ones) }
}
