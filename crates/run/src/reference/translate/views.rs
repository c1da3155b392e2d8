//! Views of memrefs, and questions about them. They are arithmetic on a memref's slots.

use std::rc::Rc;

use spvlower::dialects::arith::IntPredicate;
use spvlower::dialects::eval::IntOp;
use spvlower::dialects::memref::*;
use spvlower::dialects::vector::TypeCast;
use spvlower::ir::{DYNAMIC, Op, Value};

use super::{Handlers, Step, Translator};
use crate::reference::code::{Action, Instr, MemRefSlots, Slot};
use crate::reference::types::{Kind, Layout, MemRefType};

pub(super) fn register(h: &mut Handlers) {
    for def in [MemorySpaceCast::DEF, AssumeAlignment::DEF, DistinctObjects::DEF] {
        h.add_for(def, |t, op| {
            let slots = t.all_slots(t.m.operands(op))?;
            t.set_all(t.m.results(op), &slots)
        });
    }
    h.add(|t, op: Rank| {
        let rank = t.memref(op.memref(t.m))?.rank(t);
        t.give([rank])
    });
    h.add(|t, op: Transpose| {
        let source = t.strided(op.source(t.m))?;
        t.give_view(source.keeping(&op.dims(t.m)))
    });
    h.add(dim);
    h.add(pointer);
    h.add(metadata);
    h.add(cast);
    h.add(subview);
    h.add(reinterpret);
    h.add(expand);
    h.add(collapse);
    h.add(reshape);
    h.add(view);
    h.add(type_cast);
}

/// The slots of a memref, by name.
#[derive(Clone)]
pub(super) struct MemRef {
    pub ty: Rc<MemRefType>,
    pub storage: Slot,
    pub base: Slot,
    pub offset: Slot,
    pub sizes: Vec<Slot>,
    pub strides: Vec<Slot>,
    /// Only an unranked one has it.
    stated_rank: Option<Slot>,
}

impl MemRef {
    pub fn to_slots(&self) -> MemRefSlots {
        let head = [self.storage, self.base, self.offset];
        let slots = [&head[..], &self.sizes, &self.strides, self.stated_rank.as_slice()].concat();
        MemRefSlots { ty: self.ty.clone(), slots: slots.into() }
    }

    pub fn rank(&self, t: &mut Translator<'_, '_>) -> Slot {
        self.stated_rank.unwrap_or_else(|| t.index(self.sizes.len() as i64))
    }

    /// The dimensions `dims`, in that order.
    fn keeping(self, dims: &[usize]) -> Self {
        let pick = |slots: &[Slot]| dims.iter().map(|&dim| slots[dim]).collect();
        Self { sizes: pick(&self.sizes), strides: pick(&self.strides), ..self }
    }
}

impl Translator<'_, '_> {
    pub(super) fn memref_type(&mut self, value: Value) -> Step<Rc<MemRefType>> {
        match self.kind(value)? {
            Kind::MemRef(ty) => Ok(ty),
            _ => Err("needs a memref".into()),
        }
    }

    pub(super) fn memref(&mut self, value: Value) -> Step<MemRef> {
        let (ty, slots) = (self.memref_type(value)?, self.slots(value)?);
        let (sizes, rest) = slots[3..].split_at(ty.shape.len());
        let (strides, rank) = rest.split_at(ty.shape.len());
        let (storage, base, offset, stated_rank) = (slots[0], slots[1], slots[2], rank.first().copied());
        Ok(MemRef { ty, storage, base, offset, sizes: sizes.into(), strides: strides.into(), stated_rank })
    }

    /// A memref whose strides say where its elements are.
    fn strided(&mut self, value: Value) -> Step<MemRef> {
        let memref = self.memref(value)?;
        has_strides(&memref.ty).map(|()| memref)
    }

    /// The element at `indices`, as a memref of rank 0. Only its allocation bounds it, and what is
    /// [`advanced`](Self::advanced) from it.
    pub(super) fn flattened(&mut self, memref: &MemRef, indices: &[Slot]) -> Step<MemRef> {
        has_strides(&memref.ty)?;
        let steps = indices.iter().zip(&memref.strides);
        let offset =
            steps.fold(memref.offset, |offset, (&index, &stride)| self.advance(offset, index, stride));
        Ok(MemRef { offset, sizes: Vec::new(), strides: Vec::new(), ..memref.clone() })
    }

    pub(super) fn advanced(&mut self, memref: &MemRef, count: Slot, stride: Slot) -> MemRef {
        MemRef { offset: self.advance(memref.offset, count, stride), ..memref.clone() }
    }

