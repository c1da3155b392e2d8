//! The loads and stores of vectors. Each says which [`Cells`] it touches.

use spvlower_dialects::vector::*;
use spvlower_ir::def::ArrayOf;
use spvlower_ir::{AffineMap, AffineNode, Module, Op, TypeKind, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};

use super::cells::Cells;
use super::lanes::*;
use super::mask::Masking;
use crate::emit::{Emitter, Hints, Matcher, Num};

/// The operands of an access, which have the same names in every op.
struct Access {
    base: Value,
    indices: Values,
    hints: Hints,
    masks: [Option<Value>; 2],
    /// The vector that is loaded or stored.
    vector: Value,
    is_store: bool,
    /// What a lane is when it is not loaded.
    otherwise: Option<Value>,
    masking: Masking,
}

impl Access {
    fn of(m: &Module, op: Op, masking: Masking) -> Result<Self, NoMatch> {
        let operand = |field| m.operands_named(op, field).first().copied();
        let base =
            operand("base").filter(|&base| matches!(m.type_kind(m.type_of(base)), TypeKind::MemRef { .. }));
        let is_indexed = m.is::<Gather>(op) || m.is::<Scatter>(op);
        Ok(Self {
            base: base.ok_or("it works on a tensor; bufferize it first")?,
            indices: m.operands_named(op, if is_indexed { "offsets" } else { "indices" }).into(),
            hints: Hints::of(m, op),
            masks: [operand("mask"), masking.mask],
            vector: operand("value").unwrap_or_else(|| m.result(masking.outer)),
            is_store: operand("value").is_some(),
            otherwise: operand("pass_thru").or(operand("padding")),
            masking,
        })
    }

    /// Emits the access to the cells that `find` makes of the first. They make up a box: `order` takes a position
    /// in the vector to one in that.
    fn emit(
        self,
        m: Matcher<'_>,
        order: &Grid,
        find: impl for<'e> FnOnce(Emitter<'e>, &mut Cells<'e>),
    ) -> Outcome {
        m.emit(|e| {
            let mut cells = Cells::at(e, self.base, &self.indices, self.hints);
            find(e, &mut cells);
            self.masks.into_iter().flatten().for_each(|mask| cells.restrict(mask));
            if self.is_store { self.store(e, &cells, order) } else { self.load(e, &cells, order) }
        })
    }

    fn store<'e>(&self, e: Emitter<'e>, cells: &Cells<'e>, order: &Grid) {
        let vector = Vector::of(e, self.vector);
        let mut lanes = vec![vector.lane(0); vector.len()];
        (0..lanes.len()).for_each(|position| lanes[order.at(position)] = vector.lane(position));
        cells.store(|position| lanes[position].get());
    }

    fn load<'e>(&self, e: Emitter<'e>, cells: &Cells<'e>, order: &Grid) {
        let otherwise = self.otherwise.map(|value| Vector::of(e, value));
        // Padding is one element, and a pass-through vector all of them. An op with neither loads every lane.
        let scalars = cells.load(|position| match &otherwise {
            Some(vector) => vector.lane(position % vector.len()).get(),
            None => e.constant(layout_of(e, self.vector).element(), 0),
        });
        let Some((mask, passthru)) = self.masking.mask.zip(self.masking.passthru) else {
            return set_each(e, self.vector, |position| scalars[order.at(position)].into());
        };
        let (mask, passthru) = (Vector::of(e, mask), Vector::of(e, passthru));
        let blend = |(span, others): (std::ops::Range<usize>, Num<'e>)| {
            let loaded = gather(e, span.clone().map(|position| scalars[order.at(position)].into()));
            mask.take(span.map(|position| order.at(position))).select(loaded, others)
        };
        e.set(self.vector, spans(passthru.layout).zip(passthru.chunks).map(blend));
    }

    /// The order of a vector whose lanes are those of the cells.
    fn in_order(&self, m: &Module) -> Grid {
        Grid::new([(shape_of(m, self.vector).iter().product(), 1)])
    }
}

/// `vector.load` and `vector.store`, and their masked forms.
pub(super) fn boxed(op: Op, m: Matcher<'_>) -> Outcome {
    let access = Access::of(&m, op, Masking::none(op))?;
    let is_element = m.element_type(m.type_of(access.base)) == Some(m.type_of(access.vector));
    let shape = if is_element { Dims::new() } else { shape_of(&m, access.vector) };
    let (order, dims) = (access.in_order(&m), 0..access.indices.len());
    access.emit(m, &order, |_, cells| {
        let last = dims.rev().zip(shape.into_iter().rev());
        last.rev().for_each(|(dim, count)| cells.extend(dim, count, false));
    })
}

/// `vector.gather` and `vector.scatter`.
pub(super) fn indexed(op: Op, m: Matcher<'_>, masking: Masking) -> Outcome {
    let (access, offsets) = (Access::of(&m, op, masking)?, m.operands_named(op, "indices")[0]);
    let order = access.in_order(&m);
    access.emit(m, &order, |e, cells| {
        cells.spread(
            e.chunks(offsets).into_iter().flat_map(|chunk| chunk.sext(e.index().width()).each_lane()),
        );
    })
}

/// `vector.expandload` and `vector.compressstore`.
pub(super) fn compressed(op: Op, m: Matcher<'_>) -> Outcome {
    let (access, mask) = (Access::of(&m, op, Masking::none(op))?, m.operands_named(op, "mask")[0]);
    let order = access.in_order(&m);
    access.emit(m, &order, |e, cells| {
        cells.spread(e.lanes(mask).into_iter().scan(e.constant(e.index(), 0), |count, is_set| {
            Some(std::mem::replace(count, *count + is_set.zext(count.width())))
        }));
    })
}

/// `vector.transfer_read` and `vector.transfer_write`. They go through memory in its own order, as their masks do,
/// and read a repeated element once.
pub(super) fn transfer(op: Op, m: Matcher<'_>, masking: Masking) -> Outcome {
    let access = Access::of(&m, op, masking)?;
    let map: AffineMap = m.attr_as(op, "permutation_map").unwrap_or_default();
    let in_bounds: ArrayOf<bool> = m.attr_as(op, "in_bounds").ok_or("it has no `in_bounds`")?;
    let shape = shape_of(&m, access.vector);
    // For each dimension of the memref that the vector runs along, that of the vector.
    let along = |(own, result)| if let AffineNode::Dim(dim) = result { Some((dim, own)) } else { None };
    let mut moving: Vec<(usize, usize)> = map.results().enumerate().filter_map(along).collect();
    moving.sort_unstable();

    let in_memory: Dims = moving.iter().map(|&(_, own)| own).chain(in_bounds.len()..shape.len()).collect();
    let mut strides = Dims::from_elem(0, shape.len());
    let sizes: Dims = in_memory.iter().map(|&own| shape[own]).collect();
    in_memory.into_iter().zip(strides_of(&sizes)).for_each(|(own, stride)| strides[own] = stride);
    access.emit(m, &Grid::strided(&shape, &strides), |_, cells| {
        moving.into_iter().for_each(|(dim, own)| cells.extend(dim, shape[own], !in_bounds[own]));
    })
}

/// The scalars stay where they are, so only the sizes change.
pub(super) fn type_cast(op: TypeCast, m: Matcher<'_>) -> Outcome {
    let (source, result) = (op.source(&m), op.result(&m));
    let shape = shape_of(&m, result);
    m.emit(|e| {
        let mut view = e.memref(source);
        view.sizes = shape.into_iter().map(|size| e.constant(e.index(), size)).collect();
        e.set_memref(result, &view);
    })
}
