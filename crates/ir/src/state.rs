//! The parts of an op that is being parsed or built, gathered by field name in any order.

use smallvec::SmallVec;

use crate::def::{Arity, Field, Link, Rule, SEGMENT_SIZES, Slot};
use crate::*;

/// An op before it exists. Results that are not given are inferred from their [`Rule`].
#[derive(Debug)]
pub struct OpState {
    def: &'static OpDef,
    operands: Grouped<Value>,
    results: Grouped<Type>,
    pub(crate) attrs: SmallVec<[NamedAttr; 2]>,
    pub(crate) regions: SmallVec<[Region; 4]>,
    pub(crate) successors: SmallVec<[Block; 4]>,
    /// The generic form states everything, so nothing is filled in for it.
    pub(crate) is_generic: bool,
}

/// A flat list, with the field that each item belongs to. Items are in the order of their fields.
#[derive(Debug)]
struct Grouped<T> {
    items: SmallVec<[T; 4]>,
    fields: SmallVec<[u8; 16]>,
}

impl<T> Grouped<T> {
    #[inline]
    fn new() -> Self {
        Self { items: SmallVec::new(), fields: SmallVec::new() }
    }

    #[inline]
    fn push(&mut self, field: usize, item: T) {
        let field = field as u8;
        if self.fields.last().is_none_or(|&last| last <= field) {
            self.items.push(item);
            self.fields.push(field);
        } else {
            let position = self.fields.partition_point(|&each| each <= field);
            self.items.insert(position, item);
            self.fields.insert(position, field);
        }
    }

    #[inline]
    fn get(&self, field: usize) -> &[T] {
        let start = self.fields.iter().take_while(|&&each| usize::from(each) < field).count();
        let len = self.fields[start..].iter().take_while(|&&each| usize::from(each) == field).count();
        &self.items[start..start + len]
    }
}

/// An unknown name sorts last, where the verifier finds an item too many.
fn position(fields: &[Field], name: &str) -> usize {
    fields.iter().position(|field| field.name == name).unwrap_or(fields.len())
}

impl OpState {
    /// An op of this kind with nothing in it.
    #[inline]
    pub fn new(def: &'static OpDef) -> Self {
        Self {
            def,
            operands: Grouped::new(),
            results: Grouped::new(),
            attrs: SmallVec::new(),
            regions: SmallVec::new(),
            successors: SmallVec::new(),
            is_generic: false,
        }
    }

    /// The kind of op.
    pub fn def(&self) -> &'static OpDef {
        self.def
    }

    /// Appends to the operand field called `field`.
    pub fn add_operands(&mut self, field: &str, values: &[Value]) {
        let index = position(self.def.operands, field);
        values.iter().for_each(|&value| self.push_operand(index, value));
    }

    /// Appends to the result field called `field`.
    pub fn add_results(&mut self, field: &str, types: &[Type]) {
        let index = position(self.def.results, field);
        types.iter().for_each(|&ty| self.push_result(index, ty));
    }

    /// The operands given so far for `field`.
    pub fn operands(&self, field: &str) -> &[Value] {
        self.operands.get(position(self.def.operands, field))
    }

    /// The result types given so far for `field`.
    pub fn results(&self, field: &str) -> &[Type] {
        self.results.get(position(self.def.results, field))
    }

    /// Sets an attribute.
    pub fn set_attr(&mut self, m: &mut Module, name: &str, value: impl def::AttrValue) {
        let (name, value) = (m.name(name), value.into_attr(m));
        self.attrs.push(NamedAttr { name, value });
    }

    /// An attribute that was set.
    pub fn attr(&self, m: &Module, name: &str) -> Option<Attr> {
        self.attrs.iter().rfind(|attr| m.str(attr.name) == name).map(|attr| attr.value)
    }

    /// Removes an attribute, and gives it if it was set.
    pub fn take_attr(&mut self, m: &Module, name: &str) -> Option<Attr> {
        let taken = self.attr(m, name)?;
        self.attrs.retain(|attr| m.str(attr.name) != name);
        Some(taken)
    }

    /// Appends a region that belongs to no op.
    pub fn add_region(&mut self, region: Region) {
        self.regions.push(region);
    }

    /// Appends successors.
    pub fn add_successors(&mut self, blocks: &[Block]) {
        self.successors.extend_from_slice(blocks);
    }

    #[inline]
    pub(crate) fn push_operand(&mut self, field: usize, value: Value) {
        self.operands.push(field, value);
    }

    #[inline]
    pub(crate) fn push_result(&mut self, field: usize, ty: Type) {
        self.results.push(field, ty);
    }

    #[inline]
    pub(crate) fn operands_at(&self, field: usize) -> &[Value] {
        self.operands.get(field)
    }

    pub(crate) fn all_operands(&self) -> &[Value] {
        &self.operands.items
    }

    fn types_at(&self, m: &Module, slot: Slot) -> Types {
        match slot {
            Slot::Operand(field) => m.types_of(self.operands.get(field)),
            Slot::Result(field) => self.results.get(field).into(),
        }
    }

    /// Fills in the result fields that were left empty. One that must be there and cannot be inferred gets `none`.
    #[inline]
    pub(crate) fn infer_results(&mut self, m: &mut Module) {
        for (index, field) in self.def.results.iter().enumerate() {
            if self.results.get(index).is_empty() {
                self.infer_result(m, index, field);
            }
        }
    }

    fn infer_result(&mut self, m: &mut Module, index: usize, field: &Field) {
        let inferred: Types = match (field.rule, self.def.plan().result_links[index]) {
            (Rule::Is(ty), _) if field.arity == Arity::One => [ty][..].into(),
            (Rule::TypeOfAttr(name), _) => {
                self.attr(m, name).and_then(|a| m.attr_type(a)).into_iter().collect()
            }
            (Rule::Computed(compute), _) => compute(m, self).unwrap_or_default(),
            (_, Some((link, source))) => {
                let sources = self.types_at(m, source);
                let derive = |ty| match link {
                    Link::Same => Some(ty),
                    Link::Element => m.element_type(ty),
                    Link::Mask => Some(m.with_scalar(ty, Type::I1)),
                };
                sources.into_iter().filter_map(derive).collect()
            }
            _ => Types::new(),
        };
        match field.arity {
            Arity::One => self.push_result(index, inferred.first().copied().unwrap_or(Type::NONE)),
            _ => inferred.into_iter().for_each(|ty| self.push_result(index, ty)),
        }
    }

    #[inline]
    pub(crate) fn create(&mut self, m: &mut Module, loc: Loc) -> Op {
        if self.def.has_segments() && !self.is_generic {
            let sizes = (0..self.def.operands.len()).map(|field| self.operands.get(field).len() as i64);
            let sizes = m.intern_attr(AttrKind::DenseArray(Type::I32, sizes.collect()));
            self.set_attr(m, SEGMENT_SIZES, sizes);
        }
        let attrs = m.intern_attrs(&mut self.attrs);
        let op = m.create_op(self.def, loc, &self.operands.items, &self.results.items, attrs);
        for &region in &self.regions {
            m.attach_region(op, region);
        }
        for field in self.def.regions.iter().skip(self.regions.len()) {
            if field.arity == Arity::One && !self.is_generic {
                m.add_region(op);
            }
        }
        if !self.successors.is_empty() {
            m.set_successors(op, &self.successors);
        }
        op
    }
}
