//! Loads and stores of vectors, apart from transfers.

use spvlower_ir::def::Rule;
use spvlower_ir::*;

use super::check::*;
use crate::later::CLAUSES;
use crate::rules::{INDEX, INT_LIKE, MEMREF, VECTOR};

op! {
    /// Reads a box that starts at `indices` and lies along the last dimensions, or one element that is a vector.
    pub Load = "vector.load" {
        operands: [base: One(MEMREF), indices: Many(INDEX)],
        results: [result: One(VECTOR)],
        options: [nontemporal: bool, alignment: i64],
        traits: [READS],
        effects: [base: READ],
        format: "$base `[` $indices `]` custom<Clauses>() attr-dict `:` type($base) `,` type($result)",
        directives: [CLAUSES],
        verify: |op: Load, m: &Verifier| verify_box(m, op.base(m), op.indices(m).len(), op.result(m)),
    }

    /// Writes what [`Load`] reads.
    pub Store = "vector.store" {
        operands: [value: One(VECTOR), base: One(MEMREF), indices: Many(INDEX)],
        options: [nontemporal: bool, alignment: i64],
        effects: [base: WRITE],
        format: "$value `,` $base `[` $indices `]` custom<Clauses>() attr-dict `:` type($base) `,` type($value)",
        directives: [CLAUSES],
        verify: |op: Store, m: &Verifier| verify_box(m, op.base(m), op.indices(m).len(), op.value(m)),
    }

    /// Reads lane *i* from `base[offsets]`, moved along the last dimension by lane *i* of `indices`, where the mask
    /// is set.
    pub Gather = "vector.gather" {
        operands: [
            base: One(MEMREF), offsets: Many(INDEX), indices: One(INT_LIKE),
            mask: One(Rule::Mask("pass_thru")), pass_thru: One(VECTOR),
        ],
        results: [result: One = Rule::Same("pass_thru")],
        options: [alignment: i64],
        traits: [READS],
        effects: [base: READ],
        format: "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru custom<Clauses>() attr-dict \
                 `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)",
        directives: [CLAUSES],
        verify: |op: Gather, m: &Verifier| {
            verify_indexed(m, op.base(m), op.offsets(m).len(), op.indices(m), op.pass_thru(m))
        },
    }

    /// Writes what [`Gather`] reads, lane after lane.
    pub Scatter = "vector.scatter" {
        operands: [
            base: One(MEMREF), offsets: Many(INDEX), indices: One(INT_LIKE),
            mask: One(Rule::Mask("value")), value: One(VECTOR),
        ],
        options: [alignment: i64],
        effects: [base: WRITE],
        format: "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $value custom<Clauses>() attr-dict \
                 `:` type($base) `,` type($indices) `,` type($mask) `,` type($value)",
        directives: [CLAUSES],
        verify: |op: Scatter, m: &Verifier| {
            verify_indexed(m, op.base(m), op.offsets(m).len(), op.indices(m), op.value(m))
        },
    }

    /// Views the whole of a row-major memref as one element that is a vector.
    pub TypeCast = "vector.type_cast" {
        operands: [source: One(MEMREF)],
        results: [result: One(MEMREF)],
        traits: [PURE, UNIFORM],
        view: source(Within),
        format: "$source attr-dict `:` type($source) `to` type($result)",
        verify: verify_type_cast,
    }
}

macro_rules! masked_pairs {
    ($($(#[$load_doc:meta])* $load:ident = $load_name:literal, $(#[$store_doc:meta])* $store:ident = $store_name:literal;)*) => {
        op! {$(
            $(#[$load_doc])*
            pub $load = $load_name {
                operands: [
                    base: One(MEMREF), indices: Many(INDEX),
                    mask: One(Rule::Mask("pass_thru")), pass_thru: One(VECTOR),
                ],
                results: [result: One = Rule::Same("pass_thru")],
                options: [alignment: i64],
                traits: [READS],
                effects: [base: READ],
                format: "$base `[` $indices `]` `,` $mask `,` $pass_thru custom<Clauses>() attr-dict \
                         `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)",
                directives: [CLAUSES],
                verify: verify_masked,
            }

            $(#[$store_doc])*
            pub $store = $store_name {
                operands: [base: One(MEMREF), indices: Many(INDEX), mask: One(Rule::Mask("value")), value: One(VECTOR)],
                options: [alignment: i64],
                effects: [base: WRITE],
                format: "$base `[` $indices `]` `,` $mask `,` $value custom<Clauses>() attr-dict \
                         `:` type($base) `,` type($mask) `,` type($value)",
                directives: [CLAUSES],
                verify: verify_masked,
            }
        )*}
    };
}

masked_pairs! {
    /// As [`Load`] where the mask is set. The other lanes are those of `pass_thru`.
    MaskedLoad = "vector.maskedload",
    /// As [`Store`] where the mask is set.
    MaskedStore = "vector.maskedstore";

    /// Reads consecutive elements into the lanes that the mask sets. The other lanes are those of `pass_thru`.
    ExpandLoad = "vector.expandload",
    /// Writes the lanes that the mask sets to consecutive elements.
    CompressStore = "vector.compressstore";
}

/// The element type of the memref `base`, once it is known to take `indices` indices.
pub(super) fn indexed_element(m: &Module, base: Value, indices: usize) -> Result<Type, String> {
    let rank = dims(m, base).len();
    match m.element_type(m.type_of(base)) {
        Some(element) if indices == rank => Ok(element),
        _ => Err(format!("needs {rank} indices, but has {indices}")),
    }
}

fn verify_lanes(m: &Module, base: Value, indices: usize, vector: Value) -> Verdict {
    let element = indexed_element(m, base, indices)?;
    ensure(lane_type(m, vector) == element, "needs its vector and its memref to have one element type")
}

pub(crate) fn verify_box(m: &Module, base: Value, indices: usize, vector: Value) -> Verdict {
    if indexed_element(m, base, indices)? == m.type_of(vector) {
        return Ok(());
    }
    verify_lanes(m, base, indices, vector)?;
    let fits = dims(m, vector).iter().rev().skip(indices).all(|&size| size == 1);
    ensure(fits, "has a vector of higher rank than its memref")
}

fn verify_masked(op: Op, m: &Verifier<'_>) -> Verdict {
    let &[base, ref indices @ .., mask, vector] = m.operands(op) else { return Err("lacks operands".into()) };
    ensure(is_vector(m, mask), "needs its mask to be a vector")?;
    verify_lanes(m, base, indices.len(), vector)?;
    verify_box(m, base, indices.len(), vector)
}

fn verify_indexed(m: &Module, base: Value, offsets: usize, indices: Value, vector: Value) -> Verdict {
    verify_lanes(m, base, offsets, vector)?;
    expect_vector(m, "its indices", indices, dims(m, vector), lane_type(m, indices))
}

fn verify_type_cast(op: TypeCast, m: &Verifier<'_>) -> Verdict {
    // The sizes of a memref followed by those of its elements, its scalar type and its memory space.
    let flatten = |value| match m.type_kind(m.type_of(value)) {
        TypeKind::MemRef { shape, element, layout: None, space } if !shape.contains(&DYNAMIC) => {
            let sizes: Ints = shape.iter().chain(m.shape(*element).unwrap_or_default()).copied().collect();
            Ok((sizes, m.scalar_type(*element), *space))
        }
        _ => Err("needs memrefs of static shape with no layout"),
    };
    let is_same = flatten(op.source(m))? == flatten(op.result(m))?;
    ensure(is_same, "cannot change the sizes, the scalar type or the memory space")
}
