//! Shader modules, and the compute pipelines that are built from them.

use std::ffi::CString;
use std::sync::{Arc, Mutex};

use ash::vk;
use rustc_hash::FxHashMap;
use spvlower::reflect::{EntryPoint, Reflection};

use super::{Core, Queue};
use crate::Device;
use crate::device::operands::{Bindings, Descriptor};
use crate::device::{Context, Result, count, lock};

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// The name of an entry point, and the values of its specialization constants.
type Variant = (String, Vec<(u32, Vec<u8>)>);

/// A binary.
pub(in crate::device) struct Shader {
    core: Arc<Core>,
    raw: vk::ShaderModule,
    /// Whether it can tell the size of a subgroup, which must then be the one that the device's target states.
    sees_subgroups: bool,
    pipelines: Mutex<FxHashMap<Variant, Arc<Pipeline>>>,
}

pub(in crate::device) struct Pipeline {
    core: Arc<Core>,
    pub(super) set_layouts: Vec<vk::DescriptorSetLayout>,
    pub(super) layout: vk::PipelineLayout,
    pub(super) raw: vk::Pipeline,
}

/// What a pipeline asks of its subgroups.
#[derive(Clone, Copy)]
struct SubgroupRequest {
    size: Option<u32>,
    is_full: bool,
}

pub(super) fn descriptor_type(is_uniform: bool) -> vk::DescriptorType {
    if is_uniform { vk::DescriptorType::UNIFORM_BUFFER } else { vk::DescriptorType::STORAGE_BUFFER }
}

impl Shader {
    pub fn new(queue: &Queue, words: &[u32], reflection: &Reflection) -> Result<Self> {
        let (core, info) = (queue.core.clone(), vk::ShaderModuleCreateInfo::default().code(words));
        // SAFETY: whoever loads a binary vouches that it is valid. What it needs of the device has been checked.
        let raw = unsafe { core.device.create_shader_module(&info, None) }.trying_to("load the binary")?;
        let sees_subgroups =
            reflection.spirv.capabilities.iter().any(|name| name.starts_with("GroupNonUniform"));
        Ok(Self { core, raw, sees_subgroups, pipelines: Mutex::default() })
    }

    /// The size of subgroup that `entry` is run with.
    pub fn subgroup_size(&self, entry: &EntryPoint) -> u32 {
        let least = entry.min_subgroup_size.unwrap_or(1).checked_next_power_of_two().unwrap_or(u32::MAX);
        entry.subgroup_size.unwrap_or(self.core.subgroups.usual.max(least))
    }

    fn subgroup_request(
        &self,
        device: &Device,
        entry: &EntryPoint,
        workgroup_size: [u32; 3],
    ) -> Result<SubgroupRequest> {
        let (size, own) = (self.subgroup_size(entry), self.core.subgroups);
        let invocations = workgroup_size.iter().fold(1u32, |count, &size| count.saturating_mul(size));
        let can_require = own.choice.is_some_and(|(least, most)| (least..=most).contains(&size))
            && size.is_power_of_two()
            && invocations.div_ceil(size) <= own.most;
        if size != own.usual && !can_require {
            return Err(device
                .info()
                .lacking(vec![format!("subgroups of {size} lanes (it has {})", own.usual)]));
        } else if entry.full_subgroups && !workgroup_size[0].is_multiple_of(size) {
            return Err(device.info().lacking(vec![format!(
                "subgroups that fill rows of {} (it has {size} lanes)",
                workgroup_size[0]
            )]));
        }
        let matters = self.sees_subgroups || entry.full_subgroups || entry.subgroup_size.is_some();
        let is_full = entry.full_subgroups && device.info().has("computeFullSubgroups");
        Ok(SubgroupRequest { size: Some(size).filter(|_| can_require && matters), is_full })
    }

