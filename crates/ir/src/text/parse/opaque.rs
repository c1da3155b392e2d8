//! Types and attributes of unknown syntax. Their text is kept, with a list of what it refers to.

use smallvec::SmallVec;

use super::Parser;
use super::lexer::{Kind, Lexer, Token};
use crate::undecoded::Form;
use crate::*;

impl<'s> Parser<'s> {
    /// Whether the type or attribute called `name`, which no dialect declares, is to be kept as text.
    pub(super) fn may_be_opaque(&self, name: &str) -> bool {
        // A name with neither a dot nor a body can only be an alias.
        (name.contains('.') || self.peek("<"))
            && (self.allows_unregistered(name) || (self.options.tolerant && !self.registry.is_misspelt(name)))
    }

    pub(super) fn allows_unregistered(&self, name: &str) -> bool {
        self.options.allow_unregistered && self.registry.dialect_of(name).is_none_or(Dialect::is_partial)
    }

    /// The attribute whose `#name` runs from `start` to `name_end`, with its type if it has one.
    pub(super) fn opaque_attribute(&mut self, start: usize, name_end: usize) -> Result<Attr> {
        let text = self.opaque_text(start, name_end)?;
        if self.options.tolerant && self.eat(":") {
            let ty = self.ty()?;
            return Ok(self.undecoded(ty, Form::Foreign(text), start));
        }
        Ok(self.m.intern_attr(AttrKind::Opaque(text)))
    }

    /// `"text" : !other.type`, whose string at `start` has been read.
    pub(super) fn typed_string(&mut self, start: usize) -> Result<AttrKind> {
        let end = self.lexer().string_end(start).map_err(|fault| self.fault(fault))?;
        let form = Form::Foreign(self.m.name(&self.text[start..end]));
        Ok(AttrKind::Undecoded(self.colon_type()?, Undecoded { form, loc: Loc::at(start) }))
    }

    /// `distinct[0]<...>`. Its number is all that tells it from others, so its text is its identity.
    pub(super) fn distinct(&mut self) -> Result<Attr> {
        let start = self.at;
        self.expect("distinct")?;
        self.expect("[")?;
        self.integer::<u64>()?;
        self.expect("]")?;
        let text = self.text_through_brackets(start)?;
        Ok(self.m.intern_attr(AttrKind::Opaque(text)))
    }

    /// The text from `start` to the end of the `<...>` that must be next.
    pub(super) fn text_through_brackets(&mut self, start: usize) -> Result<Name> {
        if self.peek("<") { self.opaque_text(start, self.at) } else { Err(self.expected("`<`")) }
    }

    /// The text from `start` to the end of the balanced `<...>` at `name_end`, if there is one. As in MLIR, `//`
    /// starts no comment in there.
    pub(super) fn opaque_text(&mut self, start: usize, name_end: usize) -> Result<Name> {
        let (mut end, mut open) = (name_end, 0usize);
        self.at = name_end;
        while open > 0 || (end == name_end && self.byte() == b'<') {
            match self.byte() {
                _ if self.at >= self.text.len() => {
                    return Err(self.error_at(start, "this `<` is never closed"));
                }
                b'"' => {
                    self.string_bytes()?;
                    continue;
                }
                b'-' if self.peek("->") => self.at += 1,
                b'<' => open += 1,
                b'>' => open -= 1,
                _ => {}
            }
            self.at += 1;
            end = self.at;
        }
        let text = self.m.name(&self.text[start..end]);
        if end > name_end && !self.m.kept.mentions.contains_key(&text) {
            let mentions = self.mentions(Lexer(&self.text[..end]), name_end)?;
            self.m.kept.mentions.insert(text, mentions);
        }
        self.at = end;
        self.advance(0);
        Ok(text)
    }

    /// What the tokens from `start` on refer to. A body need not be made of tokens, so one that is not just ends them.
    fn mentions(&mut self, lexer: Lexer<'s>, mut start: usize) -> Result<Box<[Attr]>> {
        let mut mentions = Vec::new();
        while let Some(token) = lexer.token(start).ok().filter(|token| token.kind != Kind::End) {
            mentions.extend(self.mention(lexer, token)?);
            start = token.end;
        }
        Ok(mentions.into())
    }

    /// The symbol, the aliased attribute or the resource that `token` refers to. It may move the position.
    pub(super) fn mention(&mut self, lexer: Lexer<'s>, token: Token) -> Result<Option<Attr>> {
        match token.kind {
            Kind::Sigil => Ok(self.keep_alias(lexer.text(token))),
            Kind::Symbol => {
                self.at = token.start;
                let (root, mut nested) = (self.symbol()?, SmallVec::new());
                while self.at < token.end && self.eat("::") {
                    nested.push(self.symbol()?);
                }
                Ok(Some(self.m.intern_attr(AttrKind::Symbol(root, nested))))
            }
            Kind::Word if lexer.text(token) == "dense_resource" => {
                let key = lexer.after(lexer.after(token));
                if !matches!(key.kind, Kind::Word | Kind::String) {
                    return Ok(None);
                }
                self.at = key.start;
                let name = self.resource_name()?;
                Ok(Some(self.undecoded(Type::UNKNOWN, Form::Resource(name), token.start)))
            }
            _ => Ok(None),
        }
    }

    /// What `#name` or `!name` stands for, if it is an alias. The printer will then define it again.
    fn keep_alias(&mut self, alias: &'s str) -> Option<Attr> {
        let (attr, expansion) = match alias.split_at(1) {
            ("!", name) => {
                self.type_aliases.get(name).map(|&(ty, expansion)| (self.m.to_attr(ty), expansion))?
            }
            (_, name) => *self.attr_aliases.get(name)?,
        };
        self.kept_aliases.entry(expansion.start).or_insert_with(|| (self.m.name(alias), attr));
        Some(attr)
    }
}
