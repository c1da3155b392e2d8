//! Binaries that spvlower did not write, taken to text and back.

use std::collections::BTreeMap;

use spvlower::spirv::{deserialize, serialize};
use spvlower_tests::{Arg, assemble, disassemble, has_tools, validate, vulkan_targets};

/// The text of a binary, and the binary of that text.
fn there_and_back(words: &[u32]) -> (String, Vec<u32>) {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let text = deserialize("in.spv", &bytes).unwrap().to_string();
    let again = serialize(&spvlower::registry().parse("in.mlir", text.as_str()).unwrap()).unwrap();
    (text, again)
}

/// How often each instruction occurs, without its ids and but for jumps. Types and names count once.
fn census(words: &[u32]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for line in disassemble(words).lines().filter(|line| !line.starts_with(';')) {
        let kept: Vec<_> = line.split_whitespace().filter(|word| !word.starts_with(['%', '='])).collect();
        if ["OpLabel", "OpBranch", "OpPhi"].contains(&kept[0]) {
            continue;
        }
        let count = counts.entry(kept.join(" ")).or_default();
        *count = if kept[0] == "OpName" || kept[0].starts_with("OpType") { 1 } else { *count + 1 };
    }
    counts
}

#[test]
fn awkward_modules_stay_valid_and_lose_nothing() {
    let modules = [
        (include_str!("spirv/flow.spvasm"), "vulkan1.1"),
        (include_str!("spirv/declarations.spvasm"), "vulkan1.3"),
        (include_str!("spirv/kernel.spvasm"), "spv1.4"),
    ];
    for (source, environment) in modules.into_iter().filter(|_| has_tools()) {
        let words = assemble(source, environment);
        validate(&words, environment);
        let (text, again) = there_and_back(&words);
        validate(&again, environment);
        let (before, mut after) = (census(&words), census(&again));
        after.retain(|line, _| !line.starts_with("OpName") || before.contains_key(line));
        assert_eq!(before, after, "{text}");
    }
}

#[test]
fn a_decoration_group_reaches_each_of_its_targets() {
    let source = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        OpDecorate %group RelaxedPrecision\n%group = OpDecorationGroup
        OpGroupDecorate %group %a %b\nOpGroupMemberDecorate %group %pair 1
        %float = OpTypeFloat 32\n%pair = OpTypeStruct %float %float\n%pointer = OpTypePointer Private %pair
        %a = OpVariable %pointer Private\n%b = OpVariable %pointer Private";
    if has_tools() {
        let counts = census(&there_and_back(&assemble(source, "spv1.0")).1);
        assert_eq!(
            [counts["OpDecorate RelaxedPrecision"], counts["OpMemberDecorate 1 RelaxedPrecision"]],
            [2, 1]
        );
    }
}

/// What `flow.spvasm` computes.
fn tangle(x: u32) -> u32 {
    let mut sum = 0u32;
    for i in 0..16 {
        if i == x {
            break;
        }
        match (i + x) % 4 {
            0 => continue,
            1 => sum = (sum + 3) * 2,
            2 => sum *= 2,
            _ => {}
        }
        sum += i;
    }
    loop {
        sum += 3;
        if sum.is_multiple_of(4) {
            return if x > 16 { sum * x } else { sum };
        }
    }
}

#[test]
fn tangled_control_flow_computes_the_same_after_the_trip() {
    for target in vulkan_targets().into_iter().filter(|_| has_tools()).take(1) {
        let (text, words) = there_and_back(&assemble(include_str!("spirv/flow.spvasm"), "vulkan1.1"));
        let counts =
            ["mlir.loop", "mlir.selection", "LoopMerge", "SelectionMerge"].map(|op| text.matches(op).count());
        assert_eq!(counts, [2, 1, 0, 2], "{text}");
        let input: Vec<u32> = (0..32).collect();
        let output = target.load(&words).run([32, 1, 1], &[Arg::buffer(&input)]);
        assert_eq!(output.get::<u32>(0), Vec::from_iter(input.into_iter().map(tangle)));
    }
}
