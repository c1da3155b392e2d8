//! Attributes and dictionaries of them.

use smallvec::SmallVec;

use super::Parser;
use super::lexer::Kind;
use super::tokens::Number;
use crate::def::EnumForm;
use crate::*;

impl Parser<'_> {
    /// An attribute.
    pub fn attribute(&mut self) -> Result<Attr> {
        if self.peek_number() { self.number_attribute() } else { self.nested(Self::other_attribute) }
    }

    /// A number, `true` or `false` of type `ty`, written without the type.
    pub fn scalar_of(&mut self, ty: Type) -> Result<Attr> {
        let (start, number) = (self.at, self.scalar_literal()?);
        self.scalar_attribute(start, number, ty)
    }

    fn number_attribute(&mut self) -> Result<Attr> {
        let (start, number) = (self.at, self.number()?);
        let ty = match number {
            _ if self.eat(":") => self.ty()?,
            Number::Int { .. } => Type::I64,
            Number::Float(_) => Type::F64,
        };
        self.scalar_attribute(start, number, ty)
    }

    fn scalar_attribute(&mut self, start: usize, number: Number, ty: Type) -> Result<Attr> {
        let bits = self.bits_of(start, number, ty)?;
        Ok(self.m.elements_attr(ty, &[bits]))
    }

    pub(super) fn scalar_literal(&mut self) -> Result<Number> {
        match [("false", 0), ("true", 1)].into_iter().find(|(word, _)| self.eat(word)) {
            Some((_, magnitude)) => Ok(Number::Int { negative: false, magnitude, is_hex: false }),
            None => self.number(),
        }
    }

    /// The bits of a literal as a value of `ty`.
    pub(super) fn bits_of(&self, start: usize, number: Number, ty: Type) -> Result<u64> {
        let fail = |problem: &str| Err(self.error_at(start, format!("{problem} {}", self.m.show_type(ty))));
        let (width, signedness) = match (self.m.type_kind(ty), number) {
            // A wider constant is held as an `f64`, whose infinity would be another number.
            (TypeKind::Float(kind), Number::Float(value)) if kind.width() > 64 && value.is_infinite() => {
                return fail("this number is out of the range of");
            }
            (TypeKind::Float(kind), Number::Float(value)) => return Ok(kind.encode(value)),
            (TypeKind::Float(kind), Number::Int { negative: false, magnitude, is_hex: true }) => {
                let fits = kind.width() <= 64 && zero_extend(magnitude as i64, kind.width()) == magnitude;
                return if fits { Ok(magnitude) } else { fail("these bits do not fit") };
            }
            (TypeKind::Float(_), _) => return fail("write a decimal point in a constant of type"),
            (&TypeKind::Int { width, signedness }, _) => (width, signedness),
            (TypeKind::Index, _) => (64, Signedness::Signless),
            _ => return fail("a number cannot be of type"),
        };
        let Number::Int { negative, magnitude, .. } = number else {
            return fail("expected an integer of type");
        };
        let value = if negative { -i128::from(magnitude) } else { i128::from(magnitude) };
        let modulus = 1i128 << width.min(64);
        let range = match signedness {
            Signedness::Unsigned => 0..modulus,
            // A wider constant is held in 64 bits, where the top one is its sign.
            Signedness::Signless if width <= 64 => -modulus / 2..modulus,
            _ => -modulus / 2..modulus / 2,
        };
        if range.contains(&value) { Ok(value as u64) } else { fail("this integer is out of the range of") }
    }

    fn other_attribute(&mut self) -> Result<Attr> {
        let kind = match self.byte() {
            b'#' => return self.dialect_attribute(),
            b'"' => self.string_attribute()?,
            b'[' => AttrKind::Array(self.list("[", "]", Self::attribute)?),
            b'{' => AttrKind::Dictionary(self.dictionary()?),
            b'@' => self.symbol_reference()?,
            _ => return self.keyword_attribute(),
        };
        Ok(self.m.intern_attr(kind))
    }

    fn keyword_attribute(&mut self) -> Result<Attr> {
        let kind = match self.peek_keyword().unwrap_or_default() {
            "true" | "false" => return self.scalar_of(Type::I1),
            "dense" | "dense_resource" => return self.elements(Self::colon_type),
            "sparse" if self.options.tolerant => return self.elements(Self::colon_type),
            "distinct" if self.options.tolerant => return self.distinct(),
            "loc" => return self.location(),
            _ if self.eat("unit") => AttrKind::Unit,
            _ if self.eat("array") => self.angled(Self::dense_array)?,
            _ if self.eat("strided") => self.angled(Self::strided)?,
            _ if self.eat("affine_map") => self.angled(Self::affine_map)?,
            _ if self.eat("affine_set") => self.angled(Self::affine_set)?,
            "" if !self.peek("!") && !self.peek("(") => return Err(self.expected("an attribute")),
            _ => AttrKind::Type(self.ty()?),
        };
        Ok(self.m.intern_attr(kind))
    }

    fn string_attribute(&mut self) -> Result<AttrKind> {
        let (start, bytes) = (self.at, self.string_bytes()?);
        if self.options.tolerant
            && self.peek(":")
            && self.lexer().token(self.at + 1).is_ok_and(|ty| ty.kind == Kind::Sigil)
        {
            return self.typed_string(start);
        }
        Ok(str::from_utf8(&bytes)
            .map_or_else(|_| AttrKind::Bytes((*bytes).into()), |s| AttrKind::String(self.m.name(s))))
    }

    fn symbol_reference(&mut self) -> Result<AttrKind> {
        let (root, mut nested) = (self.symbol()?, SmallVec::new());
        while self.eat("::") {
            nested.push(self.symbol()?);
        }
        Ok(AttrKind::Symbol(root, nested))
    }

    fn strided(&mut self) -> Result<AttrKind> {
        let strides = self.list("[", "]", Self::integer_or_dynamic)?;
        let mut offset = 0;
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = self.integer_or_dynamic()?;
        }
        Ok(AttrKind::Strided { strides, offset })
    }

    fn dense_array(&mut self) -> Result<AttrKind> {
        let ty = self.ty()?;
        let element = |p: &mut Self| {
            let (start, number) = (p.at, p.scalar_literal()?);
            let bits = p.bits_of(start, number, ty)? as i64;
            Ok(p.m.wrap(ty, bits))
        };
        Ok(AttrKind::DenseArray(ty, if self.eat(":") { self.separated(element)? } else { Ints::new() }))
    }

    fn dialect_attribute(&mut self) -> Result<Attr> {
        let (start, end) = (self.at, self.sigil_name_end()?);
        let name = self.sigil_name()?;
        if let Some(&(attr, expansion)) = self.attr_aliases.get(name) {
            self.use_alias(expansion)?;
            return Ok(attr);
        } else if let Some(def) = self.registry.attr_def(name) {
            return (def.parse)(self);
        } else if let Some(def) = self.registry.enum_def(name) {
            let value = self.angled(|p| p.enum_case(def))?;
            return Ok(def.attr(&mut self.m, value));
        }
        let may_be_opaque = self.may_be_opaque(name);
        let inner = if !name.contains('.') && self.eat("<") { self.peek_keyword() } else { None };
        let bracketed = inner.and_then(|inner| self.registry.enum_def(&format!("{name}.{inner}")));
        let Some(def) = bracketed.filter(|def| def.form == EnumForm::Bracketed) else {
            if may_be_opaque {
                return self.opaque_attribute(start, end);
            }
            return Err(self.error_at(start, format!("unknown attribute or alias `#{name}`")));
        };
        self.keyword()?;
        let value = self.enum_case(def)?;
        self.expect(">")?;
        Ok(def.attr(&mut self.m, value))
    }

    fn entries(&mut self, open: &str, close: &str) -> Result<SmallVec<[NamedAttr; 4]>> {
        let start = self.at;
        let mut entries: SmallVec<[NamedAttr; 4]> = self.list(open, close, |p| {
            let name = p.keyword_or_string()?;
            let value = if p.eat("=") { p.attribute()? } else { p.m.intern_attr(AttrKind::Unit) };
            Ok(NamedAttr { name: p.m.name(&name), value })
        })?;
        entries.sort_by_key(|entry| entry.name);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].name == pair[1].name) {
            let name = self.m.str(pair[0].name).escape_debug();
            return Err(self.error_at(start, format!("this dictionary has `{name}` twice")));
        }
        Ok(entries)
    }

    /// `{name = value, ...}`
    pub fn dictionary(&mut self) -> Result<Attrs> {
        let mut entries = self.entries("{", "}")?;
        Ok(self.m.intern_attrs(&mut entries))
    }

    /// A dictionary, if there is one, whose entries go to `state`.
    #[inline]
    pub fn attr_dict(&mut self, state: &mut OpState) -> Result<()> {
        if self.peek("{") {
            state.attrs.extend(self.entries("{", "}")?);
        }
        Ok(())
    }

    /// `<name = value, ...>` or `<{...}>`, if either is there, whose entries go to `state`.
    #[inline]
    pub(crate) fn properties(&mut self, state: &mut OpState) -> Result<()> {
        if self.peek("<{") {
            self.angled(|p| p.attr_dict(state))?;
        } else if self.byte() == b'<' {
            state.attrs.extend(self.entries("<", ">")?);
        }
        Ok(())
    }

    /// `attributes` and a dictionary, if they are there.
    pub fn attr_dict_with_keyword(&mut self, state: &mut OpState) -> Result<()> {
        if self.eat("attributes") {
            state.attrs.extend(self.entries("{", "}")?);
        }
        Ok(())
    }
}
