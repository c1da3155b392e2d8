//! Whatever is printed reads back the same, and no text makes the parser or the printer panic.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use spvlower_ir::{AffineMap, AffineNode, AffineOp, Attr, AttrKind, FloatKind, Location, Module};

use crate::text::{CUSTOM, GENERIC, attributes, carrying};
use crate::*;

fn carried(m: &Module) -> Attr {
    m.attr(m.root(), "a.x").unwrap()
}

/// A new module that has read the printed form of the attribute that `make` makes.
fn reread(make: impl FnOnce(&mut Module) -> Attr) -> Module {
    let mut m = Module::new();
    let attr = make(&mut m);
    m.set_attr(m.root(), "a.x", attr);
    parse(&m.to_string())
}

fn joined(items: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    vec(items, 0..3).prop_map(|items| items.join(", "))
}

/// Types in their printed spelling.
fn types() -> impl Strategy<Value = String> {
    let scalars = [
        "index",
        "i1",
        "i24",
        "si8",
        "ui64",
        "bf16",
        "f32",
        "f8E5M2",
        "complex<f32>",
        "vector<2x[4]xi8>",
        "!a.b<c>",
    ];
    select(scalars.to_vec()).prop_map(String::from).prop_recursive(4, 16, 3, |inner| {
        let shape = select(vec!["", "*x", "0x", "?x3x"]);
        prop_oneof![
            joined(inner.clone()).prop_map(|parts| format!("tuple<{parts}>")),
            (joined(inner.clone()), inner.clone())
                .prop_map(|(inputs, last)| format!("({inputs}) -> (i1, {last})")),
            (shape, inner).prop_map(|(shape, element)| format!("memref<{shape}{element}, 3>")),
        ]
    })
}

/// Attributes of every kind inside arrays and dictionaries.
fn nested_attributes() -> impl Strategy<Value = String> {
    let leaves = select(attributes().map(|(written, _)| written.to_owned()).collect::<Vec<_>>());
    prop_oneof![leaves, types()].prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            joined(inner.clone()).prop_map(|elements| format!("[{elements}]")),
            (inner.clone(), inner).prop_map(|(first, second)| format!("{{z = {first}, \"a b\" = {second}}}")),
        ]
    })
}

/// An op that defines `%new` and uses `%old`. In one with a body, `%new` is an argument of that.
#[derive(Clone, Debug)]
enum Node {
    Leaf(String),
    Holder(&'static str, Vec<Node>, &'static str),
}

fn ops() -> impl Strategy<Value = Vec<Node>> {
    let leaves = prop_oneof![
        Just("%new = toy.add %old, %old edges<top> : i32  toy.pack left[%new, %old] and %old".to_owned()),
        (nested_attributes(), types())
            .prop_map(|(attr, ty)| format!("%new:2 = \"a.b\"(%old) {{x = {attr}}} : (i32) -> (i32, {ty})")),
    ];
    let tree = leaves.prop_map(Node::Leaf).prop_recursive(4, 24, 4, |inner| {
        let holders = select(vec![
            ("toy.scope { ^b(%new: i32):", "}"),
            ("\"a.c\"() ({}, { ^b(%new: i32):", "}) : () -> ()"),
            ("toy.sealed %old : i32 { ^b(%new: i32):", "}"),
        ]);
        (holders, vec(inner, 0..4)).prop_map(|((open, close), body)| Node::Holder(open, body, close))
    });
    vec(tree, 0..4)
}

/// Appends `nodes` to `text`, each using the latest value in scope. A value is named after its position.
fn write_ops(nodes: &[Node], mut old: usize, text: &mut String) {
    for node in nodes {
        let new = text.len();
        let named =
            |op: &str| op.replace("%old", &format!("%v{old}")).replace("%new", &format!("%v{new}")) + "\n";
        match node {
            Node::Leaf(op) => {
                *text += &named(op);
                old = new;
            }
            Node::Holder(open, body, close) => {
                *text += &named(open);
                write_ops(body, new, text);
                *text += close;
            }
        }
    }
}

