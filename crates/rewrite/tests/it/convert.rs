//! The conversion driver, on a conversion that splits each `i64` into two `i32`s.

use spvlower_ir::{Module, Op, Result, Type, Types, Values};
use spvlower_rewrite::convert::{self, Legality, TypeConverter};
use spvlower_rewrite::{NoMatch, Outcome, PassManager, ReconcileCasts};

use crate::toy::*;
use crate::{assert_same, function};

/// An `i64` is two words, an `i1` nothing at all, and an `f64` is refused.
#[derive(Default)]
struct Split {
    asked: Vec<Type>,
}

impl TypeConverter for Split {
    fn convert_type(&mut self, _: &mut Module, ty: Type) -> Result<Types, NoMatch> {
        self.asked.push(ty);
        match ty {
            Type::I64 => Ok(Types::from_elem(Type::I32, 2)),
            Type::I1 => Ok(Types::new()),
            Type::F64 => Err("f64 is too wide".into()),
            _ => Ok(Types::from_elem(ty, 1)),
        }
    }
}

type Matcher<'a> = convert::Matcher<'a, Split>;
type Patterns = convert::Patterns<Split>;

fn split_input(op: Input, mut m: Matcher<'_>) -> Outcome {
    let types = Types::from_slice(m.convert_type(m.type_of(op.result(&m)))?);
    let mut rw = m.commit();
    let words: Values = types.into_iter().map(|ty| Input::emit(&mut rw.builder(), ty)).collect();
    Ok(rw.replace(words))
}

fn split_xor(op: Xor, m: Matcher<'_>) -> Outcome {
    let mut rw = m.commit();
    let [lhs, rhs] = [op.lhs(&rw), op.rhs(&rw)].map(|old| rw.values(old));
    let words: Values = lhs.into_iter().zip(rhs).map(|(a, b)| Xor::emit(&mut rw.builder(), a, b)).collect();
    Ok(rw.replace(words))
}

fn all_words(rw: &mut convert::Rewriter<'_, Split>) -> Values {
    Values::from_slice(rw.operands(rw.op())).into_iter().flat_map(|old| rw.values(old)).collect()
}

fn split_output(_: Output, m: Matcher<'_>) -> Outcome {
    let mut rw = m.commit();
    let words = all_words(&mut rw);
    Output::build(&mut rw.builder(), &words);
    Ok(rw.done())
}

fn split_branch(op: Branch, m: Matcher<'_>) -> Outcome {
    let mut rw = m.commit();
    let (words, to) = (all_words(&mut rw), op.to(&rw));
    rw.convert_signature(to);
    Branch::build(&mut rw.builder(), &words, to);
    Ok(rw.done())
}

fn inline_scope(op: Scope, m: Matcher<'_>) -> Outcome {
    let body = m.body(op.op()).ok_or("it has no body")?;
    let mut rw = m.commit();
    rw.inline(body);
    Ok(rw.done())
}

/// Stands `x ^ x` for the op, in source terms.
fn substitute_xor(op: Double, m: Matcher<'_>) -> Outcome {
    let input = op.input(&m);
    let mut rw = m.commit();
    let xor = Xor::emit(&mut rw.builder(), input, input);
    Ok(rw.substitute([xor]))
}

fn all() -> Patterns {
    let mut patterns = Patterns::new();
    patterns.add(split_input).add(split_xor).add(split_output).add(split_branch);
    patterns.add(inline_scope).add(substitute_xor);
    patterns
}

fn full(m: &Module, op: Op) -> Legality {
    if m.is::<Func>(op) || m.is::<Return>(op) || m.is::<Fork>(op) {
        Legality::Legal
    } else {
        Legality::Illegal
    }
}

fn partial(_: &Module, _: Op) -> Legality {
    Legality::Optional
}

fn apply(patterns: &Patterns, legality: fn(&Module, Op) -> Legality, mut m: Module) -> Result<Module> {
    let root = m.root();
    patterns.apply(&mut m, root, &mut Split::default(), legality).map(|()| m)
}

fn refusal(patterns: &Patterns, body: &str) -> Vec<String> {
    let error = apply(patterns, full, function(body)).unwrap_err();
    error.diagnostics().iter().map(ToString::to_string).collect()
}

const WIDE: &str = "%x = toy.input : i64  %flag = toy.input : i1
    %y = toy.xor %x, %x : i64
    toy.output %flag, %y : i1, i64";
const NARROW: &str = "%x0 = toy.input : i32  %x1 = toy.input : i32
    %y0 = toy.xor %x0, %x0 : i32  %y1 = toy.xor %x1, %x1 : i32
    toy.output %y0, %y1 : i32, i32";

#[test]
fn a_value_becomes_several_or_none_with_no_casts() {
    assert_same(&apply(&all(), full, function(WIDE)).unwrap(), &function(NARROW));
}

#[test]
fn the_converter_is_asked_once_for_each_type() {
    let (mut m, mut split) = (function(WIDE), Split::default());
    let root = m.root();
    all().apply(&mut m, root, &mut split, full).unwrap();
    assert_eq!(split.asked, [Type::I64, Type::I1]);
}

