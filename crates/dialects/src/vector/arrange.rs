//! The ops that build vectors, take them apart and rearrange their lanes.

use spvlower_ir::def::{ArrayOf, Rule};
use spvlower_ir::*;

use super::check::{are_distinct_below, dims, ensure, expect_vector, is_vector, lane_type};
use super::{MAX_ELEMENTS, POISON_POSITION, fold};
use crate::later::CLAUSES;
use crate::memref::{MixedList, mixed};
use crate::rules::{ANY, INDEX, VECTOR};

op! {
    /// Repeats a scalar or a vector over new leading dimensions, and over its own dimensions of size 1.
    pub Broadcast = "vector.broadcast" {
        operands: [source: One(ANY)],
        results: [result: One(VECTOR)],
        traits: [PURE, UNIFORM],
        format: "$source attr-dict `:` type($source) `to` type($result)",
        verify: verify_broadcast,
        fold: fold::broadcast,
    }

    /// The element or the row at a position in the leading dimensions. Each [`DYNAMIC`] entry of the position
    /// is the next dynamic operand.
    pub Extract = "vector.extract" {
        operands: [source: One(VECTOR), dynamic_position: Many(INDEX)],
        results: [result: One(ANY)],
        attrs: [static_position: Ints],
        traits: [PURE, UNIFORM],
        format: "$source custom<Mixed>($dynamic_position, $static_position) attr-dict \
                 `:` type($result) `from` type($source)",
        directives: [mixed::CLINGING],
        verify: |op: Extract, m: &Verifier| {
            verify_position(m, op.source(m), op.result(m), &op.static_position(m), op.dynamic_position(m))
        },
        fold: fold::extract,
    }

    /// `dest` with another element or row at a position, which is given as for [`Extract`].
    pub Insert = "vector.insert" {
        operands: [value: One(ANY), dest: One(VECTOR), dynamic_position: Many(INDEX)],
        results: [result: One = Rule::Same("dest")],
        attrs: [static_position: Ints],
        traits: [PURE, UNIFORM],
        format: "$value `,` $dest custom<Mixed>($dynamic_position, $static_position) attr-dict \
                 `:` type($value) `into` type($dest)",
        directives: [mixed::CLINGING],
        verify: |op: Insert, m: &Verifier| {
            verify_position(m, op.dest(m), op.value(m), &op.static_position(m), op.dynamic_position(m))
        },
        fold: fold::insert,
    }

    /// A box cut from the leading dimensions of a vector. The strides must be 1.
    pub ExtractStridedSlice = "vector.extract_strided_slice" {
        operands: [source: One(VECTOR)],
        results: [result: One(VECTOR)],
        attrs: [offsets: ArrayOf<i64>, sizes: ArrayOf<i64>, strides: ArrayOf<i64>],
        traits: [PURE, UNIFORM],
        format: "$source custom<Clauses>() attr-dict `:` type($source) `to` type($result)",
        directives: [CLAUSES],
        verify: verify_extract_slice,
        fold: fold::same_type,
    }

    /// `dest` with `value` laid over it at `offsets`. The strides must be 1.
    pub InsertStridedSlice = "vector.insert_strided_slice" {
        operands: [value: One(VECTOR), dest: One(VECTOR)],
        results: [result: One = Rule::Same("dest")],
        attrs: [offsets: ArrayOf<i64>, strides: ArrayOf<i64>],
        traits: [PURE, UNIFORM],
        format: "$value `,` $dest custom<Clauses>() attr-dict `:` type($value) `into` type($dest)",
        directives: [CLAUSES],
        verify: verify_insert_slice,
        fold: fold::same_type,
    }

    /// Picks rows by number from those of `lhs` followed by those of `rhs`.
    pub Shuffle = "vector.shuffle" {
        operands: [lhs: One(VECTOR), rhs: One(VECTOR)],
        results: [result: One = Rule::Computed(shuffle_type)],
        attrs: [mask: Ints],
        traits: [PURE, UNIFORM],
        format: "$lhs `,` $rhs $mask attr-dict `:` type($lhs) `,` type($rhs)",
        verify: verify_shuffle,
        fold: fold::shuffle,
    }

    /// Alternates the lanes of two vectors along their last dimension.
    pub Interleave = "vector.interleave" {
        operands: [lhs: One(VECTOR), rhs: One(Rule::Same("lhs"))],
        results: [result: One(VECTOR)],
        traits: [PURE, UNIFORM],
        format: "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)",
        verify: |op: Interleave, m: &Verifier| verify_doubled(m, op.lhs(m), op.result(m)),
    }

    /// The even and the odd lanes along the last dimension.
    pub Deinterleave = "vector.deinterleave" {
        operands: [source: One(VECTOR)],
        results: [even: One(VECTOR), odd: One = Rule::Same("even")],
        traits: [PURE, UNIFORM],
        format: "$source attr-dict `:` type($source) `->` type($even)",
        verify: |op: Deinterleave, m: &Verifier| verify_doubled(m, op.even(m), op.source(m)),
    }

    /// A vector of the given elements, in row-major order.
    pub FromElements = "vector.from_elements" {
        operands: [elements: Many(Rule::Element("result"))],
        results: [result: One(VECTOR)],
        traits: [PURE, UNIFORM],
        format: "$elements attr-dict `:` type($result)",
        verify: |op: FromElements, m: &Verifier| verify_count(m, op.result(m), op.elements(m).len()),
        fold: fold::from_elements,
    }

    /// The elements of a vector, in row-major order.
    pub ToElements = "vector.to_elements" {
        operands: [source: One(VECTOR)],
        results: [elements: Many = Rule::Computed(element_types)],
        traits: [PURE, UNIFORM],
        format: "$source attr-dict `:` type($source)",
        verify: verify_to_elements,
    }

    /// The indices 0, 1, 2 and so on.
    pub Step = "vector.step" {
        results: [result: One(VECTOR)],
        traits: [PURE, UNIFORM],
        format: "attr-dict `:` type($result)",
        verify: |op: Step, m: &Verifier| {
            let result = op.result(m);
            ensure(dims(m, result).len() == 1 && lane_type(m, result) == Type::INDEX, "needs a 1-d vector of index")
        },
    }

    /// Reorders dimensions: dimension *i* of the result is dimension `permutation[i]` of the source.
    pub Transpose = "vector.transpose" {
        operands: [source: One(VECTOR)],
        results: [result: One(VECTOR)],
        attrs: [permutation: Ints],
        traits: [PURE, UNIFORM],
        format: "$source `,` $permutation attr-dict `:` type($source) `to` type($result)",
        verify: verify_transpose,
        fold: fold::transpose,
    }

    /// The same lanes in another shape.
    pub ShapeCast = "vector.shape_cast" {
        operands: [source: One(VECTOR)],
        results: [result: One(VECTOR)],
        traits: [PURE, UNIFORM],
        format: "$source attr-dict `:` type($source) `to` type($result)",
        verify: verify_shape_cast,
        fold: fold::cast,
    }

    /// The same bits as another element type, little-endian along the last dimension.
    pub BitCast = "vector.bitcast" {
        operands: [source: One(VECTOR)],
        results: [result: One(VECTOR)],
        traits: [PURE, UNIFORM],
        format: "$source attr-dict `:` type($source) `to` type($result)",
        verify: verify_bitcast,
        fold: fold::cast,
    }
}

