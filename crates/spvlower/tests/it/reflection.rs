//! What the reflection says. The driver tests launch kernels from it.

use serde_json::{Value, json};
use spvlower::Compiler;
use spvlower::reflect::{Access, Reflection, Slot};

use crate::kernel;

fn reflect(target: &str, text: &str) -> Reflection {
    let compiler = Compiler::new().target(target.parse().unwrap());
    let (words, reflection) = compiler.compile_reflected(compiler.parse("test.mlir", text).unwrap()).unwrap();
    assert_eq!(words, compiler.compile_text("test.mlir", text).unwrap());
    assert_eq!(serde_json::from_str::<Reflection>(&reflection.to_json()).unwrap(), reflection);
    reflection
}

#[test]
fn the_json_keeps_its_format() {
    let body = "memref.store %x, %out[%i] : memref<?xf32>";
    let found: Value =
        serde_json::from_str(&reflect("vulkan1.1", &kernel("%x: f32, %out: memref<?xf32>", body)).to_json())
            .unwrap();
    let wanted = json!({
        "format": 1,
        "api": "vulkan",
        "spirv": {"version": "1.3", "capabilities": ["Shader"], "extensions": []},
        "device": {"vulkan_version": "1.1", "extensions": [], "features": [], "properties": []},
        "entry_points": [{
            "name": "main",
            "symbol": ["kernels", "main"],
            "workgroup_size": [4, 2, 1],
            "workgroup_size_constants": null,
            "subgroup_size": null,
            "min_subgroup_size": null,
            "full_subgroups": false,
            "workgroup_memory": 0,
            "push_constant_bytes": 4,
            "uniform_buffer": null,
            "limits": {
                "maxBoundDescriptorSets": 1,
                "maxComputeWorkGroupInvocations": 8,
                "maxComputeWorkGroupSize[0]": 4,
                "maxComputeWorkGroupSize[1]": 2,
                "maxComputeWorkGroupSize[2]": 1,
                "maxPerStageDescriptorStorageBuffers": 2,
                "maxPushConstantsSize": 4,
                "maxStorageBufferRange": 4
            },
            "arguments": [
                {
                    "type": "f32",
                    "slot": {"kind": "storage_buffer", "set": 0, "binding": 0},
                    "by_address": false,
                    "access": "read",
                    "element_type": "f32",
                    "element_bits": 32,
                    "layout": null,
                    "bytes": 4
                },
                {
                    "type": "memref<?xf32>",
                    "slot": {"kind": "storage_buffer", "set": 0, "binding": 1},
                    "by_address": false,
                    "access": "write",
                    "element_type": "f32",
                    "element_bits": 32,
                    "layout": {"shape": [null], "offset": 0, "strides": null, "map": null},
                    "bytes": null
                }
            ],
            "dynamic_values": [
                {"slot": {"kind": "push_constant", "offset": 0}, "bytes": 4, "argument": 1, "meaning": "size", "dimension": 0}
            ]
        }]
    });
    assert_eq!(found, wanted);
}

#[test]
fn sizes_follow_the_layout_in_memory() {
    let cases = [
        ("memref<5xi1>", 8, 8),
        ("memref<9xi4>", 4, 8),
        ("memref<3x3xf16>", 16, 20),
        ("memref<i64>", 64, 8),
        ("memref<3xvector<3xf32>>", 96, 36),
        ("memref<2xcomplex<f32>>", 64, 16),
        ("memref<2x3xi32, strided<[10, 2], offset: 5>>", 32, 80),
        ("memref<3xindex>", 32, 12),
        ("memref<5xf32, #spirv.storage_class<Uniform>>", 32, 32),
        ("i8", 8, 4),
        ("i64", 64, 8),
    ];
    for (ty, bits, bytes) in cases {
        let argument = &reflect("vulkan1.1", &kernel(&format!("%a: {ty}"), "")).entry_points[0].arguments[0];
        assert_eq!((argument.element_bits, argument.bytes), (Some(bits), Some(bytes)), "{ty}");
    }
    let open =
        reflect("opencl1.2", &kernel("%a: memref<?x3xindex>, %b: memref<2xf32, strided<[?]>>, %c: i8", ""));
    let [a, b, c] = &open.entry_points[0].arguments[..] else { panic!() };
    assert_eq!(
        [&[2, 3][..], &[2, 4], &[6], &[u64::MAX, 3]].map(|shape| a.bytes_with_shape(shape)),
        [Some(48), None, None, None]
    );
    assert_eq!((b.bytes, b.slot), (None, Slot::BufferParameter { index: 1 }));
    assert_eq!((c.bytes, c.slot), (Some(1), Slot::ValueParameter { index: 2 }));
}

