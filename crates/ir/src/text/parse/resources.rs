//! `dense_resource<name>` constants, and the `{-# ... #-}` section at the end of a file that holds their bytes.

use super::Parser;
use crate::kept::Span;
use crate::undecoded::Form;
use crate::*;

/// Where the last section starts, leaving out lines that are comments.
fn last_section(mut text: &str) -> Option<usize> {
    loop {
        let start = memchr::memmem::rfind(text.as_bytes(), b"{-#")?;
        let line_start = memchr::memrchr(b'\n', &text.as_bytes()[..start]).unwrap_or(0);
        if !text[line_start..start].trim_ascii_start().starts_with("//") {
            return Some(start);
        }
        text = &text[..line_start];
    }
}

impl Parser<'_> {
    pub(super) fn dense_resource(&mut self, ty: impl FnOnce(&mut Self) -> Result<Type>) -> Result<Attr> {
        let start = self.at;
        self.expect("dense_resource")?;
        let (name, ty) = (self.angled(Self::resource_name)?, ty(self)?);
        let attr = self.undecoded(ty, Form::Resource(name), start);
        if self.defers() {
            return Ok(attr);
        }
        self.look_for_resources()?;
        let may_be_missing =
            (self.options.defer_constants || self.options.tolerant) && !self.m.kept.blobs.contains_key(&name);
        if may_be_missing { Ok(attr) } else { self.m.decode(attr) }
    }

    pub(super) fn resource_name(&mut self) -> Result<Name> {
        let name = self.keyword_or_string()?;
        Ok(self.m.name(&name))
    }

    /// Reads the section ahead of its turn, once.
    fn look_for_resources(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.has_sought_resources, true)
            && let Some(section) = last_section(self.text)
        {
            let resume = std::mem::replace(&mut self.at, section);
            self.resource_section()?;
            self.at = resume;
        }
        Ok(())
    }

    /// `{-# kind: { owner: { name: value, ... }, ... }, ... #-}`
    pub(super) fn resource_section(&mut self) -> Result<()> {
        self.has_sought_resources = true;
        let key = |p: &mut Self| p.resource_name().and_then(|key| p.expect(":").map(|()| key));
        self.list::<(), ()>("{-#", "#-}", |p| {
            key(p)?;
            p.list("{", "}", |p| {
                let owner = key(p)?;
                p.list("{", "}", |p| {
                    let (name, value) = (key(p)?, p.resource_value()?);
                    if p.m.str(owner) == "builtin" {
                        p.m.kept.blobs.insert(name, value);
                    }
                    Ok(())
                })
            })
        })
    }

    fn resource_value(&mut self) -> Result<Span> {
        let start = self.at;
        let end = match self.peek_keyword() {
            Some(word) => start + word.len(),
            None if self.peek("\"") => self.lexer().string_end(start).map_err(|fault| self.fault(fault))?,
            None => return Err(self.expected("a string")),
        };
        self.take(end);
        Ok(Span::new(start..end))
    }
}
