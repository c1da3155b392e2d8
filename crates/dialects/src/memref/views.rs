//! The ops that show the same memory in another shape, layout or type.

use spvlower_ir::def::{Directive, Folded, Rule};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::{
    AffineMap, AffineNode, Builder, DYNAMIC, Ints, Module, Op, OpState, Params, Result, Type, Value, Verdict,
    Verifier, op,
};

use super::layout::{Layout, all_agree, is_row_major, product};
use super::mixed::{self, MIXED, Mixed, MixedList};
use super::{expect_alignment, expect_count, expect_same_element, expect_same_space, shape_of};
use crate::rules::{ANY_MEMREF, INDEX, MEMREF};

op! {
    /// Forgets or asserts sizes, strides, the offset or the rank.
    pub Cast = "memref.cast" {
        operands: [source: One(ANY_MEMREF)],
        results: [result: One(ANY_MEMREF)],
        traits: [PURE, UNIFORM],
        view: source(Within),
        format: "$source attr-dict `:` type($source) `to` type($result)",
        verify: verify_cast,
        fold: fold_round_trip,
    }

    /// Changes the memory space.
    pub MemorySpaceCast = "memref.memory_space_cast" {
        operands: [source: One(ANY_MEMREF)],
        results: [result: One(ANY_MEMREF)],
        traits: [PURE, UNIFORM],
        view: source(Within),
        format: "$source attr-dict `:` type($source) `to` type($result)",
        verify: verify_space_cast,
        fold: fold_round_trip,
    }

    /// Promises that the allocation starts at a multiple of `alignment` bytes.
    pub AssumeAlignment = "memref.assume_alignment" {
        operands: [source: One(MEMREF)],
        results: [result: One = Rule::Same("source")],
        attrs: [alignment: i32],
        traits: [PURE, UNIFORM],
        view: source(Within),
        format: "$source `,` $alignment attr-dict `:` type($source)",
        verify: |op: AssumeAlignment, v: &Verifier<'_>| expect_alignment(Some(op.alignment(v).into())),
    }

    /// Promises that no two of the memrefs overlap.
    pub DistinctObjects = "memref.distinct_objects" {
        operands: [sources: Many(MEMREF)],
        results: [results: Many = Rule::Same("sources")],
        traits: [PURE, UNIFORM],
        view: sources(Within),
        format: "$sources attr-dict `:` type($sources)",
    }

    /// A window: where it starts, how many elements it takes and how far it steps, in each dimension. The result
    /// may drop dimensions of size 1.
    pub SubView = "memref.subview" {
        operands: [source: One(MEMREF), offsets: Many(INDEX), sizes: Many(INDEX), strides: Many(INDEX)],
        results: [result: One(MEMREF)],
        attrs: [static_offsets: Ints, static_sizes: Ints, static_strides: Ints],
        traits: [PURE, UNIFORM],
        view: source(Within),
        format: "$source custom<Mixed>($offsets, $static_offsets) custom<Mixed>($sizes, $static_sizes) \
                 custom<Mixed>($strides, $static_strides) attr-dict `:` type($source) `to` type($result)",
        directives: [MIXED],
        verify: verify_subview,
    }

    /// Gives the allocation that `source` views a new offset, sizes and strides.
    pub ReinterpretCast = "memref.reinterpret_cast" {
        operands: [source: One(ANY_MEMREF), offsets: Many(INDEX), sizes: Many(INDEX), strides: Many(INDEX)],
        results: [result: One(MEMREF)],
        attrs: [static_offsets: Ints, static_sizes: Ints, static_strides: Ints],
        traits: [PURE, UNIFORM],
        view: source(Reinterpret),
        format: "$source `to` `offset` `` `:` custom<Mixed>($offsets, $static_offsets) \
                 `,` `sizes` `` `:` custom<Mixed>($sizes, $static_sizes) \
                 `,` `strides` `` `:` custom<Mixed>($strides, $static_strides) \
                 attr-dict `:` type($source) `to` type($result)",
        directives: [MIXED],
        verify: verify_reinterpret_cast,
    }

    /// Splits each dimension into a run of them.
    pub ExpandShape = "memref.expand_shape" {
        operands: [source: One(MEMREF), output_shape: Many(INDEX)],
        results: [result: One(MEMREF)],
        attrs: [reassociation: Params, static_output_shape: Ints],
        traits: [PURE, UNIFORM],
        view: source(Within),
        format: "$source $reassociation `output_shape` custom<Mixed>($output_shape, $static_output_shape) \
                 attr-dict `:` type($source) `into` type($result)",
        directives: [MIXED],
        verify: verify_expand,
    }

    /// Joins runs of contiguous dimensions.
    pub CollapseShape = "memref.collapse_shape" {
        operands: [source: One(MEMREF)],
        results: [result: One(MEMREF)],
        attrs: [reassociation: Params],
        traits: [PURE, UNIFORM],
        view: source(Within),
        format: "$source $reassociation attr-dict `:` type($source) `into` type($result)",
        verify: verify_collapse,
    }

    /// Gives a row-major memref the sizes that the memref `shape` holds.
    pub Reshape = "memref.reshape" {
        operands: [source: One(ANY_MEMREF), shape: One(MEMREF)],
        results: [result: One(ANY_MEMREF)],
        traits: [READS],
        effects: [shape: READ],
        view: source(Within),
        format: "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)",
        verify: verify_reshape,
    }

    /// Reorders the dimensions.
    pub Transpose = "memref.transpose" {
        operands: [source: One(MEMREF)],
        results: [result: One(MEMREF)],
        attrs: [permutation: AffineMap],
        traits: [PURE, UNIFORM],
        view: source(Within),
        format: "$source custom<Map>($permutation) attr-dict `:` type($source) `to` type($result)",
        directives: [Directive { name: "Map", parse: parse_map, print: print_map }],
        verify: verify_transpose,
    }

    /// Shows a run of bytes, from `byte_shift` on, as a row-major memref of any element.
    pub View = "memref.view" {
        operands: [source: One(MEMREF), byte_shift: One(INDEX), sizes: Many(INDEX)],
        results: [result: One(MEMREF)],
        traits: [PURE, UNIFORM],
        view: source(Bytes),
        format: "$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)",
        verify: verify_view,
    }
}

