//! Transfers: loads and stores that permute dimensions and stop at the edge of the memref.

use spvlower_ir::def::ArrayOf;
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use super::check::*;
use super::memory::indexed_element;
use crate::rules::{ANY, INDEX, VECTOR};

const MAP: &str = "permutation_map";
const IN_BOUNDS: &str = "in_bounds";

op! {
    /// Reads a box that starts at `indices`. Each result of the map is the dimension of `base` that a dimension of
    /// the vector runs along, or 0 to repeat. A lane is `padding` if it is masked off, or if it is past the end in a
    /// dimension that is not `in_bounds`. The mask's dimensions are in the order of `base`.
    pub TransferRead = "vector.transfer_read" {
        operands: [base: One(ANY), indices: Many(INDEX), padding: One(ANY), mask: Opt(VECTOR)],
        results: [result: One(VECTOR)],
        attrs: [permutation_map: AffineMap, in_bounds: ArrayOf<bool>],
        traits: [READS],
        effects: [base: READ],
        syntax: (parse_read, print),
        verify: |op: TransferRead, m: &Verifier| {
            Transfer::of(m, op.op()).verify(m)?;
            let fits = m.element_type(m.type_of(op.base(m))) == Some(m.type_of(op.padding(m)));
            ensure(fits, "needs padding of its memref's element type")
        },
    }

    /// Writes the lanes that [`TransferRead`] would read.
    pub TransferWrite = "vector.transfer_write" {
        operands: [value: One(VECTOR), base: One(ANY), indices: Many(INDEX), mask: Opt(VECTOR)],
        results: [tensor: Opt(ANY)],
        attrs: [permutation_map: AffineMap, in_bounds: ArrayOf<bool>],
        effects: [base: WRITE],
        syntax: (parse_write, print),
        verify: verify_write,
    }
}

impl TransferRead {
    /// Reads a vector of type `ty` along the last dimensions, with every bound checked.
    pub fn padded(b: &mut Builder<'_>, base: Value, indices: &[Value], padding: Value, ty: Type) -> Value {
        let map = minor_identity(b, b.type_of(base), ty);
        let in_bounds = map.results().map(|_| false).collect();
        Self::emit(b, base, indices, padding, None, ty, map, in_bounds)
    }
}

impl TransferWrite {
    /// Writes `value` along the last dimensions, with every bound checked.
    pub fn clipped(b: &mut Builder<'_>, value: Value, base: Value, indices: &[Value]) -> Self {
        let map = minor_identity(b, b.type_of(base), b.type_of(value));
        let in_bounds = map.results().map(|_| false).collect();
        Self::build(b, value, base, indices, None, None, map, in_bounds)
    }
}

/// The shape of the elements of `base`, which is empty unless they are vectors.
fn element_shape(m: &Module, base: Type) -> &[i64] {
    m.element_type(base).and_then(|element| m.shape(element)).unwrap_or_default()
}

/// The map that text may leave out.
fn minor_identity(m: &Module, base: Type, vector: Type) -> AffineMap {
    let rank = |ty| m.shape(ty).unwrap_or_default().len();
    let moved = rank(vector).saturating_sub(element_shape(m, base).len());
    let repeated = std::iter::repeat_n(AffineNode::Constant(0), moved.saturating_sub(rank(base)));
    let last = (rank(base).saturating_sub(moved)..rank(base)).map(AffineNode::Dim);
    AffineMap::of_leaves(rank(base), 0, repeated.chain(last))
}

/// The sizes in `shape` that `map` does not repeat, in the memref's order.
fn masked_sizes(map: &AffineMap, shape: &[i64]) -> Ints {
    let along = |(result, &size)| if let AffineNode::Dim(dim) = result { Some((dim, size)) } else { None };
    let mut sizes: Vec<_> = map.results().zip(shape).filter_map(along).collect();
    sizes.sort_unstable();
    // No mask is 0-d.
    if sizes.is_empty() { Ints::from_elem(1, 1) } else { sizes.iter().map(|each| each.1).collect() }
}

/// What reads and writes have in common.
pub(super) struct Transfer {
    op: Op,
    base: Value,
    vector: Value,
    map: AffineMap,
}

impl Transfer {
    pub(super) fn of(m: &Module, op: Op) -> Self {
        let vector = m.operands_named(op, "value").first().copied().unwrap_or_else(|| m.result(op));
        Self {
            op,
            base: m.operands_named(op, "base")[0],
            vector,
            map: m.attr_as(op, MAP).unwrap_or_default(),
        }
    }

    /// The sizes of the vector that are not repeats, in the memref's order. `None` if the elements are vectors.
    pub(super) fn mask_shape(&self, m: &Module) -> Option<Ints> {
        element_shape(m, m.type_of(self.base))
            .is_empty()
            .then(|| masked_sizes(&self.map, dims(m, self.vector)))
    }

