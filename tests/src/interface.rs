//! What a launch must know of a binary, read from its words and not from the compiler under test.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};

use rspirv::spirv::{Decoration, ExecutionMode, Op, StorageClass};

use crate::Fallible;

/// One entry point, and the buffers of its module.
pub(crate) struct Interface {
    pub entry: CString,
    pub workgroup_size: [u32; 3],
    /// For each descriptor set and binding, whether it is a uniform buffer.
    pub bindings: BTreeMap<(u32, u32), bool>,
}

impl Interface {
    /// Reads the entry point called `name`, or else the first.
    pub fn read(words: &[u32], name: Option<&str>) -> Fallible<Self> {
        let all = |op: Op| instructions(words).filter(move |each| each.0 == op as u32).map(|each| each.1);
        let decorated =
            |decoration: Decoration| all(Op::Decorate).filter(move |op| op[1] == decoration as u32);

        let (function, entry) = all(Op::EntryPoint)
            .filter_map(|op| Some((op[1], CStr::from_bytes_until_nul(&to_bytes(&op[2..])).ok()?.to_owned())))
            .find(|(_, entry)| name.is_none_or(|name| name.as_bytes() == entry.as_bytes()))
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
