//! The parser, the verifier and the printer each pass quickly over an op that is like an earlier one. Nothing else may
//! come of that.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::*;

/// Ops that look alike. `$` stands for a name that is new.
const LINES: &[&str] = &[
    "%$ = arith.addi %a, %b : i32",
    "%$ = arith.addi %a, %a : i32",
    "%$ = arith.addi %b, %a_long_name_1 : i32",
    "%$ = arith.addi %a, %b : i32\n    loc(\"here\")",
    "%$ = arith.addi %a, %b\n    overflow<nsw> : i32",
    "%$ = arith.addi %pair#1, %pair#0 : i32",
    "%$\t= arith.addi %b, %a : i32",
    "%$_and_more = arith.addi %b, %a : i32 // 50% of %a",
    "arith.addi %b, %a : i32",
    "%$ = arith.constant 1 : i32",
    "%$ = arith.constant 1 : i64",
    "%$ = arith.constant 10 : i32",
    "%$ = arith.extsi %a : i32 to i64",
    "%$ = memref.load %m[%i] : memref<4xi32>",
    "%$ = memref.load %m[%i] {nontemporal = true} : memref<4xi32>",
    "memref.store %a, %m[%i] : memref<4xi32>",
    "%$ = vector.broadcast %a : i32 to vector<2xi32>",
    // Each of these is wrong, and differs little from one above.
    "%$ = arith.addi %a, %i : i32",
    "%$ = arith.extsi %i : i32 to i64",
    "%a = arith.addi %a, %b : i32",
    "%$ = arith.addi %a, %a_long_name_2 : i32",
    "%$ = memref.store %a, %m[%i] : memref<4xi32>",
    "%$ = memref.load %m[%a] : memref<4xi32>",
];
const SOUND: usize = 17;

/// A function of `lines`, each with the comment that `comment` makes of its number.
fn function(lines: &[&str], comment: impl Fn(usize) -> String) -> String {
    let line = |(number, line): (usize, &&str)| {
        format!("  {}{}\n", line.replace('$', &format!("v{number}")), comment(number))
    };
    format!(
        "func.func @f(%a: i32, %b: i32, %a_long_name_1: i32, %i: index, %m: memref<4xi32>) {{
  %pair:2 = arith.mului_extended %a, %b : i32\n{}  return\n}}\n",
        lines.iter().enumerate().map(line).collect::<String>()
    )
}

/// The ops and their locations, or the first line of the error.
fn outcome(text: &str) -> String {
    let mut options = PrintOptions::default();
    (options.generic, options.locations) = (true, true);
    try_parse(text).map_or_else(
        |error| error.to_string().lines().take(1).collect(),
        |module| module.to_text(module.root(), options),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_repeated_line_is_read_as_it_would_be_alone(
        mut lines in vec(select(&LINES[..SOUND]), 100),
        last in select(LINES),
        ending in select(&["\n", "\r\n"][..]),
    ) {
        lines.extend([last, LINES[0]]);
        // With a comment of its own, no line is like another.
        let apart = outcome(&function(&lines, |number| format!(" // {number}")));
        prop_assert_eq!(apart.contains("error"), !LINES[..SOUND].contains(&last));
        prop_assert_eq!(outcome(&function(&lines, |_| String::new()).replace('\n', ending)), apart);
    }
}

#[test]
fn every_one_of_the_ops_that_are_wrong_alike_is_reported() {
    let text = function(&["%$ = arith.extsi %a : i32 to i16"; 3], |_| String::new());
    assert_eq!(try_parse(&text).unwrap_err().diagnostics().len(), 3);
}
