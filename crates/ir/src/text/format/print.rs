//! Writing an op by its format.

use super::{Element, Format, Spelling, TypesOf};
use crate::def::{AttrClass, AttrField, EnumForm};
use crate::text::{Printer, starts_identifier};
use crate::*;

impl Format {
    pub fn print(&self, op: Op, p: &mut Printer<'_>) {
        Writer { format: self, op, p, wants_space: true, after_punctuation: false }.all(&self.elements);
    }
}

struct Writer<'a, 'm> {
    format: &'a Format,
    op: Op,
    p: &'a mut Printer<'m>,
    wants_space: bool,
    after_punctuation: bool,
}

impl Writer<'_, '_> {
    fn all(&mut self, elements: &[Element]) {
        let (m, op) = (self.p.m, self.op);
        for element in elements {
            match element {
                Element::Literal(text) => self.literal(text),
                Element::Optional { elements, anchor } if self.is_present(&elements[*anchor]) => {
                    self.all(elements)
                }
                Element::Optional { .. } => {}
                Element::AttrDict { keyword: false } => self.p.attr_dict(op, &self.format.named_attrs),
                Element::AttrDict { keyword: true } => {
                    self.p.attr_dict_with_keyword(op, &self.format.named_attrs)
                }
                Element::Custom(directive, fields) => {
                    (directive.print)(op, self.p, fields);
                    (self.wants_space, self.after_punctuation) = (true, false);
                }
                &Element::Attr(field, spelling) => self.attribute(field, spelling),
                &Element::Operands(field) => self.item().values(m.operand_field(op, field)),
                &Element::Regions(field) => {
                    self.item().separated(m.region_field(op, field), |p, &r| p.region(r))
                }
                &Element::Successors(field) => {
                    self.item().separated(m.successor_field(op, field), |p, &b| p.block(b))
                }
                &Element::Types(of) => self.item().types(&types(m, op, of)),
                &Element::FunctionalType(inputs, results) => {
                    self.item().functional_type(&types(m, op, inputs), &types(m, op, results));
                }
            }
        }
    }

    fn is_present(&self, anchor: &Element) -> bool {
        let (m, op) = (self.p.m, self.op);
        match *anchor {
            Element::Operands(field) => !m.operand_field(op, field).is_empty(),
            Element::Regions(field) => m.region_field(op, field).iter().any(|&region| m.entry(region).is_some()),
            Element::Successors(field) => !m.successor_field(op, field).is_empty(),
            Element::Types(of) => !types(m, op, of).is_empty(),
            Element::Attr(field, _) => m.attr(op, field.name).is_some_and(|attr| {
                // For flags that a keyword introduces, none set is the same as no attribute.
                !matches!(m.attr_kind(attr), AttrKind::Enum(def, 0) if def.separator.is_some_and(|s| s.contains(',')))
            }),
            Element::Custom(_, ref fields) => {
                fields.iter().any(|name| m.attr(op, name).is_some() || !m.operands_named(op, name).is_empty())
            }
            _ => true,
        }
    }

    fn literal(&mut self, text: &str) {
        let opens = matches!(text.as_bytes(), b"" | b" " | b"<" | b"(" | b"{" | b"[");
        let closes = matches!(text.as_bytes(), b"" | b" " | b">" | b")" | b"}" | b"]" | b",");
        if self.wants_space && !closes && (self.after_punctuation || !opens) {
            self.p.text(" ");
        }
        self.p.text(text);
        self.wants_space = !opens;
        self.after_punctuation = !text.bytes().next().is_some_and(starts_identifier);
    }

    fn attribute(&mut self, field: &AttrField, spelling: Spelling) {
        let m = self.p.m;
        let Some(attr) = m.attr(self.op, field.name) else { return };
        match (field.class, m.attr_kind(attr)) {
            (AttrClass::Unit, _) => {}
            (AttrClass::Int(_), &AttrKind::Int(ty, value)) => self.item().scalar(ty, value as u64),
            (AttrClass::Symbol, &AttrKind::String(name)) => self.item().symbol(name),
            (AttrClass::Dialect(def), _) => (def.print)(attr, self.item()),
            (AttrClass::Ints(_), AttrKind::DenseArray(_, values)) => {
                self.item().list("[", values, "]", |p, &value| p.integer(value));
            }
            (AttrClass::Enum(def), _) => {
                let (open, close) = match spelling {
                    Spelling::ByForm if def.form == EnumForm::Dotted => ("<", ">"),
                    Spelling::Quoted => ("\"", "\""),
                    _ => ("", ""),
                };
                self.item().list(open, def.read(m, attr), close, |p, value| p.enum_case(def, value));
            }
            _ => self.item().attribute(attr),
        }
    }
}

impl<'m> Writer<'_, 'm> {
    /// The printer, after any space that the next item needs.
    fn item(&mut self) -> &mut Printer<'m> {
        if self.wants_space {
            self.p.text(" ");
        }
        (self.wants_space, self.after_punctuation) = (true, false);
        self.p
    }
}

fn types(m: &Module, op: Op, of: TypesOf) -> Types {
    match of {
        TypesOf::Field(slot) => m.slot_types(op, slot),
        TypesOf::AllOperands => m.types_of(m.operands(op)),
        TypesOf::AllResults => m.types_of(m.results(op)),
    }
}