/// The memref whose memory `view` shows, if an op of this dialect made `view` from another.
pub fn viewed(m: &Module, view: Value) -> Option<Value> {
    m.view_source(view).map(|(source, _)| source)
}

macro_rules! windows {
    ($($view:ident),*) => {$(
        impl $view {
            /// Makes the op from lists that mix numbers and values.
            pub fn build_mixed(
                b: &mut Builder<'_>,
                source: Value,
                [offsets, sizes, strides]: [&[Mixed]; 3],
                result: Type,
            ) -> Self {
                let [offsets, sizes, strides] = [offsets, sizes, strides].map(mixed::split);
                Self::build(b, source, &offsets.1, &sizes.1, &strides.1, result, offsets.0, sizes.0, strides.0)
            }

            /// The offsets, the sizes and the strides.
            pub fn mixed(self, m: &Module) -> [MixedList; 3] {
                [
                    mixed::join(&self.static_offsets(m), self.offsets(m)),
                    mixed::join(&self.static_sizes(m), self.sizes(m)),
                    mixed::join(&self.static_strides(m), self.strides(m)),
                ]
            }

            fn verify_lists(self, m: &Module, offsets: usize, rank: usize) -> Verdict {
                mixed::verify("offsets", &self.static_offsets(m), self.offsets(m), offsets)?;
                mixed::verify("sizes", &self.static_sizes(m), self.sizes(m), rank)?;
                mixed::verify("strides", &self.static_strides(m), self.strides(m), rank)?;
                let mut numbers = self.static_offsets(m).into_iter().chain(self.static_sizes(m));
                match numbers.find(|&number| number < 0 && number != DYNAMIC) {
                    Some(number) => Err(format!("has an offset or a size of {number}, which is negative")),
                    None => Ok(()),
                }
            }
        }
    )*};
}

windows!(SubView, ReinterpretCast);

impl SubView {
    /// Makes a window of the same rank as `source` from its offsets, sizes and strides, and infers its type.
    pub fn build_inferred(b: &mut Builder<'_>, source: Value, lists: [&[Mixed]; 3]) -> Self {
        let ty = b.type_of(source);
        let [offsets, sizes, steps] = lists.map(|list| mixed::split(list).0);
        let result = match Layout::of(b, ty).map(|layout| layout.window(&offsets, &sizes, &steps)) {
            Ok(window) if window.sizes.len() == window.strides.len() => window.to_type(b, ty),
            _ => ty, // The verifier says what is wrong.
        };
        Self::build_mixed(b, source, lists, result)
    }

    /// The dimensions of the source that the result keeps.
    pub fn kept_dims(self, m: &Module) -> Vec<usize> {
        let result = Layout::of(m, m.type_of(self.result(m))).unwrap_or_default();
        self.window(m).ok().and_then(|window| window.kept_in(&result)).unwrap_or_default()
    }

