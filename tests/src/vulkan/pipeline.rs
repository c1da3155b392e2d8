//! A Vulkan compute pipeline, and launches of it.

use ash::vk;

use super::Device;
use super::buffer::Buffer;
use crate::data::Kind;
use crate::interface::Interface;
use crate::pipeline::{Launch, least_time};
use crate::{Arg, Fallible, Output};

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

pub(crate) struct Pipeline {
    device: &'static Device,
    interface: Interface,
    shader: vk::ShaderModule,
    set_layouts: Vec<vk::DescriptorSetLayout>,
    layout: vk::PipelineLayout,
    raw: vk::Pipeline,
}

/// The descriptor pool of one launch.
struct Pool(&'static Device, vk::DescriptorPool);

fn descriptor_type(uniform: bool) -> vk::DescriptorType {
    if uniform { vk::DescriptorType::UNIFORM_BUFFER } else { vk::DescriptorType::STORAGE_BUFFER }
}

/// An argument's bytes as Vulkan takes them, where an index has 32 bits.
fn contents(arg: &Arg) -> Vec<u8> {
    match arg.kind {
        Kind::Buffer | Kind::Scalar => arg.padded(),
        Kind::Index | Kind::Dynamic => arg.bytes[..4].to_vec(),
    }
}

impl Pipeline {
    pub fn new(device: &'static Device, words: &[u32], interface: Interface) -> Fallible<Self> {
        let (shader, set_layouts, layout, raw) = Default::default();
        let mut this = Self { device, interface, shader, set_layouts, layout, raw };
        // SAFETY: the module is valid, and the layout has every binding that it declares.
        unsafe {
            for set in 0..=this.interface.bindings.keys().last().map_or(0, |&(set, _)| set) {
                let bindings: Vec<_> = (this.interface.bindings.range((set, 0)..(set + 1, 0)))
                    .map(|(&(_, binding), &uniform)| {
                        vk::DescriptorSetLayoutBinding::default()
                            .binding(binding)
                            .descriptor_type(descriptor_type(uniform))
                            .descriptor_count(1)
                            .stage_flags(STAGE)
                    })
                    .collect();
                let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
                this.set_layouts.push(device.raw.create_descriptor_set_layout(&info, None)?);
            }
            let ranges =
                [vk::PushConstantRange::default().stage_flags(STAGE).size(device.push_constant_bytes)];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&this.set_layouts)
                .push_constant_ranges(&ranges);
            this.layout = device.raw.create_pipeline_layout(&info, None)?;
            this.shader =
                device.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(STAGE)
                .module(this.shader)
                .name(&this.interface.entry);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(this.layout);
            let made = device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            this.raw = made.map_err(|(_, error)| error)?[0];
        }
        Ok(this)
    }

    pub fn run(&self, launch: &Launch<'_>) -> Fallible<Output> {
        let (mut buffers, mut constants) = (Vec::new(), Vec::new());
        for (index, arg) in launch.args.iter().enumerate() {
            let place = arg.binding.unwrap_or((0, index as u32));
            if arg.kind == Kind::Dynamic {
                constants.extend(contents(arg));
            } else if self.interface.bindings.contains_key(&place) {
                buffers.push((index, place, Buffer::new(self.device, &contents(arg))?));
            }
        }
        constants.resize(self.device.push_constant_bytes as usize, 0);

        let (_pool, sets) = self.bind(buffers.iter().map(|(_, place, buffer)| (*place, buffer)))?;
        let (raw, [x, y, z]) = (&self.device.raw, launch.groups);
        let time = least_time(launch.repeats, || {
            // SAFETY: the sets and constants fit the layout. That the kernel stays in its buffers is the caller's promise.
            self.device.submit(|commands| unsafe {
                raw.cmd_bind_pipeline(commands, POINT, self.raw);
                raw.cmd_bind_descriptor_sets(commands, POINT, self.layout, 0, &sets, &[]);
                raw.cmd_push_constants(commands, self.layout, STAGE, 0, &constants);
                raw.cmd_dispatch(commands, x, y, z);
            })
        })?;

        let mut contents: Vec<_> = launch.args.iter().map(|arg| arg.bytes.clone()).collect();
        for (index, _, buffer) in buffers {
            contents[index] = buffer.read()?;
            contents[index].truncate(launch.args[index].bytes.len());
        }
        Ok(Output { buffers: contents, time })
    }

    /// Makes descriptor sets that hold `buffers`, each at its set and binding.
    fn bind<'b>(
        &self,
        buffers: impl Iterator<Item = ((u32, u32), &'b Buffer)>,
    ) -> Fallible<(Pool, Vec<vk::DescriptorSet>)> {
        let (raw, count) = (&self.device.raw, self.interface.bindings.len() as u32 + 1);
        let sizes = [false, true].map(|uniform| {
            vk::DescriptorPoolSize::default().ty(descriptor_type(uniform)).descriptor_count(count)
        });
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(self.set_layouts.len() as u32)
            .pool_sizes(&sizes);
        // SAFETY: the pool has room for every binding, and each write matches its binding's type.
        unsafe {
            let pool = Pool(self.device, raw.create_descriptor_pool(&info, None)?);
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool.1)
                .set_layouts(&self.set_layouts);
            let sets = raw.allocate_descriptor_sets(&info)?;
            for ((set, binding), buffer) in buffers {
                let descriptors = [buffer.descriptor()];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(sets[set as usize])
                    .dst_binding(binding)
                    .descriptor_type(descriptor_type(self.interface.bindings[&(set, binding)]))
                    .buffer_info(&descriptors);
                raw.update_descriptor_sets(&[write], &[]);
            }
            Ok((pool, sets))
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let raw = &self.device.raw;
        // SAFETY: every submission has been waited for, and a null handle is ignored.
        unsafe {
            raw.destroy_pipeline(self.raw, None);
            raw.destroy_shader_module(self.shader, None);
            raw.destroy_pipeline_layout(self.layout, None);
            self.set_layouts.iter().for_each(|&layout| raw.destroy_descriptor_set_layout(layout, None));
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: every submission has been waited for.
        unsafe { self.0.raw.destroy_descriptor_pool(self.1, None) };
    }
}
