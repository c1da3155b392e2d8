//! Deep and large inputs: those at a limit fit a 2 MiB stack, and those past one are refused.

use spvlower_ir::{Cursor, Mapping, Module};

use crate::text::carrying;
use crate::*;

const LIMIT: usize = Module::DEFAULT_NESTING_LIMIT;

/// Each way to nest: what opens a level, what is innermost, and what closes a level.
const REGIONS: [[&str; 3]; 3] =
    [["toy.scope {", "", "}"], ["module {", "", "}"], ["\"a.b\"() ({", "", "}) : () -> ()"]];
const ATTRIBUTES: [[&str; 3]; 7] = [
    ["[", "", "]"],
    ["{a = ", "1", "}"],
    ["tuple<", "", ">"],
    ["() -> (", "", ")"],
    ["memref<1x", "f32", ">"],
    ["tensor<f32, ", "1", ">"],
    ["loc(fused<", "1", ">[])"],
];

fn nest([open, core, close]: [&str; 3], depth: usize) -> String {
    open.repeat(depth) + core + &close.repeat(depth)
}

/// Every shape of text, nested `depth` deep.
fn nested(depth: usize) -> Vec<String> {
    let others = [
        format!("loc({})", nest(["\"n\"(", "unknown", ")"], depth)),
        format!("affine_map<(d0) -> ({})>", nest(["2 * (", "d0", ")"], depth)),
        format!("affine_map<(d0) -> ({})>", nest(["-", "d0", ""], depth)),
        format!("affine_map<(d0) -> ({})>", nest(["d0 + ", "d0", ""], depth)),
    ];
    let attributes = ATTRIBUTES.map(|shape| nest(shape, depth)).into_iter().chain(others);
    let aliases: String = (0..depth).map(|level| format!("!t{} = tuple<!t{level}>\n", level + 1)).collect();
    let aliased = format!("!t0 = f32\n{aliases}{}", carrying(&format!("!t{depth}")));
    let regions = REGIONS.map(|shape| nest(shape, depth));
    attributes.map(|attribute| carrying(&attribute)).chain(regions).chain([aliased]).collect()
}

pub fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn the_deepest_nesting_that_is_accepted_fits_a_small_stack() {
    on_a_small_stack(|| {
        for shape in 0..nested(0).len() {
            let depths: Vec<usize> = (1..=LIMIT + 1).collect();
            let deepest = depths.partition_point(|&depth| try_parse(&nested(depth)[shape]).is_ok());
            // A type that is an attribute counts as two levels.
            assert!((LIMIT / 2 - 1..=LIMIT).contains(&deepest), "{deepest} of {}", nested(1)[shape]);
            let mut m = parse(&nested(deepest)[shape]);
            assert_round_trip(&m);
            let copy = m.clone_op(m.root(), Cursor::Before(m.root()), &mut Mapping::default());
            assert_eq!(m.walk(copy).count(), m.walk(m.root()).count());
            m.erase(copy);
        }
    });
}

#[test]
fn deeper_nesting_is_refused() {
    on_a_small_stack(|| {
        let dense = carrying(&format!("dense<{}> : vector<1xi8>", nest(["[", "1", "]"], 20_000)));
        for text in nested(20_000).into_iter().chain([dense]) {
            assert!(refusal(&text).contains("nested more than 256 deep"), "{}", &text[..60]);
        }
    });
}

#[test]
fn the_verifier_refuses_built_nesting_past_the_limit() {
    on_a_small_stack(|| {
        let mut m = Module::new();
        let mut block = m.body(m.root()).unwrap();
        for _ in 0..20_000 {
            let op = spvlower_ir::builtin::ModuleOp::build(&mut m.builder().at_end(block));
            block = m.add_block(op.body(&m), &[]);
        }
        assert!(m.verify().unwrap_err().to_string().contains("nested more than 256 deep"));
    });
}

#[test]
fn a_rank_has_a_limit() {
    let constant =
        |rank: usize| carrying(&format!("dense<\"0x0102\"> : tensor<{}2xi8>", "1x".repeat(rank - 1)));
    assert_round_trip(&parse(&constant(64)));
    assert!(refusal(&constant(20_000)).contains("at most 64 sizes"));
}

#[test]
fn aliases_cannot_double_without_end() {
    let aliases: String =
        (0..64).map(|level| format!("#a{} = [#a{level}, #a{level}]\n", level + 1)).collect();
    assert!(refusal(&format!("#a0 = 1\n{aliases}")).contains("this alias expands to over"));
}

#[test]
fn a_message_cuts_a_long_type_and_a_long_line_short() {
    let wide = format!("tuple<{}i8>", "i8, ".repeat(10_000));
    let error = try_parse(&format!("%0 = \"a.b\"() : () -> {wide} toy.pack left[%0]")).unwrap_err();
    assert!(format!("{:?}", error.diagnostics()).len() < 1000, "{error}");
}

#[test]
fn a_long_chain_of_blocks_needs_no_stack() {
    on_a_small_stack(|| {
        let blocks: String = (0..20_000).map(|number| format!("toy.br ^b{number}\n^b{number}:\n")).collect();
        let m = parse(&format!("toy.func @f {{ %0 = toy.constant 1 : i32\n{blocks} toy.return %0 : i32 }}"));
        assert!(m.to_string().contains("^bb20000:"));
    });
}
