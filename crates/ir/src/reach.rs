//! Finds every attribute that some ops lead to, through types, other attributes and kept text.

use rustc_hash::FxHashSet;

use crate::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Type(Type),
    Attr(Attr),
    Attrs(Attrs),
}

/// Parts are shared, so each is looked at once, however many ops lead to it.
#[derive(Default)]
pub(crate) struct Reach {
    seen: FxHashSet<Item>,
    pending: Vec<Item>,
}

impl Reach {
    /// Follows the attributes and the text of `op`, and the types of the values that it defines.
    pub fn add_op(&mut self, m: &Module, op: Op) {
        self.add(Item::Attrs(m.attrs_of(op)));
        let blocks = m.regions(op).iter().flat_map(|&region| m.blocks(region));
        let values = m.results(op).iter().chain(blocks.flat_map(|block| m.args(block)).copied());
        self.add_types(values.map(|value| m.type_of(value)));
        if let Some(skipped) = m.skipped(op) {
            self.add_attrs(skipped.mentions.iter().copied());
        }
    }

    pub fn add_attrs(&mut self, attrs: impl IntoIterator<Item = Attr>) {
        attrs.into_iter().for_each(|attr| self.add(Item::Attr(attr)));
    }

    fn add_types(&mut self, types: impl IntoIterator<Item = Type>) {
        types.into_iter().for_each(|ty| self.add(Item::Type(ty)));
    }

    fn add(&mut self, item: Item) {
        if self.seen.insert(item) {
            self.pending.push(item);
        }
    }

    /// An attribute that has not been given before.
    pub fn next(&mut self, m: &Module) -> Option<Attr> {
        loop {
            match self.pending.pop()? {
                Item::Attrs(attrs) => self.add_attrs(m.entries(attrs).iter().map(|entry| entry.value)),
                Item::Type(ty) => self.add_type_parts(m, ty),
                Item::Attr(attr) => {
                    self.add_attr_parts(m, attr);
                    return Some(attr);
                }
            }
        }
    }

    fn add_mentions(&mut self, m: &Module, text: Name) {
        self.add_attrs(m.kept.mentions.get(&text).into_iter().flatten().copied());
    }

    fn add_type_parts(&mut self, m: &Module, ty: Type) {
        self.add_types(m.element_type(ty));
        match m.type_kind(ty) {
            &TypeKind::MemRef { layout, space, .. } => self.add_attrs(layout.into_iter().chain(space)),
            &TypeKind::UnrankedMemRef { space: attr, .. } | &TypeKind::Tensor { encoding: attr, .. } => {
                self.add_attrs(attr)
            }
            TypeKind::Tuple(parts) => self.add_types(parts.iter().copied()),
            TypeKind::Function { inputs, results } => self.add_types(inputs.iter().chain(results).copied()),
            TypeKind::Dialect(_, params) => {
                self.add_attrs(params.iter().chain(m.type_body(ty).unwrap_or_default()).copied())
            }
            &TypeKind::Opaque(text) => self.add_mentions(m, text),
            _ => {}
        }
    }

    fn add_attr_parts(&mut self, m: &Module, attr: Attr) {
        self.add_types(m.attr_type(attr));
        match m.attr_kind(attr) {
            &AttrKind::Type(ty) => self.add_types([ty]),
            AttrKind::Array(parts) | AttrKind::Dialect(_, parts) => self.add_attrs(parts.iter().copied()),
            &AttrKind::Dictionary(attrs) => self.add(Item::Attrs(attrs)),
            &AttrKind::Loc(LocKind::Named { child, .. }) => self.add_attrs(child),
            &AttrKind::Loc(LocKind::CallSite { callee, caller }) => self.add_attrs([callee, caller]),
            AttrKind::Loc(LocKind::Fused { metadata, parts }) => {
                self.add_attrs(metadata.iter().chain(parts).copied())
            }
            &AttrKind::Opaque(text)
            | &AttrKind::Undecoded(_, Undecoded { form: undecoded::Form::Foreign(text), .. }) => {
                self.add_mentions(m, text)
            }
            _ => {}
        }
    }
}
