//! Tests of the rewriter through its public API, with the helpers that they share.

mod cleanup;
mod convert;
mod greedy;
mod passes;
mod properties;
mod toy;

use spvlower_ir::text::ParseOptions;
use spvlower_ir::{Module, Registry};

/// Reads and verifies `text`, which may use the toy dialect and unregistered ones.
#[track_caller]
pub fn parse(text: &str) -> Module {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    match Registry::new().with(&toy::DIALECT).parse_with("test.mlir", text, &options) {
        Ok(module) => module,
        Err(error) => panic!("{error}\nin:\n{text}"),
    }
}

/// A module with one function, whose body is `body` and a return. `body` starts on line 2.
#[track_caller]
pub fn function(body: &str) -> Module {
    parse(&format!("toy.func @f {{\n{body}\ntoy.return\n}}"))
}

/// Asserts that `found` is valid, and is `expected` but for the names of values and blocks.
#[track_caller]
pub fn assert_same(found: &Module, expected: &Module) {
    assert_eq!(found.to_string(), expected.to_string());
    found.verify().unwrap();
}