#[test]
fn access_sees_through_views_and_calls() {
    let helper = "func.func @put(%x: i8, %to: memref<?xi8>, %i: index) {
                    memref.store %x, %to[%i] : memref<?xi8>
                    return
                  }
                  gpu.func";
    let body = "%x = memref.load %a[%i] : memref<4xi8>
                %view = memref.cast %b : memref<4xi8> to memref<?xi8>
                func.call @put(%x, %view, %i) : (i8, memref<?xi8>, index) -> ()
                %old = memref.atomic_rmw addi %x, %c[%i] : (i8, memref<4xi8>) -> i8";
    let text =
        kernel("%a: memref<4xi8>, %b: memref<4xi8>, %c: memref<4xi8>", body).replace("gpu.func", helper);
    for target in ["vulkan1.1", "opencl1.2"] {
        let found: Vec<_> =
            reflect(target, &text).entry_points[0].arguments.iter().map(|each| each.access).collect();
        assert_eq!(found, [Access::Read, Access::Write, Access::ReadWrite], "{target}");
    }
}

#[test]
fn stated_bindings_and_uniform_buffers_are_kept() {
    let arguments = "%a: memref<4xf32> {spirv.interface_var_abi = #spirv.interface_var_abi<(2, 7)>}, \
                     %b: memref<4xvector<4xf32>, #spirv.storage_class<Uniform>>";
    let found = reflect("vulkan1.1", &kernel(arguments, ""));
    let slots: Vec<_> = found.entry_points[0].arguments.iter().map(|each| each.slot).collect();
    assert_eq!(
        slots,
        [Slot::StorageBuffer { set: 2, binding: 7 }, Slot::UniformBuffer { set: 0, binding: 1 }]
    );
}

#[test]
fn each_kernel_counts_the_workgroup_memory_that_it_uses() {
    let text = r#"gpu.module @kernels {
      memref.global "private" @shared : memref<100xf32, 3> = uninitialized
      func.func @touch(%x: f32, %i: index) {
        %shared = memref.get_global @shared : memref<100xf32, 3>
        memref.store %x, %shared[%i] : memref<100xf32, 3>
        return
      }
      gpu.func @both(%x: f32, %y: i32) workgroup(%own: memref<6xi32, 3>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
        %i = gpu.thread_id x
        memref.store %y, %own[%i] : memref<6xi32, 3>
        func.call @touch(%x, %i) : (f32, index) -> ()
        gpu.return
      }
      gpu.func @neither() kernel attributes {known_block_size = array<i32: 1, 1, 1>} { gpu.return }
    }"#;
    let found = reflect("vulkan1.1", text).entry_points;
    assert_eq!(
        found.iter().map(|each| (&*each.name, each.workgroup_memory)).collect::<Vec<_>>(),
        [("both", 424), ("neither", 0)]
    );
}

#[test]
fn the_device_is_asked_for_what_is_used_and_no_more() {
    let body = "%x = memref.load %a[%i] : memref<4xi8>
                %sum = gpu.subgroup_reduce add %x : (i8) -> i8
                memref.store %sum, %a[%i] : memref<4xi8>
                %f = arith.sitofp %x : i8 to f32
                %old = memref.atomic_rmw addf %f, %b[%i] : (f32, memref<4xf32>) -> f32";
    let text = kernel("%a: memref<4xi8>, %b: memref<4xf32>", body);
    let offer = "Int8+Int64+Float64+StorageBuffer8BitAccess+GroupNonUniformArithmetic+AtomicFloat32AddEXT+RoundingModeRTE";

    let old = reflect(&format!("vulkan1.1+{offer}"), &text).device;
    assert_eq!(old.features, ["shaderBufferFloat32AtomicAdd", "shaderInt8", "storageBuffer8BitAccess"]);
    assert!(old.properties.iter().any(|name| name == "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"));
    assert!(old.properties.iter().any(|name| name == "shaderRoundingModeRTEFloat32"));
    let extensions = ["8bit_storage", "shader_float16_int8", "shader_float_controls"];
    assert_eq!(old.extensions[1..], extensions.map(|name| format!("VK_KHR_{name}")));

    let new = reflect(&format!("vulkan1.2+{offer}"), &text).device;
    assert_eq!((new.features, new.extensions), (old.features, vec!["VK_EXT_shader_atomic_float".to_owned()]));
}

#[test]
fn opencl_groups_and_subgroups_are_told_apart() {
    let needs = |op: &str| {
        let body = format!("{op}\nmemref.store %y, %out[%i] : memref<8xindex>");
        let device = reflect("opencl2.0", &kernel("%x: i32, %out: memref<8xindex>", &body)).device;
        [device.extensions, device.features].concat()
    };
    let sum =
        |op: &str| needs(&format!("%sum = {op} : (i32) -> i32\n%y = arith.index_cast %sum : i32 to index"));
    assert_eq!(sum("gpu.all_reduce add %x uniform {}"), ["__opencl_c_work_group_collective_functions"]);
    assert_eq!(sum("gpu.subgroup_reduce add %x uniform"), ["cl_khr_subgroups"]);
    assert_eq!(needs("%y = gpu.lane_id"), ["cl_khr_subgroups"]);
}

