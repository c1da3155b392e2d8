//! Where an op of unknown syntax ends, and which of its braces hold kernels.
//!
//! Such an op goes on until, outside all brackets, something starts that can only be the next op, a label or an
//! alias. To cut an unknown op in two seldom does harm, since both halves are written back, so a doubt is settled
//! that way.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Parser;
use super::lexer::{Brackets, Fault, Kind, Lexer, Token};
use super::types::is_type_word;
use crate::def::Arity;
use crate::text::margin;
use crate::*;

/// What stands before a token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum After {
    /// The op's own name.
    Name,
    /// A word that is no type, and may introduce anything.
    Keyword,
    Comma,
    /// Another [`Kind::Joiner`], or an opening bracket.
    Joiner,
    /// Anything that an op may end with.
    Item,
}

impl After {
    pub fn token(lexer: Lexer<'_>, token: Token) -> Self {
        match token.kind {
            Kind::Joiner(b',') => Self::Comma,
            Kind::Joiner(_) | Kind::Open(_) => Self::Joiner,
            Kind::Word if !is_type_word(lexer.text(token)) => Self::Keyword,
            _ => Self::Item,
        }
    }

    pub fn needs_more(self) -> bool {
        matches!(self, Self::Comma | Self::Joiner)
    }
}

/// The start of an unknown op.
pub(super) struct Head {
    pub start: usize,
    has_results: bool,
    /// The indentation of its line. Only an op that ends that line asks, so each line is searched once.
    margin: OnceCell<usize>,
}

impl Head {
    pub fn new(start: usize, has_results: bool) -> Self {
        Self { start, has_results, margin: OnceCell::new() }
    }

    /// Whether `token` starts a line that is indented no deeper than the op's own, so is not wrapped from it.
    fn is_level_with(&self, text: &str, token: Token) -> bool {
        token.starts_line
            && margin(&text[..token.start]) <= *self.margin.get_or_init(|| margin(&text[..self.start]))
    }
}

/// What has been seen by looking ahead through braces. Each byte is looked at once, however deep it lies.
#[derive(Default)]
pub(super) struct Survey {
    end: usize,
    /// Where each region that holds a kernel opens, and just past where it closes.
    with_kernels: FxHashMap<usize, usize>,
}

