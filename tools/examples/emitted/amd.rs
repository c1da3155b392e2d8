//! What AMD's shader compiler makes of a binary. Mesa's RADV builds a pipeline for a GPU that is not there, and prints it.
#![expect(unsafe_code, reason = "it calls the driver")]

use std::path::Path;
use std::process::Command;

use ash::vk;

use crate::Result;

/// The most buffers that a kernel of the benchmark has.
const BINDINGS: u32 = 3;

/// The static counts of a kernel's machine code.
pub struct Counts {
    pub instructions: usize,
    pub loads: usize,
    pub stores: usize,
}

/// Runs [`build_pipeline`] in a process of its own, since the environment chooses the driver.
pub fn count(binary: &Path, manifest: &Path) -> Result<Counts> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--build-pipeline").arg(binary).env("VK_DRIVER_FILES", manifest);
    let output =
        command.envs([("RADV_FORCE_FAMILY", "navi21"), ("RADV_DEBUG", "shaders,nocache")]).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    let (_, assembly) =
        log.rsplit_once("disasm:").ok_or_else(|| format!("RADV printed no assembly:\n{log}"))?;
    let opcodes = assembly.lines().filter_map(|line| line.strip_prefix('\t')?.split_whitespace().next());
    let starting = |start: &str| opcodes.clone().filter(|opcode| opcode.starts_with(start)).count();
    Ok(Counts {
        instructions: starting("") - starting("s_code_end"),
        loads: starting("buffer_load"),
        stores: starting("buffer_store"),
    })
}

/// Has the driver compile the entry point `main`, with robust buffer access, as wgpu asks for.
pub fn build_pipeline(words: &[u32]) -> Result<()> {
    let loader = std::env::var_os("SPVLOWER_VULKAN_LOADER").unwrap_or("libvulkan.so.1".into());
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
    let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default().robust_buffer_access2(true);
    let mut newer = vk::PhysicalDeviceVulkan13Features::default().shader_integer_dot_product(true);
    let extensions = [ash::ext::robustness2::NAME.as_ptr()];
    let wanted = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
    let wanted = wanted.enabled_extension_names(&extensions).push_next(&mut robustness).push_next(&mut newer);
    let buffer =
        vk::DescriptorSetLayoutBinding::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
    let buffer = buffer.descriptor_count(1).stage_flags(vk::ShaderStageFlags::COMPUTE);
    let bindings: Vec<_> = (0..BINDINGS).map(|binding| buffer.binding(binding)).collect();

    // SAFETY: the words are a valid module that the layout covers. Each handle is made from the one before, and all live
    // until the process ends.
    unsafe {
        let entry = ash::Entry::load_from(loader)?;
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let physical = *instance.enumerate_physical_devices()?.first().ok_or("there is no device")?;
        let device = instance.create_device(physical, &wanted, None)?;
        let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sets = [device.create_descriptor_set_layout(&set, None)?];
        let layout = device
            .create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None)?;
        let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
        let pipeline =
            vk::ComputePipelineCreateInfo::default().stage(stage.module(module).name(c"main")).layout(layout);
        device
            .create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None)
            .map_err(|(_, error)| error)?;
    }
    Ok(())
}
