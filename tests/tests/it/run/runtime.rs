//! The runtime on Vulkan. The tests of the command line run whole programs on OpenCL.

use spvlower::{Compiler, InterfaceOptions, Target};
use spvlower_run::{Api, Device, DeviceError, DeviceOptions, Dispatch, Operand, Outcome, Runner};
use spvlower_tests::{kernel, vulkan_device};

use super::{call, checked, run};

/// A device that no other test uses, so that its traffic is one test's.
fn own_device(always_stage: bool) -> Option<Device> {
    let mut options = DeviceOptions::default();
    (options.choice, options.always_stage) = (Some(vulkan_device()?.info().name.clone()), always_stage);
    Some(Device::open_with(Api::Vulkan, &options).unwrap())
}

fn argument(outcome: &Outcome, position: usize) -> Vec<i32> {
    outcome.arguments[position].as_ref().unwrap().array.to_vec().unwrap()
}

/// `to[i] = from[i] + step`, and a `main` with this body.
fn adding(parameters: &str, body: &str) -> String {
    format!(
        "module attributes {{gpu.container_module}} {{
          gpu.module @m {{
            gpu.func @add(%step: i32, %from: memref<?xi32>, %to: memref<?xi32>) kernel {{
              %i = gpu.global_id x
              %x = memref.load %from[%i] : memref<?xi32>
              %y = arith.addi %x, %step : i32
              memref.store %y, %to[%i] : memref<?xi32>
              gpu.return
            }}
          }}
          func.func @add(%step: i32, %from: memref<?xi32>, %to: memref<?xi32>) {{
            %c0 = arith.constant 0 : index
            %c1 = arith.constant 1 : index
            %n = memref.dim %to, %c0 : memref<?xi32>
            gpu.launch_func @m::@add blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1)
                args(%step : i32, %from : memref<?xi32>, %to : memref<?xi32>)
            return
          }}
          func.func @main({parameters}) {{
            %c0 = arith.constant 0 : index
            %c1 = arith.constant 1 : index
            {body}
            return
          }}
        }}"
    )
    .replace("ADD(", "func.call @add(")
    .replace(")!", ") : (i32, memref<?xi32>, memref<?xi32>) -> ()")
}

#[test]
fn buffers_stay_on_the_device_and_a_pipeline_is_built_once() {
    // There are more launches than one batch holds.
    let body = "%n = memref.dim %data, %c0 : memref<?xi32>
        %other = gpu.alloc (%n) : memref<?xi32>
        scf.for %trip = %c0 to %trips step %c1 {
          ADD(%step, %data, %other)!
          gpu.memcpy %data, %other : memref<?xi32>, memref<?xi32>
        }";
    let source = adding("%trips: index, %step: i32, %data: memref<?xi32>", body);
    for always_stage in [false, true] {
        let Some(device) = own_device(always_stage) else { return };
        let outcome = run(&Runner::new().device(device.clone()), &source, &call("300 2 iota:4")).unwrap();
        assert_eq!(argument(&outcome, 2), [600, 601, 602, 603]);
        let traffic = device.traffic();
        assert_eq!((traffic.bytes_written, traffic.bytes_read, traffic.pipelines), (16, 16, 1));
        assert!(!always_stage || traffic.bytes_staged == 32);
    }
}

#[test]
fn the_host_and_the_device_take_turns_on_a_buffer() {
    let body = "%other = bufferization.clone %data : memref<?xi32> to memref<?xi32>
        ADD(%step, %other, %data)!
        %x = memref.load %data[%c1] : memref<?xi32>
        memref.store %x, %data[%c0] : memref<?xi32>
        ADD(%x, %data, %other)!
        memref.copy %other, %data : memref<?xi32> to memref<?xi32>";
    for device in [own_device(true), vulkan_device().cloned()].into_iter().flatten() {
        let outcome = run(
            &Runner::new().device(device),
            &adding("%step: i32, %data: memref<?xi32>", body),
            &call("10 iota:3"),
        );
        assert_eq!(argument(&outcome.unwrap(), 1), [22, 22, 23]);
    }
}

#[test]
fn one_buffer_may_be_passed_twice() {
    let Some(device) = own_device(false) else { return };
    let body = "%other = bufferization.clone %data : memref<?xi32> to memref<?xi32>\nADD(%step, %other, %data)!\nADD(%step, %data, %data)!";
    let outcome = run(
        &Runner::new().device(device.clone()).check(true),
        &adding("%step: i32, %data: memref<?xi32>", body),
        &call("5 iota:2"),
    );
    assert_eq!(argument(&outcome.unwrap(), 1), [10, 11]);
    assert_eq!(device.traffic().pipelines, 2, "the second launch needs a kernel whose arguments may overlap");
}

