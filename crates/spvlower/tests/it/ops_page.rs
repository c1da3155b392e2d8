//! Derives docs/ops.md from the dialects and the patterns.

use std::fmt::Write;
use std::{env, fs};

use spvlower::ir::{Dialect, OpDef, Traits};
use spvlower::lower::ToSpirv;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/ops.md");
const COMMAND: &str = "SPVLOWER_UPDATE=1 cargo test -p spvlower --test it ops_page";

const COMPILED: &str = "Compiled";
const PART: &str = "Parts of other ops";
const READ: &str = "Only in host code";

fn group(conversion: &ToSpirv, def: &'static OpDef) -> &'static str {
    let is_part = def.has(Traits::TERMINATOR);
    match def.name() {
        _ if conversion.refusal(def).is_some() => "",
        _ if conversion.covers(def) => COMPILED,
        _ if is_part => PART,
        // Passes deal with these before the conversion.
        "gpu.module" | "gpu.launch" => COMPILED,
        _ if def.is_in("affine") => COMPILED,
        _ => READ,
    }
}

fn section(page: &mut String, conversion: &ToSpirv, dialect: &Dialect) -> std::fmt::Result {
    writeln!(page, "\n## {}\n\n| | Ops |\n|---|---|", dialect.name())?;
    for heading in [COMPILED, PART, READ] {
        let defs = dialect.ops().iter().filter(|def| group(conversion, def) == heading);
        let mut names: Vec<_> = defs.map(|def| &def.name()[dialect.name().len() + 1..]).collect();
        names.sort_unstable();
        if !names.is_empty() {
            writeln!(page, "| {heading} | `{}` |", names.join("`, `"))?;
        }
    }
    for def in dialect.ops() {
        if let Some(reason) = conversion.refusal(def) {
            writeln!(
                page,
                "| Refused in a kernel | `{}`: {reason} |",
                &def.name()[dialect.name().len() + 1..]
            )?;
        }
    }
    Ok(())
}

#[test]
fn the_page_is_up_to_date() {
    let mut page = format!(
        "# Source ops\n\n\
         Each op has MLIR 22's syntax, custom and generic, and its meaning. A compiled op that a target cannot do, for some\n\
         type or in some place, is an error that says why. `compile` drops host code, and `run` runs it. Before it converts,\n\
         `compile` rewrites what it can of the other ops: a call of a `func.constant` becomes a `func.call`, and a `tensor.extract`\n\
         from a constant becomes a load. The refusals below are for what is left.\n\
         The `spirv` dialect holds every instruction of SPIR-V, and its ops may be mixed with these.\n\n\
         `{COMMAND}` writes this page.\n"
    );
    let conversion = ToSpirv::all();
    spvlower::dialects::ALL.iter().try_for_each(|dialect| section(&mut page, &conversion, dialect)).unwrap();
    if env::var_os("SPVLOWER_UPDATE").is_some() {
        fs::write(PATH, &page).unwrap();
    }
    assert!(
        fs::read_to_string(PATH).unwrap().lines().eq(page.lines()),
        "docs/ops.md is stale; run `{COMMAND}`"
    );
}
