//! Loops and conditions.

use spvlower_ir::def::{ArrayOf, Rule};
use spvlower_ir::*;

use super::{map_of, syntax, verify_map};
use crate::arith::AtomicKind;
use crate::rules::{ANY, INDEX};

op! {
    /// Counts from the greatest result of one map up to the least of another. Its body takes the counter and the
    /// carried values, and yields the next ones.
    pub For = "affine.for" {
        operands: [lower_inputs: Many(INDEX), upper_inputs: Many(INDEX), inits: Many(ANY)],
        results: [results: Many = Rule::Same("inits")],
        attrs: [lower_map as "lowerBoundMap": AffineMap, upper_map as "upperBoundMap": AffineMap, step: Attr],
        regions: [body: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        terminator: Yield,
        syntax: (syntax::parse_for, syntax::print_for),
        verify: verify_for,
    }

    /// Runs its first region if its inputs are in an affine set, and else its second, which may be empty.
    pub If = "affine.if" {
        operands: [inputs: Many(INDEX)],
        results: [results: Many(ANY)],
        attrs: [condition: Attr],
        regions: [then_region: One, else_region: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        terminator: Yield,
        syntax: (syntax::parse_if, syntax::print_if),
        verify: verify_if,
    }

    /// A nest of loops whose iterations may run in any order, and whose yielded values are reduced. Each bound is
    /// a group of results of a map, and the inputs of the lower map come first.
    pub Parallel = "affine.parallel" {
        operands: [inputs: Many(INDEX)],
        results: [results: Many(ANY)],
        attrs: [
            reductions: ArrayOf<AtomicKind>,
            lower_map as "lowerBoundsMap": AffineMap, lower_groups as "lowerBoundsGroups": Attr,
            upper_map as "upperBoundsMap": AffineMap, upper_groups as "upperBoundsGroups": Attr,
            steps: ArrayOf<i64>,
        ],
        regions: [body: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        terminator: Yield,
        syntax: (syntax::parse_parallel, syntax::print_parallel),
        verify: verify_parallel,
    }

    /// Ends a region, handing values to the op that holds it.
    pub Yield = "affine.yield" {
        operands: [values: Many(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["affine.for", "affine.if", "affine.parallel"],
        format: "attr-dict ($values^ `:` type($values))?",
    }
}

/// Gives `region` a block that `body` fills, and yields what that returns.
fn fill<R: AsRef<[Value]>>(
    b: &mut Builder<'_>,
    region: Region,
    types: &[Type],
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> R,
) {
    let block = b.add_block(region, types);
    let arguments = Values::from_slice(b.args(block));
    let yielded = body(&mut b.at_end(block), &arguments);
    Yield::build(&mut b.at_end(block), yielded.as_ref());
}

impl For {
    /// Makes a loop from each bound's map and inputs. `body` gets the counter and the carried values, and returns
    /// the next ones.
    pub fn build_with<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        lower: (AffineMap, &[Value]),
        upper: (AffineMap, &[Value]),
        step: i64,
        inits: &[Value],
        body: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> R,
    ) -> Self {
        let step = b.int_attr(Type::INDEX, step);
        let op = Self::build(b, lower.1, upper.1, inits, lower.0, upper.0, step);
        let (region, mut types) = (op.body(b), b.types_of(inits));
        types.insert(0, Type::INDEX);
        fill(b, region, &types, |b, arguments| body(b, arguments[0], &arguments[1..]));
        op
    }
}

impl If {
    /// Makes a choice on whether every result of a map of some inputs is at least zero. Each body returns values of
    /// the types `results`.
    pub fn build_with<T: AsRef<[Value]>, E: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        (map, inputs): (AffineMap, &[Value]),
        results: &[Type],
        then: impl FnOnce(&mut Builder<'_>) -> T,
        otherwise: impl FnOnce(&mut Builder<'_>) -> E,
    ) -> Self {
        let equalities = vec![false; map.results().len()].into();
        let condition = b.intern_attr(AttrKind::AffineSet(Box::new(map), equalities));
        let op = Self::build(b, inputs, results, condition);
        let (then_region, else_region) = (op.then_region(b), op.else_region(b));
        fill(b, then_region, &[], |b, _| then(b));
        fill(b, else_region, &[], |b, _| otherwise(b));
        op
    }

    /// The constraints: a map, and whether each of its results must be zero, or else at least zero.
    pub fn constraints(self, m: &Module) -> Option<(&AffineMap, &[bool])> {
        match m.attr_kind(self.condition(m)) {
            AttrKind::AffineSet(map, equalities) => Some((map, equalities)),
            _ => None,
        }
    }
}

impl Parallel {
    /// Makes a nest with a loop for each of `steps`, and for each result of the bounds' maps. `body` gets the
    /// counters, and returns a value for each of the `reductions`.
    pub fn build_with<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        lower: (AffineMap, &[Value]),
        upper: (AffineMap, &[Value]),
        steps: &[i64],
        reductions: &[(AtomicKind, Type)],
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> R,
    ) -> Self {
        let shape = Some(Ints::from_slice(&[steps.len() as i64]));
        let list = b.intern_type(TypeKind::Tensor { shape, element: Type::I32, encoding: None });
        let (groups, inputs) = (b.elements_attr(list, &[1]), [lower.1, upper.1].concat());
        let (kinds, results): (_, Types) = reductions.iter().copied().unzip();
        let op = Self::build(
            b,
            &inputs,
            &results,
            ArrayOf(kinds),
            lower.0,
            groups,
            upper.0,
            groups,
            ArrayOf(steps.into()),
        );
        let region = op.body(b);
        fill(b, region, &Types::from_elem(Type::INDEX, steps.len()), body);
        op
    }

    /// For the lower and for the upper bounds: the map, its inputs, and how many results each loop takes.
    pub fn bounds(self, m: &Module) -> [(AffineMap, &[Value], Ints); 2] {
        let (lower, inputs, loops) = (self.lower_map(m), self.inputs(m), self.steps(m).len());
        let (lower_inputs, upper_inputs) = inputs.split_at(lower.inputs().min(inputs.len()));
        let sizes = |groups| match m.attr_kind(groups) {
            AttrKind::Dense(_, sizes) if sizes.len() == 1 => Ints::from_elem(sizes[0] as i64, loops),
            AttrKind::Dense(_, sizes) => sizes.iter().map(|&size| size as i64).collect(),
            _ => Ints::new(),
        };
        [
            (lower, lower_inputs, sizes(self.lower_groups(m))),
            (self.upper_map(m), upper_inputs, sizes(self.upper_groups(m))),
        ]
    }
}

/// Checks that `region` takes `arguments`, and yields what `op` gives.
fn verify_region(m: &Verifier<'_>, op: Op, region: Region, arguments: &[Type]) -> Verdict {
    let block = m.entry(region).ok_or("has a region with no block")?;
    m.expect_types("block arguments", &m.types_of(m.args(block)), arguments)?;
    let end: Yield =
        m.last_op(block).and_then(|end| m.cast(end)).ok_or("needs to end with 'affine.yield'")?;
    m.expect_types("yielded values", &m.types_of(end.values(m)), &m.types_of(m.results(op)))
}

fn verify_for(op: For, m: &Verifier<'_>) -> Verdict {
    for (name, inputs) in [("lowerBoundMap", op.lower_inputs(m)), ("upperBoundMap", op.upper_inputs(m))] {
        let map = map_of(m, op.op(), name)?;
        if map.results().len() == 0 {
            return Err(format!("needs `{name}` to have a result"));
        }
        verify_map(map, inputs.len())?;
    }
    m.as_int(op.step(m)).filter(|&step| step > 0).ok_or("needs a positive step")?;
    let mut arguments = m.types_of(op.inits(m));
    arguments.insert(0, Type::INDEX);
    verify_region(m, op.op(), op.body(m), &arguments)
}

fn verify_if(op: If, m: &Verifier<'_>) -> Verdict {
    verify_map(op.constraints(m).ok_or("needs its condition to be an affine set")?.0, op.inputs(m).len())?;
    verify_region(m, op.op(), op.then_region(m), &[])?;
    match m.entry(op.else_region(m)) {
        Some(_) => verify_region(m, op.op(), op.else_region(m), &[]),
        None if op.results(m).is_empty() => Ok(()),
        None => Err("has results, so it needs an `else` region".into()),
    }
}

fn verify_parallel(op: Parallel, m: &Verifier<'_>) -> Verdict {
    let (steps, reductions) = (op.steps(m), op.reductions(m));
    for (map, inputs, groups) in op.bounds(m) {
        verify_map(&map, inputs.len())?;
        let results = map.results().len() as i64;
        let fit =
            groups.iter().all(|size| (1..=results).contains(size)) && groups.iter().sum::<i64>() == results;
        if !fit || groups.len() != steps.len() {
            return Err("needs a lower bound, an upper bound and a step for each loop".into());
        }
    }
    if steps.iter().any(|&step| step < 1) {
        return Err("needs positive steps".into());
    } else if reductions.len() != op.results(m).len() {
        return Err("needs a reduction for each result".into());
    }
    for (&kind, ty) in reductions.iter().zip(m.types_of(op.results(m))) {
        let scalar = m.scalar_type(ty);
        let is_int = scalar == Type::INDEX || m.int_width(scalar).is_some();
        let fits = if kind.is_float() { m.float_kind(scalar).is_some() } else { is_int };
        if !fits || kind == AtomicKind::Assign {
            let name = AtomicKind::DEF.case(kind as u32).unwrap_or_default();
            return Err(format!("cannot reduce values of type {} by \"{name}\"", m.show_type(ty)));
        }
    }
    verify_region(m, op.op(), op.body(m), &Types::from_elem(Type::INDEX, steps.len()))
}
