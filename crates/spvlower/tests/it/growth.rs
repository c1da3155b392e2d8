//! A pass that runs on each of many modules spends nothing on the others. Memory shows that without a clock.

use spvlower::rewrite::PassManager;

use crate::kernel;

/// The bytes that `pipeline` allocates for so many modules, each with types and constants of its own.
fn allocated(pipeline: &str, modules: usize) -> u64 {
    let module = |number: usize| {
        let memref = format!("memref<{}xf32>", number + 8);
        let body = format!(
            "%x = memref.load %a[%i] : {memref}
             %c = arith.constant {number}.5 : f32
             %y = math.powf %x, %c : f32
             memref.store %y, %a[%i] : {memref}"
        );
        kernel(&format!("%a: {memref}"), &body).replace("@kernels", &format!("@kernels{number}"))
    };
    let module =
        spvlower::registry().parse("test.mlir", (0..modules).map(module).collect::<String>()).unwrap();
    let passes = PassManager::parse(pipeline, &spvlower::passes()).unwrap();
    allocation_counter::measure(|| drop(passes.run(module).unwrap())).bytes_total
}

#[test]
fn passes_on_each_module_allocate_in_proportion_to_their_number() {
    for pipeline in [
        "gpu.module(cse)",
        "gpu.module(canonicalize)",
        "gpu.module(gpu.func(simplify))",
        "gpu.module(convert-math-to-spirv)",
        "convert-gpu-to-spirv,spirv.module(spirv-lower-abi-attrs,spirv-update-vce)",
        "gpu-module-to-binary",
    ] {
        let [few, many] = [100, 800].map(|modules| allocated(pipeline, modules));
        assert!(many < 10 * few, "{pipeline}: {few} bytes, then {many}");
    }
}
