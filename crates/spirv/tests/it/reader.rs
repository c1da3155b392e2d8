//! What the reader makes of sound binaries.

use spvlower_ir::text::PrintOptions;
use spvlower_spirv::ops::ModuleOp;
use spvlower_spirv::*;

use crate::{SAMPLES, all, binary, bytes, parse, read, shader, write};

fn text_of(words: &[u32]) -> String {
    read(words).unwrap().to_string()
}

#[test]
fn a_binary_comes_back_the_same_through_any_form_of_text() {
    for sample in SAMPLES {
        let words = write(&text_of(&write(sample)));
        assert_eq!(words.len(), write(sample).len());
        let m = read(&words).unwrap();
        for (generic, aliases) in [(false, false), (false, true), (true, false)] {
            let mut options = PrintOptions::default();
            (options.generic, options.aliases) = (generic, aliases);
            assert_eq!(write(&m.to_text(m.root(), options)), words);
        }
    }
}

#[test]
fn byte_order_changes_nothing() {
    let words = write(SAMPLES[0]);
    assert_eq!(text_of(&Vec::from_iter(words.iter().map(|word| word.swap_bytes()))), text_of(&words));
}

#[test]
fn constructs_are_lifted_but_for_one_that_breaks_out_of_its_loop() {
    let words = write(SAMPLES[0]);
    let counts = |text: String| {
        [
            "mlir.loop control(DontUnroll)",
            "mlir.selection control(DontFlatten)",
            "LoopMerge",
            "SelectionMerge",
        ]
        .map(|op| text.matches(op).count())
    };
    assert_eq!(counts(text_of(&words)), [1, 1, 0, 1]);
    let mut options = ReadOptions::default();
    options.structurize = false;
    let flat = deserialize_with("test.spv", &bytes(&words), options).unwrap();
    assert_eq!(counts(flat.to_string()), [0, 0, 1, 2]);
    assert_eq!(text_of(&serialize(&flat).unwrap()), text_of(&words));
}

