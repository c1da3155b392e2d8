//! Cooperative matrices, at a size and with types that the device multiplies.

use spvlower_tests::{Arg, TestTarget, disassemble, f16, has_tools, kernel};

/// lavapipe multiplies 8 by 8 matrices, and GPUs 16 by 16 ones.
fn matrix_targets() -> Vec<(TestTarget, usize)> {
    let Some(target) = TestTarget::newest().filter(|target| target.has("CooperativeMatrixKHR")) else {
        return Vec::new();
    };
    let size = if target.device_name().contains("llvmpipe") { 8 } else { 16 };
    vec![
        (target.clone().without(&["StorageBuffer16BitAccess", "StorageBuffer8BitAccess"]), size),
        (target, size),
    ]
}

/// A kernel of one subgroup, in which `!A`, `!B` and `!C` are matrices and `$n` and `$wide` are sizes.
fn source(target: &TestTarget, n: usize, [a, b, c]: [&str; 3], arguments: &str, body: &str) -> String {
    let alias = |name, element| format!("!{name} = !gpu.mma_matrix<$nx$nx{element}, \"{name}Op\">\n");
    let body = format!("%zero = arith.constant 0 : index  %n = arith.constant $n : index\n{body}");
    let text =
        alias("A", a) + &alias("B", b) + &alias("C", c) + &kernel(arguments, target.subgroup_size(), &body);
    text.replace("$n", &n.to_string()).replace("$wide", &(2 * n).to_string())
}

#[test]
fn a_product_of_halves_through_workgroup_memory() {
    let body = "%tile = memref.alloc() : memref<$nx$nxf32, 3>
        %a = gpu.subgroup_mma_load_matrix %in[%zero, %zero] {leadDimension = $wide : index} : memref<$nx$widexf16> -> !A
        %b = gpu.subgroup_mma_load_matrix %in[%zero, %n] {leadDimension = $wide : index, transpose} : memref<$nx$widexf16> -> !B
        %c = gpu.subgroup_mma_constant_matrix %bias : !C
        %d = gpu.subgroup_mma_compute %a, %b, %c : !A, !B -> !C
        %clamped = gpu.subgroup_mma_elementwise maxf %d, %c : (!C, !C) -> !C
        %scaled = gpu.subgroup_mma_elementwise mulf %clamped, %c : (!C, !C) -> !C
        gpu.subgroup_mma_store_matrix %scaled, %tile[%zero, %zero] {leadDimension = $n : index} : !C, memref<$nx$nxf32, 3>
        gpu.barrier
        %turned = gpu.subgroup_mma_load_matrix %tile[%zero, %zero] {leadDimension = $n : index, transpose} : memref<$nx$nxf32, 3> -> !C
        gpu.subgroup_mma_store_matrix %turned, %out[%zero, %zero] {leadDimension = $n : index} : !C, memref<$nx$nxf32>
        %one = arith.constant 1 : i32
        %before = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32";
    let arguments = "%in: memref<$nx$widexf16>, %bias: f32, %out: memref<$nx$nxf32>, %count: memref<i32>";
    for (target, n) in matrix_targets() {
        let target = target.without(&["VulkanMemoryModelDeviceScope"]);
        let input: Vec<f32> = (0..2 * n * n).map(|at| (at * at % 11) as f32 - 4.0).collect();
        let product =
            |row, column| (0..n).map(|k| input[row * 2 * n + k] * input[column * 2 * n + n + k]).sum::<f32>();
        let expected: Vec<f32> =
            (0..n * n).map(|at| (product(at % n, at / n) + 0.5).max(0.5) * 0.5).collect();
        let halves: Vec<f16> = input.iter().copied().map(f16::from_f32).collect();
        let args =
            [Arg::buffer(&halves), Arg::scalar(0.5f32), Arg::zeros::<f32>(n * n), Arg::zeros::<u32>(1)];
        let source = source(&target, n, ["f16", "f16", "f32"], arguments, body);
        let output = target.run(&source, [1; 3], &args);
        assert_eq!((output.get::<f32>(2), output.get::<u32>(3)), (expected, vec![target.subgroup_size()]));
        if has_tools() {
            assert_eq!(disassemble(&target.compile(&source)).matches("NonPrivatePointer").count(), 5);
        }
    }
}

