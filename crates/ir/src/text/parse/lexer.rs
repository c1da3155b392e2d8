//! Tokens, for text whose grammar is not known. Everything else is parsed straight from the bytes.

use memchr::{memchr2, memchr3};

use crate::text::{continues_identifier, continues_name, starts_identifier};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A bare identifier.
    Word,
    String,
    /// `%name` or `%name#1`
    Value,
    /// `^name`
    Block,
    /// `@name` or `@outer::@inner`
    Symbol,
    /// `#name` or `!name`
    Sigil,
    Open(u8),
    Close(u8),
    /// `,`, `:`, `=`, or the first byte of `->`: something must follow it.
    Joiner(u8),
    /// A number, a whole `dense<[...]>`, or other punctuation.
    Other,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    pub starts_line: bool,
    /// Where the last comment between it and the token before it ends.
    pub comment_end: Option<usize>,
}

/// What is wrong, and where. It is cheap to make, unlike an error, so looking ahead may drop one.
pub(super) type Fault = (usize, &'static str);

#[derive(Clone, Copy)]
pub(super) struct Lexer<'s>(pub &'s str);

impl<'s> Lexer<'s> {
    pub fn text(self, token: Token) -> &'s str {
        &self.0[token.start..token.end]
    }

    fn byte(self, at: usize) -> u8 {
        self.0.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn rest(self, at: usize) -> &'s [u8] {
        self.0.as_bytes().get(at..).unwrap_or_default()
    }

    fn scan(self, start: usize, test: impl Fn(u8) -> bool) -> usize {
        start + self.rest(start).iter().take_while(|&&byte| test(byte)).count()
    }

    /// The token after `token`, or the end if it is malformed. Whoever goes on to read it reports that.
    pub fn after(self, token: Token) -> Token {
        self.token(token.end).unwrap_or(Token { kind: Kind::End, start: token.end, ..token })
    }

    /// The first token at `from` or after it.
    pub fn token(self, from: usize) -> Result<Token, Fault> {
        let (start, starts_line, comment_end) = self.trivia(from);
        let (byte, next) = (self.byte(start), self.byte(start + 1));
        let (kind, end) = match byte {
            _ if start >= self.0.len() => (Kind::End, start),
            b'"' => (Kind::String, self.string_end(start)?),
            b'%' | b'^' | b'#' | b'!' => self.named(start),
            b'@' if self.starts_symbol(start) => (Kind::Symbol, self.symbol_end(start)?),
            // A comparison, as in `d0 <= 4` or `%a < %b`.
            b'<' if next == b'=' || (next == b' ' && start > from) => (Kind::Other, start + 1),
            b'(' | b'[' | b'{' | b'<' => (Kind::Open(byte), start + 1),
            b')' | b']' | b'}' | b'>' => (Kind::Close(byte), start + 1),
            b'-' if next == b'>' => (Kind::Joiner(byte), start + 2),
            b',' | b':' | b'=' => (Kind::Joiner(byte), start + 1),
            // Weights are passed over at once.
            b'd' if self.rest(start).starts_with(b"dense<[") => (Kind::Other, self.list_end(start + 6)? + 1),
            _ if starts_identifier(byte) => (Kind::Word, self.scan(start, continues_identifier)),
            b'0'..=b'9' => (Kind::Other, self.scan(start, continues_identifier)),
            _ => (Kind::Other, self.0.ceil_char_boundary(start + 1)),
        };
        Ok(Token { kind, start, end, starts_line, comment_end })
    }

    /// Skips white space and comments. Also says whether they held a line break, and where the last comment ended.
    fn trivia(self, mut at: usize) -> (usize, bool, Option<usize>) {
        let (mut has_break, mut comment_end) = (false, None);
        loop {
            match self.byte(at) {
                b'/' if self.byte(at + 1) == b'/' => {
                    at = self.line_end(at);
                    comment_end = Some(at);
                }
                byte if byte.is_ascii_whitespace() => {
                    has_break |= matches!(byte, b'\n' | b'\r');
                    at += 1;
                }
                _ => return (at, has_break, comment_end),
            }
        }
    }

    fn line_end(self, at: usize) -> usize {
        memchr2(b'\n', b'\r', self.rest(at)).map_or(self.0.len(), |length| at + length)
    }

    fn named(self, start: usize) -> (Kind, usize) {
        let end = self.scan(start + 1, continues_name);
        // The dash of an arrow is no part of the name before it.
        let end = end - usize::from(self.byte(end) == b'>' && self.byte(end - 1) == b'-');
        match self.byte(start) {
            _ if end == start + 1 => (Kind::Other, end),
            b'%' if self.byte(end) == b'#' && self.byte(end + 1).is_ascii_digit() => {
                (Kind::Value, self.scan(end + 1, |byte| byte.is_ascii_digit()))
            }
            b'%' => (Kind::Value, end),
            b'^' => (Kind::Block, end),
            _ => (Kind::Sigil, end),
        }
    }

    fn starts_symbol(self, at: usize) -> bool {
        self.byte(at) == b'@' && (self.byte(at + 1) == b'"' || starts_identifier(self.byte(at + 1)))
    }

    fn symbol_end(self, mut start: usize) -> Result<usize, Fault> {
        loop {
            let end = match self.byte(start + 1) {
                b'"' => self.string_end(start + 1)?,
                _ => self.scan(start + 1, continues_identifier),
            };
            let colons = self.trivia(end).0;
            if !self.rest(colons).starts_with(b"::") {
                return Ok(end);
            }
            start = self.trivia(colons + 2).0;
            if !self.starts_symbol(start) {
                return Ok(end);
            }
        }
    }

    /// Just past the string that opens at `start`.
    pub fn string_end(self, start: usize) -> Result<usize, Fault> {
        let mut at = start + 1;
        while let Some(length) = memchr3(b'"', b'\\', b'\n', self.rest(at)) {
            at += length;
            match self.byte(at) {
                b'"' => return Ok(at + 1),
                b'\\' if self.byte(at + 1) != b'\n' => at += 2,
                _ => break,
            }
        }
        Err((start, "this string does not end on its line"))
    }

    /// The `>` after the list of a `dense` constant, which opens at `start`.
    pub fn list_end(self, start: usize) -> Result<usize, Fault> {
        let (mut at, mut ends_list) = (start, false);
        while let Some(length) = memchr3(b'>', b'"', b'/', self.rest(at)) {
            if let Some(&last) = self.rest(at)[..length].trim_ascii_end().last() {
                ends_list = last == b']';
            }
            at += length;
            at = match self.byte(at) {
                b'>' if ends_list => return Ok(at),
                b'"' => self.string_end(at)?,
                b'/' if self.byte(at + 1) == b'/' => self.line_end(at),
                _ => break,
            };
        }
        Err((start, "this list is not closed by `]>`"))
    }
}

