//! `spvlower translate`: the `spirv` dialect to a binary, or back.

use clap::{ArgGroup, Args};
use spvlower::spirv::{self, ReadOptions, WriteOptions};

use crate::files::{self, Output};
use crate::report::Outcome;
use crate::text::TextOptions;

#[derive(Args)]
#[command(group = ArgGroup::new("direction").required(true).multiple(true))]
pub struct Options {
    /// Write the binary of a `spirv.module`
    #[arg(long, group = "direction")]
    serialize_spirv: bool,
    /// Read a binary, and print it as a `spirv.module`
    #[arg(long, group = "direction")]
    deserialize_spirv: bool,
    /// Do both, one after the other
    #[arg(long, group = "direction")]
    test_spirv_roundtrip: bool,
    /// Keep source lines: write locations as `OpLine`, and print `OpLine` as locations
    #[arg(short = 'g')]
    debug: bool,
    #[command(flatten)]
    text: TextOptions,
}

pub fn run(options: &Options) -> Outcome {
    let text = &options.text;
    let mut printing = text.print_options();
    printing.locations |= options.debug;
    printing.aliases = !text.mlir_print_local_scope;
    let reads = options.deserialize_spirv || options.test_spirv_roundtrip;
    if options.serialize_spirv || options.test_spirv_roundtrip {
        return text.for_each_piece(reads, |piece, output| {
            let words = serialize(&piece.parse()?, options.debug)?;
            if !reads {
                return output.write_words(&words);
            }
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            text.print_with(deserialize("<binary>", &bytes)?, printing, output)
        });
    }
    let input = files::read_bytes(&text.input)?;
    let module = deserialize(&input.name, &input.contents)?;
    let mut output = Output::create(&text.output)?;
    text.print_with(module, printing, &mut output)?;
    output.commit()
}

fn serialize(module: &spvlower::Module, lines: bool) -> Outcome<Vec<u32>> {
    let mut options = WriteOptions::default();
    (options.names, options.lines) = (true, lines);
    Ok(spirv::serialize_with(module, spirv::ops::ModuleOp::only(module)?, options)?)
}

fn deserialize(file: &str, bytes: &[u8]) -> Outcome<spvlower::Module> {
    let mut options = ReadOptions::default();
    options.nesting_limit = crate::NESTING_LIMIT;
    Ok(spirv::deserialize_with(file, bytes, options)?)
}
