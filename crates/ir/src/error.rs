//! The one error type: a list of located messages that no longer needs its module.

use std::fmt;
use std::ops::Range;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where a problem is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// Nowhere in particular: the op was built with no location, or the problem is with an option.
    Unknown,
    /// In a text file.
    #[non_exhaustive]
    Text {
        /// The file's name.
        file: String,
        /// The line, from 1.
        line: u32,
        /// The column in characters, from 1.
        column: u32,
        /// The line, or the part of a long one around the column, and the bytes of it that are at fault.
        excerpt: Option<(String, Range<usize>)>,
    },
    /// In a binary.
    Word {
        /// The file's name.
        file: String,
        /// The offset in 32-bit words.
        word: usize,
    },
}

/// One problem.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Where it is.
    pub location: Location,
    /// What is wrong and, where there is one, the cure.
    pub message: String,
    /// Further details.
    pub notes: Vec<String>,
}

impl fmt::Display for Diagnostic {
    /// The first line is `FILE:LINE:COL: error: MESSAGE`; each note follows on a line of its own.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Location::Unknown => {}
            Location::Text { file, line, column, .. } => write!(f, "{file}:{line}:{column}: ")?,
            Location::Word { file, word } => write!(f, "{file}: word {word}: ")?,
        }
        write!(f, "error: {}", self.message)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {note}"))
    }
}

/// One or more problems.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[expect(clippy::box_collection, reason = "one word, so that the parser's results fit in registers")]
pub struct Error(Box<Vec<Diagnostic>>);

impl Error {
    /// The most diagnostics that one error keeps.
    pub const LIMIT: usize = 100;

    /// An error with one diagnostic.
    #[cold]
    pub fn new(location: Location, message: impl Into<String>) -> Self {
        Self(Box::new(vec![Diagnostic { location, message: message.into(), notes: Vec::new() }]))
    }

    /// Adds a note to the last diagnostic.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        if let Some(last) = self.0.last_mut() {
            last.notes.push(note.into());
        }
        self
    }

    /// Adds this error to those in `errors`, up to [`LIMIT`](Self::LIMIT).
    pub fn add_to(self, errors: &mut Option<Error>) {
        match errors {
            Some(Self(earlier)) => earlier.extend(self.0.into_iter().take(Self::LIMIT - earlier.len())),
            None => *errors = Some(self),
        }
    }

    /// The problems, in the order in which they were found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.0.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