/// The brackets that are open, each with its position and something to remember of it.
pub(super) struct Brackets<T>(Vec<(u8, usize, T)>);

impl<T> Brackets<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes note of `token`. If that closes a bracket, gives the bracket's position and what it was opened with.
    pub fn step(&mut self, token: Token, note: T) -> Result<Option<(usize, T)>, Fault> {
        let opener = match token.kind {
            Kind::Open(byte) => {
                self.0.push((byte, token.start, note));
                return Ok(None);
            }
            Kind::Close(b'>') => {
                return Ok(self.0.pop_if(|open| open.0 == b'<').map(|(_, at, note)| (at, note)));
            }
            Kind::Close(b')') => b'(',
            Kind::Close(b']') => b'[',
            Kind::Close(_) => b'{',
            Kind::End => 0,
            _ => return Ok(None),
        };
        // A `<` that is still open was a comparison, if there is a bracket around it to show where that ended.
        let Some(innermost) = self.0.iter().rposition(|open| open.0 != b'<').or(self.0.len().checked_sub(1))
        else {
            return Err((token.start, "this closes no bracket"));
        };
        match self.0.drain(innermost..).next() {
            Some((byte, at, note)) if byte == opener => Ok(Some((at, note))),
            open => Err((open.map_or(token.start, |open| open.1), "this bracket is never closed")),
        }
    }
}
