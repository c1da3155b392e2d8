//! The text of a binary that is read in parts is that of the whole, or there is none.

use std::num::NonZero;

use spvlower_ir::text::PrintOptions;
use spvlower_spirv::{Listing, Opcode, ReadOptions, WriteOptions, deserialize_with, ops, serialize_with};

use crate::*;

/// Functions that each have a selection, a constant and a global of their own, and call the next. The last runs `last`.
pub fn chain(count: usize, last: &str) -> String {
    let pointer =
        "!spirv.ptr<!spirv.struct<(i32, vector<4xf32>, !spirv.array<16 x vector<2xi32>>, f32)>, Private>";
    let function = |number: usize| {
        let call = format!("%next = spirv.FunctionCall @f{}(%y) : (i32) -> i32", number + 1);
        let rest = if number + 1 < count { &call } else { last };
        format!(
            r#"spirv.GlobalVariable @g{number} : {pointer}
            spirv.func @f{number}(%x: i32) -> i32 "None" {{
              %k = spirv.Constant {number} : i32
              %g = spirv.mlir.addressof @g{number} : {pointer}
              %all = spirv.Load "Private" %g : {}
              %y = spirv.IMul %x, %k : i32
              %less = spirv.SLessThan %y, %k : i32
              spirv.mlir.selection {{
                spirv.BranchConditional %less, ^then, ^merge
              ^then:
                spirv.Store "Private" %g, %all : {0}
                spirv.Branch ^merge
              ^merge:
                spirv.mlir.merge
              }}
              {rest}
              spirv.ReturnValue %y : i32
            }}
            "#,
            &pointer["!spirv.ptr<".len()..pointer.len() - ", Private>".len()]
        )
    };
    let main = r#"spirv.SpecConstant @size = 3 : i32
        spirv.func @main() "None" { spirv.Return }
        spirv.EntryPoint "GLCompute" @main
        spirv.ExecutionMode @main "LocalSize", 1, 1, 1"#;
    shader(&((0..count).map(function).collect::<String>() + main))
}

/// With each function in a part of its own.
pub fn in_parts(words: &[u32], printing: PrintOptions, threads: usize) -> Option<String> {
    listed(words, Listing { printing, threads: NonZero::new(threads)?, ..listing() })
}

fn listing() -> Listing {
    let (reading, printing) = Default::default();
    Listing { reading, printing, threads: NonZero::<usize>::MIN, part_size: Some(1) }
}

fn listed(words: &[u32], listing: Listing) -> Option<String> {
    let mut text = Vec::new();
    listing.write("test.spv", &bytes(words), &mut text)?;
    Some(String::from_utf8(text).unwrap())
}

#[test]
fn the_text_is_the_same_in_every_form_and_on_any_number_of_threads() {
    let (source, options) = (parse(&chain(20, "")), WriteOptions::default().with_debug(true));
    let words = serialize_with(&source, ops::ModuleOp::only(&source).unwrap(), options).unwrap();
    let whole = read(&words).unwrap();
    for form in 0..8 {
        let mut printing = PrintOptions::default();
        (printing.generic, printing.locations, printing.aliases) =
            (form & 1 != 0, form & 2 != 0, form & 4 != 0);
        let text = whole.to_text(whole.root(), printing);
        assert_eq!(text.starts_with('!'), printing.aliases);
        for threads in 1..4 {
            assert_eq!(in_parts(&words, printing, threads).as_ref(), Some(&text));
        }
    }
}

#[test]
fn a_part_may_have_several_functions_but_not_all() {
    let words = write(&chain(20, ""));
    let with_size = |size| listed(&words, Listing { part_size: Some(size), ..listing() });
    assert_eq!(with_size(words.len() / 5), Some(read(&words).unwrap().to_string()));
    assert_eq!(with_size(words.len()), None);
}

#[test]
fn there_is_no_text_if_any_function_breaks_a_rule() {
    let words = write(&chain(6, ""));
    for (at, ..) in instructions(&words).into_iter().filter(|each| each.1 == Opcode::IMul) {
        let mut broken = words.clone();
        broken[at] = broken[at] & !0xffff | Opcode::FMul as u32;
        assert_eq!((in_parts(&broken, Default::default(), 2), read(&broken).is_ok()), (None, false));
    }
}

#[test]
fn the_nesting_limit_is_that_of_the_whole() {
    let words = write(&chain(3, ""));
    for nesting_limit in 0..8 {
        let mut reading = ReadOptions::default();
        reading.nesting_limit = nesting_limit;
        let whole = deserialize_with("test.spv", &bytes(&words), reading).ok().map(|m| m.to_string());
        assert_eq!(listed(&words, Listing { reading, ..listing() }), whole);
    }
}

#[test]
fn operations_on_specialization_constants_need_the_whole() {
    let operation = r#"%size = spirv.mlir.referenceof @size : i32
        %twice = spirv.SpecConstantOperation wraps "spirv.IAdd"(%size, %size) : (i32, i32) -> i32
        %sum = spirv.IAdd %twice, %y : i32"#;
    assert_eq!(in_parts(&write(&chain(3, operation)), Default::default(), 1), None);
}
