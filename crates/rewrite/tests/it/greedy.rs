//! The greedy driver.

use spvlower_ir::{Module, Result};
use spvlower_rewrite::Outcome;
use spvlower_rewrite::greedy::{Matcher, Patterns};

use crate::toy::*;
use crate::{assert_same, function};

fn expand_sub(op: Sub, m: Matcher<'_>) -> Outcome {
    let (lhs, rhs) = (op.lhs(&m), op.rhs(&m));
    let mut rw = m.commit();
    let negated = Neg::emit(&mut rw, rhs);
    let sum = Add::emit(&mut rw, lhs, negated);
    Ok(rw.replace([sum]))
}

fn cancel_negations(op: Neg, m: Matcher<'_>) -> Outcome {
    let input = m.produced_by::<Neg>(op.input(&m)).ok_or("only one negation")?.input(&m);
    Ok(m.commit().replace([input]))
}

fn expand_double(op: Double, m: Matcher<'_>) -> Outcome {
    let input = op.input(&m);
    let mut rw = m.commit();
    let sum = Add::emit(&mut rw, input, input);
    Ok(rw.replace([sum]))
}

fn inline_scope(op: Scope, m: Matcher<'_>) -> Outcome {
    let first = m.body(op.op()).and_then(|body| m.first_op(body));
    let mut rw = m.commit();
    if let Some(first) = first {
        rw.move_ops(first, spvlower_ir::Cursor::Before(op.op()));
    }
    Ok(rw.erase())
}

/// Patterns that keep what a program means.
pub fn algebra() -> Patterns {
    let mut patterns = Patterns::new();
    patterns.add(expand_sub).add(cancel_negations).add(expand_double).add(inline_scope);
    patterns
}

fn apply(patterns: &Patterns, body: &str) -> Result<Module> {
    let mut m = function(body);
    let root = m.root();
    patterns.apply(&mut m, root).map(|()| m)
}

#[track_caller]
fn assert_rewrites(patterns: &Patterns, body: &str, expected: &str) {
    assert_same(&apply(patterns, body).unwrap(), &function(expected));
}

#[test]
fn with_no_patterns_it_folds_and_removes_dead_ops() {
    assert_rewrites(
        &Patterns::new(),
        "%x = toy.input : i8
         %a = toy.constant 100 : i8
         %b = toy.constant 56 : i8
         %c = toy.add %a, %a : i8
         %zero = toy.add %c, %b : i8
         %y = toy.add %x, %zero : i8
         %unused = toy.neg %y : i8
         toy.scope { %also = toy.neg %unused : i8 }
         toy.output %y : i8",
        "%x = toy.input : i8
         toy.output %x : i8",
    );
}

#[test]
fn new_ops_are_rewritten_and_folded_in_turn() {
    assert_rewrites(
        &algebra(),
        "%x = toy.input : i32
         %c = toy.constant 3 : i32
         %d = toy.double %c : i32
         %n = toy.neg %d : i32
         %y = toy.sub %x, %n : i32
         toy.output %y : i32",
        "%x = toy.input : i32
         %c = toy.constant 6 : i32
         %y = toy.add %x, %c : i32
         toy.output %y : i32",
    );
}

#[test]
fn moved_ops_outlive_the_op_that_held_them() {
    assert_rewrites(
        &algebra(),
        "%x = toy.input : i32
         toy.scope { toy.scope { %y = toy.double %x : i32  toy.output %y : i32 } }",
        "%x = toy.input : i32
         %y = toy.add %x, %x : i32
         toy.output %y : i32",
    );
}

#[test]
fn ops_under_an_erased_op_are_not_visited() {
    let mut patterns = Patterns::new();
    patterns.add(|_: Scope, m| Ok(m.commit().erase())).add(|_: Output, _| panic!("it was erased"));
    assert_rewrites(&patterns, "%x = toy.input : i32  toy.scope { toy.output %x : i32 }", "");
}

#[test]
fn users_are_revisited_after_a_change_in_place() {
    let mut patterns = Patterns::new();
    patterns.add(|op: Input, m| {
        if m.attr(op.op(), "seen").is_some() {
            return Err("seen already".into());
        }
        let mut rw = m.commit();
        rw.set_attr(op.op(), "seen", true);
        Ok(rw.updated())
    });
    patterns.add(|op: Neg, m| {
        let input = op.input(&m);
        m.producer(input).and_then(|producer| m.attr(producer, "seen")).ok_or("not seen yet")?;
        Ok(m.commit().replace([input]))
    });
    // The user comes first in the text, so it is tried before its operand changes.
    let blocks = |user: &str, attrs: &str| {
        format!(
            "toy.br ^def ^use: {user} toy.return ^def: %x = toy.input {attrs} : i32 toy.fork [^use, ^end] ^end:"
        )
    };
    assert_rewrites(
        &patterns,
        &blocks("%y = toy.neg %x : i32 toy.output %y : i32", ""),
        &blocks("toy.output %x : i32", "{seen = true}"),
    );
}

#[test]
fn the_greatest_benefit_goes_first_and_then_the_latest() {
    let mut patterns = Patterns::new();
    for (benefit, value) in [(2, 10), (2, 20), (1, 30)] {
        patterns.add_for(Input::DEF, benefit, move |_, m| {
            let mut rw = m.commit();
            let value = rw.int_attr(spvlower_ir::Type::I32, value);
            let constant = Constant::emit(&mut rw, value);
            Ok(rw.replace([constant]))
        });
    }
    patterns.add_for(Input::DEF, 3, |_, _| Err("it never applies".into()));
    let body = "%x = toy.input : i32  toy.output %x : i32";
    assert_rewrites(&patterns, body, "%x = toy.constant 20 : i32  toy.output %x : i32");
}

#[test]
fn patterns_that_undo_each_other_are_a_located_error() {
    let mut patterns = algebra();
    patterns.add(|op: Add, m| {
        let lhs = op.lhs(&m);
        let mut rw = m.commit();
        let doubled = Double::emit(&mut rw, lhs);
        Ok(rw.replace([doubled]))
    });
    let body = "%x = toy.input : i32\n%y = toy.double %x : i32\ntoy.output %y : i32";
    let error = apply(&patterns, body).unwrap_err().to_string();
    assert!(error.starts_with("test.mlir:3:") && error.contains("patterns cycle"), "{error}");
}

#[test]
fn a_long_chain_collapses() {
    let chain: String = (0..20_000).map(|i| format!("%v{} = toy.neg %v{i} : i32\n", i + 1)).collect();
    let body = format!("%v0 = toy.input : i32\n{chain}toy.output %v20000 : i32");
    assert_rewrites(&algebra(), &body, "%x = toy.input : i32  toy.output %x : i32");
}
