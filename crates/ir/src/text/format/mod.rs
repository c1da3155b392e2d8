//! Declarative syntax. A format string is compiled once into elements, which one interpreter reads by and
//! another writes by. [`op!`](crate::op) describes the language.

mod compile;
mod parse;
mod print;

use crate::def::{AttrField, Directive, Slot};

pub(crate) struct Format {
    elements: Vec<Element>,
    /// The attributes that `attr-dict` leaves to other elements.
    named_attrs: Vec<&'static str>,
}

enum Element {
    Literal(&'static str),
    Operands(usize),
    Attr(&'static AttrField, Spelling),
    Regions(usize),
    Successors(usize),
    Types(TypesOf),
    FunctionalType(TypesOf, TypesOf),
    AttrDict { keyword: bool },
    Custom(&'static Directive, Vec<&'static str>),
    Optional { elements: Vec<Element>, anchor: usize },
}

/// How the case of an enumeration is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    ByForm,
    Bare,
    Quoted,
}

#[derive(Clone, Copy)]
enum TypesOf {
    Field(Slot),
    AllOperands,
    AllResults,
}
