//! The words that the writer makes.

use spvlower_spirv::ops::ModuleOp;
use spvlower_spirv::*;

use crate::{SAMPLES, all, instructions, parse, shader, write};

fn function(signature: &str, body: &str) -> String {
    shader(&format!("spirv.func @f{signature} \"None\" {{\n{body}\n}}"))
}

#[test]
fn constants_are_hoisted_shared_and_left_out_if_unused() {
    let words = write(&function(
        "() -> i32",
        "%a = spirv.Constant 5 : i32\n%b = spirv.Constant 5 : ui32\n%unused = spirv.Constant 6 : i32
         %sum = \"spirv.IAdd\"(%a, %b) : (i32, ui32) -> i32\nspirv.ReturnValue %sum : i32",
    ));
    assert_eq!(all(&words, Opcode::TypeInt).len(), 1);
    let [&[_, id, 5]] = all(&words, Opcode::Constant)[..] else { panic!("{words:?}") };
    assert_eq!(all(&words, Opcode::IAdd)[0][2..], [id, id]);
}

#[test]
fn a_literal_extends_its_sign_only_if_its_type_is_signed() {
    let cases: [(&str, &str, &[u32]); 5] = [
        ("-1", "i16", &[0xffff]),
        ("-1", "si16", &[0xffff_ffff]),
        ("-2", "i64", &[0xffff_fffe, 0xffff_ffff]),
        ("-0.0", "f16", &[0x8000]),
        ("0x7FC00123", "f32", &[0x7fc0_0123]),
    ];
    for (value, ty, wanted) in cases {
        let body = format!("%c = spirv.Constant {value} : {ty}\nspirv.ReturnValue %c : {ty}");
        assert_eq!(&all(&write(&function(&format!("() -> {ty}"), &body)), Opcode::Constant)[0][2..], wanted);
    }
}

#[test]
fn a_function_that_starts_with_a_selection_branches_to_it_once() {
    let body = "spirv.mlir.selection {\nspirv.BranchConditional %c, ^then, ^merge
        ^then:\nspirv.Return\n^merge:\nspirv.mlir.merge\n}\nspirv.Return";
    let words = write(&function("(%c: i1)", body));
    assert_eq!(all(&words, Opcode::Branch).len(), 1);
    assert_eq!(serialize(&crate::read(&words).unwrap()).unwrap(), words);
}

#[test]
fn two_edges_to_one_block_share_an_entry_of_its_phi_only_if_they_agree() {
    for (second, entries) in [("%a", 1), ("%b", 2)] {
        let body = format!(
            "spirv.BranchConditional %c, ^end(%a : i32), ^end({second} : i32)\n^end(%r: i32):\nspirv.ReturnValue %r : i32"
        );
        let words = write(&function("(%c: i1, %a: i32, %b: i32) -> i32", &body));
        let pairs = &all(&words, Opcode::Phi)[0][2..];
        assert_eq!(pairs.len(), 2 * entries);
        assert!(entries == 1 || (pairs[0] != pairs[2] && pairs[1] != pairs[3]));
    }
}

#[test]
fn a_block_is_written_after_the_one_that_dominates_it() {
    let body = "spirv.Branch ^first\n^second:\nspirv.ReturnValue %n : i32\n^first:\n%n = spirv.Not %a : i32\nspirv.Branch ^second";
    let words = write(&function("(%a: i32) -> i32", body));
    let place = |opcode| instructions(&words).iter().position(|each| each.1 == opcode).unwrap();
    assert!(place(Opcode::Not) < place(Opcode::ReturnValue));
}

#[test]
fn a_variable_in_a_later_block_moves_to_the_first_and_is_set_where_it_stood() {
    let body = "%one = spirv.Constant 1 : i32\nspirv.Branch ^next\n^next:
                %v = spirv.Variable init(%one) : !spirv.ptr<i32, Function>\nspirv.Return";
    let words = write(&function("()", body));
    let opcodes: Vec<_> = instructions(&words).iter().map(|each| each.1).collect();
    use Opcode::*;
    assert!(opcodes.ends_with(&[Label, Variable, Branch, Label, Store, Return, FunctionEnd]), "{opcodes:?}");
    assert_eq!(all(&words, Variable)[0].len(), 3);
}

#[test]
fn names_and_lines_are_written_only_on_request() {
    let with = |text: &str, debug| {
        let m = parse(text);
        serialize_with(&m, ModuleOp::only(&m).unwrap(), WriteOptions::default().with_debug(debug)).unwrap()
    };
    let changed = format!("\n\n{}", SAMPLES[0].replace("%total", "%other").replace("@choose", "@pick"));
    let (plain, debug) = (with(SAMPLES[0], false), with(SAMPLES[0], true));
    assert_eq!(plain, with(&changed, false));
    for opcode in [Opcode::Name, Opcode::MemberName, Opcode::Line] {
        assert!(all(&plain, opcode).is_empty() && !all(&debug, opcode).is_empty());
    }
}

#[test]
fn what_a_binary_cannot_hold_is_a_located_error() {
    let large = "!spirv.array<70000 x i32>";
    let cases = [
        (
            function("(%a: index)", "spirv.Return"),
            "2:1: error: 'spirv.func' cannot be written: SPIR-V has no type index",
        ),
        (shader("spirv.func @\"a\\00b\"() \"None\" { spirv.Return }"), "cannot hold a zero byte"),
        (
            shader("spirv.GlobalVariable @v : !spirv.ptr<!spirv.struct<S, (!spirv.struct<S>)>, Private>"),
            "holds itself",
        ),
        (
            function(
                &format!("() -> {large}"),
                &format!(
                    "%c = spirv.Constant dense<1> : tensor<70000xi32> : {large}\nspirv.ReturnValue %c : {large}"
                ),
            ),
            "SPIR-V's limit is 65535",
        ),
        ("spirv.module Logical GLSL450 {}".into(), "the pass spirv-update-vce deduces it"),
    ];
    for (text, wanted) in cases {
        let error = serialize(&parse(&text)).unwrap_err().to_string();
        assert!(error.starts_with("test.mlir:") && error.contains(wanted), "{error}");
    }
}
