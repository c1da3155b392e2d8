//! What the invocations of a subgroup or a workgroup do together.
//!
//! None of these ops is pure: what one gives depends on which invocations reach it, so it may not be moved or
//! merged with its like.

use spvlower_ir::def::{Directive, EnumForm, Rule, TypeClass, Unit};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use crate::rules::{ANY, BOOL};

enum_attr! {
    /// How a [`Shuffle`] finds the lane to read from its own lane and the offset.
    pub enum ShuffleMode = "gpu.shuffle_mode", EnumForm::Bracketed {
        Xor = 0 "xor", Down = 1 "down", Up = 2 "up", Idx = 3 "idx",
    }
}

enum_attr! {
    /// Which lane a [`SubgroupBroadcast`] reads.
    pub enum BroadcastType = "gpu.broadcast", EnumForm::Bracketed {
        FirstActiveLane = 0 "first_active_lane", SpecificLane = 1 "specific_lane",
    }
}

enum_attr! {
    /// How a reduction combines two values. Each means what the `arith` op of that name does.
    pub enum Reduction = "gpu.all_reduce_op", EnumForm::Bracketed {
        Add = 0 "add", Mul = 1 "mul", MinUi = 2 "minui", MinSi = 3 "minsi", MinNumF = 4 "minnumf",
        MaxUi = 5 "maxui", MaxSi = 6 "maxsi", MaxNumF = 7 "maxnumf", And = 8 "and", Or = 9 "or", Xor = 10 "xor",
        MinimumF = 11 "minimumf", MaximumF = 12 "maximumf",
    }
}

const I32: Rule = Rule::Is(Type::I32);
const NUMBER: Rule = Rule::In(&TypeClass {
    description: "an integer or a float",
    contains: |m, ty| m.bit_width(ty).is_some(),
});
const NUMBERS: Rule = Rule::In(&TypeClass {
    description: "an integer, a float, or a one-dimensional vector of them",
    contains: |m, ty| match m.type_kind(ty) {
        TypeKind::Vector { shape, element, scalable: 0 } => {
            shape.len() == 1 && m.bit_width(*element).is_some()
        }
        _ => m.bit_width(ty).is_some(),
    },
});

op! {
    /// Reads `value` from another of the subgroup's first `width` lanes. Where that lane is not one of them,
    /// `valid` is false and `result` is unspecified.
    pub Shuffle = "gpu.shuffle" {
        operands: [value: One(NUMBERS), offset: One(I32), width: One(I32)],
        results: [result: One = Rule::Same("value"), valid: One = BOOL],
        attrs: [mode: ShuffleMode],
        format: "$mode $value `,` $offset `,` $width attr-dict `:` type($value)",
    }

    /// Reads `value` from the lane `offset` further on, wrapping around among the subgroup's first `width` lanes.
    /// `valid` says whether this lane is one of them.
    pub Rotate = "gpu.rotate" {
        operands: [value: One(NUMBERS)],
        results: [result: One = Rule::Same("value"), valid: One = BOOL],
        attrs: [offset: i32, width: i32],
        format: "$value `,` $offset `,` $width attr-dict `:` type($value)",
        verify: verify_rotate,
    }

    /// Gives every active lane one lane's `src`. `lane` must be the same in all of them.
    pub SubgroupBroadcast = "gpu.subgroup_broadcast" {
        operands: [src: One(ANY), lane: Opt(I32)],
        results: [result: One = Rule::Same("src")],
        attrs: [broadcast_type: BroadcastType],
        traits: [READS],
        format: "$src `,` $broadcast_type ($lane^)? attr-dict `:` type($src)",
        verify: verify_broadcast,
    }

    /// Combines `value` over the subgroup, or over each cluster of `cluster_size` lanes that lie `cluster_stride`
    /// apart. `uniform` promises that all the lanes take part.
    pub SubgroupReduce = "gpu.subgroup_reduce" {
        operands: [value: One(NUMBERS)],
        results: [result: One = Rule::Same("value")],
        attrs: [kind as "op": Reduction],
        options: [uniform: Unit, cluster_size: i32, cluster_stride: i32],
        format: "$op $value (`uniform` $uniform^)? custom<Cluster>($cluster_size, $cluster_stride) attr-dict
                 `:` functional-type(operands, results)",
        directives: [Directive { name: "Cluster", parse: parse_cluster, print: print_cluster }],
        verify: verify_subgroup_reduce,
    }

    /// Combines `value` over the workgroup, by `kind` or else by the body, which takes two values and yields one.
    /// `uniform` promises that all the invocations take part.
    pub AllReduce = "gpu.all_reduce" {
        operands: [value: One(NUMBER)],
        results: [result: One = Rule::Same("value")],
        options: [kind as "op": Reduction, uniform: Unit],
        regions: [body: One],
        traits: [ISOLATED, ALWAYS_UNIFORM],
        format: "($op^)? $value (`uniform` $uniform^)? $body attr-dict `:` functional-type(operands, results)",
        verify: verify_all_reduce,
    }

    /// Ends the body of an [`AllReduce`].
    pub Yield = "gpu.yield" {
        operands: [values: Many(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["gpu.all_reduce"],
        format: "attr-dict ($values^ `:` type($values))?",
    }
}

impl AllReduce {
    /// Combines `value` over the workgroup by `kind`.
    pub fn build_kind(b: &mut Builder<'_>, kind: Reduction, value: Value) -> Self {
        let reduce = Self::build(b, value);
        b.set_attr(reduce.op(), "op", kind);
        reduce
    }

    /// Combines `value` over the workgroup by `combine`, which must be associative.
    pub fn build_with(
        b: &mut Builder<'_>,
        value: Value,
        combine: impl FnOnce(&mut Builder<'_>, Value, Value) -> Value,
    ) -> Self {
        let (reduce, ty) = (Self::build(b, value), b.type_of(value));
        let region = reduce.body(b);
        let block = b.add_block(region, &[]);
        let (left, right) = (b.add_arg(block, ty), b.add_arg(block, ty));
        let mut body = b.at_end(block);
        let combined = combine(&mut body, left, right);
        Yield::build(&mut body, &[combined]);
        reduce
    }
}

/// `cluster(size = 4, stride = 2)`, `cluster(size = 4)` or nothing.
fn parse_cluster(p: &mut Parser<'_>, state: &mut OpState, fields: &[&'static str]) -> Result<()> {
    let named = |p: &mut Parser<'_>, name| {
        p.expect(name)?;
        p.expect("=")?;
        p.integer::<i32>()
    };
    let mut stride = 1;
    if p.eat("cluster") {
        p.expect("(")?;
        let size = named(p, "size")?;
        state.set_attr(&mut p.m, fields[0], size);
        if p.eat(",") {
            stride = named(p, "stride")?;
        }
        p.expect(")")?;
    }
    state.set_attr(&mut p.m, fields[1], stride);
    Ok(())
}

fn print_cluster(op: Op, p: &mut Printer<'_>, _: &[&'static str]) {
    let reduce = SubgroupReduce::wrap(op);
    match (reduce.cluster_size(p.m), reduce.cluster_stride(p.m)) {
        (None, _) => {}
        (Some(size), None | Some(1)) => p.display(format_args!(" cluster(size = {size})")),
        (Some(size), Some(stride)) => p.display(format_args!(" cluster(size = {size}, stride = {stride})")),
    }
}

