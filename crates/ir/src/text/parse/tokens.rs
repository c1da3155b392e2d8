//! Punctuation, keywords, numbers and strings.

use std::borrow::Cow;

use super::Parser;
use crate::def::EnumDef;
use crate::text::{continues_identifier, continues_name, starts_identifier};
use crate::*;

/// A numeric literal, before its type is known.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Int { negative: bool, magnitude: u64, is_hex: bool },
    Float(f64),
}

impl<'s> Parser<'s> {
    #[inline]
    pub(super) fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn byte(&self) -> u8 {
        self.byte_at(self.at)
    }

    /// Where the run of bytes from `start` that satisfy `test` ends.
    #[inline]
    pub(super) fn scan(&self, start: usize, test: impl Fn(u8) -> bool) -> usize {
        let (bytes, mut end) = (self.text.as_bytes(), start);
        while end < bytes.len() && test(bytes[end]) {
            end += 1;
        }
        end
    }

    /// Skips `length` bytes, and the white space and comments after them.
    #[inline]
    pub(super) fn advance(&mut self, length: usize) {
        self.at = self.scan(self.at + length, |byte| byte.is_ascii_whitespace());
        if self.byte() == b'/' {
            self.skip_comments();
        }
    }

    fn skip_comments(&mut self) {
        while self.byte() == b'/' && self.byte_at(self.at + 1) == b'/' {
            let line_end = self.scan(self.at, |byte| byte != b'\n' && byte != b'\r');
            self.at = self.scan(line_end, |byte| byte.is_ascii_whitespace());
        }
    }

