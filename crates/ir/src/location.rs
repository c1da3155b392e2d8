//! Locations. Most are an offset into the input; lines and columns are worked out only when asked for.

use std::sync::{Arc, OnceLock};

use crate::*;

/// Where an op comes from: a position in the input, what the input said in `loc(...)`, or both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loc(u32);

impl Loc {
    /// No location.
    pub const UNKNOWN: Self = Self(0);
    /// Above this are entries of the table of stated locations.
    pub(crate) const STATED: u32 = 1 << 31;

    /// A position in the module's input: a byte of a text, or a word of a binary.
    #[inline]
    pub fn at(offset: usize) -> Self {
        if offset < Self::STATED as usize - 1 { Self(offset as u32 + 1) } else { Self::UNKNOWN }
    }
}

/// A location as `loc(...)` states it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are the parts of the syntax shown on each variant")]
pub enum LocKind {
    /// `unknown`
    Unknown,
    /// `"file":line:column to end`, where `end` is a line and a column
    File { file: Name, line: u32, column: u32, end: Option<(u32, u32)> },
    /// `"name"(child)`
    Named { name: Name, child: Option<Attr> },
    /// `callsite(callee at caller)`
    CallSite { callee: Attr, caller: Attr },
    /// `fused<metadata>[parts]`
    Fused { metadata: Option<Attr>, parts: Params },
}

#[derive(Clone, Default)]
pub(crate) struct Locations {
    pub source: Option<Arc<Source>>,
    stated: Vec<(Loc, Attr)>,
}

pub(crate) struct Source {
    name: String,
    /// `None` for a binary.
    pub text: Option<String>,
    first_line: u32,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    /// How much of a long line an error shows on each side of its column.
    const CONTEXT: usize = 120;

    pub fn new(name: &str, text: Option<String>, first_line: u32) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), text, first_line, line_starts: OnceLock::new() })
    }

    /// The line that holds `offset`, and where it starts.
    fn line(&self, text: &str, offset: usize) -> (u32, usize) {
        let after_newlines = || text.match_indices('\n').map(|(at, _)| at as u32 + 1).collect();
        let starts = self.line_starts.get_or_init(after_newlines);
        let line = starts.partition_point(|&start| start as usize <= offset);
        let first_start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8().min(offset) } else { 0 };
        (
            self.first_line.saturating_add(line as u32),
            starts[..line].last().map_or(first_start, |&start| start as usize),
        )
    }

    fn locate(&self, offset: usize) -> Location {
        let file = self.name.clone();
        let Some(text) = &self.text else { return Location::Word { file, word: offset } };
        let offset = text.floor_char_boundary(offset);
        let (line, start) = self.line(text, offset);
        let before = &text[start..offset];
        let column = before.chars().count() as u32 + 1;

        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(Self::CONTEXT))..];
        let after = &text[offset..text.floor_char_boundary(offset + Self::CONTEXT)];
        let after = after.split(['\r', '\n']).next().unwrap_or_default();
        let token = after.char_indices().skip(1).find(|&(_, c)| !(c.is_alphanumeric() || "._".contains(c)));
        let span = before.len()..before.len() + token.map_or(after.len(), |(at, _)| at);
        Location::Text { file, line, column, excerpt: Some((format!("{before}{after}"), span)) }
    }
}

impl Location {
    /// The byte at `offset` of a text that starts on line `first_line` of `file`.
    pub fn in_text(file: &str, text: &str, first_line: u32, offset: usize) -> Self {
        Source::new(file, Some(text.to_owned()), first_line).locate(offset)
    }
}

/// Locations and errors.
impl Module {
    /// Says that [`Loc::at`] counts the words of the binary called `name`.
    pub fn set_binary_source(&mut self, name: &str) {
        self.locations.source = Some(Source::new(name, None, 0));
    }

    /// The location `loc(stated)`. Errors still point at `position`, if that is known.
    pub fn stated_loc(&mut self, position: Loc, stated: Attr) -> Loc {
        let position = self.split_loc(position).0;
        self.locations.stated.push((position, stated));
        Loc(Loc::STATED + self.locations.stated.len() as u32 - 1)
    }

    /// A line and column of some file, such as the source of a front end.
    pub fn file_loc(&mut self, position: Loc, file: Name, line: u32, column: u32) -> Loc {
        let stated = self.intern_attr(AttrKind::Loc(LocKind::File { file, line, column, end: None }));
        self.stated_loc(position, stated)
    }

    pub(crate) fn split_loc(&self, loc: Loc) -> (Loc, Option<Attr>) {
        match loc.0.checked_sub(Loc::STATED).and_then(|index| self.locations.stated.get(index as usize)) {
            Some(&(position, stated)) => (position, Some(stated)),
            None => (loc, None),
        }
    }

    /// The file, line and column for debug information: what `loc(...)` stated, else the place in the input text.
    pub fn line_info(&self, loc: Loc) -> Option<(&str, u32, u32)> {
        let (position, stated) = self.split_loc(loc);
        stated.and_then(|stated| self.first_file(stated)).or_else(|| {
            let (source, offset) = (self.locations.source.as_ref()?, position.0.checked_sub(1)? as usize);
            let (line, start) = source.line(source.text.as_ref()?, offset);
            Some((&source.name, line, (offset - start) as u32 + 1))
        })
    }

    fn first_file(&self, stated: Attr) -> Option<(&str, u32, u32)> {
        match self.attr_kind(stated) {
            AttrKind::Loc(LocKind::File { file, line, column, .. }) => {
                Some((self.str(*file), *line, *column))
            }
            AttrKind::Loc(LocKind::Named { child, .. }) => self.first_file((*child)?),
            AttrKind::Loc(LocKind::CallSite { callee, .. }) => self.first_file(*callee),
            AttrKind::Loc(LocKind::Fused { parts, .. }) => {
                parts.iter().find_map(|&part| self.first_file(part))
            }
            _ => None,
        }
    }

    /// An error at `loc`.
    #[cold]
    pub fn error_at(&self, loc: Loc, message: impl Into<String>) -> Error {
        let (position, stated) = self.split_loc(loc);
        let stated = stated.and_then(|stated| self.first_file(stated));
        let input = self.locations.source.as_ref().zip(position.0.checked_sub(1));
        match (input.map(|(source, offset)| source.locate(offset as usize)), stated) {
            (Some(input), Some((file, line, column))) => Error::new(input, message)
                .note(format!("it comes from {}:{line}:{column}", file.escape_debug())),
            (None, Some((file, line, column))) => {
                Error::new(Location::Text { file: file.to_owned(), line, column, excerpt: None }, message)
            }
            (input, None) => Error::new(input.unwrap_or(Location::Unknown), message),
        }
    }

    /// An error at `op`, or at the nearest op around it that has a location. The message follows the op's name.
    #[cold]
    pub fn error(&self, op: Op, message: impl std::fmt::Display) -> Error {
        let loc = self.ancestors(op).map(|op| self.loc(op)).find(|&loc| loc != Loc::UNKNOWN);
        let name = self.op_name(op).escape_debug();
        // With no place to show, the function is the best pointer to the op.
        let function = self.ancestors(op).find_map(|op| self.symbol_name(op)).filter(|_| loc.is_none());
        let error = self.error_at(loc.unwrap_or_default(), format!("'{name}' {message}"));
        function
            .into_iter()
            .fold(error, |error, name| error.note(format!("in @{}", self.str(name).escape_debug())))
    }
}