fn expect_power_of_two(what: &str, number: i32) -> Verdict {
    if number > 0 && number.count_ones() == 1 {
        return Ok(());
    }
    Err(format!("needs its {what} to be a power of two, but it is {number}"))
}

fn verify_rotate(op: Rotate, v: &Verifier<'_>) -> Verdict {
    let (offset, width) = (op.offset(v), op.width(v));
    expect_power_of_two("width", width)?;
    if !(0..width).contains(&offset) {
        return Err(format!("needs an offset from 0 to {}, but it is {offset}", width - 1));
    }
    Ok(())
}

fn verify_broadcast(op: SubgroupBroadcast, v: &Verifier<'_>) -> Verdict {
    if (op.broadcast_type(v) == BroadcastType::SpecificLane) != op.lane(v).is_some() {
        return Err("takes a lane with `specific_lane`, and only then".into());
    }
    Ok(())
}

fn verify_kind(v: &Verifier<'_>, kind: Reduction, ty: Type) -> Verdict {
    use Reduction::*;
    let is_float = v.float_kind(v.scalar_type(ty)).is_some();
    let fits = match kind {
        Add | Mul => true,
        MinNumF | MaxNumF | MinimumF | MaximumF => is_float,
        MinUi | MinSi | MaxUi | MaxSi | And | Or | Xor => !is_float,
    };
    if fits {
        return Ok(());
    }
    let name = Reduction::DEF.case(kind as u32).unwrap_or_default();
    Err(format!("cannot combine values of type {} by `{name}`", v.show_type(ty)))
}

fn verify_subgroup_reduce(op: SubgroupReduce, v: &Verifier<'_>) -> Verdict {
    verify_kind(v, op.kind(v), v.type_of(op.value(v)))?;
    match (op.cluster_size(v), op.cluster_stride(v).unwrap_or(1)) {
        (None, 1) => Ok(()),
        (None, _) => Err("has a cluster stride, so it needs a cluster size".into()),
        (Some(size), stride) => {
            expect_power_of_two("cluster size", size).and(expect_power_of_two("cluster stride", stride))
        }
    }
}

fn verify_all_reduce(op: AllReduce, v: &Verifier<'_>) -> Verdict {
    let ty = v.type_of(op.value(v));
    let entry = match (op.kind(v), v.body(op.op())) {
        (Some(kind), None) => return verify_kind(v, kind, ty),
        (None, Some(entry)) => entry,
        _ => return Err("needs either a kind of reduction or a body".into()),
    };
    v.expect_types("body arguments", &v.types_of(v.args(entry)), &[ty, ty])?;
    let mut yields = v.blocks(op.body(v)).filter_map(|block| v.cast::<Yield>(v.last_op(block)?)).peekable();
    yields.peek().ok_or("needs a 'gpu.yield' in its body")?;
    yields.try_for_each(|end| v.expect_types("yielded values", &v.types_of(end.values(v)), &[ty]))
}
