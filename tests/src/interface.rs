//! A reflection for words that come with none: what they declare, and the usual slots for the arguments that a test passes.

use std::collections::BTreeMap;
use std::ffi::CStr;

use rspirv::spirv::{Decoration, ExecutionMode, Op, StorageClass};

use serde_json::json;
use spvlower::reflect::Reflection;

use crate::data::Kind;
use crate::{Arg, Fallible};

/// One entry point, and the buffers of its module.
pub(crate) struct Interface {
    pub entry: String,
    workgroup_size: [u32; 3],
    /// For each descriptor set and binding, whether it is a uniform buffer.
    bindings: BTreeMap<(u32, u32), bool>,
}

impl Interface {
    /// Reads the entry point called `name`, or else the first.
    pub fn read(words: &[u32], name: Option<&str>) -> Fallible<Self> {
        let all = |op: Op| instructions(words).filter(move |each| each.0 == op as u32).map(|each| each.1);
        let decorated =
            |decoration: Decoration| all(Op::Decorate).filter(move |op| op[1] == decoration as u32);

        let (function, entry) = all(Op::EntryPoint)
            .filter_map(|op| {
                Some((op[1], CStr::from_bytes_until_nul(&to_bytes(&op[2..])).ok()?.to_str().ok()?.to_owned()))
            })
            .find(|(_, entry)| name.is_none_or(|name| name == entry))
            .ok_or("the module has no such entry point")?;
        let workgroup_size = all(Op::ExecutionMode)
            .find(|op| op[0] == function && op[1] == ExecutionMode::LocalSize as u32)
            .map_or([1; 3], |op| [op[2], op[3], op[4]]);

        // Before SPIR-V 1.3 a storage buffer was a `Uniform` variable of a `BufferBlock` type.
        let old_style = decorated(Decoration::BufferBlock).next().is_some();
        let bindings = decorated(Decoration::Binding).map(|binding| {
            let set =
                decorated(Decoration::DescriptorSet).find(|op| op[0] == binding[0]).map_or(0, |op| op[2]);
            let uniform =
                all(Op::Variable).any(|op| op[1] == binding[0] && op[2] == StorageClass::Uniform as u32);
            ((set, binding[2]), uniform && !old_style)
        });
        Ok(Self { entry, workgroup_size, bindings: bindings.collect() })
    }

    /// The reflection of a kernel that takes `args`.
    pub fn reflection(&self, is_opencl: bool, args: &[Arg]) -> Fallible<Reflection> {
        let (mut arguments, mut dynamic_values) = (Vec::new(), Vec::new());
        for (index, arg) in (0u32..).zip(args) {
            let (set, binding) = arg.binding.unwrap_or((0, index));
            let is_uniform = self.bindings.get(&(set, binding)) == Some(&true);
            let slot = match (arg.kind, is_opencl) {
                (Kind::Buffer, true) => json!({"kind": "buffer_parameter", "index": index}),
                (_, true) => json!({"kind": "value_parameter", "index": index}),
                (Kind::Dynamic, _) => json!({"kind": "push_constant", "offset": 4 * dynamic_values.len()}),
                _ if is_uniform => json!({"kind": "uniform_buffer", "set": set, "binding": binding}),
                _ => json!({"kind": "storage_buffer", "set": set, "binding": binding}),
            };
            if arg.kind == Kind::Dynamic {
                let bytes = if is_opencl { 8 } else { 4 };
                dynamic_values
                    .push(json!({"slot": slot, "bytes": bytes, "argument": 0, "meaning": "offset"}));
            } else {
                arguments.push(json!({"type": "", "slot": slot, "access": "read_write", "element_type": ""}));
            }
        }
        let entry = json!({
            "name": self.entry,
            "workgroup_size": self.workgroup_size,
            "workgroup_memory": 0,
            "push_constant_bytes": if is_opencl { 0 } else { 4 * dynamic_values.len() },
            "arguments": arguments,
            "dynamic_values": dynamic_values,
        });
        Ok(serde_json::from_value(json!({
            "format": Reflection::FORMAT,
            "api": if is_opencl { "opencl" } else { "vulkan" },
            "spirv": {"version": "1.0", "capabilities": [], "extensions": []},
            "device": {"extensions": [], "features": [], "properties": []},
            "entry_points": [entry],
        }))?)
    }
}

/// The opcode and operands of each instruction before the first function.
fn instructions(words: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = words.get(5..).unwrap_or_default();
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let operands = rest.split_off(..first as usize >> 16)?.get(1..)?;
        Some((first & 0xFFFF, operands)).filter(|&(opcode, _)| opcode != Op::Function as u32)
    })
}

pub(crate) fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
