//! How a command fails, and all that goes to standard error: errors, dumps and timings.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use spvlower::Error;
use spvlower::ir::text::PrintOptions;
use spvlower::ir::{Diagnostic, DiagnosticKind, Location, Severity};
use spvlower::rewrite::{PassRun, Timing};

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// Something is wrong with an input or an output.
    Input(Error),
    /// An input cannot be compiled with the flags that were given.
    Compiling(Error),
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
        if let Self::Input(error) | Self::Compiling(error) | Self::Usage(error) = &self {
            show(error.diagnostics(), matches!(self, Self::Compiling(_)));
        }
        ExitCode::from(if matches!(self, Self::Usage(_)) { 2 } else { 1 })
    }
}

/// Shows errors or warnings. With `names_flags`, each says which of the compiler's flags would cure it.
pub fn show(diagnostics: &[Diagnostic], names_flags: bool) {
    for mut diagnostic in diagnostics.iter().cloned() {
        if let Some(flag) = flag_for(&diagnostic.kind).filter(|_| names_flags) {
            diagnostic.message += &format!(" (see {flag})");
        }
        say(render(&diagnostic));
    }
}

fn flag_for(kind: &DiagnosticKind) -> Option<String> {
    Some(match kind {
        DiagnosticKind::MissingCapability(name) | DiagnosticKind::MissingExtension(name) => {
            format!("--enable {name}")
        }
        DiagnosticKind::Assertion => "--assertions ignore".into(),
        DiagnosticKind::Budget => "--budget".into(),
        DiagnosticKind::TargetsDiffer => "--target and --module".into(),
        DiagnosticKind::WorkgroupLimit => "--max-workgroup-size, or +workgroup_size=XxYxZ in --target".into(),
        DiagnosticKind::WorkgroupMemoryLimit => "--max-workgroup-memory".into(),
        _ => return None,
    })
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
    let level = if diagnostic.severity == Severity::Warning { Level::WARNING } else { Level::ERROR };
    let details = Group::with_level(level)
        .element(snippet)
        .elements(notes.iter().map(|note| Level::NOTE.message(note)));
    format!("{headline}\n{}", Renderer::styled().render(&[details]))
}
