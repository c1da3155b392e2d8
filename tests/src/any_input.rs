//! What must hold for any input at all. The fuzz targets and the seeded tests both assert these.

use std::num::NonZero;

use spvlower::ir::text::PrintOptions;
use spvlower::{Compiler, Module, Target, spirv};

/// Text is refused, or else it prints, in both forms, as text that reads back the same.
pub fn check_text(text: &str) {
    if let Ok(module) = spvlower::registry().parse("any.mlir", text) {
        assert_reads_back(&module);
    }
}

/// A binary is refused, or else it prints as text that reads back the same, and writing it does not panic.
/// Nor does printing it before it is verified. Any text that it has in parts is that of the whole.
pub fn check_binary(bytes: &[u8]) {
    let mut unverified = spirv::ReadOptions::default();
    unverified.verify = false;
    drop(spirv::deserialize_with("any.spv", bytes, unverified).map(|module| module.to_string()));
    let whole = spirv::deserialize("any.spv", bytes);
    let (reading, printing) = Default::default();
    let mut text = Vec::new();
    let listing = spirv::Listing { reading, printing, threads: NonZero::<usize>::MIN, part_size: Some(1) };
    if listing.write("any.spv", bytes, &mut text).is_some() {
        assert_eq!(String::from_utf8(text).ok(), whole.as_ref().ok().map(Module::to_string));
    }
    if let Ok(module) = whole {
        assert_reads_back(&module);
        drop(spirv::serialize(&module));
    }
}

/// Text is refused, or else it compiles to a valid module. Its length picks the target.
pub fn check_pipeline(text: &str) {
    const TARGETS: [(&str, &str); 3] = [
        ("vulkan1.1", "vulkan1.1"),
        (
            "vulkan1.3+Int8+Int16+Int64+Float16+Float64+StorageBuffer8BitAccess+StorageBuffer16BitAccess",
            "vulkan1.3",
        ),
        ("opencl2.2+Float64", "opencl2.2"),
    ];
    let (target, environment) = TARGETS[text.len() % TARGETS.len()];
    let compiler = Compiler::new().target(target.parse::<Target>().expect("a known target"));
    // Ops that are SPIR-V already pass through as their author wrote them.
    let is_source =
        |module: &Module| module.walk(module.root()).all(|op| !module.op_name(op).starts_with("spirv."));
    if let Ok(module) = compiler.parse("any.mlir", text) {
        let must_be_valid = is_source(&module);
        if let (Ok(words), true) = (compiler.compile(module), must_be_valid) {
            crate::validate(&words, environment);
        }
    }
}

fn assert_reads_back(module: &Module) {
    for generic in [false, true] {
        let mut options = PrintOptions::default();
        options.generic = generic;
        let reprint = |printed: &str| {
            let read = spvlower::registry().parse("printed.mlir", printed);
            let read =
                read.unwrap_or_else(|error| panic!("what was printed does not parse: {error}\n{printed}"));
            // A root that is no `builtin.module` gains one.
            let root = read.walk(read.root()).find(|&op| read.def(op) == module.def(module.root()));
            read.to_text(root.expect("the root"), options)
        };
        let first = module.to_text(module.root(), options);
        let second = reprint(&first);
        // Which types get aliases, and their numbers, depend on the order in which the types were made.
        if first.starts_with('!') || second.starts_with('!') {
            assert_eq!(reprint(&second), second);
        } else {
            assert_eq!(second, first);
        }
    }
}
