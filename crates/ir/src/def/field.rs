//! The named groups of operands, results, regions and successors, and the rules for their types.

use std::ops::Range;

use crate::*;

/// The attribute that gives the length of each operand field, where several vary.
pub const SEGMENT_SIZES: &str = "operandSegmentSizes";

/// How many items a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one.
    Opt,
    /// Any number.
    Many,
}

/// A named group of an op's operands, results, regions or successors.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) arity: Arity,
    pub(crate) rule: Rule,
}

impl Field {
    /// A field. Those of regions and successors take [`Rule::Any`].
    pub const fn new(name: &'static str, arity: Arity, rule: Rule) -> Self {
        Self { name, arity, rule }
    }
}

/// A set of types.
#[derive(Clone, Copy, Debug)]
pub struct TypeClass {
    /// Completes "must be ...".
    pub description: &'static str,
    /// Whether a type is in the set.
    pub contains: fn(&Module, Type) -> bool,
}

/// What the type of an operand or result must be. A result's type is inferred where its rule fixes it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Rule {
    /// Anything.
    Any,
    /// One of the predefined types.
    Is(Type),
    /// Any type of a class.
    In(&'static TypeClass),
    /// The type of the named field. If both have [`Arity::Many`], they agree item by item.
    Same(&'static str),
    /// The element type of the named field.
    Element(&'static str),
    /// `i1` in the shape of the named field.
    Mask(&'static str),
    /// The type of the named attribute.
    TypeOfAttr(&'static str),
    /// Result types that a function infers. The op's own verifier checks them.
    Computed(fn(&mut Module, &OpState) -> Option<Types>),
}

/// How a field's type follows from another's.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Link {
    Same,
    Element,
    Mask,
}

/// A field that has types, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Operand(usize),
    Result(usize),
}

impl Rule {
    pub(crate) fn link(self) -> Option<(Link, &'static str)> {
        match self {
            Self::Same(name) => Some((Link::Same, name)),
            Self::Element(name) => Some((Link::Element, name)),
            Self::Mask(name) => Some((Link::Mask, name)),
            _ => None,
        }
    }
}

/// Where field `index` lies among `count` items, when the fields that vary in length share equally.
#[inline]
fn share(fields: &[Field], index: usize, count: usize) -> Range<usize> {
    let varies = |field: &&Field| field.arity != Arity::One;
    let variable = fields.iter().filter(varies).count();
    if variable == 0 {
        return index.min(count)..(index + 1).min(count);
    }
    let each = count.saturating_sub(fields.len() - variable) / variable;
    let length = |field: &Field| if field.arity == Arity::One { 1 } else { each };
    let start: usize = fields.iter().take(index).map(length).sum();
    start.min(count)..(start + fields.get(index).map_or(0, length)).min(count)
}

/// The fields of ops, by position in their definition.
impl Module {
    /// Which of the operands of `op` make up its operand field number `index`.
    #[inline]
    pub fn operand_field_range(&self, op: Op, index: usize) -> Range<usize> {
        let (def, count) = (self.def(op), self.operands(op).len());
        if def.has_fixed_operands() {
            return index.min(count)..(index + 1).min(count);
        } else if !def.has_segments() {
            return share(def.operands, index, count);
        }
        let sizes = self.segment_sizes(op).unwrap_or_default();
        let total =
            |fields| sizes.iter().take(fields).map(|&size| size.max(0) as usize).sum::<usize>().min(count);
        total(index)..total(index + 1)
    }

    pub(crate) fn segment_sizes(&self, op: Op) -> Option<&[i64]> {
        match self.attr_kind(self.attr(op, SEGMENT_SIZES)?) {
            AttrKind::DenseArray(Type::I32, sizes) => Some(sizes),
            _ => None,
        }
    }

    /// The operand field number `index` of `op`.
    #[inline]
    pub fn operand_field(&self, op: Op, index: usize) -> &[Value] {
        &self.operands(op)[self.operand_field_range(op, index)]
    }

    /// The operand field of `op` called `name`, for code that serves several kinds of op.
    pub fn operands_named(&self, op: Op, name: &str) -> &[Value] {
        match self.def(op).slot(name) {
            Some(Slot::Operand(index)) => self.operand_field(op, index),
            _ => &[],
        }
    }

    /// The result field number `index` of `op`.
    #[inline]
    pub fn result_field(&self, op: Op, index: usize) -> ValueRange {
        let results = self.results(op);
        results.slice(share(self.def(op).results, index, results.len()))
    }

    /// The region field number `index` of `op`.
    pub fn region_field(&self, op: Op, index: usize) -> &[Region] {
        let regions = self.regions(op);
        &regions[share(self.def(op).regions, index, regions.len())]
    }

    /// The successor field number `index` of `op`.
    pub fn successor_field(&self, op: Op, index: usize) -> &[Block] {
        let successors = self.successors(op);
        &successors[share(self.def(op).successors, index, successors.len())]
    }

    #[inline]
    pub(crate) fn slot_types(&self, op: Op, slot: Slot) -> Types {
        match slot {
            Slot::Operand(index) => self.types_of(self.operand_field(op, index)),
            Slot::Result(index) => self.types_of(self.result_field(op, index)),
        }
    }
}

/// Each [`Arity`] as a module, so that `op!` can pick the Rust types of a field by the arity's name.
#[doc(hidden)]
#[allow(non_snake_case)]
pub mod arity {
    const MALFORMED: &str = "the op lacks a field: verify it before reading it";

    pub mod One {
        use crate::{Value, ValueRange};

        pub type Items<'a, T> = T;
        pub type Results = Value;

        #[inline]
        pub fn get<T: Copy>(items: &[T]) -> T {
            *items.first().expect(super::MALFORMED)
        }

        #[inline]
        pub fn results(values: ValueRange) -> Value {
            values.get(0).unwrap_or(Value::MISSING)
        }

        #[inline]
        pub fn put<T>(item: &T) -> &[T] {
            std::slice::from_ref(item)
        }
    }

    pub mod Opt {
        use crate::{Value, ValueRange};

        pub type Items<'a, T> = Option<T>;
        pub type Results = Option<Value>;

        #[inline]
        pub fn get<T: Copy>(items: &[T]) -> Option<T> {
            items.first().copied()
        }

        #[inline]
        pub fn results(values: ValueRange) -> Option<Value> {
            values.get(0)
        }

        #[inline]
        pub fn put<T>(item: &Option<T>) -> &[T] {
            item.as_slice()
        }
    }

    pub mod Many {
        use crate::ValueRange;

        pub type Items<'a, T> = &'a [T];
        pub type Results = ValueRange;

        #[inline]
        pub fn get<T>(items: &[T]) -> &[T] {
            items
        }

        #[inline]
        pub fn results(values: ValueRange) -> ValueRange {
            values
        }

        #[inline]
        pub fn put<'a, T>(items: &&'a [T]) -> &'a [T] {
            items
        }
    }

    #[inline]
    pub fn required<T>(attr: Option<T>) -> T {
        attr.expect(MALFORMED)
    }
}
