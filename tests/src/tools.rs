//! SPIRV-Tools as functions: the validator, and the assembler and disassembler that lie beside it.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::interface::to_bytes;
use crate::{Element, Fallible, or_skip};

/// Runs a tool on `input`, and gives what it wrote, or its complaint.
fn run(tool: &str, flags: &[&str], input: &[u8]) -> Fallible<Vec<u8>> {
    let validator = std::env::var_os("SPVLOWER_SPIRV_VAL").map_or_else(|| "spirv-val".into(), PathBuf::from);
    let path = if tool == "spirv-val" { validator } else { validator.with_file_name(tool) };
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    let output =
        Command::new(path).args(flags).stdin(file).output().map_err(|error| format!("{tool}: {error}"))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

/// Whether SPIRV-Tools are there. If not, says once that their tests are skipped.
pub fn has_tools() -> bool {
    static FOUND: LazyLock<bool> =
        LazyLock::new(|| or_skip("SPIRV-Tools", run("spirv-val", &["--version"], &[])).is_some());
    *FOUND
}

/// Asserts that `spirv-val` accepts a module for an environment such as `vulkan1.1`, if it is there to ask.
#[track_caller]
pub fn validate(words: &[u32], environment: &str) {
    if has_tools()
        && let Err(problem) = run("spirv-val", &["--target-env", environment, "-"], &to_bytes(words))
    {
        panic!("invalid for {environment}: {problem}\n{}", disassemble(words));
    }
}

/// A module as assembly text, or why there is none.
pub fn disassemble(words: &[u32]) -> String {
    match run("spirv-dis", &["-"], &to_bytes(words)) {
        Ok(text) => String::from_utf8_lossy(&text).into(),
        Err(problem) => format!("(no listing: {problem})"),
    }
}

/// Assembles text for an environment such as `vulkan1.1` or `spv1.6`.
#[track_caller]
pub fn assemble(text: &str, environment: &str) -> Vec<u32> {
    match run("spirv-as", &["--target-env", environment, "-o", "-", "-"], text.as_bytes()) {
        Ok(bytes) => bytes.chunks_exact(4).map(u32::read).collect(),
        Err(problem) => panic!("cannot assemble: {problem}"),
    }
}
