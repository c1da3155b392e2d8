//! `spvlower translate`: the `spirv` dialect to a binary, or back.

use std::num::NonZero;
use std::thread;

use clap::{ArgGroup, Args};
use spvlower::Module;
use spvlower::ir::text::PrintOptions;
use spvlower::spirv::{self, Listing, ReadOptions, WriteOptions};

use crate::files::{self, Input, Output};
use crate::report::{Failure, Outcome};
use crate::stack;
use crate::text::TextOptions;

/// Each thread has a table of all the ids.
const MOST_THREADS: NonZero<usize> = NonZero::new(2).unwrap();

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
                return output.write_words(&words).map(|()| Vec::new());
            }
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            text.print_with(deserialize("<binary>", &bytes, true)?, printing, output).map(|()| Vec::new())
        });
    }
    let input = files::read_bytes(&text.input)?;
    let mut output = Output::create(&text.output)?;
    let is_large = input.contents.len() >= Listing::LEAST_BYTES;
    let is_done = (is_large && output.attempt(|output| print_in_parts(&input, printing, output))?)
        || output.attempt(|output| print_while_verifying(&input, printing, output))?;
    if !is_done {
        text.print_with(deserialize(&input.name, &input.contents, true)?, printing, &mut output)?;
    }
    output.commit()
}

/// Returns whether the text is whole and sound.
fn print_in_parts(input: &Input<Vec<u8>>, printing: PrintOptions, output: &mut Output) -> Outcome<bool> {
    let threads =
        thread::available_parallelism().map_or(NonZero::<usize>::MIN, |cores| cores.min(MOST_THREADS));
    let listing = Listing { reading: read_options(true), printing, threads, part_size: None };
    let mut is_done = false;
    output.write(|out| {
        is_done = listing.write(&input.name, &input.contents, out).is_some();
        Ok(())
    })?;
    Ok(is_done)
}

/// Returns whether the module is sound.
fn print_while_verifying(
    input: &Input<Vec<u8>>,
    printing: PrintOptions,
    output: &mut Output,
) -> Outcome<bool> {
    let module = deserialize(&input.name, &input.contents, false)?;
    let is_sound = thread::scope(|scope| -> Outcome<bool> {
        let verifier =
            stack::worker().spawn_scoped(scope, stack::on_another_core(|| module.verify().is_ok()));
        let verifier = verifier.map_err(|error| Failure::io("start a thread", &error))?;
        output.write(|out| module.write_text(module.root(), printing, out))?;
        Ok(stack::join(verifier))
    })?;
    if is_sound {
        // The process is about to end, which frees it faster.
        std::mem::forget(module);
    }
    Ok(is_sound)
}

fn serialize(module: &Module, lines: bool) -> Outcome<Vec<u32>> {
    let mut options = WriteOptions::default();
    (options.names, options.lines) = (true, lines);
    Ok(spirv::serialize_with(module, spirv::ops::ModuleOp::only(module)?, options)?)
}

fn deserialize(file: &str, bytes: &[u8], verify: bool) -> Outcome<Module> {
    Ok(spirv::deserialize_with(file, bytes, read_options(verify))?)
}

fn read_options(verify: bool) -> ReadOptions {
    let mut options = ReadOptions::default();
    (options.nesting_limit, options.verify) = (stack::NESTING_LIMIT, verify);
    options
}
