//! Declared attributes, the Rust types that they are read as, and a dialect's own types and attributes.

use super::EnumDef;
use crate::text::{Parser, Printer};
use crate::*;

/// A dialect's type, `!name...`. It must be a `static`.
pub struct TypeDef {
    /// The full name, as in `spirv.ptr`.
    pub name: &'static str,
    /// Parses what follows the name.
    pub parse: fn(&mut Parser<'_>) -> Result<Type>,
    /// Prints what follows the name.
    pub print: fn(Type, &mut Printer<'_>),
}

/// A dialect's attribute, `#name...`. It must be a `static`.
pub struct AttrDef {
    /// The full name, as in `spirv.vce`.
    pub name: &'static str,
    /// Parses what follows the name.
    pub parse: fn(&mut Parser<'_>) -> Result<Attr>,
    /// Prints what follows the name.
    pub print: fn(Attr, &mut Printer<'_>),
}

/// What a declared attribute may be, and so how a format writes it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum AttrClass {
    /// Any attribute, written in full.
    Any,
    /// `unit`. A format shows it by the optional group that it anchors.
    Unit,
    /// An integer of this type, written without the type.
    Int(Type),
    /// A string.
    String,
    /// A string that a format writes as `@name`.
    Symbol,
    /// A reference to a symbol of the nearest table.
    SymbolRef,
    /// A type.
    Type,
    /// An array.
    Array,
    /// A dictionary.
    Dictionary,
    /// A dense array of this integer type, which a format writes as `[1, 2]`.
    Ints(Type),
    /// An affine map.
    AffineMap,
    /// A case of an enumeration.
    Enum(&'static EnumDef),
    /// A dialect's attribute, which a format writes without its name.
    Dialect(&'static AttrDef),
}

impl AttrClass {
    #[inline]
    pub(crate) fn admits(self, m: &Module, attr: Attr) -> bool {
        match (self, m.attr_kind(attr)) {
            (Self::Int(wanted), AttrKind::Int(ty, _)) | (Self::Ints(wanted), AttrKind::DenseArray(ty, _)) => {
                wanted == *ty
            }
            (Self::SymbolRef, AttrKind::Symbol(_, nested)) => nested.is_empty(),
            (Self::Enum(def), _) => def.read(m, attr).is_some(),
            (Self::Dialect(wanted), AttrKind::Dialect(def, _)) => wanted == *def,
            (Self::Any, _)
            | (Self::Unit, AttrKind::Unit)
            | (Self::String | Self::Symbol, AttrKind::String(_))
            | (Self::Type, AttrKind::Type(_))
            | (Self::Array, AttrKind::Array(_))
            | (Self::Dictionary, AttrKind::Dictionary(_))
            | (Self::AffineMap, AttrKind::AffineMap(_)) => true,
            _ => false,
        }
    }

    pub(crate) fn describe(self, m: &Module) -> String {
        match self {
            Self::Any => "an attribute".into(),
            Self::Unit => "`unit`".into(),
            Self::Int(ty) => format!("an integer of type {}", m.show_type(ty)),
            Self::String | Self::Symbol => "a UTF-8 string".into(),
            Self::SymbolRef => "a symbol".into(),
            Self::Type => "a type".into(),
            Self::Array => "an array".into(),
            Self::Dictionary => "a dictionary".into(),
            Self::Ints(ty) => format!("an `array<{}>`", m.show_type(ty)),
            Self::AffineMap => "an affine map".into(),
            Self::Enum(def) => format!("a case of `{}`", def.name),
            Self::Dialect(def) => format!("a `#{}`", def.name),
        }
    }
}

/// An attribute that an op declares.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AttrField {
    /// Its name.
    pub name: &'static str,
    /// What it may be.
    pub class: AttrClass,
    /// Whether every op must have it.
    pub required: bool,
}

impl AttrField {
    /// An attribute that every op must have.
    pub const fn required(name: &'static str, class: AttrClass) -> Self {
        Self { name, class, required: true }
    }

    /// An attribute that an op may have.
    pub const fn optional(name: &'static str, class: AttrClass) -> Self {
        Self { name, class, required: false }
    }
}

/// A Rust type that stands for a class of attributes.
pub trait AttrValue: Sized {
    /// The class. `from_attr` must succeed on all of it.
    const CLASS: AttrClass;

    /// Reads an attribute, if it is of the class.
    fn from_attr(m: &Module, attr: Attr) -> Option<Self>;

    /// Makes the attribute.
    fn into_attr(self, m: &mut Module) -> Attr;
}

/// The `unit` attribute, whose presence is its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit;

/// The name that a symbol is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol(pub Name);

/// A reference to a symbol of the nearest table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolRef(pub Name);

/// An `array<i32: ...>`. [`Ints`] stands for an `array<i64: ...>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct I32s(pub Ints);

/// An array, `[a, b]`, whose elements are all `T`s. Any other array reads as empty, which a verifier's check of
/// the length then refuses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayOf<T>(pub smallvec::SmallVec<[T; 4]>);

impl<T: AttrValue> AttrValue for ArrayOf<T> {
    const CLASS: AttrClass = AttrClass::Array;

    fn from_attr(m: &Module, attr: Attr) -> Option<Self> {
        let elements = m.as_array(attr)?.iter().map(|&element| T::from_attr(m, element));
        Some(Self(elements.collect::<Option<_>>().unwrap_or_default()))
    }

    fn into_attr(self, m: &mut Module) -> Attr {
        let elements: Params = self.0.into_iter().map(|element| element.into_attr(m)).collect();
        elements.into_attr(m)
    }
}

impl<T> std::ops::Deref for ArrayOf<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> FromIterator<T> for ArrayOf<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self(elements.into_iter().collect())
    }
}

macro_rules! attr_values {
    ($($ty:ty, $class:expr, $pattern:pat $(if $guard:expr)? => $read:expr, |$value:pat_param| $kind:expr;)*) => {$(
        impl AttrValue for $ty {
            const CLASS: AttrClass = $class;

            #[inline]
            fn from_attr(m: &Module, attr: Attr) -> Option<Self> {
                match m.attr_kind(attr) {
                    $pattern $(if $guard)? => Some($read),
                    _ => None,
                }
            }

            fn into_attr(self, m: &mut Module) -> Attr {
                let $value = self;
                m.intern_attr($kind)
            }
        }
    )*};
}

attr_values! {
    Unit, AttrClass::Unit, AttrKind::Unit => Unit, |_| AttrKind::Unit;
    bool, AttrClass::Int(Type::I1), AttrKind::Int(Type::I1, value) => *value != 0,
        |value| AttrKind::Int(Type::I1, -i64::from(value));
    i32, AttrClass::Int(Type::I32), AttrKind::Int(Type::I32, value) => *value as i32,
        |value| AttrKind::Int(Type::I32, value.into());
    u32, AttrClass::Int(Type::I32), AttrKind::Int(Type::I32, value) => *value as u32,
        |value| AttrKind::Int(Type::I32, (value as i32).into());
    i64, AttrClass::Int(Type::I64), AttrKind::Int(Type::I64, value) => *value,
        |value| AttrKind::Int(Type::I64, value);
    isize, AttrClass::Int(Type::INDEX), AttrKind::Int(Type::INDEX, value) => *value as isize,
        |value| AttrKind::Int(Type::INDEX, value as i64);
    Name, AttrClass::String, AttrKind::String(name) => *name, |name| AttrKind::String(name);
    Symbol, AttrClass::Symbol, AttrKind::String(name) => Symbol(*name), |Symbol(name)| AttrKind::String(name);
    SymbolRef, AttrClass::SymbolRef, AttrKind::Symbol(name, nested) if nested.is_empty() => SymbolRef(*name),
        |SymbolRef(name)| AttrKind::Symbol(name, Default::default());
    Type, AttrClass::Type, AttrKind::Type(ty) => *ty, |ty| AttrKind::Type(ty);
    Params, AttrClass::Array, AttrKind::Array(elements) => Params::from_slice(elements),
        |elements| AttrKind::Array(elements);
    Attrs, AttrClass::Dictionary, AttrKind::Dictionary(attrs) => *attrs, |attrs| AttrKind::Dictionary(attrs);
    Ints, AttrClass::Ints(Type::I64), AttrKind::DenseArray(Type::I64, values) => Ints::from_slice(values),
        |values| AttrKind::DenseArray(Type::I64, values);
    I32s, AttrClass::Ints(Type::I32), AttrKind::DenseArray(Type::I32, values) => I32s(Ints::from_slice(values)),
        |I32s(values)| AttrKind::DenseArray(Type::I32, values);
    AffineMap, AttrClass::AffineMap, AttrKind::AffineMap(map) => (**map).clone(),
        |map| AttrKind::AffineMap(Box::new(map));
}

impl AttrValue for Attr {
    const CLASS: AttrClass = AttrClass::Any;

    #[inline]
    fn from_attr(_: &Module, attr: Attr) -> Option<Self> {
        Some(attr)
    }

    #[inline]
    fn into_attr(self, _: &mut Module) -> Attr {
        self
    }
}
