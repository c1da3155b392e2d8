//! Ops, types and attributes that no dialect declares, under a tolerant parser.

use proptest::prelude::*;
use spvlower_ir::{Op, SymbolTable, Type};

use crate::limits::on_a_small_stack;
use crate::text::carrying;
use crate::*;

const CASES: &str = include_str!("files/unknown.txt");

/// Each text, with how it prints and the names of its ops.
fn cases() -> Vec<(String, String, String)> {
    let case = |paragraph: &str| {
        let (texts, ops) = paragraph.trim_end().rsplit_once("\nops: ").unwrap();
        let (text, body) = texts.split_once("\n==>\n").unwrap_or((texts, texts));
        (text.to_owned(), format!("module {{\n  {}\n}}\n", body.replace('\n', "\n  ")), ops.to_owned())
    };
    CASES.replace("\r\n", "\n").split("\n\n").skip(1).map(case).collect()
}

fn names(m: &Module) -> String {
    m.walk(m.root()).skip(1).map(|op| m.op_name(op)).collect::<Vec<_>>().join(" ")
}

fn find(m: &Module, name: &str) -> Op {
    m.walk(m.root()).find(|&op| m.op_name(op) == name).unwrap()
}

#[track_caller]
fn error(text: &str) -> String {
    try_skim(text).expect_err(text).to_string()
}

#[test]
fn unknown_ops_end_where_they_should_and_print_back() {
    for (text, printed, ops) in cases() {
        for variant in [text.replace('\n', "\r\n"), text.clone(), printed.clone()] {
            let m = skim(&variant);
            assert_eq!((m.to_string(), names(&m)), (printed.clone(), ops.clone()), "read from:\n{variant}");
        }
        assert_eq!(names(&skim(&text.replace("  ", "\t").replace(" = ", "\t=\t"))), ops);
        assert_eq!(skim(&print(&skim(&text), true, true)).to_string(), printed);
    }
}

#[test]
fn skipped_text_follows_the_values_that_it_uses() {
    let mut m = skim("%a = toy.constant 1 : i32  %b = toy.constant 2 : i32  other.op { other.use %a }");
    let (a, user) = (find(&m, "toy.constant"), find(&m, "other.op"));
    assert_eq!(m.operands(user), [m.result(a)]);
    m.replace_op(a, &[m.result(m.next_op(a).unwrap())]);
    assert_eq!(m.to_string(), "module {\n  %0 = toy.constant 2 : i32\n  other.op { other.use %0 }\n}\n");
}

