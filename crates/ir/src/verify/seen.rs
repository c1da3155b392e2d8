//! Remembers the signatures of ops whose fields were found sound, since most ops repeat an earlier one's.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::check_fields;
use crate::*;

/// All that [`check_fields`] looks at in an op with no region or successor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Signature {
    def: &'static OpDef,
    attrs: Attrs,
    result: Option<Type>,
    operands: [Option<Type>; 4],
}

/// Each slot holds the latest signature that hashed to it.
pub(super) struct Seen(Vec<Option<Signature>>);

impl Seen {
    const SLOTS: usize = 128;

    pub fn new() -> Self {
        Self(vec![None; Self::SLOTS])
    }

    #[inline]
    pub fn check_fields(&mut self, m: &Module, op: Op) -> Verdict {
        let Some(signature) = signature(m, op) else { return check_fields(m, op) };
        let slot = &mut self.0[FxBuildHasher.hash_one(signature) as usize % Self::SLOTS];
        if *slot != Some(signature) {
            check_fields(m, op)?;
            *slot = Some(signature);
        }
        Ok(())
    }
}

#[inline]
fn signature(m: &Module, op: Op) -> Option<Signature> {
    let (data, mut operands) = (&m.ops[op], [None; 4]);
    if data.nest.is_some() || data.results.len() > 1 || m.operands(op).len() > operands.len() {
        return None;
    }
    operands.iter_mut().zip(m.operands(op)).for_each(|(ty, &operand)| *ty = Some(m.type_of(operand)));
    let result = data.results.get(0).map(|result| m.type_of(result));
    Some(Signature { def: data.def, attrs: data.attrs, result, operands })
}
