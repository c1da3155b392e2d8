//! `loc(...)`.

use super::Parser;
use crate::*;

impl<'s> Parser<'s> {
    pub(super) fn location(&mut self) -> Result<Attr> {
        self.expect("loc")?;
        self.parenthesised_location()
    }

    /// The location after an op or an argument, if there is one. Only here may an alias be defined later.
    #[inline]
    pub(super) fn trailing_location(&mut self, op: Option<Op>) -> Result<()> {
        if self.byte() == b'l' && self.eat("loc") { self.stated_location(op) } else { Ok(()) }
    }

    fn stated_location(&mut self, op: Option<Op>) -> Result<()> {
        self.expect("(")?;
        if self.peek("#") {
            let (start, name) = (self.at, self.sigil_name()?);
            self.pending_locations.extend(op.map(|op| (op, name, start)));
        } else {
            let stated = self.bare_location()?;
            op.into_iter().for_each(|op| self.state_location(op, stated));
        }
        self.expect(")")
    }

    fn state_location(&mut self, op: Op, stated: Attr) {
        let loc = self.m.stated_loc(self.m.loc(op), stated);
        self.m.set_loc(op, loc);
    }

    pub(super) fn resolve_locations(&mut self) -> Result<()> {
        for (op, name, start) in std::mem::take(&mut self.pending_locations) {
            let stated = self.location_alias(name, start)?;
            self.state_location(op, stated);
        }
        Ok(())
    }

    fn location_alias(&mut self, name: &str, start: usize) -> Result<Attr> {
        match self.attr_aliases.get(name) {
            Some(&(attr, expansion)) if matches!(self.m.attr_kind(attr), AttrKind::Loc(_)) => {
                self.use_alias(expansion).map(|()| attr)
            }
            _ => Err(self.error_at(start, format!("`#{name}` is not an alias of a location"))),
        }
    }

    fn parenthesised_location(&mut self) -> Result<Attr> {
        self.expect("(")?;
        let location = self.bare_location()?;
        self.expect(")")?;
        Ok(location)
    }

    fn bare_location(&mut self) -> Result<Attr> {
        if self.peek("#") {
            let (start, name) = (self.at, self.sigil_name()?);
            return self.location_alias(name, start);
        }
        let kind = self.nested(Self::location_kind)?;
        Ok(self.m.intern_attr(AttrKind::Loc(kind)))
    }

    fn location_kind(&mut self) -> Result<LocKind> {
        if self.eat("unknown") {
            Ok(LocKind::Unknown)
        } else if self.eat("callsite") {
            self.expect("(")?;
            let callee = self.bare_location()?;
            self.expect("at")?;
            let caller = self.bare_location()?;
            self.expect(")")?;
            Ok(LocKind::CallSite { callee, caller })
        } else if self.eat("fused") {
            let metadata = self.peek("<").then(|| self.angled(Self::attribute)).transpose()?;
            Ok(LocKind::Fused { metadata, parts: self.list("[", "]", Self::bare_location)? })
        } else if self.peek("\"") {
            let bytes = self.string_bytes()?;
            let name = self.m.name(&String::from_utf8_lossy(&bytes));
            if self.eat(":") {
                return self.file_range(name);
            }
            Ok(LocKind::Named {
                name,
                child: self.peek("(").then(|| self.parenthesised_location()).transpose()?,
            })
        } else {
            Err(self.expected("a location"))
        }
    }

    fn file_range(&mut self, file: Name) -> Result<LocKind> {
        let line = self.integer()?;
        let column = if self.eat(":") { self.integer()? } else { 0 };
        let mut end = None;
        if self.eat("to") {
            let end_line = if self.peek(":") { line } else { self.integer()? };
            self.expect(":")?;
            end = Some((end_line, self.integer()?));
        }
        Ok(LocKind::File { file, line, column, end })
    }
}