#[test]
fn lines_become_locations_and_come_back() {
    let with_lines = |m: &spvlower_ir::Module| {
        serialize_with(m, ModuleOp::only(m).unwrap(), WriteOptions::default().with_debug(true)).unwrap()
    };
    let body = "spirv.func @f(%a: i32) -> i32 \"None\" {
        %n = spirv.Not %a : i32 loc(\"a.c\":7:3)\nspirv.ReturnValue %n : i32 loc(\"b.c\":9:1)\n} loc(\"a.c\":6:1)";
    let words = with_lines(&parse(&shader(body)));
    assert_eq!(Vec::from_iter(all(&words, Opcode::Line).iter().map(|line| line[1])), [6, 7, 9]);
    assert_eq!(with_lines(&read(&words).unwrap()), words);
}

#[test]
fn any_name_survives_text() {
    for name in [&b"a \"b\"\n\\ {"[..], b"\xff\xfe", b"unnamed.4", "größe".as_bytes(), &[b'x'; 999]] {
        let mut string = name.to_vec();
        string.resize(name.len() / 4 * 4 + 4, 0);
        let string: Vec<_> = string.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let names = [2, 4, 5].map(|id| [&[id], &string[..]].concat());
        let declarations: [(_, &[u32]); 5] = [
            (Opcode::TypeBool, &[1]),
            (Opcode::TypeStruct, &[2, 1]),
            (Opcode::TypePointer, &[3, 6, 2]),
            (Opcode::Variable, &[3, 4, 6]),
            (Opcode::Variable, &[3, 5, 6]),
        ];
        let words = binary(6, names.iter().map(|name| (Opcode::Name, &name[..])).chain(declarations));
        let again = write(&text_of(&words));
        assert_eq!(Vec::from_iter(all(&again, Opcode::Name).iter().map(|name| &name[1..])), [&string[..]; 3]);
    }
}

/// A function of `count` selections, each inside the last or after it.
fn selections(count: u32, nested: bool) -> Vec<u32> {
    let mut body = vec![
        (Opcode::TypeVoid, vec![1]),
        (Opcode::TypeBool, vec![2]),
        (Opcode::TypeFunction, vec![3, 1, 2]),
        (Opcode::Function, vec![1, 4, 0, 3]),
        (Opcode::FunctionParameter, vec![2, 5]),
        (Opcode::Label, vec![6]),
    ];
    let close = |merge| [(Opcode::Branch, vec![merge]), (Opcode::Label, vec![merge])];
    let merges = (0..count).map(|at| 8 + 2 * at);
    for merge in merges.clone() {
        body.push((Opcode::SelectionMerge, vec![merge, 0]));
        body.extend([
            (Opcode::BranchConditional, vec![5, merge - 1, merge]),
            (Opcode::Label, vec![merge - 1]),
        ]);
        body.extend(close(merge).into_iter().filter(|_| !nested));
    }
    body.extend(merges.rev().filter(|_| nested).flat_map(close));
    body.extend([(Opcode::Return, vec![]), (Opcode::FunctionEnd, vec![])]);
    binary(8 + 2 * count, body.iter().map(|(opcode, operands)| (*opcode, &operands[..])))
}

#[test]
fn long_and_deep_control_flow_is_read_and_what_is_too_deep_stays_flat() {
    for (count, nested, lifted) in [(3000, false, 3000), (1000, true, 240)] {
        let text = text_of(&selections(count, nested));
        assert_eq!(text.matches("spirv.mlir.selection").count(), lifted);
        assert_eq!(all(&write(&text), Opcode::SelectionMerge).len(), count as usize);
    }
}

#[test]
fn types_and_constants_that_share_their_parts_do_not_explode_in_text() {
    let mut body = vec![(Opcode::TypeInt, vec![1, 32, 0]), (Opcode::Constant, vec![1, 2, 7])];
    for ty in (3..123).step_by(2) {
        body.push((Opcode::TypeStruct, vec![ty, ty - 2, ty - 2]));
        body.push((Opcode::ConstantComposite, vec![ty, ty + 1, ty - 1, ty - 1]));
    }
    // Twenty structs that all point to each other.
    let (structs, pointers) = (200..220, 300..320);
    body.extend(
        structs.clone().map(|id| (Opcode::TypeStruct, [id].into_iter().chain(pointers.clone()).collect())),
    );
    body.extend(
        pointers.clone().zip(structs).map(|(id, pointee)| (Opcode::TypePointer, vec![id, 5349, pointee])),
    );
    let words = binary(320, body.iter().map(|(opcode, operands)| (*opcode, &operands[..])));
    assert!(text_of(&words).len() < 4 << 20);
}

#[test]
fn instructions_with_one_number_in_two_sets_stay_apart() {
    let string = |text: &str| -> Vec<u32> {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize(text.len() / 4 * 4 + 4, 0);
        bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    };
    let [printf, glsl, format] = [(1, "NonSemantic.DebugPrintf"), (2, "GLSL.std.450"), (3, "a")]
        .map(|(id, name)| [vec![id], string(name)].concat());
    let words = binary(
        12,
        [
            (Opcode::ExtInstImport, &printf[..]),
            (Opcode::ExtInstImport, &glsl),
            (Opcode::String, &format),
            (Opcode::TypeVoid, &[4]),
            (Opcode::TypeFloat, &[5, 32]),
            (Opcode::TypeFunction, &[6, 5, 5]),
            (Opcode::Function, &[5, 7, 0, 6]),
            (Opcode::FunctionParameter, &[5, 8]),
            (Opcode::Label, &[9]),
            (Opcode::ExtInst, &[4, 10, 1, 1, 3]),
            (Opcode::ExtInst, &[5, 11, 2, 1, 8]),
            (Opcode::ReturnValue, &[11]),
            (Opcode::FunctionEnd, &[]),
        ],
    );
    assert!(text_of(&words).contains("spirv.GL.Round"), "{}", text_of(&words));
}
