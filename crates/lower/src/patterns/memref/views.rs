//! Views, which change only a memref's numbers, and the ops that ask for those numbers.

use spvlower_dialects::memref::*;
use spvlower_ir::{DYNAMIC, Op, Values};
use spvlower_rewrite::Outcome;
use spvlower_spirv::types::{self, Pointer};
use spvlower_spirv::{Capability, ClientApi, Opcode, StorageClass};

use crate::emit::{Emitter, Matcher, MemRef, Num, Nums, Patterns};

pub(super) fn populate(patterns: &mut Patterns) {
    for def in [Cast::DEF, AssumeAlignment::DEF, DistinctObjects::DEF] {
        patterns.add_for(def, same_view);
    }
    patterns.add(subview).add(reinterpret_cast).add(expand_shape).add(collapse_shape).add(reshape);
    patterns.add(transpose).add(byte_view).add(space_cast);
    patterns.add(dim).add(rank).add(metadata).add(address);
}

/// Lowers an op whose result is its first operand, with the numbers that `change` gives it.
fn view(
    op: impl Into<Op>,
    m: Matcher<'_>,
    change: impl for<'e> FnOnce(Emitter<'e>, &mut MemRef<'e>),
) -> Outcome {
    let op = op.into();
    let (source, result) = (m.operands(op)[0], m.result(op));
    m.emit(|e| {
        let mut view = e.memref(source);
        change(e, &mut view);
        e.set_memref(result, &view);
    })
}

fn numbers<'e>(e: Emitter<'e>, list: &[Mixed]) -> Nums<'e> {
    let number = |&mixed| match mixed {
        Mixed::Static(number) => e.constant(e.index(), number),
        Mixed::Dynamic(value) => e.num(value),
    };
    list.iter().map(number).collect()
}

fn pick<'e>(numbers: &[Num<'e>], dims: &[usize]) -> Nums<'e> {
    dims.iter().map(|&dim| numbers[dim]).collect()
}

fn same_view(op: Op, m: Matcher<'_>) -> Outcome {
    let (sources, results) = (Values::from_slice(m.operands(op)), m.results(op));
    m.emit(|e| {
        results.iter().zip(sources).for_each(|(result, source)| e.set_memref(result, &e.memref(source)))
    })
}

fn subview(op: SubView, m: Matcher<'_>) -> Outcome {
    let (lists, kept) = (op.mixed(&m), op.kept_dims(&m));
    view(op, m, |e, view| {
        let ([offsets, sizes, steps], strides) = (lists.map(|list| numbers(e, &list)), view.strides());
        view.offset =
            offsets.iter().zip(&strides).fold(view.offset, |sum, (&offset, &stride)| sum + offset * stride);
        view.sizes = pick(&sizes, &kept);
        view.strides = Some(kept.iter().map(|&dim| strides[dim] * steps[dim]).collect());
    })
}

fn reinterpret_cast(op: ReinterpretCast, m: Matcher<'_>) -> Outcome {
    let lists = op.mixed(&m);
    view(op, m, |e, view| {
        let [offsets, sizes, strides] = lists.map(|list| numbers(e, &list));
        (view.offset, view.sizes, view.strides) = (offsets[0], sizes, Some(strides));
    })
}

fn expand_shape(op: ExpandShape, m: Matcher<'_>) -> Outcome {
    let (groups, sizes) = (op.groups(&m), op.mixed_sizes(&m));
    view(op, m, |e, view| {
        view.sizes = numbers(e, &sizes);
        let Some(innermost) = view.strides.take() else { return };
        let (mut strides, mut start) = (Nums::from_elem(view.offset.like(1), sizes.len()), 0);
        for (length, stride) in groups.into_iter().zip(innermost) {
            strides[start + length - 1] = stride;
            for dim in (start + 1..start + length).rev() {
                strides[dim - 1] = strides[dim] * view.sizes[dim];
            }
            start += length;
        }
        view.strides = Some(strides);
    })
}

fn collapse_shape(op: CollapseShape, m: Matcher<'_>) -> Outcome {
    let groups = op.groups(&m);
    view(op, m, |_, view| {
        let (mut sizes, mut strides, mut start) = (Nums::new(), Nums::new(), 0);
        for length in groups {
            let dims = start..start + length;
            sizes.extend(view.sizes[dims.clone()].iter().copied().reduce(|product, size| product * size));
            // The stride is that of the innermost dimension whose size is not 1.
            strides.extend(view.strides.as_ref().map(|all| {
                dims.skip(1).fold(all[start], |outer, dim| view.sizes[dim].eq(1).select(outer, all[dim]))
            }));
            start += length;
        }
        view.sizes = sizes;
        view.strides = view.strides.is_some().then_some(strides);
    })
}

