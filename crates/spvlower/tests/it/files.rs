//! File tests: each input under `tests/files` stands beside what its passes make of it, or beside their error.
//!
//! An input has cases between `// -----` lines. `// passes: PIPELINE` holds for its case and those after it, and the
//! pipeline `compile` is the [`Compiler`]'s. `INSTA_UPDATE=always cargo test -p spvlower --test it files` refreshes them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use spvlower::ir::text::ParseOptions;
use spvlower::rewrite::PassManager;
use spvlower::{Compiler, Result};

const SEPARATOR: &str = "// -----\n";

/// The text after the passes and their warnings. `effective` gains the name of each pass that changed something.
fn run(pipeline: &str, case: &str, effective: &mut BTreeSet<String>) -> Result<String> {
    let passes = match pipeline {
        "compile" => Compiler::new().passes(),
        _ => PassManager::parse(pipeline, &spvlower::passes())?,
    };
    let mut options = ParseOptions::default();
    options.tolerant = true;
    let module = spvlower::registry().parse_with("case", case, &options)?;
    let mut text = module.to_string();
    let module = passes.run_observed(module, |run| {
        let before = std::mem::replace(&mut text, run.module.to_string());
        effective.extend((before != text).then(|| run.name.to_owned()));
        run.module.verify()
    })?;
    let warnings = module.warnings().iter().map(|warning| format!("{warning}\n"));
    Ok(warnings.collect::<String>() + &text)
}

fn run_file(path: &Path, effective: &mut BTreeSet<String>) -> String {
    let (text, mut pipeline) = (fs::read_to_string(path).unwrap().replace("\r\n", "\n"), "");
    let outputs = text.split(SEPARATOR).map(|case| {
        pipeline = case.lines().find_map(|line| line.strip_prefix("// passes: ")).unwrap_or(pipeline);
        let output = run(pipeline, case, effective).unwrap_or_else(|error| error.to_string());
        format!("{}\n", output.trim_end())
    });
    outputs.collect::<Vec<_>>().join(SEPARATOR)
}

#[test]
fn each_input_gives_what_stands_beside_it() {
    let mut effective = BTreeSet::new();
    insta::glob!("../files", "*/*.mlir", |path| {
        let mut settings = insta::Settings::new();
        settings.set_snapshot_path(path.parent().unwrap());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        let output = run_file(path, &mut effective);
        settings.bind(|| insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), output));
    });
    let names = spvlower::passes().into_iter().map(|pass| pass.name);
    let idle: Vec<_> = names.filter(|&name| !effective.contains(name)).collect();
    assert!(idle.is_empty(), "no file shows what these passes do: {idle:?}");
}
