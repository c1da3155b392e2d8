//! Tests of the SPIR-V dialect, its writer and its reader. Those that need SPIRV-Tools or a driver are in `tests/`.

mod damage;
mod dialect;
mod listing;
mod passes;
mod reader;
mod writer;

use spvlower_ir::text::ParseOptions;
use spvlower_ir::{Module, Registry};
use spvlower_spirv::{DIALECT, Opcode, deserialize, serialize};

/// Modules that use most of what the dialect has.
const SAMPLES: [&str; 2] = [include_str!("modules/shader.mlir"), include_str!("modules/kernel.mlir")];

#[track_caller]
fn parse(text: &str) -> Module {
    let mut options = ParseOptions::default();
    options.implicit_module = false;
    Registry::new().with(&DIALECT).parse_with("test.mlir", text, &options).unwrap()
}

/// A shader module that holds `body`.
fn shader(body: &str) -> String {
    format!("spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {{\n{body}\n}}")
}

#[track_caller]
fn write(text: &str) -> Vec<u32> {
    serialize(&parse(text)).unwrap()
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn read(words: &[u32]) -> spvlower_ir::Result<Module> {
    deserialize("test.spv", &bytes(words))
}

/// The offset, opcode and operands of each instruction.
fn instructions(words: &[u32]) -> Vec<(usize, Opcode, &[u32])> {
    let starts = std::iter::successors(Some(5), |&at| words.get(at).map(|word| at + (word >> 16) as usize));
    let whole = |at: usize| {
        (at, Opcode::from_u32(words[at] & 0xffff).unwrap(), &words[at + 1..at + (words[at] >> 16) as usize])
    };
    starts.take_while(|&at| at < words.len()).map(whole).collect()
}

/// The operands of each instruction with this opcode.
fn all(words: &[u32], opcode: Opcode) -> Vec<&[u32]> {
    instructions(words).into_iter().filter(|each| each.1 == opcode).map(|each| each.2).collect()
}

/// A shader of SPIR-V 1.3 in which `body` follows the memory model.
fn binary<'a>(bound: u32, body: impl IntoIterator<Item = (Opcode, &'a [u32])>) -> Vec<u32> {
    let mut words = vec![0x0723_0203, 0x0001_0300, 0, bound, 0];
    for (opcode, operands) in
        [(Opcode::Capability, &[1][..]), (Opcode::MemoryModel, &[0, 1])].into_iter().chain(body)
    {
        words.push((operands.len() as u32 + 1) << 16 | opcode as u32);
        words.extend(operands);
    }
    words
}
