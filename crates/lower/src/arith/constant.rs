//! Constants: numbers, vectors, and tensors as arrays.

use spvlower_ir::Op;
use spvlower_rewrite::Outcome;

use crate::Matcher;

/// Lowers any op whose result is its attribute `value`.
pub(crate) fn lower_constant(op: Op, m: Matcher<'_>) -> Outcome {
    let result = m.result(op);
    let ty = m.type_of(result);
    let Some(bits) = m.constant(result).and_then(|value| m.as_elements(value)) else {
        return Err("its value is not a number or a dense list of them".into());
    };
    let chunks = m.chunks(ty)?;
    m.emit(|e| {
        let mut rest = &bits[..];
        let chunk = |ty: crate::NumType| match bits[..] {
            [splat] => e.constant_bits(ty, splat),
            _ => e.constant_lanes(ty, rest.split_off(..ty.lanes()).unwrap_or_default()),
        };
        e.set(result, chunks.iter().map(chunk));
    })
}
