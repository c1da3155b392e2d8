//! Constants: numbers, vectors, and tensors as arrays.

use spvlower_ir::{Attrs, Op, Type, TypeKind};
use spvlower_rewrite::Outcome;
use spvlower_spirv::ops::Constant;

use crate::emit::Matcher;
use crate::profile::NumType;

const NOT_DENSE: &str = "its value is not a number or a dense list of them";

/// Lowers any op whose result is its attribute `value`.
pub(crate) fn lower_constant(op: Op, m: Matcher<'_>) -> Outcome {
    let result = m.result(op);
    let ty = m.type_of(result);
    if let TypeKind::Tensor { element, .. } = *m.type_kind(ty) {
        return lower_tensor(op, m, element);
    }
    let bits = m.constant(result).and_then(|value| m.as_elements(value)).ok_or(NOT_DENSE)?;
    let chunks = m.chunks(ty)?;
    m.emit(|e| {
        if let (&[splat], 1) = (&bits[..], chunks.count()) {
            return e.set_num(result, e.constant_bits(chunks.get(0), splat));
        }
        let mut rest = &bits[..];
        let chunk = |ty: NumType| match bits[..] {
            [splat] => e.constant_bits(ty, splat),
            _ => e.constant_lanes(ty, rest.split_off(..ty.lanes()).unwrap_or_default()),
        };
        e.set(result, chunks.iter().map(chunk));
    })
}

/// The array has the elements in row-major order, each as it is held in a value.
fn lower_tensor(op: Op, mut m: Matcher<'_>, element: Type) -> Outcome {
    let result = m.result(op);
    let ty = m.type_of(result);
    let mut bits = m.constant(result).and_then(|value| m.as_elements(value)).ok_or(NOT_DENSE)?;
    let (array, length) = (m.convert_type(ty)?[0], m.element_count(ty).unwrap_or(1));
    let element = m.element(element)?;
    m.emit(|e| {
        bits.iter_mut().for_each(|each| *each = e.held_bits(element, *each)[0]);
        let held = e.value_type(element);
        let attrs = e.build(|b| {
            let shape = Some([length].into_iter().collect());
            let flat = b.intern_type(TypeKind::Tensor { shape, element: held, encoding: None });
            let value = b.elements_attr(flat, &bits);
            b.with_attr(Attrs::EMPTY, "value", value)
        });
        e.map(result, &[e.op(Constant::DEF, array, &[], attrs)]);
    })
}
