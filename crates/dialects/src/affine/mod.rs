//! The `affine` dialect: indices, bounds and conditions that are affine maps of values.
//!
//! An op's inputs are the dimensions of its map and then its symbols. Any `index` may be either.

mod basis;
mod control;
mod syntax;

use spvlower_ir::def::{IntRange, RangeQuery, Rule};
use spvlower_ir::*;

pub use basis::{DelinearizeIndex, LinearizeIndex};
pub use control::{For, If, Parallel, Yield};

use crate::eval::{self, IntOp};
use crate::rules::{INDEX, MEMREF, VECTOR};

/// The dialect.
pub static DIALECT: Dialect = Dialect::new(
    "affine",
    &[
        Apply::DEF,
        DelinearizeIndex::DEF,
        For::DEF,
        If::DEF,
        LinearizeIndex::DEF,
        Load::DEF,
        Max::DEF,
        Min::DEF,
        Parallel::DEF,
        Prefetch::DEF,
        Store::DEF,
        VectorLoad::DEF,
        VectorStore::DEF,
        Yield::DEF,
    ],
);

macro_rules! computed {
    ($($(#[$doc:meta])* $view:ident $name:literal;)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [inputs: Many(INDEX)],
                results: [result: One = INDEX],
                attrs: [map: AffineMap],
                traits: [PURE, UNIFORM],
                format: "custom<Applied>($map, $inputs) attr-dict",
                directives: [syntax::APPLIED],
                verify: verify_computed,
                range: range_of_computed,
            }
        )*}
    };
}

computed! {
    /// The one result of a map.
    Apply "affine.apply";
    /// The least result of a map.
    Min "affine.min";
    /// The greatest result of a map.
    Max "affine.max";
}

op! {
    /// Reads the element at the results of a map.
    pub Load = "affine.load" {
        operands: [memref: One(MEMREF), inputs: Many(INDEX)],
        results: [result: One = Rule::Element("memref")],
        attrs: [map: AffineMap],
        traits: [READS],
        effects: [memref: READ],
        format: "$memref custom<Indices>($map, $inputs) attr-dict `:` type($memref)",
        directives: [syntax::INDICES],
        verify: verify_access,
    }

    /// Writes the element at the results of a map.
    pub Store = "affine.store" {
        operands: [value: One(Rule::Element("memref")), memref: One(MEMREF), inputs: Many(INDEX)],
        attrs: [map: AffineMap],
        effects: [memref: WRITE],
        format: "$value `,` $memref custom<Indices>($map, $inputs) attr-dict `:` type($memref)",
        directives: [syntax::INDICES],
        verify: verify_access,
    }

    /// A `vector.load` at the results of a map.
    pub VectorLoad = "affine.vector_load" {
        operands: [memref: One(MEMREF), inputs: Many(INDEX)],
        results: [result: One(VECTOR)],
        attrs: [map: AffineMap],
        traits: [READS],
        effects: [memref: READ],
        format: "$memref custom<Indices>($map, $inputs) attr-dict `:` type($memref) `,` type($result)",
        directives: [syntax::INDICES],
        verify: |op: VectorLoad, m: &Verifier| verify_vector_access(op.op(), m, op.result(m)),
    }

    /// A `vector.store` at the results of a map.
    pub VectorStore = "affine.vector_store" {
        operands: [value: One(VECTOR), memref: One(MEMREF), inputs: Many(INDEX)],
        attrs: [map: AffineMap],
        effects: [memref: WRITE],
        format: "$value `,` $memref custom<Indices>($map, $inputs) attr-dict `:` type($memref) `,` type($value)",
        directives: [syntax::INDICES],
        verify: |op: VectorStore, m: &Verifier| verify_vector_access(op.op(), m, op.value(m)),
    }

    /// A `memref.prefetch` at the results of a map.
    pub Prefetch = "affine.prefetch" {
        operands: [memref: One(MEMREF), inputs: Many(INDEX)],
        attrs: [
            map: AffineMap, is_write as "isWrite": bool, locality as "localityHint": i32,
            is_data as "isDataCache": bool,
        ],
        effects: [memref: NONE],
        format: "$memref custom<Indices>($map, $inputs) `,` custom<Access>($isWrite) `,` \
                 `locality` `<` $localityHint `>` `,` custom<Cache>($isDataCache) attr-dict `:` type($memref)",
        directives: [syntax::INDICES, crate::memref::ACCESS, crate::memref::CACHE],
        verify: |op: Prefetch, m: &Verifier| match op.locality(m) {
            0..=3 => verify_access(op.op(), m),
            _ => Err("needs a locality from 0 to 3".into()),
        },
    }
}

/// The map in the attribute `name` of `op`.
fn map_of<'m>(m: &'m Module, op: Op, name: &str) -> Result<&'m AffineMap, String> {
    m.attr(op, name).and_then(|map| m.as_affine_map(map)).ok_or_else(|| format!("needs the map `{name}`"))
}

/// Checks that `map` takes `inputs` values, and divides by no constant below 1.
fn verify_map(map: &AffineMap, inputs: usize) -> Verdict {
    if map.inputs() != inputs {
        return Err(format!("has {inputs} operands for a map that takes {}", map.inputs()));
    }
    let mut divisor = None;
    map.evaluate(&vec![None; inputs], Some, |op, lhs: Option<i64>, rhs| {
        if !matches!(op, AffineOp::Add | AffineOp::Mul) {
            divisor = divisor.or(rhs.filter(|&rhs| rhs < 1));
        }
        op.apply(lhs?, rhs?)
    })
    .ok_or("has a map that refers to an input or a node that it lacks")?;
    divisor.map_or(Ok(()), |divisor| Err(format!("divides by {divisor}, but a divisor must be positive")))
}

fn verify_computed(op: Op, m: &Verifier<'_>) -> Verdict {
    let map = map_of(m, op, "map")?;
    match map.results().len() {
        0 => Err("needs a map with a result".into()),
        2.. if m.is::<Apply>(op) => Err("needs a map with only one result".into()),
        _ => verify_map(map, m.operands(op).len()),
    }
}

fn verify_access(op: Op, m: &Verifier<'_>) -> Verdict {
    let (map, memref) = (map_of(m, op, "map")?, m.operands_named(op, "memref")[0]);
    match m.shape(m.type_of(memref)).unwrap_or_default().len() {
        rank if rank == map.results().len() => verify_map(map, m.operands_named(op, "inputs").len()),
        rank => Err(format!("needs {rank} indices, but has {}", map.results().len())),
    }
}

fn verify_vector_access(op: Op, m: &Verifier<'_>, vector: Value) -> Verdict {
    verify_access(op, m)?;
    let indices = map_of(m, op, "map")?.results().len();
    crate::vector::verify_box(m, m.operands_named(op, "memref")[0], indices, vector)
}

fn range_of_computed(op: Op, query: &RangeQuery<'_>) -> Option<IntRange> {
    let inputs: Vec<_> = query.operands(op).iter().map(|&input| query.range_of(input)).collect();
    let terms = eval::of_affine(query.as_affine_map(query.attr(op, "map")?)?, &inputs)?;
    let pick = if query.is::<Max>(op) { IntOp::MaxS } else { IntOp::MinS };
    terms.into_iter().reduce(|a, b| pick.range(a, b, 64, false))
}
