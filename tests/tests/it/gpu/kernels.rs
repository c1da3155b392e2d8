//! Kernels as wholes: their ids and sizes, their memory, the host code around them, and their limits.

use spvlower::rewrite::PassManager;
use spvlower_tests::{Arg, TestTarget, disassemble, has_tools, kernel, targets, vulkan_targets};

use super::subgroup_targets;

/// Stores each of `values`, which are indices, in the row of `%out` that `%row` names.
fn store_all(values: &[String], memref: &str) -> String {
    let store = |(k, op): (usize, &String)| {
        format!(
            "%v{k} = {op}\n%w{k} = arith.index_cast %v{k} : index to i32\n%k{k} = arith.constant {k} : index
             memref.store %w{k}, %out[%row, %k{k}] : {memref}\n"
        )
    };
    values.iter().enumerate().map(store).collect()
}

#[test]
fn ids_and_sizes_along_each_axis() {
    let names = ["thread_id", "block_id", "global_id", "block_dim", "grid_dim"];
    let ops: Vec<_> =
        names.iter().flat_map(|name| ["x", "y", "z"].map(|axis| format!("gpu.{name} {axis}"))).collect();
    let (size, groups) = ([4, 1, 2], [2, 3, 2]);
    let source = format!(
        "gpu.module @kernels {{
           gpu.func @main(%out: memref<96x15xi32>) kernel attributes {{known_block_size = array<i32: 4, 1, 2>}} {{
             %x = gpu.global_id x  %y = gpu.global_id y  %z = gpu.global_id z
             %row = affine.apply affine_map<(x, y, z) -> (x + y * 8 + z * 24)>(%x, %y, %z)
             {}
             gpu.return
           }}
         }}",
        store_all(&ops, "memref<96x15xi32>")
    );
    let row = |row: u32| {
        let global = [row % 8, row / 8 % 3, row / 24];
        let (own, block) = ([0, 1, 2].map(|k| global[k] % size[k]), [0, 1, 2].map(|k| global[k] / size[k]));
        [own, block, global, size, groups].concat()
    };
    for target in targets() {
        let found = target.run(&source, groups, &[Arg::zeros::<u32>(96 * 15)]).get::<u32>(0);
        assert_eq!(found, (0..96).flat_map(row).collect::<Vec<_>>(), "{target}");
    }
}

#[test]
fn subgroups_cover_the_workgroup() {
    let ops = ["lane_id", "subgroup_id : index", "subgroup_size : index", "num_subgroups : index"];
    let body = store_all(&ops.map(|op| format!("gpu.{op}")), "memref<128x4xi32>").replace("%row", "%i");
    for target in subgroup_targets() {
        let source = kernel("%out: memref<128x4xi32>", 128, &body);
        let found = target.run(&source, [1; 3], &[Arg::zeros::<u32>(512)]).get::<u32>(0);
        let size = target.subgroup_size();
        let expected: Vec<_> = (0..128).flat_map(|i| [i % size, i / size, size, 128 / size]).collect();
        assert_eq!(found, expected, "{target}");
    }
}

#[test]
fn a_plain_function_may_state_its_size_as_gpu_does() {
    let source = "func.func @main(%out: memref<3xindex>) attributes {
        spirv.entry_point_abi = #spirv.entry_point_abi<>, gpu.known_block_size = array<i32: 3, 1, 1>} {
      %t = gpu.thread_id x  %size = gpu.block_dim x
      memref.store %size, %out[%t] : memref<3xindex>
      return
    }";
    for target in vulkan_targets() {
        assert_eq!(target.run(source, [1; 3], &[Arg::zeros::<u32>(3)]).get::<u32>(0), [3; 3], "{target}");
    }
}

#[test]
fn a_helper_sees_the_size_of_whichever_kernel_calls_it() {
    let entry = |name, size| {
        format!(
            "gpu.func @{name}(%out: memref<i32>) kernel attributes {{known_block_size = array<i32: {size}, 1, 1>}} {{
               %n = func.call @outer() : () -> i32
               memref.store %n, %out[] : memref<i32>
               gpu.return
             }}"
        )
    };
    let source = format!(
        "gpu.module @kernels {{
           func.func @outer() -> i32 {{ %n = func.call @inner() : () -> i32  return %n : i32 }}
           func.func @inner() -> i32 {{
             %size = gpu.block_dim x
             %n = arith.index_cast %size : index to i32
             %square = gpu.all_reduce add %n {{}} : (i32) -> i32
             return %square : i32
           }}
           {} {}
         }}",
        entry("three", 3),
        entry("ten", 10)
    );
    for target in targets() {
        let words = target.compile(&source);
        for (name, expected) in [("three", 9), ("ten", 100)] {
            let found = target.load_entry(&words, name).run([1; 3], &[Arg::zeros::<i32>(1)]);
            assert_eq!(found.get::<i32>(0), [expected], "{target}");
        }
    }
}

