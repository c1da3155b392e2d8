//! A quick, seeded run of what the fuzz targets do at length.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use spvlower_tests::any_input::{check_binary, check_pipeline, check_text};
use spvlower_tests::{RandomKernel, targets};

/// `PROPTEST_CASES` asks for another number of cases.
fn for_some<S: Strategy>(cases: u32, seed: u64, strategy: S, check: impl Fn(S::Value)) {
    let usual = Config::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { usual.cases } else { cases };
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..usual
    };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        check(value);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn choices(most: usize) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 20..most)
}

#[test]
fn random_kernels_compute_what_their_references_do() {
    for (seed, target) in (1..).zip(targets()) {
        for_some(16, seed, choices(400), |bytes| RandomKernel::new(&bytes).check(&target));
    }
}

#[test]
fn random_kernels_give_the_same_words_in_parts() {
    for (seed, target) in (1..).zip(targets().into_iter().filter(|target| !target.is_wgpu())) {
        for_some(8, seed, prop::collection::vec(choices(300), 8), |kernels| {
            let module = |(number, bytes): (usize, &Vec<u8>)| {
                format!("module @m{number} {{\n{}}}\n", RandomKernel::new(bytes).source())
            };
            let (compiler, text) =
                (target.compiler(), kernels.iter().enumerate().map(module).collect::<String>());
            let mut module = compiler.parse("random.mlir", &text).unwrap();
            let parts = compiler.clone().threads(2).compile_in_parts(&mut module, false, 1).unwrap();
            let words = parts.expect("the kernels are independent").words;
            assert!(words == target.compile(&text));
        });
    }
}

#[test]
fn text_with_a_word_replaced_is_refused_or_compiled() {
    for_some(200, 1, (choices(60), any::<[Index; 2]>()), |(bytes, [to, from])| {
        let source = RandomKernel::new(&bytes).source();
        let mut words: Vec<&str> = source.split_inclusive([' ', '<', 'x']).collect();
        *to.get_mut(&mut words) = *from.get(&words);
        check_text(&words.concat());
        check_pipeline(&words.concat());
    });
}

#[test]
fn a_line_that_was_seen_before_is_read_as_a_new_one_is() {
    let read = |text: String| match spvlower::Compiler::new().parse("random.mlir", text) {
        Ok(module) => module.to_string(),
        Err(error) => error.diagnostics()[0].message.clone(),
    };
    for_some(200, 2, (choices(400), any::<[Index; 2]>()), |(bytes, [to, from])| {
        let source = RandomKernel::new(&bytes).source();
        let mut words: Vec<&str> = source.split_inclusive(' ').collect();
        *to.get_mut(&mut words) = *from.get(&words);
        for text in [words.concat(), source] {
            // The parser remembers lines only in a long text, and none that has a quote.
            let (long, quoted) = (format!("{text}{}", "\n".repeat(1 << 16)), text.replace('\n', " // \"\n"));
            assert_eq!(read(long), read(quoted));
        }
    });
}

#[test]
fn a_binary_with_a_word_replaced_is_refused_or_read() {
    let compiler = spvlower::Compiler::new().debug(true);
    for_some(100, 1, (choices(60), any::<[Index; 2]>()), |(bytes, [to, from])| {
        let mut words = compiler.compile_text("random.mlir", RandomKernel::new(&bytes).source()).unwrap();
        *to.get_mut(&mut words) = *from.get(&words);
        check_binary(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    });
}