#[test]
fn a_partial_conversion_leaves_casts_at_its_borders() {
    let mut patterns = Patterns::new();
    patterns.add(split_xor);
    let body = "%x = toy.input : i64  %y = toy.input : i64  %a = toy.xor %x, %y : i64  toy.output %a : i64
                %n = toy.input : i32  %b = toy.xor %n, %n : i32  toy.output %b : i32";
    let expected = "%x = toy.input : i64  %y = toy.input : i64
        %xs:2 = builtin.unrealized_conversion_cast %x : i64 to i32, i32
        %ys:2 = builtin.unrealized_conversion_cast %y : i64 to i32, i32
        %a0 = toy.xor %xs#0, %ys#0 : i32  %a1 = toy.xor %xs#1, %ys#1 : i32
        %a = builtin.unrealized_conversion_cast %a0, %a1 : i32, i32 to i64
        toy.output %a : i64
        %n = toy.input : i32  %b = toy.xor %n, %n : i32  toy.output %b : i32";
    assert_same(&apply(&patterns, partial, function(body)).unwrap(), &function(expected));
}

#[test]
fn partial_conversions_in_any_order_add_up_to_the_full_one() {
    let mut steps = [Patterns::new(), Patterns::new(), Patterns::new()];
    steps[0].add(split_input);
    steps[1].add(split_xor);
    steps[2].add(split_output);
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let m = order.iter().fold(function(WIDE), |m, &step| apply(&steps[step], partial, m).unwrap());
        assert_same(&PassManager::new().then(ReconcileCasts).run(m).unwrap(), &function(NARROW));
    }
}

#[test]
fn block_arguments_are_converted_and_definitions_visited_first() {
    let body = "toy.br ^start
        ^loop(%a: i64, %flag: i1): %b = toy.xor %a, %x : i64  toy.br ^loop(%b, %flag : i64, i1)
        ^start: %x = toy.input : i64  %f = toy.input : i1  toy.br ^loop(%x, %f : i64, i1)
        ^unreachable: %u = toy.input : i64";
    let expected = "toy.br ^start
        ^loop(%a0: i32, %a1: i32): %b0 = toy.xor %a0, %x0 : i32  %b1 = toy.xor %a1, %x1 : i32
          toy.br ^loop(%b0, %b1 : i32, i32)
        ^start: %x0 = toy.input : i32  %x1 = toy.input : i32  toy.br ^loop(%x0, %x1 : i32, i32)
        ^unreachable: %u0 = toy.input : i32  %u1 = toy.input : i32";
    assert_same(&apply(&all(), full, function(body)).unwrap(), &function(expected));
}

#[test]
fn an_inlined_block_takes_along_the_ops_that_stay() {
    let body = "%x = toy.input : i32
        toy.scope { %n = toy.neg %x : i32  toy.scope { %y = toy.double %n : i32  toy.output %y : i32 } }";
    let expected =
        "%x = toy.input : i32  %n = toy.neg %x : i32  %y = toy.xor %n, %n : i32  toy.output %y : i32";
    assert_same(&apply(&all(), partial, function(body)).unwrap(), &function(expected));
}

#[test]
fn substituted_ops_are_converted_in_turn() {
    let body = "%x = toy.input : i64  %y = toy.double %x : i64  toy.output %y : i64";
    assert_same(&apply(&all(), full, function(body)).unwrap(), &function(NARROW));
}

#[test]
fn substitution_without_end_is_an_error_even_if_it_branches() {
    let mut patterns = all();
    patterns.add(|op: Xor, m| {
        let lhs = op.lhs(&m);
        let mut rw = m.commit();
        let once = Double::emit(&mut rw.builder(), lhs);
        let twice = Double::emit(&mut rw.builder(), once);
        Ok(rw.substitute([twice]))
    });
    let errors = refusal(&patterns, WIDE);
    assert!(errors.len() == 1 && errors[0].contains("keep substituting"), "{errors:?}");
}

#[test]
fn every_failure_is_reported_with_each_reason() {
    let mut patterns = all();
    patterns.add(|_: Sub, _| Err("the second reason".into())).add(|_: Sub, _| Err("the first reason".into()));
    let errors = refusal(&patterns, "%x = toy.input : i32\n%a = toy.neg %x : i32\n%b = toy.sub %x, %x : i32");
    assert_eq!(errors.len(), 2, "{errors:?}");
    assert!(errors[0].starts_with("test.mlir:3:") && errors[0].contains("'toy.neg'"), "{errors:?}");
    assert!(errors[1].starts_with("test.mlir:4:"), "{errors:?}");
    assert!(errors[1].contains("converted: the first reason") && errors[1].contains("the second reason"));
}

#[test]
fn a_refused_type_is_reported_once_where_it_first_appears() {
    let errors = refusal(&all(), "%x = toy.input : f64\n%y = toy.xor %x, %x : f64\ntoy.output %y : f64");
    assert_eq!(errors.len(), 1, "{errors:?}");
    assert!(errors[0].starts_with("test.mlir:2:") && errors[0].contains("f64 is too wide"), "{errors:?}");
}

#[test]
fn a_pattern_that_loses_a_result_is_an_error() {
    let mut patterns = all();
    patterns.add(|_: Xor, m| Ok(m.commit().done()));
    assert!(refusal(&patterns, WIDE)[0].contains("no replacement"));
}
