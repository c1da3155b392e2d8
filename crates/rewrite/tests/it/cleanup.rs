//! CSE, the one-sweep clean-up, dead code and casts.

use spvlower_rewrite::{Cse, Pass, PassManager, ReconcileCasts, simplify};

use crate::{assert_same, function, parse};

#[track_caller]
fn assert_gives(pass: impl Pass + 'static, body: &str, expected: &str) {
    assert_same(&PassManager::new().then(pass).run(function(body)).unwrap(), &function(expected));
}

#[test]
fn only_equal_pure_ops_merge() {
    let body = |last_add: &str, used: &str| {
        format!(
            "%x = toy.input : i32  %y = toy.input : i32
             %a = toy.add %x, %y : i32  {last_add}  %marked = toy.add %x, %y {{mark}} : i32
             %c = toy.sub %x, %y : i32  %d = toy.sub %y, %x : i32
             %p = toy.constant 0.0 : f32  %n = toy.constant -0.0 : f32
             toy.output %a, {used}, %marked, %c, %d, %p, %n : i32, i32, i32, i32, i32, f32, f32
             toy.output %x : i32  toy.output %x : i32"
        )
    };
    assert_gives(Cse, &body("%b = toy.add %y, %x : i32", "%b"), &body("", "%a"));
}

#[test]
fn an_op_merges_into_outer_regions_but_not_into_siblings() {
    assert_gives(
        Cse,
        "%x = toy.input : i32
         toy.scope { %a = toy.neg %x : i32  toy.output %a : i32 }
         %b = toy.neg %x : i32
         toy.scope { %c = toy.neg %x : i32  toy.output %b, %c : i32, i32 }",
        "%x = toy.input : i32
         toy.scope { %a = toy.neg %x : i32  toy.output %a : i32 }
         %b = toy.neg %x : i32
         toy.scope { toy.output %b, %b : i32, i32 }",
    );
}

#[test]
fn an_op_merges_only_into_a_block_that_dominates_it() {
    let diamond = |again: &str, used: &str| {
        format!(
            "%x = toy.input : i32  %top = toy.neg %x : i32  toy.fork [^left, ^right]
             ^left: %l = toy.double %x : i32  toy.output %l : i32  toy.br ^join
             ^right: %r = toy.double %x : i32  toy.output %r : i32  toy.br ^join
             ^join: %j = toy.double %x : i32  {again}  toy.output %j, {used} : i32, i32"
        )
    };
    assert_gives(Cse, &diamond("%n = toy.neg %x : i32", "%n"), &diamond("", "%top"));
}

#[test]
fn nothing_merges_across_an_isolated_or_unknown_op() {
    let text = r#"%a = toy.constant 1 : i32  toy.output %a : i32
        toy.func @f { %b = toy.constant 1 : i32  toy.output %b : i32  toy.return }
        "other.op"() ({ %c = toy.constant 1 : i32  toy.output %c : i32 }) : () -> ()
        %unused = "other.value"() : () -> i32"#;
    assert_same(&PassManager::new().then(Cse).run(parse(text)).unwrap(), &parse(text));
}

#[test]
fn one_sweep_folds_merges_and_removes() {
    let mut m = function(
        "%x = toy.input : i32
         %one = toy.constant 1 : i32  %two = toy.constant 2 : i32  %sum = toy.add %one, %one : i32
         %a = toy.xor %x, %two : i32  %b = toy.xor %sum, %x : i32
         toy.scope { %dead = toy.input : i32 }
         toy.output %a, %b : i32, i32",
    );
    let root = m.root();
    simplify(&mut m, root);
    let expected = "%x = toy.input : i32  %two = toy.constant 2 : i32  %a = toy.xor %x, %two : i32
                    toy.output %a, %a : i32, i32";
    assert_same(&m, &function(expected));
}

#[test]
fn casts_that_end_where_they_start_go() {
    assert_gives(
        ReconcileCasts,
        "%x = toy.input : i64
         %a:2 = builtin.unrealized_conversion_cast %x : i64 to i32, i32
         %b = builtin.unrealized_conversion_cast %a#0, %a#1 : i32, i32 to f64
         %c = builtin.unrealized_conversion_cast %b : f64 to i64
         %swapped = builtin.unrealized_conversion_cast %a#1, %a#0 : i32, i32 to i64
         toy.output %c, %swapped : i64, i64",
        "%x = toy.input : i64
         %a:2 = builtin.unrealized_conversion_cast %x : i64 to i32, i32
         %swapped = builtin.unrealized_conversion_cast %a#1, %a#0 : i32, i32 to i64
         toy.output %x, %swapped : i64, i64",
    );
}

#[test]
fn a_cycle_of_casts_is_survived() {
    let text = "%a = unrealized_conversion_cast %b : i64 to i32
                %b = unrealized_conversion_cast %a : i32 to i64
                toy.output %a : i32";
    PassManager::new().then(ReconcileCasts).run(parse(text)).unwrap().verify().unwrap();
}
