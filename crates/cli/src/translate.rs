//! `spvlower translate`: the `spirv` dialect to a binary, or back.

use clap::{ArgGroup, Args};
use spvlower::spirv::{self, WriteOptions};

use crate::files::{self, Output};
use crate::report::{Failure, Outcome};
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
    /// Write locations as `OpLine`
    #[arg(short = 'g')]
    debug: bool,
    #[command(flatten)]
    text: TextOptions,
}

pub fn run(options: &Options) -> Outcome {
    let text = &options.text;
    let reads = options.deserialize_spirv || options.test_spirv_roundtrip;
    if options.serialize_spirv || options.test_spirv_roundtrip {
        return text.for_each_piece(reads, |piece, output| {
            let words = serialize(&piece.parse()?, options.debug)?;
            if !reads {
                return output.write_words(&words);
            }
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            text.print(deserialize("<binary>", &bytes)?, output)
        });
    }
    let input = files::read_bytes(&text.input)?;
    let module = deserialize(&input.name, &input.contents)?;
    let mut output = Output::create(&text.output)?;
    text.print(module, &mut output)?;
    output.commit()
}

fn serialize(module: &spvlower::Module, lines: bool) -> Outcome<Vec<u32>> {
    let mut options = WriteOptions::default();
    (options.names, options.lines) = (true, lines);
    Ok(spirv::serialize_with(module, spirv::ops::ModuleOp::only(module)?, options)?)
}

fn deserialize(_file: &str, _bytes: &[u8]) -> Outcome<spvlower::Module> {
    Err(Failure::usage("this build has no reader of SPIR-V"))
}
