//! Building, changing and copying modules.

use proptest::prelude::*;
use proptest::sample::Index;
use spvlower_ir::*;

use crate::text::CUSTOM;
use crate::toy::*;
use crate::{assert_round_trip, parse, seeded};

fn all<T: OpView>(m: &Module) -> Vec<T> {
    m.walk(m.root()).filter_map(|op| m.cast(op)).collect()
}

#[test]
fn a_builder_infers_types_and_segments() {
    let mut m = Module::new();
    let mut b = m.builder();
    let seven = b.int_attr(Type::I32, 7);
    let x = Constant::emit(&mut b, seven);
    let sum = Add::emit(&mut b, x, x, Type::I32);
    let pack = Pack::build(&mut b, &[x, sum], Some(x), Side::Right);
    assert_eq!((pack.front(&m), pack.back(&m), m.constant_int(x)), (&[x, sum][..], Some(x), Some(7)));
    m.verify().unwrap();
    assert_round_trip(&m);
}

#[test]
fn a_built_mistake_is_an_error_and_prints_in_the_generic_form() {
    let mut m = Module::new();
    let mut b = m.builder();
    let half = b.float_attr(Type::F32, 0.5);
    let x = Constant::emit(&mut b, half);
    Add::build(&mut b, x, x, Type::I32);
    assert!(m.verify().unwrap_err().to_string().starts_with("error: 'toy.add' needs `lhs` to be i32"));
    assert!(m.to_string().contains(r#""toy.add"(%0, %0) : (f32, f32) -> i32"#), "{m}");
}

#[test]
fn the_verifier_finds_values_that_are_gone_or_foreign() {
    let text = "%0 = toy.constant 1 : i32  toy.func @f { %1 = toy.constant 2 : i32  toy.return %1 : i32 }";
    let mut m = parse(text);
    let (constants, end) = (all::<Constant>(&m), all::<Return>(&m)[0].op());
    m.erase(constants[1].op());
    assert!(m.verify().unwrap_err().to_string().contains("is no longer defined"));
    m.set_operand(end, 0, constants[0].result(&m));
    assert!(m.verify().unwrap_err().to_string().contains("comes from outside its function"));
}

#[test]
fn erasing_an_op_releases_what_its_regions_used() {
    let mut m = parse("%0 = toy.constant 1 : i32  toy.scope { toy.scope { %1 = toy.add %0, %0 : i32 } }");
    let (x, scope) = (all::<Constant>(&m)[0].result(&m), all::<Scope>(&m)[0].op());
    assert!(m.uses(x).count() == 2 && m.is_removable(scope));
    m.erase(scope);
    assert!(!m.is_used(x));
    assert_eq!(m.to_string(), "module {\n  %0 = toy.constant 1 : i32\n}\n");
}

#[test]
fn a_block_can_be_split_and_given_arguments() {
    let mut m =
        parse("toy.func @f { %0 = toy.constant 1 : i32  %1 = toy.add %0, %0 : i32  toy.return %1 : i32 }");
    let (body, x, add) = (all::<Func>(&m)[0].body(&m), all::<Constant>(&m)[0].result(&m), all::<Add>(&m)[0]);
    let (head, tail) = (m.entry(body).unwrap(), m.add_block(body, &[Type::F32, Type::I32]));
    m.retain_args(tail, |position| position == 1);
    m.move_ops(add.op(), Cursor::End(tail));
    m.replace_uses(x, m.args(tail)[0]);
    Branch::build(&mut Builder::new(&mut m, Cursor::End(head), Loc::UNKNOWN), &[x], tail);
    let expected = "toy.func @f { %0 = toy.constant 1 : i32  toy.br ^b(%0 : i32)
                    ^b(%x: i32): %1 = toy.add %x, %x : i32  toy.return %1 : i32 }";
    assert_eq!(m.to_string(), parse(expected).to_string());
}

#[test]
fn a_copy_stands_without_its_original() {
    let mut m = parse(CUSTOM);
    // One mapping serves for all, as it would for the copies of an unrolled loop.
    let mut mapping = Mapping::default();
    for op in m.ops(m.body(m.root()).unwrap()).collect::<Vec<_>>() {
        let first = m.clone_op(op, Cursor::Before(op), &mut mapping);
        m.clone_op(op, Cursor::Before(op), &mut mapping);
        m.erase(op);
        m.erase(first);
    }
    m.verify().unwrap();
    assert_eq!(m.to_string(), CUSTOM);
}

#[test]
fn a_copy_uses_mapped_values_and_keeps_the_others() {
    let mut m = parse("%0:3 = \"a.b\"() : () -> (i32, i32, i32)  %1 = toy.add %0#0, %0#1 : i32");
    let add = all::<Add>(&m)[0];
    let values: Values = m.results(m.prev_op(add.op()).unwrap()).iter().collect();
    let mut mapping = Mapping::default();
    mapping.insert(values[0], values[2]);
    let copy = m.clone_op(add.op(), Cursor::Before(add.op()), &mut mapping);
    assert_eq!((m.operands(copy), mapping.get(add.sum(&m))), (&[values[2], values[1]][..], m.result(copy)));
}

#[test]
fn fresh_symbol_names_avoid_those_in_the_table() {
    let mut m = parse("toy.func @f { toy.return }  toy.func @f_1 { toy.return }");
    let mut table = SymbolTable::new(&m, m.root());
    let names = ["f", "g"].map(|stem| table.fresh_name(&mut m, stem));
    assert_eq!(names.map(|name| m.str(name)), ["f_2", "g"]);
}

/// The ops of one block, each with its operands, kept the slow and obvious way.
type Model = Vec<(Op, Vec<Value>)>;

fn edit(m: &mut Module, model: &mut Model, kind: u8, [first, second]: [Index; 2]) {
    let (at, other) = (first.index(model.len()), second.get(model).0);
    let (op, value) = (model[at].0, m.result(other));
    let mut redirect = |old| {
        model
            .iter_mut()
            .flat_map(|entry| &mut entry.1)
            .filter(|each| **each == old)
            .for_each(|each| *each = value)
    };
    match kind {
        0 => {
            let new = Add::build(&mut Builder::before(m, op), value, value, Type::I32).op();
            model.insert(at, (new, vec![value; 2]));
        }
        1 if op != other => {
            redirect(m.result(op));
            m.replace_op(op, &[value]);
            model.remove(at);
        }
        2 if op != other => {
            m.place(op, Cursor::after(m, other));
            let entry = model.remove(at);
            model.insert(model.iter().position(|entry| entry.0 == other).unwrap() + 1, entry);
        }
        3 => {
            model[at].1 = vec![value; 1 + at % 3];
            m.set_operands(op, &model[at].1);
        }
        _ => {
            m.set_operand(op, 0, value);
            model[at].1[0] = value;
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn lists_of_ops_and_uses_follow_any_edits(edits in prop::collection::vec((0..5u8, any::<[Index; 2]>()), 0..60)) {
        let mut m = parse("%0 = toy.add %0, %0 : i32");
        let block = m.body(m.root()).unwrap();
        let snapshot = |m: &Module| m.ops(block).map(|op| (op, m.operands(op).to_vec())).collect::<Model>();
        let mut model = snapshot(&m);
        for (kind, choices) in edits {
            edit(&mut m, &mut model, kind, choices);
            prop_assert_eq!(&snapshot(&m), &model);
            let backwards = std::iter::successors(m.last_op(block), |&op| m.prev_op(op));
            prop_assert!(backwards.eq(model.iter().rev().map(|entry| entry.0)));
            for value in model.iter().map(|entry| m.result(entry.0)) {
                let count = model.iter().flat_map(|entry| &entry.1).filter(|&&each| each == value).count();
                prop_assert_eq!(m.uses(value).count(), count);
                prop_assert!(m.uses(value).all(|each| m.operands(each.user)[each.index] == value));
            }
        }
    }
}

#[test]
fn a_placeholder_that_is_defined_keeps_its_users() {
    let mut m = Module::new();
    let later = m.placeholder(Type::NONE);
    let mut b = m.builder();
    let seven = b.int_attr(Type::I32, 7);
    let constant = Constant::build(&mut b, seven).op();
    Add::build(&mut b, later, later, Type::I32);
    m.define_placeholder(later, constant);
    assert_eq!((m.result(constant), m.constant_int(later), m.uses(later).count()), (later, Some(7), 2));
    m.verify().unwrap();
    assert_round_trip(&m);
}
