//! The ops that read and write memory.

use spvlower_ir::builtin::Unparsed;
use spvlower_ir::def::{Directive, Effects, Rule};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::{
    Builder, Op, OpState, Result, Signedness, Traits, Type, TypeKind, Value, Verdict, Verifier, op,
};

use super::layout::all_agree;
use super::{expect_alignment, expect_count, expect_same_element, shape_of};
use crate::arith::AtomicKind;
use crate::later::{CLAUSES, INVARIANT};
use crate::rules::{ANY, ANY_MEMREF, INDEX, MEMREF};

op! {
    /// Reads an element.
    pub Load = "memref.load" {
        operands: [memref: One(MEMREF), indices: Many(INDEX)],
        results: [result: One = Rule::Element("memref")],
        options: [nontemporal: bool, alignment: i64],
        // Invocations that read one address get one value, unless they race with a store.
        traits: [READS, UNIFORM, BY_TYPES],
        effects: [memref: READ],
        format: "$memref `[` $indices `]` custom<Clauses>() custom<Invariant>() attr-dict `:` type($memref)",
        directives: [CLAUSES, INVARIANT],
        verify: |op: Load, v: &Verifier<'_>| {
            verify_indices(v, op.memref(v), op.indices(v)).and(expect_alignment(op.alignment(v)))
        },
    }

    /// Writes an element.
    pub Store = "memref.store" {
        operands: [value: One(Rule::Element("memref")), memref: One(MEMREF), indices: Many(INDEX)],
        options: [nontemporal: bool, alignment: i64],
        traits: [BY_TYPES],
        effects: [memref: WRITE],
        format: "$value `,` $memref `[` $indices `]` custom<Clauses>() attr-dict `:` type($memref)",
        directives: [CLAUSES],
        verify: |op: Store, v: &Verifier<'_>| {
            verify_indices(v, op.memref(v), op.indices(v)).and(expect_alignment(op.alignment(v)))
        },
    }

    /// Combines an element with a value, indivisibly, and gives what the element was.
    pub AtomicRmw = "memref.atomic_rmw" {
        operands: [value: One(Rule::Element("memref")), memref: One(MEMREF), indices: Many(INDEX)],
        results: [result: One = Rule::Same("value")],
        attrs: [kind: AtomicKind],
        effects: [memref: ATOMIC],
        format: "$kind $value `,` $memref `[` $indices `]` attr-dict \
                 `:` `(` type($value) `,` type($memref) `)` `->` type($result)",
        verify: verify_atomic,
    }

    /// Replaces an element by what the body makes of it, indivisibly, and gives what the element was.
    pub GenericAtomicRmw = "memref.generic_atomic_rmw" {
        operands: [memref: One(MEMREF), indices: Many(INDEX)],
        results: [result: One = Rule::Element("memref")],
        regions: [atomic_body: One],
        traits: [SINGLE_BLOCK],
        effects: [memref: ATOMIC],
        terminator: AtomicYield,
        format: "$memref `[` $indices `]` `:` type($memref) $atomic_body attr-dict",
        verify: verify_generic_atomic,
    }

    /// Gives the new element of a [`GenericAtomicRmw`].
    pub AtomicYield = "memref.atomic_yield" {
        operands: [result: One(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["memref.generic_atomic_rmw"],
        format: "$result attr-dict `:` type($result)",
    }

    /// Copies every element to a memref of the same shape.
    pub Copy = "memref.copy" {
        operands: [source: One(ANY_MEMREF), target: One(ANY_MEMREF)],
        effects: [source: READ, target: WRITE],
        format: "$source `,` $target attr-dict `:` type($source) `to` type($target)",
        verify: verify_copy,
    }

    /// Hints that an element will be used soon.
    pub Prefetch = "memref.prefetch" {
        operands: [memref: One(MEMREF), indices: Many(INDEX)],
        attrs: [is_write as "isWrite": bool, locality as "localityHint": i32, is_data as "isDataCache": bool],
        effects: [memref: NONE],
        format: "$memref `[` $indices `]` `,` custom<Access>($isWrite) `,` `locality` `<` $localityHint `>` \
                 `,` custom<Cache>($isDataCache) attr-dict `:` type($memref)",
        directives: [ACCESS, CACHE],
        verify: verify_prefetch,
    }

    /// Starts a transfer in the background. Its operands are the source and its indices, the target and its
    /// indices, a count, a tag and its indices, and perhaps a stride and a count for each stride.
    pub DmaStart = "memref.dma_start" {
        operands: [inputs: Many(ANY)],
        effects_by: |_: Op, _, position| Some(if position == 0 { Effects::READ } else { Effects::WRITE }),
        syntax: (parse_dma_start, print_dma_start),
        verify: verify_dma_start,
    }

    /// Waits for the transfer that a tag stands for.
    pub DmaWait = "memref.dma_wait" {
        operands: [tag: One(MEMREF), indices: Many(INDEX), count: One(INDEX)],
        effects: [tag: NONE],
        format: "$tag `[` $indices `]` `,` $count attr-dict `:` type($tag)",
        verify: |op: DmaWait, v: &Verifier<'_>| verify_indices(v, op.tag(v), op.indices(v)),
    }
}

/// A directive that writes a boolean attribute as one of two keywords.
macro_rules! either {
    ($name:literal, $no:literal, $yes:literal) => {
        Directive {
            name: $name,
            parse: |p, state, fields| {
                let value = p.eat($yes);
                if !value && !p.eat($no) {
                    return Err(p.expected(concat!("`", $no, "` or `", $yes, "`")));
                }
                state.set_attr(&mut p.m, fields[0], value);
                Ok(())
            },
            print: |op, p, fields| {
                p.text(" ");
                p.text(if p.m.attr_as(op, fields[0]) == Some(true) { $yes } else { $no });
            },
        }
    };
}

pub(crate) const ACCESS: Directive = either!("Access", "read", "write");
pub(crate) const CACHE: Directive = either!("Cache", "instr", "data");

impl GenericAtomicRmw {
    /// Makes the op. `body` gets the current element and returns the new one.
    pub fn build_with(
        b: &mut Builder<'_>,
        memref: Value,
        indices: &[Value],
        body: impl FnOnce(&mut Builder<'_>, Value) -> Value,
    ) -> Self {
        let op = Self::build(b, memref, indices);
        let element = b.element_type(b.type_of(memref)).unwrap_or(Type::NONE);
        let region = op.atomic_body(b);
        let block = b.add_block(region, &[element]);
        let current = b.args(block)[0];
        let mut inner = b.at_end(block);
        let new = body(&mut inner, current);
        AtomicYield::build(&mut inner, new);
        op
    }
}

#[inline]
fn verify_indices(v: &Verifier<'_>, memref: Value, indices: &[Value]) -> Verdict {
    expect_count("indices", indices.len(), shape_of(v, memref).len())
}

fn verify_atomic(op: AtomicRmw, v: &Verifier<'_>) -> Verdict {
    verify_indices(v, op.memref(v), op.indices(v))?;
    let ty = v.type_of(op.value(v));
    let (is_int, is_float) = (is_signless(v, ty), v.float_kind(ty).is_some());
    let (fits, wanted) = match op.kind(v) {
        AtomicKind::Assign => (is_int || is_float, "an integer or a float"),
        kind if kind.is_float() => (is_float, "a float"),
        _ => (is_int, "a signless integer"),
    };
    if fits { Ok(()) } else { Err(format!("of this kind needs {wanted}, but has {}", v.show_type(ty))) }
}

fn is_signless(v: &Verifier<'_>, ty: Type) -> bool {
    matches!(v.type_kind(ty), TypeKind::Int { signedness: Signedness::Signless, .. })
}

fn verify_generic_atomic(op: GenericAtomicRmw, v: &Verifier<'_>) -> Verdict {
    verify_indices(v, op.memref(v), op.indices(v))?;
    let ty = v.type_of(op.result(v));
    if !is_signless(v, ty) && v.float_kind(ty).is_none() {
        return Err(format!("needs a signless integer or a float, but has {}", v.show_type(ty)));
    }
    let body = v.body(op.op()).ok_or("needs a body")?;
    v.expect_types("arguments", &v.types_of(v.args(body)), &[ty])?;
    let yielded = v.terminator(body).map_or(&[][..], |end| v.operands(end));
    v.expect_types("yielded values", &v.types_of(yielded), &[ty])?;
    let has_effects = |op| !v.has(op, Traits::TERMINATOR) && !v.is_removable(op) && !v.is::<Unparsed>(op);
    match v.ops(body).find(|&inner| has_effects(inner)) {
        Some(inner) => {
            Err(format!("may run its body many times, so that cannot hold `{}`", v.op_name(inner)))
        }
        None => Ok(()),
    }
}

fn verify_copy(op: Copy, v: &Verifier<'_>) -> Verdict {
    let (source, target) = (v.type_of(op.source(v)), v.type_of(op.target(v)));
    expect_same_element(v, source, target)?;
    match (v.shape(source), v.shape(target)) {
        (Some(from), Some(to)) if !all_agree(from, to) => {
            Err(format!("needs one shape in {} and {}", v.show_type(source), v.show_type(target)))
        }
        _ => Ok(()),
    }
}

fn verify_prefetch(op: Prefetch, v: &Verifier<'_>) -> Verdict {
    if !(0..=3).contains(&op.locality(v)) {
        return Err("needs a locality from 0 to 3".into());
    }
    verify_indices(v, op.memref(v), op.indices(v))
}

fn parse_dma_start(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let mut memrefs = Vec::new();
    loop {
        let operand = p.operand()?;
        state.add_operands("inputs", &[operand]);
        if p.eat("[") {
            memrefs.push(operand);
            state.add_operands("inputs", &p.operands()?);
            p.expect("]")?;
        }
        if !p.eat(",") {
            break;
        }
    }
    p.attr_dict(state)?;
    p.expect(":")?;
    let types = p.types()?;
    p.expect_types(&memrefs, &types)?;
    state.operands("inputs").iter().for_each(|&input| p.imply_type(input, Type::INDEX));
    Ok(())
}

fn print_dma_start(op: Op, p: &mut Printer<'_>) {
    let m = p.m;
    let (mut rest, mut memrefs, mut before) = (m.operands(op), Vec::new(), " ");
    while let Some((&operand, after)) = rest.split_first() {
        p.text(std::mem::replace(&mut before, ", "));
        p.value(operand);
        rest = after;
        if let Some(shape) = m.shape(m.type_of(operand)) {
            let indices;
            (indices, rest) = rest.split_at(shape.len().min(rest.len()));
            p.list("[", indices, "]", |p, &index| p.value(index));
            memrefs.push(m.type_of(operand));
        }
    }
    p.attr_dict(op, &[]);
    p.text(" : ");
    p.types(&memrefs);
}

fn verify_dma_start(op: DmaStart, v: &Verifier<'_>) -> Verdict {
    let mut types = op.inputs(v).iter().map(|&input| v.type_of(input));
    // The count comes just after the indices of the target.
    for (name, extra) in [("source", 0), ("target", 1), ("tag", 0)] {
        let Some(TypeKind::MemRef { shape, .. }) = types.next().map(|ty| v.type_kind(ty)) else {
            return Err(format!("needs a ranked memref as its {name}"));
        };
        if !(0..shape.len() + extra).all(|_| types.next() == Some(Type::INDEX)) {
            return Err(format!("needs {} operands of type index after its {name}", shape.len() + extra));
        }
    }
    match types.collect::<Vec<_>>()[..] {
        [] | [Type::INDEX, Type::INDEX] => Ok(()),
        _ => Err("needs both a stride and a count for each stride, or neither".into()),
    }
}
