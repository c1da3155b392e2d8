//! The command line, run as a user runs it.

mod compile;
mod files;
mod opt;
mod run;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// Doubles the elements of a buffer of `element`s, `width` to a workgroup.
fn kernel(element: &str, width: u32) -> String {
    format!(
        "gpu.module @kernels {{
  gpu.func @double(%data: memref<?x{element}>) kernel attributes {{known_block_size = array<i32: {width}, 1, 1>}} {{
    %i = gpu.global_id x
    %x = memref.load %data[%i] : memref<?x{element}>
    %y = arith.addf %x, %x : {element}
    memref.store %y, %data[%i] : memref<?x{element}>
    gpu.return
  }}
}}
"
    )
}

/// A folder to run in. It starts with `good.mlir`, and `bad.mlir`, which is wrong on line 5.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("good.mlir", kernel("f32", 64));
        folder.write("bad.mlir", kernel("f32", 64).replace("%x, %x", "%x, %z"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("")).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The program with these arguments, and `good.mlir` as its standard input.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spvlower"));
        command.args(arguments.split_whitespace()).current_dir(self.path("")).env("NO_COLOR", "1");
        command.stdin(File::open(self.path("good.mlir")).unwrap());
        command
    }

    /// Standard output and standard error of a run that must end with `status`.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> (Vec<u8>, String) {
        finish(&mut self.command(arguments), status)
    }

    #[track_caller]
    fn output(&self, arguments: &str) -> Vec<u8> {
        self.run(arguments, 0).0
    }

    #[track_caller]
    fn text(&self, arguments: &str) -> String {
        String::from_utf8(self.output(arguments)).unwrap()
    }

    /// Asserts that a run fails with `status`, and says `words`.
    #[track_caller]
    fn refuses(&self, arguments: &str, status: i32, words: &str) {
        let said = self.run(arguments, status).1;
        assert!(said.contains(words), "`{arguments}` should say `{words}`, but said:\n{said}");
    }
}

#[track_caller]
fn finish(command: &mut Command, status: i32) -> (Vec<u8>, String) {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{command:?} said:\n{said}");
    (output.stdout, said)
}
