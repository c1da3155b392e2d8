//! Large constants and resources: left as text, decoded on demand, and written back.

use spvlower_ir::{Attr, AttrKind, Op};

use crate::text::carrying;
use crate::*;

fn hex(bytes: impl IntoIterator<Item = u8>) -> String {
    bytes.into_iter().map(|byte| format!("{byte:02X}")).collect()
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

fn section(blobs: &[(&str, &str)]) -> String {
    let blobs: Vec<_> =
        blobs.iter().map(|(name, digits)| format!("      {name}: \"0x04000000{digits}\"")).collect();
    format!("\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{}\n    }}\n  }}\n#-}}\n", blobs.join(",\n"))
}

fn constant(value: &str) -> String {
    format!("module {{\n  %0 = toy.constant {value}\n}}\n")
}

fn first(m: &Module) -> (Op, Attr) {
    let op = m.first_op(m.body(m.root()).unwrap()).unwrap();
    (op, m.attr(op, "value").unwrap())
}

fn is_undecoded(m: &Module, attr: Attr) -> bool {
    matches!(m.attr_kind(attr), AttrKind::Undecoded(..))
}

/// Constants in each form, with their bytes.
fn samples() -> Vec<(String, Vec<u8>)> {
    let shorts: Vec<u8> = (-300..300i16).flat_map(i16::to_le_bytes).collect();
    let floats: Vec<u8> = (0..600).flat_map(|k| (k as f32 + 0.5).to_le_bytes()).collect();
    let rows = list((0..2).map(|row| list((0..300).map(|k| format!("{}.5", row * 300 + k)))));
    let pairs = list((0..300).map(|k| format!("({}.5, {}.5)", 2 * k, 2 * k + 1)));
    let resource = |ty, digits| constant(&format!("dense_resource<w> : {ty}")) + &section(&[("w", digits)]);
    vec![
        (constant(&format!("dense<\"0x{}\"> : tensor<600xi16>", hex(shorts.clone()))), shorts.clone()),
        (constant(&format!("dense<{}> : vector<600xi16>", list(-300..300))), shorts),
        (constant(&format!("dense<{rows}> : tensor<2x300xf32>")), floats.clone()),
        (constant(&format!("dense<{pairs}> : tensor<300xcomplex<f32>>")), floats),
        (constant(&format!("dense<{}> : tensor<600xi4>", list([-1, 2].repeat(300)))), [15, 2].repeat(300)),
        (constant(&format!("dense<\"0x{}\"> : tensor<4800xi1>", "55".repeat(600))), [1, 0].repeat(2400)),
        (resource("tensor<2xi16>", "0100FFFF"), vec![1, 0, 255, 255]),
        (resource("tensor<3xi1>", "010001"), vec![1, 0, 1]),
        (resource("tensor<2xi4>", "FF02"), vec![15, 2]),
    ]
}

#[test]
fn weights_stay_text_and_print_back() {
    for (text, _) in samples() {
        let m = skim(&text);
        let (op, value) = first(&m);
        assert!(is_undecoded(&m, value) && m.as_elements(value).is_none());
        assert_eq!(m.attr_type(value), Some(m.type_of(m.result(op))));
        assert_eq!(m.to_string(), text);
        assert!(m.show_attr(value).len() < 300);
    }
}

#[test]
fn decoding_gives_what_an_eager_parser_reads() {
    for (text, bytes) in samples() {
        let (mut m, eager) = (skim(&text), parse(&text));
        let (op, value) = first(&m);
        assert_eq!(m.constant_bytes(value).unwrap(), bytes);
        assert_eq!(eager.constant_bytes(first(&eager).1).unwrap(), bytes);
        m.decode_attrs(op).unwrap();
        assert_eq!(m.to_string(), eager.to_string());
        let decoded = first(&m).1;
        assert_eq!([m.decode(value).unwrap(), m.decode(decoded).unwrap()], [decoded; 2]);
    }
}

#[test]
fn only_long_literals_of_ops_that_allow_it_are_deferred() {
    let m = skim(&constant("dense<[1, 2]> : tensor<2xi8>"));
    assert!(!is_undecoded(&m, first(&m).1));
    let long = format!("dense<{}> : tensor<600xi32>", list(0..600));
    for text in [carrying(&long), carrying("dense_resource<w> : tensor<2xi8>") + &section(&[("w", "0102")])] {
        let m = skim(&text);
        assert!(m.as_elements(m.attr(m.root(), "a.x").unwrap()).is_some());
    }
}

#[test]
fn what_is_wrong_with_a_constant_shows_when_it_is_decoded() {
    let zeros = "0, ".repeat(600);
    let cases = [
        (constant("»dense_resource<__elided__> : tensor<2xi8>"), "were elided"),
        (constant("»dense_resource<w> : tensor<2xi8>"), "no resource called `w`"),
        (constant("»dense_resource<w> : tensor<2xi8>") + &section(&[("w", "01")]), "do not fit tensor<2xi8>"),
        (constant("»dense_resource<w> : tensor<1xi8>") + &section(&[("w", "0x01")]), "do not fit"),
        (constant(&format!("»dense<\"0x{}\"> : tensor<601xi8>", "00".repeat(600))), "do not fit"),
        (constant(&format!("»dense<\"0x{}\"> : tensor<600xi8>", "0g".repeat(600))), "do not fit"),
        (constant(&format!("»dense<[{zeros}0]> : tensor<600xi8>")), "do not fit"),
        (constant(&format!("dense<[{zeros}»256]> : tensor<601xi8>")), "out of the range of i8"),
        (constant(&format!("dense<[{zeros}0] »[0]> : tensor<601xi8>")), "expected `>`"),
        (constant("»sparse<[[0]], [1]> : tensor<2xi8>"), "cannot be read"),
    ];
    for (marked, message) in cases {
        let mut m = skim(&marked.replace('»', ""));
        let (op, value) = first(&m);
        let place = format!("test.mlir:2:{}: error: ", marked.lines().nth(1).unwrap().find('»').unwrap() + 1);
        for error in [m.constant_bytes(value).unwrap_err(), m.decode_attrs(op).unwrap_err()] {
            assert!(error.to_string().starts_with(&place) && error.to_string().contains(message), "{error}");
        }
    }
}

#[test]
fn an_attribute_that_an_op_does_not_declare_is_left_alone() {
    let mut m = skim(&constant("{note = dense_resource<__elided__> : tensor<2xi8>} 1 : i32"));
    let (op, value) = first(&m);
    m.decode_attrs(op).unwrap();
    assert!(is_undecoded(&m, m.attr(op, "note").unwrap()));
    assert!(m.constant_bytes(value).unwrap_err().to_string().contains("no dense constant"));
}

#[test]
fn by_default_a_resource_is_decoded_at_once() {
    let text = constant("dense_resource<w> : tensor<2xi8>");
    let whole = format!("{text}{}// {{-# in a comment\n", section(&[("w", "0102")]));
    assert_eq!(parse(&whole).to_string(), constant("dense<[1, 2]> : tensor<2xi8>"));
    assert!(refusal(&text).contains("2:21: error: the file has no resource called `w`"));
}

#[test]
fn only_the_resources_in_use_are_written() {
    let ops = "module {\n  other.global dense_resource<hidden>\n  %0 = toy.constant dense_resource<seen> : tensor<1xi8>\n}\n";
    let m = skim(&(ops.to_owned() + &section(&[("unused", "00"), ("seen", "01"), ("hidden", "02")])));
    assert_eq!(m.to_string(), ops.to_owned() + &section(&[("seen", "01"), ("hidden", "02")]));
}

#[test]
fn booleans_in_hex_may_take_a_byte_each() {
    let m = skim(&constant(&format!("dense<\"0x{}\"> : tensor<600xi1>", "0100".repeat(300))));
    assert_eq!(
        m.to_string(),
        constant(&format!("dense<{}> : tensor<600xi1>", list([true, false].repeat(300))))
    );
}

#[test]
fn a_file_may_have_many_resources() {
    let (names, digits): (Vec<_>, _) = ((0..20_000).map(|k| format!("w{k}")).collect(), "01".repeat(256));
    let uses: String =
        names.iter().map(|w| format!("%{w} = toy.constant dense_resource<{w}> : vector<256xi8>\n")).collect();
    let blobs: Vec<_> = names.iter().map(|name| (&name[..], &digits[..])).collect();

    let m = parse(&(uses + &section(&blobs)));
    assert_eq!(m.as_elements(first(&m).1).unwrap()[..], [1]);
}
