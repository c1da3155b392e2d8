//! Compiles a kernel at run time and launches it from wgpu, with a pipeline layout made from its reflection.

use std::error::Error;

use spvlower::Compiler;
use spvlower::reflect::{Access, Argument, EntryPoint, Meaning, Slot};
use wgpu::util::DeviceExt;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let compiler = Compiler::new();
    let module = compiler.parse("saxpy.mlir", include_str!("../../kernels/saxpy.mlir"))?;
    let (words, reflection) = compiler.compile_reflected(module)?;
    let entry = reflection.entry_point("saxpy").ok_or("no such kernel")?;

    let x: Vec<f32> = (0..1000u16).map(f32::from).collect();
    let y = Gpu::open(entry)?.run(&words, entry, &[&[2.0], &x, &[1.0; 1000]], 2)?;
    println!("y = {:?} ...", &y[..5]);
    assert!(y.into_iter().eq(x.iter().map(|x| 2.0 * x + 1.0)));
    Ok(())
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    /// Opens a device that has room for the push constants of `entry`, which wgpu calls immediates.
    fn open(entry: &EntryPoint) -> Result<Self> {
        let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES,
            required_limits: wgpu::Limits {
                max_immediate_size: entry.push_constant_bytes,
                ..Default::default()
            },
            ..Default::default()
        }))?;
        Ok(Self { device, queue })
    }

    /// Runs an invocation for each element of the argument at `result`, and returns what that then holds.
    fn run(&self, words: &[u32], entry: &EntryPoint, data: &[&[f32]], result: usize) -> Result<Vec<f32>> {
        let slots = entry.arguments.iter().map(layout_entry).collect::<Result<Vec<_>>>()?;
        let layout = self
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &slots });
        let buffers: Vec<_> = data.iter().map(|values| self.upload(values)).collect();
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
        for value in &entry.dynamic_values {
            let (Slot::PushConstant { offset }, Meaning::Size { dimension: 0 }) = (value.slot, value.meaning)
            else {
                return Err("this host passes only dense vectors".into());
            };
            pass.set_immediates(offset, &u32::try_from(data[value.argument].len())?.to_le_bytes());
        }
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
            immediate_size: entry.push_constant_bytes,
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

    fn upload(&self, values: &[f32]) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(values),
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
        })
    }

    /// Submits the commands, and waits for what they leave in `buffer`.
    fn download(&self, mut encoder: wgpu::CommandEncoder, buffer: &wgpu::Buffer) -> Result<Vec<f32>> {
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

fn layout_entry(argument: &Argument) -> Result<wgpu::BindGroupLayoutEntry> {
    let (binding, ty) = match argument.slot {
        Slot::StorageBuffer { set: 0, binding } => {
            (binding, wgpu::BufferBindingType::Storage { read_only: argument.access == Access::Read })
        }
        Slot::UniformBuffer { set: 0, binding } => (binding, wgpu::BufferBindingType::Uniform),
        _ => return Err("this host binds only buffers in set 0".into()),
    };
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    Ok(wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None })
}