#[test]
fn a_kernel_states_the_subgroups_that_it_needs() {
    let on = |target: &str, op: &str| {
        let body = format!("{op}\nmemref.store %y, %m[] : memref<i32>");
        reflect(target, &kernel("%x: i32, %m: memref<i32>", &body))
    };
    let clustered = "%y = gpu.subgroup_reduce add %x cluster(size = 32) : (i32) -> i32";
    assert_eq!(
        on("vulkan1.1+GroupNonUniformClustered", clustered).entry_points[0].min_subgroup_size,
        Some(32)
    );
    let rotated = on("vulkan1.4", "%y, %valid = gpu.rotate %x, 1, 4 : i32");
    assert_eq!(rotated.entry_points[0].min_subgroup_size, Some(4));
    assert_eq!(rotated.device.features, ["shaderSubgroupRotate", "shaderSubgroupRotateClustered"]);
    let broadcast =
        on("vulkan1.2+GroupNonUniformBallot", "%y = gpu.subgroup_broadcast %x, specific_lane %x : i32");
    assert_eq!(broadcast.device.features, ["subgroupBroadcastDynamicId"]);
    let elected = on(
        "spirv1.3+Kernel+Addresses+Int64+GroupNonUniformArithmetic",
        "%y = gpu.all_reduce xor %x {} : (i32) -> i32",
    );
    assert!(elected.device.extensions.contains(&"cl_khr_subgroup_non_uniform_vote".into()));
}

#[test]
fn matrices_need_full_subgroups() {
    let matrix = "!gpu.mma_matrix<16x16xf32, \"COp\">";
    let body = format!(
        "%c = gpu.subgroup_mma_constant_matrix %x : {matrix}
         gpu.subgroup_mma_store_matrix %c, %m[%i, %i] {{leadDimension = 16 : index}} : {matrix}, memref<16x16xf32>"
    );
    let text = kernel("%x: f32, %m: memref<16x16xf32>", &body);
    let target = "vulkan1.2+CooperativeMatrixKHR+VulkanMemoryModel+subgroup_size=32";
    let reflection = reflect(target, &text.replace("4, 2, 1", "64, 1, 1"));
    assert!(reflection.entry_points[0].full_subgroups);
    assert!(reflection.device.features.contains(&"computeFullSubgroups".into()));
    let error = Compiler::new().target(target.parse().unwrap()).compile_text("test.mlir", text).unwrap_err();
    assert!(error.to_string().contains("a multiple of that along x"), "{error}");
}

#[test]
fn limits_have_the_names_of_each_api() {
    let arguments = "%a: memref<?x8xf32>, %b: memref<100xf32>, %c: i8, %d: i32, %e: memref<4xi32>";
    let body = "%bytes = memref.alloc() : memref<5xi32, 3>
        %rows = memref.alloc() : memref<2xvector<4xi32>, 3>
        %row = vector.broadcast %d : i32 to vector<4xi32>
        memref.store %d, %bytes[%i] : memref<5xi32, 3>
        memref.store %row, %rows[%i] : memref<2xvector<4xi32>, 3>";
    let needs = |target, names: &[&str]| {
        let entry = reflect(target, &kernel(arguments, body)).entry_points.remove(0);
        assert_eq!(entry.workgroup_memory, 52);
        names.iter().map(|&name| entry.limits[name]).collect::<Vec<_>>()
    };
    let vulkan =
        ["maxPerStageDescriptorStorageBuffers", "maxStorageBufferRange", "maxComputeSharedMemorySize"];
    assert_eq!(needs("vulkan1.1", &vulkan), [5, 400, 64]);
    let wgpu = [
        "max_uniform_buffers_per_shader_stage",
        "max_uniform_buffer_binding_size",
        "max_bindings_per_bind_group",
    ];
    assert_eq!(needs("wgpu", &wgpu), [1, 16, 6]);
    assert_eq!(
        needs("opencl1.2", &["CL_DEVICE_MAX_PARAMETER_SIZE", "CL_DEVICE_MAX_WORK_GROUP_SIZE"]),
        [40, 8]
    );
}

#[test]
fn every_kernel_gets_a_name_of_its_own_and_keeps_its_symbol() {
    let text = kernel("", "")
        + &kernel("", "").replace("@kernels", "@\"o-ther\"")
        + &kernel("", "").replace("@kernels", "@third").replace("@main", "@own");
    let entries = reflect("vulkan1.1", &text).entry_points;
    let named: Vec<_> = entries.iter().map(|entry| (&*entry.name, entry.symbol.join("::"))).collect();
    assert_eq!(
        named,
        [
            ("kernels_main", "kernels::main".into()),
            ("o_ther_main", "o-ther::main".into()),
            ("own", "third::own".into())
        ]
    );
}