    /// Gives the op its result, which is `view` with the rank, or the lack of one, of the result's type.
    fn give_view(&mut self, mut view: MemRef) -> Step {
        let ty = self.memref_type(self.m.result(self.op))?;
        view.stated_rank = (!ty.is_ranked).then(|| view.rank(self));
        view.sizes.resize(ty.shape.len(), self.index(1));
        view.strides.resize(ty.shape.len(), self.index(0));
        self.give(view.to_slots().slots)
    }

    /// The strides of a row-major box whose innermost stride is `innermost`.
    fn row_major(&mut self, sizes: &[Slot], innermost: Slot) -> Vec<Slot> {
        let mut strides = vec![innermost; sizes.len()];
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = self.address(IntOp::Mul, strides[dim], sizes[dim]);
        }
        strides
    }

    fn give_row_major(&mut self, source: MemRef, sizes: Vec<Slot>) -> Step {
        let one = self.index(1);
        let strides = self.row_major(&sizes, one);
        self.give_view(MemRef { sizes, strides, ..source })
    }

    /// The sizes of the op's result, with `dynamic` for those that its type does not state.
    fn result_sizes(&mut self, op: Op, dynamic: &[Value]) -> Step<Vec<Slot>> {
        let (ty, mut dynamic) = (self.memref_type(self.m.result(op))?, self.all_slots(dynamic)?.into_iter());
        Ok(ty
            .shape
            .iter()
            .map_while(|&size| if size == DYNAMIC { dynamic.next() } else { Some(self.index(size)) })
            .collect())
    }

    fn require_equal(&mut self, found: Slot, wanted: Slot, complaint: &str) {
        let is_equal = self.compare(IntPredicate::Eq, found, wanted);
        self.require(is_equal, complaint, &[found, wanted]);
    }
}

fn has_strides(ty: &MemRefType) -> Step {
    if matches!(ty.layout, Layout::Mapped { .. }) {
        Err("needs a layout with strides".into())
    } else {
        Ok(())
    }
}

fn dim(t: &mut Translator<'_, '_>, op: Dim) -> Step {
    let (source, index) = (t.memref(op.source(t.m))?, t.slot(op.index(t.m))?);
    let rank = source.rank(t);
    let exists = t.compare(IntPredicate::Ult, index, rank);
    t.require(exists, "asks for dimension {} of a memref of rank {}", &[index, rank]);
    let known = t.known(index).and_then(|dim| source.sizes.get(dim as usize).copied());
    let size =
        known.unwrap_or_else(|| t.compute(|to| Instr::Pick { to, index, choices: source.sizes.into() }));
    t.give([size])
}

fn pointer(t: &mut Translator<'_, '_>, op: ExtractAlignedPointerAsIndex) -> Step {
    let (source, start) = (t.memref(op.source(t.m))?, t.fresh());
    t.action(Action::Address { to: start, storage: source.storage });
    let address = t.address(IntOp::Add, start, source.base);
    let address = t.unspecified(address);
    t.give([address])
}

fn metadata(t: &mut Translator<'_, '_>, op: ExtractStridedMetadata) -> Step {
    let (source, zero) = (t.strided(op.source(t.m))?, t.index(0));
    let slots =
        [&[source.storage, source.base, zero, source.offset][..], &source.sizes, &source.strides].concat();
    t.set_all(t.m.results(op.op()), &slots)
}

fn cast(t: &mut Translator<'_, '_>, op: Cast) -> Step {
    let (source, ty) = (t.memref(op.source(t.m))?, t.memref_type(op.result(t.m))?);
    if has_strides(&source.ty).is_ok() != has_strides(&ty).is_ok() {
        return Err("cannot give strides to a layout that has none, or take them away".into());
    }
    if let Some(rank) = source.stated_rank.filter(|_| ty.is_ranked) {
        let wanted = t.index(ty.shape.len() as i64);
        t.require_equal(rank, wanted, "casts a memref of rank {} to one of rank {}");
    }
    for (dim, (&size, (&stated, &wanted))) in
        source.sizes.iter().zip(source.ty.shape.iter().zip(&ty.shape)).enumerate()
    {
        if stated == DYNAMIC && wanted != DYNAMIC {
            let wanted = t.index(wanted);
            t.require_equal(size, wanted, &format!("casts a size of {{}} to {{}}, in dimension {dim}"));
        }
    }
    t.give_view(source)
}

