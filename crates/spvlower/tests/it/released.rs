//! What users stored with a release still opens whole. `tests/released` has files that 3ba3937 wrote.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use spvlower::reflect::Reflection;
use spvlower::rewrite::PassManager;
use spvlower::spirv::{self, GENERATOR};
use spvlower::{Compiler, MathTier, Module};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name)
}

fn parse(name: &str) -> Module {
    spvlower::registry().parse(name, fs::read_to_string(path(name)).unwrap()).unwrap()
}

/// A stored binary, as this release would sign it.
fn stored_words(name: &str) -> Vec<u32> {
    let bytes = fs::read(path(name)).unwrap();
    let mut words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    words[2] = GENERATOR;
    words
}

/// `new` may have further fields anywhere, but must have all that `old` has.
#[track_caller]
fn assert_extends(new: &Value, old: &Value, place: &str) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().for_each(|(key, old)| assert_extends(&new[key], old, &format!("{place}.{key}")));
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter().zip(old).for_each(|(new, old)| assert_extends(new, old, place));
        }
        _ => assert_eq!(new, old, "at {place}"),
    }
}

#[test]
fn a_stored_reflection_opens_whole_and_still_describes_its_kernel() {
    for target in ["vulkan1.4", "opencl2.0"] {
        let text = fs::read_to_string(path(&format!("{target}.json"))).unwrap();
        let (stored, opened): (Value, Reflection) =
            (serde_json::from_str(&text).unwrap(), serde_json::from_str(&text).unwrap());
        assert_extends(&serde_json::to_value(opened).unwrap(), &stored, target);

        let compiler = Compiler::new().target(target.parse().unwrap()).math(MathTier::Precise);
        let today = serde_json::to_value(compiler.build(parse("kernel.mlir")).unwrap().reflection).unwrap();
        assert_extends(&today["entry_points"], &stored["entry_points"], target);
    }
}

#[test]
fn stored_text_gives_the_binary_that_it_gave() {
    for name in ["vulkan1.4", "opencl2.0", "sample_shader", "sample_kernel"] {
        let words = spirv::serialize(&parse(&format!("{name}.read.mlir"))).unwrap();
        assert_eq!(words, stored_words(&format!("{name}.read.spv")), "{name}");
    }
}

#[test]
fn text_that_was_stored_between_passes_goes_on_as_it_did() {
    let passes = PassManager::parse("spirv-lower-abi-attrs,spirv-update-vce", &spvlower::passes()).unwrap();
    let words = spirv::serialize(&passes.run(parse("converted.mlir")).unwrap()).unwrap();
    assert_eq!(words, stored_words("converted.spv"));
}