    fn window(self, m: &Module) -> Result<Layout, String> {
        let source = Layout::of(m, m.type_of(self.source(m)))?;
        Ok(source.window(&self.static_offsets(m), &self.static_sizes(m), &self.static_strides(m)))
    }
}

impl ExpandShape {
    /// How many dimensions each one of the source becomes.
    pub fn groups(self, m: &Module) -> Vec<usize> {
        group_lengths(m, &self.reassociation(m))
    }

    /// The sizes of the result.
    pub fn mixed_sizes(self, m: &Module) -> MixedList {
        mixed::join(&self.static_output_shape(m), self.output_shape(m))
    }
}

impl CollapseShape {
    /// How many dimensions make up each one of the result.
    pub fn groups(self, m: &Module) -> Vec<usize> {
        group_lengths(m, &self.reassociation(m))
    }
}

impl Transpose {
    /// The dimension of the source that each one of the result is.
    pub fn dims(self, m: &Module) -> Vec<usize> {
        let dim = |node| if let AffineNode::Dim(dim) = node { Some(dim) } else { None };
        self.permutation(m).results().map_while(dim).collect()
    }
}

fn group_lengths(m: &Module, reassociation: &Params) -> Vec<usize> {
    reassociation.iter().map(|&group| m.as_array(group).map_or(0, <[_]>::len)).collect()
}

/// The types of a view's source and result, which must have one element type and one memory space.
fn ends(v: &Verifier<'_>, op: impl Into<Op>) -> Result<(Type, Type), String> {
    let op = op.into();
    let (source, result) = (v.type_of(v.operands(op)[0]), v.type_of(v.result(op)));
    expect_same_element(v, source, result)?;
    expect_same_space(v, source, result)?;
    Ok((source, result))
}

fn verify_cast(op: Cast, v: &Verifier<'_>) -> Verdict {
    let (source, result) = ends(v, op)?;
    match (v.shape(source), v.shape(result)) {
        (None, None) => Err("needs a rank in its source or its result".into()),
        (Some(from), Some(to)) => match Layout::of(v, source) {
            Ok(layout) => layout.expect_in(v, result),
            Err(_) if all_agree(from, to) && Layout::of(v, result).is_err() => Ok(()),
            Err(why) => Err(why),
        },
        _ => Ok(()),
    }
}

fn verify_space_cast(op: MemorySpaceCast, v: &Verifier<'_>) -> Verdict {
    let (source, result) = (v.type_of(op.source(v)), v.type_of(op.result(v)));
    if v.shape(source) != v.shape(result) || v.strides_and_offset(source) != v.strides_and_offset(result) {
        return Err("can change nothing but the memory space".into());
    }
    expect_same_element(v, source, result)
}

/// A cast to the type that its source, or the source of a cast just before it, already has.
fn fold_round_trip(op: Op, m: &mut Module) -> Option<Folded> {
    let source = m.operands(op)[0];
    let earlier =
        m.producer(source).filter(|&inner| m.def(inner) == m.def(op)).map(|inner| m.operands(inner)[0]);
    let result = m.type_of(m.result(op));
    std::iter::once(source).chain(earlier).find(|&value| m.type_of(value) == result).map(Folded::Value)
}

fn verify_subview(op: SubView, v: &Verifier<'_>) -> Verdict {
    let (_, result) = ends(v, op)?;
    let shape = shape_of(v, op.source(v));
    op.verify_lists(v, shape.len(), shape.len())?;
    let (offsets, sizes, steps) = (op.static_offsets(v), op.static_sizes(v), op.static_strides(v));
    for (dim, &bound) in shape.iter().enumerate() {
        let numbers = [offsets[dim], sizes[dim], steps[dim], bound];
        let [first, size, step, bound] = numbers.map(i128::from);
        let is_inside = |index| (0..bound).contains(&index);
        if !numbers.contains(&DYNAMIC)
            && size > 0
            && !(is_inside(first) && is_inside(first + (size - 1) * step))
        {
            return Err(format!("reaches outside dimension {dim} of its source, whose size is {bound}"));
        }
    }
    let window = op.window(v)?;
    let kept = window.kept_in(&Layout::of(v, result)?).ok_or_else(|| window.mismatch(v, result))?;
    window.select(&kept).expect_in(v, result)
}

fn verify_reinterpret_cast(op: ReinterpretCast, v: &Verifier<'_>) -> Verdict {
    let (_, result) = ends(v, op)?;
    op.verify_lists(v, 1, shape_of(v, op.result(v)).len())?;
    let offset = op.static_offsets(v)[0];
    Layout { offset, sizes: op.static_sizes(v), strides: op.static_strides(v) }.expect_in(v, result)
}

