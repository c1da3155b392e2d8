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

/// Whether a problem stops the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// There is no output.
    Error,
    /// There is an output, but it may not be what was meant.
    Warning,
}

/// What sort of problem a diagnostic reports, for a program to act on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// The text cannot be read.
    Syntax,
    /// The module breaks a rule of its dialects.
    Invalid,
    /// The module is valid, but has something that cannot be compiled.
    Unsupported,
    /// The target lacks the capability with this name in SPIR-V.
    MissingCapability(String),
    /// The target lacks the extension with this name in SPIR-V.
    MissingExtension(String),
    /// A workgroup is larger than the target allows.
    WorkgroupLimit,
    /// A kernel needs more workgroup memory than the target has.
    WorkgroupMemoryLimit,
    /// A kernel's workgroup size is missing, contradicted, or left to the host.
    WorkgroupSize,
    /// The modules of one input have different targets.
    TargetsDiffer,
    /// A name fits several modules.
    AmbiguousModule,
    /// A kernel has an assertion that may fail.
    Assertion,
    /// An attribute has no effect where it stands.
    IgnoredAttribute,
    /// The compilation has used up its [budget](crate::Module::set_budget).
    Budget,
    /// Anything else. A later release may give such a problem a kind of its own.
    #[default]
    Other,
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
    /// What sort of problem it is.
    pub kind: DiagnosticKind,
    /// Whether it stops the compilation.
    pub severity: Severity,
}

impl fmt::Display for Diagnostic {
    /// The first line is `FILE:LINE:COL: error: MESSAGE`; each note follows on a line of its own.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Location::Unknown => {}
            Location::Text { file, line, column, .. } => write!(f, "{file}:{line}:{column}: ")?,
            Location::Word { file, word } => write!(f, "{file}: word {word}: ")?,
        }
        let severity = if self.severity == Severity::Warning { "warning" } else { "error" };
        write!(f, "{severity}: {}", self.message)?;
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
        let (kind, severity) = (DiagnosticKind::Other, Severity::Error);
        Self(Box::new(vec![Diagnostic {
            location,
            message: message.into(),
            notes: Vec::new(),
            kind,
            severity,
        }]))
    }

    /// Gives a kind to those of its diagnostics that have none.
    #[must_use]
    pub fn with_kind(mut self, kind: DiagnosticKind) -> Self {
        let unsorted = self.0.iter_mut().filter(|each| each.kind == DiagnosticKind::Other);
        unsorted.for_each(|each| each.kind = kind.clone());
        self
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

    /// The problems, for a caller that knows more about them.
    pub fn diagnostics_mut(&mut self) -> &mut [Diagnostic] {
        &mut self.0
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