#[test]
fn a_result_takes_the_type_that_a_use_states_or_implies() {
    let m = skim(
        r#""other.early"(%r#0) : (f16) -> ()
        %r:4 = other.make
        %sum = toy.add %r#1, %r#1 : i8
        toy.pack left[%r#2]"#,
    );
    let types = m.types_of(m.results(find(&m, "other.make")));
    assert_eq!(types[..], [Type::F16, Type::I8, Type::I32, Type::UNKNOWN]);
    let clash = "%r = other.make\n%a = toy.add %r, %r : i8\ntoy.pack left[%r]";
    assert!(error(clash).contains("3:1: error: 'toy.pack' needs `front` to be i32, but it is i8"));
}

#[test]
fn an_unknown_op_in_a_kernel_is_the_error_that_a_strict_parser_gives() {
    let texts = [
        "toy.func @k attributes {kernel} {\n  toy.scope { %0 = toy.ad %1 }\n  %1 = toy.constant 1 toy.return }",
        "other.module { toy.func @k attributes {kernel} { other.op } }",
        r#""toy.func"() <{sym_name = "k"}> ({ "other.op"() : () -> () }) {kernel} : () -> ()"#,
    ];
    for text in texts {
        let strict = text.replace("other.module", "module      ");
        let wanted = Registry::new().with(&toy::DIALECT).parse("test.mlir", strict).unwrap_err();
        assert_eq!(error(text), wanted.to_string());
    }
}

#[test]
fn leave_for_unregistered_dialects_still_reaches_into_kernels() {
    let mut options = ParseOptions::default();
    (options.tolerant, options.allow_unregistered) = (true, true);
    let read = |op| {
        let text = format!("toy.func @k attributes {{kernel}} {{ {op} }}");
        Registry::new().with(&toy::DIALECT).parse_with("test.mlir", text, &options).is_ok()
    };
    assert_eq!([r#""a.b"() : () -> ()"#, r#""toy.b"() : () -> ()"#, "a.b"].map(read), [true, false, false]);
}

#[test]
fn the_error_for_an_unknown_op_can_be_had_later() {
    let m = skim("toy.func @f {\n  toy.cal @f\n  \"other.op\"() : () -> ()\n}");
    let errors: Vec<_> =
        m.walk(m.root()).filter_map(|op| Some(m.unknown_op_error(op)?.to_string())).collect();
    let wanted = [
        "test.mlir:2:3: error: unknown op 'toy.cal'; did you mean 'toy.call'?",
        "test.mlir:3:3: error: unknown op 'other.op': its dialect is not registered",
    ];
    assert_eq!(errors, wanted);
}

#[test]
fn symbols_in_unknown_ops_are_listed() {
    let m = skim(
        r#"#target = #other.ref<@via :: @alias>
        other.func @host { other.launch @kernels::@"main 2" {to = #target, text = "@no"} // @comment
        }
        "other.launch"() <{kernel = [@in::@properties]}> : () -> ()
        toy.func @known attributes {ref = @not_hidden} { toy.return }"#,
    );
    let uses = m.unknown_symbol_uses(m.root());
    let mut uses: Vec<_> =
        uses.iter().map(|&(op, path)| format!("{} {}", m.op_name(op), m.show_attr(path))).collect();
    uses.sort();
    let wanted = [
        "other.func @host",
        "other.func @kernels::@\"main 2\"",
        "other.func @via::@alias",
        "other.launch @in::@properties",
    ];
    assert_eq!(uses, wanted);
}

#[test]
fn a_known_symbol_wins_over_one_that_an_unknown_op_seems_to_define() {
    let mut m = skim("other.export @f\ntoy.func @f { toy.return }\nother.global private @g(@h)");
    let mut table = SymbolTable::new(&m, m.root());
    let found = ["f", "g", "h"].map(|name| table.get(m.name(name)).map(|op| m.op_name(op).to_owned()));
    assert_eq!(found, [Some("toy.func".into()), Some("other.global".into()), None]);
    let fresh = table.fresh_name(&mut m, "g");
    assert_eq!(m.str(fresh), "g_1");
    assert!(error("other.global @g\ntoy.call @h").contains("calls nothing"));
}

#[test]
fn unknown_attributes_and_types_print_back() {
    let attributes = [
        "#toy.nonesuch<a = [1, 2]>",
        "#toy<nonesuch left>",
        "!toy.nonesuch",
        "#other.number<1> : i32",
        "\"text\" : !other.string",
        "distinct[7]<{a = 1}>",
        "sparse<[[0, 1]], [2.5]> : tensor<2x2xf32>",
        "dense<[\"a>\", \"b\"]> : tensor<2x!other.string>",
        "dense<\"a\"> : tensor<2x!other.string>",
        "dense<[1, 2]> : tensor<2x!other.quantized<i8>>",
        "vector<4x!other.pointer>",
        "memref<4xf32, #other.layout, #other.space>",
    ];
    for text in attributes.map(carrying) {
        assert_eq!(skim(&text).to_string(), text);
        Registry::new().with(&toy::DIALECT).parse("test.mlir", text).unwrap_err();
    }
    assert!(error(&carrying("#toy.edge<top>")).contains("unknown attribute or alias `#toy.edge`"));
    assert!(error(&carrying("#toy<side up>")).contains("expected a case of `toy.side`"));
}

#[test]
fn the_aliases_that_kept_text_names_are_defined_again() {
    let (file, map) = ("#file = #other.file<\"a\">\n", "#map = affine_map<(d0) -> (d0)>\n");
    let text = format!(
        "{file}#unused = 1\n!real = f32\n{map}#unit = #other.unit<#file>
        other.op #map : !real
        #late = 2
        toy.func @f attributes {{a = #other.scope<#unit>}} {{ toy.return }}"
    );
    let mut m = skim(&text);
    let unit = "#unit = #other.unit<#file>\n";
    assert!(m.to_string().starts_with(&format!("{file}!real = f32\n{map}{unit}module {{")), "{m}");
    m.erase(find(&m, "other.op"));
    assert!(m.to_string().starts_with(&format!("{file}{unit}module {{")), "{m}");
}

#[test]
fn shared_aliases_are_not_spelled_out() {
    let aliases: String = (0..1000).map(|k| format!("#a{} = #other.pair<#a{k}, #a{k}>\n", k + 1)).collect();
    let text = format!("#a0 = unit\n{aliases}module {{\n  other.op #a1000\n}}\n");
    assert_eq!(skim(&text).to_string(), text);
}

#[test]
fn malformed_text_is_a_located_error() {
    let cases = [
        ("other.op »(%a, [1]", "this bracket is never closed"),
        ("other.op { »(1 }", "this bracket is never closed"),
        ("module { other.op : tensor»<4xf32 }", "this bracket is never closed"),
        ("other.op 1»)", "this closes no bracket"),
        ("other.op »\"text\n\"", "this string does not end on its line"),
        ("other.op dense<»[1, 2] : tensor<2xi8>", "this list is not closed"),
        ("other.op :»", "expected the rest of this op"),
        ("other.op »%nowhere", "`%nowhere` is not defined here"),
        ("toy.func @f { other.br »^nowhere }", "`^nowhere` is not a block"),
        ("%0:4000000000 = »other.op", "more results than the text could use"),
        ("»retrun", "unknown op 'retrun'"),
    ];
    for (marked, message) in cases {
        let error = error(&marked.replace('»', ""));
        let place = format!("test.mlir:1:{}: error: ", marked.find('»').unwrap() + 1);
        assert!(error.starts_with(&place) && error.contains(message), "{marked}\ngave: {error}");
    }
}

#[test]
fn nesting_around_a_kernel_has_the_same_limit_and_fits_a_small_stack() {
    on_a_small_stack(|| {
        let nest = |depth, core| "other.op {\n".repeat(depth) + core + &"}".repeat(depth);
        let kernel = "toy.func @k attributes {kernel} { toy.return }";
        let m = skim(&nest(Module::DEFAULT_NESTING_LIMIT - 2, kernel));
        assert_eq!(names(&skim(&m.to_string())), names(&m));
        assert!(error(&nest(20_000, kernel)).contains("nested more than 256 deep"));
        assert_eq!(names(&skim(&nest(20_000, ""))), "other.op");
    });
}

#[test]
fn long_texts_of_every_shape_are_read() {
    let many = |piece: &str| (0..50_000).map(|k| piece.replace('K', &k.to_string())).collect::<String>();
    let texts = [
        many("%vK = other.op : i32 "),
        format!("%a = other.op other.op {} %a", many("%a,\n")),
        format!("other.op {} {{ {} %z = other.op }}", many("a "), many("%vK, ")),
        format!(
            "other.op {{ toy.func @k attributes {{kernel}} {{ toy.return }} other.op {} {} }}",
            many("a "),
            many("\n b")
        ),
        format!("other.op ({})", many("a<b ")),
        format!("toy.func @f {{ {} other.return }}", many("other.op {%vK} ^bK\n^bK: %vK = other.op\n")),
        format!("{} {}", many("other.func @fK\n"), many("toy.call @fK\n")),
    ];
    for text in texts {
        assert!(skim(&text).to_string().len() > text.len() / 2);
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn damaged_text_is_printed_or_refused_with_a_location(
        case in 0..cases().len(),
        at in any::<prop::sample::Index>(),
        removed in prop_oneof![0..6usize, Just(usize::MAX)],
        added in r#"[(){}<>\[\]%^#!@":,=/é \n0a.-]{0,3}"#,
    ) {
        let mut text = cases().swap_remove(case).0;
        let start = at.index(text.len());
        text.replace_range(start..start.saturating_add(removed).min(text.len()), &added);
        match try_skim(&text) {
            Ok(m) => prop_assert!(m.to_string().starts_with(['m', '#'])),
            Err(error) => prop_assert!(error.to_string().starts_with("test.mlir:"), "{error}"),
        }
    }
}
