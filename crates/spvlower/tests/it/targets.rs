//! Targets as text and as keys, and what else a cache of binaries needs.

use std::collections::HashSet;

use spvlower::spirv::{self, Capability, ClientApi, Version};
use spvlower::{Compiler, Target};

use crate::kernel;

#[test]
fn a_target_displays_as_what_it_is_read_from() {
    let texts = [
        "vulkan1.1",
        "vulkan1.4",
        "wgpu+Float16",
        "opencl2.2+Float64",
        "vulkan1.1+StorageBuffer8BitAccess+SPV_KHR_8bit_storage",
        "vulkan1.2+workgroup_size=1024x1024x64+workgroup_invocations=1024+subgroup_size=32",
        "vulkan1.3+workgroup_memory=65536+push_constant_bytes=256",
        "spirv1.4+api=Metal+Shader",
    ];
    let targets: HashSet<Target> = texts.iter().map(|text| text.parse().unwrap()).collect();
    assert_eq!(targets.len(), texts.len());
    for text in texts {
        assert_eq!(text.parse::<Target>().unwrap().to_string(), text);
    }
    assert!(
        targets.contains(&Target::new(Version::V1_4, ClientApi::Metal).with_capability(Capability::Shader))
    );
    assert!("vulkan1.1+subgroup_size=many".parse::<Target>().is_err());
}

#[test]
fn a_target_takes_every_name_that_a_reflection_gives() {
    let body = "%x = memref.load %bytes[%i] : memref<8xi8>
        %y = arith.sitofp %x : i8 to f32
        %sum = gpu.subgroup_reduce add %y : (f32) -> f32
        %old = memref.atomic_rmw addf %sum, %total[] : (f32, memref<f32>) -> f32
        %wide = arith.extf %old : f32 to f64
        memref.store %wide, %out[] : memref<f64>";
    let text = kernel("%bytes: memref<8xi8>, %total: memref<f32>, %out: memref<f64>", body);
    let offers = "Int8+StorageBuffer8BitAccess+Float64+AtomicFloat32AddEXT+GroupNonUniformArithmetic";
    for (preset, more) in [
        ("vulkan1.1", "+SignedZeroInfNanPreserve"),
        ("spirv1.3+Kernel+Addresses+Int64+Int8", ""),
        ("wgpu", ""),
    ] {
        let build = |target: String| {
            Compiler::new().target(target.parse().unwrap()).build_text("test.mlir", &*text).unwrap()
        };
        let first = build(format!("{preset}+{offers}{more}"));
        let device = &first.reflection.device;
        let names = [&device.extensions[..], &device.features, &device.properties].concat();
        assert!(names.len() >= 3, "{names:?}");
        assert_eq!(build(format!("{preset}+{}", names.join("+"))).words, first.words, "{names:?}");
    }
}

#[test]
fn a_binary_names_its_generator_and_reads_back_from_words() {
    let words = Compiler::new().compile_text("test.mlir", kernel("", "")).unwrap();
    let release = format!("{}.{}.{}", words[2] >> 12 & 15, words[2] >> 6 & 63, words[2] & 63);
    assert_eq!((words[2] >> 16, &*release), (0x7370, spvlower::VERSION));
    assert!(spirv::deserialize_words("test.spv", &words).unwrap().to_string().contains("EntryPoint"));
}
