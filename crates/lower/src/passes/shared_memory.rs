//! Makes allocations of the workgroup memory that a launch would provide, which a shader must declare itself.

use spvlower_dialects::{func, gpu, memref};
use spvlower_ir::text::signature;
use spvlower_ir::{Builder, Cursor, DYNAMIC, Module, Op, Result, Type, TypeKind, Value};
use spvlower_spirv::{StorageClass, Target};

use super::{device_functions, pass};
use crate::analysis::{LAUNCH_SHARED_BYTES, LAUNCH_SIZE, Ranges, is_kernel, stated_size, three_sizes};
use crate::profile::{Consumer, Element, Passing, local_class, stored_bits};

pass! {
    /// Replaces each kernel's `gpu.dynamic_shared_memory` by one allocation, of the size that its launches give or else
    /// of as much as its views reach. In a shader, an argument in workgroup memory becomes an allocation too, and
    /// leaves a buffer that goes unused.
    AllocateSharedMemory = "allocate-shared-memory", "Give dynamic shared memory a static size", run
}

fn run(m: &mut Module, root: Op) -> Result<()> {
    for function in device_functions(m, root) {
        if is_kernel(m, function) {
            allocate_arguments(m, function);
        }
    }
    allocate_pools(m, root)
}

fn allocate_arguments(m: &mut Module, kernel: Op) {
    let (inputs, results) = func::signature_of(m, kernel);
    let is_shared = |ty| local_class(m, ty) == Some(StorageClass::Workgroup);
    let shared: Vec<usize> = (0..inputs.len()).filter(|&position| is_shared(inputs[position])).collect();
    let takes_parameters =
        || Consumer::of(&Target::of(m, kernel).unwrap_or_default()).passing == Passing::Parameters;
    let Some(entry) = m.body(kernel).filter(|_| !shared.is_empty() && !takes_parameters()) else { return };
    let (mut inputs, results) = (inputs.to_vec(), results.to_vec());
    for position in shared {
        let (argument, ty) = (m.args(entry)[position], inputs[position]);
        let TypeKind::MemRef { ref shape, element, layout: None, .. } = *m.type_kind(ty) else { continue };
        if shape.contains(&DYNAMIC) {
            continue;
        }
        inputs[position] = m.memref_type(&shape.clone(), element);
        let (start, location) = (Cursor::start(m, entry), m.loc(kernel));
        let memory = memref::Alloc::emit(&mut Builder::new(m, start, location), &[], &[], ty);
        m.replace_uses(argument, memory);
        m.set_type(argument, inputs[position]);
    }
    let signature = m.function_type(&inputs, &results);
    m.set_attr(kernel, signature::TYPE, signature);
}

fn allocate_pools(m: &mut Module, root: Op) -> Result<()> {
    if !m.may_have(&[gpu::DynamicSharedMemory::DEF]) {
        return Ok(());
    }
    for kernel in device_functions(m, root) {
        let pools: Vec<Op> = m.walk(kernel).filter(|&op| m.is::<gpu::DynamicSharedMemory>(op)).collect();
        let Some(entry) = m.body(kernel).filter(|_| is_kernel(m, kernel) && !pools.is_empty()) else {
            continue;
        };
        let bytes = match m.attr_as::<u32>(kernel, LAUNCH_SHARED_BYTES) {
            Some(bytes) => bytes.into(),
            None => reach_of_views(m, kernel, &pools)?,
        };
        let TypeKind::MemRef { element: Type::I8, space, .. } = *m.type_kind(m.type_of(m.result(pools[0])))
        else {
            return Err(m.error(pools[0], "needs to give a memref of bytes"));
        };
        let ty = m.intern_type(TypeKind::MemRef {
            shape: [bytes][..].into(),
            element: Type::I8,
            layout: None,
            space,
        });
        let (start, location) = (Cursor::start(m, entry), m.loc(pools[0]));
        let memory = memref::Alloc::emit(&mut Builder::new(m, start, location), &[], &[], ty);
        for pool in pools {
            let ty = m.type_of(m.result(pool));
            let view = memref::Cast::emit(&mut Builder::before(m, pool), memory, ty);
            m.replace_op(pool, &[view]);
        }
    }
    Ok(())
}

/// The end of the farthest view that is made of `pools`.
fn reach_of_views(m: &Module, kernel: Op, pools: &[Op]) -> Result<i64> {
    let mut ranges = Ranges::new(64);
    ranges.workgroup_size = stated_size(m, kernel).or(three_sizes(m, kernel, LAUNCH_SIZE));
    let mut reach = 0;
    for user in pools.iter().flat_map(|&pool| m.uses(m.result(pool))).map(|each| each.user) {
        let end =
            m.cast(user).and_then(|view| end_of(m, &ranges, view)).filter(|&end| end <= i32::MAX.into());
        let problem = "uses dynamic shared memory whose size is not known here; launch its kernel with a constant \
                       `dynamic_shared_memory_size`, or take only views with bounded offsets and sizes";
        reach = end.ok_or_else(|| m.error(user, problem))?.max(reach);
    }
    Ok(reach)
}

fn end_of(m: &Module, ranges: &Ranges, view: memref::View) -> Option<i64> {
    let greatest = |value: Value| ranges.of(m, value).max.max(0);
    let (ty, mut dynamic) = (m.type_of(view.result(m)), view.sizes(m).iter());
    let mut size =
        |&size: &i64| if size == DYNAMIC { dynamic.next().copied().map(greatest) } else { Some(size) };
    let bits = m
        .shape(ty)?
        .iter()
        .try_fold(bits_of(m, m.element_type(ty)?)?, |all, each| all.checked_mul(size(each)?))?;
    greatest(view.byte_shift(m)).checked_add(bits.checked_add(7)? / 8)
}

/// The most bits that an element takes on any target.
fn bits_of(m: &Module, ty: Type) -> Option<i64> {
    match *m.type_kind(ty) {
        TypeKind::Index => Some(64),
        TypeKind::Complex(part) => Some(2 * bits_of(m, part)?),
        TypeKind::Vector { element, .. } => m.element_count(ty)?.checked_mul(bits_of(m, element)?),
        _ => Some(stored_bits(Element::Int(m.bit_width(ty)?)).into()),
    }
}