/// Checks that `reassociation` cuts the dimensions of `expanded`, in order, into one run for each of `collapsed`.
fn verify_groups(v: &Verifier<'_>, reassociation: &Params, collapsed: &[i64], expanded: &[i64]) -> Verdict {
    expect_count("groups", reassociation.len(), collapsed.len())?;
    if collapsed.is_empty() && expanded.iter().all(|&size| size == 1) {
        return Ok(());
    }
    let groups = reassociation.iter().map(|&group| v.as_array(group).unwrap_or_default());
    let dims = groups.clone().flatten().map(|&dim| v.as_int(dim));
    if groups.clone().any(<[_]>::is_empty) || !dims.eq((0..expanded.len() as i64).map(Some)) {
        return Err(format!("needs groups that list its {} dimensions once each, in order", expanded.len()));
    }
    let mut rest = expanded;
    for (dim, group) in groups.enumerate() {
        let run;
        (run, rest) = rest.split_at(group.len());
        if !all_agree(&[product(run)], &[collapsed[dim]]) {
            return Err(format!("has sizes in group {dim} whose product is not {}", collapsed[dim]));
        }
    }
    Ok(())
}

fn verify_expand(op: ExpandShape, v: &Verifier<'_>) -> Verdict {
    let (source, result) = ends(v, op)?;
    let (shape, sizes) = (shape_of(v, op.result(v)), op.static_output_shape(v));
    mixed::verify("sizes", &sizes, op.output_shape(v), shape.len())?;
    verify_groups(v, &op.reassociation(v), shape_of(v, op.source(v)), shape)?;
    Layout::of(v, source)?.expand(&op.groups(v), &sizes).expect_in(v, result)
}

fn verify_collapse(op: CollapseShape, v: &Verifier<'_>) -> Verdict {
    let (source, result) = ends(v, op)?;
    verify_groups(v, &op.reassociation(v), shape_of(v, op.result(v)), shape_of(v, op.source(v)))?;
    let collapsed = Layout::of(v, source)?.collapse(&op.groups(v));
    collapsed.ok_or("joins dimensions that are not contiguous")?.expect_in(v, result)
}

fn verify_reshape(op: Reshape, v: &Verifier<'_>) -> Verdict {
    let (source, result) = ends(v, op)?;
    if !is_row_major(v, source) || !is_row_major(v, result) {
        return Err("needs memrefs with no layout".into());
    }
    let holds_integers = |element| element == Type::INDEX || v.int_width(element).is_some();
    match (shape_of(v, op.shape(v)), v.shape(result)) {
        _ if !v.element_type(v.type_of(op.shape(v))).is_some_and(holds_integers) => {
            Err("needs a shape that holds integers".into())
        }
        ([_], None) => Ok(()),
        (&[length], Some(sizes)) if length == sizes.len() as i64 => Ok(()),
        _ => Err("needs a shape of rank 1, with a size for each dimension of its result".into()),
    }
}

fn verify_transpose(op: Transpose, v: &Verifier<'_>) -> Verdict {
    let (source, result) = ends(v, op)?;
    let (layout, map, dims) = (Layout::of(v, source)?, op.permutation(v), op.dims(v));
    let (rank, mut sorted) = (layout.sizes.len(), dims.clone());
    sorted.sort_unstable();
    if map.inputs() != rank || map.results().len() != rank || !sorted.into_iter().eq(0..rank) {
        return Err(format!("needs a permutation of {rank} dimensions"));
    }
    layout.select(&dims).expect_in(v, result)
}

fn verify_view(op: View, v: &Verifier<'_>) -> Verdict {
    let (source, result) = (v.type_of(op.source(v)), v.type_of(op.result(v)));
    if v.element_type(source) != Some(Type::I8) || shape_of(v, op.source(v)).len() != 1 {
        return Err(format!("needs a memref of i8 with rank 1, but has {}", v.show_type(source)));
    } else if !is_row_major(v, source) || !is_row_major(v, result) {
        return Err("needs memrefs with no layout".into());
    }
    expect_same_space(v, source, result)?;
    let dynamic = shape_of(v, op.result(v)).iter().filter(|&&size| size == DYNAMIC).count();
    expect_count("dynamic sizes", op.sizes(v).len(), dynamic)
}

fn parse_map(p: &mut Parser<'_>, state: &mut OpState, fields: &[&'static str]) -> Result<()> {
    let map = p.bare_affine_map()?;
    state.set_attr(&mut p.m, fields[0], map);
    Ok(())
}

fn print_map(op: Op, p: &mut Printer<'_>, fields: &[&'static str]) {
    p.text(" ");
    p.bare_affine_map(&p.m.attr_as(op, fields[0]).unwrap_or_default());
}
