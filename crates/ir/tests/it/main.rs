//! Tests of the IR through its public API, with the helpers that they share.

mod dominance;
mod editing;
mod limits;
mod parts;
mod properties;
mod text;
mod toy;
mod unknown;
mod weights;

use proptest::test_runner::{Config, RngSeed};
use spvlower_ir::text::{ParseOptions, PrintOptions};
use spvlower_ir::{Module, Registry, Result};

/// Reads and verifies `text`, which may use the toy dialect and unregistered ones.
pub fn try_parse(text: &str) -> Result<Module> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    Registry::new().with(&toy::DIALECT).parse_with("test.mlir", text, &options)
}

/// As [`try_parse`], for a text that must be valid.
#[track_caller]
pub fn parse(text: &str) -> Module {
    match try_parse(text) {
        Ok(module) => module,
        Err(error) => panic!("{error}\nin:\n{text}"),
    }
}

/// The error for a text that must be refused.
#[track_caller]
pub fn refusal(text: &str) -> String {
    match try_parse(text) {
        Ok(module) => panic!("this was accepted:\n{module}"),
        Err(error) => error.to_string(),
    }
}

/// The whole module as text.
pub fn print(m: &Module, generic: bool, locations: bool) -> String {
    let mut options = PrintOptions::default();
    (options.generic, options.locations) = (generic, locations);
    m.to_text(m.root(), options)
}

/// Asserts that both printed forms of `m` read back as `m`.
#[track_caller]
pub fn assert_round_trip(m: &Module) {
    let generic = print(m, true, false);
    for text in [&m.to_string(), &generic] {
        assert_eq!(print(&parse(text), true, false), generic, "read from:\n{text}");
    }
}

/// Reads and verifies `text`, passing over what the toy dialect lacks and leaving weights undecoded.
pub fn try_skim(text: &str) -> Result<Module> {
    let mut options = ParseOptions::default();
    (options.tolerant, options.defer_constants) = (true, true);
    Registry::new().with(&toy::DIALECT).parse_with("test.mlir", text, &options)
}

/// As [`try_skim`], for a text that must be valid.
#[track_caller]
pub fn skim(text: &str) -> Module {
    match try_skim(text) {
        Ok(module) => module,
        Err(error) => panic!("{error}\nin:\n{text}"),
    }
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
