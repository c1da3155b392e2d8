//! The ops that ask about a memref without touching its elements.

use spvlower_ir::def::{Folded, IntRange, RangeQuery};
use spvlower_ir::{Builder, DYNAMIC, Module, Type, TypeKind, Types, Value, Verdict, Verifier, op};

use super::layout::Layout;
use super::{
    Alloc, Alloca, Cast, Mixed, SubView, expect_count, expect_same_element, expect_same_space, memory_space,
    shape_of,
};
use crate::arith;
use crate::rules::{ANY_MEMREF, INDEX, MEMREF};

op! {
    /// The size of one dimension.
    pub Dim = "memref.dim" {
        operands: [source: One(ANY_MEMREF), index: One(INDEX)],
        results: [result: One = INDEX],
        traits: [PURE, UNIFORM],
        effects: [source: NONE],
        format: "attr-dict $source `,` $index `:` type($source)",
        verify: verify_dim,
        fold: fold_dim,
        range: range_of_dim,
    }

    /// The number of dimensions.
    pub Rank = "memref.rank" {
        operands: [memref: One(ANY_MEMREF)],
        results: [result: One = INDEX],
        traits: [PURE, UNIFORM],
        effects: [memref: NONE],
        format: "$memref attr-dict `:` type($memref)",
        fold: fold_rank,
    }

    /// The address of the allocation that a memref views.
    pub ExtractAlignedPointerAsIndex = "memref.extract_aligned_pointer_as_index" {
        operands: [source: One(ANY_MEMREF)],
        results: [result: One = INDEX],
        traits: [PURE, UNIFORM],
        format: "$source `:` type($source) `->` type(results) attr-dict",
    }

    /// Takes a memref apart: the start of its allocation as a memref of rank 0, and then the `numbers`, which
    /// are its offset, its sizes and its strides.
    pub ExtractStridedMetadata = "memref.extract_strided_metadata" {
        operands: [source: One(MEMREF)],
        results: [base: One(MEMREF), numbers: Many(INDEX)],
        traits: [PURE, UNIFORM],
        view: source(Within),
        format: "$source `:` type($source) `->` type(results) attr-dict",
        verify: verify_metadata,
    }
}

impl Dim {
    /// The size of the dimension at a fixed position.
    pub fn of(b: &mut Builder<'_>, source: Value, dimension: u32) -> Value {
        let index = arith::Constant::index(b, dimension.into());
        Self::emit(b, source, index)
    }
}

impl ExtractStridedMetadata {
    /// Makes the op, with the result types that `source` implies.
    pub fn build_inferred(b: &mut Builder<'_>, source: Value) -> Self {
        let ty = b.type_of(source);
        let (element, space) = (b.element_type(ty).unwrap_or(ty), memory_space(b, ty));
        let base =
            b.intern_type(TypeKind::MemRef { shape: Default::default(), element, layout: None, space });
        let numbers = Types::from_elem(Type::INDEX, 1 + 2 * shape_of(b, source).len());
        Self::build(b, source, base, &numbers)
    }
}

fn verify_dim(op: Dim, v: &Verifier<'_>) -> Verdict {
    match v.shape(v.type_of(op.source(v))) {
        Some([]) => Err("needs a memref with at least one dimension".into()),
        _ => Ok(()),
    }
}

fn verify_metadata(op: ExtractStridedMetadata, v: &Verifier<'_>) -> Verdict {
    let (source, base) = (v.type_of(op.source(v)), v.type_of(op.base(v)));
    let rank = Layout::of(v, source)?.sizes.len();
    expect_same_element(v, source, base)?;
    expect_same_space(v, source, base)?;
    expect_count("dimensions in its base", shape_of(v, op.base(v)).len(), 0)?;
    expect_count("results", 1 + op.numbers(v).len(), 2 + 2 * rank)
}

fn index_constant(m: &mut Module, number: i64) -> Folded {
    Folded::Constant(arith::Constant::DEF, m.int_attr(Type::INDEX, number))
}

/// The size of a dimension of `memref`, as its type or the op that made it states that.
fn stated_size(m: &Module, mut memref: Value, dim: usize) -> Option<Mixed> {
    /// How many casts are looked through. Pipelines leave one or two.
    const MOST_CASTS: usize = 8;
    for _ in 0..MOST_CASTS {
        let shape = shape_of(m, memref);
        if *shape.get(dim)? != DYNAMIC {
            return Some(Mixed::Static(shape[dim]));
        }
        let op = m.producer(memref)?;
        if m.is::<Alloc>(op) || m.is::<Alloca>(op) || m.is::<crate::gpu::Alloc>(op) {
            let earlier = shape[..dim].iter().filter(|&&size| size == DYNAMIC).count();
            return m.operands_named(op, "dynamic_sizes").get(earlier).copied().map(Mixed::Dynamic);
        } else if let Some(view) = m.cast::<SubView>(op) {
            let [_, sizes, _] = view.mixed(m);
            return Some(sizes[view.kept_dims(m)[dim]]);
        }
        memref = m.cast::<Cast>(op)?.source(m);
    }
    None
}

fn size_of(op: Dim, m: &Module) -> Option<Mixed> {
    stated_size(m, op.source(m), usize::try_from(m.constant_int(op.index(m))?).ok()?)
}

fn fold_dim(op: Dim, m: &mut Module) -> Option<Folded> {
    Some(match size_of(op, m)? {
        Mixed::Static(size) => index_constant(m, size),
        Mixed::Dynamic(size) => Folded::Value(size),
    })
}

fn range_of_dim(op: Dim, query: &RangeQuery<'_>) -> Option<IntRange> {
    let stated = match size_of(op, query) {
        Some(Mixed::Static(size)) => IntRange::constant(size),
        Some(Mixed::Dynamic(size)) => query.range_of(size),
        None => IntRange::any(query.width_of(query.value())),
    };
    Some(IntRange::new(stated.min.max(0), stated.max.max(0)).with_low_zeros(stated.low_zeros))
}

fn fold_rank(op: Rank, m: &mut Module) -> Option<Folded> {
    let rank = m.shape(m.type_of(op.memref(m)))?.len();
    Some(index_constant(m, rank as i64))
}