#[test]
fn signed_bytes_are_multiplied_as_signed_in_a_loop() {
    let body = "%a = gpu.subgroup_mma_load_matrix %in[%zero, %zero] {leadDimension = $n : index} : memref<$nx$nxi8> -> !A
        %b = gpu.subgroup_mma_load_matrix %in[%zero, %zero] {leadDimension = $n : index} : memref<$nx$nxi8> -> !B
        %c = gpu.subgroup_mma_load_matrix %out[%zero, %zero] {leadDimension = $n : index} : memref<$nx$nxi32> -> !C
        %one = arith.constant 1 : index
        %d = scf.for %k = %zero to %n step %one iter_args(%sum = %c) -> !C {
          %more = gpu.subgroup_mma_compute %a, %b, %sum : !A, !B -> !C
          scf.yield %more : !C
        }
        gpu.subgroup_mma_store_matrix %d, %out[%zero, %zero] {leadDimension = $n : index} : !C, memref<$nx$nxi32>";
    // GPUs differ in the sizes at which they multiply bytes.
    for (target, n) in matrix_targets().into_iter().filter(|&(_, n)| n == 8) {
        let input: Vec<i8> = (0..n * n).map(|at| (at * 37) as i8).collect();
        let product = |at: usize| {
            (0..n).map(|k| i32::from(input[at / n * n + k]) * i32::from(input[k * n + at % n])).sum::<i32>()
        };
        let source =
            source(&target, n, ["si8", "si8", "i32"], "%in: memref<$nx$nxi8>, %out: memref<$nx$nxi32>", body);
        let found =
            target.run(&source, [1; 3], &[Arg::buffer(&input), Arg::buffer(&vec![7; n * n])]).get::<i32>(1);
        assert_eq!(found, (0..n * n).map(|at| n as i32 * product(at) + 7).collect::<Vec<_>>());
    }
}

#[test]
fn each_invocation_can_change_its_own_elements() {
    let body = "%c = gpu.subgroup_mma_constant_matrix %x : !C
        %old = gpu.subgroup_mma_extract_thread_local %c[%k] : !C -> f32
        %double = arith.addf %old, %old : f32
        %d = gpu.subgroup_mma_insert_thread_local %double, %c[%zero] : f32, !C -> !C
        %new = gpu.subgroup_mma_extract_thread_local %d[%zero] : !C -> f32
        %triple = arith.addf %new, %x : f32
        %e = gpu.subgroup_mma_insert_thread_local %triple, %d[%k] : f32, !C -> !C
        gpu.subgroup_mma_store_matrix %e, %out[%zero, %zero] {leadDimension = $n : index} : !C, memref<$nx$nxf32>";
    for (target, n) in matrix_targets().into_iter().take(1) {
        let source = source(&target, n, ["f32"; 3], "%x: f32, %k: index, %out: memref<$nx$nxf32>", body);
        let found =
            target.run(&source, [1; 3], &[Arg::scalar(1f32), Arg::index(1), Arg::zeros::<f32>(n * n)]);
        let count = |wanted| found.get::<f32>(2).into_iter().filter(|&x| x == wanted).count();
        let lanes = target.subgroup_size() as usize;
        assert_eq!([1.0, 2.0, 3.0].map(count), [n * n - 2 * lanes, lanes, lanes]);
    }
}

#[test]
fn what_the_device_cannot_hold_is_refused() {
    let copy = |stride| {
        format!(
            "%a = gpu.subgroup_mma_load_matrix %m[%zero] {{leadDimension = {stride} : index}} : memref<999xf16> -> !A
             gpu.subgroup_mma_store_matrix %a, %m[%n] {{leadDimension = 16 : index}} : !A, memref<999xf16>"
        )
    };
    for (target, n) in matrix_targets().into_iter().take(1) {
        for (lacking, stride, cause) in [
            ("CooperativeMatrixKHR", 16, "needs the CooperativeMatrixKHR capability"),
            ("Float16", 16, "a target that computes in f16"),
            ("", 17, "is 34 bytes, but Vulkan needs a multiple of 16"),
        ] {
            let source = source(&target, n, ["f16"; 3], "%m: memref<999xf16>", &copy(stride));
            let error = target.clone().without(&[lacking]).refusal(&source);
            assert!(error.contains(cause), "{error}");
        }
    }
}