/// A map of one dimension and one symbol, each of whose operators takes any two earlier nodes.
fn affine_maps() -> impl Strategy<Value = AffineMap> {
    use AffineOp::*;
    let steps = vec((select(vec![Add, Add, Mul, Mod, FloorDiv, CeilDiv]), any::<[Index; 2]>()), 1..7);
    (-9..9i64, steps).prop_map(|(constant, steps)| {
        let mut map = AffineMap::new(1, 1);
        let mut last = 0;
        for leaf in [
            AffineNode::Dim(0),
            AffineNode::Symbol(0),
            AffineNode::Constant(-1),
            AffineNode::Constant(constant),
        ] {
            last = map.add_node(leaf);
        }
        for (op, [lhs, rhs]) in steps {
            last = map.add_node(AffineNode::Binary(op, lhs.index(last + 1), rhs.index(last + 1)));
        }
        map.add_result(last);
        map
    })
}

/// Either `text` is refused at some place, or it prints and reads back.
fn assert_survives(text: &str) {
    match try_parse(text) {
        Ok(m) => assert_round_trip(&m),
        Err(error) => assert!(matches!(error.diagnostics()[0].location, Location::Text { .. }), "{error}"),
    }
}

fn samples() -> Vec<String> {
    attributes().map(|(written, _)| carrying(written)).chain([CUSTOM.into(), GENERIC.into()]).collect()
}

#[test]
fn text_that_is_cut_anywhere_is_read_or_refused() {
    for text in samples() {
        text.char_indices().for_each(|(end, _)| assert_survives(&text[..end]));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn types_print_as_they_are_written(ty in types()) {
        prop_assert_eq!(parse(&carrying(&ty)).to_string(), carrying(&ty));
    }

    #[test]
    fn modules_read_back(nodes in ops()) {
        let mut text = "%v0 = toy.constant 1 : i32\n".to_owned();
        write_ops(&nodes, 0, &mut text);
        assert_round_trip(&parse(&text));
    }

    #[test]
    fn floats_keep_their_bits(name in select(vec!["f16", "bf16", "tf32", "f32", "f64", "f8E4M3FNUZ"]), bits: u64) {
        let kind = FloatKind::from_name(name).unwrap();
        let bits = bits >> (64 - kind.width());
        let m = reread(|m| {
            let ty = m.float_type(kind);
            m.elements_attr(ty, &[bits])
        });
        prop_assert_eq!(&m.as_elements(carried(&m)).unwrap()[..], [bits]);
    }

    #[test]
    fn integers_keep_their_bits(width in 1..=64u32, elements in vec(any::<u64>(), 4)) {
        let m = reread(|m| {
            let element = m.int_type(width);
            let ty = m.vector_type(&[2, 2], element);
            m.elements_attr(ty, &elements)
        });
        let read = m.as_elements(carried(&m)).unwrap();
        prop_assert!(read.iter().cycle().zip(elements).all(|(read, given)| (read ^ given) << (64 - width) == 0));
    }

    #[test]
    fn names_stay_text(name: String) {
        let m = reread(|m| {
            let name = m.name(&name);
            m.intern_attr(AttrKind::Symbol(name, Default::default()))
        });
        prop_assert!(matches!(*m.attr_kind(carried(&m)), AttrKind::Symbol(read, _) if m.str(read) == name));
    }

    #[test]
    fn affine_maps_keep_their_meaning(map in affine_maps(), dim in -20..20i64, symbol in 1..9i64) {
        let value = |map: &AffineMap| map.evaluate(&[Some(dim), Some(symbol)], Some, |op, a, b| op.apply(a?, b?));
        let m = reread(|m| m.to_attr(map.clone()));
        prop_assert_eq!(value(m.as_affine_map(carried(&m)).unwrap()), value(&map));
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn text_that_is_mutated_is_read_or_refused(
        sample in prop_oneof![select(samples()), select(vec![CUSTOM.to_owned(), GENERIC.to_owned()])],
        edits in vec((any::<Index>(), 0..6usize, "[\\[\\](){}<>%^#!@\"\\\\:,=?*x0-9a. \n\0é-]{0,2}"), 1..3),
    ) {
        let mut text = sample;
        for (at, removed, inserted) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + removed), &inserted);
        }
        assert_survives(&text);
    }
}
