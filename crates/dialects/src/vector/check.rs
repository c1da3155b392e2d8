//! The checks of shapes and element types that the dialect's verifiers share.

use spvlower_ir::{Module, Type, TypeKind, Value, Verdict};

use super::CombiningKind;

/// The shape of `value`, which is empty for a scalar.
pub(super) fn dims(m: &Module, value: Value) -> &[i64] {
    m.shape(m.type_of(value)).unwrap_or_default()
}

/// The type of the lanes of `value`, or of `value` itself if it is a scalar.
pub(super) fn lane_type(m: &Module, value: Value) -> Type {
    match *m.type_kind(m.type_of(value)) {
        TypeKind::Vector { element, .. } => element,
        _ => m.type_of(value),
    }
}

pub(super) fn is_vector(m: &Module, value: Value) -> bool {
    matches!(m.type_kind(m.type_of(value)), TypeKind::Vector { .. })
}

pub(super) fn ensure(holds: bool, problem: &str) -> Verdict {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

/// Checks that `value` is a vector of this shape and element type.
pub(super) fn expect_vector(m: &Module, what: &str, value: Value, shape: &[i64], element: Type) -> Verdict {
    if is_vector(m, value) && dims(m, value) == shape && lane_type(m, value) == element {
        return Ok(());
    }
    let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
    let (element, found) = (m.show_type(element), m.show_type(m.type_of(value)));
    Err(format!("needs {what} to be vector<{sizes}{element}>, but it is {found}"))
}

/// As [`expect_vector`], except that an empty shape stands for a scalar.
pub(super) fn expect_shaped(m: &Module, what: &str, value: Value, shape: &[i64], element: Type) -> Verdict {
    match m.type_of(value) {
        _ if !shape.is_empty() => expect_vector(m, what, value, shape, element),
        found if found == element => Ok(()),
        found => {
            Err(format!("needs {what} to be {}, but it is {}", m.show_type(element), m.show_type(found)))
        }
    }
}

/// Whether `positions` are all different, and all below `bound`.
pub(super) fn are_distinct_below(positions: impl IntoIterator<Item = i64>, bound: usize) -> bool {
    let mut seen = smallvec::SmallVec::<[bool; 8]>::from_elem(false, bound);
    positions.into_iter().all(|position| {
        let slot = usize::try_from(position).ok().and_then(|position| seen.get_mut(position));
        slot.is_some_and(|slot| !std::mem::replace(slot, true))
    })
}

/// Checks that `kind` can combine elements of type `element`.
pub(super) fn expect_kind(m: &Module, kind: CombiningKind, element: Type) -> Verdict {
    use CombiningKind::*;
    let is_float = m.float_kind(element).is_some();
    let is_int = element == Type::INDEX || m.int_width(element).is_some();
    let fits = match kind {
        Add | Mul => is_float || is_int,
        MinNumF | MaxNumF | MinimumF | MaximumF => is_float,
        MinUi | MinSi | MaxUi | MaxSi | And | Or | Xor => is_int,
    };
    let name = CombiningKind::DEF.case(kind as u32).unwrap_or_default();
    if fits {
        Ok(())
    } else {
        Err(format!("cannot combine elements of type {} by `{name}`", m.show_type(element)))
    }
}
