//! From a format string to elements.

use super::{Element, Format, Spelling, TypesOf};
use crate::OpDef;
use crate::def::{Field, Slot};

type Result<T> = std::result::Result<T, String>;

impl Format {
    pub fn compile(def: &OpDef, text: &'static str) -> Result<Self> {
        let mut compiler = Compiler { def, rest: text.trim_start(), named_attrs: Vec::new() };
        let mut elements = Vec::new();
        while !compiler.rest.is_empty() {
            elements.push(compiler.element()?);
        }
        Ok(Self { elements, named_attrs: compiler.named_attrs })
    }
}

struct Compiler<'d> {
    def: &'d OpDef,
    rest: &'static str,
    named_attrs: Vec<&'static str>,
}

impl Compiler<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(format!("expected `{text}` in the format at `{}`", self.rest))
        }
    }

    fn word(&mut self) -> &'static str {
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let word = &self.rest[..end];
        self.eat(word);
        word
    }

    fn variable(&mut self) -> Result<&'static str> {
        self.expect("$")?;
        let name = self.word();
        self.named_attrs.extend(self.def.attrs.iter().map(|field| field.name).find(|&attr| attr == name));
        Ok(name)
    }

    fn closed<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let parsed = inside(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    fn element(&mut self) -> Result<Element> {
        if let Some(rest) = self.rest.strip_prefix('`') {
            let (literal, rest) = rest.split_once('`').ok_or("a literal in the format is not closed")?;
            self.rest = rest.trim_start();
            Ok(Element::Literal(literal))
        } else if self.eat("attr-dict") {
            Ok(Element::AttrDict { keyword: self.eat("-with-keyword") })
        } else if self.eat("type(") {
            self.closed(Self::types_of).map(Element::Types)
        } else if self.eat("functional-type(") {
            let inputs = self.types_of()?;
            self.expect(",")?;
            Ok(Element::FunctionalType(inputs, self.closed(Self::types_of)?))
        } else if self.eat("bare(") {
            self.closed(|c| c.field(Spelling::Bare))
        } else if self.eat("quoted(") {
            self.closed(|c| c.field(Spelling::Quoted))
        } else if self.eat("custom<") {
            self.custom()
        } else if self.eat("(") {
            self.optional()
        } else {
            self.field(Spelling::ByForm)
        }
    }

    fn field(&mut self, spelling: Spelling) -> Result<Element> {
        let name = self.variable()?;
        let find = |fields: &[Field]| fields.iter().position(|field| field.name == name);
        let attr = self.def.attrs.iter().find(|field| field.name == name);
        (find(self.def.operands).map(Element::Operands))
            .or_else(|| attr.map(|field| Element::Attr(field, spelling)))
            .or_else(|| find(self.def.regions).map(Element::Regions))
            .or_else(|| find(self.def.successors).map(Element::Successors))
            .ok_or_else(|| format!("the format names `${name}`, which is no field"))
    }

    fn types_of(&mut self) -> Result<TypesOf> {
        if self.eat("operands") {
            return Ok(TypesOf::AllOperands);
        } else if self.eat("results") {
            return Ok(TypesOf::AllResults);
        }
        let name = self.variable()?;
        let slot: Option<Slot> = self.def.slot(name);
        slot.map(TypesOf::Field)
            .ok_or_else(|| format!("the format wants the type of `${name}`, which has none"))
    }

    fn custom(&mut self) -> Result<Element> {
        let name = self.word();
        let directive = self.def.directives.iter().find(|directive| directive.name == name);
        self.expect(">(")?;
        let mut fields = Vec::new();
        while !self.eat(")") {
            fields.push(self.variable()?);
            self.eat(",");
        }
        Ok(Element::Custom(directive.ok_or_else(|| format!("the directive `{name}` is not listed"))?, fields))
    }

    fn optional(&mut self) -> Result<Element> {
        let (mut elements, mut anchor) = (Vec::new(), None);
        while !self.eat(")?") {
            elements.push(self.element()?);
            if self.eat("^") {
                anchor = Some(elements.len() - 1);
            }
        }
        Ok(Element::Optional {
            elements,
            anchor: anchor.ok_or("an optional group in the format has no `^`")?,
        })
    }
}
