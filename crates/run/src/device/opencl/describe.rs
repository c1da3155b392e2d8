//! What an OpenCL device offers, by OpenCL's names and as a target.

use std::collections::{BTreeMap, BTreeSet};

use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use spvlower::Target;
use spvlower::reflect::Api;
use spvlower::spirv::{Capability, Version};

use crate::{DeviceInfo, DeviceKind};

/// The features that OpenCL 2 always has, and that became optional in 3.0.
const FEATURES_OF_2: [&str; 4] = [
    "__opencl_c_generic_address_space",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_scope_device",
];

/// What each capability needs, beyond OpenCL 1.2.
const CAPABILITIES: &[(Capability, &[&str])] = {
    use Capability::*;
    &[
        (Float16, &["cl_khr_fp16"]),
        (Float64, &["cl_khr_fp64"]),
        (Int64Atomics, &["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"]),
        // A target that has it is taken to have OpenCL 2's atomics too.
        (
            GenericPointer,
            &[
                "__opencl_c_generic_address_space",
                "__opencl_c_atomic_order_acq_rel",
                "__opencl_c_atomic_scope_device",
            ],
        ),
        (Groups, &["__opencl_c_work_group_collective_functions", "cl_khr_subgroups"]),
        (GroupNonUniformVote, &["cl_khr_subgroups", "cl_khr_subgroup_non_uniform_vote"]),
        (GroupNonUniformArithmetic, &["cl_khr_subgroups", "cl_khr_subgroup_non_uniform_arithmetic"]),
        (GroupNonUniformBallot, &["cl_khr_subgroups", "cl_khr_subgroup_ballot"]),
        (GroupNonUniformShuffle, &["cl_khr_subgroups", "cl_khr_subgroup_shuffle"]),
        (GroupNonUniformShuffleRelative, &["cl_khr_subgroups", "cl_khr_subgroup_shuffle_relative"]),
        (GroupNonUniformClustered, &["cl_khr_subgroups", "cl_khr_subgroup_clustered_reduce"]),
        (GroupNonUniformRotateKHR, &["cl_khr_subgroups", "cl_khr_subgroup_rotate"]),
    ]
};

/// What `device` offers, if it reads SPIR-V and has the pointers and the byte order that kernels are compiled for.
pub(super) fn describe(device: &Device) -> Option<DeviceInfo> {
    let languages = device.il_version().ok()?;
    let minors =
        languages.split_whitespace().filter_map(|language| language.strip_prefix("SPIR-V_1.")?.parse().ok());
    let spirv = minors.filter_map(Version::from_minor).max()?;
    (device.address_bits().ok()? == 64 && device.endian_little().ok()?).then_some(())?;

    // It reads "OpenCL 3.0 ...".
    let version = device.version().ok()?.split_whitespace().nth(1)?.to_owned();
    let mut features: BTreeSet<String> =
        device.extensions().ok()?.split_whitespace().map(String::from).collect();
    if version.starts_with('2') {
        features.extend(FEATURES_OF_2.map(String::from));
    }
    for feature in device.opencl_c_features().unwrap_or_default() {
        features.insert(
            feature.name.iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect(),
        );
    }
    if features.contains("__opencl_c_subgroups") {
        features.insert("cl_khr_subgroups".into());
    }

    let kind = match device.dev_type().ok()? {
        ty if ty & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        ty if ty & CL_DEVICE_TYPE_GPU == 0 => DeviceKind::Other,
        _ if device.host_unified_memory().unwrap_or(false) => DeviceKind::IntegratedGpu,
        _ => DeviceKind::DiscreteGpu,
    };
    let limits = limits(device)?;
    Some(DeviceInfo {
        api: Api::OpenCl,
        name: device.name().ok()?.trim().into(),
        kind,
        version,
        target: target(spirv, &features, &limits),
        features,
        limits,
        max_buffer_bytes: device.max_mem_alloc_size().ok()?,
    })
}

fn limits(device: &Device) -> Option<BTreeMap<String, u64>> {
    let single = [
        ("CL_DEVICE_LOCAL_MEM_SIZE", device.local_mem_size().ok()?),
        ("CL_DEVICE_MAX_CONSTANT_ARGS", device.max_constant_args().ok()?.into()),
        ("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", device.max_constant_buffer_size().ok()?),
        ("CL_DEVICE_MAX_MEM_ALLOC_SIZE", device.max_mem_alloc_size().ok()?),
        ("CL_DEVICE_MAX_PARAMETER_SIZE", device.max_parameter_size().ok()? as u64),
        ("CL_DEVICE_MAX_WORK_GROUP_SIZE", device.max_work_group_size().ok()? as u64),
    ];
    let sizes = (0..3)
        .zip(device.max_work_item_sizes().ok()?)
        .map(|(axis, size)| (format!("CL_DEVICE_MAX_WORK_ITEM_SIZES[{axis}]"), size as u64));
    Some(single.into_iter().map(|(name, limit)| (name.into(), limit)).chain(sizes).collect())
}

fn target(version: Version, features: &BTreeSet<String>, own: &BTreeMap<String, u64>) -> Target {
    let offered = CAPABILITIES
        .iter()
        .filter(|(_, needs)| needs.iter().all(|&need| features.contains(need)))
        .map(|entry| entry.0);
    // The instructions on subgroups that may have inactive lanes came with SPIR-V 1.3.
    let exists = |capability: &Capability| {
        version >= Version::V1_3 || !format!("{capability:?}").starts_with("GroupNonUniform")
    };
    let mut target =
        offered.filter(exists).fold(Target::opencl_1_2().with_version(version), Target::with_capability);
    let limit = |name: &str| own.get(name).map_or(1, |&limit| limit.min(i32::MAX as u64) as u32);
    let limits = target.limits_mut();
    limits.workgroup_size = [0, 1, 2].map(|axis| limit(&format!("CL_DEVICE_MAX_WORK_ITEM_SIZES[{axis}]")));
    limits.workgroup_invocations = limit("CL_DEVICE_MAX_WORK_GROUP_SIZE");
    limits.workgroup_memory = limit("CL_DEVICE_LOCAL_MEM_SIZE");
    target
}
