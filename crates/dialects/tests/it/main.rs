//! Tests of the dialects' syntax, verifiers and folders, with the helpers that they share.

mod affine;
mod arith;
mod cf;
mod complex;
mod func;
mod gpu;
mod host;
mod index;
mod later;
mod math;
mod memref;
mod repeats;
mod scf;
mod tensor;
mod ub;
mod vector;

use spvlower_ir::text::{ParseOptions, PrintOptions};
use spvlower_ir::{Module, Registry, Result};

/// A registry of every dialect.
pub fn registry() -> Registry {
    spvlower_dialects::ALL.iter().fold(Registry::new(), |registry, dialect| registry.with(dialect))
}

/// Reads and verifies `text`. Ops of unknown dialects, such as `"test.use"`, are allowed.
pub fn try_parse(text: &str) -> Result<Module> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    registry().parse_with("test.mlir", text, &options)
}

/// As [`try_parse`], for a text that must be valid.
#[track_caller]
pub fn parse(text: &str) -> Module {
    match try_parse(text) {
        Ok(module) => module,
        Err(error) => panic!("{error}\nin:\n{text}"),
    }
}

/// The module in the generic form.
pub fn generic(module: &Module) -> String {
    let mut options = PrintOptions::default();
    options.generic = true;
    module.to_text(module.root(), options)
}

/// Asserts that `text` is read back as the same module from both of its printed forms, and gives the custom one.
#[track_caller]
pub fn round_trip(text: &str) -> String {
    let module = parse(text);
    let (custom, expected) = (module.to_string(), generic(&module));
    for (form, printed) in [("custom", &custom), ("generic", &expected)] {
        let again = generic(&parse(printed));
        assert!(again == expected, "the {form} form\n{printed}\nreads back as\n{again}\nand not\n{expected}");
    }
    custom
}

/// Asserts that `text` is refused with an error that contains `message`.
#[track_caller]
pub fn refused(text: &str, message: &str) {
    match try_parse(text) {
        Ok(_) => panic!("expected the error `{message}`, but this was accepted:\n{text}"),
        Err(error) => assert!(error.to_string().contains(message), "expected `{message}`, got:\n{error}"),
    }
}

#[test]
fn every_op_is_well_defined() {
    let registry = registry();
    let ops = registry.dialects().iter().flat_map(|dialect| dialect.ops());
    let problems: Vec<String> = ops.filter_map(|def| def.check().err()).collect();
    assert!(problems.is_empty(), "{problems:#?}");
}

#[test]
fn the_builtin_ops_round_trip() {
    let custom =
        round_trip(r#"%0 = "test.make"() : () -> i32  %1 = unrealized_conversion_cast %0 : i32 to f32"#);
    assert!(custom.contains("i32 to f32"), "{custom}");
    refused(r#""test.use"(%0) : (i32) -> ()"#, "%0");
}
