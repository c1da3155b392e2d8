//! `run` and `devices`.

use std::io::Write;

use spvlower_run::Array;

use crate::{Folder, finish};

const MODEL: &str = include_str!("../../../../examples/model/classifier.mlir");

fn npy(items: &[f32]) -> Vec<u8> {
    let mut file = Vec::new();
    Array::from(items).write_npy(&mut file).unwrap();
    file
}

/// The APIs that have a device. CI must have both.
fn drivers(folder: &Folder) -> Vec<&'static str> {
    let listed = folder.text("devices");
    let (found, missing): (Vec<_>, Vec<_>) =
        ["vulkan", "opencl"].into_iter().partition(|api| listed.contains(&format!("\n{api}:0: ")));
    if !missing.is_empty() {
        assert!(
            std::env::var_os("CI").is_none(),
            "CI may not skip the tests that need {missing:?}:\n{listed}"
        );
        let _ = writeln!(std::io::stderr(), "\nWARNING: SKIPPING the tests of `run` that need {missing:?}\n");
    }
    found
}

#[test]
fn the_first_command_of_the_readme_prints_what_it_shows() {
    let readme = include_str!("../../../../README.md");
    let mut from_the_first_block = readme.lines().skip_while(|line| !line.starts_with("```"));
    let command = from_the_first_block.find_map(|line| line.strip_prefix("spvlower ")).unwrap();
    let folder = Folder::new();
    let (printed, _) =
        finish(folder.command(command).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")), 0);
    let printed = String::from_utf8(printed).unwrap();
    assert!(printed.lines().count() > 0 && printed.lines().all(|line| readme.contains(line)), "{printed}");
}

#[test]
fn arguments_come_back_as_they_were_given() {
    let folder = Folder::new();
    folder.write("one.mlir", crate::kernel("f32", 2));
    folder.write("x.npy", npy(&[1.0, 2.5, 3.0, 4.0]));
    folder.write("x.bin", [1f32.to_le_bytes(); 3].concat());
    assert_eq!(folder.text("run one.mlir x.npy"), "arg0 = [2.0, 5.0, 3.0, 4.0]\n");
    assert_eq!(folder.text("run one.mlir --groups 2 -o out/ x.npy"), "");
    assert_eq!(folder.read("out/arg0.npy"), npy(&[2.0, 5.0, 6.0, 8.0]));
    folder.output("run one.mlir --dynamic 2 -o out/ x.bin");
    assert_eq!(folder.read("out/arg0.bin"), [2f32, 2.0, 1.0].map(f32::to_le_bytes).concat());
}

#[test]
fn negative_numbers_are_no_flags_and_results_are_numbered() {
    let folder = Folder::new();
    folder
        .write("swap.mlir", "func.func @main(%a: f32, %b: f32) -> (f32, f32) {\nreturn %b, %a : f32, f32\n}");
    assert_eq!(folder.text("run swap.mlir -1e-05 -inf --seed 1"), "result0 = -inf\nresult1 = -1e-5\n");
    folder.output("run swap.mlir 1 2 -o out/");
    assert_eq!(Array::from_npy(&folder.read("out/result1.npy")).unwrap().to_string(), "1.0");
}

#[test]
fn a_run_that_fails_writes_nothing() {
    let folder = Folder::new();
    folder.write("short.npy", &npy(&[1.0; 64])[..200]);
    let before = folder.names();
    folder.refuses(
        "run good.mlir iota:63 -o out/",
        1,
        "good.mlir:4:10: error: 'memref.load' is out of bounds",
    );
    folder.refuses("run good.mlir -o out/", 1, "@double takes (memref<?xf32>)");
    folder.refuses("run good.mlir short.npy -o out/", 1, "cannot read short.npy: it ends before");
    folder.refuses("run good.mlir absent.npy -o out/", 1, "cannot read absent.npy");
    folder.refuses("run good.mlir iota:x -o out/", 2, "is no shape");
    folder.refuses(
        "run good.mlir iota:64 --dynamic 3",
        1,
        "shape [64], and the dynamic values make that [3]",
    );
    folder.refuses("run good.mlir iota:64 --device metal", 2, "reference, vulkan or opencl");
    assert_eq!(folder.names(), before);

    // The second output cannot be written, so the first stays as it was.
    folder.write("two.mlir", "func.func @main(%a: memref<f32>, %b: memref<f32>) {\nreturn\n}");
    std::fs::create_dir_all(folder.path("out/arg1.npy")).unwrap();
    folder.write("out/arg0.npy", "earlier");
    folder.refuses("run two.mlir zeros zeros -o out/", 1, "cannot write out/arg1.npy");
    assert_eq!(
        (folder.read("out/arg0.npy"), std::fs::read_dir(folder.path("out")).unwrap().count()),
        (b"earlier".into(), 2)
    );
}

#[test]
fn a_missing_driver_is_an_error_and_no_fallback() {
    let folder = Folder::new();
    for (api, variable) in [("vulkan", "SPVLOWER_VULKAN_LOADER"), ("opencl", "OPENCL_DYLIB_PATH")] {
        let mut command = folder.command(&format!("run good.mlir iota:64 --device {api}"));
        let (printed, said) = finish(command.env(variable, folder.path("absent.so")), 1);
        assert!(printed.is_empty() && said.contains(" driver: ") && said.contains(variable), "{said}");
        let (listed, _) = finish(folder.command("devices").env(variable, folder.path("absent.so")), 0);
        assert!(String::from_utf8(listed).unwrap().contains(&format!("{api}: none; ")));
    }
}

#[test]
fn a_model_is_run_checked_and_timed_on_each_driver() {
    let folder = Folder::new();
    folder.write("model.mlir", MODEL);
    for api in drivers(&folder) {
        let (_, said) = folder.run(&format!("run model.mlir random:9x16 random random random --device {api}:0 --check --repeat 2 -o {api}/"), 0);
        assert!(
            said.contains("check: 11 launches agree with the reference\n")
                && said.contains("1  main_kernel_9::main_kernel"),
            "{said}"
        );
        assert_eq!(Array::from_npy(&folder.read(&format!("{api}/result0.npy"))).unwrap().shape(), [9, 4]);
        folder.refuses(
            &format!("run good.mlir iota:64 --device {api}:absent"),
            1,
            "device is `absent`; there ",
        );
    }
}

#[test]
fn views_of_one_pool_and_copies_work_on_each_driver() {
    let folder = Folder::new();
    let source = "func.func @main(%data: memref<4xi16>) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c4 = arith.constant 4 : index
        %c12 = arith.constant 12 : index
        %pool = gpu.alloc () : memref<64xi8>
        %from = memref.view %pool[%c0][] : memref<64xi8> to memref<4xi16>
        %to = memref.view %pool[%c12][] : memref<64xi8> to memref<4xi16>
        gpu.memcpy %from, %data : memref<4xi16>, memref<4xi16>
        gpu.launch blocks(%i, %j, %k) in (%a = %c4, %b = %c1, %c = %c1) threads(%x, %y, %z) in (%d = %c1, %e = %c1, %f = %c1) {
          %n = memref.load %from[%i] : memref<4xi16>
          %square = arith.muli %n, %n : i16
          memref.store %square, %to[%i] : memref<4xi16>
          gpu.terminator
        }
        gpu.memcpy %data, %to : memref<4xi16>, memref<4xi16>
        return
      }";
    folder.write("pool.mlir", source);
    for device in drivers(&folder).into_iter().chain(["reference"]) {
        assert_eq!(
            folder.text(&format!("run pool.mlir iota --device {device}")),
            "arg0 = [0, 1, 4, 9]\n",
            "{device}"
        );
    }
}

#[test]
fn a_dash_for_the_folder_prints() {
    let folder = Folder::new();
    assert_eq!(folder.text("run good.mlir iota:64 -o -"), folder.text("run good.mlir iota:64"));
}

#[test]
fn the_target_that_a_device_is_listed_with_can_be_compiled_for() {
    let folder = Folder::new();
    for api in drivers(&folder) {
        let listed = folder.text(&format!("devices {api}"));
        let flag = listed.lines().find(|line| line.starts_with("  --target ")).unwrap();
        let reflection = folder.text(&format!("compile good.mlir --reflect - {flag}"));
        assert!(reflection.contains(&format!("\"{api}\"")), "{reflection}");
    }
}