fn subview(t: &mut Translator<'_, '_>, op: SubView) -> Step {
    let (source, [offsets, sizes, steps]) = (t.strided(op.source(t.m))?, op.mixed(t.m));
    let (offsets, sizes, steps) = (t.mixed(&offsets)?, t.mixed(&sizes)?, t.mixed(&steps)?);
    let strides = steps
        .iter()
        .zip(&source.strides)
        .map(|(&step, &stride)| t.address(IntOp::Mul, step, stride))
        .collect();
    let window = MemRef { sizes, strides, ..t.flattened(&source, &offsets)? };
    t.give_view(window.keeping(&op.kept_dims(t.m)))
}

fn reinterpret(t: &mut Translator<'_, '_>, op: ReinterpretCast) -> Step {
    let (source, [offsets, sizes, strides]) = (t.memref(op.source(t.m))?, op.mixed(t.m));
    let offset = t.mixed(&offsets)?.first().copied().ok_or("has no offset")?;
    let (sizes, strides) = (t.mixed(&sizes)?, t.mixed(&strides)?);
    t.give_view(MemRef { offset, sizes, strides, ..source })
}

fn expand(t: &mut Translator<'_, '_>, op: ExpandShape) -> Step {
    let (source, sizes) = (t.strided(op.source(t.m))?, t.mixed(&op.mixed_sizes(t.m))?);
    let (mut strides, mut rest) = (Vec::new(), &sizes[..]);
    for (length, (&whole, &innermost)) in
        op.groups(t.m).into_iter().zip(source.sizes.iter().zip(&source.strides))
    {
        let group = rest.split_off(..length).unwrap_or_default();
        let product = t.product(group);
        t.require_equal(whole, product, "splits a size of {} into parts whose product is {}");
        strides.extend(t.row_major(group, innermost));
    }
    t.give_view(MemRef { sizes, strides, ..source })
}

fn collapse(t: &mut Translator<'_, '_>, op: CollapseShape) -> Step {
    let source = t.strided(op.source(t.m))?;
    let (mut sizes, mut strides, mut start) = (Vec::new(), Vec::new(), 0);
    for length in op.groups(t.m) {
        let dims = start..start + length;
        sizes.push(t.product(&source.sizes[dims.clone()]));
        // The stride is that of the innermost dimension that an index steps along.
        strides.push(dims.skip(1).fold(source.strides[start], |outer, dim| {
            let is_single = t.compare_to(IntPredicate::Eq, source.sizes[dim], 1);
            t.select(None, is_single, outer, source.strides[dim])
        }));
        start += length;
    }
    t.give_view(MemRef { sizes, strides, ..source })
}

fn reshape(t: &mut Translator<'_, '_>, op: Reshape) -> Step {
    let (source, shape, ty) =
        (t.strided(op.source(t.m))?, t.memref(op.shape(t.m))?, t.memref_type(op.result(t.m))?);
    let (rank, room) = (shape.sizes[0], t.index(ty.shape.len() as i64));
    let fits = t.compare(IntPredicate::Sle, rank, room);
    t.require(fits, "gives a rank of {}, but the reference holds {} in this program", &[rank, room]);
    let mut sizes = Vec::new();
    for dim in 0..ty.shape.len() as i64 {
        let (dim, one) = (t.index(dim), t.index(1));
        let (to, exists) = (t.copy(one), t.compare(IntPredicate::Slt, dim, rank));
        for access in t.accesses(&shape, &[dim]) {
            t.when(exists, |t| t.emit(Instr::Load { to, access: Box::new(access) }));
        }
        sizes.push(to);
    }
    let (before, after) = (t.product(&source.sizes), t.product(&sizes));
    t.require_equal(before, after, "gives a memref of {} elements a shape of {}");
    t.give_row_major(MemRef { stated_rank: Some(rank), ..source }, sizes)
}

fn view(t: &mut Translator<'_, '_>, op: View) -> Step {
    let (source, shift) = (t.strided(op.source(t.m))?, t.slot(op.byte_shift(t.m))?);
    let (start, sizes) =
        (t.address(IntOp::Add, source.offset, shift), t.result_sizes(op.op(), op.sizes(t.m))?);
    let (base, offset) = (t.address(IntOp::Add, source.base, start), t.index(0));
    t.give_row_major(MemRef { base, offset, ..source }, sizes)
}

/// Its source has no layout, so there is no offset to count anew.
fn type_cast(t: &mut Translator<'_, '_>, op: TypeCast) -> Step {
    let (source, sizes) = (t.strided(op.source(t.m))?, t.result_sizes(op.op(), &[])?);
    t.give_row_major(source, sizes)
}
