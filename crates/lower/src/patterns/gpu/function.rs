//! Kernels, helpers and their attributed memory. The interface is that of `func.func`.

use spvlower_dialects::{gpu, memref};
use spvlower_ir::{TypeKind, Values};
use spvlower_rewrite::Outcome;
use spvlower_spirv::StorageClass;

use crate::emit::{Emitter, Matcher};
use crate::patterns::func::{lower_helper, lower_kernel};
use crate::profile::storage_class;

pub(super) fn lower(op: gpu::Func, m: Matcher<'_>) -> Outcome {
    let workgroup = Values::from_slice(op.workgroup_attributions(&m));
    let private = Values::from_slice(op.private_attributions(&m));
    for &memory in workgroup.iter().chain(&private) {
        if m.element_count(m.type_of(memory)).is_none() {
            return Err(
                format!("its attribution {} needs a static shape", m.show_type(m.type_of(memory))).into()
            );
        }
    }
    for &memory in &workgroup {
        if let TypeKind::MemRef { space, .. } = *m.type_kind(m.type_of(memory))
            && storage_class(&m, space, m.consumer()) != Some(StorageClass::Workgroup)
        {
            return Err("a workgroup attribution needs the memory space #gpu.address_space<workgroup>".into());
        }
    }
    // The allocations are converted with the rest of the body.
    let allocate = |e: Emitter<'_>| {
        e.build(|b| {
            for (index, &memory) in workgroup.iter().chain(&private).enumerate() {
                let ty = b.type_of(memory);
                let allocated = match index < workgroup.len() {
                    true => memref::Alloc::emit(b, &[], &[], ty),
                    false => memref::Alloca::emit(b, &[], &[], ty),
                };
                b.replace_uses(memory, allocated);
            }
        });
    };
    if !op.is_kernel(&m) {
        return lower_helper(op.op(), m, allocate);
    }
    lower_kernel(op.op(), m, allocate)
}
