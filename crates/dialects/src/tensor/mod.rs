//! The one op of the `tensor` dialect that outlives bufferization in kernels: reading a constant table.

use spvlower_ir::def::{Rule, TypeClass};
use spvlower_ir::{Dialect, TypeKind, Verdict, Verifier, op};

use crate::rules::INDEX;

/// The dialect.
pub static DIALECT: Dialect = Dialect::new("tensor", &[Extract::DEF]).partial();

const TENSOR: Rule = Rule::In(&TypeClass {
    description: "a ranked tensor",
    contains: |m, ty| matches!(m.type_kind(ty), TypeKind::Tensor { shape: Some(_), .. }),
});

op! {
    /// Reads an element.
    pub Extract = "tensor.extract" {
        operands: [tensor: One(TENSOR), indices: Many(INDEX)],
        results: [result: One = Rule::Element("tensor")],
        traits: [PURE, UNIFORM],
        format: "$tensor `[` $indices `]` attr-dict `:` type($tensor)",
        verify: verify_extract,
    }
}

fn verify_extract(op: Extract, v: &Verifier<'_>) -> Verdict {
    let (found, rank) = (op.indices(v).len(), v.shape(v.type_of(op.tensor(v))).unwrap_or_default().len());
    if found == rank { Ok(()) } else { Err(format!("has {found} indices, but needs {rank}")) }
}
