//! `vector.contract`, the general sum of products.

use spvlower_ir::def::{ArrayOf, Rule};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use super::check::*;
use super::{CombiningKind, IteratorType};
use crate::rules::{ANY, VECTOR};

op! {
    /// For each point of an iteration space, combines a lane of `acc` with the product of a lane of `lhs` and one of
    /// `rhs`. The three maps say which lanes. Without a `kind` it adds. Factors narrower than `acc` are first
    /// extended, integers by their sign.
    pub Contract = "vector.contract" {
        operands: [lhs: One(VECTOR), rhs: One(VECTOR), acc: One(ANY)],
        results: [result: One = Rule::Same("acc")],
        attrs: [indexing_maps: ArrayOf<AffineMap>, iterator_types: ArrayOf<IteratorType>],
        options: [kind: CombiningKind],
        traits: [PURE, UNIFORM],
        syntax: (parse, print),
        verify: verify,
    }
}

impl Contract {
    /// `acc + lhs * rhs`, for three matrices.
    pub fn matmul(b: &mut Builder<'_>, lhs: Value, rhs: Value, acc: Value) -> Value {
        let maps = [[0, 2], [2, 1], [0, 1]].map(|dims| AffineMap::of_leaves(3, 0, dims.map(AffineNode::Dim)));
        let iterators = [IteratorType::Parallel, IteratorType::Parallel, IteratorType::Reduction];
        Self::emit(b, lhs, rhs, acc, maps.into_iter().collect(), iterators.into_iter().collect())
    }

    /// The size of each dimension of the iteration space; [`DYNAMIC`] for one that no operand gives.
    pub fn iteration_shape(self, m: &Module) -> Ints {
        let mut shape = Ints::from_elem(DYNAMIC, self.iterator_types(m).len());
        for (map, factor) in self.indexing_maps(m).iter().zip([self.lhs(m), self.rhs(m)]) {
            for (dim, &size) in positions(map).zip(dims(m, factor)) {
                if let Some(slot) = usize::try_from(dim).ok().and_then(|dim| shape.get_mut(dim)) {
                    *slot = size;
                }
            }
        }
        shape
    }
}

/// The dimension that each result of `map` is, or -1 where it is something else.
fn positions(map: &AffineMap) -> impl Iterator<Item = i64> + '_ {
    map.results().map(|result| if let AffineNode::Dim(dim) = result { dim as i64 } else { -1 })
}

fn parse(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let start = p.position();
    let traits = p.attribute()?;
    let traits: Attrs = p.m.read_attr(traits).ok_or_else(|| p.error_at(start, "expected a dictionary"))?;
    for NamedAttr { name, value } in p.m.entries(traits).to_vec() {
        let name = p.m.str(name).to_owned();
        let value = if name == "iterator_types" { iterators_from_strings(&mut p.m, value) } else { value };
        state.set_attr(&mut p.m, &name, value);
    }
    let operands = p.operands()?;
    let [lhs, rhs, acc] = operands[..] else { return Err(p.error_at(start, "expected three operands")) };
    for (field, value) in [("lhs", lhs), ("rhs", rhs), ("acc", acc)] {
        state.add_operands(field, &[value]);
    }
    p.attr_dict(state)?;
    p.expect(":")?;
    let mut types = p.types()?;
    p.expect("into")?;
    types.push(p.ty()?);
    p.expect_types(&operands, &types)
}

/// The custom form spells iterator types as strings. Anything else is left for the verifier.
fn iterators_from_strings(m: &mut Module, array: Attr) -> Attr {
    let Some(mut items) = m.read_attr::<Params>(array) else { return array };
    for item in &mut items {
        if let Some(case) = m.as_str(*item).and_then(|name| IteratorType::DEF.value(name)) {
            *item = IteratorType::DEF.attr(m, case);
        }
    }
    m.to_attr(items)
}

fn print(op: Contract, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" {indexing_maps = ");
    p.separated(m.attr(op.op(), "indexing_maps"), Printer::attribute);
    p.list(", iterator_types = [", op.iterator_types(m).iter(), "]", |p, &iterator| {
        p.string(IteratorType::DEF.case(iterator as u32).unwrap_or_default());
    });
    if let Some(kind) = m.attr(op.op(), "kind") {
        p.text(", kind = ");
        p.attribute(kind);
    }
    p.list("} ", m.operands(op.op()).iter().copied(), "", Printer::value);
    p.attr_dict(op.op(), &["indexing_maps", "iterator_types", "kind"]);
    p.text(" : ");
    p.types(&m.types_of([op.lhs(m), op.rhs(m)]));
    p.text(" into ");
    p.ty(m.type_of(op.result(m)));
}

fn verify(op: Contract, m: &Verifier<'_>) -> Verdict {
    let (maps, iterators, shape) = (op.indexing_maps(m), op.iterator_types(m), op.iteration_shape(m));
    let [.., acc_map] = &maps[..] else { return Err("needs three indexing maps".into()) };
    ensure(maps.len() == 3, "needs three indexing maps")?;
    for map in maps.iter() {
        let has_inputs = map.dims() == iterators.len() && map.inputs() == map.dims();
        ensure(
            has_inputs,
            "needs maps with a dimension for each iterator type, \"parallel\" or \"reduction\"",
        )?;
        ensure(
            are_distinct_below(positions(map), map.dims()),
            "needs maps whose results are different dimensions",
        )?;
    }
    ensure(!shape.contains(&DYNAMIC), "needs each dimension in the map of `lhs` or of `rhs`")?;
    let parallel = iterators.iter().filter(|&&iterator| iterator == IteratorType::Parallel).count();
    let keeps_parallel = positions(acc_map).all(|dim| iterators[dim as usize] == IteratorType::Parallel);
    ensure(
        keeps_parallel && acc_map.results().len() == parallel,
        "needs its result to have just the parallel dimensions",
    )?;

    let (factor, sum) = (lane_type(m, op.lhs(m)), lane_type(m, op.acc(m)));
    let operands = [("`lhs`", op.lhs(m), factor), ("`rhs`", op.rhs(m), factor), ("`acc`", op.acc(m), sum)];
    for (map, (what, value, element)) in maps.iter().zip(operands) {
        let sizes: Ints = positions(map).map(|dim| shape[dim as usize]).collect();
        expect_shaped(m, what, value, &sizes, element)?;
    }
    let is_float = |ty| m.float_kind(ty).is_some();
    ensure(is_float(factor) == is_float(sum), "cannot mix integers and floats")?;
    expect_kind(m, op.kind(m).unwrap_or(CombiningKind::Add), sum)
}
