//! Declaring ops, types and attributes. [`op!`](crate::op) and [`enum_attr!`](crate::enum_attr) are the way in;
//! the rest is what they expand to, for dialects that are generated from tables.

mod attr;
mod enums;
mod field;
mod macros;
mod op;
mod semantics;

pub use attr::{ArrayOf, AttrClass, AttrDef, AttrField, AttrValue, I32s, Symbol, SymbolRef, TypeDef, Unit};
pub use enums::{EnumDef, EnumForm};
pub use field::{Arity, Field, Rule, SEGMENT_SIZES, TypeClass, arity};
pub(crate) use field::{Link, Slot};
pub use op::{Directive, Folded, OpDef, OpView, ParseFn, PrintFn, Traits};
pub use semantics::{Effects, IntRange, RangeQuery, ViewKind};

/// Definitions are statics, so they are compared and hashed by address, and shown by name.
macro_rules! by_address {
    ($($def:ty),*) => {$(
        impl PartialEq for $def {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $def {}

        impl std::hash::Hash for $def {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self, state);
            }
        }

        impl std::fmt::Debug for $def {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name)
            }
        }
    )*};
}

by_address!(OpDef, TypeDef, AttrDef, EnumDef);