    /// The pipeline for a launch, which is built if no earlier one had the same specialization constants.
    pub fn pipeline(
        &self,
        device: &Device,
        entry: &EntryPoint,
        bindings: &Bindings,
        workgroup_size: [u32; 3],
    ) -> Result<Arc<Pipeline>> {
        let (mut pipelines, variant) =
            (lock(&self.pipelines), (entry.name.clone(), bindings.constants.clone()));
        if let Some(pipeline) = pipelines.get(&variant) {
            return Ok(pipeline.clone());
        }
        let request = self.subgroup_request(device, entry, workgroup_size)?;
        let mut pipeline = Pipeline::with_layout(&self.core, bindings)?;
        pipeline.raw = self.build(&variant, pipeline.layout, request)?;
        count(&device.0.counters.pipelines, 1);
        Ok(pipelines.entry(variant).or_insert(Arc::new(pipeline)).clone())
    }

    fn build(
        &self,
        (name, constants): &Variant,
        layout: vk::PipelineLayout,
        request: SubgroupRequest,
    ) -> Result<vk::Pipeline> {
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (constant_id, bytes) in constants {
            entries.push(vk::SpecializationMapEntry {
                constant_id: *constant_id,
                offset: data.len() as u32,
                size: bytes.len(),
            });
            data.extend_from_slice(bytes);
        }
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let name = CString::new(name.as_str()).trying_to("name an entry point")?;
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage =
            vk::PipelineShaderStageCreateInfo::default().stage(STAGE).module(self.raw).name(&name);
        if !entries.is_empty() {
            stage = stage.specialization_info(&specialization);
        }
        if let Some(size) = request.size {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
        }
        if request.is_full {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        // SAFETY: the layout has every binding that the reflection names, and the subgroups asked for are ones that the device has.
        let built =
            unsafe { self.core.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(built.map_err(|(_, error)| error).trying_to("build a pipeline")?[0])
    }
}

impl Pipeline {
    /// One that has only its layout so far.
    fn with_layout(core: &Arc<Core>, bindings: &Bindings) -> Result<Self> {
        let mut pipeline = Self {
            core: core.clone(),
            set_layouts: Vec::new(),
            layout: Default::default(),
            raw: Default::default(),
        };
        let describe = |descriptor: &Descriptor| {
            let place =
                vk::DescriptorSetLayoutBinding::default().binding(descriptor.binding).stage_flags(STAGE);
            place.descriptor_type(descriptor_type(descriptor.is_uniform)).descriptor_count(1)
        };
        for set in 0..bindings.descriptors.iter().map(|descriptor| descriptor.set + 1).max().unwrap_or(0) {
            let own: Vec<_> = bindings
                .descriptors
                .iter()
                .filter(|descriptor| descriptor.set == set)
                .map(describe)
                .collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&own);
            // SAFETY: a reflection names each binding once, and their numbers have been checked against the device's limits.
            pipeline.set_layouts.push(
                unsafe { core.device.create_descriptor_set_layout(&info, None) }
                    .trying_to("lay out descriptors")?,
            );
        }
        let range =
            vk::PushConstantRange::default().stage_flags(STAGE).size(bindings.push_constants.len() as u32);
        let ranges = if range.size > 0 { &[range][..] } else { &[] };
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&pipeline.set_layouts)
            .push_constant_ranges(ranges);
        // SAFETY: the layouts are live, and the range is a multiple of 4 that is within the device's limit.
        pipeline.layout =
            unsafe { core.device.create_pipeline_layout(&info, None) }.trying_to("lay out a pipeline")?;
        Ok(pipeline)
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        // SAFETY: a pipeline does not need its module once it is built.
        unsafe { self.core.device.destroy_shader_module(self.raw, None) };
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let device = &self.core.device;
        // SAFETY: a batch holds its pipelines until it has run. A null handle is ignored.
        unsafe {
            device.destroy_pipeline(self.raw, None);
            device.destroy_pipeline_layout(self.layout, None);
            self.set_layouts.iter().for_each(|&layout| device.destroy_descriptor_set_layout(layout, None));
        }
    }
}
