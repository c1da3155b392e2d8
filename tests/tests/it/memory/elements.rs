//! Loads and stores of each element type keep the dense layout, and leave their neighbours alone.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use spvlower::InterfaceOptions;
use spvlower_tests::{Arg, TestTarget, f16, kernel, targets, vulkan_targets};

use super::{Fields, WORKGROUP, all_targets, count, noise, small_constants};

/// An element type, the bits that it takes in memory, and how many of the low ones the tests set. The top of a
/// float's exponent is left clear, and a bit of it is set, to keep to normal numbers.
#[derive(Clone, Copy, Debug)]
struct Kind(&'static str, usize, usize);

const KINDS: [Kind; 14] = [
    Kind("i1", 8, 1),
    Kind("i2", 2, 2),
    Kind("i4", 4, 4),
    Kind("i8", 8, 8),
    Kind("i16", 16, 16),
    Kind("i24", 32, 24),
    Kind("i64", 64, 64),
    Kind("f8E4M3FN", 8, 6),
    Kind("f16", 16, 14),
    Kind("bf16", 16, 14),
    Kind("vector<3xi8>", 24, 24),
    Kind("vector<3xi4>", 12, 12),
    Kind("vector<4xi16>", 64, 64),
    Kind("vector<2xi32>", 64, 64),
];

impl Kind {
    fn fields(self, seed: u64, count: usize) -> Fields {
        let normal = if self.0.starts_with(['f', 'b']) { 1 << (self.2 - 1) } else { 0 };
        Fields {
            bits: self.1,
            values: noise(seed, self.2, count).into_iter().map(|bits| bits | normal).collect(),
        }
    }
}

/// Each invocation takes an element through private and workgroup memory, and stores it between its neighbours'.
#[test]
fn elements_pass_through_every_kind_of_memory() {
    let (mut arguments, mut body) = (Vec::new(), small_constants());
    body += "%last = arith.constant 31 : index\n%mirror = arith.subi %last, %i : index\n\
             %slot = arith.remui %i, %c3 : index\n%half = arith.divui %i, %c2 : index\n\
             %at = arith.addi %i, %half : index\n";
    let (mut args, mut wanted) = (Vec::new(), Vec::new());
    for (k, kind) in KINDS.into_iter().enumerate() {
        let ty = kind.0;
        let (input, output) =
            (format!("memref<32x{ty}, strided<[2], offset: 1>>"), format!("memref<48x{ty}>"));
        let (own, shared) = (format!("memref<3x{ty}>"), format!("memref<32x{ty}, {WORKGROUP}>"));
        arguments.push(format!("%in{k}: {input}, %out{k}: {output}"));
        writeln!(
            body,
            "%own{k} = memref.alloca() : {own}
             %shared{k} = memref.alloc() : {shared}
             %x{k} = memref.load %in{k}[%i] : {input}
             memref.store %x{k}, %shared{k}[%i] : {shared}
             gpu.barrier
             %y{k} = memref.load %shared{k}[%mirror] : {shared}
             memref.store %x{k}, %own{k}[%c1] : {own}
             memref.store %y{k}, %own{k}[%slot] : {own}
             %z{k} = memref.load %own{k}[%slot] : {own}
             memref.store %z{k}, %out{k}[%at] : {output}"
        )
        .unwrap();
        let (source, mut result) = (kind.fields(1, 64), kind.fields(2, 48));
        args.extend([Arg::buffer(&source.bytes()), Arg::buffer(&result.bytes())]);
        (0..32).for_each(|i| result.values[i + i / 2] = source.values[1 + 2 * (31 - i)]);
        wanted.push(result.bytes());
    }
    for target in all_targets() {
        let output = target.run(&kernel(&arguments.join(", "), 32, &body), [1; 3], &args);
        for (k, wanted) in wanted.iter().enumerate() {
            assert_eq!(&output.get::<u8>(2 * k + 1), wanted, "{} on {target}", KINDS[k].0);
        }
    }
}

/// A run of `length` elements moved within one buffer, where `from` and `to` are known only at run time if `hidden`.
#[derive(Clone, Debug)]
struct Move {
    from: usize,
    to: usize,
    length: usize,
    hidden: bool,
}

fn run_moves(target: &TestTarget, kind: Kind, moves: &[Move]) {
    let (ty, mut fields) = (format!("memref<40x{}>", kind.0), kind.fields(3, 40));
    let args = [Arg::buffer(&fields.bytes()), Arg::index(0)];
    let mut body = String::new();
    for (k, &Move { from, to, length, hidden }) in moves.iter().enumerate() {
        for (name, at) in [("from", from), ("to", to)] {
            let zero = if hidden { "%zero" } else { "%c0" };
            writeln!(body, "%k{name}{k} = arith.constant {at} : index").unwrap();
            writeln!(body, "%{name}{k} = arith.addi %k{name}{k}, {zero} : index").unwrap();
        }
        let (dialect, types) = match length {
            1 => ("memref", ty.clone()),
            _ => ("vector", format!("{ty}, vector<{length}x{}>", kind.0)),
        };
        writeln!(body, "%v{k} = {dialect}.load %data[%from{k}] : {types}").unwrap();
        writeln!(body, "{dialect}.store %v{k}, %data[%to{k}] : {types}").unwrap();
        fields.values.copy_within(from..from + length, to);
    }
    let source = kernel(&format!("%data: {ty}, %zero: index"), 1, &(small_constants() + &body));
    assert_eq!(target.run(&source, [1; 3], &args).get::<u8>(0), fields.bytes(), "{target}\n{source}");
}

#[test]
fn random_loads_and_stores_match_a_reference() {
    let lengths = prop_oneof![Just(1usize), 2..=17usize];
    let one = (0..23usize, 0..23usize, lengths, any::<bool>());
    let moves = prop::collection::vec(
        one.prop_map(|(from, to, length, hidden)| Move { from, to, length, hidden }),
        1..8,
    );
    let config =
        Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let targets = all_targets();
    let check = |(kind, moves): (Kind, Vec<Move>)| {
        targets
            .iter()
            .filter(|target| !target.is_opencl())
            .for_each(|target| run_moves(target, kind, &moves));
        Ok(())
    };
    TestRunner::new(config).run(&(prop::sample::select(&KINDS[..10]), moves), check).unwrap();
}

#[test]
fn a_buffer_of_f16_is_read_as_f16() {
    let body = "%x = memref.load %in[%i] : memref<2xf16>
                %y = arith.extf %x : f16 to f32
                memref.store %y, %out[%i] : memref<2xf32>";
    for target in all_targets() {
        let args = [Arg::buffer(&[1.0, 2.0].map(f16::from_f32)), Arg::zeros::<f32>(2)];
        let output = target.run(&kernel("%in: memref<2xf16>, %out: memref<2xf32>", 2, body), [1; 3], &args);
        assert_eq!(output.get::<f32>(1), [1.0, 2.0], "{target}");
    }
}

#[test]
fn a_store_of_whole_words_needs_no_atomics() {
    let Some(target) = TestTarget::minimal() else { return };
    let body = small_constants()
        + "%row = arith.muli %i, %c16 : index
           scf.for %j = %c0 to %c16 step %c8 {
             %at = arith.addi %row, %j : index
             %v = vector.load %in[%at] : memref<64xi8>, vector<8xi8>
             vector.store %v, %out[%at] : memref<64xi8>, vector<8xi8>
           }";
    let source = kernel("%in: memref<64xi8>, %out: memref<64xi8>", 4, &body);
    assert_eq!(count(&target.compile(&source), "OpAtomic"), 0);
    let bytes: Vec<u8> = (1..=64).collect();
    assert_eq!(target.run(&source, [1; 3], &[Arg::buffer(&bytes), Arg::zeros::<u8>(64)]).get::<u8>(1), bytes);
}

#[test]
fn hints_are_kept() {
    let body = "%x = memref.load %a[%i] {alignment = 16, nontemporal = true} : memref<4xf32>
                memref.store %x, %b[%i] {nontemporal = true} : memref<4xf32>";
    for target in targets().iter().filter(|target| !target.is_wgpu()) {
        let words = target.compile(&kernel("%a: memref<4xf32>, %b: memref<4xf32>", 1, body));
        assert_eq!(
            [count(&words, "Aligned|Nontemporal 16"), count(&words, "Nontemporal")],
            [1, 2],
            "{target}"
        );
    }
}

#[test]
fn a_uniform_buffer_is_dense() {
    let [bytes, floats] =
        ["19xi8", "5xf32"].map(|shape| format!("memref<{shape}, #spirv.storage_class<Uniform>>"));
    let body = format!(
        "%b = memref.load %bytes[%i] : {bytes}
         %f = memref.load %floats[%i] : {floats}
         %x = arith.uitofp %b : i8 to f32
         %y = arith.addf %x, %f : f32
         memref.store %y, %out[%i] : memref<5xf32>"
    );
    let source = kernel(&format!("%bytes: {bytes}, %floats: {floats}, %out: memref<5xf32>"), 5, &body);
    let floats = [0.5f32, 1.5, 2.5, 3.5, 4.5, 0.0, 0.0, 0.0];
    let args = [Arg::buffer(&(200..232).collect::<Vec<u8>>()), Arg::buffer(&floats), Arg::zeros::<f32>(5)];
    for target in vulkan_targets() {
        assert_eq!(
            target.run(&source, [1; 3], &args).get::<f32>(2),
            [200.5, 202.5, 204.5, 206.5, 208.5],
            "{target}"
        );
    }
}

#[test]
fn narrow_elements_at_addresses_are_valid_with_and_without_their_arithmetic() {
    let Some(newest) = TestTarget::newest().filter(|target| target.has("Int8")) else { return };
    let newest = newest.with(&["PhysicalStorageBufferAddresses"]);
    let interface = InterfaceOptions::default().with_buffer_addresses(true);
    for target in [newest.clone(), newest.without(&["Int8", "Int16", "Float16"])] {
        for element in ["i8", "i16", "f16"] {
            let ty = format!("memref<4x{element}>");
            let body = format!("%x = memref.load %from[%i] : {ty}\nmemref.store %x, %to[%i] : {ty}");
            let source = kernel(&format!("%from: {ty}, %to: {ty}"), 4, &body);
            let words = target.compiler().interface(interface).compile_text("test.mlir", source).unwrap();
            target.validate(&words);
        }
    }
}

#[test]
fn a_vector_of_any_shape_is_passed_by_value() {
    let bytes: Vec<u8> = (1..=48).collect();
    for (shape, element, count) in
        [("8", "i32", 32), ("2x3", "i64", 48), ("2x1", "f32", 8), ("5", "i8", 5), ("4", "i4", 2)]
    {
        let vector = format!("vector<{shape}x{element}>");
        let arguments = format!("%v: {vector}, %out: memref<{shape}x{element}>");
        let indices = vec!["%i"; shape.split('x').count()].join(", ");
        let body = format!("vector.store %v, %out[{indices}] : memref<{shape}x{element}>, {vector}");
        for target in targets() {
            let args = [Arg::vector(&bytes[..count]), Arg::zeros::<u8>(count)];
            let output = target.run(&kernel(&arguments, 1, &body), [1; 3], &args);
            assert_eq!(output.get::<u8>(1), bytes[..count], "{vector} on {target}");
        }
    }
}
