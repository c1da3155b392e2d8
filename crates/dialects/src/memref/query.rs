//! The ops that ask about a memref without touching its elements.

use spvlower_ir::def::Folded;
use spvlower_ir::{Builder, DYNAMIC, Module, Type, TypeKind, Types, Value, Verdict, Verifier, op};

use super::layout::Layout;
use super::{Alloc, Alloca, expect_count, expect_same_element, expect_same_space, memory_space, shape_of};
use crate::arith;
use crate::rules::{ANY_MEMREF, INDEX, MEMREF};

op! {
    /// The size of one dimension.
    pub Dim = "memref.dim" {
        operands: [source: One(ANY_MEMREF), index: One(INDEX)],
        results: [result: One = INDEX],
        traits: [PURE],
        format: "attr-dict $source `,` $index `:` type($source)",
        verify: verify_dim,
        fold: fold_dim,
    }

    /// The number of dimensions.
    pub Rank = "memref.rank" {
        operands: [memref: One(ANY_MEMREF)],
        results: [result: One = INDEX],
        traits: [PURE],
        format: "$memref attr-dict `:` type($memref)",
        fold: fold_rank,
    }

    /// The address of the allocation that a memref views.
    pub ExtractAlignedPointerAsIndex = "memref.extract_aligned_pointer_as_index" {
        operands: [source: One(ANY_MEMREF)],
        results: [result: One = INDEX],
        traits: [PURE],
        format: "$source `:` type($source) `->` type(results) attr-dict",
    }

    /// Takes a memref apart: the start of its allocation as a memref of rank 0, and then the `numbers`, which
    /// are its offset, its sizes and its strides.
    pub ExtractStridedMetadata = "memref.extract_strided_metadata" {
        operands: [source: One(MEMREF)],
        results: [base: One(MEMREF), numbers: Many(INDEX)],
        traits: [PURE],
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

fn fold_dim(op: Dim, m: &mut Module) -> Option<Folded> {
    let (source, dim) = (op.source(m), usize::try_from(m.constant_int(op.index(m))?).ok()?);
    let shape = shape_of(m, source);
    let size = *shape.get(dim)?;
    if size != DYNAMIC {
        return Some(index_constant(m, size));
    }
    let allocation = m.producer(source).filter(|&op| m.is::<Alloc>(op) || m.is::<Alloca>(op))?;
    let earlier = shape[..dim].iter().filter(|&&size| size == DYNAMIC).count();
    m.operands(allocation).get(earlier).copied().map(Folded::Value)
}

fn fold_rank(op: Rank, m: &mut Module) -> Option<Folded> {
    let rank = m.shape(m.type_of(op.memref(m)))?.len();
    Some(index_constant(m, rank as i64))
}
