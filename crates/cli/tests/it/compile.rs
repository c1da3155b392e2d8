//! The flags of `compile`.

use spvlower::reflect::{Api, Reflection};
use spvlower::{Compiler, MathTier};

use crate::{Folder, kernel};

fn library(compiler: Compiler, file: &str, text: &str) -> Vec<u8> {
    compiler.compile_text(file, text).unwrap().iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn reflect(folder: &Folder, flags: &str) -> Reflection {
    serde_json::from_str(&folder.text(&format!("compile {flags} -o out.spv --reflect -"))).unwrap()
}

#[test]
fn it_writes_what_the_library_does() {
    let (folder, text) = (Folder::new(), kernel("f32", 64).replace("arith.addf", "math.powf"));
    folder.write("pow.mlir", &text);
    let cases = [
        ("", Compiler::new()),
        ("-g", Compiler::new().debug(true)),
        ("--math fast", Compiler::new().math(MathTier::Fast)),
        ("--math precise", Compiler::new().math(MathTier::Precise)),
        ("--target opencl1.2", Compiler::new().target("opencl1.2".parse().unwrap())),
    ];
    let mut seen = Vec::new();
    for (flags, compiler) in cases {
        let binary = folder.output(&format!("compile pow.mlir -o - {flags}"));
        assert_eq!(binary, library(compiler, "pow.mlir", &text), "{flags}");
        assert!(!seen.contains(&binary), "`{flags}` changes nothing");
        seen.push(binary);
    }
}

/// Such an input takes another way to its memory.
#[test]
fn a_large_input_gives_what_the_library_does() {
    let folder = Folder::new();
    let numbered = |number| {
        kernel("f32", 64)
            .replace("@kernels", &format!("@m{number}"))
            .replace("@double", &format!("@k{number}"))
    };
    let text: String = (0..2000).map(numbered).collect();
    assert!(text.len() > 1 << 19);
    folder.write("large.mlir", &text);
    assert!(folder.output("compile large.mlir -o -") == library(Compiler::new(), "large.mlir", &text));
}

#[test]
fn the_spelling_of_the_input_changes_nothing() {
    let (folder, text) = (Folder::new(), kernel("f32", 64));
    folder.write(
        "other.mlir",
        format!("\u{feff}// größe\n{}", text.replace("%x", "%v").replace("  ", "\t")).replace('\n', "\r\n"),
    );
    assert_eq!(folder.output("compile other.mlir -o -"), folder.output("compile -"));
}

#[test]
fn an_error_shows_its_place_and_its_line() {
    let said = Folder::new().run("compile bad.mlir", 1).1;
    assert!(said.starts_with("bad.mlir:5:25: error: "), "{said}");
    assert!(said.contains("5 |     %y = arith.addf %x, %z : f32"), "{said}");
}

#[test]
fn capabilities_are_added_to_a_preset_or_to_the_inputs_target() {
    let folder = Folder::new();
    folder.write("f64.mlir", kernel("f64", 64));
    folder.refuses("compile f64.mlir", 1, "needs the Float64 capability");
    for flags in
        ["--target vulkan1.2+Float64", "--target vulkan1.2 --enable Int8,Float64", "--enable Float64"]
    {
        assert_eq!(
            reflect(&folder, &format!("f64.mlir {flags}")).device.features,
            ["shaderFloat64"],
            "{flags}"
        );
    }

    let target =
        "#spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses, Int64], []>, #spirv.resource_limits<>>";
    folder.write(
        "own.mlir",
        format!("module attributes {{spirv.target_env = {target}}} {{ {} }}", kernel("f64", 64)),
    );
    assert_eq!(reflect(&folder, "own.mlir --enable Float64").device.extensions, ["cl_khr_fp64"]);
    assert_eq!(reflect(&folder, "own.mlir --target vulkan1.1+Float64").api, Api::Vulkan);
}

#[test]
fn limits_are_set_by_flag() {
    let folder = Folder::new();
    folder.write("wide.mlir", kernel("f32", 512));
    folder.refuses("compile wide.mlir", 1, "--max-workgroup-size");
    folder.output("compile wide.mlir --max-workgroup-size 512");
    assert!(reflect(&folder, "good.mlir --max-push-constants 0").entry_points[0].uniform_buffer.is_some());

    let shared = "workgroup(%tile: memref<8192xf32, 3>) kernel attributes";
    let text = kernel("f32", 64)
        .replace("kernel attributes", shared)
        .replace("%data[%i] : memref<?xf32>", "%tile[%i] : memref<8192xf32, 3>");
    folder.write("shared.mlir", text);
    folder.refuses("compile shared.mlir", 1, "16384");
    assert_eq!(
        reflect(&folder, "shared.mlir --max-workgroup-memory 32768").entry_points[0].workgroup_memory,
        32768
    );
}

#[test]
fn one_of_several_modules_is_picked_by_name() {
    let (folder, text) = (Folder::new(), kernel("f32", 64));
    folder
        .write("two.mlir", text.clone() + &text.replace("@kernels", "@others").replace("@double", "@twice"));
    assert_eq!(reflect(&folder, "two.mlir").entry_points.len(), 2);
    folder.refuses("compile two.mlir --module none", 1, "`kernels`, `others`");
    assert_eq!(reflect(&folder, "two.mlir --module @others").entry_points[0].name, "twice");
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    folder.refuses("compile", 2, "<INPUT>");
    folder.refuses("compile good.mlir --target vulkan9", 2, "vulkan1.4");
    folder.refuses("compile good.mlir --enable Flaot64", 2, "did you mean `Float64`");
    folder.refuses("compile good.mlir --math rough", 2, "precise");
    folder.refuses("compile good.mlir --subgroup-size 3", 2, "power of two");
    assert_eq!(folder.names(), ["bad.mlir", "good.mlir"]);
}

#[test]
fn timings_and_dumps_go_to_standard_error() {
    let folder = Folder::new();
    let (binary, said) = folder.run("compile - --timing --print-ir", 0);
    assert_eq!(binary, folder.output("compile -"));
    for words in ["parse and verify", "serialize", "Total", "IR Dump After convert-to-spirv", "spirv.FAdd"] {
        assert!(said.contains(words), "{words} is not in:\n{said}");
    }
}

#[test]
fn many_inputs_give_what_each_gives_alone_and_their_errors_in_order() {
    let folder = Folder::new();
    let widths = 1..=12;
    let mut inputs = String::new();
    for width in widths.clone() {
        folder.write(&format!("k{width}.mlir"), kernel(if width % 5 == 0 { "f64" } else { "f32" }, width));
        inputs += &format!("k{width}.mlir ");
    }
    let said = folder.run(&format!("compile {inputs} -j 4 -o out/ --reflect out/"), 1).1;
    let mut failed: Vec<_> = said
        .lines()
        .filter(|line| line.contains(": error: "))
        .filter_map(|line| line.split(':').next())
        .collect();
    failed.dedup();
    assert_eq!(failed, ["k5.mlir", "k10.mlir"]);
    for width in widths {
        assert_eq!(folder.path(&format!("out/k{width}.json")).exists(), width % 5 != 0);
        if width % 5 != 0 {
            assert_eq!(
                folder.read(&format!("out/k{width}.spv")),
                library(Compiler::new(), "", &kernel("f32", width))
            );
        }
    }
}

#[test]
fn one_input_gives_the_same_on_any_number_of_threads() {
    let folder = Folder::new();
    let module = |number| kernel("f16", 8).replace("@kernels", &format!("@kernels{number}"));
    let text: String = (0..2000).map(module).collect();
    folder.write("many.mlir", &text);
    let [one, others @ ..] = ["-j 1", "", "-j 3", "-j 3 --timing"].map(|flags| {
        folder.run(&format!("compile many.mlir --reflect many.json {flags}"), 0);
        (folder.read("many.spv"), folder.read("many.json"))
    });
    assert!(one.0 == library(Compiler::new(), "", &text) && others.iter().all(|other| *other == one));
}
