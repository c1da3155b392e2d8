//! Where outputs go, and what is left when something fails.

use std::fs;

use crate::{Folder, finish};

#[track_caller]
fn assert_one_line(said: &str, start: &str) {
    assert!(said.starts_with(start) && said.lines().count() == 1, "{said}");
}

#[test]
fn the_output_is_named_after_the_input() {
    let folder = Folder::new();
    folder.output("compile good.mlir");
    assert_eq!(folder.read("good.spv"), folder.output("compile -"));
    assert_eq!(folder.names(), ["bad.mlir", "good.mlir", "good.spv"]);
}

#[test]
fn an_error_leaves_earlier_outputs_whole_and_makes_none() {
    let folder = Folder::new();
    folder.write("old", "precious");
    for arguments in [
        "compile bad.mlir -o old --reflect new.json",
        "compile bad.mlir -o new.spv --reflect old",
        "compile good.mlir -o old --reflect nowhere/new.json",
        "compile good.mlir -o nowhere/new.spv --reflect old",
        "opt bad.mlir -o old",
    ] {
        folder.run(arguments, 1);
        assert_eq!(folder.read("old"), b"precious", "{arguments}");
        assert_eq!(folder.names(), ["bad.mlir", "good.mlir", "old"], "{arguments}");
    }
}

#[test]
fn no_output_overwrites_an_input_or_another_output() {
    let folder = Folder::new();
    fs::create_dir(folder.path("other")).unwrap();
    folder.write("other/good.mlir", folder.read("good.mlir"));
    folder.refuses("compile good.mlir -o other/../good.mlir", 2, "is an input");
    folder.refuses("compile good.mlir -o same --reflect ./same", 2, "two outputs");
    folder.refuses("compile - --reflect -", 2, "two outputs");
    folder.refuses("compile good.mlir other/good.mlir -o other", 2, "two outputs");
    folder.refuses("compile good.mlir bad.mlir -o one.spv", 2, "need a folder");
    folder.refuses("compile good.mlir -", 2, "alone");
    assert_eq!(folder.names(), ["bad.mlir", "good.mlir", "other"]);
}

#[test]
fn an_unreadable_input_is_one_line() {
    let folder = Folder::new();
    for command in ["compile", "opt", "translate --deserialize-spirv"] {
        assert_one_line(&folder.run(&format!("{command} missing"), 1).1, "error: cannot read missing: ");
        assert_one_line(&folder.run(&format!("{command} . -o out"), 1).1, "error: cannot read .: ");
    }
}

#[test]
fn an_input_that_is_not_text_is_told_apart() {
    let folder = Folder::new();
    folder.write("latin.mlir", b"// fine\n// gr\xf6\xdfe\n");
    folder.refuses("compile latin.mlir", 1, "latin.mlir:2:6: error: this is not UTF-8");
    folder.output("compile good.mlir");
    folder.refuses("compile good.spv -o out.spv", 1, "--deserialize-spirv");
}

#[test]
fn a_closed_pipe_is_one_line() {
    let folder = Folder::new();
    for arguments in ["compile -", "opt"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let said = finish(folder.command(arguments).stdout(writer), 1).1;
        assert_one_line(&said, "error: cannot write standard output: ");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_one_line() {
    let folder = Folder::new();
    folder.write("old", "precious");
    for arguments in
        ["compile - -o /dev/full --reflect old", "compile - -o old --reflect /dev/full", "opt -o /dev/full"]
    {
        assert_one_line(&folder.run(arguments, 1).1, "error: cannot write /dev/full: ");
        assert_eq!(folder.read("old"), b"precious");
    }
}

#[test]
#[cfg(unix)]
fn a_symbolic_link_stays_one() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("real.spv", folder.path("link.spv")).unwrap();
    folder.output("compile good.mlir -o link.spv");
    assert!(folder.path("link.spv").is_symlink());
    assert_eq!(folder.read("real.spv"), folder.output("compile -"));
}

#[test]
fn bytecode_is_named_with_the_way_to_text() {
    let folder = Folder::new();
    folder.write("module.mlirbc", b"ML\xEFR\x0DMLIR22.1.0\0");
    for command in ["compile", "opt"] {
        let said = "this is MLIR bytecode, not text; `mlir-opt IN -o OUT.mlir`";
        folder.refuses(&format!("{command} module.mlirbc"), 1, said);
    }
}
