//! Bad binaries get a located error, and never a panic.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use spvlower_ir::Location;
use spvlower_spirv::{Opcode, ReadOptions, deserialize, deserialize_with, serialize};

use crate::{SAMPLES, binary, bytes, instructions, listing, parse, read, write};

#[test]
fn every_cut_after_the_entry_point_is_an_error() {
    for sample in SAMPLES {
        let words = write(sample);
        let entry = instructions(&words).iter().find(|each| each.1 == Opcode::EntryPoint).unwrap().0;
        let whole = bytes(&words);
        for length in 0..whole.len() {
            assert!(deserialize("cut.spv", &whole[..length]).is_err() || length <= 4 * entry, "{length}");
        }
    }
}

#[test]
fn an_error_names_its_word_and_its_cause() {
    use Opcode::*;
    type Body = &'static [(Opcode, &'static [u32])];
    let cases: [(Body, &str); 9] = [
        (&[(TypeBool, &[9])], "word 10: error: %9 is outside the ids from 1 to the header's bound, 9"),
        (&[(TypeBool, &[1]), (TypeVoid, &[1])], "word 12: error: %1 was already defined at word 10"),
        (&[(TypeVector, &[1, 2, 4])], "word 10: error: %2 is not defined"),
        (&[(TypeStruct, &[1, 1])], "word 10: error: %1 is used before it is defined"),
        (&[(String, &[1, 0x6161_6161])], "word 10: error: a string runs to the end"),
        (&[(Decorate, &[1, 999_999]), (TypeBool, &[1])], "word 10: error: 999999 is no known Decoration"),
        (&[(MemberName, &[1, 3, 0]), (TypeStruct, &[1])], "word 10: error: %1 has no member 3"),
        (&[(TypeBool, &[1]), (SpecConstantOp, &[1, 2, 52])], "word 12: error: 52 is no known"),
        (&[(TypeBool, &[1]), (LogicalNot, &[1, 2, 2])], "word 12: error: OpLogicalNot cannot stand here"),
    ];
    for (body, wanted) in cases {
        let error = read(&binary(9, body.iter().copied())).unwrap_err().to_string();
        assert!(error.starts_with(&format!("test.spv: {wanted}")), "{error}");
    }
}

#[test]
fn a_huge_bound_and_huge_ids_cost_nothing() {
    let body: [(_, &[u32]); 3] = [
        (Opcode::TypeBool, &[u32::MAX - 1]),
        (Opcode::TypePointer, &[1 << 31, 6, u32::MAX - 1]),
        (Opcode::Variable, &[1 << 31, 1 << 30, 6]),
    ];
    assert!(read(&binary(u32::MAX, body)).unwrap().to_string().contains("!spirv.ptr<i1, Private>"));
}

#[test]
fn types_past_the_nesting_limit_are_refused() {
    let arrays: Vec<_> = (2..50_000).map(|id| [id, id - 1]).collect();
    let body = arrays.iter().map(|operands| (Opcode::TypeRuntimeArray, &operands[..]));
    let error = read(&binary(50_000, [(Opcode::TypeBool, &[1][..])].into_iter().chain(body))).unwrap_err();
    assert!(error.to_string().contains("nested more than 256 deep"), "{error}");
}

/// Changes a word, or drops or moves an instruction.
fn mutate(words: &mut [u32], spans: &[std::ops::Range<usize>], (kind, place, noise): (u8, Index, u32)) {
    let (at, span) = (place.index(words.len()), place.get(spans).clone());
    let elsewhere = spans[noise as usize % spans.len()].start;
    match kind {
        0 => words[at] ^= 1 << (noise % 32),
        1 => words[at] = noise,
        2..=4 => words[at] = noise % words[3].max(1),
        5 => words[span.start] = words[span.start] & !0xffff | (noise % 410),
        6 => words[span].fill(1 << 16),
        _ if elsewhere < span.start => words[elsewhere..span.end].rotate_right(span.len()),
        _ => words[span.start..elsewhere.max(span.end)].rotate_left(span.len()),
    }
}

fn check_mutants(samples: &[Vec<u32>], cases: u32) {
    let mutations = prop::collection::vec((0..8u8, any::<Index>(), any::<u32>()), 1..3);
    let config =
        Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    proptest!(config, |(sample in 0..samples.len(), mutations in mutations)| {
        let mut words = samples[sample].clone();
        let spans: Vec<_> = instructions(&words).iter().map(|each| each.0..each.0 + 1 + each.2.len()).collect();
        mutations.into_iter().for_each(|mutation| mutate(&mut words, &spans, mutation));
        let mut unverified = ReadOptions::default();
        unverified.verify = false;
        drop(deserialize_with("test.spv", &bytes(&words), unverified).map(|m| m.to_string()));
        if let Some(text) = listing::in_parts(&words, Default::default(), 1) {
            prop_assert_eq!(Some(text), read(&words).ok().map(|m| m.to_string()));
        }
        match read(&words) {
            Err(error) => {
                let location = &error.diagnostics()[0].location;
                prop_assert!(matches!(*location, Location::Word { word, .. } if word < words.len()), "{error}");
            }
            Ok(m) => prop_assert_eq!(serialize(&parse(&m.to_string())).ok(), serialize(&m).ok()),
        }
    });
}

#[test]
fn a_mutant_is_refused_at_a_word_or_else_survives_text() {
    check_mutants(&SAMPLES.map(write), 3000);
}

#[test]
fn a_mutant_of_many_functions_has_the_same_text_in_parts_or_none() {
    check_mutants(&[write(&listing::chain(4, ""))], 2000);
}

#[test]
#[ignore = "slow, and needs SPVLOWER_CORPUS to name a folder of valid little-endian binaries"]
fn so_is_a_mutant_of_a_corpus() {
    let files = std::fs::read_dir(std::env::var_os("SPVLOWER_CORPUS").unwrap()).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    let words =
        |path| std::fs::read(path).unwrap().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let samples: Vec<Vec<u32>> = paths.iter().map(words).collect();
    check_mutants(&samples, 100 * samples.len() as u32);
}
