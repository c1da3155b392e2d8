//! `opt` and `translate`, with MLIR's flags.

use crate::{Folder, kernel};

const TWICE: &str = "func.func @f(%a: i32) -> (i32, i32) {
  %x = arith.muli %a, %a : i32
  %y = arith.muli %a, %a : i32
  return %x, %y : i32, i32
}
";

#[test]
fn passes_are_named_by_flags_or_in_a_pipeline() {
    let folder = Folder::new();
    folder.write("in.mlir", TWICE);
    assert_eq!(folder.text("opt in.mlir").matches("arith.muli").count(), 2);
    let by_flags = folder.text("opt in.mlir -cse --convert-arith-to-spirv");
    assert_eq!(by_flags.matches("spirv.IMul").count(), 1);
    assert_eq!(
        folder.text("opt in.mlir --pass-pipeline=builtin.module(func.func(cse),convert-arith-to-spirv)"),
        by_flags
    );
}

#[test]
fn help_lists_the_passes_and_a_misspelt_one_gets_a_suggestion() {
    let folder = Folder::new();
    let help = folder.text("opt --help");
    for pass in spvlower::passes() {
        assert!(help.contains(&format!("--{}", pass.name)), "{}", pass.name);
    }
    folder.refuses("opt --canonicalise", 2, "--canonicalize");
    folder.refuses("opt --pass-pipeline=builtin.module(canonicalise)", 2, "canonicalize");
}

#[test]
fn the_generic_form_reads_back() {
    let folder = Folder::new();
    folder.output("opt --mlir-print-op-generic --mlir-print-debuginfo -o generic.mlir");
    assert!(String::from_utf8(folder.read("generic.mlir")).unwrap().contains("\"arith.addf\""));
    assert_eq!(folder.text("opt generic.mlir"), folder.text("opt"));
}

#[test]
fn the_pieces_of_a_file_keep_their_lines_and_may_expect_errors() {
    let folder = Folder::new();
    let pieces =
        |comment: &str| format!("{TWICE}// -----\n// {comment}\n%x = arith.nonesuch\n// -----\n{TWICE}");
    folder.write("plain.mlir", pieces(""));
    let (printed, said) = folder.run("opt plain.mlir --split-input-file", 1);
    assert!(said.starts_with("plain.mlir:8:6: error: "), "{said}");
    assert_eq!(String::from_utf8(printed).unwrap().matches("func.func").count(), 2);

    folder.write("right.mlir", pieces("expected-error @+1 {{nonesuch}}"));
    folder.output("opt right.mlir --split-input-file --verify-diagnostics");
    folder.write("wrong.mlir", pieces("expected-error @below {{other words}}"));
    folder.refuses("opt wrong.mlir --split-input-file --verify-diagnostics", 1, "was not produced");
}

#[test]
fn a_binary_goes_to_text_and_back() {
    let folder = Folder::new();
    folder.write("half.mlir", kernel("f16", 8));
    folder.output("compile half.mlir");
    folder.output("translate --deserialize-spirv half.spv -o first.mlir");
    folder.output("translate --serialize-spirv first.mlir -o again.spv");
    let again = folder.text("translate --deserialize-spirv again.spv");
    assert!(again.contains("spirv.FAdd") && again.as_bytes() == folder.read("first.mlir"), "{again}");

    folder.write("cut.spv", &folder.read("half.spv")[..48]);
    folder.refuses("translate --deserialize-spirv cut.spv", 1, "cut.spv: word ");

    // `OpFAdd` becomes `OpIAdd`, which only the verifier minds.
    let mut words = folder.read("half.spv").as_chunks::<4>().0.to_vec();
    words.iter_mut().find(|word| **word == [129, 0, 5, 0]).unwrap()[0] = 128;
    folder.write("mixed.spv", words.as_flattened());
    folder.refuses("translate --deserialize-spirv mixed.spv -o first.mlir", 1, "'spirv.IAdd' needs integers");
    assert_eq!(again.as_bytes(), folder.read("first.mlir"));
}

#[test]
fn a_large_binary_has_one_text_in_a_file_and_on_standard_output() {
    let folder = Folder::new();
    let module = |number| kernel("f16", 8).replace("@kernels", &format!("@kernels{number}"));
    folder.write("many.mlir", (0..1500).map(module).collect::<String>());
    folder.output("compile many.mlir");
    let mut words = folder.read("many.spv").as_chunks::<4>().0.to_vec();
    assert!(words.as_flattened().len() > spvlower::spirv::Listing::LEAST_BYTES);
    let text = folder.output("translate --deserialize-spirv many.spv");
    folder.output("translate --deserialize-spirv many.spv -o read.mlir");
    assert!(folder.read("read.mlir") == text);

    // The last `OpFAdd` becomes `OpIAdd`, which shows only once most of the text is written.
    words.iter_mut().rfind(|word| **word == [129, 0, 5, 0]).unwrap()[0] = 128;
    folder.write("mixed.spv", words.as_flattened());
    folder.refuses("translate --deserialize-spirv mixed.spv -o read.mlir", 1, "'spirv.IAdd' needs integers");
    assert!(folder.read("read.mlir") == text);
}
