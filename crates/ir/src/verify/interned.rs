//! Finds malformed types and constants. Text cannot spell one, but a builder call can, so these are looked for before
//! the other rules, which trust them.

use crate::*;

/// The most dimensions of a shape, as in text.
const RANK_LIMIT: usize = 64;

/// How many of a module's types, attributes and sets of attributes are known to be sound. They never change.
#[derive(Debug, Default)]
pub(super) struct Sound {
    types: usize,
    attrs: usize,
    attr_sets: usize,
}

pub(super) fn check(m: &Module, sound: &mut Sound) -> Result<()> {
    // There are far fewer types and attributes than ops. A malformed one matters only if an op has it.
    let is_own = |entry: &NamedAttr| m.attrs.get(entry.value).is_some() && m.names.get(entry.name).is_some();
    let all_are_sound = (sound.types..m.types.len()).all(|index| check_type(m, Type::at(index)).is_ok())
        && (sound.attrs..m.attrs.len()).all(|index| check_attr(m, Attr::at(index)).is_ok())
        && m.attr_sets.iter().skip(sound.attr_sets).all(|entries| entries.iter().all(is_own))
        && m.values.iter().all(|value| m.types.get(value.ty).is_some());
    if all_are_sound {
        *sound = Sound { types: m.types.len(), attrs: m.attrs.len(), attr_sets: m.attr_sets.len() };
        return Ok(());
    }
    m.walk(m.root()).try_for_each(|op| check_op(m, op).map_err(|problem| m.error(op, problem)))
}

fn check_op(m: &Module, op: Op) -> Verdict {
    let blocks = m.regions(op).iter().flat_map(|&region| m.blocks(region));
    for value in m.results(op).iter().chain(blocks.flat_map(|block| m.args(block)).copied()) {
        check_type(m, m.type_of(value))?;
    }
    m.entries(m.attrs_of(op)).iter().try_for_each(|entry| check_attr(m, entry.value))
}

fn check_type(m: &Module, outer: Type) -> Verdict {
    for ty in std::iter::successors(Some(outer), |&ty| m.element_type(ty)) {
        // A type's parts are made before it, so one that is not is foreign, and could lead back here.
        let is_foreign = |part: &Type| *part >= ty;
        let (inputs, results) = m.signature(ty).unwrap_or_default();
        if m.types.get(ty).is_none()
            || inputs.iter().chain(results).chain(&m.element_type(ty)).any(is_foreign)
        {
            return Err("has a type that was made by another module".into());
        }
        let is_number = |ty| {
            m.bit_width(ty).is_some()
                || matches!(m.type_kind(ty), TypeKind::Index | TypeKind::Dialect(..) | TypeKind::Opaque(_))
        };
        if let TypeKind::MemRef { layout: Some(layout), .. } = *m.type_kind(ty) {
            check_attr(m, layout)?;
        }
        let shape = m.shape(ty).unwrap_or_default();
        let rule = match *m.type_kind(ty) {
            _ if shape.len() > RANK_LIMIT => "a shape has at most 64 sizes",
            _ if shape.iter().any(|&size| size < 0 && size != DYNAMIC) => {
                "a size is not negative; an unknown one is `DYNAMIC`"
            }
            TypeKind::Vector { .. } if shape.iter().any(|&size| size < 1) => {
                "each size of a vector is at least 1"
            }
            TypeKind::Vector { element, .. } | TypeKind::Complex(element) if !is_number(element) => {
                "its elements must be scalars"
            }
            TypeKind::MemRef { layout: Some(layout), .. } if !suits_rank(m, layout, shape.len()) => {
                "a layout is a list of strides or an affine map, of the memref's own rank"
            }
            _ => continue,
        };
        return Err(format!("has the type {}, but {rule}", m.show_type(ty)));
    }
    Ok(())
}

fn suits_rank(m: &Module, layout: Attr, rank: usize) -> bool {
    match m.attr_kind(layout) {
        AttrKind::Strided { strides, .. } => strides.len() == rank,
        AttrKind::AffineMap(map) => map.dims() == rank,
        kind => matches!(kind, AttrKind::Opaque(_)),
    }
}

fn check_attr(m: &Module, attr: Attr) -> Verdict {
    let (ty, fits) = match *m.attrs.get(attr).ok_or("has an attribute that was made by another module")? {
        AttrKind::Type(ty) | AttrKind::Undecoded(ty, _) => return check_type(m, ty),
        AttrKind::AffineMap(ref map) | AttrKind::AffineSet(ref map, _) if !map.is_well_formed() => {
            return Err("has an affine map that refers to an input or a node which it lacks".into());
        }
        AttrKind::Int(ty, _) => (ty, m.int_width(ty).is_some() || ty == Type::INDEX),
        AttrKind::Float(ty, _) => (ty, m.float_kind(ty).is_some()),
        AttrKind::Dense(ty, ref data) if !matches!(m.type_kind(ty), TypeKind::Dialect(..)) => {
            let is_complex = m.element_type(ty).is_some_and(|element| m.element_type(element).is_some());
            let (given, parts) = (data.len() as i64, 1 + i64::from(is_complex));
            (
                ty,
                m.element_count(ty)
                    .is_some_and(|count| given == parts || given == count.saturating_mul(parts)),
            )
        }
        _ => return Ok(()),
    };
    if fits {
        Ok(())
    } else {
        Err(format!("has a constant whose value does not fit its type, {}", m.show_type(ty)))
    }
}
