//! Text in both forms: what is read, what is written, and where errors point.

use spvlower_ir::text::{ParseOptions, PrintOptions};
use spvlower_ir::{Location, Registry};

use crate::*;

pub const CUSTOM: &str = include_str!("files/custom.mlir");
pub const GENERIC: &str = include_str!("files/generic.mlir");

/// Each attribute of the file, with how it prints.
pub fn attributes() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("files/attributes.txt").lines().skip(1).filter(|line| !line.is_empty());
    lines.map(|line| line.split_once(" ==> ").unwrap_or((line, line)))
}

/// An op that carries an attribute.
pub fn carrying(attribute: &str) -> String {
    format!("module attributes {{a.x = {attribute}}} {{\n}}\n")
}

#[test]
fn each_form_prints_as_either() {
    for text in [CUSTOM, GENERIC] {
        let m = parse(text);
        assert_eq!(m.to_string(), CUSTOM);
        assert_eq!(print(&m, true, false), GENERIC);
    }
}

#[test]
fn attributes_and_types_print_in_one_spelling() {
    for (written, printed) in attributes() {
        assert_eq!(parse(&carrying(written)).to_string(), carrying(printed));
        assert_eq!(parse(&carrying(printed)).to_string(), carrying(printed));
    }
}

#[test]
fn errors_point_at_their_cause() {
    let file = include_str!("files/errors.txt").replace("\r\n", "\n");
    for paragraph in file.split("\n\n").skip(1) {
        let (marked, message) = paragraph.trim_end().split_once("\nerror: ").unwrap();
        let before = marked.split_once('»').unwrap().0;
        let (line, column) =
            (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
        let text = marked.replace('»', "") + "\n";
        for variant in
            [text.replace('\n', "\r\n"), format!("\u{feff}{text}"), text.replace("  ", "\t\t"), text]
        {
            let error = refusal(&variant);
            let is_right =
                error.starts_with(&format!("test.mlir:{line}:{column}: error: ")) && error.contains(message);
            assert!(is_right, "{paragraph}\ngave: {error}");
        }
    }
}

#[test]
fn an_error_carries_its_line_and_every_failed_check() {
    let error = try_parse("toy.call @f\r\n  toy.call @g // why\r\n").unwrap_err();
    let [_, second] = error.diagnostics() else { panic!("{error}") };
    let Location::Text { excerpt: Some((line, span)), .. } = &second.location else { panic!("{error}") };
    assert_eq!((line.as_str(), &line[span.clone()]), ("  toy.call @g // why", "toy.call"));
}

#[test]
fn white_space_comments_and_a_byte_order_mark_change_nothing() {
    let variants = [
        CUSTOM.replace('\n', "\r\n"),
        format!("\u{feff}{CUSTOM}"),
        CUSTOM.replace("  ", "\t").replace(" = ", "\t=\t"),
        CUSTOM.replace('\n', " // π ≈ 3, \"é {\n") + "// конец",
        CUSTOM.replace('\n', " "),
    ];
    for text in variants {
        assert_eq!(parse(&text).to_string(), CUSTOM);
    }
    let located = |text: &str| print(&parse(text), false, true);
    assert_eq!(located(&format!("\u{feff}{CUSTOM}")), located(CUSTOM));
}

#[test]
fn aliases_stand_for_what_they_name() {
    let aliased = "!real = f32\n#map = affine_map<(i) -> (i + 1)>\n!row = memref<4x!real, #map>\n#both = [#map, !row]\n";
    let map = "affine_map<(d0) -> (d0 + 1)>";
    let m = parse(&format!("{aliased}{}", carrying("#both")));
    assert_eq!(m.to_string(), carrying(&format!("[{map}, memref<4xf32, {map}>]")));
}

#[test]
fn locations_are_kept_and_may_be_defined_last() {
    let text = r#"#early = loc("k.py":1:2)
"a.b"() ({ ^bb0(%x: i32 loc(#late)): }) : () -> () loc(#late)
"a.c"() : () -> () loc("name"(#early))
 "a.d"() : () -> ()
#late = loc(callsite(#early at unknown))"#;
    let printed = print(&parse(text), false, true);
    let expected =
        [r#"loc(callsite("k.py":1:2 at unknown))"#, r#"loc("name"("k.py":1:2))"#, r#"loc("test.mlir":4:2)"#];
    assert!(expected.iter().all(|location| printed.contains(location)), "{printed}");
    assert_eq!(print(&parse(&printed), false, true), printed);
}

#[test]
fn an_error_points_at_the_input_and_notes_a_stated_location() {
    let error = refusal(r#"toy.call @f loc("k.py":8:9)"#);
    assert_eq!(error, "test.mlir:1:1: error: 'toy.call' calls nothing\n  note: it comes from k.py:8:9");
}

#[test]
fn unregistered_dialects_need_leave() {
    for text in [r#""a.b"() : () -> ()"#.to_owned(), carrying("#a.b"), carrying("!a.b")] {
        parse(&text);
        let error = Registry::new().parse("test.mlir", text).unwrap_err();
        assert!(error.to_string().contains("unknown"), "{error}");
    }
}

#[test]
fn without_an_implicit_module_the_one_op_is_the_root() {
    let mut options = ParseOptions::default();
    (options.implicit_module, options.first_line) = (false, 10);
    let read = |text| Registry::new().with(&toy::DIALECT).parse_with("test.mlir", text, &options);
    assert_eq!(read("toy.func @f { toy.return }").unwrap().to_string(), "toy.func @f {\n  toy.return\n}\n");
    assert!(
        read("module {} module {}").unwrap_err().to_string().starts_with("test.mlir:10:1: error: without")
    );
}

#[test]
fn a_writer_gets_the_same_text_in_pieces() {
    let m = parse(&"\"a.b\"() : () -> ()\n".repeat(10_000));
    let mut bytes = Vec::new();
    m.write_text(m.root(), PrintOptions::default(), &mut bytes).unwrap();
    assert!(bytes == m.to_string().as_bytes());
    assert!(m.write_text(m.root(), PrintOptions::default(), &mut &mut [0; 100][..]).is_err());
}
