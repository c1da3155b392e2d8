//! Cutting a module into parts, and copying them.

use spvlower_ir::Module;
use spvlower_ir::parts::{Part, PartCopier};

use crate::parse;

/// A function for each list of callees. They are called `@f0` and so on.
fn functions(callees: &[&[usize]]) -> Module {
    let function = |(number, callees): (usize, &&[usize])| {
        let calls: String = callees.iter().map(|callee| format!("toy.call @f{callee}\n")).collect();
        format!("toy.func @f{number} {{\n{calls}toy.return\n}}\n")
    };
    parse(&callees.iter().enumerate().map(function).collect::<String>())
}

fn sizes(m: &Module, least_size: usize) -> Vec<usize> {
    Part::cut(m, least_size).iter().map(Part::size).collect()
}

#[test]
fn no_name_crosses_a_cut_in_either_direction() {
    assert_eq!(sizes(&functions(&[&[], &[], &[]]), 1), [2, 2, 2]);
    assert_eq!(sizes(&functions(&[&[2], &[], &[], &[]]), 1), [7, 2]);
    assert_eq!(sizes(&functions(&[&[], &[], &[], &[1]]), 1), [2, 7]);
    assert_eq!(sizes(&functions(&[&[2], &[], &[], &[1], &[4]]), 1), [10, 3]);
}

#[test]
fn the_last_part_is_large_enough_too() {
    assert_eq!(sizes(&functions(&[&[][..]; 5]), 4), [4, 6]);
    assert_eq!(sizes(&functions(&[&[][..]; 5]), 100), [10]);
}

#[test]
fn a_root_with_more_than_symbols_is_not_cut() {
    assert!(sizes(&parse("%c = toy.constant 1 : i32\ntoy.func @f { toy.return }"), 1).is_empty());
}

#[test]
fn a_copy_is_its_part_even_where_a_use_comes_before_its_definition() {
    let function = |name: &str| {
        format!(
            "toy.func @{name} {{
               toy.br ^second
             ^first(%x: i32):
               %sum = toy.add %x, %late edges<top> : i32
               toy.scope {{ %inner = toy.add %sum, %late : i32 }}
               toy.fork [^first_again, ^second]
             ^first_again:
               toy.return %sum, %x : i32, i32
             ^second:
               %late = toy.constant 7 : i32
               toy.br ^first(%late : i32)
             }}\n"
        )
    };
    let module = |body: String| parse(&format!("module attributes {{test.mark}} {{\n{body}}}"));
    let whole = module(function("a") + &function("b") + &function("c"));
    let (parts, mut copier) = (Part::cut(&whole, 1), PartCopier::new(&whole));
    for (position, name) in [(2, "c"), (0, "a"), (1, "b")] {
        let copy = copier.copy(&parts[position]);
        copy.verify().unwrap();
        assert_eq!(copy.to_string(), module(function(name)).to_string());
    }
}
