//! What `opt` and `translate` share: their flags for reading and printing text, and a file taken in pieces.

use std::path::PathBuf;

use clap::Args;
use spvlower::Module;
use spvlower::ir::text::{ParseOptions, PrintOptions};
use spvlower::ir::{Diagnostic, Registry};

use crate::expected::Expected;
use crate::files::{self, Input, Output};
use crate::report::{Failure, Outcome, show};

/// The line between the pieces of a split file.
const MARKER: &str = "// -----";

#[derive(Args)]
#[group(skip)]
pub struct TextOptions {
    /// The input file
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// The output file
    #[arg(short, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Take the pieces between `// -----` lines one by one
    #[arg(long)]
    split_input_file: bool,
    /// Succeed if the errors are those that `expected-error` comments announce
    #[arg(long)]
    verify_diagnostics: bool,
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Do not wrap the ops in a `builtin.module`
    #[arg(long)]
    pub no_implicit_module: bool,
    /// Print every op in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print each op's location
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Spell out the long types of a binary, which otherwise get aliases
    #[arg(long)]
    pub mlir_print_local_scope: bool,
    /// Accepted for MLIR's sake: a module is always worked on by one thread
    #[arg(long, hide = true)]
    mlir_disable_threading: bool,
}

/// A piece of the input that is yet to be parsed.
pub struct Piece<'a> {
    registry: &'a Registry,
    file: &'a str,
    text: String,
    options: ParseOptions,
}

impl Piece<'_> {
    pub fn parse(self) -> Outcome<Module> {
        Ok(self.registry.parse_with(self.file, self.text, &self.options)?)
    }
}

impl TextOptions {
    pub fn print_options(&self) -> PrintOptions {
        let mut options = PrintOptions::default();
        (options.generic, options.locations) = (self.mlir_print_op_generic, self.mlir_print_debuginfo);
        options
    }

    /// Writes a module as text.
    pub fn print(&self, module: Module, output: &mut Output) -> Outcome {
        self.print_with(module, self.print_options(), output)
    }

    pub fn print_with(&self, module: Module, options: PrintOptions, output: &mut Output) -> Outcome {
        let written = output.write(|out| module.write_text(module.root(), options, out));
        if !self.split_input_file {
            // The process is about to end, which frees it faster.
            std::mem::forget(module);
        }
        written
    }

    /// Calls `process`, which gives its warnings, on the input or on each of its pieces. With `marked`, the outputs are
    /// split as they were.
    pub fn for_each_piece(
        &self,
        marked: bool,
        mut process: impl FnMut(Piece<'_>, &mut Output) -> Outcome<Vec<Diagnostic>>,
    ) -> Outcome {
        let Input { name, contents } = files::read_text(&self.input)?;
        let (registry, mut output) = (spvlower::registry(), Output::create(&self.output)?);
        let pieces = if self.split_input_file { split(&contents) } else { vec![(1, contents)] };
        let mut outcome = Ok(());
        for (index, (first_line, text)) in pieces.into_iter().enumerate() {
            if marked && index > 0 {
                output.write(|out| writeln!(out, "{MARKER}"))?;
            }
            let expected = self.verify_diagnostics.then(|| Expected::read(&name, &text, first_line));
            let options = self.parse_options(first_line);
            let processed = process(Piece { registry: &registry, file: &name, text, options }, &mut output);
            let judged = match expected {
                Some(expected) => expected.judge(processed),
                None => processed.map(|warnings| show(&warnings, false)),
            };
            match judged {
                Err(failure @ Failure::Input(_)) => outcome = Err(failure.shown()),
                other => other?,
            }
        }
        outcome.and_then(|()| output.commit())
    }

    fn parse_options(&self, first_line: u32) -> ParseOptions {
        let mut options = ParseOptions::default();
        options.allow_unregistered = self.allow_unregistered_dialect;
        options.tolerant = self.allow_unregistered_dialect;
        options.implicit_module = !self.no_implicit_module;
        options.nesting_limit = crate::stack::NESTING_LIMIT;
        options.first_line = first_line;
        options
    }
}

/// The pieces of a text, each with the number of its first line.
fn split(text: &str) -> Vec<(u32, String)> {
    let (mut pieces, mut piece) = (Vec::new(), (1, String::new()));
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        match line.trim() == MARKER {
            true => pieces.push(std::mem::replace(&mut piece, (number + 1, String::new()))),
            false => piece.1.push_str(line),
        }
    }
    pieces.push(piece);
    pieces
}
