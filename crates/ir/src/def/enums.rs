//! Enumerations and sets of flags as attributes.

use crate::*;

/// How an enumeration is stored, and how it is written outside a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EnumForm {
    /// A plain integer of this type. A format writes the case.
    Int(Type),
    /// `#dialect.name<case>`. A format writes `<case>`.
    Dotted,
    /// `#dialect<name case>`. A format writes the case.
    Bracketed,
}

/// An enumeration. It must be a `static`.
pub struct EnumDef {
    pub(crate) name: &'static str,
    pub(crate) form: EnumForm,
    cases: &'static [(&'static str, u32)],
    pub(crate) separator: Option<&'static str>,
}

impl EnumDef {
    /// An enumeration called `dialect.name`. Of two cases with one value, the first is printed.
    pub const fn new(name: &'static str, form: EnumForm, cases: &'static [(&'static str, u32)]) -> Self {
        Self { name, form, cases, separator: None }
    }

    /// Makes the cases flags that combine, written with `separator` between them.
    #[must_use]
    pub const fn flags(self, separator: &'static str) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// The value of the case called `name`.
    pub fn value(&self, name: &str) -> Option<u32> {
        self.cases.iter().find(|case| case.0 == name).map(|case| case.1)
    }

    /// The name of the case that is exactly `value`.
    pub fn case(&self, value: u32) -> Option<&'static str> {
        self.cases.iter().find(|case| case.1 == value).map(|case| case.0)
    }

    /// The attribute for `value`.
    pub fn attr(&'static self, m: &mut Module, value: u32) -> Attr {
        match self.form {
            EnumForm::Int(ty) => m.int_attr(ty, value.into()),
            _ => m.intern_attr(AttrKind::Enum(self, value)),
        }
    }

    /// The value of `attr`, if it belongs to this enumeration.
    #[inline]
    pub fn read(&self, m: &Module, attr: Attr) -> Option<u32> {
        match *m.attr_kind(attr) {
            AttrKind::Enum(def, value) if def == self => Some(value),
            AttrKind::Int(ty, value) if self.form == EnumForm::Int(ty) => u32::try_from(value)
                .ok()
                .filter(|&value| self.separator.is_some() || self.case(value).is_some()),
            _ => None,
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.cases.iter().map(|case| case.0)
    }
}
