//! Compiles a kernel at run time and launches it from wgpu, with a pipeline layout made from its reflection.

use std::error::Error;

use spvlower::reflect::{Access, Argument, EntryPoint, Meaning, Slot};
use spvlower::{Compiler, Target};
use wgpu::util::DeviceExt;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let compiled =
        Compiler::new().target(Target::wgpu()).build_text("quantize.mlir", include_str!("quantize.mlir"))?;
    let entry = compiled.reflection.entry_point("quantize").ok_or("no such kernel")?;

    let numbers: Vec<i32> = (-1000..1000).collect();
    let levels = Gpu::open()?.run(&compiled.words, entry, &[&[7], &numbers], 1)?;
    println!("{:?} become {:?}", &numbers[992..1002], &levels[992..1002]);
    assert!(levels.into_iter().eq(numbers.iter().map(|x| x.div_euclid(7).clamp(-128, 127))));
    Ok(())
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    fn open() -> Result<Self> {
        let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        Ok(Self { device, queue })
    }

    /// Runs an invocation for each element of the argument at `result`, and returns what that then holds.
    fn run(&self, words: &[u32], entry: &EntryPoint, data: &[&[i32]], result: usize) -> Result<Vec<i32>> {
        let mut slots = entry.arguments.iter().map(layout_entry).collect::<Result<Vec<_>>>()?;
        let mut buffers: Vec<_> = data.iter().map(|values| self.upload(values)).collect();
        if let Some(uniform) = &entry.uniform_buffer {
            slots.push(buffer_entry(uniform.binding, wgpu::BufferBindingType::Uniform));
            buffers.push(self.upload(&dynamic_values(entry, uniform.bytes, data)?));
        }
        let layout = self
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &slots });
        let entries: Vec<_> = (slots.iter().zip(&buffers))
            .map(|(slot, buffer)| wgpu::BindGroupEntry {
                binding: slot.binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline(words, entry, &layout));
        pass.set_bind_group(0, &group, &[]);

        let [width, _, _] = entry.workgroup_size.unwrap_or([1; 3]);
        pass.dispatch_workgroups(u32::try_from(data[result].len())?.div_ceil(width), 1, 1);
        drop(pass);
        self.download(encoder, &buffers[result])
    }

    fn pipeline(
        &self,
        words: &[u32],
        entry: &EntryPoint,
        group: &wgpu::BindGroupLayout,
    ) -> wgpu::ComputePipeline {
        let source = wgpu::ShaderSource::SpirV(words.into());
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(group)],
            immediate_size: 0,
        });
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: Some(&entry.name),
            compilation_options: Default::default(),
            cache: None,
        })
    }

    fn upload(&self, values: &[i32]) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(values),
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_SRC,
        })
    }

    /// Submits the commands, and waits for what they leave in `buffer`.
    fn download(&self, mut encoder: wgpu::CommandEncoder, buffer: &wgpu::Buffer) -> Result<Vec<i32>> {
        let staging = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: buffer.size(),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, buffer.size());
        self.queue.submit([encoder.finish()]);
        // A failure to map shows again when the range is asked for.
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(bytemuck::cast_slice(&staging.get_mapped_range(..)?).to_vec())
    }
}

/// The contents of the uniform buffer of `bytes` that holds the sizes of the arguments.
fn dynamic_values(entry: &EntryPoint, bytes: u32, data: &[&[i32]]) -> Result<Vec<i32>> {
    let mut words = vec![0; bytes as usize / 4];
    for value in &entry.dynamic_values {
        let (Slot::UniformMember { offset }, Meaning::Size { dimension: 0 }) = (value.slot, value.meaning)
        else {
            return Err("this host passes only dense vectors".into());
        };
        words[offset as usize / 4] = data[value.argument].len().try_into()?;
    }
    Ok(words)
}

fn layout_entry(argument: &Argument) -> Result<wgpu::BindGroupLayoutEntry> {
    let read_only = argument.access == Access::Read;
    match argument.slot {
        Slot::StorageBuffer { set: 0, binding } => {
            Ok(buffer_entry(binding, wgpu::BufferBindingType::Storage { read_only }))
        }
        Slot::UniformBuffer { set: 0, binding } => {
            Ok(buffer_entry(binding, wgpu::BufferBindingType::Uniform))
        }
        _ => Err("this host binds only buffers in set 0".into()),
    }
}

fn buffer_entry(binding: u32, ty: wgpu::BufferBindingType) -> wgpu::BindGroupLayoutEntry {
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
}
