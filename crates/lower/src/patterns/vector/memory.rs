//! The loads and stores of vectors. Each says which [`Cells`] it touches.

use spvlower_dialects::vector::*;
use spvlower_ir::def::ArrayOf;
use spvlower_ir::{AffineMap, AffineNode, Module, Op, TypeKind, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};

use super::cells::Cells;
use super::lanes::*;
use super::mask::Masking;
use crate::emit::{Emitter, Hints, Matcher, Num, Nums};
use crate::profile::Element;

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

    /// Emits the access to the cells that `find` makes of the first. `order` takes a position in the vector to one
    /// among them.
    fn emit(
        self,
        m: Matcher<'_>,
        order: &Grid,
        find: impl for<'e> FnOnce(Emitter<'e>, &mut Cells<'e>),
    ) -> Outcome {
        m.emit(|e| {
            let mut cells = Cells::at(e, self.base, &self.indices, self.hints);
            find(e, &mut cells);
            self.masks().for_each(|mask| cells.restrict(mask));
            self.finish(e, &self.access(e, &cells, order), order);
        })
    }

    /// [`emit`](Self::emit), for cells that make up a box. Nearly always all of it is inside and unmasked, so one test
    /// for that leads to a path with no others.
    fn emit_box(self, m: Matcher<'_>, order: &Grid, extents: &[Extent]) -> Outcome {
        m.emit(|e| {
            let first = Cells::at(e, self.base, &self.indices, self.hints);
            let path = |is_guarded: bool| {
                let mut cells = first.clone();
                extents
                    .iter()
                    .for_each(|each| cells.extend(each.dim, each.count, is_guarded && each.is_checked));
                self.masks().filter(|_| is_guarded).for_each(|mask| cells.restrict(mask));
                self.access(e, &cells, order)
            };
            // Where all the cells share one guard there is one branch anyway.
            let (mut is_whole, mut guards_differ) = (e.constant(Element::BOOL, true), false);
            for extent in extents.iter().filter(|extent| extent.is_checked) {
                let are_inside = first.are_inside(extent.dim, extent.count);
                guards_differ |= extent.count > 1 && are_inside.as_bits().is_none();
                is_whole = is_whole & are_inside;
            }
            for mask in self.masks() {
                let (are_set, lanes_differ) = all_set(e, mask);
                (is_whole, guards_differ) = (is_whole & are_set, guards_differ | lanes_differ);
            }
            let scalars = match guards_differ || is_whole.as_bits().is_some() {
                true => e.if_else(is_whole, || path(false), || path(true)),
                false => path(true),
            };
            self.finish(e, &scalars, order);
        })
    }

    fn masks(&self) -> impl Iterator<Item = Value> {
        self.masks.into_iter().flatten()
    }

    /// Stores to `cells`, or else gives their scalars.
    fn access<'e>(&self, e: Emitter<'e>, cells: &Cells<'e>, order: &Grid) -> Nums<'e> {
        if self.is_store {
            let vector = Vector::of(e, self.vector);
            let mut lanes = vec![vector.lane(0); vector.len()];
            (0..lanes.len()).for_each(|position| lanes[order.at(position)] = vector.lane(position));
            cells.store(|position| lanes[position].get());
            return Nums::new();
        }
        let otherwise = self.otherwise.map(|value| Vector::of(e, value));
        // Padding is one element, and a pass-through vector all of them. An op with neither loads every lane.
        cells.load(|position| match &otherwise {
            Some(vector) => vector.lane(position % vector.len()).get(),
            None => e.constant(layout_of(e, self.vector).element(), 0),
        })
    }

    /// Gives a load its result, from the `scalars` of its cells.
    fn finish<'e>(&self, e: Emitter<'e>, scalars: &[Num<'e>], order: &Grid) {
        if self.is_store {
            return;
        }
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

/// How far a box of cells reaches along one dimension of the memref.
struct Extent {
    dim: usize,
    count: usize,
    /// Whether it may run past the end.
    is_checked: bool,
}

type Extents = smallvec::SmallVec<[Extent; 2]>;

/// Whether every lane of the source vector `mask` is set, and whether its lanes may differ.
fn all_set(e: Emitter<'_>, mask: Value) -> (Num<'_>, bool) {
    let mut lanes = e.lanes(mask);
    lanes.dedup_by(|a, b| a.is_same(*b));
    let last = lanes[lanes.len() - 1];
    // A mask that is made from bounds has its last lane only if it has all.
    let is_bounded = e.read(|m| m.produced_by::<CreateMask>(mask).is_some());
    let all = if is_bounded { last } else { lanes.iter().rev().skip(1).fold(last, |all, &lane| all & lane) };
    (all, lanes.len() > 1)
}

/// `vector.load` and `vector.store`, and their masked forms.
pub(super) fn boxed(op: Op, m: Matcher<'_>) -> Outcome {
    let access = Access::of(&m, op, Masking::none(op))?;
    let is_element = m.element_type(m.type_of(access.base)) == Some(m.type_of(access.vector));
    let shape = if is_element { Dims::new() } else { shape_of(&m, access.vector) };
    let (order, dims) = (access.in_order(&m), 0..access.indices.len());
    let last = dims.rev().zip(shape.into_iter().rev());
    let extents: Extents = last.rev().map(|(dim, count)| Extent { dim, count, is_checked: false }).collect();
    access.emit_box(m, &order, &extents)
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
    let extent = |(dim, own): (usize, usize)| Extent { dim, count: shape[own], is_checked: !in_bounds[own] };
    access.emit_box(m, &Grid::strided(&shape, &strides), &moving.into_iter().map(extent).collect::<Extents>())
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