impl Extract {
    /// The element or the row of `source` at a constant position.
    pub fn at(b: &mut Builder<'_>, source: Value, position: &[i64]) -> Value {
        let rest = Ints::from_slice(dims(b, source).get(position.len()..).unwrap_or_default());
        let element = lane_type(b, source);
        let ty = if rest.is_empty() { element } else { b.vector_type(&rest, element) };
        Self::emit(b, source, &[], ty, position.into())
    }

    /// The position, with the operands in their places.
    pub fn position(self, m: &Module) -> MixedList {
        mixed::join(&self.static_position(m), self.dynamic_position(m))
    }
}

impl Insert {
    /// The position, with the operands in their places.
    pub fn position(self, m: &Module) -> MixedList {
        mixed::join(&self.static_position(m), self.dynamic_position(m))
    }
}

fn verify_broadcast(op: Broadcast, m: &Verifier<'_>) -> Verdict {
    let (source, result) = (op.source(m), op.result(m));
    ensure(lane_type(m, source) == lane_type(m, result), "cannot change the element type")?;
    let (from, to) = (dims(m, source), dims(m, result));
    ensure(from.len() <= to.len(), "cannot lower the rank")?;
    let fits = from.iter().rev().zip(to.iter().rev()).all(|(&from, &to)| from == to || from == 1);
    ensure(fits, "needs each dimension of its source to be 1 or that of its result")
}