fn reshape(op: Reshape, m: Matcher<'_>) -> Outcome {
    let shape = op.shape(&m);
    let Some(&[rank @ 0..=64]) = m.shape(m.type_of(shape)) else {
        return Err("its shape needs a static length of at most 64".into());
    };
    view(op, m, |e, view| {
        let shape = e.memref(shape);
        let size = |dim| shape.at([e.constant(e.index(), dim)]).load().zext(e.index().width());
        (view.sizes, view.strides) = ((0..rank).map(size).collect(), None);
    })
}

fn transpose(op: Transpose, m: Matcher<'_>) -> Outcome {
    let dims = op.dims(&m);
    view(op, m, |_, view| {
        view.strides = Some(pick(&view.strides(), &dims));
        view.sizes = pick(&view.sizes, &dims);
    })
}

fn byte_view(op: View, m: Matcher<'_>) -> Outcome {
    let mut dynamic = op.sizes(&m).iter().copied();
    let size =
        |&size| if size == DYNAMIC { dynamic.next().map(Mixed::Dynamic) } else { Some(Mixed::Static(size)) };
    let sizes: MixedList =
        m.shape(m.type_of(op.result(&m))).unwrap_or_default().iter().map_while(size).collect();
    let shift = op.byte_shift(&m);
    view(op, m, |e, view| (view.shift, view.sizes) = (view.shift + e.num(shift), numbers(e, &sizes)))
}

/// An access goes by the base's own storage class, so the pointer is cast only for other ops.
fn space_cast(op: MemorySpaceCast, m: Matcher<'_>) -> Outcome {
    let result = op.result(&m);
    let class = m.lowering().layout(&m, m.type_of(result))?.class;
    if !m.target().has(Capability::GenericPointer) || !m.lowering().analyses.usage(&m, result).escapes {
        return same_view(op.op(), m);
    }
    view(op, m, |e, view| {
        let pointer = |value| e.read(|m| Pointer::of(m, m.type_of(value)));
        let Some(own) = pointer(view.base()).filter(|own| own.class != class) else { return };
        let cast = |opcode, class, value| {
            e.value(opcode, e.build(|b| types::pointer(b, own.pointee, class)), &[value])
        };
        let mut base = view.base();
        if own.class != StorageClass::Generic {
            base = cast(Opcode::PtrCastToGeneric, StorageClass::Generic, base);
        }
        if class != StorageClass::Generic {
            base = cast(Opcode::GenericCastToPtr, class, base);
        }
        view.set_base(base);
    })
}

fn dim(op: Dim, m: Matcher<'_>) -> Outcome {
    let (source, index, result) = (op.source(&m), op.index(&m), op.result(&m));
    m.emit(|e| {
        let (memref, index) = (e.memref(source), e.num(index));
        let first = memref.sizes().first().copied().unwrap_or(index.like(0));
        let others = memref.sizes().iter().enumerate().skip(1);
        e.set(result, [others.fold(first, |found, (dim, &size)| index.eq(dim).select(size, found))]);
    })
}

fn rank(op: Rank, m: Matcher<'_>) -> Outcome {
    let (source, result) = (op.memref(&m), op.result(&m));
    m.emit(|e| e.set(result, [e.constant(e.index(), e.memref(source).sizes().len())]))
}

fn metadata(op: ExtractStridedMetadata, m: Matcher<'_>) -> Outcome {
    let (source, base, results) = (op.source(&m), op.base(&m), op.numbers(&m));
    m.emit(|e| {
        let mut view = e.memref(source);
        let strides = view.strides();
        let numbers = std::iter::once(view.offset).chain(std::mem::take(&mut view.sizes)).chain(strides);
        results.iter().zip(numbers).for_each(|(result, number)| e.set(result, [number]));
        e.set_memref(base, &view);
    })
}

fn address(op: ExtractAlignedPointerAsIndex, m: Matcher<'_>) -> Outcome {
    let (source, result) = (op.source(&m), op.result(&m));
    if m.lowering().layout(&m, m.type_of(source))?.class != StorageClass::PhysicalStorageBuffer {
        // MLIR's text may have `Addresses` beside `Shader`, which no API allows.
        let is_for_no_api = m.target().api() == ClientApi::Unknown && m.target().has(Capability::Addresses);
        if !m.consumer().has_physical_addressing && !is_for_no_api {
            return Err(
                "in a shader, a buffer has an address only if it is passed as a device address".into()
            );
        }
        m.require(Capability::Addresses)?;
    }
    if m.profile().is_two_words(m.profile().index()) {
        m.require(Capability::Int64)?;
    }
    m.emit(|e| {
        let memref = e.memref(source);
        let address = e.value(Opcode::ConvertPtrToU, e.value_type(e.index()), &[memref.base()]);
        e.set(result, [e.adopt(e.index(), &[address]) + memref.shift]);
    })
}