#[test]
fn views_may_start_at_any_byte_of_a_pool() {
    let Some(runner) = checked() else { return };
    let body = "%pool = memref.alloc() : memref<1024xi8>
        %n = memref.dim %data, %c0 : memref<?xi32>
        %first = memref.view %pool[%c0][%n] : memref<1024xi8> to memref<?xi32>
        %second = memref.view %pool[%shift][%n] : memref<1024xi8> to memref<?xi32>
        ADD(%step, %data, %first)!
        ADD(%step, %first, %second)!
        ADD(%step, %second, %data)!";
    let source = adding("%step: i32, %shift: index, %data: memref<?xi32>", body);
    for shift in [12, 256] {
        assert_eq!(
            argument(&run(&runner, &source, &call(&format!("1 {shift} iota:3"))).unwrap(), 2),
            [3, 4, 5]
        );
    }
    let error = run(&runner, &source, &call("1 1020 iota:3")).unwrap_err().to_string();
    assert!(
        error.contains("passes as argument 2 a memref that reaches outside its allocation of 1024 bytes"),
        "{error}"
    );
}

#[test]
fn every_kind_of_slot_is_filled() {
    let Some(runner) = checked() else { return };
    let strided = "memref<?x?xi32, strided<[?, ?], offset: ?>>";
    let parameters = format!(
        "%a: i8, %b: vector<3xi16> {{spvlower.as_push_constant}}, %c: i32 {{spvlower.as_spec_constant = 4 : i32}}, %d: index, \
         %e: f16 {{spirv.interface_var_abi = #spirv.interface_var_abi<(1, 3), Uniform>}}, %out: {strided}"
    );
    let body = format!(
        "%a32 = arith.extsi %a : i8 to i32\n%lane = vector.extract %b[2] : i16 from vector<3xi16>\n%b32 = arith.extsi %lane : i16 to i32
        %d32 = arith.index_cast %d : index to i32\n%e32 = arith.fptosi %e : f16 to i32
        %all = vector.from_elements %a32, %b32, %c, %d32, %e32 : vector<5xi32>\n%sum = vector.reduction <add>, %all : vector<5xi32> into i32
        memref.store %sum, %out[%i, %i] : {strided}"
    );
    let call = call("-1 7,8,20 300 4000 50016 zeros").dynamic_values(&[2, 2, 3, 1, 5]);
    let (usual, has) =
        (InterfaceOptions::default(), |name| vulkan_device().is_some_and(|device| device.info().has(name)));
    let runners = [
        Some(runner.clone()),
        Some(runner.clone().target(Target::vulkan_1_1()).interface(usual.with_packed_scalars(true))),
        Some(runner.clone().target("wgpu".parse().unwrap())),
        has("bufferDeviceAddress").then(|| runner.clone().interface(usual.with_buffer_addresses(true))),
        has("shaderInt64").then(|| runner.clone().interface(usual.with_wide_index(true))),
        Some(runner.adjust_target(|mut target| {
            target.limits_mut().push_constant_bytes = 8;
            target
        })),
    ];
    for runner in runners.into_iter().flatten() {
        let outcome = run(&runner, &kernel(&parameters, 2, &body), &call)
            .unwrap_or_else(|error| panic!("{runner:?}: {error}"));
        assert_eq!(argument(&outcome, 5), [54335, 0, 0, 54335], "{runner:?}");
    }
}

#[test]
fn what_the_device_lacks_is_named() {
    let Some(device) = vulkan_device() else { return };
    let source =
        kernel("%out: memref<i32>", 1, "%n = arith.constant 1 : i32\nmemref.store %n, %out[] : memref<i32>");
    let compiled = Compiler::new().build_text("test.mlir", source.as_str()).unwrap();
    let mut demanding = compiled.reflection.clone();
    demanding.device.features.push("shaderTimeTravel".into());
    demanding.device.extensions.push("VK_EXT_none".into());
    let Err(DeviceError::Lacks { missing, .. }) = device.load(&compiled.words, &demanding) else {
        panic!("it loads")
    };
    assert_eq!(missing, ["VK_EXT_none", "shaderTimeTravel"]);

    let runner = Runner::new().device(device.clone());
    let wide = run(
        &runner,
        &adding("%step: i32, %data: memref<?xi32>", "ADD(%step, %data, %data)!"),
        &call("1 zeros:100000"),
    );
    let error = wide.unwrap_err().to_string();
    assert!(
        error.starts_with("test.mlir:15:")
            && error.contains("lacks a maxComputeWorkGroupSize[0] of 100000 (it has "),
        "{error}"
    );
    let error = run(&runner.target(Target::opencl_1_2()), &source, &call("zeros")).unwrap_err().to_string();
    assert!(error.contains("the target is for OpenCL"), "{error}");
}