fn verify_position(m: &Module, whole: Value, part: Value, position: &[i64], dynamic: &[Value]) -> Verdict {
    mixed::verify("positions", position, dynamic, position.len())?;
    let (shape, element) = (dims(m, whole), lane_type(m, whole));
    let rest = shape.get(position.len()..).ok_or("has more positions than its vector has dimensions")?;
    for (&at, &size) in position.iter().zip(shape) {
        if at != DYNAMIC && !(POISON_POSITION..size).contains(&at) {
            return Err(format!("has the position {at}, outside a dimension of size {size}"));
        }
    }
    // One element may be held as a scalar, or as a vector of one lane.
    if rest.is_empty() && lane_type(m, part) == element && matches!(dims(m, part), [] | [1]) {
        return Ok(());
    }
    super::check::expect_shaped(m, "the part at its position", part, rest, element)
}

/// Checks that a box of `sizes` at `offsets` is inside `shape`.
fn verify_box(shape: &[i64], offsets: &[i64], sizes: &[i64], strides: &[i64]) -> Verdict {
    ensure(strides.iter().all(|&stride| stride == 1), "needs strides of 1")?;
    for ((&whole, &offset), &size) in shape.iter().zip(offsets).zip(sizes) {
        if offset < 0 || size < 1 || size > whole.saturating_sub(offset) {
            return Err(format!(
                "has {size} elements at offset {offset}, outside a dimension of size {whole}"
            ));
        }
    }
    Ok(())
}

fn verify_extract_slice(op: ExtractStridedSlice, m: &Verifier<'_>) -> Verdict {
    let (source, offsets, sizes, strides) = (op.source(m), op.offsets(m), op.sizes(m), op.strides(m));
    ensure(
        offsets.len() == sizes.len() && sizes.len() == strides.len(),
        "needs as many offsets as sizes and strides",
    )?;
    let rest = dims(m, source).get(sizes.len()..).ok_or("has more offsets than its source has dimensions")?;
    verify_box(dims(m, source), &offsets, &sizes, &strides)?;
    let shape: Ints = sizes.iter().chain(rest).copied().collect();
    expect_vector(m, "its result", op.result(m), &shape, lane_type(m, source))
}

fn verify_insert_slice(op: InsertStridedSlice, m: &Verifier<'_>) -> Verdict {
    let (part, whole) = (dims(m, op.value(m)), dims(m, op.dest(m)));
    let (offsets, strides) = (op.offsets(m), op.strides(m));
    ensure(lane_type(m, op.value(m)) == lane_type(m, op.dest(m)), "cannot change the element type")?;
    ensure(offsets.len() == whole.len(), "needs an offset for each dimension of its destination")?;
    ensure(strides.len() == part.len(), "needs a stride for each dimension of its value")?;
    let missing =
        whole.len().checked_sub(part.len()).ok_or("has a value of higher rank than its destination")?;
    let sizes: Ints = std::iter::repeat_n(1, missing).chain(part.iter().copied()).collect();
    verify_box(whole, &offsets, &sizes, &strides)
}

/// The number of rows of a vector, and the shape of each. A 0-d vector is one row.
pub(super) fn rows(shape: &[i64]) -> (i64, &[i64]) {
    shape.split_first().map_or((1, shape), |(&count, row)| (count, row))
}

fn shuffle_type(m: &mut Module, state: &OpState) -> Option<Types> {
    let (&lhs, mask) = (state.operands("lhs").first()?, m.read_attr::<Ints>(state.attr(m, "mask")?)?);
    let mut shape = Ints::from_slice(rows(dims(m, lhs)).1);
    shape.insert(0, mask.len().max(1) as i64);
    Some(Types::from_slice(&[m.vector_type(&shape, lane_type(m, lhs))]))
}

