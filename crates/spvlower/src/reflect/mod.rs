//! What a host must know to launch the kernels of a binary, as a Rust value and as JSON.
//!
//! ```
//! use spvlower::reflect::{Access, Slot};
//!
//! let compiler = spvlower::Compiler::new();
//! let text = "func.func @fill(%value: f32, %out: memref<?xf32>)
//!     attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
//!   %i = gpu.global_id x
//!   memref.store %value, %out[%i] : memref<?xf32>
//!   return
//! }";
//! let (words, reflection) = compiler.compile_reflected(compiler.parse("fill.mlir", text)?)?;
//!
//! let fill = reflection.entry_point("fill").unwrap();
//! assert_eq!(fill.workgroup_size, Some([64, 1, 1]));
//! let out = &fill.arguments[1];
//! assert_eq!((out.slot, out.access), (Slot::StorageBuffer { set: 0, binding: 1 }, Access::Write));
//! assert_eq!(out.bytes_with_shape(&[1000]), Some(4000));
//! assert_eq!(fill.dynamic_values[0].slot, Slot::PushConstant { offset: 0 });
//! # Ok::<(), spvlower::Error>(())
//! ```

mod arguments;
mod device;
mod limits;
mod reflector;

use std::collections::BTreeMap;

pub(crate) use reflector::Draft;
pub use reflector::Reflector;
use serde::{Deserialize, Serialize};

/// The interface of one binary. In JSON, each field has the name that it has here.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reflection {
    /// The version of this format: [`FORMAT`](Self::FORMAT). Adding a field does not change it.
    pub format: u32,
    /// The API that runs the binary.
    pub api: Api,
    /// What the binary declares.
    pub spirv: Declared,
    /// What that means in the API's terms.
    pub device: Device,
    /// The kernels, in the order of the source.
    pub entry_points: Vec<EntryPoint>,
}

impl Reflection {
    /// The version of the format that this crate writes.
    pub const FORMAT: u32 = 1;

    /// The kernel called `name`.
    pub fn entry_point(&self, name: &str) -> Option<&EntryPoint> {
        self.entry_points.iter().find(|entry| entry.name == name)
    }

    /// As indented JSON. `serde_json` reads it back.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("nothing here is a map with odd keys")
    }
}

/// An API that runs SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Api {
    /// Vulkan, or a layer over it.
    Vulkan,
    /// OpenCL.
    OpenCl,
    /// wgpu, or another host of naga.
    Wgpu,
}

/// What a binary declares, by SPIR-V's names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Declared {
    /// The version, such as `1.3`.
    pub version: String,
    /// The capabilities, such as `Int8`.
    pub capabilities: Vec<String>,
    /// The extensions, such as `SPV_KHR_8bit_storage`.
    pub extensions: Vec<String>,
}

/// What the device must have, by the API's names. Each list is sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Device {
    /// The version of Vulkan that the target stands for, such as `1.1`. Extensions in its core are not listed.
    pub vulkan_version: Option<String>,
    /// The extensions to enable, such as `VK_KHR_8bit_storage`, or to look for, such as `cl_khr_fp64`.
    pub extensions: Vec<String>,
    /// The features to enable, such as `shaderInt8` or `SHADER_F16`, or to look for, such as `__opencl_c_generic_address_space`.
    pub features: Vec<String>,
    /// The Vulkan properties and property bits to look for, such as `shaderRoundingModeRTEFloat32`.
    pub properties: Vec<String>,
}

/// A kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name in the binary.
    pub name: String,
    /// Its symbol in the source, after those of the modules around it: what a `gpu.launch_func` calls it.
    #[serde(default)]
    pub symbol: Vec<String>,
    /// The invocations of a workgroup, unless that is the host's choice.
    pub workgroup_size: Option<[u32; 3]>,
    /// The ids of three 32-bit specialization constants that the host must set to the size of a workgroup, even to one
    /// that is known.
    pub workgroup_size_constants: Option<[u32; 3]>,
    /// The size of subgroup that it must be run with, if any.
    pub subgroup_size: Option<u32>,
    /// The fewest lanes that a subgroup must have, if any op spans several.
    pub min_subgroup_size: Option<u32>,
    /// Whether every subgroup must have all its lanes.
    #[serde(default)]
    pub full_subgroups: bool,
    /// The bytes of workgroup memory that it declares.
    pub workgroup_memory: u64,
    /// The bytes of its push constants.
    pub push_constant_bytes: u32,
    /// The buffer that takes the place of the push constants, where those are too small or the API has none.
    pub uniform_buffer: Option<UniformBuffer>,
    /// What it needs of each limit of the device, by the API's names. What depends on a dynamic value is left out.
    #[serde(default)]
    pub limits: BTreeMap<String, u64>,
    /// The arguments of the source function, in order.
    pub arguments: Vec<Argument>,
    /// The sizes, offsets and strides that the arguments' types leave open, in the order of their slots.
    pub dynamic_values: Vec<DynamicValue>,
}