    fn verify(&self, m: &Module) -> Verdict {
        let (base, shape) = (m.type_of(self.base), dims(m, self.vector));
        ensure(m.shape(base).is_some() && !is_vector(m, self.base), "needs a ranked memref or tensor")?;
        let rank = m.operands_named(self.op, "indices").len();
        let element = indexed_element(m, self.base, rank)?;
        let inner = element_shape(m, base);
        let fits = shape.ends_with(inner) && m.scalar_type(element) == lane_type(m, self.vector);
        ensure(fits, "needs a vector that is made of its memref's elements")?;

        let moved = shape.len() - inner.len();
        if (self.map.dims(), self.map.inputs(), self.map.results().len()) != (rank, rank, moved) {
            return Err(format!("needs a `{MAP}` with {rank} dimensions and {moved} results"));
        }
        let along = self.map.results().filter(|&result| result != AffineNode::Constant(0));
        let along = along.map(|result| if let AffineNode::Dim(dim) = result { dim as i64 } else { -1 });
        ensure(are_distinct_below(along, rank), "needs a map whose results are different dimensions, or 0")?;
        if m.attr_as::<ArrayOf<bool>>(self.op, IN_BOUNDS).is_none_or(|flags| flags.len() != moved) {
            return Err(format!("needs `{IN_BOUNDS}` to hold {moved} booleans"));
        }
        let Some(&mask) = m.operands_named(self.op, "mask").first() else { return Ok(()) };
        let mask_shape = self.mask_shape(m).ok_or("takes no mask where the memref's elements are vectors")?;
        expect_vector(m, "its mask", mask, &mask_shape, Type::I1)
    }
}

fn verify_write(op: TransferWrite, m: &Verifier<'_>) -> Verdict {
    let transfer = Transfer::of(m, op.op());
    transfer.verify(m)?;
    let spreads = |(result, &size)| result == AffineNode::Constant(0) && size != 1;
    ensure(!transfer.map.results().zip(dims(m, op.value(m))).any(spreads), "cannot repeat a dimension")?;
    let tensor = Some(m.type_of(op.base(m))).filter(|&ty| is_tensor(m, ty));
    m.expect_types("results", &m.types_of(op.tensor(m)), tensor.as_slice())
}

fn is_tensor(m: &Module, ty: Type) -> bool {
    matches!(m.type_kind(ty), TypeKind::Tensor { .. })
}

fn parse_read(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let base = parse_place(p, state)?;
    p.expect(",")?;
    state.add_operands("padding", &[p.operand()?]);
    let [base_type, vector_type] = parse_rest(p, state)?;
    state.add_results("result", &[vector_type]);
    set_defaults(&mut p.m, state, base_type, vector_type);
    imply_types(p, state, base_type, vector_type);
    p.expect_types(&[base], &[base_type])
}

fn parse_write(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let value = p.operand()?;
    state.add_operands("value", &[value]);
    p.expect(",")?;
    let base = parse_place(p, state)?;
    let [vector_type, base_type] = parse_rest(p, state)?;
    if is_tensor(&p.m, base_type) {
        state.add_results("tensor", &[base_type]);
    }
    set_defaults(&mut p.m, state, base_type, vector_type);
    imply_types(p, state, base_type, vector_type);
    p.expect_types(&[value, base], &[vector_type, base_type])
}

/// `%base[%i, %j]`
fn parse_place(p: &mut Parser<'_>, state: &mut OpState) -> Result<Value> {
    let base = p.operand()?;
    state.add_operands("base", &[base]);
    state.add_operands("indices", &p.list::<_, Values>("[", "]", Parser::operand)?);
    Ok(base)
}

/// `, %mask {attributes} : type, type`
fn parse_rest(p: &mut Parser<'_>, state: &mut OpState) -> Result<[Type; 2]> {
    if p.eat(",") {
        state.add_operands("mask", &[p.operand()?]);
    }
    p.attr_dict(state)?;
    let first = p.colon_type()?;
    p.expect(",")?;
    Ok([first, p.ty()?])
}

fn set_defaults(m: &mut Module, state: &mut OpState, base: Type, vector: Type) {
    let map = minor_identity(m, base, vector);
    if state.attr(m, IN_BOUNDS).is_none() {
        state.set_attr(m, IN_BOUNDS, map.results().map(|_| false).collect::<ArrayOf<bool>>());
    }
    if state.attr(m, MAP).is_none() {
        state.set_attr(m, MAP, map);
    }
}

/// The text states the types of neither the padding nor the mask, which an unknown op may have made.
fn imply_types(p: &mut Parser<'_>, state: &OpState, base: Type, vector: Type) {
    if let (&[padding], Some(element)) = (state.operands("padding"), p.m.element_type(base)) {
        p.imply_type(padding, element);
    }
    if let &[mask] = state.operands("mask")
        && p.m.type_of(mask) == Type::UNKNOWN
        && let Some(map) = state.attr(&p.m, MAP).and_then(|map| p.m.as_affine_map(map))
    {
        let ty = p.m.vector_type(&masked_sizes(map, p.m.shape(vector).unwrap_or_default()), Type::I1);
        p.imply_type(mask, ty);
    }
}

fn print(op: Op, p: &mut Printer<'_>) {
    let (m, Transfer { base, vector, map, .. }) = (p.m, Transfer::of(p.m, op));
    let is_read = m.is::<TransferRead>(op);
    let head = if is_read { &[base][..] } else { &[vector, base] };
    p.text(" ");
    p.values(head);
    p.list("[", m.operands_named(op, "indices").iter().copied(), "]", Printer::value);
    for &value in m.operands_named(op, "padding").iter().chain(m.operands_named(op, "mask")) {
        p.text(", ");
        p.value(value);
    }
    let default_map = minor_identity(m, m.type_of(base), m.type_of(vector));
    let is_default = map.results().eq(default_map.results()) && map.results().len() <= map.dims();
    let promises = m.attr_as::<ArrayOf<bool>>(op, IN_BOUNDS).is_some_and(|flags| flags.contains(&true));
    p.attr_dict(op, &[if is_default { MAP } else { "" }, if promises { "" } else { IN_BOUNDS }]);
    p.text(" : ");
    p.types(&m.types_of(if is_read { [base, vector] } else { [vector, base] }));
}