fn verify_shuffle(op: Shuffle, m: &Verifier<'_>) -> Verdict {
    let (lhs, rhs, mask) = (op.lhs(m), op.rhs(m), op.mask(m));
    let ((left, row), (right, other_row)) = (rows(dims(m, lhs)), rows(dims(m, rhs)));
    let alike = row == other_row && dims(m, lhs).len() == dims(m, rhs).len();
    ensure(
        alike && lane_type(m, lhs) == lane_type(m, rhs),
        "needs operands that differ only in their first size",
    )?;
    ensure(!mask.is_empty(), "needs a mask that is not empty")?;
    let count = left.saturating_add(right);
    if let Some(pick) = mask.iter().find(|pick| !(POISON_POSITION..count).contains(pick)) {
        return Err(format!("picks row {pick}, but its operands have {count}"));
    }
    let shape: Ints = std::iter::once(mask.len() as i64).chain(row.iter().copied()).collect();
    expect_vector(m, "its result", op.result(m), &shape, lane_type(m, lhs))
}

fn verify_doubled(m: &Module, half: Value, whole: Value) -> Verdict {
    let mut shape = Ints::from_slice(dims(m, half));
    let last = shape.pop().unwrap_or(1);
    shape.push(last.saturating_mul(2));
    expect_vector(m, "the interleaved vector", whole, &shape, lane_type(m, half))
}

fn verify_count(m: &Module, vector: Value, count: usize) -> Verdict {
    if m.element_count(m.type_of(vector)) == Some(count as i64) {
        return Ok(());
    }
    Err(format!("has {count} elements for a {}", m.show_type(m.type_of(vector))))
}

fn element_types(m: &mut Module, state: &OpState) -> Option<Types> {
    let &source = state.operands("source").first().filter(|&&source| is_vector(m, source))?;
    let count = m.element_count(m.type_of(source)).filter(|&count| count <= MAX_ELEMENTS)?;
    Some(Types::from_elem(lane_type(m, source), count as usize))
}

fn verify_to_elements(op: ToElements, m: &Verifier<'_>) -> Verdict {
    let (source, elements) = (op.source(m), op.elements(m));
    if m.element_count(m.type_of(source)).is_none_or(|count| count > MAX_ELEMENTS) {
        return Err(format!("would have more than {MAX_ELEMENTS} results, which is the limit"));
    }
    verify_count(m, source, elements.len())?;
    let are_lanes = elements.iter().all(|element| m.type_of(element) == lane_type(m, source));
    ensure(are_lanes, "needs results of its source's element type")
}

fn verify_transpose(op: Transpose, m: &Verifier<'_>) -> Verdict {
    let (from, permutation) = (dims(m, op.source(m)), op.permutation(m));
    let is_permutation =
        permutation.len() == from.len() && are_distinct_below(permutation.iter().copied(), from.len());
    ensure(is_permutation, "needs a permutation of its source's dimensions")?;
    let shape: Ints = permutation.iter().map(|&dim| from[dim as usize]).collect();
    expect_vector(m, "its result", op.result(m), &shape, lane_type(m, op.source(m)))
}

fn verify_shape_cast(op: ShapeCast, m: &Verifier<'_>) -> Verdict {
    let (from, to) = (m.type_of(op.source(m)), m.type_of(op.result(m)));
    ensure(m.scalar_type(from) == m.scalar_type(to), "cannot change the element type")?;
    ensure(m.element_count(from) == m.element_count(to), "cannot change the number of elements")
}

fn verify_bitcast(op: BitCast, m: &Verifier<'_>) -> Verdict {
    // MLIR's default data layout counts an index as 64 bits.
    let layout = |value| {
        let shape = dims(m, value);
        let (&last, leading) = shape.split_last().unwrap_or((&1, shape));
        let width = m.bit_width(lane_type(m, value)).unwrap_or(64);
        (shape.len(), leading, i128::from(last) * i128::from(width))
    };
    let is_same = layout(op.source(m)) == layout(op.result(m));
    ensure(is_same, "needs the same leading dimensions on both sides, and as many bits in the last")
}