    #[inline]
    pub(super) fn take(&mut self, end: usize) -> &'s str {
        let taken = &self.text[self.at..end];
        self.advance(taken.len());
        taken
    }

    /// Whether the text goes on with `token`: punctuation, or a whole keyword.
    #[inline]
    pub fn peek(&self, token: &str) -> bool {
        match token.as_bytes() {
            // The section of resources may follow an op that could still have taken a dictionary or a body.
            b"{" => self.byte() == b'{' && self.byte_at(self.at + 1) != b'-',
            &[only] if !starts_identifier(only) => self.byte() == only,
            bytes => {
                let is_keyword = bytes.last().is_some_and(|&last| continues_identifier(last));
                self.text.as_bytes()[self.at..].starts_with(bytes)
                    && !(is_keyword && continues_identifier(self.byte_at(self.at + bytes.len())))
            }
        }
    }

    /// Takes `token` if it is next.
    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    /// Takes `token`, which must be next.
    #[inline]
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(format_args!("`{token}`"))) }
    }

    /// The next token, if it is a bare identifier.
    #[inline]
    pub fn peek_keyword(&self) -> Option<&'s str> {
        starts_identifier(self.byte()).then(|| &self.text[self.at..self.scan(self.at, continues_identifier)])
    }

    /// A bare identifier.
    #[inline]
    pub fn keyword(&mut self) -> Result<&'s str> {
        let word = self.peek_keyword().ok_or_else(|| self.expected("a keyword"))?;
        self.advance(word.len());
        Ok(word)
    }

    /// A bare identifier or a string.
    pub fn keyword_or_string(&mut self) -> Result<Cow<'s, str>> {
        if self.byte() == b'"' { self.string() } else { self.keyword().map(Cow::Borrowed) }
    }

    /// Where the name after the `%`, `^`, `#` or `!` at the position ends.
    #[inline]
    pub(super) fn sigil_name_end(&self) -> Result<usize> {
        let end = self.scan(self.at + 1, continues_name);
        // The dash of an arrow is no part of the name before it.
        let end = end - usize::from(self.byte_at(end) == b'>' && self.byte_at(end - 1) == b'-');
        if end > self.at + 1 { Ok(end) } else { Err(self.error("expected a name after this")) }
    }

    #[inline]
    pub(super) fn sigil_name(&mut self) -> Result<&'s str> {
        let end = self.sigil_name_end()?;
        Ok(&self.take(end)[1..])
    }

    /// `@name` or `@"name"`.
    pub fn symbol(&mut self) -> Result<Name> {
        if self.byte() != b'@' {
            return Err(self.expected("a symbol, as in `@name`"));
        }
        self.at += 1;
        let text = self.keyword_or_string()?;
        Ok(self.m.name(&text))
    }

    /// A string literal, which must be UTF-8.
    pub fn string(&mut self) -> Result<Cow<'s, str>> {
        let start = self.at;
        match self.string_bytes()? {
            Cow::Borrowed(bytes) => Ok(Cow::Borrowed(&self.text[start + 1..][..bytes.len()])),
            Cow::Owned(bytes) => String::from_utf8(bytes)
                .map(Cow::Owned)
                .map_err(|_| self.error_at(start, "this string is not UTF-8")),
        }
    }

    pub(super) fn string_bytes(&mut self) -> Result<Cow<'s, [u8]>> {
        if self.byte() != b'"' {
            return Err(self.expected("a string"));
        }
        let (bytes, mut at) = (self.text.as_bytes(), self.at + 1);
        let mut unescaped = Vec::new();
        loop {
            let end = memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..]).map_or(bytes.len(), |run| at + run);
            let run = &bytes[at..end];
            match self.byte_at(end) {
                b'"' => {
                    self.advance(end + 1 - self.at);
                    return Ok(if unescaped.is_empty() {
                        run.into()
                    } else {
                        [&unescaped, run].concat().into()
                    });
                }
                b'\\' => {
                    let (byte, length) = self.escape(end)?;
                    unescaped.extend_from_slice(run);
                    unescaped.push(byte);
                    at = end + length;
                }
                _ => return Err(self.error("this string does not end on its line")),
            }
        }
    }

    fn escape(&self, backslash: usize) -> Result<(u8, usize)> {
        match self.byte_at(backslash + 1) {
            byte @ (b'"' | b'\\') => Ok((byte, 2)),
            b'n' => Ok((b'\n', 2)),
            b't' => Ok((b'\t', 2)),
            high => hex_pair(high, self.byte_at(backslash + 2)).map(|byte| (byte, 3)).ok_or_else(|| {
                self.error_at(backslash, "unknown escape; write a byte as `\\` and two hex digits")
            }),
        }
    }

    /// Whether a number is next.
    #[inline]
    pub fn peek_number(&self) -> bool {
        self.byte().is_ascii_digit() || (self.byte() == b'-' && !self.peek("->"))
    }

    pub(super) fn number(&mut self) -> Result<Number> {
        let negative = self.eat("-");
        let start = self.at;
        let is_hex =
            self.text.as_bytes()[start..].starts_with(b"0x") && self.byte_at(start + 2).is_ascii_hexdigit();
        let digits = |from| self.scan(from, |byte| byte.is_ascii_digit());
        let mut end =
            if is_hex { self.scan(start + 2, |byte| byte.is_ascii_hexdigit()) } else { digits(start) };
        if end == start {
            return Err(self.expected("a number"));
        } else if is_hex || self.byte_at(end) != b'.' {
            let text = self.take(end);
            let magnitude = if is_hex { u64::from_str_radix(&text[2..], 16) } else { text.parse() };
            let magnitude =
                magnitude.map_err(|_| self.error_at(start, "this integer does not fit in 64 bits"))?;
            return Ok(Number::Int { negative, magnitude, is_hex });
        }
        end = digits(end + 1);
        let exponent = end + 1 + usize::from(matches!(self.byte_at(end + 1), b'+' | b'-'));
        if matches!(self.byte_at(end), b'e' | b'E') && self.byte_at(exponent).is_ascii_digit() {
            end = digits(exponent);
        }
        let value: f64 = self.take(end).parse().map_err(|_| self.error_at(start, "this is not a number"))?;
        Ok(Number::Float(if negative { -value } else { value }))
    }

    /// An integer that fits `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let start = self.at;
        let Number::Int { negative, magnitude, .. } = self.number()? else {
            return Err(self.error_at(start, "expected an integer"));
        };
        let value = if negative { -i128::from(magnitude) } else { i128::from(magnitude) };
        T::try_from(value).map_err(|_| self.error_at(start, "this integer is out of range"))
    }

    /// An integer, or `?` for [`DYNAMIC`].
    pub fn integer_or_dynamic(&mut self) -> Result<i64> {
        if self.eat("?") { Ok(DYNAMIC) } else { self.integer() }
    }

    /// A case of `def`, or its flags with their separators; bare or in a string.
    pub fn enum_case(&mut self, def: &EnumDef) -> Result<u32> {
        let separator = def.separator.map(str::trim);
        let mut value = 0;
        loop {
            let start = self.at;
            let word = match self.byte() {
                b'"' => self.string()?,
                _ => self.take(self.scan(start, continues_identifier)).into(),
            };
            for name in word.split(separator.unwrap_or("\n")) {
                value |= def.value(name.trim()).ok_or_else(|| self.unknown_case(start, def))?;
            }
            if !separator.is_some_and(|separator| self.eat(separator)) {
                return Ok(value);
            }
        }
    }

    #[cold]
    fn unknown_case(&self, start: usize, def: &EnumDef) -> Error {
        let names: Vec<_> = def.names().collect();
        let cases = if names.len() <= 24 { format!(": {}", names.join(", ")) } else { String::new() };
        self.error_at(start, format!("expected a case of `{}`{cases}", def.name))
    }

    /// `open`, any number of items with commas between them, and `close`.
    #[inline]
    pub fn list<T, C: Default + Extend<T>>(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        self.expect(open)?;
        let items = if self.peek(close) { C::default() } else { self.separated(item)? };
        self.expect(close)?;
        Ok(items)
    }

    /// One item or more, with commas between them.
    #[inline]
    pub fn separated<T, C: Default + Extend<T>>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        let mut items = C::default();
        loop {
            items.extend([item(self)?]);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }
}

fn hex_pair(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}