#[test]
fn attributions_are_shared_or_private_and_host_code_is_ignored() {
    for (workgroup, private) in
        [(", #gpu.address_space<workgroup>", ", #gpu.address_space<private>"), (", 3", ", 5"), (", 3", "")]
    {
        let source = format!(
            "!shared = memref<16xi16{workgroup}>  !own = memref<2xi16{private}>
             module attributes {{gpu.container_module}} {{
               gpu.module @kernels {{
                 gpu.func @main(%data: memref<32xi16>) workgroup(%tile: !shared) private(%pair: !own) kernel
                     attributes {{known_block_size = array<i32: 16, 1, 1>}} {{
                   %i = gpu.global_id x  %t = gpu.thread_id x
                   %mirror = affine.apply affine_map<(t) -> (15 - t)>(%t)
                   %half = affine.apply affine_map<(t) -> (t mod 2)>(%t)
                   %x = memref.load %data[%i] : memref<32xi16>
                   memref.store %x, %tile[%t] : !shared
                   memref.store %x, %pair[%half] : !own
                   gpu.barrier
                   %theirs = memref.load %tile[%mirror] : !shared
                   %mine = memref.load %pair[%half] : !own
                   %y = arith.subi %theirs, %mine : i16
                   memref.store %y, %data[%i] : memref<32xi16>
                   gpu.return
                 }}
               }}
               func.func @host(%n: index, %data: memref<32xi16>) {{
                 %c1 = arith.constant 1 : index
                 gpu.launch_func @kernels::@main blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%data : memref<32xi16>)
                 gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %j) in (%k = %c1, %l = %c1, %m = %c1) {{
                   gpu.terminator
                 }}
                 return
               }}
             }}"
        );
        let data: Vec<i16> = (0..32).map(|i| i * i).collect();
        let expected: Vec<i16> = (0..32).map(|i| data[i ^ 15] - data[i]).collect();
        for target in targets() {
            assert_eq!(
                target.run(&source, [2, 1, 1], &[Arg::buffer(&data)]).get::<i16>(0),
                expected,
                "{target}"
            );
        }
    }
}

#[test]
fn a_barrier_orders_buffers_too() {
    let body = "%n = arith.index_cast %i : index to i32
        memref.store %n, %between[%i] : memref<64xi32>
        gpu.barrier
        %mirror = affine.apply affine_map<(i) -> (63 - i)>(%i)
        %theirs = memref.load %between[%mirror] : memref<64xi32>
        memref.store %theirs, %out[%i] : memref<64xi32>";
    let source = kernel("%between: memref<64xi32>, %out: memref<64xi32>", 64, body);
    for target in targets() {
        let found = target.run(&source, [1; 3], &[Arg::zeros::<i32>(64), Arg::zeros::<i32>(64)]);
        assert_eq!(found.get::<i32>(1), (0..64).rev().collect::<Vec<_>>(), "{target}");
    }
    // A driver on a CPU forgives a barrier that names too little, so read the module as well.
    for target in vulkan_targets().iter().filter(|_| has_tools()) {
        let text = disassemble(&target.compile(&source));
        let barrier = text.lines().find(|line| line.contains("OpControlBarrier")).unwrap();
        let semantics = barrier.split_whitespace().last().unwrap();
        let is_all =
            |line: &str| line.trim_start().starts_with(&format!("{semantics} =")) && line.ends_with(" 328");
        assert!(text.lines().any(is_all), "not AcquireRelease | UniformMemory | WorkgroupMemory:\n{text}");
        assert_eq!(text.matches("Coherent").count(), 1, "only %between is read after a write:\n{text}");
    }
}

const PRINTS: &str = r#"gpu.printf "%5d%% of %lld: %.2f %hhx\n", %small, %i, %half, %small : i8, index, f16, i8
                        gpu.printf "done""#;

#[test]
fn printf_passes_each_argument_as_its_conversion_reads_it() {
    let source = kernel("%small: i8, %half: f16", 1, PRINTS);
    for target in targets().iter().filter(|target| target.name() != "minimal" && !target.is_wgpu()) {
        let args = [Arg::scalar(-3i8), Arg::scalar(spvlower_tests::f16::ONE)];
        let words = target.compile(&source);
        if !target.is_opencl() && has_tools() {
            let text = disassemble(&words);
            assert!(text.contains("OpString \"%5d%% of %d: %.2f %x\n\""), "{text}");
            assert_eq!(text.matches("NonSemantic.DebugPrintf").count(), 1, "{text}");
            target.load(&words).run([1; 3], &args);
        }
    }
}