#[test]
fn a_host_of_ones_own_is_told_of_its_mistakes() {
    let Some(device) = vulkan_device() else { return };
    let compiled = Compiler::new()
        .build_text(
            "test.mlir",
            kernel("%x: f32, %out: memref<8xf32>", 8, "memref.store %x, %out[%i] : memref<8xf32>"),
        )
        .unwrap();
    let binary = device.load(&compiled.words, &compiled.reflection).unwrap();
    let (x, out, short) = (2.5f32.to_le_bytes(), device.buffer(32).unwrap(), device.buffer(8).unwrap());
    let launch = |entry, operands: &[Operand<'_>]| {
        binary.launch(&Dispatch::new(entry, [1; 3], operands)).map_err(|error| error.to_string())
    };
    assert_eq!(launch("other", &[]).unwrap_err(), "the binary has no entry point `other`");
    assert_eq!(launch("main", &[]).unwrap_err(), "`main` takes 2 arguments, but is given 0");
    assert_eq!(
        launch("main", &[Operand::Bytes(&x), (&short).into()]).unwrap_err(),
        "argument 1 of `main` takes 32 bytes, but is given 8"
    );
    for wrong in [&x[..1], &2.5f64.to_le_bytes()] {
        let error = launch("main", &[Operand::Bytes(wrong), (&out).into()]).unwrap_err();
        assert!(error.starts_with("argument 0 of `main` takes 4 bytes"), "{error}");
    }
    assert!(
        out.read(30, &mut [0; 4]).is_err()
            && device.buffer(usize::MAX).is_err()
            && device.load(&[1, 2], &compiled.reflection).is_err()
    );

    let mut last = [0; 4];
    launch("main", &[Operand::Bytes(&x), (&out).into()]).unwrap();
    out.read(28, &mut last).unwrap();
    assert_eq!(last, x);
}

#[test]
fn the_model_of_the_examples_gives_the_softmax_of_its_layers() {
    let Some(runner) = checked() else { return };
    let outcome = run(
        &runner,
        include_str!("../../../../examples/model/classifier.mlir"),
        &call("random:11x16 random random random"),
    )
    .unwrap();
    assert_eq!((outcome.checked_launches, outcome.unjudged), (11, 0));
    let [x, w1, b1, w2] = [0, 1, 2, 3]
        .map(|position| outcome.arguments[position].as_ref().unwrap().array.to_vec::<f32>().unwrap());
    let times = |row: &[f32], matrix: &[f32], column: usize| {
        row.iter().zip(matrix.chunks(matrix.len() / row.len())).map(|(x, w)| x * w[column]).sum::<f32>()
    };
    for (row, shares) in x.chunks(16).zip(outcome.results[0].to_vec::<f32>().unwrap().chunks(4)) {
        let hidden: Vec<f32> =
            (0..32).map(|column| (times(row, &w1, column) + b1[column]).max(0.0)).collect();
        let weights = [0, 1, 2, 3].map(|column| times(&hidden, &w2, column).exp());
        for (share, weight) in shares.iter().zip(weights) {
            assert!((share - weight / weights.iter().sum::<f32>()).abs() < 1e-3, "{shares:?}");
        }
    }
}

/// A program that passes `kernel` its `%out`, and then `operands`, which `host` makes.
fn launching(host: &str, operands: &str, kernel: &str) -> String {
    format!(
        "module attributes {{gpu.container_module}} {{\n{kernel}
         func.func @host(%out: memref<4xi32>) {{
           %c1 = arith.constant 1 : index\n{host}
           gpu.launch_func @kernels::@main blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
             args(%out : memref<4xi32>, {operands})
           return
         }}\n}}"
    )
}

#[test]
fn an_alignment_holds_of_an_address_though_its_view_starts_at_any_byte() {
    let Some(runner) = checked() else { return };
    let body = "%fourth = affine.apply affine_map<(i) -> (i + 3)>(%i)
        %v = vector.load %view[%fourth] {alignment = 16} : memref<8xi32>, vector<4xi32>
        vector.store %v, %out[%i] : memref<4xi32>, vector<4xi32>";
    let host = "%c4 = arith.constant 4 : index
        %pool = memref.alloc() {alignment = 64} : memref<64xi8>
        %view = memref.view %pool[%c4][] : memref<64xi8> to memref<8xi32>
        %numbers = arith.constant dense<[0, 1, 2, 3, 4, 5, 6]> : vector<7xi32>
        vector.store %numbers, %view[%c1] : memref<8xi32>, vector<7xi32>";
    let kernel = kernel("%out: memref<4xi32>, %view: memref<8xi32>", 1, body);
    let source = launching(host, "%view : memref<8xi32>", &kernel);
    assert_eq!(argument(&run(&runner, &source, &call("zeros").entry("host")).unwrap(), 0), [2, 3, 4, 5]);
}

#[test]
fn workgroup_memory_cannot_be_passed_twice() {
    let Some(runner) = checked() else { return };
    let kernel = kernel("%out: memref<4xi32>, %a: memref<i32, 3>, %b: memref<i32, 3>", 1, "");
    let operands = "%tile : memref<i32, 3>, %tile : memref<i32, 3>";
    let source = launching("%tile = memref.alloc() : memref<i32, 3>", operands, &kernel);
    let error = run(&runner, &source, &call("zeros").entry("host")).unwrap_err().to_string();
    assert!(error.contains("passes workgroup memory twice"), "{error}");
}