/// The uniform buffer that holds each [`Slot::UniformMember`] of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UniformBuffer {
    /// Its descriptor set.
    pub set: u32,
    /// Its binding.
    pub binding: u32,
    /// Its size, a multiple of 16.
    pub bytes: u32,
}

/// An argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Argument {
    /// Its type in the source, such as `memref<?x4xf32>`.
    #[serde(rename = "type")]
    pub ty: String,
    /// Where the host puts it.
    pub slot: Slot,
    /// Whether the slot takes the 64-bit device address of a buffer that holds it.
    #[serde(default)]
    pub by_address: bool,
    /// What the kernel may do with it.
    pub access: Access,
    /// The type of a memref's elements, or else the argument's own.
    pub element_type: String,
    /// The bits from one element to the next: 8 for `i1`, 4 for `i4`. Unknown for a type that is not built in.
    pub element_bits: Option<u64>,
    /// For a memref, where its elements are.
    pub layout: Option<Layout>,
    /// The bytes to pass, unless they depend on a dynamic value. A buffer's are a multiple of 4, and a
    /// uniform buffer's of 16.
    pub bytes: Option<u64>,
}

impl Argument {
    /// The bytes of a buffer that holds this memref with the sizes `shape`. `None` if the shape does not suit the
    /// type, or if the host is to choose an offset or a stride.
    pub fn bytes_with_shape(&self, shape: &[u64]) -> Option<u64> {
        let layout = self.layout.as_ref()?;
        let suits = |(own, given): (&Option<u64>, &u64)| own.is_none_or(|own| own == *given);
        if shape.len() != layout.shape.len() || !layout.shape.iter().zip(shape).all(suits) {
            return None;
        }
        if layout.map.is_some() {
            return self.bytes;
        }
        let elements = match &layout.strides {
            _ if shape.contains(&0) => 0,
            None => shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size))?,
            Some(strides) => shape.iter().zip(strides).try_fold(
                layout.offset?.checked_add(1)?,
                |end, (size, &stride)| {
                    end.checked_add((size - 1).checked_mul(stride?.max(0).unsigned_abs())?)
                },
            )?,
        };
        Some(self.buffer_bytes(elements.checked_mul(self.element_bits?)?))
    }

    /// A kernel reads whole words, or whole rows of a uniform buffer, and no API has buffers of no bytes.
    fn buffer_bytes(&self, bits: u64) -> u64 {
        let unit = if matches!(self.slot, Slot::UniformBuffer { .. }) { 16 } else { 4 };
        bits.div_ceil(8 * unit).max(1) * unit
    }
}

/// Where a memref's elements are in its buffer, counted in elements. `None` marks a [`DynamicValue`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Layout {
    /// The size of each dimension.
    pub shape: Vec<Option<u64>>,
    /// The position of the first element.
    pub offset: Option<u64>,
    /// The step along each dimension. There is no list if the elements are dense and in row-major order.
    pub strides: Option<Vec<Option<i64>>>,
    /// A layout that has no strides, as an `affine_map` from an element's indices to those in a dense array.
    pub map: Option<String>,
}

/// Where the host puts something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields have the names that the APIs give them")]
pub enum Slot {
    /// Vulkan: a storage buffer.
    StorageBuffer { set: u32, binding: u32 },
    /// Vulkan: a uniform buffer.
    UniformBuffer { set: u32, binding: u32 },
    /// Vulkan: an image or a sampler, as the argument's type says.
    Descriptor { set: u32, binding: u32 },
    /// Vulkan: push constants, from this byte on.
    PushConstant { offset: u32 },
    /// OpenCL: a parameter that takes a memory object.
    BufferParameter { index: u32 },
    /// OpenCL: a parameter that takes a size of local memory.
    LocalParameter { index: u32 },
    /// OpenCL: a parameter that takes a value.
    ValueParameter { index: u32 },
    /// Vulkan: the kernel's [`UniformBuffer`], from this byte on.
    UniformMember { offset: u32 },
    /// Vulkan: a specialization constant.
    SpecConstant { id: u32 },
}

/// What a kernel may do with an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Access {
    /// It never writes. The binary says so too.
    Read,
    /// It only stores. Elements that it does not store to keep their values.
    Write,
    /// It may do both.
    ReadWrite,
}

/// A number that the host passes beside a memref: a little-endian integer that counts elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DynamicValue {
    /// Where the host puts it.
    pub slot: Slot,
    /// Its width.
    pub bytes: u32,
    /// The position of the memref among the arguments.
    pub argument: usize,
    /// What it says of that memref.
    #[serde(flatten)]
    pub meaning: Meaning,
}

/// A part of a [`Layout`]. A host must pass each, so there will be no others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "meaning", rename_all = "snake_case")]
#[expect(missing_docs, reason = "a dimension counts from 0, the outermost")]
pub enum Meaning {
    /// The size of a dimension.
    Size { dimension: usize },
    /// The position of the first element.
    Offset,
    /// The step along a dimension.
    Stride { dimension: usize },
}