#[test]
fn what_cannot_run_is_refused_with_its_cause() {
    let (Some(minimal), Some(full)) = (TestTarget::minimal(), TestTarget::full()) else { return };
    let divergent = "%c = arith.cmpi eq, %i, %n : index
        scf.if %c { %y = gpu.all_reduce add %x {} : (f32) -> f32 }";
    for (target, body, cause) in [
        (&minimal, r#"gpu.printf "hello""#, "SPV_KHR_non_semantic_info"),
        (&full, r#"gpu.printf "%d %d", %i : index"#, "more conversions than it has arguments"),
        (&full, r#"gpu.printf "%d", %x : f32"#, "`%d` needs an integer"),
        (&full, r#"gpu.printf "%s", %i : index"#, "`%s` is no conversion"),
        (&full, r#"gpu.printf "100%""#, "ends inside a conversion"),
        (&minimal, "%y = gpu.subgroup_reduce add %x : (f32) -> f32", "GroupNonUniformArithmetic"),
        (&minimal, "%y, %ok = gpu.rotate %x, 1, 4 : f32", "GroupNonUniformShuffle"),
        (
            &minimal,
            r#"%l = gpu.lane_id  %y = gpu.all_reduce add %x {} : (f32) -> f32
                      %w = arith.index_cast %l : index to i32  %z = gpu.all_reduce add %w {} : (i32) -> i32"#,
            "GroupNonUniform",
        ),
        (
            &full,
            "%y, %ok = gpu.rotate %x, 1, 256 : f32",
            "spans 256 lanes, but the target's `subgroup_size` is",
        ),
        (&full, divergent, "mark it `uniform`"),
        (&full, r#"%c = gpu.cluster_id x  gpu.printf "%d", %c : index"#, "no clusters"),
    ] {
        let error = target.refusal(&kernel("%x: f32, %n: index", 8, body));
        assert!(error.starts_with("test.mlir:4:") || error.starts_with("test.mlir:5:"), "{error}");
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_kernel_past_a_limit_is_refused_with_both_numbers() {
    let sized = |size: &str, rest: &str, body: &str| {
        format!(
            "gpu.module @kernels {{ gpu.func @main(%x: f32) {rest} kernel
               attributes {{known_block_size = array<i32: {size}>}} {{ {body} gpu.return }} }}"
        )
    };
    let fills_memory = "%t = gpu.thread_id x
        %y = gpu.all_reduce add %x {} : (f32) -> f32
        memref.store %y, %tile[%t] : memref<8192xf32, 3>";
    for target in vulkan_targets() {
        for (source, numbers) in [
            (sized("64, 32, 1", "", ""), ["2048", "1024"]),
            (sized("1, 1, 65", "", ""), ["65", "64"]),
            (sized("8, 1, 1", "workgroup(%tile: memref<8192xf32, 3>)", fills_memory), ["32800", "32768"]),
        ] {
            let error = target.refusal(&source);
            assert!(numbers.iter().all(|number| error.contains(number)), "{error}");
        }
    }
}

#[test]
fn the_named_pass_converts_each_module_for_its_own_target() {
    let module = |name, capabilities| {
        format!(
            "gpu.module @{name} [#spirv.target_env<#spirv.vce<v1.3, [{capabilities}], []>, #spirv.resource_limits<>>] {{
               gpu.func @main() kernel {{ gpu.barrier  gpu.return }}
             }}"
        )
    };
    let source = module("shader", "Shader") + &module("compute", "Kernel, Addresses");
    let pipeline = PassManager::parse("convert-gpu-to-spirv", &spvlower::passes()).unwrap();
    let m = pipeline.run(spvlower::registry().parse("test.mlir", source).unwrap()).unwrap();
    m.verify().unwrap();
    let (text, mut from) = (m.to_string(), 0);
    for part in [
        "spirv.module @__spv__shader Logical GLSL450",
        "gpu.module @shader",
        "gpu.barrier",
        "gpu.module @compute",
        "spirv.module @__spv__compute Physical32 OpenCL",
        "func.func @main() attributes {gpu.kernel}",
    ] {
        from += text[from..].find(part).unwrap_or_else(|| panic!("no `{part}` in its place:\n{text}"));
    }
}
