//! `spvlower compile`

use std::path::PathBuf;

use clap::Args;
use spvlower::Compiler;
use spvlower::ir::text::ParseOptions;
use spvlower::lower::MathTier;

use crate::files::{self, Input, Output};
use crate::report::Outcome;

#[derive(Args)]
pub struct Options {
    /// The input file
    input: PathBuf,
    /// The output file
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    /// The accuracy of math ops: fast, default or precise
    #[arg(long, value_name = "TIER", default_value = "default")]
    math: MathTier,
    /// Add names and lines to the binary
    #[arg(short = 'g')]
    debug: bool,
}

pub fn run(options: &Options) -> Outcome {
    let Input { name, contents } = files::read_text(&options.input)?;
    let mut parse = ParseOptions::default();
    parse.nesting_limit = crate::NESTING_LIMIT;
    let module = spvlower::registry().parse_with(&name, contents, &parse)?;
    let words = Compiler::new().math(options.math).debug(options.debug).compile(module)?;
    let mut output = Output::create(&options.output)?;
    output.write_words(&words)?;
    output.commit()
}