impl<'s> Parser<'s> {
    pub(super) fn lexer(&self) -> Lexer<'s> {
        Lexer(self.text)
    }

    /// Whether `token`, which is outside all brackets, is no part of the unknown op before it.
    pub(super) fn ends_op(&self, token: Token, after: After, head: &Head) -> bool {
        let lexer = self.lexer();
        match token.kind {
            Kind::End | Kind::Close(b'}') => true,
            Kind::Open(b'{') => self.text[token.start..].starts_with("{-#"),
            Kind::Value => after != After::Comma && self.starts_results(token),
            Kind::Word => self.word_ends_op(token, after, head),
            _ if after.needs_more() => false,
            Kind::Block => self.starts_label(token),
            Kind::Sigil => self.depth == 0 && lexer.after(token).kind == Kind::Joiner(b'='),
            Kind::String if self.is_generic_name(token) => {
                let is_known = self.registry.op(lexer.text(token).trim_matches('"')).is_some();
                // An op may take a string of this form, as `%0 = llvm.call_intrinsic "llvm.sin"(%x)` does.
                after == After::Item
                    || head.is_level_with(self.text, token)
                    || (is_known && (token.starts_line || !head.has_results))
            }
            _ => false,
        }
    }

    fn word_ends_op(&self, token: Token, after: After, head: &Head) -> bool {
        let (word, next) = (self.lexer().text(token), || self.lexer().after(token).kind);
        if word.contains('.') {
            return self.registry.op(word).is_some()
                || match after {
                    After::Name | After::Item => true,
                    After::Keyword => token.starts_line,
                    After::Comma | After::Joiner => head.is_level_with(self.text, token),
                };
        }
        match self.registry.op(word) {
            None if self.starts_location(token, after) => true,
            None => {
                self.values.is_in_unknown_op() && !after.needs_more() && head.is_level_with(self.text, token)
            }
            Some(_) if after.needs_more() && !token.starts_line => false,
            Some(def) if def.has(Traits::TERMINATOR) => true,
            // With no result named, `constant` is some op's keyword.
            Some(def) if def.results.iter().any(|field| field.arity == Arity::One) => false,
            Some(_) => {
                (token.starts_line || after == After::Item)
                    && !matches!(next(), Kind::Joiner(_) | Kind::Open(b'('))
            }
        }
    }

    /// Whether `token` starts the `loc(...)` after an op or an argument, rather than one that is an attribute.
    pub(super) fn starts_location(&self, token: Token, after: After) -> bool {
        let lexer = self.lexer();
        lexer.text(token) == "loc" && !after.needs_more() && lexer.after(token).kind == Kind::Open(b'(')
    }

    fn is_generic_name(&self, token: Token) -> bool {
        let lexer = self.lexer();
        let open = lexer.after(token);
        (open.kind == Kind::Open(b'(') && lexer.text(token).contains('.'))
            && matches!(lexer.after(open).kind, Kind::Value | Kind::Close(b')'))
    }

    /// Whether `first` starts `%a, %b:2 =` and an op's name. In `%i = %lower`, no op starts.
    pub(super) fn starts_results(&self, first: Token) -> bool {
        let (lexer, mut token) = (self.lexer(), first);
        while token.kind == Kind::Value {
            let mut next = lexer.after(token);
            if next.kind == Kind::Joiner(b':') {
                let count = lexer.after(next);
                if count.kind != Kind::Other {
                    return false;
                }
                next = lexer.after(count);
            }
            token = lexer.after(next);
            match (next.kind, token.kind) {
                (Kind::Joiner(b','), _) => {}
                (Kind::Joiner(b'='), Kind::String) => return lexer.after(token).kind == Kind::Open(b'('),
                (Kind::Joiner(b'='), Kind::Word) => {
                    let name = lexer.text(token);
                    let may_be_bare = first.starts_line && self.values.is_in_unknown_op();
                    return name.contains('.') || may_be_bare || self.registry.op(name).is_some();
                }
                _ => return false,
            }
        }
        false
    }

    /// Whether `token` starts `^name:` or `^name(...):`. A successor may have a colon after it too, and then a type.
    fn starts_label(&self, token: Token) -> bool {
        let lexer = self.lexer();
        let mut next = lexer.after(token);
        if next.kind == Kind::Open(b'(') {
            let Ok(close) = self.closing(next) else { return false };
            next = lexer.after(close);
        }
        next.kind == Kind::Joiner(b':') && {
            let first = lexer.after(next);
            match first.kind {
                Kind::Open(_) | Kind::Sigil => false,
                Kind::Word => !is_type_word(lexer.text(first)),
                _ => true,
            }
        }
    }

    /// The token that closes `open`.
    pub(super) fn closing(&self, open: Token) -> Result<Token, Fault> {
        let (mut brackets, mut token) = (Brackets::new(), open);
        loop {
            brackets.step(token, ())?;
            if brackets.is_empty() {
                return Ok(token);
            }
            token = self.lexer().token(token.end)?;
        }
    }

    /// Whether the brace `open` starts a region rather than a dictionary. `{}` and `{word}` may be either.
    pub(super) fn opens_region(&self, open: Token) -> Option<bool> {
        let first = self.lexer().after(open);
        match (first.kind, self.lexer().after(first).kind) {
            (Kind::Value | Kind::Block, _) => Some(true),
            (Kind::Close(_), _) | (Kind::Word, Kind::Close(_)) => None,
            (Kind::Word | Kind::String, next) => {
                Some(!matches!(next, Kind::Joiner(b'=' | b',') | Kind::Close(_)))
            }
            _ => Some(false),
        }
    }

    /// Just past the braces that `open` starts, if they are a region that holds a kernel.
    pub(super) fn region_with_kernel(&mut self, open: Token) -> Result<Option<usize>, Fault> {
        if open.start >= self.survey.end && self.registry.kernels().next().is_some() {
            self.look_through(open)?;
        }
        Ok(self.survey.with_kernels.get(&open.start).copied())
    }

    fn look_through(&mut self, open: Token) -> Result<(), Fault> {
        let (mut brackets, mut token, mut last_marker) = (Brackets::new(), open, 0);
        loop {
            if self.is_kernel_marker(token) {
                last_marker = token.start;
            }
            let is_region = token.kind == Kind::Open(b'{') && self.opens_region(token) == Some(true);
            if let Some((start, true)) = brackets.step(token, is_region)?
                && last_marker > start
            {
                self.survey.with_kernels.insert(start, token.end);
            }
            if brackets.is_empty() {
                self.survey.end = token.end;
                return Ok(());
            }
            token = self.lexer().token(token.end)?;
        }
    }

    fn is_kernel_marker(&self, token: Token) -> bool {
        let lexer = self.lexer();
        let is_marker = |word| self.registry.kernels().any(|kernels| kernels.markers.contains(&word));
        match token.kind {
            Kind::Word => is_marker(lexer.text(token)),
            // A transform script names ops in strings too, but does not call them.
            Kind::String => {
                is_marker(lexer.text(token).trim_matches('"'))
                    && matches!(lexer.after(token).kind, Kind::Open(b'(') | Kind::Joiner(b'='))
            }
            _ => false,
        }
    }
}
