//! How a command fails, and all that goes to standard error: errors, dumps and timings.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use spvlower::Error;
use spvlower::ir::text::PrintOptions;
use spvlower::ir::{Diagnostic, Location};
use spvlower::rewrite::{PassRun, Timing};

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// Something is wrong with an input or an output.
    Input(Error),
    /// Something is wrong with the command line.
    Usage(Error),
    /// Errors in the input have been shown already.
    Reported,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Input(error)
    }
}

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(Error::new(Location::Unknown, message))
    }

    /// The system would not let us do `action`.
    pub fn io(action: impl Display, error: &io::Error) -> Self {
        Self::Input(Error::new(Location::Unknown, format!("cannot {action}: {error}")))
    }

    /// Shows the errors now, so that work can go on.
    pub fn shown(self) -> Self {
        self.report();
        Self::Reported
    }

    /// Shows the errors, and gives the exit status.
    pub fn report(self) -> ExitCode {
        if let Self::Input(error) | Self::Usage(error) = &self {
            error.diagnostics().iter().for_each(|diagnostic| say(render(diagnostic)));
        }
        ExitCode::from(if matches!(self, Self::Usage(_)) { 2 } else { 1 })
    }
}

/// Writes a line to standard error, where a failure to do so has nowhere to be told.
pub fn say(text: impl Display) {
    let _ = writeln!(anstream::stderr().lock(), "{text}");
}

/// Shows the IR that a pass has left.
pub fn dump(run: PassRun<'_>, options: PrintOptions) {
    let text = run.module.to_text(run.op, options);
    say(format_args!("// -----// IR Dump After {} //----- //\n{text}", run.name));
}

/// Does `work`, and records its time under `name`.
pub fn timed<T>(timing: &mut Timing, name: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    timing.record(name, start.elapsed());
    result
}

/// Shows the times of the phases, under a heading that names their `subject`.
pub fn show_timing(subject: &str, timing: &Timing) {
    say(format_args!("   Seconds           {subject}\n{}", timing.to_string().trim_end()));
}

/// The line that tools look for, then the source with the fault marked, then the notes.
fn render(diagnostic: &Diagnostic) -> String {
    let Location::Text { line, excerpt: Some((source, span)), .. } = &diagnostic.location else {
        return diagnostic.to_string();
    };
    let mut headline = diagnostic.clone();
    let notes = std::mem::take(&mut headline.notes);
    let snippet = Snippet::source(source)
        .line_start(*line as usize)
        .annotation(AnnotationKind::Primary.span(span.clone()));
    let details = Group::with_level(Level::ERROR)
        .element(snippet)
        .elements(notes.iter().map(|note| Level::NOTE.message(note)));
    format!("{headline}\n{}", Renderer::styled().render(&[details]))
}
